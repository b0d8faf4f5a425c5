"""A data set in the form that a study's estimators take."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fruitlib.data.dataset import Dataset
from fruitlib.data.images import Pixels, read_shrunk
from fruitlib.data.names import canonical, format_names
from fruitlib.data.splits import Split, evaluation_folds
from fruitlib.errors import InputError, require_type
from fruitlib.foreground import ellipse_in
from fruitlib.imaging import shrink
from fruitlib.sorting import TRAY, Sorter, cut_out


def each_fruit(data: Dataset) -> Dataset:
    """A data set in which each fruit that a table of ``predict`` boxes is a photo of its own."""
    boxed = data.table.annotation.notna() & ~data.table.label_files.astype(bool)
    if not boxed.any():
        return data
    rows, spelling = [], {canonical(label): label for label in data.table.label}
    for row, is_boxed in zip(data.table.to_dict("records"), boxed, strict=True):
        if not is_boxed:
            rows.append(row | {"title": row["name"]})
            continue
        image, shapes = read_shrunk(row["photo"], TRAY), row["annotation"].shapes
        ellipses = [ellipse_in(one.bounds * len(image) / row["height"]) for one in shapes]
        for place, (shape, fruit) in enumerate(zip(shapes, ellipses, strict=True)):
            title, others = (
                f"{row['name']}, fruit {place + 1}",
                ellipses[:place] + ellipses[place + 1 :],
            )
            photo = Pixels(shrink(cut_out(image, fruit, others, Sorter.frame)[0], 640), title)
            label = spelling.get(canonical(shape.label), shape.label)
            rows.append(row | {"photo": photo, "label": label, "title": title, "annotation": None})
    return replace(data, table=pd.DataFrame(rows))


@dataclass(frozen=True)
class Samples:
    """What a study's methods learn from: photos, or the fruit cut out of scans.

    Attributes
    ----------
    data : Dataset
    table : DataFrame
        A row for each sample, with the columns of a Dataset's table.
    X, y : list
        Each sample as `fit` takes it.
    extras : dict of lists
        The further arguments of `fit` that have a value for each sample, such as its outlines.
    notes : list of str
        What was mended or left out.

    Examples
    --------
    >>> from fruitlib.evaluation import Samples
    >>> samples = Samples.of(fruitlib.data.load("nuts"))
    >>> samples.classes, len(samples.splits(folds=3, seed=0))
    (['crack', 'good'], 3)
    """

    data: Dataset
    table: pd.DataFrame
    X: list
    y: list
    extras: Mapping[str, list] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, data: Dataset, attempts: Sequence = ()) -> Samples:
        """Take a data set's labelled photos.

        Parameters
        ----------
        data : Dataset
        attempts : sequence, optional
            The result of looking for the fruit in each photo. One with an InputError is left out.

        Returns
        -------
        Samples
        """
        require_type(data, Dataset, "data", "what `fruitlib.data.load` returns")
        failed = [isinstance(found, InputError) for found in attempts]
        if failed and all(failed):
            raise attempts[0]
        empty, notes = data.table.index[np.flatnonzero(failed)], list(data.notes)
        if len(empty):
            names = format_names(data.table.name[empty])
            notes.append(f"{len(empty)} left out because no fruit was found: {names}.")
        table = data.table.drop(empty).reset_index(drop=True)
        return cls(data, table, list(table.photo), list(table.label), notes=notes)

    @property
    def titles(self) -> pd.Series:
        """What a report calls each sample."""
        return self.table.get("title", self.table.name)

    def picture(self, row: int) -> np.ndarray:
        """A sample as RGB uint8. Whatever is not a photo has a `picture` of its own."""
        sample = self.X[row]
        return sample.picture() if hasattr(sample, "picture") else read_shrunk(sample, 480)

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.table.label))

    def spelt_as(self, classes: Iterable) -> Samples:
        """The same samples, with each label spelt as that of some `classes` which it matches."""
        spelling = {canonical(str(name)): str(name) for name in classes}
        return self.relabelled({c: spelling.get(canonical(c), c) for c in self.classes})

    def relabelled(self, names: Mapping[str, str]) -> Samples:
        labels = [names.get(label, label) for label in self.table.label]
        return replace(self, table=self.table.assign(label=labels), y=labels)

    def only(self, rows: np.ndarray) -> Samples:
        X, y, extras = self.take(rows)
        table = self.table.iloc[rows].reset_index(drop=True)
        return replace(self, table=table, X=X, y=y, extras=extras)

    def take(self, rows: Iterable[int]) -> tuple[list, list, dict[str, list]]:
        """The X, y and extras of some rows."""
        extras = {name: [values[row] for row in rows] for name, values in self.extras.items()}
        return [self.X[row] for row in rows], [self.y[row] for row in rows], extras

    def splits(self, folds: int, seed: int) -> list[Split]:
        """The data's own split or folds, else up to `folds` new ones that keep groups whole.

        Parameters
        ----------
        folds, seed : int

        Returns
        -------
        list of (train, test)
            Arrays of row numbers.
        """
        files = self.table.drop_duplicates("name")  # a scan's fruit share its light
        tested = [files.name.iloc[test] for _, test in evaluation_folds(files, folds, seed)]
        masks = [self.table.name.isin(names) for names in tested]
        return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]
