"""The full edition's results, as they are kept in ``book/recorded``."""

from pathlib import Path

from fruitlib.files import SOURCES, read_json

RECORDED = SOURCES / "book" / "recorded"


def recorded_file(study: str) -> Path:
    """Where the full edition's results of a study are kept."""
    return RECORDED / f"{study}.json"


def recorded(study: str) -> dict:
    """The full edition's results: `pages`, with their `commit`, `seed`, `machine` and `date`."""
    return read_json(recorded_file(study))
