"""Tables of boxes, as the detectors take them: checked, and shared out among their photos."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fruitlib.data.boxes import CORNERS
from fruitlib.data.dataset import Dataset
from fruitlib.data.images import Pixels, Source
from fruitlib.data.names import canonical, format_names
from fruitlib.errors import InputError
from fruitlib.inputs import as_list, describe

IGNORED = -1  # the class of a region that is neither fruit nor background
COLUMNS = ["label", *CORNERS]


def photo_tables(data: Dataset) -> list[pd.DataFrame]:
    """A data set's boxes, photo by photo, as cross-validation needs them.

    Parameters
    ----------
    data : Dataset
        Loaded with ``boxes=True``.

    Returns
    -------
    list of DataFrames
        For each row of ``data.table``, its fruit, and its regions to `ignore`.

    Examples
    --------
    >>> data = fruitlib.data.load("simulated-blueberry", boxes=True)
    >>> len(fruitlib.blueberry.photo_tables(data)) == len(data.table)
    True
    """
    boxes = _with_ignored(data)
    return _by_name(boxes, boxes.name, data.table.name)


def _with_ignored(data: Dataset) -> pd.DataFrame:
    if "label" not in data.boxes:
        raise InputError(f"{data.name} was loaded without its boxes. Load it with boxes=True.")
    fruit, regions = data.boxes.assign(ignore=False), data.ignored.assign(label=None, ignore=True)
    boxes = pd.concat([fruit, regions], ignore_index=True)
    return boxes.assign(label=pd.Categorical(boxes.label, data.box_classes))


def _by_name(boxes: pd.DataFrame, names: Any, wanted: Iterable) -> list[pd.DataFrame]:
    rows = boxes.groupby(np.asarray(names)).indices
    return [boxes.iloc[rows.get(name, [])] for name in wanted]


def as_tables(boxes: Any, photos: Sequence[Source]) -> list[pd.DataFrame]:
    """One checked table for each photo, from a Dataset, one table, or a table for each."""
    if isinstance(boxes, Dataset):
        paths = dict(zip(boxes.table.name, boxes.table.path, strict=True))
        boxes = _with_ignored(boxes)
        boxes["name"] = boxes.name.map(paths)
    if not isinstance(boxes, pd.DataFrame):
        tables = as_list(boxes, "boxes", "DataFrames, or one DataFrame", len(photos))
        return [_checked(table, f"boxes[{number}]") for number, table in enumerate(tables)]

    if regions := boxes.attrs.get("ignored"):  # as a Dataset's boxes carry them
        ignored = pd.DataFrame(regions, columns=["name", "label", "split", *CORNERS])
        boxes = pd.concat([boxes, ignored.assign(ignore=True)], ignore_index=True)
    boxes = _checked(boxes, "boxes", ["name", *COLUMNS])
    names = boxes.name.map(_normalised)
    matched = _match(photos, set(names))
    if not any(matched):
        raise InputError(
            "No name in boxes matches a photo. A name is the end of a photo's path, or an array's "
            f"position in X. The names are: {format_names(names.unique()) or 'none'}."
        )
    return _by_name(boxes, names, matched)


def _checked(table: Any, name: str, columns: Sequence[str] = COLUMNS) -> pd.DataFrame:
    """A table with its CORNERS as floats, and with the columns `ignore` and `split`."""
    expected = f"{name} must be a DataFrame with the columns {', '.join(columns)}"
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"{expected}, not {describe(table)}.")
    if len(table) and (missing := [column for column in columns if column not in table]):
        raise InputError(f"{expected}. It lacks {', '.join(missing)}.")
    table = table.reindex(columns=[*columns, "ignore", "split"])
    table = table.assign(**{key: pd.to_numeric(table[key], errors="coerce") for key in CORNERS})
    table["ignore"] = table.ignore.isin([True])
    corners = table[CORNERS].to_numpy(float)
    usable = np.isfinite(corners).all(axis=1) & (corners[:, 2:] > corners[:, :2]).all(axis=1)
    usable &= (table.ignore | table.label.notna()).to_numpy()
    if not usable.all():
        raise InputError(
            f"Each row of {name} must have a label, and numbers with x0 < x1 and y0 < y1. "
            f"These rows do not: {format_names(map(str, table.index[~usable]))}."
        )
    if len(table) and corners.max() <= 1:
        raise InputError(f"The corners in {name} must be in pixels, not shares of the photo.")
    return table


def _normalised(name: Any) -> str:
    parts = str(name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def _match(photos: Sequence[Source], names: set[str]) -> list[str]:
    """For each photo, the longest of the `names` that its path ends with, or ""."""
    paths = [
        str(number) if isinstance(photo, Pixels) else _normalised(Path(photo).absolute())
        for number, photo in enumerate(photos)
    ]
    claims = defaultdict(list)
    for path in dict.fromkeys(paths):
        parts = path.split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        if name := next((ending for ending in endings if ending in names), ""):
            claims[name].append(path)

    matched = {}
    for name, rivals in claims.items():
        # a.jpg is orchard/a.jpg, and not also orchard/empty/a.jpg, which has no row of its own.
        nearest, *others = sorted(rivals, key=lambda path: path.count("/"))
        if others and others[0].count("/") == nearest.count("/"):
            raise InputError(
                f"The name '{name}' in boxes matches several photos: {format_names(rivals)}. "
                "Give more of each path."
            )
        matched[nearest] = name
    return [matched.get(path, "") for path in paths]


def classes_of(tables: Sequence[pd.DataFrame], known: Iterable = ()) -> list[str]:
    """The `known` classes, then the labels' categories if they have any, then the rest sorted.

    Of several spellings of a class, the first stands.
    """
    listed, labels = [], set()
    for table in tables:
        listed += list(getattr(table.label.dtype, "categories", []))
        labels |= set(map(str, table.label[~table.ignore]))
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(map(str, [*known, *listed, *sorted(labels)])):
        spellings.setdefault(canonical(name), name)
    return list(spellings.values())


def as_arrays(tables: Sequence[pd.DataFrame], classes: Sequence[str]) -> list[np.ndarray]:
    """Each table as (boxes, 5): the CORNERS, and the number of the class or IGNORED."""
    numbers = {canonical(name): number for number, name in enumerate(classes)}
    arrays = []
    for table in tables:
        kinds = [
            IGNORED if ignore else numbers[canonical(str(label))]
            for label, ignore in zip(table.label, table.ignore, strict=True)
        ]
        arrays.append(np.column_stack([table[CORNERS].to_numpy(float), kinds]))
    return arrays
