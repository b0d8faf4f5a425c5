# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The pear experiment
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
import numpy as np
from matplotlib import colormaps

import fruitlib
from fruitlib import report
from fruitlib.errors import InputError, UsageError
from fruitlib.evaluation import cross_validate
from fruitlib.pear import Classifier, PaperClassifier, needs

report.start_page()
BACKGROUNDS = {"auto": None, "yes": True, "no": False}
if background not in BACKGROUNDS:
    raise UsageError(f"The parameter background is auto, yes or no, not '{background}'.")

# %% [markdown]
# ## The scans

# %% tags=["banner"]
dataset = fruitlib.data.load(data, budget, seed, cubes=True)
report.banner(dataset)

# %%
samples = needs.samples(dataset, background=BACKGROUNDS[background])  # each fruit, cut out
results = report.overview(samples)
if fruitlib.data.sound_class(samples.classes, sound) is None:
    report.say("No class is known to be sound. Name one with -p sound NAME to sharpen the maps.")

# %% [markdown]
# ## Training
#
# The basis, its three components, the bruise filter, the four bands and every grid search are
# fitted anew on each fold's training fruit. That fruit is then split again into *inner
# folds*, which give each method its *validation score*. That alone chooses the best.

# %%
usual_folds, cv, size = {"quick": (3, 2, 64), "full": (5, 3, 128)}[budget]
shared = {"background": samples.X[0].background, "sound": sound, "random_state": seed, "cv": cv}
methods = {
    "better": Classifier(**shared),
    "four_bands": Classifier(n_bands=4, **shared),
    "spectrum": Classifier("spectrum", **shared),
    **{model: PaperClassifier(model, size, **shared) for model in ("svm", "knn", "resnet")},
}

# %% tags=["book-only", "remove-input"]
report.source(Classifier._fit_fruit, PaperClassifier._fit_fruit)

# %% [markdown] tags=["book-only"]
# The fruit of one scan share its light, so the *outer folds*, which give the test scores, keep them
# together with their whole group.

# %%
splits = samples.splits(folds or usual_folds, seed)
comparison = cross_validate(methods, samples, splits, seed, model_folder)

# %% [markdown] tags=["answer"]
# ## The result
#
# *Balanced accuracy* is the mean, over the classes, of the share of fruit graded correctly.
# Brackets hold 95% intervals, found by resampling whole groups.

# %% tags=["recorded"]
results |= report.answer(comparison, rivals=["resnet", "svm", "knn"])
report.say(report.protocol(comparison, budget))

# %% tags=["hide-input", "recorded"]
few = comparison.models["four_bands"].method_
results["four_bands"] = np.take(few.bands.centres, few.describer.bands)
listed = ", ".join(f"{band:.0f}" for band in results["four_bands"])
report.say(f"The four bands are {listed}{' nm' if few.bands.in_nm else ' (band numbers)'}.")
if results["best"] == "spectrum":
    report.say(
        "If the classes were scanned on different days or under different settings, the whole "
        "spectrum may have learnt that, and not the fruit.",
        "Take care.",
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
# Each row is a true class, and counts the grades that its test fruit were given.

# %% tags=["recorded"]
rival = next(name for name in comparison.ranked if name in ("resnet", "svm", "knn"))
results |= report.confusion(comparison, list(dict.fromkeys([comparison.best, "better", rival])))

# %% [markdown]
# These are the fruit whose true class the best method scored lowest, shown in false colour. Beside
# each is the saved model's map of its suspect patches: black is like sound skin, and yellow far
# from it. A rim can glow where the light grazes it.

# %% tags=["hide-input"]
bruise_map, pairs = comparison.models["better"].method_.describer, {}
for row, caption in report.least_sure(comparison, comparison.best, 4).items():
    heat = colormaps["magma"](bruise_map.inspect(samples.X[row].fruit)[0] / 10, bytes=True)
    pairs[caption] = np.hstack([samples.picture(row), heat[..., :3]])
report.gallery(list(pairs.values()), list(pairs), width=340)

# %% [markdown]
# ## Labels that look wrong
#
# A label is doubted where the best method makes it more likely wrong than right.

# %% tags=["recorded"]
results |= report.doubtful_labels(comparison)

# %% [markdown]
# ## Would more fruit help?
#
# The best of our three methods is trained again on a quarter and on a half of the groups, and
# tested as before. With very few groups, the quarter and the half can be the same.

# %% tags=["recorded"]
ours = next(name for name in comparison.ranked if isinstance(methods[name], Classifier))
results |= report.learning_curves(comparison, [ours], "fruit")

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

# %% tags=["hide-input", "recorded"]
try:
    results |= report.costs(comparison, [dataset.table.path[0]])
except InputError as error:  # its references may be named in a table alone
    report.say(f"New scans need references beside them, which the first of these lacks. {error}")

# %% tags=["remove-cell"]
report.record(**results, budget=budget, seed=seed)

# %% [markdown] tags=["book-only"]
# ## Recap
#
# - Everything that learns, even PCA, learns inside the training fruit.
# - The intervals here resample whole trays, since the pears of one tray share their light.
# - Four well-chosen bands can be tested before anyone builds the camera.
