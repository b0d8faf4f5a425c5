"""From what a model makes of a file to the rows and the drawing of ``fruitlib predict``."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from fruitlib.data.images import Source, read_image
from fruitlib.imaging import drawable, label_boxes, mark, resize, with_heat
from fruitlib.model import Model
from fruitlib.prediction import Prediction

PASS, UNKNOWN, REJECT = DECISIONS = "pass", "unknown", "reject"


class Row(NamedTuple):
    """A fruit's grade, box, decision and measures, or the reason why a file has none."""

    file: Path | int
    label: str | None = None
    score: float | None = None
    error: str = ""
    x0: int | None = None
    y0: int | None = None
    x1: int | None = None
    y1: int | None = None
    decision: str | None = None
    defect_score: float | None = None
    diameter: float | None = None
    defect_share: float | None = None
    probabilities: dict[str, float] | None = None


def has_probabilities(model: Model) -> bool:
    """Whether its scores were calibrated on unseen fruit."""
    entry = model.manifest["methods"][model.method.name]
    return bool(model.sorter) and entry["fitted"].get("validation_score_") is not None


def rows_of(found: Prediction, model: Model, threshold: float | None) -> list[Row]:
    """A row for each fruit, still without its file. A `threshold` rejects by the defect score."""

    def each(values: np.ndarray | None) -> list:
        if values is None:
            return [None] * len(found.scores)
        return [None if np.isnan(value) else value for value in values.tolist()]

    boxes = np.empty((len(found.scores), 0)) if found.boxes is None else found.boxes
    rows = [
        Row(0, model.classes[scores.argmax()], float(scores.max()), "", *box)
        for scores, box in zip(found.scores, boxes.round().astype(int).tolist(), strict=True)
    ]
    if found.known is None:
        return rows
    measures = zip(each(found.diameters), each(found.shares), strict=True)
    return [
        _decided(
            row._replace(diameter=diameter, defect_share=share), scores, known, model, threshold
        )
        for row, scores, known, (diameter, share) in zip(
            rows, found.scores, found.known, measures, strict=True
        )
    ]


def _decided(
    row: Row, scores: np.ndarray, known: bool, model: Model, threshold: float | None
) -> Row:
    by_class = dict(zip(model.classes, scores.tolist(), strict=True))
    defect = None if model.sound is None or np.isnan(scores[0]) else 1 - by_class[model.sound]
    if not known:
        # How unlike sound fruit it is still means something; which class it resembles does not.
        row = row._replace(defect_score=defect if model.one_class else None, defect_share=None)
        return row._replace(label=None, score=None, decision=UNKNOWN)
    row = row._replace(probabilities=by_class if has_probabilities(model) else None)
    if defect is None:
        return row
    rejected = row.label != model.sound if threshold is None else defect >= threshold
    return row._replace(decision=REJECT if rejected else PASS, defect_score=defect)


def worst(rows: Sequence[Row], scores: np.ndarray, model: Model) -> Row:
    """The row of the view that decides for a fruit, since a defect may show in one view only.

    A view that is unknown never lets the fruit pass.
    """
    sound = scores[:, model.classes.index(str(model.sound))]

    def gravity(number: int) -> tuple:
        row = rows[number]
        decision = row.decision or (PASS if row.label == model.sound else REJECT)
        return DECISIONS.index(decision), row.label != model.sound, -np.nan_to_num(sound[number])

    return rows[max(range(len(rows)), key=gravity)]._replace(x0=None, y0=None, x1=None, y1=None)


def picture(path: Source, found: Prediction, rows: Sequence[Row], model: Model) -> np.ndarray:
    """A finding drawn: its defects tinted or its heat map laid over, and each fruit named."""
    photo = read_image(path) if found.image is None else found.image
    height, width = photo.shape[:2]
    if found.defects is not None:
        defects = cv2.resize(found.defects.view(np.uint8), (width, height)) > 0
        photo = mark(photo, defects)
        if found.known is None:
            return photo
    if found.heat:
        photo = with_heat(photo, resize(found.heat().astype(np.float32), width, height))
    names = dict(zip(model.classes, drawable(model.classes), strict=True))
    texts = [f"{names[row.label]} {row.score:.2f}" if row.label else UNKNOWN for row in rows]
    boxes = np.array([[0, 0, width, height]]) if found.boxes is None else found.boxes
    return label_boxes(photo, boxes, np.nan_to_num(found.scores).argmax(axis=1), texts)
