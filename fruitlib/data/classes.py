"""The files that describe a YOLO data set: its YAML file, and its lists of class names."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fruitlib.data.account import Account
from fruitlib.data.formats import ultralytics
from fruitlib.data.formats.ultralytics import Config, read_config
from fruitlib.data.formats.yolo import Classes
from fruitlib.data.names import canonical, format_names, set_folder
from fruitlib.data.text import decode_file
from fruitlib.errors import InputError
from fruitlib.files import is_clutter

NAME_LISTS = ("classes.txt", "classes.names", "obj.names", "_darknet.labels")


def nearby(labels: Iterable[Path], root: Path) -> list[Path]:
    """The files in the folders from some label files up to the top of their data set."""

    def upward(folder: Path) -> Iterator[Path]:
        top = set_folder(root if folder.is_relative_to(root) else folder)
        return (above for above in (folder, *folder.parents) if above.is_relative_to(top))

    folders = {above for folder in {file.parent for file in labels} for above in upward(folder)}
    files = (file for folder in sorted(folders) for file in sorted(folder.iterdir()))
    return [file for file in files if not is_clutter(file.name)]


def find_configs(files: Iterable[Path], photos: Sequence[Path], account: Account) -> list[Config]:
    """Those YAML files that list some of the `photos`, or that only name classes."""
    configs, foreign = [], []
    for file in dict.fromkeys(f for f in files if f.suffix.lower() in ultralytics.SUFFIXES):
        if config := read_config(file):
            only_names = not (config.places or config.missing)
            if only_names or any(map(config.split_of, photos)):
                configs.append(config)
            else:
                foreign.append(file)
    account.leave_out(foreign, "they list other photos than these")
    return configs


def yolo_classes(configs: Sequence[Config], files: Iterable[Path], account: Account) -> Classes:
    """The classes on which the `configs`, and the lists of names among some `files`, agree."""
    lists = {config.file: (config.classes.names, config.encoding) for config in configs}
    for file in files:
        if file.name.lower() in NAME_LISTS:
            text, encoding = decode_file(file)
            lists[file] = [line.strip() for line in text.strip().splitlines()], encoding
    if not lists:
        return Classes()
    account.use(lists)
    # Tools add classes at the end of a list, so an older list may be the start of a newer one.
    longest = max(lists, key=lambda file: len(lists[file][0]))
    names, encoding = lists[longest]
    for file, (others, _) in lists.items():
        if list(map(canonical, others)) != list(map(canonical, names[: len(others)])):
            raise InputError(
                f"{longest} lists the classes {format_names(names)}, but {file} lists "
                f"{format_names(others)}. Keep the list that the labels were made with."
            )
    account.note_guess(account.name(longest), encoding, names)
    return Classes(names, max((config.classes.keypoints for config in configs), default=0))
