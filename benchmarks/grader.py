"""Time and score the cherry study's graders as a user calls them, beside anomalib's PatchCore.

Install `anomalib` in an environment of its own, and name its Python in ``PEER_PYTHON``. Without it
only our side runs. ``BEANS`` may name the index of a second real set.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from fruitlib.data import evaluation_folds, fetch, load, sound_class
from fruitlib.files import read_json

# Each side learns from the files under "train" and scores those under "test". Neither is timed
# while it imports or builds its network.
OURS = """
import json, sys, time, numpy as np, fruitlib
from fruitlib.cherry import AnomalyDetector, backbone
files = json.load(sys.stdin)
backbone.run(224, True, np.zeros((1, 8, 8, 3), "u1"))
start = time.perf_counter()
model = AnomalyDetector().fit(files["train"], groups=files["groups"])
trained = time.perf_counter()
scores = model.predict_proba(files["test"])[:, 0].tolist()
print(json.dumps([trained - start, time.perf_counter() - trained, scores]))
"""
PATCHCORE = """
import json, sys, time, torch
from anomalib.models.image.patchcore.torch_model import PatchcoreModel
from PIL import Image
from torchvision.transforms import Compose, Normalize, Resize, ToTensor
files = json.load(sys.stdin)
imagenet = Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
prepare = Compose([Resize((256, 256)), ToTensor(), imagenet])
def batches(paths):
    for n in range(0, len(paths), 8):
        yield torch.stack([prepare(Image.open(path).convert("RGB")) for path in paths[n : n + 8]])
model = PatchcoreModel(layers=["layer2", "layer3"], backbone="resnet50.a1_in1k").train()
torch.manual_seed(0), torch.set_grad_enabled(False)
start = time.perf_counter()
patches = sum(len(model(images)) for images in batches(files["train"]))
model.subsample_embedding(3000 / patches)
trained, model = time.perf_counter(), model.eval()
scores = torch.cat([model(images).pred_score for images in batches(files["test"])]).tolist()
print(json.dumps([trained - start, time.perf_counter() - trained, scores]))
"""


def command(*words: object) -> tuple[float, float]:
    """A command's seconds, and its peak memory in MB."""
    start = perf_counter()
    call = [sys.executable, "-m", "fruitlib", *map(str, words)]
    _, status, usage = os.wait4(subprocess.Popen(call, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0, words
    return perf_counter() - start, usage.ru_maxrss / 1000


def run(data: str, out: Path) -> None:
    seconds, _ = command("run", "cherry", "--data", data, "--out", out)
    score = read_json(out / "results.json")["balanced_accuracy"]["better"]
    text = "{value:.3f} ({low:.3f} to {high:.3f})".format(**score)
    print(f"run cherry, {out.name}: {text} in {seconds:.0f} s (target 120 s on the plums)")


def predict(model: Path, root: Path) -> None:
    (root / "new").mkdir()
    for number, path in enumerate(load("plum").table.path.sample(300, random_state=0)):
        shutil.copy(path, root / f"new/{number}.jpg")
    for method in ("better", "fast", "paper"):
        options = "--out", root / f"{method}.csv", "--method", method
        seconds, memory = command("predict", model, root / "new", *options)
        print(f"predict 300 plums, {method}: {300 / seconds:.1f} a second, in {memory:.0f} MB")


def sound_only(name: str, sides: dict[str, list[str]]) -> None:
    """Learn from the sound fruit of four folds, and test on the fifth."""
    photos = load(name).table.query("label != 'unripe'").reset_index(drop=True)
    train, test = (photos.iloc[rows] for rows in evaluation_folds(photos, 5, 0)[0])
    sound = sound_class(sorted(set(photos.label)))
    train = train[train.label == sound]
    files = {"train": list(train.path), "groups": list(train.group), "test": list(test.path)}
    found = {}
    for side, call in sides.items():
        done = subprocess.run(
            call, input=json.dumps(files), capture_output=True, text=True, check=True
        )
        training, grading, scores = json.loads(done.stdout.splitlines()[-1])
        auroc = roc_auc_score(test.label != sound, np.ravel(scores))
        found[side] = {"AUROC": auroc, "training s": training, "ms": 1000 * grading / len(test)}
    print(f"sound only, {name}: {len(train)} photos to learn from, {len(test)} to test (target 3×)")
    print(pd.DataFrame(found).T.round(3))


def main(root: Path) -> None:
    mirror = fetch("plum"), fetch("hazelnut")
    os.environ["FRUITLIB_CACHE"] = str(root / "cache")  # so that no feature is known already
    for folder in mirror:
        shutil.copytree(folder, root / "cache" / folder.name)
    run("plum", root / "plums")
    predict(root / "plums", root)
    if beans := os.environ.get("BEANS"):
        run(beans, root / "beans")
    sides = {"fruitlib": [sys.executable, "-c", OURS]}
    if peer := os.environ.get("PEER_PYTHON"):
        sides["PatchCore"] = [peer, "-c", PATCHCORE]
    for name in ("hazelnut", "plum"):
        sound_only(name, sides)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
