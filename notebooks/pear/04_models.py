# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Three classifiers
#
# The paper gives its feature images to a support vector machine (SVM), to k nearest neighbours
# (k-NN), and to ResNet50, a deep network that was first trained on everyday photos. The network
# wins, with 93.75% against 85.42% for k-NN and 83.33% for the SVM {cite:p}`wangpear`.
#
# **Aims:** run a grid search without touching the test pears; reuse a pretrained network, frozen
# and then fine-tuned; read confusion matrices with intervals. This tests P3 to P5. **Time:** 40
# minutes.

# %% tags=["parameters"]
budget = "quick"  # quick or full
seed = 0

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import binomtest

from fruitbook import effect, figure_beside, quote
from fruitlib import report
from fruitlib.data import grouped_folds, load
from fruitlib.pear import network
from fruitlib.pear.crops import gather, read_crops
from fruitlib.pear.searches import search_knn, search_svm
from fruitlib.pear.stack import Stack, enlarged, flat, with_flips
from fruitlib.pretrained import resnet
from fruitlib.pretrained.backend import apply, keras
from fruitlib.pretrained.weights import read_weights
from fruitlib.simulate.pear import STAGES, trays

report.start_page()
read_weights("resnet50")  # without them, stop now
pears = load("simulated-pear", budget, seed, cubes=True)
report.banner(pears)
folds, size, epochs = {"quick": (2, 96, 2), "full": (5, 224, 4)}[budget]
quote(folds=folds, size=size, epochs=epochs)

# %% [markdown]
# ## The images, and an honest split
#
# The basis and its three components come from the pilot pears of the last chapter. As in the
# paper, we double the images by flipping them. Unlike the paper, we split by tray, into
# {glue:text}`folds` folds, so that no pear and no flipped copy is both learnt and tested.

# %%
pilot, lot = gather(*trays(18, seed + 1000)), read_crops(pears)
stack = Stack.fit(pilot.fruit, pilot.table.label.to_numpy())
images = with_flips(np.array([stack.image(one) for one in lot.fruit]), seed)

# %%
CLASSES, count = list(STAGES), len(lot.fruit)
y, groups = np.tile(lot.table.label.map(CLASSES.index), 2), np.tile(lot.table.group, 2)
splits = [(learn, test[test < count]) for learn, test in grouped_folds(y, groups, folds, seed)]

# %% [markdown]
# ## Two classifiers that compare pixels
#
# Both see an image as a row of 64×64×3 numbers, and judge it by its distance from the training
# images. k-NN lets the k nearest vote, either equally (*uniform weights*) or with more say for the
# nearer (*distance weights*). Its distance is the straight line (*Euclidean*) or the sum of the
# absolute differences (*Manhattan*). The SVM weighs the training images by a bell curve of
# distance, and its setting C says how hard it tries to fit every one.
#
# A *grid search* tries each setting on *inner folds*: the training trays are split again, and each
# part is scored by what the others taught.

# %%
X, decided, fitted, grids = flat(images), {}, {}, {}
for name, search in {"SVM": search_svm, "k-NN": search_knn}.items():
    decided[name], fitted[name], grids[name] = np.zeros(count, int), [], []
    for learn, test in splits:
        model, scores = search(X[learn], y[learn], grouped_folds(y[learn], groups[learn], 3, seed))
        decided[name][test] = model.fit(X[learn], y[learn]).predict(X[test])
        fitted[name].append(pd.Series(model.predict(X[learn]) == y[learn], learn))
        grids[name].append(scores)

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(8, 2.8))
svm_grid, knn_grid = (pd.concat(grids[name], axis=1).mean(axis=1) for name in grids)
left.plot(svm_grid, ".-", color="black")
for (metric, weights), scores in knn_grid.groupby(level=[0, 1]):
    right.plot(
        scores.droplevel([0, 1]),
        ".-" if weights == "distance" else ".--",
        label=f"{metric}, {weights} weights",
    )
