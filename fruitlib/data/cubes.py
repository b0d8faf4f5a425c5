"""Hyperspectral cubes in ENVI's format: a text header beside a file of bare numbers."""

import gzip
import math
import os
import shutil
import weakref
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
from spectral.io import envi

from fruitlib.data.envi_files import data_file, header_file
from fruitlib.data.envi_header import exposure, header_text
from fruitlib.errors import InputError, require_type

# The order of the axes in the file, where 0 is lines, 1 samples and 2 bands.
INTERLEAVES = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}
NANOMETRES = {
    "nm": 1, "nanometers": 1, "nanometres": 1, "um": 1e3, "micrometers": 1e3, "micrometres": 1e3,
    "microns": 1e3, "mm": 1e6, "millimeters": 1e6, "cm": 1e7, "centimeters": 1e7, "m": 1e9,
    "meters": 1e9, "angstroms": 0.1,
}  # fmt: skip


@dataclass(frozen=True)
class Cube:
    """A scan of `shape` (lines, samples, bands).

    Attributes
    ----------
    wavelengths : ndarray or None
        In nm, in the order of the bands.
    scale : float or None
        What the values must be divided by to give reflectance, if the header says.
    ignore : float or None
        The value that stands for no data.
    bad_bands : ndarray of bool or None
        The bands that the header's list marks as bad.
    gains, reflectance_gains : ndarray, (2, bands), or None
        A gain and an offset for each band: stored × gain + offset is the measured value, or the
        reflectance.
    ceiling : float or None
        The value at which the camera saturates, if the header says.
    exposure : ndarray, (bands,), or float
        In the maker's unit. NaN if the header does not say.

    Examples
    --------
    >>> scans = fruitlib.data.load("simulated-pear", cubes=True).table
    >>> cube = fruitlib.data.read_cube(scans.path[0])
    >>> red = np.abs(cube.wavelengths - 680).argmin()
    >>> cube.data[:, :, red].shape == cube.shape[:2]
    True
    """

    open: Callable[[], np.ndarray]
    shape: tuple[int, ...]
    wavelengths: np.ndarray | None = None
    header: Path | None = None
    scale: float | None = None
    ignore: float | None = None
    bad_bands: np.ndarray | None = None
    gains: np.ndarray | None = None
    reflectance_gains: np.ndarray | None = None
    ceiling: float | None = None
    exposure: np.ndarray | float = np.nan

    @property
    def data(self) -> np.ndarray:
        """The stored values (lines, samples, bands), read from disk only where they are indexed.

        Each use maps the file afresh, so that what was read is released with the array.
        """
        return self.open()

    def __str__(self) -> str:
        return str(self.header or "an array")


CubeLike = Cube | np.ndarray | str | Path


def as_cube(source: CubeLike, wavelengths: np.ndarray | None = None) -> Cube:
    """A Cube from a Cube, a path, or an array (lines, samples, bands) with its `wavelengths`."""
    expected = "a path, a Cube or an array of (lines, samples, bands)"
    require_type(source, str | os.PathLike | Cube | np.ndarray, "A scan", expected)
    if not isinstance(source, np.ndarray):
        return source if isinstance(source, Cube) else read_cube(source)
    if source.ndim != 3 or not source.size:
        raise InputError(f"A cube has lines, samples and bands, not the shape {source.shape}.")
    return Cube(lambda: source, source.shape, wavelengths)


def read_cube(path: str | Path) -> Cube:
    """Open an ENVI scan by its header, its data file or its Specim capture folder.

    A header without a byte order is taken as little-endian. A header alone gives the shape and
    wavelengths; asking for its data is then an error.

    Parameters
    ----------
    path : path

    Returns
    -------
    Cube
        Its values stay on disk until they are indexed.

    Examples
    --------
    >>> scans = fruitlib.data.load("simulated-pear", cubes=True).table
    >>> cube = fruitlib.data.read_cube(scans.path[0])
    >>> len(cube.wavelengths) == cube.shape[2]
    True
    """
    require_type(path, str | os.PathLike, "path", "a scan's path")
    header = header_file(Path(path))
    try:
        named = Path(path) if Path(path).is_file() and Path(path) != header else None
        return _cube(header, named)
    except InputError:
        raise
    except KeyError as key:
        raise InputError(f"{header}: the header lacks {key}. Add it.") from None
    except (ValueError, TypeError) as error:
        raise InputError(f"{header}: a value in the header is wrong ({error}).") from None


def _fields(header: Path, text: str) -> dict:
    # spectral reads only by name and in the locale's encoding, so give it a copy in plain ASCII.
    text = text.replace("envi", "ENVI", 1)
    with TemporaryDirectory() as folder:
        (copy := Path(folder, "copy.hdr")).write_text(text, "ascii", "replace")
        try:
            return envi.read_envi_header(str(copy))
        except envi.EnviException:
            raise InputError(f"{header}: not a whole ENVI header. Export it again.") from None


