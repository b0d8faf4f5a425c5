"""The paper's Bayes rules and its network, as scikit-learn estimators."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from fruitlib.walnut.training_rules import RULES


class GaussianBayes(ClassifierMixin, BaseEstimator):
    """A Gaussian for each class, and the decision with the least expected cost.

    `risk[true, decided]` is the cost of a decision, for classes numbered from 0. Without it every
    error costs the same, which is the minimum-error rule. `ridge` is added to each variance, as
    a feature such as the Euler number can be constant within a class.
    """

    def __init__(self, risk: np.ndarray | None = None, ridge: float = 0.05) -> None:
        self.risk, self.ridge = risk, ridge

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        members = [X[y == label] for label in self.classes_]
        covariances = np.array([np.cov(rows.T, bias=True) for rows in members])
        covariances += self.ridge * np.eye(X.shape[1])
        self.means_ = np.array([rows.mean(axis=0) for rows in members])
        self.precisions_ = np.linalg.inv(covariances)
        self.offsets_ = np.log(counts) - np.linalg.slogdet(covariances)[1] / 2
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        away = X[None] - self.means_[:, None]
        return softmax(self.offsets_ - ((away @ self.precisions_) * away).sum(-1).T / 2, axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        known = self.classes_
        risk = 1 - np.eye(len(known)) if self.risk is None else self.risk[np.ix_(known, known)]
        return known[(self.predict_proba(X) @ risk).argmin(axis=1)]


def forward(w: np.ndarray, X: np.ndarray, hidden: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A tanh layer and a linear one. Returns outputs, hidden values and the second's weights."""
    split = (X.shape[1] + 1) * hidden
    first, second = w[:split].reshape(-1, hidden), w[split:].reshape(hidden + 1, -1)
    inner = np.tanh(X @ first[:-1] + first[-1])  # each layer's last row holds its biases
    return inner @ second[:-1] + second[-1], inner, second[:-1]


def loss_and_gradient(
    w: np.ndarray, X: np.ndarray, targets: np.ndarray, hidden: int
) -> tuple[float, np.ndarray]:
    """The network's mean squared error, and its gradient by back-propagation."""
    outputs, inner, second = forward(w, X, hidden)
    miss = outputs - targets
    late = miss * (2 / miss.size)
    early = (late @ second.T) * (1 - inner * inner)
    parts = [X.T @ early, early.sum(axis=0), inner.T @ late, late.sum(axis=0)]
    return float(np.mean(miss * miss)), np.concatenate([part.ravel() for part in parts])


class Network(ClassifierMixin, BaseEstimator):
    """The paper's three-layer network, trained on the whole batch by one of the RULES.

    Row k of `codes` is what the outputs should be for class k. The class whose code is nearest
    to the outputs wins, and the first of them where classes share a code.
    """

    def __init__(
        self,
        codes: np.ndarray,
        rule: str = "Rprop",
        iterations: int = 20_000,
        hidden: int = 25,
        seed: int = 0,
    ) -> None:
        self.codes, self.rule, self.iterations = codes, rule, iterations
        self.hidden, self.seed = hidden, seed

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        for _ in self.staged_fit(X, y):
            pass
        return self

    def staged_fit(self, X: np.ndarray, y: np.ndarray) -> Iterator[int]:
        """Train, and yield the number of each iteration. The network can predict after any."""
        self.classes_, rng = np.arange(len(self.codes)), np.random.default_rng(self.seed)
        layers = ((X.shape[1] + 1, self.hidden), (self.hidden + 1, self.codes.shape[1]))
        self.weights_ = np.concatenate([rng.normal(0, n**-0.5, n * m) for n, m in layers])
        objective = partial(loss_and_gradient, X=X, targets=self.codes[y], hidden=self.hidden)
        steps = islice(RULES[self.rule](objective, self.weights_), self.iterations)
        for iteration, (self.weights_, _) in enumerate(steps, 1):
            yield iteration

    def predict(self, X: np.ndarray) -> np.ndarray:
        outputs = forward(self.weights_, X, self.hidden)[0]
        return np.square(outputs[:, None] - self.codes).sum(axis=2).argmin(axis=1)
