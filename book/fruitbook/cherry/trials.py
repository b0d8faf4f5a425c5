"""The trials of the paper's network, on simulated cherries and on the public plums."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from fruitbook.cherry.features import measure, tuned_svm
from fruitbook.classifiers import ClassifierTrial
from fruitbook.trials import Arm, Outcomes
from fruitlib.cherry import PaperClassifier
from fruitlib.cherry.photos import read_prepared
from fruitlib.data import evaluation_folds, grouped_folds, load, sound_class
from fruitlib.data.splits import Split
from fruitlib.simulate.cherry import specimens

CHERRIES = 1020  # half of them give 120 test images of the rarest class, as in the paper
FOLDS = {"simulated-cherry": 1, "plum": 5}


@cache
def photos(data: str) -> pd.DataFrame:
    table = (load(data) if data == "plum" else specimens(CHERRIES, 0)).table
    return table.assign(fruit=table.group)


class CherryTrial(ClassifierTrial):
    """With the option `by_photo`, the views of one fruit may lie on both sides of its split."""

    def table(self) -> pd.DataFrame:
        return photos(self.data)

    def split(self) -> Split:
        table, folds = self.table(), FOLDS[self.data]
        if self.options.get("by_photo"):
            return grouped_folds(table.label, table.name, max(folds, 2), 0)[self.fold]
        if folds == 1:  # the simulator takes the classes in turn
            return np.arange(len(table) // 2), np.arange(len(table) // 2, len(table))
        return evaluation_folds(table)[self.fold]


class NetworkTrial(CherryTrial):
    """The option `wrong` is the share of training photos that get another class's label."""

    def fit(self, **settings: Any) -> PaperClassifier:
        train, rng = self.table().iloc[self.split()[0]], np.random.default_rng(self.seed)
        y, classes = pd.factorize(train.label, sort=True)
        wrong = rng.random(len(y)) < self.options.get("wrong", 0)
        y = (y + wrong * rng.integers(1, len(classes), len(y))) % len(classes)
        model = PaperClassifier(**{**self.settings, **settings}, random_state=self.seed)
        return model.fit(train.path, classes[y])

    def pin_training(self) -> np.ndarray:
        model = self.fit(steps=5, dropout=0)  # each backend draws its own masks
        return model.predict_proba(self.table().path[::100]).mean(axis=0)

    def run(self) -> Outcomes:
        model = self.fit()
        scores, classes = model.predict_proba(self.table().path), model.classes_.tolist()
        sound = (255 * scores[:, classes.index(sound_class(classes))]).round().astype(np.uint8)
        return self.outcomes(scores.argmax(axis=1)) | {"sound score": sound}


class FeatureTrial(CherryTrial):
    def features(self, step: int = 1) -> np.ndarray:
        images = read_prepared(self.table().path[::step], self.settings["features_at"])
        return np.array(list(map(measure, images)))

    def pin_training(self) -> np.ndarray:
        return np.abs(self.features(20)).mean(axis=0).cumsum()[::10]

    def run(self) -> Outcomes:
        X, table, (train, _) = self.features(), self.table(), self.split()
        y = pd.factorize(table.label, sort=True)[0]
        return self.outcomes(
            tuned_svm(X[train], y[train], table.group.to_numpy()[train]).predict(X)
        )


def arms_on(data: str) -> dict[str, Arm]:
    def network(options: dict | None = None, **settings: Any) -> Arm:
        # The paper augments its large photos, and shrinks them afterwards.
        settings = {"steps": 3000, "size": 64, "augment_size": 192, "dropout": 0.5} | settings
        return Arm(NetworkTrial(data, settings, options or {}), folds=FOLDS[data])

    arms = {
        "base run": network(),
        "hand-made features": Arm(FeatureTrial(data, {"features_at": 128}), 1, FOLDS[data]),
        "no dropout": network(dropout=0.0),
        "128×128 input": network(size=128),
    }
    if data != "plum":
        arms["2,300 steps"] = network(steps=2300)
        arms["no augmentation"] = network(augment_size=0)
        arms["10% wrong labels"] = network({"wrong": 0.1})
    return arms | {"split by photo": network({"by_photo": True})}


ARMS = {
    f"{name}, on {data}": arms_on(data)[name]
    for name in arms_on("simulated-cherry")
    for data in FOLDS
    if name in arms_on(data)
}
