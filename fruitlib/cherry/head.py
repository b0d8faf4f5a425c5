"""A classifier of frozen features. It is three arrays, so it needs no library to apply."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MOST_EXAMPLES = 1000  # beyond this many photos, all are learnt from but only a sample is kept


class Head(NamedTuple):
    """Kept `examples` (n, features), the features' `scale`, and `weights` (n + 1, classes)."""

    examples: np.ndarray
    scale: np.ndarray
    weights: np.ndarray

    def logits(self, X: np.ndarray) -> np.ndarray:
        """Each example votes by its likeness to a photo. The last row of weights is a bias."""
        return rbf_kernel(X / self.scale, self.examples) @ self.weights[:-1] + self.weights[-1]


def rbf_kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A bell curve of the distance from each row of `a` to each of `b`: 1 where they are equal."""
    squares = np.sum(a * a, axis=1)[:, None] + np.sum(b * b, axis=1) - 2 * a @ b.T
    return np.exp(-squares / (4 * a.shape[1]))


def fit_heads(X: np.ndarray, y: np.ndarray, classes: int, penalties: Sequence[float]) -> list[Head]:
    """Heads that predict 1 for a photo's class and 0 for the others, one for each of the penalties.

    Every class weighs the same, however rare. A penalty keeps the fit from following noise.
    """
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import Ridge

    scale = X.std(axis=0, dtype=float)
    scale = np.maximum(scale, scale.mean() / 2 + 1e-6)  # or a feature that never varied would rule
    # On Nyström's features, plain ridge regression is kernel ridge regression.
    examples = min(len(X), MOST_EXAMPLES)
    kernel = Nystroem(gamma=1 / (4 * X.shape[1]), n_components=examples, random_state=0)
    features, weight = kernel.fit_transform(X / scale), 1 / np.bincount(y)[y]
    heads = []
    for penalty in penalties:
        ridge = Ridge(penalty).fit(features, np.eye(classes)[y], weight / weight.mean())
        weights = np.vstack([kernel.normalization_.T @ ridge.coef_.T, ridge.intercept_])
        heads.append(Head(kernel.components_, scale, weights))
    return heads


def softmax(logits: np.ndarray) -> np.ndarray:
    """Rows of logits as rows of scores that add up to one."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def fit_temperature(logits: np.ndarray, y: np.ndarray) -> float:
    """The divisor of the `logits` of unseen photos that makes their scores most believable."""
    temperatures, classes = 1 / np.geomspace(1, 30, 40), logits.shape[1]
    smoothing = 1 / (len(y) + 2)  # no error among a few photos does not justify certainty
    targets = (1 - smoothing) * np.eye(classes)[y] + smoothing / classes
    weight = 1 / np.bincount(y)[y]

    def log_likelihood(temperature: float) -> float:
        return weight @ (targets * np.log(softmax(logits / temperature) + 1e-30)).sum(axis=1)

    return float(max(temperatures, key=log_likelihood))
