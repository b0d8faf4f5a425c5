# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Two thresholds
#
# The grey image holds three things: bright card, middling shell and dark defects. Two cuts should
# part them. The upper cut, T2, comes from a textbook method, Otsu's. The lower one, T1, is the
# paper's own invention, and the whole pipeline stands or falls with it.
#
# **Aims:** derive Otsu's threshold; follow the search for T1 step by step; find out what T1 depends
# on and where it fails. This tests W3 and W7. **Time:** 35 minutes.

# %% tags=["parameters"]
data = ""  # your own photos: a folder, an index table or one file; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # also use the public photos, which are downloaded

# %% tags=["hide-input"]
import time
from dataclasses import replace
from functools import partial
from itertools import combinations

import cv2
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import ndimage
from skimage.filters import threshold_otsu
from sklearn.metrics import roc_auc_score

from fruitbook import effect, figure_beside, quote
from fruitbook.reader import damaged, example, open_data
from fruitbook.slider import slider
from fruitlib import report
from fruitlib.data import Dataset, draw_outlines, load, outline_kinds, read_image
from fruitlib.imaging import frame, mark, resize, shrink
from fruitlib.simulate.walnut import FAMILY, KINDS, best_view, grow
from fruitlib.walnut import Search, find_nut, find_t1, preprocess, segment
from fruitlib.walnut.shell import crop

report.start_page()
walnuts = open_data(data or "simulated-walnut", budget, seed)
chestnuts, hazelnuts = (load("chestnut"), load("hazelnut")) if real else (None, None)
report.banner(*filter(None, [walnuts, chestnuts, hazelnuts]))
photo = best_view(grow(np.random.default_rng(3), ["T-crack"], "rough"))
image = example(walnuts) if data else photo.image
luma = preprocess(image)
outlines, simulated_nuts = outline_kinds(walnuts.table.annotation), not data
effects, figures = [], []

# %% [markdown]
# ## T2 makes two classes as different as they can be
#
# A threshold $t$ sorts the pixels into a dark class and a bright one. Say the dark class holds the
# share $w$ of the pixels with mean $m_0$, and the bright class has mean $m_1$. A *variance* is the
# mean squared distance from the mean. If the classes have variances $\sigma_0^2$ and $\sigma_1^2$,
# the whole image's is the sum of two terms:
#
# $$\sigma^2 = \underbrace{w\,\sigma_0^2 + (1-w)\,\sigma_1^2}_{\text{within the classes}}
#   + \underbrace{w\,(1-w)\,(m_0 - m_1)^2}_{\text{between them}}$$
#
# The total does not depend on $t$. So the cut that makes each class tightest is the one that makes
# the second term largest {cite:p}`otsu1979threshold`. Running sums of the *histogram*, the count
# of pixels at each grey level, give that term
# for every $t$ at once.

# %%
share = np.bincount(luma.ravel(), minlength=256) / luma.size
w, moment = share.cumsum()[:-1], (share * np.arange(256)).cumsum()
w = w.clip(1e-12, 1 - 1e-12)  # a class may be empty
m0, m1 = moment[:-1] / w, (moment[-1] - moment[:-1]) / (1 - w)
between = w * (1 - w) * (m0 - m1) ** 2
t2 = between.argmax()
assert t2 == threshold_otsu(luma)

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, sharex=True, figsize=(8, 2.6))
left.fill_between(range(256), 100 * share, color="grey", linewidth=0)
left.set(xlabel="grey level", ylabel="pixels (%)", ylim=(0, 2))
if simulated_nuts:
    left.text(95, 0.4, "nut", ha="center")
    left.text(228, 1.85, "card", ha="right")
right.plot(between)
right.set(xlabel="threshold t (grey level)", ylabel="variance between the classes")
for ax in (left, right):
    ax.axvline(t2, color="C1")
    ax.text(t2 - 3, 0.5, f"T2 = {t2}", color="C1", ha="right", transform=ax.get_xaxis_transform())
report.show(
    "The histogram, and Otsu's criterion for every threshold.",
    "The best cut lies between the nut's low hill and the card's tall peak, which is cut off here.",
)

# %% [markdown]
# The nut is the largest dark piece, with its holes filled. Sharpening draws a dark ring just inside
# its edge, so in our reading the outer three pixels are not searched for defects.

