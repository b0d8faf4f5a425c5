# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Tuning the gain: I-MSRCR
#
# The paper's improvement is to give the three channels unequal parts in the colour restoration:
# 35% red, 30% green and 35% blue {cite:p}`wang2024blbe`. It says that this sets the three
# maturities further apart. We measure that, and search for better settings.
#
# **Aims:** turn "further apart" into a number; sweep settings on training photos only; compare
# with simpler enhancements. This tests B1. **Time:** 30 minutes.

# %% tags=["parameters"]
data = ""  # your own photos, with boxes; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # use the public photos in place of simulated ones

# %% tags=["hide-input"]
from functools import partial
from itertools import cycle

import cv2
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from skimage.color import rgb2lab
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fruitbook import effect
from fruitbook.reader import open_data
from fruitbook.slider import slider
from fruitlib import report
from fruitlib.blueberry import retinex
from fruitlib.blueberry.colours import berry_pixels
from fruitlib.blueberry.photos import boxed_photos

report.start_page()
bushes = open_data(
    data or ("blueberry" if real else "simulated-blueberry"), budget, seed, boxes=True
)
report.banner(bushes)
photos = boxed_photos(bushes, np.arange(len(bushes.table)), 320)
SCALES = np.divide(retinex.SCALES, 2)  # the usual ones suit photos of 640 pixels

# %% [markdown]
# ## Three readings of I-MSRCR
#
# Our copy of the paper has no formulas. We read the proportions as a gain for each channel: a
# share $p$ multiplies that channel's restoration by $3p$. Equal shares then give plain MSRCR. That
# is the reading **in RGB**.

# %% tags=["remove-input"]
report.source(retinex.display)

# %% [markdown]
# But the paper's first step is a conversion to *CIELab*, in which distance is roughly how different
# two colours look. L* is lightness, a* runs from green to red, and b* from blue to yellow. So in
# the reading **in CIELab**, Retinex evens out L* alone, and the proportions act once the photo is
# back in RGB. The third reading, **on lightness alone**, stops before that, and has no proportions.

# %% tags=["remove-input"]
report.source(retinex.lab_parts, retinex.display_lab)


# %%
def lightness_alone(
    parts: np.ndarray, gain: float, offset: float, proportions: tuple
) -> np.ndarray:
    unrestored = np.dstack([parts[..., :3], np.ones_like(parts[..., 3:])])
    return retinex.display_lab(unrestored, gain, offset, (1, 1, 1))


READINGS = {  # each one's slow step, and its quick one
    "in RGB": (retinex.restored, retinex.display),
    "in CIELab": (retinex.lab_parts, retinex.display_lab),
    "on lightness alone": (retinex.lab_parts, lightness_alone),
}

# %% [markdown]
# ## A measure of separation
#
# We take each berry's mean colour in CIELab. The *separation* is the share of the berries' variance
# that lies between the classes: 0 if their means coincide, and 1 if each class is a single colour.
# The code finds it as 1 minus the share within the classes. Its `weights` serve later, when we
# resample the photos for an interval.

# %%
kind = np.concatenate([boxes[:, 4] for _, boxes in photos]).astype(int)
about = bushes.table.loc[np.repeat(bushes.table.index, [len(boxes) for _, boxes in photos])]
learn = (about.split == "train").to_numpy()
two_classes = len(set(kind[learn])) > 1 and set(kind[learn]) == set(kind[~learn])


def lab(pixels: np.ndarray) -> np.ndarray:
    return rgb2lab(pixels.mean(axis=1) / 255)


def separation(colours: np.ndarray, kind: np.ndarray, weights: np.ndarray | None = None) -> float:
    def scatter(rows: np.ndarray) -> float:
        own = np.ones(len(kind))[rows] if weights is None else weights[rows] + 1e-12
        return own @ np.sum((colours[rows] - own @ colours[rows] / own.sum()) ** 2, axis=1)

    return 1 - sum(scatter(kind == number) for number in set(kind)) / scatter(kind >= 0)


# %% [markdown]
# Gain, offset and proportions act on each pixel alone. So we run the slow part of MSRCR once, keep
# the berries' pixels, and try every setting on those.

