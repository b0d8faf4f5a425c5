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
# Three methods grade the same photos.
#
# - **paper**: a small network, trained from nothing on images of 64×64 pixels.
# - **fast**: MobileNetV3, a network trained on everyday photos, describes each photo. A small
#   classifier grades the descriptions.
# - **better**: DINOv2, a larger network, describes the whole photo and several close looks at the
#   fruit. A small classifier grades their mean.
#
# Every score comes from fruit that the method had not seen.

# %% [markdown] tags=["book-only"]
# This notebook takes any folder of classes, and `fruitlib run cherry` turns it into a report.
#
# **Aims:** borrow a pretrained network when photos are few; choose settings inside the training
# folds; weigh accuracy against speed. **Time:** 30 minutes.

# %% tags=["parameters"]
data = "simulated-cherry"  # a built-in set, a folder or an index table
budget = "quick"  # quick or full
seed = 0
folds = 0  # 0: two with the quick budget, five with the full one
steps = 0  # of the paper's network; 0: 100 with the quick budget, 1,000 with the full one
sound = ""  # the class without defects, if it is not called good, sound, ok or the like
model_folder = ""  # where to save the trained methods; empty: nowhere

# %% tags=["hide-input"]
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import recall_score

from fruitlib import InputError, report
from fruitlib.cherry import looks, network
from fruitlib.cherry.borrowed import Borrowed, pooled_mobilenet
from fruitlib.cherry.head import fit_heads, likeness, sharpness
from fruitlib.cherry.inspector import Grader
from fruitlib.cherry.photos import prepare, read_prepared
from fruitlib.data import evaluation_folds, grouped_folds, load, sound_class
from fruitlib.data.checks import some
from fruitlib.data.images import read_shrunk
from fruitlib.imaging import is_blank
from fruitlib.model import load_model, save_model
from fruitlib.pretrained.backend import apply
from fruitlib.spread import read_each

report.start_page()

# %% [markdown]
# ## The photos

# %% tags=["banner"]
dataset = load(data, budget, seed)
report.banner(dataset)
gallery = partial(report.gallery, credit=dataset.credit)

# %% tags=["hide-input"]
preview = partial(read_shrunk, side=448)
small, notes = read_prepared(dataset.table.photo), list(dataset.notes)
blank = np.array([is_blank(image) for image in small])
if blank.all():
    raise InputError("No fruit found: every photo is all of one colour.")
if blank.any():
    notes.append(f"Left out because no fruit was found: {some(dataset.table.name[blank])}.")
photos, small = dataset.table[~blank].reset_index(drop=True), small[~blank]

splits = evaluation_folds(photos, folds or {"quick": 2, "full": 5}[budget], seed)
y, classes = pd.factorize(photos.label, sort=True)
classes, groups = list(classes), photos.group.to_numpy(str)
sound = sound_class(classes, sound)

if max(sides := preview(photos.photo[0]).shape[:2]) > 3 * min(sides):
    notes.append(
        "These photos are very long, and are squeezed into squares. Crop them to the fruit."
    )
report.table(photos.groupby("label").agg(photos=("name", "size"), fruit=("group", "nunique")))
for note in notes:
    report.say(note)
