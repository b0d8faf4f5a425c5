"""What the pear study needs of a data set."""

from collections import Counter

import cv2
import numpy as np

from fruitlib.data.checks import some
from fruitlib.data.dataset import Dataset
from fruitlib.data.splits import given_folds
from fruitlib.errors import InputError
from fruitlib.imaging import label_boxes
from fruitlib.pear.correction import Corrected
from fruitlib.pear.fruit import Bands, find_fruit, overview
from fruitlib.spread import read_each


def corrected(row: dict) -> Corrected:
    """The scan in a row of a data set."""
    return Corrected(row["path"], row["white"] or None, row["dark"] or None)


def vet(data: Dataset, seed: int) -> list[str]:
    """Enough fruit of each class, in scans that cover the first one's bands."""
    given_folds(data.table)
    rows = data.table.to_dict("records")
    bands = Bands.of(corrected(rows[0]))

    def measure(row: dict) -> tuple[str, float, int]:
        bands.mixing(scan := corrected(row))
        return "×".join(map(str, scan.shape)), np.isnan(scan.sample).mean(), np.sum(~scan.usable)

    shapes, masked, lost_bands = zip(*read_each(measure, rows), strict=True)
    counts = (f"{shape} ({n})" for shape, n in Counter(shapes).most_common())
    notes = [f"Lines × samples × bands: {some(counts, 4)}."]
    if any(masked):
        notes.append(
            f"About {100 * np.mean(masked):.2g}% of the values are masked: saturated, missing, or "
            f"with a white within noise of dark. A scan loses at most {max(lost_bands)} band(s)."
        )
    return notes


def preview(row: dict) -> np.ndarray:
    """A scan in false colour with its fruit boxed, or plain grey if it cannot be corrected."""
    try:
        picture = overview(corrected(row))
    except InputError:
        return np.full((8, 8, 3), 128, np.uint8)
    boxes = np.array([box for box, _ in find_fruit(picture)]).reshape(-1, 4)
    return label_boxes(cv2.convertScaleAbs(picture.clip(0), alpha=255), boxes, [0] * len(boxes))
