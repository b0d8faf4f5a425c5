"""Connected regions of a mask, and twenty numbers that describe each."""

from numbers import Real

import cv2
import numpy as np

from fruitlib.errors import InputError, require_type
from fruitlib.inputs import describe
from fruitlib.walnut.thresholds import Segmentation

NINE = (
    "aspect ratio", "dispersion", "Euler number", "eccentricity", "vertices", "solidity",
    "moment xx", "moment yy", "moment xy",
)  # fmt: skip
# The paper does not name its other eleven. These are ours, of its three sorts.
FEATURES = (
    *NINE,
    "area", "perimeter", "length", "width", "extent",
    "mean grey", "grey deviation", "entropy", "gradient",
    "off centre", "toward a pole",
)  # fmt: skip
POOLED_ELEVEN = [1 + n for n, name in enumerate(FEATURES * 3) if name not in NINE]  # in `pool`
MIN_SHARE = 2e-4  # of the nut's area; a smaller region has no shape to speak of


def label_regions(found: Segmentation, min_share: float = MIN_SHARE) -> np.ndarray:
    """Number the 8-connected regions of the defects.

    Parameters
    ----------
    found : Segmentation
    min_share : float
        A region under this share of the nut's area, or under 4 pixels, is a speck.

    Returns
    -------
    ndarray of uint16, (H, W)
        Regions count from 1. Specks and all other pixels are 0.

    Examples
    --------
    >>> found = fruitlib.walnut.segment(fruitlib.data.read_image("nuts/crack/0.jpg"))
    >>> int(fruitlib.walnut.label_regions(found).max()) >= 1
    True
    """
    require_type(found, Segmentation, "found", "what `segment` returns")
    require_type(min_share, Real, "min_share", "a number")
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(found.defects.view(np.uint8))
    kept = stats[:, cv2.CC_STAT_AREA] >= max(4, min_share * np.count_nonzero(found.nut))
    kept[0] = False
    return (kept.cumsum() * kept).astype(np.uint16)[np.asarray(numbers, np.int32)]


def region_features(found: Segmentation, regions: np.ndarray) -> np.ndarray:
    """Describe each region of a segmented image by twenty numbers.

    Parameters
    ----------
    found : Segmentation
    regions : ndarray of int, (H, W)
        What `label_regions` returns.

    Returns
    -------
    ndarray, (regions, 20)
        The FEATURES. Lengths are in percent of the nut's radius, and area in percent of its area.

    Examples
    --------
    >>> found = fruitlib.walnut.segment(fruitlib.data.read_image("nuts/crack/0.jpg"))
    >>> regions = fruitlib.walnut.label_regions(found)
    >>> fruitlib.walnut.region_features(found, regions).shape == (regions.max(), 20)
    True
    """
    require_type(found, Segmentation, "found", "what `segment` returns")
    if np.shape(regions) != found.nut.shape:
        raise InputError(f"regions must be what `label_regions` returns, not {describe(regions)}.")
    places = np.flatnonzero(regions)
    if not places.size:
        return np.empty((0, len(FEATURES)))
    nut = cv2.moments(found.nut.view(np.uint8), binaryImage=True)
    middle = np.array([nut["m10"], nut["m01"]]) / nut["m00"]
    percent = np.sqrt(nut["m00"] / np.pi) / 100
    tilt = np.arctan2(2 * nut["mu11"], nut["mu20"] - nut["mu02"]) / 2
    slope = np.hypot(*(d.ravel()[places] / 8 for d in cv2.spatialGradient(found.luma)))

    numbers = regions.ravel()[places]
    rows = []
    for pixels in np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[1:-1]):
        y, x = np.divmod(places[pixels], regions.shape[1])
        nine, (perimeter, length, width) = _shape(x, y)
        grey = found.luma[y, x]
        shares = np.bincount(grey) / len(grey)
        entropy = -np.sum(shares[shares > 0] * np.log2(shares[shares > 0]))
        dx, dy = (np.array([x.mean(), y.mean()]) - middle) / percent
        rows.append([
            *nine,
            100 * len(x) / nut["m00"], perimeter / percent, length / percent, width / percent,
            len(x) / (length * width),
            grey.mean(), grey.std(), entropy, slope[pixels].mean(),
            np.hypot(dx, dy), abs(dx * np.cos(tilt) + dy * np.sin(tilt)),
        ])  # fmt: skip
    return np.array(rows)


def _shape(x: np.ndarray, y: np.ndarray) -> tuple[list[float], list[float]]:
    """The NINE of a region's pixels, and its perimeter, length and width in pixels."""
    mask = np.zeros((np.ptp(y) + 1, np.ptp(x) + 1), np.uint8)
    mask[y - y.min(), x - x.min()] = 1
    borders, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    outline = max(borders, key=lambda border: sum(cv2.boundingRect(border)[2:]))
    # An outline joins the middles of pixels, so the region reaches half a pixel beyond it.
    perimeter = cv2.arcLength(outline, True) + np.pi
    width, length = (side + 1 for side in sorted(cv2.minAreaRect(outline)[1]))
    hull = cv2.fillConvexPoly(mask.copy(), cv2.convexHull(outline), 1)
    moments = cv2.moments(mask, binaryImage=True)
    xx, yy, xy = moments["nu20"], moments["nu02"], moments["nu11"]
    spread = np.hypot(xx - yy, 2 * xy)  # the gap between the ellipse's two eigenvalues
    nine = [
        length / width,
        perimeter**2 / len(x),
        2 - len(borders),  # one border is the outline, and each other one is a hole
        np.sqrt(2 * spread / (xx + yy + spread)),
        len(cv2.approxPolyDP(outline, max(1, 0.01 * perimeter), True)),
        len(x) / np.count_nonzero(hull),
        xx, yy, xy,
    ]  # fmt: skip
    return nine, [perimeter, length, width]


def pool(features: np.ndarray) -> np.ndarray:
    """One row for a photo: its regions' count, largest region, and each feature's extremes."""
    if not len(features):
        return np.zeros(1 + 3 * features.shape[1])
    largest = features[features[:, FEATURES.index("area")].argmax()]
    return np.concatenate([[len(features)], largest, features.min(axis=0), features.max(axis=0)])
