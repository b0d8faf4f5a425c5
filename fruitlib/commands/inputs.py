"""Which files ``fruitlib predict`` grades, and which it passes over."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from os import PathLike
from os.path import realpath, split
from pathlib import Path
from typing import Any

from fruitlib.data.envi_files import find_cubes, header_file, reference_file, scan_files
from fruitlib.data.images import Pixels, find_images
from fruitlib.errors import InputError
from fruitlib.files import array_digest, digest, stamp, walk
from fruitlib.inputs import as_list, as_photo, as_scan


@dataclass(frozen=True, eq=False)
class Array:
    """A photo or scan that is in memory, and its `position` among the inputs."""

    content: Any
    position: int

    @property
    def stem(self) -> str:
        return f"array {self.position}"


Input = Path | Array


def as_inputs(given: Iterable, cubes: bool) -> list[Input]:
    """Paths, arrays and sequences of them, as one list in which no path stands twice."""
    items = []
    for item in given:
        one_array = getattr(item, "ndim", 0) in (2, 3) and not hasattr(item, "columns")
        single = one_array or isinstance(item, str) or not isinstance(item, Iterable)
        items += [item] if single else as_list(item, "An input", "paths or arrays")
    inputs: list[Input] = []
    for position, item in enumerate(items):
        if isinstance(item, str | PathLike):
            inputs.append(Path(item))
        else:
            inputs.append(
                Array((as_scan if cubes else as_photo)(item, f"input {position}"), position)
            )
    return list(dict.fromkeys(inputs))


def identity(item: Input) -> str:
    """What tells an input from any other. A scan's header alone may not."""
    if isinstance(item, Path):
        return digest(stamp([item]), [item])
    return array_digest(
        item.content.image if isinstance(item.content, Pixels) else item.content.data
    )


def find_inputs(inputs: Sequence[Input], cubes: bool, by_folder: bool = False) -> Iterator[Input]:
    """The files that are named, and the photos or scans in the folders that are, each once.

    `by_folder`, a view that is linked into two folders belongs to both.
    """
    find, seen = find_cubes if cubes else find_images, set()
    real_folder = cache(realpath)  # most files are no links, and share a few folders
    for path in inputs:
        if isinstance(path, Array):
            yield path
            continue
        for file in find(path) if path.is_dir() else [path]:
            named = _header(file) if cubes else file
            folder, name = split(named)
            real: tuple = (
                split(realpath(named)) if named.is_symlink() else (real_folder(folder), name)
            )
            if by_folder:
                real += (real_folder(file.parent),)
            if real not in seen:
                seen.add(real)
                yield file


def files_read(found: Sequence[Input], cubes: bool) -> Iterator[Path]:
    """Every file on which the grades of those `found` depend, such as a scan's references."""
    for file in found:
        if isinstance(file, Array):
            continue
        yield file
        if cubes:
            with suppress(InputError):  # the scan's row will give the reason
                yield from scan_files(header := header_file(file))
                for shade in ("white", "dark"):
                    if reference := reference_file(header, shade):
                        yield from scan_files(reference)


def passed_over(inputs: Sequence[Input], found: Sequence[Input], cubes: bool) -> list[Path]:
    """The files in the folders among `inputs` on which no grade depends, each once."""
    read = set(files_read(found, cubes))
    folders = [path for path in inputs if isinstance(path, Path) and path.is_dir()]
    others = {realpath(file): file for top in folders for file in walk(top) if file not in read}
    linked = set(map(realpath, read)) if others else set()
    return [file for real, file in others.items() if real not in linked]


def _header(file: Path) -> Path:
    """A scan is the same one whether its header or its data file is named."""
    try:
        return header_file(file)
    except InputError:
        return file
