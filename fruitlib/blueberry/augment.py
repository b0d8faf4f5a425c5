"""Turning, shifting, flipping and scaling a photo together with its boxes."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

GREY = (114, 114, 114)  # fills what the photo does not cover


class Boxed(NamedTuple):
    """An RGB image and its boxes, (n, 5) of x0, y0, x1, y1 in pixels and the class's number."""

    image: np.ndarray
    boxes: np.ndarray


def move(photo: Boxed, matrix: np.ndarray, width: int, height: int) -> Boxed:
    """Apply an affine `matrix` (2, 3). Fruit that is mostly outside the frame loses its box.

    Fruit is round, so the new box is that of the old one's ellipse. Its corners would give a box
    up to 41% too wide.
    """
    linear, shift = matrix[:, :2], matrix[:, 2]
    by_centres = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])  # OpenCV's pixels
    image = cv2.warpAffine(photo.image, by_centres, (width, height), borderValue=GREY)
    low, high = photo.boxes[:, :2], photo.boxes[:, 2:4]
    centres = (low + high) / 2 @ linear.T + shift
    radii = np.sqrt((high - low) ** 2 @ linear.T**2) / 2
    low, high = (np.clip(centres + side * radii, 0, [width, height]) for side in (-1, 1))
    shown = (high - low).prod(axis=1) > 0.3 * 4 * radii.prod(axis=1)
    return Boxed(image, np.column_stack([low, high, photo.boxes[:, 4]])[shown].astype("f4"))


def vary(photo: Boxed, zoom: float, rng: np.random.Generator, width: int, height: int) -> Boxed:
    """A random view, of `width` by `height`, of a photo at about some `zoom`."""
    sides, frame = np.array(photo.image.shape[1::-1]), np.array([width, height])
    scale = zoom * np.exp(rng.uniform(-0.35, 0.35))
    turn = rng.uniform(-np.pi, np.pi)
    linear = scale * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    linear[:, 0] *= rng.choice([-1, 1])
    seen = frame / scale
    middle = sides / 2 + (np.abs(sides - seen) / 2 + 0.1 * sides) * rng.triangular(-1, 0, 1, 2)
    if len(photo.boxes) and rng.random() < 0.7 * (1 - seen.prod() / sides.prod()):
        x0, y0, x1, y1, _ = rng.choice(photo.boxes)  # a small view would seldom meet a fruit
        middle = np.array([x0 + x1, y0 + y1]) / 2 + seen * rng.uniform(-0.4, 0.4, 2)
    image, boxes = move(
        photo, np.column_stack([linear, frame / 2 - linear @ middle]), width, height
    )
    light = np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.02, 3))
    return Boxed(cv2.transform(image, np.diag(light)), boxes)


def flip(photo: Boxed, zoom: float, rng: np.random.Generator, side: int) -> Boxed:
    """A photo flipped or turned by right angles, in a square that cuts off as little as it can."""
    sides = np.array(photo.image.shape[1::-1])
    scale = zoom * rng.uniform(1, 1.12)
    linear = scale * rng.permutation(np.diag(rng.choice([-1, 1], 2)))
    slack = np.maximum(sides - side / scale, 0)
    middle = sides / 2 + slack * rng.uniform(-0.6, 0.6, 2).clip(-0.5, 0.5)
    image, boxes = move(photo, np.column_stack([linear, side / 2 - linear @ middle]), side, side)
    return Boxed(cv2.convertScaleAbs(image, alpha=np.exp(rng.normal(0, 0.15))), boxes)


def mosaic(photos: Sequence[Boxed], zoom: float, rng: np.random.Generator, side: int) -> Boxed:
    """Random views of four photos in one square, so that a step of training meets more fruit."""
    image, boxes = np.empty((side, side, 3), np.uint8), []
    x, y = rng.integers(side // 3, 2 * side // 3, 2)
    tiles = [(0, 0, x, y), (x, 0, side, y), (0, y, x, side), (x, y, side, side)]
    for photo, (x0, y0, x1, y1) in zip(photos, tiles, strict=True):
        image[y0:y1, x0:x1], tile_boxes = vary(photo, zoom, rng, x1 - x0, y1 - y0)
        boxes.append(tile_boxes + np.array([x0, y0, x0, y0, 0], np.float32))
    return Boxed(image, np.concatenate(boxes))
