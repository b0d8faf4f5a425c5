"""The two frozen networks that describe a photo. Each process builds its own, when first asked."""

import json
from collections.abc import Callable
from functools import cache
from threading import Lock

import numpy as np

from fruitlib.cherry.head import Head
from fruitlib.cherry.photos import read_whole
from fruitlib.data.images import Source
from fruitlib.model import open_onnx
from fruitlib.pretrained import convnext, dino
from fruitlib.pretrained.graph import Graph

# The features: DINOv2's token for the whole photo, and three statistics of each ConvNeXt stage.
BLOCKS = (dino.WIDTH, *np.repeat(convnext.WIDTHS, 3).tolist())
_building = Lock()


def describe(g: Graph, side: int) -> tuple[str, str]:
    """The features (1, sum(BLOCKS)), and DINOv2's tokens for the whole and for each patch."""
    square = g.square(side)
    tokens = dino.tokens(g, square, side)
    features = [g.Gather(tokens, 0, axis=1)]
    for maps in convnext.stages(g, square):
        mean = g.ReduceMean(maps, [1, 2])
        variance = g.ReduceMean(g.Pow(g.Sub(maps, mean), 2.0), [1, 2])
        highest = g.ReduceMax(maps, [1, 2])  # the mean alone would hide a small defect
        features += map(g.Flatten, [mean, highest, g.Sqrt(variance)])
    return g.Concat(*features, axis=1), tokens


def token_graph(side: int) -> bytes:
    """DINOv2 alone, as an ONNX file."""
    return (g := Graph()).serialise({"tokens": dino.tokens(g, g.square(side), side)})


def grader_graph(side: int, head: Head, classes: list[str]) -> bytes:
    """A whole grader as one ONNX file, from photos to their `scores` and `tokens`."""
    features, tokens = describe(g := Graph(), side)
    outputs = {"scores": g.Softmax(head.in_graph(g, features)), "tokens": tokens}
    return g.serialise(outputs, classes=json.dumps(classes))


@cache
def _network(side: int, tokens_only: bool) -> Callable:
    if tokens_only:
        return open_onnx(token_graph(side))
    features, tokens = describe(g := Graph(), side)
    return open_onnx(g.serialise({"features": features, "tokens": tokens}))


def run(side: int, tokens_only: bool, photos: np.ndarray) -> list[np.ndarray]:
    """The features and the tokens of some photos, uint8 (N, H, W, 3), or their tokens alone."""
    with _building:
        network = _network(side, tokens_only)
    return network(photos)


def read_features(photo: Source, side: int) -> np.ndarray:
    return run(side, False, read_whole(photo, side)[None])[0][0]


def read_tokens(photo: Source, side: int) -> np.ndarray:
    return run(side, True, read_whole(photo, side)[None])[0][0].astype(np.float16)
