"""What ``fruitlib check`` writes: a table to edit, and a contact sheet."""

import os
from functools import partial
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from fruitlib.commands.check import Checked
from fruitlib.data.boxes import CORNERS
from fruitlib.data.dataset import Dataset
from fruitlib.data.images import read_shrunk
from fruitlib.data.tables import FILE_COLUMNS
from fruitlib.files import as_text
from fruitlib.imaging import drawable, label_boxes
from fruitlib.parallel import read_each
from fruitlib.report.html import cards, document, facts
from fruitlib.studies import STUDIES

TITLE, SHOWN = "What the data holds", 100  # photos of each class on the contact sheet


def index_table(data: Dataset, folder: Path) -> bytes:
    """A CSV file of every row as it was found, whose paths start at `folder`."""
    table, kept = data.given.copy(), data.table.set_index("name")
    copies = {name: original for name, original in kept.get("original", {}).items() if original}
    table["note"] = [f"the same picture as {copies[n]}" if n in copies else "" for n in table.name]
    reasons = table.path.map(Path).map(data.left_out)
    table["note"] = table.note.mask(reasons.notna(), "left out because " + reasons.astype(str))
    table.loc[table.error != "", "note"] = "unreadable"

    def relative(path: str) -> str:
        same_drive = Path(path).anchor == folder.resolve().anchor
        return Path(os.path.relpath(path, folder.resolve())).as_posix() if same_drive else path

    table[FILE_COLUMNS] = table[FILE_COLUMNS].map(relative)
    used = [column for column in ("split", "fold", *FILE_COLUMNS[1:]) if any(table[column])]
    cells = table[["path", "label", "group", *used, "note"]].map(as_text)
    return cells.to_csv(index=False).encode("utf-8-sig")  # Excel needs the mark to read UTF-8


def sheet(checked: Checked) -> str:
    """The findings as one page, with some photos of each class, and the copies."""
    data, table = checked.data, checked.data.table
    parts = [f"<h1>{TITLE}: {escape(data.name)}</h1>", facts(checked.counts)]
    parts += [f"<p>{escape(line)}</p>" for line in checked.lines()]
    if checked.fits:
        command = f"fruitlib run {checked.suggested} --data DATA --out DIR"
        parts.append(f"<p>Next: <code>{command}</code></p>")
    sections = {}
    for label, section in table.groupby("label"):
        evenly = np.linspace(0, len(section) - 1, min(len(section), SHOWN))
        shown = section.iloc[evenly.round().astype(int)]
        sections[f"{label or 'All'}: {len(shown)} of {len(section):,}"] = shown
    copies = table[table.original != ""][: SHOWN // 2] if len(table) else table
    if len(copies):
        rows = data.given.drop_duplicates("name").set_index("name", drop=False)
        pairs = rows.loc[copies[["original", "name"]].to_numpy().ravel()]
        sections["Pairs that show one picture"] = pairs.assign(photo=pairs.path)
    for title, section in sections.items():
        pictures, width = _pictures(data, section), 240 if data.box_classes or data.cubes else 120
        parts += [f"<h2>{escape(title)}</h2>", cards(pictures, list(section.name), width)]
    return document(TITLE, "".join(parts))


def _pictures(data: Dataset, rows: pd.DataFrame) -> list:
    if data.cubes:
        study = next(study for study in STUDIES.values() if study.cubes)
        return read_each(study.module("needs").preview, rows.to_dict("records"))
    pictures = read_each(partial(read_shrunk, side=480 if data.box_classes else 240), rows.photo)
    if not data.box_classes:
        return pictures
    names, drawn = drawable(data.box_classes), []
    for picture, photo in zip(pictures, rows.itertuples(), strict=True):
        boxes = data.boxes[data.boxes.name == photo.name]
        corners = boxes[CORNERS].to_numpy() * len(picture) / photo.height
        kinds = [data.box_classes.index(label) for label in boxes.label]
        drawn.append(label_boxes(picture, corners, kinds, [names[kind] for kind in kinds]))
    return drawn
