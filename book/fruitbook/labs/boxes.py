"""The checks of lab 6."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fruitbook.labs.checking import Slips, booleans, expect, floats, integers, returns


@returns(floats)
def corners(f: Callable, rng: Generator) -> None:
    """A corner lies half a side from the centre. Multiply each x by the photo's width, and each y
    by its height."""
    labels = np.array([[0.5, 0.25, 0.2, 0.1]])
    slips = {
        "Width and height are swapped. A shape is (rows, columns).": [[40, 40, 60, 60]],
        "The first two numbers are the centre, not a corner.": [[100, 25, 140, 35]],
        "A corner is half a side from the centre.": [[60, 15, 140, 35]],
        "Now scale to pixels.": [[0.4, 0.2, 0.6, 0.3]],
    }
    case = f"{labels.tolist()} in a photo of shape (100, 200)"
    expect(f(labels, (100, 200)), [[80, 20, 120, 30]], case, slips)
    labels = np.array([[0.5, 0.5, 1, 1], [0.25, 0.75, 0.5, 0.5]])
    expect(f(labels, (3, 5)), [[0, 0, 5, 3], [0, 1.5, 2.5, 3]], "two boxes in a photo of (3, 5)")
    expect(f(np.empty((0, 4)), (3, 5)), np.empty((0, 4)), "a photo with no berries")


@returns(floats)
def iou(f: Callable, rng: Generator) -> None:
    """The shared box runs from the larger of the two low corners to the smaller of the two high
    ones. Two loops will do; `a[:, None]` against `b` does without them."""
    square, bar = np.array([[0.0, 0, 4, 4]]), np.array([[2.0, 1, 6, 3]])
    slips: Slips = {
        "The union holds the shared area once, so subtract it.": [[4 / 24]],
        "These are edges, not pixel numbers, so a width needs no + 1.": [[9 / 31]],
    }
    expect(f(square, bar), [[4 / 20]], f"{square.tolist()} and {bar.tolist()}", slips)
    slips = {"Two negative sides gave a positive area. Clip each at zero.": [[4 / 28]]}
    expect(f(square, square + 6), [[0]], "two squares that lie diagonally apart", slips)
    low = rng.integers(0, 8, (7, 2))
    boxes, masks = np.hstack([low, low + rng.integers(2, 9, (7, 2))]), np.zeros((7, 16, 16), bool)
    for mask, (x0, y0, x1, y1) in zip(masks, boxes, strict=True):
        mask[y0:y1, x0:x1] = True
    counted = np.array([[(a & b).sum() / (a | b).sum() for b in masks[3:]] for a in masks[:3]])
    slips = {"Rows belong to `a`, and columns to `b`.": counted.T}
    case = "random boxes, by counting pixels"
    expect(f(boxes[:3] + 0.0, boxes[3:] + 0.0), counted, case, slips)


@returns(integers)
def suppress(f: Callable, rng: Generator) -> None:
    """Go through the boxes from the surest down, with a list of those kept so far. Compare each box
    with that list only."""
    chain = np.array([[1, 0.6, 0.1], [0.6, 1, 0.6], [0.1, 0.6, 1]])
    scores = np.array([0.7, 0.8, 0.9])
    slips = {
        "`argsort` puts the lowest first. Begin with the surest, and keep that order.": [0, 2],
        "Return the numbers of the rows to keep, not a mask.": [1, 0, 1],
        "A box that was dropped cannot drop another.": [2],
    }
    case = f"overlaps {chain.tolist()}, scores {scores.tolist()} and limit 0.5"
    expect(f(chain, scores, 0.5), [2, 0], case, slips)
    slips = {"Drop a box only if its overlap exceeds the limit.": [2, 0]}
    expect(f(chain, scores, 0.6), [2, 1, 0], "the same with limit 0.6", slips)
    fruit, scores = rng.integers(4, size=12), rng.random(12)
    best = [np.flatnonzero(scores == scores[fruit == n].max())[0] for n in set(fruit)]
    wanted = sorted(best, key=lambda row: -scores[row])
    expect(f(1.0 * (fruit[:, None] == fruit), scores, 0.5), wanted, "twelve boxes in a few heaps")
    expect(f(np.empty((0, 0)), np.empty(0), 0.5), [], "no boxes")


@returns(booleans)
def match(f: Callable, rng: Generator) -> None:
    """Keep a boolean array of the berries that are taken. For each row, look for the best overlap
    among the others."""
    cases = [
        ([[0.6, 0], [0.9, 0], [0, 0.3]], [1, 0, 0], {
            "A berry can be found only once. A second box on it is a false alarm.": [1, 1, 0],
            "The surer box chooses first, even if a later one fits better.": [0, 1, 0],
        }),
        ([[0.9, 0], [0.8, 0.6]], [1, 1], {"If its best berry is taken, try the others.": [1, 0]}),
        ([[0.6, 0.9], [0.7, 0]], [1, 1], {"Take the best berry, not the first.": [1, 0]}),
        ([[0.3], [0.5]], [0, 1], {"A miss takes no berry, and exactly 0.5 is enough.": [0, 0]}),
        ([[], []], [0, 0], {}),
    ]  # fmt: skip
    for overlaps, wanted, slips in cases:
        case = f"overlaps {overlaps} and least 0.5"
        expect(f(np.array(overlaps), 0.5), np.array(wanted, bool), case, slips)
    expect(f(np.array([[0.6]]), 0.75), [False], "an overlap of 0.6 and least 0.75")


@returns(floats)
def average_precision(f: Callable, rng: Generator) -> None:
    """`cumsum` counts the hits so far. `np.maximum.accumulate` on a reversed array gives the best
    value still to come. Each hit adds the same step of recall."""
    hits = np.array([1, 0, 0, 1, 1], bool)  # precisions of 1, 2/4 and 3/5 at the hits
    slips = {
        "Raise each precision to the best that comes at or after it.": 2.1 / 4,
        "Divide by all the berries. Those never found count too.": 2.2 / 3,
        "Take the best precision after each box, not before it.": 3 / 4,
    }
    expect(f(hits, 4), 2.2 / 4, f"hits {(1 * hits).tolist()} and four berries", slips)
    expect(f(np.array([False, True]), 1), 0.5, "a false alarm, then the only berry")
    expect(f(np.array([True, True, False]), 2), 1, "both berries, then a false alarm")
    expect(f(np.empty(0, bool), 3), 0, "no boxes")


ALL = (corners, iou, suppress, match, average_precision)
