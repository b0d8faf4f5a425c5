"""COCO labels: one JSON file for many photos, which names each by the end of its path."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import takewhile
from operator import eq
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from faster_coco_eval import COCO

from fruitlib.data.checks import some
from fruitlib.data.text import read_users_json
from fruitlib.errors import InputError

Choice = TypeVar("Choice")


def is_coco(file: Path) -> bool:
    """Whether a file holds COCO labels, and is not some other JSON."""
    text = file.read_bytes() if file.suffix == ".json" else b""
    return b'"categories"' in text and b'"annotations"' in text


def _shared(these: Iterable[str], those: Iterable[str]) -> int:
    """How many parts two paths have in common before the first that differs."""
    return sum(takewhile(bool, map(eq, these, those)))


def _shared_end(entry: dict, photo: Path) -> int:
    listed = PureWindowsPath(entry["file_name"]).parts  # which splits at both kinds of slash
    return _shared(listed[::-1], photo.parts[::-1])


class Labels:
    """The content of one COCO file."""

    def __init__(self, path: Path) -> None:
        self.path, self.entries = path, defaultdict[str, list](list)
        try:
            with warnings.catch_warnings(action="ignore"):  # of ids that would upset a scoring
                self.coco = COCO(read_users_json(path))
            for entry in self.coco.imgs.values():
                self.entries[PureWindowsPath(entry["file_name"]).name].append(entry)
        except (AssertionError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: not a whole COCO file. Export it again.") from error

    def _best(self, name: str, choices: Sequence[Choice], fit: Callable) -> Choice:
        if len(choices) == 1:
            return choices[0]
        ranked = sorted(choices, key=fit, reverse=True)
        if fit(ranked[0]) == fit(ranked[1]):
            raise InputError(f"{self.path}: '{name}' could be several photos. Rename one of them.")
        return ranked[0]

    def of(self, photo: Path) -> tuple[tuple[float, float], list]:
        """The size that a photo was labelled at, and its named boxes."""
        if not (entries := self.entries.get(photo.name)):
            raise InputError(f"{self.path}: does not list {photo.name}. Correct the table.")
        entry = self._best(photo.name, entries, lambda entry: _shared_end(entry, photo))
        return (entry.get("width", 0), entry.get("height", 0)), [
            (str(self.coco.cats[own["category_id"]]["name"]), [x, y, x + width, y + height])
            for own in self.coco.img_ann_map[entry["id"]]
            if not own.get("iscrowd")
            for x, y, width, height in [map(float, own["bbox"])]
        ]

    def photos(self, named: dict[str, list[Path]], split_of: Callable) -> list[Path]:
        """Those of the photos of each name that the file lists.

        Splits often repeat a name. Then the listed folders decide, next the nearness to this file,
        and last the split that its name tells.
        """

        def fit(entry: dict, photo: Path) -> tuple:
            akin = split_of(photo) == split_of(self.path)
            return _shared_end(entry, photo), _shared(photo.parts, self.path.parts), akin

        return [
            self._best(name, named[name], partial(fit, entry))
            for name, entries in self.entries.items()
            for entry in (entries if name in named else [])
        ]


def pair(
    files: Iterable[Path], photos: Sequence[Path], split_of: Callable[[Path], str]
) -> tuple[dict[Path, Path], list[str]]:
    """The COCO file of each photo that one lists, and the listed photos that are missing."""
    named, owners, missing = defaultdict[str, list](list), dict[Path, Path](), []
    for photo in photos:
        named[photo.name].append(photo)
    for file in files:
        labels = Labels(file)
        missing += [name for name in labels.entries if name not in named]
        for photo in labels.photos(named, split_of):
            if owners.setdefault(photo, file) != file:
                both = some(map(str, [owners[photo], file]))
                raise InputError(f"{photo} is listed in two COCO files: {both}. Keep one.")
    return owners, missing