for ax, name, papers in [(left, "C of the SVM", 4), (right, "k of k-NN", 8)]:
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.axvline(papers, color="grey", linestyle=":")
    ax.set_xlabel(name)
left.set_ylabel("accuracy on inner folds")
plt.gcf().legend(loc="outside upper right", ncols=2)
report.show(
    "The two grid searches, averaged over the folds. The dotted lines are the paper's choices.",
    "The best C depends on how the images are scaled, so ours need not match the paper's.",
)

# %% [markdown]
# Distance between pixels is a poor measure here. Two bruises in different places share no pixels,
# so they are further from each other than from a sound pear.
#
# ## A network that has seen other pictures
#
# ResNet50 {cite:p}`he2016resnet` slides small learnt filters over the image, layer after layer, so
# it finds a patch wherever it lies. Its 50 layers are mostly this block, repeated in four
# *stages*. The block adds its input to its output, which lets so deep a network be trained at all.

# %% tags=["remove-input"]
report.source(resnet.bottleneck)

# %% [markdown]
# A few hundred images cannot teach 23 million weights. *Transfer learning* borrows them from a
# network trained on ImageNet, a set of over a million everyday photos. *Frozen*, with its weights
# fixed, it turns each image into 2,048 features. The paper's images are 224 pixels a side, and this
# run's are {glue:text}`size`.

# %%
maps = apply(resnet.trunk(size), enlarged(images, size))  # stages 1 to 3
features = apply(resnet.last_stage(size), maps)

# %% [markdown]
# On top goes the paper's *head*, a small network that turns those features into a class. Dropout
# silences 40% of its units at random while it trains, so that it cannot lean on a few.

# %% tags=["remove-input"]
report.source(network.head)

# %% [markdown]
# We train the head alone first. Then we *fine-tune*: the last stage learns too, gently, for
# {glue:text}`epochs` passes over the images. The paper does not say which layers it tuned, or for
# how long.


# %%
def fine_tune(
    top: keras.Model, maps: np.ndarray, y: np.ndarray, epochs: int, seed: int
) -> keras.Model:
    """Train a head further, together with the last stage, on the frozen trunk's `maps`."""
    model = keras.Sequential(
        [keras.Input(maps.shape[1:]), resnet.last_stage(16 * maps.shape[1]), top]
    )
    steps = epochs * len(y) // 16
    rate = keras.optimizers.schedules.CosineDecay(2e-4, steps)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", jit_compile=False)
    network.fit(model, maps, y, steps, 16, seed)
    return model


# %%
FROZEN, TUNED = "ResNet50, frozen", "ResNet50, fine-tuned"
decided |= {FROZEN: np.zeros(count, int), TUNED: np.zeros(count, int)}
for learn, test in splits:
    top = network.train_head(features[learn], y[learn], len(CLASSES), seed)
    decided[FROZEN][test] = np.argmax(top(features[test]), axis=1)
    tuned = fine_tune(top, maps[learn], y[learn], epochs, seed)
    decided[TUNED][test] = apply(tuned, maps[test]).argmax(axis=1)

# %% [markdown]
# ## P3: who wins

# %%
truth, pear = y[:count], (lot.table.group + lot.table.place.astype(str)).to_numpy()
boot = report.Bootstrap(pear)
accuracy = {name: boot.mean(labels == truth) for name, labels in decided.items()}
lead = accuracy[TUNED] - accuracy["k-NN"]

# %% tags=["hide-input"]
ax = report.dots({"": {name: report.Estimate.of(d) for name, d in accuracy.items()}}, "accuracy")
ax.axvline(1 / 3, color="grey")
ax.set_xlim(0.2, 1)
report.show(
    f"Accuracy on {count} images of {boot.n} pears, with one seed.", "The grey line is chance."
)
low, high = binomtest(45, 48).proportion_ci(method="wilson")
quote(
    lead=report.Estimate.of(lead), tuning=report.Estimate.of(accuracy[TUNED] - accuracy[FROZEN]),
    papers=f"{low:.0%} to {high:.0%}",
)  # fmt: skip

