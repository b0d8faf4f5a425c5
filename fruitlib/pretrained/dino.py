"""DINOv2-small, a vision transformer, with Meta's weights."""

import cv2
import numpy as np

from fruitlib.pretrained.graph import Graph, Pair
from fruitlib.pretrained.weights import read_weights

PATCH, WIDTH, HEADS, BLOCKS = 14, 384, 6, 12


def _pair(name: str) -> Pair:
    weights = read_weights("dinov2")
    return weights[f"{name}.weight"], weights[f"{name}.bias"]


def _dense(name: str, gain: np.ndarray | float = 1) -> Pair:
    weights, bias = _pair(name)
    return weights.T * gain, bias * gain


def _normalise(g: Graph, x: str, name: str) -> str:
    return g.LayerNormalization(x, *_pair(name), epsilon=1e-6)


def _block(g: Graph, x: str, name: str) -> str:
    """Each token gathers from the tokens that it finds relevant, and is then reworked alone."""
    gains = [read_weights("dinov2")[f"{name}.layer_scale{n}.lambda1"] for n in (1, 2)]
    y = _normalise(g, x, f"{name}.norm1")

    def heads(role: str, order: list[int], scale: float = 1) -> str:
        projected = g.linear(y, *_dense(f"{name}.attention.attention.{role}", scale))
        return g.Transpose(g.Reshape(projected, [0, 0, HEADS, -1]), perm=order)

    relevance = g.MatMul(heads("query", [0, 2, 1, 3], 1 / 8), heads("key", [0, 2, 3, 1]))
    gathered = g.MatMul(g.Softmax(relevance), heads("value", [0, 2, 1, 3]))
    gathered = g.Reshape(g.Transpose(gathered, perm=[0, 2, 1, 3]), [0, 0, WIDTH])
    x = g.Add(x, g.linear(gathered, *_dense(f"{name}.attention.output.dense", gains[0])))
    widen, narrow = _dense(f"{name}.mlp.fc1"), _dense(f"{name}.mlp.fc2", gains[1])
    return g.Add(x, g.mlp(_normalise(g, x, f"{name}.norm2"), widen, narrow))


def tokens(g: Graph, square: str, side: int) -> str:
    """384 features of the whole and of each patch: (1, 1 + patches, 384)."""
    weights, grid = read_weights("dinov2"), side // PATCH
    patches = g.Conv(square, *_pair("embeddings.patch_embeddings.projection"), strides=[PATCH] * 2)
    patches = g.Transpose(g.Reshape(patches, [0, WIDTH, -1]), perm=[0, 2, 1])
    whole, places = np.split(weights["embeddings.position_embeddings"][0], [1])
    planes = [
        cv2.resize(plane, (grid, grid), interpolation=cv2.INTER_CUBIC).ravel()
        for plane in places.T.reshape(WIDTH, 37, 37)
    ]
    start = np.vstack([whole + weights["embeddings.cls_token"][0], np.transpose(planes)])
    x = g.Add(g.Pad(patches, [0, 1, 0, 0, 0, 0]), start)
    for block in range(BLOCKS):
        x = _block(g, x, f"encoder.layer.{block}")
    return _normalise(g, x, "layernorm")
