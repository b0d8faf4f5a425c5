"""Multi-scale Retinex with colour restoration (MSRCR), and two readings of I-MSRCR."""

from collections.abc import Sequence, Sized
from numbers import Real

import cv2
import numpy as np

from fruitlib.errors import InputError, require_type

SCALES, ALPHA = (15, 80, 250), 125  # Jobson, Rahman and Woodell's
GAIN, OFFSET, PROPORTIONS = 80, 128, (0.35, 0.30, 0.35)
CELLS = 3.5  # a blur needs about this many samples within its sigma


def msrcr(
    image: np.ndarray,
    *,
    scales: Sequence[float] = SCALES,
    gain: float = GAIN,
    offset: float = OFFSET,
    proportions: Sequence[float] = PROPORTIONS,
) -> np.ndarray:
    """Even out the light in a photo, and restore its colour.

    Parameters
    ----------
    image : ndarray of uint8, (H, W, 3)
        RGB.
    scales : sequence of float
        The sigmas of the surrounds, in pixels.
    gain, offset : float
        A grey pixel as bright as its surround becomes `offset`, and one e times as bright becomes
        `offset` + `gain`.
    proportions : three floats
        The shares of red, green and blue in the colour restoration. The default is the paper's, and
        equal shares give plain MSRCR.

    Returns
    -------
    ndarray of uint8, (H, W, 3)

    Examples
    --------
    >>> dim = np.full((32, 32, 3), 20, np.uint8)
    >>> fruitlib.blueberry.msrcr(dim)[0, 0].tolist()
    [128, 128, 128]
    """
    require_type(image, np.ndarray, "image", "an RGB uint8 array")
    require_type(scales, Sized, "scales", "a sequence of sigmas")
    require_type(proportions, Sized, "proportions", "three shares")
    require_type(gain, Real, "gain", "a number")
    require_type(offset, Real, "offset", "a number")
    if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
        raise InputError(f"msrcr takes RGB uint8, (H, W, 3), not {image.dtype} {image.shape}.")
    if not len(scales) or min(scales) <= 0:
        raise InputError(f"The scales are sigmas above zero, not {scales}.")
    if len(proportions) != 3 or min(proportions) < 0 or not sum(proportions) > 0:
        raise InputError(f"The proportions are three shares, for R, G and B, not {proportions}.")
    return display(restored(image, scales), gain, offset, proportions)


def msrcr_lab(
    image: np.ndarray,
    *,
    scales: Sequence[float] = SCALES,
    gain: float = GAIN,
    offset: float = OFFSET,
    proportions: Sequence[float] = PROPORTIONS,
) -> np.ndarray:
    """The reading that starts in CIELab: Retinex on L*, then colour restoration back in RGB."""
    return display_lab(lab_parts(image, scales), gain, offset, proportions)


def lab_parts(image: np.ndarray, scales: Sequence[float] = SCALES) -> np.ndarray:
    """The Retinex of L*, then a* and b*, then each channel's restoration, which is 1 for grey."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2LAB).astype(np.float32)
    lightness, light = lab[..., 0] + 1, np.add(image, 1, dtype=np.float32)
    lab[..., 0] = np.log(lightness) - log_surround(lightness, scales)
    colour = np.log1p(ALPHA * light / light.sum(axis=2, keepdims=True)) / np.log1p(ALPHA / 3)
    return np.dstack([lab, colour])


def display_lab(
    parts: np.ndarray, gain: float, offset: float, proportions: Sequence[float]
) -> np.ndarray:
    """Map `lab_parts` to RGB, with a gain for each channel's restoration."""
    lab = (parts[..., :3] * [gain, 1, 1] + [offset, 0, 0]).round().clip(0, 255).astype(np.uint8)
    colour = parts[..., 3:] * 3 * np.divide(proportions, sum(proportions))
    return cv2.convertScaleAbs(cv2.cvtColor(lab, cv2.COLOR_LAB2RGB) * colour)


def restored(image: np.ndarray, scales: Sequence[float] = SCALES) -> np.ndarray:
    """The Retinex of an image times its colour restoration, as float32 (H, W, 3)."""
    light = np.add(image, 1, dtype=np.float32)
    surround = log_surround(light, scales)
    total = cv2.transform(light, np.full((1, 3), 1 / ALPHA, np.float32))
    colour = cv2.cvtColor(total, cv2.COLOR_GRAY2RGB)
    np.divide(light, colour, out=colour)
    colour += 1
    np.log(light, out=light)
    light -= surround
    light *= np.log(colour, out=colour)
    return light


def display(
    values: np.ndarray, gain: float, offset: float, proportions: Sequence[float]
) -> np.ndarray:
    """Map `restored` values to grey levels, with a gain for each channel."""
    gains = gain / np.log(1 + ALPHA / 3) * 3 * np.divide(proportions, sum(proportions))
    levels = cv2.transform(values, np.column_stack([np.diag(gains), [offset] * 3]))
    return cv2.convertScaleAbs(np.maximum(levels, 0, out=levels))


def log_surround(light: np.ndarray, scales: Sequence[float]) -> np.ndarray:
    """The mean, over the `scales`, of the logarithm of a Gaussian blur of float32 `light`.

    A wide blur leaves no fine detail, so each is computed on an image just large enough for it.
    """
    full, small, logs = np.array(light.shape[1::-1]), light, []
    for sigma in sorted(scales):
        sides = np.ceil(full / max(1, int(sigma / CELLS))).astype(int)
        small, cell = cv2.resize(small, sides, interpolation=cv2.INTER_AREA), full / sides
        # Averaging the cells, and later spreading them again, already blurs a little.
        across, down = np.sqrt(np.maximum(sigma**2 - (cell**2 - 1) / 4, 1e-6)) / cell
        blurred = cv2.GaussianBlur(
            small, (0, 0), across, sigmaY=down, borderType=cv2.BORDER_REFLECT
        )
        logs.append(np.log(blurred))
    mean = np.mean([cv2.resize(log, logs[0].shape[1::-1]) for log in logs], axis=0)
    return cv2.resize(mean, full.tolist())
