"""Time the better blueberry detector from file to boxes, and beside a peer's ONNX file if given.

The peer is Ultralytics' YOLO11n. Its licence keeps it out of this project, so export it in an
environment of its own, and name the file in ``PEER``:

    python -c "from ultralytics import YOLO; YOLO('yolo11n.yaml').export(format='onnx', imgsz=256)"
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat, timeit

import numpy as np

from fruitlib.blueberry import Detector
from fruitlib.blueberry.conditions import joined
from fruitlib.blueberry.photos import boxed_photos
from fruitlib.data import load
from fruitlib.imaging import jpeg
from fruitlib.model import open_model, open_onnx

PEAK = """
import pathlib, re
from fruitlib.commands.cli import main
main()
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())
print(f"`predict` of that photo: {int(peak[1]) / 1024:.0f} MB (target 500)")
"""


def milliseconds(calls: list) -> float:
    return 1000 * float(np.mean([np.median(repeat(call, number=1, repeat=21)) for call in calls]))


def main(root: Path) -> None:
    data, rng = load("blueberry", boxes=True), np.random.default_rng(0)
    photos = data.table.iloc[data.rows("train", "val")]
    Detector(steps=300).fit(photos.path, data, photos.group).save(root / "model")
    detector = open_model(root).method

    tested = data.table.path[data.rows("test")]
    whole = milliseconds([partial(detector.examine, path) for path in tested[::4]])
    print(f"detector, 640×640, file to boxes: {whole:.1f} ms")

    # Close-ups at half their size, where the berries are about 60 pixels wide.
    small = boxed_photos(data, rng.choice(data.rows("test"), 120), 320)
    image, boxes = joined(small, 12)
    (large := root / "large.jpg").write_bytes(jpeg(image))
    count, seconds = (
        len(detector.examine(large).boxes),
        timeit(partial(detector.examine, large), number=3) / 3,
    )
    print(f"detector, 12 megapixels: {count} of {len(boxes)} fruit in {seconds:.2f} s (target 1)")
    command = [sys.executable, "-c", PEAK, "predict", root, large, "--out", root / "large.csv"]
    print(subprocess.check_output(command, text=True).splitlines()[-1])

    size = detector.size
    ours = milliseconds([partial(detector.proposes, np.zeros((1, size, size, 3), "f4"))])
    print(f"detector, network alone at {size} pixels: {ours:.1f} ms")
    if peer := os.environ.get("PEER"):
        theirs = milliseconds([partial(open_onnx(Path(peer)), np.zeros((1, 3, size, size), "f4"))])
        print(f"YOLO11n, network alone: {theirs:.1f} ms, {theirs / ours:.1f}× (target 2×)")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
