"""What is kept of each photo to compare it with others: a small picture, keypoints and a time."""

import struct
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from fruitlib.data.photo_formats import open_photo
from fruitlib.imaging import resize

SIDE = 112  # a sketch has the photo's shape, and the area of a square of this side
KEYPOINTS = 64
# A SIFT descriptor is 4 by 4 cells of 8 directions. A mirror only reorders them.
MIRRORED = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


@dataclass(frozen=True)
class Sketch:
    """A photo in about 15 kB, so that tens of thousands fit in memory.

    Attributes
    ----------
    size : (int, int)
        The width and height of the small picture.
    jpeg : ndarray of uint8
        The small picture, encoded.
    points : ndarray of float32, (N, 2)
        The x and y of its strongest SIFT keypoints.
    descriptors : ndarray of uint8, (N, 128)
        Their RootSIFT descriptors, of length 255.
    rare : ndarray of bool, (N,)
        Which of them few other photos have. That is all, until the data set has been searched.
    taken : float
        The time of the shot in seconds, or NaN.
    """

    size: tuple[int, int]
    jpeg: np.ndarray
    points: np.ndarray
    descriptors: np.ndarray
    rare: np.ndarray
    taken: float

    def picture(self) -> np.ndarray:
        """The small picture, as uint8 RGB."""
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR_RGB))


def sketch(image: np.ndarray, taken: float = np.nan) -> Sketch:
    """The sketch of an RGB image."""
    height, width = image.shape[:2]
    stretch = np.sqrt(np.clip(width / height, 1 / 16, 16))
    size = round(SIDE * stretch), round(SIDE / stretch)
    picture = resize(image, *size)
    # Faint and elongated features count too, since a small, smooth fruit has no others.
    sift = cv2.SIFT.create(
        KEYPOINTS, contrastThreshold=0.005, edgeThreshold=20, sigma=1.2, enable_precise_upscale=True
    )
    keypoints, descriptors = sift.detectAndCompute(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), None)
    points = np.array([keypoint.pt for keypoint in keypoints[:KEYPOINTS]], "f4").reshape(-1, 2)
    descriptors = descriptors[:KEYPOINTS] if keypoints else np.zeros((0, 128))
    roots = 255 * np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))
    _, jpeg = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 95])
    return Sketch(size, jpeg, points, roots.round().astype("u1"), np.ones(len(points), bool), taken)


def read_exif(path: str) -> tuple[float, str]:
    """When a photo was shot, in seconds on the camera's clock or NaN, and by which camera."""
    taken, camera = np.nan, ""
    damaged = (OSError, ValueError, SyntaxError, TypeError, struct.error)
    with suppress(*damaged), open_photo(Path(path)) as image:
        exif = Image.Exif()
        exif.load(image.info.get("exif") or b"")  # `getexif` would decode a whole PNG
        camera = f"{exif.get(ExifTags.Base.Make)!a} {exif.get(ExifTags.Base.Model)!a}"
        moment = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal, "")
        taken = datetime.strptime(moment, "%Y:%m:%d %H:%M:%S").replace(tzinfo=UTC).timestamp()
    return taken, camera
