"""Time and score the cherry study's graders as a user calls them, beside their peers.

The peers are anomalib's PatchCore and timm's EfficientNet-B0. Install `anomalib` in an environment
of its own, and name its Python in ``PEER_PYTHON``. Without it only our side runs.
``BEANS`` may name the index of a second real set.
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
from fruitlib.report import Bootstrap, Estimate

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
EFFICIENTNET = """
import json, sys, time, timm, torch
from PIL import Image
from torchvision.transforms import v2
files = json.load(sys.stdin)
torch.manual_seed(0)
def read(paths):
    return torch.stack([v2.PILToTensor()(Image.open(p).convert("RGB").resize((224, 224))) for p in paths])
X, y, new = read(files["train"]), torch.tensor(files["labels"]), read(files["test"])
imagenet = v2.Compose([v2.ToDtype(torch.float32, True), v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])])
vary = v2.Compose([v2.RandomResizedCrop(224, (0.7, 1)), v2.RandomHorizontalFlip(), v2.RandomVerticalFlip()])
model = timm.create_model("efficientnet_b0.ra_in1k", pretrained=True, num_classes=int(y.max()) + 1)
torch.nn.init.zeros_(model.classifier.weight)
adam, start = torch.optim.AdamW(model.parameters()), time.perf_counter()
while (done := (time.perf_counter() - start) / 300) < 1:
    adam.param_groups[0]["lr"] = 1e-3 * min(10 * done + 0.1, 1 - done)
    rows = torch.multinomial(1 / y.bincount()[y], 16)
    scores = model(imagenet(torch.stack([vary(image) for image in X[rows]])))
    torch.nn.functional.cross_entropy(scores, y[rows]).backward()
    adam.step(), adam.zero_grad()
with torch.no_grad():
    print(json.dumps([int(model.eval()(imagenet(image[None])).argmax()) for image in new]))
"""  # noqa: E501


def answer(call: list[str], files: dict) -> list:
    """What a program prints last, given some files."""
    printed = subprocess.check_output(call, input=json.dumps(files), text=True)
    return json.loads(printed.splitlines()[-1])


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


def fine_tuned(data: str, out: Path, python: str) -> None:
    """Five minutes of the peer on four folds, paired with our run's grades on the fifth."""
    photos = load(data).table
    y, classes = pd.factorize(photos.label, sort=True)
    train, test = evaluation_folds(photos, 5, 0)[0]
    files = {"train": list(photos.path[train]), "test": list(photos.path[test])}
    theirs = classes[answer([python, "-c", EFFICIENTNET], files | {"labels": y[train].tolist()})]
    grades = pd.DataFrame(read_json(out / "results.json")["photos"]).set_index("name").better
    boot, truth = Bootstrap(photos.group[test]), photos.label[test].to_numpy()
    ours = boot.mean_recall(truth, grades[photos.name[test]], classes)
    peer = boot.mean_recall(truth, theirs, classes)
    for name, draws in {"ours": ours, "EfficientNet": peer, "paired": ours - peer}.items():
        print(f"{out.name}, {len(test)} photos of one fold, {name}: {Estimate.of(draws):.3f}")


def sound_only(name: str, sides: dict[str, list[str]]) -> None:
    """Learn from the sound fruit of four folds, and test on the fifth."""
    photos = load(name).table.query("label != 'unripe'").reset_index(drop=True)
    train, test = (photos.iloc[rows] for rows in evaluation_folds(photos, 5, 0)[0])
    sound = sound_class(sorted(set(photos.label)))
    train = train[train.label == sound]
    files = {"train": list(train.path), "groups": list(train.group), "test": list(test.path)}
    found = {}
    for side, call in sides.items():
        training, grading, scores = answer(call, files)
        auroc = roc_auc_score(test.label != sound, np.ravel(scores))
        found[side] = {"AUROC": auroc, "training s": training, "ms": 1000 * grading / len(test)}
    print(f"sound only, {name}: {len(train)} photos to learn from, {len(test)} to test (target 3×)")
    print(pd.DataFrame(found).T.round(3))


def main(root: Path) -> None:
    mirror = fetch("plum"), fetch("hazelnut")
    os.environ["FRUITLIB_CACHE"] = str(root / "cache")  # so that no feature is known already
    for folder in mirror:
        shutil.copytree(folder, root / "cache" / folder.name)
    peer = os.environ.get("PEER_PYTHON")
    run("plum", root / "plums")
    predict(root / "plums", root)
    if beans := os.environ.get("BEANS"):
        run(beans, root / "beans")
        if peer:
            fine_tuned(beans, root / "beans", peer)
    sides = {"fruitlib": [sys.executable, "-c", OURS]}
    if peer:
        sides["PatchCore"] = [peer, "-c", PATCHCORE]
    for name in ("hazelnut", "plum"):
        sound_only(name, sides)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