examples = photos.groupby("label").head(max(1, 4 // len(classes)))
gallery([preview(path) for path in examples.photo], list(examples.label))

# %% [markdown] tags=["book-only"]
# ## Borrowed eyes
#
# A few hundred photos cannot teach a network what edges, gloss and decay look like. Networks that
# have seen millions of photos already know. We keep such a *pretrained* network *frozen*, with its
# weights unchanged, and take its last layer's values as features.
#
# MobileNetV3 {cite:p}`howard2019mobilenet` is a CNN built for phones. DINOv2
# {cite:p}`oquab2024dinov2` is a *transformer*: it cuts the image into patches of 14×14 pixels, and
# lets every patch draw on every other. It gives 384 features for each patch, and 384 for the
# whole.

# %%
side, zooms = {"quick": (98, (0.9, 0.7)), "full": (224, (0.9, 0.9, 0.9, 0.9, 0.7, 0.7))}[budget]
borrowed = {
    "better": Grader("better", Borrowed("better", side), side, zooms),
    "fast": Grader("fast", Borrowed("fast", side), side),
}

# %% tags=["book-only", "remove-input"]
report.source(pooled_mobilenet)

# %% [markdown] tags=["book-only"]
# The background tells nothing about the fruit, and uses up pixels. The patches can find the fruit
# for us: the direction in which their features differ most, their first *principal component*,
# nearly always runs from background to fruit.

# %% tags=["book-only", "remove-input"]
report.source(looks.standing_out, looks.look)

# %% [markdown]
# ## What the better way looks at

# %% tags=["hide-input"]
shown = []
for path in examples.photo[:3]:
    photo = preview(path)
    patches = borrowed["better"].run(prepare(photo, side)[None].astype("f4"))[0, 1:]
    near = looks.crops(photo, looks.locate(patches), side, zooms)
    shown += [prepare(photo, side), looks.standing_out(patches), *near]
titles = ["whole photo", "stands out", *(f"crop, {zoom:.0%}" for zoom in zooms)]
report.pictures(shown, titles, len(titles))
report.show(
    "The fruit is found, cropped, and turned a different way for each look.",
    "Each look gives slightly different features. Their mean is steadier than any one."
    + (f" Photos: {dataset.credit}." if dataset.credit else ""),
)

# %%
seen, seconds = {}, {}
for name, grader in borrowed.items():
    start = perf_counter()
    seen[name] = np.array(read_each(grader.see, photos.photo))
    seconds[name] = perf_counter() - start  # nearly all of the training

# %% [markdown]
# ## Training
#
# The classifier, or *head*, is a *kernel ridge regression*. Each training photo votes on a new one,
# and counts for more the more alike they are. The votes are fitted to give the least squared error,
# with a *penalty* on large ones.
#
# The penalty, and which looks to use, are chosen on *inner folds*: the training fruit is split
# again, and each part is scored by what the others taught. The same folds set how sure the scores
# are, and give the *validation score* by which the best method is chosen.

# %% tags=["book-only", "remove-input"]
report.source(likeness, fit_heads)

# %%
CROPS = list(range(1, 1 + len(zooms)))
LOOKS = {"whole photo": [0], "crops": CROPS, "both": [0, *CROPS]}
CHOICES, PENALTIES = (
    {"better": ["crops", "both"], "fast": ["whole photo"]},
    (0.003, 0.01, 0.03, 0.1, 0.3, 1),
)


def balanced(rows: np.ndarray, decided: np.ndarray) -> float:
    return recall_score(y[rows], decided, labels=np.unique(y[rows]), average="macro")


# %%
def search(name: str, rows: np.ndarray) -> tuple[Grader, pd.Series]:
    """A method trained on some rows, and the score of each setting on inner folds of them."""
    inner, logits = grouped_folds(y[rows], groups[rows], {"quick": 3, "full": 5}[budget], seed), {}
    X = {used: seen[name][rows][:, LOOKS[used]].mean(axis=1) for used in CHOICES[name]}
    for used, (learn, check) in product(X, inner):
        heads = fit_heads(X[used][learn], y[rows][learn], len(classes), PENALTIES)
        for penalty, head in zip(PENALTIES, heads, strict=True):
            own = logits.setdefault((used, penalty), np.zeros((len(rows), len(classes))))
            own[check] = head.logits(X[used][check])
    scores = pd.Series({key: balanced(rows, own.argmax(axis=1)) for key, own in logits.items()})
    used, penalty = scores.idxmax()
    (head,) = fit_heads(X[used], y[rows], len(classes), [penalty])
    head = head._replace(weights=head.weights * sharpness(logits[used, penalty], y[rows]))
    frozen = borrowed[name].run.network
    return replace(borrowed[name], looks=LOOKS[used], head=head, network=frozen), scores


# %% [markdown] tags=["book-only"]
# Now the *outer folds*, which give the test scores. Each trains a method afresh, and tests it on
# the fruit left over. The last job trains the model that is kept: on every photo, unless the data
# set has a test split.

# %%
jobs = splits if len(splits) == 1 else [*splits, (np.arange(len(y)), np.arange(0))]
scores = {name: np.zeros((len(y), len(classes))) for name in (*borrowed, "paper")}
kept, searched = {}, {}
for name, (learn, test) in product(borrowed, jobs):
    kept[name], searched[name] = search(name, learn)
    scores[name][test] = kept[name].grade(seen[name][test])
validation = {name: own.max() for name, own in searched.items()}

# %% [markdown] tags=["book-only"]
# The paper's network has no setting to choose, and is slow to train. So its validation score comes
# from one inner fold. The quick budget stops it when it has barely begun to learn, so its score
# there says little about the method.

# %%
steps = steps or {"quick": 100, "full": 1000}[budget]
for learn, test in jobs:
    start, cnn = perf_counter(), network.train(small[learn], y[learn], len(classes), steps, seed)
    seconds["paper"] = perf_counter() - start
    if len(test):
        scores["paper"][test] = apply(cnn, small[test])
kept["paper"] = Grader("paper", cnn.predict_on_batch, small.shape[1], network=cnn)

inner, check = (learn[rows] for rows in grouped_folds(y[learn], groups[learn], 5, seed)[0])
trial = network.train(small[inner], y[inner], len(classes), steps, seed)
validation["paper"] = balanced(check, apply(trial, small[check]).argmax(axis=1))

# %% tags=["hide-input"]
_, ax = plt.subplots(figsize=(8, 2.6))
for name, marker in zip(searched, ("o-", "s--"), strict=True):
    for used in CHOICES[name]:
        ax.semilogx(searched[name][used], marker, markersize=4, label=f"{name}: {used}")
ax.set(xlabel="penalty", ylabel="balanced accuracy on inner folds")
plt.gcf().legend(loc="outside right center")
used, penalty = searched["better"].idxmax()
report.show(
    "The search for the model that is kept.",
    f"The better way chose “{used}” and a penalty of {penalty:g}. Each outer fold made a search "
    "of its own.",
)

# %% [markdown] tags=["answer"]
# ## The result
#
# *Balanced accuracy* is the mean, over the classes, of the share of photos graded correctly.
# Brackets hold 95% intervals, found by resampling whole fruit.

# %% tags=["hide-input"]
tested, names = np.sort(np.concatenate([test for _, test in splits])), np.array(classes, object)
decided = {name: names[own[tested].argmax(axis=1)] for name, own in scores.items()}
results = report.answer(dataset, photos.iloc[tested], decided, validation, "paper", seed)
report.say(
    f"{report.protocol(len(splits), seed, budget)} The paper's network took {steps:,} steps."
)

# %% tags=["hide-input"]
boot, truth = report.Bootstrap(groups[tested], seed=seed), names[y[tested]]
if sound and len(classes) > 2 and sound in truth:
    either = {
        name: report.balanced_accuracy(boot, truth == sound, own == sound)
        for name, own in decided.items()
    }
    report.table(pd.Series(either).to_frame(f"balanced accuracy, {sound} against the rest"))

# %% [markdown]
# ## Where the methods go wrong
#
# Each row is a true class, and counts the grades that its test photos were given.

# %% tags=["hide-input"]
report.confusion(truth, decided, classes)

# %% [markdown]
# On these photos the best method was least sure of the true class. Look for defects at the very
# rim, which the crops cut off.

# %% tags=["hide-input"]
best = scores[results["best"]]
worst = tested[np.argsort(best[tested, y[tested]])[:8]]
gallery(
    [preview(photos.photo[row]) for row in worst],
    [
        f"{Path(photos.name[r]).name}\nlabelled {names[y[r]]}, graded {names[best[r].argmax()]}"
        for r in worst
    ],
)

# %% [markdown]
# ## Labels that look wrong
#
# A label is doubted where the best method is confident of another class.

# %% tags=["hide-input"]
doubtful = report.doubtful_labels(list(photos.name[tested]), y[tested], best[tested], classes)

# %% [markdown]
# ## Would more photos help?
#
# “better” and “fast” are trained again on a quarter and on a half of the fruit, and tested as
# before. Every class keeps at least two fruit where it can, so a small set shrinks by less. The
# paper's network is too slow to train so often.


# %% tags=["hide-input"]
def curve(name: str) -> dict:
    def decide(learn: np.ndarray, test: np.ndarray) -> np.ndarray:
        return search(name, learn)[0].grade(seen[name][test]).argmax(axis=1)

    return report.learning_curve(photos, splits, decide, scores[name][tested].argmax(axis=1), seed)


curves = {name: curve(name) for name in sorted(borrowed, key=validation.get, reverse=True)}
learning = report.more_data(curves, "balanced accuracy", "photos")

# %% [markdown]
# ## Grading new photos
#
# `fruitlib run` saves the three methods in the folder of its report. The command
#
# ```
# fruitlib predict DIR PHOTOS --out grades.csv
# ```
#
# grades new photos with the method that did best on validation data. Add `--method fast` where
# speed matters more. Take the photos with the same camera, light and background.

# %% tags=["hide-input"]
cost = report.costs(kept, list(photos.photo[:4]), seconds)

# %%
if model_folder:
    save_model(Path(model_folder), "cherry", kept, results["best"], classes, sound, dataset.bits)
    for name, grader in kept.items():  # the saved methods must answer as the trained ones do
        saved = load_model(model_folder, name).method
        gaps = [
            saved.examine(path).scores - grader.examine(path).scores for path in photos.photo[:5]
        ]
        # Rounding can move a crop by a pixel, which shifts the better way's scores a little.
        assert np.abs(gaps).max() < (0.2 if name == "better" else 1e-3), f"{name} changed on export"

# %% tags=["remove-cell"]
by_photo = {"name": photos.name[tested], "group": groups[tested], "label": truth, **decided}
report.record(
    **results,
    data={"name": dataset.name, "origin": dataset.origin, "classes": classes, "notes": notes},
    budget=budget,
    seed=seed,
    folds=len(splits),
    learning=learning,
    cost=cost,
    doubtful=doubtful if dataset.origin == "own" else len(doubtful),
    chosen={name: own.idxmax() for name, own in searched.items()},
    photos=by_photo if dataset.origin == "own" else {},
)

# %% [markdown] tags=["book-only"]
# ## Recap
#
# - With few photos, borrow a network and train only a small classifier on it.
# - The settings were chosen inside the training fruit. The design, from the borrowed network to
#   the head, was chosen earlier by cross-validation on the plums, so their score may be a little
#   flattering. A larger DINOv2, larger images, pooled patches and colour features were tried too,
#   and added too little for their cost.
# - Accuracy has a price in time. Which method to use depends on the speed of the belt.
