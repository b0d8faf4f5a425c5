"""Ordinary folders and tables that are not laid out as the manual's examples are."""

import unicodedata

import pandas as pd
import pytest

from fruitlib import InputError
from fruitlib.data import load


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train_set", "test_set"),
        ("Training Data", "Test Data"),
        ("seg_train", "seg_test"),
        ("train/train", "test/test"),
        ("nuts/train", "nuts/test"),
    ],
)
def test_splits_are_never_classes(tmp_path, put, train, test):
    put(f"{train}/0/1.png"), put(f"{train}/1/2.png"), put(f"{test}/0/3.png")
    table = load(tmp_path).table
    assert list(table.split + table.label) == ["test0", "train0", "train1"]
    assert table.group.is_unique


@pytest.mark.parametrize("tree", ["nuts/{0}", "{0}/{0}"])
def test_folders_that_unpacking_adds_say_nothing(tmp_path, put, tree):
    for label in ("bad", "good"):
        put(f"{tree.format(label)}/1.png"), put(f"{tree.format(label)}/2.png")
    table = load(tmp_path).table
    assert list(table.label) == ["bad", "bad", "good", "good"]
    assert table.group.is_unique


def test_the_fruit_of_a_lone_class_are_no_classes(tmp_path, put):
    put("crack/01/1.png"), put("crack/02/1.png")
    assert set(load(tmp_path).table.label) == {"crack"}


def test_unsorted_photos_and_a_test_folder_are_no_class(tmp_path, put):
    put("good/1.png"), put("bad/1.png")
    unsorted = put("Unsorted/1.png")
    assert load(tmp_path).left_out == {unsorted: "they have no label"}
    put("test/1.png")
    with pytest.raises(InputError, match="test could be a class or a split"):
        load(tmp_path)


@pytest.mark.parametrize("name", ["a/2.jpg", "a/1.json"])
def test_a_broken_link_is_named(tmp_path, put, name):
    put("a/1.png")
    (tmp_path / name).symlink_to("gone")
    with pytest.raises(InputError, match=f"{name}: the link leads nowhere"):
        load(tmp_path)


@pytest.mark.parametrize("name", ["set.zip", "1.png", "coco.json", "index.xls"])
def test_a_file_that_is_no_table_is_told_so(put, name):
    with pytest.raises(InputError, match="is no data set"):
        load(put(name))


def test_a_folder_is_read_through_its_workbook(tmp_path, put):
    put("day/1.png")
    pd.DataFrame({"path": ["day/1.png"], "label": ["good"]}).to_excel(tmp_path / "Index.xlsx")
    assert list(load(tmp_path).table.label) == ["good"]


def test_paths_from_another_system_and_repeated_rows(put):
    photo = put(unicodedata.normalize("NFD", "Fêlée/IMG.PNG"))
    data = load(put("t.csv", "path,label\nfêlée/img.png,a\n./fêlée/img.png,a"))
    assert [photo.samefile(path) for path in data.table.path] == [True]
    assert data.notes[0].startswith("1 repeated row(s) count once")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,good", "a is a folder"),
        ("a/1.png,crack, deep", "row 2: 'deep' stands under no heading"),
        ('a/1.png,"big\na/2.png,small', "row 2: a quote is not closed"),
    ],
)
def test_a_slip_in_a_table_is_refused(put, rows, cause):
    put("a/1.png"), put("a/2.png")
    with pytest.raises(InputError, match=cause):
        load(put("t.csv", f"path,label\n{rows}"))


def test_a_heading_that_may_mean_the_group_is_named(put):
    put("1.png")
    [note] = load(put("t.csv", "path,label,Fruit ID,weight\n1.png,a,7,12")).notes
    assert note == "The column 'fruit id' of t.csv is not read. If it is the group, head it so."


def test_a_fruit_number_with_a_point_is_the_same_fruit(put):
    put("1.png"), put("2.png"), put("3.png")
    data = load(put("t.csv", "path,label,group\n1.png,a,12\n2.png,a,12.0\n3.png,a,12.05"))
    assert list(data.table.group) == ["12", "12", "12.05"]
