"""The table of ``fruitlib predict``. It grows under another name, so a stopped one can resume."""

import csv
import glob
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from itertools import groupby
from pathlib import Path

from tqdm import tqdm

from fruitlib.commands.inputs import files_read
from fruitlib.commands.predict import Job
from fruitlib.commands.rows import UNKNOWN, Row
from fruitlib.errors import InputError, UsageError
from fruitlib.files import as_text, digest, stamp
from fruitlib.outputs import Output, claim_file


def write_grades(
    job: Job, out: Path, scheduler: str | None = None, counts: Path | None = None
) -> tuple[int, int, Counter[str]]:
    """Write a job's rows to `out`, and one for each file to `counts`.

    Returns how many rows there are, how many have an error, and the fruit of each class.
    """
    for option, file in {"--out": out, "--counts": counts}.items():
        if file and (file.is_dir() or file.suffix.lower() in (".xlsx", ".xls")):
            raise InputError(
                f"{file} is a folder or a workbook. Give {option} the name of a CSV file."
            )
    if counts and counts.resolve() == out.resolve():
        raise UsageError("--counts and --out need a file each.")
    with claim_file(out) as output, claim_file(counts) if counts else nullcontext() as tally:
        table = output.path
        state = digest([repr(job), stamp(files_read(job.found, job.cubes))])[:8]
        partial = table.with_name(f"{table.name}.{state}.partial")
        partials = set(table.parent.glob(f"{glob.escape(table.name)}.{'[0-9a-f]' * 8}.partial"))
        for other in partials - {partial}:
            other.unlink()  # of other photos, options or another model
        job.note_other_files(ignore={table, partial, (tally or output).path})
        _complete(partial, job, scheduler)
        summary = _count(partial, job, tally)
        output.publish(partial)
    return summary


def _count(table: Path, job: Job, tally: Output | None) -> tuple[int, int, Counter[str]]:
    """What `write_grades` returns. A `tally` gets each file's fruit, by class and in all."""
    model = job.grading.model()
    names = [*map(as_text, model.classes), *[UNKNOWN] * bool(model.sorter)]
    count, failed, totals = 0, 0, Counter(dict.fromkeys(names, 0))
    by_file: list[list] = [["file", *names, "total", "error"]]
    for file, group in groupby(_rows(table), key=lambda cells: cells[0]):
        rows = list(group)
        found = Counter(cells[1] or UNKNOWN for cells in rows if cells[1] or UNKNOWN in cells[8:9])
        error = rows[0][3]
        count += len(rows)
        failed += bool(error)
        totals.update(found)
        if tally:
            counts = [*(found[name] for name in names), found.total()]
            by_file.append([file, *([""] * len(counts) if error else counts), error])
    if tally:
        tally.write(_lines(by_file))
    return count, failed, totals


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
