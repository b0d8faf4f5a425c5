"""What the names of files and folders tell, and matching a listed name to a file."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path, PureWindowsPath
from string import digits
from typing import Any

SPLITS = {
    "train": "train", "training": "train",
    "val": "val", "valid": "val", "validation": "val",
    "test": "test", "testing": "test",
}  # fmt: skip
SPLIT_ORDER = ["", "train", "val", "test"]
SOUND_NAMES = ("sound", "good", "ok", "normal", "healthy", "intact", "unaffected", "正常")
PHOTO_FOLDERS = {"images", "image", "img", "imgs", "jpegimages"}
LABEL_FOLDERS = {"labels", "label", "annotations", "annotation", "ann"}
MASK_FOLDERS = {"masks", "mask", "ground_truth", "gt", "segmentationclass"}
ROLE_FOLDERS = PHOTO_FOLDERS | LABEL_FOLDERS | MASK_FOLDERS
MASK_ENDING = re.compile(r"[ ._-](masks?|gt|labels?|seg)$", re.I)  # x_mask.png is the mask of x


def canonical(name: str) -> str:
    """A name without the differences that its author did not mean: case, spaces, Unicode form."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def format_names(names: Iterable[str], most: int = 8) -> str:
    """Names for a message, cut short if they are many."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def split_named(name: str) -> str:
    """The split that a folder's name tells, also as COCO and CVAT write it; else empty."""
    return SPLITS.get(re.sub(r"^obj_|[ _-]?(data|set|images)$|\d{4}$", "", name.lower()), "")


def split_of(file: Path, root: Path, by_name: bool = False) -> str:
    """The split that a file's folders below `root` tell or else, if asked, its own name."""
    names = list(file.parts[len(root.parts) : -1])
    if by_name:
        names += re.split(r"[._ -]", file.stem)
    return next(filter(None, (split_named(name.rstrip(digits)) for name in names)), "")


def set_folder(folder: Path) -> Path:
    """The top of a data set, given that or a folder such as its ``train/images``."""
    while folder.name.lower() in ROLE_FOLDERS or split_named(folder.name):
        folder = folder.parent
    return folder


def shared_start(these: Iterable[str], those: Iterable[str]) -> int:
    """How many parts two paths have in common before the first that differs."""
    return sum(takewhile(bool, map(eq, map(canonical, these), map(canonical, those), strict=False)))


def shared_end(listed: str, file: Path) -> int:
    """How many of their last parts a file and a path, listed on any system, have in common."""
    return shared_start(reversed(PureWindowsPath(listed).parts), reversed(file.parts))


def closest[Choice](choices: Sequence[Choice], fit: Callable[[Choice], Any]) -> Choice | None:
    """The choice with the highest `fit`, or None if several have it."""
    if len(choices) == 1:
        return choices[0]
    best, second, *_ = sorted(choices, key=fit, reverse=True)
    return best if fit(best) != fit(second) else None
