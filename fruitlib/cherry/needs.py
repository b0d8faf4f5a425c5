"""What the cherry study needs of a data set."""

from dataclasses import replace

from fruitlib.cherry.estimators import SQUARES
from fruitlib.cherry.photos import SIDE
from fruitlib.data.dataset import Dataset, only_sound
from fruitlib.data.splits import given_folds
from fruitlib.errors import InputError
from fruitlib.estimator import Estimator
from fruitlib.samples import Samples, each_fruit


def validate(data: Dataset) -> list[str]:
    """Enough fruit of each class, in photos that are not blank."""
    table = data.table[~data.table.blank] if "blank" in data.table else data.table
    if table.empty:
        raise InputError("No fruit found: every photo is all of one colour.")
    if only_sound(data):
        return ["All the fruit to train on is sound, so it will learn to find whatever is not."]
    given_folds(table)
    return []


def samples(data: Dataset, model: Estimator | None = None) -> Samples:
    """The photos that are not blank."""
    data = each_fruit(data)
    found = Samples.of(data, SQUARES.attempts(list(data.table.photo), SIDE))
    sides = found.table[["width", "height"]]
    if (sides.max(axis=1) > 3 * sides.min(axis=1)).mean() > 0.5:
        note = "These photos are very long, and are squeezed into squares. Crop them to the fruit."
        return replace(found, notes=[*found.notes, note])
    return found
