"""The grid of TIFF variants, as tifffile writes them, against the picture worked out by hand."""

from itertools import product

import numpy as np
import pytest
import tifffile
from PIL import Image

from fruitlib import InputError
from fruitlib.data import read_image
from fruitlib.data.images import Photo, is_photo

CHANNELS = {"minisblack": 1, "miniswhite": 1, "palette": 1, "rgb": 3, "separated": 4}
EXTRAS = [[], ["unassalpha"], ["assocalpha"], ["unspecified"], ["unspecified", "unassalpha"]]
# From the stored rows and columns to the upright picture, by TIFF 6.0's words for each value.
UPRIGHT = {
    1: lambda stored: stored,
    2: np.fliplr,
    3: lambda stored: np.rot90(stored, 2),
    4: np.flipud,
    5: lambda stored: stored.swapaxes(0, 1),
    6: lambda stored: np.rot90(stored, -1),
    7: lambda stored: np.rot90(stored, 2).swapaxes(0, 1),
    8: np.rot90,
}
PICTURE = np.zeros((32, 48, 3), np.uint8)
PICTURE[:16, :16], PICTURE[16:] = (255, 0, 0), (40, 120, 200)


def specimen(photometric, bits, extras, rng):
    """Stored values, a palette if one is needed, and the RGB from 0 to 255 that they show."""
    full, channels = 2**bits - 1, CHANNELS[photometric]
    values = rng.integers(0, full + 1, (19, 37, channels + len(extras)))
    colour = values[..., :channels] / full
    opacity = values[..., -1:] / full if extras and extras[-1] != "unspecified" else 1
    if "assocalpha" in extras:
        values[..., :channels] = np.rint(full * colour * opacity)
        colour = values[..., :channels] / np.maximum(values[..., -1:], 1)
    palette = None
    if photometric == "palette":
        palette = rng.integers(0, 2**16, (3, 2 ** max(bits, 8))).astype(np.uint16)
        colour = palette.T[values[..., 0]] / 65535
    elif photometric == "miniswhite":
        colour = 1 - colour
    elif photometric == "separated":
        colour = (1 - colour[..., :3]) * (1 - colour[..., 3:])
    shown = 255 * (colour * opacity + 1 - opacity)
    return values.astype("u2" if bits > 8 else "u1"), palette, shown


def check(file, photometric, bits, extras, planes, orientation, seed, **layout):
    values, palette, shown = specimen(photometric, bits, extras, np.random.default_rng(seed))
    if values.shape[2] == 1:
        values, planes = values[..., 0], None
    tifffile.imwrite(
        file,
        np.moveaxis(values, -1, 0) if planes == "separate" else values,
        photometric=photometric,
        bitspersample=bits,
        extrasamples=extras,
        planarconfig=planes,
        colormap=palette,
        extratags=[(274, "H", 1, orientation)],
        **layout,
    )
    expected, pixels = UPRIGHT[orientation](shown), read_image(file)
    assert pixels.shape[:2] == expected.shape[:2]
    assert np.abs(pixels - expected).max() < 2, (extras, planes, orientation, layout)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("photometric", CHANNELS)
def test_every_mix_of_samples_planes_and_compression(tmp_path, photometric, bits):
    extras = EXTRAS if photometric != "palette" else [[]]
    compressions = [None, "lzw", "zlib", "packbits", "zstd"]
    grid = product(extras, ["contig", "separate"], compressions, [None, (16, 16)], "<>")
    rng = np.random.default_rng(0)
    for seed, (extra, planes, compression, tile, byteorder) in enumerate(grid):
        layout = {
            "compression": compression,
            "predictor": compression in ("lzw", "zlib") and bool(rng.integers(2)),
            "tile": tile,
            "rowsperstrip": 7,
            "byteorder": byteorder,
            "bigtiff": bool(rng.integers(2)),
        }
        orientation = int(rng.integers(1, 9))
        check(tmp_path / "a.tif", photometric, bits, extra, planes, orientation, seed, **layout)


