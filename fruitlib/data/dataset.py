"""One type for every data set: simulated, public or a reader's own."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from fruitlib.data import checks
from fruitlib.data.boxes import formats, require_boxes
from fruitlib.data.envi_files import data_file, header_file, reference_file
from fruitlib.data.groups import group_copies
from fruitlib.data.images import Photo
from fruitlib.data.layouts import COLUMNS, FILE_COLUMNS, read_boxed, read_folders, read_index
from fruitlib.data.public import INDEXES, PUBLIC, fetch
from fruitlib.data.survey import survey
from fruitlib.data.yolo import class_names
from fruitlib.errors import InputError
from fruitlib.files import digest, file_digest
from fruitlib.spread import read_each, refuse_any
from fruitlib.studies import SIMULATED

Origin = Literal["simulated", "public", "own"]
SOUND_NAMES = ("sound", "good", "ok", "normal", "healthy", "intact", "unaffected", "正常")


@dataclass(frozen=True)
class Dataset:
    """A table of photos, and what a page must say about them.

    Attributes
    ----------
    table : DataFrame
        A row per photo. `name` is its path as given and `path` the absolute one; `group` is its
        fruit; `label`, `split`, `fold` and the paths of annotations are ``""`` where absent.
        Read a row's `photo`, not its `path`, to scale all 16-bit files alike.
    grouped : bool
        Whether the data named the fruit of every row.
    notes : tuple of str
        What was mended or left out.
    cubes : bool
        Whether the rows are ENVI scans, each named by its header, and not photos.
    given : DataFrame
        Every row as it was found, before any mending, with the `error` of an unreadable file.
    """

    name: str
    origin: Origin
    table: pd.DataFrame
    grouped: bool
    notes: tuple[str, ...]
    cubes: bool
    given: pd.DataFrame
    layout: str = "a built-in set"

    @property
    def credit(self) -> str:
        """The makers and licence of a public set; empty for any other."""
        return PUBLIC[self.name].credit if self.origin == "public" else ""

    @property
    def bits(self) -> int:
        """The bits that its 16-bit files hold, or 0 if it has none."""
        return self.table.photo[0].bits

    def digest(self) -> str:
        """A hash that changes with any photo, label or annotation."""
        files = [Path(cell) for cell in self.table[FILE_COLUMNS[1:]].stack() if cell]
        if self.cubes:
            references = [Path(cell) for cell in self.table[["white", "dark"]].stack() if cell]
            files += [*map(Path, self.table.path), *map(data_file, references)]
        rows = self.table[[*COLUMNS, "digest"]].to_numpy().tolist()
        return digest([rows, self.notes, class_names(self.table.boxes)], set(files))


def sound_class(classes: list[str], name: str = "") -> str | None:
    """The class that means "no defect": the one called `name`, or else one of the SOUND_NAMES."""
    wanted = (checks.plain(name),) if name else SOUND_NAMES
    found = next((label for label in classes if checks.plain(label) in wanted), None)
    if name and found is None:
        raise InputError(f"No class is called '{name}'. The classes are {checks.some(classes)}.")
    return found


def load(
    data: str | Path, budget: str = "quick", seed: int = 0, cubes: bool = False, boxes: bool = False
) -> Dataset:
    """Load a built-in set by its name, or a folder or an index table by its path.

    `budget` and `seed` size and seed a simulated set, and `cubes` asks for ENVI scans in place of
    photos. A folder that holds an ``index.csv`` is read through it. Any other holds a folder for
    each class or, with `boxes`, photos and their label files.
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
    if data in SIMULATED:
        if SIMULATED[str(data)].cubes != cubes:
            raise InputError(f"{data} holds no {'ENVI scans' if cubes else 'photos'}.")
        return SIMULATED[str(data)].specimens(budget, seed)
    if data in PUBLIC:
        table = read_index(INDEXES / f"{data}.csv")
        return assemble(str(data), "public", table, fetch(str(data)), cubes)
    path = Path(data).expanduser().resolve()
    if not path.exists():
        names = ", ".join([*SIMULATED, *PUBLIC])
        raise InputError(f"{data}: no such folder or table. The built-in sets are {names}.")
    index = path / "index.csv" if path.is_dir() else path
    if index.is_file():
        table = read_index(index)
        if boxes and (table.label != "").any():  # there it names a condition, and may be left out
            table["label"] = table.label.replace("", "plain")
        found = assemble(path.name, "own", table, index.parent, cubes)
        return replace(found, layout=f"the table {index.name}")
    table, notes = read_boxed(path) if boxes else (read_folders(path, cubes), [])
    if boxes:  # before the photos are read
        require_boxes(path.name, table)
    found = assemble(path.name, "own", table, path, cubes)
    layout = "a folder for each class" if any(table.label) else "one folder, without classes"
    if any(table.boxes):
        layout = f"a folder with {' and '.join(sorted(formats(table.boxes)))} boxes"
    return replace(found, notes=(*notes, *found.notes), layout=layout)


def assemble(name: str, origin: Origin, table: pd.DataFrame, root: Path, cubes: bool) -> Dataset:
    """Make a data set from a layout's table, whose paths start at `root`."""
    if table.empty:
        raise InputError(
            f"{name}: no {'ENVI scans' if cubes else 'photos'} found. Give each class a folder."
        )
    grouped = bool((table.group != "").all())
    table = table.assign(name=table.path)
    table[FILE_COLUMNS] = table[FILE_COLUMNS].map(lambda cell: cell and str(root / cell))
    missing = [cell for cell in table[FILE_COLUMNS].stack() if cell and not Path(cell).exists()]
    if missing:
        raise InputError(f"{name}: no such file: {checks.some(missing, 3)}. Correct the table.")
    if cubes:
        table["path"] = [str(header_file(Path(path))) for path in table.path]
        for shade in ("white", "dark"):
            table[shade] = [
                str(header_file(Path(given)) if given else reference_file(Path(path), shade) or "")
                for path, given in zip(table.path, table[shade], strict=True)
            ]
    table["digest"] = read_each(_scan_digest if cubes else file_digest, map(Path, table.path))
    given = table.assign(bits=0, error="") if cubes or origin == "simulated" else survey(table)

    table, notes = given[given.error == ""], []
    if bits := int(table.bits.max()) if len(table) else 0:
        notes.append(_depths(table, bits))
    table = table.assign(photo=[Photo(path, bits) for path in table.path])
    for mend in (
        checks.merge_spellings,
        checks.drop_doubtful,
        group_copies,
        checks.mend_splits,
    ):
        if not table.empty:
            table, said = mend(table)
            notes += said
    return Dataset(name, origin, table.reset_index(drop=True), grouped, tuple(notes), cubes, given)


def _depths(table: pd.DataFrame, bits: int) -> str:
    """A note on the one scale of a set's deep files. Refuses one that would leave most black."""
    deep = table[table.bits > 0]
    if (deep.bits <= bits - 4).mean() > 0.5:
        raise InputError(
            f"These files hold {bits}-bit values, and on their scale most others would be nearly "
            f"black: {checks.some(deep.name[deep.bits == bits])}. Convert or remove them."
        )
    dark = deep.name[deep.bits <= bits - 4]
    return f"The {len(deep)} file(s) of more than 8 bits are scaled as {bits}-bit ones." + (
        f" That leaves these nearly black: {checks.some(dark)}." if len(dark) else ""
    )


def _scan_digest(header: Path) -> str:
    return file_digest(data_file(header))
