"""The walnut study's methods, as scikit-learn estimators."""

from collections.abc import Sequence
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from fruitlib.classifier import FruitClassifier
from fruitlib.data.outlines import outline_kinds
from fruitlib.data.shapes import Annotation
from fruitlib.data.splits import Split, inner_folds
from fruitlib.errors import InputError
from fruitlib.estimator import Between
from fruitlib.inputs import as_list, describe
from fruitlib.model import Predictor
from fruitlib.parallel import read_each
from fruitlib.sorting import Reading
from fruitlib.svm import OneAgainstRest
from fruitlib.walnut.inspector import Inspector, grading_features
from fruitlib.walnut.regions import POOLED_ELEVEN
from fruitlib.walnut.training import ALTERED, MOST, SUMMARIES, VIEWS, Parts, against_outlines
from fruitlib.walnut.views import MAX_SIDE

CUTS = (0, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.75, 0.9)
KEPT = 400  # nuts whose parts' features stay in memory, at 2 MB each


class NutClassifier(FruitClassifier):
    """A *grader* of whole nuts and, given outlines, a *locator* of their defective parts."""

    study, threadsafe, one_fruit = "walnut", True, True
    method: ClassVar[str]
    sigmas: ClassVar[Sequence[float]]  # the blurs of the locator's scores to choose among
    cv: int
    n_parts: int
    method_: Inspector

    def _grader(self) -> Any:
        raise NotImplementedError

    def _locator(self) -> Any:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None, outlines: Any = None) -> Self:
        """Learn from labelled photos, each of one fruit on a plain background.

        Parameters
        ----------
        X : sequence of paths or of RGB arrays
        y : sequence of str
            Each photo's class.
        groups : sequence, optional
            Each photo's fruit. Settings are then chosen on folds that keep a fruit together.
        outlines : sequence, optional
            The column `annotation` of a data set's table. From it the method also learns where
            the defects are.

        Returns
        -------
        self
        """
        X, y, groups = self._labelled(X, y, groups)
        outlines = _as_outlines(outlines, len(X))
        folds, dice = inner_folds(y, groups, self.cv, self.random_state), None
        if outline_kinds(outlines):
            features, locating, dice = self._locate(X, self._is_sound(y), outlines, folds)
        else:
            features, locating = np.array(SUMMARIES(X, self.method)), ()

        lessons = self._with_copies(X, features)

        def grader(rows: np.ndarray | slice) -> Predictor:
            labels = np.repeat(y[rows], lessons.shape[1])
            return Predictor.fit(
                self._grader(), np.concatenate(lessons[rows]), labels, len(self.classes_)
            )

        self._unseen = np.zeros((len(y), len(self.classes_)))
        for train, check in folds:
            self._unseen[check] = grader(train)(features[check])
        self.method_ = Inspector(self.method, grader(slice(None)), *locating)
        graded = self._validated(X, y, groups).validation_score_
        if graded is not None and dice is not None:
            self.validation_score_ = float(graded + dice) / 2
        return self

    def _with_copies(self, X: list, features: np.ndarray) -> np.ndarray:
        """The features (photos, copies, features) of each photo, and of any altered copies."""
        return features[:, None]

    def _reading(self) -> Reading:
        return Reading(MAX_SIDE, longer=True)

    def _descriptions(self, X: list) -> list[np.ndarray]:
        return []

    def _locate(
        self, X: list, sound: np.ndarray, outlines: list, folds: Sequence[Split]
    ) -> tuple[np.ndarray, tuple, float]:
        """The grader's features; the locator, its best cut and blur; and their mean Dice score.

        A locator is too sure of the photos that it learnt from. So the grader, and the choice of
        the cut, see only what it says about the others.
        """
        nuts, kinds = self._parts(X, outlines), outline_kinds(outlines)
        # A photo of a defect without an outline file says nothing about where the defect is.
        outlined = sound | np.array([annotation is not None for annotation in outlines])
        count = int(np.clip(self.n_parts // outlined.sum(), 4, MOST))
        examples = read_each(lambda nut: nut.examples(count, kinds, self.random_state), nuts, "")

        def locator(rows: np.ndarray) -> Predictor:
            taken = [examples[row] for row in rows[outlined[rows]]] or [examples[rows[0]]]
            parts, kind = map(np.concatenate, zip(*taken, strict=True))
            return Predictor.fit(self._locator(), parts, kind, 1 + len(kinds))

        features, dice, settings = {}, [], list(product(CUTS, self.sigmas))
        for train, check in folds:
            unseen = locator(train)
            for row in check:
                nut = nuts[row]
                chances = unseen(nut.view.features())
                features[row] = grading_features(nut.view, chances)
                if nut.true_area and not sound[row]:
                    dice.append(
                        [nut.dice(nut.view.select(1 - chances[:, 0], *s)) for s in settings]
                    )
        mean_dice = pd.DataFrame(dice, columns=settings, dtype=float).mean().fillna(0)
        rows = np.arange(len(X))
        locating = locator(rows), *mean_dice.idxmax()
        return np.array([features[row] for row in rows]), locating, mean_dice.max()

    def _parts(self, X: list, outlines: list) -> list[Parts]:
        def against(row: int) -> Parts:
            if row < KEPT and views[row].kept is None:
                views[row].kept = views[row].features()
            return against_outlines(views[row], outlines[row])

        views = VIEWS(X, self.method)
        return read_each(against, range(len(X)), "")

    def _examined(self, X: list) -> tuple[np.ndarray, list[np.ndarray]]:
        if self.method_.locator is None:
            return self.method_.grader(np.array(SUMMARIES(X, self.method))), []
        batches = (VIEWS(X[start : start + KEPT], self.method) for start in range(0, len(X), KEPT))
        return np.vstack([self.method_.inspect(views)[0] for views in batches]), []

    def outcomes(self, X: Sequence, **truth: Sequence) -> list[dict]:
        """With outlines, also the parts that were taken for `defects`, and their `dice` score.

        Its baselines are the parts that are `suspect` before any training, and the `whole` nut.
        """
        if "outlines" not in truth:
            return super().outcomes(X)
        outlines = _as_outlines(truth["outlines"], len(X))
        views = VIEWS(photos := self._as_samples(X), self.method)
        scores, parts = self.method_.inspect(views)
        outcomes = self._outcomes(scores, self._with_appearance(photos, []))
        for outcome, view, annotation, defects in zip(
            outcomes, views, outlines, parts, strict=True
        ):
            nut, everything = against_outlines(view, annotation), np.ones_like(defects)
            masks = {"dice": defects, "suspect": view.suspects, "whole": everything}
            outcome |= {name: nut.dice(mask) for name, mask in masks.items()}
            outcome["defects"] = np.flatnonzero(defects).tolist()
        return outcomes


def _as_outlines(outlines: Any, count: int) -> list[Annotation | None]:
    expected = "a data set's annotations"
    items = [None] * count if outlines is None else as_list(outlines, "outlines", expected, count)
    if wrong := [item for item in items if not isinstance(item, Annotation | None)]:
        raise InputError(f"outlines must be {expected}, not {describe(wrong[0])}.")
    return items


class Classifier(NutClassifier):
    """The better way: forests that judge the marks and colours of a nut without its shading.

    Parameters
    ----------
    n_estimators : int
        The trees that grade a photo.
    locator_trees : int
        The trees that find defective pixels, if there are outlines.
    n_parts : int
        About how many pixels those learn from.
    cv : int
        The inner folds on which the outlines' cut is chosen, and `validation_score_` is measured.
    sound : str, optional
        The class without defects, if it is not called good, sound, ok or the like.
    random_state : int

    Attributes
    ----------
    validation_score_ : float
        The balanced accuracy on inner folds or, with outlines, its mean with the Dice score.

    Examples
    --------
    >>> photos = fruitlib.data.load("nuts").table
    >>> model = fruitlib.walnut.Classifier().fit(photos.path, photos.label, photos.group)
    >>> model.score(photos.path, photos.label) > 0.9  # on the photos that it learnt from
    True
    """

    method, sigmas = "better", (0.7, 2)
    constraints: ClassVar = {
        "n_estimators": Between(1), "locator_trees": Between(1), "n_parts": Between(1),
        "cv": Between(2),
    }  # fmt: skip

    def __init__(
        self,
        n_estimators: int = 200,
        locator_trees: int = 80,
        n_parts: int = 48_000,
        cv: int = 3,
        sound: str | None = None,
        random_state: int = 0,
    ) -> None:
        self.n_estimators, self.locator_trees, self.n_parts = n_estimators, locator_trees, n_parts
        self.cv, self.sound, self.random_state = cv, sound, random_state

    def _with_copies(self, X: list, features: np.ndarray) -> np.ndarray:
        altered = np.array(ALTERED(X))
        lessons = features[:, None].repeat(1 + altered.shape[1], axis=1)
        lessons[:, 1:, : altered.shape[2]] = altered  # what a locator adds stays as it is
        return lessons

    def _grader(self) -> ExtraTreesClassifier:
        return ExtraTreesClassifier(
            self.n_estimators, max_features=0.5, min_samples_leaf=2, class_weight="balanced",
            random_state=self.random_state,
        )  # fmt: skip

    def _locator(self) -> ExtraTreesClassifier:
        return ExtraTreesClassifier(
            self.locator_trees, min_samples_leaf=4, max_leaf_nodes=1000,
            random_state=self.random_state,
        )  # fmt: skip


class PaperClassifier(NutClassifier):
    """The paper's method: two thresholds find dark regions, and an RBF SVM judges nine features.

    Parameters
    ----------
    C : float
        The SVM's penalty on errors.
    n_parts : int
        About how many regions are learnt from, if there are outlines.
    cv, sound, random_state
        As for `fruitlib.walnut.Classifier`.

    Examples
    --------
    >>> photos = fruitlib.data.load("simulated-walnut").table[:12]
    >>> model = fruitlib.walnut.PaperClassifier()
    >>> model.fit(photos.path, photos.label, outlines=photos.annotation).classes_.tolist()
    ['crack', 'sound']
    """

    method, sigmas = "paper", (0,)
    constraints: ClassVar = {"C": Between(1e-9), "n_parts": Between(1), "cv": Between(2)}

    def __init__(
        self,
        C: float = 10,
        n_parts: int = 6_000,
        cv: int = 3,
        sound: str | None = None,
        random_state: int = 0,
    ) -> None:
        self.C, self.n_parts = C, n_parts
        self.cv, self.sound, self.random_state = cv, sound, random_state

    def _grader(self) -> Pipeline:
        nine = make_column_transformer(("drop", POOLED_ELEVEN), remainder="passthrough")
        return make_pipeline(nine, *self._locator())

    def _locator(self) -> Pipeline:
        return make_pipeline(StandardScaler(), OneAgainstRest("RBF", self.C, balanced=True))
