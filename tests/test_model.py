import json
import os

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fruitlib import InputError
from fruitlib.model import Predictor, open_model
from fruitlib.pear.bruise import BruiseMap
from fruitlib.pear.correction import Corrected
from fruitlib.pear.fruit import Bands, cut_out, overview
from fruitlib.pear.inspector import describe
from fruitlib.pear.stack import Stack
from fruitlib.svm import OneAgainstRest
from fruitlib.walnut import find_nut
from fruitlib.walnut.inspector import Inspector
from fruitlib.walnut.views import METHODS

X, y = make_blobs(200, 4, cluster_std=5, random_state=0)


@pytest.fixture
def saved(save_method):
    def make(folder, estimator, labels):
        grader = Predictor.fit(estimator, X[:100], labels[:100], 5)
        save_method(folder, Inspector("paper", grader), list("abcde"), "a")
        return grader

    return make


@pytest.mark.parametrize("labels", [y, 3 * (y > 0), 0 * y + 4], ids=["three", "two", "one"])
@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), OneAgainstRest()),
        ExtraTreesClassifier(9, random_state=0),
        KNeighborsClassifier(4, weights="distance", metric="manhattan"),
        KNeighborsClassifier(3),
    ],
)
def test_onnx_gives_the_trained_scores(saved, tmp_path, estimator, labels):
    trained = saved(tmp_path / "model", estimator, labels)(X)
    assert open_model(tmp_path).method.grader(X) == pytest.approx(trained, abs=1e-3)
    assert set(trained.argmax(axis=1)) == set(labels)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "newer fruitlib"),
        ({"study": "os"}, "newer fruitlib"),
        ({"best": "../x", "methods": {"../x": {}}}, "damaged"),
    ],
)
def test_a_strange_manifest_is_refused(saved, tmp_path, change, message):
    saved(tmp_path, ExtraTreesClassifier(2), y)
    manifest = tmp_path / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=message):
        open_model(tmp_path)


def test_saving_never_replaces_other_files(saved, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other things"):
        saved(tmp_path, ExtraTreesClassifier(2), y)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_saving_again_keeps_added_and_changed_files(saved, tmp_path):
    saved(tmp_path, ExtraTreesClassifier(2), y)
    (tmp_path / "notes.txt").write_text("mine")
    saved(tmp_path, ExtraTreesClassifier(2), 0 * y)  # one class needs no ONNX file
    assert sorted(file.name for file in tmp_path.glob("[!.]*")) == ["model.json", "notes.txt"]

    (tmp_path / "model.json").write_text("mine")
    with pytest.raises(InputError, match="has been changed"):
        saved(tmp_path, ExtraTreesClassifier(2), y)
    assert (tmp_path / "model.json").read_text() == "mine"
    assert open_model(tmp_path / "new result").classes == list("abcde")


def test_features_keep_the_meaning_of_model_format_1():
    """A saved model reads these columns. If they must change, raise MODEL_FORMAT and migrate."""
    rows, columns = np.mgrid[:300, :400]
    shell = 0.6 + columns / 1000 + 0.05 * np.sin(rows / 3)
    shell[140:146, 130:250] = shell[100:140, 180:185] = 0.1
    inside = np.hypot(rows - 150, (columns - 200) / 1.2) < 110
    image = np.where(inside[..., None], shell[..., None] * [200, 150, 90], 240).astype(np.uint8)
    sums = []
    for method in METHODS.values():
        view = method(image, find_nut(image))
        for values in (view.summary, np.abs(view.features()).mean(axis=0)):
            sums += [len(values), values @ np.arange(1, len(values) + 1)]
    assert sums == pytest.approx([61, 4371, 9, 41.1, 36, 69820, 54, 3558], rel=0.01)


def test_pear_features_keep_the_meaning_of_model_format_1():
    rows, columns = np.mgrid[:80, :70]
    inside = np.hypot(rows - 40, columns - 35) < 30
    patch = 1 - 0.1 * (np.hypot(rows - 45, columns - 30) < 8)
    shade = np.where(inside, (0.6 + columns / 400) * patch, 0.03)
    scan = Corrected(shade[..., None] ** np.linspace(1, 2, 6), None, None)
    fruit = cut_out(scan, overview(scan), Bands.of(scan))
    describers = [
        None,
        Stack(np.arange(3), np.eye(6)[::2], None, np.full(3, 0.1)),
        BruiseMap(np.arange(6), np.eye(6, dtype="f4"), -np.ones(6)),
    ]
    norms = [np.linalg.norm(describe(describer, fruit)) for describer in describers]
    assert norms == pytest.approx([1.432, 54.74, 0.2159], rel=0.01)


@pytest.mark.parametrize("name", ["樱桃 é", os.fsdecode(b"caf\xe9")])
def test_a_model_opens_whatever_its_folder_is_called(saved, tmp_path, name):
    trained = saved(tmp_path / "model", KNeighborsClassifier(3), y)(X)
    folder = (tmp_path / "model").rename(tmp_path / name)
    assert open_model(folder).method.grader(X) == pytest.approx(trained, abs=1e-3)
