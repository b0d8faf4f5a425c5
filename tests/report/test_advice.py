import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from fruitlib.report.advice import doubted


@pytest.mark.parametrize("seed", range(3))
def test_swapped_labels_are_found_and_right_ones_are_left(seed):
    X, y = make_blobs(300, centers=8 * np.eye(3), random_state=seed)
    y[:12] = (y[:12] + 1) % 3
    rows = doubted(cross_val_predict(LogisticRegression(), X, y, method="predict_proba"), y)
    assert set(rows) <= set(range(12))
    assert len(rows) >= 6


@pytest.mark.parametrize("seed", range(3))
def test_a_weak_models_own_errors_raise_few_doubts(seed):
    X, y = make_blobs(600, centers=1.5 * np.eye(6), random_state=seed)
    scores = cross_val_predict(LogisticRegression(), X, y, method="predict_proba")
    errors = np.sum(scores.argmax(axis=1) != y)
    assert errors > 180
    assert len(doubted(scores, y)) < errors / 20
