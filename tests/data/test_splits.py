import numpy as np
import pandas as pd
import pytest

from fruitlib import InputError
from fruitlib.data import evaluation_folds, halves
from fruitlib.data.splits import thinned


def table(labels, groups, split="", fold=""):
    return pd.DataFrame(
        {"label": list(labels), "group": list(groups), "split": split, "fold": fold}
    )


@pytest.mark.parametrize("seed", range(20))
def test_no_fruit_is_on_both_sides_and_each_photo_is_tested_once(seed):
    rng = np.random.default_rng(seed)
    fruit = np.repeat(np.arange(count := rng.integers(9, 40)), rng.integers(1, 7, count))
    splits = evaluation_folds(table(fruit % 3, fruit), seed=seed)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(fruit)))
    for train, test in [*splits, *halves(fruit, 3, seed)]:
        assert not set(fruit[train]) & set(fruit[test])
        assert len(train) + len(test) == len(fruit)


def test_a_given_split_and_given_folds_are_kept():
    [(train, test)] = evaluation_folds(
        table("ababab", "123456", ["train"] * 3 + ["val", "test", "test"])
    )
    assert (list(train), list(test)) == ([0, 1, 2, 3], [4, 5])
    folds = evaluation_folds(table("ababab", "123456", fold=list("001122")))
    assert [list(test) for _, test in folds] == [[0, 1], [2, 3], [4, 5]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (table("aaaa", "1234"), "a: 4"),
        (table("aaabbb", "123444"), "b: 1, a: 3"),
        (table("aaab", "1234", ["train"] * 3 + ["test"]), "b: 0, a: 3"),
    ],
)
def test_too_little_is_refused_with_the_counts(data, message):
    with pytest.raises(InputError, match=message):
        evaluation_folds(data)


@pytest.mark.parametrize("seed", range(5))
def test_thinning_keeps_whole_fruit_and_every_class(seed):
    groups = np.repeat(np.arange(44), 3)
    labels, rows = (groups < 3).astype(int), np.flatnonzero(groups < 43)
    quarter, half = (thinned(rows, labels, groups, share, seed) for share in (0.25, 0.5))
    assert set(quarter) < set(half) < set(rows)
    fruit = np.bincount(labels[quarter]) / 3
    assert 11 <= fruit.sum() <= 13
    assert fruit[1] in (2, 3)
