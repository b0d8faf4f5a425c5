"""Index tables, as spreadsheets save them."""

import csv
import io
import re
from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import pandas as pd

from fruitlib.data.boxes import CORNERS
from fruitlib.data.names import SPLITS, canonical
from fruitlib.data.text import decode_file
from fruitlib.errors import InputError
from fruitlib.files import FORMULA

FILE_COLUMNS = ["path", "boxes", "outlines", "white", "dark"]
COLUMNS = [*FILE_COLUMNS, "label", "group", "split", "fold"]
# Of the table of `fruitlib predict`, whose "path" is "file".
GRADE_COLUMNS = ["error", *CORNERS, "decision", "diameter"]
# The separator is whatever stands beside the heading "path", so a title above it cannot mislead.
HEADING = r'(?im)(?:^|([,;\t|]))[ "]*{}[ "]*(?:([,;\t|])|\r|$)'
# Headings that may have been meant as one of ours.
LOOKALIKES = {"label": "label|class|categor|grade", "group": "group|fruit|sample|specimen"}


class Index(NamedTuple):
    """A table's COLUMNS and GRADE_COLUMNS as text, by row number. An absent cell is ``""``."""

    table: pd.DataFrame
    encoding: str  # if it had to be guessed
    graded: bool  # whether it is headed as `fruitlib predict` heads its table
    notes: list[str]


def read_index(index: Path) -> Index:
    """Read a CSV or xlsx table."""
    cells, encoding = _cells(index)
    rows = [[_unquoted(cell.strip()) for cell in row] for row in cells]
    headings = [[cell.lower() for cell in row] for row in rows]
    graded = not any("path" in row for row in headings)
    needed = {"file", "label"} if graded else {"path"}
    top = next((number for number, row in enumerate(headings) if needed <= set(row)), None)
    if top is None:
        raise InputError(
            f"{index}: no column is headed 'path' (of a workbook, the first sheet is read)."
        )
    names = ["path" if graded and name == "file" else name for name in headings[top]]
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise InputError(f"{index}: two columns are headed '{twice[0]}'. Remove one.")
    for number, row in enumerate(rows[top + 1 :], top + 2):
        if any(row[len(names) :]):
            raise InputError(
                f"{index}, row {number}: '{row[-1]}' stands under no heading. "
                "Head its column, or put quotes around a name that holds the separator."
            )
    records = {
        number: dict(zip(names, row, strict=False))
        for number, row in enumerate(rows[top + 1 :], top + 2)
    }
    columns = [*COLUMNS, *GRADE_COLUMNS]
    table = pd.DataFrame(records.values(), list(records), columns, dtype=object).fillna("")
    table = table[(table[COLUMNS] != "").any(axis=1)].copy()
    table[FILE_COLUMNS] = table[FILE_COLUMNS].map(lambda cell: cell.replace("\\", "/"))
    # One table may write a fruit's number as 12, and another as 12.0.
    table[["group", "fold"]] = table[["group", "fold"]].map(partial(re.sub, r"^(\d+)\.0$", r"\1"))

    def refuse(column: str, wrong: pd.Series, remedy: str) -> None:
        for number in table.index[wrong.astype(bool)]:
            cell = table.loc[number, column]
            raise InputError(f"{index}, row {number}: the {column} '{cell}' {remedy}.")

    refuse("path", table.path == "", "is empty. Fill it in or remove the row")
    if (unclosed := table.label.str.contains(r"[\r\n].*[,;\t]")).any():
        raise InputError(f"{index}, row {unclosed.idxmax()}: a quote is not closed. Close it.")
    if (table.split != "").any():
        refuse("split", ~table.split.str.lower().isin(SPLITS), "is not train, val or test")
        table["split"] = table.split.str.lower().map(SPLITS)
    if (table.fold != "").any():
        refuse("fold", table.fold == "", "is empty. Give every row a fold, or none")
    notes = [
        f"The column '{name}' of {index.name} is not read. If it is the {column}, head it so."
        for column, pattern in LOOKALIKES.items()
        for name in names
        if column not in names and re.search(pattern, name) and not (graded and name[:2] == "p_")
    ]
    return Index(table, encoding, graded, notes)


def on_disk(paths: pd.DataFrame) -> pd.DataFrame:
    """Listed paths in their files' letter case and Unicode form, in which systems differ."""

    @cache
    def listing(folder: Path) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for file in folder.iterdir() if folder.is_dir() else []:
            files[canonical(file.name)].append(file)
        return files

    def respelt(file: Path) -> Path:
        if file.exists() or file == file.parent:
            return file
        matches = listing(respelt(file.parent)).get(canonical(file.name), [])
        return matches[0] if len(matches) == 1 else file

    return paths.map(lambda path: path and str(respelt(Path(path))))


def _unquoted(cell: str) -> str:
    """A cell without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA) else cell


def _cells(index: Path) -> tuple[list[list[str]], str]:
    try:
        if index.suffix.lower() == ".xlsx":
            sheet = pd.read_excel(
                index, engine="openpyxl", header=None, dtype=str, keep_default_na=False
            )
            return sheet.fillna("").to_numpy().tolist(), ""
        text, encoding = decode_file(index)
        heading = re.search(HEADING.format("path"), text) or re.search(HEADING.format("file"), text)
        separator = (heading and (heading[1] or heading[2])) or ","
        lines = io.StringIO(text, newline="")
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True)), encoding
    except InputError:
        raise
    except (ValueError, KeyError, BadZipFile, csv.Error) as error:
        raise InputError(f"{index}: not a readable table. Save it as CSV or xlsx.") from error
