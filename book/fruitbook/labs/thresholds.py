"""The checks of lab 1."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from scipy import ndimage
from scipy.spatial import distance
from skimage.filters import threshold_otsu

from fruitbook.labs.checking import (
    expect,
    floats,
    integers,
    numbers,
    require,
    require_uint8,
    returns,
)


@returns(numbers)
def luma(f: Callable, rng: Generator) -> None:
    """The colours lie along the last axis. Weigh and add them, round, and only then convert."""
    colours = np.array([[[255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]]], np.uint8)
    slips = {
        "That is the plain mean. The channels have unequal weights.": [[85, 85, 85, 0]],
        "Red and blue are swapped. Channel 0 is red.": [[29, 150, 76, 0]],
        "Converting to integers cuts the fraction off. Round first.": [[76, 149, 29, 0]],
        "Now round, and convert to uint8.": [[76.245, 149.685, 29.07, 0]],
    }
    expect(f(colours), [[76, 150, 29, 0]], "a red, a green, a blue and a black pixel", slips)
    image = rng.integers(0, 256, (5, 7, 3), np.uint8)
    expect(f(image), cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), "a random image", within=1)
    require_uint8(f(image))


@returns(numbers)
def sharpen(f: Callable, rng: Generator) -> None:
    """Convert to int, and pad with `np.pad`. Each neighbour is then a slice of the padded image,
    as large as the original."""
    box = np.array([[-1, -1, -1], [-1, 9, -1], [-1, -1, -1]])
    cross = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
    speck = np.array([[100, 100, 100, 100], [100, 20, 100, 100], [100, 100, 100, 130]], np.uint8)
    images = {"a dark speck on grey": speck, "a random image": rng.integers(0, 256, (6, 9), "u1")}
    for case, grey in images.items():
        exact, four = (ndimage.correlate(grey.astype(int), k, mode="nearest") for k in (box, cross))
        zeros = ndimage.correlate(grey.astype(int), box, mode="constant")
        blurred = 2 * grey.astype(int) - exact
        slips = {
            "uint8 wraps around: 0 − 1 is 255. Compute in int, and clip at the end.": exact % 256,
            "Clip the result to the range from 0 to 255.": exact,
            "You padded with zeros. Repeat the edge pixels instead.": zeros.clip(0, 255),
            "You used four neighbours. The corners count too.": four.clip(0, 255),
            "You added the Laplacian. Subtract it.": blurred.clip(0, 255),
        }
        expect(f(grey), exact.clip(0, 255), case, slips)
    require_uint8(f(speck))


@returns(integers)
def otsu(f: Callable, rng: Generator) -> None:
    """Loop over t, and cut the counts in two after level t. A class's mean is the mean of its grey
    levels, weighted by their counts."""
    counts = np.zeros(256, int)
    counts[100:106] = [8, 7, 2, 6, 9, 4]
    slips = {
        "You are off by one. Level t itself belongs to the dark class.": 103,
        "An empty class has no mean, and `argmax` picks the first NaN. Skip those cuts.": 0,
    }
    expect(f(counts), 102, "counts of 8, 7, 2, 6, 9 and 4 at levels 100 to 105", slips)
    got = f(np.bincount([50, 200], minlength=256))
    seen = f"For pixels of 50 and 200, any whole level from 50 to 199 is right, but not {got}."
    require(got.ndim == 0 and got in range(50, 200), seen, "Where levels tie, return one of them.")
    hills = [rng.normal(rng.uniform(60, 100), 25, 600), rng.normal(190, 15, 3000)]
    pixels = np.concatenate(hills).clip(0, 255).astype(np.uint8)
    got, wanted = f(np.bincount(pixels, minlength=256)), threshold_otsu(pixels)

    def spread(t: int) -> float:
        return sum(side.size * side.var() for side in (pixels[pixels <= t], pixels[pixels > t]))

    # Where levels are empty, several cuts are equally good.
    seen = f"For two unequal hills, scikit-image cuts at {wanted}, and you cut at {got}."
    require(spread(got) <= spread(wanted) * (1 + 1e-5), seen)


@returns(integers)
def find_shelf(f: Callable, rng: Generator) -> None:
    """Count t down from `start` with `range`, and test a slice of `run` values that ends at t.
    A slice leaves out its upper end."""
    z = np.array([1, 2, 1, 3, 2, 4, 30, 5, 40, 90, 50, 2, 1, 0])
    slips = {
        "You stopped at a single low value. You need `run` in a row.": 7,
        "Return the brightest level of the run, not the darkest.": 3,
        "You are off by one. The run includes level t.": 6,
        "You walked toward white. Walk toward level 0.": 11,
        "You began at level 0. Begin at `start`, and walk down.": 2,
    }
    expect(f(z, 9, 10, 3), 5, f"z = {z.tolist()}, start 9, limit 10 and run 3", slips)
    expect(f(z, 9, 4, 3), 4, "the same with limit 4", {"A value must be under the limit.": 5})
    expect(f(z, 9, 10, 1), 7, "the same with run 1")
    expect(f(z, 4, 10, 2), 4, "the same with start 4", {"`start` itself may be the answer.": 3})
    slips = {"Compare `z` itself with the limit, not its absolute value.": 0}
    case = "z = [1, -20, 1, 50], start 3, limit 10 and run 2"
    expect(f(np.array([1, -20, 1, 50]), 3, 10, 2), 2, case, slips)
    ends = "A run may end at level 0, but not pass it: a negative index counts from the far end."
    for values, wanted in {(1, 1, 1, 50, 90): 2, (1, 1, 50, 50, 90, 1, 1): 0}.items():
        case = f"z = {list(values)}, start 4, limit 10 and run 3"
        expect(f(np.array(values), 4, 10, 3), wanted, case, {ends: 1 if wanted == 0 else 0})


@returns(floats)
def dice(f: Callable, rng: Generator) -> None:
    """`&` gives the pixels that two masks share, and summing a mask counts its pixels."""
    found, truth = np.array([[[1, 1, 1], [0, 0, 0]], [[0, 0, 1], [0, 0, 1]]], bool)
    slips = {
        "You divided by the union. Add the two areas, and double the overlap.": 1 / 4,
        "Adding boolean arrays gives their union. Count each mask first, then add.": 2 / 4,
        "The overlap counts twice.": 1 / 5,
    }
    expect(f(found, truth), 2 / 5, "masks of 3 and 2 pixels that share 1", slips)
    a, b = rng.random((2, 30, 40)) < 0.6
    expect(f(a, b), 1 - distance.dice(a.ravel(), b.ravel()), "two random masks")
    empty = np.zeros((2, 3), bool)
    expect(f(empty, empty), 1, "two empty masks", {"0 / 0 needs a case of its own.": np.nan})


ALL = (luma, sharpen, otsu, find_shelf, dice)
