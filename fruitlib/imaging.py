"""Small operations on images that several studies use."""

from collections.abc import Sequence
from itertools import zip_longest

import cv2
import numpy as np
from numpy.typing import ArrayLike

# Sky blue, pink, yellow, white and orange, which stand out on leaves.
BOX_COLOURS = [(86, 200, 255), (255, 130, 200), (255, 240, 60), (255, 255, 255), (255, 160, 0)]


def shrink(image: np.ndarray, side: int, enlarge: bool = False) -> np.ndarray:
    """Scale an image so that its longer side is `side`. A smaller one grows only if asked to."""
    scale = side / max(image.shape[:2])
    if scale >= 1 and not enlarge:
        return image
    return resize(image, *(max(1, round(length * scale)) for length in image.shape[1::-1]))


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """An image at a new size: averaged where it shrinks, and interpolated where it grows."""
    grows = width >= image.shape[1] and height >= image.shape[0]
    how = cv2.INTER_CUBIC if grows else cv2.INTER_AREA
    return cv2.resize(image, (width, height), interpolation=how)


def frame(image: np.ndarray) -> np.ndarray:
    """The outermost pixels of an image, which show its background."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def is_blank(image: np.ndarray) -> bool:
    """Whether a photo is all of one colour, apart from noise."""
    return bool(cv2.meanStdDev(resize(image, 16, 16))[1].max() < 1.5)


def blur_within(values: np.ndarray, mask: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of float32 `values`, (H, W) or (H, W, C), that reads only inside `mask`."""
    weight = mask.astype(np.float32)
    total = cv2.GaussianBlur(weight, (0, 0), sigma) + np.float32(1e-6)
    if values.ndim == 3:
        weight, total = weight[..., None], total[..., None]
    return cv2.GaussianBlur(values * weight, (0, 0), sigma) / total


def mark(
    image: np.ndarray, found: np.ndarray | None, truth: np.ndarray | None = None
) -> np.ndarray:
    """A copy of an RGB image with the mask `found` tinted blue and `truth` outlined in yellow."""
    marked = image.copy()
    if found is not None:
        marked[found] = 0.3 * marked[found] + 0.7 * np.array([0, 150, 255])
    if truth is not None:
        width = 1 + max(image.shape) // 600
        around = cv2.dilate((truth > 0).view(np.uint8), np.ones((2 * width + 1,) * 2, np.uint8))
        marked[(around > 0) & (truth == 0)] = (255, 240, 60)
    return marked


def with_heat(image: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """An RGB image that turns from red to yellow as a map of its size rises from 0 to 1."""
    heat = heat.clip(0, 1)
    colours = cv2.applyColorMap((100 + 155 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)
    opacity = np.minimum(1.5 * heat, 0.7)
    return cv2.blendLinear(np.ascontiguousarray(colours[..., ::-1]), image, opacity, 1 - opacity)


def drawable(classes: Sequence[str]) -> list[str]:
    """Names for `label_boxes`, whose font has Latin letters only."""
    return [name if max(name, default="") < "ƀ" else f"class {n}" for n, name in enumerate(classes)]


def label_boxes(
    image: np.ndarray, boxes: np.ndarray, kinds: ArrayLike, texts: Sequence[str] = ()
) -> np.ndarray:
    """A copy of an RGB image with `boxes` in the colours of their `kinds`, and a text in each."""
    drawn, unit = image.copy(), max(1, round(max(image.shape) / 300))
    font, size = cv2.FontFace("sans"), 8 * unit + 3
    for (x0, y0, x1, y1), kind, text in zip_longest(
        boxes[:, :4].astype(int), np.ravel(kinds), texts
    ):
        colour = BOX_COLOURS[int(kind) % len(BOX_COLOURS)]
        cv2.rectangle(drawn, (x0, y0), (x1, y1), colour, unit)
        if text:
            width, top = cv2.getTextSize((0, 0), text, (0, 0), font, size)[2], max(y0 - size, 0)
            cv2.rectangle(drawn, (x0, top), (x0 + width, top + size), colour, cv2.FILLED)
            cv2.putText(drawn, text, (x0, top + size - 2 * unit), (0, 0, 0), font, size)
    return drawn


def jpeg(image: np.ndarray) -> bytes:
    """An RGB image as the bytes of a JPEG file."""
    return cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
