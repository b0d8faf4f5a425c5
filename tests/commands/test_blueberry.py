import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fruitlib
from fruitlib.blueberry import Detector, PaperDetector, needs
from fruitlib.blueberry.augment import Boxed
from fruitlib.blueberry.conditions import joined
from fruitlib.blueberry.overlap import iou
from fruitlib.commands.cli import main
from fruitlib.data import read_image
from fruitlib.data.boxes import CORNERS
from fruitlib.errors import InputError
from fruitlib.simulate.blueberry import CLASSES, photograph


def write_orchard(folder, seeds, save, names=CLASSES, order=(0, 1, 2)):
    """A YOLO folder without a split, in which the simulator's classes have the numbers `order`."""
    (folder / "labels").mkdir(parents=True)
    (folder / "data.yaml").write_text(f"names: {list(names)}")
    for seed in seeds:
        scene = photograph("near", np.random.default_rng(seed), 200)
        save(folder / f"images/{seed}.jpg", scene.image)
        low, high = scene.boxes[:, :2] / 200, scene.boxes[:, 2:4] / 200
        kinds = np.take(order, scene.boxes[:, 4].astype(int))
        np.savetxt(folder / f"labels/{seed}.txt", np.c_[kinds, (low + high) / 2, high - low])
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory, save, manual):
    root = tmp_path_factory.mktemp("bushes")
    write_orchard(root / "orchard", range(30), save)
    save(root / "new-bushes/a.jpg", photograph("near", np.random.default_rng(29), 200).image)
    manual("blueberry", root, "-p", "steps", "90", "-p", "paper_steps", "2")
    return root / "counter"


def predict(run, path, *more):
    out = path.parent / "a.csv"
    assert main(list(map(str, ["predict", run, path, "--out", out, *more]))) == 0
    with out.open(newline="") as file:
        return list(csv.DictReader(file))


def test_run(trained):
    results = json.loads((trained / "results.json").read_bytes())
    map50 = {name: score["value"] for name, score in results["map50"].items()}
    assert map50["better"] > max(0.6, map50["colour alone"] + 0.2)
    assert results["at_cut"]["better"]["F1"]["value"] > 0.6
    counts = results["counts"]["all fruit"]
    assert counts["bias"]["value"] == pytest.approx(
        counts["counted"] / counts["labelled"] - 1, abs=1e-3
    )


def test_evaluate_scores_every_unseen_photo_whatever_its_classes_order(trained, tmp_path, save):
    seen = fruitlib.data.load(trained.parent / "orchard", boxes=True).table.query("split != 'test'")
    known, new = int(Path(seen.name.iloc[0]).stem), range(100, 112)
    names = ["Unripe", "RIPE", "semi-ripe"]
    later = write_orchard(tmp_path / "later", [known, *new], save, names, order=(1, 2, 0))
    assert main(["evaluate", str(trained), "--data", str(later), "--out", f"{tmp_path}/out"]) == 0
    results = json.loads((tmp_path / "out/results.json").read_bytes())
    assert (results["trained_on"], results["test"]["items"]) == ([f"images/{known}.jpg"], 12)
    assert list(results["by_class"]["better"]) == list(CLASSES)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "set aside" not in page
    assert "output_stderr" not in page

    plain = fruitlib.data.load(write_orchard(tmp_path / "plain", new, save), boxes=True)
    expected = fruitlib.load_model(trained).score(plain.table.path, plain.boxes)
    assert expected > 0.6
    assert results["map50"]["better"]["value"] == pytest.approx(expected, abs=1e-3)


def test_data_without_any_of_the_models_classes_is_refused(trained, tmp_path, save):
    data = fruitlib.data.load(write_orchard(tmp_path, [100, 101], save, "abc"), boxes=True)
    with pytest.raises(InputError, match="model knows: ripe, semi-ripe, unripe"):
        needs.samples(data, fruitlib.load_model(trained))


def test_python_predicts_what_the_command_does(trained, tmp_path, save):
    image = photograph("near", np.random.default_rng(78), 500).image[:400]
    path, model = save(tmp_path / "new/a.png", image), fruitlib.load_model(trained)
    written = pd.DataFrame(predict(trained, path))
    found = model.predict([np.zeros((90, 60, 3), "u1"), image, path])
    assert found.name.tolist() == [1] * len(written) + [str(path)] * len(written)
    assert found.label.tolist() == written.label.tolist() * 2
    corners = np.tile(written[CORNERS].to_numpy(float), (2, 1))
    assert found[CORNERS].to_numpy() == pytest.approx(corners, abs=1)
    assert model.predict([np.zeros((90, 60, 3), "u1")]).shape == (0, 7)


def test_a_model_of_format_1_finds_the_same_fruit(trained, tmp_path):
    manifest = json.loads((trained / "model/model.json").read_bytes())
    old = {key: manifest[key] for key in ("study", "classes", "sound", "best")}
    old["methods"] = {
        name: {key: entry["settings"][key] for key in ("size", "filter", "min_score")}
        for name, entry in manifest["methods"].items()
    }
    shutil.copytree(trained / "model", tmp_path / "old")
    (tmp_path / "old/model.json").write_text(json.dumps(old | {"format": 1}))
    photos, model = [trained.parent / "new-bushes/a.jpg"], fruitlib.load_model(tmp_path / "old")
    assert (type(model), model.trained_on_) == (Detector, None)
    whole = replace(fruitlib.load_model(trained).method_, scale=None).examine(photos[0])
    assert model.predict(photos)[CORNERS].to_numpy().tolist() == whole.boxes.tolist()
    assert type(fruitlib.load_model(tmp_path / "old", "paper")) is PaperDetector


