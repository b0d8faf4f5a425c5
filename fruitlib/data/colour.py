"""From a photo's own colours and transparency to the sRGB that a viewer shows."""

import io
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageCms
from PIL.ImageFile import ImageFile

# Code points of ITU-T H.273, by which a HEIC or AVIF names its colours in place of a profile.
BT709, UNSPECIFIED, LINEAR, PQ = 1, 2, 8, 16
EXACT = ImageCms.Flags.NOOPTIMIZE  # LittleCMS's shortcut for grey is nine levels off in the shadows


def embedded_profile(image: ImageFile) -> bytes:
    """The ICC profile that describes an opened photo's colours, or none: b""."""
    if profile := image.info.get("icc_profile"):
        return bytes(profile)
    codes = image.info.get("nclx_profile")
    if image.format == "AVIF":  # Pillow does not hand over its code points
        import pillow_heif

        codes = pillow_heif.open_heif(image.filename).info.get("nclx_profile")
    if not codes:
        return b""
    primaries, transfer = codes["color_primaries"], codes["transfer_characteristics"]
    if primaries == UNSPECIFIED or (primaries == BT709 and transfer not in (LINEAR, PQ)):
        return b""
    colours = ("white", "red", "green", "blue")
    points = [(codes[f"color_primary_{c}_x"], codes[f"color_primary_{c}_y"], 1) for c in colours]
    return _rgb_profile(*points, transfer=transfer)


@lru_cache(maxsize=16)
def _rgb_profile(white: tuple[float, ...], *primaries: tuple[float, ...], transfer: int) -> bytes:
    from imagecodecs import cms_profile

    light = _to_light(np.linspace(0, 1, 1024), transfer).astype(np.float32)
    return cms_profile(
        "rgb", whitepoint=white, primaries=sum(primaries, ()), transferfunction=light
    )


def _to_light(signal: np.ndarray, transfer: int) -> np.ndarray:
    """The share of white's light for each signal from 0 to 1."""
    if transfer == LINEAR:
        return signal
    if transfer == PQ:  # SMPTE ST 2084, as in Canon's .HIF. ITU-R BT.2408 puts white at 203 cd/m².
        root = signal ** (1 / 78.84375)
        luminance = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** 6.2773946
        return np.minimum(10_000 * luminance / 203, 1)
    # The other curves, HLG among them, are made to look right on an ordinary screen.
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


@lru_cache(maxsize=16)
def srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """What turns "L", "RGB" or "CMYK" pixels into sRGB, or None if they are to stay as they are.

    They stay under a profile that is sRGB but for rounding. They also stay under one that is
    broken or made for another mode, which a viewer ignores too.
    """
    if not profile:
        return None
    srgb = ImageCms.createProfile("sRGB")
    flags = EXACT if mode == "L" else ImageCms.Flags.NONE
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB", flags=flags)
    except ImageCms.PyCMSError:
        return None
    if mode == "CMYK":
        return transform
    lattice = 17 * np.indices((16, 16, 16), np.uint8).T.reshape(64, 64, 3)
    probe = Image.fromarray(lattice).convert(mode)
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 2 else None


def to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """An 8-bit image of any mode in sRGB, without its transparency."""
    mode = {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    if transform := srgb_transform(profile, mode):
        return transform.apply(image if image.mode == mode else image.convert(mode))
    return image if image.mode == "RGB" else image.convert("RGB")


def values_to_srgb(values: np.ndarray, white: int, mode: str, profile: bytes) -> Image.Image:
    """Values from 0 to `white`, (H, W, channels), in 8-bit sRGB."""
    if white <= 255 or not srgb_transform(profile, mode):
        pixels = cv2.convertScaleAbs(values, alpha=255 / white)
        return to_srgb(Image.frombytes(mode, pixels.shape[1::-1], pixels.data), profile)
    # Pillow's transforms take 8 bits, in which a linear profile's shadows are all but lost.
    from imagecodecs import cms_profile, cms_transform

    values = np.rint(values * np.float32(65535 / white)).astype(np.uint16, order="C")
    pixels = cms_transform(
        values[..., 0] if mode == "L" else values,
        profile,
        cms_profile("srgb"),
        colorspace="gray" if mode == "L" else mode.lower(),
        outcolorspace="rgb",
        outdtype=np.uint8,
        flags=EXACT if mode == "L" else 0,
    )
    return Image.fromarray(pixels)


def on_white(colour: Image.Image, alpha: Image.Image) -> Image.Image:
    """An RGB image laid over white, as far as it is transparent."""
    layer = Image.merge("RGBA", (*colour.split(), alpha))
    return Image.alpha_composite(Image.new("RGBA", layer.size, "white"), layer).convert("RGB")
