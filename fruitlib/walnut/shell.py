"""The better way's steps: bring the nut to one size, take the shading out, describe what is left.

Every length here is in pixels of the crop, so no setting depends on the size of the photo.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from fruitlib.imaging import blur_within, shrink

SIDE = 256
MARGIN = 1.1
# Shares of the surrounding shell's brightness. Below 1 a mark is dark, and above 1 bright.
CONTRASTS = (0.25, 0.4, 0.55, 0.7, 0.85, 1.25, 1.6)


@dataclass(frozen=True)
class Crop:
    """A square RGB picture of a nut, its mask, and the square's left, top and side in the photo."""

    image: np.ndarray
    nut: np.ndarray
    box: tuple[int, int, int]

    def halved(self) -> Crop:
        """The same crop with half as many pixels a side."""
        side = len(self.image) // 2
        return Crop(shrink(self.image, side), shrink(self.nut.view("u1"), side) > 0, self.box)

    def relit(self, rng: np.random.Generator, amount: float = 0.12) -> Crop:
        """The same crop under a slightly different exposure, contrast and tint."""
        gamma, gain, tint = (
            rng.lognormal(0, amount / n, size) for n, size in ((1, 1), (1, 1), (4, 3))
        )
        image = 255 * np.clip((self.image / 255) ** gamma * gain * tint, 0, 1)
        return Crop(image.astype(np.uint8), self.nut, self.box)

    def paste(self, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """Put a map of this crop back into a photo's frame (H, W), with zeros around it."""
        left, top, side = self.box
        rows, columns = (np.arange(n) - start for n, start in zip(shape, (top, left), strict=False))
        cells = [(2 * axis + 1) * len(values) // (2 * side) + 1 for axis in (rows, columns)]
        return np.pad(values, 1).take(cells[0], 0, mode="clip").take(cells[1], 1, mode="clip")


def crop(image: np.ndarray, nut: np.ndarray) -> Crop:
    """Cut out the square around the mask `nut`, and resize it to SIDE pixels."""
    x, y, width, height = cv2.boundingRect(nut.view(np.uint8))
    side = round(MARGIN * max(width, height))
    left, top = x + (width - side) // 2, y + (height - side) // 2
    rows, columns = np.arange(top, top + side), np.arange(left, left + side)
    how = cv2.INTER_AREA if side > SIDE else cv2.INTER_LINEAR
    picture, mask = (
        cv2.resize(
            layer.take(rows, 0, mode="clip").take(columns, 1, mode="clip"),
            (SIDE, SIDE),
            interpolation=how,
        )
        for layer in (image, nut.view(np.uint8))
    )
    return Crop(picture, mask > 0, (left, top, side))


def shading(nut: Crop, window: int = 51) -> np.ndarray:
    """How bright sound shell would be at each pixel: a median too wide to notice a crack."""
    grey = cv2.cvtColor(nut.image, cv2.COLOR_RGB2GRAY)
    # The background would drag the median at the rim, so continue the shell outward instead.
    beyond = blur_within(grey.astype(np.float32), nut.nut, window / 8)
    return cv2.medianBlur(np.where(nut.nut, grey, beyond).astype(np.uint8), window)


def flatten(nut: Crop, window: int = 51) -> np.ndarray:
    """Brightness over shading, float32 (H, W): 1 on sound shell, at the rim and beyond it."""
    grey = cv2.cvtColor(nut.image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    inner = cv2.erode(nut.nut.view(np.uint8), np.ones((9, 9), np.uint8)) > 0
    return np.where(inner, (grey + 1) / (shading(nut, window) + np.float32(1)), np.float32(1))


def mark_features(flat: np.ndarray) -> np.ndarray:
    """At each of the CONTRASTS: the marks' total area, largest area and longest diagonal."""
    rows = []
    for contrast in CONTRASTS:
        marks = flat < contrast if contrast < 1 else flat > contrast
        stats = cv2.connectedComponentsWithStats(marks.view(np.uint8))[2][1:]
        areas = stats[:, cv2.CC_STAT_AREA]
        lengths = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
        rows.append([np.sqrt(areas.sum()), np.sqrt(areas.max(initial=0)), lengths.max(initial=0)])
    return np.array(rows)


def colour_features(nut: Crop) -> np.ndarray:
    """The darkest, middle and brightest L, a and b of the nut, for defects too wide to be marks."""
    lab = cv2.cvtColor(nut.image, cv2.COLOR_RGB2LAB)[nut.nut]
    return np.percentile(lab, [1, 10, 50, 90, 99], axis=0)


def pixel_features(nut: Crop) -> np.ndarray:
    """Describe each pixel of a nut by its surroundings at several scales.

    Returns
    -------
    ndarray of float32, (pixels of the nut, 54)
        Depth inside the rim; colour, as it is and against the whole nut; edge strength;
        ridges and valleys; and how far the pixel stands above or below its surroundings.
    """
    rgb = nut.image.astype(np.float32) / 255
    log = np.log(rgb + np.float32(0.03))  # a difference of logarithms does not depend on shading
    colour = np.dstack([cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB), log[..., :2] - log[..., 1:]])
    fine, coarse = (blur_within(colour, nut.nut, sigma) for sigma in (1, 4))
    typical = np.median(colour[nut.nut], axis=0)
    depth = cv2.distanceTransform(nut.nut.view(np.uint8), cv2.DIST_L2, 5)
    layers = [depth / depth.max(), fine, coarse, fine - typical, coarse - typical]

    lab = np.where(nut.nut[..., None], colour, coarse)[..., :3]
    for sigma in (1, 2, 4):
        smooth = cv2.GaussianBlur(lab, (0, 0), sigma)
        edges = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
        xx, yy, xy = (cv2.Sobel(smooth[..., 0], -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
        mean, gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
        layers += [blur_within(edges, nut.nut, 2 * sigma), mean + gap, mean - gap]

    tones = np.where(nut.nut[..., None], fine, coarse).take([0, 1, 3], axis=2)
    for width in (7, 15, 31):
        window = np.ones((width, width), np.uint8)
        layers += [
            cv2.morphologyEx(tones, h, window) for h in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
        ]
    return np.dstack(layers)[nut.nut]


def outline_defects(
    chance: np.ndarray, nut: np.ndarray, cut: float, sigma: float, keep: float = 0.3
) -> np.ndarray:
    """Turn a map of the chance of a defect into a mask.

    The map is blurred by `sigma` and cut at `cut`. A piece stays if it holds at least `keep`
    of the strongest piece's evidence.
    """
    excess = (blur_within(chance, nut, sigma) - cut) * nut
    _, pieces = cv2.connectedComponents((excess > 0).view(np.uint8))
    evidence = np.bincount(pieces.ravel(), excess.clip(0).ravel())
    return (evidence >= keep * evidence.max())[pieces] & (pieces > 0)
