# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What else comes down the belt
#
# A classifier must choose one of its classes. Show it a stone, and it says which kind of nut that
# is. Show it a tray, and it grades one nut, or a blur of them all. A line needs two more steps:
# find each thing, and ask whether it is a fruit at all.
#
# **Aims:** part fruit that touch; turn away what is unlike the training fruit; count how much real
# fruit that costs. **Time:** 25 minutes.

# %% tags=["parameters"]
data = ""  # your own labelled photos: a folder or an index table; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # use the public photos in place of simulated ones

# %% tags=["hide-input"]
import cv2
import numpy as np
import pandas as pd
from scipy import ndimage

import fruitlib
from fruitbook.reader import open_data, require_labels
from fruitlib import foreground, report
from fruitlib.data import evaluation_folds
from fruitlib.data.images import read_shrunk
from fruitlib.errors import InputError
from fruitlib.imaging import drawable, label_boxes, resize
from fruitlib.novelty import Gate, appearance
from fruitlib.simulate import cherry

report.start_page()
dataset = require_labels(
    open_data(data or ("hazelnut" if real else "simulated-walnut"), budget, seed)
)
report.banner(dataset)
photos, rng = dataset.table, np.random.default_rng(seed)
if budget == "quick" and not data:
    photos = photos.groupby(["group", "label"]).head(1).reset_index(drop=True)
splits = evaluation_folds(photos, {"quick": 2, "full": 5}[budget], seed)
credit = dataset.credit and f" Photos: {dataset.credit}."

# %% [markdown]
# ## A tray
#
# We make one by cutting four test fruit out of their photos. Two of them touch. Beside them lie a
# grey stone, and a white tile such as labs use to check their lamps.

