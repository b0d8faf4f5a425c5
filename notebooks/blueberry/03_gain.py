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
budget = "quick"  # quick or full
seed = 0
real = False  # use the public photos in place of simulated ones

# %% tags=["hide-input"]
import cv2
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from skimage.color import rgb2lab
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from fruitbook import effect
from fruitbook.slider import slider
from fruitlib import report
from fruitlib.blueberry import retinex
from fruitlib.blueberry.colours import berry_pixels
from fruitlib.blueberry.photos import boxed_photos
from fruitlib.data import load

report.start_page()
data = load("blueberry" if real else "simulated-blueberry", budget, seed, boxes=True)
report.banner(data)
photos = boxed_photos(data, np.arange(len(data.table)), 320)
SCALES = np.divide(retinex.SCALES, 2)  # the usual ones suit photos of 640 pixels

# %% [markdown]
# ## Our reading of I-MSRCR
#
# Our copy of the paper has no formulas. We read the proportions as a gain for each channel: a
# share $p$ multiplies that channel's restoration by $3p$. Equal shares then give plain MSRCR.

# %% tags=["remove-input"]
report.source(retinex.display)

# %% [markdown]
# ## A measure of separation
#
# The paper converts to *CIELab*, in which distance is roughly how different two colours look. L* is
# lightness, a* runs from green to red, and b* from blue to yellow. We take each berry's mean colour
# there. The *separation* is the share of the berries' variance that lies between the classes: 0 if
# their means coincide, and 1 if each class is a single colour. The code finds it as 1 minus the
# share within the classes. Its `weights` serve later, when we resample the photos for an interval.

# %%
kind = np.concatenate([boxes[:, 4] for _, boxes in photos]).astype(int)
about = data.table.loc[np.repeat(data.table.index, [len(boxes) for _, boxes in photos])]
learn = (about.split == "train").to_numpy()


def lab(pixels: np.ndarray) -> np.ndarray:
    return rgb2lab(pixels.mean(axis=1) / 255)


def separation(colours: np.ndarray, kind: np.ndarray, weights: np.ndarray | None = None) -> float:
    def scatter(rows: np.ndarray) -> float:
        own = np.ones(len(kind))[rows] if weights is None else weights[rows] + 1e-12
        return own @ np.sum((colours[rows] - own @ colours[rows] / own.sum()) ** 2, axis=1)

    return 1 - sum(scatter(kind == number) for number in range(3)) / scatter(kind >= 0)


# %% [markdown]
# Gain, offset and proportions act on each pixel alone. So we run the slow part of MSRCR once, keep
# the berries' pixels, and try every setting on those.

# %%
restored = np.concatenate(
    [berry_pixels(retinex.restored(im, SCALES), boxes) for im, boxes in photos]
)
PAPER = {"gain": retinex.GAIN, "offset": retinex.OFFSET, "proportions": (35, 30, 35)}


def on_training(**setting: object) -> float:
    return separation(lab(retinex.display(restored[learn], **PAPER | setting)), kind[learn])


# %% [markdown]
# ## Gain and offset
#
# Look at what the gain does to one photo, before measuring it on many.

# %%
example = next(image for image, boxes in photos[len(photos) // 2 :] if len(set(boxes[:, 4])) == 3)


def with_gain(gain: float) -> tuple[np.ndarray, str]:
    shown = retinex.msrcr(example, scales=SCALES, gain=gain)
    return shown, f"{np.isin(shown, [0, 255]).any(axis=2).mean():.0%} of the pixels clip"


# %% tags=["hide-input"]
credit = f" Photo: {data.credit}." if real else ""
slider(
    with_gain,
    {"gain (grey levels)": [10, 20, 40, 60, 80, 120, 160, 240, 320]},
    [retinex.GAIN],
    "One photo after I-MSRCR.",
    "A low gain leaves everything near mid-grey. A high one adds contrast, until more and more "
    f"pixels clip: they reach 0 or 255 in some channel.{credit}",
)

# %% [markdown]
# Now score a grid of gains and offsets.

# %%
gains, offsets = [20, 40, 60, 80, 120, 160, 240], [48, 88, 128, 168, 208]
grid = pd.DataFrame(
    [[on_training(gain=g, offset=o) for g in gains] for o in offsets], offsets, gains
)
offset, gain = grid.stack().idxmax()

# %% tags=["hide-input"]
_, ax = plt.subplots(figsize=(8, 2.6))
plt.colorbar(ax.imshow(grid, cmap="cividis", aspect="auto", origin="lower"), label="separation")
for (row, column), value in np.ndenumerate(grid):
    ax.text(
        column,
        row,
        f"{value:.2f}",
        ha="center",
        va="center",
        color="black" if value > np.mean([grid.min(axis=None), grid.max(axis=None)]) else "white",
    )
ax.set(xticks=range(len(gains)), xticklabels=gains, xlabel="gain (grey levels)")
ax.set(yticks=range(len(offsets)), yticklabels=offsets, ylabel="offset (grey levels)")
report.show(
    "Separation of the training berries, with the paper's proportions.",
    f"The best is at gain {gain} and offset {offset}. Until pixels clip, gain stretches the "
    "gaps between classes and the spread within them alike, so it changes little.",
)

# %% [markdown]
# ## The proportions
#
# Three shares that add up to 100% are a point in a triangle. Each corner gives everything to one
# channel.

# %%
shares = np.array([(r, g, 100 - r - g) for r in range(10, 81, 5) for g in range(10, 91 - r, 5)])
tried = np.array([on_training(gain=gain, offset=offset, proportions=own) for own in shares])
best = tuple(shares[tried.argmax()])

# %% tags=["hide-input"]
CORNERS = np.array([[0, 0], [0.5, 0.866], [1, 0]]) / 100
_, ax = plt.subplots(figsize=(8, 4))
plt.colorbar(
    ax.tricontourf(*(shares @ CORNERS).T, tried, 14, cmap="cividis"),
    label="separation",
    format="%.2f",
)
ax.fill(*(100 * CORNERS).T, fill=False, edgecolor="grey")
for name, (x, y) in zip(("all red", "all green", "all blue"), 100 * CORNERS, strict=True):
    ax.text(x, y + (0.02 if y else -0.05), name, ha="center")
for name, own, marker in [("the paper's", (35, 30, 35), "o"), ("the best", best, "*")]:
    ax.plot(
        *own @ CORNERS,
        marker,
        color="white",
        markeredgecolor="black",
        markersize=11,
        label=f"{name}: {'/'.join(map(str, own))}",
    )
ax.set(aspect="equal", ylim=(-0.07, 0.93))
ax.set_axis_off()
ax.legend(loc="upper left", bbox_to_anchor=(-0.2, 0.95))
report.show(
    "Separation of the training berries, for each mixture of red, green and blue.",
    "The paper's point lies almost at the middle, which is plain MSRCR.",
)

# %% [markdown]
# ## Against simpler enhancements
#
# *Grey world* scales each channel so that the photo's mean is grey. *CLAHE* spreads out the
# lightness in each of 8×8 tiles. The paper says that I-MSRCR starts with a conversion to CIELab, so
# we also try the other reading of that: Retinex on the lightness alone, with the colours left as
# they are. The three forms of MSRCR all use the best gain and offset from the grid, however harsh
# those look.


# %%
def grey_world(image: np.ndarray) -> np.ndarray:
    return cv2.transform(image, np.diag(110 / np.array(cv2.mean(image)[:3])))


def on_lightness(image: np.ndarray, change: object) -> np.ndarray:
    light, a, b = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2LAB))
    return cv2.cvtColor(cv2.merge([change(light), a, b]), cv2.COLOR_LAB2RGB)