# %%
pieces, _ = ndimage.label(luma <= t2, np.ones((3, 3)))
nut = ndimage.binary_fill_holes(pieces == 1 + np.bincount(pieces.ravel())[1:].argmax())
shell = ndimage.binary_erosion(nut, np.ones((7, 7)))
if frame(luma <= t2).mean() > 0.5:  # a dark background, which the paper does not have
    shell = segment(image).searched  # the nut's lit side
counts = np.bincount(luma[shell], minlength=256)

# %% [markdown]
# ## T1 is where the histogram stops changing
#
# Otsu's method cannot find the defects, because they are too few to make a hill of their own. They
# form a low shelf to the left of the shell's hill. On a shelf, neighbouring counts are nearly
# equal, so their difference $Z$ is nearly zero. The paper looks for the place where the shelf
# begins.
#
# Its limits on $Z$ are numbers of pixels in a photo of 1600×1200, so we scale our counts to that
# size. We also smooth $Z$. The paper mentions neither step; we will see why both are needed.

# %%
raw = np.diff(counts * 1600 * 1200 / luma.size)
raw[0] = raw[1]  # sharpening piles clipped pixels up at level 0
z = ndimage.gaussian_filter1d(raw, 6)

# %% [markdown]
# **Step 1: the peak.** Start where $Z$ is largest, on the rising flank of the shell's hill. We skip
# the darkest tenth of the pixels, since a large spot has a steep flank of its own.

# %%
lowest = np.searchsorted(counts.cumsum(), 0.1 * counts.sum())
peak = lowest + z[lowest:].argmax()

# %% [markdown]
# **Step 2: the start.** Walk toward black in windows of α = 5 levels, until one holds β = 3 values
# of $Z$ in a row under γ = 80. The window's first value under γ is $Z_0$. (The text says "under β"
# here. We take that for a misprint.)

# %%
start = 0
for top in range(peak, -1, -5):
    gentle = z[top::-1][:5] < 80
    if any(gentle[i : i + 3].sum() == 3 for i in range(3)):
        start = top - gentle.argmax()
        break

# %% [markdown]
# **Step 3: the shelf.** From $Z_0$, take up to b = 3 steps of ten levels. In each, K1 counts the
# levels where $Z$ is at most μ = 10, and K2 those where it is at most μ/2. Stop when both counts
# are high enough. The paper calls these conditions P1 and P2, and shows them in a figure that our
# copy lacks; we ask that K1 reach five and K2 three. T1 is the level in the last step where $Z$ is
# nearest zero.

# %%
for top in range(start, -1, -10)[:3]:
    levels = np.arange(top, -1, -1)[:10]
    if np.sum(z[levels] <= 10) >= 5 and np.sum(z[levels] <= 5) >= 3:
        break
t1 = levels[np.abs(z[levels]).argmin()]

# %% [markdown]
# `segment` does all of this with OpenCV, [many times faster](../speed.md). It must agree.

# %%
found = segment(image)
assert (found.t1, found.t2) == (t1, t2)
assert np.array_equal(found.defects, shell & (luma <= t1))

# %% tags=["hide-input"]
right = max(200, peak + 30)
_, axes = plt.subplot_mosaic("hi;zi", figsize=(8, 4), width_ratios=[5, 3])
axes["h"].fill_between(range(256), counts, color="grey", linewidth=0)
axes["h"].set(ylabel="pixels", xlim=(0, right), xticklabels=[])
ax = axes["z"]
ax.plot(raw, color="0.85", linewidth=0.6)
ax.plot(z)
for number, taken in enumerate(found.walk.steps, 1):
    ax.axvspan(taken[-1], taken[0], color="C4", alpha=0.3, linewidth=0)
    ax.text(taken.mean(), -125, number, ha="center")
for name, limit in {"γ": 80, "μ": 10}.items():
    ax.axhline(limit, color="grey", linestyle=":", linewidth=1)
    ax.text(right + 2, limit, name, va="center")
for name, level in {"peak": peak, "Z₀": start, "T1": t1}.items():
    ax.plot(level, z[level], "o", color="C1")
    ax.annotate(
        name, (level, z[level]), (-5, 9), textcoords="offset points", ha="right", color="C1"
    )