# %%
pixels = {
    slow: np.concatenate([berry_pixels(slow(image, SCALES), boxes) for image, boxes in photos])
    for slow in (retinex.restored, retinex.lab_parts)
}
PAPERS, EQUAL = (35, 30, 35), (1, 1, 1)


def enhanced(reading: str, rows: np.ndarray, *setting: object) -> np.ndarray:
    """Some berries' colours under a reading, with a gain, an offset and proportions."""
    slow, quick = READINGS[reading]
    return lab(quick(pixels[slow][rows], *setting))


def on_training(reading: str, *setting: object) -> float:
    colours = enhanced(reading, learn, *setting)
    return separation(colours, kind[learn]) if colours.std(axis=0).max() > 1 else 0  # all alike


# %% [markdown]
# ## Gain and offset
#
# Look at what the gain does to one photo, before measuring it on many.

# %%
example, _ = max(photos[len(photos) // 2 :], key=lambda photo: len(set(photo.boxes[:, 4])))


def with_gain(gain: float) -> tuple[np.ndarray, str]:
    shown = retinex.msrcr(example, scales=SCALES, gain=gain)
    return shown, f"{np.isin(shown, [0, 255]).any(axis=2).mean():.0%} of the pixels clip"


# %% tags=["hide-input"]
credit = f" Photo: {bushes.credit}." if real else ""
slider(
    with_gain,
    {"gain (grey levels)": [10, 20, 40, 60, 80, 120, 160, 240, 320]},
    [retinex.GAIN],
    "One photo after I-MSRCR in RGB.",
    "A low gain leaves everything near mid-grey. A high one adds contrast, until more and more "
    f"pixels clip: they reach 0 or 255 in some channel.{credit}",
)

# %% [markdown]
# The paper gives neither setting, so each reading gets the best of a grid. The grid runs from no
# gain at all to one at which nearly every pixel clips.

# %%
# %%needs two_classes
gains = [0, 10, 20, 40, 80, 160, 320, 640, 1280, 5120]
offsets = [-512, -192, -64, 16, 48, 88, 128, 168, 208, 240]
grids = {
    reading: pd.DataFrame(
        [[on_training(reading, g, o, PAPERS) for g in gains] for o in offsets], offsets, gains
    )
    for reading in READINGS
}
tuned = {reading: grid.T.stack().idxmax() for reading, grid in grids.items()}  # gain and offset

# %% tags=["hide-input", "recorded"]
# %%needs two_classes
figure, axes = plt.subplots(1, 3, sharey=True, figsize=(8, 3))
highest = max(grid.max(axis=None) for grid in grids.values())
for ax, (reading, grid) in zip(axes, grids.items(), strict=True):
    cells = ax.imshow(grid, cmap="cividis", aspect="auto", origin="lower", clim=(0, highest))
    gain, offset = tuned[reading]
    ax.plot(gains.index(gain), offsets.index(offset), "*", color="white", mec="black", ms=11)
    ax.set(title=reading, xlabel="gain (grey levels)")
    ax.set_xticks(range(len(gains)), gains, rotation=90)
axes[0].set(yticks=range(len(offsets)), yticklabels=offsets, ylabel="offset (grey levels)")
figure.colorbar(cells, ax=axes, label="separation")
report.show(
    "Separation of the training berries, with the paper's proportions. A star marks the best.",
    "In RGB, gain stretches the gaps between classes and the spread within them alike, until "
    "pixels clip. In CIELab it acts on lightness only, and a gain of 0 leaves nothing but hue and "
    "saturation. The best gains are "
    + "; ".join(f"{gain} {reading}" for reading, (gain, _) in tuned.items())
    + ".",
)

# %% [markdown]
# ## The proportions
#
# Three shares that add up to 100% are a point in a triangle. Each corner gives everything to one
# channel.

# %%
# %%needs two_classes
shares = np.array([(r, g, 100 - r - g) for r in range(10, 81, 5) for g in range(10, 91 - r, 5)])
tried = {
    reading: np.array([on_training(reading, *tuned[reading], share) for share in shares])
    for reading in ("in RGB", "in CIELab")
}
best = {reading: tuple(shares[scores.argmax()].tolist()) for reading, scores in tried.items()}

# %% tags=["hide-input", "recorded"]
# %%needs two_classes
CORNERS = np.array([[0, 0], [0.5, 0.866], [1, 0]]) / 100
_, axes = plt.subplots(1, 2, figsize=(8, 3.2))
for ax, (reading, scores) in zip(axes, tried.items(), strict=True):
    levels = ax.tricontourf(*(shares @ CORNERS).T, scores, 14, cmap="cividis")
    plt.colorbar(levels, label="separation", format="%.2f", shrink=0.8)
    ax.fill(*(100 * CORNERS).T, fill=False, edgecolor="grey")
    for name, (x, y) in zip(("all red", "all green", "all blue"), 100 * CORNERS, strict=True):
        ax.text(x, y + (0.02 if y else -0.07), name, ha="center")
    for share, marker, size in [(PAPERS, "o", 7), (best[reading], "*", 11)]:
        ax.plot(*share @ CORNERS, marker, color="white", markeredgecolor="black", markersize=size)
    ax.set(aspect="equal", ylim=(-0.09, 0.95), title=reading)
    ax.set_axis_off()
report.show(
    "Separation of the training berries, for each mixture of red, green and blue.",
    "The paper's point, the circle, lies almost at the middle, which is plain MSRCR. The stars, "
    "our best, are at "
    + " and ".join(f"{'/'.join(map(str, share))} {reading}" for reading, share in best.items())
    + ".",
)

# %% [markdown]
# ## Against simpler enhancements
#
# *Grey world* scales each channel so that the photo's mean is grey. *CLAHE* spreads out the
# lightness in each of 8×8 tiles. Each reading of I-MSRCR has the paper's proportions, and its best
# gain and offset from the grid, however odd those look. Beside them stands the reading in CIELab at
# the usual gain of 80, which the detectors' synthetic images use.


# %%
# %%needs two_classes
def grey_world(image: np.ndarray) -> np.ndarray:
    return cv2.transform(image, np.diag(110 / np.array(cv2.mean(image)[:3])))


def clahe(image: np.ndarray) -> np.ndarray:
    light, a, b = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2LAB))
    return cv2.cvtColor(cv2.merge([cv2.createCLAHE(2).apply(light), a, b]), cv2.COLOR_LAB2RGB)


