"""Scores with 95% intervals that resample fruit, not photos."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.special import stdtrit

Z = 1.96


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: np.ndarray) -> Estimate:
        """From a Bootstrap's draws, of which the first is the data itself."""
        valid = draws[1:][np.isfinite(draws[1:])]
        low, high = np.percentile(valid, [2.5, 97.5]) if len(valid) else (np.nan, np.nan)
        return cls(float(draws[0]), float(low), float(high))

    def __format__(self, spec: str) -> str:
        spec = spec or ".2f"
        # Only a bound keeps the sign of a zero, which says whether the interval holds zero.
        specs = spec.replace(".", "z."), spec, spec
        value, low, high = (t.replace("-", "−") for t in map(format, self, specs, strict=True))
        if np.isnan(self.low):
            return f"{value} (too few for an interval)"
        return value if low == high else f"{value} ({low} to {high})"


class Bootstrap:
    """Imagined repeats of an experiment, each with fruit drawn at random from those at hand.

    All means from one Bootstrap share their draws, so the difference of two is paired.

    Drawing n of n fruit gives intervals that are too narrow where n is small: with seven, they
    miss one time in eight. So fewer are drawn (an m-out-of-n bootstrap), with the m that makes a
    mean's interval as wide as Student's t does: 4 of 7, and 97 of 100.
    """

    def __init__(self, groups: ArrayLike, draws: int = 2000, seed: int = 0) -> None:
        names, self.fruit = np.unique(np.asarray(groups), return_inverse=True)
        self.n = len(names)
        self.weights = np.vstack([np.ones(self.n), np.full((draws, self.n), np.nan)])
        if self.n > 1:
            m = max(1, round((self.n - 1) * (Z / stdtrit(self.n - 1, 0.975)) ** 2))
            drawn = np.random.default_rng(seed).multinomial(m, np.full(self.n, 1 / self.n), draws)
            self.weights[1:] = drawn * self.n / m

    def mean(self, values: ArrayLike, where: ArrayLike = True) -> np.ndarray:
        """The mean, in each draw, of the rows `where` whose values are not NaN."""
        values = np.asarray(values, float)
        counted = np.asarray(where, bool) & ~np.isnan(values)
        means = self._mean(values, counted)
        if len(set(self.fruit[counted])) < 2:  # one fruit says nothing of how fruit differ
            means[1:] = np.nan
        return means

    def _mean(self, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
        total, count = (
            self.weights @ np.bincount(self.fruit, column, self.n)
            for column in (np.where(counted, values, 0), counted)
        )
        return total / np.where(count > 0, count, np.nan)

    def mean_recall(self, truth: ArrayLike, decided: ArrayLike, classes: ArrayLike) -> np.ndarray:
        """The mean of the recalls of `classes` in each draw, over those that the draw holds."""
        truth = np.asarray(truth)
        right = truth == np.asarray(decided)
        recalls = np.array([self._mean(right, truth == label) for label in np.asarray(classes)])
        return np.ma.masked_invalid(recalls).mean(axis=0).filled(np.nan)

    def auroc(self, truth: ArrayLike, score: ArrayLike) -> np.ndarray:
        """The chance, in each draw, that a true row scores above a false one. A tie counts half."""
        truth, ranks = np.asarray(truth, bool), np.unique(score, return_inverse=True)[1]
        ranks = ranks // (1 + ranks.max() // 2000)  # to bound the memory

        def weight_by_rank(rows: np.ndarray) -> np.ndarray:
            places = self.fruit[rows], ranks[rows]
            return self.weights @ coo_array((rows[rows] * 1.0, places), (self.n, ranks.max() + 1))

        true, false = weight_by_rank(truth), weight_by_rank(~truth)
        pairs = true.sum(axis=1) * false.sum(axis=1)
        return (true * (false.cumsum(axis=1) - false / 2)).sum(axis=1) / np.where(
            pairs, pairs, np.nan
        )


def balanced_accuracy(boot: Bootstrap, truth: ArrayLike, decided: ArrayLike) -> Estimate:
    """The mean recall of the classes.

    A class that is always right, or always wrong, never varies under resampling, however few its
    fruit. Such a class widens the interval by Wilson's bound for that many fruit.
    """
    truth, decided = np.asarray(truth), np.asarray(decided)
    classes = np.unique(truth)
    value, low, high = Estimate.of(boot.mean_recall(truth, decided, classes))
    recalls = np.array([np.mean(decided[truth == label] == label) for label in classes])
    fruit = np.array([len(set(boot.fruit[truth == label])) for label in classes])
    unseen = Z**2 / (fruit + Z**2) / len(classes)
    below = float(np.linalg.norm([value - low, *unseen[recalls == 1]]))
    above = float(np.linalg.norm([high - value, *unseen[recalls == 0]]))
    return Estimate(value, *np.clip([value - below, value + above], 0, 1).tolist())


def over_seeds(draws: ArrayLike) -> np.ndarray:
    """The mean of some trainings' draws, (seeds, draws), with the luck of training added.

    That is the standard error of their mean, times Student's t. One training gives no interval.
    """
    draws = np.asarray(draws)
    seeds, count = draws.shape
    if seeds < 2:
        return np.append(draws[0, 0], np.full(count - 1, np.nan))
    luck = np.random.default_rng(0).permutation(stdtrit(seeds - 1, np.arange(1, count) / count))
    return draws.mean(axis=0) + np.append(0, luck) * draws[:, 0].std(ddof=1) / np.sqrt(seeds)


def lead(draws: np.ndarray, rivals: Mapping[str, np.ndarray]) -> np.ndarray:
    """By how much `draws` beat those of the rival that is best on the data itself."""
    return draws - max(rivals.values(), key=lambda rival: rival[0])


def dice(found: np.ndarray, truth: np.ndarray) -> float:
    """Twice the overlap of two masks over their total area; NaN where the truth is empty."""
    area = np.count_nonzero(truth)
    shared = np.count_nonzero(np.logical_and(found, truth))
    return float(2 * shared / (np.count_nonzero(found) + area)) if area else np.nan
