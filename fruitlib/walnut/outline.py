"""Finding one nut on a plain background of any colour."""

import cv2
import numpy as np

from fruitlib.errors import InputError
from fruitlib.foreground import MAX_AT_EDGE, MIN_SHARE, foreground, outlines
from fruitlib.imaging import frame, shrink
from fruitlib.inputs import describe


def require_rgb(image: np.ndarray) -> None:
    """Refuse anything but a photo as `read_image` gives it."""
    is_uint8 = isinstance(image, np.ndarray) and image.dtype == np.uint8
    if not (is_uint8 and image.shape[2:] == (3,) and image.size):
        raise InputError(f"image must be an RGB uint8 array, (H, W, 3), not {describe(image)}.")


def largest_piece(mask: np.ndarray) -> np.ndarray | None:
    """The outline of the largest piece of a uint8 mask, or None if the mask is empty."""
    return max(outlines(mask), key=cv2.contourArea, default=None)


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
    differs, plain = foreground(shrink(image, 512))
    piece = largest_piece(differs)
    nut = np.zeros(image.shape[:2], np.uint8)
    if piece is not None and cv2.contourArea(piece) >= MIN_SHARE * differs.size:
        hull = (cv2.convexHull(piece) + 0.5) * (max(nut.shape) / max(differs.shape)) - 0.5
        cv2.fillConvexPoly(nut, hull.round().astype(np.int32), 1)
    return nut.view(bool) & (plain and frame(nut).mean() < MAX_AT_EDGE)
