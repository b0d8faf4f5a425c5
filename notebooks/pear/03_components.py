# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Principal components
#
# Neighbouring bands say nearly the same thing, so 224 of them hold only a handful of independent
# facts. Principal component analysis (PCA) finds those. The paper reports that eight components
# hold 99% of the variance, and that the bruise shows in the fourth to the sixth.
#
# **Aims:** compute PCA from a covariance matrix; read component images and loadings; see why "PC4"
# names nothing in particular. This tests P1 and P2. **Time:** 30 minutes.

# %% tags=["parameters"]
data = ""  # your own ENVI scans: a folder, an index table or one header; empty: the book's
budget = "quick"  # quick or full
seed = 0

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import ndimage

from fruitbook import effect, figure_beside, quote
from fruitbook.reader import damaged, labelled, open_data
from fruitlib import report
from fruitlib.data import draw_outlines, outline_kinds, read_cube
from fruitlib.pear import principal_images, reflectance
from fruitlib.pear.correction import Corrected
from fruitlib.pear.crops import gather, read_crops
from fruitlib.pear.fruit import find_fruit, overview
from fruitlib.pear.stack import Stack, telling
from fruitlib.simulate.pear import trays

report.start_page()
pears = open_data(data or "simulated-pear", budget, seed, cubes=True)
report.banner(pears)
NAMES = [f"PC{k}" for k in range(1, 9)]
outlines, classes = outline_kinds(pears.table.annotation), labelled(pears, 2)
first = read_cube(pears.table.path[0])
nm = np.arange(first.shape[2]) if first.wavelengths is None else first.wavelengths

# %% [markdown]
# As in the paper, we work on one *crop* at a time: the box around one pear, with all its bands and
# some background.


# %%
def crops(row: pd.Series) -> list[dict]:
    cube, found = reflectance(row.path, row.white or None, row.dark or None), []
    bruise = draw_outlines(row.annotation, outlines, cube.shape) > 0
    whole = [((0, 0, *cube.shape[1::-1]), np.ones(cube.shape[:2], bool))]  # if it has no background
    fruit = find_fruit(overview(Corrected(cube, None, None))) or whole
    for place, ((x0, y0, x1, y1), mask) in enumerate(fruit):
        box, inner = np.s_[y0:y1, x0:x1], ndimage.binary_erosion(mask, iterations=3)
        skin = inner & ~ndimage.binary_dilation(bruise[box], iterations=2)
        pear = f"{row.group} {place}"
        found.append({"cube": cube[box].copy(), "bruise": bruise[box], "skin": skin, "pear": pear})
    return found


bruised = [crop for _, row in damaged(pears)[:30].iterrows() for crop in crops(row)]
usable = np.all([np.isfinite(crop["cube"]).mean(axis=(0, 1)) > 0.5 for crop in bruised], axis=0)
bruised = [crop | {"cube": crop["cube"][..., usable]} for crop in bruised]  # some bands are unlit
cube, nm, two_fruit = bruised[0]["cube"], nm[usable], len(bruised) > 1

# %% [markdown]
# ## PCA in four lines
#
# Treat each pixel as a point with a coordinate for each band. The *covariance* matrix says how the
# bands vary together. From it come the directions in which the points spread, the *loadings* (its
# eigenvectors), and how far they spread (its eigenvalues). A set of loadings is a *basis*. A
# pixel's *score* is its position along one of those directions. Each direction is a *component*,
# and they are numbered PC1, PC2 and so on, from the widest spread down.

# %%
valid = np.isfinite(cube).all(axis=2)  # saturated pixels stay out
centred = cube[valid] - cube[valid].mean(axis=0, dtype=float)
variances, loadings = np.linalg.eigh(centred.T @ centred / len(centred))
variances, loadings = variances[::-1], loadings[:, ::-1]
scores = centred @ loadings[:, :8]

# %% [markdown]
# The covariance is a sum over pixels, so it can be built a few lines at a time. `principal_images`
# does that straight from the raw file, and so [never holds a whole scan](../speed.md). It must
# agree, up to each component's sign.

# %%
found = principal_images(cube)
assert np.allclose(np.abs(found.scores[valid]), np.abs(scores), atol=0.01)
assert np.allclose(found.explained, variances[:8] / variances.sum(), atol=1e-5)


