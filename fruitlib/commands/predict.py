"""Grades for new photos and scans. This imports nothing that only training needs."""

import sys
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby, islice, tee
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fruitlib.calibration import Calibration
from fruitlib.commands.inputs import Array, Input, as_inputs, find_inputs, identity, passed_over
from fruitlib.commands.labels import LabelFolder
from fruitlib.commands.rows import Row, has_probabilities, picture, rows_of, worst
from fruitlib.data.images import Photo
from fruitlib.errors import InputError, UsageError
from fruitlib.files import stamp
from fruitlib.imaging import jpeg
from fruitlib.model import Model, model_folder, open_model, saved
from fruitlib.outputs import locked, write_drawing
from fruitlib.parallel import attempts


def predict(
    run: Any,
    *inputs: Any,
    method: str | None = None,
    min_score: float | None = None,
    by_folder: bool = False,
    draw: str | Path | None = None,
    scheduler: str | None = None,
    miss: float | None = None,
    labels: str | Path | None = None,
) -> Iterator[Row]:
    """Grade files, folders and arrays with a model, on all cores and in bounded memory.

    Parameters
    ----------
    run : path or fitted estimator
        What ``fruitlib run`` or an estimator's `save` wrote, or the estimator itself.
    *inputs : path, array or a sequence of those
        Photos or scans, or folders of them. An array is an RGB photo, or a scan's reflectance.
    method, min_score, by_folder, draw, scheduler, miss, labels
        As the options of ``fruitlib predict``.

    Returns
    -------
    iterator of Row
        A named tuple for each fruit, as soon as it is ready. Its fields are the command's columns,
        with the `probabilities` in one dictionary by class. A file that cannot be graded gives a
        row with an `error`. An array's `file` is its position among the inputs.

    Examples
    --------
    >>> [row.label for row in fruitlib.predict("grader", ["nuts/good/0.jpg", "nuts/crack/0.jpg"])]
    ['good', 'crack']
    """
    with ExitStack() as stack:
        folder = stack.enter_context(saved(run))
        job = Job.of(folder, inputs, method, min_score, by_folder, draw, miss, labels)
        job.note_other_files()
        return _rows(job, scheduler, stack.pop_all())


def _rows(job: Job, scheduler: str | None, resources: ExitStack) -> Iterator[Row]:
    with resources:
        for rows in job.results(scheduler):
            yield from rows


@dataclass(frozen=True)
class Grading:
    """How to grade. It is small, so that workers get it and each open the model themselves."""

    folder: Path
    version: str  # of the model's files, which a later run may replace
    method: str | None
    min_score: float | None
    draw: Path | None
    digits: int
    start: Path  # of relative paths, which a worker would not know
    by_folder: bool
    threshold: float | None = None  # the defect score from which a fruit is rejected
    labels: LabelFolder | None = None

    def __call__(self, views: list[tuple[int, Input]]) -> list[Row]:
        """The rows for one numbered file or, `by_folder`, the one for several views of a fruit."""
        model, rows, findings = self.model(), list[Row](), []
        for number, given in views:
            path = given if isinstance(given, Array) else self.start / given
            photo = path.content if isinstance(path, Array) else Photo(str(path), model.bits)
            found = model.examine(photo)
            rows += (own := rows_of(found, model, self.threshold))
            if self.draw:  # numbered, since photos in different folders can share a name
                drawing = self.draw / f"{number:0{self.digits}} {path.stem}.jpg"
                write_drawing(drawing, jpeg(picture(photo, found, own, model)), identity(path))
            if self.labels:
                self.labels.write(self.start / str(given), found)
            findings.append(found.scores)
        if not self.by_folder:
            return rows or [Row(0)]  # a photo in which a detector finds nothing still gets its row
        if model.study.cubes and len(rows) > len(views):
            raise InputError("A scan holds several fruit. Leave out --by-folder.")
        return [worst(rows, np.vstack(findings), model)]

    def model(self) -> Model:
        return _open(self.folder, self.method, self.min_score, self.version)


@lru_cache(1)
def _open(folder: Path, method: str | None, min_score: float | None, _version: str) -> Model:
    return open_model(folder, method, **({} if min_score is None else {"min_score": min_score}))


