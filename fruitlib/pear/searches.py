"""The paper's grid searches. Each computes its distances once, as an image has 12,288 values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances, manhattan_distances, rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from fruitlib.data.splits import Split
from fruitlib.svm import OneAgainstRest


def _score(model: Any, pairs: np.ndarray, y: np.ndarray, folds: Sequence[Split]) -> float:
    """The balanced accuracy of a model that reads the matrix `pairs`, over some folds."""
    decided = np.empty_like(y)
    for learn, check in folds:
        fitted = model.fit(pairs[np.ix_(learn, learn)], y[learn])
        decided[check] = fitted.predict(pairs[np.ix_(check, learn)])
    return float(np.mean([np.mean(decided[y == label] == label) for label in set(y)]))


def search_svm(
    X: np.ndarray, y: np.ndarray, folds: Sequence[Split]
) -> tuple[OneAgainstRest, pd.Series]:
    """The RBF SVM, not yet fitted, with the best C on the `folds`; and each C's score."""
    kernel = rbf_kernel(X.astype(float))  # γ = 1 / features
    scores = pd.Series({
        C: _score(OneVsRestClassifier(SVC(C=C, kernel="precomputed")), kernel, y, folds)
        for C in (1, 4, 16, 64, 256, 1024, 4096, 16384)
    })  # fmt: skip
    return OneAgainstRest("RBF", C=float(scores.idxmax())), scores


def search_knn(
    X: np.ndarray, y: np.ndarray, folds: Sequence[Split]
) -> tuple[KNeighborsClassifier, pd.Series]:
    """The k-NN, not yet fitted, with the best distance, weights and k; and each choice's score."""
    distances = {"manhattan": manhattan_distances(X), "euclidean": euclidean_distances(X)}
    fewest = min(len(learn) for learn, _ in folds)
    scores = pd.Series({
        (metric, weights, k): _score(
            KNeighborsClassifier(k, weights=weights, metric="precomputed"), pairs, y, folds
        )
        for metric, pairs in distances.items()
        for weights in ("distance", "uniform")
        for k in (1, 2, 4, 8, 16)
        if k <= fewest
    })  # fmt: skip
    metric, weights, k = scores.idxmax()
    return KNeighborsClassifier(int(k), weights=weights, metric=metric), scores


SEARCHES = {"svm": search_svm, "knn": search_knn}
