"""Reading photographs as a viewer shows them."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

from fruitlib.errors import InputError
from fruitlib.files import walk
from fruitlib.imaging import shrink

MAX_PIXELS = 200_000_000
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "HEIF", "AVIF")
SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif",
    ".avif",
}  # fmt: skip

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns from this size and refuses at twice it
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Photo:
    """A photo's path, and the `bits` that its data set's deep files hold: 0 if that is unknown."""

    path: str
    bits: int = 0

    def __fspath__(self) -> str:
        return self.path

    __str__ = __fspath__


Source = str | Path | Photo


def read_image(path: Source) -> np.ndarray:
    """Read a photo by its content, whatever its extension.

    Returns
    -------
    ndarray of uint8, (H, W, 3)
        Upright RGB. Transparent pixels are white. A 16-bit file is scaled from the smallest
        of 10, 12, 14 and 16 bits that holds its values.
    """
    return decode(path)[0]


def read_shrunk(path: Source, side: int) -> np.ndarray:
    """A photo with no side longer than `side`."""
    return shrink(decode(path, side, longer=True)[0], side)


def decode(
    path: Source, side: int = 0, longer: bool = False
) -> tuple[np.ndarray, tuple[int, int], int]:
    """What `read_image` gives, the full width and height, and the bits of a deep file, or 0.

    A JPEG can be decoded at a half, a quarter or an eighth of its size, in far less time. That is
    done as far as leaves both sides, or the `longer` one, at least `side`.
    """
    try:
        with Image.open(os.fspath(path), formats=FORMATS) as image:
            if _is_16_bit(image):
                pixels, bits = _read_16_bit(path)
                return pixels, (pixels.shape[1], pixels.shape[0]), bits
            width, height = image.size
            least = (side, side) if not longer else (side, 1) if width > height else (1, side)
            if side and image.draft(None, least):
                turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
                return _as_viewed(image, path), (height, width) if turned else (width, height), 0
            pixels = _as_viewed(image, path)
            return pixels, (pixels.shape[1], pixels.shape[0]), 0
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path}: over {MAX_PIXELS // 10**6} megapixels. Shrink it.") from None
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.") from None
    except (OSError, ValueError, SyntaxError, EOFError, cv2.error) as error:
        raise InputError(
            f"{path}: not a whole JPEG, PNG, BMP, TIFF, WebP or HEIC photo of 8 or 16 bits. "
            "Replace or remove it."
        ) from error


def _as_viewed(image: Image.Image, path: Source) -> np.ndarray:
    if image.mode in ("F", "I"):
        raise InputError(f"{path}: 32-bit values have no set white. Save it in 8 or 16 bits.")
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    image, (width, height) = image if image.mode == "RGB" else image.convert("RGB"), image.size
    # Pillow hands over its pixels by three copies, which are quick only while they fit the cache.
    pixels, step = np.empty((height, width, 3), np.uint8), 1 + 2**18 // width
    for top in range(0, height, step):
        pixels[top : top + step] = np.asarray(image.crop((0, top, width, min(top + step, height))))
    return pixels


def _is_16_bit(image: Image.Image) -> bool:
    tiles = getattr(image, "tile", [])
    return image.format in ("PNG", "TIFF") and any(";16" in str(tile.args) for tile in tiles)


def _read_16_bit(path: Source) -> tuple[np.ndarray, int]:
    # Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit values nearly black.
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB
    values = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if values is None:
        raise OSError("undecodable")
    own = next(bits for bits in (10, 12, 14, 16) if values.max() < 2**bits)
    bits = getattr(path, "bits", 0) or own
    if own > bits and np.mean(values >= 2**bits) > 0.05:  # a brighter highlight may saturate
        raise InputError(
            f"{path}: holds {own}-bit values, but the model learnt from {bits}-bit ones. "
            "Use the same camera settings, or train again."
        )
    return cv2.convertScaleAbs(values, alpha=255 / (2**bits - 1)), own


def is_photo(file: Path) -> bool:
    """Whether a file is meant as a photo. It may still be damaged."""
    return file.suffix.lower() in SUFFIXES


def find_images(folder: Path) -> Iterator[Path]:
    """The photos in a folder, in the order of their names, and then those below it."""
    return filter(is_photo, walk(folder))
