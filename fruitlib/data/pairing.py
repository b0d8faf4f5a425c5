"""Which label files in a folder belong to which photos. They are paired by name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath

from fruitlib.data.account import Account
from fruitlib.data.annotations import FORMATS, Reader
from fruitlib.data.classes import NAME_LISTS
from fruitlib.data.formats import voc, yolo
from fruitlib.data.formats.coco import Coco
from fruitlib.data.names import (
    LABEL_FOLDERS,
    MASK_ENDING,
    MASK_FOLDERS,
    ROLE_FOLDERS,
    canonical,
    closest,
    format_names,
    shared_end,
    shared_start,
    split_named,
    split_of,
)
from fruitlib.errors import InputError

Pairs = dict[Path, Path]  # the photo of each label file


def _key(file: Path, name: str) -> tuple[str, ...]:
    """What a photo and its label file have in common: all but folders such as ``labels``."""
    return *(part for part in file.parts[:-1] if part.lower() not in ROLE_FOLDERS), canonical(name)


def _outside_test(photo: Path) -> Path:
    """MVTec's ``ground_truth/KIND/`` holds the masks of ``test/KIND/``."""
    split = photo.parent.parent
    return split.parent / photo.relative_to(split) if split.name.lower() == "test" else photo


def set_apart(pictures: Sequence[Path], account: Account) -> tuple[list[Path], Pairs]:
    """The photos among some pictures, and the masks with their photos."""
    stems, previews = dict[Path, str](), set[Path]()
    for picture in pictures:
        folders = {part.lower() for part in picture.parts[len(account.root.parts) : -1]}
        if MASK_ENDING.search(picture.stem) or folders & MASK_FOLDERS:
            stems[picture] = MASK_ENDING.sub("", picture.stem)
        elif folders & LABEL_FOLDERS:
            stems[picture] = picture.stem
            previews.add(picture)
    photos = [picture for picture in pictures if picture not in stems]
    places = (_outside_test, Path) if stems else ()
    owners = {_key(place(photo), photo.stem): photo for place in places for photo in photos}
    pairs = {f: owners[key] for f, stem in stems.items() if (key := _key(f, stem)) in owners}
    if not pairs:  # so their names mean something else
        return list(pictures), {}
    account.leave_out(sorted(previews), "they are pictures among the labels")
    account.leave_out(sorted(stems.keys() - pairs - previews), "they are masks without a photo")
    return photos, {mask: photo for mask, photo in pairs.items() if mask not in previews}


def pair_labels(
    photos: Sequence[Path], reader: Reader, account: Account, outlines: bool
) -> list[tuple[Path, ...]]:
    """Each photo's label files, the best first. For `outlines`, files of mere boxes are no use."""
    by_format = defaultdict[str, list[Path]](list)
    for file in account.pending():
        if file.name.lower() not in NAME_LISTS:
            by_format[reader.format(file)].append(file)
    if outlines:
        by_format["Pascal VOC"] = []
        by_format["COCO"] = [file for file in by_format["COCO"] if reader.coco(file).outlined]
        if not any(map(yolo.has_polygons, by_format["YOLO"])):
            by_format["YOLO"] = []

    candidates = [file for name in ("Labelme", "Pascal VOC", "YOLO") for file in by_format[name]]
    pairs = _by_place(candidates, photos)
    if not pairs and not by_format["COCO"]:
        pairs = _by_name(candidates, photos)
    for file in by_format["Pascal VOC"] if not pairs and not by_format["COCO"] else []:
        voc.refuse_cvat(file)
    places = {(file.parent, file.suffix) for file in pairs}
    lost = [f for f in candidates if f not in pairs and (f.parent, f.suffix) in places]
    account.leave_out(
        [f for f in lost if not split_named(f.stem)], "they are labels without a photo"
    )

    sources = defaultdict[Path, list[Path]](list)
    for file, photo in pairs.items():
        sources[photo].append(file)
    for file in by_format["COCO"]:
        for photo in _listed(reader.coco(file), photos, account):
            sources[photo].append(file)
    account.use(file for files in sources.values() for file in files)

    # Of two exports of the same labels, the more complete one is read, and the other checks it.
    formats = [reader.format(file) for files in sources.values() for file in files]
    rank = {name: (-formats.count(name), place) for place, name in enumerate(FORMATS)}
    return [tuple(sorted(sources[photo], key=lambda f: rank[reader.format(f)])) for photo in photos]


def _by_place(files: Iterable[Path], photos: Sequence[Path]) -> Pairs:
    """Label files beside their photos, or in a folder of labels in place of the images'."""
    owners = defaultdict(list)
    for photo in photos:
        for name in {photo.stem, photo.name}:  # as in x.txt and x.jpg.txt
            owners[_key(photo, name)].append(photo)
    found = {file: owners.get(_key(file, file.stem), []) for file in files}
    for file, claimants in found.items():
        if len(claimants) > 1:
            names = " and ".join(map(str, claimants))
            raise InputError(f"{file} could belong to {names}. Rename or remove one photo.")
    return {file: owner[0] for file, owner in found.items() if owner}


def _by_name(files: Sequence[Path], photos: Sequence[Path]) -> Pairs:
    """Label files in folders of any name. Where a name repeats, the nearest photo has the file."""
    named = defaultdict(list)
    for photo in photos:
        named[canonical(photo.stem)].append(photo)
    pairs = {}
    for file in files:
        if choices := named.get(canonical(file.stem)):
            nearest = closest(choices, partial(_nearness, file))
            if nearest is None:
                names = " and ".join(map(str, choices[:2]))
                raise InputError(f"{file} could belong to {names}. Put it beside its photo.")
            pairs[file] = nearest
    return pairs


def _nearness(file: Path, photo: Path) -> tuple[int, int]:
    return shared_start(file.parts, photo.parts), shared_end(str(file.parent), photo.parent)


def _listed(coco: Coco, photos: Sequence[Path], account: Account) -> list[Path]:
    """The photos that a COCO file lists.

    Splits often repeat a name. Then the listed folders decide, next the nearness to the file, and
    last the split that its name tells.
    """
    named, source = defaultdict(list), account.name(coco.file)
    for photo in photos:
        named[canonical(photo.name)].append(photo)

    def fit(listed: str, photo: Path) -> tuple:
        same_split = split_of(photo, account.root) == split_of(coco.file, account.root, True)
        return shared_end(listed, photo), shared_start(photo.parts, coco.file.parts), same_split

    found, missing = [], []
    for name, entries in coco.images.items():
        for listed in (entry["file_name"] for entry in entries):
            if name not in named:
                missing.append(PureWindowsPath(listed).name)
            elif nearest := closest(named[name], partial(fit, listed)):
                found.append(nearest)
            else:
                raise InputError(f"{coco.file}: '{listed}' could be several photos. Rename one.")
    if missing:
        names = format_names(missing)
        account.notes.append(f"{source} labels {len(missing):,} photo(s) that are absent: {names}.")
    if coco.orphans:
        account.notes.append(f"{source} has {coco.orphans:,} label(s) of images that it omits.")
    return list(dict.fromkeys(found))
