"""The pear study's methods, as scikit-learn estimators."""

from itertools import chain
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fruitlib.classifier import FruitClassifier
from fruitlib.data.cubes import Cube
from fruitlib.data.envi_files import data_file
from fruitlib.data.splits import inner_folds
from fruitlib.errors import InputError, UsageError
from fruitlib.estimator import Between
from fruitlib.features import content_digest
from fruitlib.files import array_digest
from fruitlib.inputs import as_list, as_scan, describe
from fruitlib.model import Predictor
from fruitlib.pear import inspector
from fruitlib.pear.bruise import BruiseMap, choose_bands
from fruitlib.pear.crops import Crop, gather, has_background
from fruitlib.pear.fruit import Bands
from fruitlib.pear.inspector import Describer, Inspector
from fruitlib.pear.searches import SEARCHES
from fruitlib.pear.stack import Stack, enlarged, flat, with_flips
from fruitlib.prediction import least_sound

BACKGROUNDS = ("auto", True, False)


class ScanClassifier(FruitClassifier):
    """A method that learns from every fruit in a scan, each with the scan's label.

    A scan of several fruit gets the scores of its least sound one or, if no class is known to be
    sound, their mean.
    """

    study = "pear"
    background: str | bool
    method_: Inspector

    def _fit_fruit(self, fruit: list, y: np.ndarray, groups: np.ndarray) -> tuple:
        """The method's name, its describer of a fruit, and its grader of the descriptions."""
        raise NotImplementedError

    def _as_samples(self, X: Any) -> list:
        if isinstance(X, np.ndarray) and X.ndim == 3:
            raise InputError(f"X must be a sequence of scans, not {describe(X)}. Give [scan].")
        scans = as_list(X, "X", "paths or arrays")
        return [s if isinstance(s, Crop) else as_scan(s, f"X[{n}]") for n, s in enumerate(scans)]

    def _bits(self, X: list) -> int:
        return 0

    def _digest(self, sample: Crop | Cube) -> str:
        if isinstance(sample, Crop):
            return sample.digest
        return (
            content_digest(data_file(sample.header)) if sample.header else array_digest(sample.data)
        )

    def _reading(self) -> None:
        return None

    def _labelled(self, X: Any, y: Any, groups: Any) -> tuple[list, np.ndarray, np.ndarray]:
        """Every fruit is a sample of its own from here on."""
        X, y, groups = super()._labelled(X, y, groups)
        background = self.background
        if background == "auto" and not isinstance(X[0], Crop):
            background = has_background([(scan, None, None) for scan in X], y)
        crops = _cut_out(X, bool(background))
        scans = np.repeat(np.arange(len(X)), list(map(len, crops)))
        return list(chain(*crops)), y[scans], groups[scans]

    def _fit(self, X: list, y: np.ndarray, groups: np.ndarray) -> Inspector:
        name, describer, grader = self._fit_fruit([crop.fruit for crop in X], y, groups)
        return Inspector(name, X[0].bands, X[0].background, describer, grader)

    def _descriptions(self, X: list) -> list[np.ndarray]:
        return [inspector.spectra([crop.fruit for crop in X])]

    def _examined(self, X: list) -> tuple[np.ndarray, list[np.ndarray]]:
        crops = _cut_out(X, self.method_.background, self.method_.bands)
        scores = self.method_.grade([crop.fruit for crop in chain(*crops)])
        by_scan = np.split(scores, np.cumsum(list(map(len, crops)))[:-1])
        first = self._descriptions([fruit[0] for fruit in crops])
        if self.sound_ is None:
            return np.array([fruit.mean(axis=0) for fruit in by_scan]), first
        sound = list(map(str, self.classes_)).index(self.sound_)
        return np.array([least_sound(fruit, sound) for fruit in by_scan]), first


def _cut_out(X: list, background: bool, bands: Bands | None = None) -> list[list[Crop]]:
    """The fruit of each sample, which may have been cut out already."""
    if all(isinstance(sample, Crop) for sample in X):
        return [[crop] for crop in X]
    scans = pd.DataFrame({"scan": range(len(X)), "digest": ""})
    found = gather(scans, [(scan, None, None) for scan in X], background, bands)
    crops = found.samples()
    return [[crops[row] for row in rows] for rows in found.table.groupby("scan").groups.values()]


