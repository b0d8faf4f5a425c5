"""The evaluation that every study shares, on a method whose samples are rows of numbers."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from fruitlib import fitting
from fruitlib.classifier import FruitClassifier
from fruitlib.evaluation import cross_validate
from fruitlib.files import array_digest
from fruitlib.samples import Samples

FITS = []


class Nearest(FruitClassifier):
    """The nearest neighbour in one column."""

    def __init__(self, column=0, sound=None, random_state=0):
        self.column, self.sound, self.random_state = column, sound, random_state

    def _as_samples(self, X):
        return list(X)

    def _bits(self, X):
        return 0

    def _digest(self, sample):
        return array_digest(sample)

    def _fit(self, X, y, groups):
        FITS.append(set(self.trained_on_))
        return KNeighborsClassifier(1).fit(np.array(X)[:, [self.column]], y)

    def _reading(self):
        return None

    def _examined(self, X):
        return self.method_.predict_proba(np.array(X)[:, [self.column]]), []


def fruit(seed, count=30, columns=12, signal=0.0):
    """Three alike views of each fruit. Only column 1 may tell its class."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(count), 3)
    y = rng.permutation(np.arange(count) % 2)[group]
    X = rng.normal(size=(count, columns))[group] + rng.normal(0, 1e-4, (len(y), columns))
    X[:, 1] += signal * y
    table = pd.DataFrame({"label": np.array(["a", "b"])[y], "group": group.astype(str)})
    table = table.assign(name=table.index.astype(str), split="", fold="")
    return Samples(SimpleNamespace(), table, list(X), list(table.label))


def accuracy(comparison, outcomes):
    return balanced_accuracy_score(comparison.tested.label, outcomes.predicted)


def test_the_outcomes_are_scikit_learns():
    samples = fruit(0, signal=2)
    splits = samples.splits(4, 0)
    comparison = cross_validate({"noise": Nearest(0), "telling": Nearest(1)}, samples, splits)
    X = np.array(samples.X)[:, [1]]
    theirs = cross_val_predict(KNeighborsClassifier(1), X, samples.y, cv=splits)
    assert list(comparison.outcomes["telling"].predicted) == list(theirs)
    assert comparison.best == "telling"


def test_shuffled_labels_score_at_chance_though_the_best_of_many_is_chosen():
    chosen, luckiest = [], []
    for seed in range(12):
        samples = fruit(seed, count=20, columns=6)
        methods = {str(column): Nearest(column) for column in range(6)}
        comparison = cross_validate(methods, samples, samples.splits(2, seed), seed)
        chosen.append(accuracy(comparison, comparison.chosen))
        luckiest.append(max(accuracy(comparison, own) for own in comparison.outcomes.values()))
    assert np.mean(chosen) == pytest.approx(0.5, abs=0.07)
    assert np.mean(luckiest) > 0.6  # what a choice on the test folds would report


def test_a_given_test_split_reaches_no_fit():
    samples = fruit(1)
    samples.table["split"] = np.where(samples.table.index < 60, "train", "test")
    FITS.clear()
    comparison = cross_validate({"a": Nearest()}, samples, samples.splits(5, 0))
    comparison.learning_curve("a")
    assert list(comparison.tested.index) == list(range(60, 90))
    assert not set().union(*FITS) & {array_digest(row)[:16] for row in samples.X[60:]}


def test_a_learning_curve_tests_the_same_fruit_after_less_training():
    samples = fruit(2, count=48, signal=9)
    comparison = cross_validate({"a": Nearest(1)}, samples, samples.splits(3, 0))
    curve = comparison.learning_curve("a")
    assert list(curve) == pytest.approx([24, 48, 96], abs=2)
    assert [accuracy(comparison, outcomes) for outcomes in curve.values()] == [1, 1, 1]


def test_an_interrupted_comparison_trains_nothing_twice(tmp_path, nut, monkeypatch):
    from fruitlib.walnut import Classifier

    X = [nut(seed, *["T-crack"] * (seed % 2), height=100).image for seed in range(9)]
    table = pd.DataFrame({"name": list("123456789"), "label": list("ababababa"), "split": ""})
    samples = Samples(
        SimpleNamespace(digest=str), table.assign(group=table.name, fold=""), X, list(table.label)
    )
    methods, splits = {"better": Classifier(5)}, samples.splits(3, 0)
    whole, fit, done = cross_validate(methods, samples, splits), fitting.fit_rows, Counter()

    def interrupted(method, samples, rows, folder):
        if sum(done.values()) == 2 and not (tmp_path / "resumed").exists():
            raise KeyboardInterrupt
        done[tuple(rows)] += 1
        return fit(method, samples, rows)

    monkeypatch.setattr(fitting, "fit_rows", interrupted)
    monkeypatch.setattr(Classifier, "threadsafe", False)
    with pytest.raises(KeyboardInterrupt):
        cross_validate(methods, samples, splits, folder=tmp_path / "model")
    assert (tmp_path / "model/model.json").exists()
    (tmp_path / "resumed").touch()
    resumed = cross_validate(methods, samples, splits, folder=tmp_path / "model")
    assert list(done.values()) == [1] * 4
    assert resumed.outcomes["better"].equals(whole.outcomes["better"])
    assert resumed.validation.equals(whole.validation)
    cross_validate({"better": Classifier(6)}, samples, splits, folder=tmp_path / "model")
    assert list(done.values()) == [2] * 4  # other settings find none of it
