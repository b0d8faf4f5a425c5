# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Training, and what it depends on
#
# We train the network as the paper does. Then we change one thing at a time, to learn which of the
# paper's choices matter.
#
# **Aims:** read a training curve; recognise overfitting; compare runs that differ in one thing.
# This tests C3 to C6. **Time:** 35 minutes.

# %% tags=["parameters"]
budget = "quick"  # quick or full
seed = 0
real = False  # also try the controls on the public plums

# %% tags=["hide-input"]
from time import perf_counter

import cv2
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from skimage.feature import local_binary_pattern
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fruitbook import effect, figure_beside, quote
from fruitbook.cherry import replica
from fruitlib import report
from fruitlib.cherry.network import fit, train
from fruitlib.cherry.photos import read_prepared
from fruitlib.data import Dataset, evaluation_folds, load
from fruitlib.pretrained.backend import apply, keras
from fruitlib.simulate.cherry import CLASSES

report.start_page()
split = replica.cherries(budget, seed)
plums = [load("plum")] if real else []
report.banner(split.data, *plums)

# %% [markdown]
# ## Learning is going downhill
#
# The *loss* of an image is $-\log$ of the score that the network gives its true class. It is 0 for
# a sure, right answer, and $\log 6 = 1.79$ for an even guess.
#
# One *step* takes a *batch* of 50 images. It computes how their mean loss would change with each
# weight, the *gradient*, and moves every weight a little the other way. *Adam* is a rule for the
# size of each move, which is at most about the *learning rate*, 0.001.

# %% tags=["remove-input"]
report.source(fit)

# %% [markdown]
# Half of the cherries train the network. From the other half we take equally many test images of
# each class. We watch the test score, but choose nothing by it.

# %% tags=["remove-input"]
report.source(replica.trained)

# %%
network, curves = replica.trained(split, budget, seed)

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2)
left.plot(curves.loss, ".-", color="black")
left.axhline(np.log(6), color="grey", linestyle=":")
left.set(xlabel="step", ylabel="mean loss of 100 steps", ylim=(0, 1.9))
right.plot(curves.training, ".-", label="training fruit")
right.plot(curves.test, "s--", markersize=3, label="test fruit")
right.axhline(1 / 6, color="grey", linestyle=":")
right.set(xlabel="step", ylabel="balanced accuracy", ylim=(0, 1.02))
plt.gcf().legend(loc="outside upper right", ncols=2)
report.show(
    f"Training for {curves.index[-1]:,} steps; the paper takes 3,000. Dotted lines mark guessing.",
    f"At the end the network scores {curves.training.iloc[-1]:.2f} on fruit that it learnt from "
    "and "
    f"{curves.test.iloc[-1]:.2f} on new fruit. A gap between the two is called overfitting.",
)

# %% [markdown]
# ## What the filters became
#
# Nobody told the filters what to look for. These are the most active maps of each convolution.

# %%
layers = [network.get_layer(f"conv{number}").output for number in (1, 2, 3)]
image = split.X[split.test[split.y[split.test] == CLASSES.index("rot")][0]]
shown = []
for maps in keras.Model(network.input, layers)(image[None].astype("float32")):
    maps = np.asarray(maps)[0].transpose(2, 0, 1)
    shown += [image, *maps[np.argsort(-maps.max(axis=(1, 2)))[:6]]]

# %% tags=["hide-input"]
report.pictures(shown, [f"conv{n}" * (column == 0) for n in (1, 2, 3) for column in range(7)], 7)
report.show(
    "Learnt feature maps of a view labelled rot. White is a strong match.",
    "Early maps follow colours and edges. Later ones are coarser, and answer to fewer things.",
)

# %% [markdown]
# ## The rival: hand-made features
#
# The paper says that its network beats earlier image processing, but compares with scores that
# others got on other photos. We build that rival and give it the same photos, but larger than
# 64×64, as such methods do not need them shrunk.
#
# It measures the fruit's colours. It counts *local binary patterns*, the ways in which a pixel's
# neighbours are darker or lighter than it. It takes *Hu's moments*, which describe an outline. A
# [support vector machine](../walnut/05_classifiers.ipynb) (SVM) grades the measurements.


# %%
def measure(image: np.ndarray) -> np.ndarray:
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2LAB)  # lightness, green to red, blue to yellow
    contrast = cv2.convertScaleAbs(np.linalg.norm(lab - np.median(lab[0], axis=0), axis=2))
    mask = cv2.threshold(contrast, 0, 1, cv2.THRESH_OTSU)[1]
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((5, 5)))  # drops the stem
    inside = mask > 0 if mask.any() else mask == 0
    colours = np.percentile(lab[inside], [0, 1, 5, 25, 50, 75, 95, 99, 100], axis=0)
    texture = np.bincount(
        local_binary_pattern(lab[..., 0], 8, 1, "uniform")[inside].astype(int), minlength=10
    )
    outline = np.cbrt(cv2.HuMoments(cv2.moments(mask))[:4, 0])  # unchanged by turning and scaling
    return np.hstack([(colours - colours[4]).ravel(), colours[4], texture / inside.sum(), outline])


# %% [markdown]
# ## Five controls
#
# A *control* is a run that differs from the base run in one thing. The paper blames half of its
# errors on wrong labels, so one control gives a tenth of the training photos another class at
# random.
#
# The controls train for {glue:text}`steps` steps, and so does the base run that they are set
# against.

