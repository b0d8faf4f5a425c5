import cv2
import numpy as np
import pytest

from fruitlib import InputError
from fruitlib.pear import mean_spectra

WAVELENGTHS = "{500, 600, 700, 800}"
SPECTRA = np.array([[0.2, 0.3, 0.5, 0.6], [0.3, 0.2, 0.6, 0.5], [0.4, 0.4, 0.3, 0.6]])


def tray():
    """Two fruit that touch, a small one, and a white tile."""
    owner = np.zeros((120, 200), np.uint8)
    for number, (x, radius) in enumerate([(35, 25), (84, 25), (130, 7)], 1):
        cv2.circle(owner, (x, 50), radius, number, cv2.FILLED)
    owner[70:110, 150:190] = 4
    return np.vstack([[0.03] * 4, SPECTRA, [0.97] * 4]).astype("f4")[owner]


def test_each_fruit_has_its_row_and_the_tile_has_none(tmp_path, envi):
    values = tray()
    values[45:50, 30:35, 2] = np.nan
    spectra = mean_spectra(envi(tmp_path / "a.hdr", values, wavelength=WAVELENGTHS))
    assert list(spectra.columns) == [500, 600, 700, 800]
    assert spectra.to_numpy() == pytest.approx(SPECTRA, abs=0.003)
    assert list(spectra.index.get_level_values("x0")) == pytest.approx([10, 60, 123], abs=1)


def test_a_data_set_of_counts_is_corrected_and_labelled(tmp_path, envi):
    for name, level in {"white": 3100, "dark": 100}.items():
        envi(tmp_path / f"{name}.hdr", np.full((2, 200, 4), level, "u2"))
    for label, gain in {"sound": 1, "bruised": 0.9}.items():
        envi(tmp_path / label / f"{label}.hdr", (100 + 3000 * gain * tray()).astype("u2"))
    spectra = mean_spectra(tmp_path)
    assert spectra.xs("sound", level="label").to_numpy() == pytest.approx(SPECTRA, abs=0.003)
    assert spectra.xs("bruised", level="label").to_numpy() == pytest.approx(
        0.9 * SPECTRA, abs=0.003
    )


def test_a_scan_without_a_background_says_what_to_give(tmp_path, envi):
    scan = envi(tmp_path / "a.hdr", np.full((20, 20, 4), SPECTRA[0], "f4"))
    with pytest.raises(InputError, match="background=False"):
        mean_spectra(scan)
    assert mean_spectra(scan, background=False).to_numpy() == pytest.approx(SPECTRA[:1])
