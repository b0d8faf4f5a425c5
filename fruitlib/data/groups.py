"""Which photos show the same fruit, and so must stay on one side of a split."""

import re

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fruitlib.data.checks import Mended, plain, some

ROBOFLOW_COPY = re.compile(r"([^/]+)\.rf\.[0-9a-f]+\.\w+$")


def joined(count: int, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """A number for each of `count` rows, the same for all that are linked through some pairs."""
    return connected_components(coo_array((np.ones(len(these)), (these, those)), (count,) * 2))[1]


def group_copies(table: pd.DataFrame) -> Mended:
    """Give every photo a group, and join the groups that share an image or its altered copies."""
    originals = table.name.str.extract(ROBOFLOW_COPY)[0].fillna(table.digest)
    given = table.group.map(plain).where(table.group != "", "\0" + table.name)
    pictures = table.get("picture", table.digest)
    # Fruit in one fixed scene can look like copies of each other. But no photo has so many copies.
    size = originals.groupby(pictures).transform("nunique")
    share = originals.groupby([pictures, table.label]).transform("nunique")
    share /= originals.groupby(table.label).transform("nunique")
    alike = (size > max(24, len(table) // 10)) | (size > 2) & (share > 2 / 3)
    alike = alike.groupby(pictures).transform("any")
    pictures = pictures.astype(str).mask(alike, table.digest)
    rows, keys = np.arange(len(table)), (given, table.digest, originals, pictures)
    firsts = [pd.Series(rows).groupby(key.to_numpy()).transform("first") for key in keys]
    fruit = joined(len(rows), np.tile(rows, len(keys)), np.concatenate(firsts))
    names = table.group.where(table.group != "", table.name).groupby(fruit).transform("first")

    exact, original = table.digest.duplicated(), pd.Series("", table.index)
    for key in (pictures, originals, table.digest):
        original = original.mask(key.duplicated(), table.name.groupby(key).transform("first"))
    kinds = {"duplicate(s)": exact, "near duplicate(s)": (original != "") & ~exact}
    notes = [
        f"{rows.sum()} {kind}, each kept on the side of its match: "
        f"{some(table.name[rows] + ' = ' + original[rows], 4)}."
        for kind, rows in kinds.items()
        if rows.any()
    ]
    if (torn := table.label.groupby(pictures).transform("nunique") > 1).any():
        notes.append(
            f"Near duplicates with different labels, to correct: {some(table.name[torn])}."
        )
    if alike.any():
        notes.append(
            f"{alike.sum()} photos are so alike that near duplicates among them cannot be told. "
            "Crop them to the fruit, and name each fruit in the column 'group'."
        )
    return table.assign(group=names, original=original), notes
