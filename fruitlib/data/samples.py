"""Photos that Pillow cannot hold, as arrays of the stored samples: TIFFs, and those of 16 bits."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.ImageFile import ImageFile

from fruitlib.data.colour import embedded_profile, on_white, values_to_srgb


@dataclass
class Samples:
    """A photo's stored values, and what they mean."""

    colour: np.ndarray  # (H, W, channels)
    mode: str  # "L", "RGB" or "CMYK"
    white: int  # full scale, or 0 where 16 bits may hold a camera's 10, 12 or 14
    alpha: np.ndarray | None = None  # (H, W)
    opaque: int = 0  # the alpha's full scale, or 0 likewise
    premultiplied: bool = False
    white_is_zero: bool = False
    profile: bytes = b""

    def srgb(self, rows: slice) -> Image.Image:
        """Some rows as a viewer shows them."""
        values = self.colour[rows].clip(0, self.white)
        opacity = None if self.alpha is None else self.alpha[rows] / np.float32(self.opaque)
        if opacity is not None and self.premultiplied:
            values = np.minimum(values / np.maximum(opacity, 1e-6)[..., None], self.white)
        if self.white_is_zero:
            values = np.subtract(self.white, values, dtype=np.float32)
        image = values_to_srgb(values, self.white, self.mode, self.profile)
        if opacity is None:
            return image
        return on_white(image, Image.fromarray(cv2.convertScaleAbs(opacity, alpha=255)))


def bits_used(values: np.ndarray) -> int:
    """The smallest of 10, 12, 14 and 16 bits that holds some 16-bit values."""
    largest = int(values.max())
    return next(bits for bits in (10, 12, 14, 16) if largest < 2**bits)


def is_deep(image: ImageFile) -> bool:
    """Whether an opened photo has more than 8 bits, which `read_deep` keeps."""
    if image.format == "PNG":
        return ";16" in str(image.tile[0].args)
    if image.format == "PPM":
        return ppm_white(image) > 255
    return image.mode == "I;16"


def read_deep(file: Path, image: ImageFile) -> Samples:
    """A 16-bit PNG or PPM, or a deep grey HEIC.

    Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit values nearly black.
    """
    values: np.ndarray | None
    if image.format == "PNG":
        from imagecodecs import png_decode

        values, white = png_decode(file.read_bytes()), 0
    elif image.format == "PPM":
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB
        values = cv2.imdecode(np.fromfile(file, np.uint8), flags)
        white = ppm_white(image) if ppm_white(image) < 65535 else 0
    else:
        values, white = np.asarray(image), 65535
    if values is None:
        raise OSError("undecodable")
    values = np.atleast_3d(values)
    mode = "RGB" if values.shape[2] >= 3 else "L"
    colour = values[..., : len(mode)]
    alpha = values[..., -1] if values.shape[2] > len(mode) else None
    return Samples(colour, mode, white, alpha, profile=embedded_profile(image))


def ppm_white(image: ImageFile) -> int:
    """The header's largest value, which Pillow keeps only in its decoder's arguments."""
    arguments = image.tile[0].args
    if isinstance(arguments, tuple):
        return int(arguments[-1])
    return 65535 if arguments == "I;16B" else 255
