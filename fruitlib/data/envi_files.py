"""Which files make up an ENVI scan: its header, its data, and its white and dark references."""

import glob
import os
from collections.abc import Iterator
from datetime import date, datetime
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

from fruitlib.data.envi_header import acquired, exposure, header_text, timestamp
from fruitlib.data.references import Reference, sort_out, words
from fruitlib.errors import InputError
from fruitlib.files import is_clutter, walk

DATA_SUFFIXES = ("", ".raw", ".dat", ".img", ".bil", ".bip", ".bsq", ".bin", ".hyspex")


def _beside(path: Path, names: list[str]) -> Path | None:
    exact = (path.with_name(name) for name in names)
    if found := next(filter(Path.is_file, exact), None):  # spares listing a large folder
        return found
    files = {e.name.lower(): e for e in sorted(path.parent.iterdir()) if e.is_file()}
    return next((files[name.lower()] for name in names if name.lower() in files), None)


def _stem(header: Path) -> str:
    """The name of a scan: ``x`` for both ``x.hdr`` and ``x.raw.hdr``."""
    inner = Path(header.stem)
    return inner.stem if inner.suffix.lower() in DATA_SUFFIXES else inner.name


def _references(folder: Path) -> dict[Path, Reference]:
    """The headers in a folder that are references."""
    names = tuple(name for name in os.listdir(folder) if name.lower().endswith(".hdr"))  # noqa: PTH208
    return _sorted_out(folder.absolute(), names, folder.stat().st_mtime_ns)


@lru_cache(maxsize=64)  # every scan of a folder asks; `modified` only keeps the answer fresh
def _sorted_out(folder: Path, names: tuple[str, ...], modified: int) -> dict[Path, Reference]:
    headers = [folder / name for name in sorted(names) if not is_clutter(name)]
    return sort_out({header: _stem(header) for header in headers})


def find_cubes(folder: Path) -> Iterator[Path]:
    """The headers of the scans in a folder and below it, without their references."""
    headers = (file for file in walk(folder) if file.suffix.lower() == ".hdr")
    for parent, files in groupby(headers, lambda file: file.parent):
        # The neighbours of Specim's capture folder hold results and calibrations.
        above = [parent, *parent.parents[: len(parent.relative_to(folder).parts)]]
        captures = [parent / "capture" for parent in above if (parent / "capture").is_dir()]
        if all(map(parent.is_relative_to, captures)):
            references = _references(parent)
            yield from (file for file in files if file.absolute() not in references)


def header_file(path: Path) -> Path:
    """The header of a scan that is named by its header, its data file or its capture folder."""
    if path.is_dir():
        # A reference can have a capture folder to itself.
        scans = list(find_cubes(path)) or list(path.glob(f"capture/{glob.escape(path.name)}.hdr"))
        if len(scans) != 1:
            raise InputError(f"{path}: holds {len(scans)} scans, not one. Name a .hdr file.")
        return scans[0]
    if not path.exists():
        raise InputError(f"{path}: no such file.")
    header = (
        path
        if path.suffix.lower() == ".hdr"
        else _beside(path, [f"{path.name}.hdr", f"{path.stem}.hdr", f"{_stem(path)}.hdr"])
    )
    if header is None:
        raise InputError(f"{path}: no ENVI header. Put {path.stem}.hdr beside it.")
    return header


def data_file(header: Path) -> Path:
    """The data file that belongs to a header."""
    names = [header.stem + end for end in DATA_SUFFIXES]
    if sum(header.with_name(name).is_file() for name in names) > 1:
        raise InputError(f"{header}: several data files have its name. Keep one beside it.")
    found = _beside(header, [name + gz for gz in ("", ".gz") for name in names])
    if found is None:
        raise InputError(f"{header}: no data file. Put {header.stem}.raw, .dat or .img beside it.")
    return found


def reference_file(header: Path, shade: str) -> Path | None:
    """A scan's "white" or "dark" reference: one named after it, or else one that scans share.

    It is in the nearest folder that has any, from the scan's own up to where a data set's class
    folders would stand.
    """
    if (usual := header.with_name(f"{shade.upper()}REF_{header.name}")).is_file():
        return usual.absolute()  # this spares listing a large folder for every scan
    name = words(_stem(header))
    for folder in header.absolute().parents[: 3 + (header.parent.name == "capture")]:
        found = {file: kind for file, kind in _references(folder).items() if kind.shade == shade}
        named = [file for file, kind in found.items() if kind.rest == name]
        shared = [file for file, kind in found.items() if kind.shared]
        if named or shared:
            return _choose(header, named or shared, shade)
    return None


def _choose(scan: Path, references: list[Path], shade: str) -> Path:
    """Of a folder's references, the one that was taken nearest in time to a scan."""
    if shade == "dark":  # unlike a white, it cannot be scaled to another exposure
        references = [file for file in references if _same_exposure(file, scan)] or references
    if len(references) == 1:
        return references[0]
    folder = references[0].parent
    gaps = _gaps([_taken(file, folder) for file in (scan, *references)])
    if not gaps or gaps.count(min(gaps)) > 1:
        raise InputError(
            f"{scan}: {folder} holds several {shade} references, such as {references[0].name} and "
            f"{references[1].name}, and no date tells which is nearest. "
            f"Name its own {shade.upper()}REF_{_stem(scan)}, or put it in the scan's folder."
        )
    return references[gaps.index(min(gaps))]


def _same_exposure(first: Path, second: Path) -> bool:
    return np.allclose(exposure(header_text(first), 1), exposure(header_text(second), 1), 1e-3)


def _taken(header: Path, folder: Path) -> date | None:
    """When a cube was taken, by its header, its name, or its folders below `folder`."""
    names = reversed(header.absolute().relative_to(folder).parts)
    return acquired(header_text(header)) or timestamp("/".join(names))


def _gaps(times: list[date | None]) -> list[float]:
    """How far each of the others is from the first time, if all are known."""
    moments = [time for time in times if isinstance(time, datetime)]
    if len(moments) == len(times):
        return [abs(moment - moments[0]).total_seconds() for moment in moments[1:]]
    days = [time.toordinal() for time in times if time]
    return [abs(day - days[0]) for day in days[1:]] if len(days) == len(times) else []


def white_dark_file(white: Path, dark: Path | None = None) -> Path | None:
    """The dark that was taken with a white: ``WHITEDARKREF_x`` for ``WHITEREF_x``.

    Failing that, ``DARKREF_x`` if it has the white's exposure, and the scan's `dark` has not.
    """
    references = _references(white.parent)
    if (reference := references.get(white.absolute())) is None or reference.shade != "white":
        return None
    twins = {kind.shade: file for file, kind in references.items() if kind.rest == reference.rest}
    if "whitedark" in twins:
        return twins["whitedark"]
    if dark and _same_exposure(white, dark):
        return None
    return twins["dark"] if "dark" in twins and _same_exposure(white, twins["dark"]) else None


def scan_files(header: Path) -> list[Path]:
    """The files that make up one scan or reference: header and data, and a white's own dark."""
    own_dark = white_dark_file(header)
    return [header, data_file(header), *(scan_files(own_dark) if own_dark else [])]
