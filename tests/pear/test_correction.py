import tracemalloc

import numpy as np
import pytest
from sklearn.decomposition import PCA

from fruitlib import InputError
from fruitlib.pear import principal_images, reflectance
from fruitlib.simulate.pear import scan

DARK = np.full((1, 2, 2), 100, "u2")
WHITE = np.array([[[1000, 2000], [3000, 90]], [[1200, 2200], [3200, 110]]], "u2")
RAW = np.array([[[600, 50], [4095, 300]]], "u2")


def test_worked_by_hand():
    result = reflectance(RAW, WHITE, DARK)
    assert result.dtype == np.float32
    # Below dark is negative, not wrapped around; saturated, and white at dark, are masked.
    assert result.ravel() == pytest.approx([0.5, -0.025, np.nan, np.nan], nan_ok=True)


def test_recovers_the_simulators_truth():
    made = scan(0, "24 h")
    error = reflectance(made.raw, made.white, made.dark) - made.true
    assert abs(np.nanmean(error)) < 0.002
    assert np.nanstd(error) < 0.01


@pytest.mark.parametrize(
    ("references", "message"),
    [
        ((DARK, WHITE), "swapped"),
        ((WHITE[:, :1], DARK), r"\(2, 1, 2\).*\(1, 2, 2\)"),
        ((WHITE, None), "no dark reference"),
        ((None, None), "no white reference"),
    ],
)
def test_wrong_references_are_refused(references, message):
    with pytest.raises(InputError, match=message):
        reflectance(RAW, *references)


def test_reflectance_is_not_corrected_twice(tmp_path, envi):
    values = np.array([[[5000, 0], [10_000, 2500]]], "u2")
    scaled = envi(tmp_path / "a.hdr", values, reflectance_scale_factor=10_000, data_ignore_value=0)
    assert reflectance(scaled, WHITE, DARK).ravel() == pytest.approx(
        [0.5, np.nan, 1, 0.25], nan_ok=True
    )
    assert reflectance(values / 10_000, WHITE, DARK) == pytest.approx(values / 10_000)


@pytest.mark.parametrize("values", [np.full((1, 2, 2), 50.0), np.full((1, 2, 2), 9000, "u2")])
def test_unscaled_reflectance_beside_references_is_refused(values):
    with pytest.raises(InputError, match="median reflectance"):
        reflectance(values, WHITE, DARK)


def test_counts_stored_as_fractions_are_still_corrected():
    assert reflectance(RAW / 5000, WHITE / 5000, DARK / 5000)[0, 0, 0] == pytest.approx(0.5)


def test_the_maize_scan(mirror):
    result = reflectance(mirror / "maize/img")
    assert [result[15, 21, 290], np.median(result)] == pytest.approx([0.83833, 0.28863], abs=1e-5)


def mixture(rng, shape):
    """Reflectance with four components of clearly different size."""
    scores = rng.normal(size=(*shape[:2], 4)) * [0.08, 0.04, 0.02, 0.01]
    return 0.5 + scores @ np.linalg.qr(rng.normal(size=(shape[2], 4)))[0].T


@pytest.mark.parametrize("interleave", ["bil", "bip", "bsq"])
@pytest.mark.parametrize("seed", range(4))
def test_components_agree_with_scikit_learn(tmp_path, envi, monkeypatch, interleave, seed):
    monkeypatch.setattr("fruitlib.pear.correction.BLOCK", 500)  # many blocks, and a short last one
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers([40, 5, 6], [200, 30, 20]))
    white, dark = rng.uniform(3000, 3900, (3, *shape[1:])), rng.uniform(200, 300, (2, *shape[1:]))
    span = white.mean(axis=0) - dark.mean(axis=0)
    raw = (dark.mean(axis=0) + span * mixture(rng, shape)).astype("u2")
    peer = PCA(4).fit(pixels := ((raw - dark.mean(axis=0)) / span).reshape(-1, shape[2]))
    found = principal_images(envi(tmp_path / "a.hdr", raw, interleave), white, dark, 4)
    assert found.explained == pytest.approx(peer.explained_variance_ratio_, rel=1e-3)
    assert np.allclose(found.scores.reshape(-1, 4), peer.transform(pixels), atol=1e-4)


def test_masked_values_have_no_effect_on_the_components():
    clean = mixture(np.random.default_rng(0), (30, 20, 8))
    spoilt = np.dstack([clean, np.full((30, 20), np.nan)])
    spoilt[0, :, 2], spoilt[1, :, 5] = np.nan, np.inf
    found, expected = (
        principal_images(spoilt, components=3),
        principal_images(clean[2:], components=3),
    )
    assert (found.masked, np.isnan(found.scores[:2]).all()) == (40, True)
    assert np.allclose(found.scores[2:], expected.scores, atol=1e-5)


def test_a_constant_cube_gives_no_nan():
    found = principal_images(np.full((5, 5, 9), 0.5))
    assert np.isfinite(found.explained).all()
    assert np.allclose(found.scores, 0)


def test_a_scan_is_never_held_whole(tmp_path, envi):
    def peak(lines):
        values = np.random.default_rng(0).random((lines, 128, 64), np.float32)
        header = envi(tmp_path / f"{lines}.hdr", values)
        tracemalloc.start()
        scores = principal_images(header).scores
        extra = tracemalloc.get_traced_memory()[1] - scores.nbytes
        tracemalloc.stop()
        return extra / values.nbytes

    assert peak(4000) < 0.25
