"""The trials of the paper's three models, on as many simulated pears as it had real ones."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from fruitbook.classifiers import ClassifierTrial
from fruitbook.trials import Arm, Outcomes
from fruitlib.data import grouped_folds
from fruitlib.data.splits import Split
from fruitlib.pear import PaperClassifier
from fruitlib.pear.crops import Crop, read_crops
from fruitlib.simulate.pear import specimens

PEARS, FOLDS, EPOCHS = 80, 5, 6


def flipped(crop: Crop, axis: int) -> Crop:
    spectra, mask = (np.flip(part, axis).copy() for part in (crop.fruit.spectra, crop.fruit.mask))
    return replace(crop, fruit=replace(crop.fruit, spectra=spectra, mask=mask))


@cache
def images() -> pd.DataFrame:
    """The paper's 480 samples: each pear at three stages, and a flipped copy of each."""
    crops = read_crops(specimens(PEARS, 0))
    table = crops.table.assign(crop=crops.samples())
    table["fruit"] = table.group + table.place.astype(str)
    axes = np.random.default_rng(0).integers(2, size=len(table))
    copies = table.assign(crop=list(map(flipped, table.crop, axes, strict=True)))
    return pd.concat([table, copies], ignore_index=True)


class PearTrial(ClassifierTrial):
    """With the option `random`, a tenth of the images is tested, whatever their pears."""

    rounding = 0.01  # the head trains for 200 steps before the first that is pinned

    def table(self) -> pd.DataFrame:
        return images()

    def split(self) -> Split:
        table = self.table()
        if self.options.get("random"):
            return grouped_folds(table.label, table.index, 10, 0)[self.fold]
        return grouped_folds(table.label, table.group, FOLDS, 0)[self.fold]

    def fit(self, every: int = 1, **settings: Any) -> PaperClassifier:
        train = self.table().iloc[self.split()[0][::every]]
        model = PaperClassifier(
            **{**self.settings, **settings}, flips=False, cv=0, random_state=self.seed
        )
        return model.fit(list(train.crop), train.label, train.group)

    def pin_training(self) -> np.ndarray:
        model = self.fit(every=11, size=64, epochs=1)
        return model.predict_proba(list(self.table().crop[1::12])).std(axis=0)

    def run(self) -> Outcomes:
        model = self.fit()
        outcomes = self.outcomes(model.predict_proba(list(self.table().crop)).argmax(axis=1))
        if self.settings["model"] == "resnet":
            return outcomes | {"loss": np.array(model.loss_curve_, np.float16)}
        chosen = model.method_.grader.estimator.get_params()
        names = ("C",) if "C" in chosen else ("n_neighbors", "weights", "metric")
        return outcomes | {"chosen": np.array([chosen[name] for name in names], str)}


def arm(model: str, components: str = "auto", random: bool = False) -> Arm:
    settings: dict = {"model": model, "components": components}
    settings |= {"size": 224, "epochs": EPOCHS} if model == "resnet" else {}
    trial = PearTrial("simulated-pear", settings, {"random": random})
    return Arm(trial, seeds=3 if model == "resnet" else 1, folds=3 if random else FOLDS)


MODELS = {"ResNet50": "resnet", "k-NN": "knn", "SVM": "svm"}
READINGS = {"our three components": "auto", "PC4 to PC6": "paper"}
ARMS = {
    **{
        f"{name}, {reading}": arm(model, components)
        for reading, components in READINGS.items()
        for name, model in MODELS.items()
    },
    **{f"{name}, random 9:1": arm(model, random=True) for name, model in MODELS.items()},
}
