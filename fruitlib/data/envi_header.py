"""What cameras add to an ENVI header: how long a scan was exposed, and when.

Makers also put these in comments and descriptions, so they are read from the text.
"""

import re
from contextlib import suppress
from datetime import date, datetime, time
from pathlib import Path

import numpy as np

from fruitlib.errors import InputError

MAX_HEADER = 10**7
# Specim's, Resonon's, HySpex's and Headwall's names. Only ratios count, so the units do not.
EXPOSURE = r"tint|shutter|integration[ _]time|exposure(?:[ _]time)?(?: *\(\w+\))?"
DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)")
CLOCK = r"(\d\d)[-_.:]?(\d\d)[-_.:]?(\d\d)"


def header_text(header: Path) -> str:
    """A header in lower case, without blank lines or indents."""
    if header.stat().st_size > MAX_HEADER:
        raise InputError(f"{header}: over {MAX_HEADER // 10**6} MB, which no ENVI header is.")
    text = header.read_text(encoding="utf-8-sig", errors="replace").lower()
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


def _number(text: str, key: str) -> float | None:
    found = re.search(rf"^;? *(?:{key}) *= *\{{? *(-?\d*[.,]?\d+(?:e[-+]?\d+)?)", text, re.M)
    return float(found[1].replace(",", ".")) if found else None


def exposure(text: str, bands: int) -> np.ndarray:
    """Each band's exposure, in the header's own unit. NaN where it is unknown or divided out."""
    exposures = np.full(bands, _number(text, f"{EXPOSURE}|tint1") or np.nan)
    # Specim's Fenix has two sensors, each with its own exposure and range of bands.
    for sensor, first, last in re.findall(r"^vimg(\d) *= *\{ *(\d+) *, *(\d+)", text, re.M):
        if exposure := _number(text, f"tint{sensor}"):
            exposures[int(first) - 1 : int(last)] = exposure
    if _number(text, "shutter"):  # Resonon's amplifier, in decibels
        exposures *= 10 ** ((_number(text, "gain") or 0) / 20)
    is_radiance = re.search(r"^description *= *\{ *headwall[^}]*radiance", text, re.M)
    return np.where((exposures > 0) & (not is_radiance), exposures, np.nan)


def timestamp(text: str) -> date | None:
    """The first date, year first, in a name or a value: a datetime if a time of day follows it."""
    for found in DATE.finditer(text):
        with suppress(ValueError):  # eight digits need not be a date
            day = date(int(found[1]), int(found[3]), int(found[4]))
            clock = re.match(rf"[-_ tT]?{CLOCK}", text[found.end() :])
            if clock is None:
                return day
            return datetime.combine(day, time(int(clock[1]), int(clock[2]), int(clock[3])))
    return None


def acquired(text: str) -> date | None:
    """When a scan was taken, by ENVI's ``acquisition time`` or Specim's date and start time."""
    days = re.findall(r"^acquisition (?:time|date) *=(.*)", text, re.M)
    clocks = re.findall(r"^(?:acquisition )?start time *=\D*(.*)", text, re.M)
    return timestamp(" ".join(days + clocks))
