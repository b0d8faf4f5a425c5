"""How alike two boxes are, and which of many alike to keep. A box is x0, y0, x1, y1.

The measures broadcast, and take NumPy or ``keras.ops`` as `ops`, so the loss and the filter share
them.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

ALPHA = 3  # the paper gives none; this is the value that the authors of Alpha-IoU advise
LIMIT = 0.45  # two boxes with a higher IoU show one fruit
TINY = 1e-7


def iou(a: Any, b: Any, ops: Any = np) -> Any:
    """The area that two boxes share, over the area that they cover."""
    sides = ops.maximum(
        ops.minimum(a[..., 2:4], b[..., 2:4]) - ops.maximum(a[..., :2], b[..., :2]), 0
    )
    shared = sides[..., 0] * sides[..., 1]
    areas = [(box[..., 2] - box[..., 0]) * (box[..., 3] - box[..., 1]) for box in (a, b)]
    return shared / (areas[0] + areas[1] - shared + TINY)


def mismatch(a: Any, b: Any, ops: Any = np) -> tuple[Any, Any, Any]:
    """The squared gaps in centre, width and height, each as a share of the box around both."""
    around = ops.maximum(a[..., 2:4], b[..., 2:4]) - ops.minimum(a[..., :2], b[..., :2])
    low, high = a[..., :2] - b[..., :2], a[..., 2:4] - b[..., 2:4]
    centre = ops.sum(ops.square(high + low) / 4, -1) / (ops.sum(ops.square(around), -1) + TINY)
    sides = ops.square(high - low) / (ops.square(around) + TINY)
    return centre, sides[..., 0], sides[..., 1]


def alpha_eiou(a: Any, b: Any, ops: Any = np, alpha: float = ALPHA) -> Any:
    """IoU less the three mismatches, each to the power `alpha`. With a power of 1 it is EIoU."""
    return iou(a, b, ops) ** alpha - sum(gap**alpha for gap in mismatch(a, b, ops))


def ciou(a: Any, b: Any, ops: Any = np) -> Any:
    """YOLOv5's measure: IoU less the mismatches in centre and in shape."""
    slant = [ops.arctan((x[..., 2] - x[..., 0]) / (x[..., 3] - x[..., 1] + TINY)) for x in (a, b)]
    shape, shared = ops.square(2 / np.pi * (slant[0] - slant[1])), iou(a, b, ops)
    return shared - mismatch(a, b, ops)[0] - shape * shape / (1 - shared + shape + TINY)


def suppress(
    boxes: np.ndarray, scores: np.ndarray, by: str = "iou", alpha: float = ALPHA
) -> list[int]:
    """Keep the surest box, drop those too like it, and repeat. Returns the rows kept."""
    filters: dict[str, tuple[Callable, float]] = {
        "iou": (iou, LIMIT),
        "alpha-eiou": (partial(alpha_eiou, alpha=alpha), LIMIT**alpha),
    }
    measure, limit = filters[by]
    waiting, kept = np.argsort(-scores, kind="stable"), list[int]()
    while len(waiting):
        kept.append(int(waiting[0]))
        waiting = waiting[1:][measure(boxes[waiting[0]], boxes[waiting[1:]]) <= limit]
    return kept
