# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The experiment
#
# Six methods grade the same fruit from hyperspectral scans.
#
# - **svm**, **knn** and **resnet** are the paper's. Three principal components are stacked into an
#   image, which goes to a support vector machine, to k nearest neighbours, or to a frozen ResNet50
#   with a new head.
# - **better** compares each pixel with its own fruit, and grades the most suspect patch.
# - **four_bands** does the same with four bands alone, as a cheap camera could.
# - **spectrum** uses the whole fruit's spectrum. It suits changes to the whole fruit, but it also
#   sees any change in the lamp.
#
# Every score comes from fruit that the method had not seen.

# %% [markdown] tags=["book-only"]
# This notebook takes any labelled scans, and `fruitlib run pear` turns it into a report.
#
# **Aims:** fit every step inside the training fruit; compare methods on the same folds.
# **Time:** 15 minutes.

# %% tags=["parameters"]
data = "simulated-pear"  # a built-in set, a folder or an index table
budget = "quick"  # quick or full
seed = 0
folds = 0  # 0: three with the quick budget, five with the full one
sound = ""  # the class without defects, if it is not called good, sound, ok or the like
background = "auto"  # "yes": find the fruit in each scan; "no": each scan is all fruit
model_folder = ""  # where to save the trained methods; empty: nowhere

# %% tags=["hide-input"]
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from matplotlib import colormaps
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fruitlib import report
from fruitlib.data import evaluation_folds, grouped_folds, load, sound_class
from fruitlib.errors import InputError, UsageError
from fruitlib.model import Classifier, load_model, save_model
from fruitlib.pear import paper
from fruitlib.pear.bruise import BruiseMap, choose_bands
from fruitlib.pear.inspector import Inspector, describe
from fruitlib.pear.lots import read_lot
from fruitlib.pear.stack import Stack, with_flips
from fruitlib.pretrained import resnet
from fruitlib.pretrained.backend import NetworkClassifier

report.start_page()
BACKGROUNDS = {"auto": None, "yes": True, "no": False}
if background not in BACKGROUNDS:
    raise UsageError(f"The parameter background is auto, yes or no, not '{background}'.")
usual_folds, size = {"quick": (3, 64), "full": (5, 128)}[budget]
backbone = resnet.backbone(size)

# %% [markdown]
# ## The scans

# %% tags=["banner"]
dataset = load(data, budget, seed, cubes=True)
report.banner(dataset)

# %%
scan_splits = evaluation_folds(dataset.table, folds or usual_folds, seed)
lot = read_lot(dataset, BACKGROUNDS[background])
fruit = lot.table
y, classes = pd.factorize(fruit.label, sort=True)
classes, groups = list(classes), fruit.group.to_numpy(str)
sound = sound_class(classes, sound)
# The fruit of one scan share its light, so they stay together, with their whole group.
tests = [np.isin(groups, dataset.table.group[test]) for _, test in scan_splits]
splits = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]

# %% tags=["hide-input"]
centres, unit = np.array(lot.bands.centres), " nm" if lot.bands.in_nm else " (band numbers)"
notes = [
    *dataset.notes,
    "Each fruit was cut out of its scan, and takes the scan's label." if lot.background
    else "The scans show no background, so each is taken whole as one fruit.",
    f"The methods read {len(centres)} bands from {centres[0]:.0f} to {centres[-1]:.0f}{unit}. "
    f"About {lot.masked:.2%} of the values were saturated, missing or unlit, and were masked.",
]  # fmt: skip
if sound is None:
    notes.append("No class is known to be sound. Name one with -p sound NAME to sharpen the maps.")
report.table(
    fruit.groupby("label").agg(
        scans=("name", "nunique"), fruit=("name", "size"), groups=("group", "nunique")
    )
)
for note in notes:
    report.say(note)

# %% [markdown]
# ## Training
#
# The basis, its three components, the bruise filter, the four bands and every grid search are
# fitted anew on each fold's training fruit.


