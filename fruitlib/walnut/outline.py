"""Finding one nut on a plain background of any colour."""

import cv2
import numpy as np

from fruitlib.errors import InputError
from fruitlib.imaging import frame, shrink
from fruitlib.inputs import describe

# A change of lightness may be only a shadow, so it counts for less than a change of hue.
LAB_WEIGHTS = np.array([0.5, 2, 2], np.float32)
# Less contrast (in weighted Lab units) or a smaller share of the frame is lighting, or dust.
MIN_CONTRAST, MIN_SHARE = 12, 0.001
MAX_AT_EDGE = 0.25  # of the frame; a tightly cropped nut touches less


def require_rgb(image: np.ndarray) -> None:
    """Refuse anything but a photo as `read_image` gives it."""
    is_uint8 = isinstance(image, np.ndarray) and image.dtype == np.uint8
    if not (is_uint8 and image.shape[2:] == (3,) and image.size):
        raise InputError(f"image must be an RGB uint8 array, (H, W, 3), not {describe(image)}.")


def largest_piece(mask: np.ndarray) -> np.ndarray | None:
    """The outline of the largest piece of a uint8 mask, or None if the mask is empty."""
    pieces, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return max(pieces, key=cv2.contourArea, default=None)


def find_nut(image: np.ndarray) -> np.ndarray:
    """Find the largest thing that differs in colour from an image's frame.

    Parameters
    ----------
    image : ndarray of uint8, (H, W, 3)
        RGB.

    Returns
    -------
    ndarray of bool, (H, W)
        The mask is convex, so that a crack open to the rim stays inside it even where it has the
        colour of the background. It is empty unless something stands clear of a plain frame.

    Examples
    --------
    >>> image = fruitlib.data.read_image("nuts/crack/0.jpg")
    >>> nut = fruitlib.walnut.find_nut(image)
    >>> bool(nut.any()), bool(nut[0, 0])
    (True, False)
    """
    require_rgb(image)
    small = shrink(image, 512)
    lab = cv2.cvtColor(cv2.GaussianBlur(small, (3, 3), 0), cv2.COLOR_RGB2LAB).astype(np.float32)
    away = (lab - np.median(frame(lab), axis=0)) * LAB_WEIGHTS
    distance = cv2.convertScaleAbs(np.sqrt(np.einsum("ijk,ijk->ij", away, away)))
    otsu, _ = cv2.threshold(distance, 0, 1, cv2.THRESH_OTSU)
    # Otsu's cut lies halfway to the nut's mean colour, which would lose the nut's shaded side.
    differs = (distance > max(0.6 * otsu, MIN_CONTRAST)).view(np.uint8)
    piece = largest_piece(cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))
    nut = np.zeros(image.shape[:2], np.uint8)
    if piece is not None and cv2.contourArea(piece) >= MIN_SHARE * distance.size:
        hull = (cv2.convexHull(piece) + 0.5) * (max(nut.shape) / max(distance.shape)) - 0.5
        cv2.fillConvexPoly(nut, hull.round().astype(np.int32), 1)
    plain = np.median(frame(distance)) < 2 * MIN_CONTRAST and frame(nut).mean() < MAX_AT_EDGE
    return nut.view(bool) & plain
