"""Splits that keep each fruit on one side."""

import warnings
from collections.abc import Iterator
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupShuffleSplit, StratifiedGroupKFold

from fruitlib.data.names import format_names
from fruitlib.errors import InputError, require_type

Split = tuple[np.ndarray, np.ndarray]
MIN_FRUIT = 3  # of each class: one to train on, one to validate and one to test


def fruit_counts(labels: ArrayLike, groups: ArrayLike) -> pd.Series:
    """How many different fruit show each class."""
    return pd.Series(np.asarray(groups)).groupby(np.asarray(labels)).nunique()


def require_classes(labels: ArrayLike, groups: ArrayLike) -> None:
    """Refuse data with a single class, or with a class of too few fruit to split."""
    counts = fruit_counts(labels, groups).sort_values()
    if len(counts) < 2 or counts.min() < MIN_FRUIT:
        found = format_names(f"{label}: {count}" for label, count in counts.items())
        remedy = (
            "Give --data the folder that holds the classes. For sound fruit alone, give the cherry "
            "study -p sound NAME"
            if len(counts) < 2
            else "Add fruit, or merge classes"
        )
        raise InputError(
            f"Training needs two or more classes with at least {MIN_FRUIT} different fruit each. "
            f"Fruit by class: {found}. {remedy}."
        )


def grouped_folds(labels: ArrayLike, groups: ArrayLike, folds: int, seed: int) -> list[Split]:
    """Make folds that keep each fruit whole, and balance the classes.

    Parameters
    ----------
    labels, groups : array-like, (n,)
        Each row's class and fruit.
    folds : int
        At least 2. There are fewer if a class has too few fruit.
    seed : int

    Returns
    -------
    list of (train, test)
        Arrays of row numbers.

    Examples
    --------
    >>> labels, fruit = ["good"] * 4 + ["crack"] * 4, [0, 0, 1, 1, 2, 2, 3, 3]
    >>> [len(test) for train, test in fruitlib.data.grouped_folds(labels, fruit, 5, seed=0)]
    [4, 4]
    """
    require_type(folds, Integral, "folds", "a whole number")
    if np.ndim(labels) != 1 or np.shape(labels) != np.shape(groups):
        raise InputError("labels and groups must be sequences of the same length.")
    if folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {folds}.")
    count = int(np.clip(fruit_counts(labels, groups).min(), 2, folds))
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a rare class
        splits = splitter.split(np.asarray(labels), labels, groups)
        return [(train, test) for train, test in splits if len(test)]


def inner_folds(labels: ArrayLike, groups: ArrayLike, folds: int, seed: int) -> list[Split]:
    """Folds on which to choose a setting. With one fruit in each class, there are none to spare."""
    if fruit_counts(labels, groups).max() < 2:
        return [(np.arange(len(np.asarray(labels))),) * 2]
    return grouped_folds(labels, groups, folds, seed)


def held_out(table: pd.DataFrame) -> str | None:
    """The given split that is tested: ``test``, or ``val`` if there is no ``test``."""
    return next((name for name in ("test", "val") if name in set(table.split)), None)


def given_folds(table: pd.DataFrame) -> list[Split]:
    """A data set's own split or folds, if any. Refuses data that is too little to train on."""
    if not any(table.label):
        raise InputError("No labels found. Give each class a folder, or head a column 'label'.")
    if held_out(table):
        tests = [table.split == held_out(table)]
    elif table.fold.nunique() > 1:
        tests = [table.fold == fold for fold in sorted(set(table.fold))]
    else:
        require_classes(table.label, table.group)
        return []
    splits = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
    for train, _ in splits:
        counts = fruit_counts(table.label.iloc[train], table.group.iloc[train])
        counts = counts.reindex(sorted(set(table.label)), fill_value=0).sort_values()
        if len(counts) < 2 or counts.min() < MIN_FRUIT - 1:
            found = format_names(f"{label}: {count}" for label, count in counts.items())
            raise InputError(
                f"The given split leaves too little to train on. Fruit by class: {found}. "
                f"Two or more classes need at least {MIN_FRUIT - 1} each."
            )
    return splits


def evaluation_folds(table: pd.DataFrame, folds: int = 5, seed: int = 0) -> list[Split]:
    """The splits on which to score a data set: its own split or folds, else new grouped folds.

    Parameters
    ----------
    table : DataFrame
        A data set's `table`.
    folds, seed : int
        As for `grouped_folds`.

    Returns
    -------
    list of (train, test)
        Arrays of row numbers.

    Examples
    --------
    >>> photos = fruitlib.data.load("nuts").table
    >>> len(fruitlib.data.evaluation_folds(photos, folds=3))
    3
    """
    require_type(table, pd.DataFrame, "table", "a data set's table")
    if missing := {"label", "group", "split", "fold"} - set(table):
        raise InputError(f"table must be a data set's, but lacks {format_names(sorted(missing))}.")
    return given_folds(table) or grouped_folds(table.label, table.group, folds, seed)


def thinned(
    rows: np.ndarray, labels: ArrayLike, groups: ArrayLike, share: float, seed: int
) -> np.ndarray:
    """The `rows` of about a `share` of their fruit, and of two or more in every class.

    With one seed, a smaller share is part of a larger one.
    """
    labels, groups = np.asarray(labels)[rows], np.asarray(groups)[rows]
    order = np.random.default_rng(seed).permutation(np.unique(groups))
    kept = np.isin(groups, order[: round(share * len(order))])
    for label in np.unique(labels):
        kept |= np.isin(groups, order[np.isin(order, groups[labels == label])][:2])
    return rows[kept]


def halves(groups: ArrayLike, repeats: int, seed: int) -> Iterator[Split]:
    """Split the groups 1:1 at random, several times.

    Parameters
    ----------
    groups : array-like, (n,)
        Each row's fruit. Give each row a group of its own to split rows.
    repeats, seed : int

    Returns
    -------
    iterator of (train, test)
        Arrays of row numbers.

    Examples
    --------
    >>> splits = fruitlib.data.halves([0, 0, 1, 1], repeats=2, seed=0)
    >>> [(len(train), len(test)) for train, test in splits]
    [(2, 2), (2, 2)]
    """
    require_type(repeats, Integral, "repeats", "a whole number")
    if np.ndim(groups) != 1:
        raise InputError("groups must be a sequence, with each row's fruit.")
    splitter = GroupShuffleSplit(repeats, test_size=len(np.unique(groups)) // 2, random_state=seed)
    return splitter.split(np.asarray(groups), groups=groups)
