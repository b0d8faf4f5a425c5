# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The cherry experiment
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
steps = 0  # of the paper's network; 0: by the budget
sound = ""  # the class without defects, if it is not called good, sound, ok or the like
model_folder = ""  # where to save the trained methods; empty: nowhere

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

import fruitlib
from fruitlib import report
from fruitlib.cherry import Classifier, PaperClassifier, looks, needs
from fruitlib.cherry.head import fit_heads, rbf_kernel
from fruitlib.cherry.photos import prepare
from fruitlib.evaluation import cross_validate
from fruitlib.pretrained import mobilenet

report.start_page()

# %% [markdown]
# ## The photos

# %% tags=["banner"]
dataset = fruitlib.data.load(data, budget, seed)
report.banner(dataset)

# %%
samples = needs.samples(dataset)  # the photos that are not blank, with their labels
results = report.overview(samples)

# %% [markdown] tags=["book-only"]
# ## Pretrained networks
#
# A few hundred photos cannot teach a network what edges, gloss and decay look like. Networks that
# have seen millions of photos already know. We keep such a *pretrained* network *frozen*, with its
# weights unchanged, and take its last layer's values as features.
#
# MobileNetV3 {cite:p}`howard2019mobilenet` is a CNN built for phones. DINOv2
# {cite:p}`oquab2024dinov2` is a *transformer*: it cuts the image into patches of 14×14 pixels, and
# lets every patch draw on every other. It gives 384 features for each patch, and 384 for the
# whole.

# %% tags=["book-only", "remove-input"]
report.source(mobilenet.pooled_features)

# %% [markdown] tags=["book-only"]
# The background tells nothing about the fruit, and uses up pixels. The patches can find the fruit
# for us: the direction in which their features differ most, their first *principal component*,
# nearly always runs from background to fruit.

# %% tags=["book-only", "remove-input"]
report.source(looks.standing_out, looks.look)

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
report.source(rbf_kernel, fit_heads, Classifier._fit)

# %% [markdown] tags=["book-only"]
# The paper's network has no setting to choose, and is slow to train. So it gets a second and a
# third inner fold only while it is ahead. The quick budget stops it when it has barely begun to
# learn, so its score there says little about the method.

# %%
quick = budget == "quick"
size, zooms = (98, (0.9, 0.7)) if quick else (224, (0.9, 0.9, 0.9, 0.9, 0.7, 0.7))
usual = {"quick": 20 if dataset.origin == "simulated" else 100, "full": 1000}[budget]
steps, cv = steps or usual, 3 if quick else 5
shared = {"sound": sound, "random_state": seed}
methods = {
    "better": Classifier("dinov2", size, zooms, cv=cv, **shared),
    "fast": Classifier("mobilenet", size, cv=cv, **shared),
    "paper": PaperClassifier(steps, **shared),
}

# %% [markdown] tags=["book-only"]
# Now the *outer folds*, which give the test scores. Each trains a method afresh, and tests it on
# the fruit left over. The models that are kept learn from every photo, unless the data set has a
# test split. A frozen network describes each photo only once, for all folds.

# %%
splits = samples.splits(folds or (2 if quick else 5), seed)
comparison = cross_validate(methods, samples, splits, seed, model_folder)

# %% tags=["hide-input", "recorded"]
_, ax = plt.subplots(figsize=(8, 2.6))
results["chosen"] = {}
for name, marker in {"better": "o-", "fast": "s--"}.items():
    search = pd.DataFrame(comparison.models[name].search_, columns=["looks", "penalty", "score"])
    results["chosen"][name] = search.set_index(["looks", "penalty"]).score.idxmax()
    for used, tried in search.groupby("looks", sort=False):
        ax.semilogx(tried.penalty, tried.score, marker, markersize=4, label=f"{name}: {used}")
ax.set(xlabel="penalty", ylabel="balanced accuracy on inner folds")
plt.gcf().legend(loc="outside right center")
used, penalty = results["chosen"]["better"]
report.show(
    "The search for the model that is kept.",
    f"The better way chose “{used}” and a penalty of {penalty:g}. Each outer fold made a search "
    "of its own.",
)

# %% [markdown]
# ## What the better way looks at

# %% tags=["hide-input"]
shown = []
for row in samples.table.drop_duplicates("label").index[:3]:
    photo = samples.picture(row)
    patches = comparison.models["better"].method_.run(prepare(photo, size)[None].astype("f4"))[
        0, 1:
    ]
    near = looks.crops(photo, looks.locate(patches), size, zooms)
    shown += [prepare(photo, size), looks.standing_out(patches), *near]
titles = ["whole photo", "stands out", *(f"crop, {zoom:.0%}" for zoom in zooms)]
report.pictures(shown, titles, len(titles))
report.show(
    "The fruit is found, cropped, and turned a different way for each look.",
    "Each look gives slightly different features. Their mean is steadier than any one."
    + (f" Photos: {dataset.credit}." if dataset.credit else ""),
)

# %% [markdown] tags=["answer"]
# ## The result
#
# *Balanced accuracy* is the mean, over the classes, of the share of photos graded correctly.
# Brackets hold 95% intervals, found by resampling whole fruit.

# %% tags=["recorded"]
results |= report.answer(comparison, rivals=["paper"])
report.say(f"{report.protocol(comparison, budget)} The paper's network took {steps:,} steps.")

# %% tags=["hide-input", "recorded"]
tested, sound = comparison.tested, comparison.models["better"].sound_
if len(samples.classes) > 2 and sound in set(tested.label):
    boot = report.Bootstrap(tested.group, seed=seed)
    either = {
        name: report.balanced_accuracy(boot, tested.label == sound, found.predicted == sound)
        for name, found in comparison.outcomes.items()
    }
    report.table(pd.Series(either).to_frame(f"balanced accuracy, {sound} against the rest"))

# %% [markdown]
# ## Where the methods go wrong
#
# Each row is a true class, and counts the grades that its test photos were given.

# %% tags=["recorded"]
results |= report.confusion(comparison)

# %% [markdown]
# On these photos the best method was least sure of the true class. Look for defects at the very
# rim, which the crops cut off.

# %%
report.mistakes(comparison)

# %% [markdown]
# ## Labels that look wrong
#
# A label is doubted where the best method makes it more likely wrong than right.

# %% tags=["recorded"]
results |= report.doubtful_labels(comparison)

# %% [markdown]
# ## Would more photos help?
#
# “better” and “fast” are trained again on a quarter and on a half of the fruit, and tested as
# before. Every class keeps at least two fruit where it can, so a small set shrinks by less. The
# paper's network is too slow to train so often.

# %% tags=["recorded"]
results |= report.learning_curves(comparison, ["better", "fast"], "photos")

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

# %% tags=["recorded"]
results |= report.costs(comparison, samples.X[:4])

# %% tags=["remove-cell"]
report.record(**results, budget=budget, seed=seed)

# %% [markdown] tags=["book-only"]
# ## Recap
#
# - With few photos, borrow a network and train only a small classifier on it.
# - The settings were chosen inside the training fruit. The design, from the borrowed network to
#   the head, was chosen earlier by cross-validation on the plums, so their score may be a little
#   flattering. A larger DINOv2, larger images, pooled patches and colour features were tried too,
#   and added too little for their cost.
# - Accuracy has a price in time. Which method to use depends on the speed of the belt.
