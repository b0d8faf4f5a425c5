"""The table of ``fruitlib predict``. It grows under another name, so a stopped one can resume."""

import csv
import glob
import io
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from tqdm import tqdm

from fruitlib.errors import InputError
from fruitlib.files import as_text, digest, stamp, walk
from fruitlib.runner.predict import Job, Row


def write_grades(job: Job, out: Path, scheduler: str | None = None) -> tuple[int, int]:
    """Write a job's rows to `out`. Returns how many there are, and how many have an error."""
    header = Row._fields[: 8 if job.boxed else 4]
    _protect(out)
    files = (file for own in job.inputs for file in (walk(own) if own.is_dir() else [own]))
    state = stamp(file for file in files if not file.name.startswith(out.name))
    partial = out.with_name(f"{out.name}.{digest([repr(job), state])[:8]}.partial")
    out.parent.mkdir(parents=True, exist_ok=True)
    for other in set(out.parent.glob(f"{glob.escape(out.name)}.{'?' * 8}.partial")) - {partial}:
        other.unlink()  # of other photos, options or another model

    with partial.open("a+b") as file:
        file.seek(max(0, file.tell() - 2))
        if file.read() != b"\r\n":  # new, or cut short
            file.truncate(0)
            file.write(_lines([header]))
            file.flush()
        done = sum(1 for _ in groupby(cells[0] for cells in _rows(partial)))
        results = job.results(scheduler, done)
        for rows in tqdm(results, None, job.count, initial=done, delay=1, disable=None):
            whole = file.tell()
            try:
                file.write(_lines(_cells(row)[: len(header)] for row in rows))
                file.flush()
            except OSError:  # a full disk must not leave some of a photo's rows
                file.raw.truncate(whole)
                raise
    count = failed = 0
    for cells in _rows(partial):
        count, failed = count + 1, failed + bool(cells[3])
    partial.replace(out)
    return count, failed


def _cells(row: Row) -> list:
    score = "" if row.score is None else f"{row.score:.4f}"
    return [*map(as_text, [str(row.file), row.label or "", score, row.error]), *row[4:]]


def _lines(rows: Iterable[Iterable]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")


def _rows(table: Path) -> Iterator[list[str]]:
    with table.open(encoding="utf-8", newline="") as file:
        next(rows := csv.reader(file))
        yield from rows


def _protect(out: Path) -> None:
    """Refuse to write over the user's own files."""
    if out.is_dir() or out.suffix.lower() in (".xlsx", ".xls"):
        raise InputError(f"{out} is a folder or a workbook. Give --out the name of a CSV file.")
    if out.is_file() and out.stat().st_size:
        with out.open("rb") as file:
            if not file.readline(100).startswith(",".join(Row._fields[:4]).encode()):
                raise InputError(f"{out} is not a table of grades. Give --out another name.")
