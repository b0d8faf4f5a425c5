"""What the pear study needs of a data set."""

from collections import Counter
from typing import Any

import cv2
import numpy as np

from fruitlib.data.dataset import Dataset
from fruitlib.data.names import format_names
from fruitlib.data.splits import given_folds
from fruitlib.errors import InputError
from fruitlib.imaging import label_boxes
from fruitlib.parallel import read_each
from fruitlib.pear.correction import Corrected
from fruitlib.pear.crops import read_crops
from fruitlib.pear.fruit import Bands, find_fruit, overview
from fruitlib.samples import Samples


def corrected(row: dict) -> Corrected:
    """The scan in a row of a data set."""
    return Corrected(row["path"], row["white"] or None, row["dark"] or None)


def validate(data: Dataset) -> list[str]:
    """Enough fruit of each class, in scans that cover the first one's bands."""
    given_folds(data.table)
    rows = data.table.to_dict("records")
    bands = Bands.of(corrected(rows[0]))

    def measure(row: dict) -> tuple[str, float, int]:
        bands.mixing(scan := corrected(row))
        return "×".join(map(str, scan.shape)), np.isnan(scan.sample).mean(), np.sum(~scan.usable)

    shapes, masked, lost_bands = zip(*read_each(measure, rows), strict=True)
    counts = (f"{shape} ({n})" for shape, n in Counter(shapes).most_common())
    notes = [f"Lines × samples × bands: {format_names(counts, 4)}."]
    if any(masked):
        notes.append(
            f"About {100 * np.mean(masked):.2g}% of the values are masked: saturated, missing, or "
            f"with a white within noise of dark. A scan loses at most {max(lost_bands)} band(s)."
        )
    return notes


def samples(data: Dataset, model: Any = None, background: bool | None = None) -> Samples:
    """The fruit of every scan, cut out as a trained `model` would, if there is one."""
    method = model and model.method_
    lot = (
        read_crops(data, method.background, method.bands)
        if method
        else read_crops(data, background)
    )
    centres, unit = lot.bands.centres, " nm" if lot.bands.in_nm else " (band numbers)"
    notes = [
        *data.notes,
        "Each fruit was cut out of its scan, and takes the scan's label." if lot.background
        else "The scans show no background, so each is taken whole as one fruit.",
        f"The methods read {len(centres)} bands from {centres[0]:.0f} to {centres[-1]:.0f}{unit}. "
        f"About {lot.masked:.2%} of the values were saturated, missing or unlit, and were masked.",
    ]  # fmt: skip
    table = lot.table.assign(title=lot.table.name + ", fruit " + (lot.table.place + 1).astype(str))
    return Samples(data, table, lot.samples(), list(table.label), notes=notes)


def preview(row: dict) -> np.ndarray:
    """A scan in false colour with its fruit boxed, or plain grey if it cannot be corrected."""
    try:
        picture = overview(corrected(row))
    except InputError:
        return np.full((8, 8, 3), 128, np.uint8)
    boxes = np.array([box for box, _ in find_fruit(picture)]).reshape(-1, 4)
    return label_boxes(cv2.convertScaleAbs(picture.clip(0), alpha=255), boxes, [0] * len(boxes))
