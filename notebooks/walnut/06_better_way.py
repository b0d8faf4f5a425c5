# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A better way to find defects
#
# The paper's threshold has three weaknesses: its settings depend on image size, it mistakes
# shading for damage, and it sees only what is dark. This chapter removes them one at a time. The
# [experiment](experiment.ipynb) then sets the result against the paper's method.
#
# **Aims:** make a method independent of image size; divide out shading; teach a classifier to label
# pixels. **Time:** 25 minutes.

# %% tags=["parameters"]
data = ""  # your own photos: a folder, an index table or one file; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # also use the public photos, which are downloaded

# %% tags=["hide-input"]
import cv2
import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fruitbook.reader import damaged, example, labelled, open_data
from fruitlib import report
from fruitlib.data import draw_outlines, grouped_folds, load, outline_kinds, read_image
from fruitlib.imaging import frame, mark, shrink
from fruitlib.simulate.walnut import best_view, grow
from fruitlib.svm import OneAgainstRest
from fruitlib.walnut import find_nut, segment, shell
from fruitlib.walnut.regions import POOLED_ELEVEN
from fruitlib.walnut.views import METHODS

report.start_page()
walnuts = open_data(data or "simulated-walnut", budget, seed)
graded = load("hazelnut") if real else walnuts
report.banner(walnuts, *([graded] if real else []))
photo = best_view(grow(np.random.default_rng(3), ["T-crack"], "rough"))
lamp = np.where(photo.nut, np.interp(range(640), [150, 400, 520], [1.15, 1.05, 0.3]), 1)
image = (photo.image * lamp[..., None]).clip(0, 255).astype(np.uint8)
image = example(walnuts) if data else image
outlines, classes = outline_kinds(walnuts.table.annotation), labelled(graded)

# %% [markdown]
# ## Find the nut by colour, and bring it to one size
#
# The book's example is a cracked nut lit from the left. The image's *frame*, its outermost pixels,
# shows the background, whatever its colour. So measure how far each pixel's colour is from the
# frame's, in *CIELab*, which gives a colour as a lightness and two numbers for its tint. A shadow
# changes only lightness, so lightness counts for less.

# %%
lab = cv2.cvtColor(image, cv2.COLOR_RGB2LAB).astype(float)
background = np.median(frame(lab), axis=0)
distance = np.linalg.norm((lab - background) * [0.5, 2, 2], axis=2)

# %% [markdown]
# `find_nut` thresholds that distance and takes the convex hull of the largest piece. We then cut
# out the square around the nut and resize it to 256 pixels. From here on, a pixel is a fixed share
# of a nut, so no setting can depend on the camera.

# %%
nut = find_nut(image)
crop = shell.crop(image, nut)

# %% tags=["hide-input"]
report.pictures(
    [image, distance, nut, crop.image], ["photo", "distance from the background", "nut", "crop"]
)
report.show(
    "From a photo to a crop of fixed size.",
    "The shadow on the card is faint in the second picture.",
)

# %% [markdown]
# ## Divide out the shading
#
# A pixel's brightness is the shell's own colour times the light that falls on it. The light changes
# slowly across the nut, and a crack is narrow. So a median over a window a fifth of the crop wide
# sees the light and misses the crack. Dividing by it leaves the crack and removes the light.

# %% tags=["remove-input"]
report.source(shell.shading)

# %%
grey, light = cv2.cvtColor(crop.image, cv2.COLOR_RGB2GRAY), shell.shading(crop)
flat = np.where(crop.nut, (grey + 1.0) / (light + 1.0), 1)
middle = np.s_[80:176, 80:176]  # the library's version also trims the rim
assert np.allclose(flat[middle], shell.flatten(crop)[middle]) or not crop.nut[60:196, 60:196].all()

# %% tags=["hide-input"]
by_paper = shell.crop(mark(image, segment(image).defects), nut).image
report.pictures(
    [
        grey,
        light * crop.nut,
        (flat * 180).clip(0, 255).astype(np.uint8),
        mark(crop.image, shell.flatten(crop) < 0.4),
        by_paper,
    ],
    ["grey", "shading", "grey ÷ shading", "that, under 0.4", "the paper's T1"],
)
report.show(
    "Removing the shading.",
    "After the division the crack is equally dark at both ends, and a fixed cut finds it. The "
    "paper's threshold takes the shaded end for a defect.",
)

