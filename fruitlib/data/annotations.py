"""Reading a data set's label files, in any format, into an Annotation for each photo."""

from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fruitlib.data.account import Account
from fruitlib.data.boxes import instances
from fruitlib.data.checks import commonest_spellings
from fruitlib.data.cubes import read_cube
from fruitlib.data.formats import coco, labelme, masks, voc, yolo
from fruitlib.data.images import is_photo
from fruitlib.data.names import canonical
from fruitlib.data.shapes import Annotation, Size
from fruitlib.errors import InputError
from fruitlib.parallel import read_each

FORMATS = ("COCO", "Labelme", "Pascal VOC", "YOLO", "mask")  # those that say the most come first


def format_of(file: Path) -> str:
    """The name of a label file's format; empty for any other file."""
    match file.suffix.lower():
        case ".txt":
            return "YOLO"
        case ".xml":
            return "Pascal VOC" if voc.is_voc(file) else ""
        case ".json":
            return "Labelme" if labelme.is_labelme(file) else "COCO" if coco.is_coco(file) else ""
    return "mask" if is_photo(file) else ""


class Reader:
    """Reads a data set's label files. It opens each COCO file once, and knows YOLO's `classes`."""

    def __init__(self) -> None:
        self.format, self.coco, self.classes = cache(format_of), cache(coco.Coco), yolo.Classes()

    def read(self, file: Path, photo: Path, size: Size) -> Annotation:
        """What a file says of a photo of `size`, which is (0, 0) if it is not known."""
        try:
            annotation = self._parse(file, photo, size)
            _validate(annotation, file, photo, size)
        except InputError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError, SyntaxError, OSError) as error:
            name = self.format(file) or "label"
            raise InputError(f"{file}: not a whole {name} file. Save it again.") from error
        return annotation

    def _parse(self, file: Path, photo: Path, size: Size) -> Annotation:
        match self.format(file):
            case "COCO":
                return self.coco(file).read(photo, size)
            case "YOLO":
                return yolo.read(file, size, self.classes)
        readers = {"Labelme": labelme.read, "Pascal VOC": voc.read, "mask": masks.read}
        return readers[self.format(file)](file, size)

    def is_numbered(self, file: Path) -> bool:
        """Whether a file's classes are numbers that no list names."""
        return self.format(file) == "YOLO" and not self.classes.names


def _validate(annotation: Annotation, file: Path, photo: Path, size: Size) -> None:
    width, height = annotation.size
    if annotation.shapes and not np.isclose(height * size[0], width * size[1], rtol=0.02):
        raise InputError(
            f"{file}: drawn on a picture of {width:g}×{height:g}, but {photo} is "
            f"{size[0]}×{size[1]}. Label the upright, uncropped photo."
        )
    for number, shape in enumerate(annotation.shapes, 1):
        left, top, right, bottom = (shape.bounds / (width, height, width, height)).tolist()
        touches = max(left, top) < 1.02 and min(right, bottom) > -0.02
        far_out = max(right, bottom) > 2 or min(left, top) < -1
        if not shape.label.strip() or not touches or far_out:
            raise InputError(
                f"{file}: shape {number} of {photo.name} has no class, or does not lie within the "
                "photo. Correct or remove it."
            )


def read_annotations(
    table: pd.DataFrame, reader: Reader, account: Account, index: Path | None
) -> pd.Series:
    """Each photo's Annotation, from its `shapes` or the first of its `label_files`; else None."""
    for file in {file for files in table.label_files for file in files}:
        if reader.format(file) == "COCO":
            reader.coco(file)  # once, before the threads all ask for it

    def read(row: Any) -> Annotation | None:
        photo, size = Path(row.path), (row.width, row.height)
        if index and row.shapes is not None:
            if not row.width:  # a scan
                lines, samples, _ = read_cube(photo).shape
                size = (samples, lines)
            _validate(annotation := Annotation(size, row.shapes), index, photo, size)
            return annotation
        versions = {file: reader.read(file, photo, size) for file in row.label_files}
        for other in row.label_files[1:]:
            first = row.label_files[0]
            by_class = not (reader.is_numbered(first) or reader.is_numbered(other))
            if not _agree(versions[first], versions[other], size, by_class):
                raise InputError(f"{first} and {other} label {photo.name} differently. Keep one.")
        return next(iter(versions.values()), None)

    annotations = read_each(read, table.itertuples(), scheduler="")
    pairs = zip(table.label_files, annotations, strict=True)
    by_file = [(files[0], annotation) for files, annotation in pairs if files and annotation]
    _check_yolo(by_file, reader, account)
    for encoding in sorted({annotation.encoding for _, annotation in by_file} - {""}):
        guessed = [(file, found) for file, found in by_file if found.encoding == encoding]
        labels = (shape.label for _, found in guessed for shape in found.shapes)
        account.note_guess(account.names(dict(guessed)), encoding, labels)
    return pd.Series(annotations, table.index, object)


def _agree(first: Annotation, second: Annotation, size: Size, by_class: bool) -> bool:
    """Whether each fruit of either has its like in the other, as after a change of format."""
    tolerance = 2 + 0.005 * max(size)

    def covered(these: list, those: list) -> bool:
        return all(
            any(
                np.abs(this.box - that.box).max() < tolerance
                and (not by_class or canonical(this.label) == canonical(that.label))
                for that in those
            )
            for this in these
            if not this.ignore and this.has_area
        )

    ours, theirs = instances(first, size), instances(second, size)
    return covered(ours, theirs) and covered(theirs, ours)


def _check_yolo(by_file: list[tuple[Path, Annotation]], reader: Reader, account: Account) -> None:
    """Refuse what single lines cannot show: key points, and numbers beside named classes."""
    lines = {file: found for file, found in by_file if reader.format(file) == "YOLO"}
    poses = [
        yolo.could_be_pose(shape.points / found.size)
        for found in lines.values()
        for shape in found.shapes
        if shape.form == "polygon"
    ]
    if len(poses) > 2 and np.mean(poses) > 0.6:
        raise InputError(
            f"{account.names(lines)}: the lines could be polygons, or boxes with key points. "
            "Give their 'kpt_shape' in data.yaml, or export plain boxes."
        )
    if lines and not reader.classes.names:
        if named := [file for file, found in by_file if file not in lines and found.shapes]:
            raise InputError(
                f"{named[0]} names its classes, but {next(iter(lines))} only numbers them. "
                "List the names in a classes.txt, or keep one format."
            )
        account.notes.append(
            "No data.yaml or classes.txt names the classes, so they go by their numbers."
        )


def respelt(
    table: pd.DataFrame, listed: list[str], account: Account
) -> tuple[pd.DataFrame, list[str]]:
    """The table, and the classes that are `listed`, with each class in its commonest spelling."""
    uses = Counter(shape.label for found in table.annotation if found for shape in found.shapes)
    spelling, notes = commonest_spellings({name: uses[name] for name in [*listed, *sorted(uses)]})
    account.notes += notes
    annotations = [
        found
        and replace(found, shapes=[one._replace(label=spelling[one.label]) for one in found.shapes])
        for found in table.annotation
    ]
    table = table.assign(annotation=pd.Series(annotations, table.index, object))
    return table, [spelling[name] for name in listed]