@dataclass(frozen=True)
class Job:
    """A checked request to grade some inputs."""

    grading: Grading
    inputs: list[Input]
    by_folder: bool
    found: list[Input] = field(repr=False)  # the photos or scans in the inputs
    count: int = 0  # of files or, `by_folder`, of folders

    @classmethod
    def of(
        cls, run: str | Path, inputs: Iterable, method: str | None,
        min_score: float | None, by_folder: bool, draw: str | Path | None,
        miss: float | None = None, labels: str | Path | None = None,
    ) -> Job:  # fmt: skip
        folder = model_folder(run).absolute()
        drawings = Path(draw).absolute() if draw else None
        grading = Grading(
            folder, stamp(folder.glob("*")), method, min_score, drawings, 0, Path.cwd(), by_folder
        )
        study, classes = grading.model().study, grading.model().classes
        given = as_inputs(inputs, study.cubes)
        paths = [path for path in given if isinstance(path, Path)]
        if by_folder and len(paths) < len(given):
            raise UsageError("by_folder joins the files in each folder, so it takes no arrays.")
        if by_folder and study.detects:
            raise UsageError("This model finds several fruit in a photo. Leave out --by-folder.")
        if by_folder and grading.model().sound is None:
            raise UsageError(
                "--by-folder lets the least sound view decide, but this model knows no sound "
                f"class. Run again with `-p sound NAME`, naming one of {', '.join(classes)}."
            )
        if min_score is not None and not (study.detects and 0 <= min_score <= 1):
            raise UsageError("--min-score is a number from 0 to 1, for a model that detects fruit.")
        if miss is not None:
            grading = replace(grading, threshold=_threshold(grading.model(), miss))
        if by_folder:  # the views of a folder must follow each other
            paths.sort(key=lambda path: path if path.is_dir() else path.parent)
            given = list(paths)
        job = cls(grading, given, by_folder, list(find_inputs(given, study.cubes, by_folder)))
        count = sum(1 for _ in job.units())
        if not count:
            job.note_other_files()
            raise InputError(f"Nothing to grade in {', '.join(map(str, paths))}.")
        if drawings:
            _require_apart(drawings, paths)
        if labels and not (study.detects and len(paths) == len(given)):
            raise UsageError("--labels is for a model that detects fruit, and for photos in files.")
        if labels:
            grading = replace(grading, labels=LabelFolder.of(labels, paths, job.found, classes))
        return replace(job, grading=replace(grading, digits=len(str(len(job.found)))), count=count)

    @property
    def cubes(self) -> bool:
        """Whether it grades scans, and not photos."""
        return self.grading.model().study.cubes

    @property
    def columns(self) -> list[str]:
        """The fields of a Row that its table has, and a probability's heading for each class."""
        model, fields = self.grading.model(), list(Row._fields[:-1])
        if model.sorter:
            return fields + [f"p_{name}" for name in model.classes] * has_probabilities(model)
        return fields[
            : 8 if (model.study.cubes or model.study.detects) and not self.by_folder else 4
        ]

    def units(self) -> Iterator[tuple[Path | int, list[tuple[int, Input]]]]:
        """What gets rows of its own, a file or a folder, each with its numbered files."""

        def name_of(numbered: tuple[int, Input]) -> Path | int:
            _, item = numbered
            if isinstance(item, Array):
                return item.position
            return item.parent if self.by_folder else item

        found = enumerate(self.found, 1)
        return ((name, list(views)) for name, views in groupby(found, name_of))

    def note_other_files(self, ignore: Collection[Path] = ()) -> None:
        """Count on stderr the files in its folders that get no row."""
        files = passed_over(self.inputs, self.found, self.cubes)
        others = [file.name for file in files if file.resolve() not in ignore]
        if others:
            kind = "no part of a scan" if self.cubes else "no photos"
            names = ", ".join(others[:3]) + (" and others" if others[3:] else "")
            print(f"Passed over {len(others)} file(s) that are {kind}: {names}.", file=sys.stderr)

    def results(self, scheduler: str | None, skip: int = 0) -> Generator[list[Row]]:
        """The rows of each unit after the first `skip`."""
        draw = self.grading.draw
        lock = locked(draw, draw / ".fruitlib-lock") if draw else nullcontext()
        with lock, threadpool_limits(1, "blas"):  # files are already graded side by side
            yield from self._results(scheduler, skip)

    def _results(self, scheduler: str | None, skip: int) -> Iterator[list[Row]]:
        ahead, behind = tee(islice(self.units(), skip, None))
        findings = attempts(self.grading, (views for _, views in ahead), scheduler)
        for rows, (name, _) in zip(findings, behind, strict=True):
            failed = isinstance(rows, InputError)
            yield [Row(name, error=str(rows))] if failed else [r._replace(file=name) for r in rows]


def _threshold(model: Model, miss: float) -> float:
    if not (isinstance(miss, Real) and 0 < miss < 1):
        raise UsageError(f"--miss is a share between 0 and 1, such as 0.05, not {miss!r}.")
    if model.study.detects:
        raise UsageError("--miss is for a model that grades fruit. This one takes --min-score.")
    if model.sound is None:
        raise UsageError("--miss needs a sound class. Run again with `-p sound NAME`.")
    return (model.sorter.calibration if model.sorter else Calibration()).threshold(miss)


def _require_apart(draw: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder for drawings among the user's own photos."""
    folders = [path.resolve() for path in inputs if path.is_dir()]
    beside = {path.resolve().parent for path in inputs if not path.is_dir()}
    if draw.resolve() in beside or any(map(draw.resolve().is_relative_to, folders)):
        raise InputError(f"{draw} is among the photos. Give --draw a folder outside them.")
