"""``fruitlib check``: what a data set holds, and which studies could learn from it."""

import os
from collections import Counter
from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from fruitlib.blueberry.photos import read_orchard
from fruitlib.data.boxes import read_labels
from fruitlib.data.checks import some
from fruitlib.data.dataset import Dataset, find, require_whole
from fruitlib.data.images import read_shrunk
from fruitlib.data.layouts import FILE_COLUMNS
from fruitlib.errors import InputError
from fruitlib.files import as_text, replacing
from fruitlib.imaging import label_boxes
from fruitlib.pear.needs import preview
from fruitlib.report.html import cards, document, facts
from fruitlib.spread import read_each
from fruitlib.studies import STUDIES

TITLE, SHOWN = "What the data holds", 24  # photos of each class on the contact sheet


@dataclass(frozen=True)
class Checked:
    """A data set, its `counts` by class, and what each study that `fits` or `refuses` says."""

    data: Dataset
    counts: pd.DataFrame
    fits: dict[str, list[str]]
    refuses: dict[str, str]

    def lines(self) -> list[str]:
        """All that was found, but for the counts."""
        given, table = self.data.given, self.data.table
        kind = "scans" if self.data.cubes else "photos"
        parts = ["fruit named" if self.data.grouped else "not every fruit named"]
        parts += [f"{own} given" for own in ("split", "fold", "outlines") if any(given[own])]
        lines = [f"{len(given):,} {kind} in {self.data.layout}; {', '.join(parts)}."]
        if "width" in table and len(table):
            whole = given[given.error == ""]
            sizes = Counter(zip(whole.width, whole.height, strict=True)).most_common()
            lines.append(f"Sizes: {some((f'{w}×{h} ({n:,})' for (w, h), n in sizes), 4)}.")
            if table.blank.any():
                lines.append(f"All of one colour: {some(table.name[table.blank])}.")
        lines += [f"Unreadable: {error}" for error in given.error if error]
        said = [note for notes in self.fits.values() for note in notes]
        lines += list(dict.fromkeys([*self.data.notes, *said]))
        for reason in dict.fromkeys(self.refuses.values()):
            studies = [name for name, own in self.refuses.items() if own == reason]
            lines.append(f"Not for {' or '.join(studies)}: {reason}")
        return [*lines, f"Studies that fit: {', '.join(self.fits) or 'none'}."]

    def __str__(self) -> str:
        first, *rest = self.lines()
        counts = [] if self.counts.empty else ["", self.counts.to_string(), ""]
        return "\n".join([first, *counts, *rest])


def check(data: str) -> Checked:
    """Read the data as each study's ``run`` would."""

    @cache
    def read(cubes: bool, boxes: bool) -> Dataset | InputError:
        try:
            return find(data, cubes=cubes, boxes=boxes)
        except InputError as error:
            return error

    readings, fits, refuses = {}, dict[str, list[str]](), {}
    for name, study in sorted(STUDIES.items(), key=lambda item: not item[1].cubes):
        try:
            if not study.cubes and any(STUDIES[own].cubes for own in fits):
                raise InputError("These are scans, not photos.")
            if isinstance(found := read(study.cubes, study.detects), InputError):
                raise found
            readings[name] = found
            if unreadable := sum(found.given.error != ""):  # they are all listed above
                raise InputError(f"{unreadable} file(s) cannot be read.")
            require_whole(found)
            fits[name] = study.vet(found)
        except InputError as error:
            refuses[name] = str(error)
    if not readings:
        raise InputError("\n".join(dict.fromkeys(refuses.values())))

    def telling(name: str) -> tuple:
        """A Specim folder holds previews, and boxed photos stand in folders that are no classes."""
        own = readings[name].given
        return name in fits, readings[name].cubes, any(own.boxes) and not any(own.label)

    main = max(readings, key=telling)
    if not readings[main].cubes:
        refuses |= {name: "These are photos, not scans." for name in refuses if STUDIES[name].cubes}
    counts = _counts(readings[main], boxes=STUDIES[main].detects and main in fits)
    return Checked(readings[main], counts, fits, refuses)


