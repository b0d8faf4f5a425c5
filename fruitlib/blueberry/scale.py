"""The zoom at which a detector looks at a photo. It follows the fruit's size, not the photo's."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from fruitlib.prediction import Prediction

FRUIT = 32  # the width in pixels at which a network should see most fruit
SMALLEST, LARGEST = 0.75, 2  # times that: the photos whose fruit it learns without another zoom
MOST_ZOOM, OCTAVES = 2, np.array([2, 4, 8, 16])
TILE, WHOLE = 256, 640  # the least side of a tile, and the most at which a photo stays whole


def widths(boxes: np.ndarray) -> np.ndarray:
    """The side of a square with each box's area."""
    return np.sqrt((boxes[:, 2:4] - boxes[:, :2]).prod(axis=1))


def most_convincing(looks: Iterable[Prediction], bar: float) -> tuple[float, float]:
    """The evidence of the best look, and the median width of its fruit that scores over a `bar`.

    Area convinces, not number: from too near, every part of a fruit may pass for one.
    """
    most, width = 0.0, 0.0
    for found in looks:
        weights = (found.scores.max(axis=1) - bar).clip(0) ** 2
        sides = widths(np.asarray(found.boxes))
        if (evidence := weights @ sides**2) > most:
            most = evidence
            width = np.quantile(sides, 0.5, weights=weights, method="inverted_cdf")
    return most, width


class Scale(NamedTuple):
    """What a detector remembers of the size of its fruit.

    Attributes
    ----------
    side, zoom : float
        The usual longer side of its photos, and the factor by which it saw them.
    fruit : float
        The width that it should see fruit at, in the network's pixels.
    sure : float
        A score that most true boxes of the validation photos reached. Until that is known it is
        0, and every photo is seen at the usual zoom.
    sure_width : float
        The usual width of the sure fruit in those photos, in the network's pixels.
    """

    side: float
    zoom: float
    fruit: float
    sure: float = 0
    sure_width: float = 0

    @classmethod
    def of(cls, sides: np.ndarray, fruit: np.ndarray) -> Self:
        """From some photos' longer `sides` and the median width of their `fruit`, or NaN."""
        side, width = float(np.median(sides)), np.nanmedian(fruit)
        zoom = min(np.clip(TILE / side, FRUIT / width, 1.5 * FRUIT / width), MOST_ZOOM)
        if TILE <= side * zoom <= WHOLE:  # so that the photo just fills a tile
            zoom = 32 * round(side * zoom / 32) / side
        return cls(side, float(zoom), FRUIT)

    @property
    def tile(self) -> int:
        """The side of the network's input."""
        whole = self.side * self.zoom * FRUIT / self.fruit
        side = max(TILE, whole) if whole <= WHOLE else 2 * TILE
        return 32 * int(np.ceil(round(side * self.fruit / FRUIT) / 32))

    @property
    def nearly_sure(self) -> float:
        """The least score that the choice of a zoom heeds."""
        return 0.65 * self.sure

    def reduced(self, share: float) -> Self:
        """For a network that sees everything at a `share` of the size."""
        return self._replace(zoom=self.zoom * share, fruit=self.fruit * share)

    def validated(self, looks: Iterable[Prediction], sure: float) -> Self:
        """With what the validation photos showed at the usual zoom.

        Large fruit score highest, so their width is measured just as `search` will measure it.
        """
        found = (most_convincing([look], sure) for look in looks)
        seen = [self.zoom * width for evidence, width in found if evidence] or [self.fruit]
        usual = np.clip(np.median(seen), self.fruit, LARGEST * self.fruit)
        return self._replace(sure=sure, sure_width=float(usual))

    def training_zooms(self, sides: np.ndarray, fruit: np.ndarray) -> np.ndarray:
        """For each photo, the nearest zoom to the usual at which its `fruit` has a usable size."""
        fitting = np.clip(self.zoom, SMALLEST * self.fruit / fruit, LARGEST * self.fruit / fruit)
        framed = self.zoom * np.minimum(1, self.side / sides)
        return np.where(np.isnan(fruit), framed, np.minimum(fitting, MOST_ZOOM))

    def search(self, find: Callable[[float], Prediction], side: int) -> Prediction:
        """What a function of the zoom finds in a photo, at the zoom that suits its fruit.

        A photo with more pixels than those of the training may show more of the tree, or the same
        in finer detail. So both are tried, and what lies between. If none of those shows a sure
        fruit, others are, but they must outweigh the fruit that was nearly sure: from too near,
        its parts may pass for fruit.
        """
        if not self.sure:
            return find(self.zoom)
        find, likely = cache(find), self._likely_zooms(side)
        evidence, width = most_convincing(map(find, likely), self.sure)
        if not evidence:
            evidence, width = most_convincing(map(find, self._other_zooms(side)), self.sure)
            if evidence <= most_convincing(map(find, likely), self.nearly_sure)[0]:
                return find(likely[-1])
        nearest = min(likely[0], likely[-1], key=lambda z: abs(np.log(z * width / self.fruit)))
        if nearest * width < SMALLEST * self.sure_width:  # smaller fruit would be counted short
            return find(min(self.sure_width / width, MOST_ZOOM))
        return find(nearest if nearest * width <= LARGEST * self.fruit else self.fruit / width)

    def _likely_zooms(self, side: int) -> np.ndarray:
        """From the usual zoom to that which gives a photo the usual size, an octave apart."""
        framed = min(self.zoom * self.side / side, MOST_ZOOM)
        octaves = abs(np.log2(self.zoom / framed))
        return np.geomspace(self.zoom, framed, 1 + int(np.ceil(octaves - 0.3)))

    def _other_zooms(self, side: int) -> np.ndarray:
        """OCTAVES beyond those, as far as the photo still holds a fruit and is quick to search."""
        likely = self._likely_zooms(side)
        zooms = np.append(likely.min() / OCTAVES, likely.max() * OCTAVES)
        longest = min(max(side, 1000), MOST_ZOOM * side)
        return zooms[(self.fruit <= zooms * side) & (zooms * side <= longest)]
