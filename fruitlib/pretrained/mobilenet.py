"""MobileNetV3-large in Keras, with timm's ImageNet weights mapped onto its layers."""

from typing import Any

import numpy as np

from fruitlib.pretrained.backend import keras, standardise
from fruitlib.pretrained.weights import read_weights

# Of each stage: its blocks, and the stride of the first.
STAGES = ((1, 1), (2, 2), (3, 2), (4, 2), (2, 1), (3, 2))


def _convolve(x: Any, conv: str, norm: str = "", stride: int = 1, activation: Any = None) -> Any:
    """A convolution with its batch normalisation folded in, which is far faster on a CPU."""
    weights = read_weights("mobilenetv3")
    kernel, bias = weights[f"{conv}.weight"].transpose(2, 3, 1, 0), weights.get(f"{conv}.bias")
    if norm:
        scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        kernel, bias = (
            kernel * scale,
            weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale,
        )
    size, filters = len(kernel), kernel.shape[-1]
    if stride > 1:  # Keras's "same" would pad one side more than PyTorch does
        x = keras.layers.ZeroPadding2D(size // 2)(x)
    options = {"padding": "same" if stride == 1 else "valid", "activation": activation}
    if conv.endswith("dw"):
        layer = keras.layers.DepthwiseConv2D(size, stride, depthwise_initializer="zeros", **options)
        kernel = kernel.swapaxes(2, 3)
    else:
        layer = keras.layers.Conv2D(filters, size, stride, kernel_initializer="zeros", **options)
    x = layer(x)
    layer.set_weights([kernel, bias])
    return x


def _block(x: Any, name: str, stride: int, activation: str) -> Any:
    """Widen, filter each channel by itself, weigh the channels, and narrow again."""
    weights = read_weights("mobilenetv3")
    if f"{name}.conv_pwl.weight" not in weights:  # the first block does not widen
        y = _convolve(x, f"{name}.conv_dw", f"{name}.bn1", stride, activation)
        return x + _convolve(y, f"{name}.conv_pw", f"{name}.bn2")
    y = _convolve(x, f"{name}.conv_pw", f"{name}.bn1", 1, activation)
    y = _convolve(y, f"{name}.conv_dw", f"{name}.bn2", stride, activation)
    if f"{name}.se.conv_reduce.weight" in weights:
        mean = keras.layers.GlobalAveragePooling2D(keepdims=True)(y)
        mean = _convolve(mean, f"{name}.se.conv_reduce", activation="relu")
        y = y * _convolve(mean, f"{name}.se.conv_expand", activation="hard_sigmoid")
    y = _convolve(y, f"{name}.conv_pwl", f"{name}.bn3")
    return x + y if x.shape == y.shape else y


def stages(image: Any, count: int = 7) -> list[Any]:
    """The outputs of the first `count` stages, for RGB from 0 to 255.

    They are 2, 4, 8, 16, 16, 32 and 32 times smaller than the image.
    """
    x, outputs = _convolve(standardise(image, 255), "conv_stem", "bn1", 2, "hard_swish"), []
    for stage, (blocks, stride) in enumerate(STAGES[:count]):
        for block in range(blocks):
            activation = "relu" if stage < 3 else "hard_swish"
            x = _block(x, f"blocks.{stage}.{block}", 1 if block else stride, activation)
        outputs.append(x)
    if count > len(STAGES):
        outputs.append(_convolve(x, "blocks.6.0.conv", "blocks.6.0.bn1", 1, "hard_swish"))
    return outputs
