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
# - **better**: DINOv2 and ConvNeXt, two networks that were trained on everyday photos, describe
#   each photo. A small classifier grades the descriptions.
# - **fast**: the same, on photos of half the size.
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
thorough = False  # give that network 1,000 steps, as the book does, and not 200
sound = ""  # the class without defects, if it is not called good, sound, ok or the like
model_folder = ""  # where to save the trained methods; empty: nowhere

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import pandas as pd

import fruitlib
from fruitlib import report
from fruitlib.cherry import Classifier, PaperClassifier, backbone, needs
from fruitlib.cherry.head import KernelRidge, rbf_kernel
from fruitlib.evaluation import cross_validate
from fruitlib.imaging import resize, with_heat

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
# DINOv2 {cite:p}`oquab2024dinov2` is a *transformer*: it cuts the image into patches of 14×14
# pixels, and lets every patch draw on every other. It gives 384 features for each patch, and 384
# for the whole, which say what sort of thing it shows. ConvNeXt {cite:p}`liu2022convnext` is a CNN,
# whose four stages see ever wider patterns. From each stage's maps we take the mean, the maximum
# and the deviation, which say much about texture.
#
# Both run on ONNX Runtime, with their largest layers in 8-bit arithmetic, which halves their time.

# %% tags=["book-only", "remove-input"]
report.source(backbone.describe)

# %% [markdown]
# ## Training
#
# The classifier, or *head*, is a *kernel ridge regression*. Each training photo votes on a new one,
# and counts for more the more alike they are. The votes are fitted to give the least squared error,
# with a *penalty* on large ones.
#
# The penalty, and the *mix*, or how much ConvNeXt counts beside DINOv2, are chosen on *inner
# folds*: the training fruit is split again, and each part is scored by what the others taught. The
# same folds set how sure the scores are, and give the *validation score* by which the best method
# is chosen.

# %% tags=["book-only", "remove-input"]
report.source(rbf_kernel, KernelRidge.fit, Classifier._fit)

# %% [markdown] tags=["book-only"]
# The paper's network has no setting to choose, and is slow to train. So it gets no inner folds, and
# stands beside the others without being a candidate.

# %%
size, cv = {"quick": (112, 3), "full": (224, 5)}[budget]
steps = steps or (1000 if thorough else {"quick": 20, "full": 200}[budget])
shared = {"sound": sound, "random_state": seed}
methods = {
    "better": Classifier(size, cv=cv, **shared),
    "fast": Classifier(size, fast=True, cv=cv, **shared),
    "paper": PaperClassifier(steps, **shared),
}

# %% [markdown] tags=["book-only"]
# Now the *outer folds*, which give the test scores. Each trains a method afresh, and tests it on
# the fruit left over. The models that are kept learn from every photo, unless the data set has a
# test split. A frozen network describes each photo only once, for all folds.

# %%
splits = samples.splits(folds or {"quick": 2, "full": 5}[budget], seed)
comparison = cross_validate(methods, samples, splits, seed, model_folder)

# %% tags=["hide-input", "recorded"]
_, ax = plt.subplots(figsize=(8, 2.6))
results["chosen"] = {}
for name, marker in {"better": "o-", "fast": "s--"}.items():
    search = pd.DataFrame(comparison.models[name].search_, columns=["mix", "penalty", "score"])
    results["chosen"][name] = search.set_index(["mix", "penalty"]).score.idxmax()
    for mix, tried in search.groupby("mix"):
        ax.semilogx(tried.penalty, tried.score, marker, markersize=4, label=f"{name}, mix {mix}")
ax.minorticks_off()
ax.set_xticks(tried.penalty, tried.penalty)
ax.set(xlabel="penalty", ylabel="score on inner folds")
plt.gcf().legend(loc="outside right center")
mix, penalty = results["chosen"]["better"]
report.show(
    "The search for the model that is kept.",
    f"The better way chose a mix of {mix:g} and a penalty of {penalty:g}. Each outer fold made "
    "a search of its own.",
)

# %% [markdown]
# ## Where the better way sees damage
#
# A heat map shows where a photo is least like the sound fruit or, if no class is known to be sound,
# the other classes. It is brighter the surer the grade. It helps to find a defect, and is not what
# the grade rests on.

# %% tags=["hide-input"]
examples, shown = samples.table.drop_duplicates("label", keep="last")[:8], []
for row in examples.index:
    photo = samples.picture(row)
    heat = comparison.models["better"].method_.examine(samples.X[row]).heat()
    shown.append(with_heat(photo, resize(heat.astype("f4"), *photo.shape[1::-1])))
report.gallery(shown, list(examples.label), credit=dataset.credit)

# %% [markdown] tags=["answer"]
# ## The result
#
# *Balanced accuracy* is the mean, over the classes, of the share of photos graded correctly.
# Brackets hold 95% intervals, found by resampling whole fruit.

# %% tags=["recorded"]
results |= report.answer(comparison, rivals=["paper"])
report.say(
    f"{report.protocol(comparison, budget)} The paper's network took {steps:,} of its 3,000 steps"
    + (", which is too few to judge it by. “-p steps 3000” gives it all." if steps < 1000 else ".")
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
# On these photos the best method was least sure of the true class.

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
# - The settings were chosen inside the training fruit. The design, from the borrowed networks to
#   the head, was chosen on inner folds of the plums and of a set of coffee beans, so the plums'
#   score may be a little flattering. Larger networks, crops of the fruit, altered copies and other
#   heads were tried too, and added too little for their cost.
# - Accuracy has a price in time. Which method to use depends on the speed of the belt.
