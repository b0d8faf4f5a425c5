"""What `predict` adds to a grade: a decision, a gate, and a row for each fruit."""

import csv

import cv2
import numpy as np
import pytest

import fruitlib
from fruitlib import InputError, cherry, walnut
from fruitlib.commands.cli import main
from fruitlib.data.images import Pixels
from fruitlib.foreground import background
from fruitlib.imaging import resize
from fruitlib.walnut.needs import samples

COLUMNS = "file label score error x0 y0 x1 y1 decision defect_score diameter defect_share"
MODELS = {"walnut": walnut.Classifier(30), "cherry": cherry.Classifier(84, cv=3)}


@pytest.fixture(scope="module")
def models(tmp_path_factory, nut):
    root = tmp_path_factory.mktemp("models")
    X = [nut(seed, *["T-crack"] * (seed % 2), height=160).image for seed in range(40)]
    for name, model in MODELS.items():
        model.fit(X, ["good", "crack"] * 20).save(root / name)
    return root


@pytest.fixture(scope="module")
def new(nut):
    return [nut(100 + seed, *["T-crack"] * (seed % 2), height=160) for seed in range(12)]


def belt(like):
    noise = np.random.default_rng(0).normal(0, 3, like.shape)
    return (background(like) + noise).clip(0, 255).astype(np.uint8)


def table(*words, out):
    assert main(["predict", *map(str, words), "--out", str(out)]) == 0
    with out.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("study", MODELS)
def test_strangers_are_unknown_and_that_is_no_error(models, new, tmp_path, save, study):
    empty = belt(new[0].image)
    things = {
        "a nut": new[0].image,
        "a dimmer nut": (0.75 * new[0].image).astype(np.uint8),
        "belt": empty,
        "black": 0 * empty,
        "brick": cv2.rectangle(empty.copy(), (60, 40), (150, 110), (40, 90, 220), cv2.FILLED),
        "failed lamp": new[0].image // 12,
        "stone": cv2.circle(empty.copy(), (100, 80), 50, (150, 150, 150), cv2.FILLED),
    }
    for name, image in things.items():
        save(tmp_path / f"new/{name}.png", image)
    rows = table(
        models / study, tmp_path / "new", "--draw", tmp_path / "drawn", out=tmp_path / "a.csv"
    )
    assert list(rows[0]) == [*COLUMNS.split(), "p_crack", "p_good"]
    assert [row["decision"] == "unknown" for row in rows] == [False] * 2 + [True] * 5
    assert not any(row["label"] + row["error"] + row["p_good"] for row in rows[2:])
    assert len(list((tmp_path / "drawn").glob("*.jpg"))) == len(things)


@pytest.mark.parametrize("study", MODELS)
def test_the_columns_agree_with_each_other_and_with_the_estimator(models, new, study):
    images = [photo.image for photo in new]
    rows = list(fruitlib.predict(models / study, images))
    sound = np.array([row.probabilities["good"] for row in rows])
    assert sound == pytest.approx(MODELS[study].predict_proba(images)[:, 1], abs=0.02)
    assert [row.defect_score for row in rows] == pytest.approx(1 - sound)
    assert [row.decision for row in rows] == list(np.where(sound > 0.5, "pass", "reject"))
    true = [np.sqrt(4 * photo.nut.sum() / np.pi) for photo in new]
    assert [row.diameter for row in rows] == pytest.approx(true, rel=0.08)


def test_an_unknown_view_lets_no_fruit_pass(models, new, tmp_path, save):
    for fruit, other in {"a": new[0].image, "b": 0 * new[0].image, "c": new[1].image}.items():
        save(tmp_path / f"{fruit}/1.png", new[0].image)
        save(tmp_path / f"{fruit}/2.png", other)
    rows = fruitlib.predict(models / "walnut", tmp_path, by_folder=True)
    assert [row.decision for row in rows] == ["pass", "unknown", "reject"]


def test_a_smaller_share_missed_rejects_more_until_it_cannot_be_promised(models, new):
    def rejected(miss):
        rows = fruitlib.predict(models / "cherry", [photo.image for photo in new], miss=miss)
        return {row.file for row in rows if row.decision == "reject"}

    assert rejected(0.95) < rejected(0.15)
    with pytest.raises(InputError, match=r"takes 59 defective fruit or more.*can promise 14%"):
        rejected(0.05)
    with pytest.raises(InputError, match="between 0 and 1"):
        rejected(5)


@pytest.fixture(scope="module")
def tray(new):
    """Four nuts in a row of places, 200 pixels apart, and then a white tile."""
    image = np.tile(belt(new[0].image[:, :200]), (2, 5, 1))
    for place, photo in enumerate(new[:4]):
        rows, columns = np.nonzero(photo.nut)
        image[rows + 80, columns - columns.min() + 200 * place + 30] = photo.image[photo.nut]
    return cv2.rectangle(image, (830, 100), (950, 220), (250, 250, 250), cv2.FILLED)


@pytest.mark.parametrize("study", MODELS)
def test_each_fruit_on_a_tray_is_graded_as_if_alone(models, new, tray, study):
    rows = list(fruitlib.predict(models / study, tray))
    alone = list(fruitlib.predict(models / study, [photo.image for photo in new[:4]]))
    assert [row.x0 for row in rows] == pytest.approx([30, 230, 430, 630], abs=8)
    assert [row.diameter for row in rows] == pytest.approx([r.diameter for r in alone], rel=0.08)
    assert [r.defect_score for r in rows] == pytest.approx([r.defect_score for r in alone], abs=0.3)


def test_a_cracked_nut_has_the_larger_defective_share(models, tray):
    shares = [row.defect_share for row in fruitlib.predict(models / "walnut", tray)]
    assert 0 <= max(shares[::2]) < min(shares[1::2]) < 0.3


def test_the_table_of_a_tray_is_data_for_each_of_its_fruit(models, tray, tmp_path, save):
    save(tmp_path / "new/tray.png", tray)
    save(tmp_path / "new/belt.png", belt(tray))
    table(models / "walnut", tmp_path / "new", out=tmp_path / "grades.csv")
    data = fruitlib.data.load(tmp_path / "grades.csv")
    assert list(samples(data).y) == ["good", "crack"] * 2
    assert any("belt.png" in note and "unknown" in note for note in data.notes)


def test_a_labelled_models_heat_lies_on_the_crack_and_spares_a_sound_nut(models, new):
    heats = [MODELS["cherry"].method_.examine(Pixels(p.image, "")).heat() for p in new]
    cracks = [resize(np.float32(photo.kinds > 0), 6, 6) > 0 for photo in new[1::2]]
    hottest = [crack.flat[heat.argmax()] for crack, heat in zip(cracks, heats[1::2], strict=True)]
    assert np.mean(hottest) > 0.6
    assert np.mean([h.max() for h in heats[::2]]) < np.mean([h.max() for h in heats[1::2]]) / 2
