# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Describing a region
#
# T1 leaves a scatter of dark regions on many nuts, and most are harmless. To tell them apart, the
# paper describes each by twenty numbers, its *features*, and keeps nine. All nine are about shape.
#
# **Aims:** compute shape features; see what they can and cannot tell; compare sets of features
# without cheating; see why W4 cannot be tested. **Time:** 25 minutes.

# %% tags=["parameters"]
data = ""  # your own photos: a folder, an index table or one file; empty: the book's
budget = "quick"  # quick or full
seed = 0

# %% tags=["hide-input"]
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from skimage import measure
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fruitbook import figure_beside, quote
from fruitbook.reader import example, open_data
from fruitbook.walnut.kinds import families
from fruitlib import report
from fruitlib.data import grouped_folds, halves, read_image
from fruitlib.errors import InputError
from fruitlib.imaging import mark
from fruitlib.simulate.walnut import best_view, grow, specimens
from fruitlib.svm import OneAgainstRest
from fruitlib.walnut import FEATURES, NINE, label_regions, region_features, segment
from fruitlib.walnut.shell import crop
from fruitlib.walnut.tables import region_table, thin

report.start_page()
nuts, repeats = {"quick": (36, 2), "full": (270, 5)}[budget]
walnuts = open_data(data) if data else specimens(nuts, seed)
report.banner(walnuts)
KINDS, FAMILIES, family_of = families(walnuts)
outlines = bool(KINDS)

# %% [markdown]
# ## From a mask to regions
#
# A *region* is a set of dark pixels that touch, at an edge or a corner. We drop specks under 0.02%
# of the nut's area, which have no shape to speak of.

# %%
broken = grow(np.random.default_rng(11), ["breakage"], "rough")
image = example(walnuts) if data else best_view(broken).image
found = segment(image)
regions = label_regions(found)
if not regions.any():
    raise InputError("T1 finds no dark region on the first damaged nut. Give another photo.")
largest = max(measure.regionprops(regions), key=lambda region: region.area)

# %% tags=["hide-input"]
axes = report.pictures(
    [crop(mark(image, regions > 0), found.nut).image, ~largest.image],
    [f"{regions.max()} regions", "the largest, in its convex hull"],
)
axes[1].contour(
    np.pad(largest.image_convex, 1),
    [0.5],
    colors="C1",
    extent=(-1, largest.image.shape[1], -1, largest.image.shape[0]),
)
report.show(
    "The regions of a damaged nut, and the largest one enlarged.",
    "The convex hull is the shape that a rubber band around the region would take.",
)

# %% [markdown]
# ## The paper's nine
#
# | Feature | Our definition | Marks out |
# |---|---|---|
# | aspect ratio | length over width of the tightest rectangle | straight cracks |
# | dispersion | perimeter² over area; about 13 for a disc | thin or ragged regions |
# | Euler number | 1 minus the number of holes, pinholes too | a ring around a kernel |
# | eccentricity | how stretched the region is: 0 for a disc, nearly 1 for a line | long regions |
# | vertices | corners of a polygon that follows the outline closely | complex outlines |
# | solidity | area over the area of the convex hull | branched or bent regions |
# | moments xx, yy, xy | the spread in x, y and slantwise, over the area | thinness, direction |
#
# Most are a line of NumPy or a property in scikit-image.

# %%
rows, columns = largest.coords.T
(xx, xy), (_, yy) = np.cov(columns, rows, bias=True) / largest.area
plain = {
    "Euler number": largest.euler_number, "eccentricity": largest.eccentricity,
    "solidity": largest.solidity, "moment xx": xx, "moment yy": yy, "moment xy": xy,
}  # fmt: skip

# %%
fast = pd.Series(region_features(found, regions)[largest.label - 1], FEATURES)
tolerance = 0.02 if largest.area > 1000 else 0.25  # the two draw a hull's edge differently
assert np.allclose(list(plain.values()), fast[list(plain)], atol=tolerance)
report.table(fast[list(NINE)].to_frame("the largest region"))

