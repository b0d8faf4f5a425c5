"""Which files ``fruitlib predict`` grades, and which it passes over."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from os.path import realpath
from pathlib import Path

from fruitlib.data.envi_files import find_cubes, header_file, reference_file, scan_files
from fruitlib.data.images import find_images
from fruitlib.errors import InputError
from fruitlib.files import walk


def find_inputs(inputs: Sequence[Path], cubes: bool, by_folder: bool = False) -> Iterator[Path]:
    """The files that are named, and the photos or scans in the folders that are, each once.

    `by_folder`, a view that is linked into two folders belongs to both.
    """
    find, seen = find_cubes if cubes else find_images, set()
    for path in inputs:
        for file in find(path) if path.is_dir() else [path]:
            identity = realpath(_header(file) if cubes else file)
            if by_folder:
                identity += realpath(file.parent)
            if identity not in seen:
                seen.add(identity)
                yield file


def files_read(inputs: Sequence[Path], cubes: bool) -> Iterator[Path]:
    """Every file on which the grades depend. For a scan, those include its references."""
    for file in find_inputs(inputs, cubes):
        yield file
        if cubes:
            with suppress(InputError):  # the scan's row will give the reason
                yield from scan_files(header := header_file(file))
                for shade in ("white", "dark"):
                    if reference := reference_file(header, shade):
                        yield from scan_files(reference)


def passed_over(inputs: Sequence[Path], cubes: bool) -> Iterator[Path]:
    """The files in the folders among `inputs` on which no grade depends, each once."""
    seen = set(map(realpath, files_read(inputs, cubes)))
    for folder in filter(Path.is_dir, inputs):
        for file in walk(folder):
            if (identity := realpath(file)) not in seen:
                seen.add(identity)
                yield file


def _header(file: Path) -> Path:
    """A scan is the same one whether its header or its data file is named."""
    try:
        return header_file(file)
    except InputError:
        return file
