import csv
import json

import numpy as np
import pytest

from fruitlib.blueberry.overlap import iou
from fruitlib.commands.cli import main
from fruitlib.data import read_image
from fruitlib.simulate.blueberry import CLASSES, photograph


@pytest.fixture(scope="module")
def trained(tmp_path_factory, save, manual):
    """A YOLO folder without a split."""
    root = tmp_path_factory.mktemp("bushes")
    (root / "orchard/labels").mkdir(parents=True)
    (root / "orchard/data.yaml").write_text(f"names: {list(CLASSES)}")
    for seed in range(30):
        scene = photograph("near", np.random.default_rng(seed), 200)
        save(root / f"orchard/images/{seed}.jpg", scene.image)
        low, high = scene.boxes[:, :2] / 200, scene.boxes[:, 2:4] / 200
        np.savetxt(
            root / f"orchard/labels/{seed}.txt",
            np.c_[scene.boxes[:, 4], (low + high) / 2, high - low],
        )
    save(root / "new-bushes/a.jpg", scene.image)
    manual("blueberry", root, "-p", "steps", "100", "-p", "paper_steps", "2")
    return root / "counter"


def predict(run, path, *more):
    out = path.parent / "a.csv"
    assert main(list(map(str, ["predict", run, path, "--out", out, *more]))) == 0
    with out.open(newline="") as file:
        return list(csv.DictReader(file))


def test_run(trained):
    results = json.loads((trained / "results.json").read_bytes())
    assert results["best"] == "better"
    assert results["map50"]["better"]["value"] > 0.6


def test_predict_gives_boxes_in_the_photos_own_pixels(trained, tmp_path, save):
    scene = photograph("near", np.random.default_rng(77), 900)
    path = save(tmp_path / "new/a.jpg", scene.image[:, :800])
    rows = predict(trained, path, "--draw", tmp_path / "drawn", "--min-score", "0.25")
    boxes = np.array([[int(row[key]) for key in ("x0", "y0", "x1", "y1")] for row in rows])
    assert (iou(scene.boxes[:, None], boxes).max(axis=1) > 0.5).mean() > 0.6
    assert read_image(tmp_path / "drawn/1 a.jpg").shape == (900, 800, 3)
    assert len(predict(trained, path, "--min-score", "0.01")) > len(rows)


def test_a_photo_without_fruit_gets_an_empty_row(trained, tmp_path, save):
    path = save(tmp_path / "new/a.png", np.zeros((300, 200, 3), np.uint8))
    (row,) = predict(trained, path, "--draw", tmp_path / "drawn")
    assert list(row.values()) == [str(path), *[""] * 7]


@pytest.mark.parametrize("option", [["--by-folder"], ["--min-score", "50"]])
def test_wrong_usage(trained, tmp_path, option):
    assert (
        main(["predict", str(trained), str(tmp_path), "--out", str(tmp_path / "a.csv"), *option])
        == 2
    )


def test_no_warning_reaches_the_report(trained):
    assert "output_stderr" not in (trained / "report.html").read_text(encoding="utf-8")
