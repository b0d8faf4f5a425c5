import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score

from fruitlib.report import Bootstrap, Estimate, balanced_accuracy, dice, lead


def test_intervals_cover_a_known_mean_when_views_repeat_a_fruit():
    rng, groups, covered = np.random.default_rng(0), np.repeat(np.arange(40), 6), 0
    boot = Bootstrap(groups, 500)
    for _ in range(400):
        _, low, high = Estimate.of(boot.mean(rng.normal(size=40)[groups] + rng.normal(0, 0.3, 240)))
        covered += low < 0 < high
    assert 0.9 < covered / 400 < 0.98


def test_differences_are_paired():
    values, boot = np.random.default_rng(0).normal(size=30), Bootstrap(range(30))
    assert Estimate.of(boot.mean(values + 0.1) - boot.mean(values)) == pytest.approx([0.1] * 3)


def test_missing_values_and_other_rows_are_skipped():
    assert Bootstrap(list("aabb")).mean([1, np.nan, 3, 100], [1, 1, 1, 0])[0] == 2


def test_balanced_accuracy_agrees_with_scikit_learn():
    truth, decided = np.random.default_rng(0).choice(3, (2, 90), p=[0.7, 0.2, 0.1])
    value, low, high = balanced_accuracy(Bootstrap(np.arange(90) // 2), truth, decided)
    assert low < value < high
    assert value == pytest.approx(balanced_accuracy_score(truth, decided))


def test_a_perfect_score_on_few_fruit_is_not_certain():
    score = balanced_accuracy(Bootstrap(np.arange(30) // 3), ["a"] * 30, ["a"] * 30)
    wilson = binomtest(10, 10).proportion_ci(method="wilson")
    assert score == pytest.approx([1, wilson.low, 1], abs=1e-3)


def test_one_fruit_gives_no_interval():
    draws = Bootstrap(list("aab")).mean([1, 2, np.nan])
    assert f"{Estimate.of(draws)}" == "1.50 (too few for an interval)"


def test_lead_is_over_the_best_rival():
    assert list(lead(np.array([5, 5]), {"a": np.array([1, 9]), "b": np.array([4, 2])})) == [1, 3]


def test_dice():
    assert dice(np.array([1, 1, 0, 0]), np.array([0, 2, 2, 2])) == 0.4
    assert np.isnan(dice(np.ones(3), np.zeros(3)))
