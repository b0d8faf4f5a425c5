"""Telling what is not one of the fruit that a model learnt from, by its distance from them."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from fruitlib.imaging import resize

MOST = 2000  # descriptions that a gate keeps
NEIGHBOURS = 3


@dataclass(frozen=True)
class Gate:
    """Descriptions of known fruit, and how far from its nearest `examples` a new one may lie.

    A method describes a fruit in units in which other light or another pose moves it by up to 1.
    """

    examples: np.ndarray
    limit: float

    @classmethod
    def fit(cls, descriptions: np.ndarray, groups: np.ndarray, margin: float) -> Self:
        """Set the limit by how far each fruit lies from the others. Few fruit get more margin."""
        rows = np.random.default_rng(0).permutation(len(groups))[:MOST]
        examples, groups = descriptions[rows].astype(np.float32), groups[rows]
        distances = _distances(examples, examples)
        others = _nearest(np.where(groups[:, None] == groups, np.nan, distances))
        usual = np.quantile(np.nan_to_num(others), 0.98)
        return cls(examples, max(1, float(usual * (margin + 2 / len(set(groups))))))

    def novelty(self, descriptions: np.ndarray) -> np.ndarray:
        """Each one's distance as a share of the limit. Above 1 it is unknown."""
        return _nearest(_distances(descriptions.astype(np.float32), self.examples)) / self.limit


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squares = np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * a @ b.T
    return np.sqrt(squares.clip(0))


def _nearest(distances: np.ndarray) -> np.ndarray:
    """The mean of each row's least few, so that one stray training photo admits nothing."""
    return np.sort(distances, axis=1)[:, :NEIGHBOURS].mean(axis=1)


def appearance(image: np.ndarray) -> np.ndarray:
    """The colours and the roughness of the middle of a picture, for a method without a network."""
    middle = resize(image, 40, 40)[8:32, 8:32]
    lab = cv2.cvtColor(middle, cv2.COLOR_RGB2LAB).astype(np.float32)
    low, typical, high = np.sort(lab.reshape(-1, 3), axis=0)[[115, 288, 460]]
    light = lab[..., 0] + 10
    roughness = np.abs(cv2.Laplacian(light, -1)).mean() / typical[0].clip(10) + 0.01
    tints = (np.array([low, typical, high])[:, 1:].ravel() - 128) / np.sqrt(typical[0] + 10)
    brightness = np.log([typical[0] + 10, high[0] + 10])
    return np.array([*brightness / 1.3, *tints / 2.6, np.log(roughness) / 2])
