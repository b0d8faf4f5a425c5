import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from fruitlib.report.advice import doubted, learning_curve


@pytest.mark.parametrize("seed", range(3))
def test_swapped_labels_are_found_and_right_ones_are_left(seed):
    X, y = make_blobs(300, centers=8 * np.eye(3), random_state=seed)
    y[:12] = (y[:12] + 1) % 3
    rows = doubted(cross_val_predict(LogisticRegression(), X, y, method="predict_proba"), y)
    assert set(rows) <= set(range(12))
    assert len(rows) >= 6


def test_a_curve_scores_each_share_on_the_same_fruit():
    fruit = pd.DataFrame({"label": ["a", "b"] * 16, "group": np.arange(32)})
    y, rows = np.arange(32) % 2, np.arange(32)
    splits = [(rows[:16], rows[16:][::-1]), (rows[16:], rows[:16])]

    def decide(learn, test):  # it needs eight fruit to learn anything
        assert not set(learn) & set(test)
        return y[test] * (len(learn) >= 8)

    curve = learning_curve(fruit, splits, decide, y, seed=0)
    assert {count: draws[0] for count, draws in curve.items()} == {4: 0.5, 8: 1, 16: 1}
