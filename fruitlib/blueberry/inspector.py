"""A trained detector: from a photo to its fruit. Training and `predict` both come through here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from fruitlib.blueberry.overlap import ALPHA, LIMIT, suppress
from fruitlib.blueberry.scale import Scale
from fruitlib.blueberry.tiles import Tile, tiles
from fruitlib.data.images import Pixels, Source, decode
from fruitlib.imaging import shrink
from fruitlib.model import open_onnx
from fruitlib.parallel import read_each
from fruitlib.prediction import Prediction

FLOOR = 0.01  # a box that scores less is never reported
SETTINGS = {"size": int, "filter": str, "min_score": float, "alpha": float, "oversampling": int}


def keep(boxes: np.ndarray, scores: np.ndarray, by: str, alpha: float = ALPHA) -> list[int]:
    """What `suppress` gives. OpenCV has the plain filter, and is four times as fast in a crowd."""
    if by != "iou":
        return suppress(boxes, scores, by, alpha)
    sized = np.column_stack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    return list(cv2.dnn.NMSBoxes(sized, scores, 0, LIMIT))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Finder:
    """A network that `proposes` boxes with class scores, (1, n, 4 + classes), and their `filter`.

    It takes squares of `size`. With a `scale` those are tiles, and without one the whole photo.
    `min_score` is the cut at which it counted the validation photos' fruit without bias.
    A JPEG is decoded at `oversampling` times the size needed, or more. With less it is blurred
    twice, and fewer fruit are counted in it than in its pixels.
    """

    name: str
    proposes: Callable[[np.ndarray], np.ndarray]
    size: int
    filter: str
    min_score: float = FLOOR
    alpha: float = ALPHA  # of the filter "alpha-eiou"
    scale: Scale | None = None
    oversampling: int = 2
    network: Any = None  # in Keras, where it was just trained
    graph: bytes = b""  # that network as an ONNX file

    def exported(self) -> Finder:
        """The same on ONNX Runtime, which is several times as fast."""
        from fruitlib.pretrained.backend import export

        with TemporaryDirectory() as folder:
            export(self.network, file := Path(folder) / "network.onnx")
            graph = file.read_bytes()
        return replace(self, proposes=_proposer(graph), graph=graph)

    @property
    def unfiltered(self) -> Finder:
        """The same, but with every box down to the FLOOR, as mAP needs."""
        return replace(self, min_score=FLOOR)

    def detect(self, image: np.ndarray) -> Prediction:
        """The fruit in an RGB image."""
        return self.examine(Pixels(image, "image"))

    def examine(self, path: Source) -> Prediction:
        """The fruit in a photo, surest first, in the pixels of the upright photo."""
        image, sides, _ = decode(path, self.oversampling * self.size, longer=True)
        # The choice of zoom must not depend on the user's least score.
        floor = max(FLOOR, min(self.min_score, self.scale.nearly_sure if self.scale else 1))

        def find(zoom: float) -> Prediction:
            nonlocal image
            longer = zoom * max(sides)
            needed = min(round(self.oversampling * longer), max(sides))
            if max(image.shape[:2]) < needed:
                image = decode(path, needed, longer=True)[0]
            reduced = shrink(image, round(longer))  # once, since tiles overlap
            span = round(self.size / longer * max(reduced.shape[:2]))
            found = self._in_tiles(reduced, span, floor)
            stretch = np.divide(sides, reduced.shape[1::-1])
            return Prediction(found[:, 4:], boxes=found[:, :4] * np.tile(stretch, 2))

        found = self.scale.search(find, max(sides)) if self.scale else find(self.size / max(sides))
        reported = found.scores.max(axis=1) >= self.min_score
        scores = found.scores[reported].astype(np.float32)
        return Prediction(scores, boxes=np.asarray(found.boxes)[reported], sides=sides)

    def _in_tiles(self, image: np.ndarray, span: int, floor: float) -> np.ndarray:
        """The boxes and scores in tiles of `span` pixels. A fruit on a seam counts once."""
        zoom = self.size / span

        def in_tile(tile: Tile) -> np.ndarray:
            square, filled = tile.cut(image, zoom, self.size)
            found = self.proposes(square[None].astype(np.float32))[0]
            found = found[np.ascontiguousarray(found[:, 4:].T).max(axis=0) >= floor]
            found[:, :4] = np.clip(found[:, :4], 0, np.tile(filled, 2))
            found = self._filtered(found[(found[:, 2:4] - found[:, :2] >= 1).all(axis=1)])
            boxes = tile.place(found[:, :4], filled)
            return np.column_stack([boxes, found[:, 4:]])[tile.owns(boxes)]

        parts = tiles(image.shape[1], image.shape[0], span, zoom)
        if len(parts) == 1:
            return in_tile(parts[0])
        return self._filtered(np.concatenate(read_each(in_tile, parts, scheduler="")))

    def _filtered(self, found: np.ndarray) -> np.ndarray:
        return found[keep(found[:, :4], found[:, 4:].max(axis=1), self.filter, self.alpha)]

    def save(self, folder: Path) -> dict:
        """Write the network as ONNX, and return the settings that `load` needs."""
        (folder / f"{self.name}.onnx").write_bytes(self.graph or self.exported().graph)
        settings = {name: getattr(self, name) for name in SETTINGS}
        return settings | {"scale": self.scale and self.scale._asdict()}


def _proposer(graph: bytes) -> Callable[[np.ndarray], np.ndarray]:
    run = open_onnx(graph)
    return lambda X: run(X)[0]


def load(folder: Path, method: str, settings: dict) -> Finder:
    """The detector that `Finder.save` wrote."""
    graph = (folder / f"{method}.onnx").read_bytes()
    stored = {name: kind(settings[name]) for name, kind in SETTINGS.items()}
    scale = settings["scale"] and Scale(**settings["scale"])
    return Finder(method, _proposer(graph), **stored, scale=scale, graph=graph)
