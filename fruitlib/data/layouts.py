"""The layouts of a data set, an index table, a folder or a YAML file, read into one table."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path

import pandas as pd

from fruitlib.data.account import Account, explaining
from fruitlib.data.annotations import Reader
from fruitlib.data.classes import find_configs, nearby, yolo_classes
from fruitlib.data.envi_files import find_cubes, header_file
from fruitlib.data.folders import read_tree
from fruitlib.data.formats import grades
from fruitlib.data.formats.ultralytics import Config, read_config
from fruitlib.data.given_splits import given_splits
from fruitlib.data.images import is_photo
from fruitlib.data.names import LABEL_FOLDERS, PHOTO_FOLDERS, format_names
from fruitlib.data.pairing import pair_labels, set_apart
from fruitlib.data.tables import COLUMNS, FILE_COLUMNS, on_disk, read_index
from fruitlib.errors import InputError
from fruitlib.files import walk

INDEX_NAMES = ("index.csv", "index.xlsx")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", "")
LABEL_SUFFIXES = (".json", ".xml", ".txt", ".yaml", ".yml")


@dataclass
class Layout:
    """A data set's files, before any is read: scans if `cubes`, else photos, perhaps with `boxes`.

    Its `table` has the COLUMNS, with absolute paths, and each row's `name` and `label_files`. Where
    the table itself holds the boxes, they are the row's `shapes`, which are otherwise None.
    """

    account: Account
    cubes: bool = False
    boxes: bool = False
    reader: Reader = field(default_factory=Reader)
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    description: str = "a built-in set"
    name: str = ""
    index: Path | None = None  # the table that the user gave

    @property
    def label_column(self) -> str:
        return "boxes" if self.boxes else "outlines"

    def read_table(self, index: Path) -> None:
        """Take the rows of an index table, whose paths start at the account's root."""
        table, encoding, graded, notes = read_index(index)
        self.account.notes += notes
        self.account.note_guess(index.name, encoding, table.label)
        self.account.use([index])
        table = table.assign(name=table.path, shapes=None)
        if graded:
            table["path"] = grades.locate(index, table, self.account)
            table = grades.by_file(index, table, self.account, self.cubes, self.boxes)
        table, root = table[[*COLUMNS, "name", "shapes"]].reset_index(drop=True), self.account.root
        table[FILE_COLUMNS] = table[FILE_COLUMNS].map(lambda c: c and os.path.normpath(root / c))
        table[FILE_COLUMNS] = on_disk(table[FILE_COLUMNS])
        if (again := table.duplicated(COLUMNS)).any():
            names = format_names(table.name[again].unique())
            self.account.notes.append(f"{again.sum():,} repeated row(s) count once: {names}.")
            table = table[~again].reset_index(drop=True)
        files = [cell for cell in table[FILE_COLUMNS].stack() if cell]
        if missing := [file for file in files if not Path(file).exists()]:
            raise InputError(
                f"{index}: no such file: {format_names(missing, 3)}. Correct the table."
            )
        self.account.use(files)
        if self.cubes:
            table["path"] = [str(header_file(Path(path))) for path in table.path]
        elif folders := list(filter(os.path.isdir, files)):
            raise InputError(f"{index}: {folders[0]} is a folder. Give each photo a row.")
        if self.boxes and not any(table.boxes):  # the box around an outline serves
            table["boxes"] = [f if f and not is_photo(Path(f)) else "" for f in table.outlines]
        if self.boxes and any(table.label):  # there it names a condition, and may be left out
            table["label"] = table.label.replace("", "plain")
        table["label_files"] = [(Path(file),) if file else () for file in table[self.label_column]]
        self.table = table
        self._name_classes([])

    def note_unlisted(self, rows: set[Path]) -> None:
        """Account for the files among those of a table that are in none of all sets' `rows`."""
        index, folders = self.index, {Path(path).parent for path in self.table.path}
        if not (index and folders):
            return
        with suppress(OSError, ValueError):  # a table may list files on any drive, among any others
            top = (
                index.parent
                if index.name.lower() in INDEX_NAMES
                else Path(os.path.commonpath(folders))
            )
            for folder in sorted(folders) if Path.home().is_relative_to(top) else [top]:
                self.account.found += walk(folder)
            self.account.found = list(dict.fromkeys(self.account.found))
            if self.cubes:
                files = list(find_cubes(top))
            else:
                listed = [*map(Path, self.table.path), *filter(is_photo, self.account.pending())]
                files, _ = set_apart(listed, Account(top))
            known = rows | self.account.left_out.keys()
            unlisted = [file for file in files if file not in known]
            self.account.leave_out(unlisted, f"{index.name} does not list them")

    def require_rows(self) -> None:
        """Refuse a set that holds nothing of the kind asked for."""
        if self.table.empty:
            kind = "ENVI scans" if self.cubes else "photos"
            remedy = "Give it a row for each" if self.index else "Give each class a folder"
            raise InputError(f"{self.name}: no {kind} found. {remedy}.")
        if self.boxes and not (any(self.table.boxes) or any(self.table.shapes)):
            raise InputError(
                f"{self.name}: no boxes found. Give it YOLO, Pascal VOC, COCO or Labelme labels."
            )

    def read_folders(self, folders: Sequence[Path], config: Config | None = None) -> None:
        """Take the files in some folders. A `config` is a YAML file that was given as the data."""
        account = self.account
        folders = [*folders, *(labels for folder in folders for labels in _labels_beside(folder))]
        account.found = list(dict.fromkeys(file for folder in folders for file in walk(folder)))
        for link in filterfalse(os.path.exists, account.found):
            if is_photo(link) or link.suffix.lower() in LABEL_SUFFIXES:
                raise InputError(f"{link}: the link leads nowhere. Mend or remove it.")
        if self.cubes:
            files, masks = sorted(find_cubes(account.root)), dict[Path, Path]()
        else:
            files, masks = set_apart(sorted(filter(is_photo, account.found)), account)
        account.use(files)

        table = pd.DataFrame("", range(len(files)), COLUMNS, dtype=object)
        table["path"], table["name"] = list(map(str, files)), list(map(account.name, files))
        table["shapes"] = None
        table["label_files"] = pair_labels(files, self.reader, account, outlines=not self.boxes)
        if not self.boxes:
            mask_of = {photo: (mask,) for mask, photo in masks.items()}
            pairs = zip(files, table.label_files, strict=True)
            table["label_files"] = [labels or mask_of.get(file, ()) for file, labels in pairs]
            account.use(labels[0] for labels in table.label_files if labels)
        table[self.label_column] = [
            str(labels[0]) if labels else "" for labels in table.label_files
        ]
        self.table = table

        configs = self._name_classes([config] if config else [])
        if not (self.boxes or configs):
            table[["split", "label", "group"]] = read_tree(files, account, self.cubes)
        if self.boxes or not any(table.label):
            self.table = given_splits(table, configs, self.reader, account)
        self.description = self._describe()

    def _name_classes(self, given: list[Config]) -> list[Config]:
        """Find the names of any YOLO classes, and return the YAML files that describe the set."""
        sources = {file for files in self.table.label_files for file in files}
        numbered = [file for file in sources if self.reader.format(file) == "YOLO"]
        if not numbered or self.reader.classes.names:
            return given
        near, photos = nearby(numbered, self.account.root), list(map(Path, self.table.path))
        configs = given or find_configs([*near, *self.account.found], photos, self.account)
        self.reader.classes = yolo_classes(configs, near, self.account)
        return configs

    def _describe(self) -> str:
        if self.boxes:
            formats = {self.reader.format(files[0]) for files in self.table.label_files if files}
            return f"a folder with {' and '.join(sorted(formats))} boxes"
        return "a folder for each class" if any(self.table.label) else "one folder, without classes"


