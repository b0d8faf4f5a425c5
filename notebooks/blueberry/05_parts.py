# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The parts of a detector
#
# A detector is a CNN whose last maps are read as a grid. Each cell proposes a few boxes, with a
# score for each class. This chapter takes YOLO-BLBE's parts one at a time, and checks each against
# a case small enough to work by hand.
#
# **Aims:** count the weights that a Ghost module saves; follow coordinate attention and weighted
# fusion; compare boxes by IoU and Alpha-EIoU; assign targets; suppress duplicates. **Time:** 60
# minutes.

# %% tags=["parameters"]
data = ""  # your own photos, with boxes; empty: the book's
budget = "quick"  # quick or full
seed = 0

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Rectangle

from fruitbook.reader import open_data
from fruitlib import report
from fruitlib.blueberry import anchors, layers, overlap
from fruitlib.blueberry.photos import boxed_photos
from fruitlib.pretrained.backend import keras

report.start_page()
bushes = open_data(data or "simulated-blueberry", budget, seed, boxes=True)
report.banner(bushes)


def diagram(boxes: dict[str, tuple[float, float]], arrows: list[tuple]) -> None:
    """Draw named boxes at (x, y). An arrow joins two by number, and a third value bends it."""
    places = np.array(list(boxes.values()))
    _, ax = plt.subplots(figsize=(8, 0.8 + 0.8 * np.ptp(places[:, 1])))
    style = {
        "boxstyle": "round,pad=0.5",
        "facecolor": "#E8F1F8",
        "edgecolor": report.COLOURS["blue"],
    }
    drawn = [ax.text(*at, name, ha="center", va="center", bbox=style) for name, at in boxes.items()]
    for start, end, *bend in arrows:
        ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
        arrow = {"arrowstyle": "->", "connectionstyle": f"arc3,rad={sum(bend)}", **ends}
        ax.annotate("", places[end], places[start], arrowprops=arrow, zorder=4)
    low, high = places.min(axis=0) - 0.45, places.max(axis=0) + 0.45
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.set_axis_off()


def outline(ax: plt.Axes, box: np.ndarray, colour: str, **style: object) -> None:
    ax.add_patch(
        Rectangle(box[:2], *np.subtract(box[2:4], box[:2]), fill=False, edgecolor=colour, **style)
    )


# %% [markdown]
# `as_model` turns a part into a model of its own. We count the weights of its filters, and leave
# aside those of *batch normalisation*, a step after each convolution that keeps every map's values
# near a set mean and spread.


# %%
def as_model(part: object, *shape: int) -> keras.Model:
    maps = keras.Input(shape)
    return keras.Model(maps, part(maps))


def filter_weights(model: keras.Model) -> int:
    return sum(np.prod(own.shape) for own in model.weights if own.name == "kernel")


# %% [markdown]
# ## The Ghost module
#
# Many feature maps of a trained network are near copies of each other. GhostNet
# {cite:p}`han2020ghostnet` computes only half of them properly. Each of the rest, a *ghost*, is a
# 3×3 filtering of one proper map. A convolution that reads only one map for each that it makes is
# *depthwise*.

# %% tags=["hide-input"]
diagram(
    {
        "64 maps": (0, 0),
        "1×1 convolution\n64 maps": (1, 0),
        "3×3 depthwise\n64 ghosts": (2, 0.8),
        "side by side\n128 maps": (3, 0),
    },
    [(0, 1), (1, 2), (2, 3), (1, 3)],
)
report.show(
    "A Ghost module.",
    "By hand, it needs 64×64 + 64×9 = 4,672 weights. An ordinary 1×1 layer needs 64×128 = 8,192.",
)

# %%
assert filter_weights(as_model(lambda x: layers.ghost(x, 128), 8, 8, 64)) == 4672
assert filter_weights(as_model(lambda x: layers.conv(x, 128), 8, 8, 64)) == 8192

# %% [markdown]
# A *Ghost bottleneck* widens with one module and narrows with another. It adds the result to its
# input, so it need only learn a correction.

