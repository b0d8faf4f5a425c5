"""The two layouts of a data set, an index table and a tree of folders, read into one table."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from string import digits
from zipfile import BadZipFile

import pandas as pd

from fruitlib.data import coco
from fruitlib.data.boxes import LABEL_SUFFIXES, PHOTO_FOLDERS, holds_labels, label_file
from fruitlib.data.checks import some
from fruitlib.data.envi_files import find_cubes
from fruitlib.data.images import find_images
from fruitlib.data.outlines import is_labelme
from fruitlib.data.text import read_text
from fruitlib.data.yolo import NAME_FILES
from fruitlib.errors import InputError
from fruitlib.files import FORMULA, walk

FILE_COLUMNS = ["path", "boxes", "outlines", "white", "dark"]
COLUMNS = [*FILE_COLUMNS, "label", "group", "split", "fold"]
SPLITS = {
    "train": "train", "training": "train",
    "val": "val", "valid": "val", "validation": "val",
    "test": "test", "testing": "test",
}  # fmt: skip
# The separator is whatever stands beside the heading "path", so a title above it cannot mislead.
HEADING = re.compile(r'(?:^|([,;\t|]))[ "]*path[ "]*(?:([,;\t|])|\r|$)', re.I | re.M)


def _split(name: str) -> str:
    """The split that a folder's name tells, also as COCO and CVAT write it; else empty."""
    return SPLITS.get(re.sub(r"^obj_|_data$|\d{4}$", "", name.lower()), "")


def read_index(index: Path) -> pd.DataFrame:
    """The COLUMNS of a CSV or xlsx table, as text. An empty or absent cell is ``""``."""
    rows = [[_unquoted(cell.strip()) for cell in row] for row in _cells(index)]
    headings = [[cell.lower() for cell in row] for row in rows]
    top = next((number for number, row in enumerate(headings) if "path" in row), None)
    if top is None:
        raise InputError(
            f"{index}: no column is headed 'path' (of a workbook, the first sheet is read)."
        )
    names = headings[top]
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise InputError(f"{index}: two columns are headed '{twice[0]}'. Remove one.")
    records = {
        number: dict(zip(names, row, strict=False))
        for number, row in enumerate(rows[top + 1 :], top + 2)
    }
    table = pd.DataFrame(records.values(), list(records), COLUMNS, dtype=object).fillna("")
    table = table[(table != "").any(axis=1)].copy()
    table[FILE_COLUMNS] = table[FILE_COLUMNS].map(lambda cell: cell.replace("\\", "/"))

    def refuse(column: str, wrong: pd.Series, remedy: str) -> None:
        for number in table.index[wrong.astype(bool)]:
            cell = table.loc[number, column]
            raise InputError(f"{index}, row {number}: the {column} '{cell}' {remedy}.")

    refuse("path", table.path == "", "is empty. Fill it in or remove the row")
    if (table.split != "").any():
        refuse("split", ~table.split.str.lower().isin(SPLITS), "is not train, val or test")
        table["split"] = table.split.str.lower().map(SPLITS)
    if (table.fold != "").any():
        refuse("fold", table.fold == "", "is empty. Give every row a fold, or none")
    return table.reset_index(drop=True)


