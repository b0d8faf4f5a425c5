# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The cherry paper
#
# A cracked cherry can still be sold, and a rotten one cannot. So a sorter should say *which* defect
# it sees. {cite:t}`peicherry` train a small *convolutional neural network* (CNN) to name six
# classes, and report 714 right answers in 720 test images.
#
# In the walnut paper, people decided what to measure. Here the network learns that from labelled
# photos. This part is also the book's introduction to such networks.
#
# We test seven claims, C1 to C7, which the [verdicts](verdicts.ipynb) list. Three are scores, and
# one is a speed. The others say that small images cost nothing, that a trick called dropout helps,
# and that the network beats hand-made measurements.
#
# **Aims:** meet the six classes; see what shrinking a photo loses; make new training images from
# old ones. **Time:** 20 minutes.

# %% tags=["parameters"]
data = ""  # your own photos: a folder, an index table or one file; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # also show the public plums

# %% tags=["hide-input"]
from itertools import cycle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict

from fruitbook.reader import example, labelled, open_data
from fruitlib import report
from fruitlib.cherry.photos import alter, augment, prepare, read_prepared
from fruitlib.data import grouped_folds, load
from fruitlib.simulate.cherry import CLASSES, best_view, grow, photograph

report.start_page()
cherries = open_data(data or "simulated-cherry", budget, seed)
plums = [load("plum")] if real else []
report.banner(cherries, *plums)
if data:
    report.say("the cherries of the first two figures.", "Simulated specimens:", "banner simulated")
rng, classes = np.random.default_rng(seed), labelled(cherries)

# %% [markdown]
# ## Six classes
#
# The authors photograph each cherry from six sides, on dark cloth, under a white dome that spreads
# the light. Their photos are not public, so we simulate our own, each cropped to a square around
# the fruit.
#
# The text names the classes without describing them. We read "nose crack" as a small split at the
# end opposite the stem. We read "stimulated growth" as a *spur*: a second fruit that stayed tiny,
# where in a *twin* both grew.

# %%
fruit = {kind: [grow(rng, kind) for _ in range(2)] for kind in CLASSES}
photos = [best_view(fruit[kind][row]).image for row in range(2) for kind in CLASSES]
report.pictures(photos, CLASSES, columns=6)
report.show(
    "Two simulated cherries of each class.",
    "Twins and spurs differ in shape, and cracks and rot in surface. All but rot can be sold.",
)

# %% [markdown]
# ## A defect has a place
#
# A camera sees less than half of a ball well. So we label each *view* by what it shows, as a person
# sorting the photos would.

# %%
kinds = ("crack", "nose crack", "spur")
views = [photograph(fruit[kind][0], view, rng) for kind in kinds for view in range(6)]
report.pictures([view.image for view in views], [view.label for view in views], columns=6)
report.show(
    "Three damaged cherries, a row each, from six sides.",
    "A view is labelled sound when no more than a sliver of the defect shows.",
)

# %% [markdown]
# We grow equally many cherries of each class, yet sound is by far the commonest label, as most
# damaged cherries have sound views too. Plain accuracy would reward a grader that always says
# "sound". We use *balanced accuracy*: the share of each class that is graded correctly, averaged
# over the classes. Among six classes, guessing scores one sixth.

# %%
table = cherries.table
report.table(table.groupby("label").agg(photos=("name", "size"), fruit=("group", "nunique")))

# %% [markdown]
# ## Colour alone must not give the answer
#
# If our rotten cherries were simply browner, any method would pass, and we would learn nothing. So
# before using the specimens, try to grade them by their mean colour, with a classifier that draws
# straight borders between the classes.
#
# We cut the cherries into four *folds*, and grade each fold by what the other three taught. The
# brackets hold a [95% interval](../index.ipynb).

