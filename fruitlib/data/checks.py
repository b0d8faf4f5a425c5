"""Mending what would make a score wrong. Each step returns the table and notes for the report."""

import unicodedata
from collections.abc import Iterable

import pandas as pd

from fruitlib.errors import InputError

Mended = tuple[pd.DataFrame, list[str]]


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
