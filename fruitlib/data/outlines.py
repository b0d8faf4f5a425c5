"""Annotations seen as outlines: a map of the pixels that each kind of defect covers."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from fruitlib.data.formats.labelme import BACKGROUND
from fruitlib.data.shapes import Annotation, Shape
from fruitlib.errors import require_type

LINE = 10  # pixels: the width at which Labelme turns a line into a mask
ANNOTATION = "from the column `annotation` of a data set's table"


def defects(annotation: Annotation | None) -> list[Shape]:
    """The shapes that outline a defect."""
    require_type(annotation, Annotation | None, "An annotation", ANNOTATION)
    shapes = annotation.shapes if annotation else []
    return [s for s in shapes if s.form != "point" and not s.ignore and s.label != BACKGROUND]


def outline_kinds(annotations: Iterable[Annotation | None]) -> list[str]:
    """Name the kinds of defect that are outlined.

    Parameters
    ----------
    annotations : sequence
        The column `annotation` of a data set's table.

    Returns
    -------
    list of str
        Sorted.

    Examples
    --------
    >>> photos = fruitlib.data.load("simulated-walnut").table
    >>> fruitlib.data.outline_kinds(photos.annotation[:6])  # the views of one nut
    ['T-crack']
    """
    require_type(annotations, Iterable, "annotations", ANNOTATION)
    return sorted({shape.label for annotation in annotations for shape in defects(annotation)})


def draw_outlines(
    annotation: Annotation | None, kinds: Sequence[str], size: Sequence[int]
) -> np.ndarray:
    """Draw a photo's outlines as a map of its pixels.

    Parameters
    ----------
    annotation : Annotation or None
        A cell of the column `annotation` of a data set's table.
    kinds : sequence of str
        The kinds to draw, such as those of `outline_kinds`.
    size : (H, W)
        In pixels. The photo may have been resized.

    Returns
    -------
    ndarray of uint8, (H, W)
        0 outside the outlines, and inside one 1 + the place of its name in `kinds`.

    Examples
    --------
    >>> photos = fruitlib.data.load("simulated-walnut").table
    >>> kinds = fruitlib.data.outline_kinds(photos.annotation)
    >>> fruitlib.data.draw_outlines(photos.annotation[1], kinds, (120, 160)).shape
    (120, 160)
    """
    require_type(annotation, Annotation | None, "annotation", ANNOTATION)
    require_type(kinds, Iterable, "kinds", "a sequence of names")
    require_type(size, Iterable, "size", "a height and a width")
    drawn = np.zeros(size[:2], np.uint8)
    numbers = {BACKGROUND: 0} | {kind: number for number, kind in enumerate(kinds, 1)}
    for shape in annotation.shapes if annotation else []:
        if shape.label in numbers and not shape.ignore:
            drawn[_fill(shape, annotation, size)] = numbers[shape.label]
    return drawn


def draw_ignored(annotation: Annotation | None, size: Sequence[int]) -> np.ndarray:
    """The mask (H, W) of the regions that are neither defect nor sound."""
    ignored = np.zeros(size[:2], bool)
    for shape in annotation.shapes if annotation else []:
        if shape.ignore:
            ignored |= _fill(shape, annotation, size)
    return ignored


def _fill(shape: Shape, annotation: Annotation | None, size: Sequence[int]) -> np.ndarray:
    assert annotation is not None
    scale = np.divide((size[1], size[0]), annotation.size)
    points = shape.points * scale
    corners = points.round().astype(np.int32)
    mask: np.ndarray = np.zeros(size[:2], np.uint8)
    match shape.form:
        case "polygon" | "box":
            cv2.fillPoly(mask, [corners], 1)
        case "circle":
            cv2.circle(mask, corners[0], round(np.hypot(*(points[1] - points[0]))), 1, cv2.FILLED)
        case "line":
            cv2.polylines(mask, [corners], False, 1, max(1, round(LINE * scale.mean())))
        case "mask" if shape.mask:
            patch = np.ascontiguousarray(shape.mask(), np.uint8)
            stretch = (points[1] - points[0]) / patch.shape[::-1]
            placing = np.column_stack([np.diag(stretch), points[0] + (stretch - 1) / 2])
            mask = cv2.warpAffine(patch, placing, mask.shape[::-1], flags=cv2.INTER_NEAREST)
    return mask > 0
