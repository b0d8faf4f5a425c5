import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fruitlib import InputError
from fruitlib.data.cubes import as_cube
from fruitlib.pear.bruise import BruiseMap, choose_bands, relative_spectra, skin_spectra
from fruitlib.pear.correction import Corrected
from fruitlib.pear.crops import gather
from fruitlib.pear.fruit import Bands, Fruit, cut_out, overview
from fruitlib.pear.stack import Stack
from fruitlib.report import dice
from fruitlib.simulate.pear import CELL, WAVELENGTHS, scan, trays


def fruit_of(values, wavelengths=WAVELENGTHS, bands=None, background=True):
    corrected = Corrected(as_cube(values, wavelengths), None, None)
    return cut_out(corrected, overview(corrected), bands or Bands.of(corrected), background)


@pytest.fixture(scope="module")
def made():
    return scan(9, "24 h")


@pytest.fixture(scope="module")
def lot():
    return gather(*trays(12))


@pytest.mark.parametrize("tray", [0.03, 0.95, np.nan])
def test_each_pear_is_cut_out_in_reading_order(made, tray):
    pears = fruit_of(np.where(made.pears[..., None] > 0, made.true, np.float32(tray)))
    assert len(pears) == 6
    for number, pear in enumerate(pears, 1):
        assert dice(pear.mask, pear.cut(made.pears == number)) > 0.95
        assert np.isfinite(pear.spectra).all()


def test_a_masked_band_does_not_erase_a_bruise():
    values = np.full((64, 64, 8), 0.6)
    values[20:30, 20:30] = 0.4
    values[:, 15:35, 3] = np.nan
    [one] = fruit_of(values, None, background=False)
    assert one.spectra[25, 25] == pytest.approx([0.4] * 8)


def test_a_fruit_that_is_masked_in_one_band_is_refused(made):
    values = made.true[..., ::8].copy()
    values[made.pears == 1, 3] = np.nan
    with pytest.raises(InputError, match="saturated or missing"):
        fruit_of(values, WAVELENGTHS[::8])


def test_a_white_strip_is_no_fruit(made):
    assert len(fruit_of(np.concatenate([np.ones((8, *made.true.shape[1:])), made.true]))) == 6


def test_an_empty_scan_has_no_fruit():
    with pytest.raises(InputError, match="no fruit found"):
        fruit_of(np.full((40, 40, 224), 0.03))
    assert len(fruit_of(np.full((40, 40, 224), 0.5), background=False)) == 1


@pytest.mark.parametrize("theirs", [np.linspace(1010, 390, 300), np.linspace(395, 1005, 30)])
def test_other_wavelengths_are_resampled(theirs):
    bands = Bands(tuple(np.linspace(420, 980, 50)), in_nm=True)
    [one] = fruit_of(np.tile(theirs / 1500, (9, 9, 1)), theirs, bands, background=False)
    assert one.spectra[5, 5] == pytest.approx(np.array(bands.centres) / 1500, abs=1e-3)


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (np.linspace(400, 800, 9), "400 to 800"),
        (None, "or none"),
        (np.r_[400:404, 996:1001], "near 700"),
    ],
)
def test_wavelengths_that_fall_short_are_refused(theirs, message):
    with pytest.raises(InputError, match=message):
        fruit_of(
            np.full((9, 9, 9), 0.5),
            theirs,
            Bands((450, 575, 700, 825, 950), True),
            background=False,
        )


def test_every_unusable_scan_is_named():
    with pytest.raises(InputError, match=r"2 file\(s\).*\n.*a\.hdr.*\n.*b\.hdr"):
        gather(pd.DataFrame({"label": ["x", "y"]}), [("a.hdr", None, None), ("b.hdr", None, None)])


