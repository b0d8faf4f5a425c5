"""The account of a data set's files: each is used, or counted in a note that says why not."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fruitlib.data.names import format_names
from fruitlib.errors import InputError


class Account:
    """The files that were `found`, and what became of them. Notes name them from `root`.

    Attributes
    ----------
    left_out : dict
        Why each file that is not used is not, by its absolute path.
    aliases : dict
        The names of any files that do not go by their way from `root`.
    """

    def __init__(self, root: Path) -> None:
        self.root, self.notes = root, list[str]()
        self.found, self.used, self.left_out = list[Path](), set[Path](), dict[Path, str]()
        self.aliases = dict[Path, str]()

    def name(self, file: Path) -> str:
        """A file as the user knows it."""
        if file in self.aliases:
            return self.aliases[file]
        same_drive = file.anchor == self.root.anchor
        return Path(os.path.relpath(file, self.root) if same_drive else file).as_posix()

    def names(self, files: Iterable[str | Path]) -> str:
        """Some files, for a message."""
        return format_names(self.name(Path(file)) for file in files)

    def use(self, files: Iterable[str | Path]) -> None:
        self.used.update(Path(file) for file in files if file)

    def leave_out(self, files: Iterable[str | Path], reason: str) -> None:
        """Count some files in a note: "… left out because `reason`"."""
        if reasons := dict.fromkeys(map(Path, files), reason):
            self.left_out |= reasons
            self.notes.append(f"{len(reasons):,} left out because {reason}: {self.names(reasons)}.")

    def pending(self) -> list[Path]:
        """The files that are neither used nor left out yet."""
        return [file for file in self.found if file not in self.used and file not in self.left_out]

    def close(self) -> None:
        """Count all that is left."""
        files = self.pending()
        suffixes = Counter(file.suffix.lower() or "no extension" for file in files).most_common()
        kinds = format_names((f"{count:,} {suffix}" for suffix, count in suffixes), 5)
        self.leave_out(files, f"they are other files ({kinds})")

    def note_guess(self, source: str, encoding: str, classes: Iterable[str]) -> None:
        """Say that an `encoding` was guessed, if one was, and show the `classes` that it gave."""
        if encoding:
            self.notes.append(
                f"{source} is not UTF-8, and was guessed to be {encoding}. Its classes then read: "
                f"{format_names(dict.fromkeys(filter(None, classes)), 20) or 'none'}. "
                "If any name is wrong, save it as UTF-8."
            )


@contextmanager
def explaining(notes: Callable[[], list[str]]) -> Iterator[None]:
    """Add the `notes` so far to a refusal, as what was guessed or left out may be its cause."""
    try:
        yield
    except InputError as refusal:
        raise InputError("\n".join([str(refusal), *notes()])) from None
