"""The paper's three models behind one interface, for the pages that compare them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fruitbook.reader import require_labels
from fruitlib.data import Dataset, sound_class
from fruitlib.data.splits import Split, grouped_folds
from fruitlib.model import Predictor
from fruitlib.pear.crops import Crops, gather, read_crops
from fruitlib.pear.network import train_head
from fruitlib.pear.searches import SEARCHES
from fruitlib.pear.stack import enlarged, flat
from fruitlib.pretrained.backend import apply, keras
from fruitlib.simulate.pear import STAGES, trays


def inputs(images: np.ndarray, backbone: keras.Model) -> dict[str, np.ndarray]:
    """Each model's rows for some component images. ResNet50 is frozen, so its rows are features."""
    features = apply(backbone, enlarged(images, backbone.input_shape[1]))
    return {"svm": flat(images), "knn": flat(images), "resnet": features}


def train(model: str, X: np.ndarray, y: np.ndarray, groups: np.ndarray, seed: int) -> Predictor:
    """Train a model on its `inputs`, with any grid search on inner folds of the `groups`."""
    count = int(y.max()) + 1
    if model == "resnet":
        top = train_head(X, y, count, seed)
        return Predictor(count, X.shape[1], list(range(count)), lambda X: np.array(top(X)), top)
    return Predictor.fit(SEARCHES[model](X, y, grouped_folds(y, groups, 3, seed))[0], X, y, count)


def cross_validate(
    rows: dict[str, np.ndarray],
    y: np.ndarray,
    groups: np.ndarray,
    splits: Sequence[Split],
    seed: int,
) -> dict[str, np.ndarray]:
    """Each model's decision for every row, from the split that tests it."""
    decided = {model: np.full(len(y), -1) for model in rows}
    for model, X in rows.items():
        for learn, test in splits:
            trained = train(model, X[learn], y[learn], groups[learn], seed)
            decided[model][test] = trained(X[test]).argmax(axis=1)
    return decided


def pilot_and_lot(data: Dataset, seed: int) -> tuple[Crops, Crops, list[str]]:
    """Fruit to choose the components on, other fruit to train and test on, and the classes.

    The reader's own scans give up every fourth group for the first. A sound class comes first.
    """
    lot = read_crops(require_labels(data))
    if data.origin == "simulated":
        return gather(*trays(18, seed + 1000)), lot, list(STAGES)
    rest, kept = grouped_folds(lot.table.label, lot.table.group, 4, seed)[0]
    pilot, lot = (
        replace(lot, fruit=lot.take(rows), table=lot.table.iloc[rows].reset_index(drop=True))
        for rows in (kept, rest)
    )
    classes = sorted(set(data.table.label))
    return pilot, lot, sorted(classes, key=lambda name: name != sound_class(classes))
