"""A trained method: a network and, if that was frozen, a classifier of its features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fruitlib.cherry.head import Head, softmax
from fruitlib.cherry.looks import look
from fruitlib.cherry.photos import read_square, require_fruit
from fruitlib.data.images import Source, decode
from fruitlib.model import Prediction, open_onnx


@dataclass(frozen=True)
class Grader:
    """A network that `run`s on squares of `side`, and a `head` that grades what it gives.

    With `zooms` the network also looks at crops of the fruit. The `looks` are those that count.
    """

    name: str
    run: Callable[[np.ndarray], np.ndarray]
    side: int
    zooms: Sequence[float] = ()
    looks: Sequence[int] = (0,)
    head: Head | None = None
    network: Any = None

    def embed(self, path: Source) -> np.ndarray:
        """The network's output for each look at a photo, (looks, outputs)."""
        if self.zooms:
            image = require_fruit(decode(path, 3 * self.side)[0], path)
            return look(image, self.run, self.side, self.zooms)
        return self.run(read_square(path, self.side)[None].astype(np.float32))

    def grade(self, embeddings: np.ndarray) -> np.ndarray:
        """The class scores of photos, from their `embeddings`: (photos, looks, outputs)."""
        mean = embeddings[:, list(self.looks)].mean(axis=1)
        return mean if self.head is None else softmax(self.head.logits(mean))

    def examine(self, path: Source) -> Prediction:
        """Grade the photo in a file."""
        return Prediction(self.grade(self.embed(path)[None]))

    def save(self, folder: Path) -> dict:
        """Write the network and the head, and return the settings that `load` needs."""
        from fruitlib.pretrained.backend import export

        export(getattr(self.run, "network", self.network), folder / f"{self.name}.onnx")
        if self.head:
            np.savez(folder / f"{self.name}-head.npz", **self.head._asdict())  # type: ignore[arg-type]
        return {
            "side": self.side,
            "zooms": self.zooms,
            "looks": self.looks,
            "head": bool(self.head),
        }


def load(folder: Path, method: str, settings: dict) -> Grader:
    """The grader that `Grader.save` wrote."""
    run = open_onnx(folder / f"{method}.onnx")
    head = None
    if settings["head"]:
        with np.load(folder / f"{method}-head.npz", allow_pickle=False) as arrays:
            head = Head(*arrays.values())
    return Grader(
        method,
        lambda X: run(X)[0],
        int(settings["side"]),
        tuple(settings["zooms"]),
        settings["looks"],
        head,
    )
