"""YOLOv5s and YOLO-BLBE from one builder, with their loss."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fruitlib.blueberry import overlap
from fruitlib.blueberry.anchors import assign, slots
from fruitlib.blueberry.layers import (
    Fusion,
    c3,
    conv,
    coordinate_attention,
    ghost_bottleneck,
    pool_pyramid,
)
from fruitlib.pretrained.backend import keras

ops = keras.ops
# GhostNet's bottlenecks, for each of the three levels: kernel, wide, filters, stride and excite.
GHOSTNET = (
    [(3, 16, 16, 1, 0), (3, 48, 24, 2, 0), (3, 72, 24, 1, 0), (5, 72, 40, 2, 1),
     (5, 120, 40, 1, 1)],
    [(3, 240, 80, 2, 0), (3, 200, 80, 1, 0), (3, 184, 80, 1, 0), (3, 184, 80, 1, 0),
     (3, 480, 112, 1, 1), (3, 672, 112, 1, 1)],
    [(5, 672, 160, 2, 1), *[(5, 960, 160, 1, 0), (5, 960, 160, 1, 1)] * 2],
)  # fmt: skip


@dataclass(frozen=True)
class Changes:
    """The paper's four changes to YOLOv5s, with the loss's power and a Ghost module's kernel."""

    ghost: bool = False
    attention: bool = False
    bifpn: bool = False
    alpha_eiou: bool = False
    alpha: float = overlap.ALPHA
    ghost_kernel: int = 1


YOLOV5S, YOLO_BLBE = Changes(), Changes(True, True, True, True)
VARIANTS = {
    "YOLOv5s": YOLOV5S,
    "Ghost backbone": Changes(ghost=True),
    "coordinate attention": Changes(attention=True),
    "BiFPN": Changes(bifpn=True),
    "Alpha-EIoU": Changes(alpha_eiou=True),
    "YOLO-BLBE": YOLO_BLBE,
}


def narrowed(filters: int, width: float) -> int:
    """A share `width` of some filters, as a multiple of eight."""
    return 8 * int(np.ceil(filters * width / 8))


def backbone(image: Any, changes: Changes, width: float) -> list[Any]:
    """Feature maps 8, 16 and 32 times smaller than the image."""
    x, levels = image / 255, []
    if changes.ghost:
        x = conv(x, narrowed(16, width), 3, 2, "relu")
        for blocks in GHOSTNET:
            for size, wide, filters, stride, excite in blocks:
                wide, filters = narrowed(wide, width), narrowed(filters, width)
                kernel = changes.ghost_kernel
                x = ghost_bottleneck(x, size, wide, filters, stride, bool(excite), kernel)
            levels.append(x)
    else:
        x = conv(x, narrowed(32, width), 6, 2)
        for filters, repeats in {64: 1, 128: 2, 256: 3, 512: 1}.items():
            filters = narrowed(filters, width)
            x = c3(conv(x, filters, 3, 2), filters, repeats, shortcut=True)
            levels.append(x)
    x = pool_pyramid(x, narrowed(512, width))
    return [*levels[-3:-1], coordinate_attention(x) if changes.attention else x]


def neck(levels: list[Any], changes: Changes, width: float) -> list[Any]:
    """Pass meaning down to the fine maps, and then detail back up to the coarse ones."""
    small, medium, large = (narrowed(filters, width) for filters in (128, 256, 512))

    def join(*maps: Any) -> Any:
        if not changes.bifpn:
            return ops.concatenate(maps[:2], -1)  # YOLOv5s has no third path
        filters = maps[0].shape[-1]
        return Fusion()([x if x.shape[-1] == filters else conv(x, filters) for x in maps])

    top = conv(levels[2], medium)
    middle = conv(c3(join(keras.layers.UpSampling2D()(top), levels[1]), medium), small)
    fine = c3(join(keras.layers.UpSampling2D()(middle), levels[0]), small)
    mid = c3(join(conv(fine, small, 3, 2), middle, levels[1]), medium)
    return [fine, mid, c3(join(conv(mid, medium, 3, 2), top), large)]


def heads(levels: list[Any], classes: int) -> Any:
    """A row for each slot: four numbers for its box, its belief in a fruit, and the classes."""
    bias_prior = np.tile([0, 0, 0, 0, -4, *[0] * classes], 3)  # most slots find nothing
    initializer, rows = keras.initializers.Constant(bias_prior), []
    for x in levels:
        x = keras.layers.Conv2D(len(bias_prior), 1, bias_initializer=initializer)(x)
        rows.append(keras.layers.Reshape((-1, 5 + classes))(x))
    return ops.concatenate(rows, 1)


def placed(x: Any, slots: Any) -> Any:
    """Boxes from outputs of 0 to 1. Each may move by a cell, and grow to four of its anchors."""
    centre = (2 * x[..., :2] - 1) * slots[:, 4:] + slots[:, :2]
    half = ops.square(x[..., 2:4]) * (2 * slots[:, 2:4])
    return ops.concatenate([centre - half, centre + half], -1)


class Yolo:
    """A detector with anchors, for square images of `size`. A `width` of 1 is the paper's."""

    rate, batch, pretrained = 8e-3, 16, ()

    def __init__(
        self,
        classes: int,
        anchors: np.ndarray,
        size: int,
        changes: Changes = YOLO_BLBE,
        width: float = 1,
    ) -> None:
        self.classes, self.anchors, self.size = classes, anchors, size
        self.slots = slots(anchors, size)
        alpha_eiou = partial(overlap.alpha_eiou, alpha=changes.alpha)
        self.measure = alpha_eiou if changes.alpha_eiou else overlap.ciou
        self.filter = "alpha-eiou" if changes.alpha_eiou else "iou"
        image = keras.Input((size, size, 3))
        levels = neck(backbone(image, changes, width), changes, width)
        self.network = keras.Model(image, heads(levels, classes))

    def decode(self, raw: Any) -> Any:
        """Each slot's box and class scores."""
        x = ops.sigmoid(raw)
        return ops.concatenate([placed(x, self.slots), x[..., 4:5] * x[..., 5:]], -1)

    def targets(self, boxes: np.ndarray) -> np.ndarray:
        """Each slot's true box and class; the class is −1 where it should find nothing."""
        return np.vstack([boxes, [0, 0, 1, 1, -1]])[assign(boxes, self.anchors, self.size)]

    def loss(self, true: Any, raw: Any) -> Any:
        """Three errors: of the box, of the class, and of the belief that there is a fruit."""
        used = ops.cast(true[..., 4] >= 0, raw.dtype)  # the slots that have a fruit to find
        boxes = placed(ops.sigmoid(raw[..., :4]), self.slots)
        box = 1 - self.measure(boxes, true, ops)
        wanted = ops.one_hot(ops.cast(true[..., 4], "int32"), self.classes)
        kind = ops.mean(ops.binary_crossentropy(wanted, raw[..., 5:], from_logits=True), -1)
        fit = used * ops.stop_gradient(overlap.iou(boxes, true, ops))
        belief = ops.binary_crossentropy(fit, raw[..., 4], from_logits=True)
        return ops.sum(used * (box + kind) + belief) / (ops.sum(used) + 1)
