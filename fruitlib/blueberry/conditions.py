"""Harder conditions, for photos whose labels name none."""

from collections.abc import Callable, Sequence
from functools import partial

import cv2
import numpy as np

from fruitlib.blueberry.augment import GREY, Boxed, move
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


def joined(photos: Sequence[Boxed], columns: int = 4) -> Boxed:
    """Some photos side by side in one, as if a camera with more pixels had stepped back."""
    height, width = np.max([image.shape[:2] for image, _ in photos], axis=0)
    whole = np.full((height * -(-len(photos) // columns), width * columns, 3), GREY, np.uint8)
    boxes = []
    for number, (image, photo_boxes) in enumerate(photos):
        x, y = number % columns * width, number // columns * height
        whole[y : y + image.shape[0], x : x + image.shape[1]] = image
        boxes.append(photo_boxes + np.array([x, y, x, y, 0]))
    return Boxed(whole, np.concatenate(boxes))


def overlapped(boxes: np.ndarray) -> np.ndarray:
    """Which of a photo's boxes have an IoU above 0.1 with another."""
    return (iou(boxes[:, None], boxes) > 0.1).sum(axis=1) > 1
