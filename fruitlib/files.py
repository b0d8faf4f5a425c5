"""Where things are kept, and writing that never leaves half a result."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent
# The folder that holds notebooks/: inside a wheel's package, or the checkout.
SOURCES = PACKAGE / "_sources" if (PACKAGE / "_sources").is_dir() else PACKAGE.parent
# The bins and thumbnails of macOS, Windows, Linux and network drives, in lower case.
CLUTTER = {
    "__macosx", "icon\r", "thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "recycler",
    "system volume information", "lost+found", "@eadir", "#recycle", "#snapshot", "@recycle",
    "@recently-snapshot", "@__thumb", "~snapshot", "network trash folder", "temporary items",
    "__pycache__",
}  # fmt: skip
FORMULA = ("=", "+", "-", "@", "\t", "\r")


def cache_folder() -> Path:
    """The folder for downloads and simulated specimens; ``FRUITLIB_CACHE`` moves it."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("FRUITLIB_CACHE") or user_cache_dir("fruitlib")).resolve()


def is_clutter(name: str) -> bool:
    """Whether a file or folder is an operating system's or an editor's, not the user's."""
    return name.startswith((".", "~$")) or name.lower() in CLUTTER


def walk(folder: Path) -> Iterator[Path]:
    """The user's files in a folder, in the order of their names, and then those below it.

    A link to a folder is followed only if it leads somewhere new, so loops end.
    """

    def refuse(error: OSError) -> None:
        raise error

    top, followed = folder.resolve(), set[Path]()

    def leads_on(child: Path) -> bool:
        if not child.is_symlink():
            return child.resolve() not in followed
        target = child.resolve()
        below = [target.relative_to(at) for at in (top, *followed) if target.is_relative_to(at)]
        reached = any(not any(map(is_clutter, way.parts)) for way in below)
        if reached or top.is_relative_to(target):
            return False
        followed.add(target)
        return True

    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        names = sorted(filterfalse(is_clutter, folders))
        folders[:] = [name for name in names if leads_on(Path(parent, name))]
        yield from map(Path(parent).joinpath, sorted(filterfalse(is_clutter, files)))


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def array_digest(values: Any) -> str:
    """The SHA-256 of an array's shape and values."""
    return hashlib.sha256(str(values.shape).encode() + values.tobytes()).hexdigest()


def digest(values: Any, files: Iterable[Path] = ()) -> str:
    """One short hash of some JSON-like values and of the contents of some files."""
    text = json.dumps([values, [file_digest(path) for path in sorted(files)]], default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def stamp(files: Iterable[Path]) -> str:
    """A hash of some files' names, sizes and times, which is quick where their contents are not."""
    state = hashlib.sha256()
    for file in files:
        with suppress(FileNotFoundError):
            found = file.stat()
            state.update(os.fsencode(f"{file} {found.st_size} {found.st_mtime_ns}"))
    return state.hexdigest()[:16]


def remove(path: Path) -> None:
    """Delete a file or folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Give a path at which to write a file or folder; it becomes `target` only on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft, old = (target.with_name(f".{target.name}.{state}") for state in ("draft", "old"))
    remove(draft)
    try:
        yield draft
        if target.is_dir():
            remove(old)
            target.rename(old)
        draft.replace(target)
    finally:
        remove(draft)
    remove(old)


def cached(name: str, make: Callable[[Path], None]) -> Path:
    """The cache's folder `name`, which `make` fills if it is absent."""
    from filelock import FileLock

    folder = cache_folder() / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):  # notebooks that run side by side ask for the same folder
        if not folder.exists():
            with replacing(folder) as draft:
                draft.mkdir()
                make(draft)
    return folder


def read_json(path: Path) -> Any:
    """The content of a JSON file."""
    return json.loads(path.read_bytes())


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    formula = cell.startswith(FORMULA) and not re.fullmatch(r"[+-]\d+(\.\d+)?", cell)
    return "'" + cell if formula else cell


def write_json(path: Path, content: Any) -> None:
    """Write JSON whole or not at all. NumPy values become plain ones."""
    text = json.dumps(content, indent=1, ensure_ascii=False, default=lambda value: value.tolist())
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")
