"""Boxed photos, read into memory."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fruitlib.blueberry.augment import GREY, Boxed
from fruitlib.blueberry.tables import IGNORED, as_arrays, photo_tables
from fruitlib.data.dataset import Dataset
from fruitlib.data.images import Source, decode
from fruitlib.errors import InputError
from fruitlib.imaging import shrink
from fruitlib.parallel import read_each

Rows = Sequence[int] | np.ndarray


def read_boxed(photos: Sequence[Source], boxes: Sequence[np.ndarray], side: int) -> list[Boxed]:
    """Photos and their `boxes` (n, 5), reduced to a longer side of `side`."""
    return read_each(partial(_read, side=side), zip(photos, boxes, strict=True))


def _read(job: tuple[Source, np.ndarray], side: int) -> Boxed:
    photo, boxes = job
    image, (width, height), _ = decode(photo, side, longer=True)
    image = shrink(image, side)
    shares = (boxes / [width, height, width, height, 1]).astype("f4")
    shares[:, :4] = shares[:, :4].clip(0, 1)
    if (shares[:, 2:4] <= shares[:, :2]).any():
        raise InputError(f"{photo}: a box lies outside its {width}×{height} pixels.")
    shares = np.unique(shares, axis=0)  # so that the order in the label file changes no result
    return Boxed(image, shares * np.array([*image.shape[1::-1] * 2, 1], "f4"))


def boxed_photos(data: Dataset, rows: Rows, side: int) -> list[Boxed]:
    """Some photos to learn from, reduced to a longer side of `side`, with their fruit's boxes."""
    return list(map(hide_ignored, scoring_photos(data, rows, side)))


def scoring_photos(data: Dataset, rows: Rows, side: int) -> list[Boxed]:
    """The same photos untouched. Regions to ignore stand among their boxes, as IGNORED."""
    tables = photo_tables(data)
    boxes = as_arrays([tables[row] for row in rows], data.box_classes)
    return read_boxed(list(data.table.photo.iloc[rows]), boxes, side)


def examples(photos: Sequence[Source], boxes: Sequence[np.ndarray], rows: Rows) -> list[Boxed]:
    """Up to forty of some `rows` that show fruit, to judge its size by."""
    rows = [row for row in rows if (boxes[row][:, 4] != IGNORED).any()]
    rows = rows[:: 1 + len(rows) // 40]
    boxed = read_boxed([photos[row] for row in rows], [boxes[row] for row in rows], 352)
    return list(map(hide_ignored, boxed))


def hide_ignored(photo: Boxed) -> Boxed:
    """A photo with its IGNORED regions painted grey, so that they teach nothing. Fruit stays."""
    ignored = photo.boxes[:, 4] == IGNORED
    if not ignored.any():
        return photo
    hidden = np.zeros(photo.image.shape[:2], bool)
    for x0, y0, x1, y1, kind in [*photo.boxes[ignored], *photo.boxes[~ignored]]:
        hidden[round(y0) : round(y1), round(x0) : round(x1)] = kind == IGNORED
    image = photo.image.copy()
    image[hidden] = GREY
    return Boxed(image, photo.boxes[~ignored])


def fruit_sides(photos: Sequence[Boxed], size: int) -> np.ndarray:
    """Each fruit's width and height, (n, 2), once its photo's longer side is `size`."""
    return np.vstack([(b[:, 2:4] - b[:, :2]) * size / max(image.shape) for image, b in photos])


def input_size(photos: Sequence[Boxed]) -> int:
    """A side, from 256 to 768 pixels, at which a detector sees most fruit 26 pixels wide."""
    return 32 * int(np.clip(np.ceil(26 / np.median(fruit_sides(photos, 32))), 8, 24))


def paper_size(size: int) -> int:
    """Three quarters of a `size`, as a multiple of 32. YOLO-BLBE is slow to train."""
    return 32 * round(size * 3 / 4 / 32)
