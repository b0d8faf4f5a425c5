"""The table that ``fruitlib predict`` writes, once corrected: a row for each photo or fruit."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from fruitlib.data.account import Account
from fruitlib.data.boxes import CORNERS
from fruitlib.data.names import canonical
from fruitlib.data.shapes import Shape, corners
from fruitlib.errors import InputError


def locate(index: Path, table: pd.DataFrame, account: Account) -> pd.Series:
    """The absolute paths of a table's files, which start wherever ``predict`` was run.

    That is taken to be the table's folder or the working folder, or else one above the table.
    """
    listed = [path for path in table.path.unique() if not Path(path).is_absolute()]
    likely = list(dict.fromkeys([index.parent, Path.cwd()]))

    def count(start: Path) -> int:
        return sum((start / path).exists() for path in listed)

    starts = {start: count(start) for start in [*likely, *index.parent.parents]}
    start = max(starts, key=starts.__getitem__)
    rivals = [one for one in likely if starts[one] == starts[start] > 0]
    if len({(one / listed[0]).resolve() for one in rivals}) > 1:
        raise InputError(
            f"{index}: its files, such as {listed[0]}, are both in {rivals[0]} and in {rivals[1]}. "
            "Put the table in the folder where `fruitlib predict` was run, and work from there."
        )
    if start != index.parent:
        account.notes.append(f"The paths in {index.name} are taken to start at {start}.")
        account.root = start
    return table.path.map(lambda path: os.path.normpath(start / path))


def by_file(
    index: Path, table: pd.DataFrame, account: Account, cubes: bool, boxes: bool
) -> pd.DataFrame:
    """The rows that were graded, as one for each file, with the `shapes` of its fruit."""
    if any(Path(path).is_dir() for path in table.path) and not any(table.x0):
        raise InputError(
            f"{index} grades whole folders, so it does not say what each photo shows. "
            "Run `fruitlib predict` without --by-folder, and correct that table."
        )
    boxed = (table[CORNERS] != "").any(axis=1)
    failed = (table.error != "") & (table.label == "") & ~boxed
    unknown = (table.decision == "unknown") & (table.label == "")
    graded = table.path.isin(table.path[~failed & ~unknown])
    account.leave_out(
        table.path[failed & ~graded], f"{index.name} gives them an error, and no label"
    )
    account.leave_out(table.path[unknown & ~graded], f"{index.name} calls them unknown")
    if not (cubes or boxes):
        if boxed.any() and not any(table.diameter + table.decision):
            raise InputError(
                f"{index} holds a detector's boxes, which only a detector learns from."
            )
        boxed &= table.path.duplicated(keep=False)  # a photo of one fruit is taken whole
        table = table.assign(**{corner: table[corner].where(boxed, "") for corner in CORNERS})
    table, boxed = table[~failed & ~unknown], boxed[~failed & ~unknown]
    if not boxed.any():
        return table

    # A scan that was not graded can be given a label by hand, but hardly a box.
    whole = (not boxes) & ~boxed & ~table.path.duplicated(keep=False)
    fruit = {path: list[Shape]() for path in table.path}
    for row in table[(boxed | (table.label != "")) & ~whole].itertuples():
        fruit[row.path].append(_shape(index, row))
    files = table.drop_duplicates("path")
    shapes = files.path.map(fruit.__getitem__)
    if boxes:
        return files.assign(label="", shapes=shapes)
    labels = table[table.label != ""].groupby("path").label.agg(_commonest)
    # A scan's fruit are found again, and need their boxes only if they differ.
    least = 2 if cubes else 1
    mixed = [one if len({canonical(s.label) for s in one}) >= least else None for one in shapes]
    return files.assign(
        label=files.path.map(labels).fillna(""), shapes=pd.Series(mixed, files.index, object)
    )


def _shape(index: Path, row: pd.Series) -> Shape:
    try:
        box = [float(getattr(row, corner).replace(",", ".")) for corner in CORNERS]
    except ValueError:
        box = [np.nan]
    if not row.label or not np.isfinite(box).all():
        raise InputError(
            f"{index}, row {row.Index}: a fruit needs a label, and numbers for x0, y0, x1 and y1. "
            "Fill them in, or clear all five."
        )
    return Shape(row.label, "box", corners(*box))


def _commonest(labels: pd.Series) -> str:
    """Of equals, the first."""
    return max(labels, key=lambda label: sum(labels.map(canonical) == canonical(label)))
