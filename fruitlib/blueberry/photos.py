"""A data set of boxed photos, read into memory and split three ways."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from fruitlib.blueberry.augment import Boxed
from fruitlib.data.boxes import read_labels, require_boxes
from fruitlib.data.checks import some
from fruitlib.data.dataset import Dataset
from fruitlib.data.images import read_shrunk
from fruitlib.data.public import PUBLIC
from fruitlib.data.splits import three_way
from fruitlib.errors import InputError
from fruitlib.spread import read_each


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

    def counts(self) -> pd.DataFrame:
        """Each split's photos, and its boxes of each class."""
        names = ["photos", *(f"boxes: {name}" for name in self.classes)]
        each = pd.DataFrame(
            np.c_[np.ones(len(self.boxes), int), _by_class(self.boxes, self.classes)]
        )
        sums = each.groupby(self.table.split).sum().loc[["train", "val", "test"]]
        return sums.T.set_axis(names).rename_axis(columns=None)

    def photos(self, rows: np.ndarray, side: int) -> list[Boxed]:
        """Some photos, reduced to a longer side of `side`, with their boxes in those pixels."""
        images = read_each(partial(read_shrunk, side=side), self.table.photo[rows])
        return [
            Boxed(image, self.boxes[row] * np.array([*image.shape[1::-1] * 2, 1], "f4"))
            for row, image in zip(rows, images, strict=True)
        ]


def _by_class(boxes: Sequence[np.ndarray], classes: Sequence[str]) -> np.ndarray:
    return np.array([np.bincount(own[:, 4].astype(int), minlength=len(classes)) for own in boxes])


def fruit_sides(photos: Sequence[Boxed], size: int) -> np.ndarray:
    """Each fruit's width and height, (n, 2), once its photo's longer side is `size`."""
    return np.vstack([(b[:, 2:4] - b[:, :2]) * size / max(image.shape) for image, b in photos])


def input_size(photos: Sequence[Boxed]) -> int:
    """A side, from 256 to 768 pixels, at which a detector sees most fruit 26 pixels wide."""
    return 32 * int(np.clip(np.ceil(26 / np.median(fruit_sides(photos, 32))), 8, 24))


def read_orchard(data: Dataset, seed: int = 0) -> Orchard:
    """Read a data set's labels, and split it if it is not split yet."""
    table = data.table
    require_boxes(data.name, table)
    names = PUBLIC[data.name].classes if data.origin == "public" else ()
    boxes, classes, said = read_labels(table, names)
    notes = [*data.notes, *said]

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
    split, said = three_way(table, _by_class(boxes, classes), seed)
    return Orchard(table.assign(split=split), boxes, classes, notes + said)