# %% [markdown]
# ## With labels alone: measure the marks
#
# We need not choose one cut. Take seven, five darker than the shell and two brighter, and measure
# the *marks*, the regions that each cut picks out: their total area, largest area and longest span.
# A mark's *span* is the diagonal of the box around it, and a crack keeps a long one even at the
# darkest cuts.

# %% tags=["remove-input"]
report.source(shell.mark_features)

# %%
sound = best_view(grow(np.random.default_rng(3), [], "rough")).image
crops = {"yours": crop} if data else {"cracked": crop, "sound": shell.crop(sound, find_nut(sound))}
marks = {name: shell.mark_features(shell.flatten(c)) for name, c in crops.items()}

# %% tags=["hide-input"]
report.pictures(
    [mark(c.image, shell.flatten(c) < cut) for c in crops.values() for cut in shell.CONTRASTS[:5]],
    [
        f"{name}, under {cut}\nspan {m[n, 2]:.0f} px"
        for name, m in marks.items()
        for n, cut in enumerate(shell.CONTRASTS[:5])
    ],
    columns=5,
)
report.show(
    "The marks at the five dark cuts.",
    "Toward the left the wrinkles break up and vanish, while the crack remains.",
)

# %% [markdown]
# Seven cuts with three measures give 21 numbers. With 15 percentiles of its colour, they are the
# nut's *summary*. A *forest* of extremely randomised trees {cite:p}`geurts2006extra` grades a photo
# from them. Each tree asks a chain of questions such as "is the longest span over 40 pixels?", and
# the trees vote.
#
# ## With outlines: label every pixel
#
# Division cannot find a bared kernel or a wide stain. Outlines can teach what those look like.
# Describe each pixel of a 128-pixel crop by its colour and by its surroundings at several scales.

# %% tags=["remove-input"]
report.source(shell.pixel_features)


# %%
# %%needs outlines
def pixels(image: np.ndarray, kinds: np.ndarray) -> tuple[shell.Crop, np.ndarray, np.ndarray]:
    """A nut's crop, its pixels' features, and its true mask."""
    nut, truth = find_nut(image), 255 * (kinds > 0).astype("u1")
    small, truth = (shell.crop(layer, nut).halved() for layer in (image, truth))
    return small, shell.pixel_features(small), truth.image > 127


