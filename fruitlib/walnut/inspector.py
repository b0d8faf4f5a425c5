"""A trained method: it says where a nut is damaged, and grades it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fruitlib.data.images import Source
from fruitlib.model import Predictor
from fruitlib.prediction import Prediction
from fruitlib.walnut.views import METHODS, View, read_nut


def grading_features(view: View, chances: np.ndarray | None) -> np.ndarray:
    """The nut's summary and, given its parts' `chances` (parts, kinds), the evidence for each kind.

    The evidence is the highest chance, the expected area and the area that is nearly sure.
    """
    if chances is None:
        return view.summary
    damage = np.column_stack([1 - chances[:, 0], chances[:, 1:]])  # kind 0 is sound shell
    evidence = [damage.max(axis=0, initial=0), view.sizes @ damage, view.sizes @ damage**4]
    return np.append(view.summary, np.sqrt(np.clip(evidence, 0, None)))


@dataclass(frozen=True)
class Inspector:
    """A method's `grader` of photos and, if it had outlines to learn from, its `locator` of parts.

    `cut` and `sigma` turn the locator's chances into a mask.
    """

    name: str
    grader: Predictor
    locator: Predictor | None = None
    cut: float = 0.5
    sigma: float = 0

    def inspect(self, views: Sequence[View]) -> tuple[np.ndarray, list[np.ndarray]]:
        """The scores (views, classes), and which of each view's parts are defective."""
        rows, parts = [], []
        for view in views:
            chances = self.locator(view.features()) if self.locator else None
            rows.append(grading_features(view, chances))
            parts.append(
                view.suspects if chances is None
                else view.select(1 - chances[:, 0], self.cut, self.sigma)
            )  # fmt: skip
        return self.grader(np.array(rows)), parts  # a forest takes as long for one row as for many

    def examine(self, path: Source) -> Prediction:
        """Inspect the photo in a file."""
        image, nut = read_nut(path)
        view = METHODS[self.name](image, nut)
        scores, [parts] = self.inspect([view])
        return Prediction(scores, image, view.paint(parts), shares=view.sizes[None] @ parts)

    def save(self, folder: Path) -> dict:
        """Write the classifiers as ONNX, and return the settings that `load` needs."""
        return {
            "cut": self.cut,
            "sigma": self.sigma,
            "grader": self.grader.save(folder / f"{self.name}-grader.onnx"),
            "locator": self.locator and self.locator.save(folder / f"{self.name}-locator.onnx"),
        }


def load(folder: Path, method: str, settings: dict) -> Inspector:
    """The inspector that `Inspector.save` wrote."""
    grader, locator = (
        settings[role] and Predictor.load(folder / f"{method}-{role}.onnx", settings[role])
        for role in ("grader", "locator")
    )
    return Inspector(method, grader, locator, float(settings["cut"]), float(settings["sigma"]))
