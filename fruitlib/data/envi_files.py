"""Which files make up an ENVI scan: its header, its data, and its white and dark references."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from fruitlib.errors import InputError
from fruitlib.files import walk

DATA_SUFFIXES = ("", ".raw", ".dat", ".img", ".bil", ".bip", ".bsq", ".bin", ".hyspex")
REFERENCE = re.compile(r"(whitedark|white|dark)(?:[ _-]?ref(?:erence)?(?:[ _-](.*))?)?", re.I)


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


def find_cubes(folder: Path) -> Iterator[Path]:
    """The headers of the scans in a folder and below it, without their references."""
    for file in walk(folder):
        if file.suffix.lower() == ".hdr" and not REFERENCE.fullmatch(_stem(file)):
            # The neighbours of Specim's capture folder hold results and calibrations.
            above = file.parents[: len(file.relative_to(folder).parts)]
            captures = [own / "capture" for own in above if (own / "capture").is_dir()]
            if all(map(file.is_relative_to, captures)):
                yield file


def header_file(path: Path) -> Path:
    """The header of a scan that is named by its header, its data file or its capture folder."""
    if path.is_dir():
        scans = list(find_cubes(path))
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
    """A scan's "white" or "dark" reference: ``WHITEREF_<scan>``, or else one that scans share.

    A shared reference is the only one of its shade in the nearest folder that has any, from the
    scan's own up to where a data set's class folders would stand.
    """
    if (usual := header.with_name(f"{shade.upper()}REF_{header.name}")).is_file():
        return usual.absolute()  # this spares listing a large folder for every scan
    for folder in header.absolute().parents[: 3 + (header.parent.name == "capture")]:
        names = {n.lower(): n for n in sorted(os.listdir(folder))}  # noqa: PTH208
        files = [folder / names[n] for n in names if n.startswith(shade) and n.endswith(".hdr")]
        matches = {file: REFERENCE.fullmatch(_stem(file).lower()) for file in files}
        owners = {file: match[2] for file, match in matches.items() if match and match[1] == shade}
        own = [file for file, owner in owners.items() if owner == _stem(header).lower()]
        shared = [
            file
            for file, owner in owners.items()
            if not (owner and any(f"{owner}{end}.hdr" in names for end in DATA_SUFFIXES))
        ]
        if own or len(shared) == 1:
            return (own or shared)[0]
        if shared:
            raise InputError(
                f"{header}: {folder} holds several {shade} references. "
                f"Name its own {shade.upper()}REF_{_stem(header)}."
            )
    return None


def white_dark_file(white: Path) -> Path | None:
    """The dark that was taken with a white reference: ``WHITEDARKREF_x`` for ``WHITEREF_x``."""
    if not white.name.lower().startswith("white"):
        return None
    return _beside(white, [f"{white.name[:5]}DARK{white.name[5:]}"])


def scan_files(header: Path) -> list[Path]:
    """The files that make up one scan or reference: header and data, and a white's own dark."""
    own_dark = white_dark_file(header)
    return [header, data_file(header), *(scan_files(own_dark) if own_dark else [])]
