"""Finding defects with only sound fruit to learn from."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from threadpoolctl import threadpool_limits

from fruitlib.calibration import Calibration
from fruitlib.cherry import backbone
from fruitlib.cherry.estimators import MEMORY, TOKENS, FrozenClassifier
from fruitlib.cherry.inspector import AnomalyFinder
from fruitlib.cherry.patches import anomaly_map, anomaly_score, remember
from fruitlib.classifier import stacked
from fruitlib.data.dataset import sound_class
from fruitlib.data.splits import MIN_FRUIT, grouped_folds
from fruitlib.errors import InputError
from fruitlib.estimator import Between
from fruitlib.inputs import as_list
from fruitlib.parallel import read_each

DEFECT = "defect"
MOST = 500  # photos that are learnt from, and that are held in memory at once


def _side_by_side(work: Callable, items: Iterable) -> list:
    with threadpool_limits(1, "blas"):  # its own threads would fight ours for the cores
        return read_each(work, items, "")


class AnomalyDetector(FrozenClassifier):
    """Learns what sound fruit looks like, and scores a photo by its patches that are least like it.

    Its classes are "defect" and the sound one. Its scores rank fruit, and are no probabilities.

    Parameters
    ----------
    size : int
        The side in pixels at which DINOv2 sees a photo: a multiple of 14.
    false_alarms : float
        The share of sound fruit that it should call a defect.
    sound : str, optional
        The class without defects, if it is not called good, sound, ok or the like.
    random_state : int

    Examples
    --------
    >>> photos = fruitlib.data.load("nuts").table
    >>> model = fruitlib.cherry.AnomalyDetector(112).fit(photos.path[photos.label == "good"])
    >>> model.classes_.tolist(), model.predict_proba(photos.path[:2]).shape
    (['defect', 'sound'], (2, 2))
    """

    gate_margin = 1.6  # a bad defect is unlike sound fruit too
    constraints: ClassVar = {"size": Between(56, 518), "false_alarms": Between(0.0, 0.5)}
    method_: AnomalyFinder

    def __init__(
        self,
        size: int = 224,
        false_alarms: float = 0.05,
        sound: str | None = None,
        random_state: int = 0,
    ) -> None:
        self.size, self.false_alarms = size, false_alarms
        self.sound, self.random_state = sound, random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn from sound fruit.

        Parameters
        ----------
        X : sequence of paths or of RGB arrays
        y : sequence of str, optional
            Each photo's class; by default, all are sound. Those of other classes are not learnt
            from, but let ``predict`` promise a share of missed defects.
        groups : sequence, optional
            Each photo's fruit.

        Returns
        -------
        self
        """
        X = self._start_fit(X)
        given = [self.sound or "sound"] * len(X) if y is None else as_list(y, "y", "names", len(X))
        labels, fruit = np.array(given, str), self._groups(groups, len(X))
        self.sound_ = sound_class(np.unique(labels).tolist(), self.sound or "")
        sound = labels == self.sound_
        if len(set(fruit[sound])) < MIN_FRUIT or self.sound_ == DEFECT:
            raise InputError(
                f"It takes {MIN_FRUIT} or more different fruit of a class named sound."
            )
        self.classes_, self.validation_score_ = np.array([DEFECT, self.sound_]), None

        rows = np.random.default_rng(self.random_state).permutation(np.flatnonzero(sound))[:MOST]
        learnt = [X[row] for row in rows]
        self._note_trained_on(learnt)  # no score owes anything to the others
        patches = np.array(TOKENS(learnt, self.size))[:, 1:]
        unseen = self._unseen_anomalies(patches, fruit[rows])
        limit = np.quantile(unseen, 1 - self.false_alarms, method="weibull")
        memory = remember(patches, MEMORY, self.random_state)
        run = partial(backbone.run, self.size, True)
        graph = partial(backbone.token_graph, self.size)
        self.method_ = AnomalyFinder(run, self.size, memory, max(float(limit), 1e-3), graph)

        defects = np.flatnonzero(~sound)
        scores = self.method_.defect_score(unseen)
        if len(defects):
            scores = np.append(scores, self._examined([X[row] for row in defects])[0][:, 0])
        tried = np.append(rows, defects)
        calibration = Calibration.of(scores, ~sound[tried], fruit[tried])
        self._fit_sorter(learnt, labels[rows], fruit[rows], calibration)
        return self

    def _unseen_anomalies(self, patches: np.ndarray, fruit: np.ndarray) -> np.ndarray:
        """Each sound photo's anomaly score, against a memory of other fruit."""
        scores = np.zeros(len(patches))
        for train, check in grouped_folds(fruit * 0, fruit, 5, self.random_state):
            score = partial(anomaly_map, memory=remember(patches[train], MEMORY, self.random_state))
            scores[check] = list(map(anomaly_score, _side_by_side(score, patches[check])))
        return scores

    def _examined(self, X: list) -> tuple[np.ndarray, list[np.ndarray]]:
        if self._exported:  # a model that was loaded needs no weights but its own
            return super()._examined(X)
        batches = (TOKENS(X[start : start + MOST], self.size) for start in range(0, len(X), MOST))
        return stacked(
            [one for batch in batches for one in _side_by_side(self.method_.judge, batch)]
        )