def i_msrcr(reading: str, image: np.ndarray) -> np.ndarray:
    slow, quick = READINGS[reading]
    return quick(slow(image, SCALES), *tuned[reading], PAPERS)


# %%
# %%needs two_classes
methods = {"no enhancement": np.copy, "grey world": grey_world, "CLAHE": clahe}
methods |= {f"I-MSRCR {reading}": partial(i_msrcr, reading) for reading in READINGS}
methods["I-MSRCR in CIELab, gain 80"] = partial(retinex.msrcr_lab, scales=SCALES)
colours = {
    name: lab(np.concatenate([berry_pixels(method(image), boxes) for image, boxes in photos]))
    for name, method in methods.items()
}

# %% tags=["hide-input"]
# %%needs two_classes
_, axes = plt.subplots(2, 3, figsize=(8, 5.2), sharex="row", sharey="row")
for (top, bottom), name in zip(
    axes.T, ("no enhancement", "I-MSRCR in RGB", "I-MSRCR in CIELab"), strict=True
):
    top.imshow(methods[name](example))
    top.set(title=name, xticks=[], yticks=[])
    looks = zip(cycle(["blue", "pink", "orange", "green"]), cycle("os^"))
    for number, (colour, marker) in zip(np.unique(kind), looks, strict=False):
        a, b = colours[name][~learn & (kind == number), 1:].T
        bottom.plot(
            a,
            b,
            marker,
            markersize=2,
            alpha=0.6,
            color=report.COLOURS[colour],
            label=bushes.box_classes[number],
        )
    bottom.set_xlabel("a*, green to red")
