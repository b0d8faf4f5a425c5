"""Principal component images of a scan, in two passes that never hold the whole of it."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from threadpoolctl import threadpool_limits

from fruitlib.data.cubes import CubeLike
from fruitlib.errors import InputError, require_type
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
    masked_bands : int
        How many bands were left out for being masked in most pixels.
    """

    scores: np.ndarray
    explained: np.ndarray
    loadings: np.ndarray
    mean: np.ndarray
    masked: int
    masked_bands: int


def principal_images(
    scan: CubeLike,
    white: CubeLike | None = None,
    dark: CubeLike | None = None,
    components: int = 8,
) -> Components:
    """The first principal components of a scan's reflectance.

    A band that is masked in most pixels is left out, and so is any pixel with a masked value in
    another band.

    Parameters
    ----------
    scan, white, dark
        As for `reflectance`.
    components : int
        How many.

    Returns
    -------
    Components
        Its `scores` are the images, (lines, samples, components).

    Examples
    --------
    >>> scan = np.random.default_rng(0).uniform(0.2, 0.8, (20, 30, 10))
    >>> fruitlib.pear.principal_images(scan, components=3).scores.shape
    (20, 30, 3)
    """
    require_type(components, Integral, "components", "a whole number")
    corrected = Corrected(scan, white, dark)
    usable, bands = corrected.usable, corrected.shape[2]
    if not 1 <= components <= usable.sum():
        raise InputError(
            f"{corrected.cube}: {usable.sum()} usable bands cannot give {components} components."
        )
    # Sums of squares in float32 keep their precision only near the mean, so guess it first.
    guess = np.ma.masked_invalid(corrected.sample[::7]).mean(axis=0).filled(0).astype(np.float32)
    corrected.offset += guess / corrected.gain  # the correction now subtracts it, at no cost
    unusable = np.flatnonzero(~usable)

    def moments(run: range) -> tuple[int, np.ndarray, np.ndarray]:
        count, sums, products = 0, np.zeros(bands), np.zeros((bands, bands), np.float32)
        for _, block in corrected.blocks(run):
            x = block.reshape(-1, bands)
            x[:, unusable] = 0
            valid = np.ones(len(x), np.float32)
            if np.isnan(total := valid @ x).any():  # seldom, so look for the pixels only now
                masked = np.flatnonzero(np.isnan(x @ np.ones(bands, np.float32)))
                x[masked] = valid[masked] = 0
                total = valid @ x
            count, sums = count + int(valid.sum()), sums + total
            products += x.T @ x
        return count, sums, products

    def project(x: np.ndarray) -> np.ndarray:
        x[:, unusable] = 0
        return (basis.T @ x.T - origin[:, None]).T

    with threadpool_limits(1, "blas"):  # the blocks already run side by side
        count, sums, products = 0, np.zeros(bands), np.zeros((bands, bands))
        for n, first, second in corrected.runs(moments):
            count, sums, products = count + n, sums + first, products + second
        if count < 2:
            raise InputError(f"{corrected.cube}: nearly every pixel is saturated or has no data.")
        masked = corrected.shape[0] * corrected.shape[1] - count
        if not masked:
            corrected.masked_values, corrected.ceiling = [], None  # the second pass need not look
        shift = sums / count
        variances, vectors = np.linalg.eigh(products / count - np.outer(shift, shift))
        variances, vectors = variances[::-1].clip(0), vectors[:, ::-1][:, :components]
        vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), range(components)])
        basis, origin = vectors.astype(np.float32), (shift @ vectors).astype(np.float32)
        scores = corrected.image(components, project)

    explained = variances[:components] / (variances.sum() or 1)
    return Components(scores, explained, vectors.T, (guess + shift) * usable, masked, len(unusable))
