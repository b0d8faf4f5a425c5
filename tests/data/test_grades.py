"""The table of `fruitlib predict`, corrected and given back as data."""

import numpy as np
import pandas as pd
import pytest

from fruitlib import InputError
from fruitlib.data import load
from fruitlib.pear.crops import read_crops

PLAIN, BOXED = "file,label,score,error\r\n", "file,label,score,error,x0,y0,x1,y1\r\n"


@pytest.mark.parametrize("saved_as", ["csv", "semicolons", "xlsx"])
def test_classes(put, saved_as):
    put("in/1.png"), put("-2.png")
    broken = put("in/3.jpg", "")
    rows = "in/1.png,'=good,0.9,\r\n'-2.png,bad,,No fruit\r\nin/3.jpg,,,Empty\r\nin/4.jpg,,,Gone"
    table = put("t.csv", (PLAIN + rows).replace(",", ";" if saved_as == "semicolons" else ","))
    if saved_as == "xlsx":
        pd.read_csv(table).to_excel(table := table.with_suffix(".xlsx"), index=False)
    data = load(table)
    assert data.table[["name", "label"]].to_numpy().tolist() == [
        ["in/1.png", "=good"], ["-2.png", "bad"],
    ]  # fmt: skip
    assert "an error, and no label" in data.left_out[broken]
    assert data.notes[0].startswith("2 left out")


@pytest.mark.parametrize(
    ("table", "working"),
    [("run/t.csv", "far"), ("run/out/deep/t.csv", "far"), ("far/t.csv", "run")],
)
def test_paths_start_where_predict_was_run(tmp_path, put, monkeypatch, table, working):
    photo, _ = put("run/in/1.png"), put("far/other.png")
    monkeypatch.chdir(tmp_path / working)
    assert list(load(put(table, PLAIN + "in\\1.png,good,1,")).table.path) == [str(photo)]


def test_paths_that_could_start_in_two_folders_are_refused(tmp_path, put, monkeypatch):
    put("in/1.png"), put("out/in/1.png")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="are both in"):
        load(put("out/t.csv", PLAIN + "in/1.png,good,1,"))


def test_a_table_by_folder_is_refused(put):
    put("in/01/1.png")
    with pytest.raises(InputError, match="without --by-folder"):
        load(put("t.csv", PLAIN + "in/01,good,1,"))


def test_boxes(put, boxes):
    put("1.png"), put("2.png"), put("3.png")
    rows = [
        "1.png,ripe,0.9,,1,2,11,12", "2.png,,,,,,,", '1.png,Ripe,,,50,"20,5",61,30',
        "1.png,,0.4,,,,,", "3.png,,,Truncated,,,,", "1.png,ripe,,,5,5,9,9",
    ]  # fmt: skip
    table = put("t.csv", BOXED + "\r\n".join(rows))
    assert boxes(table) == [
        ["ripe", 1, 2, 11, 12],
        ["ripe", 50, 20.5, 60, 30],
        ["ripe", 5, 5, 9, 9],
    ]
    before = (data := load(table, boxes=True)).digest()
    assert list(data.table.name) == ["1.png", "2.png"]
    put("t.csv", BOXED + "\r\n".join(rows).replace("11", "13"))
    assert load(table, boxes=True).digest() != before
    with pytest.raises(InputError, match="only a detector"):
        load(table)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",,,1,2,3,4", "row 3: a fruit needs"),
        ("ripe,,,,,,", "row 3: a fruit needs"),
        ("ripe,,,1,2,nan,4", "row 3: a fruit needs"),
        ("ripe,,,100,200,300,400", "does not lie within"),
    ],
)
def test_half_a_fruit_is_refused(put, row, cause):
    put("1.png")
    with pytest.raises(InputError, match=cause):
        load(put("t.csv", f"{BOXED}1.png,ripe,,,1,1,9,9\r\n1.png,{row}"), boxes=True)


def test_each_fruit_of_a_scan_takes_the_label_of_its_box(tmp_path, put, envi):
    y, x = np.mgrid[:40, :160]
    discs = np.hypot(x % 40 - 20, y - 20) < 13
    for seed in range(3):
        noise = np.random.default_rng(seed).normal(0, 0.002, (40, 160, 6))
        envi(tmp_path / f"{seed}.hdr", (0.04 + 0.5 * discs[..., None] + noise).astype("f4"))
    rows = [
        "0.hdr,sound,,,85,5,115,35", "0.hdr,bruised,,,5,5,55,35", "0.hdr,Sound,,,45,5,75,35",
        "1.hdr,bruised,,,5,5,35,35", "1.hdr,bruised,,,45,5,75,35", "2.hdr,sound,,No fruit,,,,",
    ]  # fmt: skip
    data = load(put("t.csv", BOXED + "\r\n".join(rows)), cubes=True)
    assert list(data.table.label) == ["sound", "bruised", "sound"]
    assert not any(data.table.label_files)
    lot = read_crops(data)
    mixed = lot.table[lot.table.name == "0.hdr"]
    assert {lot.fruit[row].box[0] // 40: label for row, label in mixed.label.items()} == {
        0: "bruised", 1: "sound", 2: "sound",
    }  # fmt: skip
    assert list(lot.table.label[3:]) == ["bruised"] * 4 + ["sound"] * 4
