"""The paper's feature image: three principal components, stacked and masked."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fruitlib.imaging import blur_within
from fruitlib.pear.components import principal_images
from fruitlib.pear.fruit import Fruit


@dataclass(frozen=True)
class Stack:
    """Three components of one basis that all fruit share: `loadings` (3, bands) and their numbers.

    A score of `centre` ± `spread` becomes 0 to 1 in the image. Without a `centre`, each fruit is
    centred on its own median.
    """

    numbers: np.ndarray
    loadings: np.ndarray
    centre: np.ndarray | None
    spread: np.ndarray

    @classmethod
    def fit(
        cls,
        fruit: Sequence[Fruit],
        labels: np.ndarray,
        own_centre: bool = True,
        numbers: Sequence[int] = (),
    ) -> Stack:
        """Find the basis. Keep three `numbers`, or else those that best tell the classes apart."""
        pixels = np.concatenate([one.spectra[::3, ::3] for one in fruit])
        loadings = principal_images(pixels, components=min(8, pixels.shape[2])).loadings.astype(
            "f4"
        )
        ranked = numbers if len(numbers) else np.argsort(-telling(fruit, labels, loadings))
        chosen = np.sort(np.resize(ranked, 3))
        basis = loadings[chosen]
        skins = [one.spectra[one.mask][::9] @ basis.T for one in fruit]
        skin = np.concatenate([s - np.median(s, axis=0) for s in skins] if own_centre else skins)
        centre = None if own_centre else skin.mean(axis=0)
        return cls(chosen, basis, centre, 3 * skin.std(axis=0) + 1e-6)

    def image(self, fruit: Fruit) -> np.ndarray:
        """A fruit as float32 (SIDE, SIDE, 3), from 0 to 1, on black."""
        scores = fruit.spectra @ self.loadings.T
        scores -= np.median(scores[fruit.mask], axis=0) if self.centre is None else self.centre
        return (((scores / self.spread).clip(-1, 1) + 1) / 2 * fruit.mask[..., None]).astype("f4")


def telling(fruit: Sequence[Fruit], labels: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """For each component, the share of the variance in its darkest or brightest patch that the
    classes explain. A patch is measured against the rest of its own fruit."""
    patches = []
    for one in fruit:
        scores = one.spectra @ loadings.T
        local = (blur_within(scores, one.mask, 3) - blur_within(scores, one.mask, 9))[one.mask]
        patches.append(np.percentile(local, [3, 97], axis=0))
    values = np.array(patches)
    means = np.array([values[labels == label].mean(axis=0) for label in labels])
    return (means.var(axis=0) / (values.var(axis=0) + 1e-12)).max(axis=0)


def flat(images: np.ndarray) -> np.ndarray:
    """Images (n, SIDE, SIDE, 3) as rows, for the SVM and k-NN."""
    return images.reshape(len(images), -1)


def enlarged(images: np.ndarray, size: int) -> np.ndarray:
    """Images (n, SIDE, SIDE, 3) at the network's input size."""
    return np.array([cv2.resize(image, (size, size)) for image in images])


def with_flips(images: np.ndarray, seed: int) -> np.ndarray:
    """The images, then a copy of each that is flipped at random, up to down or left to right."""
    axes = np.random.default_rng(seed).integers(2, size=len(images))
    return np.concatenate(
        [images, [np.flip(i, axis) for i, axis in zip(images, axes, strict=True)]]
    )
