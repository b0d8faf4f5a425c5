"""YOLOv5's anchors, and which of them must find which fruit."""

import numpy as np
from sklearn.cluster import KMeans

STRIDES = (8, 16, 32)
REACH = 4  # an anchor can grow or shrink its sides this many times


def fit_anchors(sides: np.ndarray) -> np.ndarray:
    """Nine typical widths and heights, (3, 3, 2), by k-means on the logarithms of `sides` (n, 2).

    They run from small to large, three for each of the STRIDES.
    """
    points = np.log(sides[np.argsort(sides.prod(axis=1))], dtype=float)
    means = points[np.linspace(0, len(points) - 1, 19).astype(int)[1::2]]  # no random start
    if len(np.unique(points, axis=0)) >= len(means):
        means = KMeans(len(means), init=means, max_iter=30, tol=0).fit(points).cluster_centers_
    return np.exp(means[np.argsort(means.sum(axis=1))]).reshape(3, 3, 2).astype("f4")


def cell_centres(size: int, stride: int) -> np.ndarray:
    """The x and y, (cells, 2), of the middle of each cell of a square grid, row by row."""
    steps = np.arange(stride / 2, size, stride, dtype="f4")
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)


def slots(anchors: np.ndarray, size: int) -> np.ndarray:
    """Every anchor in every cell, in the order of the outputs: x, y, width, height and stride."""
    return np.array([
        [*centre, *anchor, stride]
        for stride, level in zip(STRIDES, anchors, strict=True)
        for centre in cell_centres(size, stride)
        for anchor in level
    ], "f4")  # fmt: skip


def assign(boxes: np.ndarray, anchors: np.ndarray, size: int) -> np.ndarray:
    """For each of the `slots`, the row of the box that it must find, or −1.

    A box goes to each anchor within REACH of its size, in the cell of its centre and in the nearer
    neighbours across and down. Where two boxes want a slot, the one centred in its cell wins.
    """
    centres, sides = (boxes[:, :2] + boxes[:, 2:4]) / 2, boxes[:, 2:4] - boxes[:, :2]
    owners = []
    for stride, level in zip(STRIDES, anchors, strict=True):
        grid = size // stride
        owner = np.full((grid, grid, len(level)), -1)
        stretch = np.abs(np.log(sides[:, None] / level)).max(axis=2)
        box, anchor = np.nonzero(stretch < np.log(REACH))
        cell, within = np.divmod(centres[box] / stride, 1)
        toward = np.where(within < 0.5, -1, 1)
        for step in ([1, 0], [0, 1], [0, 0]):
            x, y = np.clip(cell + toward * step, 0, grid - 1).astype(int).T
            owner[y, x, anchor] = box
        owners.append(owner.ravel())
    return np.concatenate(owners)
