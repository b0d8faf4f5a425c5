"""What the blueberry study needs of a data set."""

import re
from dataclasses import replace

import numpy as np

from fruitlib.blueberry.tables import photo_tables
from fruitlib.data.dataset import Dataset
from fruitlib.data.names import canonical, format_names
from fruitlib.errors import InputError
from fruitlib.estimator import Estimator
from fruitlib.samples import Samples

SPLIT_NOTE = re.compile("were set aside as|There is no test split")  # of the split that was drawn


def validate(data: Dataset) -> list[str]:
    """Boxes in each of three splits."""
    counts = data.box_counts().drop("photos").sum()
    if not counts.all():
        found = ", ".join(f"{split}: {count}" for split, count in counts.items())
        raise InputError(
            f"Each split needs boxes, from photos of its own. Boxes by split: {found}."
        )
    return []


def samples(data: Dataset, model: Estimator | None = None) -> Samples:
    """Every photo, with a table of its boxes. A `model` is to be tested on them, in no split.

    A photo's `label` says whether it shows fruit, and its own label is its `condition`.
    """
    tables = photo_tables(data)
    labels = np.where([table.ignore.all() for table in tables], "no fruit", "fruit")
    table = data.table.assign(condition=data.table.label, label=labels)
    found = Samples(data, table, list(table.photo), tables)
    if model is None:
        extras = {"validation": list(table.split == "val")}
        return replace(found, extras=extras, notes=[*data.notes, *_class_notes(data)])

    boxed = sorted({label for table in tables for label in table.label[~table.ignore]})
    if not set(map(canonical, boxed)) & set(map(canonical, model.classes_)):
        raise InputError(
            f"No box is of a class that the model knows: {format_names(model.classes_)}. The "
            f"boxes' classes are: {format_names(boxed) or 'none'}. Give them the model's names."
        )
    return replace(found, notes=[note for note in data.notes if not SPLIT_NOTE.search(note)])


def _class_notes(data: Dataset) -> list[str]:
    notes = []
    if all(name.isdigit() for name in data.box_classes):
        notes.append(
            "The classes have only numbers. To name them, put a classes.txt beside the label "
            "files, with a name on each line from class 0 on."
        )
    for split, consequence in {"train": "never found", "test": "not scored"}.items():
        present = set(data.boxes.label[data.boxes.split == split])
        if absent := [name for name in data.box_classes if name not in present]:
            notes.append(f"Without a box in {split}, and so {consequence}: {', '.join(absent)}.")
    return notes