# %% tags=["hide-input"]
def stretched(crop: dict, image: np.ndarray) -> np.ndarray:
    return np.nan_to_num(image).clip(
        *np.nanpercentile(image[crop["skin"] | crop["bruise"]], [1, 99])
    )


titles = [f"{name}: {share:.3%}" for name, share in zip(NAMES, found.explained, strict=True)]
axes = report.pictures([stretched(bruised[0], found.scores[..., k]) for k in range(8)], titles, 4)
for ax in axes:
    if bruised[0]["bruise"].any():
        ax.contour(bruised[0]["bruise"], [0.5], colors="C4", linewidths=0.8)
report.show(
    "The first eight component images of one fruit, with each one's share of the variance.",
    "Any true bruise is outlined. PC1 is brightness. In our pears the next few mix the bruise "
    "with pigments and glints, and the last are mostly noise.",
)

# %% tags=["hide-input"]
_, axes = plt.subplots(2, 4, sharex=True, figsize=(8, 3.2))
for ax, name, loading in zip(axes.flat, NAMES, found.loadings, strict=True):
    ax.axhline(0, color="0.8")
    ax.plot(nm, loading, linewidth=0.9)
    ax.set_title(name)
plt.gcf().supxlabel("wavelength (nm)", size=9)
plt.gcf().supylabel("loading", size=9)
report.show(
    "The loadings: how much each band adds to each component.",
    "PC1 is the pear's own spectrum. A spike at 675 nm is chlorophyll. Ragged loadings at the "
    "ends of the range are noise, from where the lamp is weak.",
)

# %% [markdown]
# ## P1: 99% is easy to reach

# %% tags=["recorded"]
each = [principal_images(crop["cube"]) for crop in bruised]
boot = report.Bootstrap([crop["pear"] for crop in bruised])
held = 100 * np.array([result.explained.cumsum() for result in each])
effects = [effect("P1", "variance", pears.name, boot.n, boot.mean(held[:, 7]) - 99)]
figures = [figure_beside("P1", "variance", pears.name, f"{held[:, 7].mean():.2f}%")]
quote(
    eight=f"{report.Estimate.of(boot.mean(held[:, 7])):.3f}", one=held[:, 0].mean(), crops=len(each)
)

# %% [markdown]
# Over {glue:text}`crops` crops, eight components hold {glue:text}`eight` percent of the variance.
# But the first alone holds {glue:text}`one` percent, since a bright pear lies on a dark tray.
# Variance measures what is large, not what is useful, and the bruise hides in the remainder.
#
# ## A basis for each pear, or one for all
#
# The paper does not say whether PCA is fitted to each pear, or once for all. Fitted to each, it
# gives each pear its own directions. A direction and its opposite are equally good, so the sign is
# arbitrary. And two directions with similar variance can swap places, or mix.

# %%
shared = principal_images(np.concatenate([c["cube"].reshape(-1, 1, len(nm))[::9] for c in bruised]))
likeness = np.array([result.loadings @ shared.loadings.T for result in each])  # cosines

# %% tags=["hide-input"]
# %%needs two_fruit
rows = [
    [r.scores[..., 3] for r in each[:6]],
    [(c["cube"] - shared.mean) @ shared.loadings[3] for c in bruised[:6]],
]
report.pictures(
    [stretched(crop, image) for row in rows for crop, image in zip(bruised, row, strict=False)],
    [f"pear {n + 1}, {basis}" for basis in ("own", "shared") for n in range(len(rows[0]))],
    columns=len(rows[0]),
)
report.show(
    "PC4 of several bruised pears, on each pear's own basis (top) and on a shared one (bottom).",
    "On its own basis, PC4 shows the bruise dark in some pears, and pale or not at all in others.",
)

# %% tags=["hide-input", "recorded"]
# %%needs two_fruit
figure, axes = plt.subplots(1, 4, sharey=True, figsize=(8, 2.3))
for number, ax in enumerate(axes[: len(each)]):
    picture = ax.imshow(
        likeness[number, :6, :6], cmap="RdBu_r", clim=(-1, 1), extent=(0.5, 6.5, 6.5, 0.5)
    )
    ax.set(title=f"pear {number + 1}", xlabel="shared component", xticks=range(1, 7))
