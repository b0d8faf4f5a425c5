"""The split that an annotated data set comes with, and drawing the parts that it lacks."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from fruitlib.data.account import Account
from fruitlib.data.annotations import Reader
from fruitlib.data.formats.ultralytics import Config
from fruitlib.data.names import SPLIT_ORDER, canonical, format_names, split_named, split_of
from fruitlib.data.text import read_text
from fruitlib.errors import InputError


def given_splits(
    table: pd.DataFrame, configs: Sequence[Config], reader: Reader, account: Account
) -> pd.DataFrame:
    """The table with its `split`, and without the photos that a YAML file leaves out.

    What lists the photos counts first, then their folders' names, and last a COCO file's name.
    """
    photos = pd.Series(map(Path, table.path), table.index, object)
    by_folder = photos.map(lambda photo: split_of(photo, account.root))
    configs = [config for config in configs if config.places]
    listed = _by_config(photos, configs, account) if configs else _by_lists(photos, account)
    if (moved := (listed != "") & (by_folder != "") & (listed != by_folder)).any():
        account.notes.append(
            f"{moved.sum():,} photo(s) are listed in another split than their folder's, and the "
            f"list is followed: {account.names(photos[moved])}."
        )

    def by_coco_name(files: Sequence[Path]) -> str:
        shared = [file for file in files if reader.format(file) == "COCO"]
        splits = {split_of(file, account.root, by_name=True) for file in shared} - {""}
        return min(splits, key=SPLIT_ORDER.index, default="")

    split = listed.where(listed != "", by_folder)
    table = table.assign(split=split.where(split != "", table.label_files.map(by_coco_name)))
    if not configs:
        return table
    # A folder such as test/ is often there though the YAML file leaves its entry out.
    unlisted = (listed == "") & ((by_folder == "") | by_folder.isin(listed))
    sources = account.names(config.file for config in configs)
    account.leave_out(photos[unlisted], f"{sources} does not list them")
    return table[~unlisted].reset_index(drop=True)


def _by_config(photos: pd.Series, configs: Sequence[Config], account: Account) -> pd.Series:
    for config in configs:
        account.use(config.lists)
        if config.missing:
            account.notes.append(
                f"{account.name(config.file)} lists {len(config.missing):,} path(s) that are "
                f"absent: {format_names(config.missing)}."
            )

    def split(photo: Path) -> str:
        sources = {config.split_of(photo): config.file for config in configs}
        sources.pop("", None)
        if len(sources) > 1:
            files = " and ".join(map(str, sources.values()))
            raise InputError(f"{files} put {photo.name} in different splits. Give one as the data.")
        return next(iter(sources), "")

    return photos.map(split)


def _by_lists(photos: pd.Series, account: Account) -> pd.Series:
    """The split by lists such as Darknet's ``train.txt`` and VOC's ``ImageSets/Main/val.txt``."""
    lists = [
        file
        for file in account.pending()
        if file.suffix.lower() == ".txt" and split_named(file.stem)
        # CVAT calls its list train.txt, in whichever split's folder it is unpacked.
        if not split_of(file, account.root)
    ]
    splits = defaultdict(set)
    for file in lists:
        for line in read_text(file).splitlines():
            splits[canonical(PureWindowsPath(line.strip()).name)].add(split_named(file.stem))
    stems = photos.map(lambda photo: canonical(photo.stem))
    if not lists or not stems.is_unique:  # then only the folders can tell the photos apart
        return pd.Series("", photos.index, object)
    account.use(lists)

    def split(photo: Path) -> str:
        found = splits[canonical(photo.stem)] | splits[canonical(photo.name)]
        return min(found, key=SPLIT_ORDER.index, default="")

    return photos.map(split)


def three_way(table: pd.DataFrame, counts: np.ndarray, seed: int) -> tuple[np.ndarray, list[str]]:
    """A split of boxed photos into train, val and test, and notes on what had to be made.

    A given split is kept, and one without ``test`` is tested on ``val``. What it lacks is drawn
    from the training groups: 15% of the photos, with the classes' `counts` (photos, classes) as
    even as a few hundred tries can make them.
    """
    split, notes = table.split.replace("", "train").to_numpy(object, copy=True), []
    if "val" in split and "test" not in split:
        split[split == "val"] = "test"
        notes.append("There is no test split, so the given val is tested on.")
    rng, group = np.random.default_rng(seed), pd.factorize(table.group)[0]
    counts = np.column_stack([counts[:, counts.any(axis=0)], np.ones(len(table))])
    for name in [name for name in ("test", "val") if name not in split]:
        free = np.unique(group[(split == "train") & counts[:, :-1].any(axis=1)])
        if len(free) < 2:
            break
        free = np.unique(group[split == "train"])
        taken = max(1, round(0.15 * (group.max() + 1)))
        tries = [
            np.isin(group, rng.permutation(free)[: min(taken, len(free) - 1)]) for _ in range(200)
        ]
        shares = np.array([counts[rows].sum(axis=0) + 0.1 for rows in tries]) / counts.sum(axis=0)
        split[tries[np.abs(np.log(shares / 0.15)).max(axis=1).argmin()]] = name
        notes.append(f"{np.sum(split == name)} photo(s) were set aside as {name}.")
    return split, notes
