from itertools import islice

import numpy as np
import pytest
from scipy.optimize import approx_fprime, rosen, rosen_der
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from fruitlib.svm import KERNELS, OneAgainstRest
from fruitlib.walnut import training_rules
from fruitlib.walnut.classifiers import GaussianBayes, Network, loss_and_gradient
from fruitlib.walnut.training_rules import RULES

X, y = make_blobs([900, 600, 300], 3, cluster_std=[4, 6, 3], random_state=0)
X = (X - X.mean(axis=0)) / X.std(axis=0)


def test_bayes_agrees_with_quadratic_discriminants():
    expected = QuadraticDiscriminantAnalysis().fit(X, y).predict_proba(X)
    assert GaussianBayes(ridge=0).fit(X, y).predict_proba(X) == pytest.approx(expected, abs=0.005)


def test_a_miss_that_costs_four_moves_the_border_to_one_in_five():
    model = GaussianBayes(np.array([[0, 1], [4, 0]])).fit(X[y < 2], y[y < 2])
    assert np.array_equal(model.predict(X), model.predict_proba(X)[:, 1] > 0.2)


@pytest.mark.parametrize("kernel", KERNELS)
def test_svms_agree_with_scikit_learn(kernel):
    peer = OneVsRestClassifier(SVC(C=10, gamma="auto", **KERNELS[kernel])).fit(X[:200], y[:200])
    assert np.array_equal(OneAgainstRest(kernel).fit(X[:200], y[:200]).predict(X), peer.predict(X))


def test_back_propagation_agrees_with_finite_differences():
    w, problem = np.random.default_rng(0).normal(size=4 * 5 + 6 * 3), (X[:20], np.eye(3)[y[:20]], 5)
    numeric = approx_fprime(w, lambda w: loss_and_gradient(w, *problem)[0])
    assert loss_and_gradient(w, *problem)[1] == pytest.approx(numeric, abs=1e-5)


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_teaches_the_network_xor(rule):
    corners, labels = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1.0]]), np.array([0, 1, 1, 0])
    assert list(
        Network(np.eye(2), rule, 800, hidden=6).fit(corners, labels).predict(corners)
    ) == list(labels)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rule", RULES)
def test_every_rule_solves_least_squares(rule, seed):
    rng = np.random.default_rng(seed)
    A, b = rng.normal(size=(30, 6)), rng.normal(size=30)

    def objective(w):
        return np.mean((A @ w - b) ** 2), 2 * A.T @ (A @ w - b) / len(b)

    w, _ = min(islice(RULES[rule](objective, np.zeros(6)), 500), key=lambda step: step[1])
    assert w == pytest.approx(np.linalg.lstsq(A, b)[0], abs=1e-4)


@pytest.mark.parametrize("rule", list(RULES)[5:])
def test_conjugate_rules_cross_rosenbrocks_valley(rule):
    *_, (w, _) = islice(RULES[rule](lambda w: (rosen(w), rosen_der(w)), np.array([-1.2, 1])), 300)
    assert w == pytest.approx([1, 1], abs=1e-4)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("gradient descent", [0.8, 0.64]),
        ("momentum", [0.98, 0.9424]),
        ("adaptive rate", [0.8, 0.632]),
        ("Rprop", [0.93, 0.846]),
    ],
)
def test_two_steps_worked_by_hand(rule, expected):
    steps = islice(RULES[rule](lambda w: (w @ w / 2, w), np.ones(1)), 2)
    assert [w[0] for w, _ in steps] == pytest.approx(expected)


def test_the_three_conjugate_rules_differ():
    rules = (
        training_rules.fletcher_reeves,
        training_rules.polak_ribiere,
        training_rules.powell_beale,
    )
    assert [keep(np.array([1, 2]), np.array([2, 0])) for keep in rules] == [1.25, 0.75, 0]
