"""Train the better detector on the public blueberries, beside ten minutes of Ultralytics' YOLO11n.

The peer's licence keeps it out of this project. So install `ultralytics` in an environment of its
own, and name that environment's Python in ``PEER_PYTHON``. Without it, nothing is run.
"""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import yaml

from fruitlib import report
from fruitlib.blueberry import Detector
from fruitlib.blueberry.photos import boxed_photos
from fruitlib.blueberry.scoring import score
from fruitlib.data import Dataset, load
from fruitlib.prediction import Prediction

SIZE, STEPS, MINUTES = 256, 1600, 10  # the first two are the experiment's
# The peer's command line. By itself it would leave one core idle.
YOLO = """
import os, ultralytics.cfg, ultralytics.utils.torch_utils
ultralytics.utils.torch_utils.NUM_THREADS = os.cpu_count()
ultralytics.cfg.entrypoint()
"""


def ours(data: Dataset) -> tuple[float, list[Prediction]]:
    """The seconds of training, and the test photos' fruit, with boxes as shares of the photo."""
    photos, start = data.table.iloc[data.rows("train", "val")], perf_counter()
    model = Detector(SIZE, STEPS).fit(photos.path, data, validation=photos.split == "val")
    seconds = perf_counter() - start
    tested = boxed_photos(data, data.rows("test"), SIZE * 5 // 4)
    return seconds, [model.method_.unfiltered.detect(image, (1, 1)) for image, _ in tested]


def theirs(data: Dataset, python: str, root: Path) -> tuple[float, list[Prediction]]:
    """The same for the peer, with its own defaults otherwise."""
    for row, photo in data.table.iterrows():
        for folder, file in {"images": Path(photo.path), "labels": Path(photo.boxes)}.items():
            (root / photo.split / folder).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, root / photo.split / folder / f"{row}{file.suffix}")
    config = {"path": str(root), "train": "train", "val": "val", "names": list(data.box_classes)}
    (root / "data.yaml").write_text(yaml.safe_dump(config))

    def run(command: str, **options: object) -> None:
        options |= {"imgsz": SIZE, "project": root / "runs", "name": command, "device": "cpu"}
        words = [
            python,
            "-c",
            YOLO,
            command,
            *(f"{name}={value}" for name, value in options.items()),
        ]
        offline = os.environ | {"YOLO_OFFLINE": "true"}
        subprocess.run(words, cwd=root, env=offline, check=True, stdout=subprocess.DEVNULL)

    start = perf_counter()
    run("train", model="yolo11n.yaml", data="data.yaml", time=MINUTES / 60, cache=True, plots=False)
    seconds, findings = perf_counter() - start, []
    weights = root / "runs/train/weights/best.pt"
    saving = {"save": False, "save_txt": True, "save_conf": True}
    run("predict", model=weights, source="test/images", conf=0.01, **saving)
    for row in data.rows("test"):
        file = root / f"runs/predict/labels/{row}.txt"
        found = np.loadtxt(file, ndmin=2) if file.exists() else np.zeros((0, 6))
        kinds, middles, sides, scores = np.split(found, [1, 3, 5], axis=1)
        boxes = np.hstack([middles - sides / 2, middles + sides / 2])
        findings.append(Prediction((kinds == range(len(data.box_classes))) * scores, boxes=boxes))
    return seconds, findings


def main(python: str, root: Path) -> None:
    data = load("blueberry", boxes=True)
    rows, draws = data.rows("test"), {}
    boot = report.Bootstrap(data.table.group[rows], draws=1000)
    photos = boxed_photos(data, rows, SIZE)
    truths = [boxes / [*image.shape[1::-1] * 2, 1] for image, boxes in photos]  # in shares
    runs = {"YOLO11n": theirs(data, python, root), "the better way": ours(data)}
    for name, (seconds, findings) in runs.items():
        scored = score(findings, truths)
        draws[name] = scored.average_precision(boot.weights[:, boot.fruit])
        print(f"training, {name}: {seconds:.0f} s, mAP50 {report.Estimate.of(draws[name]):.3f}")
    gain = report.Estimate.of(draws["the better way"] - draws["YOLO11n"])
    share = runs["the better way"][0] / runs["YOLO11n"][0]
    print(f"training: {gain:+.3f} in {share:.0%} of the time (target: no worse, in 50%)")


if __name__ == "__main__":
    if command := os.environ.get("PEER_PYTHON"):
        with TemporaryDirectory() as folder:
            main(command, Path(folder))
    else:
        print("training: skipped. See benchmarks/training.py for its peer.")