# %%
def train_papers(rows: np.ndarray) -> dict[str, Inspector]:
    start, stack = perf_counter(), Stack.fit(lot.take(rows), y[rows])
    inputs = paper.inputs(with_flips(describe(stack, lot.take(rows)), seed), backbone)
    twice, graders, preparing = np.tile(rows, 2), {}, perf_counter() - start
    for name, X in inputs.items():
        start, graders[name] = perf_counter(), paper.train(name, X, y[twice], groups[twice], seed)
        seconds[name] = preparing + perf_counter() - start
    graders["resnet"] = NetworkClassifier.of(backbone, graders["resnet"].estimator)
    return {n: Inspector(n, lot.bands, lot.background, stack, g) for n, g in graders.items()}


def train_linear(name: str, rows: np.ndarray) -> Inspector:
    start, some, is_sound = perf_counter(), lot.take(rows), fruit.label.to_numpy()[rows] == sound
    model = LogisticRegression(C=0.3, class_weight="balanced", max_iter=2000)
    if name == "spectrum":  # the classes may differ in a direction of very little variance
        bruise, model = None, make_pipeline(StandardScaler(), model.set_params(C=30))
    else:
        bruise = BruiseMap.fit(some, is_sound)
    if name == "four_bands":
        bands = choose_bands(describe(bruise, some) @ np.linalg.inv(bruise.whitening), y[rows], 4)
        bruise = BruiseMap.fit(some, is_sound, bands)
    grader = Classifier.fit(model, describe(bruise, some), y[rows], len(classes))
    seconds[name] = perf_counter() - start
    return Inspector(name, lot.bands, lot.background, bruise, grader)


def train(rows: np.ndarray) -> dict[str, Inspector]:
    return {name: train_linear(name, rows) for name in LINEAR} | train_papers(rows)


LINEAR, seconds = ("better", "four_bands", "spectrum"), {}


# %%
def cross_validate(splits: list) -> tuple[dict[str, pd.DataFrame], dict[str, Inspector]]:
    """Each method's scores for every tested fruit, and the methods of the last fold."""
    scores = {}
    for learn, test in splits:
        methods = train(learn)
        for name, method in methods.items():
            scores.setdefault(name, []).append(
                pd.DataFrame(method.grade(lot.take(test)), test, classes)
            )
    return {name: pd.concat(parts).sort_index() for name, parts in scores.items()}, methods


scores, kept = cross_validate(splits)
if len(splits) == 1:  # a given test split: choose the method without it
    learn = splits[0][0]
    inner = grouped_folds(y[learn], groups[learn], 3, seed)
    checked, _ = cross_validate([(learn[a], learn[b]) for a, b in inner])
else:
    checked, kept = scores, train(np.arange(len(fruit)))
validation = {
    name: (s.idxmax(axis=1) == fruit.label[s.index]).groupby(fruit.label).mean().mean()
    for name, s in checked.items()
}

# %% [markdown] tags=["answer"]
# ## The result
#
# *Balanced accuracy* is the mean, over the classes, of the share of fruit graded correctly.
# Brackets hold 95% intervals, found by resampling whole groups.

# %% tags=["hide-input"]
tested = fruit.loc[scores["better"].index]
decided = {name: s.idxmax(axis=1).to_numpy() for name, s in scores.items()}
rival = max(["resnet", "svm", "knn"], key=validation.get)
results = report.answer(dataset, tested, decided, validation, rival, seed)
report.say(
    report.protocol(len(splits), seed, budget)
    + " The same folds also choose the best of the six, which flatters its score a little."
    * (len(splits) > 1)
)
few = centres[kept["four_bands"].describer.bands]
report.say(f"The four bands are {', '.join(f'{band:.0f}' for band in few)}{unit}.")
if results["best"] == "spectrum":
    report.say(
        "If the classes were scanned on different days or under different settings, the whole "
        "spectrum may have learnt that, and not the fruit.",
        "Take care.",
    )

# %% [markdown]
# ## Where the methods go wrong
#
# Each row is a true class, and counts the grades that its test fruit were given.

