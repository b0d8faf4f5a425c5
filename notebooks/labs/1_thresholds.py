# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab 1: Finding a crack with two thresholds
#
# A walnut lies on white card. The card is bright, the shell is middling and a crack is dark, so two
# cuts in the grey levels should part them. You will write each step of the walnut paper's method,
# and then find out when it works.
#
# **Aims:** compute safely with 8-bit images; derive a threshold from a histogram; score a mask
# against the truth.
#
# **Prerequisites:** NumPy slices and boolean masks; mean and variance; the chapter
# [The walnut paper and its nuts](../walnut/01_paper.ipynb). This lab needs no TensorFlow.
#
# **Read afterwards:** [Sharpening, and choosing a channel](../walnut/02_sharpening.ipynb) and
# [Two thresholds](../walnut/03_thresholds.ipynb).
#
# **Time:** 75 minutes. **Data:** simulated walnuts.

# %% tags=["parameters"]
seed = 0  # your own number, of up to nine digits

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage

from fruitbook.labs import Lab
from fruitlib import report
from fruitlib.imaging import mark
from fruitlib.simulate.walnut import best_view, grow

report.start_page()
lab, rng = Lab("thresholds", seed), np.random.default_rng(seed)
KINDS = ["T-crack", "side spot", "breakage"]
photos = {kind: [best_view(grow(rng, [kind]), seed, 300) for _ in range(10)] for kind in KINDS}
photo = photos["T-crack"][0]
report.pictures([photos[kind][0].image for kind in KINDS], KINDS)
report.show("Three of your thirty nuts.", "The simulator knows which pixels are damaged.")

# %% [markdown]
# ## Task 1: From colour to grey (3 marks)
#
# A photo is an array of shape (height, width, 3), holding red, green and blue from 0 to 255. The
# paper keeps only the brightness, or *luma*:
#
# $$Y = 0.299\,R + 0.587\,G + 0.114\,B$$
#
# Use NumPy alone, here and in every task.


# %% tags=["solution"]
@lab.task
def luma(image: np.ndarray) -> np.ndarray:
    """From RGB uint8 (H, W, 3) to the nearest grey level, as uint8 (H, W)."""
    return np.rint(image @ [0.299, 0.587, 0.114]).astype(np.uint8)


# %%
lab.check(luma)

# %%
if lab.ready(luma):
    report.pictures([*photo.image.transpose(2, 0, 1), luma(photo.image)], [*"RGB", "luma"])
    report.show(
        "The three channels, and the luma.", "Compare the shell with the card and the crack."
    )

# %% [markdown]
# ## Task 2: Sharpen (3 marks)
#
# A pixel's *Laplacian* is the sum of its eight neighbours, less eight times the pixel itself. It is
# zero on an even patch, and positive in a thin dark line. Subtracting it from the image deepens
# such lines.
#
# Beyond the border, repeat the edge pixels. Before you start, work out on paper what becomes of a
# pixel of 20 among neighbours of 100. Can a uint8 hold that?


# %% tags=["solution"]
@lab.task
def sharpen(grey: np.ndarray) -> np.ndarray:
    """A uint8 image (H, W) less its Laplacian, clipped to 0–255, as uint8 (H, W)."""
    height, width = grey.shape
    padded = np.pad(grey.astype(int), 1, mode="edge")
    block = sum(padded[y : y + height, x : x + width] for y in range(3) for x in range(3))
    laplacian = block - 9 * grey.astype(int)  # the block holds the pixel itself once
    return np.clip(grey - laplacian, 0, 255).astype(np.uint8)


# %%
lab.check(sharpen)


# %%
def prepare(image: np.ndarray) -> np.ndarray:
    """Your two steps, and then the median of each 3×3 block."""
    return ndimage.median_filter(sharpen(luma(image)), 3)


if lab.ready(luma, sharpen):
    stages = [luma(photo.image), sharpen(luma(photo.image)), prepare(photo.image)]
    report.pictures([s[15:-15, 45:-45] for s in stages], ["luma", "sharpened", "after the median"])
    report.show("The nut at three stages.", "Watch the crack, the wrinkles and the card.")

# %% [markdown]
# **Question 1 (2 marks).** What does sharpening strengthen, besides the crack? Why does the median
# help, and what sort of defect could it remove altogether?

# %% [markdown] tags=["model-answer"]
# **Model answer.** It strengthens every fine detail: sensor noise, wrinkles and the nut's edge (1
# mark). Noise strikes single pixels, and a median ignores a few odd values among nine. A crack one
# pixel wide fills only three of the nine, so it is erased too (1 mark).

# %% [markdown]
# ## Task 3: Otsu's threshold (3 marks)
#
# An image's *histogram* counts its pixels at each grey level: `counts[v]` of them have level `v`. A
# threshold $t$ makes a dark class, of the levels up to and including $t$, and a bright class of the
# rest. Say the dark class holds the share $w$ of the pixels, and the two classes have mean levels
# $m_0$ and $m_1$. Otsu's threshold, the paper's T2, makes this as large as it can be:
#
# $$w\,(1-w)\,(m_0 - m_1)^2$$
#
# A loop over $t$ is fast enough. Skip any $t$ that leaves a class empty. If several levels tie,
# return any one of them.


