"""YOLO labels: a text file for each photo, with a line for each fruit."""

import re
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import yaml

from fruitlib.data.checks import some
from fruitlib.data.text import read_text
from fruitlib.errors import InputError
from fruitlib.files import is_clutter

NAME_FILES = ("data.yaml", "*.yaml", "*.yml", "classes.txt", "obj.names")  # the first wins


def class_names(files: Iterable[str]) -> list[str]:
    """The one list of classes that goes with some label files; empty if there is none."""
    folders = {Path(file).parent: Path(file) for file in files if file.endswith(".txt")}
    first, *others = sorted({tuple(_names_near(file)) for file in folders.values()} - {()}) or [()]
    if others:
        raise InputError(
            f"One folder of labels lists the classes {some(first)}, and another "
            f"{some(others[0])}. Keep one list."
        )
    return list(first)


def _names_near(labels: Path) -> list[str]:
    """The names in the nearest of the NAME_FILES, in a label file's folder or the two above."""
    for folder, pattern in product(labels.parents[:3], NAME_FILES):
        for file in sorted(folder.glob(pattern)):
            text = "" if is_clutter(file.name) else read_text(file)
            if "*" not in pattern and file.suffix != ".yaml":
                return [line.strip() for line in text.strip().splitlines()]
            if re.search(r"(?m)^names *:", text):
                return _names_in_yaml(file, text)
    return []


def _names_in_yaml(file: Path, text: str) -> list[str]:
    try:
        content = yaml.load(text, yaml.BaseLoader)  # a class called "no" or "1.0" stays text
        names = content["names"]
        if "kpt_shape" in content:
            raise InputError(f"{file}: these labels hold key points. Export plain boxes.")
        if isinstance(names, dict):
            names = [names[str(number)] for number in range(len(names))]
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            return names
    except (yaml.YAMLError, KeyError):
        pass
    raise InputError(f"{file}: 'names' must list the classes, from number 0 on.")


def read_boxes(path: str | Path, names: Sequence[str] = ()) -> np.ndarray:
    """A label file's boxes, (n, 5): x0, y0, x1, y1 as shares of the photo, and the class's number.

    A polygon gives the box around it. Without a `path` the photo shows no fruit.
    """
    boxes = []
    for number, line in enumerate(read_text(Path(path)).splitlines() if path else [], 1):
        if line.strip():
            try:
                boxes.append(_box(line, len(names) or 1000))
            except InputError as error:
                raise InputError(
                    f"{path}, line {number}: {error} It reads '{line.strip()[:60]}'."
                ) from None
    return np.array(boxes, "f4").reshape(-1, 5)


def _box(line: str, classes: int) -> list[float]:
    try:
        kind, *values = map(float, line.split())
    except ValueError:
        values = []
    if len(values) < 4 or len(values) % 2 or not np.isfinite(values).all():
        raise InputError("write a class number, then x, y, width and height, or a polygon.")
    if kind not in range(classes):
        raise InputError(f"the class must be a whole number from 0 to {classes - 1}.")
    if np.abs(np.subtract(values, 0.5)).max() > 1:
        raise InputError("the box is in pixels. Divide by the photo's width and height.")
    points = np.reshape(values, (-1, 2))
    if len(points) == 2:
        points = points[0] + np.outer([-0.5, 0.5], points[1])
    low, high = points.min(axis=0).clip(0, 1), points.max(axis=0).clip(0, 1)
    if (high <= low).any():
        raise InputError("the box has no area inside the photo. Correct or remove it.")
    return [*low, *high, kind]
