# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A better way to find bruises
#
# PCA keeps what varies most, and a bruise varies little. This chapter looks for the bruise
# directly. It compares each pixel with the rest of its own pear, learns how sound skin varies, and
# finds the patch that departs from it in the way that bruises do.
#
# **Aims:** cancel lamp and shape by working in logarithms; build a matched filter from labels
# alone; pick a few wavelengths for a cheap camera; see how every method fares as bruises fade.
# **Time:** 30 minutes.

# %% tags=["parameters"]
data = ""  # your own labelled ENVI scans: a folder or an index table; empty: the book's
budget = "quick"  # quick or full
seed = 0

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression

from fruitbook import quote
from fruitbook.pear import paper
from fruitbook.reader import open_data
from fruitlib import report
from fruitlib.data import grouped_folds
from fruitlib.imaging import blur_within
from fruitlib.pear.bruise import BruiseMap, choose_bands, relative_spectra
from fruitlib.pear.crops import Crops, gather
from fruitlib.pear.inspector import describe
from fruitlib.pear.stack import Stack
from fruitlib.pretrained import resnet
from fruitlib.simulate.pear import STAGES, trays

report.start_page()
count, size, CONTRASTS = {
    "quick": (18, 64, [1, 3]),
    "full": (48, 128, [0, 0.25, 0.5, 1, 2, 3]),
}[budget]
backbone = resnet.backbone(size)
pears = open_data(data or "simulated-pear", budget, seed, cubes=True)
report.banner(pears)
_, lot, CLASSES = paper.pilot_and_lot(pears, seed)
y, nm = lot.table.label.map(CLASSES.index).to_numpy(), np.array(lot.bands.centres)
shown = lot.table.groupby("label", sort=False).head(2)[:6].sort_values("place", kind="stable")
titles = [f"pear {row.place + 1}\n{row.label}" for row in shown.itertuples()]

# %% [markdown]
# ## Each pear is its own reference
#
# What the camera records is a product: lamp × shading × the pear's own colour × the bruise. In
# logarithms that is a sum. The lamp and the pear's colour add the same to every pixel, and shading
# adds a smooth, upturned bowl. So fit a bowl, a quadratic in the pixel's position, to each band and
# subtract it. What remains is local. Further down, `skin_spectra` gives it for each pixel of skin.

# %%
one = lot.fruit[shown.index[y[shown.index] > 0][0]]
relative, skin = relative_spectra(one)  # all bands, slightly blurred; `skin` omits rim and glints
band = np.abs(nm - 550).argmin()

logs, (v, u) = np.log(one.spectra[..., band]), np.mgrid[-1:1:64j, -1:1:64j]
terms = np.dstack([u**0, u, v, u * u, u * v, v * v])
bowl = terms @ np.linalg.lstsq(terms[skin], logs[skin])[0]
blurred = blur_within((logs - bowl).astype(np.float32), skin, 3)
assert np.allclose(blurred[skin], relative[skin, band], atol=1e-4)

# %% tags=["hide-input"]
stages = [
    np.where(one.mask, logs, np.nan),
    *(np.where(skin, i, np.nan) for i in (bowl, logs - bowl, relative[..., band])),
]
report.pictures(stages, ["log reflectance", "fitted bowl", "what remains", "blurred"])
report.show(
    "Removing a bruised pear's own trend, at about 550 nm.",
    "The bruise is now the widest dark patch, though freckles and mottling remain. The two white "
    "holes are the glints, which are left out.",
)

# %% [markdown]
# ## A filter that ignores what sound skin does
#
# Sound skin varies too, but in a few typical ways: more chlorophyll here, a freckle there.
# *Whitening* rescales the spectra so that sound skin varies by 1 in every direction. Its usual
# variations shrink, and anything unusual stands out. A *matched filter* then scores each pixel
# along the one direction in which bruises point.
#
# We have no outlines to learn that direction from, only labels. So begin with the guess "darker",
# find each bruised pear's most suspect patch, take their mean as the next guess, and repeat.

# %% tags=["remove-input"]
report.source(BruiseMap.fit, BruiseMap.inspect)

# %%
learn = np.flatnonzero(~lot.table.group.isin(shown.group))
bruise_map = BruiseMap.fit(lot.take(learn), y[learn] == 0)
maps = [bruise_map.inspect(one)[0] for one in lot.take(shown.index)]

# %% tags=["hide-input"]
axes = report.pictures(maps, titles)
for ax in axes:
    ax.images[0].set(cmap="magma", clim=(0, 10))
report.show(
    "Bruise maps of pears that the filter has not seen.",
    "Black is 0, and the brightest is ten times the spread of sound skin. Glints and the rim are "
    "left out.",
)

# %% [markdown]
# ## The patch's spectrum tells its age
#
# The map says where to look. The mean spectrum of its highest patch says what is there, and
# *logistic regression*, a linear classifier, grades the pear from it.

# %%
patches = describe(bruise_map, lot.take(learn)) @ np.linalg.inv(bruise_map.whitening)
few = choose_bands(patches, y[learn], 4)

# %% tags=["hide-input", "recorded"]
_, ax = plt.subplots(figsize=(8, 2.9))
for number, name in enumerate(CLASSES):
    low, middle, high = 100 * np.expm1(
        np.percentile(patches[y[learn] == number], [25, 50, 75], axis=0)
    )
    ax.fill_between(nm, low, high, alpha=0.2, linewidth=0)
    ax.plot(nm, middle, ["-", "--", "-."][number % 3], label=name)
