"""From a method's scores to probabilities, and to a threshold that keeps a promise."""

from dataclasses import dataclass
from math import ceil, log
from typing import Self

import numpy as np

from fruitlib.errors import InputError

CONFIDENCE = 0.95  # that a threshold misses no more than it promises
TEMPERATURES = 2 ** (np.arange(-48, 25) / 8)


def softmax(logits: np.ndarray) -> np.ndarray:
    """Rows of logits as rows of scores that add up to one."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def fit_temperature(logits: np.ndarray, y: np.ndarray) -> float:
    """The divisor of unseen fruit's `logits` that makes their true classes most likely."""
    smoothing = 1 / (len(y) + 2)  # no error among a few fruit does not justify certainty
    targets = (1 - smoothing) * np.eye(logits.shape[1])[y] + smoothing / logits.shape[1]
    return float(max(TEMPERATURES, key=lambda t: np.sum(targets * _log(softmax(logits / t)))))


def _log(scores: np.ndarray, floor: float = 1e-30) -> np.ndarray:
    return np.log(scores.astype(float) + floor)


@dataclass(frozen=True)
class Calibration:
    """What fruit that a method had not seen says of its scores.

    Attributes
    ----------
    temperature : float
        Divides the logarithms of the scores.
    defective, sound : ndarray
        The defect scores of those samples, in rising order. Empty if no class is known to be sound.
    ranks : ndarray
        The share of defects that may be missed, with CONFIDENCE, below each of the `defective`.
    """

    temperature: float = 1.0
    defective: np.ndarray | tuple = ()
    sound: np.ndarray | tuple = ()
    ranks: np.ndarray | tuple = ()

    @classmethod
    def fit(cls, scores: np.ndarray, y: np.ndarray, groups: np.ndarray, sound: int | None) -> Self:
        """Calibrate on each sample's `scores` from a model that had not seen its fruit."""
        plain = cls(fit_temperature(_log(scores, 1e-4), y))
        if sound is None:
            return plain
        return cls.of(1 - plain(scores)[:, sound], y != sound, groups, plain.temperature)

    @classmethod
    def of(
        cls,
        defect_scores: np.ndarray,
        defective: np.ndarray,
        groups: np.ndarray,
        temperature: float = 1,
    ) -> Self:
        """From unseen samples' defect scores, and which of them are truly `defective`."""
        from scipy.special import betaincinv

        # Views of one fruit are missed together, so they count as fewer: Kish's effective size.
        views = np.unique(groups[defective], return_counts=True)[1]
        fruit = views.sum() ** 2 / np.sum(views**2).clip(1)
        below = np.linspace(0, fruit, views.sum(), endpoint=False)
        ranks = betaincinv(below + 1, fruit - below, CONFIDENCE)  # Clopper and Pearson's bound
        ours, others = np.sort(defect_scores[defective]), np.sort(defect_scores[~defective])
        return cls(temperature, ours, others, ranks)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """The probabilities (samples, classes). They keep the order of a sample's scores."""
        if self.temperature == 1:
            return scores
        return softmax(_log(scores, 1e-4) / self.temperature)  # a forest may give a class no vote

    def threshold(self, miss: float) -> float:
        """The defect score from which to reject, so that at most a share `miss` of defects pass."""
        if not len(self.ranks):
            raise InputError(
                "This model has no scores of unseen defects, so it cannot promise a share of them. "
                "Use the method `better` of a new run, whose sound class is known."
            )
        if miss < self.ranks[0]:
            needed = ceil(log(1 - CONFIDENCE) / log(1 - miss))
            raise InputError(
                f"Too few fruit to promise that at most {100 * miss:g}% of defects are missed: "
                f"that takes {needed} defective fruit or more. This model can promise "
                f"{ceil(100 * self.ranks[0])}%."
            )
        return float(self.defective[np.searchsorted(self.ranks, miss, "right") - 1])

    def rejected(self, threshold: float) -> float:
        """The share of unseen sound samples that a threshold rejects."""
        return float(np.mean(np.asarray(self.sound) >= threshold))
