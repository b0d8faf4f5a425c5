"""Which photos show the same fruit, and so must stay on one side of a split."""

import re

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fruitlib.data.checks import Mended
from fruitlib.data.names import canonical, format_names

ROBOFLOW_COPY = re.compile(r"([^/]+)\.rf\.[0-9a-f]+\.\w+$")
KINDS = ("picture", "burst", "mosaic")  # the survey's columns, the surest kind of link first


def joined(count: int, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """A number for each of `count` rows, the same for all that are linked through some pairs."""
    return connected_components(coo_array((np.ones(len(these)), (these, those)), (count,) * 2))[1]


def group_copies(table: pd.DataFrame) -> Mended:
    """Give every photo a group, and join the groups that share an image, a burst or a mosaic.

    A photo's `original` is the name of the one that it copies, or "".
    """
    sources = table.name.str.extract(ROBOFLOW_COPY)[0].fillna(table.digest)
    files = _merged(sources, table.digest)
    found, alike = [files], pd.Series(False, table.index)
    for kind in KINDS:
        wider = _merged(found[-1], table.get(kind, files))
        chained = _is_chain(wider, found[-1], files, table.label, kind)
        unchained = wider.mask(chained, len(table) + found[-1])  # numbers that `wider` lacks
        found.append(_merged(unchained))
        alike |= chained
    _, pictures, bursts, mosaics = found
    given = table.group.map(canonical).where(table.group != "", "\0" + table.name)
    fruit = _merged(given, mosaics)
    names = table.group.where(table.group != "", table.name).groupby(fruit).transform("first")

    original = pd.Series("", table.index)
    for key in (pictures, sources, table.digest):
        original = original.mask(key.duplicated(), table.name.groupby(key).transform("first"))
    exact = table.digest.duplicated()
    repeats = {
        "duplicate(s)": (exact, table.digest),
        "near duplicate(s)": (pictures.duplicated() & ~exact, pictures),
        "further shot(s) of one fruit": (bursts.duplicated() & ~pictures.duplicated(), bursts),
        "overlapping tile(s)": (mosaics.duplicated() & ~bursts.duplicated(), mosaics),
    }
    notes = []
    for what, (rows, key) in repeats.items():
        if rows.any():
            matches = table.name + " = " + table.name.groupby(key).transform("first")
            examples = format_names(matches[rows], 4)
            notes.append(f"{rows.sum()} {what}, each kept on the side of its match: {examples}.")
    if (conflicting := table.label.groupby(pictures).transform("nunique") > 1).any():
        listed = format_names(table.name[conflicting])
        notes.append(f"Near duplicates with different labels, to correct: {listed}.")
    if alike.any():
        notes.append(
            f"{alike.sum()} photos are so alike that near duplicates among them cannot be told. "
            "Crop them to the fruit, and name each fruit in the column 'group'."
        )
    return table.assign(group=names, original=original), notes


def _merged(*keys: pd.Series) -> pd.Series:
    """A number for each row, the same for all that are linked by equal values of any key."""
    rows = np.arange(len(keys[0]))
    firsts = [pd.Series(rows).groupby(key.to_numpy()).transform("first") for key in keys]
    numbers = joined(len(rows), np.tile(rows, len(keys)), np.concatenate(firsts))
    return pd.Series(numbers, keys[0].index)


def _is_chain(
    wider: pd.Series, narrower: pd.Series, files: pd.Series, labels: pd.Series, kind: str
) -> pd.Series:
    """The rows that a `kind` of link joins into a group too large to be one fruit or one photo.

    Tiny fruit in one fixed scene look like copies, and frames of a moving belt like tiles.
    """
    size = files.groupby(wider).transform("nunique")
    in_class = files.groupby([wider, labels]).transform("nunique")
    swallows = in_class > 2 / 3 * files.groupby(labels).transform("nunique")
    if kind == "picture":
        swallows = swallows & (in_class > 2) | (size > max(50, len(files) // 10))
    else:  # the few tiles of a rare class may well lie among the many of one photo
        swallows = (swallows & (in_class >= size / 3) | (size > 2 / 3 * len(files))) & (size > 10)
    grown = narrower.groupby(wider).transform("nunique") > 1
    return grown & swallows.groupby(wider).transform("any")