@pytest.mark.parametrize("bits", [1, 2, 4, 10, 12, 14])
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite", "rgb"])
def test_every_packed_depth(tmp_path, photometric, bits):
    grid = product(EXTRAS[:3], ["contig", "separate"], UPRIGHT)
    for seed, (extras, planes, orientation) in enumerate(grid):
        check(tmp_path / "a.tif", photometric, bits, extras, planes, orientation, seed)


def test_a_packed_depth_is_certain_however_dark_the_photo(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((4, 4), 819, "u2"), bitspersample=12)
    assert (read_image(Photo(str(tmp_path / "a.tif"), 16)) == 51).all()


def test_signed_values_below_zero_are_black(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[-900, 0, 819, 4095]], "i2"))
    assert read_image(tmp_path / "a.tif")[0, :, 0].tolist() == [0, 0, 51, 255]


@pytest.mark.parametrize("compression", ["jpeg", "webp", "png", "jpeg2000", "lzma"])
def test_other_compressions(tmp_path, compression):
    tifffile.imwrite(tmp_path / "a.tif", PICTURE, photometric="rgb", compression=compression)
    assert np.abs(read_image(tmp_path / "a.tif").astype(int) - PICTURE).mean() < 3


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        *product(["L", "RGB", "RGBA", "YCbCr", "CMYK"], ["jpeg"]),
        *product(["1"], ["group3", "group4", "tiff_ccitt"]),
        *product(["P", "PA", "LA"], ["tiff_lzw"]),
    ],
)
def test_what_libtiff_writes(tmp_path, mode, compression):
    image = Image.fromarray(PICTURE).convert(mode)
    image.save(tmp_path / "a.tif", compression=compression)
    assert np.abs(read_image(tmp_path / "a.tif").astype(int) - image.convert("RGB")).mean() < 3


def test_a_thumbnail_before_the_photo_is_passed_over(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a") as tiff:
        tiff.write(PICTURE[::4, ::4], subfiletype=1)
        tiff.write(PICTURE)
    assert is_photo(tmp_path / "a")
    assert np.array_equal(read_image(tmp_path / "a"), PICTURE)


@pytest.mark.parametrize("marks", [{"subfiletype": 1}, {"extratags": [(50706, "B", 4, b"1400")]}])
def test_a_raw_files_preview_is_not_the_photo(tmp_path, marks):
    with tifffile.TiffWriter(tmp_path / "a") as tiff:
        tiff.write(PICTURE, subifds=1, **marks)
        tiff.write(np.zeros((64, 96), "u2"))
    assert not is_photo(tmp_path / "a")
    with pytest.raises(InputError, match="raw file"):
        read_image(tmp_path / "a")


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "u4", "i4"])
def test_values_without_a_white_are_refused(tmp_path, dtype):
    tifffile.imwrite(tmp_path / "a.tif", PICTURE.astype(dtype), photometric="rgb")
    with pytest.raises(InputError, match="no set white"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits", "jpeg"])
@pytest.mark.parametrize("tile", [None, (16, 16)])
def test_a_tiff_that_lacks_its_last_bytes_is_named(tmp_path, compression, tile):
    tifffile.imwrite(tmp_path / "a.tif", PICTURE, compression=compression, tile=tile)
    (tmp_path / "a.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:-3])
    with pytest.raises(InputError, match=r"a\.tif: not a whole"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize("lost", [1, 5, 10, 30])
def test_a_tiff_that_lacks_the_tags_at_its_end_is_named(tmp_path, save, lost):
    file = save(tmp_path / "a.tif", PICTURE, compression="tiff_lzw")
    file.write_bytes(file.read_bytes()[:-lost])
    with pytest.raises(InputError, match=r"a\.tif: not a whole"):
        read_image(file)


def test_a_cube_is_not_read_as_its_first_band(tmp_path):
    bands = np.zeros((4, 4, 30), "u2")
    tifffile.imwrite(tmp_path / "a.tif", bands, photometric="minisblack", planarconfig="contig")
    with pytest.raises(InputError, match="30 bands"):
        read_image(tmp_path / "a.tif")
