"""The methods `better` and `fast` as model format 1 holds them. Nothing trains these any more."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fruitlib.calibration import softmax
from fruitlib.cherry.head import Head
from fruitlib.cherry.patches import standing_out
from fruitlib.cherry.photos import read_square, read_whole
from fruitlib.data.images import Source
from fruitlib.imaging import resize
from fruitlib.prediction import Prediction


@dataclass(frozen=True)
class LookingGrader:
    """A network that `run`s on squares of `side`, and a `head` that grades some `looks`.

    The first look is at the whole photo, and each other at a crop of the fruit, by its `zooms`.
    """

    name: str
    run: Callable[[np.ndarray], np.ndarray]
    side: int
    zooms: Sequence[float]
    looks: Sequence[int]
    head: Head

    def examine(self, path: Source) -> Prediction:
        if self.zooms:
            image = read_whole(path, 3 * self.side)
            whole = self.run(resize(image, self.side, self.side)[None].astype("f4"))[0]
            near = self.run(crops(image, locate(whole[1:]), self.side, self.zooms).astype("f4"))
            features = np.vstack([whole[0], near[:, 0]])
        else:
            features = self.run(read_square(path, self.side)[None].astype("f4"))
        return Prediction(softmax(self.head.logits(features[list(self.looks)].mean(axis=0)[None])))


def locate(patches: np.ndarray) -> np.ndarray:
    """The fruit's box, x0, y0, x1, y1 as shares of the photo."""
    heat = cv2.resize(standing_out(patches), (100, 100))
    pieces = cv2.connectedComponentsWithStats((heat >= (heat.min() + heat.max()) / 2).view("u1"))[2]
    x, y, width, height, _ = pieces[1 + pieces[1:, 4].argmax()] / 100
    return np.array([x, y, x + width, y + height])


def crops(image: np.ndarray, box: np.ndarray, side: int, zooms: Sequence[float]) -> np.ndarray:
    """A square for each of the `zooms`, the share of the box that it shows, each turned anew."""
    sides, squares = np.array(image.shape[1::-1]), []
    for number, zoom in enumerate(zooms):
        middle, half = (box[:2] + box[2:]) / 2 * sides, (box[2:] - box[:2]) / 2 * sides * zoom
        (x0, y0), (x1, y1) = (
            np.maximum(middle - half, 0).astype(int),
            (middle + half).astype(int) + 1,
        )
        square = resize(image[y0:y1, x0:x1], side, side)
        squares.append(np.rot90(square[:, ::-1] if number % 2 else square, number))
    return np.array(squares)
