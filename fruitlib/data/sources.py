"""What `load` is given: names and paths, each of which leads to a Layout."""

import os
from collections.abc import Sequence
from pathlib import Path

from fruitlib.data.account import Account
from fruitlib.data.dataset import Dataset
from fruitlib.data.formats.yolo import Classes
from fruitlib.data.layouts import Layout, read_layout
from fruitlib.data.public import INDEXES, PUBLIC, fetch
from fruitlib.errors import InputError
from fruitlib.studies import SIMULATED

Source = str | Path  # once checked, a str is a built-in set's name and a Path is absolute
Data = Source | Dataset | Sequence[Source]
EXPECTED = "a folder, a table, a YAML file, a built-in set's name, a list of those, or one Dataset"


def as_sources(data: Data) -> list[Source]:
    """The different sets that an argument names."""
    listed = list(data) if isinstance(data, list | tuple) and data else [data]
    sources = list(dict.fromkeys(map(_source, listed)))
    if len(sources) > 1 and (simulated := [one for one in sources if one in SIMULATED]):
        raise InputError(f"{simulated[0]} is simulated, and joins no other set. Give it by itself.")
    return sources


def _source(given: object) -> Source:
    if not isinstance(given, str | os.PathLike) or given == "":
        came = "a Dataset in a list" if isinstance(given, Dataset) else f"{given!r:.60}"
        raise InputError(f"Expected as data {EXPECTED}, but got {came}.")
    if isinstance(given, str) and (given in SIMULATED or given in PUBLIC):
        return given
    path = Path(given).expanduser().resolve()
    if not path.exists():
        names = ", ".join([*SIMULATED, *PUBLIC])
        raise InputError(f"{given}: no such folder or table. The built-in sets are {names}.")
    return path


def require_kind(data: Dataset, cubes: bool, boxes: bool) -> None:
    """Refuse a Dataset that was loaded with other `cubes` or `boxes`."""

    def kind(cubes: bool, boxes: bool) -> str:
        return "ENVI scans" if cubes else "photos with boxes" if boxes else "photos with classes"

    boxed = bool(data.box_classes) and (boxes or data.origin != "simulated")  # those have both
    expected, came = kind(cubes, boxes), kind(data.cubes, boxed)
    if expected != came:
        raise InputError(
            f"Expected {expected}, but {data.name} was loaded as {came}. "
            f"Give its path, or load it with cubes={cubes}, boxes={boxes}."
        )


def layout_of(source: Source, cubes: bool, boxes: bool) -> Layout:
    """The layout of a user's path, or of a public set, which is fetched."""
    if isinstance(source, Path):
        return read_layout(source, cubes, boxes)
    layout = Layout(Account(fetch(source)), cubes, boxes)
    layout.reader.classes = Classes(PUBLIC[source].classes)
    layout.read_table(INDEXES / f"{source}.csv")
    return layout


def short_names(sources: Sequence[Source]) -> list[str]:
    """A name for each set: the shortest end of its path that no other shares."""

    def end(source: Source, length: int) -> str:
        return "/".join(Path(source).parts[-length:])

    def short(source: Source) -> str:
        others = [other for other in sources if other != source]
        for length in range(1, len(Path(source).parts)):
            if all(end(other, length) != end(source, length) for other in others):
                return end(source, length)
        return Path(source).as_posix()

    return list(map(short, sources))
