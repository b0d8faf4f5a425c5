"""Reading photographs as a viewer shows them."""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pillow_heif
from joblib import Parallel, delayed
from PIL import ExifTags, Image, ImageOps

from fruitlib.errors import InputError

MAX_PIXELS = 200_000_000
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "HEIF", "AVIF")
SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif",
    ".avif",
}  # fmt: skip

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns from this size and refuses at twice it
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_image(path: str | Path) -> np.ndarray:
    """Read a photo by its content, whatever its extension.

    Returns
    -------
    ndarray of uint8, (H, W, 3)
        Upright RGB. Transparent pixels are white. A 16-bit file is scaled from the smallest
        of 10, 12, 14 and 16 bits that holds its values.
    """
    return read_reduced(path)[0]


def read_reduced(path: str | Path, side: int = 0) -> tuple[np.ndarray, tuple[int, int]]:
    """What `read_image` gives, but maybe as small as `side`, and the full width and height.

    A JPEG can be decoded at a half, a quarter or an eighth of its size, in far less time.
    """
    try:
        with Image.open(path, formats=FORMATS) as image:
            width, height = image.size
            if side and image.draft(None, (side, side)):
                turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
                return _as_viewed(image, path), (height, width) if turned else (width, height)
            pixels = _as_viewed(image, path)
            return pixels, (pixels.shape[1], pixels.shape[0])
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path}: over {MAX_PIXELS // 10**6} megapixels. Shrink it.") from None
    except FileNotFoundError:
        raise InputError(f"{path}: no such file.") from None
    except (OSError, ValueError, SyntaxError, EOFError, cv2.error) as error:
        raise InputError(
            f"{path}: not a whole JPEG, PNG, BMP, TIFF, WebP or HEIC photo. Replace or remove it."
        ) from error


def read_each(read: Callable[[Any], Any], items: Iterable) -> list:
    """Call `read` on each item, side by side. One error names all the files that it refuses."""

    def attempt(item: Any) -> Any:
        try:
            return read(item)
        except InputError as error:
            return error

    done = Parallel(-1, prefer="threads")(map(delayed(attempt), items))
    if broken := [str(result) for result in done if isinstance(result, InputError)]:
        raise InputError(f"{len(broken)} file(s) cannot be read.\n" + "\n".join(broken[:20]))
    return done


def _as_viewed(image: Image.Image, path: str | Path) -> np.ndarray:
    if _is_16_bit(image):
        return _read_16_bit(path)
    if image.mode in ("F", "I"):
        raise InputError(f"{path}: 32-bit values have no set white. Save it in 8 or 16 bits.")
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        return np.array(Image.alpha_composite(white, image.convert("RGBA")).convert("RGB"))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def _is_16_bit(image: Image.Image) -> bool:
    tiles = getattr(image, "tile", [])
    return image.format in ("PNG", "TIFF") and any(";16" in str(tile.args) for tile in tiles)


def _read_16_bit(path: str | Path) -> np.ndarray:
    # Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit values nearly black.
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB
    values = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if values is None:
        raise OSError("undecodable")
    white = next(2**bits - 1 for bits in (10, 12, 14, 16) if values.max() < 2**bits)
    return cv2.convertScaleAbs(values, alpha=255 / white)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is an operating system's or an editor's, not the user's."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "@eaDir", "Thumbs.db")


def find_images(folder: Path) -> list[Path]:
    """The photos in a folder and below it, in the order of their names."""
    found = []
    for entry in sorted(folder.iterdir()):
        if is_clutter(entry.name):
            continue
        if entry.is_dir():
            found += find_images(entry)
        elif entry.suffix.lower() in SUFFIXES:
            found.append(entry)
    return found