def _cube(header: Path, named: Path | None) -> Cube:
    text = header_text(header)
    fields = _fields(header, text)
    shape = tuple(int(fields[axis]) for axis in ("lines", "samples", "bands"))
    interleave, kind = fields["interleave"], fields["data type"]
    order, offset = int(fields.get("byte order", 0)), int(fields.get("header offset", 0))
    if interleave not in INTERLEAVES:
        raise ValueError(f"the interleave '{interleave}' is not bil, bip or bsq")
    if kind not in envi.envi_to_dtype or np.dtype(envi.envi_to_dtype[kind]).kind == "c":
        raise ValueError(f"data type {kind} is not a type of real number")
    if min(shape) < 1 or offset < 0 or order not in (0, 1):
        raise ValueError("a size, the offset or the byte order is out of range")
    if any(int(pad) for key in fields if key.endswith("frame offsets") for pad in fields[key]):
        raise InputError(f"{header}: frame offsets are not read. Export the scan without them.")
    dtype = np.dtype(envi.envi_to_dtype[kind]).newbyteorder("<>"[order])
    axes = INTERLEAVES[interleave]

    def per_band(key: str) -> np.ndarray | None:
        values = np.array([float(value) for value in np.ravel(fields.get(key, [])) if value])
        if values.size not in (0, shape[2]):
            raise ValueError(f"'{key}' has {values.size} values for {shape[2]} bands")
        return values if values.size else None

    def number(key: str) -> float | None:
        return float(fields[key]) if key in fields else None

    def gains(prefix: str) -> np.ndarray | None:
        neutral = np.array([np.ones(shape[2]), np.zeros(shape[2])])
        stated = neutral.copy()
        for row, key in zip(stated, ("gain", "offset"), strict=True):
            if (values := per_band(f"{prefix} {key} values")) is not None:
                row[:] = values
        return None if np.array_equal(stated, neutral) else stated

    source = _source(header, fields, named, offset + math.prod(shape) * dtype.itemsize)

    def open_data() -> np.ndarray:
        file = source.path if isinstance(source, Unpacked) else source or data_file(header)
        stored = np.memmap(file, dtype, "r", offset, tuple(shape[axis] for axis in axes))
        return stored.transpose(np.argsort(axes))

    good = per_band("bbl")
    return Cube(
        open_data,
        shape,
        _nanometres(per_band("wavelength"), fields.get("wavelength units", "")),
        header,
        number("reflectance scale factor") or None,
        number("data ignore value"),
        None if good is None else good == 0,
        gains("data"),
        gains("data reflectance"),
        number("ceiling") or None,
        exposure(text, shape[2]),
    )


class Unpacked:
    """A temporary copy of a gzip file of `size` bytes, deleted when its cube is no longer used."""

    def __init__(self, packed: Path, size: int) -> None:
        self.path = Path(mkdtemp(), "cube")
        weakref.finalize(self, shutil.rmtree, self.path.parent, ignore_errors=True)
        try:
            with gzip.open(packed) as source, self.path.open("wb") as copy:
                while chunk := source.read(min(2**22, size - copy.tell())):
                    copy.write(chunk)
                if source.read(1):
                    raise InputError(f"{packed}: unpacks to more than its header's {size:,} bytes.")
        except gzip.BadGzipFile, EOFError, zlib.error:
            raise InputError(f"{packed}: not a whole gzip file. Copy it again.") from None


def _source(header: Path, fields: dict, named: Path | None, size: int) -> Path | Unpacked | None:
    """The data file, unpacked if need be, once it is known to hold `size` bytes."""
    try:
        path = named or data_file(header)
    except InputError:
        return None
    packed = fields.get("file compression") == "1" or path.suffix.lower() == ".gz"
    unpacked = Unpacked(path, size) if packed else None
    found = (unpacked.path if unpacked else path).stat().st_size
    if not size <= found < 2 * size:  # some spare bytes are harmless; double means a wrong type
        raise InputError(
            f"{path}: holds {found} bytes, but its header describes {size}. Check both."
        )
    return unpacked or path


def _nanometres(values: np.ndarray | None, units: str) -> np.ndarray | None:
    if values is None or units in ("index", "ghz", "mhz"):
        return None
    if units not in NANOMETRES and values[0] <= 1 and (np.diff(values) == 1).all():
        return None  # band numbers
    if units in ("wavenumber", "cm-1", "1/cm"):
        return 1e7 / values
    # No camera sees under 100 nm, so such numbers without a known unit are micrometres.
    return values * NANOMETRES.get(units, 1e3 if values.max() < 100 else 1)


def write_cube(header: Path, values: np.ndarray, wavelengths: np.ndarray) -> None:
    """Save an array (lines, samples, bands) as a line-scan camera does: BIL, in a ``.raw`` file."""
    fields = {"wavelength": [f"{nm:.2f}" for nm in wavelengths], "wavelength units": "nm"}
    header.parent.mkdir(parents=True, exist_ok=True)
    envi.save_image(str(header), values, interleave="bil", ext="raw", metadata=fields, force=True)