def test_kept_spectra_are_those_of_their_fruit_and_bands_and_go_with_it(lot):
    for one in [*lot.fruit[:2], *lot.fruit[:2]]:
        for bands in (np.arange(56), np.arange(56)[::-1], np.array([3, 30])):
            relative, skin = relative_spectra(one, bands)
            assert np.allclose(skin_spectra(one, bands)[0], relative[skin], atol=1e-5)
    kept = weakref.ref(skin_spectra(replace(one), np.arange(56))[0])
    assert kept() is None


def test_relative_spectra_ignore_the_lamp(lot):
    one = lot.fruit[7]
    relit = Fruit(one.spectra * np.linspace(0.7, 1.2, 56, dtype="f4"), one.mask, one.box)
    (before, skin), (after, _) = relative_spectra(one), relative_spectra(relit)
    assert np.allclose(before[skin], after[skin], atol=1e-3)


def test_the_map_finds_unseen_bruises_from_labels_alone(lot, made):
    bruise_map = BruiseMap.fit(lot.fruit, lot.table.label == "sound")
    hits = [p.cut(made.bruise).flat[bruise_map.inspect(p)[0].argmax()] for p in fruit_of(made.true)]
    assert sum(hits) >= 5


def test_the_telling_component_is_chosen():
    rng, labels = np.random.default_rng(0), np.arange(20) % 2
    spectra = 0.5 + rng.normal(size=(20, 64, 64, 8)).astype("f4") * np.linspace(
        0.1, 0.03, 8, dtype="f4"
    )
    spectra[labels == 1, 20:32, 20:32, 7] -= 0.05
    stack = Stack.fit([Fruit(s, np.ones((64, 64), bool), (0, 0, 64, 64)) for s in spectra], labels)
    assert np.abs(stack.loadings[:, 7]).max() > 0.95


def test_the_telling_bands_are_chosen():
    patches, labels = np.random.default_rng(0).normal(size=(300, 12)), np.arange(300) % 3
    patches[labels == 1, 4] += 2
    patches[labels == 2, 9] += 2
    assert choose_bands(patches, labels, 2) == [4, 9]


def test_the_simulated_bruise_is_as_deep_as_stated_and_drift_spares_the_references(made):
    unbruised = scan(9, "24 h", contrast=0, drift=0.05)
    assert made.raw.shape == (3 * CELL[0], 2 * CELL[1], 224)
    assert not unbruised.bruise.any()
    ratio = (made.true / unbruised.true)[made.bruise][:, np.abs(WAVELENGTHS - 970).argmin()]
    assert np.median(ratio) == pytest.approx(0.92, abs=0.025)
    assert unbruised.white.data.mean() == pytest.approx(made.white.data.mean(), rel=1e-3)
    assert made.dark.data.mean() == pytest.approx(274, abs=2)


@pytest.mark.parametrize("sides", [(20, 30), (100, 80), (128, 128), (300, 200), (700, 60)])
@pytest.mark.parametrize("bands", [1, 5, 200])
def test_a_fruit_of_any_size_keeps_its_spectrum(sides, bands):
    spectrum = np.linspace(0.3, 0.8, bands, dtype="f4")
    cube = np.pad(np.tile(spectrum, (*sides, 1)), [(9, 9), (9, 9), (0, 0)], constant_values=0.01)
    lot = gather(pd.DataFrame({"label": ["x"]}), [(cube, None, None)])
    expected = np.interp(lot.bands.centres, np.arange(bands), spectrum)
    assert np.allclose(lot.fruit[0].spectra, expected, atol=0.003)


@pytest.mark.parametrize("columns", [slice(30, 31), slice(30, 33)])
def test_dead_columns_do_not_cut_a_fruit_in_two(columns):
    cube = np.pad(np.full((40, 40, 6), 0.6), [(9, 9), (9, 9), (0, 0)], constant_values=0.01)
    cube[:, columns] = np.nan
    [fruit] = gather(pd.DataFrame({"label": ["x"]}), [(cube, None, None)]).fruit
    assert fruit.box == (9, 9, 49, 49)
    assert np.allclose(fruit.spectra, 0.6)
