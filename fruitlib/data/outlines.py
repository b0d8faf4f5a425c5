"""Region outlines in Labelme's format."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from fruitlib.data.checks import plain
from fruitlib.data.text import read_users_json
from fruitlib.errors import InputError
from fruitlib.files import write_json


def is_labelme(path: Path) -> bool:
    """Whether a JSON file is Labelme's. Cameras write JSON beside photos too."""
    return b'"shapes"' in path.read_bytes()


@contextmanager
def _labelme(path: str | Path) -> Iterator[dict]:
    try:
        yield read_users_json(Path(path))
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, cv2.error) as error:
        raise InputError(
            f"{path}: not a whole Labelme file. Save it again, or remove it."
        ) from error


def outline_kinds(paths: Sequence[str]) -> list[str]:
    """The names of the kinds outlined in some files, sorted. Empty paths are skipped."""
    kinds: dict[str, str] = {}
    for path in filter(None, paths):
        with _labelme(path) as file:
            for shape in file["shapes"]:
                kinds.setdefault(plain(shape["label"]), shape["label"].strip())
    return sorted(kinds.values())


def read_outlines(path: str | Path, kinds: Sequence[str], size: Sequence[int]) -> np.ndarray:
    """Draw a file's outlines for a photo of `size` (H, W), which may have been resized.

    Returns
    -------
    ndarray of uint8, (H, W)
        0 outside the outlines, and inside one 1 + the place of its name in `kinds`.
        An empty `path` has no outlines.
    """
    if not path:
        return np.zeros(size[:2], np.uint8)
    numbers = {plain(kind): number for number, kind in enumerate(kinds, 1)}
    with _labelme(path) as file:
        height, width = file["imageHeight"], file["imageWidth"]
        if not np.isclose(height * size[1], width * size[0], rtol=0.02):
            raise InputError(
                f"{path}: drawn on a picture of {width}×{height}, which is not the photo's shape. "
                "Outline the upright, uncropped photo."
            )
        drawn = np.zeros(size[:2], np.uint8)
        for shape in file["shapes"]:
            points = np.array(shape["points"], float) * (size[1] / width, size[0] / height)
            drawn[_fill(shape, points, drawn.shape, path)] = numbers[plain(shape["label"])]
    return drawn


def _fill(shape: dict, points: np.ndarray, size: tuple[int, ...], path: str | Path) -> np.ndarray:
    mask: np.ndarray = np.zeros(size, np.uint8)
    corners = points.round().astype(np.int32)
    match shape.get("shape_type") or "polygon":
        case "polygon":
            cv2.fillPoly(mask, [corners], 1)
        case "rectangle":
            cv2.rectangle(mask, corners.min(axis=0), corners.max(axis=0), 1, cv2.FILLED)
        case "circle":
            cv2.circle(mask, corners[0], round(np.hypot(*(points[1] - points[0]))), 1, cv2.FILLED)
        case "mask":
            png = np.frombuffer(base64.b64decode(shape["mask"]), np.uint8)
            patch = np.asarray(cv2.imdecode(png, cv2.IMREAD_GRAYSCALE))
            across, down = (corners[1] - corners[0] + 1) / patch.shape[::-1]
            placing = np.array([[across, 0, corners[0, 0]], [0, down, corners[0, 1]]])
            mask = cv2.warpAffine(patch, placing, size[::-1], flags=cv2.INTER_NEAREST)
        case other:
            raise InputError(f"{path}: a {other} has no area. Draw it as a polygon.")
    return mask > 0


def write_outlines(photo: Path, drawn: np.ndarray, kinds: Sequence[str]) -> Path:
    """Save a map like that of `read_outlines` beside a photo, exactly, as Labelme masks."""
    shapes = []
    for number in np.unique(drawn[drawn > 0]):
        mask = (drawn == number).view(np.uint8)
        x, y, width, height = cv2.boundingRect(mask)
        _, png = cv2.imencode(".png", mask[y : y + height, x : x + width] * 255)
        shapes.append({
            "label": kinds[number - 1],
            "shape_type": "mask",
            "points": [[x, y], [x + width - 1, y + height - 1]],
            "mask": base64.b64encode(png.tobytes()).decode(),
        })  # fmt: skip
    path = photo.with_suffix(".json")
    picture = {"imagePath": photo.name, "imageHeight": len(drawn), "imageWidth": drawn.shape[1]}
    write_json(path, {"shapes": shapes, "imageData": None, **picture})
    return path
