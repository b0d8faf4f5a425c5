import numpy as np
import pytest
from scipy.stats import binomtest, norm

from fruitlib import InputError
from fruitlib.calibration import Calibration, fit_temperature, softmax


def of_defects(scores, groups=None):
    groups = np.arange(len(scores)) if groups is None else groups
    return Calibration.of(scores, np.ones(len(scores), bool), groups)


def test_the_temperature_recovers_a_known_factor():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 0.3, (4000, 4))
    y = (7 * logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert 1 / fit_temperature(logits, y) == pytest.approx(7, rel=0.12)


def test_scores_stay_below_one_when_nothing_went_wrong():
    y = np.arange(40) % 2
    logits = np.eye(2)[y]
    assert 0.95 < softmax(logits / fit_temperature(logits, y)).max() < 0.999


def test_overconfident_scores_become_the_true_probabilities():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 0.8, (5000, 3))
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    calibration = Calibration.fit(softmax(2 * logits), y, np.arange(len(y)), sound=0)
    assert calibration(softmax(2 * logits)) == pytest.approx(softmax(logits), abs=0.05)
    assert (len(calibration.sound), len(calibration.defective)) == (sum(y == 0), sum(y != 0))


def test_the_bounds_are_clopper_and_pearsons():
    theirs = [binomtest(k, 40, alternative="less").proportion_ci(0.95).high for k in range(40)]
    assert of_defects(np.linspace(0, 1, 40)).ranks == pytest.approx(theirs)


@pytest.mark.parametrize(("miss", "needed"), [(0.1, 29), (0.05, 59), (0.01, 299)])
def test_a_promise_takes_as_many_fruit_as_the_manual_says(miss, needed):
    assert of_defects(np.linspace(0.3, 1, needed)).threshold(miss) == 0.3
    with pytest.raises(InputError, match=f"takes {needed} defective fruit"):
        of_defects(np.linspace(0.3, 1, needed - 1)).threshold(miss)


@pytest.mark.parametrize("views", [1, 6])
@pytest.mark.parametrize("miss", [0.05, 0.2])
def test_a_promise_is_seldom_broken_and_not_for_want_of_daring(miss, views):
    rng, groups, missed = np.random.default_rng(0), np.repeat(np.arange(120), views), []
    for _ in range(300):
        scores = 0.96 * rng.normal(size=120)[groups] + 0.28 * rng.normal(size=len(groups))
        missed.append(norm.cdf(of_defects(scores, groups).threshold(miss)))
    assert np.mean(np.array(missed) > miss) < 0.1
    assert np.mean(missed) > miss / 4
