import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fruitlib import InputError
from fruitlib.data import load, sound_class


def files(root, *names, **contents):
    """Makes each photo a noise of its own, seeded by its name or by its given content."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".json"):
            (root / name).write_text(contents.get(name, name))
        else:
            noise = np.random.default_rng(list(contents.get(name, name).encode()))
            Image.fromarray(noise.integers(256, size=(8, 8, 3), dtype="u1")).save(
                root / name, "PNG"
            )
    return root


def rows(data, *columns):
    return data.table[list(columns)].to_numpy().tolist()


def test_class_folders_with_views_and_splits(tmp_path):
    names = ["Valid/good/c.jpg", "test/NA/d.jpg", "train/good/n1/a.jpg", "train/good/n1/b.jpg"]
    data = load(files(tmp_path, *names))
    assert rows(data, "label", "split") == [
        ["good", "val"],
        ["NA", "test"],
        *[["good", "train"]] * 2,
    ]
    assert data.table.group.nunique() == 3


def test_a_fruit_with_views_in_two_classes_is_one_group(tmp_path):
    assert load(files(tmp_path, "a/1/x.jpg", "b/1/y.jpg")).table.group.nunique() == 1


def test_splits_may_stand_below_classes(tmp_path):
    data = load(files(tmp_path, "a/test/x.jfif", "a/train/y.jpg", "a/train/y.json"))
    assert rows(data, "label", "split", "outlines") == [["a", "test", ""], ["a", "train", ""]]


def test_mending_never_dissolves_a_given_split(tmp_path):
    with pytest.raises(InputError, match="Every fruit in test"):
        load(files(tmp_path, "train/a/1/x.jpg", "test/a/1/x.jpg"))


def test_some_groups_are_not_all(tmp_path):
    assert not load(files(tmp_path, "a/1/x.jpg", "a/y.jpg")).grouped


def test_plain_folders_give_no_groups(tmp_path):
    data = load(files(tmp_path, "a/x.jpg", "a/y.jpg"))
    assert not data.grouped
    assert data.table.group.nunique() == 2


def test_a_stray_folder_does_not_turn_splits_into_classes(tmp_path):
    with pytest.raises(InputError, match="extra stands beside"):
        load(files(tmp_path, "train/a/x.jpg", "test/a/y.jpg", "extra/z.jpg"))


CLEAN = "path,label,group\nd/a.jpg,NA,01\nd/b.jpg,fêlée,1\nd/c.jpg,10,1\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("/", "\\").encode(),
        CLEAN.replace("path,label", " Path ,LABEL").encode(),
        ("Nuts, batch 2\n\n" + CLEAN.replace(",", ";") + ";;\n\n").encode(),
        CLEAN.replace("\n", ",note\n").encode(),
    ],
)
def test_a_table_as_people_save_it(tmp_path, content):
    (files(tmp_path, "d/a.jpg", "d/b.jpg", "d/c.jpg") / "t.csv").write_bytes(content)
    assert rows(load(tmp_path / "t.csv"), "name", "label", "group") == [
        line.split(",") for line in CLEAN.split()[1:]
    ]


def test_xlsx(tmp_path):
    sheet = pd.DataFrame([["My nuts", None], ["Path", "label"], ["a.jpg", 0], ["b.jpg", "None"]])
    sheet.to_excel(files(tmp_path, "a.jpg", "b.jpg") / "t.xlsx", header=False, index=False)
    assert rows(load(tmp_path / "t.xlsx"), "name", "label") == [["a.jpg", "0"], ["b.jpg", "None"]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("photo,label\na.jpg,x", "no column is headed 'path'"),
        ("path,label\nb.jpg,x", r"no such file: .*b\.jpg"),
        ("path,split\na.jpg,holdout", "row 2: the split 'holdout'"),
        ("path,label\n\n,x", "row 3: the path"),
        ("path,label,Label\na.jpg,x,y", "two columns"),
        ("path,label\n", "no photos"),
    ],
)
def test_a_wrong_table_names_its_fault(tmp_path, table, message):
    (files(tmp_path, "a.jpg") / "index.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        load(tmp_path)


def test_spellings_are_one_class(tmp_path):
    data = load(files(tmp_path, "Crack/a.jpg", "Crack/b.jpg", "crack /c.jpg"))
    assert set(data.table.label) == {"Crack"}
    assert "one class" in data.notes[0]


def test_an_image_under_two_labels_is_left_out(tmp_path):
    data = load(files(tmp_path, "a/x.jpg", "a/y.jpg", "b/z.jpg", **{"b/z.jpg": "a/x.jpg"}))
    assert list(data.table.name) == ["a/y.jpg"]
    assert "a/x.jpg, b/z.jpg" in data.notes[0]


def test_copies_never_cross_a_split(tmp_path):
    names = [
        "test/a/7_jpg.rf.0f.jpg", "test/a/copy.jpg", "test/a/own.jpg",
        "train/a/7_jpg.rf.1e.jpg", "train/a/x.jpg",
    ]  # fmt: skip
    data = load(files(tmp_path, *names, **{"test/a/copy.jpg": "train/a/x.jpg"}))
    assert list(data.table.query("split == 'test'").name) == ["test/a/own.jpg"]
    assert "test/a/copy.jpg to train" in data.notes[-1]


def test_the_digest_follows_photos_labels_and_outlines(tmp_path):
    files(tmp_path, "a/x.jpg", "a/x.json", **{"a/x.json": '{"shapes": []}'})
    seen = [load(tmp_path).digest()]
    assert load(tmp_path).digest() == seen[0]
    for name in ("a/x.jpg", "a/x.json"):
        files(tmp_path, name, **{name: '{"shapes": [], "flags": {}}'})
        seen.append(load(tmp_path).digest())
    (tmp_path / "a").rename(tmp_path / "b")
    assert len({*seen, load(tmp_path).digest()}) == 4


def test_sound_class():
    assert sound_class(["crack", "Good"]) == "Good"
    assert sound_class(["A", "B"]) is None
    assert sound_class(["A", "B"], "b") == "B"
    with pytest.raises(InputError, match="A, B"):
        sound_class(["A", "B"], "C")


@pytest.mark.parametrize(
    "folders",
    [
        "day0/good day0/bad day1/good day1/bad",
        "north/ripe north/green south/ripe south/green south/rotten",  # one lacks a class
        "monday/good tuesday/crack",
        "day1/0 day1/1 day2/0 day2/1",
        "2026-05-04/A 2026-05-04/B 2026-05-05/A 2026-05-05/B",
        "farm1/grade1 farm1/grade2 farm2/grade1 farm2/grade2",
        "一月/裂纹 一月/黑斑 二月/裂纹",
    ],
)
def test_days_above_classes_are_not_taken_for_classes(tmp_path, folders):
    with pytest.raises(InputError, match="either could be the classes"):
        load(files(tmp_path, *(f"{folder}/x.jpg" for folder in folders.split())))


def test_one_fruit_may_be_photographed_on_several_days_of_storage(tmp_path):
    names = [f"day{day}/fruit{fruit}/x.jpg" for day in (0, 3) for fruit in range(3)]
    table = load(files(tmp_path, *names)).table
    assert (set(table.label), table.group.nunique()) == ({"day0", "day3"}, 3)


def dozens(*folders):
    return [f"{folder}/{number}.jpg" for folder in folders for number in range(24)]


def test_kinds_within_a_class_are_not_fruit(tmp_path):
    views = ["good/rare/nut1/a.jpg", "good/rare/nut1/b.jpg"]
    data = load(files(tmp_path, *dozens("bad", "good/ripe", "good/green"), *views))
    assert (set(data.table.label), data.table.group.nunique()) == ({"bad", "good"}, 73)
    assert "kinds within a class, not for single fruit: good/green" in data.notes[0]


def test_large_numbered_folders_are_fruit_only_if_every_class_has_several(tmp_path):
    with pytest.raises(InputError, match="could show one fruit, or many of one kind"):
        load(files(tmp_path, *dozens("bad/1", "good/type1", "good/type2")))
    more = [f"{label}/{label}{number}/x.jpg" for label in ("bad", "good") for number in range(4)]
    assert load(files(tmp_path, *more)).table.group.nunique() == 11


@pytest.mark.parametrize(
    ("folders", "labels"),
    [(["train2017", "obj_Test_data"], {""}), (["test1", "test2"], {"test1", "test2"})],
)
def test_exported_splits_are_no_classes(tmp_path, folders, labels):
    assert set(load(files(tmp_path, *(f"{own}/x.jpg" for own in folders))).table.label) == labels
