"""Telling a photo's format from its first bytes, and opening it with that format's reader."""

import pkgutil
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from threading import Lock

from PIL import Image
from PIL.ImageFile import ImageFile

from fruitlib.errors import InputError

MAX_PIXELS = 200_000_000
TOO_LARGE = f"too large to read; the limit is {MAX_PIXELS // 10**6} megapixels. Shrink it."
HEAD = 512  # bytes, enough for the comments in a PPM's header
SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff[\xc0-\xcf\xdb-\xff]",  # an MPO too: its first picture is the photo
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF.{4}WEBP",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "GIF": rb"GIF8[79]a",
    "AVIF": rb".{4}ftyp(avi[fs]|mif1(.{4}){1,6}avif)",
    "HEIF": rb".{4}ftyp(hei[cxms]|hev[cxms]|m[is]f1)",  # videos have other brands
    "PPM": rb"P[2356]((\s|#[^\n]*\n)+\d+){3}\s",
}
SIGNATURE = re.compile(
    b"|".join(b"(?P<%s>%s)" % (name.encode(), start) for name, start in SIGNATURES.items()),
    re.DOTALL,
)
READERS = {
    "JPEG": "PIL.JpegImagePlugin:JpegImageFile",
    "PNG": "PIL.PngImagePlugin:PngImageFile",
    "TIFF": "PIL.TiffImagePlugin:TiffImageFile",
    "WEBP": "PIL.WebPImagePlugin:WebPImageFile",
    "BMP": "PIL.BmpImagePlugin:BmpImageFile",
    "GIF": "PIL.GifImagePlugin:GifImageFile",
    "AVIF": "PIL.AvifImagePlugin:AvifImageFile",
    "HEIF": "pillow_heif:HeifImageFile",
    "PPM": "PIL.PpmImagePlugin:PpmImageFile",
}
_lifting = Lock()


def photo_format(file: Path) -> str:
    """The name of the format whose signature a file starts with, or ""."""
    with file.open("rb", buffering=0) as stream:
        found = SIGNATURE.match(stream.read(HEAD))
    return str(found.lastgroup) if found else ""


@contextmanager
def _without_pillows_limit() -> Iterator[None]:
    """For the moment that a JPEG's header takes. Phones exceed it, and `check_size` has ours."""
    with _lifting:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def open_photo(file: Path) -> ImageFile:
    """Open a photo as `Image.open` does: for its size and EXIF, with nothing decoded yet.

    `Image.open` knows no HEIC, and warns from 90 megapixels, unless that is changed for the whole
    process. Like Pillow's readers, this raises SyntaxError for a file of another format.
    """
    if not (name := photo_format(file)):
        raise SyntaxError("not a photo")
    reader = pkgutil.resolve_name(READERS[name])
    with _without_pillows_limit() if name == "JPEG" else nullcontext():
        image: ImageFile = reader(file)
    return image


def check_size(file: Path, width: int, height: int) -> None:
    """Refuse a photo that is too large, before any of it is decoded."""
    if width * height > MAX_PIXELS:
        raise InputError(f"{file}: {TOO_LARGE}")