# %% tags=["hide-input"]
report.confusion(
    tested.label,
    {name: decided[name] for name in dict.fromkeys([results["best"], "better", rival])},
    classes,
)

# %% [markdown]
# These are the fruit whose true class the best method scored lowest, shown in false colour. Below
# each is the saved model's map of its suspect patches: black is like sound skin, and yellow far
# from it. A rim can glow where the light grazes it.

# %% tags=["hide-input"]
best = scores[results["best"]]
worst = best.index[np.argsort(best.to_numpy()[range(len(best)), y[best.index]])[:4]]
thirds = np.linspace(len(centres) - 1, 0, 7).astype(int)[1::2]
pictures = [one.spectra[..., thirds] * one.mask[..., None] for one in lot.take(worst)]
maps = [
    colormaps["magma"](kept["better"].describer.inspect(one)[0] / 10)[..., :3]
    for one in lot.take(worst)
]
captions = [
    f"{fruit.name[r]}, fruit {fruit.place[r] + 1}\nlabelled {fruit.label[r]}, graded "
    f"{best.loc[r].idxmax()}"
    for r in worst
]
for images, texts in [(pictures, captions), (maps, ["its suspect patches"] * len(maps))]:
    report.gallery([(255 * image.clip(0, 1)).astype(np.uint8) for image in images], texts)

# %% [markdown]
# ## Labels that look wrong
#
# A label is doubted where the best method is confident of another class.

# %% tags=["hide-input"]
places = [f"{one.name}, fruit {one.place + 1}" for one in tested.itertuples()]
doubtful = report.doubtful_labels(places, y[best.index], best.to_numpy(), classes)

# %% [markdown]
# ## Would more fruit help?
#
# The best of our three methods is trained again on a quarter and on a half of the groups, and
# tested as before. With very few groups, the quarter and the half can be the same.


# %% tags=["hide-input"]
def decide(name: str, learn: np.ndarray, test: np.ndarray) -> np.ndarray:
    return train_linear(name, learn).grade(lot.take(test)).argmax(axis=1)


ours, training = max(LINEAR, key=validation.get), dict(seconds)
numbers = scores[ours].to_numpy().argmax(axis=1)
curve = report.learning_curve(fruit, splits, partial(decide, ours), numbers, seed)
learning = report.more_data({ours: curve}, "balanced accuracy", "fruit")

# %% [markdown]
# ## Grading new scans
#
# `fruitlib run` saves all six methods in the folder of its report. The command
#
# ```
# fruitlib predict DIR SCANS --out grades.csv
# ```
#
# grades each fruit with the method that did best on validation data. Keep each raw scan's
# references beside it.

# %% tags=["hide-input"]
try:
    cost = report.costs(kept, [dataset.table.path[0]], training)
except InputError as error:  # its references may be named in a table alone
    cost = {}
    report.say(f"New scans need references beside them, which the first of these lacks. {error}")

# %%
if model_folder:
    save_model(Path(model_folder), "pear", kept, results["best"], classes, sound)
    # The saved methods must answer as the trained ones do. k-NN may break its ties otherwise.
    for name in set(kept) - {"knn"}:
        saved, some = load_model(model_folder, name).method, lot.fruit[:6]
        assert np.abs(saved.grade(some) - kept[name].grade(some)).max() < 0.02, name

# %% tags=["remove-cell"]
each = {column: tested[column] for column in ("name", "place", "group", "label")} | decided
report.record(
    **results,
    data={"name": dataset.name, "origin": dataset.origin, "classes": classes, "notes": notes},
    budget=budget,
    seed=seed,
    folds=len(splits),
    learning=learning,
    cost=cost,
    doubtful=doubtful if dataset.origin == "own" else len(doubtful),
    four_bands=few,
    fruit=each if dataset.origin != "simulated" else {},
)

# %% [markdown] tags=["book-only"]
# ## Recap
#
# - Everything that learns, even PCA, learns inside the training fruit.
# - The intervals here resample whole trays, since the pears of one tray share their light.
# - Four well-chosen bands can be tested before anyone builds the camera.
