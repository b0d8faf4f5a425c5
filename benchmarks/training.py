"""Train the better detector on the public sets, beside ten minutes of Ultralytics' YOLO11n.

The peer's licence keeps it out of this project. So install `ultralytics` in an environment of its
own, and name that environment's Python in ``PEER_PYTHON``. Without it, nothing is run. It takes 45
minutes.
"""

import os
import shutil
import subprocess
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
import yaml

from fruitlib import report
from fruitlib.blueberry import Detector
from fruitlib.blueberry.conditions import joined
from fruitlib.blueberry.photos import boxed_photos
from fruitlib.blueberry.scoring import Scored, score, score_photos
from fruitlib.data import Dataset, load
from fruitlib.data.boxes import CORNERS
from fruitlib.prediction import Prediction
from fruitlib.report.intervals import over_seeds

SIZES = {"blueberry": 256, "orchard-pear": 320}  # of the peer's input
MINUTES, SEEDS, SIDE = 10, 3, 640  # the last is that of every photo
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # as in `fruitlib run`
# The peer's command line. By itself it would leave one core idle.
YOLO = """
import os, ultralytics.cfg, ultralytics.utils.torch_utils
ultralytics.utils.torch_utils.NUM_THREADS = os.cpu_count()
ultralytics.cfg.entrypoint()
"""


def ours(data: Dataset, seed: int) -> tuple[float, Detector]:
    photos, start = data.table.iloc[data.rows("train", "val")], perf_counter()
    model = Detector(random_state=seed).fit(photos.path, data, validation=photos.split == "val")
    return perf_counter() - start, model


def on_joined_photos(data: Dataset) -> Scored:
    """Train and test on photos that are joined twelve to one."""
    large = {
        split: list(
            map(joined, batched(boxed_photos(data, data.rows(split), SIDE), 12, strict=False))
        )
        for split in ("train", "val", "test")
    }
    images, boxes = zip(*large["train"], *large["val"], strict=True)
    tables = [pd.DataFrame(each, columns=[*CORNERS, "label"]) for each in boxes]
    held = np.arange(len(images)) >= len(large["train"])
    model = Detector().fit(list(images), tables, validation=held)
    return score_photos(model.method_.unfiltered.detect, large["test"])


def theirs(data: Dataset, python: str, root: Path) -> tuple[float, list[Prediction]]:
    """The peer's seconds of training, with its own defaults, and its boxes in the test photos."""
    for row, photo in data.table.iterrows():
        for folder, file in {"images": Path(photo.path), "labels": Path(photo.boxes)}.items():
            (root / photo.split / folder).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, root / photo.split / folder / f"{row}{file.suffix}")
    config = {"path": str(root), "train": "train", "val": "val", "names": list(data.box_classes)}
    (root / "data.yaml").write_text(yaml.safe_dump(config))

    def run(command: str, **options: object) -> None:
        options |= {
            "imgsz": SIZES[data.name],
            "project": root / "runs",
            "name": command,
            "device": "cpu",
        }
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
        boxes = np.hstack([middles - sides / 2, middles + sides / 2]) * SIDE
        findings.append(Prediction((kinds == range(len(data.box_classes))) * scores, boxes=boxes))
    return seconds, findings


def compare(data: Dataset, python: str, root: Path) -> None:
    rows = data.rows("test")
    boot, photos = report.Bootstrap(data.table.group[rows]), boxed_photos(data, rows, SIDE)
    weights, draws = boot.weights[:, boot.fruit], []
    for seed in range(SEEDS):
        seconds, model = ours(data, seed)
        scored = score_photos(model.method_.unfiltered.detect, photos)
        draws.append(scored.average_precision(weights))
        bias = sum(scored.found.score >= model.min_score_) / len(scored.true) - 1
        print(
            f"{data.name}, seed {seed}: {seconds:.0f} s (target 240), mAP50 {scored.map50:.3f}, "
            f"{model.validation_score_:.3f} on validation photos, count {bias:+.1%}"
        )
    print(f"{data.name}, the better way: {report.Estimate.of(over_seeds(draws)):.3f}")
    seconds, found = theirs(data, python, root)
    peer = score(found, [photo.boxes for photo in photos]).average_precision(weights)
    print(f"{data.name}, YOLO11n: {seconds:.0f} s, {report.Estimate.of(peer):.3f}")
    print(
        f"{data.name}, paired: {report.Estimate.of(over_seeds(draws) - peer):+.3f} (target +0.03)"
    )


if __name__ == "__main__":
    if command := os.environ.get("PEER_PYTHON"):
        for name in SIZES:
            with TemporaryDirectory() as folder:
                compare(load(name, boxes=True), command, Path(folder))
        scored = on_joined_photos(load("orchard-pear", boxes=True))
        print(f"orchard-pear, joined twelve to a photo: {scored.map50:.3f}")
    else:
        print("training: skipped. See benchmarks/training.py for its peer.")
