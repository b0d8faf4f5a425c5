"""What an estimator is given, checked at the boundary: each refusal says what was expected."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fruitlib.data.images import Photo, Pixels
from fruitlib.errors import InputError


def as_list(values: Any, name: str, expected: str, count: int | None = None) -> list:
    """A sequence as a list. With a `count`, it must have that many items."""
    single = isinstance(values, str | bytes | Mapping) or getattr(values, "ndim", 1) == 0
    if single or not isinstance(values, Iterable) or hasattr(values, "columns"):
        raise InputError(f"{name} must be a sequence of {expected}, not {describe(values)}.")
    items = list(values)
    if count is not None and len(items) != count:
        raise InputError(f"{name} has {len(items)} items, but X has {count}.")
    if not items:
        raise InputError(f"{name} is empty. It must be a sequence of {expected}.")
    return items


def describe(value: Any) -> str:
    """A wrong argument, for a message."""
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape} and type {value.dtype}"
    return repr(value) if len(repr(value)) < 60 else f"a {type(value).__name__}"


def as_photos(X: Any, bits: int = 0) -> list[Photo | Pixels]:
    """Paths or arrays as photos. The deep files among them are scaled as ones of `bits`."""
    if isinstance(X, np.ndarray) and X.ndim == 3 and X.shape[2] in (3, 4):
        raise InputError(f"X must be a sequence of photos, not {describe(X)}. Give [image].")
    items = as_list(X, "X", "paths or arrays")
    return [as_photo(item, f"X[{number}]", bits) for number, item in enumerate(items)]


def as_photo(item: Any, name: str, bits: int = 0) -> Photo | Pixels:
    """One path or array, which messages call `name`."""
    if isinstance(item, Pixels):
        return item
    if isinstance(item, str | os.PathLike):
        return Photo(os.fsdecode(item), bits or getattr(item, "bits", 0))
    image = np.asarray(item.convert("RGB") if hasattr(item, "convert") else item)  # as from Pillow
    if image.ndim == 2:
        image = np.dstack([image] * 3)
    if image.ndim == 3 and image.shape[2] == 3 and image.size:
        if image.dtype.kind == "f" and image.min() >= 0 and image.max() <= 1:
            image = np.round(255 * image).astype(np.uint8)
        if image.dtype == np.uint8:
            return Pixels(np.ascontiguousarray(image), name)
    raise InputError(
        f"{name} must be a path, or an RGB or grey array of uint8 or of floats from 0 to 1, with "
        f"the shape (H, W, 3) or (H, W), not {describe(item)}."
    )


def as_scan(item: Any, name: str) -> Any:
    """One path, Cube or array as a Cube. Messages call it `name`."""
    from fruitlib.data.cubes import Cube, as_cube  # photos should not wait for its libraries

    if isinstance(item, str | os.PathLike):
        return as_cube(os.fsdecode(item))
    if isinstance(item, Cube) or (isinstance(item, np.ndarray) and item.ndim == 3):
        return as_cube(item)
    raise InputError(
        f"{name} must be a scan's path, or its reflectance as an array of (lines, samples, bands), "
        f"not {describe(item)}."
    )