# %% [markdown]
# The paper says that the other eleven concern geometry, texture and position, but does not name
# them. Ours are area, perimeter, length, width and extent (area over that of the rectangle); the
# grey levels' mean, standard deviation, entropy (how varied they are) and gradient; and the
# distance from the nut's middle, both in any direction ("off centre") and along its long axis
# ("toward a pole").
#
# ## Most regions are not defects
#
# A region takes the kind that covers most of it in the true mask, or else is "other". A patchy
# spot gives many regions. The paper counts about one for each defect, so we keep the largest and
# set the fragments aside.

# %%
# %%needs outlines
table = region_table(walnuts, KINDS).query("not fragment").reset_index(drop=True)
y = family_of[table.kind]

# %% tags=["hide-input", "recorded"]
# %%needs outlines
ours = np.bincount(table.kind, minlength=1 + len(KINDS))
papers = {} if data else {"the paper's": [26_872, 192, 885, 166, 276, 175, 221, 352]}
report.table(pd.DataFrame({"our regions": ours, **papers}, ["other", *KINDS]))
quote(other=f"{np.mean(y == 0):.0%}")

# %% [markdown]
# "Other" makes up {glue:text}`other` of our regions, and 92% of the paper's
# {cite:p}`liu2015walnut`. Plain *accuracy*, the share of answers that are right, would be useless
# here: answering "other" every time would score that much.


# %% tags=["hide-input"]
# %%needs outlines
def close_up(row: pd.Series) -> np.ndarray:
    image = read_image(walnuts.table.photo[row.photo])
    mask = label_regions(segment(image)) == row.region
    top, left = np.argwhere(mask).mean(axis=0).astype(int)
    return np.pad(mark(image, mask), ((90, 90), (90, 90), (0, 0)), "edge")[
        top : top + 180, left : left + 180
    ]


chosen = [table[y == n].sort_values("area").iloc[int(0.8 * np.sum(y == n))] for n in set(y)]
titles = [
    f"{n}\ndispersion {r.dispersion:.0f}, solidity {r.solidity:.2f}"
    for n, r in zip([FAMILIES[n] for n in set(y)], chosen, strict=True)
]
report.pictures([close_up(row) for row in chosen], titles)
report.show(
    "One region of each family, in blue, at the same scale.",
    "Only the blue shape reaches the nine features.",
)

# %% tags=["hide-input"]
# %%needs outlines
_, axes = plt.subplots(1, 2, figsize=(8, 3.3))
for ax, (across, up) in zip(axes, [("dispersion", "solidity"), ("area", "gradient")], strict=True):
    for n, (family, marker) in enumerate(zip(FAMILIES, cycle(".^soD"))):
        colour = f"C{n - 1}" if n else "0.7"
        own = table[y == n].head(1500 if n == 0 else 120)
        ax.plot(own[across], own[up], marker, color=colour, markersize=3, label=family)
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.tick_params(which="minor", labelbottom=False)
axes[0].set_xticks([20, 50, 100, 200, 500])
axes[0].set(title="two of the nine", xlabel="dispersion", ylabel="solidity")
axes[1].set(
    title="two of the other eleven",
    xlabel="area (% of the nut)",
    ylabel="gradient (grey levels per pixel)",
)
axes[0].legend()
report.show(
    "Regions in two pairs of features.",
    "In shape, the defects lie among the wrinkles. Size and sharpness pull them further apart.",
)

# %% [markdown]
# ## Nine, twenty, or another nine
#
# The classifier is the paper's RBF SVM, which the [next chapter](05_classifiers.ipynb) explains. We
# *train* it on half of the nuts, showing it their regions with the right answers, and *test* it on
# the rest. In training we keep only two "other" regions for each defect; the test keeps them all.
# The score is *balanced accuracy*: the mean recall of the families and "other", where a
# recall is the share of a family's regions that are named correctly.

# %%
# %%needs outlines
X = np.arcsinh(table[list(FEATURES)].to_numpy())  # like a logarithm, it tames long tails


