"""A trained method, and what it makes of a file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from fruitlib.data.images import Source


@dataclass(frozen=True)
class Prediction:
    """What a method makes of one file: `scores` (fruit, classes), and what there is to draw.

    That is a mask of `defects`, or a map from 0 to 1 that `heat` works out when asked. Either may
    have any size, and lies over an `image` or else the photo itself.

    Attributes
    ----------
    boxes : ndarray, (fruit, 4)
        x0, y0, x1, y1. Like the `diameters` and the defective `shares`, NaN where unknown.
    sides : (int, int)
        The width and height of the upright photo that a detector looked at.
    descriptions : tuple of ndarrays, (fruit, features)
        What a `Gate` compares with the training fruit, to say which fruit are `known`.
    """

    scores: np.ndarray
    image: np.ndarray | None = None
    defects: np.ndarray | None = None
    boxes: np.ndarray | None = None
    heat: Callable[[], np.ndarray] | None = None
    descriptions: tuple[np.ndarray, ...] = ()
    known: np.ndarray | None = None
    diameters: np.ndarray | None = None
    shares: np.ndarray | None = None
    sides: tuple[int, int] = (0, 0)


def least_sound(scores: np.ndarray, sound: int) -> np.ndarray:
    """Of a fruit's views' `scores`, those of the view that looks least like the class `sound`."""
    return min(scores, key=lambda view: (view.argmax() == sound, view[sound]))


class Method(Protocol):
    """A trained method. Each study's module `inspector` has a `load` that undoes `save`."""

    @property
    def name(self) -> str:
        """What ``--method`` calls it. The names of its files start with this."""

    def examine(self, path: Source) -> Prediction: ...

    def save(self, folder: Path) -> dict: ...
