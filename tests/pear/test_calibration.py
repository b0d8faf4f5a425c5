from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA

from fruitlib import InputError
from fruitlib.commands.check import check
from fruitlib.data import load, read_cube
from fruitlib.data.cubes import as_cube
from fruitlib.pear import needs, principal_images, reflectance
from fruitlib.pear.correction import Corrected
from fruitlib.pear.fruit import Bands
from fruitlib.pear.inspector import Inspector
from fruitlib.simulate.pear import scan


def flat(value, kind="u2"):
    return np.full((3, 5, 4), value, kind)


def listed(values):
    return "{" + ", ".join(map(str, np.broadcast_to(values, 4))) + "}"


@pytest.fixture
def capture(tmp_path, envi):
    """Writes a scan and its references. Each is a value, or a value and its header's fields."""

    def write(raw, white=3100, dark=100, whitedark=None):
        cubes = {"a": raw, "WHITEREF_a": white, "DARKREF_a": dark, "WHITEDARKREF_a": whitedark}
        for name, cube in cubes.items():
            values, fields = cube if isinstance(cube, tuple) else (cube, {})
            if values is not None:
                values = values if np.ndim(values) else flat(values)
                envi(tmp_path / f"a/capture/{name}.hdr", values, **fields)
        return tmp_path / "a"

    return write


@pytest.mark.parametrize(
    ("long", "short"),
    [
        ({"tint": 20}, {"tint": "10.000000"}),
        ({"tint1": "5,0"}, {"tint1": "2,5"}),
        ({"shutter": 8, "gain": 3}, {"shutter": 4, "gain": 3}),
        ({"shutter": 8, "gain": 6.0206}, {"shutter": 8, "gain": 0}),
        ({";Exposure (ms)": 7}, {";Exposure (ms)": 3.5}),
        ({"exposure time": "2e-2"}, {"exposure time": "1e-2"}),
        tuple({"description": f"{{\nIntegration time = {n}\nBinning = 2}}"} for n in (6000, 3000)),
    ],
)
def test_a_white_is_scaled_to_the_scans_exposure(capture, long, short):
    assert reflectance(capture((2500, long), (3100, short), (100, long))) == pytest.approx(0.4)


@pytest.mark.parametrize("white", [{}, {"tint": 0}, {"tint": "auto"}, {"tint": 20}])
def test_an_unknown_exposure_is_the_scans(capture, white):
    assert reflectance(capture((1300, {"tint": 20}), (3100, white))) == pytest.approx(0.4)


def test_each_of_two_sensors_has_its_exposure(capture):
    fields = {"vimg1": "{1, 1}", "vimg2": "{2, 4}", "tint1": 10}
    path = capture((1300, fields | {"tint2": 8}), (3100, fields | {"tint2": 2}))
    assert reflectance(path)[0, 0] == pytest.approx([0.4, 0.1, 0.1, 0.1])


def test_radiance_is_not_scaled_by_exposure_again(capture):
    headwall = {"description": "{HEADWALL Hyperspec III,RADIANCE}"}
    path = capture((1300, headwall | {"tint": 20}), (3100, headwall | {"tint": 10}))
    assert reflectance(path) == pytest.approx(0.4)
    long, short = ({"tint": t, "data_gain_values": listed(1 / t)} for t in (20, 10))
    assert reflectance(capture((2400, long), (3000, short), (0, long))) == pytest.approx(0.4)


def test_a_white_loses_its_own_dark(capture):
    path = capture(1400, 3500, 200, whitedark=500)
    assert reflectance(path) == pytest.approx(0.4)
    named = (read_cube(path / f"capture/{name}a.hdr") for name in ("", "WHITEREF_", "DARKREF_"))
    assert reflectance(*named) == pytest.approx(0.4)


def test_each_exposure_takes_its_own_dark(tmp_path, envi):
    cubes = {"a": (2600, 20), "white_10ms": (3150, 10), "dark_10ms": (150, 10)}
    for name, (value, tint) in (cubes | {"dark_20ms": (200, 20)}).items():
        envi(tmp_path / f"{name}.hdr", flat(value), tint=tint)
    assert reflectance(tmp_path) == pytest.approx(0.4)


