# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab 8: A score that you can believe
#
# The pear paper grades a bruise's age: sound, 24 hours or 48 hours. It adds flipped copies of its
# images and then splits them at random, and it scans each class on a different day. You will write
# one of its classifiers and the means to test it, and measure what each of those choices adds to
# the score.
#
# **Aims:** classify by nearest neighbours; cross-validate by fruit; put an interval on a score; run
# a control that must fail.
#
# **Prerequisites:** lab 7, or the chapter
# [Black and white correction](../pear/02_correction.ipynb); passing a function as an argument;
# percentiles. This lab needs no TensorFlow.
#
# **Read afterwards:** [What the paper's design gives away](../pear/05_leaks.ipynb) and
# [A better way to find bruises](../pear/06_better_way.ipynb).
#
# **Time:** 85 minutes. **Data:** 60 simulated pears in ten trays, each scanned on three days. Their
# bruises are four times as strong as in the chapters, where they barely show in a mean spectrum.

# %% tags=["parameters"]
seed = 0  # your own number, of up to nine digits

# %%
from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fruitbook.labs import Lab
from fruitlib import report
from fruitlib.pear import reflectance
from fruitlib.simulate.pear import STAGES, WAVELENGTHS, scan

report.start_page()
lab, CLASSES = Lab("leaks", seed), list(STAGES)
NANOMETRES = WAVELENGTHS[::4]


def scan_lot(contrast: float = 4, drift: float = 0) -> list[tuple[np.ndarray, np.ndarray]]:
    """Ten trays on each of three days: every fourth band's reflectance, and the pears' numbers."""
    lot = []
    for stage in CLASSES:
        for tray in range(10):
            made = scan(tray, stage, seed, contrast, drift, cell=(36, 28))
            cube = reflectance(made.raw, made.white, made.dark)[..., ::4]
            cube = np.nan_to_num(cube, nan=1)  # a saturated glint counts as white
            lot.append((cube, made.pears))
    return lot


lot = scan_lot()
y, pear = np.repeat(range(3), 60), np.tile(range(60), 3)  # for each of the 180 sightings
report.pictures([(1.5 * cube[:36, :, [21, 14, 6]]).clip(0, 1) for cube, _ in lot[::10]], CLASSES)
report.show("Two of your pears on the three days.", "They were squeezed after the first scan.")

# %% [markdown]
# ## Task 1: A spectrum for each pear (3 marks)
#
# A *sighting* is one pear on one day, so there are 180. Describe each by its mean spectrum. The
# image `pears` holds 0 on the tray, 1 on the first pear, 2 on the second, and so on. Write every
# task with NumPy alone.


# %% tags=["solution"]
@lab.task
def mean_spectra(cube: np.ndarray, pears: np.ndarray) -> np.ndarray:
    """A row for each pear, (pears, bands), from a cube (H, W, bands) and its numbers (H, W)."""
    return np.array([cube[pears == n].mean(axis=0) for n in range(1, pears.max() + 1)])


# %%
lab.check(mean_spectra)

# %% tags=["hide-input"]
if lab.ready(mean_spectra):
    X = np.vstack([mean_spectra(cube, pears) for cube, pears in lot])
    _, (left, right) = plt.subplots(1, 2, sharey=True)
    left.plot(NANOMETRES, (X[y == 0] - X[y == 0].mean(axis=0)).T, color="0.5", linewidth=0.5)
    left.set(title="each sound pear, less their mean", ylabel="difference in reflectance")
    for day, style in {1: "-", 2: "--"}.items():
        right.plot(NANOMETRES, (X[y == day] - X[y == 0]).mean(axis=0), style, label=CLASSES[day])
    right.set(title="the mean change that a bruise makes")
    right.legend()
    for ax in (left, right):
        ax.set_xlabel("wavelength (nm)")
    report.show("How pears differ, and what a bruise does.", "The two plots share their scale.")

# %% [markdown]
# **Question 1 (2 marks).** Which is larger, the difference between pears or the effect of a bruise?
# Why is that effect so small here? Predict which of the other 179 spectra will most often lie
# nearest to a given one.

