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
# Two methods grade the same photos of nuts.
#
# - **paper**: two thresholds find dark regions, and a classifier (an RBF SVM) judges their
#   features.
# - **better**: the nut is brought to one size and its shading is removed. Forests of decision trees
#   judge the marks and colours that are left.
#
# Where defects are outlined, each method also learns to draw them. Every score comes from fruit
# that the method had not seen.

# %% [markdown] tags=["book-only"]
# This notebook takes any data set, and `fruitlib run walnut` turns it into a report.
#
# **Aims:** choose settings without touching the test photos; compare two methods on the same
# folds; read a paired interval. **Time:** 20 minutes.

# %% tags=["parameters"]
data = "simulated-walnut"  # a built-in set, a folder or an index table
budget = "quick"  # quick or full
seed = 0
folds = 0  # 0: three with the quick budget, five with the full one
sound = ""  # the class without defects, if it is not called good, sound, ok or the like
model_folder = ""  # where to save the trained methods; empty: nowhere

# %% tags=["hide-input"]
from collections import namedtuple
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import recall_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fruitlib import InputError, report
from fruitlib.data import (
    draw_outlines,
    evaluation_folds,
    grouped_folds,
    load,
    outline_kinds,
    sound_class,
)
from fruitlib.data.checks import some
from fruitlib.data.outlines import draw_ignored
from fruitlib.imaging import mark
from fruitlib.model import Classifier, load_model, save_model
from fruitlib.spread import read_each
from fruitlib.svm import OneAgainstRest
from fruitlib.walnut.inspector import Inspector, grading_features
from fruitlib.walnut.tables import overlaps
from fruitlib.walnut.views import METHODS, NoFruit, View, read_nut

report.start_page()

# %% [markdown]
# ## The photos

# %% tags=["banner"]
dataset = load(data, budget, seed)
report.banner(dataset)
gallery = partial(report.gallery, credit=dataset.credit)

# %% [markdown] tags=["book-only"]
# Each method cuts a nut into *parts*: the paper into dark regions, the better way into pixels.
# If the photo has outlines, we note how many of each part's pixels are truly defective.

# %%
kinds = outline_kinds(dataset.table.annotation)
Parts = namedtuple("Parts", ["view", "kind", "area", "defective", "true_area"])


def against_truth(view: View, truth: np.ndarray, ignored: np.ndarray) -> Parts:
    count = len(view.sizes)
    numbers = np.where(ignored, 0, view.paint(np.arange(1, count + 1)))
    shared = overlaps(numbers, count, truth, len(kinds))
    area, defective = shared.sum(axis=1, dtype="i4"), shared[:, 1:].sum(axis=1, dtype="i4")
    return Parts(view, shared.argmax(axis=1).astype("u1"), area, defective, np.sum(truth > 0))


def describe(photo: pd.Series) -> dict:
    try:
        image, nut = read_nut(photo.photo)
    except NoFruit as error:
        return {"empty": str(error)}
    ignored = draw_ignored(photo.annotation, nut.shape)
    truth = np.where(ignored, 0, draw_outlines(photo.annotation, kinds, nut.shape))
    seen = {name: against_truth(view(image, nut), truth, ignored) for name, view in METHODS.items()}
    areas = {
        kind: np.sum(truth == 1 + kinds.index(kind)) for kind in outline_kinds([photo.annotation])
    }
    largest = max(areas, key=areas.get, default="sound")
    label = photo.label or (largest if kinds else "")
    return {**seen, "label": label, "whole_nut": report.dice(nut & ~ignored, truth)}


# %%
described = read_each(describe, (photo for _, photo in dataset.table.iterrows()))
if all("empty" in photo for photo in described):
    raise InputError(described[0]["empty"])

# %% tags=["hide-input"]
empty = np.array(["empty" in photo for photo in described])
described = [photo for photo in described if "empty" not in photo]
photos = dataset.table[~empty].reset_index(drop=True)
photos["label"] = [photo["label"] for photo in described]
notes = list(dataset.notes)
if empty.any():
    notes.append(f"Left out because no fruit was found: {some(dataset.table.name[empty])}.")
if kinds and (dataset.table.label == "").all():
    notes.append(
        "The photos have no labels, so each takes the name of its largest outline. "
        "One whose file holds no outline is taken to be sound."
    )

splits = evaluation_folds(photos, folds or {"quick": 3, "full": 5}[budget], seed)
y, classes = pd.factorize(photos.label, sort=True)
classes, groups = list(classes), photos.group.to_numpy(str)
sound = sound_class(classes, sound)
parts = {name: [photo[name] for photo in described] for name in METHODS}
# A photo of a defect without an outline file says nothing about where the defect is.
outlined = ((photos.outlines != "") | (photos.label == sound)).to_numpy()
drawn = np.array([p.true_area > 0 for p in parts["better"]]) & (photos.label != sound).to_numpy()
if kinds and (bare := photos.name[photos.outlines == ""]).size:
    notes.append(f"{bare.size} photo(s) have no outline file: {some(bare)}.")

