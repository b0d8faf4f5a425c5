# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sharpening, and choosing a channel
#
# A threshold needs one number for each pixel. The paper gets it in three steps: sharpen the photo,
# keep the best of nine *channels* (ways to turn a colour into one number), and remove specks with a
# median. It makes each choice by looking at pictures. We look too, and then measure.
#
# **Aims:** sharpen with a Laplacian; compute HSI, HSV and YUV; turn "clear" and "clean" into
# numbers that test claims W1 and W2. **Time:** 25 minutes.

# %% tags=["parameters"]
data = ""  # your own photos: a folder, an index table or one file; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # also use the public photos, which are downloaded

# %% tags=["hide-input"]
import re

import cv2
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import ndimage

from fruitbook import effect, quote
from fruitbook.reader import damaged, example, open_data
from fruitlib import report
from fruitlib.data import draw_outlines, load, outline_kinds
from fruitlib.data.images import read_shrunk
from fruitlib.simulate.walnut import best_view, grow
from fruitlib.walnut import find_nut, label_regions, laplacian_kernel, preprocess, segment, sharpen

report.start_page()
sets = [
    open_data(data or "simulated-walnut", budget, seed),
    *([load("chestnut"), load("hazelnut")] if real else []),
]
report.banner(*sets)
if data:  # look closely at the largest dark region
    image = example(sets[0])
    regions = label_regions(segment(image))
    defect = regions == 1 + np.bincount(regions.ravel(), minlength=2)[1:].argmax()
    defect = defect if defect.any() else ~defect
else:
    photo = best_view(grow(np.random.default_rng(3), ["T-crack", "side spot"], "rough"))
    image, defect = photo.image, photo.kinds == 1
y, x = (max(55, int(axis.mean())) for axis in np.nonzero(defect))
detail = np.s_[y - 55 : y + 55, x - 55 : x + 55]
outlines = outline_kinds(sets[0].table.annotation)

# %% [markdown]
# ## A Laplacian measures how far a pixel stands from its neighbours
#
# Add up a pixel's eight neighbours and subtract the pixel eight times. On a flat patch or an even
# slope the result is zero. In a crack the neighbours are brighter, so it is positive. Subtracting
# this *Laplacian*, written $\nabla^2 f$, from the image $f$ therefore gives an image $g$ in which
# the crack is darker still:
#
# $$g = f - \nabla^2 f$$

# %%
kernel = np.array([[1, 1, 1], [1, -8, 1], [1, 1, 1]])
laplacian = ndimage.convolve(image.astype(int), kernel[..., None], mode="nearest")
sharp = np.clip(image - laplacian, 0, 255).astype(np.uint8)

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, figsize=(8, 2.7), width_ratios=[1, 2])
left.imshow(image[detail])
left.axvline(35, color="white", linestyle="--", linewidth=1)
left.set_axis_off()
right.plot(sharp[detail][:, 35, 1], color="C1", linewidth=1, label="sharpened")
right.plot(image[detail][:, 35, 1], color="C0", linewidth=2, label="photo")
right.set(xlabel="distance down the dashed line (pixels)", ylabel="green (0–255)")
right.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
report.show(
    "Brightness along a line across a crack, before and after sharpening.",
    "The crack's walls get steeper and overshoot. Every small ripple grows as well.",
)

# %% [markdown]
# The 3×3 block of weights in the code is a *kernel*, and `convolve` takes its weighted sum at every
# pixel. The paper compares kernels with centres −4, −8, −12 and −16, and chooses −8. Its text gives
# only the centres. In our reading, the stronger kernels add weight to the four nearest neighbours.

# %%
CENTRES = [-4, -8, -12, -16]
sharpened = [sharpen(image, centre) for centre in CENTRES]
assert np.array_equal(sharpen(image, -8), sharp)  # the library's fast version agrees

# %% tags=["hide-input"]
weights = [
    "\n".join("  ".join(f"{w:g}" for w in row) for row in laplacian_kernel(c)) for c in CENTRES
]
report.pictures(
    [i[detail] for i in [image, *sharpened]], ["photo", *(w.replace("-", "−") for w in weights)]
)
report.show(
    "One crack under the four kernels, with each kernel's weights above it.",
    "A stronger centre gives harder edges and coarser grain.",
)