axes[1, 0].set_ylabel("b*, blue to yellow")
plt.gcf().legend(
    *bottom.get_legend_handles_labels(), loc="outside lower center", ncols=3, markerscale=3
)
report.show(
    "One photo, and the colours of the berries that the sweeps did not see.",
    f"Look for clouds that overlap less, and not for clouds that are larger.{credit}",
)

# %% [markdown]
# We score every method on the validation and test berries. Separation rises if we merely turn down
# a channel that varies much within the classes, and a classifier learns to do that by itself. So we
# also train a *linear classifier*, which parts the classes by flat boundaries, on each method's
# colours.

# %%
# %%needs two_classes
boot = report.Bootstrap(about.group[~learn], draws=500, seed=seed)


def resampled(colours: np.ndarray) -> np.ndarray:
    return np.array([separation(colours, kind[~learn], w[boot.fruit]) for w in boot.weights])


apart, graded = {}, {}
for name, berries in colours.items():
    apart[name] = resampled(berries[~learn])
    even = np.full(len(set(kind)), 1 / len(set(kind)))
    judge = LinearDiscriminantAnalysis(priors=even).fit(berries[learn], kind[learn])
    graded[name] = report.balanced_accuracy(boot, kind[~learn], judge.predict(berries[~learn]))

# %% tags=["hide-input", "recorded"]
# %%needs two_classes
_, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(8, 2.5))
separations = {name: report.Estimate.of(draws) for name, draws in apart.items()}
report.dots({"": separations}, "separation", left)
report.dots({"": graded}, "balanced accuracy from colour alone", right)
report.show(
    f"Seven treatments of {np.sum(~learn):,} berries in {boot.n} groups of photos.",
    f"The best for separation is “{max(separations, key=separations.get)}”, and for the "
    f"classifier “{max(graded, key=graded.get)}”.",
)

# %% [markdown]
# A lead on the left that is missing on the right says that a treatment has turned down lightness,
# which varies much within a class. It has then made the colours look tidier, and added nothing.
#
# On the public photos, the best gain in CIELab is 0. That erases lightness, and the Retinex with
# it, so that lead is no merit of Retinex. But the usual gain of 80 also separates those berries
# better than their original colours do. So the first check below does not hang on that odd setting.
#
# The claim is that 35/30/35 beats the original colours and other proportions. The paper tried only
# a few of those, so we do not ask it to beat the best of our triangle: only equal shares, and the
# mean of its neighbours with every share from 25% to 45%.

# %%
# %%needs two_classes
neighbours = [s for s in shares if s.min() >= 25 and s.max() <= 45 and tuple(s) != PAPERS]
leads = {}
for reading in READINGS:
    papers = apart[f"I-MSRCR {reading}"]
    leads[reading] = {"original": papers - apart["no enhancement"]}
    if reading in tried:
        equal, *others = (
            resampled(enhanced(reading, ~learn, *tuned[reading], s)) for s in [EQUAL, *neighbours]
        )
        leads[reading] |= {"equal": papers - equal, "others": papers - np.mean(others, axis=0)}

# %% tags=["hide-input", "recorded"]
# %%needs two_classes
RIVALS = {"original": "the original colours", "equal": "equal shares", "others": "its neighbours"}
report.dots(
    {
        reading: {RIVALS[check]: report.Estimate.of(draws) for check, draws in checks.items()}
        for reading, checks in leads.items()
    },
    "lead of I-MSRCR in separation, paired",
).axvline(0, color="grey")
report.show("The checks of B1 under each reading.", "Marks right of the line favour the paper.")
report.record(
    effects=[
        effect("B1", check, bushes.name, boot.n, draws, f"I-MSRCR {reading}")
        for reading, checks in leads.items()
        for check, draws in checks.items()
    ],
    separation=separations,
    accuracy=graded,
    tuned=tuned,
    proportions=best,
)

# %% [markdown]
# ## Recap
#
# - "The colours look more distinct" becomes testable once it is a number with an interval.
# - Tune on training photos, and judge on others. Where the words allow several methods, judge each.
# - A gain for each channel is nearly a linear change. It can please the eye, but tells a
#   classifier nothing new.
