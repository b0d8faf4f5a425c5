"""The colours of boxed fruit."""

import numpy as np

GRID = np.linspace(0.35, 0.65, 5)  # the middle of a box is nearly always fruit


def berry_pixels(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Twenty-five pixels from the middle of each box, (boxes, 25, channels)."""
    x, y = (boxes[:, n, None] + GRID * (boxes[:, n + 2, None] - boxes[:, n, None]) for n in (0, 1))
    pixels = image[y.astype(int)[:, :, None], x.astype(int)[:, None, :]]
    return pixels.reshape(len(boxes), len(GRID) ** 2, image.shape[2])
