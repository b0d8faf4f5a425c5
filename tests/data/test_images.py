import io
import struct
import subprocess
import sys
import tracemalloc
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

from fruitlib import InputError
from fruitlib.data import find_images, read_image
from fruitlib.data.images import Photo, decode, is_photo

PICTURE = np.zeros((32, 48, 3), np.uint8)
PICTURE[:16, :16], PICTURE[16:] = (255, 0, 0), (40, 120, 200)
NOISE = np.random.default_rng(0).integers(0, 256, (64, 96, 3), np.uint8)
KINDS = ["JPEG", "MPO", "PNG", "BMP", "TIFF", "WEBP", "HEIF", "AVIF", "GIF", "PPM"]


def close(a, b):
    return a.shape == b.shape and np.abs(a.astype(int) - b).mean() < 6


def encoded(picture, kind, **options):
    image, file = Image.fromarray(picture), io.BytesIO()
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(file, **options)
    elif kind == "MPO":
        image.save(file, kind, save_all=True, append_images=[Image.new("RGB", (8, 8))], **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def deepened(picture, bits):
    return (picture / 255 * (2**bits - 1)).round().astype(np.uint16)


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


def png_chunk(name, content):
    body = name + content
    return struct.pack(">I", len(content)) + body + struct.pack(">I", zlib.crc32(body))


@pytest.fixture
def write(tmp_path):
    def write(content, name="a"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", ["核桃 é.PNG", "bare", "a.HIF", "a.2024", "a.dat"])
@pytest.mark.parametrize("kind", KINDS)
def test_reads_by_content_whatever_the_name(write, kind, name):
    file = write(encoded(PICTURE, kind), name)
    assert is_photo(file)
    assert read_image(file).dtype == np.uint8
    assert close(read_image(file), PICTURE)


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG", "AVIF", "TIFF"])
def test_the_first_of_several_frames_is_the_photo(write, kind):
    frames = {"save_all": True, "append_images": [Image.fromarray(255 - PICTURE)]}
    assert close(read_image(write(encoded(PICTURE, kind, **frames))), PICTURE)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", b"BMW crates, weighed on Monday\n"),
        ("a.txt", b"P1 10 20\nP2 30 40\n"),
        ("a.txt", b"P2 1 2 3\nP3 4 5 6\n"),
        ("a.txt", b"GIF files are not wanted"),
        ("a.json", b"{}"),
        ("empty", b""),
        ("a.mp4", b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom"),
        ("a.mov", b"\0\0\0\x14ftypqt  \0\0\0\0qt  "),
        ("a.cr3", b"\0\0\0\x18ftypcrx \0\0\0\1crx isom"),
        ("a.avi", b"RIFF\0\1\0\0AVI LIST"),
        ("a.mjpeg", 3 * encoded(PICTURE, "JPEG")),
        ("a.NEF", encoded(PICTURE, "TIFF")),
        ("cube.raw", np.full(999, 0x4D42, "<u2").tobytes()),
        ("cube", np.full(999, 0xD8FF, "<u2").tobytes()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_no_photos(write, name, content):
    assert not is_photo(write(content, name))


def test_a_folder_and_a_missing_file_are_no_photos(tmp_path):
    assert not is_photo(tmp_path)
    assert not is_photo(tmp_path / "gone")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_undone(write, kind, orientation):
    stored = Image.fromarray(PICTURE)
    stored.info["exif"] = exif(orientation)
    upright = np.asarray(ImageOps.exif_transpose(stored))
    file = write(encoded(PICTURE, kind, exif=exif(orientation)))
    assert close(read_image(file), upright)
    assert decode(file, 8)[1] == upright.shape[1::-1]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_exif_is_ignored(write, kind):
    assert close(read_image(write(encoded(PICTURE, kind, exif=b"Exif\0\0not a TIFF"))), PICTURE)


@pytest.mark.parametrize("place", [33, -12], ids=["before the pixels", "after them"])
def test_a_deep_png_is_turned_upright(write, place):
    png = imagecodecs.png_encode(deepened(np.rot90(PICTURE), 16).copy())
    file = write(png[:place] + png_chunk(b"eXIf", exif(6)[6:]) + png[place:])
    assert np.array_equal(read_image(file), PICTURE)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pnm"])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("grey", [False, True])
def test_deep_files_are_scaled(tmp_path, suffix, bits, grey):
    picture = PICTURE[..., [0, 0, 0]] if grey else PICTURE
    deep = deepened(picture, bits)
    cv2.imwrite(tmp_path / f"a{suffix}", deep[..., 0] if grey else deep[..., ::-1])
    pixels, _, found = decode(tmp_path / f"a{suffix}")
    assert np.array_equal(pixels, picture)
    assert found == bits


@pytest.mark.parametrize("white", [15, 255, 1000, 4095])
@pytest.mark.parametrize("magic", ["P2", "P3", "P5", "P6"])
def test_a_ppm_is_scaled_as_its_header_says(write, magic, white):
    values = np.full((4, 6, 3 if magic in ("P3", "P6") else 1), white // 5)
    text = " ".join(map(str, values.ravel())).encode() + b"\n"
    binary = values.astype(">u2" if white > 255 else "u1").tobytes()
    header = f"{magic}\n# a comment\n6 4\n{white}\n".encode()
    pixels = read_image(write(header + (text if magic in ("P2", "P3") else binary)))
    assert np.array_equal(pixels, np.full((4, 6, 3), 51))


@pytest.mark.parametrize(("bits", "alpha_bits"), [(8, 8), (16, 16), (12, 16), (12, 12)])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_png_is_laid_over_white(write, channels, bits, alpha_bits):
    colour, alpha = NOISE[..., :channels], NOISE[::-1, :, :1]
    layers = np.dstack([deepened(colour, bits), deepened(alpha, alpha_bits)])
    png = imagecodecs.png_encode(layers.astype("u1" if bits == 8 else "u2"))
    expected = 255 - (255 - colour) * (alpha / 255)
    assert np.abs(read_image(write(png)) - expected).max() <= 1


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_pngs_transparent_colour_is_white(write, channels, dtype):
    png = imagecodecs.png_encode(np.zeros((4, 4, channels), dtype))
    file = write(png[:33] + png_chunk(b"tRNS", bytes(2 * channels)) + png[33:])
    assert (read_image(file) == 255).all()


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF", "TIFF", "HEIF", "AVIF"])
def test_transparency_is_white(write, kind):
    assert (read_image(write(encoded(np.zeros((16, 16, 4), np.uint8), kind))) == 255).all()


@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("mode", ["RGB;16", "I;16"])
def test_a_deep_heic_keeps_its_own_scale(tmp_path, monkeypatch, mode, bits):
    monkeypatch.setattr(pillow_heif.options, "SAVE_HDR_TO_12_BIT", bits == 12)
    dim = PICTURE // 5 if mode == "RGB;16" else PICTURE[..., :1] // 5
    pillow_heif.from_bytes(mode, (48, 32), deepened(dim, 16).tobytes()).save(tmp_path / "a")
    assert pillow_heif.open_heif(tmp_path / "a").info["bit_depth"] == bits
    assert close(read_image(Photo(str(tmp_path / "a"), 12)), np.broadcast_to(dim, PICTURE.shape))


@pytest.mark.parametrize("mode", ["1", "L", "P", "CMYK", "RGBA", "YCbCr", "LAB"])
def test_other_modes_become_rgb(tmp_path, mode):
    image = Image.fromarray(PICTURE).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(tmp_path / "a.tif", compression="tiff_lzw", exif=exif(6))
    assert close(read_image(tmp_path / "a.tif"), np.rot90(image.convert("RGB"), -1))


WHOLE = {
    **{kind: encoded(NOISE, kind) for kind in KINDS},
    **{name: encoded(NOISE, "TIFF", compression=name) for name in ("tiff_lzw", "jpeg")},
    **{
        f"deep {end}": cv2.imencode(end, deepened(NOISE, 16))[1] for end in (".png", ".tif", ".ppm")
    },
}


@pytest.mark.parametrize("kind", WHOLE)
@pytest.mark.parametrize("share", [0, 0.002, 0.02, 0.5, 0.8])
def test_a_cut_file_is_named(write, kind, share):
    content = bytes(WHOLE[kind])
    file = write(content[: int(share * len(content))], "cut.jpg")
    assert is_photo(file)
    with pytest.raises(InputError, match=r"cut\.jpg: not a whole"):
        read_image(file)


def huge(kind, width, height):
    """A small file whose header promises a large picture."""
    content = bytearray(encoded(PICTURE, kind))
    if kind == "PNG":
        content[8:33] = png_chunk(b"IHDR", struct.pack(">II", width, height) + content[24:29])
    elif kind == "JPEG":
        struct.pack_into(">HH", content, content.index(b"\xff\xc0") + 5, height, width)
    elif kind == "TIFF":
        tags = tifffile.TiffFile(io.BytesIO(content)).pages.first.tags
        struct.pack_into("<I", content, tags["ImageWidth"].valueoffset, width)
        struct.pack_into("<I", content, tags["ImageLength"].valueoffset, height)
    elif kind == "BMP":
        struct.pack_into("<II", content, 18, width, height)
    elif kind == "GIF":
        struct.pack_into("<HH", content, 6, width, height)
    return content


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "BMP", "GIF"])
def test_a_huge_photo_is_refused_from_its_header(write, kind):
    with pytest.raises(InputError, match="200 megapixels"):
        read_image(write(huge(kind, 15_000, 14_000)))


def test_a_phones_200_megapixels_open_without_a_warning(write):
    limit = Image.MAX_IMAGE_PIXELS
    pixels, size, _ = decode(write(huge("JPEG", 16_320, 12_240)), 640)
    assert limit == Image.MAX_IMAGE_PIXELS
    assert (pixels.shape, size) == ((1530, 2040, 3), (16_320, 12_240))


def test_a_large_deep_photo_needs_little_more_memory_than_its_pixels(tmp_path):
    stored = np.full((3000, 3000, 4), 40_000, np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
    tracemalloc.start()
    pixels = read_image(tmp_path / "a.tif")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * (stored.nbytes + pixels.nbytes)


def test_reading_changes_no_setting_of_pillows(write):
    code = """
import sys, warnings, cv2
from PIL import Image
before = Image.MAX_IMAGE_PIXELS, list(warnings.filters)
from fruitlib.data.images import read_image
read_image(sys.argv[1])
assert (Image.MAX_IMAGE_PIXELS, warnings.filters) == before
assert "HEIF" not in Image.OPEN
assert not {"tifffile", "imagecodecs"} & set(sys.modules)
"""
    file = write(encoded(PICTURE, "HEIF"))
    assert subprocess.run([sys.executable, "-c", code, file]).returncode == 0


def test_clutter_is_not_a_photo(tmp_path):
    for name in [
        "a/x.JPG",
        "a/._x.jpg",
        "a/Thumbs.db",
        "__MACOSX/x.jpg",
        ".ipynb_checkpoints/x.png",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(find_images(tmp_path)) == [tmp_path / "a/x.JPG"]
