import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from fruitlib import InputError
from fruitlib.data import find_images, read_image

PICTURE = np.zeros((32, 48, 3), np.uint8)
PICTURE[:16, :16], PICTURE[16:] = (255, 0, 0), (40, 120, 200)


def close(a, b):
    return a.shape == b.shape and np.abs(a.astype(int) - b).mean() < 6


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF", "WEBP", "HEIF"])
def test_reads_by_content_whatever_the_name(tmp_path, save, kind):
    image = read_image(save(tmp_path / "核桃 é.PNG", PICTURE, format=kind))
    assert image.dtype == np.uint8
    assert close(image, PICTURE)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize(
    ("orientation", "stored"), [(6, np.rot90(PICTURE)), (2, PICTURE[:, ::-1]), (1, PICTURE)]
)
def test_exif_orientation_is_undone(tmp_path, save, kind, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert close(read_image(save(tmp_path / "a", stored, format=kind, exif=exif)), PICTURE)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("grey", [False, True])
def test_deep_files_are_scaled(tmp_path, suffix, bits, grey):
    picture = PICTURE[..., [0, 0, 0]] if grey else PICTURE
    deep = (picture / 255 * (2**bits - 1)).round().astype(np.uint16)
    cv2.imwrite(tmp_path / f"a{suffix}", deep[..., 0] if grey else deep[..., ::-1])
    assert np.array_equal(read_image(tmp_path / f"a{suffix}"), picture)


@pytest.mark.parametrize("mode", ["P", "CMYK", "RGBA"])
def test_other_modes_become_rgb(tmp_path, mode):
    Image.fromarray(PICTURE).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / "a.tif")
    assert np.array_equal(read_image(tmp_path / "a.tif"), PICTURE)


def test_transparency_is_white(tmp_path, save):
    assert (read_image(save(tmp_path / "a.png", np.zeros((4, 4, 4), np.uint8))) == 255).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("share", [0, 0.7])
def test_a_cut_file_is_named(tmp_path, save, nut, kind, share):
    path = save(tmp_path / "cut.jpg", nut(0).image, format=kind)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"cut\.jpg: not a whole"):
        read_image(path)


def test_a_huge_photo_is_refused_from_its_header(tmp_path, save):
    png = bytearray(save(tmp_path / "a.png", PICTURE).read_bytes())
    png[16:24] = struct.pack(">II", 15_000, 14_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    with pytest.raises(InputError, match="200 megapixels"):
        read_image(tmp_path / "a.png")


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