# %% [markdown] tags=["model-answer"]
# **Model answer.** Pears differ by more than a bruise changes them. Its effect is diluted because
# the bruise covers under a tenth of the pixels that are averaged (1 mark). The nearest spectrum
# will often be the same pear on another day, and so of another class (1 mark).

# %% [markdown]
# ## Task 2: Nearest neighbours (3 marks)
#
# To classify a new row, find the `k` known rows at the least Euclidean distance from it, and let
# their labels vote. A tied vote goes to the lowest class number.


# %% tags=["solution"]
@lab.task
def nearest(known: np.ndarray, labels: np.ndarray, new: np.ndarray, k: int) -> np.ndarray:
    """A class for each `new` row (m, bands), from `known` rows (n, bands) and labels (n,)."""
    distances = np.linalg.norm(new[:, None] - known, axis=2)
    votes = labels[np.argsort(distances, axis=1)[:, :k]]
    return np.array([np.bincount(row).argmax() for row in votes])


# %%
lab.check(nearest)

# %% tags=["hide-input"]
if lab.ready(mean_spectra, nearest):
    ks, first = [1, 2, 3, 5, 9, 15, 25], pear < 42
    for name, rows, style in [("the 42 known pears", first, "s--"), ("18 new pears", ~first, "o-")]:
        right = [nearest(X[first], y[first], X[rows], k) == y[rows] for k in ks]
        plt.plot(ks, np.mean(right, axis=1), style, label=name)
    plt.axhline(1 / 3, color="grey", linestyle=":")
    plt.gca().set(xlabel="neighbours, k", ylabel="accuracy", ylim=(0, 1.05))
    plt.legend()
    report.show(
        "The classifier on the pears that it knows, and on others.", "The dotted line is chance."
    )

# %% [markdown]
# ## Task 3: Deal the folds (3 marks)
#
# Eighteen pears make a small test. *Cross-validation* tests on all 60, one part, or *fold*, at a
# time. Rows that must stay together form a *group*.
#
# Shuffle the distinct groups with `rng`, and deal them to the `count` folds in turn, like cards.
# Each row goes where its group goes. Groups may have any numbers, and their rows may lie anywhere.


