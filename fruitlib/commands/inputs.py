"""Which files ``fruitlib predict`` grades, and which it passes over."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from os.path import realpath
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
    for path in inputs:
        if isinstance(path, Array):
            yield path
            continue
        for file in find(path) if path.is_dir() else [path]:
            real = realpath(_header(file) if cubes else file)
            if by_folder:
                real += realpath(file.parent)
            if real not in seen:
                seen.add(real)
                yield file


def files_read(inputs: Sequence[Input], cubes: bool) -> Iterator[Path]:
    """Every file on which the grades depend. For a scan, those include its references."""
    for file in find_inputs(inputs, cubes):
        if isinstance(file, Array):
            continue
        yield file
        if cubes:
            with suppress(InputError):  # the scan's row will give the reason
                yield from scan_files(header := header_file(file))
                for shade in ("white", "dark"):
                    if reference := reference_file(header, shade):
                        yield from scan_files(reference)


def passed_over(inputs: Sequence[Input], cubes: bool) -> Iterator[Path]:
    """The files in the folders among `inputs` on which no grade depends, each once."""
    seen = set(map(realpath, files_read(inputs, cubes)))
    for folder in (path for path in inputs if isinstance(path, Path) and path.is_dir()):
        for file in walk(folder):
            if (real := realpath(file)) not in seen:
                seen.add(real)
                yield file


def _header(file: Path) -> Path:
    """A scan is the same one whether its header or its data file is named."""
    try:
        return header_file(file)
    except InputError:
        return file
