"""Masks: a picture for each photo, which is black wherever there is no defect."""

import re
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from fruitlib.data.shapes import Annotation, Shape, Size

LABEL = "defect"
ENDING = re.compile(r"[ ._-](masks?|gt|labels?|seg)$", re.I)  # as in x_mask.png, the mask of x


def read(file: Path, _size: Size) -> Annotation:
    """A mask as one shape, or as none if it is all black."""
    mask = _pixels(file)
    height, width = mask.shape
    frame = np.array([[0, 0], [width, height]], float)
    shape = Shape(LABEL, "mask", frame, mask=partial(_pixels, file))
    return Annotation((width, height), [shape] if mask.any() else [])


def _pixels(file: Path) -> np.ndarray:
    # The stored values count, not the colours shown: a defect may be 1 in 255, or in a palette.
    with Image.open(file) as image:
        lossy = image.format == "JPEG"
        values = np.atleast_3d(np.asarray(ImageOps.exif_transpose(image)))
        colours = values[..., :-1] if "A" in image.getbands() else values
    return colours.max(axis=2) > (colours.max() // 2 if lossy else 0)
