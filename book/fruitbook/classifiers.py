"""Trials of methods that give each sample one class, and their scores."""

import numpy as np
import pandas as pd

from fruitbook.trials import Arm, Outcomes, Trial
from fruitlib.data.splits import Split
from fruitlib.files import digest
from fruitlib.report.intervals import Bootstrap


class ClassifierTrial(Trial):
    """Its outcomes have a row for each sample, tested or learnt from."""

    def table(self) -> pd.DataFrame:
        """Each sample's `digest`, `label`, and the `fruit` that an interval resamples."""
        raise NotImplementedError

    def split(self) -> Split:
        raise NotImplementedError

    def pin_data(self) -> str:
        # A simulator's last bits differ between processors. `pin_training` sees a real change.
        content = [] if self.data.startswith("simulated") else ["digest"]
        samples = self.table()[[*content, "label", "fruit"]].to_numpy().tolist()
        return digest([samples, [rows.tolist() for rows in self.split()]])

    def outcomes(self, predicted: np.ndarray) -> Outcomes:
        """What a record keeps of the number of the class `predicted` for every sample."""
        table = self.table()
        truth, classes = pd.factorize(table.label, sort=True)
        return {
            "classes": np.array(classes, str),
            "fruit": pd.factorize(table.fruit)[0].astype(np.uint16),
            "truth": truth.astype(np.uint8),
            "predicted": predicted.astype(np.uint8),
            "tested": np.isin(range(len(table)), self.split()[1]),
        }

    def score(self, outcomes: Outcomes) -> float:
        right = pd.Series(outcomes["predicted"] == outcomes["truth"])[outcomes["tested"]]
        return float(right.groupby(outcomes["truth"][outcomes["tested"]]).mean().mean())


class Graded:
    """An arm's recorded decisions. Scores come as draws, (seeds, draws), that all arms share."""

    def __init__(self, arm: Arm) -> None:
        self.records = arm.recorded()
        first = self.records[0][0].outcomes
        self.classes, self.truth = first["classes"].tolist(), first["truth"]
        self.boot = Bootstrap(first["fruit"])

    def stacked(self, name: str) -> np.ndarray:
        """One of the outcomes, (seeds, folds, ...)."""
        return np.array([[record.outcomes[name] for record in folds] for folds in self.records])

    def mean(self, values: np.ndarray, where: np.ndarray, tested: bool = True) -> np.ndarray:
        """The mean of some `values` (seeds, folds, samples) on test or on training samples."""
        counted = self.stacked("tested") == tested
        by_sample = np.ma.array(values, float, mask=~counted).mean(axis=1).filled(np.nan)
        return np.array([self.boot.mean(of_seed, where) for of_seed in by_sample])

    def recall(self, label: str, tested: bool = True) -> np.ndarray:
        number = self.classes.index(label)
        return self.mean(self.stacked("predicted") == number, self.truth == number, tested)

    def balanced_accuracy(self, tested: bool = True) -> np.ndarray:
        return np.nanmean([self.recall(label, tested) for label in self.classes], axis=0)

    @property
    def fruit(self) -> int:
        """How many fruit were tested."""
        return len(set(self.boot.fruit[self.stacked("tested")[0].any(axis=0)]))

    @property
    def seconds(self) -> float:
        return float(np.median([r.about["seconds"] for folds in self.records for r in folds]))
