"""All the fruit of many scans, with a table that says where each came from."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fruitlib.data import Dataset
from fruitlib.data.cubes import CubeLike
from fruitlib.data.names import canonical
from fruitlib.errors import InputError
from fruitlib.parallel import read_each
from fruitlib.pear.correction import Corrected
from fruitlib.pear.fruit import Bands, Fruit, cut_out, find_fruit, overview


@dataclass(frozen=True)
class Crop:
    """One fruit as an estimator's sample: how it was cut out, and the `digest` of its scan."""

    fruit: Fruit
    bands: Bands
    background: bool
    digest: str

    def picture(self) -> np.ndarray:
        """The fruit in false colour, from a long, a middle and a short band."""
        thirds = np.linspace(len(self.bands.centres) - 1, 0, 7).astype(int)[1::2]
        colours = self.fruit.spectra[..., thirds] * self.fruit.mask[..., None]
        return (255 * colours.clip(0, 1)).astype(np.uint8)


@dataclass(frozen=True)
class Crops:
    """Fruit on common `bands`. For each, `table` has its scan's row and its `place` there.

    `masked` is the share of values that were masked, judged from a few lines a scan.
    """

    fruit: list[Fruit]
    table: pd.DataFrame
    bands: Bands
    background: bool
    masked: float

    def take(self, rows: Iterable[int]) -> list[Fruit]:
        """Some of the fruit."""
        return [self.fruit[row] for row in rows]

    def samples(self) -> list[Crop]:
        """Every fruit, as an estimator takes it."""
        pairs = zip(self.fruit, self.table.digest, strict=True)
        return [Crop(fruit, self.bands, self.background, digest) for fruit, digest in pairs]


def gather(
    scans: pd.DataFrame,
    cubes: Iterable[tuple[CubeLike, CubeLike | None, CubeLike | None]],
    background: bool = True,
    bands: Bands | None = None,
) -> Crops:
    """Cut out the fruit of each row of `scans`, given its scan, white and dark in `cubes`.

    Unless given, the first scan sets the `bands`. Every scan that cannot be used is named.
    """
    cubes, tried = iter(cubes), []
    for references in [] if bands else cubes:
        tried.append(references)
        with suppress(InputError):  # it is named below, with the others
            bands = Bands.of(Corrected(*references))
            break

    def cut(references: tuple) -> tuple[list[Fruit], float]:
        scan = Corrected(*references)
        assert bands is not None  # if no scan had any, the line above has refused this one
        return cut_out(scan, overview(scan), bands, background), np.isnan(scan.sample).mean()

    found, masked = zip(*read_each(cut, chain(tried, cubes)), strict=True)
    rows = [
        row | {"place": place}
        for row, scan_fruit in zip(scans.to_dict("records"), found, strict=True)
        for place in range(len(scan_fruit))
    ]
    assert bands is not None
    return Crops(list(chain(*found)), pd.DataFrame(rows), bands, background, float(np.mean(masked)))


def read_crops(data: Dataset, background: bool | None = None, bands: Bands | None = None) -> Crops:
    """The fruit of a data set. Unless told, it has a `background` if most scans show one.

    Where a table boxes the fruit of a scan, each takes the label of the box that it overlaps most,
    and one in no box is left out. Any other fruit takes its scan's label.
    """
    cubes = [(row.path, row.white or None, row.dark or None) for row in data.table.itertuples()]
    if background is None:
        background = has_background(cubes, data.table.label)
    lot = gather(data.table, cubes, background, bands)

    spelling = {canonical(label): label for label in data.table.label}
    labels = []
    for fruit, row in zip(lot.fruit, lot.table.itertuples(), strict=True):
        if not row.annotation or row.label_files:  # label files outline defects, and not fruit
            labels.append(row.label)
            continue
        boxes = np.array([shape.bounds for shape in row.annotation.shapes])
        sides = np.minimum(boxes[:, 2:], fruit.box[2:]) - np.maximum(boxes[:, :2], fruit.box[:2])
        overlaps = sides.clip(0).prod(axis=1)
        label = row.annotation.shapes[overlaps.argmax()].label
        labels.append(spelling.get(canonical(label), label) if overlaps.any() else None)
    table = lot.table.assign(label=labels).dropna(subset="label")
    return replace(lot, fruit=lot.take(table.index), table=table.reset_index(drop=True))


def has_background(cubes: Sequence[tuple], labels: ArrayLike) -> bool:
    """Whether most of each class's first scans, with their references, show a background.

    Each class must, as a dark bruise on a patch of skin would pass for a fruit.
    """
    classes = pd.Series(np.asarray(labels))
    first = classes.groupby(classes).head(3)
    shows = [bool(find_fruit(overview(Corrected(*cubes[row])))) for row in first.index]
    return bool(pd.Series(shows, first.index).groupby(first).mean().min() > 0.5)
