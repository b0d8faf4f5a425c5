"""A photo as each method sees it, in training and in prediction alike.

Both methods cut a nut into *parts*: the paper into dark regions, the better way into pixels.
A view describes each part, for learning from outlines, and the whole nut, for grading it.
"""

from typing import Protocol

import numpy as np

from fruitlib.data.images import Source, read_shrunk
from fruitlib.errors import NoFruit
from fruitlib.imaging import shrink
from fruitlib.walnut import shell
from fruitlib.walnut.outline import find_nut
from fruitlib.walnut.regions import FEATURES, NINE, label_regions, pool, region_features
from fruitlib.walnut.thresholds import segment

MAX_SIDE = 1600  # the paper's frame; a larger photo costs time and shows neither method more


def read_nut(path: Source) -> tuple[np.ndarray, np.ndarray]:
    """A photo at its working size, and the mask of its nut."""
    image = read_shrunk(path, MAX_SIDE)
    nut = find_nut(image)
    if not nut.any():
        raise NoFruit(f"{path}: no fruit found. Show one whole fruit on a plain background.")
    return image, nut


class View(Protocol):
    """What training and prediction need from a method."""

    summary: np.ndarray  # features of the whole nut
    sizes: np.ndarray  # each part's share of the nut's area
    suspects: np.ndarray  # which parts look like defects before anything is learnt
    kept: np.ndarray | None  # its features, if training keeps them; they can take 2 MB
    outlined: dict  # what training has worked out from the photo's outlines

    def __init__(self, image: np.ndarray, nut: np.ndarray) -> None: ...

    def features(self, rng: np.random.Generator | None = None) -> np.ndarray:
        """A row of features for each part. With `rng`, as if under slightly other light."""

    def select(self, chance: np.ndarray, cut: float, sigma: float) -> np.ndarray:
        """Which parts to call defective, given each one's chance of being so."""

    def paint(self, values: np.ndarray) -> np.ndarray:
        """An image of the photo's size with each part's value, and zeros elsewhere."""


class RegionView:
    """The paper's view: regions below T1 and their nine features."""

    def __init__(self, image: np.ndarray, nut: np.ndarray) -> None:
        found = segment(image)
        regions = label_regions(found)
        table = region_features(found, regions)
        self.shape, self.places = regions.shape, np.flatnonzero(regions).astype(np.int32)
        self.numbers = regions.ravel()[self.places] - 1
        # arcsinh tames the long tails of ratios, as a logarithm would, and allows zero.
        self.nine, self.summary = np.arcsinh(table[:, : len(NINE)]), np.arcsinh(pool(table))
        self.sizes = table[:, FEATURES.index("area")] / 100
        self.suspects = np.ones(len(table), bool)
        self.kept: np.ndarray | None = self.nine
        self.outlined: dict = {}

    def features(self, rng: np.random.Generator | None = None) -> np.ndarray:
        return self.nine  # shape does not depend on the light

    def select(self, chance: np.ndarray, cut: float, sigma: float) -> np.ndarray:
        return chance > cut

    def paint(self, values: np.ndarray) -> np.ndarray:
        image = np.zeros(self.shape, values.dtype)
        image.flat[self.places] = values[self.numbers]
        return image


class PixelView:
    """The better way's view: marks on the flattened shell, and the pixels of a 128×128 crop."""

    def __init__(self, image: np.ndarray, nut: np.ndarray) -> None:
        whole = shell.crop(image, nut)
        flat = shell.flatten(whole)
        self.shape, self.crop = nut.shape, whole.halved()
        self.summary = np.append(shell.mark_features(flat), shell.colour_features(whole))
        self.suspects = shrink(flat, len(self.crop.nut))[self.crop.nut] < 0.55
        self.sizes = np.broadcast_to(1 / len(self.suspects), len(self.suspects))
        self.kept: np.ndarray | None = None
        self.outlined: dict = {}

    def features(self, rng: np.random.Generator | None = None) -> np.ndarray:
        if rng or self.kept is None:
            return shell.pixel_features(self.crop.relit(rng) if rng else self.crop)
        return self.kept

    def select(self, chance: np.ndarray, cut: float, sigma: float) -> np.ndarray:
        chances = self._grid(chance.astype(np.float32))
        return shell.outline_defects(chances, self.crop.nut, cut, sigma)[self.crop.nut]

    def paint(self, values: np.ndarray) -> np.ndarray:
        return self.crop.paste(self._grid(values), self.shape)

    def _grid(self, values: np.ndarray) -> np.ndarray:
        grid = np.zeros(self.crop.nut.shape, values.dtype)
        grid[self.crop.nut] = values
        return grid


METHODS: dict[str, type[View]] = {"paper": RegionView, "better": PixelView}
