"""Support vector machines for several classes, as both the walnut and the pear paper use them."""

from functools import partial
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC

KERNELS: dict[str, dict] = {
    "linear": {"kernel": "linear"},
    "quadratic": {"kernel": "poly", "degree": 2, "coef0": 1},
    "polynomial": {"kernel": "poly", "degree": 3, "coef0": 1},
    "RBF": {"kernel": "rbf"},
}


class OneAgainstRest(ClassifierMixin, BaseEstimator):
    """An SVM for each class against all the others; the largest margin wins.

    `kernel` is one of the KERNELS, with γ = `gamma` / features, so standardise the features first.
    """

    def __init__(
        self, kernel: str = "RBF", C: float = 10, balanced: bool = False, gamma: float = 1
    ) -> None:
        self.kernel, self.C, self.balanced, self.gamma = kernel, C, balanced, gamma

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, self.gamma_ = np.unique(y), self.gamma / X.shape[1]
        weight = "balanced" if self.balanced else None
        make = partial(
            SVC, C=self.C, gamma=self.gamma_, class_weight=weight, **KERNELS[self.kernel]
        )
        self.machines_ = [make().fit(X, y == label) for label in self.classes_]
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """The softmax of the margins: it ranks decisions, and is not calibrated."""
        return softmax(np.stack([svm.decision_function(X) for svm in self.machines_], 1), axis=1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
