import shutil

import numpy as np
import pytest

from fruitlib import InputError
from fruitlib.data import load

LINE = "1 0.5 0.25 0.2 0.1"
BOX = [24, 8, 36, 12]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (LINE, "utf-8"),
        (f"\r\n{LINE}  \r\n\r\n", "utf-8-sig"),
        (LINE.replace(" ", "\t"), "utf-16"),
        ("1.0 0.4 0.2 0.6 0.25 0.5 0.3", "utf-8"),
        (f"{LINE} 0.5 0.25 1", "utf-8"),  # key points, with their visibility
        (f"{LINE} 0.5 0.25 2 0 0 0", "utf-8"),
        (f"{LINE}\n{LINE}", "utf-8"),
    ],
)
def test_one_box_however_it_is_saved(put, boxes, text, encoding):
    put("a.png"), put("a.txt", text, encoding)
    assert boxes() == [["1", *BOX]]


def test_a_box_past_the_edge_is_clipped_and_slivers_are_counted(tmp_path, put, boxes):
    put("a.png"), put("a.txt", "0 0.95 0.05 0.2 0.2\n0 .5 .5 0 .1\n0 1.05 .5 .1 .1")
    assert boxes() == [["0", 51, 0, 60, 6]]
    assert "2 box(es) without area" in " ".join(load(tmp_path, boxes=True).notes)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 320 200 40 40", "in pixels"),
        ("2 0.5 0.5 0.1 0.1", "from 0 to 1"),
        ("-1 0.5 0.5 0.1 0.1", "from 0 to 1"),
        ("ripe 0.5 0.5 0.1 0.1", "class number"),
        ("0 0,5 0,5 0,1 0,1", "class number"),
        ("0 0.5 0.5 0.1 0.1 0.93", "class number"),
        ("0 nan 0.5 0.1 0.1", "class number"),
    ],
)
def test_a_bad_line_is_named(put, boxes, line, cause):
    put("a.png"), put("a.txt", f"{LINE}\n{line}"), put("classes.txt", "a\nb")
    with pytest.raises(InputError, match=f"a.txt, line 2: .*{cause}"):
        boxes()


def test_flat_key_points_need_their_shape_declared(put, boxes):
    for number in range(3):
        put(f"{number}.png"), put(f"{number}.txt", f"{LINE} 0.45 0.22")
    with pytest.raises(InputError, match="polygons, or boxes with key points"):
        boxes()
    put("data.yaml", "kpt_shape: [1, 2]\nnames: [a, b]")
    assert boxes() == [["b", *BOX]] * 3


@pytest.mark.parametrize("seed", range(5))
def test_round_polygons_anywhere_are_not_taken_for_key_points(put, boxes, seed):
    rng, turn = np.random.default_rng(seed), np.linspace(0, 6, 8)
    centres = rng.uniform(0.08, 0.92, (12, 1, 2))
    polygons = centres + 0.07 * np.stack([np.cos(turn), np.sin(turn)], axis=1)
    put("a.png"), put("a.txt", "\n".join(" ".join(map(str, [0, *p.ravel()])) for p in polygons))
    true = np.c_[polygons.min(axis=1), polygons.max(axis=1)] * [60, 40, 60, 40]
    assert np.array([row[1:] for row in boxes()]) == pytest.approx(true, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data.yaml", "nc: 3\nnames: [no, 1.0, 熟]"),
        ("data.yaml", "names:\n  2: 熟\n  0: no\n  1: 1.0\n"),
        ("classes.txt", "no\r\n1.0 \r\n熟\r\n\r\n"),
    ],
)
@pytest.mark.parametrize("given", ["", "train", "train/images"])
def test_class_names_stay_text(tmp_path, put, name, text, given):
    put("set/train/images/a.png"), put("set/train/labels/a.txt", LINE), put(f"set/{name}", text)
    put("classes.txt", "of\nanother\nset")
    assert load(tmp_path / "set" / given, boxes=True).box_classes == ("no", "1.0", "熟")


def test_class_lists_must_agree(tmp_path, put):
    put("images/a.png"), put("labels/a.txt", LINE), put("data.yaml", "names: [ripe, green, red]")
    put("labels/classes.txt", "Ripe\ngreen")
    assert load(tmp_path, boxes=True).box_classes == ("ripe", "green", "red")
    put("labels/classes.txt", "green\nripe")
    with pytest.raises(InputError, match=r"data\.yaml lists .* but .*classes\.txt lists"):
        load(tmp_path, boxes=True)