# %% tags=["hide-input"]
diagram(
    {
        "24 maps": (0, 0),
        "Ghost module\n72 maps": (1, 0.8),
        "Ghost module\n24 maps": (2, 0.8),
        "add\n24 maps": (3, 0),
    },
    [(0, 1), (1, 2), (2, 3), (0, 3)],
)
report.show(
    "A Ghost bottleneck.",
    "By hand: 24×36 + 36×9 to widen, and 72×12 + 12×9 to narrow, or 2,160 weights.",
)

# %%
bottleneck = as_model(lambda x: layers.ghost_bottleneck(x, 3, 72, 24, 1, excite=False), 8, 8, 24)
assert filter_weights(bottleneck) == 2160

# %% [markdown]
# ## Coordinate attention
#
# *Attention* multiplies maps by factors that are computed from the maps themselves. Coordinate
# attention {cite:p}`hou2021coordinate` averages each map along its rows and along its columns. From
# those means it makes a *gate*, a factor from 0 to 1, for each row and each column. A cell is
# multiplied by both of its gates. The *sigmoid* function, which squeezes any number into that
# range, is the last step in making them.

# %% tags=["remove-input"]
report.source(layers.coordinate_attention)

# %% [markdown]
# To work a case, take one map and set the weights by hand, so that a row or column with mean $m$
# gets the gate $\mathrm{sigmoid}(2m - 4)$. A berry of 4×4 cells of value 12, in a map of 12×12, has
# row and column means of 4. So it should keep $\mathrm{sigmoid}(4)^2 = 0.964$ of its value.

# %%
attend = as_model(layers.coordinate_attention, 12, 12, 1)
mix, rows, columns = (layer for layer in attend.layers if isinstance(layer, keras.layers.Conv2D))
mix.set_weights([np.ones((1, 1, 1, 8))])
for gate in (rows, columns):
    gate.set_weights([np.full((1, 1, 8, 1), 2 / 8), np.array([-4.0])])
before = np.zeros((12, 12), "float32")
before[2:6, 6:10] = before[9, 2] = before[7, 11] = 12
after = np.asarray(attend(before[None, ..., None]))[0, ..., 0]
assert np.isclose(after[3, 7], 12 * 0.964, atol=0.01)

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 2, figsize=(8, 2.4))
for ax, (title, values) in zip(axes, {"before": before, "after": after}.items(), strict=True):
    ax.imshow(values, clim=(0, 12))
    ax.set(title=title, xticks=[], yticks=[])
report.show(
    "Coordinate attention with weights set by hand.",
    "The berry opens the gates of its rows and columns, and stays. The two specks are too small "
    "to open theirs, and vanish. On YOLOv5s's 512 maps, the "
    f"part has {filter_weights(as_model(layers.coordinate_attention, 4, 4, 512)):,} weights.",
)

# %% [markdown]
# ## BiFPN's weighted fusion
#
# Coarse maps know what a thing is, and fine maps know where. A detector's *neck* passes knowledge
# both ways. Where two paths meet, YOLOv5 sets their maps side by side. BiFPN
# {cite:p}`tan2020efficientdet` adds them, with a learnt share for each, and gives the middle level
# a short cut.

# %% tags=["hide-input"]
diagram(
    {
        "coarse\n1/32": (0, 2),
        "middle\n1/16": (0, 1),
        "fine\n1/8": (0, 0),
        "fuse 2": (1.1, 1),
        "fuse 2 ": (2.2, 0),
        "fuse 3": (2.2, 1),
        " fuse 2": (2.2, 2),
        "large boxes": (3.2, 2),
        "middling boxes": (3.2, 1),
        "small boxes": (3.2, 0),
    },
    [
        (0, 3),
        (1, 3),
        (3, 4),
        (2, 4),
        (3, 5),
        (4, 5),
        (1, 5, -0.2),
        (5, 6),
        (0, 6),
        (6, 7),
        (5, 8),
        (4, 9),
    ],
)
report.show(
    "The neck, with the short cut curved.",
    "The fractions are the maps' sides, as shares of the photo's. Each fusion joins two or three "
    "inputs, and has a weight for each: nine in all.",
)

# %% tags=["remove-input"]
report.source(layers.Fusion)

