"""Small operations on images that several studies use."""

import cv2
import numpy as np


def shrink(image: np.ndarray, side: int) -> np.ndarray:
    """Reduce an image, by averaging, so that neither side exceeds `side` pixels."""
    scale = side / max(image.shape[:2])
    if scale >= 1:
        return image
    size = [max(1, round(length * scale)) for length in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def frame(image: np.ndarray) -> np.ndarray:
    """The outermost pixels of an image, which show its background."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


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


def jpeg(image: np.ndarray) -> bytes:
    """An RGB image as the bytes of a JPEG file."""
    return cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
