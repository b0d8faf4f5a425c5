"""A classifier of borrowed features. It is three arrays, so it needs no library to apply."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MOST_EXAMPLES = 1000  # beyond this many photos, all are learnt from but only a sample is kept


class Head(NamedTuple):
    """Kept `examples` (n, features), the features' `spread`, and `weights` (n + 1, classes)."""

    examples: np.ndarray
    spread: np.ndarray
    weights: np.ndarray

    def logits(self, X: np.ndarray) -> np.ndarray:
        """Each example votes by its likeness to a photo. The last row of weights is a bias."""
        return likeness(X / self.spread, self.examples) @ self.weights[:-1] + self.weights[-1]


def likeness(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A bell curve of the distance from each row of `a` to each of `b`: 1 where they are equal."""
    squares = np.sum(a * a, axis=1)[:, None] + np.sum(b * b, axis=1) - 2 * a @ b.T
    return np.exp(-squares / (4 * a.shape[1]))


def fit_heads(X: np.ndarray, y: np.ndarray, classes: int, penalties: Sequence[float]) -> list[Head]:
    """Heads that predict 1 for a photo's class and 0 for the others, one for each of the penalties.

    Every class weighs the same, however rare. A penalty keeps the fit from following noise.
    """
    from sklearn.linear_model import Ridge

    spread, weight = X.std(axis=0, dtype=float), 1 / np.bincount(y)[y]
    spread = np.maximum(spread, spread.mean() / 2 + 1e-6)  # or a feature that never stirred rules
    examples = np.random.default_rng(0).permutation(X / spread)[:MOST_EXAMPLES]
    values, vectors = np.linalg.eigh(likeness(examples, examples))
    basis = vectors / np.sqrt(np.maximum(values, 1e-8))  # in it, plain ridge is kernel ridge
    features = likeness(X / spread, examples) @ basis
    fits = [
        Ridge(own).fit(features, np.eye(classes)[y], weight / weight.mean()) for own in penalties
    ]
    return [
        Head(examples, spread, np.vstack([basis @ fit.coef_.T, fit.intercept_])) for fit in fits
    ]


def softmax(logits: np.ndarray) -> np.ndarray:
    """Rows of logits as rows of scores that add up to one."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def sharpness(logits: np.ndarray, y: np.ndarray) -> float:
    """The factor on the `logits` of unseen photos that makes their scores most believable."""
    factors, weight, classes = np.geomspace(1, 30, 40), 1 / np.bincount(y)[y], logits.shape[1]
    doubt = 1 / (len(y) + 2)  # no error among a few photos does not justify certainty
    wanted = (1 - doubt) * np.eye(classes)[y] + doubt / classes
    fits = [
        weight @ (wanted * np.log(softmax(factor * logits) + 1e-30)).sum(axis=1)
        for factor in factors
    ]
    return float(factors[np.argmax(fits)])