def grey_retinex(light: np.ndarray) -> np.ndarray:
    return retinex.msrcr(cv2.merge([light] * 3), scales=SCALES)[..., 0]


# %%
def with_shares(proportions: tuple) -> object:
    return lambda image: retinex.msrcr(
        image, scales=SCALES, gain=gain, offset=offset, proportions=proportions
    )


methods = {
    "no enhancement": lambda image: image,
    "grey world": grey_world,
    "CLAHE": lambda image: on_lightness(image, cv2.createCLAHE(2).apply),
    "Retinex on L*": lambda image: on_lightness(image, grey_retinex),
    "plain MSRCR": with_shares((1, 1, 1)),
    "35/30/35": with_shares((35, 30, 35)),
    "best proportions": with_shares(best),
}
colours = {
    name: lab(np.concatenate([berry_pixels(method(image), boxes) for image, boxes in photos]))
    for name, method in methods.items()
}

# %% tags=["hide-input"]
_, axes = plt.subplots(2, 3, figsize=(8, 5.2), sharex="row", sharey="row")
for (top, bottom), name in zip(
    axes.T, ("no enhancement", "35/30/35", "best proportions"), strict=True
):
    top.imshow(methods[name](example))
    top.set(title=name, xticks=[], yticks=[])
    for number, (colour, marker) in enumerate([("blue", "o"), ("pink", "s"), ("orange", "^")]):
        a, b = colours[name][~learn & (kind == number), 1:].T
        bottom.plot(
            a,
            b,
            marker,
            markersize=2,
            alpha=0.6,
            color=report.COLOURS[colour],
            label=data.box_classes[number],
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
boot = report.Bootstrap(about.group[~learn], draws=500, seed=seed)
apart, graded = {}, {}
for name, own in colours.items():
    apart[name] = np.array(
        [separation(own[~learn], kind[~learn], w[boot.fruit]) for w in boot.weights]
    )
    judge = LinearDiscriminantAnalysis(priors=[1 / 3] * 3).fit(own[learn], kind[learn])
    graded[name] = report.balanced_accuracy(boot, kind[~learn], judge.predict(own[~learn]))

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(8, 2.7))
separations = {name: report.Estimate.of(draws) for name, draws in apart.items()}
report.dots({"": separations}, "separation", left)
report.dots({"": graded}, "balanced accuracy from colour alone", right)
rivals = {"original": "no enhancement", "equal": "plain MSRCR", "tuned": "best proportions"}
leads = {check: apart["35/30/35"] - apart[name] for check, name in rivals.items()}
report.show(
    f"Seven treatments of {np.sum(~learn):,} berries in {boot.n} groups of photos.",
    "The separation with the paper's proportions, minus that with "
    + "; ".join(
        f"{rivals[check]}: {report.Estimate.of(draws):+.3f}" for check, draws in leads.items()
    )
    + ".",
)
report.record(
    effects=[effect("B1", check, data, boot, draws) for check, draws in leads.items()],
    separation=separations,
    accuracy=graded,
    best={"gain": gain, "offset": offset, "proportions": best},
)

# %% [markdown]
# All three forms of MSRCR leave the classes less separate than they were in the photos. And no
# treatment clearly helps the classifier.
#
# ## Recap
#
# - "The colours look more distinct" becomes testable once it is a number with an interval.
# - Tune on training photos, and judge on others.
# - A gain for each channel is nearly a linear change. It can please the eye, but tells a
#   classifier nothing new.
