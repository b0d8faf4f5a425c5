"""``fruitlib predict``: grades for new photos. It imports nothing that only training needs."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from fruitlib.data.envi_files import find_cubes
from fruitlib.data.images import find_images, read_image
from fruitlib.errors import InputError, UsageError
from fruitlib.files import replacing
from fruitlib.imaging import jpeg, label_boxes, mark
from fruitlib.model import Finding, Model, least_sound, load_model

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
    min_score: float | None = None,
) -> tuple[int, int]:
    """Write a row for each fruit, or each folder. Returns how many rows, and how many failed."""
    model = load_model(run, method)
    if by_folder and model.study.detects:
        raise UsageError("This model finds several fruit in a photo. Leave out --by-folder.")
    if min_score is not None:
        if not model.study.detects or not 0 <= min_score <= 1:
            raise UsageError("--min-score is a number from 0 to 1, for a model that detects fruit.")
        model = replace(model, method=replace(model.method, min_score=min_score))  # type: ignore
    find = find_cubes if model.study.cubes else find_images
    boxed = (model.study.cubes or model.study.detects) and not by_folder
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
            drawing.write_bytes(jpeg(picture(path, found, model.classes)))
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
            if scores is None or not len(scores):  # a photo without fruit still gets its row
                scores = boxes = None
            for number, own in enumerate([None] if scores is None else scores):
                cells = (
                    ["", ""] if own is None else [model.classes[own.argmax()], f"{own.max():.4f}"]
                )
                box = (
                    [""] * len(BOX) * boxed
                    if boxes is None
                    else boxes[number].round().astype(int).tolist()
                )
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
            yield Grade(folder, least_sound(scores, model.classes.index(model.sound))[None])


def picture(path: Path, found: Finding, classes: Sequence[str]) -> np.ndarray:
    """A finding drawn: its defects tinted, or else each fruit named on the photo."""
    if found.image is not None:
        return mark(found.image, found.defects)
    photo, kinds = read_image(path), found.scores.argmax(axis=1).tolist()
    boxes = np.array([[0, 0, *photo.shape[1::-1]]]) if found.boxes is None else found.boxes
    # The font has Latin letters only.
    names = [
        name if max(name, default="") < "ƀ" else f"class {n}" for n, name in enumerate(classes)
    ]
    texts = [f"{names[own.argmax()]} {own.max():.2f}" for own in found.scores]
    return label_boxes(photo, boxes, kinds, texts)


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
