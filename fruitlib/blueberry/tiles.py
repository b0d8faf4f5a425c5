"""Overlapping tiles of a photo. Each answers for the fruit whose middle lies in its core."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from fruitlib.blueberry.augment import GREY
from fruitlib.imaging import resize

# In the network's pixels: how far a tile reaches beyond its core, and how far cores overlap. Two
# tiles seldom agree exactly on a fruit's middle, and it must not fall between them.
MARGIN, SLACK = 32, 4


class Tile(NamedTuple):
    """The `corners` of a tile and those of its `core`, each x0, y0, x1, y1 in an image's pixels."""

    corners: np.ndarray
    core: np.ndarray

    def cut(self, image: np.ndarray, zoom: float, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Its pixels in the top left of a grey square, and the width and height that they fill."""
        x0, y0, x1, y1 = self.corners
        width, height = (max(1, round(length * zoom)) for length in (x1 - x0, y1 - y0))
        fitted = resize(image[y0:y1, x0:x1], width, height)
        square = cv2.copyMakeBorder(
            fitted, 0, size - height, 0, size - width, cv2.BORDER_CONSTANT, value=GREY
        )
        return square, np.array([width, height])

    def place(self, boxes: np.ndarray, filled: np.ndarray) -> np.ndarray:
        """Boxes in that square, in the image's pixels."""
        origin, end = self.corners.reshape(2, 2)
        return boxes * np.tile((end - origin) / filled, 2) + np.tile(origin, 2)

    def owns(self, boxes: np.ndarray) -> np.ndarray:
        """Which of some boxes have their middle in its core."""
        middles = (boxes[:, :2] + boxes[:, 2:]) / 2
        return ((middles >= self.core[:2]) & (middles <= self.core[2:])).all(axis=1)


def tiles(width: int, height: int, span: int, zoom: float) -> list[Tile]:
    """Squares of `span` pixels that cover an image, which the network sees at some `zoom`."""
    rows, columns = (_intervals(length, span, zoom) for length in (height, width))
    return [
        Tile(np.array([x0, y0, x1, y1]), np.array([left, top, right, bottom]))
        for (y0, y1, top, bottom), (x0, x1, left, right) in product(rows, columns)
    ]


def _intervals(length: int, span: int, zoom: float) -> list[tuple]:
    """Along one side: where each tile starts and ends, and where its core does."""
    if length <= span:
        return [(0, length, 0, length)]
    count = 1 + int(np.ceil((length - span) / (span - 2 * MARGIN / zoom)))
    starts = np.linspace(0, length - span, count).round().astype(int)
    seams, slack = (starts[:-1] + span + starts[1:]) / 2, SLACK / zoom
    cores = [0, *seams - slack], [*seams + slack, length]
    return list(zip(starts, starts + span, *cores, strict=True))