def read_layout(path: Path, cubes: bool, boxes: bool) -> Layout:
    """The layout of a user's folder, index table or YAML file."""
    index = path
    if path.is_dir():
        indexes = [file for file in path.iterdir() if file.name.lower() in INDEX_NAMES]
        index = min(indexes, key=lambda file: file.name.lower(), default=path)
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():
        config = read_config(path, given=True)
        if config is None or cubes:
            raise InputError(f"{path}: not an Ultralytics data set, with 'names' and 'train'.")
        root, folders = _folders_of(config)
        layout = Layout(Account(root), cubes, boxes)
        layout.read_folders(folders, config)
    elif index.is_file():
        if index.suffix.lower() not in TABLE_SUFFIXES:
            raise InputError(
                f"{path} is no data set. Give the folder that holds the photos or scans, unpacked, "
                "or a table saved as CSV or xlsx."
            )
        layout = Layout(Account(index.parent), cubes, boxes, index=index)
        layout.description = f"the table {index.name}"
        with explaining(lambda: layout.account.notes):
            layout.read_table(index)
    else:
        layout = Layout(Account(path), cubes, boxes)
        layout.read_folders([path])
    return layout


def _folders_of(config: Config) -> tuple[Path, list[Path]]:
    """The folder from which to name a YAML file's photos, and the folders that hold them."""
    home = config.file.parent
    if config.missing and not config.places:
        absent = format_names(config.missing, 3)
        raise InputError(f"{config.file}: cannot find {absent}. Correct its 'path'.")
    folders = {place if place.is_dir() else place.parent for place in config.places} or {home}
    common = Path(os.path.commonpath(folders))
    outermost = [folder for folder in folders if folders.isdisjoint(folder.parents)]
    return home if common.is_relative_to(home) else common, sorted(outermost)


def _labels_beside(folder: Path) -> list[Path]:
    """The folders of labels that go with a folder of images, which may be given by itself."""
    parts = folder.parts
    depths = [depth for depth, part in enumerate(parts) if part.lower() in PHOTO_FOLDERS]
    if not depths:
        return []
    above, below = Path(*parts[: depths[-1]]), parts[depths[-1] + 1 :]
    places = [one.joinpath(*below) for one in above.iterdir() if one.name.lower() in LABEL_FOLDERS]
    return sorted(filter(Path.is_dir, places))