# %%
steps, larger = {"quick": (100, 96), "full": (1000, 128)}[budget]
LARGER, HAND = f"{larger}×{larger} input", "hand-made features"
CONTROLS = {
    "base run": {},
    "no dropout": {"dropout": 0},
    LARGER: {},
    HAND: {},
    "no augmentation": {"vary": False},
    "10% wrong labels": {},
}
quote(steps=steps)


# %%
def grade_all(name: str, X: np.ndarray, y: np.ndarray, learn: np.ndarray, steps: int) -> np.ndarray:
    """Train one control on some rows, and grade every row."""
    if name == HAND:
        svm = make_pipeline(StandardScaler(), SVC(C=3, class_weight="balanced"))
        return svm.fit(X[learn], y[learn]).predict(X)
    taught, rng = y[learn], np.random.default_rng(seed)
    if "wrong" in name:
        taught = (taught + (rng.random(len(learn)) < 0.1) * rng.integers(1, 6, len(learn))) % 6
    return apply(train(X[learn], taught, 6, steps, seed, **CONTROLS[name]), X, 128).argmax(axis=1)


# %% tags=["hide-input"]
def compare(data: Dataset, folds: list, names: list[str], steps: int) -> dict:
    """Bootstrap draws of each control's scores, on training fruit and on new fruit."""
    y, boot = pd.factorize(data.table.label, sort=True)[0], report.Bootstrap(data.table.group)
    small, large = (read_prepared(data.table.path, side) for side in (64, larger))
    inputs = {LARGER: large, HAND: np.array([measure(image) for image in large])}
    found = {"boot": boot, "training": {}, "test": {}, "seconds": {}}
    for name in names:
        truth, decided = np.full((2, len(y)), -1), np.zeros((2, len(y)), int)
        start = perf_counter()
        for fold in folds:
            graded = grade_all(name, inputs.get(name, small), y, fold[0], steps)
            for side, rows in enumerate(fold):
                truth[side, rows], decided[side, rows] = y[rows], graded[rows]
        found["seconds"][name] = perf_counter() - start
        for side, part in enumerate(("training", "test")):
            found[part][name] = boot.mean_recall(truth[side], decided[side], range(6))
    return found


def draw(found: dict, subject: str) -> None:
    estimates = {
        f"{part} fruit": {name: report.Estimate.of(draws) for name, draws in found[part].items()}
        for part in ("training", "test")
    }
    ax = report.dots(estimates, "balanced accuracy")
    ax.axvline(1 / 6, color="grey", linestyle=":")
    ax.set_xlim(0, 1.02)
    (_, base), *controls = found["test"].items()
    changes = [f"{name} {report.Estimate.of(draws - base):+.2f}" for name, draws in controls]
    report.show(
        f"{subject} The dotted line marks guessing.",
        f"Paired changes in the test score, from the base run: {'; '.join(changes)}.",
    )


# %%
simulated = compare(split.data, [(split.train, split.unseen)], list(CONTROLS), steps)
draw(simulated, f"The controls on simulated cherries, after {steps:,} steps with one seed.")
quote(base=simulated["test"]["base run"][0], long=curves.test[steps])

# %% [markdown]
# The gap between each pair of marks is that run's overfitting. Without augmentation the network
# meets the same images again and again. It learns partly by heart, so its training score runs
# further ahead. But it also learns faster, and in a run this short it can win on new fruit too.
#
# These runs stop while the curve is still climbing, so they show how *fast* each variant learns as
# much as how well. In the quick edition they stop so early that the networks are little better than
# a guess, and the hand-made features win easily. The [verdicts](verdicts.ipynb) use the full
# edition.
#
# The intervals allow for the luck of the test fruit, but not for the luck of training. The base run
# differs from the first {glue:text}`steps` steps of the long run above only in its random
# augmentations. Yet it scores {glue:text}`base` on the test fruit, where the long run then scored
# {glue:text}`long` on a sample of their views.

# %% [markdown] tags=["real-only"]
# ## The same on real plums
#
# The controls behind the paper's claims are repeated on the plums' five folds, for 500 steps each.

# %% tags=["real-only"]
tried = [(split.data, simulated)]
for data in plums:
    tried.append((data, compare(data, evaluation_folds(data.table), list(CONTROLS)[:4], 500)))
    draw(tried[-1][1], "The controls on real plums, with one seed.")

# %% tags=["remove-cell"]
effects, scores = [], {}
for data, found in tried:
    test, gap = found["test"], {n: found["training"][n] - found["test"][n] for n in found["test"]}
    checks = {
        ("C4", "size"): test["base run"] - test[LARGER] + 0.03,
        ("C5", "gap"): gap["no dropout"] - gap["base run"],
        ("C6", "features"): test["base run"] - test[HAND],
    }
    effects += [effect(*key, data, found["boot"], draws) for key, draws in checks.items()]
    scores[data.name] = {name: report.Estimate.of(draws) for name, draws in test.items()}
seconds = simulated["seconds"]
ours = {
    ("C3", "training"): f"{curves.training.loc[:2300].iloc[-1]:.1%}",
    ("C5", "time"): f"{seconds['base run'] / seconds['no dropout']:.1f}",
    ("C6", "features"): f"{scores[split.data.name][HAND]:.1%}",
}
figures = [figure_beside(*key, split.data, text) for key, text in ours.items()]
report.record(
    effects=effects, figures=figures, controls=scores, curves=curves.reset_index().to_dict("list")
)

# %% [markdown]
# ## Recap
#
# - Training accuracy, which the paper plots, says how well the network remembers. Only new fruit
#   says how well it grades.
# - A claim that a choice "costs nothing" needs the run without that choice. The paper has none.
# - Compare methods on the same photos, with the same effort, and by their paired difference.
