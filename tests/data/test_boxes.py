import numpy as np
import pytest

from fruitlib import InputError
from fruitlib.blueberry.photos import read_orchard
from fruitlib.data import load
from fruitlib.data.yolo import class_names, read_boxes

LINE = "1 0.5 0.25 0.2 0.1"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (LINE, "utf-8"),
        (f"\r\n{LINE}  \r\n\r\n", "utf-8-sig"),
        (LINE.replace(" ", "\t"), "utf-16"),
        ("1.0 0.4 0.2 0.6 0.25 0.5 0.3", "utf-8"),
    ],
)
def test_one_box_however_it_is_saved(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_boxes(tmp_path / "a.txt") == pytest.approx(np.array([[0.4, 0.2, 0.6, 0.3, 1]]))


def test_a_box_past_the_edge_is_clipped(tmp_path):
    (tmp_path / "a.txt").write_text("0 0.95 0.05 0.2 0.2")
    assert read_boxes(tmp_path / "a.txt")[0] == pytest.approx([0.85, 0, 1, 0.15, 0])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 320 200 40 40", "in pixels"),
        ("2 0.5 0.5 0.1 0.1", "from 0 to 1"),
        ("-1 0.5 0.5 0.1 0.1", "from 0 to 1"),
        ("ripe 0.5 0.5 0.1 0.1", "class number"),
        ("0 0,5 0,5 0,1 0,1", "class number"),
        ("0 0.5 0.5 0.1 0.1 0.93", "class number"),
        ("0 0.5 0.5 0 0.1", "no area"),
        ("0 nan 0.5 0.1 0.1", "class number"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (tmp_path / "a.txt").write_text(f"{LINE}\n{line}")
    with pytest.raises(InputError, match=f"a.txt, line 2: .*{cause}"):
        read_boxes(tmp_path / "a.txt", ["a", "b"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data.yaml", "nc: 3\nnames: [no, 1.0, 熟]"),
        ("data.yaml", "names:\n  2: 熟\n  0: no\n  1: 1.0\n"),
        ("classes.txt", "no\r\n1.0 \r\n熟\r\n\r\n"),
    ],
)
def test_class_names_stay_text(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert class_names([str(tmp_path / "train/labels/a.txt")]) == ["no", "1.0", "熟"]


def lay_out(root, save, photo, labels, splits):
    for number in range(12):
        names = {"split": splits[number % len(splits)], "name": f"p{number}.x"}
        save(root / photo.format(**names), np.full((8, 8, 3), 9 * number, np.uint8))
        (file := root / labels.format(**names)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{number % 2} 0.5 0.5 0.2 {(number + 1) / 20}")


@pytest.mark.parametrize(
    ("photo", "labels"),
    [
        ("{split}/images/{name}.png", "{split}/labels/{name}.txt"),
        ("images/{split}/{name}.PNG", "labels/{split}/{name}.txt"),
        ("{split}/{name}.png", "{split}/{name}.txt"),
    ],
)
def test_layouts_pair_by_name_and_keep_the_split(tmp_path, save, photo, labels):
    lay_out(tmp_path, save, photo, labels, ["train", "valid", "test"])
    save(tmp_path / "runs/plot.png", np.zeros((5, 5, 3), np.uint8))
    orchard = read_orchard(load(tmp_path, boxes=True))
    numbers = orchard.table.name.str.extract(r"p(\d+)")[0].astype(int)
    assert list(orchard.table.split) == [("train", "val", "test")[n % 3] for n in numbers]
    assert [20 * (own[0, 3] - own[0, 1]) for own in orchard.boxes] == pytest.approx(
        numbers + 1, abs=1e-4
    )
    assert orchard.classes == ["0", "1"]


@pytest.mark.parametrize("splits", [[""], ["train", "train", "val"]])
@pytest.mark.parametrize("seed", range(3))
def test_missing_splits_are_made_with_every_class(tmp_path, save, splits, seed):
    lay_out(tmp_path, save, "images/{split}/{name}.png", "labels/{split}/{name}.txt", splits)
    orchard = read_orchard(load(tmp_path, boxes=True), seed)
    for name in ("train", "val", "test"):
        assert {orchard.boxes[row][0, 4] for row in orchard.rows(name)} == {0, 1}
    if "val" in splits:
        assert (orchard.table.name.str.contains("val") == (orchard.table.split == "test")).all()


def test_photos_without_labels_are_background_and_are_named(tmp_path, save):
    lay_out(tmp_path, save, "{name}.png", "{name}.txt", [""])
    (tmp_path / "p1.x.txt").unlink()
    (tmp_path / "p2.x.txt").write_text("")
    notes = " ".join(read_orchard(load(tmp_path, boxes=True)).notes)
    assert "no label file, and count as showing no fruit: p1.x.png" in notes
    assert "empty label file, and show no fruit: p2.x.png" in notes


def test_renaming_a_class_changes_the_digest(tmp_path, save):
    lay_out(tmp_path, save, "{name}.png", "{name}.txt", [""])
    before = load(tmp_path, boxes=True).digest()
    (tmp_path / "classes.txt").write_text("a\nb")
    assert load(tmp_path, boxes=True).digest() != before


def test_refuses_photos_without_any_labels(tmp_path, save):
    save(tmp_path / "ripe/a.png", np.zeros((5, 5, 3), np.uint8))
    with pytest.raises(InputError, match="no boxes"):
        read_orchard(load(tmp_path, boxes=True))


def test_reads_cvats_export(tmp_path, save):
    place = "obj_{split}_data/{name}"
    lay_out(tmp_path, save, f"{place}.png", f"{place}.txt", ["Train", "Validation", "Test"])
    (tmp_path / "obj.names").write_text("Ripe\nripe \ngreen")
    orchard = read_orchard(load(tmp_path, boxes=True))
    assert list(orchard.table.split) == ["test"] * 4 + ["train"] * 4 + ["val"] * 4
    assert (orchard.classes, {own[0, 4] for own in orchard.boxes}) == (["Ripe", "green"], {0})


def test_unboxed_folders_and_conflicting_copies_are_left_out_and_named(tmp_path, save):
    lay_out(
        tmp_path, save, "{split}/images/{name}.png", "{split}/labels/{name}.txt", ["train", "val"]
    )
    extras = {
        "runs/train2/a": 200,
        "test/images/b": 201,
        "train/images/sky/c": 202,
        "train/images/copy": 0,
    }
    for name, level in extras.items():
        save(tmp_path / f"{name}.png", np.full((8, 8, 3), level, np.uint8))
    orchard = read_orchard(load(tmp_path, boxes=True))
    names, notes = set(orchard.table.name), " ".join(orchard.notes)
    assert (len(names), "train/images/sky/c.png" in names) == (12, True)
    assert "runs/train2, test/images" in notes
    assert "two sets of boxes: train/images/copy.png, train/images/p0.x.png" in notes


def test_key_points_are_not_taken_for_polygons(tmp_path):
    (tmp_path / "berries.yaml").write_text("kpt_shape: [1, 2]\nnames: [a]")
    with pytest.raises(InputError, match="key points"):
        class_names([str(tmp_path / "labels/a.txt")])
