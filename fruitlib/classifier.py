"""What the estimators have in common that give each sample one class."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import recall_score
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from fruitlib.calibration import Calibration
from fruitlib.data.dataset import sound_class
from fruitlib.data.splits import inner_folds
from fruitlib.errors import InputError
from fruitlib.estimator import Estimator
from fruitlib.features import FeatureCache
from fruitlib.inputs import as_list, describe
from fruitlib.novelty import Gate
from fruitlib.parallel import read_each
from fruitlib.prediction import Method, Prediction
from fruitlib.sorting import Reading, Sorter, framing, glance

GLANCES = FeatureCache(glance, 200_000)


def stacked(findings: Sequence[Prediction]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The scores of some findings as one array, and likewise each of their descriptions."""
    descriptions = zip(*(found.descriptions for found in findings), strict=True)
    return np.vstack([found.scores for found in findings]), list(map(np.vstack, descriptions))


class FruitClassifier(ClassifierMixin, Estimator):
    """A method that gives each photo or scan one class. A subclass has `_fit`."""

    recorded: ClassVar[Sequence[str]] = ("validation_score_",)
    gate_margin: ClassVar = 1.2
    one_fruit: ClassVar = False  # whether the method sees only the largest fruit in a photo
    cv: int = 3
    sound: str | None
    validation_score_: float | None
    _unseen: np.ndarray | None  # `_fit` may leave the scores that its own inner folds gave

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from labelled samples.

        Parameters
        ----------
        X : sequence of paths or of arrays
            The samples.
        y : sequence of str
            Each one's class.
        groups : sequence, optional
            Each one's fruit. Settings are then chosen on folds that keep a fruit together.

        Returns
        -------
        self
        """
        X, y, groups = self._labelled(X, y, groups)
        self.method_ = self._fit(X, y, groups)
        return self._validated(X, y, groups)

    def _validated(self, X: list, y: np.ndarray, groups: np.ndarray) -> Self:
        """Finish a fit with what inner folds say: its validation score, and its calibration."""
        unseen, self._unseen = self._unseen, None
        if unseen is None and self.cv:
            unseen, inner = np.zeros((len(y), len(self.classes_))), object.__new__(type(self))
            inner.__dict__ = vars(self).copy()  # `copy` would export the network
            for train, check in inner_folds(y, groups, self.cv, self.random_state):
                inner.method_ = inner._fit([X[row] for row in train], y[train], groups[train])
                unseen[check] = inner._examined([X[row] for row in check])[0]
        self.validation_score_, calibration = None, Calibration()
        if unseen is not None:
            self.validation_score_ = float(recall_score(y, unseen.argmax(axis=1), average="macro"))
            sound = next(iter(y[self._is_sound(y)]), None)
            calibration = Calibration.fit(unseen / unseen.sum(axis=1)[:, None], y, groups, sound)
        self._fit_sorter(X, y, groups, calibration)
        return self

    def _fit_sorter(
        self, X: list, y: np.ndarray, groups: np.ndarray, calibration: Calibration
    ) -> None:
        """Learn what the fruit looks like, and how it stands in its photos."""
        descriptions = self._with_appearance(X, self._descriptions(X))
        gates = [Gate.fit(described, groups, self.gate_margin) for described in descriptions]
        self.sorter_ = Sorter(len(self.classes_), calibration, gates, reading := self._reading())
        if reading and reading.finds:
            parts, frame = framing(GLANCES(X, reading), y)
            parts = "apart" if parts == "none" and self.one_fruit else parts
            self.sorter_ = replace(self.sorter_, parts=parts, frame=frame)

    def _reading(self) -> Reading | None:
        """How it reads a photo, or None if its samples are no photos."""
        return Reading()

    def _descriptions(self, X: list) -> list[np.ndarray]:
        """Those of `_examined`. A method that can give them without its scores saves time."""
        return self._examined(X)[1]

    def _with_appearance(self, X: list, descriptions: list[np.ndarray]) -> list[np.ndarray]:
        """What each of the gates compares."""
        if reading := self._reading():
            return [*descriptions, np.array([seen.appearance for seen in GLANCES(X, reading)])]
        return descriptions

    def _labelled(self, X: Any, y: Any, groups: Any) -> tuple[list, np.ndarray, np.ndarray]:
        """The checked samples, with their classes and groups as numbers."""
        X = self._start_fit(X)
        names = as_list(y, "y", "class names", len(X))
        labels = np.array(names)
        missing = pd.isna(np.array(names, object)).any()
        if missing or labels.ndim > 1 or type_of_target(labels) not in ("binary", "multiclass"):
            raise InputError(f"y must hold one class name for each sample, not {describe(y)}.")
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"y must hold two or more classes, not only '{self.classes_[0]}'.")
        self.sound_ = sound_class(list(map(str, self.classes_)), str(self.sound or ""))
        self._unseen = None
        return X, numbers.ravel(), self._groups(groups, len(X))

    def _groups(self, groups: Any, count: int) -> np.ndarray:
        fruit = range(count) if groups is None else as_list(groups, "groups", "names", count)
        return np.unique(np.array(fruit, str), return_inverse=True)[1]

    def _is_sound(self, y: np.ndarray) -> np.ndarray:
        return self.classes_.astype(str)[y] == self.sound_

    def _fit(self, X: list, y: np.ndarray, groups: np.ndarray) -> Method:
        raise NotImplementedError

    def _examined(self, X: list) -> tuple[np.ndarray, list[np.ndarray]]:
        """The method's scores (samples, classes), and each of its descriptions of the samples."""

        def examine(sample: Any) -> Prediction:  # without its pictures, which would fill the memory
            found = self.method_.examine(sample)
            return Prediction(found.scores, descriptions=found.descriptions)

        return stacked(read_each(examine, X, ""))

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        scores = scores.astype(float) / scores.sum(axis=1, keepdims=True, dtype=float)
        return self.sorter_.calibration(scores) if self.sorter_ else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of every class, calibrated on the inner folds if there were any.

        Parameters
        ----------
        X : sequence of paths or of arrays

        Returns
        -------
        ndarray, (samples, classes)
            In the order of `classes_`. Each row adds up to 1.
        """
        check_is_fitted(self)
        return self._probabilities(self._examined(self._as_samples(X))[0])

    def predict(self, X: Any) -> np.ndarray:
        """Give each sample the class with the highest score.

        Parameters
        ----------
        X : sequence of paths or of arrays

        Returns
        -------
        ndarray, (samples,)
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def outcomes(self, X: Sequence, **truth: Sequence) -> list[dict]:
        """Each sample's `predicted` class, its `scores` by class, and whether it is `known`."""
        check_is_fitted(self)
        scores, descriptions = self._examined(X := self._as_samples(X))
        return self._outcomes(scores, self._with_appearance(X, descriptions))

    def _outcomes(self, scores: np.ndarray, descriptions: list[np.ndarray]) -> list[dict]:
        known = np.broadcast_to(not self.sorter_ or self.sorter_.knows(descriptions), len(scores))
        outcomes = []
        for row, is_known in zip(self._probabilities(scores), known.tolist(), strict=True):
            by_class = dict(zip(map(str, self.classes_), row.tolist(), strict=True))
            predicted = max(by_class, key=by_class.__getitem__)
            outcomes.append({"predicted": predicted, "scores": by_class, "known": is_known})
        return outcomes
