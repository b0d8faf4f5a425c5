"""Which photos are labelled. One that is not labelled yet is never sound, and never background."""

import pandas as pd

from fruitlib.data.account import Account
from fruitlib.data.annotations import Reader
from fruitlib.data.outlines import defects

FEW = 0.1  # of the photos; some tools write no file for a photo without fruit


def with_boxes(table: pd.DataFrame, reader: Reader, account: Account) -> pd.DataFrame:
    """The photos whose fruit is boxed, or that show none."""
    missing = table.annotation.isna()
    shapes = table.annotation.map(lambda annotation: annotation.shapes if annotation else [])
    empty = ~missing & (shapes.map(len) == 0)
    only_marked = ~missing & ~empty & ~shapes.map(lambda drawn: any(one.has_area for one in drawn))

    # A folder without any labels holds a past run's plots, or photos that nobody has boxed yet.
    folder = table.path.str.replace(r"[^/\\]*$", "", regex=True)
    labelled_folders = tuple(folder[~missing].unique())
    background = missing & folder.str.startswith(labelled_folders)
    count, total = background.sum(), (background | ~missing).sum()
    lists_all = any(reader.format(files[0]) == "COCO" for files in table.label_files if files)
    if lists_all or count > max(FEW * total, min(3, total / 4)):
        background[:] = False

    account.leave_out(table.path[missing & ~background], "they are not labelled yet")
    account.leave_out(table.path[only_marked], "they have points or lines, but no boxes")
    for rows, what in [
        (background, "have no label file, and count as showing no fruit"),
        (empty & table.shapes.isna(), "have an empty label file, and show no fruit"),
        (empty & table.shapes.notna(), "have a row without a box, and show no fruit"),
    ]:
        if rows.any():
            account.notes.append(
                f"{rows.sum():,} photo(s) {what}: {account.names(table.path[rows])}."
            )
    return table[(~missing | background) & ~only_marked]


def with_outlines(table: pd.DataFrame, account: Account) -> pd.DataFrame:
    """The photos of a set without classes whose outlines say what they show.

    Each has a defect outlined, or else a file that is empty, which says that it is sound.
    """
    known = table.annotation.map(lambda found: found and (bool(defects(found)) or not found.shapes))
    known = known.fillna(False).astype(bool)
    account.leave_out(table.path[~known], "they are not outlined yet")
    return table[known]
