# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From boxes to a count
#
# A grower does not ask for an mAP, but for a number: how much fruit is on this tree? Two things lie
# between a good detector and that number. The photo is far larger than the network's input. And the
# count depends on where we cut the scores.
#
# **Aims:** find small fruit in a large photo; set a least score that gives no bias; say how far a
# count can be trusted. **Time:** 30 minutes.

# %% tags=["parameters"]
data = ""  # your own boxed photos: a folder or an index table; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # use the public photos in place of simulated ones

# %% tags=["hide-input"]
from dataclasses import replace
from itertools import batched

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle

from fruitbook.reader import open_data
from fruitlib import report
from fruitlib.blueberry import Detector, needs
from fruitlib.blueberry import report as detection
from fruitlib.blueberry.conditions import joined
from fruitlib.blueberry.overlap import iou
from fruitlib.blueberry.performance import Performance
from fruitlib.blueberry.scale import Scale, most_convincing
from fruitlib.blueberry.scoring import score_photos
from fruitlib.blueberry.tiles import Tile, tiles
from fruitlib.data.boxes import CORNERS
from fruitlib.evaluation import cross_validate
from fruitlib.imaging import label_boxes
from fruitlib.prediction import Prediction

report.start_page()
name = data or ("orchard-pear" if real else "simulated-blueberry")
dataset = open_data(name, budget, seed, boxes=True)
report.banner(dataset)

# %% [markdown]
# ## A detector
#
# We train the blueberry part's [better way](../blueberry/experiment.ipynb), with its usual
# settings. The full edition gives it small green pears among green leaves. All the photos of one
# tree are on one side of the split.

# %%
steps = {"quick": 12 if dataset.origin == "simulated" else 200, "full": Detector().steps}[budget]
split = dataset.rows("train", "val"), dataset.rows("test")
methods = {"better": Detector(steps=steps, random_state=seed)}
test = Performance(cross_validate(methods, needs.samples(dataset), [split], seed))
model = test.models["better"]
finder = model.method_

# %% tags=["hide-input", "recorded"]
map50 = report.Estimate.of(test.draws["better"])
report.say(
    f"Its mAP50 on {len(test.table)} test photos of {test.boot.n} groups is {map50:.2f}. It learnt "
    f"from photos of {finder.scale.side:.0f} pixels, at a zoom of {finder.scale.zoom:.2f}."
)

# %% [markdown]
# ## A large photo
#
# A phone takes a whole tree in 12 megapixels. To stand in for such a photo, we join twelve test
# photos. The usual way to fit it into a network is to reduce it, and then the fruit is a few pixels
# wide. So keep the zoom at which the detector learnt, and cut the photo into *tiles*.
#
# A fruit on the edge of a tile is cut in two, and may be counted twice. So the tiles overlap, and
# each answers only for the fruit whose middle lies in its *core*. That fruit it sees whole.

# %% tags=["remove-input"]
report.source(tiles, Tile.owns)

# %%
small = test.photos(round(finder.scale.side))[: {"quick": 12, "full": 240}[budget]]
large = [joined(twelve) for twelve in batched(small, 12, strict=False)]
image, span = large[0].image, round(finder.size / finder.scale.zoom)
grid = tiles(*image.shape[1::-1], span, finder.scale.zoom)

