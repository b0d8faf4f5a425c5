"""DINOv2-small, a vision transformer, in Keras with Meta's weights mapped onto its layers."""

from typing import Any

import cv2
import numpy as np

from fruitlib.pretrained.backend import keras, standardise
from fruitlib.pretrained.weights import read_weights

PATCH, WIDTH, HEADS, BLOCKS = 14, 384, 6, 12


def _filled(layer: keras.Layer, x: Any, kernel: np.ndarray, bias: np.ndarray) -> Any:
    x = layer(x)
    layer.set_weights([kernel, bias])
    return x


def _dense(x: Any, name: str, scale: Any = 1) -> Any:
    kernel, bias = (read_weights("dinov2")[f"{name}.{part}"] for part in ("weight", "bias"))
    layer = keras.layers.Dense(len(bias), kernel_initializer="zeros")
    return _filled(layer, x, kernel.T * scale, bias * scale)


def _normalise(x: Any, name: str) -> Any:
    gain, bias = (read_weights("dinov2")[f"{name}.{part}"] for part in ("weight", "bias"))
    return _filled(keras.layers.LayerNormalization(epsilon=1e-6), x, gain, bias)


def _block(x: Any, name: str) -> Any:
    """Each token gathers from the tokens that it finds relevant, and is then reworked alone."""
    weights, ops, count = read_weights("dinov2"), keras.ops, x.shape[1]
    y = _normalise(x, f"{name}.norm1")
    query, key, value = (
        ops.reshape(_dense(y, f"{name}.attention.attention.{role}", scale), (-1, count, HEADS, 64))
        for role, scale in {"query": 1 / 8, "key": 1, "value": 1}.items()
    )
    attention = ops.softmax(ops.transpose(query, (0, 2, 1, 3)) @ ops.transpose(key, (0, 2, 3, 1)))
    y = ops.transpose(attention @ ops.transpose(value, (0, 2, 1, 3)), (0, 2, 1, 3))
    y = ops.reshape(y, (-1, count, WIDTH))
    x = x + _dense(y, f"{name}.attention.output.dense", weights[f"{name}.layer_scale1.lambda1"])
    y = _dense(_normalise(x, f"{name}.norm2"), f"{name}.mlp.fc1")
    y = y * (ops.erf(y * 0.5**0.5) + 1) * 0.5  # GELU; TensorFlow's own does not export to ONNX
    return x + _dense(y, f"{name}.mlp.fc2", weights[f"{name}.layer_scale2.lambda1"])


def tokens(side: int) -> keras.Model:
    """From RGB of 0 to 255, (side, side, 3), to 384 features of the whole and of each patch."""
    weights, grid = read_weights("dinov2"), side // PATCH
    image, projection = keras.Input((side, side, 3)), "embeddings.patch_embeddings.projection"
    patches = _filled(
        keras.layers.Conv2D(WIDTH, PATCH, PATCH),
        standardise(image, 255),
        weights[f"{projection}.weight"].transpose(2, 3, 1, 0),
        weights[f"{projection}.bias"],
    )
    whole, places = np.split(weights["embeddings.position_embeddings"][0], [1])
    planes = [
        cv2.resize(plane, (grid, grid), interpolation=cv2.INTER_CUBIC).ravel()
        for plane in places.T.reshape(WIDTH, 37, 37)
    ]
    start = np.vstack([whole + weights["embeddings.cls_token"][0], np.transpose(planes)])
    x = keras.layers.ZeroPadding1D((1, 0))(keras.layers.Reshape((-1, WIDTH))(patches)) + start
    for block in range(BLOCKS):
        x = _block(x, f"encoder.layer.{block}")
    return keras.Model(image, _normalise(x, "layernorm"))
