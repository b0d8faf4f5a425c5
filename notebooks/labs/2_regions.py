# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab 2: From dark regions to named defects
#
# A threshold leaves a scatter of dark regions on a walnut, and most are harmless. The paper
# measures each region and lets a classifier, the support vector machine (SVM), name it. You will
# cut a mask into regions, measure them, and write the *kernel* by which the SVM compares them.
#
# **Aims:** find connected regions; measure their shape; scale features without touching the test
# data; score classes of unequal size.
#
# **Prerequisites:** lab 1, or the chapter [Two thresholds](../walnut/03_thresholds.ipynb); Python
# lists and loops; what a covariance matrix and its eigenvalues are. This lab needs no TensorFlow.
#
# **Read afterwards:** [Describing a region](../walnut/04_features.ipynb) and
# [Fifteen classifiers](../walnut/05_classifiers.ipynb).
#
# **Time:** 80 minutes. **Data:** simulated walnuts.

# %% tags=["parameters"]
seed = 0  # your own number, of up to nine digits

# %%
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import to_rgb
from skimage.color import label2rgb
from skimage.measure import regionprops
from sklearn.svm import SVC

from fruitbook.labs import Lab
from fruitlib import report
from fruitlib.imaging import mark
from fruitlib.simulate.walnut import best_view, grow
from fruitlib.walnut import segment

report.start_page()
lab, rng = Lab("regions", seed), np.random.default_rng(seed)
KINDS, CLASSES = ["I-crack", "side spot", "breakage"], ["crack", "spot", "breakage", "other"]
photos = [best_view(grow(rng, [KINDS[n % 3]]), seed, 240) for n in range(90)]
cuts = [segment(photo.image) for photo in photos]
report.pictures([mark(photos[n].image, cuts[n].defects) for n in range(3)], CLASSES[:3])
report.show("Three of your ninety nuts.", "Blue pixels are at or below the threshold T1.")

# %% [markdown]
# ## Task 1: Number the regions (3 marks)
#
# A *region* is a set of marked pixels that touch, at an edge or a corner. Read the mask row by row.
# When you meet a marked pixel that has no number yet, give it the next one, and spread that number
# to its neighbours, to theirs, and so on. This is a *flood fill*.
#
# Use a list of pixels still to visit, since Python allows too little recursion for a large spot.
# Write the tasks with NumPy alone.


# %% tags=["solution"]
@lab.task
def number_regions(mask: np.ndarray) -> np.ndarray:
    """Integers (H, W): 0 off the boolean mask, and 1, 2, ... for its regions in the order met."""
    numbers, count = np.zeros(mask.shape, int), 0
    for first in map(tuple, np.argwhere(mask)):
        if numbers[first]:
            continue
        count += 1
        numbers[first], waiting = count, [first]
        while waiting:
            row, column = waiting.pop()
            for y in range(max(row - 1, 0), min(row + 2, mask.shape[0])):
                for x in range(max(column - 1, 0), min(column + 2, mask.shape[1])):
                    if mask[y, x] and not numbers[y, x]:
                        numbers[y, x] = count
                        waiting.append((y, x))
    return numbers


# %%
lab.check(number_regions)

# %%
if lab.ready(number_regions):
    colours = [to_rgb(colour) for colour in report.COLOURS.values()]
    numbered = [number_regions(cut.defects) for cut in cuts]
    report.pictures(
        [
            label2rgb(regions, colors=colours, bg_color="white")[10:-10, 40:-40]
            for regions in numbered[:3]
        ],
        [f"{CLASSES[n]}: {numbered[n].max()} regions" for n in range(3)],
    )
    report.show("The regions of the same nuts.", "Seven colours are used in turn.")

# %% [markdown]
# **Question 1 (2 marks).** Each nut has one defect. Give two reasons why it may have many regions.
# Which defect would suffer most if pixels that touch only at a corner were kept apart?

# %% [markdown] tags=["model-answer"]
# **Model answer.** Wrinkles, pits and shadow also fall under the threshold, and one patchy defect
# can break into pieces (1 mark). A thin crack that runs diagonally is joined only at corners, so it
# would crumble into specks with no shape (1 mark).

# %% [markdown]
# ## Task 2: How long and thin is it? (3 marks)
#
# Treat a region's pixels as points (row, column), and take their 2×2 covariance matrix; you may use
# `np.cov` and `np.linalg`. Its eigenvalues, $\lambda_1 \ge \lambda_2$, are the variances along the
# region's longest direction and across it. The *eccentricity* is 0 for a disc, and nearly 1 for a
# line:
#
# $$e = \sqrt{1 - \lambda_2 / \lambda_1}$$


# %% tags=["solution"]
@lab.task
def eccentricity(mask: np.ndarray) -> float:
    """The eccentricity of the one region in a boolean mask (H, W)."""
    across, along = np.linalg.eigvalsh(np.cov(np.nonzero(mask)))
    return float(np.sqrt(1 - across / along))


# %%
lab.check(eccentricity)

