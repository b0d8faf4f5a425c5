"""Mending what would make a score wrong."""

from collections import defaultdict
from collections.abc import Mapping

import pandas as pd

from fruitlib.data.account import Account
from fruitlib.data.names import SPLIT_ORDER, canonical, format_names
from fruitlib.errors import InputError

Mended = tuple[pd.DataFrame, list[str]]  # a table, and notes for the report


def commonest_spellings(uses: Mapping[str, int]) -> tuple[dict[str, str], list[str]]:
    """The most used spelling of each name, of equals the first, and notes on those that merge."""
    variants = defaultdict(list)
    for name in uses:
        variants[canonical(name)].append(name)
    spelling, notes = dict[str, str](), []
    for names in variants.values():
        commonest = max(names, key=uses.__getitem__).strip()
        spelling |= dict.fromkeys(names, commonest)
        if len(names) > 1:
            notes.append(f"{format_names(map(repr, names))} are one class, {commonest!r}.")
    return spelling, notes


def merge_spellings(table: pd.DataFrame) -> Mended:
    """Give each class its commonest spelling."""
    spelling, notes = commonest_spellings(table.label.value_counts().sort_index().to_dict())
    return table.assign(label=table.label.map(spelling)), notes


def drop_doubtful(table: pd.DataFrame, account: Account) -> pd.DataFrame:
    """Leave out photos without a label in a labelled set, and photos under two labels."""
    unlabelled = (table.label == "") & (table.label != "").any()
    conflicting = table.label.mask(unlabelled).groupby(table.digest).transform("nunique") > 1
    account.leave_out(table.path[unlabelled], "they have no label")
    account.leave_out(table.path[conflicting & ~unlabelled], "one image has two labels")
    return table[~(unlabelled | conflicting)]


def mend_splits(table: pd.DataFrame) -> Mended:
    """Put each group whole into one split, the earliest that it touches, and into one fold."""
    earliest = table.split.map(SPLIT_ORDER.index).groupby(table.group).transform("min")
    mended = table.assign(
        split=[SPLIT_ORDER[rank] for rank in earliest],
        fold=table.fold.groupby(table.group).transform("first"),
    )
    held_out = max(table.split, key=SPLIT_ORDER.index)
    if held_out not in set(mended.split):
        names = format_names(table.group[table.split == held_out].unique(), 3)
        raise InputError(
            f"Every fruit in {held_out} is also in an earlier split, by its name or as a copy: "
            f"{names}. Give different fruit different names."
        )
    notes = []
    for column in ("split", "fold"):
        moved = mended[mended[column] != table[column]]
        if len(moved):
            moves = format_names(moved.name + " to " + moved[column])
            notes.append(f"The given {column} parted photos of one fruit. Moved: {moves}.")
    return mended, notes
