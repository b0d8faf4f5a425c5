"""What turns a scan's stored values into reflectance: its references, or its header."""

from dataclasses import dataclass, replace

import numpy as np

from fruitlib.data.cubes import Cube, read_cube
from fruitlib.data.envi_files import white_dark_file
from fruitlib.errors import InputError

CEILINGS = (2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 16, 2**16 - 1)  # where cameras saturate
COLUMNS = 32  # so many columns of a few lines are enough to judge a cube by


@dataclass(frozen=True)
class Calibration:
    """Reflectance is (stored − `offset`) × `gain`, which are (samples, bands) and NaN where masked.

    Stored values that are among the `masked_values`, or reach the `ceiling`, are masked too. `snr`
    says for each band how many times its noise the white lies above the dark.
    """

    offset: np.ndarray
    gain: np.ndarray
    snr: np.ndarray
    masked_values: list[float]
    ceiling: float | None = None


def calibrate(scan: Cube, white: Cube | None, dark: Cube | None) -> Calibration:
    """The calibration by the references if the scan holds counts, and else by its header."""
    stated = _from_header(scan)
    if stated is None or (white and _same_units(scan, white)):
        measured = _from_references(scan, white, dark)
        values = _trial(scan, measured)
        if np.sum((values < -0.02) | (values > 1.5)) > 0.6 * np.isfinite(values).sum():
            raise InputError(
                f"{scan}: its references give a median reflectance of {np.nanmedian(values):.2f}. "
                "Check that they are its own or, if it is reflectance already, give its header "
                "the 'reflectance scale factor'."
            )
        return measured
    if white and dark and _may_be_counts(scan, white):
        # Some cameras give counts a scale factor too, so the values must decide.
        measured = _from_references(replace(scan, gains=None), white, dark)
        if _fits_as_counts(scan, measured):
            return measured
    return stated


def spread_lines(cube: Cube) -> np.ndarray:
    """The numbers of a few lines that are spread over a cube."""
    return np.unique(np.linspace(0, cube.shape[0] - 1, 7).astype(int))


