# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The blueberry paper
#
# Blueberries on one twig ripen at different times. To plan a harvest, a grower wants to count the
# berries of each *maturity*: ripe, semi-ripe and unripe. That is *detection*: draw a box around
# every berry, and name its class.
#
# Wang and colleagues {cite:p}`wang2024blbe` do two things. They enhance the berries' colours with
# I-MSRCR, their form of a method called Retinex, which evens out the light. And they rebuild
# YOLOv5s, a network that finds all the objects in a photo in one pass, into their YOLO-BLBE. They
# report a mean accuracy of 98.14%. We test six claims, B1 to B6, which the
# [verdicts](verdicts.ipynb) list.
#
# **Aims:** read boxed photos; know what makes a berry hard to find; follow its colour as it
# ripens. **Time:** 20 minutes. This part assumes the [cherry part's](../cherry/02_layers.ipynb)
# first chapters.

# %% tags=["parameters"]
data = ""  # your own photos, with boxes; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # use the public photos in place of simulated ones

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from fruitbook.reader import open_data
from fruitlib import report
from fruitlib.blueberry.colours import berry_pixels
from fruitlib.blueberry.photos import boxed_photos
from fruitlib.imaging import label_boxes
from fruitlib.simulate.blueberry import BARE, CONDITIONS, photograph

report.start_page()
bushes = open_data(
    data or ("blueberry" if real else "simulated-blueberry"), budget, seed, boxes=True
)
report.banner(bushes)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Photos with boxes
#
# Each photo has a text file with a line for each berry: its class's number, then the middle and the
# size of its box, as shares of the photo. This is the *YOLO format*. Once read, a box is a row of
# five numbers: its left, top, right and bottom in pixels, then its class.

# %%
photos = boxed_photos(bushes, bushes.rows("train"), 320)
fruity = [photo for photo in photos if len(photo.boxes) > (0 if data else 3)]
shown = [fruity[row] for row in np.linspace(0, len(fruity) - 1, 8).astype(int)]
report.pictures([label_boxes(image, boxes, boxes[:, 4]) for image, boxes in shown], columns=4)
report.show(
    "Training photos. The boxes are "
    + ", ".join(
        map("{} for {}".format, ("blue", "pink", "yellow"), bushes.box_classes, strict=False)
    )
    + ".",
    "A berry has a box if a fifth of it shows."
    if bushes.origin == "simulated"
    else "A detector that finds a fruit without a box will be marked wrong."
    + (f" Photos: {bushes.credit}." if bushes.credit else ""),
)

# %% [markdown]
# The photos are split three ways. The detector learns from *train*. We choose its settings on
# *val*, short for validation, and score it once on *test*. Photos of one bush stay in one split.

# %%
report.table(bushes.box_counts())

# %% [markdown]
# ## What makes a berry hard to find
#
# The paper says that its detector copes with harsh light, distance and *occlusion*, which means
# leaves or other berries in the way. It also trains on pictures of bare sky and ground, so that the
# detector learns to find nothing. Our simulator makes each of these conditions on demand.

# %%
names = [name for name in (*CONDITIONS, *BARE) if name != "plain"]
report.pictures([photograph(name, rng).image for name in names], names, columns=4)
report.show(
    "Simulated bushes under the paper's conditions.",
    "Light changes a berry's colour as much as ripening does, and green berries hide among leaves.",
)

# %% [markdown]
# ## The ripening colour band
#
# The authors pick five typical colours, and join them into a band from green to ripe. We let the
# training berries pick them. A berry's colour is the mean of the middle of its box. The unripe
# berries give two colours, one for their greener half and one for the rest. The semi-ripe give two
# more, and the ripe give one. With other classes, the fruit is cut into fifths by its greenness.

# %%
colour = np.concatenate([berry_pixels(image, boxes).mean(axis=1) for image, boxes in photos])
kind = np.concatenate([boxes[:, 4] for _, boxes in photos]).astype(int)


def typical(colours: np.ndarray, parts: int) -> list[np.ndarray]:
    """The median colours of some equal parts of some berries, the greenest first."""
    order = np.argsort(-colours[:, 1] / colours.sum(axis=1))
    return [np.median(part, axis=0) for part in np.array_split(colours[order], parts)]


if list(bushes.box_classes) == ["ripe", "semi-ripe", "unripe"]:
    five = np.vstack([typical(colour[kind == n], parts) for n, parts in {2: 2, 1: 2, 0: 1}.items()])
    stages = ["unripe", "unripe", "semi-ripe", "semi-ripe", "ripe"]
else:
    five, stages = np.array(typical(colour, 5)), ["greenest", "", "", "", "least green"]
stage = np.linspace(0, 4, 400)
band = np.stack([np.interp(stage, range(5), channel) for channel in five.T], axis=1)

# %% tags=["hide-input"]
_, (top, bottom) = plt.subplots(2, sharex=True, height_ratios=[1, 4], figsize=(8, 3.4))
top.imshow(band[None].astype("u1"), aspect="auto", extent=(0, 4, 0, 1))
top.set_yticks([])
for name, channel, style in zip(("red", "green", "blue"), band.T, ("-", "--", ":"), strict=True):
    bottom.plot(stage, channel, style, color=report.COLOURS[name], linewidth=2, label=name)
bottom.set_xticks(range(5), stages)
bottom.set_ylabel("grey level")
bottom.legend(ncols=3, loc="lower left")
report.show(
    "The ripening band, and its red, green and blue.",
    "Green falls behind red as a blueberry blushes. In the ripe one, blue leads."
    + (f" Colours from: {bushes.credit}." if real else ""),
)

# %% [markdown]
# Ripeness shows in the *order* of the three curves, more than in their height. The sun moves all
# three up and down together. The next chapter tries to take the sun out.
#
# ## Recap
#
# - A detector must say where, as well as what, for any number of fruit.
# - The classes are cuts through one gradual change, so some berries will always be a close call.
# - Ripeness lies in the ratios of the channels, and lighting in their sum.
