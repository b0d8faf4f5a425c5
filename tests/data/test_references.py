import numpy as np
import pytest

from fruitlib import InputError
from fruitlib.data import load
from fruitlib.data.envi_files import find_cubes, header_file, reference_file

TILE = np.random.default_rng(0).normal(3000, 30, (20, 20, 3)).astype("u2")
FRUIT = np.pad(TILE[:8, :8] // 2, [(6, 6), (6, 6), (0, 0)], constant_values=200)


@pytest.fixture
def put(tmp_path, envi):
    def write(*names, values=TILE, **fields):
        headers = [envi(tmp_path / f"{name}.hdr", values, **fields) for name in names]
        return headers[0]

    return write


def scans(folder):
    return [file.stem for file in find_cubes(folder)]


@pytest.mark.parametrize(
    "pattern",
    [
        "{}", "{}2", "{}_2024-05-01", "20240501_{}", "{}_ref_001", "{} Reference (1)", "pear01_{}",
        "{}_pear01", "pear01-{}ref", "{}Reference", "ref_{}", "{}_10ms", "{} - Copy", "{}_monday",
        "{}_tile_lab3", "{}_day2_after",
    ],
)  # fmt: skip
@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_references_are_never_scans(tmp_path, put, pattern, case):
    white, dark = (put(pattern.format(case(shade))) for shade in ("white", "dark"))
    scan = put("pear01", values=FRUIT)
    assert scans(tmp_path) == ["pear01"]
    assert [reference_file(scan, shade) for shade in ("white", "dark")] == [white, dark]


@pytest.mark.parametrize(
    "names",
    [
        ["white_peach_01", "dark_cherry3", "blackberry", "whitefly_damage", "white_reflectance"],
        ["white_peach_01", "peach_01"],
        ["white_grape_1", "dark_grape_1"],
        ["white_01", "white_02", "dark3"],
    ],
)
def test_fruit_that_is_named_after_a_shade_stays_a_scan(tmp_path, put, names):
    scan = put(*names, values=FRUIT)
    white, dark = put("white"), put("dark")
    assert scans(tmp_path) == sorted(names)
    assert [reference_file(scan, shade) for shade in ("white", "dark")] == [white, dark]


def test_a_plain_patch_of_such_fruit_stays_a_scan(tmp_path, put):
    put("white_peach_01", "dark_cherry3", "white_07", "WHITEREF_white_07")
    own = put("dark_cherry3_white")
    assert scans(tmp_path) == ["dark_cherry3", "white_07", "white_peach_01"]
    assert reference_file(tmp_path / "dark_cherry3.hdr", "white") == own
    assert reference_file(tmp_path / "white_peach_01.hdr", "white") is None


def test_a_whites_own_dark_is_no_scan_and_no_white(tmp_path, put):
    scan = put("a", "WHITEDARKREF_a", "whitedark_2")
    assert scans(tmp_path) == ["a"]
    assert [reference_file(scan, shade) for shade in ("white", "dark")] == [None, None]


def test_a_reference_can_be_named_by_its_capture_folder(tmp_path, put):
    white = put("white_2024-05-01/capture/white_2024-05-01")
    assert header_file(tmp_path / "white_2024-05-01") == white


def test_the_nearest_folder_wins(put):
    near = put("sound/white2", "white1")
    assert reference_file(put("sound/a"), "white") == near


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("pear_20240507", {}),
        ("2024-05-09/pear", {}),
        ("pear_2024-05-01", {"acquisition time": "2024-05-08T23:59:00.5Z"}),
        ("pear", {"acquisition date": "DATE(yyyy-mm-dd): 2024-05-08"}),
    ],
)
def test_the_nearest_day_wins(put, name, fields):
    near = put("white_2024-05-08", "white_2024-05-01", "white_2024-05-11")
    assert reference_file(put(name, **fields), "white") == near


def test_the_nearest_hour_wins(put):
    day = {"acquisition date": "DATE(yyyy-mm-dd): 2024-05-08"}
    put("white1", **day, Start_Time="UTC TIME: 09:00:00")
    near = put("white2", **day, Start_Time="UTC TIME: 14:00:00")
    assert reference_file(put("pear_2024-05-08_13-10-00"), "white") == near


@pytest.mark.parametrize(
    "names",
    [
        ["pear_2", "white1", "white2"],
        ["pear", "white_2024-05-01", "white_2024-05-03"],
        ["pear_2024-05-02", "white_2024-05-01", "white_2024-05-03"],
        ["pear_2024-05-01", "white_2024-05-01", "white"],
    ],
)
def test_an_open_choice_is_refused(put, names):
    with pytest.raises(InputError, match=r"several white references.*WHITEREF_pear"):
        reference_file(put(*names), "white")


def test_a_data_set_pairs_each_scan_with_its_days_references(tmp_path, put):
    for day, label in enumerate(["bruised", "sound"], 1):
        put(f"white_2024-05-0{day}", f"dark_2024-05-0{day}")
        put(f"{label}/white_peach_2024050{day}", values=FRUIT + day)
    table = load(tmp_path, cubes=True).table
    assert list(table.label) == ["bruised", "sound"]
    for shade in ("white", "dark"):
        assert list(table[shade]) == [str(tmp_path / f"{shade}_2024-05-0{n}.hdr") for n in (1, 2)]
