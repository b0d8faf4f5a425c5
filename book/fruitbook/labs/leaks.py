"""The checks of lab 8."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.neighbors import KNeighborsClassifier

from fruitbook.labs.checking import (
    expect,
    floats,
    integers,
    numbers,
    require,
    require_seeded,
    returns,
)


@returns(floats)
def mean_spectra(f: Callable, rng: Generator) -> None:
    """Indexing a cube with a boolean mask of its pixels gives a table of (pixels, bands). Average
    down that table."""
    cube = np.array([[[9.0, 9], [1, 2], [3, 8]], [[9, 9], [5, 6], [9, 9]]])
    pears = np.array([[0, 1, 1], [0, 2, 0]], np.uint8)
    slips = {
        "Number 0 is the tray. Leave it out.": [[9, 9], [2, 5], [5, 6]],
        "You are off by one. The pears are numbered from 1.": [[9, 9], [2, 5]],
        "The last pear is missing. `range` leaves out its upper end.": [[2, 5]],
        "Average over the pixels only, and keep the bands.": [3.5, 5.5],
        "Divide by the pear's own pixels, not by the whole scan's.": np.array([[4, 10], [5, 6]])
        / 6,
    }
    case = "a pear with pixels (1, 2) and (3, 8), and another with (5, 6)"
    expect(f(cube, pears), [[2, 5], [5, 6]], case, slips)
    spectra, pears = rng.random((5, 7)), rng.permutation(np.arange(24) % 5).reshape(4, 6)
    expect(f(spectra[pears], pears), spectra[1:], "four evenly coloured pears")


@returns(integers)
def nearest(f: Callable, rng: Generator) -> None:
    """For each new row, `argsort` its distances and keep the first k. `np.bincount` counts those
    neighbours' votes."""
    known, labels = np.array([[0.0], [2], [3], [9], [10], [11]]), np.array([0, 2, 2, 1, 1, 1])
    slips = {
        "Let all k neighbours vote, not only the nearest.": [0],
        "Those are the farthest rows, or the mean of the labels. Count the nearest's votes.": [1],
    }
    case = f"0.5 among {known.ravel().tolist()}, with labels {labels.tolist()} and k = 3"
    expect(f(known, labels, np.array([[0.5]]), 3), [2], case, slips)
    slips = {"A tie goes to the lowest class number, not to the nearest row.": [2]}
    expect(f(known, labels, np.array([[1.2]]), 2), [0], "1.2 among the same, with k = 2", slips)
    known, new = rng.normal(size=(40, 3)), rng.normal(size=(30, 3))
    labels = rng.integers(3, size=40)
    for k in (1, 4):
        wanted = KNeighborsClassifier(k).fit(known, labels).predict(new)
        expect(f(known, labels, new, k), wanted, f"random rows and k = {k}")


@returns(integers)
def deal_folds(f: Callable, rng: Generator) -> None:
    """`np.unique` with `return_inverse=True` numbers the groups from 0. Give each group a fold, and
    let each row look up its group's."""
    groups = rng.permutation(np.repeat(np.arange(8, 100, 4), rng.integers(2, 6, 23)))
    folds = f(groups, 4, rng)
    seen = f"For {len(groups)} rows in 23 groups, the answer has shape {folds.shape}."
    require(folds.shape == groups.shape, seen, "Give each row one number, which is its fold.")
    pairs = np.unique(np.column_stack([groups, folds]), axis=0)
    cause = "You dealt rows. Deal groups, and let their rows follow."
    require(len(pairs) == 23, "A group has rows in more than one fold.", cause)
    slips = {
        "Number the folds from 0.": [1, 2, 3, 4],
        "The groups may have any numbers. Renumber them from 0 before dealing.": [0],
    }
    expect(np.unique(folds), [0, 1, 2, 3], "the folds in use, out of four", slips)
    sizes = np.unique(pairs[:, 1], return_counts=True)[1]
    cause = "Shuffle the groups, then deal them in turn. A free draw for each is uneven."
    require(np.ptp(sizes) <= 1, f"The folds hold {sizes.tolist()} groups.", cause)
    require_seeded(lambda own: f(groups, 4, own))


@returns(integers)
def cross_validate(f: Callable, rng: Generator) -> None:
    """Make an array for the decisions. For each fold, a boolean mask picks the rows to decide, and
    its opposite picks those to learn from."""
    rows, truth = np.arange(12.0)[:, None], rng.permutation(12)
    folds = np.array([2, 0, 1, 1, 0, 2, 0, 0, 1, 2, 2, 1])

    def classify(known: Any, labels: Any, new: Any) -> np.ndarray:
        known, labels, new = map(numbers, (known, labels, new))
        require(new.size, "The classifier gets no new rows.", "Use only the folds that occur.")
        require(
            known.shape[1:] == new.shape[1:] == (1,) and np.isin([*known, *new], rows).all(),
            f"The classifier is given shapes {known.shape} and {new.shape} as rows of one band.",
            "Pass it a table of the known rows, their labels, and a table of the new rows.",
        )
        learnt, asked = known[:, 0].astype(int), new[:, 0].astype(int)
        cause = "You fitted on test data. Leave the fold out of the rows to learn from."
        require(not {*learnt} & {*asked}, "The classifier learns rows that it must decide.", cause)
        require(
            len({*folds[asked]}) == 1 and len(learnt) + len(asked) == 12,
            f"The classifier learns from {len(learnt)} of 12 rows, and decides {len(asked)}.",
            "Decide one fold at a time, and learn from all the others.",
        )
        cause = "Pick the rows and their labels with the same mask."
        require(np.array_equal(labels, truth[learnt]), "The labels are other rows'.", cause)
        return 100 + asked

    slips = {
        "The decisions are in the folds' order. Put each in its own row.": (
            100 + np.argsort(folds, kind="stable")
        ),
        "The last fold is never decided.": (100 + np.arange(12)) * (folds < 2),
    }
    case = "a classifier that answers 100 plus the row's number"
    expect(f(rows, truth, folds, classify), 100 + np.arange(12), case, slips)


@returns(floats)
def resample(f: Callable, rng: Generator) -> None:
    """Count each pear's right answers and its rows once. A draw then picks as many pears as there
    are, with replacement, and divides the two sums."""
    pears = np.repeat(np.arange(10, 50, 2), 6)
    got = f(pears < 30, pears, 4000, rng)
    seen = f"For 4000 draws, the answer has shape {got.shape}."
    require(got.shape == (4000,), seen, "Return every draw's accuracy, not a summary of them.")
    spread = np.sqrt(0.25 / 20)  # of the share of heads in 20 tosses
    slips = {
        "Every draw is the same. Draw with replacement.": 0,
        "You resampled rows. Resample pears, and take all the rows of each.": spread / np.sqrt(6),
        "A pear that is drawn twice must count twice; `np.isin` counts it once.": 0.77 * spread,
    }
    case = "20 pears, of which 10 are always right and 10 always wrong"
    expect(got.std(), spread, f"the draws' deviation with {case}", slips, 0.008)
    expect(got.mean(), 0.5, f"the draws' mean with {case}", within=0.015)
    require_seeded(lambda own: f(pears < 30, pears, 20, own))
    pears = np.array([0, 0, 0, 1])
    slips = {
        "Score the drawn rows together, so that a pear with more rows weighs more.": [0, 0.5, 1]
    }
    case = "the possible scores of a pear with three right rows and a pear with one wrong row"
    expect(np.unique(f(pears == 0, pears, 200, rng).round(4)), [0, 0.75, 1], case, slips)


ALL = (mean_spectra, nearest, deal_folds, cross_validate, resample)
