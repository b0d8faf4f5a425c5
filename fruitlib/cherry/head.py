"""A classifier of frozen features. It is three arrays, so it needs no library to apply."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from fruitlib.pretrained.graph import Graph

MOST_EXAMPLES = 1000  # beyond this many photos, all are learnt from but only a sample is kept


class Head(NamedTuple):
    """Kept `examples` (n, features), the features' `scale`, and `weights` (n + 1, classes)."""

    examples: np.ndarray
    scale: np.ndarray
    weights: np.ndarray

    def logits(self, X: np.ndarray) -> np.ndarray:
        """Each example votes by its likeness to a photo. The last row of weights is a bias."""
        return rbf_kernel(X / self.scale, self.examples) @ self.weights[:-1] + self.weights[-1]

    def in_graph(self, g: Graph, features: str) -> str:
        """The same `logits`, as part of a graph."""
        centre = self.examples.mean(axis=0)  # far from it, float32 would lose the distances
        x, examples = g.Sub(g.Div(features, self.scale), centre), self.examples - centre
        lengths = g.Add(g.ReduceSumSquare(x, [1]), np.sum(examples**2, axis=1))
        squares = g.Sub(lengths, g.MatMul(x, 2 * examples.T))
        kernel = g.Exp(g.Div(squares, -4.0 * len(centre)))
        return g.Add(g.MatMul(kernel, self.weights[:-1]), self.weights[-1])


def rbf_kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A bell curve of the distance from each row of `a` to each of `b`: 1 where they are equal."""
    squares = np.sum(a * a, axis=1)[:, None] + np.sum(b * b, axis=1) - 2 * a @ b.T
    return np.exp(-squares / (4 * a.shape[1]))


def block_scale(X: np.ndarray, blocks: Sequence[int], shares: Sequence[float]) -> np.ndarray:
    """Divisors that give each block of features its share of the variance, which averages 1."""
    scales = []
    for block, share in zip(np.split(X, np.cumsum(blocks)[:-1], axis=1), shares, strict=True):
        deviation = block.std(axis=0, dtype=float)
        # Without a floor, a feature that hardly varies would rule.
        scale = np.maximum(deviation, deviation.mean() / 2 + 1e-6)
        variance = max(np.sum((deviation / scale) ** 2), 1)
        scales.append(scale * np.sqrt(variance / (share * X.shape[1])))
    return np.concatenate(scales)


class KernelRidge:
    """Kernel ridge regression on some photos' features `X`, whose kernel is worked out once."""

    def __init__(self, X: np.ndarray, scale: np.ndarray) -> None:
        from sklearn.kernel_approximation import Nystroem

        # On Nyström's features, plain ridge regression is kernel ridge regression.
        examples = min(len(X), MOST_EXAMPLES)
        self.kernel = Nystroem(gamma=1 / (4 * X.shape[1]), n_components=examples, random_state=0)
        self.scale, self.features = scale, self.kernel.fit_transform(X / scale)

    def fit(self, rows: np.ndarray, targets: np.ndarray, alpha: float) -> Any:
        """A ridge that predicts the one-hot `targets` of some rows. Every class weighs the same."""
        from sklearn.linear_model import Ridge

        weight = 1 / (targets[rows] @ targets[rows].sum(axis=0))
        return Ridge(alpha).fit(self.features[rows], targets[rows], weight / weight.mean())

    def head(self, targets: np.ndarray, alpha: float) -> Head:
        """The head that learns from every row."""
        ridge = self.fit(np.arange(len(targets)), targets, alpha)
        weights = np.vstack([self.kernel.normalization_.T @ ridge.coef_.T, ridge.intercept_])
        return Head(self.kernel.components_, self.scale, weights)
