# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The ablation's training runs
#
# `make ablation` executes this notebook, and [a chapter](07_ablation.ipynb) shows its recorded
# results. Each run's findings are cached, so an interrupted ablation resumes at the run that it
# was in.

# %% tags=["parameters"]
seed = 0
steps = 1500

# %%
import inspect

import numpy as np

from fruitbook import effect
from fruitlib import report
from fruitlib.blueberry import training
from fruitlib.blueberry.augment import Boxed, vary
from fruitlib.blueberry.photos import boxed_photos
from fruitlib.blueberry.scoring import score
from fruitlib.blueberry.synthetic import enhance, synthesise
from fruitlib.blueberry.yolo import VARIANTS
from fruitlib.data import load
from fruitlib.files import PACKAGE, cached, digest, read_json, write_json
from fruitlib.model import Prediction
from fruitlib.versions import library_versions

report.start_page()
data = load("blueberry", boxes=True)
report.banner(data)
SIZE, STOPS = 192, 6
natural, val, test = (boxed_photos(data, data.rows(name), 240) for name in ("train", "val", "test"))
tests = {
    "natural": test,
    "enhanced": [Boxed(enhance(image), boxes) for image, boxes in test],
    "synthetic": [synthesise(photo) for photo in test],
}

# %% [markdown]
# ## One run


# %%
def find(detector: object, photos: list[Boxed]) -> list:
    return [
        (found.scores, found.boxes) for found in (detector.detect(image) for image, _ in photos)
    ]


def run(variant: str, photos: list[Boxed]) -> dict:
    def make(folder: object) -> None:
        design = training.yolo_for(natural, 3, SIZE, VARIANTS[variant])
        found = {"val": []}
        for _, detector in training.train("paper", design, photos, SIZE, steps, seed, STOPS):
            found["val"].append(find(detector, val))
        write_json(
            folder / "found.json",
            found | {name: find(detector, own) for name, own in tests.items()},
        )

    content = [[int(image.sum()), boxes.tolist()] for image, boxes in photos]
    settings = [variant, steps, seed, SIZE, STOPS, data.digest(), content, inspect.getsource(run)]
    key = digest([settings, library_versions()], (PACKAGE / "blueberry").glob("*.py"))
    return read_json(cached(f"ablation-{key}", make) / "found.json")


# %% [markdown]
# ## The eight runs
#
# Each has a cell, so that the progress bar moves.

# %%
runs = {"YOLOv5s": run("YOLOv5s", natural)}

# %%
runs["Ghost backbone"] = run("Ghost backbone", natural)

# %%
runs["coordinate attention"] = run("coordinate attention", natural)

# %%
runs["BiFPN"] = run("BiFPN", natural)

# %%
runs["Alpha-EIoU"] = run("Alpha-EIoU", natural)

# %%
runs["YOLO-BLBE"] = run("YOLO-BLBE", natural)

# %%
runs["with synthetic images"] = run("YOLO-BLBE", natural + [synthesise(photo) for photo in natural])

# %% [markdown]
# The paper's order: make three images of every photo, and train on a random 70% of them. The test
# photos themselves stay out, but their altered copies need not.

# %%
rng = np.random.default_rng(seed)
pool = natural + [vary(photo, 240, rng, 240, 240) for photo in (natural + test) * 2]
runs["augmented before splitting"] = run(
    "YOLO-BLBE", [photo for photo in pool if rng.random() < 0.7]
)

# %% [markdown]
# ## Scores

# %%
boots = {
    name: report.Bootstrap(data.table.group[data.rows(name)], seed=seed) for name in ("val", "test")
}


def scored(found: list, photos: list[Boxed]) -> object:
    findings = [Prediction(np.array(scores), boxes=np.array(boxes)) for scores, boxes in found]
    return score(findings, [boxes for _, boxes in photos])


def draws(found: list, split: str = "test") -> np.ndarray:
    boot = boots[split]
    return scored(found, test if split == "test" else val).average_precision(
        boot.weights[:, boot.fruit]
    )


def confidence(name: str) -> np.ndarray:
    boot, true = boots["test"], scored(runs[name]["natural"], test).true
    weights = boot.weights[:, boot.fruit[true.photo]]
    return weights @ true.score.to_numpy() / weights.sum(axis=1)


# %%
final = {name: draws(own["natural"]) for name, own in runs.items()}
curves = {
    name: np.array([draws(found, "val") for found in own["val"]]) for name, own in runs.items()
}
BLBE, MIXED, of = "YOLO-BLBE", "with synthetic images", report.Estimate.of
checks = {
    ("B2", "detection"): final[MIXED] - final[BLBE],
    ("B2", "confidence"): confidence(MIXED) - confidence(BLBE),
    ("B3", "higher"): final[BLBE] - final["YOLOv5s"],
    ("B3", "faster"): (curves[BLBE] - curves["YOLOv5s"]).mean(axis=0),
}
if min(curve[-1, 0] for curve in curves.values()) < 0.3:  # a model has not learnt: no interval
    checks = {key: own[:1] for key, own in checks.items()}
report.table({name: {"test mAP50": of(own)} for name, own in final.items()})
report.record(
    effects=[
        effect(*key, data, boots["val" if "faster" in key else "test"], own)
        for key, own in checks.items()
    ],
    steps=steps,
    photos={"train": len(natural), "test": len(test), "groups": boots["test"].n},
    runs={
        name: {
            "map50": of(final[name]),
            "change": of(final[name] - final["YOLOv5s" if name in VARIANTS else BLBE]),
            "curve": curves[name][:, 0],
        }
        for name, own in runs.items()
    },
    tested_on={
        name: {kind: of(draws(runs[name][kind])) for kind in tests} for name in (BLBE, MIXED)
    },
)
