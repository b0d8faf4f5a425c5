import csv
import json

import numpy as np
import pytest

from fruitlib.commands.cli import main
from fruitlib.simulate.pear import CELL, WAVELENGTHS, scan

NM = "{" + ", ".join(map(str, WAVELENGTHS[::4])) + "}"


def capture(envi, folder, made):
    for prefix, cube in {"": made.raw, "WHITEREF_": made.white, "DARKREF_": made.dark}.items():
        envi(folder / f"capture/{prefix}{folder.name}.hdr", cube.data[..., ::4], wavelength=NM)
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory, envi, manual):
    """Sound pears as capture folders, and bruised ones as loose files of reflectance."""
    root = tmp_path_factory.mktemp("pears")
    for tray in range(4):
        capture(envi, root / f"scans/sound/t{tray}", scan(tray, "sound", pears=4))
        bruised = scan(tray, "24 h", contrast=3, pears=4)
        noise = np.random.default_rng(tray).normal(0, 0.004, bruised.true[..., ::4].shape)
        envi(
            root / f"scans/bruised/t{tray}.hdr",
            (bruised.true[..., ::4] + noise).astype("f4"),
            wavelength=NM,
        )
    capture(envi, root / "new-scans/t9", scan(9, "sound", pears=1))
    manual("pear", root)
    return root / "grader"


def predict(run, path, out, *more):
    status = main(list(map(str, ["predict", run, path, "--out", out, *more])))
    with out.open(newline="") as file:
        return status, list(csv.DictReader(file))


def test_run(trained):
    results = json.loads((trained / "results.json").read_bytes())
    assert (results["test"]["items"], results["test"]["groups"]) == (32, 4)
    assert results["balanced_accuracy"]["better"]["value"] > 0.9


def test_predict_gives_a_row_and_a_box_for_each_pear(trained, tmp_path, envi):
    folder = capture(envi, tmp_path / "new", scan(7, "24 h", contrast=3))
    status, rows = predict(trained, folder, tmp_path / "a.csv", "--draw", tmp_path / "drawn")
    assert (status, [row["label"] for row in rows]) == (0, ["bruised"] * 6)
    cells = [(int(row["y0"]) // CELL[0], int(row["x1"]) // CELL[1]) for row in rows]
    assert cells == [divmod(place, 2) for place in range(6)]
    assert len(list((tmp_path / "drawn").iterdir())) == 1


def test_a_scan_without_references_fails_alone(trained, tmp_path, envi):
    capture(envi, tmp_path / "new/a", scan(8, "sound", pears=1))
    envi(tmp_path / "new/b.hdr", scan(8, "sound").raw.data[..., ::4], wavelength=NM)
    status, rows = predict(trained, tmp_path / "new", tmp_path / "a.csv")
    assert (status, [row["label"] for row in rows]) == (1, ["", "sound"])
    assert "no white reference" in rows[0]["error"]


def test_a_scan_is_graded_once_and_only_strange_files_are_counted(trained, tmp_path, envi, capsys):
    folder = capture(envi, tmp_path / "new", scan(8, "sound", pears=1))
    (folder / "capture/lost its header.raw").touch()
    words = [trained, folder / "capture/new.raw", folder, "--out", tmp_path / "a.csv"]
    assert main(["predict", *map(str, words)]) == 0
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 2
    assert "1 file(s) that are no part of a scan: lost its header.raw." in capsys.readouterr().err
