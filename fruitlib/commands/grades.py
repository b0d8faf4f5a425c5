"""The table of ``fruitlib predict``. It grows under another name, so a stopped one can resume."""

import csv
import glob
import io
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

from tqdm import tqdm

from fruitlib.commands.inputs import files_read
from fruitlib.commands.predict import Job
from fruitlib.commands.rows import Row
from fruitlib.errors import InputError
from fruitlib.files import as_text, digest, stamp
from fruitlib.outputs import claim_file


def write_grades(job: Job, out: Path, scheduler: str | None = None) -> tuple[int, int]:
    """Write a job's rows to `out`. Returns how many there are, and how many have an error."""
    if out.is_dir() or out.suffix.lower() in (".xlsx", ".xls"):
        raise InputError(f"{out} is a folder or a workbook. Give --out the name of a CSV file.")
    with claim_file(out) as output:
        table = output.path
        state = digest([repr(job), stamp(files_read(job.found, job.cubes))])[:8]
        partial = table.with_name(f"{table.name}.{state}.partial")
        partials = set(table.parent.glob(f"{glob.escape(table.name)}.{'[0-9a-f]' * 8}.partial"))
        for other in partials - {partial}:
            other.unlink()  # of other photos, options or another model
        job.note_other_files(ignore={table, partial})
        _complete(partial, job, scheduler)
        count = failed = 0
        for cells in _rows(partial):
            count, failed = count + 1, failed + bool(cells[3])
        output.publish(partial)
    return count, failed


def _complete(partial: Path, job: Job, scheduler: str | None) -> None:
    """Add the rows that an unfinished table lacks."""
    header = job.columns
    with partial.open("a+b", buffering=0) as file:
        file.seek(max(0, file.tell() - 2))
        if file.read() != b"\r\n":  # new, or cut short
            file.truncate(0)
            _append(file, _lines([header]))
        done = sum(1 for _ in groupby(cells[0] for cells in _rows(partial)))
        with closing(job.results(scheduler, done)) as results:
            for rows in tqdm(results, None, job.count, initial=done, delay=1, disable=None):
                _append(file, _lines(_cells(row, len(header)) for row in rows))


def _append(file: io.FileIO, lines: bytes) -> None:
    """Write all of a photo's rows or, on a full disk, none. A buffer would write some later."""
    whole = file.seek(0, io.SEEK_END)
    try:
        while lines:
            lines = lines[file.write(lines) :]
    except OSError:
        file.truncate(whole)
        raise


def _cells(row: Row, count: int) -> list:
    def number(value: float | None, digits: int = 4) -> str:
        return "" if value is None else f"{value:.{digits}f}"

    texts = map(as_text, [str(row.file), row.label or "", number(row.score), row.error])
    measures = number(row.defect_score, 6), number(row.diameter, 1), number(row.defect_share)
    cells = [*texts, *row[4:9], *measures, *map(number, (row.probabilities or {}).values())]
    return (cells + [""] * count)[:count]


def _lines(rows: Iterable[Iterable]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")


def _rows(table: Path) -> Iterator[list[str]]:
    with table.open(encoding="utf-8", newline="") as file:
        next(rows := csv.reader(file))
        yield from rows