# %% [markdown]
# The code calls those weights *votes*, and counts a negative one as zero. With votes of 3, 1 and
# −2, the shares are ¾, ¼ and 0. Inputs of 8, 4 and 100 should give 7.

# %%
fusion, inputs = layers.Fusion(), [np.float32([[value]]) for value in (8, 4, 100)]
fusion(inputs)
fusion.set_weights([np.array([3, 1, -2])])
assert np.isclose(fusion(inputs)[0, 0], 7, atol=1e-3)

# %% [markdown]
# ## From IoU to Alpha-EIoU
#
# *IoU*, intersection over union, is the area that two boxes share over the area that they cover.
# Training lowers $1 - \mathrm{IoU}$. But IoU is 0 for all boxes that miss, so it cannot say which
# way to move.
#
# *EIoU* {cite:p}`zhang2022eiou` also subtracts the squared gaps in centre, width and height, each
# relative to the box around both. *Alpha-EIoU* raises every term to a power α
# {cite:p}`he2021alpha`. The paper gives no α. This chapter takes the usual 3, and
# [the trials](07_ablation.ipynb) choose it on validation photos. YOLOv5's own measure, *CIoU*,
# subtracts the gap in centre and a gap in shape.
#
# Take a 4×4 box, and a 4×2 box whose centre lies 2 to its right. They share 4 of 20 units of area.
# The box around both is 6×4, and its squared diagonal is 52. So the gaps in centre, width and
# height are $2^2/52$, $0$ and $2^2/4^2$.

# %%
true, guess = np.array([0, 0, 4, 4.0]), np.array([2, 1, 6, 3.0])
assert np.isclose(overlap.iou(true, guess), 0.2)
assert np.isclose(overlap.alpha_eiou(true, guess, alpha=1), 0.2 - 1 / 13 - 1 / 4)
assert np.isclose(overlap.alpha_eiou(true, guess), 0.2**3 - (1 / 13) ** 3 - (1 / 4) ** 3)

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, width_ratios=[2, 3], figsize=(8, 2.7))
outline(left, [0, 0, 6, 4], "grey", linestyle=":")
left.add_patch(Rectangle((2, 1), 2, 2, color="0.85"))
for box, colour in [(true, "C0"), (guess, "C1")]:
    outline(left, box, colour, linewidth=2)
left.plot([2, 4], [2, 2], "ko-", markersize=4)
left.set(xlim=(-0.3, 6.3), ylim=(-0.3, 4.3), aspect="equal", xlabel="x", ylabel="y")
shift = np.linspace(0, 2, 200)
slid = true + 4 * np.outer(shift, [1, 0, 1, 0])
right.plot(shift, 1 - overlap.iou(true, slid), ":", label="IoU", linewidth=2)
right.plot(shift, 1 - overlap.alpha_eiou(true, slid, alpha=1), "--", label="EIoU")
right.plot(shift, 1 - overlap.alpha_eiou(true, slid), label="Alpha-EIoU")
right.set(xlabel="shift of the box, in widths", ylabel="loss")
right.legend(loc="lower right")
report.show(
    "The worked case, and the three losses as a box slides off its target.",
    "EIoU keeps a slope after the boxes part. Alpha-EIoU is steepest near a perfect fit, and "
    "nearly flat for a poor one: it polishes good boxes, and is slow to rescue bad ones.",
)

# %% [markdown]
# ## Anchors
#
# A cell does not draw a box from nothing. It adjusts an *anchor*, a box of a typical size. YOLOv5
# has three grids, with cells of 8, 16 and 32 pixels, and three anchors in each cell. *k-means*
# finds the nine sizes: it repeatedly moves each to the mean of the training boxes nearest to it.

# %%
SIZE = 192
photos = boxed_photos(bushes, bushes.rows("train"), SIZE)
sides = np.concatenate([boxes[:, 2:4] - boxes[:, :2] for _, boxes in photos])
nine = anchors.fit_anchors(sides)

# %% [markdown]
# ## Who must find which berry
#
# An anchor in a cell is a *slot*. Before the loss can be computed, each slot needs a target: a
# berry, or nothing.

# %% tags=["remove-input"]
report.source(anchors.assign)

