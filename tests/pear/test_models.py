import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.model_selection import cross_val_predict

from fruitlib.data import grouped_folds
from fruitlib.pear import network
from fruitlib.pear.searches import SEARCHES


@pytest.mark.parametrize("model", SEARCHES)
def test_a_search_scores_as_the_plain_estimator_does(model):
    X, y = make_blobs([30, 30, 30], 5, cluster_std=8, random_state=0)
    folds = grouped_folds(y, np.arange(90), 3, 0)
    estimator, scores = SEARCHES[model](X / 8, y, folds)
    assert np.mean(cross_val_predict(estimator, X / 8, y, cv=folds) == y) == pytest.approx(
        scores.max()
    )


def test_a_head_learns_and_remembers_nothing_of_the_last_one():
    y = np.arange(60) % 3
    X = (np.random.default_rng(0).normal(size=(60, 2048)) * 0.1 + np.eye(3, 2048)[y] * 9).astype(
        "f4"
    )
    first, _, again = (network.train_head(X[:30], t[:30], 3, 0, 30) for t in (y, 2 - y, y))
    assert np.array_equal(np.argmax(first(X[30:]), axis=1), y[30:])
    assert np.allclose(first(X), again(X), atol=1e-6)