@pytest.mark.parametrize("seed", range(8))
def test_any_camera_gives_back_the_truth(capture, seed):
    rng = np.random.default_rng(seed)
    true, lamp = rng.uniform(0.05, 0.9, (9, 5, 4)), rng.uniform(50, 100, (5, 4))
    bias, current = rng.uniform(50, 300, (5, 4)), rng.uniform(0, 5, (5, 4))

    def record(scene, tint):
        gain, offset = rng.uniform(0.5, 2, 4), rng.uniform(-20, 20, 4)
        counts = bias + tint * (current + lamp * scene)
        fields = {"data_gain_values": listed(gain), "data_offset_values": listed(offset)}
        interleave = rng.choice(["bil", "bip", "bsq"])
        return (counts - offset) / gain, fields | {"tint": tint, "interleave": interleave}

    tile, (own, whites) = np.ones((rng.integers(1, 5), 5, 4)), rng.uniform(5, 30, 2)
    cubes = record(true, own), record(tile, whites), record(0 * tile, own), record(0 * tile, whites)
    assert np.allclose(reflectance(path := capture(*cubes)), true, atol=1e-5)
    expected = PCA(3).fit(true.reshape(-1, 4)).explained_variance_ratio_
    assert principal_images(path, components=3).explained == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("stored", "fields", "expected"),
    [
        (flat(0.8, "f4"), {"data gain": 0.5}, 0.4),
        (flat(0.5, "f4"), {"data offset": -0.1}, 0.4),
        (flat(4000), {"data gain": [1e-4, 2e-4, 0, 1e-4]}, [0.4, 0.8, np.nan, 0.4]),
        (flat(25_000), {"data reflectance gain": 2e-5, "data reflectance offset": -0.1}, 0.4),
        (flat(4000), {"data reflectance gain": 1e-4, "data gain": 0.01}, 0.4),
        (flat(4000), {"data gain": 1e-4, "scale": 10_000}, 0.4),
        (flat(8000), {"data gain": 0.5, "scale": 10_000}, 0.4),
        (flat(4000), {"data gain": 1, "data offset": 0, "scale": 10_000}, 0.4),
    ],
)
@pytest.mark.parametrize("references", [(None, None), (3100, 100)])
def test_gains_and_offsets_give_reflectance(capture, stored, fields, expected, references):
    header = {f"{key} values": listed(value) for key, value in fields.items() if key != "scale"}
    path = capture(
        (stored, header | {"reflectance scale factor": fields.get("scale")}), *references
    )
    assert np.allclose(reflectance(path), expected, equal_nan=True)
    assert np.array_equal(read_cube(path).data, stored)


def test_radiance_without_references_is_refused(capture):
    with pytest.raises(InputError, match="no white reference"):
        reflectance(capture((4000, {"data gain values": listed(0.01)}), None, None))


@pytest.mark.parametrize("scale", [1, 1000, 4095, 10_000, 65_535])
@pytest.mark.parametrize("everywhere", [True, False])
def test_counts_are_corrected_whatever_their_scale_factor(capture, scale, everywhere):
    own = {"reflectance scale factor": scale}
    theirs = own if everywhere else {}
    assert reflectance(capture((1300, own), (3100, theirs), (100, theirs))) == pytest.approx(0.4)


def assert_counts_and_reflectance_are_told_apart(*cubes):
    for shift in (0, 4):  # 12 bits, at the bottom or the top of 16
        raw, white, dark = (as_cube(np.array(cube.data) << shift) for cube in cubes)
        true = reflectance(raw, white, dark)
        for scale in (100, 1000, 4095, 10_000, 65_535):
            found = reflectance(replace(raw, scale=scale), white, dark)
            assert np.array_equal(found, true, equal_nan=True)
            stored = (np.nan_to_num(true).clip(0, 1) * scale).astype("u2")
            found = reflectance(replace(as_cube(stored), scale=scale), white, dark)
            assert np.allclose(found, stored / scale)


def test_simulated_counts_and_reflectance_are_told_apart():
    made = scan(0, "24 h")
    cubes = (as_cube(cube.data[::2, ::2, ::4]) for cube in (made.raw, made.white, made.dark))
    assert_counts_and_reflectance_are_told_apart(*cubes)


def test_real_counts_and_reflectance_are_told_apart(mirror):
    raw, dark, white = map(read_cube, sorted((mirror / "maize/img").glob("*.hdr")))
    assert_counts_and_reflectance_are_told_apart(raw, white, dark)


def test_the_headers_ceiling_is_where_it_saturates(capture):
    raw, white = flat(1300), flat(3100)
    raw[0, 0], white[1, 1, 0] = [4095, 4999, 5000, 5001], 5000
    result = reflectance(capture((raw, {"ceiling": 5000}), white))
    assert np.isnan(result[0, 0]).tolist() == [False, False, True, True]
    assert np.isnan(result[:, 1, 0]).all()
    assert np.isnan(result).sum() == 2 + 3


def test_a_short_white_does_not_lower_the_ceiling(capture):
    raw = flat(2000)
    raw[0, 0, :2] = 1023, 4095
    result = reflectance(capture((raw, {"tint": 40}), (900, {"tint": 10})))
    assert np.argwhere(np.isnan(result)).tolist() == [[0, 0, 1]]