def decide(columns: list[int], learn: np.ndarray, test: np.ndarray) -> np.ndarray:
    model = make_pipeline(StandardScaler(), OneAgainstRest("RBF"))
    return model.fit(X[learn][:, columns], y[learn]).predict(X[test][:, columns])


# %% [markdown]
# *Forward selection* builds a rival set: start with nothing, and nine times add the feature that
# helps most. "Helps" must be judged on training nuts alone. A set chosen on the test nuts would be
# flattered by them.


# %%
# %%needs outlines
def select_forward(learn: np.ndarray) -> list[int]:
    inner = grouped_folds(y[learn], table.group[learn], 2, seed)

    def score(columns: list[int]) -> float:
        truth = np.concatenate([y[learn[check]] for _, check in inner])
        decided = np.concatenate(
            [decide(columns, learn[fit], learn[check]) for fit, check in inner]
        )
        return np.mean([np.mean(decided[truth == n] == n) for n in set(truth)])

    chosen = []
    while len(chosen) < 9:
        chosen.append(max(set(range(20)) - set(chosen), key=lambda new: score([*chosen, new])))
    return chosen


# %%
# %%needs outlines
def compare(number: int, learn: np.ndarray, test: np.ndarray) -> tuple[pd.DataFrame, list[int]]:
    learn = thin(y, learn, 2, seed)
    subsets = {
        "the paper's nine": list(range(9)),
        "all twenty": list(range(20)),
        "nine by forward selection": select_forward(learn),
        "the other eleven": list(range(9, 20)),
        "nine at random": list(np.random.default_rng([seed, number]).permutation(20)[:9]),
    }
    decisions = {name: decide(columns, learn, test) for name, columns in subsets.items()}
    return pd.DataFrame(decisions, test), subsets["nine by forward selection"]


splits = enumerate(halves(table.group, repeats, seed))
runs = Parallel(-1, prefer="threads")(delayed(compare)(n, *split) for n, split in splits)

# %%
# %%needs outlines
decisions = pd.concat(decided for decided, _ in runs)
boot = report.Bootstrap(table.group[decisions.index])
draws = {
    name: boot.mean_recall(y[decisions.index], decisions[name], np.unique(y)) for name in decisions
}
cost = report.Estimate.of(draws["all twenty"] - draws["the paper's nine"])

# %% tags=["hide-input", "recorded"]
# %%needs outlines
ax = report.dots(
    {"": {name: report.Estimate.of(d) for name, d in draws.items()}}, "balanced accuracy"
)
ax.axvline(1 / len(set(y)), color="grey")
ax.set_xlim(0.1, 1)
report.show(
    f"Five sets of features, over {repeats} splits of the nuts; {boot.n} nuts were tested.",
    "The grey line is the score of always giving one answer.",
)
picked = pd.Series([FEATURES[n] for _, chosen in runs for n in chosen[:3]]).value_counts()
quote(cost=f"{cost:+.2f}", picked=", ".join(picked.index[:3]))
counted = f"{', '.join(map(str, ours[1:]))}, and {ours[0]:,}"
report.record(figures=[figure_beside("W4", "regions", walnuts.name, counted)], twenty_add=cost)

# %% [markdown]
# Going from the nine to all twenty changes the score by {glue:text}`cost`, a *paired* difference.
# Its interval comes from drawing the test nuts at random many times, and scoring both sets on each
# draw. Forward selection most often began with these: {glue:text}`picked`.
#
# The nine are blind to size, darkness and position. A speck and a spot of the same outline look
# alike to them. Blindness to position is the oddest, since three of the paper's classes (side,
# side-tail and tail spots) differ in nothing else. But our eleven are not the authors' eleven, and
# our nuts are simulated, so this does not show that they chose badly among theirs. W4 stays
# untested.
#
# ## Recap
#
# - Shape features ignore scale and brightness. That makes them portable, and it discards evidence.
# - When one class dwarfs the rest, report recalls, not accuracy.
# - Choosing features is part of training, so it must not see the test nuts.
