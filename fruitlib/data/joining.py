"""Several data sets as one. Each is laid out by itself, and their rows are then mended together."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from fruitlib.data.account import Account
from fruitlib.data.layouts import Layout
from fruitlib.data.names import canonical, format_names, set_folder, split_of
from fruitlib.errors import InputError


class Sets:
    """Some `layouts`, and one `account` for the notes that concern them all."""

    def __init__(self, layouts: Sequence[Layout]) -> None:
        self.layouts, self.several = layouts, len(layouts) > 1
        self.account = Account(layouts[0].account.root) if self.several else layouts[0].account

    def table(self) -> pd.DataFrame:
        """The rows of all, each with the number of its `set`. Of several, names start with that."""
        rows = {Path(path) for layout in self.layouts for path in layout.table.path}
        for layout in self.layouts:
            layout.note_unlisted(rows)
            layout.require_rows()
        tables = [layout.table.assign(set=number) for number, layout in enumerate(self.layouts)]
        table = pd.concat(tables, ignore_index=True)
        if not self.several:
            return table
        set_name = table.set.map(lambda number: self.layouts[number].name)
        table["name"] = set_name + "/" + table.name.str.lstrip("/")
        self.account.aliases = dict(zip(map(Path, table.path), table.name, strict=True))
        sizes = format_names((f"{one.name} ({len(one.table):,})" for one in self.layouts), 20)
        self.account.notes.append(f"Joined {len(self.layouts)} sets: {sizes}.")
        self._note_shared_groups(table)
        return table.assign(
            label=self._labels(table), split=self._splits(table, set_name), fold=self._folds(table)
        )

    def _labels(self, table: pd.DataFrame) -> pd.Series:
        """Refuse a set without classes beside one with them, as none of it could be used."""
        unlabelled = [layout.name for layout in self.layouts if not any(layout.table.label)]
        if not (unlabelled and any(table.label)):
            return table.label
        if self.layouts[0].boxes:  # there it only names a condition
            return table.label.replace("", "plain")
        raise InputError(
            f"{unlabelled[0]} has no classes, but the other data has. "
            "Give each class a folder, or head a column 'label'."
        )

    def _note_shared_groups(self, table: pd.DataFrame) -> None:
        """Taking two fruit for one is harmless and the reverse leaks, so one name is one fruit."""
        grouped = table[table.group != ""]
        shared = grouped.set.groupby(grouped.group.map(canonical)).transform("nunique") > 1
        if shared.any():
            names = format_names(grouped.group[shared].unique(), 4)
            self.account.notes.append(f"A fruit named in several sets counts as one: {names}.")

    def _splits(self, table: pd.DataFrame, set_name: pd.Series) -> pd.Series:
        """Given splits are kept, and a set that has none trains."""
        roots = [layout.account.root for layout in self.layouts]
        by_folder = [split_of(root / "photo", set_folder(root)) for root in roots]
        split = table.split
        if all(by_folder) and len(set(by_folder)) > 1:  # as in --data set/train --data set/test
            split = split.where(split != "", table.set.map(by_folder.__getitem__))
        unsplit = ~(split != "").groupby(table.set).transform("any")
        if unsplit.all() or not unsplit.any():
            return split
        self.account.notes.append(
            f"The split of {format_names(set_name[~unsplit].unique())} is kept. All of "
            f"{format_names(set_name[unsplit].unique())}, which has none, goes into train."
        )
        return split.mask(unsplit, "train")

    def _folds(self, table: pd.DataFrame) -> pd.Series:
        """Given folds are kept only if every set has the same."""
        if table.groupby("set").fold.agg(frozenset).nunique() == 1:
            return table.fold
        names = format_names(layout.name for layout in self.layouts if any(layout.table.fold))
        self.account.notes.append(f"The folds of {names} are not used, as other sets lack them.")
        return pd.Series("", table.index, object)

    def each(self, table: pd.DataFrame) -> Iterator[tuple[Layout, pd.DataFrame]]:
        """Each layout that has rows in a `table`, and those rows."""
        for number, rows in table.groupby("set"):
            yield self.layouts[number], rows

    def close(self) -> None:
        """Count the files that no set uses. Their folders may overlap."""
        used = set[Path]().union(*(layout.account.used for layout in self.layouts))
        for layout in self.layouts:
            layout.account.use(used)
            layout.account.close()

    @property
    def notes(self) -> list[str]:
        """The notes on all the sets, and then those on each."""
        parts = self.layouts if self.several else []
        named = [f"{layout.name}: {note}" for layout in parts for note in layout.account.notes]
        return [*self.account.notes, *named]

    def left_out(self, table: pd.DataFrame) -> dict[Path, str]:
        """Why each file is left out that no row of the `table` uses."""
        accounts = [*(layout.account for layout in self.layouts), self.account]
        kept = set(map(Path, table.path))
        return {f: why for one in accounts for f, why in one.left_out.items() if f not in kept}

    @property
    def description(self) -> str:
        if not self.several:
            return self.layouts[0].description
        return "; ".join(f"{layout.name} is {layout.description}" for layout in self.layouts)

    def numbered(self) -> bool:
        """Whether the classes are YOLO's bare numbers. Refuses those beside a set with names."""
        numbered, named = list[str](), list[str]()
        for layout in self.layouts:
            files = [files[0] for files in layout.table.label_files if files]
            if any(map(layout.reader.is_numbered, files)):
                numbered.append(layout.name)
            elif files or any(layout.table.shapes):
                named.append(layout.name)
        if numbered and named:
            raise InputError(
                f"{named[0]} names its classes, but {numbered[0]} only numbers them. "
                "List its names in a classes.txt."
            )
        return bool(numbered)
