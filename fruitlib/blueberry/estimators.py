"""The blueberry study's methods, as scikit-learn estimators."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from fruitlib.blueberry import scoring
from fruitlib.blueberry.augment import Boxed
from fruitlib.blueberry.inspector import Finder
from fruitlib.blueberry.overlap import ALPHA
from fruitlib.blueberry.photos import examples, hide_ignored, input_size, paper_size, read_boxed
from fruitlib.blueberry.tables import as_arrays, as_tables, classes_of
from fruitlib.blueberry.validation import validation_mask
from fruitlib.data.boxes import CORNERS
from fruitlib.data.images import Pixels
from fruitlib.errors import UsageError
from fruitlib.estimator import Between, Estimator
from fruitlib.files import digest, read_json, write_json
from fruitlib.inputs import describe
from fruitlib.parallel import read_each
from fruitlib.prediction import Prediction

CHANGES = ("ghost", "attention", "bifpn", "alpha_eiou")
Stops = Iterator[tuple[int, Finder]]


class FruitDetector(Estimator):
    """A method that boxes and classes every fruit in a photo. A subclass has `_train`."""

    study, resumable, recorded = "blueberry", True, ("curve_", "validation_score_")
    constraints: ClassVar = {"size": Between(0, 1280), "steps": Between(1)}
    size: int
    method_: Finder

    def fit(
        self,
        X: Any,
        boxes: Any,
        groups: Any = None,
        validation: Any = None,
        checkpoint: str | Path | None = None,
    ) -> Self:
        """Learn from boxed photos.

        Parameters
        ----------
        X : sequence of paths or of arrays
            The photos. One without a box shows no fruit.
        boxes : DataFrame, sequence of DataFrames, or Dataset
            A row for each fruit, with its `label`, and `x0`, `y0`, `x1`, `y1` in the pixels of the
            upright photo. In a single table, `name` is the end of the photo's path, or an array's
            position in X. Cross-validation needs a table for each photo. A row that is True in
            a column `ignore` is neither fruit nor background. A Dataset gives its `boxes` and
            its `ignored` regions.
        groups : sequence, optional
            Each photo's bush or scene. A group is learnt from or held back as a whole.
        validation : sequence of bool, optional
            The photos that are not learnt from, but set `min_score_` and `validation_score_`.
            By default, those whose boxes have the `split` "val", or else 15% of the groups.
        checkpoint : path, optional
            A folder in which to keep the state of the training. The same call goes on from there.

        Returns
        -------
        self
        """
        if not isinstance(checkpoint, str | os.PathLike | None):
            raise UsageError(f"checkpoint must be a folder's path, not {describe(checkpoint)}.")
        X = self._start_fit(X)
        tables = as_tables(boxes, X)
        held = validation_mask(tables, groups, validation, self.random_state)
        classes = classes_of(tables)
        self.classes_ = np.array(classes)
        truths = as_arrays(tables, classes)

        size = int(self.size) or self._default_size(examples(X, truths, np.flatnonzero(~held)))
        photos = read_boxed(X, truths, size * 5 // 4)
        train = [hide_ignored(photos[row]) for row in np.flatnonzero(~held)]
        val = [photos[row] for row in np.flatnonzero(held)]

        folder = Path(checkpoint).expanduser() / self._key(X, truths, held) if checkpoint else None
        log = folder and folder / "curve.json"
        curve = dict(read_json(log)) if log and log.exists() else {}
        self.history_: dict[int, scoring.Scored] = {}  # the boxes behind this call's `curve_`
        for step, finder in self._train(train, size, folder):
            scored = self.history_[step] = scoring.score_photos(finder.detect, val)
            curve[step] = scored.map50
            if log:
                write_json(log, list(curve.items()))
        self.curve_ = [list(point) for point in curve.items()]
        self.validation_score_ = scored.map50
        self.method_ = replace(finder, min_score=scored.best_cut())
        return self

    def _check_params(self) -> None:
        super()._check_params()
        if self.size % 32 or self.size == 32:
            raise UsageError(f"size must be 0, or a multiple of 32 from 64 up, not {self.size}.")

    def _key(self, X: list, truths: list[np.ndarray], held: np.ndarray) -> str:
        """A hash of what a training depends on, so that it resumes from no other's state."""
        photos = [self._digest(photo) for photo in X]
        boxes = [truth.tolist() for truth in truths]
        return digest([type(self).__name__, self.get_params(), photos, boxes, held.tolist()])

    def _default_size(self, photos: list[Boxed]) -> int:
        return input_size(photos)

    def _train(self, photos: list[Boxed], size: int, checkpoint: Path | None) -> Stops:
        raise NotImplementedError

    @property
    def min_score_(self) -> float:
        """The least score that `predict` reports. It had the best F1 on the validation photos."""
        return self.method_.min_score

    def _examine(self, photos: list, finder: Finder) -> list[Prediction]:
        return read_each(finder.examine, photos, scheduler="")

    def predict(self, X: Any) -> pd.DataFrame:
        """Find the fruit that scores `min_score_` or more.

        Parameters
        ----------
        X : sequence of paths or of arrays

        Returns
        -------
        DataFrame
            A row for each fruit, surest first within a photo: `name` (the path, or an array's
            position), `label`, `score`, and `x0`, `y0`, `x1`, `y1` in the upright photo's pixels.
        """
        check_is_fitted(self)
        photos = self._as_samples(X)
        names = [n if isinstance(photo, Pixels) else str(photo) for n, photo in enumerate(photos)]
        found = scoring.found_table(self._examine(photos, self.method_))
        found["name"] = pd.Series(names).iloc[found.photo].to_numpy()
        found["label"] = self.classes_[found.kind]
        return found[["name", "label", "score", *CORNERS]]

    def score(self, X: Any, boxes: Any) -> float:
        """The mean average precision at an IoU of 0.5 (mAP50), over the classes in `boxes`.

        Parameters
        ----------
        X : sequence of paths or of arrays
        boxes : DataFrame, sequence of DataFrames, or Dataset
            As for `fit`.

        Returns
        -------
        float
            From 0 to 1. It counts the boxes below `min_score_` too.
        """
        check_is_fitted(self)
        photos = self._as_samples(X)
        tables = as_tables(boxes, photos)
        truths = as_arrays(tables, classes_of(tables, self.classes_))
        return scoring.score(self._examine(photos, self.method_.unfiltered), truths).map50

    def outcomes(self, X: Sequence, **truth: Sequence) -> list[dict]:
        """Each photo's `boxes` and their `scores` by class, down to the lowest that mAP counts."""
        check_is_fitted(self)
        return [
            {"boxes": np.asarray(found.boxes).tolist(), "scores": found.scores.tolist()}
            for found in self._examine(self._as_samples(X), self.method_.unfiltered)
        ]


