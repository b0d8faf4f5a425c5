"""Time `check` and `predict` as a user calls them, on small folders and on large ones."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import cv2
import numpy as np

from fruitlib.imaging import jpeg
from fruitlib.simulate.cherry import CLASSES, grow, photograph

CHECKED, GRADED, PHONE = (5_000, 50_000), (1, 1_000, 100_000), 100
TRAIN = """
import sys, numpy as np
from fruitlib.cherry import PaperClassifier
photos = np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype="u1")
PaperClassifier(steps=1).fit(photos, ["a", "b"]).save(sys.argv[1])
"""
# The peak memory of a child of this process would count ours, so a small parent measures it.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def fruitlib(*words: object) -> str:
    """The wall time and, in Linux's units, the peak memory of a command."""
    command, start = [sys.executable, "-m", "fruitlib", *map(str, words)], perf_counter()
    kilobytes = int(subprocess.check_output([sys.executable, "-c", MEASURE, *command]))
    return f"{perf_counter() - start:.1f} s, {kilobytes / 1000:.0f} MB"


def photos(folder: Path, count: int, width: int) -> list[Path]:
    """Different photos in 30 classes: cherries, each spotted, turned and shifted anew."""
    rng, height, paths = np.random.default_rng(0), width * 3 // 4, []
    cherries = [photograph(grow(rng, kind), 0, rng, 480).image for kind in CLASSES * 10]
    noise = rng.integers(0, 12, (height, width, 3), np.uint8)
    for number in range(count):
        move = cv2.getRotationMatrix2D((240, 240), rng.uniform(0, 360), rng.uniform(0.7, 1.3))
        move[:, 2] += rng.uniform((0, -60), (160, 60))
        cherry = cherries[number % len(cherries)].copy()
        for spot in rng.integers(160, 320, (4, 2)).tolist():  # or they would be turned copies
            cv2.circle(cherry, spot, 12, rng.integers(256, size=3).tolist(), cv2.FILLED)
        image = cv2.warpAffine(
            cherry, move * width / 640, (width, height), borderMode=cv2.BORDER_REPLICATE
        )
        paths.append(folder / str(number % 30) / f"{number}.jpg")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        paths[-1].write_bytes(jpeg(cv2.add(image, noise)))
    return paths


def linked(paths: list[Path], folder: Path, count: int) -> Path:
    for number in range(count):
        (own := folder / str(number % 30)).mkdir(parents=True, exist_ok=True)
        os.link(paths[number % len(paths)], own / f"{number}.jpg")
    return folder


def main(root: Path) -> None:
    os.environ["FRUITLIB_CACHE"] = str(root / "cache")
    paths = photos(root / "all", max(CHECKED), 640)
    for count in CHECKED:
        folder = linked(paths, root / f"check{count}", count)
        print(f"check, {count:,} JPEGs of 640×480: {fruitlib('check', folder)}", flush=True)
    photos(root / "phone", PHONE, 4000)
    print(f"check, {PHONE} JPEGs of 4000×3000: {fruitlib('check', root / 'phone')}")

    subprocess.run([sys.executable, "-c", TRAIN, root / "model"], check=True, capture_output=True)
    for count in GRADED:
        folder = linked(paths, root / f"predict{count}", count)
        took = fruitlib("predict", root, folder, "--out", root / "grades.csv")
        print(f"predict, the cherry paper's network, {count:,} file(s): {took}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
