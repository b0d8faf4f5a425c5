"""Boxes around fruit: pairing photos with their label files, and reading those in any format."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lxml import etree

from fruitlib.data import coco, yolo
from fruitlib.data.checks import plain, some
from fruitlib.data.outlines import is_labelme
from fruitlib.data.text import read_text, read_users_json
from fruitlib.errors import InputError
from fruitlib.spread import read_each

LABEL_SUFFIXES = (".txt", ".xml", ".json")  # the first wins
LABEL_FOLDERS = ("labels", "Labels", "annotations", "Annotations")
PHOTO_FOLDERS = ("images", "jpegimages")


class Drawn(NamedTuple):
    """Named boxes, x0, y0, x1, y1 in the pixels of a picture whose width and height may be 0."""

    size: tuple[float, float]
    boxes: Sequence[tuple[str, Sequence[float]]]


def label_file(photo: Path) -> Path | None:
    """A photo's own label file: in a folder of labels in place of its images', or beside it."""
    parts = photo.parts
    depths = [depth for depth, part in enumerate(parts) if part.lower() in PHOTO_FOLDERS][-1:]
    places = [Path(*parts[:n], name, *parts[n + 1 :]) for n in depths for name in LABEL_FOLDERS]
    files = (p.with_suffix(end) for end in LABEL_SUFFIXES for p in [*places, photo])
    return next((file for file in files if file.is_file() and holds_labels(file)), None)


def holds_labels(file: Path) -> bool:
    """Whether a file is one photo's labels. Cameras and editors write XML and JSON too."""
    if file.suffix == ".xml":
        return "<annotation" in read_text(file)
    return is_labelme(file) if file.suffix == ".json" else file.suffix == ".txt"


def format_of(file: Path) -> str:
    """The name of a label file's format."""
    if file.suffix.lower() == ".json":
        return "Labelme" if is_labelme(file) else "COCO"
    return "Pascal VOC" if file.suffix.lower() == ".xml" else "YOLO"


def formats(files: Iterable[str]) -> set[str]:
    """The formats of some label files. Empty paths are skipped."""
    return {format_of(Path(file)) for file in set(files) if file}


def require_boxes(name: str, table: pd.DataFrame) -> None:
    """Refuse a data set without any label file."""
    if not any(table.boxes):
        raise InputError(
            f"{name}: no boxes found. Give it YOLO, Pascal VOC, COCO or Labelme labels."
        )


def _voc(path: Path) -> Drawn:
    root = etree.fromstring(path.read_bytes())
    if root.find("image") is not None:
        raise InputError(f"{path}: this is CVAT's own format. Export Pascal VOC, COCO or YOLO.")
    width, height = (float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    corners = [f"bndbox/{name}" for name in ("xmin", "ymin", "xmax", "ymax")]
    return Drawn((width, height), [
        (own.findtext("name", ""), [float(own.findtext(corner, "")) for corner in corners])
        for own in root.findall("object")
    ])  # fmt: skip


def _labelme(path: Path) -> Drawn:
    file, boxes = read_users_json(path), []
    for shape in file["shapes"]:
        points = np.array(shape["points"], float)
        if shape.get("shape_type") == "circle":
            points = points[0] + np.outer([-1, 1], np.hypot(*(points[1] - points[0])))
        boxes.append((shape["label"], [*points.min(axis=0), *points.max(axis=0)]))
    return Drawn((file["imageWidth"], file["imageHeight"]), boxes)


def _as_shares(drawn: Drawn, photo: Any) -> Iterator[tuple[str, np.ndarray]]:
    width, height = drawn.size if all(drawn.size) else (photo.width, photo.height)
    if drawn.boxes and not np.isclose(height * photo.width, width * photo.height, rtol=0.02):
        raise InputError(
            f"{photo.boxes}: drawn on a picture of {width:g}×{height:g}, but {photo.path} is "
            f"{photo.width}×{photo.height}. Box the upright, uncropped photo."
        )
    for number, (name, corners) in enumerate(drawn.boxes, 1):
        points = np.reshape(corners, (2, 2)) / (width, height)
        box = np.append(points.min(axis=0), points.max(axis=0)).clip(0, 1)
        if not name.strip() or not (box[2:] > box[:2]).all() or np.abs(points - 0.5).max() > 1:
            raise InputError(
                f"{photo.boxes}: box {number} of {Path(photo.path).name} has no class, or does not "
                "lie within the photo. Correct or remove it."
            )
        yield name, box


def read_labels(
    table: pd.DataFrame, names: Sequence[str] = ()
) -> tuple[list[np.ndarray], list[str], list[str]]:
    """Each photo's boxes, the classes, and notes. `names` replace those of a YOLO set's own list.

    A photo's boxes are (n, 5): x0, y0, x1, y1 as shares of it, and a number into the classes.
    """
    names, notes = list(names or yolo.class_names(table.boxes)), []
    known, open_coco = cache(format_of), cache(coco.Labels)  # many photos share a COCO file
    for file in map(Path, set(table.boxes)):  # once, before the threads all ask for it
        if known(file) == "COCO":
            open_coco(file)

    def read(photo: Any) -> list[tuple[str, np.ndarray]]:
        path = Path(photo.boxes)
        if known(path) == "YOLO":
            boxes = yolo.read_boxes(photo.boxes, names)
            return [(names[int(own[4])] if names else f"{own[4]:.0f}", own[:4]) for own in boxes]
        try:
            if known(path) == "COCO":
                drawn = Drawn(*open_coco(path).of(Path(photo.path)))
            else:
                drawn = {"Pascal VOC": _voc, "Labelme": _labelme}[known(path)](path)
            return list(_as_shares(drawn, photo))
        except InputError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError, SyntaxError) as error:
            raise InputError(
                f"{path}: not a whole Pascal VOC, COCO or Labelme file. Save it again."
            ) from error

    named = read_each(read, table.itertuples(), scheduler="")
    met = sorted({name for own in named for name, _ in own} - set(names))
    if not names and table.boxes.str.endswith(".txt").any():
        notes.append("No data.yaml or classes.txt names the classes, so they go by their numbers.")
        names = [str(n) for n in range(1 + max(map(int, filter(str.isdecimal, met)), default=0))]
    uses, spellings = Counter(name for own in named for name, _ in own), dict[str, list[str]]()
    for name in dict.fromkeys([*names, *met]):
        spellings.setdefault(plain(name), []).append(name)
    classes = [max(own, key=uses.__getitem__).strip() for own in spellings.values()]
    for own, name in zip(spellings.values(), classes, strict=True):
        if own[1:]:
            notes.append(f"{some(map(repr, own))} are one class, {name!r}.")
    number = {name: kind for kind, own in enumerate(spellings.values()) for name in own}
    rows = ([[*box, number[name]] for name, box in own] for own in named)
    # Tools repeat boxes.
    boxes = [np.unique(np.array(own, "f4").reshape(-1, 5), axis=0) for own in rows]

    return boxes, classes, notes