# %% tags=["solution"]
@lab.task
def otsu(counts: np.ndarray) -> int:
    """The best threshold for a histogram of 256 counts."""
    levels, between = np.arange(256), np.zeros(256)
    for t in range(255):
        dark, bright = counts[: t + 1], counts[t + 1 :]
        if dark.any() and bright.any():
            w = dark.sum() / counts.sum()
            m0 = np.average(levels[: t + 1], weights=dark)
            m1 = np.average(levels[t + 1 :], weights=bright)
            between[t] = w * (1 - w) * (m0 - m1) ** 2
    return int(between.argmax())


# %%
lab.check(otsu)


# %%
def histogram(pixels: np.ndarray) -> np.ndarray:
    return np.bincount(pixels.ravel(), minlength=256)


def find_shell(grey: np.ndarray) -> np.ndarray:
    """The largest piece at or below T2, with its holes filled and its dark rim trimmed."""
    pieces, _ = ndimage.label(grey <= otsu(histogram(grey)))
    nut = pieces == 1 + np.bincount(pieces.ravel())[1:].argmax()
    return ndimage.binary_erosion(ndimage.binary_fill_holes(nut), iterations=3)


# %% tags=["hide-input"]
if lab.ready(luma, sharpen, otsu):
    grey = prepare(photo.image)
    shell = find_shell(grey)
    t2, again = otsu(histogram(grey)), otsu(histogram(grey[shell]))
    _, axes = plt.subplots(1, 3, figsize=(8, 2.4))
    axes[0].fill_between(range(256), histogram(grey), color="0.7", linewidth=0)
    for name, level in {"T2": t2, "again": again}.items():
        axes[0].axvline(level, color="C1")
        axes[0].text(level, 1.02, name, ha="center", transform=axes[0].get_xaxis_transform())
    axes[0].set(xlabel="grey level", ylabel="pixels", yscale="log")
    masks = {f"the shell, from T2 = {t2}": shell, f"Otsu again: {again}": shell & (grey <= again)}
    for ax, (title, mask) in zip(axes[1:], masks.items(), strict=True):
        ax.imshow(mark(photo.image, mask))
        ax.set_title(title)
        ax.set_axis_off()
    report.show("Otsu's method on the photo, and then on the shell alone.", "Each mask is blue.")

# %% [markdown]
# **Question 2 (2 marks).** Otsu's method finds the nut. Why can a second use of it, on the shell
# alone, not be trusted to find the crack? Argue from the formula, and say what it would do on a
# sound nut.

# %% [markdown] tags=["model-answer"]
# **Model answer.** A crack holds a few per cent of the pixels at most, so the factor $w(1-w)$ is
# tiny for a cut that isolates it. A cut through the shell's own broad hill often scores more, and
# marks the shaded side (1 mark). The method always makes two classes, so it would report damage on
# a sound nut too (1 mark).

# %% [markdown]
# ## Task 4: Walk down to the shelf (3 marks)
#
# In the histogram, the shell makes a hill, and defects form a low shelf to its left. The array `z`
# holds the histogram's slope: `z[t]` is the difference between neighbouring counts at level `t`. On
# a shelf it is nearly zero. The paper starts on the hill's flank, where `z` is large, and walks
# toward black until it is flat. The level where it stops is T1, the threshold between defect and
# shell. This is a shortened form of that search.
#
# Walk down from level `start`. Return the first level `t` at which `run` values in a row, `z[t]`,
# `z[t - 1]` and so on, are all under `limit`. A negative value counts as under it, and a run cannot
# go past level 0. If there is no such run, return 0.


# %% tags=["solution"]
@lab.task
def find_shelf(z: np.ndarray, start: int, limit: float, run: int) -> int:
    """The brightest level, `start` at most, that heads a run of values under `limit`; else 0."""
    for t in range(start, run - 2, -1):
        if np.all(z[t - run + 1 : t + 1] < limit):
            return t
    return 0


# %%
lab.check(find_shelf)


# %%
def search(counts: np.ndarray) -> tuple[np.ndarray, int, int]:
    """The smoothed difference of a shell's histogram, where the walk starts, and T1."""
    z = ndimage.gaussian_filter1d(np.diff(counts[1:-1]).astype(float), 6)
    z = np.pad(z, 1, mode="edge")  # we left out 0 and 255, where sharpening piles pixels up
    lowest = np.searchsorted(counts.cumsum(), 0.2 * counts.sum())  # skip a large spot's own hill
    start = lowest + z[lowest:].argmax()
    return z, start, find_shelf(z, start, limit=0.5, run=8)