def test_predict_gives_boxes_in_the_photos_own_pixels(trained, tmp_path, save):
    # Twice the size that it learnt from. At four times, so brief a training takes parts for fruit.
    scene = photograph("near", np.random.default_rng(77), 400)
    path = save(tmp_path / "new/a.jpg", scene.image[:, :355])
    rows = predict(trained, path, "--draw", tmp_path / "drawn", "--min-score", "0.25")
    boxes = np.array([[int(row[key]) for key in ("x0", "y0", "x1", "y1")] for row in rows])
    assert (iou(scene.boxes[:, None], boxes).max(axis=1) > 0.5).mean() > 0.6
    assert read_image(tmp_path / "drawn/1 a.jpg").shape == (400, 355, 3)
    assert len(predict(trained, path, "--min-score", "0.01")) > len(rows)


def test_a_photo_without_fruit_gets_an_empty_row(trained, tmp_path, save):
    path = save(tmp_path / "new/a.png", np.zeros((300, 200, 3), np.uint8))
    (row,) = predict(trained, path, "--draw", tmp_path / "drawn")
    assert list(row.values()) == [str(path), *[""] * 7]


def test_small_fruit_in_a_large_photo_is_found(trained, tmp_path, save):
    scenes = [photograph("near", np.random.default_rng(seed), 200) for seed in range(200, 248)]
    image, truth = joined([Boxed(scene.image, scene.boxes) for scene in scenes], 8)
    found = pd.DataFrame(predict(trained, save(tmp_path / "new/a.jpg", image)))
    assert (iou(truth[:, None], found[CORNERS].to_numpy(float)).max(axis=1) > 0.5).mean() > 0.7
    assert len(found) == pytest.approx(len(truth), rel=0.2)


def test_counts_have_a_row_for_each_photo(trained, tmp_path, save, capsys):
    save(tmp_path / "new/a.jpg", photograph("near", np.random.default_rng(5), 200).image)
    save(tmp_path / "new/b.png", np.zeros((200, 200, 3), "u1"))
    (tmp_path / "new/c.jpg").write_text("damaged")
    words = ["predict", trained, tmp_path / "new", "--out", tmp_path / "a.csv"]
    assert main(list(map(str, [*words, "--counts", tmp_path / "counts.csv"]))) == 1
    labels, counts = pd.read_csv(tmp_path / "a.csv").label, pd.read_csv(tmp_path / "counts.csv")
    assert list(counts) == ["file", *CLASSES, "total", "error"]
    assert counts.iloc[0, 1:-1].tolist() == [*(sum(labels == c) for c in CLASSES), labels.count()]
    assert counts.total[0] > counts.total[1] == 0
    assert counts.iloc[2].isna().tolist() == [False, True, True, True, True, False]
    assert f"Counted {labels.count()} fruit. ripe: " in capsys.readouterr().out
    assert main(list(map(str, [*words, "--counts", tmp_path / "a.csv"]))) == 2


def test_written_labels_read_back_and_keep_their_corrections(trained, tmp_path, save):
    for seed, name in enumerate(["north/a.jpg", "south/a.jpg"]):
        image = photograph("near", np.random.default_rng(seed), 240).image[:180]
        save(tmp_path / "set/images" / name, image)
    options = tmp_path / "set/images", "--labels", tmp_path / "set/labels"
    rows = pd.DataFrame(predict(trained, *options))
    (tmp_path / "set/a.csv").unlink()
    read = fruitlib.data.load(tmp_path / "set", boxes=True).boxes
    assert read.label.tolist() == rows.label.tolist()
    assert read[CORNERS].to_numpy() == pytest.approx(rows[CORNERS].to_numpy(float), abs=0.51)

    (corrected := tmp_path / "set/labels/north/a.txt").write_text("0 0.5 0.5 0.1 0.1")
    predict(trained, *options)
    assert corrected.read_text() == "0 0.5 0.5 0.1 0.1"


def test_two_photos_for_one_label_file_are_refused(trained, tmp_path, save):
    photos = [save(tmp_path / name, np.zeros((9, 9, 3), "u1")) for name in ("a.jpg", "a.png")]
    with pytest.raises(InputError, match="would share"):
        fruitlib.predict(trained, photos, labels=tmp_path / "labels")


@pytest.mark.parametrize("option", [["--by-folder"], ["--min-score", "50"]])
def test_wrong_usage(trained, tmp_path, option):
    assert (
        main(["predict", str(trained), str(tmp_path), "--out", str(tmp_path / "a.csv"), *option])
        == 2
    )


def test_no_warning_reaches_the_report(trained):
    assert "output_stderr" not in (trained / "report.html").read_text(encoding="utf-8")
