"""Texture, light and camera, for any fruit that is roughly a ball.

A texture is a function of a point on the unit sphere, not a picture. So every view of a fruit
shows the same surface, at any image size.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors, along the last axis, to length one."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """A smooth step from 0 at `low` to 1 at `high`."""
    share = np.clip((values - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def mix(below: np.ndarray, above: ArrayLike, cover: np.ndarray) -> np.ndarray:
    """Paint the colour `above` over colours (n, 3), with a cover (n,) from 0 to 1."""
    return below + cover[:, None] * (np.asarray(above, np.float32) - below)


@dataclass(frozen=True)
class Noise:
    """A smooth random field in space with mean 0 and deviation 1: a sum of plane waves."""

    waves: np.ndarray
    phases: np.ndarray

    @classmethod
    def draw(
        cls, rng: np.random.Generator, frequency: float, stretch: float = 1, count: int = 24
    ) -> Noise:
        """Draw waves of about `frequency` radians per unit, `stretch` times longer along z."""
        waves = unit(rng.normal(size=(count, 3))) * rng.lognormal(0, 0.3, (count, 1))
        waves *= frequency * np.array([1, 1, 1 / stretch])
        return cls(waves.T.astype(np.float32), rng.uniform(0, 2 * np.pi, count).astype(np.float32))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        weights = np.full(len(self.phases), np.sqrt(2 / len(self.phases)), np.float32)
        return np.sin(points @ self.waves + self.phases) @ weights


def shade(height: np.ndarray, normals: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Brightness of a matt surface under a ring light and a weaker lamp at the upper left.

    `height` (n,) is the relief in pixels and `normals` (n, 3) are those of the smooth shape,
    both at the true pixels of the mask `inside`.
    """
    relief = np.zeros(inside.shape, np.float32)
    relief[inside] = height
    down, right = np.array(np.gradient(relief))[:, inside]
    bumpy = unit(normals - np.stack([right, down, np.zeros_like(down)], axis=1))
    lamp = np.clip(bumpy @ np.array([-0.5, -0.62, 0.6], np.float32), 0, None)
    return 0.32 + 0.42 * bumpy[:, 2] + 0.36 * lamp


def white_card(fruit: np.ndarray) -> np.ndarray:
    """Brightness (H, W) of a card with darker corners, under the shadow of the mask `fruit`."""
    small = cv2.resize(fruit.astype(np.float32), (80, 60), interpolation=cv2.INTER_AREA)
    shadow = np.roll(cv2.GaussianBlur(small, (0, 0), 2), (1, 1), axis=(0, 1))
    y, x = np.ogrid[-1:1:60j, -1:1:80j]
    card = (0.95 - 0.02 * (x * x + y * y)) * (1 - 0.25 * shadow)
    return cv2.resize(card.astype(np.float32), fruit.shape[::-1], interpolation=cv2.INTER_CUBIC)


def expose(scene: np.ndarray, rng: np.random.Generator, noise: float) -> np.ndarray:
    """Record a scene (H, W, 3), 1 for white, through a soft lens with `noise` grey levels."""
    grain = rng.standard_normal(scene.shape, np.float32) * np.float32(noise)
    return np.clip(cv2.GaussianBlur(scene, (0, 0), 0.6) * 255 + grain + 0.5, 0, 255).astype("u1")
