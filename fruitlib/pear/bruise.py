"""The better way: compare each pixel with its own fruit, and find the patch most like a bruise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from fruitlib.imaging import blur_within
from fruitlib.pear.fruit import Fruit

PATCH = 0.06  # the share of the skin that is taken as the suspect patch
GLINT = 0.1  # how far above the trend, in mean log reflectance, a pixel is a glint


def per_fruit[T](measure: Callable[[Fruit], T]) -> Callable[[Fruit], T]:
    """Keep a result for as long as its fruit lives, since every fold asks for it again."""
    known = WeakKeyDictionary[Fruit, T]()

    @wraps(measure)
    def cached(fruit: Fruit) -> T:
        if fruit not in known:
            known[fruit] = measure(fruit)
        return known[fruit]

    return cached


def relative_spectra(
    fruit: Fruit, bands: np.ndarray | slice = slice(None)
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's log spectrum less its own fruit's trend, and the mask of skin that can be read.

    In logarithms, the lamp and the fruit's own colour are added to every pixel alike, and the
    shading of a round fruit is close to a bowl. Subtracting a fitted bowl removes all three.
    """
    logs = np.log(np.maximum(fruit.spectra[..., bands], 0.01))
    y, x = np.mgrid[-1 : 1 : logs.shape[0] * 1j, -1 : 1 : logs.shape[1] * 1j]
    bowl = np.dstack([x**0, x, y, x * x, x * y, y * y]).astype(np.float32)

    def less_trend(mask: np.ndarray) -> np.ndarray:
        return logs - bowl @ (np.linalg.pinv(bowl[mask]) @ logs[mask])

    inner = _trimmed(fruit.mask, 4)  # the rim is dim, and mixed with background
    skin = inner & _trimmed(~inner | (less_trend(inner).mean(axis=2) < GLINT), 2)
    skin = skin if skin.any() else inner
    return blur_within(less_trend(skin), skin, 3), skin


def skin_spectra(fruit: Fruit, bands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `relative_spectra` (pixels, bands) of the skin alone, and its mask."""
    if np.array_equal(bands, range(fruit.spectra.shape[2])):
        return _in_all_bands(fruit)
    return _on_skin(fruit, bands)


def _on_skin(
    fruit: Fruit, bands: np.ndarray | slice = slice(None)
) -> tuple[np.ndarray, np.ndarray]:
    relative, skin = relative_spectra(fruit, bands)
    return relative[skin], skin


_in_all_bands = per_fruit(_on_skin)


def _trimmed(mask: np.ndarray, by: int) -> np.ndarray:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * by + 1, 2 * by + 1))
    inner = cv2.erode(mask.view(np.uint8), disc, borderValue=[0]) > 0
    return inner if inner.any() else mask


def strongest(relative: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The mean of the spectra (pixels, bands) with the highest `score`."""
    return relative[score >= np.quantile(score, 1 - PATCH)].mean(axis=0)


@dataclass(frozen=True)
class BruiseMap:
    """A filter of relative spectra at some `bands`.

    `whitening` makes sound skin vary by 1 in every direction, and `direction` is where damage
    then points.
    """

    bands: np.ndarray
    whitening: np.ndarray
    direction: np.ndarray

    @classmethod
    def fit(cls, fruit: Sequence[Fruit], sound: np.ndarray, bands: Sequence[int] = ()) -> BruiseMap:
        """Learn from whole fruit, of which those marked `sound` are; no outline is needed.

        The first guess is that damage is darker. Each round finds every damaged fruit's patch,
        and takes their mean as the next guess. If none is marked, all serve both purposes.
        """
        chosen = np.array(bands or range(fruit[0].spectra.shape[2]))
        pixels = [skin_spectra(one, chosen)[0][::3] for one in fruit]
        normal = np.concatenate([p for p, ok in zip(pixels, sound, strict=True) if ok] or pixels)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(normal.T)))
        whitening = (axes / np.sqrt(variances.clip(0) + 1e-8)).astype(np.float32)
        damaged = [p for p, ok in zip(pixels, sound, strict=True) if not ok] or pixels
        weights = -np.ones(len(chosen), np.float32)
        for _ in range(4):
            direction = np.mean([strongest(p, p @ weights) for p in damaged], axis=0) @ whitening
            direction /= np.linalg.norm(direction) + 1e-12
            weights = whitening @ direction
        return cls(chosen, whitening, direction)

    def inspect(self, fruit: Fruit) -> tuple[np.ndarray, np.ndarray]:
        """The map, in deviations of sound skin, and the whitened spectrum of its highest patch."""
        pixels, skin = skin_spectra(fruit, self.bands)
        score = np.zeros(skin.shape, np.float32)
        score[skin] = pixels @ (self.whitening @ self.direction)
        return score, strongest(pixels, score[skin]) @ self.whitening


def choose_bands(patches: np.ndarray, labels: np.ndarray, count: int) -> list[int]:
    """Add, `count` times, the band with which the classes' patches (n, bands) lie furthest apart.

    The distance is Fisher's: the variance between the classes over that within them.
    """
    means = np.array([patches[labels == label].mean(axis=0) for label in labels])
    between, within = (np.atleast_2d(np.cov(part.T)) for part in (means, patches - means))
    within += (1e-4 * within.diagonal().mean() + 1e-12) * np.eye(len(within))

    def apart(bands: list[int]) -> float:
        block = np.ix_(bands, bands)
        return np.trace(np.linalg.solve(within[block], between[block]))

    chosen: list[int] = []
    while len(chosen) < min(count, len(within)):
        others = (band for band in range(len(within)) if band not in chosen)
        chosen.append(max(others, key=lambda band: apart([*chosen, band])))
    return sorted(chosen)


@per_fruit
def whole_spectrum(fruit: Fruit) -> np.ndarray:
    """The fruit's median log spectrum: it sees what changes the whole fruit, or the lamp."""
    return np.log(np.maximum(np.median(fruit.spectra[fruit.mask], axis=0), 0.01))