# %% [markdown]
# ## Nine ways to turn colour into one number
#
# HSI and HSV describe a colour by its *hue* (H, its place on the colour wheel), its *saturation*
# (S, how far it is from grey) and a brightness. That is the mean of red, green and blue (I), or the
# largest of them (V). YUV's brightness, Y or *luma*, weighs the three as the eye does. Its U and V
# say how far blue and red lie from Y.


# %%
def channels(image: np.ndarray) -> dict[str, np.ndarray]:
    r, g, b = np.moveaxis(image.astype(np.float32) / 255, -1, 0)
    low, high, mean = (
        np.minimum(np.minimum(r, g), b),
        np.maximum(np.maximum(r, g), b),
        (r + g + b) / 3,
    )
    luma = 0.299 * r + 0.587 * g + 0.114 * b
    angle = np.arctan2(np.sqrt(3) * (g - b), 2 * r - g - b) / (2 * np.pi) % 1
    hexagon = cv2.cvtColor(image, cv2.COLOR_RGB2HSV_FULL)[..., 0] / np.float32(256)
    return {
        "H of HSI": angle, "S of HSI": (mean - low) / (mean + 1e-6), "I of HSI": mean,
        "H of HSV": hexagon, "S of HSV": (high - low) / (high + 1e-6), "V of HSV": high,
        "Y of YUV": luma, "U of YUV": 0.492 * (b - luma), "V of YUV": 0.877 * (r - luma),
    }  # fmt: skip


nine = channels(sharp)

# %% tags=["hide-input"]
report.pictures(list(nine.values()), list(nine), columns=3)
report.show(
    "The nine channels of the sharpened photo, each stretched from black to white.",
    "White card has no hue, so its hue is pure noise. I, Y and V of HSV look much alike.",
)

# %% [markdown]
# ## A median removes specks and keeps edges
#
# The last step replaces each pixel by the middle value of its 3×3 neighbourhood. A lone outlier is
# never the middle value. At an edge, most neighbours lie on the pixel's own side, so the edge
# stays.

# %%
luma = np.round(255 * nine["Y of YUV"]).astype(np.uint8)
grey = ndimage.median_filter(luma, size=3, mode="nearest")
assert np.abs(grey.astype(int) - preprocess(image)).max() <= 1  # all three steps, in the library

# %% tags=["hide-input"]
blurred = ndimage.uniform_filter(luma, 3)
report.pictures(
    [i[detail] for i in (luma, grey, blurred)], ["Y", "3×3 median", "3×3 mean, for comparison"]
)
report.show(
    "The Y channel before and after filtering.",
    "The median takes back much of the grain that sharpening added, and leaves the crack crisp.",
)

# %% [markdown]
# ## Three measures
#
# *Edge contrast* is the mean *gradient*, or change in brightness per pixel, along a defect's
# outline. *Grain* is what is left of sound
# shell after a slight blur is subtracted: sensor noise, and the finest texture. *Separation* is the
# gap between two sets of pixels, in units of their spread.


# %%
def edge_contrast(grey: np.ndarray, outline: np.ndarray) -> float:
    return np.hypot(*(slope[outline] for slope in np.gradient(grey))).mean()


def grain(grey: np.ndarray, shell: np.ndarray) -> float:
    return (grey - cv2.blur(grey, (3, 3)))[shell].std()


def separation(a: np.ndarray, b: np.ndarray) -> float:
    return abs(a.mean() - b.mean()) / np.sqrt((a.var() + b.var()) / 2)


# %% [markdown]
# They need masks of the outline, the sound shell, the spots and the background. From the simulated
# lot we take one damaged view of each nut. On the chestnuts, the outlines called `defect` are
# mostly dark stains, and stand in for spots. In your own outlines, a spot has "spot" or "stain"
# in its name.


