"""One rule for output: replace only what fruitlib wrote and nobody has changed, under a lock.

The proof is a hidden record of hashes that lies with the output, so that it survives a move.
"""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from os.path import lexists
from pathlib import Path

from filelock import FileLock, Timeout

from fruitlib.errors import InputError
from fruitlib.files import file_digest, is_clutter, read_json, replacing, write_json

WORK = ".fruitlib-"  # with a command's name, the hidden folder in which that command works


class Output:
    """A file, or some files in a folder, that a new result will replace. Open it under a lock.

    Parameters
    ----------
    path : Path
        The file or the folder.
    last : sequence of str
        For a folder, the files by which it passes for whole. They go first, and come last.
    record : Path
        Where the hashes are kept; by default, in a hidden file beside `path`.
    """

    def __init__(self, path: Path, last: Sequence[str] = (), record: Path | None = None) -> None:
        self.path, self.last = path.resolve(), list(last) or ["."]
        self.record = record or _hidden(self.path, "fruitlib")
        # Each file's hashes: two while it is being replaced, and none if its writer is unknown.
        self.hashes: dict[str, list[str]]
        if self.record.exists():
            self.hashes = read_json(self.record)
        else:
            self.hashes = {name: [] for name in _files(self.path)} if last else {}

    def check(self) -> None:
        """Refuse now, before the work begins, if a file of the user's is in the way."""
        if obstacle := self._obstacle(self.last):
            raise InputError(f"{obstacle} Move it away, or give the output another name.")

    @property
    def whole(self) -> bool:
        """Whether every file of an earlier result is there, as it was written."""
        return all(map(self._unchanged, [*self.last, *self._written()]))

    def publish(self, draft: Path) -> None:
        """Put a finished file or folder in the place of the earlier result. Other files stay.

        If one of them is in the way, the draft gets another name, which the InputError gives.
        """
        new = {name: [file_digest(draft / name)] for name in _files(draft)}
        names = [*(name for name in new if name not in self.last), *self.last]
        if obstacle := self._obstacle(names):
            wanted = self.path / "new result" if draft.is_dir() else self.path
            spare = draft.rename(next(path for path in _numbered(wanted) if not lexists(path)))
            raise InputError(f"{obstacle} It stays, and the new result is at {spare}")

        self._set_aside([name for name in names if self.hashes.get(name) == []])
        present = {
            name: hashes for name, hashes in self.hashes.items() if lexists(self.path / name)
        }
        unknown = {name: hashes for name, hashes in present.items() if not hashes}
        either = {name: present.get(name, []) + hashes for name, hashes in new.items()}
        write_json(self.record, present | either)  # so that a kill from here on can be resumed

        if draft.is_dir():
            obsolete = present.keys() - unknown.keys() - new.keys()
            for name in [*reversed(self.last), *obsolete]:
                (self.path / name).unlink(missing_ok=True)
        for name in names:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(self.path / name)
        self.hashes = unknown | new
        write_json(self.record, self.hashes)

    def write(self, content: bytes) -> None:
        """Publish a single file."""
        draft = _hidden(self.path, "draft")
        try:
            draft.write_bytes(content)
            self.publish(draft)
        finally:
            draft.unlink(missing_ok=True)

    def _written(self) -> list[str]:
        return [name for name, hashes in self.hashes.items() if hashes]

    def _unchanged(self, name: str) -> bool:
        file = self.path / name
        return file.is_file() and file_digest(file) in self.hashes.get(name, [])

    def _obstacle(self, names: Sequence[str]) -> str:
        """A sentence on the first of the user's files that writing `names` would destroy."""
        for name in dict.fromkeys([*self._written(), *names]):
            file, hashes = self.path / name, self.hashes.get(name)
            if file.resolve() != file or not file.is_relative_to(self.path):
                return f"{file} is linked to another place."
            if blocking := next(filter(Path.is_file, file.parents), None):
                return f"{blocking} is a file where a folder belongs."
            empty = file.is_file() and file.stat().st_size == 0
            if not file.exists() or empty or hashes == [] or self._unchanged(name):
                continue
            if hashes:
                return f"{file} has been changed since fruitlib wrote it."
            return f"{file} is in the way, and fruitlib has no record of writing it."
        return ""

    def _set_aside(self, names: Sequence[str]) -> None:
        """Keep the files of a result that has no hashes, since any of them may have been edited."""
        present = [name for name in names if (self.path / name).exists()]
        if not present:
            return
        places = _numbered(self.record.with_suffix(".earlier"))
        place = next(path for path in places if not path.exists())
        for name in reversed(present):
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).rename(place / name)
        print(f"The earlier result had no hashes, so it is kept in {place}", file=sys.stderr)


