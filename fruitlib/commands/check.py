"""``fruitlib check``: what a data set holds, and which studies could learn from it."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from fruitlib.data.dataset import Dataset
from fruitlib.data.envi_files import find_cubes
from fruitlib.data.loading import find, require_whole
from fruitlib.data.names import format_names
from fruitlib.data.shortcuts import shortcuts
from fruitlib.errors import InputError
from fruitlib.studies import STUDIES


@dataclass(frozen=True, repr=False)
class Checked:
    """A data set, its `counts` by class, and what each study that `fits` or `refuses` says."""

    data: Dataset
    counts: pd.DataFrame
    fits: dict[str, list[str]]
    refuses: dict[str, str]
    suggested: str  # the study to try first
    shortcuts: list[str]

    def _repr_html_(self) -> str:
        from fruitlib.commands.sheets import sheet
        from fruitlib.report.html import embedded

        return embedded(sheet(self))

    def lines(self) -> list[str]:
        """All that was found, but for the counts."""
        given, table = self.data.given, self.data.table
        kind = "scans" if self.data.cubes else "photos"
        parts = [column for column in ("group", "split", "fold") if any(given[column])]
        told = f" Given: {', '.join(parts)}." if parts else ""
        lines = [*self.shortcuts, f"Found {len(given):,} {kind}. Layout: {self.data.layout}.{told}"]
        if not self.data.box_classes and (mixed := sum(table.groupby("group").label.nunique() > 1)):
            lines.append(
                f"{mixed:,} of the {table.group.nunique():,} groups hold {kind} of several "
                "classes, and count in each."
            )
        if any(table.outlines):
            lines.append(f"Outlines in {sum(table.outlines != ''):,} photo(s).")
        if not self.data.grouped:
            lines.append(f"Unless they share a group, {kind} count as showing different fruit.")
        if "blank" in table and len(table):
            whole = given[given.error == ""]
            sizes = Counter(zip(whole.width, whole.height, strict=True)).most_common()
            lines.append(f"Sizes: {format_names((f'{w}×{h} ({n:,})' for (w, h), n in sizes), 4)}.")
            if table.blank.any():
                lines.append(f"All of one colour: {format_names(table.name[table.blank])}.")
        lines += [f"Unreadable: {error}" for error in given.error if error]
        lines += self.data.notes
        for name, notes in self.fits.items():
            lines += [f"For {name}: {note}" for note in notes]
        for reason in dict.fromkeys(self.refuses.values()):
            studies = [name for name, refusal in self.refuses.items() if refusal == reason]
            lines.append(f"Not for {' or '.join(studies)}: {reason}")
        return [*lines, f"Studies that fit: {', '.join(self.fits) or 'none'}."]

    def __repr__(self) -> str:
        lines, top = self.lines(), 1 + len(self.shortcuts)
        counts = [] if self.counts.empty else ["", self.counts.to_string(), ""]
        return "\n".join([*lines[:top], *counts, *lines[top:]])


def check(data: str | Path | Dataset | list) -> Checked:
    """Read some data as each study's `fruitlib.run` would, and say what it holds.

    Parameters
    ----------
    data : str, path, Dataset, or a list of paths
        What `fruitlib.data.load` takes or gives.

    Returns
    -------
    Checked
        It prints as its findings, and a notebook shows its contact sheet. `fits` has the studies
        that can learn from the data, and `refuses` the reasons of the others. `shortcuts` names
        whatever gives a class away and is not the fruit.

    Examples
    --------
    >>> list(fruitlib.check("nuts").fits)
    ['walnut', 'cherry']
    """

    @cache
    def read(cubes: bool, boxes: bool) -> Dataset | InputError:
        try:
            return find(data, cubes=cubes, boxes=boxes)
        except InputError as error:
            return error

    folder = Path(data).expanduser() if isinstance(data, str | Path) else None
    # The pictures in a folder of scans are only their previews.
    scans = isinstance(read(True, False), Dataset)
    scans |= bool(folder and folder.is_dir() and any(find_cubes(folder)))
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
            fits[name] = study.validate(found)
        except InputError as error:
            refuses[name] = str(error)
    if not readings:
        raise InputError("\n".join(dict.fromkeys(refuses.values())))

    def telling(name: str) -> tuple:
        """Boxed photos stand in folders that are no classes. Pretrained studies need least."""
        given = readings[name].given
        return name in fits, any(given.outlines), any(given.boxes), bool(STUDIES[name].weights)

    main = max(readings, key=telling)
    if not scans:
        refuses |= {name: "These are photos, not scans." for name in refuses if STUDIES[name].cubes}
    for name in fits:  # each study reads the files in its own way
        fits[name] += [note for note in readings[name].notes if note not in readings[main].notes]
    counts = _counts(readings[main])
    return Checked(readings[main], counts, fits, refuses, main, shortcuts(readings[main]))


def _counts(data: Dataset) -> pd.DataFrame:
    table = data.table
    if data.box_classes:
        return data.box_counts()
    if not any(table.label):
        return pd.DataFrame()
    files, groups = ("scans", "groups") if data.cubes else ("photos", "fruit")
    counts = table.groupby("label").group.agg(**{files: "size", groups: "nunique"})
    if any(table.split):
        counts = counts.join(pd.crosstab(table.label, table.split))
    return counts.rename_axis(None)
