"""Grades for new photos and scans. This imports nothing that only training needs."""

import sys
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby, islice, tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fruitlib.commands.inputs import Array, Input, as_inputs, find_inputs, identity, passed_over
from fruitlib.data.images import Photo, Source, read_image
from fruitlib.errors import InputError, UsageError
from fruitlib.files import stamp
from fruitlib.imaging import drawable, jpeg, label_boxes, mark
from fruitlib.model import Model, Prediction, least_sound, model_folder, open_model, saved
from fruitlib.outputs import locked, write_drawing
from fruitlib.parallel import attempts


class Row(NamedTuple):
    """A fruit's grade, with its box if a file can hold several, or the reason why it has none."""

    file: Path | int
    label: str | None = None
    score: float | None = None
    error: str = ""
    x0: int | None = None
    y0: int | None = None
    x1: int | None = None
    y1: int | None = None


def predict(
    run: Any,
    *inputs: Any,
    method: str | None = None,
    min_score: float | None = None,
    by_folder: bool = False,
    draw: str | Path | None = None,
    scheduler: str | None = None,
) -> Iterator[Row]:
    """Grade files, folders and arrays with a model, on all cores and in bounded memory.

    Parameters
    ----------
    run : path or fitted estimator
        What ``fruitlib run`` or an estimator's `save` wrote, or the estimator itself.
    *inputs : path, array or a sequence of those
        Photos or scans, or folders of them. An array is an RGB photo, or a scan's reflectance.
    method, min_score, by_folder, draw, scheduler
        As the options of ``fruitlib predict``.

    Returns
    -------
    iterator of Row
        Named tuples of `file`, `label`, `score`, `error` and `x0`, `y0`, `x1`, `y1`, each as soon
        as it is ready. A file that cannot be graded gives a row with an `error`. An array's `file`
        is its position among the inputs.

    Examples
    --------
    >>> [row.label for row in fruitlib.predict("grader", ["nuts/good/0.jpg", "nuts/crack/0.jpg"])]
    ['good', 'crack']
    """
    with ExitStack() as stack:
        job = Job.of(stack.enter_context(saved(run)), inputs, method, min_score, by_folder, draw)
        job.note_other_files()
        return _rows(job, scheduler, stack.pop_all())


def _rows(job: "Job", scheduler: str | None, resources: ExitStack) -> Iterator[Row]:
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

    def __call__(self, views: list[tuple[int, Input]]) -> Prediction:
        """The finding for one numbered file, or for several views of one fruit."""
        model, findings = self.model(), []
        for number, given in views:
            path = given if isinstance(given, Array) else self.start / given
            photo = path.content if isinstance(path, Array) else Photo(str(path), model.bits)
            findings.append(found := model.method.examine(photo))
            if self.draw:  # numbered, since photos in different folders can share a name
                drawing = self.draw / f"{number:0{self.digits}} {path.stem}.jpg"
                subject = identity(path)
                write_drawing(drawing, jpeg(picture(photo, found, model.classes)), subject)
            findings[-1] = Prediction(found.scores, boxes=found.boxes)
        return join_views(findings, model) if findings[1:] else findings[0]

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
    ) -> "Job":  # fmt: skip
        folder = model_folder(run).absolute()
        drawings = Path(draw).absolute() if draw else None
        grading = Grading(
            folder, stamp(folder.glob("*")), method, min_score, drawings, 0, Path.cwd()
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
        return replace(job, grading=replace(grading, digits=len(str(len(job.found)))), count=count)

    @property
    def cubes(self) -> bool:
        """Whether it grades scans, and not photos."""
        return self.grading.model().study.cubes

    @property
    def boxed(self) -> bool:
        """Whether its rows have boxes."""
        study = self.grading.model().study
        return (study.cubes or study.detects) and not self.by_folder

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

    def results(self, scheduler: str | None, skip: int = 0) -> Generator[list[Row], None, None]:
        """The rows of each unit after the first `skip`."""
        draw = self.grading.draw
        with locked(draw, draw / ".fruitlib-lock") if draw else nullcontext():
            yield from self._results(scheduler, skip)

    def _results(self, scheduler: str | None, skip: int) -> Iterator[list[Row]]:
        classes, boxed = self.grading.model().classes, self.boxed
        ahead, behind = tee(islice(self.units(), skip, None))
        findings = attempts(self.grading, (views for _, views in ahead), scheduler)
        for found, (name, _) in zip(findings, behind, strict=True):
            if isinstance(found, InputError):
                yield [Row(name, error=str(found))]
            elif self.by_folder and len(found.scores) > 1:
                yield [Row(name, error="A scan holds several fruit. Leave out --by-folder.")]
            else:
                boxes: Any = found.boxes.round().astype(int).tolist() if boxed else [[]]
                yield [
                    Row(name, classes[scores.argmax()], float(scores.max()), "", *box)
                    for scores, box in zip(found.scores, boxes, strict=True)
                ] or [Row(name)]  # a photo without fruit still gets its row


def join_views(views: Sequence[Prediction], model: Model) -> Prediction:
    """One finding for the views of a fruit, unless one of them holds several fruit.

    A defect may show in one view only, so the view that looks least sound decides.
    """
    scores = np.vstack([view.scores for view in views])
    if len(scores) > len(views):
        return Prediction(scores)
    assert model.sound is not None  # `Job.of` has refused any other
    return Prediction(least_sound(scores, model.classes.index(model.sound))[None])


def picture(path: Source, found: Prediction, classes: Sequence[str]) -> np.ndarray:
    """A finding drawn: its defects tinted, or else each fruit named on the photo."""
    if found.image is not None:
        return mark(found.image, found.defects)
    photo, kinds = read_image(path), found.scores.argmax(axis=1).tolist()
    boxes = np.array([[0, 0, *photo.shape[1::-1]]]) if found.boxes is None else found.boxes
    names = drawable(classes)
    texts = [f"{names[scores.argmax()]} {scores.max():.2f}" for scores in found.scores]
    return label_boxes(photo, boxes, kinds, texts)


def _require_apart(draw: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder for drawings among the user's own photos."""
    folders = [path.resolve() for path in inputs if path.is_dir()]
    beside = {path.resolve().parent for path in inputs if not path.is_dir()}
    if draw.resolve() in beside or any(map(draw.resolve().is_relative_to, folders)):
        raise InputError(f"{draw} is among the photos. Give --draw a folder outside them.")
