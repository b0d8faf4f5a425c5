"""A detector's boxes as YOLO label files. They are there to be corrected, so none is replaced."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import lexists
from pathlib import Path
from typing import Self

import numpy as np

from fruitlib.errors import InputError
from fruitlib.files import replacing
from fruitlib.prediction import Prediction


@dataclass(frozen=True)
class LabelFolder:
    """A `folder` of label files, laid out as the photos are below their `roots`."""

    folder: Path
    roots: tuple[Path, ...]

    @classmethod
    def of(
        cls, folder: str | Path, inputs: Sequence[Path], photos: Sequence, classes: Sequence[str]
    ) -> Self:
        """Check that each photo gets a file of its own, and list the classes in ``classes.txt``."""
        roots = tuple(path.absolute() for path in inputs if path.is_dir())
        labels = cls(Path(folder).expanduser().absolute(), roots)
        listing = labels.folder / "classes.txt"
        owners: dict[str, Path | str] = {str(listing).casefold(): "the list of classes"}
        for photo in photos:
            file = labels.file(photo.absolute())
            if (owner := owners.setdefault(str(file).casefold(), photo)) != photo:
                raise InputError(f"{owner} and {photo} would share {file}. Rename one.")
        if not lexists(listing):
            _write(listing, classes)
        elif listing.read_text("utf-8-sig", "replace").strip().splitlines() != list(classes):
            raise InputError(f"{listing} lists other classes. Give --labels another folder.")
        if kept := sum(lexists(labels.file(photo.absolute())) for photo in photos):
            print(f"{kept} label file(s) are in {folder} already, and stay.", file=sys.stderr)
        return labels

    def file(self, photo: Path) -> Path:
        root = next(filter(photo.is_relative_to, self.roots), photo.parent)
        return self.folder / photo.relative_to(root).with_suffix(".txt")

    def write(self, photo: Path, found: Prediction) -> None:
        """A line for each box: its class, and its middle and sides as shares of the photo's."""
        if lexists(file := self.file(photo)):
            return
        low, high = np.split(np.asarray(found.boxes) / np.tile(found.sides, 2), 2, axis=1)
        rows = zip(found.scores.argmax(axis=1), np.c_[(low + high) / 2, high - low], strict=True)
        _write(file, ["{} {:.6f} {:.6f} {:.6f} {:.6f}".format(kind, *box) for kind, box in rows])


def _write(file: Path, lines: Sequence[str]) -> None:
    with replacing(file) as draft:
        draft.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
