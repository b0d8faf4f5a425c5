"""Reading photographs as a viewer shows them."""

import os
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile

from fruitlib.data.colour import embedded_profile, on_white, srgb_transform, to_srgb
from fruitlib.data.names import MASK_ENDING
from fruitlib.data.photo_formats import TOO_LARGE, check_size, open_photo, photo_format
from fruitlib.data.samples import Samples, bits_used, is_deep, ppm_white, read_deep
from fruitlib.errors import InputError, require_type
from fruitlib.files import walk
from fruitlib.imaging import shrink

SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".bmp", ".tif", ".tiff", ".webp", ".heic",
    ".heif", ".hif", ".avif", ".gif", ".ppm", ".pgm", ".pnm",
}  # fmt: skip
# These start as a photo does: cameras' raw files, videos of JPEGs, and videos' thumbnails.
LOOKALIKES = {
    ".dng", ".nef", ".nrw", ".cr2", ".arw", ".sr2", ".srf", ".srw", ".pef", ".3fr", ".iiq",
    ".mjpg", ".mjpeg", ".thm",
}  # fmt: skip
# What the decoders raise on a damaged file.
DAMAGE = (
    OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError,
    ArithmeticError, struct.error, cv2.error,
)  # fmt: skip
# How each EXIF orientation is undone: by a transposition, and then by OpenCV's flip of this code.
TRANSPOSED = (5, 6, 7, 8)
FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}


@dataclass(frozen=True)
class Photo:
    """A photo's path, and the `bits` that its data set's deep files hold: 0 if that is unknown."""

    path: str
    bits: int = 0

    def __fspath__(self) -> str:
        return self.path

    __str__ = __fspath__


@dataclass(frozen=True, eq=False)
class Pixels:
    """A photo that is in memory already, as RGB uint8, and the `name` that messages call it."""

    image: np.ndarray
    name: str

    def __str__(self) -> str:
        return self.name


File = str | Path | Photo
Source = File | Pixels


class Stored(NamedTuple):
    """A decoded photo that is not yet upright."""

    pixels: np.ndarray
    full_size: tuple[int, int]
    bits: int
    orientation: int


def read_image(path: Source) -> np.ndarray:
    """Read a photo by its content, whatever its extension.

    Parameters
    ----------
    path : path
        A JPEG, PNG, BMP, TIFF, WebP, HEIC, AVIF, GIF or PPM file.

    Returns
    -------
    ndarray of uint8, (H, W, 3)
        Upright sRGB. Transparent pixels are white. A 16-bit file is scaled from the smallest
        of 10, 12, 14 and 16 bits that holds its values.

    Examples
    --------
    >>> image = fruitlib.data.read_image("nuts/good/0.jpg")
    >>> image.dtype, image.shape[2]
    (dtype('uint8'), 3)
    """
    require_type(path, str | os.PathLike | Pixels, "path", "a photo's path")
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
    if isinstance(path, Pixels):
        return path.image, (path.image.shape[1], path.image.shape[0]), 0
    try:
        pixels, (width, height), bits, orientation = _decode_stored(path, side, longer)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path}: {TOO_LARGE}") from None
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.") from None
    except DAMAGE as error:
        raise InputError(
            f"{path}: not a whole JPEG, PNG, BMP, TIFF, WebP, HEIC, AVIF, GIF or PPM photo. "
            "Replace or remove it."
        ) from error
    if orientation in TRANSPOSED:
        pixels, width, height = cv2.transpose(pixels), height, width
    if orientation in FLIPS:
        cv2.flip(pixels, FLIPS[orientation], pixels)
    return pixels, (width, height), bits


def read_depth(path: File) -> int:
    """The bits that a deep file holds, or 0. For most files, the header tells."""
    with suppress(*DAMAGE), closing(open_photo(Path(path))) as image:
        if image.format != "TIFF" and not is_deep(image):
            return 0
    return decode(path)[2]


