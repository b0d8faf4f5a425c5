"""What every label format is read into. Boxes and outlines are two views of these records."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

Size = tuple[float, float]  # width and height
Form = Literal["box", "polygon", "circle", "mask", "line", "point"]


class Shape(NamedTuple):
    """One thing that a labeller drew.

    Attributes
    ----------
    points : ndarray, (n, 2)
        In pixels: the corners of a box or polygon, a circle's centre and a point on its rim, or
        two opposite corners of the rectangle that a `mask` fills.
    instance : hashable or None
        Shapes of one label and one instance are parts of one fruit. None stands alone.
    ignore : bool
        Whether the region is neither fruit nor background.
    mask : callable or None
        Decodes the mask, which would be large to keep.
    box : sequence or None
        x0, y0, x1, y1, where the file states them apart from the points.
    """

    label: str
    form: Form
    points: np.ndarray
    instance: Hashable = None
    ignore: bool = False
    mask: Callable[[], np.ndarray] | None = None
    box: Sequence[float] | None = None

    @property
    def has_area(self) -> bool:
        return self.form not in ("line", "point")

    @property
    def bounds(self) -> np.ndarray:
        """The upright box around it: x0, y0, x1, y1."""
        points = self.points if self.box is None else np.reshape(self.box, (2, 2))
        if self.form == "circle":
            points = points[0] + np.outer([-1, 1], np.hypot(*(points[1] - points[0])))
        return np.concatenate([points.min(axis=0), points.max(axis=0)])


@dataclass(frozen=True, eq=False)
class Annotation:
    """A photo's `shapes`, in the pixels of a picture of `size`, which may be a resized copy.

    `encoding` names that of its file, if it had to be guessed.
    """

    size: Size
    shapes: Sequence[Shape]
    encoding: str = ""


def corners(x0: float, y0: float, x1: float, y1: float, rotation: float = 0) -> np.ndarray:
    """A box's corners, (4, 2), once turned clockwise about its centre by `rotation` degrees."""
    points = np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)
    if not rotation:
        return points
    cos, sin = np.cos(np.radians(rotation)), np.sin(np.radians(rotation))
    centre = points.mean(axis=0)
    return (points - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre


def is_set(flag: object) -> bool:
    """A flag, as tools write it: 1, "1", true or "True"."""
    return str(flag).strip().lower() in ("1", "1.0", "true")
