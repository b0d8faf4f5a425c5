"""Masks: a picture for each photo, which is black wherever there is no defect."""

from functools import partial
from pathlib import Path

import numpy as np
from PIL import ImageOps

from fruitlib.data.photo_formats import open_photo
from fruitlib.data.shapes import Annotation, Shape, Size

LABEL = "defect"


def read(file: Path, _size: Size) -> Annotation:
    """A mask as one shape, or as none if it is all black."""
    mask = _pixels(file)
    height, width = mask.shape
    frame = np.array([[0, 0], [width, height]], float)
    shape = Shape(LABEL, "mask", frame, mask=partial(_pixels, file))
    return Annotation((width, height), [shape] if mask.any() else [])


def _pixels(file: Path) -> np.ndarray:
    # The stored values count, not the colours shown: a defect may be 1 in 255, or in a palette.
    with open_photo(file) as image:
        lossy = image.format == "JPEG"
        values = np.atleast_3d(np.asarray(ImageOps.exif_transpose(image)))
        colours = values[..., :-1] if "A" in image.getbands() else values
    return colours.max(axis=2) > (colours.max() // 2 if lossy else 0)
