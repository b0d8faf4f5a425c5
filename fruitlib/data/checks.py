"""Mending what would make a score wrong. Each step returns the table and notes for the report."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fruitlib.errors import InputError

Mended = tuple[pd.DataFrame, list[str]]
ROBOFLOW_COPY = re.compile(r"([^/]+)\.rf\.[0-9a-f]+\.\w+$")


def plain(name: str) -> str:
    """A name without the differences that its author did not mean: case, spaces, Unicode form."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def some(names: Iterable[str], most: int = 8) -> str:
    """Names for a message, cut short if they are many."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def merge_spellings(table: pd.DataFrame) -> Mended:
    """Give each class its commonest spelling."""
    table, notes = table.copy(), []
    for _, spellings in table.label.groupby(table.label.map(plain)):
        name = spellings.mode()[0].strip()
        if spellings.nunique() > 1:
            notes.append(f"{some(map(repr, spellings.unique()))} are one class, {name!r}.")
        table.loc[spellings.index, "label"] = name
    return table, notes


def drop_doubtful(table: pd.DataFrame) -> Mended:
    """Leave out photos without a label in a labelled set, and photos under two labels."""
    unlabelled = (table.label == "") & (table.label != "").any()
    torn = table.label.mask(unlabelled).groupby(table.digest).transform("nunique") > 1
    reasons = {"they have no label": unlabelled, "one image has two labels": torn}
    notes = [
        f"{rows.sum()} left out because {reason}: {some(table.name[rows])}."
        for reason, rows in reasons.items()
        if rows.any()
    ]
    return table[~(unlabelled | torn)], notes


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


def mend_splits(table: pd.DataFrame) -> Mended:
    """Put each group whole into one split, the earliest that it touches, and into one fold."""
    order = ["", "train", "val", "test"]
    earliest = table.split.map(order.index).groupby(table.group).transform("min")
    mended = table.assign(
        split=[order[rank] for rank in earliest],
        fold=table.fold.groupby(table.group).transform("first"),
    )
    held_out = max(table.split, key=order.index)
    if held_out not in set(mended.split):
        names = some(table.group[table.split == held_out].unique(), 3)
        raise InputError(
            f"Every fruit in {held_out} is also in an earlier split, by its name or as a copy: "
            f"{names}. Give different fruit different names."
        )
    notes = []
    for column in ("split", "fold"):
        moved = mended[mended[column] != table[column]]
        if len(moved):
            moves = some(moved.name + " to " + moved[column])
            notes.append(f"The given {column} parted photos of one fruit. Moved: {moves}.")
    return mended, notes
