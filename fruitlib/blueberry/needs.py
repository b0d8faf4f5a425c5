"""What the blueberry study needs of a data set."""

from fruitlib.blueberry.photos import read_orchard
from fruitlib.data.dataset import Dataset


def vet(data: Dataset, seed: int) -> list[str]:
    """Readable boxes, in enough groups of photos for three splits."""
    return read_orchard(data, seed).notes