ax.set(
    xlabel="grey level",
    ylabel="difference Z (pixels)",
    xlim=(0, right),
    ylim=(-140, max(260, 1.2 * z[peak])),
)
axes["h"].axvline(t1, color="C1")
axes["i"].imshow(crop(mark(image, found.defects), found.nut).image)
axes["i"].set_axis_off()
report.show(
    "The search for T1: the nut's histogram, its difference, and the pixels at or below T1 in "
    "blue.",
    "The walk runs leftward from the peak to Z₀, then through the numbered steps. The pale line "
    "is Z before smoothing: it crosses γ again and again.",
)

# %% [markdown]
# ## How well does it draw the defects?
#
# The method is for defects that are darker than the shell. Most cracks of the public
# chestnuts are paler, so they show a limit of transfer, and do not count against the paper.
#
# The *Dice score* of two masks is twice their overlap over their total area: 1 if they are the
# same, 0 if they share no pixel. We compute it for every possible threshold of every damaged photo.
# That gives T1's score, and also the best that *any* threshold could have done.


# %%
def survey(nuts: Dataset) -> pd.DataFrame:
    kinds, rows = outline_kinds(nuts.table.annotation), []
    for row in damaged(nuts).itertuples():
        if not outline_kinds([row.annotation]):
            continue
        found = segment(read_image(row.photo))
        truth = draw_outlines(row.annotation, kinds, found.nut.shape)
        hits = np.bincount(found.luma[found.searched & (truth > 0)], minlength=256)
        dice_at = 2 * hits.cumsum() / (found.counts.cumsum() + np.count_nonzero(truth))
        kind = kinds[np.bincount(truth[truth > 0]).argmax() - 1]
        rows.append({
            **row._asdict(), "family": FAMILY.get(kind, kind), "counts": found.counts,
            "pixels": truth.size, "dice_at": dice_at, "T1": dice_at[found.t1],
            "best threshold": dice_at.max(), "whole nut": report.dice(found.nut, truth),
        })  # fmt: skip
    return pd.DataFrame(rows)


# %%
# %%needs outlines
surveys = {}
for nuts in filter(None, [walnuts, chestnuts]):
    seen = surveys[nuts.name] = survey(nuts)
    boot, cracks = report.Bootstrap(seen.group), seen.family == "crack"
    checks = {
        "segments": boot.mean(seen.T1 - seen["whole nut"]),
        "cracks": boot.mean(seen.T1, cracks) - boot.mean(seen.T1, ~cracks),
    }
    effects += [effect("W3", name, nuts.name, boot.n, draws) for name, draws in checks.items()]

# %% tags=["hide-input", "recorded"]
# %%needs outlines
by_family = {}
for name, seen in surveys.items():
    boot = report.Bootstrap(seen.group)
    for mask in ("T1", "best threshold", "whole nut"):
        for family, own in seen.groupby("family"):
            line = f"{name}: {family} ({len(own)} photos)"
            by_family.setdefault(mask, {})[line] = report.Estimate.of(
                boot.mean(seen[mask], seen.family == family)
            )
report.dots(by_family, "mean Dice score").set_xlim(0, 1)
report.show(
    "T1 against the best possible threshold, and against calling the whole nut defective.",
    "A gap between T1 and the best threshold is the search's fault. A gap between the best "
    "threshold and 1 is the fault of thresholding itself.",
)

# %% [markdown]
# ## What T1 depends on
#
# First turn three of the settings yourself, on the nut that we have been following.


# %%
def turned(setting: str, value: float) -> tuple[np.ndarray, str]:
    found = segment(image, search=Search(**{setting: value}))
    score = "" if data else f", Dice score {report.dice(found.defects, photo.kinds):.2f}"
    return crop(mark(image, found.defects), found.nut).image, f"T1 = {found.t1}{score}"


# %% tags=["hide-input"]
for setting, label, values, point in [
    ("gamma", "γ (pixels)", [40, 80, 160], "A higher γ starts the steps sooner."),
    ("mu", "μ (pixels)", [10, 40, 80], "A higher μ ends them sooner, and the blue spreads."),
    ("smoothing", "smoothing (levels)", [0, 1, 6, 20], "Without it, the walk stops on the hill."),
]:
    subject = f"The pixels at or below T1 in blue, as {label.split()[0]} changes."
    start = [getattr(Search(), setting)]
    slider(partial(turned, setting), {label: values}, start, subject, point, side=260)

