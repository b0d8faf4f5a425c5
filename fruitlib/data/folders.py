"""What a tree of folders says of its files: ``[split/]class/[kind/][fruit/]file``."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from fruitlib.data.account import Account
from fruitlib.data.names import PHOTO_FOLDERS, SOUND_NAMES, canonical, format_names, split_named
from fruitlib.errors import InputError

VIEWS = 23  # the most files in a folder that is taken for one fruit without a doubt
TURNTABLE = 5  # numbered folders in every class, from which larger ones are fruit too
WORD = re.compile(r"\D{3,}|[^\x00-\x7f\d]+")  # fruit go by numbers or letters
UNSORTED = ("unsorted", "unlabelled", "unlabeled")
GRADE = re.compile(r"(class|grade|cat(egory)?|stage|level)[ _-]?\w{1,3}")
DAY = re.compile(r"day[ _-]?\d+")
SESSION = re.compile(
    r"(mon|tues|wednes|thurs|fri|satur|sun)day|(batch|session|lot)[ _-]?\d+"
    r"|(19|20)\d\d[._-]?\d\d?[._-]?\d\d?|\d\d?[._-]\d\d?[._-](19|20)?\d\d"
)


def read_tree(files: Sequence[Path], account: Account, cubes: bool) -> pd.DataFrame:
    """The `split`, `label` and `group` of each file.

    A fruit's views can differ in class, so one name is one fruit wherever it stands. Taking two
    fruit for one is harmless, and the reverse leaks. A scan outside a fruit folder goes by its own
    name, as a fruit is often scanned again for each class.
    """
    root, silent = account.root, {"capture"} if cubes else PHOTO_FOLDERS
    trees = [
        [name for name in file.parent.parts[len(root.parts) :] if name.lower() not in silent]
        for file in files
    ]
    trees = _unwrapped(trees)
    if all(len(tree) > 1 and split_named(tree[1]) for tree in trees):  # class/split/
        trees = [[split, label, *rest] for label, split, *rest in trees]
    tops = {tree[0] for tree in trees if tree}
    splits = _splits_named(tops)
    if splits and (others := ", ".join(sorted(tops - splits.keys()))):
        if "train" not in splits.values():
            raise InputError(
                f"{root}: {min(splits)} could be a class or a split. Move {others} into a folder "
                f"called train, or rename {min(splits)}."
            )
        raise InputError(f"{root}: {others} stands beside a training folder. Move it in, or away.")

    rows = []
    for tree in trees:
        split = splits[tree.pop(0)] if tree and splits else ""
        below = [] if tree and canonical(tree[0]) in UNSORTED else tree
        rows.append([split, *below, "", "", ""][:4])
    table = pd.DataFrame(rows, columns=["split", "label", "group", "inner"], dtype=object)
    _refuse_days(table, root)
    if (kind := _in_kind(table, root)).any():
        folders = format_names((table.label + "/" + table.group)[kind].unique())
        account.notes.append(f"Taken for kinds within a class, not for single fruit: {folders}.")
        table["group"] = table.group.mask(kind, table.inner)
    if cubes:
        names = table.group.where(table.group != "", pd.Series([file.stem for file in files]))
        table["group"] = "" if names.is_unique else names
    return table.drop(columns="inner")


def _unwrapped(trees: list[list[str]]) -> list[list[str]]:
    """The trees without the folders that unpacking adds: one around all, or ``good/good``."""

    def repeats(tree: list[str], depth: int) -> bool:
        return depth > 0 and tree[depth] == tree[depth - 1] and bool(WORD.fullmatch(tree[depth]))

    trees = [[name for at, name in enumerate(tree) if not repeats(tree, at)] for tree in trees]
    tops = {tree[0] for tree in trees if tree}
    seconds = {canonical(tree[1]) for tree in trees if tree[1:]}
    lone = len(tops) == 1 and not any(split_named(t) or canonical(t) in SOUND_NAMES for t in tops)
    holds_splits = any(split_named(tree[1]) for tree in trees if tree[2:])
    if lone and (holds_splits or not seconds.isdisjoint(SOUND_NAMES)):
        return [tree[1:] for tree in trees]
    return trees


def _splits_named(folders: set[str]) -> dict[str, str]:
    """The split of each folder that names one. If all do, a word may tell, as in ``seg_train``."""
    by_word = {
        folder: next(filter(None, map(split_named, re.split(r"[ ._-]", folder))), "")
        for folder in folders
    }
    if all(by_word.values()) and len(set(by_word.values())) > 1:
        return by_word
    return {folder: split_named(folder) for folder in folders if split_named(folder)}


def _refuse_days(table: pd.DataFrame, root: Path) -> None:
    """Refuse a tree whose second level could be the classes, and its first days or batches."""
    folders = table[table.group != ""].drop_duplicates(["label", "group"])
    tops, names = set(map(canonical, table.label)) - {""}, folders.group.map(canonical)
    if len(tops) < 2 or folders.empty:
        return
    recurring = names.duplicated(keep=False)
    class_like = names.map(lambda name: bool(WORD.fullmatch(name) or GRADE.fullmatch(name)))
    # Days of storage are classes, with many fruit below. A few bare numbers below are the classes.
    few_numbers = names.nunique() < TURNTABLE and names.str.len().max() == 1
    dated = all(SESSION.fullmatch(top) or (few_numbers and DAY.fullmatch(top)) for top in tops)
    sound_below = names.isin(SOUND_NAMES).any() and tops.isdisjoint(SOUND_NAMES)
    if sound_below or (recurring & (class_like | dated)).mean() >= 0.5:
        above, below = format_names(folders.label.unique(), 3), format_names(names.unique(), 4)
        raise InputError(
            f"{root}: {above} hold the folders {below}, and either could be the classes. Lay the "
            "files out as class/file or class/fruit01/file, or list them in an index table."
        )


def _in_kind(table: pd.DataFrame, root: Path) -> pd.Series:
    """Which files stand in a folder of a kind, such as ``good/ripe``, and not of one fruit."""
    large = table.groupby(["label", "group"]).split.transform("size") > VIEWS
    large &= table.group != ""
    word = table.group.map(lambda name: bool(WORD.fullmatch(name))).astype(bool)
    # Numbered folders of dozens are fruit on a turntable only if every class has several.
    folders = table[table.label != ""].groupby("label").group.nunique()
    if (large & ~word).any() and folders.min() < TURNTABLE:
        names = format_names((table.label + "/" + table.group)[large & ~word].unique(), 3)
        raise InputError(
            f"{root}: {names} hold dozens of files each, which could show one fruit, or many of "
            "one kind. If many, move them up into the class's folder. If one, list them in an "
            "index table with a 'group'."
        )
    return word & (large & word).any()
