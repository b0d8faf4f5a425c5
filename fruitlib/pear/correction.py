"""From counts to reflectance, a block of lines at a time."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from joblib import cpu_count

from fruitlib.data.cubes import Cube, CubeLike, as_cube
from fruitlib.data.envi_files import reference_file
from fruitlib.pear.calibration import calibrate, spread_lines

BLOCK = 2**20  # values; as float32 a block then stays in the processor's cache
RUN = 16  # blocks read through one mapping of the file


class Corrected:
    """A scan as reflectance, computed where it is asked for.

    Parameters
    ----------
    scan, white, dark : Cube, array or path
        References left as None are looked for beside the scan. A scan that is reflectance
        already is only scaled as its header says.

    Attributes
    ----------
    sample : ndarray, (pixels, bands)
        The reflectance of a few lines, spread over the scan.
    usable : ndarray of bool, (bands,)
        False for a band that is masked in most pixels.
    snr : ndarray, (bands,)
        How many times its noise the white lies above the dark.
    """

    def __init__(self, scan: CubeLike, white: CubeLike | None, dark: CubeLike | None) -> None:
        self.cube = cube = as_cube(scan)
        self.shape = cube.shape
        white, dark = _reference(cube, white, "white"), _reference(cube, dark, "dark")
        calibration = calibrate(cube, white, dark)
        offset, gain, self.snr = calibration.offset, calibration.gain, calibration.snr
        self.masked_values, self.ceiling = calibration.masked_values, calibration.ceiling
        if cube.bad_bands is not None:
            gain[:, cube.bad_bands] = np.nan
        # Arithmetic is fastest in the order in which the file holds the values.
        self.bands_last = np.argmin(np.abs(cube.data.strides[1:])) == 1
        self.offset, self.gain = self._empty(1, self.shape[1]), self._empty(1, self.shape[1])
        self.offset[0], self.gain[0] = offset, gain

        raw = np.stack([cube.data[line] for line in spread_lines(cube)])
        self.sample = self.convert(raw).reshape(-1, self.shape[2])
        valid = np.isfinite(self.sample)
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
        masks = self.masked_values or self.ceiling is not None
        highest = raw.max() if masks and raw.dtype.kind != "f" else np.inf
        for value in self.masked_values:
            if not value > highest:
                out[raw == value] = np.nan
        if self.ceiling is not None and self.ceiling <= highest:
            out[raw >= self.ceiling] = np.nan
        with np.errstate(over="ignore", invalid="ignore"):
            out -= self.offset[:, columns]
            out *= self.gain[:, columns]
        if raw.dtype.kind == "f":
            out[np.isinf(out)] = np.nan
        return out

    def blocks(self, lines: range) -> Iterator[tuple[slice, np.ndarray]]:
        """The reflectance of one of the `runs`, a block at a time, with each block's lines."""
        data, out = np.asarray(self.cube.data), None
        for start in lines:
            block = slice(start, start + lines.step)
            out = self.convert(data[block], out=out)  # each block overwrites the last
            yield block, out

    def runs[Result](self, work: Callable[[range], Result]) -> Iterator[Result]:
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

    Each reference is averaged over its lines, and kept for each column and band. The white loses
    its own dark if it has one, and is scaled to the scan's exposure. A header's gains are applied.

    Parameters
    ----------
    scan : path, Cube or ndarray, (lines, samples, bands)
        One that is reflectance already is only scaled as its header says.
    white, dark : path, Cube or ndarray, (any lines, samples, bands), optional
        By default, they are looked for beside the scan.

    Returns
    -------
    ndarray of float32, (lines, samples, bands)
        NaN where the scan is saturated or has no data, or where white is within noise of dark.

    Examples
    --------
    >>> scan, white, dark = (np.full((4, 3, 2), counts) for counts in (600, 2100, 100))
    >>> fruitlib.pear.reflectance(scan, white, dark)[0, 0].tolist()
    [0.25, 0.25]
    """
    corrected = Corrected(scan, white, dark)
    return corrected.image(corrected.shape[2], lambda spectra: spectra)


def _reference(scan: Cube, given: CubeLike | None, shade: str) -> Cube | None:
    if given is None and scan.header:
        given = reference_file(scan.header, shade)
    return None if given is None else as_cube(given)
