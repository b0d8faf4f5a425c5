"""Annotations seen as boxes: one around each fruit, and one around each region to ignore."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fruitlib.data.account import Account
from fruitlib.data.formats.labelme import BACKGROUND
from fruitlib.data.shapes import Annotation, Size

CORNERS = ["x0", "y0", "x1", "y1"]


class Instance(NamedTuple):
    """A fruit, or a region to `ignore`, and its `box`: x0, y0, x1, y1."""

    label: str
    ignore: bool
    box: np.ndarray

    @property
    def has_area(self) -> bool:
        return bool(min(self.box[2:] - self.box[:2]) > 1e-6)


def instances(annotation: Annotation, size: Size) -> list[Instance]:
    """The box around the parts of each instance, clipped to a photo of `size`."""
    parts = defaultdict(list)
    for number, shape in enumerate(annotation.shapes):
        if shape.has_area and shape.label != BACKGROUND:
            instance = number if shape.instance is None else str(shape.instance)
            parts[shape.label, shape.ignore, instance].append(shape.bounds)
    scale, limit = np.tile(np.divide(size, annotation.size), 2), np.tile(size, 2)
    found = []
    for (label, ignore, _), bounds in parts.items():
        box = np.append(np.min(bounds, axis=0)[:2], np.max(bounds, axis=0)[2:])
        found.append(Instance(label, ignore, (box * scale).clip(0, limit)))
    return found


def box_table(table: pd.DataFrame, account: Account) -> pd.DataFrame:
    """A row for each instance: its photo's `name`, its `label`, `ignore` and its CORNERS."""
    rows, slivers, marks = [], [], []
    for photo in table[table.annotation.notna()].drop_duplicates("name").itertuples():
        marks += [photo.path for shape in photo.annotation.shapes if not shape.has_area]
        for one in instances(photo.annotation, (photo.width, photo.height)):
            if one.has_area:
                rows.append((photo.name, one.label, one.ignore, *one.box))
            else:
                slivers.append(photo.path)
    for photos, what in [(slivers, "box(es) without area"), (marks, "point(s) or line(s)")]:
        if photos:
            where = account.names(dict.fromkeys(photos))
            account.notes.append(f"{len(photos):,} {what} are no fruit, and dropped, in: {where}.")
    boxes = pd.DataFrame(rows, columns=["name", "label", "ignore", *CORNERS])
    boxes = boxes.astype({"ignore": bool} | dict.fromkeys(CORNERS, float))
    return boxes.drop_duplicates()  # tools repeat boxes


def drop_conflicting(table: pd.DataFrame, boxes: pd.DataFrame, account: Account) -> pd.DataFrame:
    """Leave out the copies of an image that has two different sets of boxes."""
    copies = table[table.digest.duplicated(keep=False)]
    drawn = boxes[boxes.name.isin(copies.name)].round(0).sort_values(list(boxes.columns))
    versions = {name: str(rows.to_numpy()[:, 1:].tolist()) for name, rows in drawn.groupby("name")}
    version = copies.name.map(lambda name: versions.get(name, ""))
    conflicting = copies[version.groupby(copies.digest).transform("nunique") > 1]
    account.leave_out(conflicting.path, "one image has two sets of boxes")
    return table.drop(conflicting.index)


def box_classes(listed: Sequence[str], labels: pd.Series, numbered: bool) -> tuple[str, ...]:
    """The `listed` classes in their order, and then any other `labels`, sorted."""
    if numbered:
        listed = [str(number) for number in range(1 + max(map(int, labels), default=0))]
    return tuple(dict.fromkeys([*listed, *sorted(set(labels))]))
