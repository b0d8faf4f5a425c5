import csv
import shutil
import subprocess
import sys

import numpy as np
import pytest

from fruitlib.commands.cli import main
from fruitlib.data import load, read_image
from fruitlib.data.formats.labelme import write_outlines
from fruitlib.simulate.walnut import KINDS


def check(*words):
    return main(["check", *map(str, words)])


@pytest.fixture
def nuts(tmp_path, nut, save):
    root = tmp_path / "nuts é"
    for seed in range(8):
        save(root / ("=1+1", "<script>")[seed % 2] / f"{seed}.jpg", nut(seed, height=120).image)
    shutil.copy(root / "=1+1/0.jpg", root / "=1+1/copy.jpg")
    shutil.copy(root / "=1+1/2.jpg", root / "<script>/torn.jpg")
    return root


def test_says_what_it_found_without_tensorflow(nuts):
    code = (
        "import sys; from fruitlib.commands.cli import main; assert main() == 0; "
        "assert not {'tensorflow', 'keras'} & set(sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", code, "check", nuts], text=True)
    assert "Found 10 photos. Layout: a folder for each class." in said
    assert ["=1+1", "4", "3"] in [line.split() for line in said.splitlines()]
    assert "{1}×{0} (10)".format(*read_image(nuts / "=1+1/0.jpg").shape) in said
    assert "=1+1/copy.jpg = =1+1/0.jpg" in said
    assert "two labels: <script>/torn.jpg, =1+1/2.jpg" in said
    assert "Studies that fit: walnut, cherry." in said


def test_the_index_gives_the_same_data_set_and_is_never_overwritten(nuts, tmp_path):
    before = sorted(nuts.rglob("*"))
    index = tmp_path / "tables/nuts.csv"
    assert check(nuts, "--index", index) == 0
    with index.open(encoding="utf-8-sig") as file:
        rows = {row["path"].rpartition("/")[2]: row for row in csv.DictReader(file)}
    assert (rows["0.jpg"]["label"], rows["0.jpg"]["group"]) == ("'=1+1", "")
    assert (rows["copy.jpg"]["note"], rows["torn.jpg"]["note"][:8]) == (
        "the same picture as =1+1/0.jpg", "left out",
    )  # fmt: skip
    ours, theirs = load(nuts), load(index)
    assert ours.table[["digest", "label"]].equals(theirs.table[["digest", "label"]])
    assert not theirs.grouped
    index.write_text("mine")
    assert (check(nuts, "--index", index), index.read_text()) == (1, "mine")
    assert sorted(nuts.rglob("*")) == before


def test_the_contact_sheet_keeps_text_as_text(nuts, tmp_path):
    sheet = tmp_path / "sheet.html"
    assert check(nuts, "--out", sheet) == 0
    page = sheet.read_text(encoding="utf-8")
    assert "<script" not in page
    assert "<h2>&lt;script&gt;: 4 of 4</h2>" in page
    assert page.count('src="data:') == 8 + 2
    assert check(nuts, "--out", sheet) == 0
    assert check(nuts, "--out", nuts / "=1+1/0.jpg") == 1


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda root: (root / "=1+1/bad.jpg").touch(), "bad.jpg: not a whole"),
        (lambda root: (root / "=1+1/4.jpg").unlink(), "=1+1: 2, <script>: 4"),
        (lambda root: shutil.rmtree(root / "=1+1"), "two or more classes"),
    ],
)
def test_it_fails_where_run_refuses(nuts, tmp_path, capsys, spoil, cause):
    spoil(nuts)
    assert check(nuts) == 1
    assert cause in capsys.readouterr().out
    assert main(["run", "cherry", "--data", str(nuts), "--out", str(tmp_path / "out")]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_boxes_are_counted_by_split(tmp_path, save, capsys):
    rng = np.random.default_rng(0)
    for number in range(6):
        folder = tmp_path / "in" / ("train", "val", "test")[number % 3]
        save(folder / f"images/{number}.png", rng.integers(256, size=(30, 30, 3), dtype="u1"))
        lines = [f"0 .5 .5 .2 .{n + 1}" for n in range(number)]
        (folder / f"images/{number}.txt").write_text("\n".join(lines))
    assert check(tmp_path / "in", "--out", tmp_path / "a.html") == 0
    said = capsys.readouterr().out
    assert ["boxes:", "0", "3", "5", "7"] in [line.split() for line in said.splitlines()]
    assert "with YOLO boxes" in said
    assert "Studies that fit: blueberry." in said


def test_scans_are_opened_with_their_references(tmp_path, envi, save, capsys):
    rng = np.random.default_rng(0)
    for number in range(6):
        envi(tmp_path / f"in/{number % 2}/{number}.hdr", rng.integers(9, 99, (4, 5, 6), dtype="u2"))
        noise = rng.integers(256, size=(9, 9, 3), dtype="u1")
        save(tmp_path / f"in/{number % 2}/preview{number}.png", noise)
    assert check(tmp_path / "in") == 1
    assert "no white reference" in capsys.readouterr().out
    for shade, level in {"white": 200, "dark": 5}.items():
        envi(tmp_path / f"in/{shade}.hdr", np.full((1, 5, 6), level, "u2"))
    assert check(tmp_path / "in", "--out", tmp_path / "a.html") == 0
    assert "4×5×6 (6)" in capsys.readouterr().out


def test_the_index_keeps_outlines(tmp_path, nut, save, capsys):
    for seed in range(6):
        photo = nut(seed, "breakage", height=120)
        write_outlines(save(tmp_path / f"in/{seed}.png", photo.image), photo.kinds, KINDS)
    assert check(tmp_path / "in", "--index", tmp_path / "a.csv") == check(tmp_path / "a.csv") == 0
    assert capsys.readouterr().out.count("Studies that fit: walnut, blueberry.") == 2