# %% [markdown]
# A number that describes a region is a *feature*. We add three more: area, mean grey level and
# solidity. *Solidity* is a region's area over that of its *convex hull*, the shape of a rubber band
# stretched around it. Each nut's largest region on the true defect takes that defect's class.
# Regions off the defect are "other", and specks and fragments are set aside.

# %%
FEATURES = ["area (pixels)", "eccentricity", "solidity", "mean grey level"]
if lab.ready(number_regions, eccentricity):
    rows = []
    for n, (photo, cut, regions) in enumerate(zip(photos, cuts, numbered, strict=True)):
        large = [region for region in regionprops(regions, cut.luma) if region.area >= 8]
        on = {r.label for r in large if (photo.kinds[r.slice][r.image] > 0).mean() > 0.5}
        main = sorted((r for r in large if r.label in on), key=lambda r: r.area)[-1:]
        for r, kind in [(r, n % 3) for r in main] + [(r, 3) for r in large if r.label not in on]:
            rows.append([r.area, eccentricity(r.image), r.solidity, r.intensity_mean, kind, n])
    X, (y, nut) = np.array(rows)[:, :4], np.array(rows, int)[:, 4:].T
    test = nut >= 54  # whole nuts are held out

# %% tags=["hide-input", "goal"]
if lab.ready(number_regions, eccentricity):
    figure, axes = plt.subplots(1, 2)
    for ax, (a, b) in zip(axes, [(0, 1), (3, 2)], strict=True):
        for kind in (3, 0, 1, 2):
            style = {"marker": "os^."[kind], "color": ["C0", "C1", "C2", "0.7"][kind], "s": 14}
            ax.scatter(
                *X[y == kind][:, [a, b]].T, label=f"{CLASSES[kind]} ({sum(y == kind)})", **style
            )
        ax.set(xlabel=FEATURES[a], ylabel=FEATURES[b])
    axes[0].set_xscale("log")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    report.show("Every region, by four features.", "Look for classes that overlap.")

# %% [markdown]
# **Question 2 (2 marks).** The paper keeps only features of shape. Which class does eccentricity
# mark out, and what else shares its values? What would you lose, and what would you gain, by
# dropping the area?

# %% [markdown] tags=["model-answer"]
# **Model answer.** Cracks lie near 1, but so do some harmless wrinkles and strips of shadow (1
# mark). Area is what parts most "other" regions from spots and breakages, so dropping it discards
# evidence. The gain is that shape does not change with the camera's resolution or distance (1
# mark).

# %% [markdown]
# ## Task 3: Put the features on one scale (3 marks)
#
# Areas run into the thousands, and eccentricity stops at 1. To *standardise* a feature, subtract
# its mean and divide by its standard deviation (`np.std`, which divides by n). Each feature is a
# column.
#
# Those two numbers are learnt from data, like any other part of a model. The *training* rows teach
# the model, and the *test* rows stand for nuts that it has never met. A sorter meets one new nut at
# a time, so think about which rows may supply the mean and the deviation. Return both tables, the
# training rows first.


