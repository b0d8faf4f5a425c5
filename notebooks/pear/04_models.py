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
data = ""  # your own labelled ENVI scans: a folder or an index table; empty: the book's
budget = "quick"  # quick or full
seed = 0

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import binomtest

from fruitbook import mean_of, on_record, quote, trials_banner
from fruitbook.pear import trials
from fruitbook.pear.evidence import graded, missed
from fruitbook.pear.paper import pilot_and_lot
from fruitbook.pear.trials import ARMS, MODELS, READINGS
from fruitbook.reader import open_data
from fruitlib import report
from fruitlib.data import grouped_folds
from fruitlib.pear import network
from fruitlib.pear.searches import search_knn, search_svm
from fruitlib.pear.stack import Stack, enlarged, flat, with_flips
from fruitlib.pretrained import resnet
from fruitlib.pretrained.backend import apply
from fruitlib.pretrained.weights import read_weights

report.start_page()
read_weights("resnet50")  # without them, stop now
pears = open_data(data or "simulated-pear", budget, seed, cubes=True)
report.banner(pears)
recorded_trials = not data
size, epochs = {"quick": (96, 2), "full": (128, 4)}[budget]
low, high = binomtest(45, 48).proportion_ci(method="wilson")
quote(size=size, epochs=epochs, full=trials.EPOCHS, papers=f"{low:.0%} to {high:.0%}")

# %% [markdown]
# ## The images, and an honest split
#
# The basis and its three components come from the pilot pears of the last chapter. As in the
# paper, we double the images by flipping them. Unlike the paper, we split by tray, so that no pear
# and no flipped copy is both learnt and tested. One split shows how each model is built.

# %%
pilot, lot, CLASSES = pilot_and_lot(pears, seed)
stack = Stack.fit(pilot.fruit, pilot.table.label.to_numpy())
images = with_flips(np.array([stack.image(one) for one in lot.fruit]), seed)

# %%
y, groups = np.tile(lot.table.label.map(CLASSES.index), 2), np.tile(lot.table.group, 2)
learn, test = grouped_folds(y, groups, 3, seed)[0]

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
X, inner = flat(images), grouped_folds(y[learn], groups[learn], 3, seed)
decided, grids = {}, {}
for name, search in {"SVM": search_svm, "k-NN": search_knn}.items():
    model, grids[name] = search(X[learn], y[learn], inner)
    decided[name] = model.fit(X[learn], y[learn]).predict(X[test])

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(8, 2.8))
svm_grid, knn_grid = grids.values()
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
    "The two grid searches. The dotted lines are the paper's choices.",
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

# %% tags=["remove-input"]
report.source(network.fine_tune)

# %%
top = network.train_head(features[learn], y[learn], len(CLASSES), seed)
decided["ResNet50, frozen"] = np.argmax(top(features[test]), axis=1)
tuned, _ = network.fine_tune(maps[learn], y[learn], len(CLASSES), seed, epochs)
decided["ResNet50, fine-tuned"] = apply(tuned, maps[test]).argmax(axis=1)

# %% tags=["hide-input"]
boot = report.Bootstrap(np.tile(lot.table.group + lot.table.place.astype(str), 2)[test])
accuracy = {name: report.Estimate.of(boot.mean(said == y[test])) for name, said in decided.items()}
report.table({name: {f"accuracy on {boot.n} pears": score} for name, score in accuracy.items()})
report.record(accuracy=accuracy)

# %% [markdown]
# That is one split and one seed, so it is a demonstration.
#
# ## P3: who wins
#
# The verdicts rest on *trials*, which `make ablation` runs apart from the book. They have the
# paper's 80 pears and 224 pixels, five folds by tray, and three seeds for the network. The paper
# stacks PC4 to PC6, but its numbers need not carry over to our pears. So every model is trained
# on those, and also on the three components that suit our training pears best.

