"""Laying one photo on another, and measuring where they then disagree."""

import math

import cv2
import numpy as np

from fruitlib.data.sketches import MIRRORED, Sketch

RATIO = 0.85  # Lowe's test: a match must be this much nearer than the next best
MIN_INLIERS = 4
NOISE = 1.5  # grey levels of detail that compression may add or remove
PATCH = 45  # grey levels by which a patch differs if it is wholly another
PARALLAX = 4  # the most pixels by which a part of a scene may move against the rest in a burst
MARGIN = 4  # pixels at the rim of an overlap, where a filter reads beyond it


def align(a: Sketch, b: Sketch) -> tuple[np.ndarray, np.ndarray] | None:
    """The turn, scale, shift and mirror that lay `a` on `b`, and which keypoints of `a` fit."""
    if min(len(a.points), len(b.points)) < MIN_INLIERS:
        return None
    best = None
    these, those = a.descriptors.astype("f4"), b.descriptors.astype("f4")
    for hand, descriptors in ((1, these), (-1, these[:, MIRRORED])):
        distances, nearest = cv2.batchDistance(descriptors, those, cv2.CV_32F, K=2)
        matched = np.flatnonzero(distances[:, 0] < RATIO * distances[:, 1])
        matched = matched[np.argsort(distances[matched, 0], kind="stable")]
        partners, firsts = np.unique(nearest[matched, 0], return_index=True)
        matched, least = matched[firsts], len(best[1]) + 1 if best else MIN_INLIERS
        if len(matched) < least:
            continue
        matrix, inliers = cv2.estimateAffinePartial2D(
            a.points[matched] * np.array([hand, 1], "f4"), b.points[partners],
            ransacReprojThreshold=1.5, maxIters=100,
        )  # fmt: skip
        if matrix is not None and inliers.sum() >= least and 1 / 3 < scale(matrix) < 3:
            best = matrix * [hand, 1, 1], matched[inliers.ravel() > 0]
    return best


def scale(matrix: np.ndarray) -> float:
    """By how much a 2×3 matrix enlarges."""
    return math.sqrt(abs(cv2.determinant(matrix[:, :2])))


def is_turned(matrix: np.ndarray) -> bool:
    """Whether a 2×3 matrix turns by more than about 6° from every right angle."""
    return bool(np.abs(matrix[0, :2]).min() > 0.1 * scale(matrix))


def overlaid(a: Sketch, b: Sketch, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both pictures in the frame of the coarser one, and the mask of where both are."""
    if scale(matrix) > 1:
        a, b, matrix = b, a, cv2.invertAffineTransform(matrix)
    picture = a.picture()
    if scale(matrix) < 0.9:
        picture = cv2.GaussianBlur(picture, (0, 0), 0.4 * np.sqrt(scale(matrix) ** -2 - 1))
    moved = cv2.warpAffine(picture, matrix, b.size, borderMode=cv2.BORDER_REPLICATE)
    # The corners of a copy that was turned by an odd angle are filled with anything.
    turned = is_turned(matrix)
    mask = cv2.warpAffine(_frame(a, turned), matrix, b.size, flags=cv2.INTER_NEAREST)
    return moved, b.picture(), mask & _frame(b, turned)


def _frame(sketch: Sketch, oval: bool) -> np.ndarray:
    width, height = sketch.size
    mask = np.zeros((height, width), np.uint8)
    if oval:
        return cv2.ellipse(
            mask, ((width / 2, height / 2), (width - 6, height - 6), 0), 1, cv2.FILLED
        )
    return mask + 1


def coverage(a: Sketch, b: Sketch, matrix: np.ndarray) -> float:
    """The share of the smaller picture that lies in the other."""
    these, those = cv2.transform(_outline(a), matrix), _outline(b)
    shared, _ = cv2.intersectConvexConvex(these, those)
    return shared / min(cv2.contourArea(these), cv2.contourArea(those))


def holds_centre(a: Sketch, b: Sketch, matrix: np.ndarray) -> bool:
    """Whether the centre of either picture lies in the other."""
    these, those = cv2.transform(_outline(a), matrix), _outline(b)
    return any(
        cv2.pointPolygonTest(outer, inner.mean(axis=(0, 1)).tolist(), False) > 0
        for outer, inner in ((these, those), (those, these))
    )


def movement(a: Sketch, matrix: np.ndarray) -> float:
    """The farthest that a matrix moves any pixel of a sketch."""
    return float(np.abs(cv2.transform(_outline(a), matrix) - _outline(a)).max())


def _outline(sketch: Sketch) -> np.ndarray:
    return (np.array([[[0, 0]], [[1, 0]], [[1, 1]], [[0, 1]]]) * sketch.size).astype("f4")


def bent(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """One of two overlaid pictures, bent smoothly onto the other to undo a little parallax."""
    greys = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (those, these)]
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(1)
    shifts = flow.calc(greys[0], greys[1], np.zeros((*greys[0].shape, 2), "f4"))
    shifts = cv2.GaussianBlur(shifts, (0, 0), 4).clip(-PARALLAX, PARALLAX)
    places = shifts + np.indices(shifts.shape[:2], "f4")[::-1].transpose(1, 2, 0)
    return cv2.remap(these, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def mismatch(these: np.ndarray, those: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """How far two overlaid pictures disagree around each pixel of a mask.

    That is 0 where they are the same, and about 1 where their detail is unrelated or where one
    has a patch of another colour.
    """
    these, those = (picture.astype("f4") for picture in _same_tones(these, those, mask))
    inner = cv2.erode(mask, np.ones((2 * MARGIN + 1,) * 2), borderValue=0)
    if not inner.any():
        return np.ones(mask.shape, "f4")
    difference = cv2.copyTo(these - those, inner)
    patches = np.abs(cv2.blur(difference, (7, 7)) - cv2.blur(difference, (21, 21)))
    these, those = _detail(these), _detail(those)
    gaps = _local_mean(np.square(these - those), inner)
    energy = _local_mean(these * these + those * those, inner)
    gaps /= energy + 2 * NOISE**2 + 0.1 * cv2.mean(energy, inner)[0]
    return np.max([gaps, *cv2.split(patches / PATCH)], axis=0)


def _local_mean(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return cv2.blur(cv2.transform(values, np.full((1, 3), 1 / 3)) * mask, (9, 9))


def _detail(picture: np.ndarray) -> np.ndarray:
    pixels = cv2.GaussianBlur(picture, (5, 5), 0.9)
    return pixels - cv2.blur(pixels, (7, 7))


def _same_tones(these: np.ndarray, those: np.ndarray, mask: np.ndarray) -> list[np.ndarray]:
    """Give the darker picture the other's brightness and contrast, clipped highlights and all."""
    dark, light = sorted([these, those], key=lambda picture: sum(cv2.mean(picture, mask)))
    unclipped = mask & cv2.inRange(light, (0, 0, 0), (245, 245, 245))
    dark_mean, dark_spread = np.mean(cv2.meanStdDev(dark, mask=unclipped), axis=(1, 2))
    light_mean, light_spread = np.mean(cv2.meanStdDev(light, mask=unclipped), axis=(1, 2))
    gain = np.clip((light_spread + 1) / (dark_spread + 1), 0.5, 2.5)
    return [cv2.addWeighted(dark, gain, dark, 0, light_mean - gain * dark_mean), light]
