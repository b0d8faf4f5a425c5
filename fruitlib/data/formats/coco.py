"""COCO: one JSON file for many photos, which names each by the end of its path."""

import json
from collections import defaultdict
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np
from faster_coco_eval.core import mask as rle

from fruitlib.data.names import canonical, closest, shared_end
from fruitlib.data.shapes import Annotation, Shape, Size, corners, is_set
from fruitlib.data.text import decode_file
from fruitlib.errors import InputError

CROWD = 4  # times the area of a large fruit, from which a brushed mask is a true crowd


def is_coco(file: Path) -> bool:
    """Whether a JSON file holds COCO labels."""
    content = file.read_bytes().replace(b"\0", b"")  # UTF-16 pads with zeros
    return b'"categories"' in content and b'"annotations"' in content


class Coco:
    """The content of one COCO file.

    Attributes
    ----------
    images : dict
        The entries of the photos, by their canonical file names.
    orphans : int
        The annotations whose image is not listed.
    """

    def __init__(self, file: Path) -> None:
        self.file = file
        text, self.encoding = decode_file(file)
        try:
            self._index(json.loads(text))
        except InputError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{file}: not a whole COCO file. Export it again.") from error

    def _index(self, content: dict) -> None:
        self.categories = self._by_id(content["categories"], "name")
        images = self._by_id(content["images"], "file_name")
        self.images = defaultdict[str, list[dict]](list)
        for image in images.values():
            self.images[canonical(PureWindowsPath(image["file_name"]).name)].append(image)
        annotations = content["annotations"]
        self.annotations = defaultdict[str, list[dict]](list)
        for annotation in annotations:
            self.annotations[str(annotation["image_id"])].append(annotation)
        self.orphans = sum(len(self.annotations[key]) for key in self.annotations.keys() - images)
        self.outlined = any(annotation.get("segmentation") for annotation in annotations)

        boxed = [annotation for annotation in annotations if annotation.get("bbox")]
        boxes = np.array([annotation["bbox"] for annotation in boxed], float).reshape(len(boxed), 4)
        self.in_shares = bool(boxed) and (boxes[:, :2] + boxes[:, 2:]).max() < 1.5
        single = np.array([not is_set(annotation.get("iscrowd")) for annotation in boxed], bool)
        areas = boxes[single, 2:].prod(axis=1)
        self.all_crowds = not single.any()
        self.crowd_area = CROWD * np.percentile(areas, 95) if len(areas) else np.inf

    def _by_id(self, entries: list[dict], name: str) -> dict[str, dict]:
        found = dict[str, dict]()
        for entry in entries:
            first = found.setdefault(str(entry["id"]), entry)
            if first[name] != entry[name]:
                raise InputError(
                    f"{self.file}: '{first[name]}' and '{entry[name]}' both have the id "
                    f"{entry['id']}, so their labels cannot be told apart. Export it again."
                )
        return found

    def read(self, photo: Path, size: Size) -> Annotation:
        """A photo's shapes. If its entry states no size, they were drawn on one of `size`."""
        if not (entries := self.images.get(canonical(photo.name))):
            raise InputError(f"{self.file}: does not list {photo.name}. Correct the table.")
        image = closest(entries, lambda entry: shared_end(entry["file_name"], photo))
        if image is None:
            raise InputError(f"{self.file}: lists '{photo.name}' twice. Keep one entry.")
        if image.get("width") and image.get("height"):
            size = float(image["width"]), float(image["height"])
        shapes = []
        for instance, annotation in enumerate(self.annotations[str(image["id"])]):
            shapes += self._shapes(annotation, instance, size)
        return Annotation(size, shapes, self.encoding)

    def _shapes(self, annotation: dict, instance: int, size: Size) -> list[Shape]:
        label = str(self.categories[str(annotation["category_id"])]["name"])
        shape = partial(Shape, label, instance=instance, ignore=self._is_crowd(annotation))
        scale, outline = size if self.in_shares else (1, 1), annotation.get("segmentation") or []
        box = None
        if annotation.get("bbox"):
            x, y, width, height = np.array(annotation["bbox"], float) * np.tile(scale, 2)
            box = x, y, x + width, y + height
        if isinstance(outline, dict):
            encoded = _compressed(outline)
            x, y, width, height = rle.toBbox(encoded)
            frame, mask = np.array([[0, 0], size], float), partial(rle.decode, encoded)
            return [shape("mask", frame, mask=mask, box=box or (x, y, x + width, y + height))]
        polygons = [np.array(part, float).reshape(-1, 2) for part in outline if len(part) >= 6]
        if polygons:
            scale = scale if np.max(np.concatenate(polygons)) < 1.5 else (1, 1)
            return [shape("polygon", points * scale, box=box) for points in polygons]
        if box is None:
            raise ValueError("an annotation has neither a box nor an outline")
        rotation = float((annotation.get("attributes") or {}).get("rotation") or 0)  # CVAT's
        return [shape("box", corners(*box, rotation))]

    def _is_crowd(self, annotation: dict) -> bool:
        """CVAT sets `iscrowd` on every brushed mask, so there only the size tells a crowd."""
        if not is_set(annotation.get("iscrowd")):
            return is_set(annotation.get("ignore"))
        brushed = isinstance(annotation.get("segmentation"), dict)
        if not (brushed and ("attributes" in annotation or self.all_crowds)):
            return True
        return bool(
            np.prod(np.array(annotation.get("bbox") or [0] * 4, float)[2:]) > self.crowd_area
        )


def _compressed(outline: dict) -> dict:
    """A run-length mask in the form that can be decoded."""
    if not isinstance(outline["counts"], list):
        return outline
    if sum(outline["counts"]) != np.prod(outline["size"]):
        raise ValueError("the runs of a mask do not fill it")
    return rle.frPyObjects(outline, *outline["size"])
