"""Colour profiles, against conversions worked out from the colour spaces' published numbers."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms

from fruitlib.data import read_image

SRGB = np.uint8([(200, 20, 40), (60, 160, 50), (70, 60, 200), (128, 128, 128), (6, 9, 3)])
PATCHES = SRGB[None].repeat(32, axis=0).repeat(32, axis=1)
# From sRGB's linear light to that of Display P3, and of BT.2020.
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
TO_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])
D65 = (0.3127, 0.329, 1)


def to_light(signal):
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def to_signal(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def p3_profile(**curve):
    primaries = (0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1)
    return imagecodecs.cms_profile("rgb", whitepoint=D65, primaries=primaries, **curve)


LIGHT = to_light(PATCHES / 255)
P3_LIGHT = LIGHT @ TO_P3.T
P3_PIXELS = np.rint(255 * to_signal(P3_LIGHT)).astype(np.uint8)
P3 = p3_profile(transferfunction=to_light(np.linspace(0, 1, 1024)).astype("f4"))
LINEAR_GREY = imagecodecs.cms_profile("gray", whitepoint=D65, gamma=1.0)


def error(file, expected=PATCHES):
    """The largest error at the patches' centres, where compression does no harm."""
    return np.abs(read_image(file).astype(int) - expected)[16, 16::32].max()


def cmyk_profile():
    """A press whose cyan, magenta and yellow leave no mark, and whose black prints L* = 20."""
    corners = np.indices((2, 2, 2, 2)).reshape(4, -1).T
    lab = np.uint8([(51 if black else 255, 128, 128) for *_, black in corners])
    identity = struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    ramp = bytes(range(256))
    table = b"mft1\0\0\0\0\4\3\2\0" + identity + 4 * ramp + lab.tobytes() + 3 * ramp
    header = struct.pack(">I", 144 + len(table)) + bytes(4) + b"\2\x10\0\0prtrCMYKLab "
    header = (header + bytes(12) + b"acsp").ljust(128, b"\0")
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
def test_display_p3_becomes_srgb(tmp_path, kind):
    image = Image.fromarray(P3_PIXELS)
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(tmp_path / "a", icc_profile=P3, quality=95)
    else:
        image.save(
            tmp_path / "a", kind, icc_profile=P3, **{} if kind == "TIFF" else {"quality": 95}
        )
    assert np.abs(P3_PIXELS.astype(int) - PATCHES).max() > 25
    assert error(tmp_path / "a") <= 4


@pytest.mark.parametrize("mode", ["P", "RGBA"])
def test_a_profile_applies_to_a_palette_and_beneath_alpha(tmp_path, mode):
    image = Image.fromarray(P3_PIXELS).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(tmp_path / "a.png", icc_profile=P3)
    assert error(tmp_path / "a.png") <= 2


def test_a_heics_code_points_name_its_colours(tmp_path):
    codes = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6}
    heic = pillow_heif.from_pillow(Image.fromarray(P3_PIXELS))
    heic.save(tmp_path / "a", quality=95, full_range_flag=1, **codes)
    assert error(tmp_path / "a") <= 4


def to_pq(light):
    power = (light * 203 / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


@pytest.mark.parametrize(
    ("primaries", "transfer", "signal", "tolerance"),
    [
        (1, 13, PATCHES / 255, 2),
        (2, 2, PATCHES / 255, 2),
        (12, 13, to_signal(P3_LIGHT), 3),
        (9, 16, to_pq(LIGHT @ TO_2020.T), 12),  # in 8 bits, PQ is coarse for pure colours
    ],
    ids=["sRGB", "unspecified", "Display P3", "BT.2020 PQ"],
)
def test_an_avifs_code_points_name_its_colours(tmp_path, primaries, transfer, signal, tolerance):
    values = np.rint(1023 * signal).astype(np.uint16)
    codes = {"primaries": primaries, "transfer": transfer, "matrix": 6}
    avif = imagecodecs.avif_encode(values, level=99, bitspersample=10, speed=10, **codes)
    (tmp_path / "a").write_bytes(avif)
    assert error(tmp_path / "a") <= tolerance
    assert np.abs(read_image(tmp_path / "a")[16, 112].astype(int) - 128).max() <= 2


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("grey", [False, True])
def test_a_deep_linear_photo_keeps_its_shadows(tmp_path, kind, grey):
    light, profile = (LIGHT[..., 0], LINEAR_GREY) if grey else (P3_LIGHT, p3_profile(gamma=1.0))
    values = np.rint(65535 * light).astype(np.uint16)
    if kind == "TIFF":
        tifffile.imwrite(tmp_path / "a", values, iccprofile=profile)
    else:
        png, chunk = imagecodecs.png_encode(values), b"iCCPa\0\0" + zlib.compress(profile)
        chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        (tmp_path / "a").write_bytes(png[:33] + chunk + png[33:])
    assert error(tmp_path / "a", PATCHES[..., :1] if grey else PATCHES) <= 1


def test_a_dim_deep_photo_with_a_profile_is_not_taken_for_14_bits(tmp_path):
    values = np.full((32, 32), round(65535 * to_light(128 / 255).item()), np.uint16)
    tifffile.imwrite(tmp_path / "a", values, iccprofile=LINEAR_GREY)
    assert error(tmp_path / "a", 128) <= 1


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("level", [3, 55])
def test_a_grey_profile(tmp_path, kind, level):
    Image.new("L", (32, 32), level).save(tmp_path / "a", kind, icc_profile=LINEAR_GREY)
    assert error(tmp_path / "a", 255 * to_signal(level / 255)) <= 1


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "deep TIFF"])
def test_a_cmyk_profile(tmp_path, kind):
    inks = np.uint8([[(255, 0, 255, 0), (0, 0, 0, 255)]]).repeat(32, axis=0).repeat(32, axis=1)
    if kind == "deep TIFF":
        deep = 257 * inks.astype(np.uint16)
        tifffile.imwrite(tmp_path / "a", deep, photometric="separated", iccprofile=cmyk_profile())
    else:
        image = Image.frombytes("CMYK", (64, 32), inks.tobytes())
        image.save(tmp_path / "a", kind, icc_profile=cmyk_profile())
    paper, black = read_image(tmp_path / "a")[16, 16::32]
    assert paper.min() >= 253  # green, without the profile
    assert black.max() <= 50


@pytest.mark.parametrize(
    "profile",
    [
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        b"",
        b"junk",
        P3[:200],
        LINEAR_GREY,
        cmyk_profile(),
    ],
    ids=["sRGB", "none", "junk", "cut", "for grey", "for CMYK"],
)
def test_srgb_and_unusable_profiles_leave_every_pixel(tmp_path, profile):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(noise).save(file, "JPEG", icc_profile=profile)
    (tmp_path / "a").write_bytes(file.getvalue())
    assert np.array_equal(read_image(tmp_path / "a"), Image.open(file))