# %% tags=["hide-input"]
train, test = splits[0]
rows = photos.iloc[test].groupby("label").head(2)[:4]
images = [read_shrunk(photo, 480) for photo in rows.photo]
tray = (
    (foreground.background(images[0]) + rng.normal(0, 2, (440, 760, 3))).clip(0, 255).astype("u1")
)
for image, (x, y) in zip(images, [(30, 30), (196, 34), (440, 30), (50, 240)], strict=False):
    if not (found := foreground.find_fruit(image)[0]):
        raise InputError("This chapter takes photos of fruit on a plain background.")
    x0, y0, x1, y1 = foreground.box_of(found[0].clip(0))
    height = min(190, 170 * (y1 - y0) // (x1 - x0))
    cut, mask = (
        resize(layer[y0:y1, x0:x1], 170, height)
        for layer in (image, foreground.filled(found[:1], image.shape))
    )
    tray[y : y + height, x : x + 170][mask > 0] = cut[mask > 0]
cv2.ellipse(tray, (370, 330), (70, 55), 20, 0, 360, (125, 125, 130), cv2.FILLED)
tray = cv2.rectangle(tray, (560, 260), (700, 400), (250, 250, 250), cv2.FILLED)

# %% [markdown]
# The tray's edge shows the background's colour, and whatever differs from it is a *piece*. Two
# fruit that touch make one piece. But each pixel's distance from the background, its *depth*, has a
# peak in each fruit, and dips at the waist between them.

# %%
mask, plain = foreground.foreground(tray)
depth = ndimage.distance_transform_edt(ndimage.binary_fill_holes(mask))
fruit, tiles = foreground.find_fruit(tray)

# %% tags=["hide-input"]
outlined = cv2.drawContours(tray.copy(), fruit, -1, (86, 200, 255), 4)
report.pictures([tray, depth, outlined], ["a tray", "depth", f"{len(fruit)} things found"])
report.show(
    "Finding each thing on a plain background.",
    f"The touching pair is cut at its waist. The white tile is left out.{credit}",
)

# %% [markdown]
# A twin cherry has a waist too, and must stay whole. So a model parts fruit only if that would not
# often have split its training photos.
#
# ## Not one of these
#
# Nobody can collect every kind of foreign object. But we have the fruit, and can ask how far a new
# thing lies from it. Describe each picture by a few numbers, and measure the distance to the
# nearest training fruit. The limit comes from how far the training fruit lie from *each other*.

# %% tags=["remove-input"]
report.source(appearance, Gate.fit, Gate.novelty)

# %% [markdown]
# Every grader of photos has this *gate*. The cherry part's better way has a second, on DINOv2's
# features, which know a shape from another but hardly notice a dead lamp. A thing that fails either
# gets no label, and the decision `unknown`.

# %%
model = fruitlib.walnut.Classifier(random_state=seed)
model.fit(photos.photo[train], photos.label[train], photos.group[train])
found = list(fruitlib.predict(model, tray))

# %% tags=["hide-input"]
names = dict(zip(model.classes_, drawable(list(model.classes_)), strict=True))
texts = [names.get(row.label, "unknown") for row in found]
boxes = np.array([[row.x0 or 0, row.y0 or 0, row.x1 or 0, row.y1 or 0] for row in found])
report.gallery(
    [label_boxes(tray, boxes, [not row.label for row in found], texts)],
    ["A row for each thing."],
    480,
    dataset.credit,
)
table = pd.DataFrame(found)[["label", "decision", "diameter", "defect_share"]]
report.table(table.fillna({"label": "", "decision": ""}).astype({"defect_share": float}))

# %% [markdown]
# ## What the gate costs
#
# A gate that turns away good fruit is soon switched off. So we test both graders' gates on unseen
# fruit, on the same fruit under a dimmer lamp, and on things that must not pass.


# %%
def strangers(image: np.ndarray) -> dict[str, np.ndarray]:
    belt = (foreground.background(image) + rng.normal(0, 4, image.shape)).clip(0, 255).astype("u1")
    middle, radius = np.array(image.shape[1::-1]) // 2, len(image) // 3
    return {
        "unseen fruit": image,
        "the same, 30% dimmer": (0.7 * image).astype("u1"),
        "a failed lamp": (0.08 * image).astype("u1"),
        "an empty belt": belt,
        "a stone": cv2.circle(belt.copy(), middle, radius, rng.normal(130, 8, 3), cv2.FILLED),
        "a simulated cherry": cherry.photograph(cherry.grow(rng), 0, rng, 160).image,
    }


# %%
size, most = {"quick": (56, 4), "full": (224, 200)}[budget]
graders = {"walnut": model, "cherry": fruitlib.cherry.Classifier(size, cv=2, random_state=seed)}
turned_away = {name: {} for name in graders}
for train, test in splits[: 1 if budget == "quick" else None]:
    things = [strangers(read_shrunk(photo, 480)) for photo in photos.photo[test[:most]]]
    for name, grader in graders.items():
        grader.fit(photos.photo[train], photos.label[train], photos.group[train])
        for kind in things[0]:
            rows = fruitlib.predict(grader, [thing[kind] for thing in things])
            labelled = {row.file for row in rows if row.label}
            turned_away[name].setdefault(kind, []).extend(
                n not in labelled for n in range(len(things))
            )

# %% tags=["hide-input", "recorded"]
counts = pd.DataFrame(turned_away).map(lambda away: f"{sum(away)} of {len(away)}")
report.table(counts.rename(columns="the {} part's better way".format))
report.say("The counts are of the photos that were turned away.")
report.record(
    turned_away={n: {k: np.mean(v) for k, v in away.items()} for n, away in turned_away.items()}
)

# %% [markdown]
# These strangers are easy. The more the training fruit differ, the wider the limit, and the more a
# thing that looks like them can pass: a brown stone among brown nuts, or one dark fruit for
# another. If a line meets such a thing often, photograph it, and make it a class.
#
# ## Recap
#
# - Grade each fruit by itself, framed as the training photos were.
# - A classifier never says "none of these". A distance from the training fruit can.
# - Test a gate both ways: on what it must stop, and on what it must let through.
