# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Synthetic images and augmentation
#
# The paper does not keep the whole of an enhanced photo. Its authors cut out the enhanced berries
# in Photoshop, and paste them onto the original background. These *synthetic images* join the
# natural ones in training. We let the boxes do the cutting, and enhance with I-MSRCR in CIELab, at
# the usual gain of 80.
#
# **Aims:** get a mask from a box; see why synthetic images must stay out of the test set; move
# boxes along with their photo. **Time:** 25 minutes.

# %% tags=["parameters"]
data = ""  # your own photos, with boxes; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # use the public photos in place of simulated ones

# %% tags=["hide-input"]
import cv2
import numpy as np

from fruitbook.reader import open_data
from fruitlib import report
from fruitlib.blueberry import augment, synthetic
from fruitlib.blueberry.augment import Boxed
from fruitlib.blueberry.photos import boxed_photos
from fruitlib.imaging import label_boxes
from fruitlib.simulate.blueberry import CONDITIONS, photograph

report.start_page()
bushes = open_data(
    data or ("blueberry" if real else "simulated-blueberry"), budget, seed, boxes=True
)
report.banner(bushes)
rng = np.random.default_rng(seed)
berries = bushes.table.name.map(bushes.boxes.name.value_counts())
rows = [row for row in bushes.rows("train") if data or 3 < berries[row] < 12]
rows = [row for row in rows if berries[row] > 0]
photos = boxed_photos(bushes, rng.choice(rows, 4, replace=len(rows) < 4), 320)
credit = f" Photos: {bushes.credit}." if real else ""

# %% [markdown]
# ## From a box to a mask
#
# The middle of a box is berry, and its corners are not. *GrabCut* {cite:p}`rother2004grabcut`
# learns the colours of both, and draws the border that best fits them and the photo's edges.

# %% tags=["remove-input"]
report.source(synthetic.outline, synthetic.synthesise)

# %%
stages = []
for photo in photos[:2]:
    mask, pasted = synthetic.fruit_mask(photo), synthetic.synthesise(photo)
    stages += [photo.image, mask, synthetic.enhance(photo.image), pasted.image]
report.pictures(stages, ["photo", "mask", "I-MSRCR", "synthetic image"], columns=4)
report.show("Making two synthetic images.", f"Only the boxed berries change.{credit}")

# %% [markdown]
# How good are the masks? Simulated bushes come with true ones. The *Dice score* is twice the
# overlap of two masks over their total area, so 1 is exact. For comparison, we also simply fill
# each box, or the ellipse inside it.

# %%
scenes, dice = [photograph(name, rng) for name in [*CONDITIONS] * 4], []
for scene in scenes:
    whole, ellipse = np.zeros((2, *scene.berries.shape), np.uint8)
    for x0, y0, x1, y1 in scene.boxes[:, :4].astype(int).tolist():
        whole[y0:y1, x0:x1] = 1
        cv2.ellipse(
            ellipse, (((x0 + x1 - 1) / 2, (y0 + y1 - 1) / 2), (x1 - x0 - 1, y1 - y0 - 1), 0), 1, -1
        )
    grabbed = synthetic.fruit_mask(Boxed(scene.image, scene.boxes)) > 0.5
    dice.append([report.dice(mask, scene.berries) for mask in (whole, ellipse, grabbed)])

# %% tags=["hide-input"]
boot = report.Bootstrap(np.arange(len(scenes)), seed=seed)
masks = {
    name: report.Estimate.of(boot.mean(own))
    for name, own in zip(("box", "ellipse", "GrabCut"), np.transpose(dice), strict=True)
}
report.table(
    {
        f"{name}": {f"mean Dice score on {len(scenes)} simulated bushes": own}
        for name, own in masks.items()
    }
)
report.record(masks=masks)

# %% [markdown]
# These berries are so round that a plain ellipse does about as well as GrabCut.
#
# ## A synthetic image gives away its answer
#
# To make one, you must already know where the berries are. Its fruit then differs from everything
# else in the picture, and a detector can learn to look for that difference. No photo from an
# orchard has it.
#
# So synthetic images may be trained on, but never tested on. The paper, however, mixes them with
# the natural ones before it splits them, so some reach its test set.
#
# ## Moving boxes with their photo
#
# The paper then rotates, shifts, flips and scales its images. Each of these changes is a matrix
# that maps old places to new ones, and the boxes go through the same matrix.

# %% tags=["remove-input"]
report.source(augment.move)

# %%
height, width = photos[0].image.shape[:2]
matrices = {
    "rotated": cv2.getRotationMatrix2D((width / 2, height / 2), 35, 1),
    "shifted": np.array([[1, 0, 70.0], [0, 1, 40]]),
    "flipped": np.array([[-1.0, 0, width], [0, 1, 0]]),
    "scaled": cv2.getRotationMatrix2D((width / 2, height / 2), 0, 0.6),
}
moved = [augment.move(photos[0], matrix, width, height) for matrix in matrices.values()]
zoom = 320 / max(photos[0].image.shape)
drawn = [augment.vary(photos[0], zoom, rng, 320, 320) for _ in range(2)]
drawn += [augment.mosaic(photos, zoom, rng, 320) for _ in range(2)]

# %% tags=["hide-input"]
titles = [*matrices, "at random", "at random", "mosaic", "mosaic"]
report.pictures(
    [label_boxes(image, boxes, boxes[:, 4]) for image, boxes in moved + drawn], titles, 4
)
report.show(
    "The paper's four augmentations, and the random views that our training uses.",
    f"A mosaic, which is YOLOv5's own habit, puts parts of four photos in one image.{credit}",
)

# %% [markdown]
# The paper augments first, to 1,452 images, and splits them afterwards. A turned copy of a test
# photo can then be a training image. We split first, and a [later chapter](07_ablation.ipynb)
# measures the difference.
#
# ## Recap
#
# - A box and a little colour modelling give a fair mask.
# - Anything made with the help of the labels belongs on the training side only.
# - Split, then augment.
