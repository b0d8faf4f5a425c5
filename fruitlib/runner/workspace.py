"""An output folder that is ours to write in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from fruitlib.errors import InputError
from fruitlib.files import is_clutter


@contextmanager
def claim(out: Path, command: str) -> Iterator[Path]:
    """Take a folder that is new, empty or the same command's, and give its hidden work folder."""
    work = out.resolve() / f".fruitlib-{command}"
    if out.exists() and not work.is_dir():
        theirs = not out.is_dir() or any(not is_clutter(entry.name) for entry in out.iterdir())
        if theirs or any(out.glob(".fruitlib-*")):
            raise InputError(f"{out} holds other things. Give --out a new or empty folder.")
    work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work / "lock", blocking=False):
            yield work
    except Timeout:
        raise InputError(f"Another `fruitlib {command}` is writing to {out}.") from None
