"""The checks of lab 7."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from sklearn.decomposition import PCA

from fruitbook.labs.checking import (
    TOLERANCE,
    Slips,
    expect,
    floats,
    numbers,
    require,
    returns,
    several,
)


@returns(numbers)
def unpack(f: Callable, rng: Generator) -> None:
    """Reshape to the order in which the file was written, slowest axis first. Then transpose."""
    lines, samples, bands = 2, 3, 4
    written = [(y, x, b) for y in range(lines) for b in range(bands) for x in range(samples)]
    stream = np.array(written) @ [100, 10, 1]
    slips = {
        "Reshaping alone cannot reorder the axes.": stream.reshape(lines, samples, bands),
        "That is the file's order. Now move the bands last.": stream.reshape(lines, bands, samples),
        "The file holds line after line, not band after band.": (
            stream.reshape(bands, lines, samples).transpose(1, 2, 0)
        ),
    }
    wanted = np.fromfunction(lambda y, x, b: 100 * y + 10 * x + b, (lines, samples, bands))
    case = "a file in which each value is 100 × line + 10 × sample + band"
    expect(f(stream, samples, bands), wanted, case, slips)
    expect(
        np.shape(f(np.arange(70), 2, 5)),
        [7, 2, 5],
        "the shape of 70 values in 2 samples and 5 bands",
    )


@returns(floats)
def reflectance(f: Callable, rng: Generator) -> None:
    """Average each reference over axis 0. What is left, (samples, bands), broadcasts over the
    scan's lines. Put the NaNs in last."""
    raw = np.array([[600, 700], [50, 4095]], np.uint16)[..., None]
    white = np.array([[1000, 2100], [1200, 2300], [1100, 2200]], np.uint16)[..., None]
    dark = np.array([[90, 190], [110, 210], [100, 200]], np.uint16)[..., None]
    got = f(raw, white, dark)
    require(got.shape == raw.shape, f"The shape changed from {raw.shape} to {got.shape}.")
    slips: Slips = {
        "Subtract dark from the white reference too.": [500 / 1100, 500 / 2200],
        "Subtract dark from both the scan and the white reference.": [600 / 1100, 700 / 2200],
        "Each sample needs its own references. Average over the lines only.": [0.3, 550 / 1500],
        "Average the references' lines. One line is noisy.": [510 / 910, 510 / 1910],
    }
    case = "counts of 600 and 700, with mean whites of 1100 and 2200 and mean darks of 100 and 200"
    expect(got[0, :, 0], [0.5, 0.25], case, slips)
    slips = {
        "uint16 wraps around below zero. Convert to float first.": 65.486,
        "Do not clip. Noise falls on both sides of zero, and clipping biases a mean.": 0,
    }
    expect(got[1, 0, 0], -0.05, "a count of 50 with a dark of 100", slips)
    expect(got[1, 1, 0], np.nan, "a count of 4095", {"It is saturated, so mask it.": 1.9475})
    tenths, gain = rng.integers(10, size=(5, 4, 3)), rng.integers(50, 300, (1, 4, 3))
    scans = (200 + gain * level for level in (tenths, np.full((2, 1, 1), 10), np.zeros((2, 1, 1))))
    expect(f(*(scan.astype(np.uint16) for scan in scans)), tenths / 10, "a noiseless scan")


@returns(several(loadings=floats, shares=floats))
def principal_axes(f: Callable, rng: Generator) -> None:
    """You need the covariance of the bands, (bands, bands). `np.linalg.eigh` returns its
    eigenvalues smallest first, and its eigenvectors as columns."""
    pixels = rng.normal(size=(60, 5)) * [9, 5, 3, 1, 0.3] @ np.linalg.qr(rng.normal(size=(5, 5)))[0]
    pixels += 40
    peer = PCA().fit(pixels)
    axes, shares = peer.components_, peer.explained_variance_ratio_
    loadings, explained = f(pixels, 2)
    raw = np.linalg.svd(pixels, compute_uv=False) ** 2
    slips = {
        "Those are the smallest components. Reverse the order.": shares[:2:-1],
        "Divide by the variance of all components, not of those kept.": shares[:2]
        / shares[:2].sum(),
        "Those are variances. Return their shares of the total.": peer.explained_variance_[:2],
        "Subtract the mean spectrum first.": raw[:2] / raw.sum(),
    }
    expect(explained, shares[:2], "the shares of two components of random pixels", slips)
    slips = {
        "Give each component a row.": [5, 2],
        "Wrong axis: the bands are the columns.": [2, 60],
    }
    expect(np.shape(loadings), [2, 5], "the shape of two loadings of five bands", slips)
    lengths = np.linalg.norm(loadings, axis=1)
    cause = "Do not scale an eigenvector. Each is a whole column of what `eigh` returns."
    expect(lengths, [1, 1], "the loadings' lengths", {cause: lengths})
    require(
        np.allclose(np.abs(loadings @ axes[:2].T), np.eye(2), atol=TOLERANCE),
        "The loadings are not scikit-learn's, even allowing for their signs.",
        "The eigenvectors are the columns, not the rows. Reorder them as you did the eigenvalues.",
    )


@returns(floats)
def score_images(f: Callable, rng: Generator) -> None:
    """`@` works on the last axis of a cube, so no loop is needed. Mind which way round the loadings
    are."""
    pixels, cube = rng.normal(5, 1, (30, 4)), rng.normal(7, 1, (3, 5, 4))
    peer, flat = PCA(2).fit(pixels), cube.reshape(-1, 4)
    wanted = peer.transform(flat).reshape(3, 5, 2)
    slips = {
        "Subtract the mean spectrum first.": wanted + peer.components_ @ peer.mean_,
        "You fitted a mean to the new cube. Use the one given.": wanted - wanted.mean(axis=(0, 1)),
        "Give the scores the cube's lines and samples again.": wanted.reshape(-1, 2),
    }
    expect(f(cube, peer.mean_, peer.components_), wanted, "a new random cube", slips)


@returns(floats)
def contrast(f: Callable, rng: Generator) -> None:
    """A boolean mask picks pixels out of an image. Take the mean and the variance of each set."""
    image = np.array([[1.0, 3, 50], [5, 19, 90]])
    bruise, skin = np.array([[[1, 1, 0], [0, 0, 0]], [[0, 0, 0], [1, 1, 0]]], bool)
    slips = {
        "A component's sign means nothing, so take the absolute value.": -2,
        "Average the variances, not the deviations.": 2.5,
        "Average the two variances, and divide each by n, not by n − 1.": np.sqrt(2),
        "Take the root of the mean variance.": 0.4,
    }
    expect(f(image, bruise, skin), 2, "a bruise of 1 and 3, on skin of 5 and 19", slips)
    expect(f(7 - 3 * image, bruise, skin), 2, "the same image, scaled by −3 and shifted")
    skin[0, 2], image[0, 2] = True, 12
    expect(f(image, bruise, skin), 10 / np.sqrt(101 / 6), "the same, with a third skin pixel of 12")


ALL = (unpack, reflectance, principal_axes, score_images, contrast)