def _unquoted(cell: str) -> str:
    """A cell without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA) else cell


def _cells(index: Path) -> list[list[str]]:
    try:
        if index.suffix.lower() == ".xlsx":
            sheet = pd.read_excel(
                index, engine="openpyxl", header=None, dtype=str, keep_default_na=False
            )
            return sheet.fillna("").to_numpy().tolist()
        text = read_text(index)
        heading = HEADING.search(text)
        separator = (heading and (heading[1] or heading[2])) or ","
        lines = io.StringIO(text, newline="")
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except (ValueError, KeyError, BadZipFile, csv.Error) as error:
        raise InputError(f"{index}: not a readable table. Save it as CSV or xlsx.") from error


def read_folders(root: Path, cubes: bool = False) -> pd.DataFrame:
    """The COLUMNS of a tree ``[split/]class/[fruit/]file``, with Labelme files beside photos.

    A fruit's views can differ in class, so one name is one fruit wherever it stands. Taking two
    fruit for one is harmless, and the reverse leaks. A scan outside a fruit folder goes by its own
    name, as a fruit is often scanned again for each class.
    """
    files = sorted(file.relative_to(root) for file in (find_cubes if cubes else find_images)(root))
    trees = [[p for p in file.parent.parts if not (cubes and p == "capture")] for file in files]
    if all(len(tree) > 1 and _split(tree[1]) for tree in trees):  # class/split/
        trees = [[split, label, *rest] for label, split, *rest in trees]
    tops = {tree[0] for tree in trees if tree}
    splits = {top for top in tops if _split(top)}
    if splits != tops and any(_split(top) == "train" for top in splits):
        others = ", ".join(sorted(tops - splits))
        raise InputError(f"{root}: {others} stands beside a training folder. Move it in, or away.")
    rows = []
    for file, tree in zip(files, trees, strict=True):
        split = _split(tree.pop(0)) if tree and splits == tops else ""
        label, fruit, *_ = *tree, "", ""
        outlines = root / file.with_suffix(".json")
        drawn = outlines.is_file() and is_labelme(outlines)
        rows.append({
            "path": file.as_posix(),
            "label": label,
            "group": fruit or (file.stem if cubes else ""),
            "split": split,
            "outlines": str(outlines) if drawn else "",
        })  # fmt: skip
    table = pd.DataFrame(rows, columns=COLUMNS, dtype=object).fillna("")
    words = table[table.group.str.fullmatch(r"\D{3,}")]  # fruit go by numbers or letters
    everywhere = words.groupby("group").label.nunique() == table.label.nunique()
    if not cubes and table.label.nunique() > 1 and len(words) == len(table) and everywhere.all():
        raise InputError(
            f"{root}: each of {some(table.label.unique(), 3)} holds the folders "
            f"{some(everywhere.index, 3)}, which would be taken for fruit. Lay the photos out as "
            "class/fruit/photo, or list them in an index table."
        )
    return table.assign(group="") if cubes and table.group.is_unique else table


def _by_stem(files: Iterable[Path]) -> dict[str, Path]:
    """Files by their names without a suffix; none at all if two share one."""
    files = list(files)
    named = {file.stem: file for file in files}
    return named if len(named) == len(files) else {}


def read_boxed(root: Path) -> tuple[pd.DataFrame, list[str]]:
    """The COLUMNS of a folder of photos and their boxes, and notes.

    A folder's name gives the split, at any depth. Failing that, a COCO file's name does, or else
    Pascal VOC's lists in ``ImageSets/Main``.
    """

    def split_of(file: Path) -> str:
        parts = file.relative_to(root).parent.parts
        if file.suffix == ".json":
            parts += tuple(re.split(r"[._ -]", file.stem))
        return next(filter(None, (_split(part.rstrip(digits)) for part in parts)), "")

    photos = sorted(find_images(root))
    spare = [file for file in walk(root) if file.suffix in LABEL_SUFFIXES]
    # A folder of images may be given by itself, with its labels beside it.
    sought = photos if spare or set(PHOTO_FOLDERS) & {*map(str.lower, root.parts)} else []
    own = {photo: file for photo in sought if (file := label_file(photo))}
    spare = sorted(set(spare) - set(own.values()))
    shared, missing = dict[Path, Path](), list[str]()
    if 2 * len(own) < len(photos):  # or else a COCO file is a copy of the same labels
        shared, missing = coco.pair(filter(coco.is_coco, spare), photos, split_of)
    if not own and not shared:  # in a folder of any name, if no two photos or files share theirs
        files = _by_stem(file for file in spare if holds_labels(file))
        own = {photo: files[stem] for stem, photo in _by_stem(photos).items() if stem in files}
        spare = sorted(set(spare) - set(own.values()))
    listed = {
        stem.strip(): _split(file.stem)
        for file in spare
        if file.parent.match("ImageSets/Main") and _split(file.stem)
        for stem in read_text(file).splitlines()
    }
    found = pd.DataFrame([
        {
            "path": photo.relative_to(root).as_posix(),
            "boxes": str(shared.get(photo) or own.get(photo) or ""),
            "split": split_of(photo) or listed.get(photo.stem) or split_of(shared.get(photo, root)),
            "folder": (folder := photo.relative_to(root).parent).as_posix(),
            "among images": any(part.lower() in PHOTO_FOLDERS for part in folder.parts),
        }
        for photo in photos
    ], columns=[*COLUMNS, "folder", "among images"], dtype=object).fillna("")  # fmt: skip
    labelled = found.boxes != ""
    # A folder without any labels holds backgrounds only if it stands among a split's images.
    # Elsewhere it holds a past run's plots, or photos that nobody has boxed yet.
    kept = labelled.groupby(found.folder).transform("any") | ~labelled.any()
    kept |= found["among images"].astype(bool) & labelled.groupby(found.split).transform("any")

    places = {(file.parent, file.suffix) for file in own.values()}
    spare = [f for f in spare if (f.parent, f.suffix) in places and f.name not in NAME_FILES]
    missing += [file.relative_to(root).as_posix() for file in spare if holds_labels(file)]
    notes = []
    if not kept.all():
        folders = some(found.folder[~kept].unique())
        notes.append(f"Left out because they hold no labels: the folders {folders}.")
    if missing:
        notes.append(f"The labels of {len(missing)} photo(s) have no photo: {some(missing)}.")
    return found[kept][COLUMNS].reset_index(drop=True), notes
