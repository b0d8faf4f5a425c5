"""Principal component images of a scan, in two passes that never hold the whole of it."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from fruitlib.data.cubes import CubeLike
from fruitlib.errors import InputError
from fruitlib.pear.correction import Corrected


@dataclass(frozen=True)
class Components:
    """The result of `principal_images`.

    Attributes
    ----------
    scores : ndarray of float32, (lines, samples, components)
        NaN at masked pixels.
    explained : ndarray, (components,)
        Each component's share of the total variance.
    loadings : ndarray, (components, bands)
        Unit vectors, each with its largest entry positive, and 0 at bands that were left out.
    mean : ndarray, (bands,)
    masked : int
        How many pixels were left out for having a masked value.
    """

    scores: np.ndarray
    explained: np.ndarray
    loadings: np.ndarray
    mean: np.ndarray
    masked: int


def principal_images(
    scan: CubeLike,
    white: CubeLike | None = None,
    dark: CubeLike | None = None,
    components: int = 8,
) -> Components:
    """The first principal components of a scan's reflectance.

    The cubes are those of `reflectance`. A band that is masked in most pixels is left out, and so
    is any pixel with a masked value in another band.
    """
    corrected = Corrected(scan, white, dark)
    usable, bands = corrected.usable, corrected.shape[2]
    if not 1 <= components <= usable.sum():
        raise InputError(
            f"{corrected.cube}: {usable.sum()} usable bands cannot give {components} components."
        )
    # Sums of squares in float32 keep their precision only near the mean, so guess it first.
    guess = np.ma.masked_invalid(corrected.sample).mean(axis=0).filled(0).astype(np.float32)
    unusable = np.flatnonzero(~usable)

    def centred(spectra: np.ndarray) -> np.ndarray:
        spectra -= guess
        spectra[:, unusable] = 0
        return spectra

    def moments(run: range) -> tuple[int, np.ndarray, np.ndarray]:
        count, sums, products = 0, np.zeros(bands), np.zeros((bands, bands))
        for _, block in corrected.blocks(run):
            x = centred(block.reshape(-1, bands))
            valid = np.isfinite(x @ np.ones(bands, np.float32))
            x[np.flatnonzero(~valid)] = 0
            count += int(valid.sum())
            sums += valid.astype(np.float32) @ x
            products += x.T @ x
        return count, sums, products

    with threadpool_limits(1, "blas"):  # the blocks already run side by side
        count, sums, products = 0, np.zeros(bands), np.zeros((bands, bands))
        for n, first, second in corrected.runs(moments):
            count, sums, products = count + n, sums + first, products + second
        if count < 2:
            raise InputError(f"{corrected.cube}: nearly every pixel is saturated or has no data.")
        shift = sums / count
        variances, vectors = np.linalg.eigh(products / count - np.outer(shift, shift))
        variances, vectors = variances[::-1].clip(0), vectors[:, ::-1][:, :components]
        vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), range(components)])
        basis, origin = vectors.astype(np.float32), (shift @ vectors).astype(np.float32)
        scores = corrected.image(components, lambda spectra: centred(spectra) @ basis - origin)

    explained = variances[:components] / (variances.sum() or 1)
    masked = corrected.shape[0] * corrected.shape[1] - count
    return Components(scores, explained, vectors.T, (guess + shift) * usable, masked)