@contextmanager
def locked(output: Path, lock: Path) -> Iterator[None]:
    """Refuse a second writer of `output`. The system frees the lock of a killed process."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock, thread_local=False).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another command is writing to {output}. Wait until it ends.") from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # on Windows, filelock removes it
                lock.unlink()


@contextmanager
def claim_folder(folder: Path, command: str, last: Sequence[str] = ()) -> Iterator[Path]:
    """Lock a folder that is new, empty or the same command's, and give its hidden work folder.

    A copy that left out the hidden files is known by the files `last`.
    """
    work = folder.resolve() / f"{WORK}{command}"
    copied = last and all((folder / name).is_file() for name in last)
    if folder.exists() and not work.is_dir() and not copied:
        theirs = not folder.is_dir() or not all(is_clutter(e.name) for e in folder.iterdir())
        if theirs or any(folder.glob(f"{WORK}*")):
            raise InputError(f"{folder} holds other things. Give a new or empty folder.")
    with locked(folder, work / "lock"):
        yield work


@contextmanager
def claim_file(path: Path) -> Iterator[Output]:
    """Lock a file that is new, or that fruitlib wrote and nobody has changed."""
    with locked(path, _hidden(path.resolve(), "fruitlib-lock")):
        output = Output(path)
        output.check()
        yield output


def write_new(path: Path, content: bytes) -> None:
    """Write a file that is the user's from then on. It replaces nothing, and leaves no record."""
    with locked(path, _hidden(path.resolve(), "fruitlib-lock")):
        require_new(path)
        with replacing(path) as draft:
            draft.write_bytes(content)


def require_new(path: Path) -> None:
    """Refuse a name that is taken."""
    if lexists(path):
        raise InputError(f"{path} exists, and is never replaced. Give a new name.")


def write_drawing(path: Path, jpeg: bytes, subject: str) -> None:
    """Replace an unchanged drawing of the same `subject`, or else take the next free name.

    Drawings come from many workers at once, so each carries its own hash, in a JPEG comment.
    """

    def sealed(body: bytes) -> bytes:
        seal = hashlib.sha256(subject.encode() + body).hexdigest().encode()
        return body + b"\xff\xfe" + (2 + len(seal)).to_bytes(2) + seal + jpeg[-2:]

    def replaceable(file: Path) -> bool:
        content = file.read_bytes() if file.is_file() else b""
        return content == sealed(content[: -len(sealed(b""))])

    target = next(file for file in _numbered(path) if not lexists(file) or replaceable(file))
    with replacing(target) as draft:
        draft.write_bytes(sealed(jpeg[:-2]))  # the last two bytes mark the end of the image


def _hidden(path: Path, suffix: str) -> Path:
    return path.parent / f".{path.name}.{suffix}"


def _numbered(path: Path) -> Iterator[Path]:
    """``a.csv``, ``a (2).csv``, ``a (3).csv`` and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem} ({number})") for number in count(2))


def _files(path: Path) -> list[str]:
    """The names of a folder's files, without those of work folders. A single file is ``.``."""
    files = [path] if path.is_file() else filter(Path.is_file, path.rglob("*"))
    names = (file.relative_to(path).as_posix() for file in files)
    return sorted(name for name in names if f"/{WORK}" not in f"/{name}")
