import numpy as np
import pytest
from scipy.stats import binomtest, ttest_1samp
from sklearn.metrics import balanced_accuracy_score

from fruitlib.report import Bootstrap, Estimate, balanced_accuracy, dice, lead, over_seeds


def test_intervals_cover_a_known_mean_when_views_repeat_a_fruit():
    rng, groups, covered = np.random.default_rng(0), np.repeat(np.arange(40), 6), 0
    boot = Bootstrap(groups, 500)
    for _ in range(400):
        _, low, high = Estimate.of(boot.mean(rng.normal(size=40)[groups] + rng.normal(0, 0.3, 240)))
        covered += low < 0 < high
    assert 0.9 < covered / 400 < 0.98


@pytest.mark.parametrize(
    ("of_groups", "of_seeds", "sizes"),
    [(1, 0, [12] * 7), (1, 0.5, [12] * 7), (0, 1, [12] * 7), (1, 0.3, [4, 6, 8, 12, 14, 18, 22])],
)
def test_seven_groups_and_three_seeds_cover_the_truth(of_groups, of_seeds, sizes):
    rng, groups, covered = np.random.default_rng(0), np.repeat(np.arange(7), sizes), 0
    boot = Bootstrap(groups, 1000)
    for _ in range(1000):
        luck = rng.normal(0, of_groups, 7)[groups] + rng.normal(0, of_seeds, (3, 1))
        values = luck + rng.normal(0, 0.3, luck.shape)
        _, low, high = Estimate.of(over_seeds([boot.mean(of_seed) for of_seed in values]))
        covered += low < 0 < high
    assert 0.92 < covered / 1000 < 0.99


def test_the_luck_of_training_alone_gives_students_interval():
    scores = np.array([0.78, 0.80, 0.85])
    draws = np.repeat(scores[:, None], 2001, axis=1)
    student = ttest_1samp(scores, 0).confidence_interval()
    assert Estimate.of(over_seeds(draws)) == pytest.approx([0.81, *student], abs=0.002)
    assert np.isnan(Estimate.of(over_seeds(draws[:1])).low)


def test_an_interval_without_width_is_not_shown():
    assert f"{Estimate(0.61, 0.609, 0.611)}" == "0.61"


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


def test_a_value_that_rounds_to_zero_has_no_minus_but_a_bound_keeps_it():
    assert f"{Estimate(-0.001, -0.004, 0.03):+.2f}" == "+0.00 (−0.00 to +0.03)"
    assert f"{Estimate(-0.001, -0.1, 0.1):.0%}" == "0% (−10% to 10%)"


def test_lead_is_over_the_best_rival():
    assert list(lead(np.array([5, 5]), {"a": np.array([1, 9]), "b": np.array([4, 2])})) == [1, 3]


def test_dice():
    assert dice(np.array([1, 1, 0, 0]), np.array([0, 2, 2, 2])) == 0.4
    assert np.isnan(dice(np.ones(3), np.zeros(3)))
