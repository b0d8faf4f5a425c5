"""``fruitlib predict``: grades for new photos. It imports nothing that only training needs."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from fruitlib.data.envi_files import find_cubes
from fruitlib.data.images import find_images
from fruitlib.errors import InputError
from fruitlib.files import replacing
from fruitlib.imaging import jpeg, mark
from fruitlib.model import Model, load_model

HEADER, BOX = ["file", "label", "score", "error"], ["x0", "y0", "x1", "y1"]


class Grade(NamedTuple):
    """A file's or a folder's scores (fruit, classes) and boxes, or why it has none."""

    path: Path
    scores: np.ndarray | None
    error: str = ""
    boxes: np.ndarray | None = None


def predict(
    run: Path,
    inputs: Sequence[Path],
    out: Path,
    method: str | None = None,
    draw: Path | None = None,
    by_folder: bool = False,
) -> tuple[int, int]:
    """Write a row for each fruit, or each folder. Returns how many rows, and how many failed."""
    model = load_model(run, method)
    find = find_cubes if model.study.cubes else find_images
    boxed = model.study.cubes and not by_folder
    files = [file for path in inputs for file in (find(path) if path.is_dir() else [path])]
    if not files:
        raise InputError(f"Nothing to grade in {', '.join(map(str, inputs))}.")
    _protect(inputs, out, draw)
    if by_folder:
        files.sort(key=lambda file: file.parent)

    def grade(number: int, path: Path) -> Grade:
        try:
            found = model.method.examine(path)
        except InputError as error:
            return Grade(path, None, str(error))
        if draw:  # numbered, since photos in different folders can share a name
            drawing = draw / f"{number:0{len(str(len(files)))}} {path.stem}.jpg"
            drawing.write_bytes(jpeg(mark(found.image, found.defects)))
        return Grade(path, found.scores, boxes=found.boxes)

    jobs = (delayed(grade)(*job) for job in enumerate(files, 1))
    graded = Parallel(-1, prefer="threads", return_as="generator")(jobs)
    grades: Iterable[Grade] = tqdm(graded, total=len(files), unit="file", delay=1, disable=None)
    rows = failed = 0
    with (
        replacing(out) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(HEADER + BOX * boxed)
        for path, scores, error, boxes in join_views(grades, model) if by_folder else grades:
            for number, own in enumerate([None] if scores is None else scores):
                cells = (
                    ["", ""] if own is None else [model.classes[own.argmax()], f"{own.max():.4f}"]
                )
                box = [""] * len(BOX) * boxed if boxes is None else list(boxes[number])
                writer.writerow([*map(as_text, [str(path), *cells, error]), *box])
                rows, failed = rows + 1, failed + bool(error)
    return rows, failed


def join_views(grades: Iterable[Grade], model: Model) -> Iterator[Grade]:
    """One grade for each folder of views.

    A defect may show in one view only, so the view that looks least sound decides. Without a sound
    class the scores are averaged. A view that failed could hide the defect, so it fails the folder.
    """
    for folder, own in groupby(grades, lambda grade: grade.path.parent):
        views = list(own)
        if errors := [view.error for view in views if view.error]:
            yield Grade(folder, None, " ".join(errors))
            continue
        scores = np.vstack([view.scores for view in views if view.scores is not None])
        if len(scores) > len(views):
            yield Grade(folder, None, "A scan holds several fruit. Leave out --by-folder.")
        elif model.sound is None:
            yield Grade(folder, scores.mean(axis=0, keepdims=True))
        else:
            sound = model.classes.index(model.sound)
            yield Grade(folder, min(scores, key=lambda s: (s.argmax() == sound, s[sound]))[None])


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    formula = cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return "'" + cell if formula and not re.fullmatch(r"[+-]\d+(\.\d+)?", cell) else cell


def _protect(inputs: Sequence[Path], out: Path, draw: Path | None) -> None:
    """Refuse to write over, or among, the user's own files."""
    if out.is_dir() or out.suffix.lower() in (".xlsx", ".xls"):
        raise InputError(f"{out} is a folder or a workbook. Give --out the name of a CSV file.")
    if out.is_file() and out.stat().st_size:
        with out.open("rb") as file:
            if not file.readline(100).startswith(",".join(HEADER).encode()):
                raise InputError(f"{out} is not a table of grades. Give --out another name.")
    if draw:
        folders = [path.resolve() for path in inputs if path.is_dir()]
        beside = {path.resolve().parent for path in inputs if not path.is_dir()}
        if draw.resolve() in beside or any(map(draw.resolve().is_relative_to, folders)):
            raise InputError(f"{draw} is among the photos. Give --draw a folder outside them.")
        draw.mkdir(parents=True, exist_ok=True)
