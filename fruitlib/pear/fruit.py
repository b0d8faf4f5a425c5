"""Finding the fruit in a scan, and cutting each out at one size and on one set of bands."""

from dataclasses import dataclass

import cv2
import numpy as np

from fruitlib.errors import InputError, NoFruit
from fruitlib.foreground import (
    box_of,
    filled,
    in_rows,
    is_rectangle,
    large_pieces,
    part_touching,
)
from fruitlib.imaging import frame
from fruitlib.pear.correction import Corrected

SIDE = 64
MAX_BANDS = 56  # neighbouring bands say nearly the same, and averaging them lowers the noise
MAX_READ = 512  # pixels a side; a larger fruit is thinned as it is read, to bound the memory
MAX_MASKED = 0.5
MIN_SNR = 4  # a model's band must be well clear of the noise, or the next scan may have it masked
MIN_PIXELS, DARKEST = 30, 0.02
WHITE = 0.7  # a tile reflects more in every band


@dataclass(frozen=True, eq=False)
class Fruit:
    """Reflectance (SIDE, SIDE, bands), the fruit's mask, and its box x0, y0, x1, y1 in the scan."""

    spectra: np.ndarray
    mask: np.ndarray
    box: tuple[int, int, int, int]

    def cut(self, image: np.ndarray) -> np.ndarray:
        """This fruit's part of a mask of the whole scan."""
        x0, y0, x1, y1 = self.box
        return _resize(image[y0:y1, x0:x1].astype(np.float32)) > 0.5


@dataclass(frozen=True)
class Bands:
    """The bands that a model reads: their `centres`, in nm or, without wavelengths, by number."""

    centres: tuple[float, ...]
    in_nm: bool

    @classmethod
    def of(cls, scan: Corrected) -> Bands:
        """A scan's usable bands, averaged in runs until there are at most MAX_BANDS."""
        clear = scan.usable & (scan.snr >= MIN_SNR)
        positions = np.sort(_positions(scan)[clear if clear.any() else scan.usable])
        runs = np.array_split(positions, min(len(positions), MAX_BANDS))
        return cls(tuple(float(run.mean()) for run in runs), scan.cube.wavelengths is not None)

    def mixing(self, scan: Corrected) -> np.ndarray:
        """The weights (scan's bands, these bands) that resample a scan which covers these bands."""
        if self.in_nm != (scan.cube.wavelengths is not None):
            raise InputError(
                f"{scan.cube}: it and the training scans must all have wavelengths, or none."
            )
        positions, centres = _positions(scan), np.array(self.centres)
        usable = np.flatnonzero(scan.usable)[np.argsort(positions[scan.usable])]
        step = float(np.median(np.diff(centres))) if len(centres) > 1 else 1
        low, high = positions[usable[[0, -1]]]
        short = low > centres[0] + step / 2 or high < centres[-1] - step / 2
        if short or (not self.in_nm and high > centres[-1] + step / 2):
            raise InputError(
                f"{scan.cube}: its bands run from {low:.0f} to {high:.0f}, but the training scans' "
                f"from {centres[0]:.0f} to {centres[-1]:.0f}{' nm' * self.in_nm}. "
                "Use scans of one range."
            )
        gaps = np.abs(positions[usable, None] - centres).min(axis=0)
        if gaps.max() > max(step, np.ptp(centres) / 8):
            raise InputError(
                f"{scan.cube}: it has no usable band near {centres[gaps.argmax()]:.0f}, which the "
                "model needs. Train on such scans."
            )
        # Each band averages those of the scan that lie within it, or else interpolates.
        within = np.abs(positions[usable, None] - centres) < step / 2
        between = np.array(
            [np.interp(centres, positions[usable], row) for row in np.eye(len(usable))]
        )
        weights = np.zeros((len(positions), len(centres)), np.float32)
        weights[usable] = np.where(within.sum(axis=0) > 1, within, between)
        return weights / weights.sum(axis=0)


def _positions(scan: Corrected) -> np.ndarray:
    return np.arange(scan.shape[2]) if scan.cube.wavelengths is None else scan.cube.wavelengths