# %% tags=["hide-input", "recorded"]
def masks(photo: tuple, kinds: list[str]) -> dict[str, np.ndarray]:
    def grown(mask: np.ndarray, by: int) -> np.ndarray:
        return ndimage.maximum_filter(mask, 2 * by + 1)

    image = read_shrunk(photo.photo, 1600)
    nut, truth = find_nut(image), draw_outlines(photo.annotation, kinds, image.shape)
    spots = [n for n, kind in enumerate(kinds, 1) if re.search("(?i)spot|stain|^defect$", kind)]
    return {
        "image": image,
        "nut": ~grown(~nut, 4),
        "background": grown(nut, 40) & ~grown(nut, 4),
        "shell": ~grown(~nut | (truth > 0), 4),
        "outline": grown(truth > 0, 1) & grown(truth == 0, 1),
        "spots": np.isin(truth, spots),
    }


photos, boots, effects = {}, {}, []
for nuts in sets:
    rows, kinds = nuts.table, outline_kinds(nuts.table.annotation)
    if kinds:
        rows = rows[[bool(outline_kinds([annotation])) for annotation in rows.annotation]]
    if nuts.origin == "simulated":
        rows = damaged(nuts).groupby("group").head(1)
    rows = rows[:: 1 + len(rows) // 150]
    photos[nuts.name] = [masks(row, kinds) for row in rows.itertuples()]
    boots[nuts.name] = report.Bootstrap(rows.group)
report.table({name: {"photos": len(photos[name]), "nuts": boots[name].n} for name in photos})

# %% [markdown]
# ## W1: what sharpening gains and costs
#
# For each kernel we run all three steps, and divide each measure by its value without sharpening.
# The kernels marked "box" are another reading, with eight equal neighbours.


# %%
def measures(photo: dict, centre: int, shape: str = "cross") -> pd.Series:
    grey = preprocess(sharpen(photo["image"], centre, shape), centre=0).astype(np.float32)
    spots, shell = grey[photo["spots"]], grey[photo["shell"]]
    return pd.Series({
        "edge contrast": edge_contrast(grey, photo["outline"]),
        "grain": grain(grey, photo["shell"]),
        "separation of spots": separation(spots, shell) if spots.size else np.nan,
    })  # fmt: skip


# %%
# %%needs outlines
KERNELS = {f"−{-c}": (c, "cross") for c in CENTRES} | {
    "−12 box": (-12, "box"),
    "−16 box": (-16, "box"),
}
gains = {}
for nuts in sets[:2]:  # the hazelnuts have no outlines
    boot = boots[nuts.name]
    plain = pd.DataFrame(measures(photo, 0) for photo in photos[nuts.name])
    after = {k: pd.DataFrame(measures(p, *KERNELS[k]) for p in photos[nuts.name]) for k in KERNELS}
    gains[nuts.name] = {m: {k: boot.mean(after[k][m] / plain[m]) for k in KERNELS} for m in plain}

    edges = gains[nuts.name]["edge contrast"]
    fading = boot.mean((plain - after["−8"])["separation of spots"])
    checks = {"edges": edges["−8"] - edges["−4"], "fading": fading}
    effects += [effect("W1", name, nuts.name, boot.n, draws) for name, draws in checks.items()]

# %% tags=["hide-input", "recorded"]
# %%needs outlines
for name, gain in gains.items():
    estimates = {m: {k: report.Estimate.of(d) for k, d in gain[m].items()} for m in gain}
    ax = report.dots(estimates, "after sharpening ÷ before")
    ax.axvline(1, color="grey", linewidth=1)
    ax.set_ylabel("kernel's centre")
    report.show(
        f"What each kernel does to edges, grain and spots ({name}).",
        f"At −8, edge contrast is multiplied by {estimates['edge contrast']['−8']:.2f} "
        f"and grain by {estimates['grain']['−8']:.2f}. The separation of spots is multiplied by "
        f"{estimates['separation of spots']['−8']:.2f}; under 1 would mean that they fade.",
    )
first = gains[sets[0].name]
quote(
    **{
        key: report.Estimate.of(first[m]["−8"]).value
        for key, m in zip(["edges", "grain", "spots"], first, strict=True)
    }
)

# %% [markdown]
# On the first data set, centre −8 multiplies edge contrast by {glue:text}`edges` and grain by
# {glue:text}`grain`. Sharpening always costs noise: a Laplacian favours the finest detail, and
# nothing is finer than noise. The paper says only that −8 is the best *trade* among its four.
#
# That depends on what noise costs you, which the paper does not say. But −8 can be the best at
# some price only if the step up to it buys more edge for its noise than any step beyond it.


# %%
# %%needs outlines
def price(gain: dict, weaker: str, stronger: str) -> np.ndarray:
    """The edge contrast that a stronger kernel buys with each unit of grain."""
    edge, noise = (gain[m][stronger] - gain[m][weaker] for m in ("edge contrast", "grain"))
    return edge / noise


prices = {}
for name, gain in gains.items():
    prices[name] = {"−4 to −8": price(gain, "−4", "−8")}
    for reading, box in {"cross kernels": "", "box kernels": " box"}.items():
        beyond = {f"−8 to {k}{box}": price(gain, "−8", k + box) for k in ("−12", "−16")}
        trade = report.lead(prices[name]["−4 to −8"], beyond)
        effects.append(effect("W1", "trade", name, boots[name].n, trade, reading))
        prices[name] |= beyond

# %% tags=["hide-input", "recorded"]
# %%needs outlines
steps = prices[sets[0].name]
report.table({k: {n: report.Estimate.of(p[k]) for n, p in prices.items()} for k in steps})

# %% [markdown]
# Do spots fade? Two things pull against each other. Added grain blurs the difference between spot
# and shell, while a small patch is nearly all edge, and is darkened. There the separation is
# multiplied by {glue:text}`spots`. Our simulated spots are patchy, and the chestnuts
# have wide, smooth stains.

# %% [markdown]
# ## W2: which channel is best
#
# "Clean" becomes the contrast between nut and background, divided by the grain, in decibels
# (20 dB is a factor of ten).
# "Sets the nut off" becomes the separation of nut from background.


# %%
def quality(photo: dict) -> dict[tuple[str, str], float]:
    scores = {}
    for name, channel in channels(sharpen(photo["image"])).items():
        nut, background = channel[photo["nut"]], channel[photo["background"]]
        contrast = abs(nut.mean() - background.mean())
        scores["cleanest", name] = 20 * np.log10(contrast / grain(channel, photo["shell"]))
        scores["separation", name] = separation(nut, background)
    return scores


# %%
qualities = {"cleanest": {}, "separation": {}}
for nuts in sets:
    scores, boot = pd.DataFrame(quality(photo) for photo in photos[nuts.name]), boots[nuts.name]
    for check, by_data in qualities.items():
        draws = {name: boot.mean(scores[check, name]) for name in nine}
        by_data[nuts.name] = {name: report.Estimate.of(d) for name, d in draws.items()}
        lead = report.lead(draws.pop("Y of YUV"), draws)
        effects.append(effect("W2", check, nuts.name, boot.n, lead))

# %% tags=["hide-input", "recorded"]
_, axes = plt.subplots(1, 2, figsize=(8, 2.6 + 0.5 * len(sets)), sharey=True)
report.dots(qualities["cleanest"], "contrast over grain (dB)", axes[0])
report.dots(qualities["separation"], "separation of nut from background", axes[1])
report.show("The nine channels on two measures.", "Further right is better.")


def winner(scores: dict) -> str:
    ranked = sorted(scores, key=scores.get, reverse=True)
    return f"{ranked[0]} (Y is number {ranked.index('Y of YUV') + 1})"


report.table({d.name: {c: winner(qualities[c][d.name]) for c in qualities} for d in sets})
at_eight = {name: {m: g[m]["−8"][0] for m in g} for name, g in gains.items()} if outlines else {}
report.record(effects=effects, at_eight=at_eight)

# %% [markdown]
# On white card, I has two reasons to beat Y. A brown nut differs from white most in blue, which Y
# nearly ignores, and equal weights average noise away best. The two are much alike, though, so Y
# is a sound choice there. A dark background, as with the hazelnuts, is outside
# the paper's set-up: brightness then hardly sets a brown nut off.
#
# ## Recap
#
# - Sharpening subtracts a Laplacian. It raises edges, and it raises noise more.
# - A median undoes part of that harm without blurring edges.
# - "Best channel" has no meaning until you say what it is best for, and measure that.