def _columns(cube: Cube) -> slice:
    return slice(None, None, max(1, cube.shape[1] // COLUMNS))


def _present(stored: np.ndarray, cube: Cube) -> np.ndarray:
    return np.isfinite(stored) & (stored != (np.nan if cube.ignore is None else cube.ignore))


def _sample(cube: Cube, shift: int = 0) -> np.ndarray:
    """Some columns of the `spread_lines`, or of those `shift` further on. NaN where missing."""
    lines = (spread_lines(cube) + shift) % cube.shape[0]
    stored = np.asarray(cube.data)[lines, _columns(cube)]
    return np.where(_present(stored, cube), stored.astype(float), np.nan)


def _about_one(values: np.ndarray) -> bool:
    return bool(np.sum(values > 2) <= 0.1 * np.isfinite(values).sum())


def _gains(cube: Cube) -> np.ndarray:
    return np.array([[1.0], [0.0]]) if cube.gains is None else cube.gains


def _nonzero(values: np.ndarray) -> np.ndarray:
    return np.where(values != 0, values, np.nan)


def _from_header(scan: Cube) -> Calibration | None:
    """The header's own calibration, if the scan is scaled or of floats and that gives about 1."""
    gains = scan.gains if scan.reflectance_gains is None else scan.reflectance_gains
    if gains is None and scan.scale is None and scan.data.dtype.kind != "f":
        return None
    gain, offset = _gains(replace(scan, gains=gains))
    values = _sample(scan) * gain + offset
    # A header can state one scaling twice, as a gain and as a scale factor.
    scale = 1 if gains is not None and _about_one(values) else scan.scale or 1
    if not _about_one(values / scale):
        return None
    cells = np.ones(scan.shape[1:])
    # The ceiling may be left over from the counts, so values above it can be sound.
    masked = [value for value in (scan.ignore, scan.ceiling) if value is not None]
    gain = _nonzero(gain) * cells
    return Calibration(-offset / gain, gain / scale, np.full(scan.shape[2], np.inf), masked)


def _same_units(scan: Cube, white: Cube) -> bool:
    """Whether a scan that could be reflectance is stored as its white is."""
    if _about_one(_sample(scan)):
        return _about_one(_sample(white))
    scalings = {
        (cube.scale, cube.gains is None, cube.reflectance_gains is None) for cube in (scan, white)
    }
    return len(scalings) == 1


def _may_be_counts(scan: Cube, white: Cube) -> bool:
    converted = scan.data.dtype.kind == "f" and white.data.dtype.kind != "f"
    return scan.shape[1:] == white.shape[1:] and not converted and not _about_one(_sample(scan))


def _trial(scan: Cube, calibration: Calibration) -> np.ndarray:
    """The reflectance that a calibration gives to a scan's `_sample`."""
    stored, columns = _sample(scan), _columns(scan)
    stored[np.isin(stored, [*calibration.masked_values, calibration.ceiling or np.nan])] = np.nan
    return (stored - calibration.offset[columns]) * calibration.gain[columns]


def _fits_as_counts(scan: Cube, measured: Calibration) -> bool:
    """Whether a scan lies between its references, and shows the spectrum of their lamp."""
    values, margin = _trial(scan, measured), 5 / _nonzero(measured.snr)
    outside = (values < -0.02 - margin) | (values > 1.1 + margin)
    # Correction takes the lamp out of counts, but prints its inverse on what is reflectance.
    before, after = _unevenness(values / measured.gain[_columns(scan)]), _unevenness(values)
    return bool(outside.sum() < 0.01 * np.isfinite(values).sum() and after <= 2 * before + 0.1)


def _unevenness(values: np.ndarray) -> float:
    """How much the mean spectrum varies over the bands, as a share of its level."""
    spectrum = np.ma.masked_invalid(np.abs(values)).mean(axis=(0, 1))
    return spectrum.std() / (spectrum.mean() or 1)


def _from_references(scan: Cube, white: Cube | None, dark: Cube | None) -> Calibration:
    """(scan − dark) / (white − its own dark), with the white scaled to the scan's exposure."""
    if not (white and dark):
        raise InputError(
            f"{scan}: holds raw counts, but has no {'dark' if white else 'white'} reference. "
            "Put WHITEREF_ and DARKREF_ files beside it or, if it is reflectance, give its "
            "header the right 'reflectance scale factor'."
        )
    own_dark = white.header and white_dark_file(white.header, dark.header)
    bright, black = _mean_line(white, scan), _mean_line(dark, scan)
    span = bright - (_mean_line(read_cube(own_dark), scan) if own_dark else black)
    if (share := np.mean(span > 0)) < 0.5:
        raise InputError(
            f"The white reference ({white}) is above the dark one ({own_dark or dark}) in only "
            f"{share:.0%} of its values. Are the two swapped, or is one of them empty?"
        )
    ratio = _exposure_ratio(scan, white)
    span = np.nan_to_num(span * ratio)
    # A dark of one line shows no noise, so ask the scan too. Its texture must not pass for noise.
    scan_noise = _noise(scan).clip(span.max() / 4096, span.max() / 100)
    noise = np.maximum(_noise(dark) * np.maximum(ratio, 1), scan_noise)
    snr = np.median(span[_columns(scan)], axis=0) / noise
    # In a band without light, chance alone lifts some cells over the noise.
    faint = span <= noise * np.where(snr <= 2, 5, 1)

    ceiling = scan.ceiling or white.ceiling
    masked = [] if ceiling else _possible_ceilings(scan, white, bright)
    peaks = white.data.max(axis=0)
    saturated = np.isin(peaks, masked) | (peaks >= (white.ceiling or ceiling or np.inf))
    if (faint | saturated).all():
        raise InputError(
            f"The white reference ({white}) is saturated, or within noise of the dark one, "
            "everywhere. Take it again."
        )
    span[faint | saturated] = np.nan
    gain, offset = _gains(scan)
    if scan.ignore is not None:
        masked.append(scan.ignore)
    return Calibration((black - offset) / _nonzero(gain), gain / span, snr, masked, ceiling)


def _mean_line(reference: Cube, scan: Cube) -> np.ndarray:
    """A reference's mean (samples, bands) over its lines, after its gains, if it fits the scan."""
    if reference.shape[1:] != scan.shape[1:]:
        raise InputError(
            f"A reference ({reference}) has the shape {reference.shape}, but the scan ({scan}) "
            f"has {scan.shape}. References need the scan's samples and bands."
        )
    ours, theirs = scan.wavelengths, reference.wavelengths
    if ours is not None and theirs is not None and not np.allclose(ours, theirs, atol=1):
        raise InputError(f"{reference} has other wavelengths than {scan}. Use its own references.")
    gain, offset = _gains(reference)
    if reference.ignore is None and reference.data.dtype.kind != "f":
        return np.asarray(reference.data).mean(axis=0) * gain + offset
    total, count = np.zeros(scan.shape[1:]), np.zeros(scan.shape[1:])
    for line in np.asarray(reference.data):
        valid = _present(line, reference)
        total, count = total + np.where(valid, line, 0), count + valid
    return total / _nonzero(count) * gain + offset


def _exposure_ratio(scan: Cube, white: Cube) -> np.ndarray:
    """How many times longer than its white a scan was exposed, in each band; 1 if unknown."""
    ratio = np.nan_to_num(np.divide(scan.exposure, white.exposure), nan=1)
    if scan.gains is None or white.gains is None:
        return ratio
    # Gains that give radiance hold the exposures already.
    in_gains = np.allclose(scan.gains[0] * ratio, white.gains[0], rtol=0.01, atol=0)
    return np.ones_like(ratio) if in_gains else ratio


def _noise(cube: Cube) -> np.ndarray:
    """Each band's standard deviation, from the typical step between neighbouring lines."""
    steps = np.nan_to_num(np.abs(_sample(cube, 1) - _sample(cube)) * np.abs(_gains(cube)[0]))
    return np.median(steps, axis=(0, 1)) / 0.954  # the median step of noise with a deviation of 1


def _possible_ceilings(scan: Cube, white: Cube, bright: np.ndarray) -> list[float]:
    """A header seldom gives the camera's depth, but it cannot lie below the white or the scan."""
    gain, offset = _gains(white)
    stored_white = np.nan_to_num((bright - offset) / _nonzero(gain))
    reached = max(stored_white.max().round(), np.quantile(np.nan_to_num(_sample(scan)), 0.99))
    dtype = scan.data.dtype
    ceilings = {*CEILINGS, np.iinfo(dtype).max} if dtype.kind in "iu" else set(CEILINGS)
    return sorted(ceiling for ceiling in ceilings if ceiling >= reached)
