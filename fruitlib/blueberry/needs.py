"""What the blueberry study needs of a data set."""

from fruitlib.data.dataset import Dataset
from fruitlib.errors import InputError


def validate(data: Dataset) -> list[str]:
    """Boxes in each of three splits."""
    counts = data.box_counts().drop("photos").sum()
    if not counts.all():
        found = ", ".join(f"{split}: {count}" for split, count in counts.items())
        raise InputError(
            f"Each split needs boxes, from photos of its own. Boxes by split: {found}."
        )
    return []
