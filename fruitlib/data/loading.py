"""From a name or a path to a Dataset: the files are found, read, checked and mended, once."""

from dataclasses import replace
from numbers import Integral
from pathlib import Path

import pandas as pd

from fruitlib.data import checks, labelled
from fruitlib.data.account import Account, explaining
from fruitlib.data.annotations import read_annotations, respelt
from fruitlib.data.boxes import CORNERS, box_classes, box_table, drop_conflicting
from fruitlib.data.dataset import Dataset, Origin
from fruitlib.data.envi_files import data_file, header_file, reference_file, scan_files
from fruitlib.data.given_splits import three_way
from fruitlib.data.groups import group_copies
from fruitlib.data.images import Photo, decode
from fruitlib.data.joining import Sets
from fruitlib.data.layouts import Layout
from fruitlib.data.names import format_names
from fruitlib.data.public import PUBLIC
from fruitlib.data.sources import Data, as_sources, layout_of, require_kind, short_names
from fruitlib.data.survey import survey
from fruitlib.errors import InputError, require_type
from fruitlib.files import file_digest
from fruitlib.parallel import read_each, refuse_any
from fruitlib.studies import SIMULATED


def load(
    data: Data, budget: str = "quick", seed: int = 0, cubes: bool = False, boxes: bool = False
) -> Dataset:
    """Load a data set. Every file that is found is used, or counted in its `notes`.

    Parameters
    ----------
    data : str, path, list of those, or Dataset
        A built-in set's name, a folder, an index table, a corrected table of ``fruitlib predict``
        or an Ultralytics YAML file. A folder that holds an ``index.csv`` is read through it.
        The sets of a list are joined into one, but a simulated set joins no other. A Dataset is
        returned as it is, if it was loaded with the same `cubes` and `boxes`.
    budget : "quick" or "full"
        The size of a simulated set.
    seed : int
        Seeds a simulated set, and any split of boxed photos that has to be drawn.
    cubes : bool
        Look for ENVI scans in place of photos.
    boxes : bool
        Read boxes from the photos' label files, in place of classes from their folders.

    Returns
    -------
    Dataset
        Its `table` has a row for each photo or scan.

    Examples
    --------
    >>> data = fruitlib.data.load("nuts")
    >>> sorted(set(data.table.label))
    ['crack', 'good']
    >>> fruitlib.data.load(["nuts", "tuesday"]).table.name[0]
    'nuts/crack/0.jpg'
    >>> fruitlib.data.load(data) is data
    True
    """
    if budget not in ("quick", "full"):
        raise InputError(f"budget must be 'quick' or 'full', not {budget!r}.")
    require_type(seed, Integral, "seed", "a whole number")
    found = find(data, budget, seed, cubes, boxes)
    require_whole(found)
    return found


def require_whole(data: Dataset) -> None:
    """Refuse a data set with unreadable files, or with nothing left to use."""
    refuse_any(InputError(error) for error in data.given.error if error)
    if data.table.empty:
        raise InputError(f"{data.name}: no usable photo is left. {' '.join(data.notes)}")


def find(
    data: Data, budget: str = "quick", seed: int = 0, cubes: bool = False, boxes: bool = False
) -> Dataset:
    """What `load` gives, but unreadable files are only left out."""
    if isinstance(data, Dataset):
        require_kind(data, cubes, boxes)
        return data
    sources = as_sources(data)
    if study := SIMULATED.get(str(sources[0])):
        if study.cubes != cubes:
            raise InputError(f"{sources[0]} holds no {'ENVI scans' if cubes else 'photos'}.")
        if boxes and not study.detects:
            raise InputError(f"{sources[0]} holds no boxes.")
        return study.specimens(budget, seed)
    names = short_names(sources)
    layouts = [
        replace(layout_of(source, cubes, boxes), name=name)
        for source, name in zip(sources, names, strict=True)
    ]
    credits = [PUBLIC[source].credit for source in sources if isinstance(source, str)]
    origin: Origin = "public" if len(credits) == len(sources) else "own"
    found = assemble(" + ".join(names), origin, *layouts, seed=seed)
    return replace(found, credit=". ".join(credits))