class Classifier(ScanClassifier):
    """The better way: compare each pixel with its own fruit, and grade the most suspect patch.

    Parameters
    ----------
    features : "bruise" or "spectrum"
        ``"spectrum"`` grades the whole fruit's spectrum instead. That suits changes to the whole
        fruit, but also sees any change in the lamp.
    n_bands : int
        Choose this many bands, as for a cheap camera; 0 uses them all. The method ``four_bands``
        takes 4.
    background : "auto", True or False
        Whether the fruit lies on a background. If not, each scan is all fruit.
    sound : str, optional
        The class without defects, if it is not called good, sound, ok or the like.
    random_state : int
    cv : int
        The inner folds on which its scores are calibrated, and `validation_score_` is measured.
        With 0 there are none.

    Examples
    --------
    >>> scans = fruitlib.data.load("simulated-pear", cubes=True).table[:3]
    >>> model = fruitlib.pear.Classifier(background=True).fit(scans.path, scans.label)
    >>> model.predict_proba(scans.path[:1]).shape
    (1, 3)
    """

    threadsafe = True
    constraints: ClassVar = {
        "features": ("bruise", "spectrum"), "n_bands": Between(0), "background": BACKGROUNDS,
        "cv": Between(0),
    }  # fmt: skip

    def __init__(
        self,
        features: str = "bruise",
        n_bands: int = 0,
        background: str | bool = "auto",
        sound: str | None = None,
        random_state: int = 0,
        cv: int = 3,
    ) -> None:
        self.features, self.n_bands, self.background = features, n_bands, background
        self.sound, self.random_state, self.cv = sound, random_state, cv

    def _fit_fruit(self, fruit: list, y: np.ndarray, groups: np.ndarray) -> tuple:
        model = LogisticRegression(alpha=1 / 0.3, class_weight="balanced", max_iter=2000)
        describer: Describer
        if self.features == "spectrum":  # the classes may differ in a direction of little variance
            name, describer = "spectrum", None
            model = make_pipeline(StandardScaler(), model.set_params(alpha=1 / 30))
        else:
            name, describer = "better", BruiseMap.fit(fruit, self._is_sound(y))
            if self.n_bands:
                patches = inspector.describe(describer, fruit) @ np.linalg.inv(describer.whitening)
                bands = choose_bands(patches, y, self.n_bands)
                name, describer = "four_bands", BruiseMap.fit(fruit, self._is_sound(y), bands)
        X = inspector.describe(describer, fruit)
        return name, describer, Predictor.fit(model, X, y, len(self.classes_))


class PaperClassifier(ScanClassifier):
    """The paper's method: three principal components, stacked into an image, go to one of 3 models.

    Parameters
    ----------
    model : "resnet", "svm" or "knn"
        ResNet50 under a new head, or an RBF SVM or k-NN with the paper's grid search.
    size : int
        The side in pixels at which ResNet50 sees the image.
    background, sound, random_state, cv
        As for `fruitlib.pear.Classifier`.
    epochs : int
        Passes in which ResNet50's last stage is fine-tuned. With 0 it stays frozen.
    components : "auto" or "paper"
        The three of the first eight that best tell the classes apart, or PC4 to PC6.
    flips : bool
        Whether a flipped copy of each image is learnt too.

    Attributes
    ----------
    loss_curve_ : list of float
        The loss at each step of the fine-tuning.

    Examples
    --------
    >>> scans = fruitlib.data.load("simulated-pear", cubes=True).table[:3]
    >>> model = fruitlib.pear.PaperClassifier("knn").fit(scans.path, scans.label)
    >>> model.classes_.tolist()
    ['24 h', '48 h', 'sound']
    """

    constraints: ClassVar = {
        "model": ("resnet", "svm", "knn"), "size": Between(32, 512), "background": BACKGROUNDS,
        "epochs": Between(0), "components": ("auto", "paper"), "flips": (True, False),
        "cv": Between(0),
    }  # fmt: skip

    def __init__(
        self,
        model: str = "resnet",
        size: int = 128,
        background: str | bool = "auto",
        sound: str | None = None,
        random_state: int = 0,
        epochs: int = 0,
        components: str = "auto",
        flips: bool = True,
        cv: int = 3,
    ) -> None:
        self.model, self.size, self.background = model, size, background
        self.sound, self.random_state, self.cv = sound, random_state, cv
        self.epochs, self.components, self.flips = epochs, components, flips

    def _check_params(self) -> None:
        super()._check_params()
        if self.epochs and self.size % 16:
            raise UsageError(f"To fine-tune, size must be a multiple of 16, not {self.size}.")

    def _fit_fruit(self, fruit: list, y: np.ndarray, groups: np.ndarray) -> tuple:
        seed, classes, bands = self.random_state, len(self.classes_), fruit[0].spectra.shape[2]
        if self.components == "paper" and bands < 6:
            raise InputError(f"PC4 to PC6 take six bands or more, and these scans have {bands}.")
        stack = Stack.fit(fruit, y, numbers=(3, 4, 5) if self.components == "paper" else ())
        images = inspector.describe(stack, fruit)
        if self.flips:
            images, y, groups = with_flips(images, seed), np.tile(y, 2), np.tile(groups, 2)
        if self.model == "resnet":
            from fruitlib.pear.network import train_network

            images = enlarged(images, self.size)
            network, self.loss_curve_ = train_network(images, y, classes, seed, self.epochs)
            return "resnet", stack, network
        best, _ = SEARCHES[self.model](flat(images), y, inner_folds(y, groups, 3, seed))
        return self.model, stack, Predictor.fit(best, flat(images), y, classes)
