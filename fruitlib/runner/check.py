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
from fruitlib.data.envi_files import find_cubes
from fruitlib.data.images import read_shrunk
from fruitlib.data.layouts import FILE_COLUMNS
from fruitlib.data.public import PUBLIC
from fruitlib.errors import InputError
from fruitlib.files import as_text, replacing
from fruitlib.imaging import drawable, label_boxes
from fruitlib.pear.needs import preview
from fruitlib.report.html import cards, document, facts
from fruitlib.spread import read_each
from fruitlib.studies import STUDIES

TITLE, SHOWN = "What the data holds", 100  # photos of each class on the contact sheet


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
        parts = [own for own in ("group", "split", "fold") if any(given[own])]
        told = f" Given: {', '.join(parts)}." if parts else ""
        lines = [f"Found {len(given):,} {kind}. Layout: {self.data.layout}.{told}"]
        if any(table.outlines):
            lines.append(f"Outlines in {sum(table.outlines != ''):,} photo(s).")
        if not self.data.grouped:
            lines.append(f"Unless they share a group, {kind} count as showing different fruit.")
        if "width" in table and len(table):
            whole = given[given.error == ""]
            sizes = Counter(zip(whole.width, whole.height, strict=True)).most_common()
            lines.append(f"Sizes: {some((f'{w}×{h} ({n:,})' for (w, h), n in sizes), 4)}.")
            if table.blank.any():
                lines.append(f"All of one colour: {some(table.name[table.blank])}.")
        lines += [f"Unreadable: {error}" for error in given.error if error]
        lines += self.data.notes
        for name, notes in self.fits.items():
            lines += [f"For {name}: {note}" for note in notes if note not in self.data.notes]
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

    folder = Path(data).expanduser()
    # The pictures in a folder of scans are only their previews.
    scans = isinstance(read(True, False), Dataset) or (folder.is_dir() and any(find_cubes(folder)))
    readings, fits, refuses = {}, dict[str, list[str]](), {}
    for name, study in STUDIES.items():
        try:
            if scans and not study.cubes:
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
        """Boxed photos stand in folders that are no classes."""
        own = readings[name].given
        return name in fits, any(own.outlines), any(own.boxes)

    main = max(readings, key=telling)
    if not scans:
        refuses |= {name: "These are photos, not scans." for name in refuses if STUDIES[name].cubes}
    for name in fits:  # Labelme files can serve as outlines and as boxes
        if any((other := readings[name].given).boxes):
            given = readings[main].given
            given["boxes"] = given.name.map(dict(zip(other.name, other.boxes, strict=True))).fillna(
                ""
            )
    counts = _counts(readings[main], boxes=STUDIES[main].detects and main in fits)
    return Checked(readings[main], counts, fits, refuses)


def _counts(data: Dataset, boxes: bool) -> pd.DataFrame:
    table = data.table
    if boxes:
        return read_orchard(data).counts()
    if not any(table.label):
        return pd.DataFrame()
    files, groups = ("scans", "groups") if data.cubes else ("photos", "fruit")
    counts = table.groupby("label").group.agg(**{files: "size", groups: "nunique"})
    if any(table.split):
        counts = counts.join(pd.crosstab(table.label, table.split))
    return counts.rename_axis(None)


def write_index(data: Dataset, out: Path) -> None:
    """Write every row as it was found, for the user to edit, with a note on those that need it."""
    if out.exists() or out.suffix.lower() != ".csv":
        raise InputError(f"{out} exists, or is no CSV file. Give --index a new name in .csv.")
    table, kept = data.given.copy(), data.table.set_index("name")
    matches = kept.original.to_dict() if len(kept) else {}
    table["note"] = [
        (matches.get(n) and f"the same picture as {matches[n]}") or "" for n in table.name
    ]
    table.loc[~table.name.isin(kept.index), "note"] = "left out: one image has two labels"
    table.loc[table.label.eq("") & table.label.ne("").any(), "note"] = "left out: no label"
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
    sections = {}
    for label, own in table.groupby("label"):
        shown = own.iloc[np.linspace(0, len(own) - 1, min(len(own), SHOWN)).round().astype(int)]
        sections[f"{label or 'All'}: {len(shown)} of {len(own):,}"] = shown
    copies = table[table.original != ""][: SHOWN // 2] if len(table) else table
    if len(copies):
        rows = data.given.drop_duplicates("name").set_index("name", drop=False)
        pairs = rows.loc[copies[["original", "name"]].to_numpy().ravel()]
        sections["Pairs that show one picture"] = pairs.assign(photo=pairs.path)
    for title, own in sections.items():
        boxed = any(own.boxes) and any(STUDIES[name].detects for name in checked.fits)
        pictures, width = _pictures(data, own, boxed), 240 if boxed or data.cubes else 120
        parts += [f"<h2>{escape(title)}</h2>", cards(pictures, list(own.name), width)]
    with replacing(out) as draft:
        draft.write_text(document(TITLE, "".join(parts)), "utf-8", "backslashreplace")


def _pictures(data: Dataset, rows: pd.DataFrame, boxed: bool) -> list:
    if data.cubes:
        return read_each(preview, rows.to_dict("records"))
    pictures = read_each(lambda photo: read_shrunk(photo, 480 if boxed else 240), rows.photo)
    if not boxed:
        return pictures
    boxes, classes, _ = read_labels(rows, PUBLIC[data.name].classes if data.credit else ())
    names = np.array(drawable(classes))
    return [
        label_boxes(
            picture, own[:, :4] * np.tile(picture.shape[1::-1], 2), kinds, names[kinds].tolist()
        )
        for picture, own in zip(pictures, boxes, strict=True)
        for kinds in [own[:, 4].astype(int)]
    ]
