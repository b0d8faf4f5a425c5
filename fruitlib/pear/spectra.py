"""Each fruit's mean spectrum, which is where chemometrics starts."""

from pathlib import Path

import numpy as np
import pandas as pd

from fruitlib.data import Dataset, load
from fruitlib.data.boxes import CORNERS
from fruitlib.data.cubes import CubeLike
from fruitlib.data.envi_files import header_file
from fruitlib.errors import InputError, NoFruit
from fruitlib.parallel import read_each
from fruitlib.pear.correction import Corrected
from fruitlib.pear.fruit import find_fruit, overview


def mean_spectra(data: str | Path | Dataset, background: bool = True) -> pd.DataFrame:
    """The mean reflectance of each fruit in some scans, at every band.

    Parameters
    ----------
    data : str, path or Dataset
        What `fruitlib.data.load` takes or gives, or one scan.
    background : bool
        Whether the fruit lies on a background. If not, each scan is all fruit.

    Returns
    -------
    DataFrame, (fruit, bands)
        A column is a wavelength in nm or, without those, a band's number. The index has the scan's
        `name`, `label` and `group`, and the fruit's `place` in it, from 0, and its box. Masked
        values are left out of a mean, and a band without any is NaN.

    Examples
    --------
    >>> spectra = fruitlib.pear.mean_spectra("simulated-pear")
    >>> spectra.groupby("label").mean().shape
    (3, 224)
    """
    if _is_scan(data):
        rows = [{"name": Path(str(data)).name, "label": "", "group": "", "path": data}]
    else:
        rows = load(data, cubes=True).table.to_dict("records")

    def read(row: dict) -> pd.DataFrame:
        table = _of_scan(row["path"], row.get("white") or None, row.get("dark") or None, background)
        about = {column: row[column] for column in ("name", "label", "group")}
        return table.assign(**about).set_index([*about, "place", *CORNERS])

    tables = read_each(read, rows)
    for row, table in zip(rows, tables, strict=True):
        if not table.columns.equals(tables[0].columns):
            raise InputError(
                f"{row['name']} has other bands than {rows[0]['name']}. Give scans of one camera."
            )
    return pd.concat(tables)


def _is_scan(data: object) -> bool:
    try:
        return (
            isinstance(data, str | Path) and Path(data).is_file() and bool(header_file(Path(data)))
        )
    except InputError:
        return False


def _of_scan(
    cube: CubeLike, white: CubeLike | None, dark: CubeLike | None, background: bool
) -> pd.DataFrame:
    scan = Corrected(cube, white, dark)
    lines, samples, bands = scan.shape
    whole = (0, 0, samples, lines), np.ones((lines, samples), np.uint8)
    if not (fruit := find_fruit(overview(scan)) if background else [whole]):
        raise NoFruit(f"{scan.cube}: no fruit found. If it is all fruit, give background=False.")
    sums, counts = np.zeros((2, len(fruit), bands))
    for place, ((x0, y0, x1, y1), mask) in enumerate(fruit):
        for line, inside in zip(range(y0, y1), mask > 0, strict=True):
            raw = np.asarray(scan.cube.data[line : line + 1, x0:x1])
            spectra = scan.convert(raw, slice(x0, x1))[0, inside]
            sums[place] += np.nansum(spectra, axis=0)
            counts[place] += np.isfinite(spectra).sum(axis=0)
    table = pd.DataFrame(sums / np.where(counts, counts, np.nan), columns=scan.cube.wavelengths)
    boxes = dict(zip(CORNERS, np.transpose([box for box, _ in fruit]), strict=True))
    return table.assign(place=range(len(fruit)), **boxes)
