"""Labelme: a JSON file for each photo, with shapes of several forms."""

import base64
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from fruitlib.data.shapes import Annotation, Form, Shape, Size, corners, is_set
from fruitlib.data.text import decode_file
from fruitlib.errors import InputError
from fruitlib.files import write_json

IGNORE, BACKGROUND = "__ignore__", "_background_"
FORMS: dict[str, Form] = {
    "polygon": "polygon", "oriented_rectangle": "polygon", "rotation": "polygon",
    "quadrilateral": "polygon", "rectangle": "box", "circle": "circle", "mask": "mask",
    "line": "line", "linestrip": "line", "point": "point", "points": "point",
}  # fmt: skip


def is_labelme(file: Path) -> bool:
    """Whether a JSON file is Labelme's. Cameras write JSON beside photos too."""
    return b'"shapes"' in file.read_bytes().replace(b"\0", b"")  # UTF-16 pads with zeros


def read(file: Path, size: Size) -> Annotation:
    """A file's shapes. One that states no size was drawn on the photo, of `size`."""
    text, encoding = decode_file(file)
    content = json.loads(text)
    width, height = content.get("imageWidth"), content.get("imageHeight")
    shapes = [_shape(drawn, file) for drawn in content["shapes"]]
    return Annotation((width, height) if width and height else size, shapes, encoding)


def _shape(drawn: dict, file: Path) -> Shape:
    if (name := drawn.get("shape_type") or "polygon") not in FORMS:
        raise InputError(f"{file}: a '{name}' is not one of Labelme's shapes. Draw a polygon.")
    label, form, mask = str(drawn["label"]), FORMS[name], None
    points = np.array(drawn["points"], float).reshape(-1, 2)
    if form == "box":
        points = corners(*points.min(axis=0), *points.max(axis=0))
    if form == "mask":
        points[1] += 1  # Labelme names the last pixel
        mask = partial(_decode_mask, base64.b64decode(drawn["mask"]), file)
    ignore = label == IGNORE or is_set(drawn.get("difficult"))
    return Shape(label, form, points, drawn.get("group_id"), ignore, mask)


def _decode_mask(png: bytes, file: Path) -> np.ndarray:
    patch = cv2.imdecode(np.frombuffer(png or b"\0", np.uint8), cv2.IMREAD_GRAYSCALE)
    if patch is None:
        raise InputError(f"{file}: a mask in it is damaged. Save it again.")
    return patch > 0


def write_outlines(photo: Path, drawn: np.ndarray, kinds: Sequence[str]) -> Path:
    """Save a map like that of `draw_outlines` beside a photo, exactly, as Labelme masks."""
    shapes = []
    for number in np.unique(drawn[drawn > 0]):
        mask = (drawn == number).view(np.uint8)
        x, y, width, height = cv2.boundingRect(mask)
        _, png = cv2.imencode(".png", mask[y : y + height, x : x + width] * 255)
        shapes.append({
            "label": kinds[number - 1],
            "shape_type": "mask",
            "points": [[x, y], [x + width - 1, y + height - 1]],
            "mask": base64.b64encode(png.tobytes()).decode(),
        })  # fmt: skip
    path = photo.with_suffix(".json")
    picture = {"imagePath": photo.name, "imageHeight": len(drawn), "imageWidth": drawn.shape[1]}
    write_json(path, {"shapes": shapes, "imageData": None, **picture})
    return path