def _mix(spectra: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted means of the bands that are not masked; NaN where all are."""
    mixed = spectra @ weights
    patchy = np.flatnonzero(np.isnan(mixed[:, 0]))
    valid = np.isfinite(spectra[patchy])
    total = valid @ weights
    mixed[patchy] = (
        np.where(valid, spectra[patchy], 0) @ weights / np.where(total > 0, total, np.nan)
    )
    return mixed


def overview(scan: Corrected) -> np.ndarray:
    """A picture (lines, samples, 3) of the mean reflectance in the long, middle and short bands."""
    order = np.flatnonzero(scan.usable)[np.argsort(-_positions(scan)[scan.usable])]
    weights = np.zeros((scan.shape[2], 3), np.float32)
    for channel, bands in enumerate(np.array_split(np.repeat(order, 3), 3)):
        weights[np.unique(bands), channel] = 1 / len(set(bands))
    picture = scan.image(3, lambda spectra: _mix(spectra, weights))
    masked, picture = np.isnan(picture), np.nan_to_num(picture)
    # A dead column of the sensor must not cut a fruit in two. A wide masked area stays black.
    closed = cv2.morphologyEx(picture, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    return np.where(masked, closed, picture)


def find_fruit(picture: np.ndarray) -> list[tuple[tuple[int, int, int, int], np.ndarray]]:
    """The box and mask of each fruit in an `overview`, row by row. A white tile is none.

    There are none if the picture has no background, or nothing else.
    """
    background = np.median(frame(picture), axis=0)
    differs, pieces = _pieces(picture, background)
    tiles = [p for p in pieces if is_rectangle(p) and _mean(picture, p).min() > WHITE]
    if tiles:  # beside them, dark fruit does not stand out
        hidden = cv2.dilate(filled(tiles, picture.shape), np.ones((5, 5), np.uint8)) > 0
        differs, pieces = _pieces(np.where(hidden[..., None], background, picture), background)
    # A piece that crosses the whole scan, beside others, is a strip of white or the tray's edge.
    within = [p for p in pieces if not np.equal(cv2.boundingRect(p)[2:], differs.shape[::-1]).any()]
    fruit = [part for piece in within for part in part_touching(piece, differs)] or pieces
    boxes = list(map(box_of, fruit))
    masks = [
        filled([outline - np.array([x0, y0], np.int32)], (y1 - y0, x1 - x0))
        for outline, (x0, y0, x1, y1) in zip(fruit, boxes, strict=True)
    ]
    return [(boxes[number], masks[number]) for number in in_rows(boxes)]


def _pieces(picture: np.ndarray, background: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """A uint8 mask of what stands out from the background, and the outlines of its large pieces."""
    distance = np.linalg.norm(picture - background, axis=2)
    top = float(np.percentile(distance, 99.9)) + 1e-6
    otsu, _ = cv2.threshold(cv2.convertScaleAbs(distance, alpha=255 / top), 0, 1, cv2.THRESH_OTSU)
    # A cut under Otsu's keeps the dim rim; one under a third of the frame's level is mere shading.
    differs = distance > max(0.6 * otsu * top / 255, np.linalg.norm(background) / 3, DARKEST)
    return differs.view(np.uint8), large_pieces(differs.view(np.uint8), MIN_PIXELS)


def _mean(picture: np.ndarray, outline: np.ndarray) -> np.ndarray:
    return picture[filled([outline], picture.shape) > 0].mean(axis=0)


def _resize(image: np.ndarray) -> np.ndarray:
    how = cv2.INTER_AREA if min(image.shape[:2]) > SIDE else cv2.INTER_LINEAR
    bands = np.atleast_3d(image)
    fours = np.split(bands, range(4, bands.shape[2], 4), axis=2)  # OpenCV averages no more at once
    resized = np.dstack([cv2.resize(four, (SIDE, SIDE), interpolation=how) for four in fours])
    return resized.reshape(SIDE, SIDE, *image.shape[2:])


def _filled(spectra: np.ndarray, mask: np.ndarray, scan: Corrected) -> np.ndarray:
    """Fill a pixel's masked bands with the fruit's typical spectrum, scaled to its other bands."""
    missing = np.isnan(spectra)
    if missing[mask].mean(axis=0).max() > MAX_MASKED:
        raise InputError(
            f"{scan.cube}: in some band, over {MAX_MASKED:.0%} of a fruit is saturated or missing. "
            "Scan it again, or mark that band as bad in the header's 'bbl'."
        )
    median = np.ma.median(np.ma.masked_invalid(spectra[mask][:: 1 + mask.size // 4096]), axis=0)
    patchy, typical = missing.any(axis=2), median.filled(0)
    known = (~missing[patchy] @ typical)[:, None]
    level = np.nansum(spectra[patchy], axis=1, keepdims=True) / np.where(known > 0, known, 1)
    level = np.where(known > 0, level, mask[patchy][:, None])
    spectra[patchy] = np.where(missing[patchy], level * typical, spectra[patchy])
    return spectra


def cut_out(
    scan: Corrected, picture: np.ndarray, bands: Bands, background: bool = True
) -> list[Fruit]:
    """The fruit of a scan whose `overview` is `picture`. With no `background`, it is all one."""
    weights, (lines, samples, count) = bands.mixing(scan), scan.shape
    whole = ((0, 0, samples, lines), np.ones((lines, samples), np.uint8))
    pieces = find_fruit(picture) if background else [whole] * int(picture.mean() > DARKEST)
    if not pieces:
        raise NoFruit(f"{scan.cube}: no fruit found, or all its values are masked.")
    fruit = []
    for (x0, y0, x1, y1), mask in pieces:
        down, across = (1 + length // MAX_READ for length in mask.shape)
        columns, mask = slice(x0, x1, across), mask[::down, ::across]
        read = (
            scan.convert(np.asarray(scan.cube.data[y : y + 1, columns]), columns)
            for y in range(y0, y1, down)
        )
        spectra = np.array([_mix(line.reshape(-1, count), weights) for line in read])
        spectra = _filled(spectra, mask > 0, scan)
        fruit.append(
            Fruit(_resize(spectra), _resize(mask.astype(np.float32)) > 0.5, (x0, y0, x1, y1))
        )
    return fruit
