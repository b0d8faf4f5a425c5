"""Every classifier against scikit-learn's conventions, on paths and on arrays."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, cross_val_score
from sklearn.utils import estimator_checks

import fruitlib
from fruitlib import InputError, cherry, pear, walnut
from fruitlib.cherry import estimators as cherry_estimators
from fruitlib.simulate import cherry as cherries
from fruitlib.simulate import pear as pears

MODELS = {
    "walnut better": walnut.Classifier(30),
    "walnut paper": walnut.PaperClassifier(),
    "cherry better": cherry.Classifier(size=56, cv=2),
    "cherry fast": cherry.Classifier(112, fast=True, cv=2),
    "cherry paper": cherry.PaperClassifier(steps=40),
    "pear better": pear.Classifier(),
    "pear four_bands": pear.Classifier(n_bands=4),
    "pear spectrum": pear.Classifier("spectrum"),
    "pear svm": pear.PaperClassifier("svm"),
    "pear knn": pear.PaperClassifier("knn"),
    "pear resnet": pear.PaperClassifier(size=32),
}
# The other checks feed an estimator rows of numbers.
CHECKS = [
    "check_estimator_cloneable", "check_estimator_repr", "check_estimator_tags_renamed",
    "check_valid_tag_types", "check_no_attributes_set_in_init", "check_mixin_order",
    "check_parameters_default_constructible", "check_get_params_invariance", "check_set_params",
    "check_do_not_raise_errors_in_init_or_set_params", "check_estimators_unfitted",
]  # fmt: skip
y = np.array(["sound", "damaged"] * 9)
groups = np.arange(18) // 2


@pytest.fixture(scope="module")
def data(tmp_path_factory, nut, save, envi):
    """For each study, the same eighteen samples as arrays and as paths."""
    root, found = tmp_path_factory.mktemp("samples"), {}
    rng = np.random.default_rng(0)
    arrays = {
        "walnut": [nut(n, *["T-crack"] * (n % 2), height=160).image for n in range(18)],
        "cherry": [
            cherries.best_view(cherries.grow(rng, ("sound", "twin")[n % 2]), n, 64).image
            for n in range(18)
        ],
        "pear": [
            pears.scan(n, ("sound", "24 h")[n % 2], contrast=4, pears=1).true[..., ::8].astype("f4")
            for n in range(18)
        ],
    }
    for study, images in arrays.items():
        write, suffix = (envi, "hdr") if study == "pear" else (save, "png")
        paths = [write(root / f"{study}{n}.{suffix}", image) for n, image in enumerate(images)]
        found[study] = images, paths
    return found


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(
    "name", [name for name in MODELS if name.endswith(("better", "paper", "svm"))]
)
def test_scikit_learns_checks(name, check):
    getattr(estimator_checks, check)(name, MODELS[name])


@pytest.mark.parametrize("study", ["walnut", "cherry", "pear"])
def test_cross_validation_scores_arrays_and_paths_alike(data, study):
    model, cv = MODELS[f"{study} better"], StratifiedGroupKFold(3)
    on_arrays, on_paths = (cross_val_score(model, X, y, groups=groups, cv=cv) for X in data[study])
    assert on_arrays == pytest.approx(on_paths)
    assert on_arrays.mean() > 0.8


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_is_the_trained_one(data, tmp_path, name):
    (arrays, paths), method = data[name.split()[0]], name.split()[1]
    model = clone(MODELS[name])
    with pytest.raises(NotFittedError):
        model.save(tmp_path / "model")
    assert model.fit(arrays[:12], y[:12], groups[:12]) is model
    assert model.get_params() == MODELS[name].get_params()
    scores = model.predict_proba(arrays)
    assert scores.sum(axis=1) == pytest.approx(1)
    assert scores[::-1] == pytest.approx(model.predict_proba(arrays[::-1]), abs=1e-5)
    assert np.ptp(scores[:, 0]) > 0.05  # or any model would pass for it below

    model.save(tmp_path / "model")
    loaded = fruitlib.load_model(tmp_path / "model")
    assert type(loaded) is type(model)
    assert clone(loaded).get_params() == model.get_params()
    for copy in (loaded, pickle.loads(pickle.dumps(model))):
        assert np.median(np.abs(copy.predict_proba(paths) - scores)) < 0.002
    rows = list(fruitlib.predict(tmp_path / "model", paths[:2], arrays[2:4], method=method))
    assert [row.file for row in rows] == [*paths[:2], 2, 3]
    assert [row.label for row in rows] == list(loaded.predict(arrays[:4]))


def test_a_grid_search_extracts_each_photos_features_once(data, monkeypatch):
    extract, seen = cherry_estimators.FEATURES.extract, []

    def counting(photo, *settings):
        seen.append(photo)
        return extract(photo, *settings)

    monkeypatch.setattr(cherry_estimators.FEATURES, "extract", counting)
    photos = [255 - image for image in data["cherry"][0]]
    search = GridSearchCV(MODELS["cherry fast"], {"alphas": [[0.01], [1]]}, cv=3)
    assert search.fit(photos, y).best_params_["alphas"] in ([0.01], [1])
    assert len(seen) == len(photos)


def test_a_file_that_changed_is_read_again(data, tmp_path, save):
    arrays, _ = data["walnut"]
    model = walnut.Classifier(30).fit(arrays, y)
    assert [model.predict([save(tmp_path / "a.png", arrays[n])])[0] for n in (0, 1)] == list(y[:2])


def test_classes_keep_their_type_and_a_refit_forgets(data, tmp_path):
    arrays, _ = data["walnut"]
    model = walnut.Classifier(30).fit(arrays, y)
    model.save(tmp_path / "model")
    model.fit([image / 255 for image in arrays], np.arange(18) % 2 * 10).save(tmp_path / "model")
    assert fruitlib.load_model(tmp_path / "model").predict(arrays[:2]).tolist() == [0, 10]
    assert [row.label for row in fruitlib.predict(model, arrays[1])] == ["10"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: {"X": "nuts"}, "X must be a sequence of paths or arrays, not 'nuts'"),
        (lambda X: {"X": X[0]}, r"Give \[image\]"),
        (lambda X: {"X": []}, "X is empty"),
        (lambda X: {"X": [None] * 18}, r"X\[0\] must be a path, or an RGB"),
        (lambda X: {"X": np.zeros((18, 5))}, r"not an array of shape \(5,\)"),
        (lambda X: {"X": [image * 1.0 for image in X]}, "floats from 0 to 1"),
        (lambda X: {"X": ["absent.jpg"] * 18}, "absent.jpg: no such file"),
        (lambda X: {"X": [0 * X[0], *X[1:]]}, r"X\[0\]: no fruit found"),
        (lambda X: {"y": y[:5]}, "y has 5 items, but X has 18"),
        (lambda X: {"y": None}, "y must be a sequence of class names"),
        (lambda X: {"y": np.linspace(0, 1, 18)}, "one class name for each"),
        (lambda X: {"y": [*y[:17], float("nan")]}, "one class name for each"),
        (lambda X: {"y": ["a"] * 18}, "two or more classes"),
        (lambda X: {"groups": [1]}, "groups has 1 items"),
        (lambda X: {"outlines": ["a.json"] * 18}, "must be a data set's annotations"),
    ],
)
def test_a_wrong_argument_says_what_was_expected(data, change, message):
    arrays, _ = data["walnut"]
    with pytest.raises(InputError, match=message):
        walnut.Classifier().fit(**{"X": arrays, "y": y} | change(arrays))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (walnut.Classifier(n_estimators="many"), "n_estimators must be a whole number from 1 up"),
        (walnut.Classifier(sound="fresh"), "No class is called 'fresh'"),
        (cherry.Classifier(fast="yes"), "fast must be False or True, not 'yes'"),
        (cherry.Classifier(size=100), "a multiple of 14"),
        (cherry.Classifier(mixes=0.9), "mixes must be a sequence"),
        (cherry.PaperClassifier(dropout=2), "dropout must be a number from 0 to 0.95"),
        (pear.Classifier(), "raw counts"),
    ],
)
def test_a_wrong_setting_says_what_was_expected(data, model, message):
    with pytest.raises(InputError, match=message):
        model.fit(data["walnut"][0], y)