# %% tags=["solution"]
@lab.task
def deal_folds(groups: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, from 0 to `count` − 1, given each row's group."""
    distinct, place = np.unique(groups, return_inverse=True)
    return (rng.permutation(len(distinct)) % count)[place]


# %%
lab.check(deal_folds)

# %% [markdown]
# Now follow the paper, and add a flipped copy of every sighting. That makes six rows for each pear.
# We deal them in four ways, changing only what is kept together.

# %%
y2, pear2 = np.tile(y, 2), np.tile(pear, 2)
GROUPS = {
    "nothing, as in the paper": np.arange(360),
    "a sighting and its flip": np.tile(np.arange(180), 2),
    "a whole pear": pear2,
    "a whole tray": pear2 // 6,
}
if lab.ready(deal_folds):
    folds = {name: deal_folds(own, 10, np.random.default_rng(seed)) for name, own in GROUPS.items()}

# %% tags=["hide-input", "goal"]
if lab.ready(deal_folds):
    _, axes = plt.subplots(4, sharex=True, figsize=(8, 5))
    for ax, (name, dealt) in zip(axes, folds.items(), strict=True):
        ax.imshow(
            dealt.reshape(2, 3, 60).swapaxes(0, 1).reshape(6, 60) == 0, "Blues", aspect="auto"
        )
        ax.set(title=f"kept together: {name}", yticks=[0.5, 2.5, 4.5], yticklabels=CLASSES)
    ax.set_xlabel("pear")
    report.show(
        "The first of ten folds, in dark blue.", "Each day has two rows: a sighting and its flip."
    )

# %% [markdown]
# ## Task 4: Cross-validate (3 marks)
#
# `folds` holds each row's fold. For each fold, call `classify(known, labels, new)`, with that
# fold's rows as `new`, and all the other rows and their labels as the first two. It returns a
# decision for each new row. Put each decision in the place of the row that it is about.


# %% tags=["solution"]
@lab.task
def cross_validate(
    rows: np.ndarray, labels: np.ndarray, folds: np.ndarray, classify: Callable
) -> np.ndarray:
    """A decision for every row, each made without any row of its own fold."""
    decided = np.zeros_like(labels)
    for fold in np.unique(folds):
        held = folds == fold
        decided[held] = classify(rows[~held], labels[~held], rows[held])
    return decided


# %%
lab.check(cross_validate)

# %% [markdown]
# We try your classifier with one neighbour. Beside it stands a linear classifier, which learns to
# ignore the directions in which pears of one class differ.


# %%
def one_neighbour(known: np.ndarray, labels: np.ndarray, new: np.ndarray) -> np.ndarray:
    return nearest(np.asarray(known), np.asarray(labels), np.asarray(new), 1)


def linear(known: np.ndarray, labels: np.ndarray, new: np.ndarray) -> np.ndarray:
    return LinearDiscriminantAnalysis("lsqr", shrinkage=1e-4).fit(known, labels).predict(new)


if lab.ready(mean_spectra, nearest, deal_folds, cross_validate):
    X2 = np.vstack([X, *(mean_spectra(cube[:, ::-1], pears[:, ::-1]) for cube, pears in lot)])
    models = {"one neighbour": one_neighbour, "linear": linear}
    right = {
        model: {
            name: cross_validate(X2, y2, dealt, classify) == y2 for name, dealt in folds.items()
        }
        for model, classify in models.items()
    }

# %% tags=["hide-input"]
if lab.ready(mean_spectra, nearest, deal_folds, cross_validate):
    _, axes = plt.subplots(1, 2, sharey=True, figsize=(8, 2))
    for ax, (model, by_split) in zip(axes, right.items(), strict=True):
        bars = ax.barh(list(by_split), [own.mean() for own in by_split.values()])
        ax.bar_label(bars, fmt="%.2f", padding=2)
        ax.axvline(1 / 3, color="grey", linestyle=":", zorder=0)
        ax.set(title=model, xlabel="accuracy", xlim=(0, 1.12))
    axes[0].set(ylabel="kept together", ylim=(3.5, -0.5))
    report.show("The same data under four splits.", "The dotted line is chance.")

# %% [markdown]
# **Question 2 (2 marks).** Explain the first two scores of the nearest neighbour: why is one near
# 0.9, and the other so low? (Flipping leaves a mean spectrum unchanged, so this leak is larger than
# it would be with the paper's images.) What do six pears on one tray share that the linear
# classifier could exploit, and so which split would you report?

# %% [markdown] tags=["model-answer"]
# **Model answer.** About nine rows in ten have their identical copy among the known rows, with the
# right label. With copies kept together, the nearest row is often the same pear on another day,
# whose label is always wrong (1 mark). Pears scanned together share that scan's lamp flicker and
# reference noise, and also its label. Only the split by tray measures how a new scan of new fruit
# will be graded (1 mark).

# %% [markdown]
# ## Task 5: An interval (3 marks)
#
# Another 60 pears would give another score. The *bootstrap* imitates that. With `rng`, draw as many
# pears as you have, with replacement, and compute the accuracy over all the rows of the drawn
# pears. A pear that is drawn twice counts twice. The middle 95% of many such draws is an interval
# for the score. Return the accuracy of every draw; the next cell takes the interval.


# %% tags=["solution"]
@lab.task
def resample(
    right: np.ndarray, pears: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Each draw's accuracy, (draws,), given whether each row is right, and its pear's number."""
    place = np.unique(pears, return_inverse=True)[1]
    hits, sizes = np.bincount(place, weights=right), np.bincount(place)
    picked = rng.integers(len(sizes), size=(draws, len(sizes)))
    return hits[picked].sum(axis=1) / sizes[picked].sum(axis=1)


# %%
lab.check(resample)

# %% tags=["hide-input"]
if lab.ready(mean_spectra, nearest, deal_folds, cross_validate, resample):
    honest = right["linear"]["a whole tray"]
    for name, units, style in [("pears", pear2, "-"), ("rows", np.arange(360), "--")]:
        draws = resample(honest, units, 2000, np.random.default_rng(seed))
        low, high = np.percentile(draws, [2.5, 97.5])
        label = f"resampling {name}: {low:.2f} to {high:.2f}"
        plt.hist(
            draws, np.arange(-0.5, 362, 2) / 360, histtype="step", linestyle=style, label=label
        )
    plt.gca().set(xlabel="accuracy", ylabel="draws", xlim=(low - 0.1, high + 0.1))
    plt.gcf().legend(loc="outside upper center", ncols=2)
    report.show("The linear classifier's score, resampled in two ways.", "The split is by tray.")

# %% [markdown]
# **Question 3 (2 marks).** Quote both intervals. What does resampling rows assume, and why is it
# false here, even if your intervals agree? What would ten more copies of each row do to each
# interval, for the same decisions?

# %% [markdown] tags=["model-answer"]
# **Model answer.** It assumes 360 independent rows, but each has an exact copy, and six come from
# one fruit (1 mark). More copies would shrink the interval over rows with no new evidence, and
# leave the one over pears as it is (1 mark). The two can agree by accident: a pear that gets the
# same class on all three days is right exactly once, so pears' scores vary less than rows suggest.

# %% [markdown]
# ## A control that must fail
#
# Every sound scan was made on the first day, and every 48 h scan on the third. So we scan the pears
# again and **never bruise them**, once under a steady lamp, and once under a lamp that dims by 3% a
# day while the references are not renewed. We split, and resample, by tray.

# %%
if lab.ready(mean_spectra, deal_folds, cross_validate, resample):
    rng, control = np.random.default_rng(seed), {}
    for name, drift in {"steady lamp": 0, "drifting lamp": 0.03}.items():
        unbruised = np.vstack([mean_spectra(*one) for one in scan_lot(contrast=0, drift=drift)])
        correct = cross_validate(unbruised, y, deal_folds(pear // 6, 10, rng), linear) == y
        ends = np.percentile(resample(correct, pear // 6, 2000, rng), [2.5, 97.5])
        control[name] = report.Estimate(correct.mean(), *ends)
    ax = report.dots({"linear": control}, "accuracy, with its 95% interval")
    ax.axvline(1 / 3, color="grey", linestyle=":")
    ax.set_xlim(0, 1.02)
    report.show("Grading the age of bruises that do not exist.", "The dotted line is chance.")

# %% [markdown]
# **Question 4 (2 marks).** What has the classifier learnt under the drifting lamp? Why does
# splitting by tray not catch it, and how would you change the experiment in the laboratory?

# %% [markdown] tags=["model-answer"]
# **Model answer.** It has learnt the day from the lamp's colour and brightness. The test pears were
# scanned on the same three days, so the false cue serves for them too (1 mark). Bruise pears on
# staggered days so that each day's scans hold every class, and renew the references each day (1
# mark). With only ten trays, the steady lamp's interval is rough, and can miss chance on either
# side.

# %% [markdown]
# ## Challenge (7 marks)
#
# Suppose that the scans cannot be repeated. Can you remove the lamp's drift from them? The bare
# tray (`pears == 0`) is in every scan, and never changes. Or you might divide each spectrum by its
# own mean.
#
# A cure must pass two tests: the unbruised pears under the drifting lamp fall to chance, and
# bruised pears under that lamp (`scan_lot(drift=0.03)`) stay above it. Predict whether yours will
# pass each, and give intervals for both. If your cure fails, find out why.

# %% [markdown]
# *Your prediction, and your reason for it:*

# %%
# Your experiment goes here.

# %% [markdown] tags=["model-answer"]
# **Model answer.** Dividing by a spectrum's own mean removes dimming but not the change of colour,
# so the control should still score well. Dividing band by band by the tray's spectrum cancels both
# in principle. But the tray is dark and noisy, and its error is shared by the six pears of a scan,
# so the cure may drown what little the bruise adds to a mean spectrum. An honest failure with its
# cause earns full marks.

# %% [markdown]
# ## Before you hand in

# %%
lab.summary(mean_spectra, nearest, deal_folds, cross_validate, resample)
