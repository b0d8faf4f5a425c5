"""Several sets as one, and what else `load` may be given."""

import shutil

import numpy as np
import pytest
from PIL import Image

from fruitlib import InputError
from fruitlib.data import PUBLIC, load


def test_classes_merge_and_copies_are_found_across_sets(tmp_path, put, nut, save):
    put("a/photos/Crack/1.png"), put("a/photos/Crack/2.png"), put("b/photos/crack /1.png")
    first = save(tmp_path / "a/photos/good/1.png", nut(0).image)
    save(tmp_path / "b/photos/good/9.jpg", np.asarray(Image.open(first)))
    stray = put("b/photos/notes.doc", "")
    data = load([tmp_path / "a/photos", str(tmp_path / "b/photos")])
    table = data.table.set_index("name")
    assert data.name == "a/photos + b/photos"
    assert table.label.to_dict() == {
        "a/photos/Crack/1.png": "Crack", "a/photos/Crack/2.png": "Crack",
        "a/photos/good/1.png": "good", "b/photos/crack /1.png": "Crack",
        "b/photos/good/9.jpg": "good",
    }  # fmt: skip
    assert table.group["b/photos/good/9.jpg"] == table.group["a/photos/good/1.png"]
    assert table.group.nunique() == 4
    assert list(data.left_out) == [stray]
    assert data.notes[-1].startswith("b/photos: 1 left out")


def test_one_image_under_two_labels_is_left_out_across_sets(tmp_path, put):
    put("a/good/2.png"), put("b/bad/2.png")
    shutil.copy(put("a/good/1.png"), tmp_path / "b/bad/1.png")
    data = load((tmp_path / "a", tmp_path / "b"))
    assert list(data.table.name) == ["a/good/2.png", "b/bad/2.png"]
    assert "one image has two labels: a/good/1.png, b/bad/1.png." in data.notes[1]


def test_each_yolo_set_keeps_its_class_list(tmp_path, put, boxes):
    for name, classes in {"a": "ripe\ngreen", "b": "Green\nrotten\nripe"}.items():
        put(f"{name}/classes.txt", classes), put(f"{name}/1.png")
    put("a/1.txt", "1 .5 .5 .5 .5\n1 .1 .1 .1 .1"), put("b/1.txt", "0 .5 .5 1 1\n1 .5 .5 .1 .1")
    sets = [tmp_path / "a", tmp_path / "b"]
    assert [box[0] for box in boxes(sets)] == ["green", "green", "green", "rotten"]
    assert load(sets, boxes=True).box_classes == ("ripe", "green", "rotten")
    (tmp_path / "b/classes.txt").unlink()
    with pytest.raises(InputError, match="a names its classes, but b only numbers them"):
        load(sets, boxes=True)


def test_a_set_without_a_split_trains(tmp_path, put):
    put("a/train/good/1.png"), put("a/test/good/2.png"), put("b/good/1.png")
    data = load([tmp_path / "a", tmp_path / "b"])
    assert list(data.table.split) == ["test", "train", "train"]
    assert "All of b, which has none, goes into train." in data.notes[1]
    assert list(load([tmp_path / "a/train", tmp_path / "a/test"]).table.split) == ["train", "test"]


@pytest.mark.parametrize(("others", "kept"), [("12", "1212"), ("13", ""), (["", ""], "")])
def test_folds_are_kept_only_if_all_sets_have_them(put, others, kept):
    tables = []
    for name, folds in {"a": "12", "b": others}.items():
        rows = [f"{put(f'{name}{n}.png').name},good,{fold}" for n, fold in enumerate(folds)]
        tables.append(put(f"{name}.csv", "\n".join(["path,label,fold", *rows])))
    data = load(tables)
    assert "".join(data.table.fold) == kept
    assert any("are not used" in note for note in data.notes) != bool(kept)
    assert not data.left_out  # though each table's folder holds the other, and its photos


def test_one_name_is_one_fruit_in_all_sets(tmp_path, put):
    put("a/good/01/1.png"), put("b/good/01/1.png"), put("b/good/02/1.png")
    data = load([tmp_path / "a", tmp_path / "b"])
    assert list(data.table.group) == ["01", "01", "02"]
    assert "counts as one: 01." in data.notes[1]


def test_a_public_set_keeps_its_credit(tmp_path, put, mirror):
    put("mine/1.png"), put("mine/1_mask.png")
    data = load(["chestnut", tmp_path / "mine"])
    assert (data.origin, data.credit) == ("own", PUBLIC["chestnut"].credit)
    assert set(data.table.name.str.partition("/")[0]) == {"chestnut", "mine"}


def test_a_set_given_twice_is_one_and_an_empty_one_is_named(tmp_path, put):
    put("a/good/1.png"), put("b/notes.doc", "")
    assert list(load([tmp_path / "a", f"{tmp_path}/b/../a"]).table.name) == ["good/1.png"]
    with pytest.raises(InputError, match=r"^b: no photos found"):
        load([tmp_path / "a", tmp_path / "b"])
    put("b/1.png")
    with pytest.raises(InputError, match=r"^b has no classes"):
        load([tmp_path / "a", tmp_path / "b"])
    with pytest.raises(InputError, match="joins no other set"):
        load([tmp_path / "a", "simulated-walnut"])


def test_a_dataset_is_returned_if_it_is_of_the_kind_asked_for(tmp_path, put):
    put("good/1.png"), put("good/1.txt", "0 .5 .5 .5 .5")
    classes, boxed = load(tmp_path), load(tmp_path, boxes=True)
    assert load(classes) is classes
    assert load(boxed, boxes=True) is boxed
    for data, kind, expected in [
        (classes, {"boxes": True}, "photos with boxes"),
        (classes, {"cubes": True}, "ENVI scans"),
        (boxed, {}, "photos with classes"),
        ([classes, tmp_path], {}, "as data .* but got a Dataset in a list"),
    ]:
        with pytest.raises(InputError, match=f"Expected {expected}"):
            load(data, **kind)


@pytest.mark.parametrize("wrong", [None, 3, [], "", [None], b"x", {}, [["a"]], np.zeros(3)])
def test_a_wrong_argument_is_told_what_was_expected(wrong):
    with pytest.raises(InputError, match=r"Expected as data a folder, .* but got"):
        load(wrong)
