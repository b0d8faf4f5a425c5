"""From a file to a network's input. Training and `predict` both come through here."""

from collections.abc import Iterable

import cv2
import numpy as np

from fruitlib.data.images import Source, decode
from fruitlib.errors import NoFruit
from fruitlib.imaging import is_blank, resize
from fruitlib.parallel import read_each

SIDE = 64


def prepare(image: np.ndarray, side: int = SIDE) -> np.ndarray:
    """The whole photo squeezed into a square, (side, side, 3) of uint8."""
    return resize(image, side, side)


def read_square(path: Source, side: int = SIDE) -> np.ndarray:
    """A photo, read and prepared."""
    return require_fruit(prepare(decode(path, side)[0], side), path)


def read_whole(path: Source, side: int) -> np.ndarray:
    """A photo at `side` or larger, for a network that resizes it itself."""
    return require_fruit(decode(path, side)[0], path)


def require_fruit(image: np.ndarray, path: Source) -> np.ndarray:
    """Refuse an image that is blank."""
    if is_blank(image):
        raise NoFruit(f"{path}: no fruit found. The photo is all of one colour.")
    return image


def read_prepared(paths: Iterable[Source], side: int = SIDE) -> np.ndarray:
    """Many photos, read and prepared side by side."""
    return np.array(read_each(lambda path: prepare(decode(path, side)[0], side), paths))


def alter(
    image: np.ndarray, turn: float = 0, zoom: float = 1, shift: tuple = (0, 0), mirror: bool = False
) -> np.ndarray:
    """Rotate by `turn` degrees, scale, crop a share `shift` off-centre, and mirror."""
    side = len(image)
    matrix = cv2.getRotationMatrix2D(((side - 1) / 2,) * 2, turn, zoom)
    matrix[:, 2] += np.multiply(shift, side)
    moved = cv2.warpAffine(image, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return cv2.flip(moved, 1) if mirror else moved


def augment(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The paper's four augmentations, all at once and at random. The ranges are ours."""
    shift = tuple(rng.uniform(-0.06, 0.06, 2))
    return alter(image, rng.uniform(0, 360), rng.uniform(0.9, 1.2), shift, rng.random() < 0.5)
