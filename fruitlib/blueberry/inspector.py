"""A trained detector: from a photo to its fruit. Training and `predict` both come through here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fruitlib.blueberry.augment import GREY
from fruitlib.blueberry.overlap import ALPHA, LIMIT, MOST, suppress
from fruitlib.data.images import Source, decode
from fruitlib.imaging import shrink
from fruitlib.model import open_onnx
from fruitlib.prediction import Prediction

FLOOR = 0.01  # a box that scores less is never reported


def letterbox(image: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A photo fitted into the top left of a grey square, and the width and height that it fills."""
    fitted = shrink(image, size, enlarge=True)
    height, width = fitted.shape[:2]
    square = cv2.copyMakeBorder(
        fitted, 0, size - height, 0, size - width, cv2.BORDER_CONSTANT, value=GREY
    )
    return square, np.array([width, height])


def keep(boxes: np.ndarray, scores: np.ndarray, by: str, alpha: float = ALPHA) -> list[int]:
    """What `suppress` gives. OpenCV has the plain filter, and is four times as fast in a crowd."""
    if by != "iou":
        return suppress(boxes, scores, by, alpha)
    sized = np.column_stack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    return list(cv2.dnn.NMSBoxes(sized, scores, 0, LIMIT)[:MOST])  # type: ignore[arg-type]


@dataclass(frozen=True)
class Finder:
    """A network that `proposes` boxes with class scores, (1, n, 4 + classes), and their `filter`.

    `min_score` is the cut that balanced misses and false alarms on validation photos.
    """

    name: str
    proposes: Callable[[np.ndarray], np.ndarray]
    size: int
    filter: str
    min_score: float = FLOOR
    alpha: float = ALPHA  # of the filter "alpha-eiou"
    network: Any = None

    @property
    def unfiltered(self) -> Finder:
        """The same, but with every box down to the FLOOR, as mAP needs."""
        return replace(self, min_score=FLOOR)

    def detect(self, image: np.ndarray, sides: tuple[int, int] | None = None) -> Prediction:
        """The fruit in an image, surest first, in its own pixels or in those of other `sides`."""
        square, filled = letterbox(image, self.size)
        found = self.proposes(square[None].astype(np.float32))[0]
        scores = np.ascontiguousarray(found[:, 4:].T).max(axis=0)
        sure = scores >= max(self.min_score, FLOOR)
        found, scores = found[sure], scores[sure]
        boxes = np.clip(found[:, :4], 0, np.tile(filled, 2))
        inside = np.flatnonzero((boxes[:, 2:] - boxes[:, :2] >= 1).all(axis=1))
        kept = inside[keep(boxes[inside], scores[inside], self.filter, self.alpha)]
        scale = np.tile((sides or image.shape[1::-1]) / filled, 2)
        return Prediction(found[kept, 4:], boxes=boxes[kept] * scale)

    def examine(self, path: Source) -> Prediction:
        """The fruit in the photo in a file."""
        return self.detect(*decode(path, self.size, longer=True)[:2])

    def save(self, folder: Path) -> dict:
        """Write the network as ONNX, and return the settings that `load` needs."""
        from fruitlib.pretrained.backend import export

        export(self.network, folder / f"{self.name}.onnx")
        return {name: getattr(self, name) for name in ("size", "filter", "min_score", "alpha")}


def load(folder: Path, method: str, settings: dict) -> Finder:
    """The detector that `Finder.save` wrote."""
    run = open_onnx(folder / f"{method}.onnx")
    size, min_score, alpha = int(settings["size"]), settings["min_score"], settings["alpha"]
    return Finder(
        method, lambda X: run(X)[0], size, settings["filter"], float(min_score), float(alpha)
    )
