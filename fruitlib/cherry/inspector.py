"""The trained methods: the paper's network, a grader of frozen features, a finder of anomalies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from fruitlib.cherry.format1 import LookingGrader
from fruitlib.cherry.head import Head
from fruitlib.cherry.patches import anomaly_map, anomaly_score, unit
from fruitlib.cherry.photos import read_square, read_whole
from fruitlib.data.images import Source
from fruitlib.model import open_onnx
from fruitlib.prediction import Prediction

Network = Callable[[np.ndarray], list[np.ndarray]]
USUAL = 0.6  # how far other light or another pose moves a photo's unit token


@dataclass(frozen=True)
class NetworkGrader:
    """The paper's `network`, which `run`s on squares of `side`."""

    name: ClassVar = "paper"
    run: Callable[[np.ndarray], np.ndarray]
    side: int
    network: Any = None

    def examine(self, path: Source) -> Prediction:
        return Prediction(self.run(read_square(path, self.side)[None].astype(np.float32)))

    def save(self, folder: Path) -> dict:
        from fruitlib.pretrained.backend import export

        export(self.network, folder / "paper.onnx")
        return {"side": self.side}


def description(tokens: np.ndarray) -> np.ndarray:
    """What a gate compares: the token for the whole of each photo."""
    return unit(tokens) / USUAL


@dataclass(frozen=True)
class Grader:
    """A network that `run`s from photos to their scores and tokens. `graph` gives its ONNX file.

    A heat map shows where a photo is least like a `memory` of patches, whose classes are their
    `owners`: those of the sound class or, if there is none, of the classes other than its own.
    """

    name: str
    run: Network
    side: int
    memory: np.ndarray
    owners: np.ndarray
    graph: Callable[[], bytes]

    def examine(self, path: Source) -> Prediction:
        scores, (tokens,) = self.run(read_whole(path, self.side)[None])
        heat = partial(self._heat, tokens[1:], scores[0])
        return Prediction(scores, heat=heat, descriptions=(description(tokens[:1]),))

    def _heat(self, patches: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Its worst tenth, as bright as the photo is likely to be of another class than those."""
        remembered = np.unique(self.owners)
        others = remembered[remembered != scores.argmax()] if remembered[1:].size else remembered
        anomalies = anomaly_map(patches, self.memory[np.isin(self.owners, others)])
        return np.interp(anomalies, np.quantile(anomalies, [0.9, 1]), (0, 1 - scores[others].sum()))

    def save(self, folder: Path) -> dict:
        (folder / f"{self.name}.onnx").write_bytes(self.graph())
        patches = self.memory.astype(np.float16)
        np.savez(folder / f"{self.name}-memory.npz", patches=patches, owners=self.owners)
        return {"side": self.side}


@dataclass(frozen=True)
class AnomalyFinder:
    """A network that `run`s from photos to their tokens, and a `memory` of sound patches.

    Its scores are for a defect and for none. They are equal at the anomaly score `limit`.
    """

    name: ClassVar = "better"
    one_class: ClassVar = True
    run: Network
    side: int
    memory: np.ndarray
    limit: float
    graph: Callable[[], bytes]

    def examine(self, path: Source) -> Prediction:
        return self.judge(self.run(read_whole(path, self.side)[None])[0][0])

    def judge(self, tokens: np.ndarray) -> Prediction:
        anomalies = anomaly_map(tokens[1:], self.memory)
        defect = self.defect_score(np.array(anomaly_score(anomalies)))
        return Prediction(
            np.array([[defect, 1 - defect]]),
            heat=lambda: anomalies / (0.8 * self.limit) - 1,  # from a little under the limit
            descriptions=(description(tokens[:1]),),
        )

    def defect_score(self, anomaly: np.ndarray) -> np.ndarray:
        """An anomaly score from 0 to 1. The power spreads the usual ones over that range."""
        return anomaly**4 / (anomaly**4 + self.limit**4)

    def save(self, folder: Path) -> dict:
        (folder / "better.onnx").write_bytes(self.graph())
        np.savez(folder / "better-memory.npz", patches=self.memory.astype(np.float16))
        return {"side": self.side, "limit": self.limit}


def load(folder: Path, method: str, settings: dict) -> Any:
    """The method that one of these classes' `save` wrote."""
    file, side = folder / f"{method}.onnx", int(settings["side"])
    run = open_onnx(file)
    if method == "paper":
        return NetworkGrader(lambda X: run(X)[0], side)
    if "looks" in settings:
        with np.load(folder / f"{method}-head.npz", allow_pickle=False) as arrays:
            looking = settings["zooms"], settings["looks"], Head(*arrays.values())
        return LookingGrader(method, lambda X: run(X)[0], side, *looking)
    with np.load(folder / f"{method}-memory.npz", allow_pickle=False) as arrays:
        memory = arrays["patches"].astype(np.float32)
        if "limit" in settings:
            return AnomalyFinder(run, side, memory, float(settings["limit"]), file.read_bytes)
        return Grader(method, run, side, memory, arrays["owners"], file.read_bytes)