# %% [markdown]
# One nut proves little. Change one setting at a time, and score all the damaged photos again.

# %%
# %%needs outlines
seen = surveys[walnuts.name]
boot = report.Bootstrap(seen.group)


def dice_with(**changes: float) -> np.ndarray:
    search = Search(**changes)
    return np.array([p.dice_at[find_t1(p.counts, p.pixels, search).t1] for p in seen.itertuples()])


def mean_dice(**changes: float) -> report.Estimate:
    return report.Estimate.of(boot.mean(dice_with(**changes)))


# %%
# %%needs outlines
SWEEPS = {
    "alpha": [3, 5, 7, 10, 15], "beta": [1, 2, 3, 4, 5], "gamma": [20, 40, 80, 160, 320],
    "steps": [1, 2, 3, 4, 6], "mu": [2, 5, 10, 20, 40], "p1": [1, 3, 5, 8, 10],
    "p2": [0, 1, 3, 6, 10], "smoothing": [0, 1, 2, 6, 12], "skip": [0, 0.05, 0.1, 0.2, 0.3],
}  # fmt: skip
swept = {name: [mean_dice(**{name: value}) for value in SWEEPS[name]] for name in SWEEPS}

# %% tags=["hide-input", "recorded"]
# %%needs outlines
TITLES = [
    "α, window (levels)", "β, run (levels)", "γ (pixels)", "b, steps", "μ (pixels)", "P1: least K1",
    "P2: least K2", "smoothing (levels)", "darkest share skipped",
]  # fmt: skip
_, axes = plt.subplots(3, 3, sharey=True, figsize=(8, 5))
for number, (ax, name, title) in enumerate(zip(axes.flat, SWEEPS, TITLES, strict=True)):
    value, low, high = np.array(swept[name]).T
    colour, used = "C0" if number < 5 else "C1", SWEEPS[name].index(getattr(Search(), name))
    ax.fill_between(range(5), low, high, color=colour, alpha=0.2, linewidth=0)
    ax.plot(value, ".-", color=colour)
    ax.plot(used, value[used], "o", color="black", fillstyle="none", markersize=9)
    ax.set(xticks=range(5), xticklabels=SWEEPS[name], xlabel=title)
axes[1, 0].set_ylabel("mean Dice score")
report.show(
    "The Dice score as each setting moves. The first five are the paper's, the last four ours.",
    "The ring marks the value in use, and the band is a 95% interval.",
)

# %% [markdown]
# Our guess at P1 and P2 hardly matters, and neither do α and β. Smoothing matters a great deal. We
# chose our reading to do the paper the most good, while looking at other simulated nuts and at the
# hazelnuts.
#
# ## The paper's orthogonal experiment
#
# Settings can depend on each other, which changing one at a time misses. Trying five values of all
# five takes 3,125 runs. The paper chose them by an *orthogonal experiment*: a few runs, in which
# every pair of values of any two settings meets once. Its values are not given, so we take those
# above, and 25 runs. (Where β exceeds α no window can pass, so here α starts at 5.)

# %%
# %%needs outlines
LEVELS = {name: SWEEPS[name] for name in list(SWEEPS)[:5]} | {"alpha": [5, 7, 10, 15, 20]}
design = pd.DataFrame(
    [[(a + k * b) % 5 for k in range(5)] for a in range(5) for b in range(5)], columns=list(LEVELS)
)
assert all(len(design.groupby(list(pair))) == 25 for pair in combinations(LEVELS, 2))
design = design.apply(lambda numbers: np.array(LEVELS[numbers.name])[numbers])

# %% [markdown]
# A value's merit is the mean score of its five runs, on every second nut. Each setting takes its
# best value, and the other nuts test the result.

# %%
# %%needs outlines
tuning = seen.group.isin(seen.group.unique()[::2]).to_numpy()
runs = pd.Series([dice_with(**run)[tuning].mean() for run in design.to_dict("records")])
merits = {name: runs.groupby(design[name]).mean() for name in LEVELS}
chosen = {name: int(merit.idxmax()) for name, merit in merits.items()}
gain = report.Estimate.of(boot.mean(dice_with(**chosen) - dice_with(), ~tuning))

