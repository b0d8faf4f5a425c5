"""Telling white and dark references from scans. A name is not enough: peaches are white too."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fruitlib.errors import InputError

SHADE = r"(?P<shade>white ?dark|dark ?white|white|dark|black)"
TARGET = r"(?:ref|refs|reference|cal|calib|calibration|tile|panel|target|standard|current|frames?)"
# These match names as `words` gives them. A certain name is a reference's, whatever else it says.
CERTAIN = [
    re.compile(pattern)
    for pattern in (rf"^{SHADE}$", rf"\b{SHADE} ?{TARGET}\b", rf"\b(?:ref|reference) ?{SHADE}\b")
]
POSSIBLE = re.compile(rf"\b{SHADE}\b")
# What people add to a reference's name, and which names no fruit.
SUFFIX = re.compile(
    rf"\d+|[a-z]|{TARGET}|ms|am|pm|day|run|session|batch|before|after|start|end|new|old|copy|crop"
    r"|avg|average|mean|raw|final|morning|afternoon|evening|vnir|swir|nir|spectralon|teflon|ptfe"
    r"|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
)


@dataclass(frozen=True)
class Reference:
    """A `shade` of "white", "dark" or "whitedark" (a white's own dark), and the `rest` of its name.

    It is `shared` unless that rest is the name of a scan beside it.
    """

    shade: str
    rest: str
    shared: bool


def words(name: str) -> str:
    """A name's words and numbers, in lower case: ``white ref 2`` for ``WhiteRef_(2)``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"\d+|[^\W\d_]+", spaced)).lower()


def sort_out(stems: dict[Path, str]) -> dict[Path, Reference]:
    """The references among a folder's headers, each of which is given with its name.

    A name that only has a shade in it is a reference's if the rest is a scan's name, a mere suffix
    or the rest of one with the other shade, and if the cube shows nothing.
    """
    names = {header: words(stem) for header, stem in stems.items()}
    known = set(names.values())
    certain = {
        header: _reference(match, known)
        for header, name in names.items()
        if (match := next(filter(None, (pattern.search(name) for pattern in CERTAIN)), None))
    }
    scans = {reference.rest for reference in certain.values() if reference.shade == "white"}
    possible = [
        (header, _reference(match, known))
        for header, name in names.items()
        if header not in certain and name not in scans
        for match in POSSIBLE.finditer(name)
    ]
    whites, darks = (
        {reference.rest for _, reference in possible if reference.shade == shade}
        for shade in ("white", "dark")
    )
    paired = whites & darks
    likely = {
        header: reference
        for header, reference in possible
        if not reference.shared
        or reference.rest in paired
        or all(map(SUFFIX.fullmatch, reference.rest.split()))
    }
    return certain | {header: likely[header] for header in likely if not _shows_objects(header)}


def _reference(match: re.Match, known: set[str]) -> Reference:
    shade = match["shade"].replace("black", "dark")
    rest = words(f"{match.string[: match.start()]} {match.string[match.end() :]}")
    return Reference(shade if shade in ("white", "dark") else "whitedark", rest, rest not in known)


def _shows_objects(header: Path) -> bool:
    """Whether a cube changes from line to line by more than noise. A tile or a shutter does not."""
    from fruitlib.data.cubes import read_cube  # which needs this module to find a folder's scan

    try:
        data = read_cube(header).data
    except InputError:  # whoever goes on to use the file is told
        return False
    if min(data.shape[:2]) < 8:
        return False
    every = tuple(slice(None, None, 1 + length // 64) for length in data.shape)
    picture = np.nan_to_num(data[every].astype(float), posinf=0, neginf=0).mean(axis=2)
    change = picture - np.median(picture, axis=0)
    noise = np.median(np.abs(np.diff(change, axis=1)))
    return bool(np.mean(np.abs(change) > 0.1 * np.abs(picture).mean() + 5 * noise) > 0.01)