@pytest.fixture
def lay_out(put):
    def make(photo="{name}.png", labels="{name}.txt", splits=("",)):
        for number in range(12):
            names = {"split": splits[number % len(splits)], "name": f"p{number}.x"}
            put(photo.format(**names))
            put(labels.format(**names), f"{number % 2} 0.5 0.5 0.2 {(number + 1) / 20}")

    return make


def numbers(table):
    return table.name.str.extract(r"p(\d+)")[0].astype(int)


@pytest.mark.parametrize(
    ("photo", "labels"),
    [
        ("{split}/images/{name}.png", "{split}/labels/{name}.txt"),
        ("images/{split}/{name}.PNG", "labels/{split}/{name}.TXT"),
        ("{split}/{name}.png", "{split}/{name}.txt"),
        ("{split}/{name}.png", "{split}/{name}.png.txt"),
        ("{split}/photos/{name}.png", "{split}/yolo/{name}.txt"),
        ("obj_{split}_data/{name}.png", "obj_{split}_data/{name}.txt"),
    ],
)
def test_layouts_pair_by_name_and_keep_the_split(tmp_path, put, lay_out, photo, labels):
    lay_out(photo, labels, ["train", "valid", "Test"])
    put("runs/plot.png")
    data = load(tmp_path, boxes=True)
    boxes = data.boxes
    assert list(boxes.split) == [("train", "val", "test")[n % 3] for n in numbers(boxes)]
    assert list((boxes.y1 - boxes.y0) / 2) == pytest.approx(list(numbers(boxes) + 1))
    assert (len(data.table), len(boxes), data.box_classes) == (12, 12, ("0", "1"))


def test_two_photos_for_one_label_file_are_refused(put, boxes):
    put("a.png"), put("a.jpg"), put("a.txt", LINE)
    with pytest.raises(InputError, match=r"a\.txt could belong to .*a\.jpg and .*a\.png"):
        boxes()


@pytest.mark.parametrize("splits", [[""], ["train", "train", "val"]])
@pytest.mark.parametrize("seed", range(3))
def test_missing_splits_are_made_with_every_class(tmp_path, lay_out, splits, seed):
    lay_out("images/{split}/{name}.png", "labels/{split}/{name}.txt", splits)
    data = load(tmp_path, seed=seed, boxes=True)
    assert data.box_counts().all(axis=None)
    if "val" in splits:
        assert (data.table.name.str.contains("val") == (data.table.split == "test")).all()


def test_a_few_photos_without_labels_are_background_and_are_named(tmp_path, put, lay_out):
    lay_out()
    (tmp_path / "p1.x.txt").unlink()
    put("p2.x.txt", "")
    data = load(tmp_path, boxes=True)
    assert (len(data.table), len(data.boxes)) == (12, 10)
    assert "no label file, and count as showing no fruit: p1.x.png" in " ".join(data.notes)
    assert "empty label file, and show no fruit: p2.x.png" in " ".join(data.notes)


def test_many_photos_without_labels_are_not_labelled_yet(tmp_path, put, lay_out):
    lay_out()
    for number in range(5):
        put(f"new{number}.png")
    data = load(tmp_path, boxes=True)
    assert len(data.table) == 12
    assert "5 left out because they are not labelled yet: new0.png" in " ".join(data.notes)


def test_renaming_a_class_changes_the_digest(tmp_path, put, lay_out):
    lay_out()
    put("classes.txt", "a\nb")
    before = load(tmp_path, boxes=True).digest()
    put("classes.txt", "b\na")
    assert load(tmp_path, boxes=True).digest() != before


def test_refuses_photos_without_any_labels(put, boxes):
    put("ripe/a.png")
    with pytest.raises(InputError, match="no boxes"):
        boxes()


def test_spellings_are_one_class(tmp_path, put, lay_out):
    lay_out()
    put("obj.names", "Ripe\nripe \ngreen")
    data = load(tmp_path, boxes=True)
    assert (data.box_classes, set(data.boxes.label)) == (("Ripe", "green"), {"Ripe"})


def test_unboxed_folders_and_conflicting_copies_are_left_out_and_named(tmp_path, put, lay_out):
    lay_out("{split}/images/{name}.png", "{split}/labels/{name}.txt", ["train", "val"])
    put("runs/train2/a.png"), put("test/images/b.png"), put("train/images/sky/c.png")
    shutil.copy(tmp_path / "train/images/p0.x.png", tmp_path / "train/images/copy.png")
    data = load(tmp_path, boxes=True)
    names, notes = set(data.table.name), " ".join(data.notes)
    assert (len(names), "train/images/sky/c.png" in names) == (12, True)
    assert "not labelled yet: runs/train2/a.png, test/images/b.png" in notes
    assert "two sets of boxes: train/images/copy.png, train/images/p0.x.png" in notes


