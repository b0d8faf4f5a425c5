"""The kinds of defect that a data set outlines, and the families that they are scored in."""

import numpy as np

from fruitlib.data import Dataset, outline_kinds
from fruitlib.simulate.walnut import FAMILY, KINDS


def families(data: Dataset) -> tuple[list[str], list[str], np.ndarray]:
    """The kinds; "other" and the families; and the family's number for "other" and for each kind.

    A kind that the paper does not have is a family by itself.
    """
    kinds = list(KINDS) if data.origin == "simulated" else outline_kinds(data.table.annotation)
    of_kind = ["other", *(FAMILY.get(kind, kind) for kind in kinds)]
    names = list(dict.fromkeys(of_kind))
    return kinds, names, np.array([names.index(name) for name in of_kind])
