"""The better way's features: find the fruit, look at it several times, and average."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from fruitlib.imaging import frame, resize

Tokens = Callable[[np.ndarray], np.ndarray]  # images to (images, 1 + patches, features)


def standing_out(patches: np.ndarray) -> np.ndarray:
    """A square map that is high on the fruit: the first principal component of its `patches`."""
    patches = patches / np.linalg.norm(patches, axis=1, keepdims=True)
    patches = patches - patches.mean(axis=0)
    component = np.linalg.eigh(patches @ patches.T)[1][:, -1].reshape(int(len(patches) ** 0.5), -1)
    return -component if frame(component).mean() > 0 else component


def locate(patches: np.ndarray) -> np.ndarray:
    """The fruit's box, x0, y0, x1, y1 as shares of the photo."""
    heat = cv2.resize(standing_out(patches), (100, 100))
    pieces = cv2.connectedComponentsWithStats((heat >= (heat.min() + heat.max()) / 2).view("u1"))[2]
    x, y, width, height, _ = pieces[1 + pieces[1:, 4].argmax()] / 100
    return np.array([x, y, x + width, y + height])


def crops(image: np.ndarray, box: np.ndarray, side: int, zooms: Sequence[float]) -> np.ndarray:
    """A square for each of the `zooms`, the share of the box that it shows, each turned anew."""
    sides, squares = np.array(image.shape[1::-1]), []
    for number, zoom in enumerate(zooms):
        middle, half = (box[:2] + box[2:]) / 2 * sides, (box[2:] - box[:2]) / 2 * sides * zoom
        (x0, y0), (x1, y1) = (
            np.maximum(middle - half, 0).astype(int),
            (middle + half).astype(int) + 1,
        )
        square = resize(image[y0:y1, x0:x1], side, side)
        squares.append(np.rot90(square[:, ::-1] if number % 2 else square, number))
    return np.array(squares)


def look(image: np.ndarray, tokens: Tokens, side: int, zooms: Sequence[float]) -> np.ndarray:
    """The features of the whole photo and of each crop, (1 + zooms, features)."""
    whole = tokens(resize(image, side, side)[None].astype("f4"))[0]
    near = tokens(crops(image, locate(whole[1:]), side, zooms).astype("f4"))
    return np.vstack([whole[0], near[:, 0]])
