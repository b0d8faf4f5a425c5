"""The parts of YOLOv5 and of YOLO-BLBE, as functions from feature maps to feature maps."""

from collections.abc import Sequence
from typing import Any

from fruitlib.pretrained.backend import JAX, keras

layers, ops = keras.layers, keras.ops


class BatchNormalization(keras.layers.BatchNormalization):
    """Keras's layer, trained in a pass or two over the maps, and not ten."""

    def call(self, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        if JAX or not training:
            return super().call(inputs, training)
        # The fused kernel is four times slower unless the maps fill its registers of eight.
        outputs, mean, variance = (self._by_rows if inputs.shape[-1] % 8 else self._fused)(inputs)
        for moving, now in [(self.moving_mean, mean), (self.moving_variance, variance)]:
            moving.assign(self.momentum * moving + (1 - self.momentum) * now)
        return outputs

    def _fused(self, x: Any) -> tuple[Any, Any, Any]:
        import tensorflow as tf

        return tf.compat.v1.nn.fused_batch_norm(x, self.gamma, self.beta, epsilon=self.epsilon)

    def _by_rows(self, x: Any) -> tuple[Any, Any, Any]:
        """Arithmetic is quicker on whole rows of pixels than on a pixel's few values."""
        _, height, width, maps = x.shape
        rows = ops.reshape(x, (-1, width * maps))
        mean, square = (
            ops.mean(ops.reshape(ops.mean(each, 0), (width, maps)), 0)
            for each in (rows, ops.square(rows))
        )
        variance = ops.relu(square - ops.square(mean))
        gain = self.gamma * ops.rsqrt(variance + self.epsilon)
        rows = rows * ops.tile(gain, [width]) + ops.tile(self.beta - mean * gain, [width])
        return ops.reshape(rows, (-1, height, width, maps)), mean, variance


def finish(x: Any, activation: str | None) -> Any:
    """Batch normalisation, with a memory short enough for a short training, and an activation."""
    return layers.Activation(activation)(BatchNormalization(momentum=0.9)(x))


def conv(x: Any, filters: int, size: int = 1, stride: int = 1, activation: Any = "silu") -> Any:
    """An ordinary convolution: each new map looks at all the old ones."""
    return finish(layers.Conv2D(filters, size, stride, "same", use_bias=False)(x), activation)


def depthwise(x: Any, size: int, stride: int = 1, activation: str | None = None) -> Any:
    """A cheap convolution: each new map looks at one old one."""
    return finish(layers.DepthwiseConv2D(size, stride, "same", use_bias=False)(x), activation)


def c3(x: Any, filters: int, repeats: int = 1, shortcut: bool = False) -> Any:
    """YOLOv5's block: half of the maps are worked on, and half pass by."""
    worked = conv(x, filters // 2)
    for _ in range(repeats):
        new = conv(conv(worked, filters // 2), filters // 2, 3)
        worked = worked + new if shortcut else new
    return conv(ops.concatenate([worked, conv(x, filters // 2)], -1), filters)


def pool_pyramid(x: Any, filters: int) -> Any:
    """YOLOv5's SPPF: each cell also learns the strongest response at three wider ranges."""
    pooled = [conv(x, filters // 2)]
    for _ in range(3):
        pooled.append(layers.MaxPooling2D(5, 1, "same")(pooled[-1]))
    return conv(ops.concatenate(pooled, -1), filters)


def ghost(x: Any, filters: int, activation: str | None = None, kernel: int = 1) -> Any:
    """Half of the maps by an ordinary convolution, and their ghosts by a cheap one."""
    real = conv(x, filters // 2, kernel, activation=activation)
    return ops.concatenate([real, depthwise(real, 3, activation=activation)], -1)


def ghost_bottleneck(
    x: Any, size: int, wide: int, filters: int, stride: int, excite: bool, kernel: int = 1
) -> Any:
    """One Ghost module widens and another narrows. The result is added to what came in."""
    y = ghost(x, wide, "relu", kernel)
    if stride > 1:
        y, x = depthwise(y, size, stride), depthwise(x, size, stride)
    if excite:  # weigh each map by the means of all
        means = layers.Conv2D(wide // 4, 1, activation="relu")(ops.mean(y, (1, 2), keepdims=True))
        y = y * layers.Conv2D(wide, 1, activation="hard_sigmoid")(means)
    if stride > 1 or x.shape[-1] != filters:
        x = conv(x, filters, activation=None)
    return x + ghost(y, filters, kernel=kernel)


def coordinate_attention(x: Any) -> Any:
    """Weigh each map's rows and its columns, from the means along them."""
    _, height, _, filters = x.shape
    means = ops.expand_dims(ops.concatenate([ops.mean(x, 2), ops.mean(x, 1)], 1), 2)
    mixed = conv(means, max(8, filters // 32), activation="hard_swish")
    rows = layers.Conv2D(filters, 1, activation="sigmoid")(mixed[:, :height])
    columns = layers.Conv2D(filters, 1, activation="sigmoid")(mixed[:, height:])
    return x * rows * ops.transpose(columns, (0, 2, 1, 3))


class Fusion(keras.Layer):
    """BiFPN's weighted sum: each input gets a learnt share, and the shares add up to one."""

    def build(self, shapes: Sequence) -> None:
        self.votes = self.add_weight((len(shapes),), "ones")

    def call(self, inputs: Sequence) -> Any:
        votes = ops.relu(self.votes)
        shares = votes / (ops.sum(votes) + 1e-4)
        first, *rest = (shares[number] * x for number, x in enumerate(inputs))
        return sum(rest, first)  # the export to ONNX trips over a sum that starts from 0
