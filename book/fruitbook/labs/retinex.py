"""The checks of lab 5."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import ndimage
from sklearn.metrics import calinski_harabasz_score

from fruitbook.labs.checking import expect, floats, numbers, require, require_uint8, returns


@returns(floats)
def surround(f: Callable, rng: Generator) -> None:
    """Build the weights from `np.arange`, and divide them by their sum. `ndimage.convolve1d`
    applies them along one axis, and mirrors the borders by default."""
    flat = np.full((9, 9, 3), 100.0)
    got = f(flat, 1)
    require(got.shape == flat.shape, f"The shape changed from {flat.shape} to {got.shape}.")
    cause = "The weights must add up to 1."
    require(abs(got[4, 4, 1] - 100) < 0.5, f"An even 100 became {got[4, 4, 1]:.4g}.", cause)
    image = rng.integers(0, 256, (20, 26, 3), np.uint8)

    def blurred(*sigmas: float, mode: str = "reflect") -> np.ndarray:
        return ndimage.gaussian_filter(image.astype(float), sigmas, mode=mode)

    got, case = f(image, 2), "a random uint8 image and σ = 2"
    require(got.shape == image.shape, f"The shape changed from {image.shape} to {got.shape}.")
    middle = np.s_[8:-8, 8:-8]  # out of the borders' reach
    slips = {
        "You blurred across the colours too. Blur along axes 0 and 1 only.": blurred(2, 2, 2),
        "Blur along the rows as well.": blurred(2, 0, 0),
        "Blur down the columns as well.": blurred(0, 2, 0),
        "A uint8 input gives a uint8 output, which loses the fractions. Convert to float first.": (
            ndimage.gaussian_filter(image, (2, 2, 0))
        ),
    }
    slips = {cause: wrong[middle] for cause, wrong in slips.items()}
    expect(got[middle], blurred(2, 2, 0)[middle], f"the middle of {case}", slips, 0.05)
    slips = {
        "Mirror the borders. Zeros darken them.": blurred(2, 2, 0, mode="constant"),
        "Mirror the borders. You repeated the edge pixel.": blurred(2, 2, 0, mode="nearest"),
        "Mirror the borders. You joined opposite edges.": blurred(2, 2, 0, mode="wrap"),
    }
    # A mirror may stand beside the edge pixel, or on it.
    also = [blurred(2, 2, 0, mode="mirror")]
    expect(got, blurred(2, 2, 0), f"the borders of {case}", slips, 0.05, also)


@returns(floats)
def retinex(f: Callable, rng: Generator) -> None:
    """Convert to float before adding 1. Take a logarithm for each surround, and then their mean."""
    image = np.array([[[15, 0, 255]]], np.uint8)
    surrounds = [np.array([[[3.0, 0, 63]]]), np.array([[[15.0, 3, 15]]])]
    doublings = np.array([[[1, -1, 3]]])  # the mean of (2, 0, 2) and (0, −2, 4)
    wanted, got = np.log(2) * doublings, f(image, surrounds)
    cause = "Add 1 to both values, and do it in floats: in uint8, 255 + 1 is 0."
    require(np.isfinite(got).all(), "Pixels of 0 and 255 give the logarithm of zero.", cause)
    slips = {
        "Average over the scales; do not sum.": 2 * wanted,
        "The pixel goes above the line, and its surround below.": -wanted,
        "Use the natural logarithm.": np.log10(2) * doublings,
        "You averaged the surrounds. Average the logarithms.": np.log([[[1.6, 0.4, 6.4]]]),
    }
    case = "the pixel (15, 0, 255) in surrounds of (3, 0, 63) and (15, 3, 15)"
    within = 0.005  # `np.log1p` of uint8 is float16
    expect(got, wanted, case, slips, within)
    image = rng.integers(0, 256, (4, 5, 3), np.uint8)
    case = "an image that is its own surround at three scales"
    expect(f(image, [image.astype(float)] * 3), np.zeros(image.shape), case, within=within)


@returns(floats)
def restoration(f: Callable, rng: Generator) -> None:
    """Add 1 in floats, and sum over the last axis with `keepdims=True`. The proportions broadcast
    along that axis by themselves."""
    grey, equal = np.full((2, 4, 3), 200, np.uint8), np.full(3, 1 / 3)
    slips = {
        "Equal proportions of ⅓ must change nothing, so multiply them by 3.": np.full(
            (2, 4, 3), 1 / 3
        ),
        "Divide by the factor of a grey pixel.": np.full(grey.shape, np.log(128 / 3)),
        "uint8 wraps around when you add the channels. Convert to float first.": np.full(
            grey.shape, np.log1p(125 * 201 / 91) / np.log(128 / 3)
        ),
    }
    expect(f(grey, equal), np.ones(grey.shape), "grey, with equal proportions", slips)
    pixel = np.array([[[255, 63, 0]]], np.uint8)  # with 1 added: 256, 64 and 1 of 321
    wanted = np.log(np.array([[[32321, 8321, 446]]]) / 321) / np.log(128 / 3)
    slips = {"In uint8, 255 + 1 is 0.": np.log1p([[[0, 8000 / 65, 125 / 65]]]) / np.log(128 / 3)}
    expect(f(pixel, equal), wanted, "the pixel (255, 63, 0)", slips)
    case = "the same, with proportions of 0.5, 0.3 and 0.2"
    slips = {"Use the proportions.": wanted}
    expect(f(pixel, np.array([0.5, 0.3, 0.2])), wanted * [1.5, 0.9, 0.6], case, slips)


@returns(numbers)
def to_levels(f: Callable, rng: Generator) -> None:
    """The order matters: scale and shift, clip, round, and convert last."""
    values = np.array([-2, 0, 0.01, 1, 2])
    slips = {
        "uint8 wraps around, so the darkest turn bright. Clip first.": [224, 128, 129, 208, 32],
        "uint8 wraps around. Clip and round before converting.": [224, 128, 128, 208, 32],
        "Converting to integers cuts the fraction off. Round first.": [0, 128, 128, 208, 255],
    }
    case = f"{values.tolist()}, with gain 80 and offset 128"
    expect(f(values, 80, 128), [0, 128, 129, 208, 255], case, slips)
    got = f(values, 10, 50)
    expect(got, [30, 50, 50, 60, 70], "the same with gain 10 and offset 50")
    require_uint8(got)


@returns(floats)
def separation(f: Callable, rng: Generator) -> None:
    """Means run down the rows, to give one colour. Each class's squared distance from the overall
    mean counts once for each of its berries."""
    colours, kinds = np.array([[0.0, 9], [2, 9], [4, 9], [10, 9]]), np.array([0, 0, 0, 1])
    slips = {
        "Weigh each class by its number of berries.": 40 / 56,
        "That is the share within the classes.": 8 / 56,
        "Divide by the total, not by the part within the classes.": 6,
    }
    case = f"the colours {colours.tolist()} in classes {kinds.tolist()}"
    expect(f(colours, kinds), 48 / 56, case, slips)
    kinds = rng.permutation(np.repeat([0, 1, 2], [5, 10, 15]))
    colours = rng.normal(size=(30, 3)) + np.outer(kinds, [1, 0, 3])
    odds = calinski_harabasz_score(colours, kinds) * 2 / 27  # between over within
    expect(f(colours, kinds), odds / (1 + odds), "30 random colours in three classes")


ALL = (surround, retinex, restoration, to_levels, separation)