# %% [markdown]
# Take a box of 20×20 centred at (21, 10), and a grid with cells of 8. The centre lies in column 2
# and row 1, counting from 0, right of that cell's middle and above it. So the cell to the right and
# the cell above also get the berry. An anchor may grow or shrink by less than `REACH`, which is
# fourfold. One of 4×4 would have to grow fivefold, and gets nothing.

# %%
by_hand = np.tile([[4, 4], [20, 20], [100, 100]], (3, 1, 1))
owner = anchors.assign(np.array([[11, 0, 31, 20]]), by_hand, 32)[: 4 * 4 * 3].reshape(4, 4, 3)
assert np.argwhere(owner == 0).tolist() == [[0, 2, 1], [1, 2, 1], [1, 3, 1]]  # row, column, anchor

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, figsize=(8, 3.7))
left.plot(*sides.T, ".", color="0.7", markersize=3, label="training boxes")
for stride, own, marker in zip(anchors.STRIDES, nine, "osD", strict=True):
    left.plot(*own.T, marker, label=f"anchors, cells of {stride}")
left.set(xlabel="width (pixels)", ylabel="height (pixels)")
left.legend()
image, boxes = next(photo for photo in photos if len(photo.boxes))
right.imshow(image, extent=(0, image.shape[1], len(image), 0))
slots, owner = anchors.slots(nine, SIZE), anchors.assign(boxes, nine, SIZE)
for x, y in slots[(owner >= 0) & (slots[:, 4] == 8), :2]:
    outline(right, [x - 4, y - 4, x + 4, y + 4], "yellow")
for box in boxes:
    outline(right, box, "white", linestyle=":")
right.set_axis_off()
report.show(
    "The nine anchors, and the cells of the finest grid that must find a berry.",
    f"Those cells are yellow, and the true boxes dotted. Only {np.sum(owner >= 0)} of this photo's "
    f"{len(owner):,} slots have a berry. The rest must learn to stay quiet.",
)

# %% [markdown]
# ## One box for each berry
#
# Several slots learn each berry, so several report it. *Non-maximum suppression* (NMS) keeps the
# surest box and drops those whose IoU with it exceeds 0.45. But a berry half hidden behind another
# overlaps it too.
#
# The paper filters by Alpha-EIoU instead. That measure cubes the IoU, so in our reading the limit
# is cubed too: 0.45³.

# %% tags=["remove-input"]
report.source(overlap.suppress)

# %% [markdown]
# Of the four boxes below, the second repeats the first. The third is a half-hidden berry, whose IoU
# with the first is 0.475. Its Alpha-EIoU is $0.475^3 - 0.276^3 - 0.034^3 = 0.086$, just under the
# limit of 0.091.

# %%
proposed = np.array([[0, 0, 40, 40], [2, 1, 42, 41], [21, 0, 40, 40], [50, 5, 80, 35]], float)
kept = {
    by: overlap.suppress(proposed, np.array([0.9, 0.8, 0.7, 0.6]), by)
    for by in ("iou", "alpha-eiou")
}
assert kept == {"iou": [0, 3], "alpha-eiou": [0, 2, 3]}

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 3, figsize=(8, 1.8))
panels = {
    "proposed": range(4),
    "kept by IoU": kept["iou"],
    "kept by Alpha-EIoU": kept["alpha-eiou"],
}
for ax, (title, rows) in zip(axes, panels.items(), strict=True):
    for row in rows:
        outline(ax, proposed[row], f"C{row}", linewidth=2, linestyle="--" if row == 2 else "-")
    ax.set(xlim=(-3, 83), ylim=(44, -3), aspect="equal", title=title)
    ax.set_axis_off()
report.show(
    "The two filters on four boxes.",
    "Alpha-EIoU saves the dashed berry, but narrowly. Cubing makes the gaps tiny, so the "
    "filters seldom differ.",
)

# %% [markdown]
# ## Recap
#
# - Ghost modules save weights. Attention and weighted fusion add very few.
# - Alpha-EIoU changes no weight count: only what training rewards, and which boxes are kept.
# - Anchors, assignment and suppression are what turn a grid of numbers into a list of berries.
