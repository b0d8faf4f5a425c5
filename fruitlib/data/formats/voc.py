"""Pascal VOC: an XML file for each photo, with an `object` for each fruit."""

from pathlib import Path

import numpy as np
from lxml import etree

from fruitlib.data.shapes import Annotation, Shape, Size, corners, is_set
from fruitlib.data.text import decode_file
from fruitlib.errors import InputError

EDGES = ("xmin", "ymin", "xmax", "ymax")


def is_voc(file: Path) -> bool:
    """Whether an XML file holds labels. Cameras and editors write XML too."""
    return b"<annotation" in file.read_bytes().replace(b"\0", b"")  # UTF-16 pads with zeros


def refuse_cvat(file: Path) -> None:
    """Refuse CVAT's own XML, which looks much like VOC's."""
    if b"<annotations>" in file.read_bytes()[:1000]:
        raise InputError(f"{file}: this is CVAT's own format. Export Pascal VOC, COCO or YOLO.")


def read(file: Path, size: Size) -> Annotation:
    """A file's boxes. One that states no size was drawn on the photo, of `size`."""
    refuse_cvat(file)
    content = file.read_bytes()
    declared = b"encoding=" in content[:100].replace(b"\0", b"")
    text, encoding = (content, "") if declared else decode_file(file)
    root = etree.fromstring(text)
    width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))

    objects = root.findall("object")
    edges = [[one.findtext(f"bndbox/{edge}", "").strip() for edge in EDGES] for one in objects]
    boxes = np.array(edges, float).reshape(-1, 4)
    # VOC counts whole pixels from 1, and includes both ends. CVAT writes fractions, from 0.
    if np.char.isdecimal(np.array(edges, str)).all() and (boxes > 0).all():
        boxes[:, :2] -= boxes[:, 2:] > boxes[:, :2]  # a sliver stays one

    shapes = []
    for one, box in zip(objects, boxes, strict=True):
        rotation = float(one.findtext("attributes/attribute[name='rotation']/value") or 0)
        points = corners(*box, rotation=rotation)  # type: ignore[misc]
        difficult = is_set(one.findtext("difficult"))
        shapes.append(Shape(one.findtext("name", ""), "box", points, ignore=difficult))
    return Annotation((width, height) if width and height else size, shapes, encoding)