report.table(photos.groupby("label").agg(photos=("name", "size"), fruit=("group", "nunique")))
for note in notes:
    report.say(note)
examples = photos.groupby("label").head(max(1, 4 // len(classes)))
gallery([read_nut(path)[0] for path in examples.photo], list(examples.label))

# %% [markdown]
# ## Training
#
# A method has up to two classifiers. The *locator* learns from outlines which parts of a nut are
# defective. The *grader* gives the photo its class, from a summary of the nut and from what the
# locator found. The paper judges single regions only: pooling them to grade a photo is our
# addition.
#
# The cut that turns the locator's scores into a mask is chosen on *inner folds*: the training fruit
# is split again, and each portion is scored by what the others taught. Those folds also give each
# method its *validation score*, by which the best is chosen.

# %%
trees, inner_folds, pixels = {"quick": (20, 2, 16_000), "full": (80, 3, 48_000)}[budget]
Recipe = namedtuple("Recipe", ["locator", "grader", "examples", "lights", "sigmas"])


def svm() -> object:
    return make_pipeline(StandardScaler(), OneAgainstRest("RBF", balanced=True))


def pixel_forest() -> object:
    return ExtraTreesClassifier(trees, min_samples_leaf=4, max_leaf_nodes=1000, random_state=seed)


def photo_forest() -> object:
    return ExtraTreesClassifier(
        200, max_features=0.5, min_samples_leaf=2, class_weight="balanced", random_state=seed
    )


recipes = {
    "paper": Recipe(svm, svm, examples=6_000, lights=1, sigmas=[0]),
    "better": Recipe(pixel_forest, photo_forest, examples=pixels, lights=4, sigmas=[0.7, 2]),
}

# %% [markdown] tags=["book-only"]
# A nut has thousands of sound pixels and few defective ones. The locator gets a sample from each
# photo, a quarter of it defective, so that a hairline crack counts as much as a wide stain. The
# better way takes most of its pixels under slightly altered light, so that it learns to ignore
# exposure.


# %%
def sample(photo: Parts, count: int, lights: int, rng: np.random.Generator) -> tuple:
    chosen = np.flatnonzero(photo.area)
    if len(chosen) > count:
        bad = photo.kind[chosen] > 0
        odds = np.where(bad, 1 / max(bad.sum(), 1), 3 / max((~bad).sum(), 1))
        chosen = rng.choice(chosen, count, p=odds / odds.sum())
    shares = enumerate(np.array_split(chosen, lights))
    X = [photo.view.features(rng if light else None)[share] for light, share in shares]
    return np.concatenate(X), photo.kind[chosen]


def train_locator(name: str, rows: np.ndarray) -> Classifier:
    taken = [samples[name][row] for row in rows[outlined[rows]]] or [samples[name][rows[0]]]
    X, kind = map(np.concatenate, zip(*taken, strict=True))
    return Classifier.fit(recipes[name].locator(), X, kind, 1 + len(kinds))


for photo in parts["better"][:400] if kinds else []:  # every fold needs these; 400 fill 0.8 GB
    photo.view.kept = photo.view.features()
samples = {}
for name, recipe in recipes.items() if kinds else []:
    count = np.clip(recipe.examples // outlined.sum(), 4, 1000)
    samples[name] = Parallel(-1, prefer="threads")(
        delayed(sample)(photo, count, recipe.lights, np.random.default_rng([seed, row]))
        for row, photo in enumerate(parts[name])
    )

# %% [markdown] tags=["book-only"]
# A locator is too sure of the photos that it learnt from. So the grader, and the choice of the
# cut, see only what a locator says about photos that it did not learn from.

# %%
CUTS = [0, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.75, 0.9]


def dice(photo: Parts, chosen: np.ndarray) -> float:
    return 2 * photo.defective[chosen].sum() / (photo.area[chosen].sum() + photo.true_area)


def locate_unseen(name: str, rows: np.ndarray, inner: list) -> tuple[np.ndarray, pd.Series]:
    """The grader's features for each row, and the mean Dice score of each cut and blur."""
    features, scores, settings = {}, [], list(product(CUTS, recipes[name].sigmas))
    for learn, check in inner:
        locator = train_locator(name, rows[learn])
        for row in rows[check]:
            photo = parts[name][row]
            chances = locator(photo.view.features())
            features[row] = grading_features(photo.view, chances)
            if drawn[row]:
                masks = (photo.view.select(1 - chances[:, 0], *s) for s in settings)
                scores.append([dice(photo, mask) for mask in masks])
    mean_dice = pd.DataFrame(scores, columns=settings, dtype=float).mean().fillna(0)
    return np.array([features[row] for row in rows]), mean_dice


# %%
def train(name: str, rows: np.ndarray) -> tuple[Inspector, float]:
    """A method trained on some rows, and its validation score on inner folds of those rows."""
    inner = grouped_folds(y[rows], groups[rows], inner_folds, seed)
    if kinds:
        X, mean_dice = locate_unseen(name, rows, inner)
        locating, scores = (train_locator(name, rows), *mean_dice.idxmax()), [mean_dice.max()]
    else:
        X, locating, scores = np.array([parts[name][row].view.summary for row in rows]), (), []

    def grader(side: np.ndarray) -> Classifier:
        return Classifier.fit(recipes[name].grader(), X[side], y[rows][side], len(classes))

    decided = np.zeros(len(rows), int)
    for learn, check in inner:
        decided[check] = grader(learn)(X[check]).argmax(axis=1)
    scores.append(recall_score(y[rows], decided, average="macro", zero_division=0))
    return Inspector(name, grader(np.arange(len(rows))), *locating), np.mean(scores)


# %% [markdown] tags=["book-only"]
# Now the *outer folds*, which give the test scores. Each trains a method from nothing, and tests it
# on the fruit left over. The last job trains the model that is kept: on every photo, unless the
# data set has a test split.


# %%
def train_and_test(name: str, learn: np.ndarray, test: np.ndarray) -> tuple:
    start, (inspector, validation) = perf_counter(), train(name, learn)
    seconds = perf_counter() - start
    outcomes = {}
    inspected = inspector.inspect([parts[name][row].view for row in test])
    for row, scores, chosen in zip(test, *inspected, strict=True):
        photo = parts[name][row]
        outcomes[row] = {
            "decided": scores.argmax(),
            "scores": scores,
            "truth's score": scores[y[row]],
            "dice": dice(photo, chosen) if drawn[row] else np.nan,
            "chosen": chosen,
        }
    return inspector, validation, seconds, outcomes


jobs = splits if len(splits) == 1 else [*splits, (np.arange(len(photos)), [])]
kept, validation, seconds, outcome = {}, {}, {}, {}
for name in METHODS:
    done = Parallel(-1, prefer="threads")(delayed(train_and_test)(name, *job) for job in jobs)
    kept[name], validation[name], seconds[name], _ = done[-1]
    outcome[name] = pd.concat(pd.DataFrame(o.values(), list(o)) for *_, o in done if o).sort_index()

# %% [markdown] tags=["answer"]
# ## The result
#
# *Balanced accuracy* is the mean, over the classes, of the share of photos graded correctly.
# Brackets hold 95% intervals, found by resampling whole fruit.

# %% tags=["hide-input"]
tested = outcome["better"].index.to_numpy()
names, boot = np.array(classes, object), report.Bootstrap(groups[tested], seed=seed)
decided = {name: names[o.decided] for name, o in outcome.items()}
validation = {name: validation[name] for name in ("better", "paper")}  # the first wins a tie
results = report.answer(dataset, photos.iloc[tested], decided, validation, "paper", seed)
report.say(
    report.protocol(len(splits), seed, budget)
    + (" The validation score is the mean of balanced accuracy and Dice score." if kinds else "")
)

# %% tags=["hide-input"]
overlap, dice_gain = {}, None
if drawn[tested].any():
    each = {name: o.dice for name, o in outcome.items()}
    each["thresholds alone"] = [
        dice(p, p.view.suspects) if drawn[row] else np.nan
        for row in tested
        for p in [parts["paper"][row]]
    ]
    each["the whole nut"] = [described[row]["whole_nut"] for row in tested]
    draws = {name: boot.mean(scores, drawn[tested]) for name, scores in each.items()}
    overlap = {name: report.Estimate.of(values) for name, values in draws.items()}
    dice_gain = report.Estimate.of(draws["better"] - draws["paper"])
    report.dots(
        {"": overlap}, "mean Dice score (0: no overlap with the outlines, 1: exact)"
    ).set_xlim(0, 1)
    report.show(
        f"How well the defects are drawn, on the {drawn[tested].sum()} test photos that have some.",
        f"The better way scores {overlap['better']:.2f} and the paper's method "
        f"{overlap['paper']:.2f}; the paired difference is {dice_gain:.2f}. Calling the whole nut "
        "defective is the baseline. “Thresholds alone” is the paper's mask before its SVM "
        "discards any region; the two are equal where validation found it best to keep them "
        "all. The Dice score of two masks is twice their overlap over their total "
        "area.",
    )

# %% [markdown]
# ## Where the methods go wrong
#
# Each row is a true class, and counts the grades that its test photos were given.

# %% tags=["hide-input"]
report.confusion(photos.label[tested], decided, classes)

# %% [markdown]
# Below are the photos on which each method was least sure of the true class, even if its grade was
# right. Blue marks what the method took for a defect, and yellow is the given outline, if there is
# one.


# %% tags=["hide-input"]
def draw(name: str, row: int) -> np.ndarray:
    image, nut = read_nut(photos.photo[row])
    found = parts[name][row].view.paint(outcome[name].chosen[row])
    marked = mark(image, found, draw_outlines(photos.annotation[row], kinds, nut.shape))
    (top, left), (bottom, right) = np.percentile(np.argwhere(nut), [0, 100], axis=0).astype(int)
    return marked[max(top - 9, 0) : bottom + 9, max(left - 9, 0) : right + 9]


for name, o in outcome.items():
    worst = o["truth's score"].nsmallest(4).index
    report.say("", name)
    gallery(
        [draw(name, row) for row in worst],
        [f"{photos.name[r]}\nlabelled {names[y[r]]}, graded {names[o.decided[r]]}" for r in worst],
    )

# %% tags=["hide-input"]
if overlap:
    ranked = outcome["better"].dice.dropna().sort_values().index
    spread = ranked[np.linspace(0, len(ranked) - 1, 4).astype(int)]
    report.say("Four photos, from the better way's worst to its best.", "Drawing the defects.")
    for name, o in outcome.items():
        captions = [f"{name}: Dice {o.dice[row]:.2f}" for row in spread]
        gallery([draw(name, row) for row in spread], captions)

# %% [markdown]
# ## Labels that look wrong
#
# A label is doubted where the best method is confident of another class.

# %% tags=["hide-input"]
best = np.vstack(outcome[results["best"]].scores)
doubtful = report.doubtful_labels(list(photos.name[tested]), y[tested], best, classes)

# %% [markdown]
# ## Would more photos help?
#
# Each method is trained again on a quarter and on a half of the fruit, and tested as before. Every
# class keeps at least two fruit where it can, so a small set shrinks by less.


# %% tags=["hide-input"]
def decide(name: str, learn: np.ndarray, test: np.ndarray) -> list:
    return [own["decided"] for own in train_and_test(name, learn, test)[-1].values()]


curves = {
    name: report.learning_curve(photos, splits, partial(decide, name), outcome[name].decided, seed)
    for name in dict.fromkeys([results["best"], *METHODS])
}
learning = report.more_data(curves, "balanced accuracy", "photos")

# %% [markdown]
# ## Grading new photos
#
# `fruitlib run` saves both methods in the folder of its report. The command
#
# ```
# fruitlib predict DIR PHOTOS --out grades.csv
# ```
#
# grades new photos with the method that did best on validation data. Take them with the same
# camera, light and background.

# %% tags=["hide-input"]
cost = report.costs(kept, list(photos.photo[:8]), seconds)

# %%
if model_folder:
    save_model(Path(model_folder), "walnut", kept, results["best"], classes, sound, dataset.bits)
    for name, inspector in kept.items():  # the saved methods must answer as the trained ones do
        saved, views = load_model(model_folder, name).method, [p.view for p in parts[name][:8]]
        gaps = saved.inspect(views)[0] - inspector.inspect(views)[0]
        assert np.abs(gaps).max() < 0.02

# %% tags=["remove-cell"]
by_photo = {"name": photos.name[tested], "group": groups[tested], "label": photos.label[tested]}
for name, o in outcome.items():
    by_photo |= {name: decided[name], f"{name} dice": o.dice}
report.record(
    **results,
    data={"name": dataset.name, "origin": dataset.origin, "classes": classes, "notes": notes},
    budget=budget,
    seed=seed,
    folds=len(splits),
    learning=learning,
    cost=cost,
    doubtful=doubtful if dataset.origin == "own" else len(doubtful),
    dice=overlap and {**overlap, "gain": dice_gain, "photos": drawn[tested].sum()},
    photos=by_photo if dataset.origin != "simulated" else {},
)

# %% [markdown] tags=["book-only"]
# ## Recap
#
# - Every choice in this notebook was made inside the training fruit. The method's fixed settings
#   were [designed earlier](06_better_way.ipynb), partly on the public sets.
# - Both methods met the same folds, so their difference has an interval of its own. If that
#   interval holds zero, these photos cannot say which method is better.
# - Grading a photo and drawing its defects are different jobs, with different scores.