axes[0].set_ylabel("own component")
figure.colorbar(picture, ax=axes, label="cosine", shrink=0.8)
report.show(
    "How each pear's own components line up with the shared ones.",
    "The cosine is 1 for the same direction, and −1 for its opposite. Perfect agreement would be "
    "a red diagonal. Colour off it is a swap or a mixture, and a row whose deepest cell is blue "
    "has a flipped sign.",
)
swapped, flipped = (
    np.abs(likeness[:, 3]).argmax(axis=1) != 3,
    likeness[:, 1:6].min(axis=2) < -likeness[:, 1:6].max(axis=2),
)
quote(swapped=f"{swapped.mean():.0%}", flipped=f"{flipped.mean():.0%}")

# %% [markdown]
# In {glue:text}`swapped` of the crops, the pear's own PC4 is nearer to another shared component
# than to PC4. Among PC2 to PC6, {glue:text}`flipped` point against the shared component that they
# most resemble, although `principal_images` fixes signs by a rule. A classifier needs channels
# that keep their meaning, so our reading is one shared basis.

# %% [markdown]
# ## P2: where the bruise is
#
# In this part, *separation* is the gap between the mean scores of bruise and sound skin, in units
# of their spread. From about 1, a patch is plain to see.


# %%
# %%needs outlines
def separation(crop: dict, scores: np.ndarray) -> np.ndarray:
    a, b = scores[crop["bruise"]], scores[crop["skin"]]
    gap = np.abs(np.nanmean(a, axis=0) - np.nanmean(b, axis=0))
    return gap / np.sqrt((np.nanvar(a, axis=0) + np.nanvar(b, axis=0)) / 2)


marked = [n for n, crop in enumerate(bruised) if crop["bruise"].any() and crop["skin"].any()]
boot = report.Bootstrap([bruised[n]["pear"] for n in marked])
own = np.array([separation(bruised[n], each[n].scores) for n in marked])
common = np.array([separation(bruised[n], bruised[n]["cube"] @ shared.loadings.T) for n in marked])
bases = {"each pear's own basis": own, "shared basis": common}
for reading, separations in bases.items():
    shows = boot.mean(separations[:, 3:6].max(axis=1)) - 1
    effects.append(effect("P2", "shows", pears.name, boot.n, shows, reading))

# %% tags=["hide-input", "recorded"]
# %%needs outlines
series = {
    b: {n: report.Estimate.of(boot.mean(v[:, k])) for k, n in enumerate(NAMES)}
    for b, v in bases.items()
}
report.dots(series, "separation of bruise from sound skin").set_xlim(left=0)
report.show(
    "How clearly each component shows the bruise.",
    "The paper says only that PC4 to PC6 show it, so P2 asks whether the best of those three "
    "passes 1, on either basis.",
)
quote(clearest=NAMES[own.mean(axis=0).argmax()])
report.record(effects=effects, figures=figures)

# %% [markdown]
# On their own bases, our pears show the bruise best in {glue:text}`clearest`. Which component that
# is depends on what else varies, such as glints, chlorophyll and noise, so it cannot be carried
# from one laboratory to another.

# %% [markdown]
# ## Choosing three without outlines
#
# Real scans come with labels, not true masks. So ask of each shared component how well its most
# unusual patch tells the classes apart, and keep the best three. Stacked as red, green and blue,
# their scores make a pear's *feature image*. We do this on a *pilot* batch of other pears, so that
# the choice owes nothing to those that we test later.

# %% tags=["remove-input"]
report.source(telling)

# %%
# %%needs classes
pilot = read_crops(pears) if data else gather(*trays(18, seed + 1000))
stack = Stack.fit(pilot.fruit, pilot.table.label.to_numpy())
quote(chosen=", ".join(NAMES[k] for k in stack.numbers))

# %% tags=["hide-input"]
# %%needs classes
shown = pilot.table.groupby("label", sort=False).head(2)[:6].sort_values("place", kind="stable")
report.pictures(
    [stack.image(one) for one in pilot.take(shown.index)],
    [f"pear {r.place + 1}\n{r.label}" for r in shown.itertuples()],
)
report.show(
    "Feature images made as the paper's are: our three components as red, green and blue, on a "
    "masked background.",
    "Each pear is centred on its own median, as a PCA of that pear alone would centre it.",
)

# %% [markdown]
# The pilot batch picks {glue:text}`chosen`. (Its bands are averaged in fours, so its later
# components differ somewhat from those above.)

# %% [markdown]
# ## Recap
#
# - PCA orders directions by variance, and knows nothing of bruises.
# - Components fitted image by image change in sign and order. Share one basis.
# - Find the useful components from your own data.
