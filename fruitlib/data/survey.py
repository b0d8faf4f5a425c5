"""One look at every photo: its size and depth, whether it is whole, and which others it copies."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy.fft import dct
from scipy.spatial import KDTree
from tqdm import tqdm

from fruitlib.data import images
from fruitlib.data.groups import joined
from fruitlib.errors import InputError
from fruitlib.files import cached, digest, read_json, write_json
from fruitlib.imaging import is_blank, resize
from fruitlib.spread import attempts

SIDE = 32
# The most by which two thumbnails of one photo differ anywhere, in standard deviations. On the
# public sets, re-saved and resized copies stay under 0.5, and different fruit lie above 1.
COPY = 0.6
SQUARE = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
TURNS = np.array([np.rot90(own, n).ravel() for own in (SQUARE, SQUARE.T) for n in range(4)])


def glance(path: str) -> tuple[np.ndarray, int, int, int]:
    """A photo's thumbnail, its width and height, and the bits of a deep file, or 0."""
    image, (width, height), bits = images.decode(path, 2 * SIDE)
    smooth = cv2.GaussianBlur(resize(image, 2 * SIDE, 2 * SIDE), (0, 0), 1)
    return resize(smooth, SIDE, SIDE), width, height, bits


def standardised(thumbnail: np.ndarray) -> np.ndarray:
    """The pixels, (SIDE², 3), without their brightness and contrast."""
    pixels = thumbnail.reshape(-1, 3).astype(np.float32)
    pixels -= pixels.mean()
    return pixels / (np.sqrt(np.vdot(pixels, pixels) / pixels.size) + 1e-3)


def near_copies(thumbnails: Sequence[np.ndarray]) -> list[tuple[int, int]]:
    """Pairs that show one picture, though re-saved, resized, brightened, mirrored or turned.

    Comparing all pairs would take quadratic time. So a tree proposes each photo's neighbours by
    the strength of its coarsest waves, which no mirror or quarter turn changes.
    """
    if len(thumbnails) < 2:
        return []
    waves = dct(np.eye(SIDE, dtype="f4"), norm="ortho", axis=0)[:6]
    pictures = (standardised(own).T.reshape(3, SIDE, SIDE) for own in thumbnails)
    strengths = np.abs([waves @ picture @ waves.T for picture in pictures])
    points = (strengths + strengths.swapaxes(2, 3)).reshape(len(thumbnails), -1)
    points = points @ np.linalg.eigh(np.cov(points.T))[1][:, -12:]
    reach = 0.25 * np.sqrt(3) * SIDE  # copies differ by under an eighth of a deviation on average
    _, nearest = KDTree(points).query(points, 4, eps=0.5, distance_upper_bound=reach, workers=-1)
    proposed = {(min(a, b), max(a, b)) for a, row in enumerate(nearest.tolist()) for b in row}

    def copies(a: int, b: int) -> bool:
        gaps = standardised(thumbnails[a]).take(TURNS, axis=0) - standardised(thumbnails[b])
        return bool(np.abs(gaps).reshape(len(TURNS), -1).max(axis=1).min() < COPY)

    return [(a, b) for a, b in sorted(proposed) if a < b < len(thumbnails) and copies(a, b)]


def survey(table: pd.DataFrame) -> pd.DataFrame:
    """Add each photo's `width`, `height`, `bits`, whether it is `blank`, and its `error`, if any.

    Near copies get one number in `picture`. The answer is cached by the photos' `digest`.
    """

    def make(folder: Path) -> None:
        rows, thumbnails = [], {}
        looks = attempts(glance, table.path)
        for row, look in enumerate(
            tqdm(looks, "reading", len(table), leave=False, unit="photo", delay=1, disable=None)
        ):
            if isinstance(look, InputError):
                rows.append([0, 0, 0, False, str(look)])
                continue
            rows.append([*look[1:], blank := is_blank(look[0]), ""])
            if not blank:
                thumbnails[row] = look[0]
        pairs = np.array(near_copies(list(thumbnails.values())), int).reshape(-1, 2)
        pictures = joined(len(rows), *np.array(list(thumbnails), int)[pairs.T])
        write_json(folder / "survey.json", {"rows": rows, "pictures": pictures})

    key = digest([list(table.path), list(table.digest)], [Path(__file__), Path(images.__file__)])
    found = read_json(cached(f"surveys/{key}", make) / "survey.json")
    facts = pd.DataFrame(found["rows"], table.index, ["width", "height", "bits", "blank", "error"])
    return table.join(facts).assign(picture=found["pictures"])
