"""A comparison of detectors in numbers: their boxes paired with the truth, and resampled."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fruitlib.blueberry.augment import Boxed
from fruitlib.blueberry.photos import read_boxed
from fruitlib.blueberry.scoring import score
from fruitlib.blueberry.tables import as_arrays, classes_of
from fruitlib.data.images import read_image
from fruitlib.evaluation import Comparison
from fruitlib.parallel import read_each
from fruitlib.prediction import Prediction
from fruitlib.report.intervals import Bootstrap


class Performance:
    """How the detectors of a `comparison` did. A photo is known by its position in `table`.

    Attributes
    ----------
    classes : list of str
        The models' classes, and then any that only the data has.
    weights : ndarray, (draws, photos)
        How often each photo counts when the groups are resampled. The first draw is the data.
    predictions, scored, draws : dict
        For each method: its boxes in the photos' own pixels, their pairing, and its mAP50s.
    true_counts : ndarray, (photos, classes)
    """

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.best = comparison, comparison.best
        self.models: dict = comparison.models
        self.data, self.table = comparison.samples.data, comparison.tested.reset_index(drop=True)
        self.X, tables, _ = comparison.samples.take(comparison.tested.index)
        self.classes = classes_of(tables, self.models[self.best].classes_)
        self.truths = as_arrays(tables, self.classes)
        self.boot = Bootstrap(self.table.group, draws=1000, seed=comparison.seed)
        self.weights = self.boot.weights[:, self.boot.fruit]
        self.predictions = {
            name: self._predictions(outcomes) for name, outcomes in comparison.outcomes.items()
        }
        self.scored = {name: score(found, self.truths) for name, found in self.predictions.items()}
        self.draws = {
            name: scored.average_precision(self.weights) for name, scored in self.scored.items()
        }
        self.true_counts = self.counts(self.scored[self.best].true)

    def _predictions(self, outcomes: pd.DataFrame) -> list[Prediction]:
        classes = len(self.models[self.best].classes_)
        return [
            Prediction(np.reshape(scores, (-1, classes)), boxes=np.reshape(boxes, (-1, 4)))
            for scores, boxes in zip(outcomes.scores, outcomes.boxes, strict=True)
        ]

    def resampled(self, outcomes: pd.DataFrame) -> np.ndarray:
        """The mAP50 in each draw of other outcomes on the same photos, as of a learning curve."""
        return score(self._predictions(outcomes), self.truths).average_precision(self.weights)

    @property
    def present(self) -> list[int]:
        """The numbers of the classes that have a true box."""
        return np.flatnonzero(self.true_counts.any(axis=0)).tolist()

    def reported(self, name: str) -> pd.DataFrame:
        """The boxes of a method that reach its least score."""
        found = self.scored[name].found
        return found[found.score >= self.models[name].min_score_]

    def counts(self, boxes: pd.DataFrame) -> np.ndarray:
        """How many of some boxes there are, (photos, classes)."""
        counts = np.zeros((len(self.table), len(self.classes)), int)
        np.add.at(counts, (boxes.photo, boxes.kind), 1)
        return counts

    def count_errors(self, name: str) -> np.ndarray:
        """What a method counts, less what is there, (photos, classes)."""
        return self.counts(self.reported(name)) - self.true_counts

    def photos(self, side: int) -> list[Boxed]:
        """The tested photos with their true boxes, with no side longer than `side`."""
        return read_boxed(self.X, self.truths, side)

    def change(self, name: str, alter: Callable[[Boxed], Boxed], most: int = 60) -> np.ndarray:
        """How a method's mAP50 moves in each draw, when a function alters some tested photos."""
        detect = self.models[name].method_.unfiltered.detect
        step, fullest = -(-len(self.X) // most), int(self.true_counts.sum(axis=1).argmax())
        rows = np.arange(fullest % step, len(self.X), step)  # so that some show fruit

        def examine(row: int) -> tuple[Prediction, np.ndarray]:
            image, boxes = alter(Boxed(read_image(self.X[row]), self.truths[row]))
            return detect(image), boxes

        plain = [(self.predictions[name][row], self.truths[row]) for row in rows]
        before, after = (
            score(*zip(*pairs, strict=True)).average_precision(self.weights[:, rows])
            for pairs in (plain, read_each(examine, rows, scheduler=""))
        )
        return after - before
