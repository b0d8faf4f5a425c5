"""Boxed photos, read into memory."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fruitlib.blueberry.augment import GREY, Boxed, move
from fruitlib.blueberry.scale import widths
from fruitlib.blueberry.tables import IGNORED, as_arrays, photo_tables
from fruitlib.data.dataset import Dataset
from fruitlib.data.images import Source, decode
from fruitlib.errors import InputError
from fruitlib.imaging import shrink
from fruitlib.parallel import read_each

Rows = Sequence[int] | np.ndarray
HELD = 1.25  # photos to learn from are held so much larger, since training also zooms in
PIXELS, LEAST_PIXELS = 2e8, 320**2  # that are held of all those photos, and of each


def read_boxed(photos: Sequence[Source], boxes: Sequence[np.ndarray], side: int) -> list[Boxed]:
    """Photos and their `boxes` (n, 5), reduced to a longer side of `side`."""
    return read_each(partial(_read, side=side), zip(photos, boxes, strict=True))


def _read(job: tuple[Source, np.ndarray], side: int, enlarge: bool = False) -> Boxed:
    photo, boxes = job
    image, (width, height), _ = decode(photo, side, longer=True)
    image = shrink(image, side, enlarge)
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


def longer_sides(photos: Sequence[Source]) -> list[int]:
    return read_each(_longer_side, photos)


def _longer_side(photo: Source) -> int:
    return max(decode(photo, 1)[1])


def fruit_widths(boxes: Sequence[np.ndarray]) -> np.ndarray:
    """The median width of each photo's fruit, or NaN."""
    each = [widths(photo_boxes[photo_boxes[:, 4] != IGNORED]) for photo_boxes in boxes]
    return np.array([np.median(fruit) if len(fruit) else np.nan for fruit in each])


def training_photos(
    photos: Sequence[Source], boxes: Sequence[np.ndarray], sides: np.ndarray, seed: int
) -> list[Boxed]:
    """Photos with HELD times some longer `sides`. Of those past their share of PIXELS, crops."""
    read = partial(_read_crops, pixels=max(PIXELS / len(photos), LEAST_PIXELS), seed=seed)
    jobs = zip(photos, boxes, np.round(HELD * sides).astype(int).tolist(), strict=True)
    return [crop for crops in read_each(read, jobs) for crop in crops]


def _read_crops(job: tuple[Source, np.ndarray, int], pixels: float, seed: int) -> list[Boxed]:
    photo = hide_ignored(_read(job[:2], job[2], enlarge=True))
    sides = np.array(photo.image.shape[1::-1])
    if sides.prod() <= pixels:
        return [photo]
    count = int(np.ceil(pixels / 512**2))
    frame = np.minimum(sides, int(np.sqrt(pixels / count)))
    rng, crops = np.random.default_rng([seed, photo.image[::9, ::9].sum()]), []
    for _ in range(count):
        corner = rng.uniform(0, sides - frame)
        if len(photo.boxes) and rng.random() < 0.7:  # anywhere would seldom meet sparse fruit
            x0, y0, x1, y1, _ = rng.choice(photo.boxes)
            corner = np.array([x0 + x1, y0 + y1]) / 2 - frame * rng.uniform(0.1, 0.9, 2)
        corner = corner.clip(0, sides - frame).round()
        crops.append(move(photo, np.column_stack([np.eye(2), -corner]), *frame))
    return crops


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


def fruit_sides(photos: Sequence[Boxed]) -> np.ndarray:
    """Each fruit's width and height, (n, 2)."""
    return np.vstack([boxes[:, 2:4] - boxes[:, :2] for _, boxes in photos])
