"""Time the better blueberry detector from file to boxes, and beside a peer's ONNX file if given.

The peer is Ultralytics' YOLO11n. Its licence keeps it out of this project, so export it in an
environment of its own, and name the file in ``PEER``:

    python -c "from ultralytics import YOLO; YOLO('yolo11n.yaml').export(format='onnx', imgsz=256)"
"""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import numpy as np

from fruitlib.blueberry import Detector
from fruitlib.data import load
from fruitlib.imaging import jpeg
from fruitlib.model import open_model, open_onnx
from fruitlib.simulate.blueberry import CONDITIONS, photograph

SIZE = 256  # what the study chooses for the public photos


def milliseconds(calls: list) -> float:
    return 1000 * float(np.mean([np.median(repeat(call, number=1, repeat=21)) for call in calls]))


def main(root: Path) -> None:
    data = load("simulated-blueberry", boxes=True)
    photos = data.table.iloc[data.rows("train", "val")]
    model = Detector(SIZE, steps=300).fit(photos.path, data.boxes, photos.group)
    model.save(root / "model")
    trained, detector = model.method_, open_model(root).method
    rng = np.random.default_rng(99)

    for side, conditions in {640: CONDITIONS, 3500: ["far"]}.items():
        paths = [root / f"{condition}.jpg" for condition in conditions]
        for path in paths:
            path.write_bytes(jpeg(photograph(path.stem, rng, side).image))
            ours, keras = (finder.examine(path).boxes[:3] for finder in (detector, trained))
            assert np.allclose(ours, keras, atol=0.1), "the export differs"
        whole = milliseconds([partial(detector.examine, path) for path in paths])
        print(
            f"detector, {side}×{side}, file to boxes on one thread: {whole:.1f} ms"
            + (" (target 10)" if side == 640 else "")
        )

    ours = milliseconds([partial(detector.proposes, np.zeros((1, SIZE, SIZE, 3), "f4"))])
    print(f"detector, network alone: {ours:.1f} ms")
    if peer := os.environ.get("PEER"):
        theirs = milliseconds([partial(open_onnx(Path(peer)), np.zeros((1, 3, 256, 256), "f4"))])
        print(f"YOLO11n, network alone: {theirs:.1f} ms, {theirs / ours:.1f}× (target 2×)")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