# %% tags=["solution"]
@lab.task
def standardise(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both tables (rows, features), on the scale that standardises the training rows."""
    mean, deviation = train.mean(axis=0), train.std(axis=0)
    return (train - mean) / deviation, (test - mean) / deviation


# %%
lab.check(standardise)

# %% tags=["hide-input"]
if lab.ready(number_regions, eccentricity, standardise):
    tables = {"raw": (X[~test], X[test]), "standardised": standardise(X[~test], X[test])}
    _, axes = plt.subplots(1, 2, sharey=True, figsize=(8, 2.2))
    for ax, (name, (train, _)) in zip(axes, tables.items(), strict=True):
        ax.plot(train, np.tile(range(4), (len(train), 1)), "|", color="C0", alpha=0.5)
        ax.set(xlabel=f"{name} value", yticks=range(4), yticklabels=FEATURES)
    report.show("The training regions, before and after.", "Compare how far each feature spreads.")

# %% [markdown]
# ## Task 4: The kernel (3 marks)
#
# An SVM never sees the features themselves. It sees only how similar each pair of regions is, by a
# measure called its *kernel*. The paper's is the *radial basis function* (RBF), which is 1 for
# equal rows and falls toward 0 with their distance:
#
# $$K_{ij} = \exp(-\gamma \, d_{ij}^2), \qquad d_{ij}^2 = \sum_f (a_{if} - b_{jf})^2$$
#
# Here $i$ is a row of `a`, $j$ is a row of `b`, and $f$ runs over the features. The setting γ says
# how fast the similarity falls. Try to write it without a loop.


# %% tags=["solution"]
@lab.task
def rbf_kernel(a: np.ndarray, b: np.ndarray, gamma: float) -> np.ndarray:
    """The similarity (n, m) of each row of `a` (n, features) to each row of `b` (m, features)."""
    return np.exp(-gamma * ((a[:, None] - b) ** 2).sum(axis=2))


# %%
lab.check(rbf_kernel)

# %% tags=["hide-input"]
if lab.ready(number_regions, eccentricity, standardise, rbf_kernel):
    groups = [np.flatnonzero(y[~test] == kind)[:12] for kind in range(4)]
    some, ends = np.concatenate(groups), np.cumsum([len(group) for group in groups])
    figure, axes = plt.subplots(1, 2, figsize=(8, 3.4))
    for ax, (name, (train, _)) in zip(axes, tables.items(), strict=True):
        picture = ax.imshow(rbf_kernel(train[some], train[some], 0.25), "viridis", clim=(0, 1))
        ax.set(
            title=name, xticks=ends - 6, xticklabels=CLASSES, yticks=ends - 6, yticklabels=CLASSES
        )
    figure.colorbar(picture, label="similarity")
    report.show("Up to twelve regions of each class, compared in pairs.", "Here γ is 0.25.")

# %% [markdown]
# **Question 3 (2 marks).** Explain the difference between the two pictures. What could an SVM learn
# from the left one?

# %% [markdown] tags=["model-answer"]
# **Model answer.** Raw distances are ruled by area and grey level, whose differences are far above
# 1, so nearly every pair has a similarity of zero. Once scaled, all four features count, and
# regions of one class tend to form bright blocks (1 mark). From the left one it can only memorise:
# a new defect resembles no training region, and gets a default answer (1 mark).

# %% [markdown]
# ## Task 5: A fair score (3 marks)
#
# A class's *recall* is the share of its true members that are named correctly. *Balanced accuracy*
# is the mean recall of the classes that occur in the truth.


# %% tags=["solution"]
@lab.task
def balanced_accuracy(truth: np.ndarray, decided: np.ndarray) -> float:
    """The mean recall, from two arrays of class numbers."""
    return float(np.mean([np.mean(decided[truth == kind] == kind) for kind in np.unique(truth)]))


# %%
lab.check(balanced_accuracy)

# %% [markdown]
# Train on the regions of 54 nuts, and test on those of the other 36.


# %%
def svm(train: np.ndarray, new: np.ndarray, gamma: float = 0.25) -> np.ndarray:
    model = SVC(C=10, kernel="precomputed", class_weight="balanced")
    model.fit(rbf_kernel(train, train, gamma), y[~test])
    return model.predict(rbf_kernel(new, train, gamma))


if lab.ready(number_regions, eccentricity, standardise, rbf_kernel, balanced_accuracy):
    decisions = {
        'always "other"': np.full(test.sum(), 3),
        "raw": svm(*tables["raw"]),
        "standardised": svm(*tables["standardised"]),
        "standardised, shape only": svm(*(table[:, 1:3] for table in tables["standardised"])),
    }
    plain = [np.mean(decided == y[test]) for decided in decisions.values()]
    fair = [balanced_accuracy(y[test], decided) for decided in decisions.values()]

# %% tags=["hide-input"]
if lab.ready(number_regions, eccentricity, standardise, rbf_kernel, balanced_accuracy):
    _, axes = plt.subplots(1, 2, sharey=True, figsize=(8, 2))
    for ax, name, values in zip(
        axes, ["accuracy", "balanced accuracy"], [plain, fair], strict=True
    ):
        ax.bar_label(ax.barh(list(decisions), values), fmt="%.2f", padding=2)
        ax.set(xlabel=name, xlim=(0, 1.1))
    ax.invert_yaxis()
    report.show(
        "Four graders, scored in two ways.",
        f"The test nuts have {test.sum()} regions, of which {sum(y[test] < 3)} are defects.",
    )

# %% [markdown]
# **Question 4 (2 marks).** Quote both scores of the grader that always says "other", and explain
# each. Roughly how far does one misnamed crack move the balanced accuracy? What follows for small
# gaps between your graders?

# %% [markdown] tags=["model-answer"]
# **Model answer.** Its accuracy is just the share of harmless regions, though it finds no defect.
# Its recalls are 0, 0, 0 and 1, which average 0.25 (1 mark). With about twelve test cracks, one is
# worth a twelfth of a quarter, or 0.02. Gaps of a few hundredths may therefore be luck (1 mark).

# %% [markdown]
# ## Challenge (7 marks)
#
# Predict whether shape alone can do as well as all four features. Then write two more features that
# do not depend on size or brightness, such as perimeter² over area, or the number of holes. Choose
# your features and γ using the 54 training nuts only, and then test once.
#
# Finally, test on new nuts in photos with twice as many pixels each way
# (`best_view(grow(rng, [kind]), seed, 480)`). Which set of features survives the new camera?

# %% [markdown]
# *Your prediction, and your reason for it:*

# %%
# Your experiment goes here.

# %% [markdown] tags=["model-answer"]
# **Model answer.** Look for an inner split by nut, and a scale fitted inside it. With four times
# the area, harmless regions move toward the defects, so the set with area should lose ground unless
# area is divided by the nut's. Perimeters and holes also change with resolution, since finer pixels
# show more raggedness. Either winner is acceptable if it is measured.

# %% [markdown]
# ## Before you hand in

# %%
lab.summary(number_regions, eccentricity, standardise, rbf_kernel, balanced_accuracy)
