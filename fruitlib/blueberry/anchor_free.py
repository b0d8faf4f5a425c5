"""The better way: a pretrained MobileNetV3 under a small head that needs no anchors."""

from typing import Any

import numpy as np

from fruitlib.blueberry import overlap
from fruitlib.blueberry.anchors import cell_centres
from fruitlib.blueberry.layers import conv
from fruitlib.pretrained import mobilenet
from fruitlib.pretrained.backend import keras

ops, STRIDE, FILTERS = keras.ops, 8, 48


class AnchorFreeDetector:
    """A detector for square images of `size`, in which each cell of one grid proposes one box."""

    rate, batch, filter = 5e-3, 8, "iou"

    def __init__(self, classes: int, size: int) -> None:
        self.classes, self.size, self.cells = classes, size, cell_centres(size, STRIDE)
        image = keras.Input((size, size, 3))
        _, edges, fine, _, coarse = mobilenet.stages(image, 5)
        keras.Model(image, edges).trainable = False  # they suit any photo, and are slow to train
        self.pretrained = keras.Model(image, coarse).trainable_variables
        x = conv(conv(coarse, FILTERS, activation="relu"), FILTERS, 3, activation="relu")
        x = keras.layers.UpSampling2D()(x) + conv(fine, FILTERS, activation=None)
        x = conv(x, FILTERS, 3, activation="relu")
        # Most cells are empty, so every score starts low.
        bias_prior = keras.initializers.Constant([0, 0, 0, 0, *[-4] * classes])
        x = keras.layers.Conv2D(
            4 + classes, 3, padding="same", kernel_initializer="zeros", bias_initializer=bias_prior
        )(x)
        self.network = keras.Model(image, keras.layers.Reshape((-1, 4 + classes))(x))

    def decode(self, raw: Any) -> Any:
        """Each cell's box, three cells wide at first, and its class scores."""
        centre, half = raw[..., :2] * STRIDE + self.cells, ops.exp(raw[..., 2:4]) * (1.5 * STRIDE)
        return ops.concatenate([centre - half, centre + half, ops.sigmoid(raw[..., 4:])], -1)

    def targets(self, boxes: np.ndarray) -> np.ndarray:
        """Each cell's nearest true box and its class, and how near it is: 1 in the box's middle."""
        if not len(boxes):
            return np.tile([0, 0, 1, 1, 0, 0], (len(self.cells), 1))
        centres, sides = (boxes[:, :2] + boxes[:, 2:4]) / 2, boxes[:, 2:4] - boxes[:, :2]
        spread = np.maximum(0.2 * sides, STRIDE / 3)
        x, y = ((self.cells[:, n] - centres[:, n, None]) / spread[:, n, None] for n in (0, 1))
        nearness = np.exp(-(x * x + y * y) / 2)
        nearness /= nearness.max(axis=1, keepdims=True)
        plateau = np.clip(2.5 * nearness.max(axis=0) - 0.5, 0, 1)  # several cells are the middle
        return np.column_stack([boxes[nearness.argmax(axis=0)], plateau])

    def loss(self, true: Any, raw: Any) -> Any:
        """A cell's score should say how near it is to a fruit's middle, and how good its box is."""
        found, nearness = self.decode(raw), true[..., 5]
        fit = nearness * ops.stop_gradient(overlap.iou(found, true, ops))
        wanted = ops.one_hot(ops.cast(true[..., 4], "int32"), self.classes) * fit[..., None]
        miss = ops.binary_crossentropy(wanted, raw[..., 4:], from_logits=True)
        miss = ops.sum(miss * ops.square(wanted - found[..., 4:]))  # easy cells count for little
        box = ops.sum(nearness * (1 - overlap.alpha_eiou(found, true, ops, alpha=1)))
        return (miss + box) / (ops.sum(nearness) + 1)