# %% [markdown]
# The fine-tuned network leads k-NN by {glue:text}`lead`. Fine-tuning itself changes the accuracy by
# {glue:text}`tuning`. The quick edition, with fewer pears and smaller images, can hardly tell the
# methods apart, so the verdicts use the full one.
#
# How high the scores are says little, since we chose how faint the bruises would be; a [later
# chapter](06_better_way.ipynb) varies that.
#
# The paper's test set was small. Its 93.75% is 45 of 48 images, with a 95% interval of
# {glue:text}`papers`, and the gap to k-NN is four images.
#
# ## P4: which mistakes

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 4, sharey=True, figsize=(8, 2.4))
for ax, (name, labels) in zip(axes, decided.items(), strict=True):
    counts = np.bincount(3 * truth + labels, minlength=9).reshape(3, 3)
    ax.imshow(counts, cmap="Blues", clim=(0, 1.5 * boot.n))
    for (row, column), n in np.ndenumerate(counts):
        ax.text(column, row, n, ha="center", va="center")
    ax.set(
        title=name,
        xlabel="graded",
        xticks=range(3),
        xticklabels=CLASSES,
        yticks=range(3),
        yticklabels=CLASSES,
    )
axes[0].set_ylabel("truly")
report.show(
    "Confusion matrices: a row for each true class.",
    "The costly mistakes are in the first column, below the top: bruised pears passed as sound.",
)

# %%
kept = {name: boot.mean(labels == 0, truth == 0) for name, labels in decided.items()}
missed = {name: boot.mean(labels == 0, truth > 0) for name, labels in decided.items()}

# %% tags=["hide-input"]
shares = {"sound pears recognised": kept, "bruised pears called sound": missed}
report.table({n: {k: report.Estimate.of(v[n]) for k, v in shares.items()} for n in decided})

# %% [markdown]
# ## P5: overfitting
#
# A model *overfits* when it does much better on its training images than on new ones.

# %%
training = {}
for name, runs in fitted.items():
    right = pd.concat(runs)
    training[name] = boot.mean(right.groupby(right.index % count).mean())

# %% tags=["hide-input"]
report.table(
    {
        n: {"training": report.Estimate.of(training[n]), "test": report.Estimate.of(accuracy[n])}
        for n in training
    }
)

# %% tags=["remove-cell"]
rivals = ["SVM", "k-NN"]
checks = {
    ("P3", "resnet"): lead,
    ("P3", "knn"): accuracy["k-NN"] - accuracy["SVM"],
    ("P4", "sound"): min((kept[n] for n in [*rivals, TUNED]), key=lambda draws: draws[0]) - 0.95,
    ("P4", "misses"): min((missed[n] for n in rivals), key=lambda draws: draws[0]) - missed[TUNED],
    ("P4", "never"): 0.05 - missed[TUNED],
    ("P5", "svm"): training["SVM"] - accuracy["SVM"],
    ("P5", "knn"): training["k-NN"] - accuracy["k-NN"],
}
report.record(
    effects=[effect(*key, pears, boot, draws) for key, draws in checks.items()],
    figures=[
        figure_beside("P3", key, pears, f"{report.Estimate.of(accuracy[name]):.1%}")
        for key, name in {"resnet": TUNED, "knn": "k-NN", "svm": "SVM"}.items()
    ],
    accuracy={name: report.Estimate.of(draws) for name, draws in accuracy.items()},
)

# %% [markdown]
# For k-NN this gap proves little. A training image is at distance zero from itself, so it always
# votes for itself. In folds where the search chose distance weights, as the paper's did, that vote
# decides, and the training score is 100% whatever the data.
#
# ## Recap
#
# - Comparing images pixel by pixel fails when the thing sought can move.
# - A pretrained network brings filters that a small data set could never teach.
# - With 48 test images, a difference of four is within chance.