# %% tags=["hide-input", "goal"]
if lab.ready(luma, sharpen, otsu, find_shelf):
    z, start, t1 = search(histogram(grey[shell]))
    _, (left, right) = plt.subplots(1, 2, figsize=(8, 2.8), width_ratios=[3, 2])
    left.plot(z)
    left.margins(y=0.15)
    left.axhline(0.5, color="grey", linestyle=":")
    for name, level in {"start": start, "T1": t1}.items():
        left.plot(level, z[level], "o", color="C1")
        left.annotate(name, (level, z[level]), (-8, 7), textcoords="offset points")
    left.set(xlabel="grey level", ylabel="difference z (pixels)")
    right.imshow(mark(photo.image, shell & (grey <= t1)))
    right.set_axis_off()
    report.show("The walk, and the pixels at or below T1 in blue.", "The dotted line is the limit.")

# %% [markdown]
# **Question 3 (2 marks).** The limit is a number of pixels. Suppose that a new camera doubles each
# photo's width and height. What happens to `z`, and which way does T1 move? How would you prevent
# that?

# %% [markdown] tags=["model-answer"]
# **Model answer.** There are four times as many pixels, so the counts and their differences are
# about four times as large. The walk must go further before they fall under the limit, so T1 moves
# toward black (1 mark). Divide the counts by the number of pixels, or scale the limit with it (1
# mark).

# %% [markdown]
# ## Task 5: Score the mask (3 marks)
#
# One good picture proves little. The *Dice score* of two masks is twice the number of pixels that
# they share, over the sum of their areas. Two empty masks agree perfectly, and score 1.


# %% tags=["solution"]
@lab.task
def dice(found: np.ndarray, truth: np.ndarray) -> float:
    """The Dice score of two boolean masks, from 0 to 1."""
    areas = found.sum() + truth.sum()
    return 2 * (found & truth).sum() / areas if areas else 1.0


# %%
lab.check(dice)

# %% [markdown]
# Now score all thirty nuts. We compare Otsu's method on the shell, T1, and the best threshold for
# each nut, found by looking at its true mask.


# %%
def score(image: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    grey = prepare(image)
    shell = find_shell(grey)
    counts = histogram(grey[shell])
    at = [dice(shell & (grey <= t), truth) for t in range(256)]
    return {"Otsu again": at[otsu(counts)], "T1": at[search(counts)[2]], "best threshold": max(at)}


# %% tags=["hide-input"]
if lab.ready(luma, sharpen, otsu, find_shelf, dice):
    _, axes = plt.subplots(1, 3, sharey=True, figsize=(8, 2.8))
    means = {}
    for ax, kind in zip(axes, KINDS, strict=True):
        scores = [score(one.image, one.kinds > 0) for one in photos[kind]]
        table = np.array([list(row.values()) for row in scores])
        ax.plot(list(scores[0]), table.T, "o-", color="C0", alpha=0.5, linewidth=0.7)
        ax.set(title=kind, xlim=(-0.4, 2.5), ylim=(0, 1))
        means[kind] = dict(zip(scores[0], table.mean(axis=0), strict=True))
    axes[0].set_ylabel("Dice score")
    report.show("Three thresholds on each of thirty nuts.", "A line is a nut. The means follow.")
    report.table(means)

# %% [markdown]
# **Question 4 (2 marks).** Which kind of defect has the lowest score under the best threshold? Look
# at its photo and explain why. What does the gap between T1 and the best threshold measure, and why
# could a sorter not just use the best one?

# %% [markdown] tags=["model-answer"]
# **Model answer.** Usually breakage: the bared kernel is about as bright as the shell, so no cut in
# grey level can mark it (1 mark; accept another kind if the student's table shows it and the reason
# is overlap in brightness). The gap is what the search loses, as opposed to what thresholding
# itself loses. The best cut is chosen with the true mask, which a sorter never has (1 mark).

# %% [markdown]
# ## Challenge (7 marks)
#
# A nut's shaded side can be darker than a defect on its lit side. Change the method so that this
# matters less, or improve it in another way. You might divide the grey image by a wide blur of
# itself. Predict which kinds of defect will gain, and which will lose.
#
# Design your method on these thirty nuts. Then grow thirty new ones, with some sound ones
# (`best_view(grow(rng, []), seed, 300)`), and compare it with T1 on those. A photo's `image` holds
# its pixels, and `kinds > 0` is its true mask. Show its worst failure, and explain it.

# %% [markdown]
# *Your prediction, and your reason for it:*

# %%
# Your experiment goes here.

# %% [markdown] tags=["model-answer"]
# **Model answer.** Dividing by a blur evens out the shading, but a wide spot darkens its own
# surround and loses its middle, so a gain on cracks may be a loss on spots. Good work blurs within
# the shell only, fixes its settings before growing new nuts, and reports the difference nut by nut.
# On sound nuts Dice is 0 or 1, so the area falsely marked says more.

# %% [markdown]
# ## Before you hand in

# %%
lab.summary(luma, sharpen, otsu, find_shelf, dice)
