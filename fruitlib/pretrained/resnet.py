"""ResNet50 in Keras, with timm's ImageNet weights mapped onto its layers."""

from typing import Any

from fruitlib.pretrained.backend import keras, standardise
from fruitlib.pretrained.weights import read_weights

BLOCKS = {1: 3, 2: 4, 3: 6, 4: 3}  # in each stage


def _convolve(x: Any, conv: str, norm: str, stride: int = 1) -> Any:
    """A convolution and its batch normalisation, which stays frozen even when fine-tuning."""
    weights = read_weights("resnet50")
    kernel = weights[f"{conv}.weight"].transpose(2, 3, 1, 0)
    size, filters = len(kernel), kernel.shape[-1]
    if stride > 1 and size > 1:  # Keras's "same" would pad one side more than PyTorch does
        x = keras.layers.ZeroPadding2D(size // 2)(x)
    padding = "same" if stride == 1 else "valid"
    convolution = keras.layers.Conv2D(
        filters, size, stride, padding, use_bias=False, kernel_initializer="zeros"
    )
    normalisation = keras.layers.BatchNormalization(epsilon=1e-5, trainable=False)
    x = normalisation(convolution(x))
    convolution.set_weights([kernel])
    parts = ("weight", "bias", "running_mean", "running_var")
    normalisation.set_weights([weights[f"{norm}.{part}"] for part in parts])
    return x


def bottleneck(x: Any, name: str, stride: int) -> Any:
    """A residual block: narrow, look around, widen, and add the result to what came in."""
    y = keras.ops.relu(_convolve(x, f"{name}.conv1", f"{name}.bn1"))
    y = keras.ops.relu(_convolve(y, f"{name}.conv2", f"{name}.bn2", stride))
    y = _convolve(y, f"{name}.conv3", f"{name}.bn3")
    if x.shape[-1] != y.shape[-1]:
        x = _convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
    return keras.ops.relu(x + y)


def _stage(x: Any, number: int) -> Any:
    for block in range(BLOCKS[number]):
        x = bottleneck(x, f"layer{number}.{block}", 2 if block == 0 and number > 1 else 1)
    return x


def trunk(size: int) -> keras.Model:
    """The first three stages: RGB from 0 to 1, (size, size, 3), to (size/16, size/16, 1024)."""
    image = keras.Input((size, size, 3))
    x = keras.ops.relu(_convolve(standardise(image), "conv1", "bn1", 2))
    x = keras.layers.MaxPooling2D(3, 2)(keras.layers.ZeroPadding2D(1)(x))
    return keras.Model(image, _stage(_stage(_stage(x, 1), 2), 3))


def last_stage(size: int) -> keras.Model:
    """The fourth stage and the mean over the image: from the `trunk`'s output to 2,048 features."""
    maps = keras.Input((size // 16, size // 16, 1024))
    return keras.Model(maps, keras.layers.GlobalAveragePooling2D()(_stage(maps, 4)))


def backbone(size: int) -> keras.Model:
    """All four stages: from an image to 2,048 features."""
    early = trunk(size)
    return keras.Model(early.input, last_stage(size)(early.output))
