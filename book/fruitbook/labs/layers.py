"""The checks of lab 3."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import optimize, signal, special
from skimage.measure import block_reduce

from fruitbook.labs.checking import expect, floats, integers, returns, several


@returns(several(side=integers, weights=integers))
def layer_size(f: Callable, rng: Generator) -> None:
    """Count the places where a filter fits along the padded side. A filter spans all the input
    maps, and has one bias."""
    side, weights = f(64, 3, 16, 3, 1, 1)
    case = "16 filters of 3×3 on 64×64×3, with padding 1 and stride 1"
    slips = {"You are one short. Count the first place too, and pad both ends.": 63}
    expect(side, 64, f"the side of {case}", slips)
    slips = {"Each filter has a bias.": 432, "A filter spans all the input maps.": 160}
    expect(weights, 448, f"the weights of {case}", slips)
    side, weights = f(10, 4, 2, 5, 0, 2)
    case = "2 filters of 5×5 on 10×10×4, with no padding and stride 2"
    expect(side, 3, f"the side of {case}", {"Half a step does not fit. Round down.": 3.5})
    expect(weights, 202, f"the weights of {case}")


@returns(floats)
def convolve(f: Callable, rng: Generator) -> None:
    """Pad the first two axes only. Then loop over the filter's rows and columns: each place
    multiplies a shifted view of the maps, (H, W, in), by a matrix, (in, out)."""
    dot, ramp = np.zeros((3, 3, 1)), np.arange(1.0, 10).reshape(3, 3, 1, 1)
    dot[1, 1] = 1
    wanted = ramp[::-1, ::-1, 0]
    slips = {
        "You flipped the filter. A network lays it on the image as it is.": ramp[:, :, 0],
        "The filter's rows and columns are swapped.": wanted.transpose(1, 0, 2),
        "Pad with zeros, so that the maps keep their size.": [[[5]]],
    }
    expect(f(dot, ramp), wanted, "one bright pixel, and a filter holding 1 to 9", slips)
    for size in (3, 5):
        maps, filters = rng.normal(size=(6, 7, 2)), rng.normal(size=(size, size, 2, 4))
        zeros, edge = (
            np.dstack([
                sum(signal.correlate2d(maps[..., c], one[..., c], "same", border) for c in (0, 1))
                for one in np.moveaxis(filters, 3, 0)
            ])
            for border in ("fill", "symm")
        )  # fmt: skip
        slips = {"Pad with zeros, not with the edge's values.": edge}
        expect(f(maps, filters), zeros, f"random filters of {size}×{size}", slips)


@returns(floats)
def max_pool(f: Callable, rng: Generator) -> None:
    """Trim the rows and columns that fill no block. Reshaping can then split the rows into
    (blocks, rows within a block), and the columns likewise."""
    maps = np.array([[1.0, 2, 5, 0], [3, 4, 1, 2], [0, 9, 2, 2], [1, 1, 7, 3]])[..., None]
    slips = {
        "Take each block's largest value, not its mean.": block_reduce(maps, (2, 2, 1), np.mean),
        "You kept each block's first value. Take its largest.": maps[::2, ::2],
        "Your blocks are not squares of neighbours. Check the order of the axes.": (
            maps.reshape(2, 2, 4, 1).max(axis=2)
        ),
        "You took the maximum across the blocks, not within them.": [[[5], [9]], [[7], [4]]],
    }
    expect(f(maps, 2), [[[4], [5]], [[9], [7]]], f"the map {maps[..., 0].tolist()}", slips)
    maps = rng.normal(-2, 1, (7, 11, 2))
    wanted = block_reduce(maps[:6, :9], (3, 3, 1), np.max)
    expect(f(maps, 3), wanted, "two maps of 7×11, in blocks of 3")


@returns(floats)
def softmax(f: Callable, rng: Generator) -> None:
    """Work along each row. `keepdims=True` keeps a row's sum in a shape that divides that row."""
    powers = np.array([[1, 1, 2], [1, 3, 4], [5, 3, 2]])
    slips = {
        "Wrong axis: each row must add up to 1, not each column.": powers / powers.sum(axis=0),
        "Each row must add up to 1, not the whole table.": powers / powers.sum(),
        "The sums divide the wrong way round. Use `keepdims=True`.": powers / powers.sum(axis=1),
    }
    wanted = [[0.25, 0.25, 0.5], [0.125, 0.375, 0.5], [0.5, 0.3, 0.2]]
    expect(f(np.log(powers)), wanted, f"the logarithms of {powers.tolist()}", slips)
    logits = rng.normal(size=(2, 4))
    expect(f(logits), special.softmax(logits, axis=1), "random logits")
    slips = {
        "The exponential overflows. Subtract each row's largest logit.": np.full((2, 2), np.nan),
        "Subtract each row's own largest logit.": [[0.5, 0.5], [np.nan, np.nan]],
    }
    expect(f(np.array([[1e3, 1e3], [-1e3, -1e3]])), np.full((2, 2), 0.5), "logits of ±1000", slips)


@returns(floats)
def gradient(f: Callable, rng: Generator) -> None:
    """Make a table that is 1 at each row's true class, and 0 elsewhere. Then only one product of
    matrices has the shape (features, classes)."""
    rows, weights, truth = rng.normal(size=(5, 4)), rng.normal(size=12), np.array([0, 1, 1, 0, 1])

    def loss(flat: np.ndarray) -> float:
        return -special.log_softmax(rows @ flat.reshape(4, 3), axis=1)[range(5), truth].mean()

    slope = optimize.approx_fprime(weights, loss).reshape(4, 3)
    slips = {
        "The sign is wrong. The gradient points uphill.": -slope,
        "The loss is a mean, so divide by the number of rows.": 5 * slope,
        "The answer is transposed.": slope.T,
    }
    scores = special.softmax(rows @ weights.reshape(4, 3), axis=1)
    case = "five rows of which none is of the last class, by nudging each weight"
    expect(f(rows, scores, truth), slope, case, slips)


ALL = (layer_size, convolve, max_pool, softmax, gradient)