ax.vlines(nm[few], 0, 1, transform=ax.get_xaxis_transform(), color="grey", linestyle=":")
ax.set(xlabel="wavelength (nm)", ylabel="patch against its own pear (%)")
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
report.show(
    "The suspect patch in each class: the median, and the middle half of the pears.",
    "Both simulated bruises are darkest in the blue. By the second day the bruise has faded a "
    "little in the infrared, while browning keeps it dark near 550 nm; the simulator was built "
    "so. Blurring and the bowl remove about half of a bruise's darkening. Dotted lines mark four "
    "chosen bands.",
)
quote(few=", ".join(f"{value:.0f}" for value in nm[few]))

# %% [markdown]
# A hyperspectral camera is too slow and too dear for most sorting lines. A camera with four
# filters is not. `choose_bands` adds bands one at a time, each time the one that sets the classes
# furthest apart. Here it takes {glue:text}`few` nm. The [experiment](experiment.ipynb) runs the
# whole method again on four bands alone.
#
# ## As bruises fade
#
# From here on, every pear is simulated.
# We chose how faint our bruises are, so one accuracy means little. Scale their contrast instead,
# where 1 is the level used so far, and test every method at each level.


# %%
def accuracies(lot: Crops, stack: Stack | None = None) -> dict[str, np.ndarray]:
    y, tray = lot.table.label.map(list(STAGES).index).to_numpy(), lot.table.group.to_numpy()
    splits = grouped_folds(y, tray, 4, seed)
    inputs = paper.inputs(describe(stack, lot.fruit), backbone) if stack else {}
    decided = paper.cross_validate(inputs, y, tray, splits, seed)
    decided["better"] = np.zeros_like(y)
    for learn, test in splits:
        X = describe(BruiseMap.fit(lot.take(learn), y[learn] == 0), lot.fruit)
        decided["better"][test] = (
            LogisticRegression(alpha=1 / 0.3, max_iter=1000)
            .fit(X[learn], y[learn])
            .predict(X[test])
        )
    boot = report.Bootstrap(lot.table.group + lot.table.place.astype(str))
    return {name: boot.mean(labels == y) for name, labels in decided.items()}


# %%
draws = {}
for contrast in CONTRASTS:
    pilot = gather(*trays(count // 3, seed + 1000, contrast))  # its components suit this contrast
    stack = Stack.fit(pilot.fruit, pilot.table.label.to_numpy())
    draws[contrast] = accuracies(gather(*trays(count, seed, contrast)), stack)

# %% tags=["hide-input", "recorded"]
curves = {c: {name: report.Estimate.of(d) for name, d in draws[c].items()} for c in CONTRASTS}
_, ax = plt.subplots(figsize=(8, 3.3))
LABELS = {"better": "better way", "resnet": "ResNet50, frozen", "svm": "SVM", "knn": "k-NN"}
for (name, label), marker in zip(LABELS.items(), "osD^", strict=True):
    value, low, high = np.array([curves[contrast][name] for contrast in CONTRASTS]).T
    ax.fill_between(CONTRASTS, low, high, alpha=0.15, linewidth=0)
    ax.plot(CONTRASTS, value, marker=marker, markersize=4, label=label)
ax.axhline(1 / 3, color="grey")
ax.set(
    xlabel="bruise contrast (1: about 8% darker at 970 nm)", ylabel="accuracy", ylim=(0.15, 1.02)
)
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
report.show(
    f"Accuracy against bruise contrast, on {count} pears at each level, split by tray.",
    "Shading shows 95% intervals, and the grey line is chance. The network's images are "
    f"{size} pixels a side, and no images are flipped.",
)

# %% [markdown]
# Bands that overlap do not settle which method is ahead. Both saw the same pears, so pair them.

# %% tags=["recorded"]
leads = {c: report.Estimate.of(draws[c]["better"] - draws[c]["resnet"]) for c in CONTRASTS}
report.table({f"contrast {c:g}": {"better way minus ResNet50": leads[c]} for c in leads}, "+.2f")

# %% [markdown]
# ## Lamps that drift
#
# Last, the control from the previous chapter: a drifting lamp, and no bruise. A drift that is the
# same at every pixel cancels in our ratios, so passing that test is built in. But a scanner has
# several lamps, which need not age alike. So we also let the drift fall on a strip of each pear.

# %%
DRIFTS = {"the same everywhere": {"drift": 0.03}, "on a strip": {"uneven": 0.03}}
controls = {
    name: report.Estimate.of(accuracies(gather(*trays(count, seed, 0, **drift)))["better"])
    for name, drift in DRIFTS.items()
}

# %% tags=["hide-input", "recorded"]
report.table({f"drift {name}": {"accuracy with no bruise": s} for name, s in controls.items()})
for name, score in controls.items():
    learnt = "learns the day" if score.low > 1 / 3 else "is not clearly above chance, 0.33"
    report.say(f"With a drift that is {name}, the better way {learnt}.")
report.record(contrast=curves, leads=leads, drift_alone=controls)

# %% [markdown]
# A strip that darkens day by day looks much like a bruise. Only fresh references, and classes that
# are mixed over the days, guard against that.
#
# Be wary of any lead, too. We wrote both the simulator and the method, and the method
# assumes what the simulator provides: a round fruit, and one smooth patch that is smaller than the
# rest of the skin. It was designed on a separate batch of simulated pears, and has never been tried
# on a real one.
#
# ## Recap
#
# - A ratio within one fruit cancels an even lamp, and the differences between fruit.
# - Whitening by sound skin makes small, unusual changes large.
# - Where the difficulty is a choice, report a curve and not a number.
