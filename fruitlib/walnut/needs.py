"""What the walnut study needs of a data set."""

from fruitlib.data.dataset import Dataset
from fruitlib.data.outlines import outline_kinds
from fruitlib.data.splits import given_folds
from fruitlib.errors import InputError
from fruitlib.spread import attempts
from fruitlib.walnut.views import read_nut

TRIED = 24


def vet(data: Dataset, seed: int) -> list[str]:
    """Classes or outlines, and a fruit on a plain background in some of a few photos."""
    table = data.table
    if not outline_kinds(table.annotation) or any(table.label):
        given_folds(table)
    photos = table.photo[:: 1 + (len(table) - 1) // TRIED]
    found = sum(result is True for result in attempts(lambda own: bool(read_nut(own)), photos))
    tried = f"{found} of {len(photos)} photos tried show one fruit clear of a plain background"
    if not found:
        raise InputError(f"Only {tried}. The cherry study takes any background.")
    return [f"Only {tried}. Others are left out."] if found < 0.9 * len(photos) else []