# %% tags=["hide-input", "recorded"]
# %%needs outlines
report.table({
    title: {
        "the paper's": int(getattr(Search(), name)),
        "ours": chosen[name],
        "best merit minus worst": merits[name].max() - merits[name].min(),
    }
    for name, title in zip(LEVELS, TITLES, strict=False)
})  # fmt: skip
quote(gain=f"{gain:+.2f}")
figures.append(figure_beside("W3", "settings", walnuts.name, ", ".join(map(str, chosen.values()))))

# %% [markdown]
# On the other nuts, our values change the Dice score by {glue:text}`gain` from the paper's. The
# rest of the book keeps the paper's.

# %% [markdown]
# ## The same nut, with more pixels
#
# Twice the pixels give twice the counts and twice $Z$, while γ and μ stay as they are. Photograph
# the same nuts with four cameras, and see whether T1 stays put. The *literal* reading follows the
# paper's text alone: it does not scale, smooth or skip.

# %%
HEIGHTS = [240, 480, 840, 1200]
literal = Search(smoothing=0, skip=0, rescale=False)
readings = {
    "literal": literal,
    "scaled only": replace(literal, rescale=True),
    "smoothed only": Search(rescale=False),
    "our reading": Search(),
}
kinds = KINDS * {"quick": 1, "full": 6}[budget]
if data:  # the cameras are imitated by resizing
    photos = [read_image(path) for path in damaged(walnuts).photo[:7]]
    sized = [[resize(p, h * p.shape[1] // len(p), h) for h in HEIGHTS] for p in photos]
else:
    nuts = [grow(np.random.default_rng([seed, 1, n]), [kind]) for n, kind in enumerate(kinds)]
    shots = [[best_view(nut, height=height) for height in HEIGHTS] for nut in nuts]
    sized = [[shot.image for shot in row] for row in shots]
t1s = {
    name: np.array([[segment(one, search=search).t1 for one in row] for row in sized])
    for name, search in readings.items()
}

# %% tags=["hide-input", "recorded"]
_, axes = plt.subplots(1, 4, sharey=True, figsize=(8, 2.7))
for ax, (name, values) in zip(axes, t1s.items(), strict=True):
    ax.plot(HEIGHTS, values[:7].T, ".-", color="C0", linewidth=1)
    ax.set(
        title=f"{name}\nmoves {np.ptp(values[:7], axis=1).mean():.0f} levels",
        xlabel="height (pixels)",
        xticks=HEIGHTS,
    )
axes[0].set_ylabel("T1 (grey level)")
report.show(
    "T1 of up to seven nuts at four image sizes, with the mean range of a nut's T1 above each "
    "panel.",
    "A method that did not depend on image size would draw level lines.",
)

# %% tags=["hide-input", "recorded"]
# %%needs simulated_nuts
at_full_size = {
    name: [
        report.dice(segment(row[-1].image, search=search).defects, row[-1].kinds) for row in shots
    ]
    for name, search in readings.items()
}
boot = report.Bootstrap(range(len(shots)))
literally, ours = (
    report.Estimate.of(boot.mean(at_full_size[r])) for r in ("literal", "our reading")
)
quote(literal=literally, ours=ours, nuts=len(shots))

# %% tags=["hide-input", "real-only", "recorded"]
if real:
    images, cracked = (
        [read_image(path) for path in hazelnuts.table.path],
        hazelnuts.table.label == "crack",
    )
    weights = report.Bootstrap(hazelnuts.table.group, draws=300)

    def ranking(search: Search, side: int) -> np.ndarray:
        masks = (segment(shrink(image, side), search=search).defects for image in images)
        areas = [
            np.bincount(ndimage.label(m, np.ones((3, 3)))[0][m], minlength=1).max() for m in masks
        ]
        draws = [
            roc_auc_score(cracked, areas, sample_weight=w[weights.fruit]) for w in weights.weights
        ]
        return np.array(draws)

    above_chance = ranking(Search(), 800) - 0.5
    effects.append(effect("W3", "found", hazelnuts.name, weights.n, above_chance))
    aurocs = {
        name: {f"{side} pixels": report.Estimate.of(ranking(s, side)) for side in (800, 400, 200)}
        for name, s in readings.items()
    }
    report.dots(aurocs, "chance that a cracked nut has the larger dark region (AUROC)").axvline(
        0.5, color="grey"
    )
    report.show(
        "The 100 real hazelnuts at three sizes. They have no outlines, so we ask only whether T1 "
        "ranks cracked nuts above good ones.",
        "0.5 is chance. On their dark background only the lit side of each nut is searched.",
    )

# %% [markdown]
# In the literal reading, T1 is close to a random number. A raw histogram is ragged, so the peak of
# its difference can fall anywhere on the hill, and scaling alone does not help. Smoothing
# removes the jumps, and scaling then removes over a third of the drift that is left.
#
# The literal reading deserves to be judged at the paper's own 1600×1200. There its Dice score on
# {glue:text}`nuts` nuts is {glue:text}`literal`, against {glue:text}`ours` for ours.

# %% [markdown]
# ## Where it fails


# %% tags=["hide-input"]
# %%needs simulated_nuts
def failure(row: pd.Series, kinds: list[str]) -> np.ndarray:
    image = read_image(row.path)
    marked = mark(image, segment(image).defects, draw_outlines(row.annotation, kinds, image.shape))
    return crop(marked, find_nut(image)).image


cases = {"breakage": ["breakage"], "spot": ["side spot"], "crack": ["I-crack"], "sound": []}
shown, titles = [], []
for family, kinds in cases.items():
    tries = [best_view(grow(np.random.default_rng([4, n]), kinds)) for n in range(5)]
    masks = [segment(shot.image).defects for shot in tries]
    worst = np.argmax([np.sum(m != (s.kinds > 0)) for m, s in zip(masks, tries, strict=True)])
    shot, mask = tries[worst], masks[worst]
    shown.append(crop(mark(shot.image, mask, shot.kinds), shot.nut).image)
    titles.append(f"{family}: Dice {report.dice(mask, shot.kinds):.2f}" if kinds else family)
report.pictures(shown, titles)
report.show(
    "The worst of five nuts of each sort. Blue is at or below T1; yellow is the truth.",
    "On a pale shell the search can stop too early, and take wrinkles and the shaded rim. Even "
    "then, a bared kernel is not dark enough.",
)

# %% tags=["hide-input", "real-only"]
if real:
    rows = surveys["chestnut"].query("family == 'crack'").iloc[2::6][:4]
    report.pictures(
        [failure(row, ["crack", "defect"]) for _, row in rows.iterrows()],
        [f"Dice {d:.2f}" for d in rows.T1],
    )
    report.show(
        "Cracked chestnuts.",
        "Their cracks bare pale flesh, which no search for dark pixels can find. Photos: "
        f"{chestnuts.credit}.",
    )

# %% [markdown]
# There are two causes. The search can stop at the wrong level: the chestnuts' dark stains
# are so wide that they form no shelf, and T1 walks right past them. And even the best
# level assumes that every defect is darker than all sound shell. But a nut's shaded side can be
# darker than a defect on its lit side, and some defects are not dark at all. [A better
# way](06_better_way.ipynb) starts from there.
#
# ## W7: how long it takes

# %%
cv2.setNumThreads(1)
began = time.thread_time()
for row in sized * 5:
    segment(row[-1])
milliseconds = 1000 * (time.thread_time() - began) / (5 * len(sized))

# %% tags=["hide-input", "recorded"]
ours = f"{milliseconds:.0f} ms on one core"
quote(ours_time=ours)
figures.append(figure_beside("W7", "segment", walnuts.name, ours))
moves = {name: np.ptp(values, axis=1).mean() for name, values in t1s.items()}
spans = {name: np.ptp([e.value for e in swept[name]]) for name in swept} if outlines else {}
report.record(effects=effects, figures=figures, t1_moves=moves, dice_spans=spans)

# %% [markdown]
# A photo 1,200 pixels high takes {glue:text}`ours_time`. The paper reports 0.5644 s in Matlab on a
# 2.4 GHz i3 processor {cite:p}`liu2015walnut`. The difference says more about machines and
# libraries than about the method.
#
# ## Recap
#
# - Otsu's T2 makes the variance between two classes largest. It needs two hills.
# - T1 walks down the shell's hill to where the histogram is flat.
# - A setting that counts pixels ties a method to one camera.
# - No single threshold finds a defect that is as bright as the shell.
