"""What the cherry study needs of a data set."""

from fruitlib.data.dataset import Dataset
from fruitlib.data.splits import given_folds
from fruitlib.errors import InputError


def vet(data: Dataset, seed: int) -> list[str]:
    """Enough fruit of each class, in photos that are not blank."""
    table = data.table[~data.table.blank] if "blank" in data.table else data.table
    if table.empty:
        raise InputError("No fruit found: every photo is all of one colour.")
    given_folds(table)
    return []
