"""From a name or a path to a Dataset: the files are found, read, checked and mended, once."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from fruitlib.data import checks, labelled
from fruitlib.data.account import Account
from fruitlib.data.annotations import read_annotations
from fruitlib.data.boxes import CORNERS, box_classes, box_table, drop_conflicting
from fruitlib.data.dataset import Dataset, Origin
from fruitlib.data.envi_files import data_file, header_file, reference_file, scan_files
from fruitlib.data.formats.yolo import Classes
from fruitlib.data.given_splits import three_way
from fruitlib.data.groups import group_copies
from fruitlib.data.images import Photo, decode
from fruitlib.data.layouts import Layout, read_layout
from fruitlib.data.names import format_names
from fruitlib.data.public import INDEXES, PUBLIC, fetch
from fruitlib.data.survey import survey
from fruitlib.errors import InputError
from fruitlib.files import file_digest
from fruitlib.spread import read_each, refuse_any
from fruitlib.studies import SIMULATED


def load(
    data: str | Path, budget: str = "quick", seed: int = 0, cubes: bool = False, boxes: bool = False
) -> Dataset:
    """Load a data set. Every file that is found is used, or counted in its `notes`.

    Parameters
    ----------
    data : str or path
        A built-in set's name, a folder, an index table or an Ultralytics YAML file. A folder that
        holds an ``index.csv`` is read through it.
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
    """
    found = find(data, budget, seed, cubes, boxes)
    require_whole(found)
    return found


def require_whole(data: Dataset) -> None:
    """Refuse a data set with unreadable files, or with nothing left to use."""
    refuse_any(InputError(error) for error in data.given.error if error)
    if data.table.empty:
        raise InputError(f"{data.name}: no usable photo is left. {' '.join(data.notes)}")


def find(
    data: str | Path, budget: str = "quick", seed: int = 0, cubes: bool = False, boxes: bool = False
) -> Dataset:
    """What `load` gives, but unreadable files are only left out."""
    if study := SIMULATED.get(str(data)):
        if study.cubes != cubes:
            raise InputError(f"{data} holds no {'ENVI scans' if cubes else 'photos'}.")
        if boxes and not study.detects:
            raise InputError(f"{data} holds no boxes.")
        return study.specimens(budget, seed)
    if data in PUBLIC:
        layout = Layout(Account(fetch(str(data))), cubes, boxes)
        layout.reader.classes = Classes(PUBLIC[str(data)].classes)
        layout.read_table(INDEXES / f"{data}.csv")
        return assemble(str(data), "public", layout, seed)
    path = Path(data).expanduser().resolve()
    if not path.exists():
        names = ", ".join([*SIMULATED, *PUBLIC])
        raise InputError(f"{data}: no such folder or table. The built-in sets are {names}.")
    layout = read_layout(path, cubes, boxes)
    with layout.account.explaining():
        return assemble(path.name, "own", layout, seed)


def assemble(name: str, origin: Origin, layout: Layout, seed: int = 0) -> Dataset:
    """Read the files of a layout, and mend what would make a score wrong."""
    account, kind = layout.account, "ENVI scans" if layout.cubes else "photos"
    if layout.table.empty:
        raise InputError(f"{name}: no {kind} found. Give each class a folder.")
    if layout.boxes and not any(layout.table.boxes):
        raise InputError(
            f"{name}: no boxes found. Give it YOLO, Pascal VOC, COCO or Labelme labels."
        )
    given = _read_scans(layout.table) if layout.cubes else _read_photos(layout, origin)
    sources = {file for files in given.label_files for file in files}
    if layout.cubes:
        sources |= _scan_sources(given)
        account.use([*sources, *(data_file(Path(path)) for path in given.path)])

    table = given[given.error == ""]
    if bits := int(given.bits.max()):
        account.notes.append(_depths(table, bits))
    table = table.assign(
        photo=[Photo(path, bits) for path in table.path],
        annotation=read_annotations(table, layout.reader, account),
    )
    boxes = pd.DataFrame()
    if layout.boxes and len(table):
        table = labelled.with_boxes(table, layout.reader, account)
        boxes = box_table(table, account)
        table = drop_conflicting(table, boxes, account).drop_duplicates("name")
    elif not any(table.label) and table.annotation.notna().any():
        table = labelled.with_outlines(table, account)
    table = _mended(table, account).reset_index(drop=True)
    account.close()

    data = Dataset(
        name, origin, table, bool((given.group != "").all()), tuple(account.notes), layout.cubes,
        given, layout.description, account.left_out, frozenset(sources),
    )  # fmt: skip
    return _boxed(data, boxes, layout, seed) if layout.boxes and len(table) else data


def _read_photos(layout: Layout, origin: Origin) -> pd.DataFrame:
    table = layout.table.assign(digest=read_each(file_digest, map(Path, layout.table.path)))
    if origin != "simulated":
        return survey(table)
    # Simulated photos are whole, and each is unique. Only boxes need their sizes.
    sizes = read_each(_size, table.path) if layout.boxes else [(0, 0)] * len(table)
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


def _boxed(data: Dataset, found: pd.DataFrame, layout: Layout, seed: int) -> Dataset:
    """The data set with the boxes that were `found` on its photos, and with a split for each."""
    found, reader = found[found.name.isin(data.table.name)], layout.reader
    fruit = found[~found.ignore]
    numbered = any(reader.is_numbered(files[0]) for files in data.table.label_files if files)
    classes = box_classes(reader.classes.names, fruit.label, numbered)
    counts = pd.crosstab(fruit.name, fruit.label).reindex(data.table.name, fill_value=0)
    split, notes = three_way(data.table, counts.to_numpy(), seed)
    found = found.assign(split=found.name.map(dict(zip(data.table.name, split, strict=True))))
    columns = ["name", "label", "split", *CORNERS]
    return replace(
        data,
        table=data.table.assign(split=split),
        notes=(*data.notes, *notes),
        boxes=found.loc[~found.ignore, columns].reset_index(drop=True),
        ignored=found.loc[found.ignore, columns].reset_index(drop=True),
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
