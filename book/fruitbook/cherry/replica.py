"""The cherries and the trained network that two chapters share."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score

from fruitbook.reader import open_data, require_labels
from fruitlib.cherry.network import build, fit
from fruitlib.cherry.photos import read_prepared
from fruitlib.data import Dataset, grouped_folds
from fruitlib.files import PACKAGE, cached, digest
from fruitlib.pretrained.backend import apply, keras
from fruitlib.simulate.cherry import specimens
from fruitlib.versions import library_versions

# Cherries, test images of each class, and steps of training.
SIZES = {"quick": (144, 12, 800), "full": (1020, 120, 3000)}


class TrainTestSplit(NamedTuple):
    """Prepared images `X` with classes `y`, and the rows to `train` and to `test` on.

    `unseen` holds every view of the test fruit, and `test` up to equally many of each class.
    """

    data: Dataset
    classes: list[str]
    X: np.ndarray
    y: np.ndarray
    train: np.ndarray
    unseen: np.ndarray
    test: np.ndarray


def cherries(budget: str, seed: int, own: str = "") -> TrainTestSplit:
    """Simulated cherries or the reader's `own` photos, of which half the fruit is for the test."""
    count, each, _ = SIZES[budget]
    data = require_labels(open_data(own)) if own else specimens(count, seed)
    y, classes = pd.factorize(data.table.label, sort=True)
    if own:
        train, unseen = grouped_folds(y, data.table.group, 2, seed)[0]
    else:
        train, unseen = np.split(np.arange(len(y)), 2)
    shuffled = pd.Series(y[unseen], unseen).sample(frac=1, random_state=seed)
    test = np.sort(shuffled.groupby(shuffled).head(each).index)
    X = read_prepared(data.table.photo)
    return TrainTestSplit(data, list(classes), X, y, train, unseen, test)


def trained(split: TrainTestSplit, budget: str, seed: int) -> tuple[keras.Model, pd.DataFrame]:
    """The paper's network and its scores at every 100th step, trained if the cache lacks it."""
    _, classes, X, y, train, _, test = split
    demonstration = budget == "quick" and split.data.origin == "simulated"
    steps = 200 if demonstration else SIZES[budget][2]
    network = build(len(classes), seed=seed)

    def score(rows: np.ndarray) -> float:
        predicted = apply(network, X[rows], 256).argmax(axis=1)
        return recall_score(y[rows], predicted, labels=np.unique(y[rows]), average="macro")

    def make(folder: Path) -> None:
        losses, rows = [], []
        for step, loss in enumerate(fit(network, X[train], y[train], steps, seed), 1):
            losses.append(loss)
            if step % 100 == 0:
                rows.append((step, np.mean(losses[-100:]), score(train), score(test)))
        curves = pd.DataFrame(rows, columns=["step", "loss", "training", "test"])
        curves.to_csv(folder / "curves.csv", index=False)
        np.savez(folder / "weights.npz", *network.get_weights())

    code = [Path(__file__), *PACKAGE.glob("cherry/*.py")]
    key = digest([split.data.digest(), budget, seed, library_versions()], code)
    folder = cached(f"cherry-network-{key}", make)
    with np.load(folder / "weights.npz") as weights:
        network.set_weights(list(weights.values()))
    return network, pd.read_csv(folder / "curves.csv", index_col="step")
