"""What DINOv2's patches tell: where the fruit is, and where it is unlike sound fruit."""

import cv2
import numpy as np

from fruitlib.foreground import filled, outlines
from fruitlib.imaging import frame

BACKGROUND = 0.4  # the weight of a patch beside the fruit; in a close-up, those are fruit too
WORST = 1 / 32  # the share of a photo's patches that makes its score


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def standing_out(patches: np.ndarray) -> np.ndarray:
    """A square map that is high on the fruit: the first principal component of its `patches`."""
    patches = unit(patches) - unit(patches).mean(axis=0)
    component = np.linalg.eigh(patches @ patches.T)[1][:, -1].reshape(int(len(patches) ** 0.5), -1)
    return -component if frame(component).mean() > 0 else component


def on_fruit(patches: np.ndarray) -> np.ndarray:
    """A square map of weights: 1 within the fruit, and falling to BACKGROUND beside it."""
    heat = standing_out(patches)
    pieces = outlines((heat >= (heat.min() + heat.max()) / 2).view(np.uint8))
    hull = filled([cv2.convexHull(max(pieces, key=cv2.contourArea))], heat.shape)
    return BACKGROUND + (1 - BACKGROUND) * cv2.blur(hull.astype(np.float32), (3, 3))


def anomaly_map(patches: np.ndarray, memory: np.ndarray) -> np.ndarray:
    """A square map of each patch's weighted cosine distance from the nearest in a `memory`."""
    weights = on_fruit(patches)
    return weights * (1 - (unit(patches) @ memory.T).max(axis=1)).clip(0).reshape(weights.shape)


def anomaly_score(anomalies: np.ndarray) -> float:
    """The mean of a map's worst patches."""
    return float(np.sort(anomalies, axis=None)[-max(1, round(WORST * anomalies.size)) :].mean())


def remember(patches: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Up to `count` of some photos' patches (photos, patches, features), as unit vectors."""
    every = patches.reshape(-1, patches.shape[-1])
    return unit(every[np.random.default_rng(seed).permutation(len(every))[:count]])
