"""What the estimators have in common that give each sample one class."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted

from fruitlib.data.dataset import sound_class
from fruitlib.errors import InputError
from fruitlib.estimator import Estimator
from fruitlib.inputs import as_list, describe
from fruitlib.model import Method
from fruitlib.parallel import read_each


class FruitClassifier(ClassifierMixin, Estimator):
    """A method that gives each photo or scan one class. A subclass has `_fit`."""

    slow: ClassVar[bool] = False  # whether an evaluation should spare it inner folds
    sound: str | None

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
        self.method_ = self._fit(*self._labelled(X, y, groups))
        return self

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
        fruit = range(len(X)) if groups is None else as_list(groups, "groups", "names", len(X))
        return X, numbers.ravel(), np.unique(np.array(fruit, str), return_inverse=True)[1]

    def _is_sound(self, y: np.ndarray) -> np.ndarray:
        return self.classes_.astype(str)[y] == self.sound_

    def _fit(self, X: list, y: np.ndarray, groups: np.ndarray) -> Method:
        raise NotImplementedError

    def _scores(self, X: list) -> np.ndarray:
        return np.vstack([found.scores for found in read_each(self.method_.examine, X, "")])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Score every class. The scores rank decisions, and are not calibrated.

        Parameters
        ----------
        X : sequence of paths or of arrays

        Returns
        -------
        ndarray, (samples, classes)
            In the order of `classes_`. Each row adds up to 1.
        """
        check_is_fitted(self)
        scores = np.array(self._scores(self._as_samples(X)), float)
        return scores / scores.sum(axis=1, keepdims=True)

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
        """The `predicted` class of each sample, and its `scores` by class."""
        return [self._outcome(scores) for scores in self.predict_proba(X)]

    def _outcome(self, scores: np.ndarray) -> dict:
        by_class = dict(zip(map(str, self.classes_), scores.tolist(), strict=True))
        return {"predicted": max(by_class, key=by_class.__getitem__), "scores": by_class}
