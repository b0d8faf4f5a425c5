"""A trained method: a network and, if that was only borrowed, a classifier of its features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fruitlib.cherry.head import Head, softmax
from fruitlib.cherry.looks import look
from fruitlib.cherry.photos import prepare
from fruitlib.data.images import Source, decode
from fruitlib.errors import InputError
from fruitlib.imaging import is_blank
from fruitlib.model import Finding, open_onnx


@dataclass(frozen=True)
class Grader:
    """A network that `run`s on squares of `side`, and a `head` that grades what it gives.

    With `zooms` the network also looks at crops of the fruit. The `looks` are those that count.
    """

    method: str
    run: Callable[[np.ndarray], np.ndarray]
    side: int
    zooms: Sequence[float] = ()
    looks: Sequence[int] = (0,)
    head: Head | None = None
    network: Any = None

    def see(self, path: Source) -> np.ndarray:
        """The network's output for each look at a photo, (looks, outputs)."""
        image = decode(path, self.side * (3 if self.zooms else 1))[0]
        whole = prepare(image, self.side)
        if is_blank(whole):
            raise InputError(f"{path}: no fruit found. The photo is all of one colour.")
        if self.zooms:
            return look(image, self.run, self.side, self.zooms)
        return self.run(whole[None].astype(np.float32))

    def grade(self, seen: np.ndarray) -> np.ndarray:
        """The class scores of photos, from what was `seen`: (photos, looks, outputs)."""
        mean = seen[:, list(self.looks)].mean(axis=1)
        return mean if self.head is None else softmax(self.head.logits(mean))

    def examine(self, path: Source) -> Finding:
        """Grade the photo in a file."""
        return Finding(self.grade(self.see(path)[None]))

    def save(self, folder: Path) -> dict:
        """Write the network and the head, and return the settings that `load` needs."""
        from fruitlib.pretrained.backend import export

        export(self.network, folder / f"{self.method}.onnx")
        if self.head:
            np.savez(folder / f"{self.method}-head.npz", **self.head._asdict())  # type: ignore[arg-type]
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
            head = Head(**arrays)
    return Grader(
        method,
        lambda X: run(X)[0],
        int(settings["side"]),
        settings["zooms"],
        settings["looks"],
        head,
    )
