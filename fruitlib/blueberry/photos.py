"""A data set of boxed photos, read into memory and split three ways."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from fruitlib.blueberry.augment import Boxed
from fruitlib.data.boxes import class_names, read_boxes
from fruitlib.data.checks import plain, some
from fruitlib.data.dataset import Dataset
from fruitlib.data.images import read_each, read_reduced
from fruitlib.data.public import PUBLIC
from fruitlib.data.splits import three_way
from fruitlib.errors import InputError
from fruitlib.imaging import shrink


@dataclass(frozen=True)
class Orchard:
    """A data set's `table`, with a `split` for every row, and its fruit.

    Each photo's `boxes` are (n, 5): x0, y0, x1, y1 as shares of it, and a number into `classes`.
    """

    table: pd.DataFrame
    boxes: list[np.ndarray]
    classes: list[str]
    notes: list[str]

    def rows(self, *splits: str) -> np.ndarray:
        """The photos of some of "train", "val" and "test"."""
        return np.flatnonzero(self.table.split.isin(splits))

    def photos(self, rows: np.ndarray, side: int) -> list[Boxed]:
        """Some photos, reduced to a longer side of `side`, with their boxes in those pixels."""

        def read(row: int) -> Boxed:
            image = shrink(read_reduced(self.table.path[row], side)[0], side)
            return Boxed(image, self.boxes[row] * np.array([*image.shape[1::-1] * 2, 1], "f4"))

        return read_each(read, rows)


def fruit_sides(photos: Sequence[Boxed], size: int) -> np.ndarray:
    """Each fruit's width and height, (n, 2), once its photo's longer side is `size`."""
    return np.vstack([(b[:, 2:4] - b[:, :2]) * size / max(image.shape) for image, b in photos])


def input_size(photos: Sequence[Boxed]) -> int:
    """A side, from 256 to 768 pixels, at which a detector sees most fruit 26 pixels wide."""
    return 32 * int(np.clip(np.ceil(26 / np.median(fruit_sides(photos, 32))), 8, 24))


def read_orchard(data: Dataset, seed: int = 0) -> Orchard:
    """Read a data set's labels, and split it if it is not split yet."""
    table, notes, names = data.table, list(data.notes), _names(data)
    boxes = read_each(lambda file: read_boxes(file, names), table.boxes)
    if not names:
        notes.append("No data.yaml or classes.txt names the classes, so they go by their numbers.")
        names = [str(n) for n in range(int(np.concatenate(boxes)[:, 4].max(initial=0)) + 1)]
    number, merged = pd.factorize(np.array([plain(name) for name in names], object))
    if len(merged) < len(names):
        notes.append(f"Classes of one name are one class: {some(map(repr, names))}.")
    classes = [names[list(number).index(kind)].strip() for kind in range(len(merged))]
    for own in boxes:
        own[:, 4] = number[own[:, 4].astype(int)]

    versions = pd.Series([own.round(3).tobytes() for own in boxes]).groupby(table.digest)
    torn, bare = versions.transform("nunique") > 1, np.array([not len(own) for own in boxes])
    for rows, what in [
        (torn, "are left out, as one image has two sets of boxes"),
        (~torn & (table.boxes == ""), "have no label file, and count as showing no fruit"),
        (~torn & (table.boxes != "") & bare, "have an empty label file, and show no fruit"),
    ]:
        if rows.any():
            notes.append(f"{rows.sum()} photo(s) {what}: {some(table.name[rows])}.")
    if torn.all():
        raise InputError(f"{data.name}: no usable photo is left. {' '.join(notes)}")
    table, boxes = table[~torn].reset_index(drop=True), list(compress(boxes, ~torn))
    counts = np.array([np.bincount(own[:, 4].astype(int), minlength=len(classes)) for own in boxes])
    split, said = three_way(table, counts, seed)
    return Orchard(table.assign(split=split), boxes, classes, notes + said)


def _names(data: Dataset) -> list[str]:
    if not (folders := {Path(file).parent: Path(file) for file in data.table.boxes if file}):
        raise InputError(
            f"{data.name}: no YOLO labels found, and no other format is read. Put a .txt file for "
            "each photo beside it, or in a folder labels/ beside images/."
        )
    if data.origin == "public":
        return list(PUBLIC[data.name].classes)
    first, *others = sorted({tuple(class_names(file)) for file in folders.values()} - {()}) or [()]
    if others:
        raise InputError(
            f"{data.name}: one folder lists the classes {some(first)}, and another "
            f"{some(others[0])}. Keep one list."
        )
    return list(first)
