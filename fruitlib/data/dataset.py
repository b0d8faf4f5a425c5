"""One type for every data set: simulated, public or a reader's own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from fruitlib.data.names import SOUND_NAMES, canonical, format_names
from fruitlib.data.splits import held_out
from fruitlib.data.tables import COLUMNS
from fruitlib.errors import InputError, require_type
from fruitlib.files import digest

Origin = Literal["simulated", "public", "own"]


@dataclass(frozen=True)
class Dataset:
    """A table of photos, and what a page must say about them.

    Attributes
    ----------
    table : DataFrame
        A row per photo. `name` is its path as given and `path` the absolute one; `group` is its
        fruit; `label`, `split`, `fold` and the paths of annotations are ``""`` where absent.
        Read a row's `photo`, not its `path`, to scale all 16-bit files alike. Where sets were
        joined, `name` starts with that of its set.
    boxes : DataFrame
        A row per fruit, if boxes were asked for: its photo's `name`, its `label`, the photo's
        `split`, and `x0`, `y0`, `x1`, `y1` in the pixels of the upright photo.
    ignored : DataFrame
        The same for the regions that are neither fruit nor background, such as crowds.
    box_classes : tuple of str
        The labels of the boxes, in the order of any list that names them.
    grouped : bool
        Whether the data named the fruit of every row.
    notes : tuple of str
        What was mended or left out.
    left_out : dict
        Why each file that was found and is not used is not, by its absolute path.
    cubes : bool
        Whether the rows are ENVI scans, each named by its header, and not photos.
    given : DataFrame
        Every row as it was found, before any mending, with the `error` of an unreadable file.
    credit : str
        The makers and licence of any public set in it.

    Examples
    --------
    >>> data = fruitlib.data.load("nuts")
    >>> data.table.name[0], data.table.label[0], data.notes
    ('crack/0.jpg', 'crack', ())
    """

    name: str
    origin: Origin
    table: pd.DataFrame
    grouped: bool
    notes: tuple[str, ...]
    cubes: bool
    given: pd.DataFrame
    layout: str
    left_out: Mapping[Path, str]
    sources: frozenset[Path]  # the files that decide its content, beside those with a `digest`
    boxes: pd.DataFrame = field(default_factory=pd.DataFrame)
    ignored: pd.DataFrame = field(default_factory=pd.DataFrame)
    box_classes: tuple[str, ...] = ()
    credit: str = ""

    @property
    def bits(self) -> int:
        """The bits that its 16-bit files hold, or 0 if it has none."""
        return self.table.photo[0].bits

    def rows(self, *splits: str) -> np.ndarray:
        """The rows of the table that are in some of "train", "val" and "test"."""
        return np.flatnonzero(self.table.split.isin(splits))

    def box_counts(self) -> pd.DataFrame:
        """Each split's photos, and its boxes of each class."""
        splits = ["train", "val", "test"]
        counts = pd.crosstab(self.boxes.label, self.boxes.split)
        counts = counts.reindex(index=self.box_classes, columns=splits, fill_value=0)
        photos = pd.DataFrame([[len(self.rows(split)) for split in splits]], ["photos"], splits)
        return pd.concat([photos, counts.rename("boxes: {}".format)])

    def digest(self) -> str:
        """A hash that changes with any photo, label or annotation."""
        rows = self.table[[*COLUMNS, "digest"]].to_numpy().tolist()
        labels = [[one.label for one in found.shapes] for found in self.table.annotation if found]
        return digest([rows, self.notes, labels, self.box_classes], self.sources)


def only_sound(data: Dataset, name: str = "") -> str | None:
    """The sound class, if it is all that a data set has to train on. A `name` says which it is.

    A folder without classes holds sound fruit if it is called so, or if a `name` is given.
    """
    table = data.table
    classes = sorted(set(table.label[table.split != held_out(table)]))
    if classes == [""]:
        return name or sound_class([data.name])
    return sound_class(classes, name) if len(classes) == 1 else None


def sound_class(classes: list[str], name: str = "") -> str | None:
    """Find the class that means "no defect".

    Parameters
    ----------
    classes : list of str
    name : str, optional
        That class's name, in any case. By default, it is called good, sound, ok or the like.

    Returns
    -------
    str or None
        The class as `classes` spells it, or None if none has a usual name.

    Examples
    --------
    >>> fruitlib.data.sound_class(["crack", "Good"])
    'Good'
    """
    require_type(classes, Iterable, "classes", "a list of names")
    require_type(name, str | None, "name", "a class's name")
    wanted = (canonical(name),) if name else SOUND_NAMES
    found = next((label for label in classes if canonical(str(label)) in wanted), None)
    if name and found is None:
        raise InputError(f"No class is called '{name}'. The classes are {format_names(classes)}.")
    return found
