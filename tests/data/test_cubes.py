import gzip

import numpy as np
import pytest

from fruitlib import InputError
from fruitlib.data import load, read_cube
from fruitlib.data.envi_files import reference_file, scan_files

VALUES = np.arange(60, dtype="<u2").reshape(4, 5, 3)


@pytest.mark.parametrize("interleave", ["bil", "Bil", "BIP", "bsq"])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["u1", "i2", "i4", "f4", "f8", "u2", "u4", "i8", "u8"])
def test_gives_the_stored_values(tmp_path, envi, interleave, order, kind):
    cube = read_cube(
        envi(tmp_path / "a.hdr", VALUES.astype(order + kind), interleave, header_offset=7)
    )
    assert isinstance(cube.data, np.memmap)
    assert np.array_equal(cube.data, VALUES)
    assert cube.wavelengths is None


@pytest.mark.parametrize(
    ("units", "listed", "expected"),
    [
        ("nm", "{400, 500,\n\n600, }", [400, 500, 600]),
        ("µm", "{0.4, 0.5, 0.6}", [400, 500, 600]),
        ("Micrometers", "{\n; a comment\n0.6, 0.5, 0.4}", [600, 500, 400]),
        (None, "{400, 500, 600}", [400, 500, 600]),
        ("Wavenumber", "{25000, 20000, 10000}", [400, 500, 1000]),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_headers_as_software_writes_them(tmp_path, envi, units, listed, expected, encoding):
    header = envi(
        tmp_path / "a.hdr", VALUES, byte_order=None, Wavelength_Units=units, Wavelength=listed
    )
    header.write_text(header.read_text("utf-8"), encoding, newline="\r\n")
    assert read_cube(header).wavelengths == pytest.approx(expected)
    assert np.array_equal(read_cube(header).data, VALUES)


def test_header_data_file_and_capture_folder_are_one_cube(tmp_path, envi):
    header = envi(tmp_path / "s/capture/s.1.hdr", VALUES)
    for other in ("capture/WHITEREF_s.1", "capture/DARKREF_s.1", "results/REFLECTANCE_s"):
        envi(tmp_path / f"s/{other}.hdr", 0 * VALUES)
    for path in (header, header.with_suffix(".raw"), header.parent, tmp_path / "s"):
        assert np.array_equal(read_cube(path).data, VALUES)
    assert reference_file(header, "dark").name == "DARKREF_s.1.hdr"


def test_a_scan_never_borrows_another_scans_reference(tmp_path, envi):
    for name in ("a", "b", "WHITEREF_a", "DARKREF_a", "../../../dark"):
        envi(tmp_path / f"class/s/capture/{name}.hdr", VALUES)
    assert reference_file(tmp_path / "class/s/capture/b.hdr", "white") is None
    assert reference_file(tmp_path / "class/s/capture/b.hdr", "dark") == tmp_path / "dark.hdr"


def test_the_named_data_file_is_the_one_read(tmp_path, envi):
    header = envi(tmp_path / "a.hdr", VALUES, "bip")
    (VALUES + 1).tofile(tmp_path / "a.dat")
    assert np.array_equal(read_cube(tmp_path / "a.dat").data, VALUES + 1)
    with pytest.raises(InputError, match="several data files"):
        read_cube(header).data.sum()


def test_gzip(tmp_path, envi):
    header = envi(tmp_path / "a.hdr", VALUES, file_compression=1)
    raw = header.with_suffix(".raw")
    stored = raw.read_bytes()
    raw.write_bytes(gzip.compress(stored))
    assert np.array_equal(read_cube(header).data, VALUES)
    raw.write_bytes(gzip.compress(stored * 2))
    with pytest.raises(InputError, match="more than its header's 120 bytes"):
        read_cube(header)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"interleave": "bis"}, "interleave 'bis'"),
        ({"lines": 5}, "holds 120 bytes, but its header describes 150"),
        ({"data_type": 1}, "holds 120 bytes, but its header describes 60"),
        ({"bands": None}, "lacks 'bands'"),
        ({"data_type": 6}, "not a type of real number"),
        ({"wavelength": "{1, 2}"}, "2 values for 3 bands"),
        ({"wavelength": "{1, 2"}, "not a whole ENVI header"),
        ({"description": "x" * 10**7}, "over 10 MB"),
    ],
)
def test_refusals(tmp_path, envi, fields, message):
    with pytest.raises(InputError, match=message):
        read_cube(envi(tmp_path / "a.hdr", VALUES, **fields))


def test_one_fruit_scanned_for_each_class_is_one_group(tmp_path, envi):
    for number, name in enumerate(["old/p1", "old/p2", "sound/p1/capture/x", "sound/p2", "white"]):
        envi(tmp_path / f"{name}.hdr", VALUES + number)
    data = load(tmp_path, cubes=True)
    assert list(data.table.group) == ["p1", "p2", "p1", "p2"]
    before = data.digest()
    envi(tmp_path / "white.hdr", VALUES)
    assert load(tmp_path, cubes=True).digest() != before


@pytest.mark.parametrize(
    ("name", "shape", "index", "value", "mean"),
    [
        *[
            (f"gdal/envi_rgbsmall_{i}", (49, 50, 3), (24, 25, 1), 124, 61.0186)
            for i in ("bil", "bip", "bsq")
        ],
        ("gdal/uint16_envi_bigendian", (20, 20, 1), (10, 10, 0), 115, 126.765),
        ("gdal/aea_compressed", (3, 434, 1), (1, 217, 0), 165, 150.535),
        ("gdal/envistat", (2, 2, 6), (1, 1, 3), 48, 48),
        ("napari-hippo/image", (38, 23, 450), (19, 11, 225), 16686, 16566.9),
        ("hylite/Radiometric_8x2_1x1", (1, 384, 363), (0, 192, 181), 0.00241588, 0.106692),
        ("../maize/img/4-22-22_right_same_B73_top_00", (31, 43, 580), (15, 21, 290), 2478, 601.544),
    ],
)
def test_files_from_other_software(mirror, name, shape, index, value, mean):
    data = read_cube(mirror / "envi" / f"{name}.hdr").data
    assert data.shape == shape
    assert [data[index], data.mean(dtype=float)] == pytest.approx([value, mean], rel=1e-5)


@pytest.mark.parametrize(
    ("name", "shape", "ends"),
    [
        ("hsicube/house_uint16_rad", (120, 192, 128), [456, 824.89]),
        ("openspectra/cup95_eff_fixed_offset_1k", (350, 400, 50), [1990.8, 2479]),
    ],
)
def test_headers_from_other_software(mirror, name, shape, ends):
    cube = read_cube(mirror / "envi" / f"{name}.hdr")
    assert (cube.shape, list(cube.wavelengths[[0, -1]])) == (shape, pytest.approx(ends))
    with pytest.raises(InputError, match="no data file"):
        cube.data.sum()


def test_a_whites_files_include_its_own_dark(tmp_path, envi):
    for name in ("a", "WHITEREF_a", "WHITEDARKREF_a"):
        envi(tmp_path / f"{name}.hdr", VALUES)
    assert [file.name for file in scan_files(tmp_path / "a.hdr")] == ["a.hdr", "a.raw"]
    stems = [file.stem for file in scan_files(tmp_path / "WHITEREF_a.hdr")]
    assert stems == 2 * ["WHITEREF_a"] + 2 * ["WHITEDARKREF_a"]
