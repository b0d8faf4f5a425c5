# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The walnut experiment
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
from functools import partial

import numpy as np
import pandas as pd

import fruitlib
from fruitlib import report
from fruitlib.data import draw_outlines, outline_kinds
from fruitlib.evaluation import cross_validate
from fruitlib.imaging import mark
from fruitlib.walnut import Classifier, PaperClassifier, needs
from fruitlib.walnut.estimators import NutClassifier
from fruitlib.walnut.training import Parts
from fruitlib.walnut.views import METHODS, read_nut

report.start_page()

# %% [markdown]
# ## The photos

# %% tags=["banner"]
dataset = fruitlib.data.load(data, budget, seed)
report.banner(dataset)

# %%
samples = needs.samples(dataset)  # the photos that show a nut, with their labels and any outlines
results = report.overview(samples)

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
trees, pixels, cv, usual_folds = {"quick": (20, 16_000, 2, 3), "full": (80, 48_000, 3, 5)}[budget]
shared = {"cv": cv, "sound": sound, "random_state": seed}
methods = {
    "better": Classifier(locator_trees=trees, n_parts=pixels, **shared),
    "paper": PaperClassifier(**shared),
}

# %% [markdown] tags=["book-only"]
# Both are scikit-learn estimators, and they share their `fit`.

# %% tags=["book-only", "remove-input"]
report.source(NutClassifier.fit)

# %% [markdown] tags=["book-only"]
# Each method cuts a nut into *parts*: the paper into dark regions, the better way into pixels. A
# nut has thousands of sound pixels and few defective ones. So the locator gets a sample from each
# photo, a quarter of it defective. The better way takes most of its pixels under slightly altered
# light, so that it learns to ignore exposure.

# %% tags=["book-only", "remove-input"]
report.source(Parts._sample, NutClassifier._locate)

# %% [markdown] tags=["book-only"]
# Now the *outer folds*, which give the test scores. Each trains a method from nothing, and tests it
# on the fruit left over. The models that are kept learn from every photo, unless the data set has a
# test split.

# %%
splits = samples.splits(folds or usual_folds, seed)
comparison = cross_validate(methods, samples, splits, seed, model_folder)

# %% [markdown] tags=["answer"]
# ## The result
#
# *Balanced accuracy* is the mean, over the classes, of the share of photos graded correctly.
# Brackets hold 95% intervals, found by resampling whole fruit.

# %% tags=["recorded"]
results |= report.answer(comparison, rivals=["paper"])
outlined = "outlines" in samples.extras
report.say(
    report.protocol(comparison, budget)
    + (" The validation score is the mean of balanced accuracy and Dice score." if outlined else "")
)

# %% tags=["hide-input", "recorded"]
tested, outcomes, results["dice"] = comparison.tested, comparison.outcomes, {}
defective = tested.label != comparison.models["better"].sound_
drawn = outcomes["better"].reindex(columns=["dice"]).dice.notna() & defective
if drawn.any():
    each = {name: outcomes[name].dice for name in ("paper", "better")}
    each |= {
        "thresholds alone": outcomes["paper"].suspect,
        "the whole nut": outcomes["better"].whole,
    }
    boot = report.Bootstrap(tested.group, seed=seed)
    draws = {name: boot.mean(scores, drawn) for name, scores in each.items()}
    overlap = {name: report.Estimate.of(values) for name, values in draws.items()}
    dice_gain = report.Estimate.of(draws["better"] - draws["paper"])
    results["dice"] = {**overlap, "gain": dice_gain, "photos": drawn.sum()}
    report.dots(
        {"": overlap}, "mean Dice score (0: no overlap with the outlines, 1: exact)"
    ).set_xlim(0, 1)
    report.show(
        f"How well the defects are drawn, on the {drawn.sum()} test photos that have some.",
        f"The better way scores {overlap['better']:.2f} and the paper's method "
        f"{overlap['paper']:.2f}; the paired difference is {dice_gain:.2f}. Calling the whole nut "
        f"defective scores {overlap['the whole nut']:.2f}. “Thresholds alone” is the paper's mask "
        "before its SVM discards any region; the two are equal where validation found it best to "
        "keep them all. The Dice score of two masks is twice their overlap over their total area.",
    )

# %% [markdown]
# ## Passing and rejecting
#
# A line must pass or reject each fruit, and one mistake can be traded for the other.

# %% tags=["recorded"]
results |= report.decisions(comparison)

# %% [markdown]
# ## Where the methods go wrong
#
# Each row is a true class, and counts the grades that its test photos were given.

# %% tags=["recorded"]
results |= report.confusion(comparison)

# %% [markdown]
# Below are the photos on which each method was least sure of the true class, even if its grade was
# right. Blue marks what the method took for a defect, and yellow is the given outline, if there is
# one.


# %% tags=["hide-input"]
def draw(name: str, row: int) -> np.ndarray:
    image, nut = read_nut(samples.X[row])
    view, annotation = METHODS[name](image, nut), samples.table.annotation[row]
    parts = view.suspects
    if outlined:
        parts = np.isin(range(len(parts)), outcomes[name].defects[row])
    truth = draw_outlines(annotation, outline_kinds([annotation]), nut.shape)
    marked = mark(image, view.paint(parts), truth)
    (top, left), (bottom, right) = np.percentile(np.argwhere(nut), [0, 100], axis=0).astype(int)
    return marked[max(top - 9, 0) : bottom + 9, max(left - 9, 0) : right + 9]


gallery = partial(report.gallery, credit=dataset.credit)
for name in methods:
    captions = report.least_sure(comparison, name, 4)
    report.say("", name)
    gallery([draw(name, row) for row in captions], list(captions.values()))

# %% tags=["hide-input"]
if drawn.any():
    ranked = outcomes["better"].dice[drawn].sort_values().index
    rows = ranked[np.linspace(0, len(ranked) - 1, 4).astype(int)]
    report.say("Four photos, from the better way's worst to its best.", "Drawing the defects.")
    pairs = [np.hstack([draw(name, row) for name in outcomes]) for row in rows]
    dice = pd.DataFrame({name: found.dice for name, found in outcomes.items()})
    captions = ["; ".join(f"{n}: Dice {d:.2f}" for n, d in dice.loc[row].items()) for row in rows]
    gallery(pairs, captions, width=340)
    results["photos"] |= {f"{name} dice": dice[name].where(drawn) for name in dice}

# %% [markdown]
# ## Labels that look wrong
#
# A label is doubted where the best method makes it more likely wrong than right.

# %% tags=["recorded"]
results |= report.doubtful_labels(comparison)

# %% [markdown]
# ## Would more photos help?
#
# Each method is trained again on a quarter and on a half of the fruit, and tested as before. Every
# class keeps at least two fruit where it can, so a small set shrinks by less.

# %% tags=["recorded"]
results |= report.learning_curves(comparison, ["better", "paper"], "photos")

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

# %% tags=["recorded"]
results |= report.costs(comparison, samples.X[:8])

# %% tags=["remove-cell"]
report.record(**results, budget=budget, seed=seed)

# %% [markdown] tags=["book-only"]
# ## Recap
#
# - Every choice in this notebook was made inside the training fruit. The method's fixed settings
#   were [designed earlier](06_better_way.ipynb), partly on the public sets.
# - Both methods met the same folds, so their difference has an interval of its own. If that
#   interval holds zero, these photos cannot say which method is better.
# - Grading a photo and drawing its defects are different jobs, with different scores.
