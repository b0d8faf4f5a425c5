"""All the fruit of many scans, with a table that says where each came from."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from fruitlib.data import Dataset
from fruitlib.data.cubes import CubeLike
from fruitlib.data.names import canonical
from fruitlib.errors import InputError
from fruitlib.pear.correction import Corrected
from fruitlib.pear.fruit import Bands, Fruit, cut_out, find_fruit, overview
from fruitlib.spread import read_each


@dataclass(frozen=True)
class Lot:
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


def gather(
    scans: pd.DataFrame,
    cubes: Iterable[tuple[CubeLike, CubeLike | None, CubeLike | None]],
    background: bool = True,
) -> Lot:
    """Cut out the fruit of each row of `scans`, given its scan, white and dark in `cubes`.

    The first scan sets the bands. Every scan that cannot be used is named, and none is skipped.
    """
    cubes, tried = iter(cubes), []
    for references in cubes:
        tried.append(references)
        with suppress(InputError):  # it is named below, with the others
            bands = Bands.of(Corrected(*references))
            break

    def cut(references: tuple) -> tuple[list[Fruit], float]:
        scan = Corrected(*references)
        return cut_out(scan, overview(scan), bands, background), np.isnan(scan.sample).mean()

    found, masked = zip(*read_each(cut, chain(tried, cubes)), strict=True)
    rows = [
        row | {"place": place}
        for row, own in zip(scans.to_dict("records"), found, strict=True)
        for place in range(len(own))
    ]
    return Lot(list(chain(*found)), pd.DataFrame(rows), bands, background, float(np.mean(masked)))


def read_lot(data: Dataset, background: bool | None = None) -> Lot:
    """The fruit of a data set. Unless told, it has a `background` if most scans show one.

    Where a table boxes the fruit of a scan, each takes the label of the box that it overlaps most,
    and one in no box is left out. Any other fruit takes its scan's label.
    """
    cubes = [(row.path, row.white or None, row.dark or None) for row in data.table.itertuples()]
    if background is None:
        # A dark bruise on a patch of skin passes for a fruit, so each class must show a background.
        some = data.table.groupby("label").head(3)
        shows = pd.Series(
            [bool(find_fruit(overview(Corrected(*cubes[n])))) for n in some.index], some.index
        )
        background = bool(shows.groupby(some.label).mean().min() > 0.5)
    lot = gather(data.table, cubes, background)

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
