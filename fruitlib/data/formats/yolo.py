"""YOLO: a text file for each photo, with a line for each fruit."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fruitlib.data.shapes import Annotation, Shape, Size, corners
from fruitlib.data.text import decode_file
from fruitlib.errors import InputError

MAX_CLASSES = 1000  # where no list names them
POLYGON = re.compile(rb"(?m)^\d+([ \t]+[-+.\deE]+){6,}\s*$")


class Classes(NamedTuple):
    """The `names` that the numbers stand for, and how many values of `keypoints` follow a box."""

    names: Sequence[str] = ()
    keypoints: int = 0


def has_polygons(file: Path) -> bool:
    """Whether a text file holds outlines, and not boxes or a caption."""
    return bool(POLYGON.search(file.read_bytes()))


def read(file: Path, size: Size, classes: Classes) -> Annotation:
    """A file's boxes and polygons, on a photo of `size`."""
    shapes = []
    for number, line in enumerate(decode_file(file)[0].splitlines(), 1):
        try:
            if line.strip():
                shapes.append(_shape(line, size, classes))
        except InputError as error:
            raise InputError(
                f"{file}, line {number}: {error} It reads '{line.strip()[:60]}'."
            ) from None
    return Annotation(size, shapes)


def _shape(line: str, size: Size, classes: Classes) -> Shape:
    try:
        number, *values = map(float, line.split())
    except ValueError:
        values = []
    if _is_pose(values, classes.keypoints):
        values = values[:4]
    if len(values) < 4 or len(values) % 2 or not np.isfinite(values).all():
        raise InputError("write a class number, then x, y, width and height, or a polygon.")
    if number not in range(count := len(classes.names) or MAX_CLASSES):
        raise InputError(f"the class must be a whole number from 0 to {count - 1}.")
    if max(values) > 1.5 or min(values) < -0.5:
        raise InputError("the box is in pixels. Divide by the photo's width and height.")
    label = classes.names[int(number)] if classes.names else f"{number:.0f}"
    if len(values) > 4:
        return Shape(label, "polygon", np.reshape(values, (-1, 2)) * size)
    x, y, width, height = values
    box = corners(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return Shape(label, "box", box * size)


def _is_pose(values: Sequence[float], declared: int) -> bool:
    """Whether key points follow the box: as declared, or as x, y and a visibility of 0, 1 or 2."""
    extra = values[4:]
    if declared:
        return len(extra) == declared
    visibility = set(extra[2::3])
    no_polygon = len(extra) % 2 == 1 or 2 in visibility
    return len(extra) % 3 == 0 and visibility <= {0, 1, 2} and no_polygon


def could_be_pose(polygon: np.ndarray) -> bool:
    """Whether a polygon, in shares, reads better as a box with key points that lie within it."""
    centre, sides, *keypoints = polygon
    shown = [point for point in keypoints if point.any()]
    *inside, sides_inside = (np.abs(np.array([*shown, sides]) - centre) <= 0.55 * sides).all(axis=1)
    return all(inside) and not sides_inside
