"""A chapter on the reader's own files."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython

from fruitlib.data import Dataset, load, sound_class
from fruitlib.data.images import read_shrunk
from fruitlib.errors import InputError
from fruitlib.report.page import say

TABLES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".yaml", ".yml")
PASSED_OVER = "passed-over"  # the class of the line that stands for a cell


def open_data(data: str, budget: str = "quick", seed: int = 0, **kind: bool) -> Dataset:
    """What `load` gives, also for a single photo or scan."""
    file = Path(data).expanduser()
    if not file.is_file() or file.suffix.lower() in TABLES:
        return load(data, budget, seed, **kind)
    with TemporaryDirectory() as folder:
        index = Path(folder, "index.csv")
        pd.DataFrame({"path": [file.resolve()]}).to_csv(index, index=False)
        return replace(load(index, budget, seed, **kind), name=file.name)


def labelled(data: Dataset, least: int = 4) -> bool:
    """Whether there are two classes or more, each of some fruit to learn from and to test on."""
    fruit = data.table.groupby("label").group.nunique()
    return len(fruit) > 1 and fruit.min() >= least


def require_labels(data: Dataset) -> Dataset:
    """Refuse data that is not `labelled`."""
    if not labelled(data):
        raise InputError(
            f"{data.name}: this chapter takes two classes or more, of four fruit each."
        )
    return data


def damaged(data: Dataset) -> pd.DataFrame:
    """The rows that are not labelled sound or, if there is none, all."""
    rows = data.table[data.table.label != sound_class(sorted(set(data.table.label)))]
    return rows if len(rows) else data.table


def example(data: Dataset, side: int = 640) -> np.ndarray:
    """The first photo of a defect, with no side longer than `side`."""
    return read_shrunk(damaged(data).photo.iloc[0], side)


def needs(names: str, cell: str) -> None:
    """The cell magic ``%%needs outlines`` runs its cell only if the variable `outlines` is true."""
    shell: Any = get_ipython()
    if absent := [name for name in names.split() if not shell.user_ns[name]]:
        say(
            f"Passed over, for lack of {' and '.join(absent).replace('_', ' ')}.", style=PASSED_OVER
        )
    else:
        shell.ex(cell)


if shell := get_ipython():
    shell.register_magic_function(needs, "cell")