def _counts(data: Dataset, boxes: bool) -> pd.DataFrame:
    table = data.table
    if boxes:
        return read_orchard(data).counts()
    if not any(table.label):
        return pd.DataFrame()
    files = "scans" if data.cubes else "photos"
    counts = table.groupby("label").group.agg(**{files: "size", "fruit": "nunique"})
    if any(table.split):
        counts = counts.join(pd.crosstab(table.label, table.split))
    return counts.rename_axis(None)


def write_index(data: Dataset, out: Path) -> None:
    """Write every row as it was found, for the user to edit, with a note on those that need it."""
    if out.exists() or out.suffix.lower() != ".csv":
        raise InputError(f"{out} exists, or is no CSV file. Give --index a new name in .csv.")
    table, kept = data.given.copy(), data.table.set_index("name")
    copies = kept.original[kept.original != ""] if len(kept) else pd.Series()
    table["note"] = table.name.map(("a copy of " + copies).to_dict()).fillna("")
    table.loc[~table.name.isin(kept.index), "note"] = "left out: no label, or two"
    table.loc[table.error != "", "note"] = "unreadable"

    def relative(path: str) -> str:
        same_drive = Path(path).anchor == out.resolve().anchor
        return Path(os.path.relpath(path, out.resolve().parent)).as_posix() if same_drive else path

    table[FILE_COLUMNS] = table[FILE_COLUMNS].map(relative)
    used = [column for column in ("split", "fold", *FILE_COLUMNS[1:]) if any(table[column])]
    with replacing(out) as draft:  # Excel needs the byte order mark to read UTF-8
        cells = table[["path", "label", "group", *used, "note"]].map(as_text)
        cells.to_csv(draft, index=False, encoding="utf-8-sig")


def write_sheet(checked: Checked, out: Path) -> None:
    """Write the findings as one page, with some photos of each class, and the copies."""
    if out.exists() and not (out.is_file() and f"<title>{TITLE}".encode() in out.read_bytes()):
        raise InputError(f"{out} holds something else. Give --out another name.")
    data, table = checked.data, checked.data.table
    parts = [f"<h1>{TITLE}: {escape(data.name)}</h1>", facts(checked.counts)]
    parts += [f"<p>{escape(line)}</p>" for line in checked.lines()]
    sections = {
        label or "Without a class": own.iloc[:: 1 + (len(own) - 1) // SHOWN]
        for label, own in table.groupby("label")
    }
    copies = table[table.original != ""][: SHOWN // 2] if len(table) else table
    if len(copies):
        rows = data.given.drop_duplicates("name").set_index("name", drop=False)
        pairs = rows.loc[copies[["original", "name"]].to_numpy().ravel()]
        sections["Originals, each before its copy"] = pairs.assign(photo=pairs.path)
    for title, own in sections.items():
        pictures = _pictures(data, own, any(STUDIES[name].detects for name in checked.fits))
        parts += [f"<h2>{escape(title)}</h2>", cards(pictures, list(own.name), 120)]
    with replacing(out) as draft:
        draft.write_text(document(TITLE, "".join(parts)), "utf-8", "backslashreplace")


def _pictures(data: Dataset, rows: pd.DataFrame, boxed: bool) -> list:
    if data.cubes:
        return read_each(preview, rows.to_dict("records"))
    pictures = read_each(lambda photo: read_shrunk(photo, 240), rows.photo)
    if not (boxed and any(rows.boxes)):
        return pictures
    return [
        label_boxes(picture, boxes[:, :4] * np.tile(picture.shape[1::-1], 2), boxes[:, 4])
        for picture, boxes in zip(pictures, read_labels(rows)[0], strict=True)
    ]