# %% tags=["hide-input"]
_, ax = plt.subplots(figsize=(8, 6))
ax.imshow(label_boxes(image, large[0].boxes, large[0].boxes[:, 4]))
outlines = [(tile.core, "white", 1) for tile in grid] + [(grid[len(grid) // 3].corners, "gold", 3)]
for (x0, y0, x1, y1), colour, width in outlines:
    ax.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, color=colour, lw=width))
ax.axis("off")
report.show(
    f"Twelve photos as one, with their labels and the cores of {len(grid)} tiles in white.",
    f"The yellow frame is one whole tile. {dataset.credit}",
)

# %% [markdown]
# As a control, cut tiles that do not overlap, and keep every box.


# %%
def side_by_side(image: np.ndarray) -> Prediction:
    one_zoom = replace(finder.unfiltered, scale=finder.scale._replace(sure=0))
    scores, boxes = [], []
    step = span * 9 // 10  # so that the cuts are not those at which we joined the photos
    for y in range(0, image.shape[0], step):
        for x in range(0, image.shape[1], step):
            found = one_zoom.detect(image[y : y + step, x : x + step])
            scores.append(found.scores)
            boxes.append(found.boxes + np.array([x, y, x, y]))
    return Prediction(np.concatenate(scores), boxes=np.concatenate(boxes))


ways = {
    "the small photos, one by one": score_photos(finder.unfiltered.detect, small),
    "joined, and reduced": score_photos(replace(finder.unfiltered, scale=None).detect, large),
    "joined, in tiles side by side": score_photos(side_by_side, large),
    "joined, in overlapping tiles": score_photos(finder.unfiltered.detect, large),
}

# %% tags=["hide-input", "recorded"]
tiled = {
    way: {
        "mAP50": scored.map50,
        "counted": (scored.found.score >= model.min_score_).sum(),
        "labelled": len(scored.true),
    }
    for way, scored in ways.items()
}
report.table(tiled)

# %% [markdown]
# Judge the overlap by the mAP50, not by the count: a cut fruit may be counted twice or missed, and
# those mistakes can cancel. Our joins also cut fruit, as no real photo does, which may be why even
# overlapping tiles score less than the small photos.
#
# For the control we knew the right zoom, because we made the large photo. A new photo with many
# pixels may instead show the same branch in finer detail. So the detector tries both, and the zooms
# between. From the most convincing look it takes the fruit's width. Fruit that is too small would
# be counted short, so it is enlarged to the width that the validation photos had. Fruit that is too
# large is reduced to 32 pixels.

# %% tags=["remove-input"]
report.source(Scale.search, most_convincing)

# %% [markdown]
# ## Where to cut
#
# Every box has a score. Count those above a low one, and leaves pass for fruit. Count those above a
# high one, and hidden fruit is missed. Somewhere between, the two mistakes are equally many, and
# the total has no *bias*. We find that point on the validation photos: sort the boxes by score, and
# keep as many as there are fruit.

# %%
held = dataset.table.photo.iloc[dataset.rows("val")]
validation = np.concatenate([finder.unfiltered.examine(p).scores.max(axis=1) for p in held])
fruit = {"validation": (dataset.boxes.split == "val").sum(), "test": test.true_counts.sum()}
scores = {"validation": validation, "test": test.scored["better"].found.score.to_numpy()}

# %% tags=["hide-input", "recorded"]
_, ax = plt.subplots(figsize=(8, 3))
cuts = np.linspace(0.05, 0.8, 76)
for side, style in {"validation": "-", "test": "--"}.items():
    ax.plot(cuts, (scores[side] >= cuts[:, None]).sum(axis=1) / fruit[side], style, label=side)
ax.axhline(1, color="grey", linestyle=":")
ax.axvline(model.min_score_, color="grey")
ax.set(xlabel="least score", ylabel="counted / labelled", ylim=(0, 2))
ax.legend()
at_half = (scores["test"] >= 0.5).sum() / fruit["test"]
report.show(
    f"The count against the least score. The upright line is at {model.min_score_:.2f}.",
    f"A least score of 0.5, which is a common habit, would count {at_half:.0%} of the test fruit.",
)

# %% [markdown]
# ## How far to trust it
#
# The test photos had no say in that cut, so they show what it is worth. Brackets hold 95%
# intervals, from resampling whole groups.

# %% tags=["recorded"]
results = detection.counting(test)

# %% [markdown]
# A count can be right for the wrong reasons, as false boxes make up for missed fruit. That balance
# holds only for photos like the validation photos. In other light or denser leaves, box a few new
# photos and run `fruitlib evaluate`. Here is what the balance is made of.

# %%
kinds = []
for photo, truth in enumerate(test.truths):
    found, truth = test.reported("better").query(f"photo == {photo}"), truth[truth[:, 4] >= 0]
    shared = iou(found[CORNERS].to_numpy()[:, None], truth)
    nearest = shared.max(axis=1, initial=0)
    names = ["a hit", "a box with no label under it", "a misplaced box"]
    kinds += np.select(
        [found.hit, nearest < 0.2, nearest < 0.5], names, "a second box or a wrong class"
    ).tolist()
    kinds += ["a fruit with no box near it"] * (shared.max(axis=0, initial=0) < 0.2).sum()

# %% tags=["hide-input", "recorded"]
outcomes = pd.Series(kinds).value_counts()
report.table(outcomes.to_frame("in the test photos"))
report.record(**results, map50=map50, tiled=tiled, outcomes=outcomes.to_dict())

# %% [markdown]
# A box with no label under it is not always wrong: the people who labelled the photos miss fruit
# too. So "no bias" means that we count as they do. Neither counts the fruit behind the leaves, and
# fruit in two photos is counted twice. To estimate a harvest, also pick a few of the trees, and
# scale by what you find.
#
# `fruitlib predict --counts counts.csv` writes each photo's count by class.
#
# ## Recap
#
# - Let the zoom follow the fruit, and cut a large photo into tiles that overlap.
# - Choose the least score for the job. For a count, that is the one without bias.
# - Give a count with its error, measured on trees that had no say in it.