rows = damaged(walnuts).dropna(subset="annotation").groupby("group").head(1)[:25]
images = [read_image(path) for path in rows.photo]
masks = [draw_outlines(a, outlines, i.shape) for a, i in zip(rows.annotation, images, strict=True)]
nuts = list(map(pixels, images, masks, strict=True))
new, lessons = nuts[: min(4, len(nuts) // 2)], nuts[min(4, len(nuts) // 2) :]


def on_grid(values: np.ndarray, nut: np.ndarray) -> np.ndarray:
    grid = np.zeros(nut.shape, np.float32)
    grid[nut] = values
    return grid


# %% tags=["hide-input"]
# %%needs outlines
small, features, _ = new[-1]
shown = {
    "depth in the nut": 0,
    "red over green": 4,
    "relative lightness": 16,
    "edge strength": 26,
    "valleys": 29,
    "darker than nearby": 51,
}
report.pictures(
    [np.where(small.nut, on_grid(features[:, n], small.nut), np.nan) for n in shown.values()],
    list(shown),
)
report.show(
    "Six of a damaged nut's 54 pixel features.",
    "None marks the defect alone, but each gives a clue.",
)

# %% [markdown]
# Train a forest on a few nuts' pixels, and ask it for the chance of a defect at each pixel of new
# nuts. Blur that map a little, cut it, and keep the strongest pieces.

# %%
# %%needs outlines
X = np.concatenate([features[::7] for _, features, _ in lessons])
y = np.concatenate([truth[small.nut][::7] for small, _, truth in lessons])
forest = ExtraTreesClassifier(30, min_samples_leaf=4, random_state=seed).fit(X, y)

# %%
# %%needs outlines
shown, drawn, titles = [], [], []
for small, features, truth in new:
    chance = on_grid(forest.predict_proba(features)[:, 1], small.nut)
    found = shell.outline_defects(chance, small.nut, cut=0.3, sigma=0.7)
    shown.append((255 * chance).astype(np.uint8))
    drawn.append(mark(small.image, found, truth))
    titles.append(f"Dice {report.dice(found, truth):.2f}")

# %% tags=["hide-input"]
# %%needs outlines
report.pictures([*shown, *drawn], ["chance of a defect"] * len(new) + titles, len(new))
report.show(
    "Nuts that the forest has not seen. Blue is what it finds; yellow is the truth.",
    "It can find a whole bared kernel, which no threshold could. A crack is only a pixel or two "
    "wide here, so a small miss costs much of its score.",
)

# %% [markdown]
# ## Does it depend on image size?
#
# Train each method's *grader*, the classifier that names a whole photo, on photos at full size.
# Then test it on other nuts, shrunk as if by a cheaper camera. The full edition uses the real
# hazelnuts here.

# %%
# %%needs classes
SCALES = {"full size": 1, "half": 0.5, "quarter": 0.25}
photos = graded.table if real or data else graded.table.groupby(["group", "label"]).head(1)
labels = photos.label.to_numpy(str)


def summaries(path: str, scale: float) -> dict[str, np.ndarray]:
    image = read_image(path)
    image = shrink(image, round(scale * max(image.shape)))
    found = {name: view(image, find_nut(image)).summary for name, view in METHODS.items()}
    return found | {"paper": np.delete(found["paper"], POOLED_ELEVEN)}  # the paper keeps nine


seen = {
    size: Parallel(-1, prefer="threads")(delayed(summaries)(path, scale) for path in photos.photo)
    for size, scale in SCALES.items()
}

# %%
# %%needs classes
graders = {
    "paper": make_pipeline(StandardScaler(), OneAgainstRest(balanced=True)),
    "better": ExtraTreesClassifier(
        200, max_features=0.5, min_samples_leaf=2, class_weight="balanced", random_state=seed
    ),
}
boot, scores = report.Bootstrap(photos.group), {}
for name, grader in graders.items():
    X = {size: np.array([summary[name] for summary in seen[size]]) for size in SCALES}
    decided = {size: np.empty_like(labels) for size in SCALES}
    for learn, test in grouped_folds(labels, photos.group, 5, seed):
        model = clone(grader).fit(X["full size"][learn], labels[learn])
        for size in SCALES:
            decided[size][test] = model.predict(X[size][test])
    scores[name] = {size: report.balanced_accuracy(boot, labels, decided[size]) for size in SCALES}

# %% tags=["hide-input", "recorded"]
# %%needs classes
ax = report.dots(scores, "balanced accuracy")
ax.axvline(1 / len(set(labels)), color="grey")
ax.set_xlim(0, 1.02)
report.show(
    f"Graders trained at full size and tested at three sizes, on {len(photos)} photos "
    f"({graded.name}).",
    "The grey line is chance. No setting was changed between sizes.",
)
report.record(sizes={"data": graded.name, **scores})

# %% [markdown]
# Fixed settings cannot bring back what the camera lost. Once a crack is thinner than a pixel it
# fades, and any method will begin to miss it. To soften that, the experiment's better way also
# learns from two smaller, turned and dimmer copies of each nut.
#
# ## How it was designed
#
# The public sets are small, and we looked at all their photos. We chose the features and the
# forests' settings by *cross-validation*: cut the fruit into portions, or *folds*, and test each on
# what the others taught. We used only two thirds of each set's fruit for this, and the
# [verdicts](verdicts.ipynb) give the score on the remaining third separately. One step, training
# under altered light, was added after we had seen a first score on all the chestnuts.
#
# ## Recap
#
# - Resize the *fruit*, not the photo, and settings stop depending on the camera.
# - Dividing by a wide median removes shading and keeps narrow marks.
# - With outlines, a classifier of pixels can learn defects that are not dark.
