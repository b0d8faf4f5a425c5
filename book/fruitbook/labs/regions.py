"""The checks of lab 2."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from skimage import measure
from sklearn import metrics
from sklearn.preprocessing import StandardScaler

from fruitbook.labs.checking import expect, floats, integers, returns, several


@returns(integers)
def number_regions(f: Callable, rng: Generator) -> None:
    """Keep a list of pixels to visit. Number a pixel as you add it to the list, so that it is never
    added twice, and test that a neighbour lies inside the image before you read it."""
    corners = np.array([[1, 0, 0, 0], [0, 1, 0, 1]], bool)
    slips = {
        "Pixels that touch at a corner belong together.": [[1, 0, 0, 0], [0, 2, 0, 3]],
        "Number the regions in the order that you meet them.": [[2, 0, 0, 0], [0, 2, 0, 1]],
        "Index −1 is the far edge, so regions join across the border.": corners,
    }
    expect(f(corners), [[1, 0, 0, 0], [0, 1, 0, 2]], f"the mask {(1 * corners).tolist()}", slips)
    cup = np.array([[1, 0, 1], [1, 0, 1], [1, 1, 1]], bool)
    expect(f(cup), 1 * cup, "a U, which is one region")
    mask = rng.random((12, 17)) < 0.3
    expect(f(mask), measure.label(mask, connectivity=2), "a random mask")
    expect(f(np.ones((60, 60), bool)), np.ones((60, 60)), "one large region")


@returns(floats)
def eccentricity(f: Callable, rng: Generator) -> None:
    """`np.nonzero` gives the pixels' rows and columns, `np.cov` their 2×2 covariance matrix, and
    `np.linalg.eigvalsh` its eigenvalues, smallest first."""
    bar = np.zeros((9, 12), bool)
    bar[2:5, 3:10] = True  # its rows have variance 2/3, and its columns 4
    slips = {
        "Take the square root.": 5 / 6,
        "Divide the smaller eigenvalue by the larger.": np.nan,
        "The eigenvalues are variances already, so do not square them.": np.sqrt(35 / 36),
    }
    expect(f(bar), np.sqrt(5 / 6), "a bar of 3×7 pixels", slips)
    slanted = np.eye(9, dtype=bool) | np.eye(9, k=1, dtype=bool) | np.eye(9, k=-1, dtype=bool)
    for case, mask in {"a slanted bar": slanted, "a blot": rng.random((8, 14)) < 0.5}.items():
        wanted = measure.regionprops(mask.astype(int))[0].eccentricity
        slips = {"A slanted shape needs the covariance of rows with columns too.": 0}
        expect(f(mask), wanted, case, slips)


@returns(several(train=floats, test=floats))
def standardise(f: Callable, rng: Generator) -> None:
    """Take one mean and one deviation for each column of `train`, and apply them to both tables."""
    train, test = np.array([[1.0, 10], [3, 50]]), np.array([[2.0, 70], [6, 110]])
    both = np.vstack([train, test])
    case = f"train = {train.tolist()} and test = {test.tolist()}"
    scaled, tested = f(train, test)
    slips = {
        "The test rows helped to set the scale. Fit on `train` alone.": (
            StandardScaler().fit(both).transform(train)
        ),
        "Wrong axis: each column, not each row, needs its own mean.": [[-1, 1], [-1, 1]],
        "Each column needs its own mean and deviation.": (train - 16) / train.std(),
        "Divide by n, not n − 1, as `np.std` does by default.": np.sqrt(0.5)
        * np.sign(train - [2, 30]),
    }
    expect(scaled, [[-1, -1], [1, 1]], f"the training rows of {case}", slips)
    slips = {"You fitted on the test rows. Use the scale of `train`.": [[-1, -1], [1, 1]]}
    expect(tested, [[0, 2], [4, 4]], f"the test rows of {case}", slips)
    train, test = rng.normal(5, 3, (9, 4)), rng.normal(7, 3, (5, 4))
    scaler, (scaled, tested) = StandardScaler().fit(train), f(train, test)
    expect(scaled, scaler.transform(train), "random training rows")
    expect(tested, scaler.transform(test), "random test rows")


@returns(floats)
def rbf_kernel(f: Callable, rng: Generator) -> None:
    """`a[:, None]` has shape (n, 1, features), so subtracting `b` gives every pair's difference."""
    a, b = np.array([[0.0, 0], [3, 4]]), np.array([[0.0, 0], [3, 0], [0, 1]])
    squares = np.array([[0, 9, 1], [25, 16, 18]])
    slips = {
        "Use the square of the distance.": np.exp(-0.1 * np.sqrt(squares)),
        "The exponent is negative: similarity falls with distance.": np.exp(0.1 * squares),
        "Rows belong to `a`, and columns to `b`.": np.exp(-0.1 * squares).T,
        "Sum over the features; do not average.": np.exp(-0.05 * squares),
    }
    case = f"a = {a.tolist()}, b = {b.tolist()} and gamma 0.1"
    expect(f(a, b, 0.1), np.exp(-0.1 * squares), case, slips)
    a, b = rng.normal(size=(5, 3)), rng.normal(size=(4, 3))
    expect(f(a, b, 0.7), metrics.pairwise.rbf_kernel(a, b, gamma=0.7), "random rows")


@returns(floats)
def balanced_accuracy(f: Callable, rng: Generator) -> None:
    """For each class in `np.unique(truth)`, pick out its rows and see what share is right."""
    truth, decided = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 0, 0, 0, 1])
    slips = {
        "That is plain accuracy. Score each class by itself, then average.": 5 / 6,
        "That is mean precision. Pick a class's rows by the truth, not by the decision.": 0.9,
    }
    expect(
        f(truth, decided), 0.75, f"truth {truth.tolist()} and decisions {decided.tolist()}", slips
    )
    truth, decided = rng.choice([0, 1, 3], 60, p=[0.6, 0.2, 0.2]), rng.integers(4, size=60)
    slips = {"Leave out a class that is absent from the truth.": np.nan}
    wanted = metrics.balanced_accuracy_score(truth, decided)
    expect(f(truth, decided), wanted, "random decisions, with no true class 2", slips)


ALL = (number_regions, eccentricity, standardise, rbf_kernel, balanced_accuracy)