def _decode_stored(path: File, side: int, longer: bool) -> Stored:
    file = Path(path)
    if photo_format(file) == "TIFF":
        from fruitlib.data.tiff import read_tiff

        if found := read_tiff(file):
            return _from_samples(path, *found)
    with closing(open_photo(file)) as image:
        check_size(file, *image.size)
        if is_deep(image):
            samples = read_deep(file, image)
            # To look for EXIF, Pillow decodes a whole PNG, which here would be a second time.
            unmarked = image.format == "PNG" and b"eXIf" not in file.read_bytes()
            return _from_samples(path, samples, 1 if unmarked else _orientation(image))
        return _from_pillow(image, side, longer)


def _from_pillow(image: ImageFile, side: int, longer: bool) -> Stored:
    width, height = image.size
    least = (side, side) if not longer else (side, 1) if width > height else (1, side)
    drafted = side and image.draft(None, least)
    image.load()
    profile = embedded_profile(image)

    def srgb(rows: slice) -> Image.Image:
        strip = image.crop((0, rows.start, image.width, rows.stop))
        if not strip.has_transparency_data:
            return to_srgb(strip, profile)
        strip = strip.convert("LA" if strip.mode in ("L", "LA") else "RGBA")
        return on_white(to_srgb(strip, profile), strip.getchannel("A"))

    pixels = _in_strips(srgb, image.height, image.width)
    return Stored(pixels, (width, height) if drafted else image.size, 0, _orientation(image))


def _from_samples(path: File, samples: Samples, orientation: int) -> Stored:
    file_bits = 0
    if not samples.white and srgb_transform(samples.profile, samples.mode):
        samples.white = samples.opaque = 65535  # an editor's profile describes the whole range
    if not samples.white:
        file_bits = bits_used(samples.colour)
        bits = getattr(path, "bits", 0) or file_bits
        # A brighter highlight may saturate.
        if file_bits > bits and np.mean(samples.colour >= 2**bits) > 0.05:
            raise InputError(
                f"{path}: holds {file_bits}-bit values, but the model learnt from {bits}-bit ones. "
                "Use the same camera settings, or train again."
            )
        samples.white = 2**bits - 1
    if samples.alpha is not None and not samples.opaque:
        samples.opaque = 2 ** max(file_bits, bits_used(samples.alpha)) - 1
    height, width = samples.colour.shape[:2]
    return Stored(_in_strips(samples.srgb, height, width), (width, height), file_bits, orientation)


def _in_strips(srgb: Callable[[slice], Image.Image], height: int, width: int) -> np.ndarray:
    """Convert a few rows at a time, so that each step's copy is small, and fits the cache."""
    pixels, step = np.empty((height, width, 3), np.uint8), 1 + 2**18 // width
    for top in range(0, height, step):
        rows = slice(top, min(top + step, height))
        pixels[rows] = np.asarray(srgb(rows))
    return pixels


def _orientation(image: ImageFile) -> int:
    with suppress(*DAMAGE):  # a viewer shows a photo with broken EXIF as it is stored
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    return 1


def is_photo(file: Path) -> bool:
    """Whether a file is meant as a photo, by its extension or its content. It may be damaged."""
    if file.suffix.lower() in SUFFIXES:
        return True
    if file.suffix.lower() in LOOKALIKES or not file.is_file():
        return False
    with suppress(*DAMAGE):
        name = photo_format(file)
        if name == "TIFF":
            from fruitlib.data.tiff import is_camera_raw

            return not is_camera_raw(file)
        if name == "PPM":  # a list of numbers may start as one does
            with open_photo(file) as image:
                return ppm_white(image) in (255, 1023, 4095, 16383, 65535)
        return bool(name)
    return False


def find_images(folder: str | Path) -> Iterator[Path]:
    """Find the photos in a folder and below it. A mask beside its photo is none.

    Parameters
    ----------
    folder : path

    Returns
    -------
    iterator of Path
        The folder's own photos in the order of their names, and then those below it.

    Examples
    --------
    >>> next(fruitlib.data.find_images("nuts")).as_posix()
    'nuts/crack/0.jpg'
    """
    require_type(folder, str | os.PathLike, "folder", "a folder's path")
    for parent, pictures in groupby(filter(is_photo, walk(Path(folder))), attrgetter("parent")):
        names = [(picture.stem, picture.name) for picture in pictures]
        stems = {stem for stem, _ in names}
        for stem, name in names:
            if not (MASK_ENDING.search(stem) and MASK_ENDING.sub("", stem) in stems):
                yield parent / name
