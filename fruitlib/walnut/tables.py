"""The paper's regions, set against true outlines."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from fruitlib.data import Dataset, draw_outlines, read_image
from fruitlib.walnut.regions import FEATURES, label_regions, region_features
from fruitlib.walnut.thresholds import segment


def overlaps(parts: np.ndarray, count: int, truth: np.ndarray, kinds: int) -> np.ndarray:
    """Pixels (count, 1 + kinds) that each part, numbered from 1, shares with each true kind."""
    pairs = parts[parts > 0].astype(np.intp) * (kinds + 1) + truth[parts > 0]
    return np.bincount(pairs, minlength=(count + 1) * (kinds + 1)).reshape(count + 1, -1)[1:]


def region_table(data: Dataset, kinds: Sequence[str]) -> pd.DataFrame:
    """A row for each region: the FEATURES, `photo`, `region`, `group`, `kind` and `fragment`.

    `kind` is the one that covers most of the region: 0 for none, else 1 + its place in `kinds`.
    Of the regions of one kind in one photo, all but the largest are fragments.
    """

    def rows(number: int, photo: pd.Series) -> pd.DataFrame:
        found = segment(read_image(photo.path))
        regions = label_regions(found)
        table = pd.DataFrame(region_features(found, regions), columns=FEATURES)
        truth = draw_outlines(photo.annotation, kinds, regions.shape)
        kind = overlaps(regions, len(table), truth, len(kinds)).argmax(axis=1)
        return table.assign(photo=number, region=table.index + 1, group=photo.group, kind=kind)

    tables = Parallel(-1, prefer="threads")(delayed(rows)(*row) for row in data.table.iterrows())
    table = pd.concat(tables, ignore_index=True)
    rank = table.groupby(["photo", "kind"]).area.rank("first", ascending=False)
    return table.assign(fragment=(table.kind > 0) & (rank > 1))


def thin(kind: np.ndarray, rows: np.ndarray, ratio: float, seed: int) -> np.ndarray:
    """Keep the defects among `rows`, and at most `ratio` other regions for each of them."""
    defects, others = rows[kind[rows] > 0], rows[kind[rows] == 0]
    kept = np.random.default_rng(seed).permutation(others)[: int(ratio * len(defects))]
    return np.sort(np.concatenate([defects, kept]))
