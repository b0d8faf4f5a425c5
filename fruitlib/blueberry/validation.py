"""Which photos a detector holds back, to set its least score on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupShuffleSplit

from fruitlib.errors import InputError
from fruitlib.inputs import as_list, describe

SHARE = 0.15  # of the groups


def validation_mask(
    tables: Sequence[pd.DataFrame], groups: Any, validation: Any, seed: int
) -> np.ndarray:
    """The checked `validation`, else the groups in the tables' val split, else a SHARE of them."""
    count = len(tables)
    groups = range(count) if groups is None else as_list(groups, "groups", "names", count)
    groups = np.array(groups, str)
    labels = [set(table.label[~table.ignore]) for table in tables]

    def classes_on_each_side(mask: np.ndarray) -> list[int]:
        sides = (np.flatnonzero(~mask), np.flatnonzero(mask))
        return [len(set().union(*(labels[row] for row in rows))) for rows in sides]

    if validation is not None:
        mask = np.array(as_list(validation, "validation", "True or False", count))
        if mask.dtype != bool or mask.ndim != 1:
            raise InputError(f"validation must hold True or False, not {describe(validation)}.")
        if not all(classes_on_each_side(mask)):
            raise InputError("validation must mark some photos with boxes, and leave some.")
        return mask

    candidates = [np.isin(groups, groups[[table.split.eq("val").any() for table in tables]])]
    if not all(classes_on_each_side(candidates[0])) and len(set(groups)) > 1:
        splitter = GroupShuffleSplit(200, test_size=SHARE, random_state=seed)
        candidates = [
            np.isin(range(count), rows) for _, rows in splitter.split(groups, None, groups)
        ]
    usable = [mask for mask in candidates if all(classes_on_each_side(mask))]
    if not usable:
        raise InputError(
            "A detector needs boxes in two or more photos of different groups: some to learn "
            "from, and some to set its least score on."
        )
    return max(usable, key=classes_on_each_side)  # so that no rare class goes unlearnt
