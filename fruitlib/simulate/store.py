"""Keeping simulated specimens on disk, as an ordinary data set."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from fruitlib.data.account import Account
from fruitlib.data.dataset import Dataset
from fruitlib.data.layouts import Layout
from fruitlib.data.loading import assemble
from fruitlib.files import PACKAGE, cached, digest
from fruitlib.studies import STUDIES
from fruitlib.versions import library_versions


def stored(study: str, settings: list, count: int, write: Callable[[Path, int], list]) -> Dataset:
    """The data set of `count` specimens, made if the cache lacks it.

    `write(folder, number)` saves one specimen and returns its rows of the index. The cache is
    keyed by `settings` and by the simulator's source.
    """

    def make(folder: Path) -> None:
        made = Parallel(-1, prefer="threads")(delayed(write)(folder, n) for n in range(count))
        index = pd.DataFrame([row for rows in made for row in rows])
        index.to_csv(folder / "index.csv", index=False)

    sources = [PACKAGE / "simulate" / f"{module}.py" for module in ("kit", study)]
    name = f"simulated-{study}"
    folder = cached(f"{name}-{digest([count, settings, library_versions()], sources)}", make)
    layout = Layout(Account(folder), STUDIES[study].cubes, STUDIES[study].detects)
    layout.read_table(folder / "index.csv")
    return assemble(name, "simulated", layout)
