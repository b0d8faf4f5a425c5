"""The paper's segmentation: sharpen, keep Y, then cut at T2 and at T1."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal

import cv2
import numpy as np

from fruitlib.errors import InputError, require_type
from fruitlib.imaging import frame
from fruitlib.inputs import describe
from fruitlib.walnut.outline import find_nut, largest_piece, require_rgb

PAPER_PIXELS = 1600 * 1200


def laplacian_kernel(centre: int = -8, shape: Literal["cross", "box"] = "cross") -> np.ndarray:
    """A 3×3 Laplacian with the given centre. The paper gives only the centres.

    Parameters
    ----------
    centre : int
        Zero or less.
    shape : "cross" or "box"
        With "cross", -4 has four neighbours, -8 has eight, and stronger centres add weight to the
        four nearest. With "box", all eight weigh the same.

    Returns
    -------
    ndarray, (3, 3)
        It adds up to 0.

    Examples
    --------
    >>> fruitlib.walnut.laplacian_kernel(-4).tolist()
    [[0.0, 1.0, 0.0], [1.0, -4.0, 1.0], [0.0, 1.0, 0.0]]
    """
    require_type(centre, Real, "centre", "a number")
    if shape not in ("cross", "box"):
        raise InputError(f"shape must be 'cross' or 'box', not {shape!r}.")
    corner = -centre / 8 if shape == "box" else float(centre < -4)
    side = -centre / 4 - corner
    return np.array([[corner, side, corner], [side, centre, side], [corner, side, corner]])


def sharpen(
    image: np.ndarray, centre: int = -8, shape: Literal["cross", "box"] = "cross"
) -> np.ndarray:
    """Subtract its Laplacian from an image.

    Parameters
    ----------
    image : ndarray of uint8, (H, W, 3) or (H, W)
    centre, shape
        As for `laplacian_kernel`. Centre 0 changes nothing.

    Returns
    -------
    ndarray of uint8
        Of the same shape, clipped to 0–255.

    Examples
    --------
    >>> edge = np.array([[100, 100, 120, 120]], np.uint8)
    >>> fruitlib.walnut.sharpen(edge, centre=-4).tolist()
    [[100, 80, 140, 120]]
    """
    require_type(image, np.ndarray, "image", "an array of uint8")
    kernel = -laplacian_kernel(centre, shape)
    kernel[1, 1] += 1
    return cv2.filter2D(image, -1, kernel, borderType=cv2.BORDER_REPLICATE)


def preprocess(image: np.ndarray, centre: int = -8) -> np.ndarray:
    """Make the paper's grey image: sharpened, reduced to Y, and a 3×3 median.

    Parameters
    ----------
    image : ndarray of uint8, (H, W, 3)
        RGB.
    centre : int
        The centre of the Laplacian; 0 skips the sharpening.

    Returns
    -------
    ndarray of uint8, (H, W)

    Examples
    --------
    >>> red = np.full((1, 2, 3), (255, 0, 0), np.uint8)
    >>> fruitlib.walnut.preprocess(red).tolist()
    [[76, 76]]
    """
    require_rgb(image)
    return cv2.medianBlur(cv2.cvtColor(sharpen(image, centre), cv2.COLOR_RGB2GRAY), 3)


@dataclass(frozen=True)
class Search:
    """The settings of the search for T1. The first six are the paper's; the rest are our reading.

    Attributes
    ----------
    alpha, beta, gamma
        The search starts in the first window of `alpha` values with `beta` in a row under `gamma`.
    steps, stride, mu
        It then takes up to `steps` (the paper's b) steps of `stride` values, counting in each the
        values of at most `mu` (K1) and of at most `mu` / 2 (K2).
    p1, p2
        It stops at the first step where K1 ≥ `p1` and K2 ≥ `p2`.
    smoothing
        The histogram is first blurred by a Gaussian of this many grey levels.
    skip
        The peak is sought above this darkest share of the pixels, so that it is the shell's
        and not a large spot's.
    rescale
        Whether counts are scaled to the paper's 1600×1200, since `gamma` and `mu` count pixels.

    Examples
    --------
    >>> image = fruitlib.data.read_image("nuts/crack/0.jpg")
    >>> unsmoothed = fruitlib.walnut.Search(smoothing=0)
    >>> found = fruitlib.walnut.segment(image, search=unsmoothed)
    >>> found.t1 < found.t2
    True
    """

    alpha: int = 5
    beta: int = 3
    gamma: float = 80
    steps: int = 3
    stride: int = 10
    mu: float = 10
    p1: int = 5
    p2: int = 3
    smoothing: float = 6
    skip: float = 0.1
    rescale: bool = True


READING = Search()


@dataclass(frozen=True)
class Walk:
    """The path of one search: the difference Z, and grey levels from bright to dark."""

    z: np.ndarray
    peak: int
    start: int
    steps: list[np.ndarray]
    t1: int


def difference(counts: np.ndarray, pixels: int, search: Search = READING) -> np.ndarray:
    """Z, the first difference (255,) of the histogram (256,) of an image of `pixels` pixels."""
    z = np.diff(counts * (PAPER_PIXELS / pixels if search.rescale else 1.0))
    # Sharpening clips the darkest pixels into a spike at 0, which is no part of the slope.
    z[0] = z[1]
    if search.smoothing:
        z = cv2.GaussianBlur(z[None], (0, 1), search.smoothing, borderType=cv2.BORDER_REFLECT)[0]
    return z


def find_t1(counts: np.ndarray, pixels: int, search: Search = READING) -> Walk:
    """Walk from the peak of a histogram's difference toward black, to where it is flat.

    Parameters
    ----------
    counts : ndarray, (256,)
        The nut's pixels at each grey level.
    pixels : int
        The pixels of the whole image.
    search : Search

    Returns
    -------
    Walk
        The threshold `t1`, and the way to it: the difference `z` (255,), its `peak`, the `start`
        and the `steps`, in grey levels.

    Examples
    --------
    >>> shell = 5000 * np.exp(-(((np.arange(256) - 150) / 20) ** 2))
    >>> walk = fruitlib.walnut.find_t1(shell, pixels=1600 * 1200)
    >>> walk.t1 < walk.start < walk.peak < 150
    True
    """
    if not isinstance(counts, np.ndarray) or counts.shape != (256,):
        raise InputError(f"counts must be an array of shape (256,), not {describe(counts)}.")
    require_type(pixels, Real, "pixels", "a number")
    require_type(search, Search, "search", "a fruitlib.walnut.Search")
    z = difference(counts, pixels, search)
    lowest = int(np.searchsorted(counts[:254].cumsum(), search.skip * counts.sum()))
    peak = lowest + int(z[lowest:].argmax())
    start = 0
    for top in range(peak, -1, -search.alpha):
        window = np.arange(top, max(top - search.alpha, -1), -1)
        gentle = z[window] < search.gamma
        if bytes([True] * search.beta) in gentle.tobytes():
            start = int(window[gentle.argmax()])
            break

    steps = []
    for top in range(start, -1, -search.stride)[: search.steps]:
        levels = np.arange(top, max(top - search.stride, -1), -1)
        steps.append(levels)
        k1, k2 = np.sum(z[levels] <= search.mu), np.sum(z[levels] <= search.mu / 2)
        if k1 >= search.p1 and k2 >= search.p2:
            break
    return Walk(z, peak, start, steps, int(levels[np.abs(z[levels]).argmin()]))


@dataclass(frozen=True)
class Segmentation:
    """The result of `segment`.

    Attributes
    ----------
    t1, t2 : int
        The grey levels at or below which lie the defects, and the nut.
    nut, defects : ndarray of bool, (H, W)
    luma : ndarray of uint8, (H, W)
        The grey image that was cut.
    searched : ndarray of bool, (H, W)
        Where defects were sought.
    counts : ndarray, (256,)
        The histogram of that part.
    walk : Walk
        What `find_t1` made of it.

    Examples
    --------
    >>> image = fruitlib.data.read_image("nuts/crack/0.jpg")
    >>> found = fruitlib.walnut.segment(image)
    >>> bool((found.luma[found.defects] <= found.t1).all())
    True
    """

    t1: int
    t2: int
    nut: np.ndarray
    defects: np.ndarray
    luma: np.ndarray
    searched: np.ndarray
    counts: np.ndarray
    walk: Walk


def segment(
    image: np.ndarray, *, centre: int = -8, search: Search = READING, rim: int = 3
) -> Segmentation:
    """Find a nut and its dark defects by the paper's two thresholds.

    Parameters
    ----------
    image : ndarray of uint8, (H, W, 3)
        One nut on a plain background, light or dark.
    centre : int
        The centre of the Laplacian; 0 skips the sharpening.
    search : Search
        The settings of the search for T1.
    rim : int
        Sharpening draws a dark ring inside the nut's edge; this many pixels of it are ignored.

    Returns
    -------
    Segmentation
        The nut is the largest piece at or below T2, with its holes filled, and defects are its
        pixels at or below T1. A blank image has neither.

        The paper has no dark backgrounds, and on one T2 finds only the nut's lit side. There the
        nut comes from `find_nut`, and defects are sought within the lit side's convex hull.

    Examples
    --------
    >>> image = fruitlib.data.read_image("nuts/crack/0.jpg")
    >>> found = fruitlib.walnut.segment(image)
    >>> bool(0 < found.defects.sum() < found.nut.sum())
    True
    """
    require_type(rim, Integral, "rim", "a whole number")
    luma = preprocess(image, centre)
    t2, dark = cv2.threshold(luma, 0, 1, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)
    searched = np.zeros_like(luma)
    if frame(dark).mean() > 0.5:
        nut = find_nut(image)
        if (piece := largest_piece((nut & (luma > t2)).view(np.uint8))) is not None:
            cv2.fillConvexPoly(searched, cv2.convexHull(piece), 1)
    else:
        if (piece := largest_piece(dark)) is not None:
            cv2.drawContours(searched, [piece], 0, 1, cv2.FILLED)
        nut = searched.view(bool)
    shell = cv2.erode(searched, np.ones((2 * rim + 1, 2 * rim + 1), np.uint8))
    counts = cv2.calcHist([luma], [0], shell, [256], [0, 256]).ravel().astype(float)
    walk = find_t1(counts, luma.size, search)
    defects = shell.view(bool) & (luma <= walk.t1)
    return Segmentation(walk.t1, int(t2), nut, defects, luma, shell.view(bool), counts, walk)
