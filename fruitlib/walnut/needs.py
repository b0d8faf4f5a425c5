"""What the walnut study needs of a data set."""

from dataclasses import replace

import numpy as np

from fruitlib.data.dataset import Dataset
from fruitlib.data.names import format_names
from fruitlib.data.outlines import draw_outlines, outline_kinds
from fruitlib.data.shapes import Annotation
from fruitlib.data.splits import given_folds
from fruitlib.errors import InputError
from fruitlib.estimator import Estimator
from fruitlib.parallel import attempts
from fruitlib.samples import Samples, each_fruit
from fruitlib.walnut.training import SUMMARIES, VIEWS
from fruitlib.walnut.views import read_nut

TRIED = 24


def validate(data: Dataset) -> list[str]:
    """Classes or outlines, and a fruit on a plain background in some of a few photos."""
    table = each_fruit(data).table
    if not outline_kinds(table.annotation) or any(table.label):
        given_folds(table)
    photos = table.photo[:: 1 + (len(table) - 1) // TRIED]
    found = sum(result is True for result in attempts(lambda photo: bool(read_nut(photo)), photos))
    tried = f"{found} of {len(photos)} photos tried show one fruit clear of a plain background"
    if not found:
        raise InputError(f"Only {tried}. The cherry study takes any background.")
    return [f"Only {tried}. Others are left out."] if found < 0.9 * len(photos) else []


def samples(data: Dataset, model: Estimator | None = None) -> Samples:
    """The photos that show a nut, with any outlines. Those name the class if nothing does."""
    data = each_fruit(data)
    method, photos = model.method_.name if model else "better", list(data.table.photo)
    if not outline_kinds(data.table.annotation):
        return Samples.of(data, SUMMARIES.attempts(photos, method))
    found = Samples.of(data, VIEWS.attempts(photos, method))
    table, notes = found.table, list(found.notes)
    if not any(table.label):
        table = table.assign(label=table.annotation.map(largest_kind))
        notes.append(
            "The photos have no labels, so each takes the name of its largest outline. "
            "One whose file holds no outline is taken to be sound."
        )
    if len(missing := table.name[table.annotation.isna()]):
        notes.append(f"{len(missing)} photo(s) have no outline file: {format_names(missing)}.")
    extras = {"outlines": list(table.annotation)}
    return replace(found, table=table, y=list(table.label), extras=extras, notes=notes)


def largest_kind(annotation: Annotation) -> str:
    """The kind of defect whose outlines cover the most, or "sound" if there is none."""
    kinds, (width, height) = outline_kinds([annotation]), annotation.size
    drawn = draw_outlines(annotation, kinds, (round(height), round(width)))
    areas = np.bincount(drawn[drawn > 0], minlength=1 + len(kinds))[1:]
    return kinds[areas.argmax()] if kinds else "sound"