# %% tags=["hide-input"]
# %%needs recorded_trials
trials_banner("pear", "simulated pears.", "simulated")
ways = [*READINGS, "random 9:1"]
ready = on_record(ARMS, *(f"{model}, {way}" for way in ways for model in MODELS))
runs = {
    way: {model: graded(model, way) for model in MODELS}
    for way in ways
    if all(f"{model}, {way}" in ready for model in MODELS)
}
by_tray = {reading: runs[reading] for reading in READINGS if reading in runs}
if runs:
    scores = {
        reading: {
            name: mean_of(run.balanced_accuracy(), score=True) for name, run in models.items()
        }
        for reading, models in runs.items()
    }
    ax = report.dots(scores, "accuracy on the test images")
    ax.axvline(1 / 3, color="grey")
    ax.set_xlim(0.2, 1.01)
    report.show(
        "The three models in the trials. The grey line is chance.",
        "“Random 9:1” is the paper's own split of the images, drawn three times, with our three "
        "components.",
    )

# %% [markdown]
# How high the scores are says little, since we chose how faint the bruises would be; a [later
# chapter](06_better_way.ipynb) varies that.
#
# The paper's test set was small. Its 93.75% is 45 of 48 images, with a 95% interval of
# {glue:text}`papers`, and the gap to k-NN is four images.
#
# The paper does not say how long it trains. Are the trials' {glue:text}`full` passes enough?

# %% tags=["hide-input"]
# %%needs recorded_trials
if by_tray:
    _, ax = plt.subplots(figsize=(8, 2.4))
    for (reading, models), marker in zip(by_tray.items(), "os", strict=False):
        losses = [r.outcomes["loss"] for folds in models["ResNet50"].records for r in folds]
        parts = [list(map(np.mean, np.array_split(loss.astype(float), 12))) for loss in losses]
        passes = np.linspace(0, trials.EPOCHS, 13)[1:]
        ax.plot(passes, np.mean(parts, axis=0), marker=marker, markersize=4, label=reading)
    ax.set(xlabel="passes over the training images", ylabel="training loss", ylim=(0, None))
    ax.legend()
    report.show(
        "The loss while fine-tuning, averaged over folds and seeds.",
        "A loss that has levelled off near 0 leaves the network nothing more to learn from these "
        "images.",
    )

# %% [markdown]
# ## P4: which mistakes

# %% tags=["hide-input"]
# %%needs recorded_trials
for reading, models in list(by_tray.items())[:1]:
    _, axes = plt.subplots(1, 3, sharey=True, figsize=(8, 2.6))
    for ax, (name, run) in zip(axes, models.items(), strict=True):
        called = [run.stacked("predicted") == run.classes.index(stage) for stage in CLASSES]
        truly = [run.truth == run.classes.index(stage) for stage in CLASSES]
        shares = np.array([[run.mean(c, t)[:, 0].mean() for c in called] for t in truly])
        ax.imshow(shares, cmap="Blues", clim=(0, 1.5), aspect="auto")
        for (row, column), share in np.ndenumerate(shares):
            ax.text(column, row, f"{share:.0%}", ha="center", va="center")
        ax.set(title=name, xlabel="graded", xticks=range(3), xticklabels=CLASSES)
    axes[0].set(ylabel="truly", yticks=range(3), yticklabels=CLASSES)
    report.show(
        f"Confusion matrices, with {reading}: a row for each true class.",
        "The costly mistakes are in the first column, below the top: bruised pears called sound.",
    )

# %% tags=["hide-input"]
# %%needs recorded_trials
report.table({
    (reading, name): {
        "sound pears recognised": mean_of(run.recall("sound"), score=True),
        "bruised pears called sound": mean_of(missed(run), score=True),
    }
    for reading, models in by_tray.items()
    for name, run in models.items()
})  # fmt: skip

# %% [markdown]
# ## P5: overfitting
#
# A model *overfits* when it does much better on its training images than on new ones.

# %% tags=["hide-input"]
# %%needs recorded_trials
report.table({
    (reading, name): {
        "training": mean_of(run.balanced_accuracy(tested=False), score=True),
        "test": mean_of(run.balanced_accuracy(), score=True),
    }
    for reading, models in runs.items()
    for name, run in models.items()
})  # fmt: skip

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
