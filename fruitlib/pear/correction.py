"""From counts to reflectance, a block of lines at a time."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from joblib import cpu_count

from fruitlib.data.cubes import Cube, CubeLike, as_cube
from fruitlib.data.envi_files import reference_file
from fruitlib.errors import InputError

Result = TypeVar("Result")
BLOCK = 2**20  # values; as float32 a block then stays in the processor's cache
RUN = 16  # blocks read through one mapping of the file
CEILINGS = (2**10 - 1, 2**12 - 1, 2**14 - 1, 2**16 - 16, 2**16 - 1)  # where cameras saturate


class Corrected:
    """A scan as reflectance, computed where it is asked for.

    Parameters
    ----------
    scan, white, dark : Cube, array or path
        References left as None are looked for beside the scan. A scan that is reflectance
        already is only divided by its scale factor.

    Attributes
    ----------
    sample : ndarray, (pixels, bands)
        The reflectance of a few lines, spread over the scan.
    usable : ndarray of bool, (bands,)
        False for a band that is masked in most pixels.
    """

    def __init__(self, scan: CubeLike, white: CubeLike | None, dark: CubeLike | None) -> None:
        self.cube = cube = as_cube(scan)
        self.shape = cube.shape
        white, dark = _reference(cube, white, "white"), _reference(cube, dark, "dark")
        raw = _some_lines(cube)
        self.masked_values = [] if cube.ignore is None else [cube.ignore]
        if _is_reflectance(cube) and not (white and _is_reflectance(white)):
            offset, gain = np.zeros(self.shape[1:]), np.full(self.shape[1:], 1 / (cube.scale or 1))
        elif white and dark:
            offset, gain, ceilings = _calibrate(cube, white, dark)
            self.masked_values += ceilings
        else:
            raise InputError(
                f"{cube}: holds raw counts, but has no {'dark' if white else 'white'} reference. "
                "Put WHITEREF_ and DARKREF_ files beside it or, if it is reflectance, give its "
                "header the right 'reflectance scale factor'."
            )
        if cube.bad_bands is not None:
            gain[:, cube.bad_bands] = np.nan
        # Arithmetic is fastest in the order in which the file holds the values.
        self.bands_last = np.argmin(np.abs(cube.data.strides[1:])) == 1
        self.offset, self.gain = self._empty(1, self.shape[1]), self._empty(1, self.shape[1])
        self.offset[0], self.gain[0] = offset, gain

        self.sample = self.convert(raw).reshape(-1, self.shape[2])
        valid = np.isfinite(self.sample)
        if np.sum((self.sample < -0.02) | (self.sample > 1.5)) > 0.6 * valid.sum() and offset.any():
            raise InputError(
                f"{cube}: its references give a median reflectance of "
                f"{np.nanmedian(self.sample):.2f}. "
                "Check that they are its own or, if it is reflectance already, give its header "
                "the 'reflectance scale factor'."
            )
        self.usable = 2 * valid.sum(axis=0) >= valid.any(axis=1).sum()

    def _empty(self, lines: int, samples: int) -> np.ndarray:
        """A float32 block whose pixels can be seen as one matrix without a copy."""
        size = lines * samples * self.shape[2]
        spare = np.empty(size + 16, np.float32)
        values = spare[-spare.ctypes.data % 64 // 4 :][:size]  # it is faster from a cache line
        if self.bands_last:
            return values.reshape(lines, samples, -1)
        return values.reshape(-1, lines, samples).transpose(1, 2, 0)

    def convert(
        self, raw: np.ndarray, columns: slice = slice(None), out: np.ndarray | None = None
    ) -> np.ndarray:
        """The reflectance of a block (lines, columns, bands) of stored values; NaN where masked."""
        if out is None or out.shape != raw.shape:
            out = self._empty(*raw.shape[:2])
        np.copyto(out, raw, "unsafe")
        # One cheap pass spares a search for each value that the block cannot hold.
        highest = raw.max() if self.masked_values and raw.dtype.kind != "f" else np.inf
        for value in self.masked_values:
            if not value > highest:
                out[raw == value] = np.nan
        if raw.dtype.kind == "f":
            out[np.isinf(out)] = np.nan
        out -= self.offset[:, columns]
        out *= self.gain[:, columns]
        return out

    def blocks(self, lines: range) -> Iterator[tuple[slice, np.ndarray]]:
        """The reflectance of one of the `runs`, a block at a time, with each block's lines."""
        data, out = np.asarray(self.cube.data), None
        for start in lines:
            block = slice(start, start + lines.step)
            out = self.convert(data[block], out=out)  # each block overwrites the last
            yield block, out

    def runs(self, work: Callable[[range], Result]) -> Iterator[Result]:
        """Share the scan's lines out among the cores in short runs, and yield `work` of each."""
        step = max(1, BLOCK // (self.shape[1] * self.shape[2]))
        starts = range(0, self.shape[0], step)
        with ThreadPoolExecutor(cpu_count()) as pool:
            yield from pool.map(work, (starts[n : n + RUN] for n in range(0, len(starts), RUN)))

    def image(self, channels: int, pixels: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply `pixels`, from spectra (n, bands) to (n, channels), to the whole scan."""
        out = np.empty((*self.shape[:2], channels), np.float32)

        def fill(run: range) -> None:
            for lines, block in self.blocks(run):
                out[lines] = pixels(block.reshape(-1, self.shape[2])).reshape(
                    len(block), -1, channels
                )

        list(self.runs(fill))
        return out


def reflectance(
    scan: CubeLike, white: CubeLike | None = None, dark: CubeLike | None = None
) -> np.ndarray:
    """Black and white correction: (scan − dark) / (white − dark).

    Each reference is averaged over its lines, and kept for each column and band.

    Returns
    -------
    ndarray of float32, (lines, samples, bands)
        NaN where the scan is saturated or has no data, or where white is not above dark.
    """
    corrected = Corrected(scan, white, dark)
    return corrected.image(corrected.shape[2], lambda spectra: spectra)


def _reference(scan: Cube, given: CubeLike | None, shade: str) -> Cube | None:
    if given is None and scan.header:
        given = reference_file(scan.header, shade)
    return None if given is None else as_cube(given)


def _some_lines(cube: Cube) -> np.ndarray:
    lines = np.unique(np.linspace(0, cube.shape[0] - 1, 7).astype(int))
    return np.stack([cube.data[line] for line in lines])


def _is_reflectance(cube: Cube) -> bool:
    """Whether a cube is scaled, or of floats, and its values are about 1 or less."""
    if cube.scale is None and cube.data.dtype.kind != "f":
        return False
    values = _some_lines(cube)
    values = values[np.isfinite(values) & (values != cube.ignore)]
    return bool(np.count_nonzero(values > 2 * (cube.scale or 1)) <= 0.1 * values.size)


def _mean_line(cube: Cube) -> np.ndarray:
    """A reference's mean (samples, bands) over its lines, apart from values that are missing."""
    if cube.ignore is None and cube.data.dtype.kind != "f":
        return np.asarray(cube.data).mean(axis=0)
    total, count = np.zeros(cube.shape[1:]), np.zeros(cube.shape[1:])
    for line in np.asarray(cube.data):
        valid = np.isfinite(line) & (line != (np.nan if cube.ignore is None else cube.ignore))
        total, count = total + np.where(valid, line, 0), count + valid
    return total / np.where(count > 0, count, np.nan)


def _calibrate(scan: Cube, white: Cube, dark: Cube) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """The correction's offset and gain (samples, bands), and the counts that mean saturation."""
    for reference in (white, dark):
        if reference.shape[1:] != scan.shape[1:]:
            raise InputError(
                f"A reference ({reference}) has the shape {reference.shape}, but the scan ({scan}) "
                f"has {scan.shape}. References need the scan's samples and bands."
            )
        ours, theirs = scan.wavelengths, reference.wavelengths
        if ours is not None and theirs is not None and not np.allclose(ours, theirs, atol=1):
            raise InputError(
                f"{reference} has other wavelengths than {scan}. Use its own references."
            )
    bright, black = _mean_line(white), _mean_line(dark)
    if (share := np.mean(bright > black)) < 0.5:
        raise InputError(
            f"The white reference ({white}) is above the dark one in only {share:.0%} of its "
            "values. Are the two swapped, or is one of them empty?"
        )
    # A header seldom gives the camera's depth, but a full scale cannot lie below the white.
    dtype = scan.data.dtype
    ceilings = {*CEILINGS, np.iinfo(dtype).max} if dtype.kind in "iu" else set(CEILINGS)
    possible = sorted(ceiling for ceiling in ceilings if ceiling >= np.nanmax(bright))
    span = np.where(
        (bright > black) & ~np.isin(white.data.max(axis=0), possible), bright - black, np.nan
    )
    return black, 1 / span, possible
