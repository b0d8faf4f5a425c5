"""Harder conditions, for photos whose labels name none."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from fruitlib.blueberry.augment import Boxed, move
from fruitlib.blueberry.overlap import iou


def exposed(photo: Boxed, gain: float) -> Boxed:
    return Boxed(cv2.convertScaleAbs(photo.image, alpha=gain), photo.boxes)


def twice_as_far(photo: Boxed) -> Boxed:
    height, width = photo.image.shape[:2]
    return move(photo, np.array([[0.5, 0, width / 4], [0, 0.5, height / 4]]), width, height)


ALTERATIONS: dict[str, Callable[[Boxed], Boxed]] = {
    "overexposed": partial(exposed, gain=1.9),
    "darkened": partial(exposed, gain=0.38),
    "twice as far": twice_as_far,
}


def overlapped(boxes: np.ndarray) -> np.ndarray:
    """Which of a photo's boxes have an IoU above 0.1 with another."""
    return (iou(boxes[:, None], boxes) > 0.1).sum(axis=1) > 1
