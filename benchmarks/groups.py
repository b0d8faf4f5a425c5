"""Measure both errors of the grouping: planted repeats that it misses, and fruit that it joins.

FRUITLIB_MIRROR names a folder with the sets. Each set gets altered copies of its own photos, and
is then read with no labels and no groups. Names of sets may be given as arguments.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from fruitlib.data import load, read_image
from fruitlib.imaging import resize

SETS = ("hazelnut", "plum", "bean", "chestnut", "blueberry", "orchard-pear")
PLANTED = 20  # of each kind, in each set
ON_BELT = 200  # different fruit on each belt

Rng = np.random.Generator


def moved(image: np.ndarray, angle: float, shift: np.ndarray, border: int) -> np.ndarray:
    size = np.array(image.shape[1::-1])
    matrix = cv2.getRotationMatrix2D((size / 2).tolist(), angle, 1)
    matrix[:, 2] += shift * size
    return cv2.warpAffine(image, matrix, size.tolist(), borderMode=border)


def resaved(image: np.ndarray, rng: Rng) -> list[np.ndarray]:
    """Mirrored, turned by right angles, squeezed to 224×224, and darker or brighter."""
    image = np.rot90(image[:, ::-1], rng.integers(4)).copy()
    return [cv2.convertScaleAbs(resize(image, 224, 224), alpha=rng.uniform(0.7, 1.2))]


def turned(image: np.ndarray, rng: Rng) -> list[np.ndarray]:
    """Turned by any angle with black corners, and half of the time mirrored."""
    image = image[:, :: rng.choice([-1, 1])].copy()
    return [moved(image, rng.uniform(0, 360), np.zeros(2), cv2.BORDER_CONSTANT)]


def cropped(image: np.ndarray, rng: Rng) -> list[np.ndarray]:
    """Between 60% and all of each side, from anywhere."""
    height, width = (rng.uniform(0.6, 1, 2) * image.shape[:2]).astype(int)
    top, left = rng.integers(np.subtract(image.shape[:2], (height, width)) + 1)
    return [image[top : top + height, left : left + width]]


def burst(image: np.ndarray, rng: Rng) -> list[np.ndarray]:
    """Three more shots by hand: moved, bent by parallax of about 1%, and with noise."""
    height, width = image.shape[:2]
    shots = []
    for _ in range(3):
        shot = moved(image, rng.uniform(-5, 5), rng.uniform(-0.05, 0.05, 2), cv2.BORDER_REFLECT)
        bend = resize(rng.normal(0, 0.01 * width, (3, 3, 2)).astype("f4"), width, height)
        places = bend + np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype("f4")
        shot = cv2.remap(shot, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        shots.append(noisy(shot * rng.uniform(0.9, 1.1), rng))
    return shots


def tiles(image: np.ndarray, rng: Rng) -> list[np.ndarray]:
    """Four tiles that overlap by 10% to 50%."""
    height, width = (np.array(image.shape[:2]) / (2 - rng.uniform(0.1, 0.5))).astype(int)
    rows, columns = (slice(height), slice(-height, None)), (slice(width), slice(-width, None))
    return [image[row, column] for row in rows for column in columns]


def noisy(image: np.ndarray, rng: Rng) -> np.ndarray:
    return (image + 3 * rng.standard_normal(image.shape, "f4")).clip(0, 255).astype("u1")


def measure(source: Path, folder: Path) -> dict[str, str]:
    """The planted repeats that are missed, and the photos joined across the index's groups."""
    index, rng = pd.read_csv(source / "index.csv"), np.random.default_rng(0)
    names = [f"{row:04}_{Path(path).name}" for row, path in enumerate(index.path)]
    kinds: list[Callable] = [resaved, turned, cropped, burst]
    kinds += [tiles] * ("boxes" in index)  # a lone fruit on a plain ground is not cut into tiles
    each = min(PLANTED, len(index) // len(kinds))
    chosen = dict(zip(rng.permutation(len(index)), kinds * each, strict=False))
    folder.mkdir()
    families: dict[str, list] = {kind.__name__: [] for kind in kinds}
    truth = {}
    for row, (name, path) in enumerate(zip(names, index.path, strict=True)):
        kind, family = chosen.get(row), []
        if kind is not tiles:
            (folder / name).write_bytes((source / path).read_bytes())
            family.append(name)
        for number, image in enumerate(kind(read_image(source / path), rng) if kind else []):
            # Only bursts and tiles have names that lie next to each other.
            stem = f"{row:04}" if kind in (burst, tiles) else f"copy{rng.integers(10**9)}"
            family.append(f"{stem}_~{number}.jpg")
            Image.fromarray(image).save(folder / family[-1], quality=75)
        if kind:
            families[kind.__name__].append(family)
        truth |= dict.fromkeys(family, (index.get("group", index.path)[row], path))

    found = load(folder).table.set_index("name").group
    result = {}
    for what, planted in families.items():
        missed = sum(found[family].nunique() - 1 for family in planted)
        result[what] = f"{missed}/{sum(len(family) - 1 for family in planted)}"
    known = pd.DataFrame(truth, ["fruit", "path"]).T.assign(found=found)
    joins = known.groupby("found").filter(lambda rows: rows.fruit.nunique() > 1).groupby("found")
    for _, rows in joins:
        print(f"{source.name}, joined: {', '.join(rows.path.unique())}", file=sys.stderr)
    return result | {"joined": f"{(joins.fruit.nunique() - 1).sum()}/{known.fruit.nunique()}"}


def on_belt(source: Path, folder: Path, belt: str, side: int) -> str:
    """How many different plums are joined when shot a second apart, `side` pixels wide in 320."""
    rng = np.random.default_rng(0)
    paths = pd.read_csv(source / "index.csv").drop_duplicates("group").path[:ON_BELT]
    weave = np.tile(rng.integers(60, 200, (4, 4, 1), "u1"), (20, 20, 3))
    grain = rng.integers(60, 200, (80, 80, 1), "u1").repeat(3, axis=2)
    ground = resize(weave if belt == "woven" else grain, 480, 480)
    disc = cv2.circle(np.zeros((side, side), "u1"), (side // 2,) * 2, side // 2, 1, cv2.FILLED) > 0
    folder.mkdir()
    for number, path in enumerate(paths):
        top, left = rng.integers(0, {"fixed": 1, "shaking": 10, "woven": 160}[belt], 2)
        shot = ground[top : top + 320, left : left + 320].copy()
        fruit = resize(read_image(source / path)[200:440, 200:440], side, side)
        top, left = rng.integers(0, 320 - side, 2) if number % 2 else ((320 - side) // 2,) * 2
        shot[top : top + side, left : left + side][disc] = fruit[disc]
        exif = Image.Exif()
        exif.get_ifd(0x8769)[36867] = f"2026:05:04 10:{number // 60:02}:{number % 60:02}"
        Image.fromarray(noisy(shot, rng)).save(folder / f"IMG_{number:04}.jpg", exif=exif)
    return f"{len(paths) - load(folder).table.group.nunique()}/{len(paths)}"


def main(root: Path, mirror: Path, sets: list[str]) -> None:
    os.environ["FRUITLIB_CACHE"] = str(root / "cache")
    rows = {name: measure(mirror / name, root / name) for name in sets}
    print(pd.DataFrame(rows).T.fillna("").to_string())
    for belt in ("fixed", "shaking", "woven"):
        for side in (40, 120):
            wrong = on_belt(mirror / "plum", root / f"{belt}{side}", belt, side)
            print(f"joined on a {belt} belt, fruit of {side} pixels in 320: {wrong}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder), Path(os.environ["FRUITLIB_MIRROR"]), sys.argv[1:] or list(SETS))