FOLDERS = "train: {0}images/a\nval: [{0}images/b, {0}images/c]\ntest: {0}images/d\n"


@pytest.mark.parametrize(
    "paths",
    [
        FOLDERS.format(""),
        FOLDERS.format("../"),  # as Roboflow writes them
        FOLDERS.format("C:\\Users\\me\\fruit\\"),
        FOLDERS.format("").replace("val:", "validation:") + "path: ../datasets/elsewhere\n",
        FOLDERS.format("") + "path: ROOT\n",
        "train: lists/a.txt\nval: [lists/b.txt, images/c]\ntest: d.txt\n",
    ],
)
@pytest.mark.parametrize("given", ["set", "set/data.yaml"])
def test_the_yaml_file_gives_the_split_and_the_names(tmp_path, put, lay_out, paths, given):
    lay_out("set/images/{split}/{name}.png", "set/labels/{split}/{name}.txt", "abcd")
    for folder, start in {"lists/a": "./../", "lists/b": "/old/place/", "d": "./"}.items():
        photos = (tmp_path / "set/images" / folder[-1]).iterdir()
        put(f"set/{folder}.txt", "".join(f"{start}images/{folder[-1]}/{p.name}\n" for p in photos))
    put("set/data.yaml", paths.replace("ROOT", str(tmp_path / "set")) + "names: [ripe, green]")
    boxes = load(tmp_path / given, boxes=True).boxes
    assert sorted(numbers(boxes)) == list(range(12))
    assert list(boxes.split) == [("train", "val", "val", "test")[n % 4] for n in numbers(boxes)]
    assert list(boxes.label) == [("ripe", "green")[n % 2] for n in numbers(boxes)]


def test_a_yaml_file_may_lie_far_from_its_photos(tmp_path, put, lay_out):
    lay_out("disk/images/{split}/{name}.png", "disk/labels/{split}/{name}.txt", "abcd")
    config = put("project/pears.yaml", FOLDERS.format("") + "path: ../disk\nnc: 2")
    assert load(config, boxes=True).box_counts().loc["photos"].tolist() == [3, 6, 3]
    put("project/pears.yaml", FOLDERS.format("") + "path: ../gone\nnc: 2")
    with pytest.raises(InputError, match="cannot find images/a"):
        load(config, boxes=True)


@pytest.mark.parametrize(
    "paths", ["train: ../coco/images", "path: ../datasets/coco\ntrain: images", "train: other"]
)
def test_the_yaml_file_of_another_set_is_not_used(tmp_path, put, lay_out, paths):
    lay_out("set/images/{name}.png", "set/labels/{name}.txt")
    put("coco/images/a.png"), put("set/coco.yaml", f"{paths}\nnames: [person, bicycle]")
    data = load(tmp_path / "set", boxes=True)
    assert data.box_classes == ("0", "1")
    assert "they list other photos than these: coco.yaml" in " ".join(data.notes)


def test_what_a_yaml_file_omits_or_overrules_is_named(tmp_path, put, lay_out):
    lay_out("{split}/images/{name}.png", "{split}/labels/{name}.txt", ["train", "val", "test", "x"])
    put("data.yaml", "train: val/images\nval: [train/images, val/images, gone]\nnames: [a, b]")
    data = load(tmp_path, boxes=True)
    splits = dict(zip(data.table.name.str.split("/").str[0], data.table.split, strict=True))
    assert splits == {"train": "val", "val": "train", "test": "test"}
    for words in ["absent: gone", "6 photo(s) are listed in another", "3 left out because data.y"]:
        assert words in " ".join(data.notes)


def test_yaml_files_that_split_differently_are_both_named(tmp_path, put, lay_out):
    lay_out("images/{split}/{name}.png", "labels/{split}/{name}.txt", "ab")
    put("one.yaml", "train: images/a\nval: images/b\nnc: 2")
    two = put("two.yaml", "train: images/b\nval: images/a\nnc: 2")
    with pytest.raises(InputError, match=r"one\.yaml and .*two\.yaml"):
        load(tmp_path, boxes=True)
    assert load(two, boxes=True).table.query("split == 'test'").name.str.contains("/a/").all()


def test_darknets_lists_give_the_split(tmp_path, put, lay_out):
    lay_out("obj/{name}.png", "obj/{name}.txt")
    for split, listed in {"train": range(8), "valid": [8, 9], "test": [10, 11]}.items():
        put(f"{split}.txt", "".join(f"data/obj/p{number}.x.png\n" for number in listed))
    table = load(tmp_path, boxes=True).table
    assert set(numbers(table)[table.split == "test"]) == {10, 11}
