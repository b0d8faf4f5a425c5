"""The cherry study's methods, as scikit-learn estimators."""

from collections.abc import Sequence
from itertools import product
from typing import ClassVar

import numpy as np
from sklearn.metrics import recall_score

from fruitlib.cherry.backbones import FrozenBackbone
from fruitlib.cherry.head import fit_heads, fit_temperature
from fruitlib.cherry.inspector import Grader
from fruitlib.cherry.photos import SIDE, read_square
from fruitlib.classifier import FruitClassifier
from fruitlib.data.images import Source
from fruitlib.data.splits import inner_folds
from fruitlib.errors import UsageError
from fruitlib.estimator import Between
from fruitlib.features import FeatureCache

ZOOMS = (0.9, 0.9, 0.9, 0.9, 0.7, 0.7)
ALPHAS = (0.003, 0.01, 0.03, 0.1, 0.3, 1)


def _embed(photo: Source, backbone: FrozenBackbone, zooms: Sequence[float]) -> np.ndarray:
    return Grader("", backbone, backbone.side, zooms).embed(photo)


EMBEDDINGS = FeatureCache(_embed, 40_000, on_disk=True)  # 10 kB each
SQUARES = FeatureCache(read_square, 40_000)  # 12 kB each


class Classifier(FruitClassifier):
    """The better way: kernel ridge regression on the features of a frozen, pretrained network.

    Parameters
    ----------
    backbone : "dinov2" or "mobilenet"
        DINOv2 also looks at crops of the fruit. MobileNetV3, the method ``fast``, does not.
    size : int
        The side in pixels at which the network sees a photo. For DINOv2, a multiple of 14.
    zooms : sequence of float
        For each crop, the share of the fruit's box that it shows.
    alphas : sequence of float
        The ridge penalties to choose among.
    cv : int
        The inner folds on which the penalty and the crops are chosen.
    sound : str, optional
        The class without defects, if it is not called good, sound, ok or the like.
    random_state : int

    Attributes
    ----------
    search_ : list
        Each setting that was tried: its looks, its penalty and its balanced accuracy.
    validation_score_ : float
        The best of those.

    Examples
    --------
    >>> photos = fruitlib.data.load("nuts").table
    >>> model = fruitlib.cherry.Classifier(backbone="mobilenet", size=96)
    >>> model.fit(photos.path, photos.label, photos.group).predict_proba(photos.path[:2]).shape
    (2, 2)
    """

    study, recorded = "cherry", ("search_", "validation_score_")
    constraints: ClassVar = {
        "backbone": ("dinov2", "mobilenet"), "size": Between(28, 1024), "cv": Between(2),
    }  # fmt: skip
    method_: Grader

    def __init__(
        self,
        backbone: str = "dinov2",
        size: int = 224,
        zooms: Sequence[float] = ZOOMS,
        alphas: Sequence[float] = ALPHAS,
        cv: int = 5,
        sound: str | None = None,
        random_state: int = 0,
    ) -> None:
        self.backbone, self.size, self.zooms, self.alphas = backbone, size, zooms, alphas
        self.cv, self.sound, self.random_state = cv, sound, random_state

    def _fit(self, X: list, y: np.ndarray, groups: np.ndarray) -> Grader:
        name, zooms = ("better", self._zooms()) if self.backbone == "dinov2" else ("fast", ())
        backbone = FrozenBackbone(self.backbone, self.size)
        embeddings = np.array(EMBEDDINGS(X, backbone, zooms))
        crops = list(range(1, 1 + len(zooms)))
        looks = {"crops": crops, "both": [0, *crops]} if zooms else {"whole photo": [0]}
        features = {used: embeddings[:, rows].mean(axis=1) for used, rows in looks.items()}

        logits = self._unseen_logits(features, y, groups)
        scores = {
            setting: recall_score(y, values.argmax(axis=1), average="macro")
            for setting, values in logits.items()
        }
        used, alpha = max(scores, key=scores.__getitem__)
        self.search_ = [[*setting, score] for setting, score in scores.items()]
        self.validation_score_ = scores[used, alpha]

        (head,) = fit_heads(features[used], y, len(self.classes_), [alpha])
        head = head._replace(weights=head.weights / fit_temperature(logits[used, alpha], y))
        return Grader(name, backbone, self.size, zooms, looks[used], head)

    def _zooms(self) -> tuple[float, ...]:
        if self.size % 14:
            raise UsageError(f"For DINOv2, size must be a multiple of 14, not {self.size}.")
        return self._numbers("zooms", Between(0.1, 2))

    def _numbers(self, name: str, allowed: Between) -> tuple[float, ...]:
        values = getattr(self, name)
        if np.ndim(values) != 1 or not len(values) or any(v not in allowed for v in values):
            raise UsageError(f"{name} must be a sequence, each item {allowed}, not {values!r}.")
        return tuple(map(float, values))

    def _unseen_logits(self, features: dict, y: np.ndarray, groups: np.ndarray) -> dict:
        """For each choice of looks and penalty, every photo's logits from the other inner folds."""
        alphas, classes = self._numbers("alphas", Between(1e-9)), len(self.classes_)
        logits = {setting: np.zeros((len(y), classes)) for setting in product(features, alphas)}
        folds = inner_folds(y, groups, self.cv, self.random_state)
        for (used, X), (train, check) in product(features.items(), folds):
            heads = fit_heads(X[train], y[train], classes, alphas)
            for alpha, head in zip(alphas, heads, strict=True):
                logits[used, alpha][check] = head.logits(X[check])
        return logits

    def _scores(self, X: list) -> np.ndarray:
        grader = self.method_
        if isinstance(grader.run, FrozenBackbone):
            return grader.grade(np.array(EMBEDDINGS(X, grader.run, grader.zooms)))
        return super()._scores(X)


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

    Examples
    --------
    >>> photos = fruitlib.data.load("nuts").table
    >>> model = fruitlib.cherry.PaperClassifier(steps=5).fit(photos.path, photos.label)
    >>> model.predict(photos.path[:3]).shape
    (3,)
    """

    study, slow = "cherry", True
    constraints: ClassVar = {
        "steps": Between(1), "dropout": Between(0.0, 0.95),
        "size": Between(8, 512), "augment_size": Between(0, 1024),
    }  # fmt: skip
    method_: Grader

    def __init__(
        self,
        steps: int = 1000,
        dropout: float = 0.5,
        sound: str | None = None,
        random_state: int = 0,
        size: int = SIDE,
        augment_size: int = SIDE,
    ) -> None:
        self.steps, self.dropout, self.sound = steps, dropout, sound
        self.random_state, self.size, self.augment_size = random_state, size, augment_size

    def _fit(self, X: list, y: np.ndarray, groups: np.ndarray) -> Grader:
        from fruitlib.cherry import network

        squares = np.array(SQUARES(X, max(self.size, self.augment_size)))
        cnn = network.train(
            squares, y, len(self.classes_), self.steps, self.random_state, self.dropout,
            vary=self.augment_size > 0, side=self.size,
        )  # fmt: skip
        return Grader("paper", cnn.predict_on_batch, self.size, network=cnn)

    def _scores(self, X: list) -> np.ndarray:
        squares = SQUARES(X, self.method_.side)
        batches = (np.array(squares[n : n + 64], np.float32) for n in range(0, len(X), 64))
        return np.concatenate([self.method_.run(batch) for batch in batches])
