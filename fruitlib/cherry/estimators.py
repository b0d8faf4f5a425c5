"""The cherry study's methods, as scikit-learn estimators."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import ClassVar

import numpy as np
from sklearn.metrics import recall_score

from fruitlib.calibration import fit_temperature, softmax
from fruitlib.cherry import backbone
from fruitlib.cherry.head import Head, KernelRidge, block_scale
from fruitlib.cherry.inspector import Grader, NetworkGrader, description
from fruitlib.cherry.patches import remember
from fruitlib.cherry.photos import SIDE, read_square
from fruitlib.classifier import FruitClassifier
from fruitlib.data.splits import inner_folds
from fruitlib.errors import UsageError
from fruitlib.estimator import Between
from fruitlib.features import FeatureCache
from fruitlib.pretrained.dino import PATCH, WIDTH
from fruitlib.sorting import Reading

ALPHAS, MIXES = (0.015, 0.05, 0.15, 0.5), (0.15, 0.5, 0.85)
MEMORY, REMEMBERED = 6000, 32  # patches that a heat map compares with, and photos that give them

FEATURES = FeatureCache(backbone.read_features, 40_000, on_disk=True)  # 19 kB each
TOKENS = FeatureCache(backbone.read_tokens, 1000)  # 200 kB each
SQUARES = FeatureCache(read_square, 40_000)  # 12 kB each


class FrozenClassifier(FruitClassifier):
    """A method whose frozen networks see a photo at `size` pixels a side."""

    study = "cherry"
    size: int

    def _check_params(self) -> None:
        super()._check_params()
        if self.size % PATCH:
            raise UsageError(f"size must be a multiple of {PATCH}, not {self.size}.")

    def _side(self) -> int:
        return self.size

    def _reading(self) -> Reading:
        return Reading(self._side())


class Classifier(FrozenClassifier):
    """The better way: kernel ridge regression on the features of two frozen, pretrained networks.

    Parameters
    ----------
    size : int
        The side in pixels at which the networks see a photo: a multiple of 14.
    fast : bool
        Halve that side, which takes a quarter of the time. This is the method ``fast``.
    alphas : sequence of float
        The ridge penalties to choose among.
    mixes : sequence of float
        ConvNeXt's shares of the distance between two photos to choose among. DINOv2 has the rest.
    cv : int
        The inner folds on which those are chosen, and the scores are calibrated.
    sound : str, optional
        The class without defects, if it is not called good, sound, ok or the like.
    random_state : int

    Attributes
    ----------
    search_ : list
        Each setting that was tried: its mix, its penalty and its balanced accuracy.
    validation_score_ : float
        The best of those.

    Examples
    --------
    >>> photos = fruitlib.data.load("nuts").table
    >>> model = fruitlib.cherry.Classifier(fast=True)
    >>> model.fit(photos.path, photos.label, photos.group).predict_proba(photos.path[:2]).shape
    (2, 2)
    """

    recorded, threadsafe = ("search_", "validation_score_"), True
    constraints: ClassVar = {"size": Between(56, 1024), "fast": (False, True), "cv": Between(2)}
    method_: Grader

    def __init__(
        self,
        size: int = 224,
        fast: bool = False,
        alphas: Sequence[float] = ALPHAS,
        mixes: Sequence[float] = MIXES,
        cv: int = 5,
        sound: str | None = None,
        random_state: int = 0,
    ) -> None:
        self.size, self.fast, self.alphas, self.mixes = size, fast, alphas, mixes
        self.cv, self.sound, self.random_state = cv, sound, random_state

    def _side(self) -> int:
        return PATCH * max(3, self.size // PATCH // 2) if self.fast else self.size

    def _fit(self, X: list, y: np.ndarray, groups: np.ndarray) -> Grader:
        alphas = self._numbers("alphas", Between(1e-9))
        mixes = self._numbers("mixes", Between(0.01, 0.99))
        features, targets = np.array(FEATURES(X, self._side())), np.eye(len(self.classes_))[y]
        folds = inner_folds(y, groups, self.cv, self.random_state)
        ridges, logits = {}, dict[tuple[float, float], np.ndarray]()
        for mix in mixes:
            stages = len(backbone.BLOCKS) - 1
            scale = block_scale(features, backbone.BLOCKS, [1 - mix] + [mix / stages] * stages)
            ridge = ridges[mix] = KernelRidge(features, scale)
            for alpha, (train, check) in product(alphas, folds):
                unseen = ridge.fit(train, targets, alpha).predict(ridge.features[check])
                logits.setdefault((mix, alpha), np.zeros_like(targets))[check] = unseen
        scores = {s: recall_score(y, logits[s].argmax(axis=1), average="macro") for s in logits}
        self.search_ = [[*setting, score] for setting, score in scores.items()]
        mix, alpha = max(scores, key=scores.__getitem__)

        # The head takes the temperature in, so that its ONNX file is calibrated by itself.
        self.temperature_ = fit_temperature(logits[mix, alpha], y)
        head = ridges[mix].head(targets, alpha)
        self.head_ = head._replace(weights=head.weights / self.temperature_)
        self._unseen = softmax(logits[mix, alpha] / self.temperature_)
        return self._grader(self.head_, X, y)

    def _grader(self, head: Head, X: list, y: np.ndarray) -> Grader:
        side, sound = self._side(), self._is_sound(y)

        def run(photos: np.ndarray) -> list[np.ndarray]:
            features, tokens = backbone.run(side, False, photos)
            return [softmax(head.logits(features)), tokens]

        # Taken in the order of their content, the photos are much the same in every fold.
        order = np.argsort([self._digest(photo) for photo in X])
        kinds = np.unique(y[sound] if sound.any() else y)
        memories = []
        for kind in kinds:
            photos = [X[row] for row in order[y[order] == kind][: 1 + REMEMBERED // len(kinds)]]
            patches = np.array(TOKENS(photos, side))[:, 1:]
            memories.append(remember(patches, MEMORY // len(kinds), self.random_state))
        owners = np.repeat(kinds, list(map(len, memories)))
        graph = partial(backbone.grader_graph, side, head, list(map(str, self.classes_)))
        return Grader(
            "fast" if self.fast else "better", run, side, np.vstack(memories), owners, graph
        )

    def _numbers(self, name: str, allowed: Between) -> tuple[float, ...]:
        values = getattr(self, name)
        if np.ndim(values) != 1 or not len(values) or any(v not in allowed for v in values):
            raise UsageError(f"{name} must be a sequence, each item {allowed}, not {values!r}.")
        return tuple(map(float, values))

    def _examined(self, X: list) -> tuple[np.ndarray, list[np.ndarray]]:
        if not hasattr(self, "head_"):  # a model that was loaded has only its ONNX file
            return super()._examined(X)
        features = np.array(FEATURES(X, self._side()))
        return softmax(self.head_.logits(features)), [description(features[:, :WIDTH])]

    def __getstate__(self) -> dict:
        return {name: value for name, value in super().__getstate__().items() if name != "head_"}


class PaperClassifier(FruitClassifier):
    """The paper's method: a network of six layers, trained from nothing on 64×64 pixels.

    Parameters
    ----------
    steps : int
        Of training, with 50 augmented photos each. The paper takes 3,000.
    dropout : float
    sound : str, optional
        The class without defects, if it is not called good, sound, ok or the like.
    random_state : int
    size : int
        The side in pixels at which the network sees a photo.
    augment_size : int
        The side at which a photo is augmented, before it is shrunk. A larger one blurs less, and
        needs more memory. With 0, nothing is augmented.
    cv : int
        The inner folds on which its scores are calibrated. Each trains it again, so by default
        there are none.

    Examples
    --------
    >>> photos = fruitlib.data.load("nuts").table
    >>> model = fruitlib.cherry.PaperClassifier(steps=5).fit(photos.path, photos.label)
    >>> model.predict(photos.path[:3]).shape
    (3,)
    """

    study, gate_margin = "cherry", 1.5  # it compares the middle of a photo, whatever lies there
    constraints: ClassVar = {
        "steps": Between(1), "dropout": Between(0.0, 0.95),
        "size": Between(8, 512), "augment_size": Between(0, 1024), "cv": Between(0),
    }  # fmt: skip
    method_: NetworkGrader

    def __init__(
        self,
        steps: int = 1000,
        dropout: float = 0.5,
        sound: str | None = None,
        random_state: int = 0,
        size: int = SIDE,
        augment_size: int = SIDE,
        cv: int = 0,
    ) -> None:
        self.steps, self.dropout, self.sound, self.cv = steps, dropout, sound, cv
        self.random_state, self.size, self.augment_size = random_state, size, augment_size

    def _reading(self) -> Reading:
        return Reading(self.size, finds=False)  # finding the fruit takes longer than the network

    def _fit(self, X: list, y: np.ndarray, groups: np.ndarray) -> NetworkGrader:
        from fruitlib.cherry import network
        from fruitlib.pretrained.backend import apply

        squares = np.array(SQUARES(X, max(self.size, self.augment_size)))
        cnn = network.train(
            squares, y, len(self.classes_), self.steps, self.random_state, self.dropout,
            vary=self.augment_size > 0, side=self.size,
        )  # fmt: skip
        return NetworkGrader(partial(apply, cnn, batch=64), self.size, cnn)

    def _descriptions(self, X: list) -> list[np.ndarray]:
        return []

    def _examined(self, X: list) -> tuple[np.ndarray, list[np.ndarray]]:
        squares = SQUARES(X, self.method_.side)
        batches = (np.array(squares[n : n + 64], np.float32) for n in range(0, len(X), 64))
        return np.concatenate([self.method_.run(batch) for batch in batches]), []