# %%
# %%needs classes
small, names = read_prepared(table.photo), sorted(set(table.label))
colour = small[:, 24:40, 24:40].mean(axis=(1, 2))  # the middle of the photo
judge = LinearDiscriminantAnalysis(priors=np.full(len(names), 1 / len(names)))
folds = grouped_folds(table.label, table.group, 4, seed)
decided = cross_val_predict(judge, colour, table.label, cv=folds)
by_colour = report.balanced_accuracy(report.Bootstrap(table.group), table.label, decided)

# %% tags=["hide-input"]
# %%needs classes
_, ax = plt.subplots()
for kind, marker in zip(names, cycle("osD.^v")):
    red, green, _ = colour[table.label == kind].T
    ax.plot(red, green, marker, markersize=4, alpha=0.7, label=kind)
ax.set(xlabel="mean red (grey levels)", ylabel="mean green (grey levels)")
plt.gcf().legend(loc="outside right center", ncols=1 + len(names) // 13)
report.show(
    "The mean colour in the middle of each photo.",
    f"Colour alone scores {by_colour:.2f}, and a guess {1 / len(names):.2f}. Where ripeness "
    "spreads every class from dark to bright, colour is of no use to a sorter.",
)
report.record(by_colour=by_colour)

# %% [markdown]
# ## Shrinking to 64×64
#
# The paper shrinks every photo from 2046×1080 pixels to 64×64, to save time. That keeps one value
# in 540. Each new pixel is the mean of those that it replaces.

# %%
photo = example(cherries) if data else best_view(fruit["nose crack"][0], side=384).image
sides = (384, 128, 64, 32)
for ax in report.pictures([prepare(photo, side) for side in sides], [f"{n}×{n}" for n in sides]):
    ax.images[0].set_interpolation("nearest")
report.show(
    "A defect at four sizes.",
    "At 64×64 a nose crack still shows, but its texture is gone. A smaller crack would be a few "
    "pixels.",
)

# %% [markdown]
# ## Four ways to make more photos
#
# A network knows nothing of cherries, not even that a turned cherry is the same cherry. It learns
# that from examples. *Augmentation* makes them, by altering a photo in ways that keep its class.

# %% tags=["remove-input"]
report.source(alter, augment)

# %%
image = prepare(photo if data else best_view(fruit["crack"][0]).image)
altered = {
    "original": image,
    "rotated": alter(image, turn=60),
    "scaled": alter(image, zoom=0.8),
    "cropped": alter(image, zoom=1.3, shift=(0.1, -0.1)),
    "mirrored": alter(image, mirror=True),
}
drawn = [augment(image, rng) for _ in range(5)]
report.pictures([*altered.values(), *drawn], [*altered, *["at random"] * 5], columns=5)
report.show(
    "The paper's four augmentations, and below them five random mixtures.",
    "Every one still shows the same defect on the same fruit.",
)

# %% [markdown]
# The paper stores 25,000 such images for each class. Its training then takes 3,000 steps of 50
# images, which is 150,000: each stored image is used once. Making them as they are needed comes to
# the same, and fills no disk. We alter the small image, which is quick but blurs it a little.
# (The trials behind the verdicts alter a larger one.)
#
# They are not new fruit, though. However many we make, the network has met only the cracks that
# were photographed.

# %% [markdown] tags=["real-only"]
# ## Real fruit is harder
#
# We found no public photos of cherries in these classes. African plums stand in, with six classes
# of their own. They were photographed in the field, on any background and from any distance.

# %% tags=["real-only", "hide-input"]
for stand_in in plums:
    shown = stand_in.table.groupby("label").sample(2, random_state=seed)
    shown = pd.concat([shown[::2], shown[1::2]])
    report.pictures(read_prepared(shown.path, 192), list(shown.label[:6]), columns=6)
    report.show(
        "Two plums of each class.",
        f"Bruised, spotted and unripe fruit can look much alike. Photos: {stand_in.credit}.",
    )

# %% [markdown]
# ## Recap
#
# - A label belongs to a view. The fruit's class must be pieced together from its views.
# - Before trusting a data set, check that a trivial feature does not solve it.
# - Augmentation teaches what does not matter. It adds no new fruit.
