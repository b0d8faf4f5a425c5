"""Ultralytics' YAML file, which names a data set's classes and the photos of each split."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import prod
from pathlib import Path, PureWindowsPath

import yaml

from fruitlib.data.formats.yolo import Classes
from fruitlib.data.names import SPLITS, canonical, set_folder
from fruitlib.data.text import decode_file, read_text
from fruitlib.errors import InputError

SUFFIXES = (".yaml", ".yml")


@dataclass
class Config:
    """What a YAML file says.

    Attributes
    ----------
    places : dict
        The split of each folder or photo that it lists. The earliest split holds one listed twice.
    lists : list of Path
        The text files through which it lists photos.
    missing : list of str
        What it lists that is not there.
    """

    file: Path
    classes: Classes
    encoding: str
    places: dict[Path, str] = field(default_factory=dict)
    lists: list[Path] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    def split_of(self, photo: Path) -> str:
        """The split that holds a photo; empty if none does."""
        splits = {self.places.get(place) for place in (photo, *photo.parents)}
        return next((split for split in ("train", "val", "test") if split in splits), "")


def read_config(file: Path, given: bool = False) -> Config | None:
    """A data set's YAML file, or None for any other.

    One that the user has `given` may list files anywhere. One that was only found speaks of the
    files around it.
    """
    if not re.search(rb"\b(names|nc)[\"']? *:", file.read_bytes().replace(b"\0", b"")):
        return None
    text, encoding = decode_file(file)
    try:
        content = yaml.load(text, yaml.BaseLoader)  # a class called "no" or "1.0" stays text
        if not {"names", "nc"} & set(content):
            return None
        config = Config(file, _classes(content), encoding)
        listed = {split: content[key] for key, split in SPLITS.items() if content.get(key)}
        for split, entries in listed.items():
            for entry in [entries] if isinstance(entries, str) else entries:
                _add(config, split, content.get("path", ""), entry, given)
    except InputError:
        raise
    except yaml.YAMLError, LookupError, TypeError, ValueError:
        raise InputError(
            f"{file}: 'names' must list the classes from number 0 on, as many as any 'nc' says, "
            "and each split must be a path or a list of paths."
        ) from None
    return config


def _classes(content: dict) -> Classes:
    names = content.get("names") or [str(number) for number in range(int(content["nc"]))]
    if isinstance(names, dict):
        names = [names[str(number)] for number in range(len(names))]
    if not isinstance(names, list) or float(content.get("nc") or len(names)) != len(names):
        raise ValueError("names")
    keypoints = prod(map(int, content.get("kpt_shape", [0])))
    return Classes([str.strip(name) for name in names], keypoints)


def _add(config: Config, split: str, base: str, entry: str, given: bool) -> None:
    """Add a folder, or the photos of a text list, to a split."""
    if entry in ("null", "None", "~"):
        return
    home = config.file.parent
    # Sets are moved, and their paths are seldom corrected. But only the set's own file may be.
    movable = given or canonical(config.file.stem) in ("data", "dataset", canonical(home.name))
    reach = Path(home.anchor) if given else set_folder(home).parent

    def locate(written: str, start: str, homes: Sequence[Path]) -> Path | None:
        tries = (path for at in homes for path in _readings(written, start, at, movable, given))
        found = next((path for path in tries if path.exists()), None)
        if found is None or not (given or found.is_relative_to(reach)):
            config.missing.append(written)
            return None
        return found

    place = locate(entry, base, [home])
    places = [place]
    if place and place.is_file():
        config.lists.append(place)
        lines = filter(None, map(str.strip, read_text(place).splitlines()))
        movable = True  # the list was found, so it is this set's
        places = [locate(line, "", [place.parent, home]) for line in lines]
    for place in filter(None, places):
        config.places.setdefault(place, split)


def _readings(entry: str, base: str, home: Path, movable: bool, given: bool) -> Iterator[Path]:
    """Where a listed path may lead: as written, or by its last parts from the folder `home`."""
    written = PureWindowsPath(base, entry)  # which splits at both kinds of slash
    exact = Path(os.path.normpath(home / written.as_posix()))
    if given or exact.is_relative_to(home):
        yield exact
    parts = [part for part in written.parts if part not in ("..", written.anchor)]
    relative = PureWindowsPath(entry)
    shortest = 1 if relative.anchor else min(2, len(set(relative.parts) - {".."}))
    for start in range(len(parts) - shortest + 1):
        if start == 0 or movable or canonical(parts[start - 1]) == canonical(home.name):
            yield home.joinpath(*parts[start:])
    yield exact