class Detector(FruitDetector):
    """The better way: a pretrained MobileNetV3 under a small head that needs no anchors.

    Parameters
    ----------
    size : int
        The longer side that photos are reduced to: a multiple of 32. With 0, it is the one from
        256 to 768 that comes nearest to making the median fruit 26 pixels wide.
    steps : int
        Of training, with 16 views each. A sixth as many follow, on whole photos.
    random_state : int

    Attributes
    ----------
    curve_ : list
        A few steps of the training, each with the mAP50 on the validation photos.
    validation_score_ : float
        The last of those.

    Examples
    --------
    >>> data = fruitlib.data.load("simulated-blueberry", boxes=True)
    >>> model = fruitlib.blueberry.Detector(size=64, steps=2).fit(data.table.path[:20], data.boxes)
    >>> list(model.predict(data.table.path[-2:]))
    ['name', 'label', 'score', 'x0', 'y0', 'x1', 'y1']
    """

    def __init__(self, size: int = 0, steps: int = 1600, random_state: int = 0) -> None:
        self.size, self.steps, self.random_state = size, steps, random_state

    def _train(self, photos: list[Boxed], size: int, checkpoint: Path | None) -> Stops:
        from fruitlib.blueberry.anchor_free import AnchorFreeDetector
        from fruitlib.blueberry.training import train

        design = partial(AnchorFreeDetector, len(self.classes_))
        return train(
            "better", design, photos, size, self.steps, self.random_state,
            stops=4, polish=self.steps // 6, checkpoint=checkpoint,
        )  # fmt: skip


class PaperDetector(FruitDetector):
    """The paper's method: YOLO-BLBE, trained from nothing. Its attributes are `Detector`'s.

    Parameters
    ----------
    size : int
        The longer side that photos are reduced to: a multiple of 32. With 0, it is three quarters
        of what `Detector` would take.
    steps : int
        Of training, with 16 views each.
    width : float
        Scales every layer's number of maps. The paper's is 1.
    random_state : int
    changes : sequence of str
        Which of the paper's changes to make: "ghost", "attention", "bifpn" and "alpha_eiou". With
        none, the network is YOLOv5s.
    alpha : float
        The power in Alpha-EIoU.
    ghost_kernel : 1 or 3
        The side of a Ghost module's first convolution. GhostNet's is 1; the paper's text says 3.

    Examples
    --------
    >>> data = fruitlib.data.load("simulated-blueberry", boxes=True)
    >>> model = fruitlib.blueberry.PaperDetector(size=64, steps=1, width=0.05)
    >>> model.fit(data.table.path[:20], data.boxes).classes_.tolist()
    ['ripe', 'semi-ripe', 'unripe']
    """

    constraints: ClassVar = {
        **FruitDetector.constraints,
        "width": Between(0.01, 2), "alpha": Between(1.0, 5), "ghost_kernel": (1, 3),
    }  # fmt: skip

    def __init__(
        self,
        size: int = 0,
        steps: int = 3200,
        width: float = 0.25,
        random_state: int = 0,
        changes: Sequence[str] = CHANGES,
        alpha: float = ALPHA,
        ghost_kernel: int = 1,
    ) -> None:
        self.size, self.steps, self.width, self.random_state = size, steps, width, random_state
        self.changes, self.alpha, self.ghost_kernel = changes, alpha, ghost_kernel

    def _check_params(self) -> None:
        super()._check_params()
        if np.ndim(self.changes) != 1 or any(name not in CHANGES for name in self.changes):
            raise UsageError(f"changes must be some of {CHANGES}, not {self.changes!r}.")

    def _default_size(self, photos: list[Boxed]) -> int:
        return paper_size(input_size(photos))

    def _train(self, photos: list[Boxed], size: int, checkpoint: Path | None) -> Stops:
        from fruitlib.blueberry.training import train, yolo_for
        from fruitlib.blueberry.yolo import Changes

        made = dict.fromkeys(self.changes, True)
        changes = Changes(**made, alpha=self.alpha, ghost_kernel=self.ghost_kernel)
        design = yolo_for(photos, len(self.classes_), size, changes, self.width)
        stops = train(
            "paper", design, photos, size, self.steps, self.random_state,
            stops=10, checkpoint=checkpoint,
        )  # fmt: skip
        return ((step, replace(finder, alpha=self.alpha)) for step, finder in stops)