def unlit(lines, excess, noise=5, seed=0):
    """A scan, white and dark of 9 bands. In the first, white is only `excess` above dark."""
    rng = np.random.default_rng(seed)
    lamp = np.array([excess, *np.linspace(500, 3000, 8)])
    true = 0.4 + 0.1 * np.sin(np.arange(40)[:, None, None] / 6) * rng.uniform(0.5, 1, (30, 9))
    tile = np.ones((lines, 30, 1))
    scenes = (true, 5), (tile, noise), (0 * tile, noise)
    return [rng.normal(100 + lamp * scene, sd).round().astype("u2") for scene, sd in scenes]


@pytest.mark.parametrize(("lines", "noise"), [(1, 5), (4, 5), (50, 5), (4, 0)])
@pytest.mark.parametrize("excess", [0, 1, 5])
def test_a_band_within_noise_of_dark_is_masked_and_counted(lines, noise, excess):
    cubes = unlit(lines, excess, noise)
    assert (np.isnan(reflectance(*cubes)) == (np.arange(9) == 0)).all()
    found = principal_images(*cubes, components=2)
    expected = principal_images(*(cube[..., 1:] for cube in cubes), components=2)
    assert (found.masked, found.masked_bands) == (0, 1)
    assert np.allclose(found.scores, expected.scores, atol=1e-4)


def test_a_dead_cell_costs_only_its_column():
    raw, white, dark = unlit(20, 400)
    white[:, 7, 3] = dark[:, 7, 3] + 2
    assert np.isnan(reflectance(raw, white, dark)).sum() == len(raw)
    assert principal_images(raw, white, dark).masked == len(raw)


def test_a_model_reads_no_band_that_the_next_scan_may_lose():
    bands = Bands.of(Corrected(*unlit(20, 15)))
    assert bands.centres == tuple(range(1, 9))
    assert np.array_equal(bands.mixing(Corrected(*unlit(20, 5))), np.eye(9)[:, 1:])


def test_texture_is_not_noise():
    raw = flat(200)
    raw[1] = 3000
    assert np.isfinite(reflectance(raw, flat(3100), flat(100))).all()


def test_a_white_without_light_is_refused():
    raw, white, dark = (cube[..., :1] for cube in unlit(20, 3))
    with pytest.raises(InputError, match="within noise of the dark one"):
        reflectance(raw, white, dark)


def test_no_value_is_infinite():
    raw = flat(0.2, "f4")
    raw[0, 0, :3] = np.inf, -np.inf, np.finfo("f4").min
    assert np.isnan(reflectance(raw, flat(0.5, "f4"), flat(0, "f4"))).sum() == 3


def test_frame_offsets_are_refused(capture):
    assert reflectance(capture((1300, {"major frame offsets": "{0, 0}"}))) == pytest.approx(0.4)
    with pytest.raises(InputError, match="frame offsets"):
        reflectance(capture((1300, {"major frame offsets": "{8, 0}"})))


def test_a_data_set_is_read_and_checked_with_all_of_this(tmp_path, envi):
    for number in range(12):
        folder = tmp_path / f"{('sound', 'bruised')[number % 2]}/{number}/capture"
        raw, white, dark = unlit(4, 1, seed=number)
        envi(folder / f"{number}.hdr", 2 * raw, tint=20)
        envi(folder / f"DARKREF_{number}.hdr", 2 * dark, tint=20)
        envi(folder / f"WHITEREF_{number}.hdr", white, tint=10)
        envi(folder / f"WHITEDARKREF_{number}.hdr", dark, tint=10)
    rows = load(tmp_path, cubes=True).table.to_dict("records")
    levels = [np.nanmean(needs.corrected(row).sample) for row in rows]
    assert levels == pytest.approx([0.4] * 12, abs=0.02)
    assert "About 11% of the values are masked" in str(check(str(tmp_path)))


def test_a_grader_sees_the_same_fruit_at_any_exposure(capture):
    true = np.pad(np.full((20, 20, 4), [0.2, 0.4, 0.6, 0.5]), [(9, 9), (9, 9), (0, 0)])
    inspector = Inspector("spectrum", Bands((0, 1, 2, 3), False), True, None, lambda X: X)
    tile = np.ones_like(true[:1])
    white, own_dark = (3500 * tile, {"tint": 10}), 500 * tile
    short, long = (
        inspector.examine(
            capture((9 * t + 300 * t * true, {"tint": t}), white, 9 * t * tile, own_dark)
        )
        for t in (2, 20)
    )
    assert np.allclose(short.scores, long.scores, atol=1e-5)
    assert np.allclose(long.image[19, 19], np.array([0.53, 0.5, 0.3]) * 255, atol=8)
