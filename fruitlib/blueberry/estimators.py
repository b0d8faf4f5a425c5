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
from fruitlib.blueberry.photos import fruit_widths, longer_sides, training_photos
from fruitlib.blueberry.scale import Scale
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
    reduction: ClassVar[float] = 1  # of the size at which it sees fruit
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

        learnt = np.flatnonzero(~held)
        train, size, scale = self._read([X[row] for row in learnt], [truths[row] for row in learnt])
        val, val_truths = ([each[row] for row in np.flatnonzero(held)] for each in (X, truths))

        folder = Path(checkpoint).expanduser() / self._key(X, truths, held) if checkpoint else None
        log = folder and folder / "curve.json"
        curve = dict(read_json(log)) if log and log.exists() else {}
        self.history_: dict[int, scoring.Scored] = {}  # the boxes behind this call's `curve_`
        for step, finder in self._train(train, size, folder):
            finder = replace(finder, scale=scale)
            looks = self._examine(val, finder)
            scored = self.history_[step] = scoring.score(looks, val_truths)
            curve[step] = scored.map50
            if log:
                write_json(log, list(curve.items()))
        self.curve_ = [list(point) for point in curve.items()]
        if scale:  # only now can it tell a photo that needs another zoom
            finder = replace(finder, scale=scale.validated(looks, scored.sure_score()))
            scored = scoring.score(self._examine(val, finder), val_truths)
        self.validation_score_ = scored.map50
        self.method_ = replace(finder, min_score=scored.unbiased_cut())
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

    def _read(self, X: list, truths: list[np.ndarray]) -> tuple[list[Boxed], int, Scale | None]:
        """The photos to learn from, the side of the network's input, and the fruit's scale."""
        size, scale, sides = int(self.size), None, np.full(len(X), self.size)
        if not size:
            sides, fruit = np.array(longer_sides(X)), fruit_widths(truths)
            scale = Scale.of(sides, fruit).reduced(self.reduction)
            size, sides = scale.tile, sides * scale.training_zooms(sides, fruit)
        return training_photos(X, truths, sides, self.random_state), size, scale

    def _train(self, photos: list[Boxed], size: int, checkpoint: Path | None) -> Stops:
        raise NotImplementedError

    @property
    def min_score_(self) -> float:
        """The least score that `predict` reports. It made the validation photos' count right."""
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
        With 0, each photo is seen at a zoom that suits its fruit, and a large one in tiles.
        Otherwise, the longer side that every photo is reduced to: a multiple of 32.
    steps : int
        Of training, with 8 small views each. As many follow, with 4 large ones.
    random_state : int

    Attributes
    ----------
    curve_ : list
        A few steps of the training, each with the mAP50 on the validation photos.
    validation_score_ : float
        The mAP50 there of the finished detector, which also chooses each photo's zoom.

    Examples
    --------
    >>> data = fruitlib.data.load("simulated-blueberry", boxes=True)
    >>> model = fruitlib.blueberry.Detector(size=64, steps=2).fit(data.table.path[:20], data.boxes)
    >>> list(model.predict(data.table.path[-2:]))
    ['name', 'label', 'score', 'x0', 'y0', 'x1', 'y1']
    """

    def __init__(self, size: int = 0, steps: int = 1300, random_state: int = 0) -> None:
        self.size, self.steps, self.random_state = size, steps, random_state

    def _train(self, photos: list[Boxed], size: int, checkpoint: Path | None) -> Stops:
        from fruitlib.blueberry.anchor_free import AnchorFreeDetector
        from fruitlib.blueberry.training import train

        design = partial(AnchorFreeDetector, len(self.classes_))
        return train(
            "better", design, photos, size, self.steps, self.random_state,
            stops=2, polish=self.steps, checkpoint=checkpoint,
        )  # fmt: skip


class PaperDetector(FruitDetector):
    """The paper's method: YOLO-BLBE, trained from nothing. Its attributes are `Detector`'s.

    Parameters
    ----------
    size : int
        As for `Detector`. With 0, it sees the fruit at three quarters of the size.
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

    reduction = 0.75  # it is slow to train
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

    def _train(self, photos: list[Boxed], size: int, checkpoint: Path | None) -> Stops:
        from fruitlib.blueberry.training import train, yolo_for
        from fruitlib.blueberry.yolo import Changes

        made = dict.fromkeys(self.changes, True)
        changes = Changes(**made, alpha=self.alpha, ghost_kernel=self.ghost_kernel)
        design = yolo_for(photos, len(self.classes_), changes, self.width)
        stops = train(
            "paper", design, photos, size, self.steps, self.random_state,
            stops=min(10, 1 + self.steps // 200), checkpoint=checkpoint,
        )  # fmt: skip
        return ((step, replace(finder, alpha=self.alpha)) for step, finder in stops)