def assemble(name: str, origin: Origin, *layouts: Layout, seed: int = 0) -> Dataset:
    """Read the files of some layouts as one set, and mend what would make a score wrong."""
    sets = Sets(layouts)
    account, cubes, boxes = sets.account, layouts[0].cubes, layouts[0].boxes
    with explaining(lambda: sets.notes):
        given = _read_scans(sets.table()) if cubes else _read_photos(sets.table(), origin, boxes)
        sources = {file for files in given.label_files for file in files}
        sources |= {one.index for one in layouts if one.index and any(one.table.shapes)}
        if cubes:
            sources |= _scan_sources(given)
            layouts[0].account.use([*sources, *(data_file(Path(path)) for path in given.path)])

        table, numbered = given[given.error == ""], sets.numbered()
        if bits := int(given.bits.max()):
            account.notes.append(_depths(table, bits))
        table = _annotated(table.assign(photo=[Photo(path, bits) for path in table.path]), sets)
        listed = [name for layout in layouts for name in layout.reader.classes.names]
        table, listed = respelt(table, listed, account)
        found = pd.DataFrame()
        if boxes and len(table):
            found = box_table(table, account)
            table = drop_conflicting(table, found, account).drop_duplicates("name")
        elif not any(table.label) and table.annotation.notna().any():
            table = labelled.with_outlines(table, account)
        table = _mended(table, account).reset_index(drop=True)
        sets.close()

    data = Dataset(
        name, origin, table, bool((given.group != "").all()), tuple(sets.notes), cubes,
        given, sets.description, sets.left_out(table), frozenset(sources),
    )  # fmt: skip
    return _boxed(data, found, listed, numbered, seed) if boxes and len(table) else data


def _annotated(table: pd.DataFrame, sets: Sets) -> pd.DataFrame:
    """The labelled rows with their `annotation`. Each set has its own class list and its habits."""
    parts = []
    for layout, rows in sets.each(table):
        reader, account = layout.reader, layout.account
        rows = rows.assign(annotation=read_annotations(rows, reader, account, layout.index))
        parts.append(labelled.with_boxes(rows, reader, account) if layout.boxes else rows)
    return pd.concat(parts) if parts else table.assign(annotation=None)


def _read_photos(table: pd.DataFrame, origin: Origin, boxes: bool) -> pd.DataFrame:
    table = table.assign(digest=read_each(file_digest, map(Path, table.path)))
    if origin != "simulated":
        return survey(table)
    # Simulated photos are whole, and each is unique. Only boxes need their sizes.
    sizes = read_each(_size, table.path) if boxes else [(0, 0)] * len(table)
    return table.assign(bits=0, error="").join(pd.DataFrame(sizes, columns=["width", "height"]))


def _size(path: str) -> tuple[int, int]:
    return decode(path, 1)[1]


def _read_scans(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each scan's references and `digest`."""
    table = table.assign(width=0, height=0, bits=0, error="")
    for shade in ("white", "dark"):
        table[shade] = [
            str(header_file(Path(given)) if given else reference_file(Path(path), shade) or "")
            for path, given in zip(table.path, table[shade], strict=True)
        ]
    return table.assign(digest=read_each(_scan_digest, map(Path, table.path)))


def _scan_sources(table: pd.DataFrame) -> set[Path]:
    references = {Path(cell) for cell in table[["white", "dark"]].stack() if cell}
    return {*map(Path, table.path), *(file for one in references for file in scan_files(one))}


def _mended(table: pd.DataFrame, account: Account) -> pd.DataFrame:
    table, notes = checks.merge_spellings(table)
    account.notes += notes
    table = checks.drop_doubtful(table, account)
    for mend in (group_copies, checks.mend_splits) if len(table) else ():
        table, notes = mend(table)
        account.notes += notes
    return table


def _boxed(
    data: Dataset, found: pd.DataFrame, listed: list[str], numbered: bool, seed: int
) -> Dataset:
    """The data set with the boxes that were `found` on its photos, and with a split for each."""
    found = found[found.name.isin(data.table.name)]
    fruit = found[~found.ignore]
    classes = box_classes(listed, fruit.label, numbered)
    counts = pd.crosstab(fruit.name, fruit.label).reindex(data.table.name, fill_value=0)
    split, notes = three_way(data.table, counts.to_numpy(), seed)
    found = found.assign(split=found.name.map(dict(zip(data.table.name, split, strict=True))))
    columns = ["name", "label", "split", *CORNERS]
    boxes = found.loc[~found.ignore, columns].reset_index(drop=True)
    ignored = found.loc[found.ignore, columns].reset_index(drop=True)
    # A detector that is given only the boxes must not take these regions for background.
    boxes.attrs["ignored"] = tuple(ignored.itertuples(index=False, name=None))
    return replace(
        data,
        table=data.table.assign(split=split),
        notes=(*data.notes, *notes),
        boxes=boxes,
        ignored=ignored,
        box_classes=classes,
    )


def _depths(table: pd.DataFrame, bits: int) -> str:
    """A note on the one scale of a set's deep files. Refuses one that would leave most black."""
    deep = table[table.bits > 0]
    if (deep.bits <= bits - 4).mean() > 0.5:
        raise InputError(
            f"These files hold {bits}-bit values, and on their scale most others would be nearly "
            f"black: {format_names(deep.name[deep.bits == bits])}. Convert or remove them."
        )
    dark = deep.name[deep.bits <= bits - 4]
    return f"The {len(deep)} file(s) of more than 8 bits are scaled as {bits}-bit ones." + (
        f" That leaves these nearly black: {format_names(dark)}." if len(dark) else ""
    )


def _scan_digest(header: Path) -> str:
    return file_digest(data_file(header))
