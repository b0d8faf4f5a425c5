"""A data set's boxed photos, read into memory."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from fruitlib.blueberry.augment import GREY, Boxed
from fruitlib.data.boxes import CORNERS
from fruitlib.data.dataset import Dataset
from fruitlib.data.images import read_shrunk
from fruitlib.parallel import read_each

IGNORED = -1  # the class of a region that is neither fruit nor background


def boxed_photos(data: Dataset, rows: Sequence[int] | np.ndarray, side: int) -> list[Boxed]:
    """Some photos to learn from, reduced to a longer side of `side`, with their fruit's boxes."""
    return list(map(hide_ignored, scoring_photos(data, rows, side)))


def scoring_photos(data: Dataset, rows: Sequence[int] | np.ndarray, side: int) -> list[Boxed]:
    """The same photos untouched. Regions to ignore stand among their boxes, as IGNORED."""
    columns = [*CORNERS, "kind"]
    fruit = data.boxes.assign(kind=data.boxes.label.map(data.box_classes.index))
    found = pd.concat([fruit, data.ignored.assign(kind=IGNORED)])
    by_photo = {name: boxes.to_numpy(float) for name, boxes in found.groupby("name")[columns]}
    photos = data.table.iloc[rows]
    images = read_each(partial(read_shrunk, side=side), photos.photo)
    boxed = []
    for photo, image in zip(photos.itertuples(), images, strict=True):
        boxes = by_photo.get(photo.name, np.zeros((0, 5)))
        shares = (boxes / [photo.width, photo.height, photo.width, photo.height, 1]).astype("f4")
        shares = np.unique(shares, axis=0)  # so that the order in the label file changes no result
        boxed.append(Boxed(image, shares * np.array([*image.shape[1::-1] * 2, 1], "f4")))
    return boxed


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
