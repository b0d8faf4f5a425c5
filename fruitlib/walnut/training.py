"""Learning from outlines which parts of a nut are defective."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fruitlib.data.images import Source
from fruitlib.data.outlines import draw_ignored, draw_outlines, outline_kinds
from fruitlib.data.shapes import Annotation
from fruitlib.features import FeatureCache
from fruitlib.imaging import shrink
from fruitlib.walnut import shell
from fruitlib.walnut.tables import overlaps
from fruitlib.walnut.views import METHODS, PixelView, View, read_nut

MOST = 1000  # parts of one photo that a locator learns from
LIGHTS = 4  # under which a nut's pixels are sampled; the first is its own
CAMERAS = ((96, 0.7), (150, 0.85))  # each one's pixels across a nut, and its gain


@dataclass(frozen=True)
class Parts:
    """A nut's `view`, and how its parts overlap the outlines.

    Attributes
    ----------
    kinds : list of str
        The kinds of defect that the photo's outlines name.
    shared : ndarray, (parts, 1 + kinds)
        Each part's pixels that are sound, and of each kind. Ignored pixels are neither.
    true_area : int
        The outlined pixels, also those that no part covers.
    """

    view: View
    kinds: list[str]
    shared: np.ndarray
    true_area: int

    @cached_property
    def area(self) -> np.ndarray:
        return self.shared.sum(axis=1, dtype="i4")

    def dice(self, chosen: np.ndarray) -> float:
        """The overlap of some parts with the outlines; NaN if there are none."""
        if not self.true_area:
            return np.nan
        found = self.area[chosen].sum()
        return float(2 * (found - self.shared[chosen, 0].sum()) / (found + self.true_area))

    def examples(
        self, count: int, kinds: Sequence[str], seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The features of up to `count` parts, and each one's number among `kinds`, from 1."""
        if isinstance(self.view, PixelView):
            X, parts = (values[:count] for values in self._relit_pixels)
        else:
            parts = self._sample(count, np.random.default_rng(seed))
            X = self.view.features()[parts]
        numbers = np.array([0, *(1 + kinds.index(kind) for kind in self.kinds)])
        return X, numbers[self.shared[parts].argmax(axis=1)]

    def _sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Some parts, a quarter of them defective, so a thin crack counts like a wide stain."""
        parts = np.flatnonzero(self.area)
        if len(parts) <= count:
            return parts
        defective = self.shared[parts].argmax(axis=1) > 0
        odds = np.where(defective, 1 / defective.sum().clip(1), 3 / (~defective).sum().clip(1))
        return rng.choice(parts, count, p=odds / odds.sum())

    @cached_property
    def _relit_pixels(self) -> tuple[np.ndarray, np.ndarray]:
        """The features of the MOST pixels under altered light, so that exposure is not learnt."""
        rng = np.random.default_rng(np.frombuffer(self.view.summary.tobytes(), np.uint32))
        pixels = self._sample(MOST, rng)
        X = self.view.features()[pixels]
        for light in range(1, LIGHTS):
            X[light::LIGHTS] = self.view.features(rng)[pixels[light::LIGHTS]]
        return X, pixels


def _view(photo: Source, method: str) -> View:
    return METHODS[method](*read_nut(photo))


def _summary(photo: Source, method: str) -> np.ndarray:
    return _view(photo, method).summary


def _altered(photo: Source) -> np.ndarray:
    """The better way's summaries of a nut, as if by each of the poorer CAMERAS."""
    whole, summaries = shell.crop(*read_nut(photo)), []
    for number, (side, gain) in enumerate(CAMERAS):
        turn = cv2.getRotationMatrix2D((shell.SIDE / 2,) * 2, 45 * (number + 1), 1)
        image, nut = (
            shrink(
                cv2.warpAffine(layer, turn, whole.nut.shape, borderMode=cv2.BORDER_REPLICATE), side
            )
            for layer in (whole.image, whole.nut.view(np.uint8))
        )
        summaries.append(PixelView(cv2.convertScaleAbs(image, alpha=gain), nut > 0).summary)
    return np.array(summaries)


ALTERED = FeatureCache(_altered, 100_000)
VIEWS = FeatureCache(_view, 4000)  # up to 1 MB each
SUMMARIES = FeatureCache(_summary, 200_000)


def against_outlines(view: View, annotation: Annotation | None) -> Parts:
    """A view's parts, set against the photo's outlines."""
    if annotation not in view.outlined:  # every fold asks again
        kinds, count = outline_kinds([annotation]), len(view.sizes)
        numbers = view.paint(np.arange(1, count + 1))
        ignored = draw_ignored(annotation, numbers.shape)
        truth = np.where(ignored, 0, draw_outlines(annotation, kinds, numbers.shape))
        shared = overlaps(np.where(ignored, 0, numbers), count, truth, len(kinds)).astype("i4")
        view.outlined = {annotation: Parts(view, kinds, shared, int(np.sum(truth > 0)))}
    return view.outlined[annotation]
