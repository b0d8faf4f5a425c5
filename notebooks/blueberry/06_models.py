# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Two detectors from one builder
#
# YOLO-BLBE is YOLOv5s with four changes. We build both with one function, in which each change is
# a switch. Then any difference between them is due to the switches alone.
#
# **Aims:** follow an image through backbone, neck and head; count what each change costs; read the
# loss. This gives our figures for B3. **Time:** 35 minutes.

# %% tags=["parameters"]
data = ""  # your own photos, with boxes; empty: the book's
budget = "quick"  # quick or full
seed = 0

# %% tags=["hide-input"]
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np

from fruitbook import figure_beside, quote
from fruitbook.reader import open_data
from fruitlib import report
from fruitlib.blueberry import training, yolo
from fruitlib.blueberry.yolo import VARIANTS, Yolo
from fruitlib.pretrained.backend import keras

report.start_page()
bushes = open_data(data or "simulated-blueberry", budget, seed, boxes=True)
report.banner(bushes)

# %% [markdown]
# ## Backbone, neck and head
#
# The *backbone* turns the image into feature maps at three sizes. Two switches are here. The first
# swaps YOLOv5's blocks for GhostNet's, and the second puts coordinate attention at the end.
#
# In the code, `c3` is YOLOv5's block of convolutions, and `pool_pyramid` tells each cell the
# strongest responses around it. The *width* scales every layer's number of maps, and is 1 in the
# paper.

# %% tags=["remove-input"]
report.source(yolo.backbone)

# %% [markdown]
# The *neck* mixes the three sizes, and has the third switch: BiFPN's weighted fusion.

# %% tags=["remove-input"]
report.source(yolo.neck)

# %% [markdown]
# The *head* is one 1×1 convolution on each size. For every slot it gives four numbers for the box,
# one for its belief that there is a berry, and one for each class. The fourth switch sets the
# loss's `measure` to Alpha-EIoU in place of CIoU, and suppresses duplicates by it too.

# %% tags=["remove-input"]
report.source(Yolo.decode, Yolo.loss)

# %% [markdown]
# The belief is trained toward the box's IoU, so that a sure box is also a good one. The three
# errors, of box, class and belief, count equally here. YOLOv5 weighs them by factors tuned for
# hundreds of passes over a large data set.
#
# ## What each change costs
#
# We count the weights of the backbone and of the rest, at the paper's full width.


# %%
def count(changes: yolo.Changes, classes: int = len(bushes.box_classes)) -> tuple[int, int]:
    image = keras.Input((64, 64, 3))
    levels = yolo.backbone(image, changes, width=1)
    models = (
        keras.Model(image, levels),
        keras.Model(image, yolo.heads(yolo.neck(levels, changes, 1), classes)),
    )
    early, whole = (sum(int(np.prod(w.shape)) for w in model.trainable_weights) for model in models)
    return early, whole - early


weights = {name: count(changes) for name, changes in VARIANTS.items()}
megabytes = {name: 2 * sum(counts) / 1e6 for name, counts in weights.items()}

# %% tags=["hide-input"]
_, ax = plt.subplots(figsize=(8, 2.6))
early, late = np.array(list(weights.values())).T / 1e6
ax.barh(list(weights), early, label="backbone")
ax.bar_label(
    ax.barh(list(weights), late, left=early, label="neck and head", color="0.75"),
    [f"{size:.1f} MB" for size in megabytes.values()],
    padding=3,
)
ax.set(xlabel="weights (millions)", xlim=(0, 8.2), ylim=(5.5, -0.5))
plt.gcf().legend(loc="outside upper center", ncols=2)
saving = 1 - megabytes["YOLO-BLBE"] / megabytes["YOLOv5s"]
report.show(
    "YOLOv5s, each change by itself, and all four. The sizes are at two bytes a weight, as "
    "YOLOv5 stores them.",
    f"Our YOLO-BLBE is {saving:.1%} smaller than YOLOv5s; the paper's is 9.7% smaller.",
)
quote(ours=f"{megabytes['YOLO-BLBE']:.1f}", gap=f"{(12.75 - megabytes['YOLO-BLBE']) / 2:.1f}")

# %% [markdown]
# YOLOv5s is published with 7,235,389 weights for 80 classes. Ours must have the same.

# %%
assert sum(count(yolo.YOLOV5S, classes=80)) == 7_235_389

# %% [markdown]
# The paper's model takes 12.75 MB, and ours {glue:text}`ours` MB. That is a gap of {glue:text}`gap`
# million weights, and our copy of the paper gives no layer widths with which to close it.
#
# Another reading would account for much of it. We go from GhostNet's last 160 maps straight to
# YOLOv5's pooling, where GhostNet itself first widens to 960. That layer and its effect on the next
# would add 160×960 + 800×256 weights, or 0.36 million. The rest may lie in how the neck joins maps,
# and a saved file also holds things besides weights.
#
# The paper's text gives the Ghost module a first convolution of 3×3, where GhostNet's is 1×1.

# %%
wider = 2 * sum(count(replace(yolo.YOLO_BLBE, ghost_kernel=3))) / 1e6
quote(wider=f"{wider:.1f}")

# %% [markdown]
# Read so, YOLO-BLBE takes {glue:text}`wider` MB, far more than the paper's own figure. We therefore
# keep 1×1 as the main reading, and the [trials](07_ablation.ipynb) train both.
#
# ## A size that two cores can train
#
# The paper trains for over 150 passes through its images. At full width and YOLOv5's usual 640
# pixels, that would take days on a laptop. Our runs shrink the job in three ways:
#
# - each layer has a quarter of its maps;
# - photos are reduced to 192 pixels, unless their fruit is small;
# - training sees windows of 128 pixels. A convolution does not mind the image's size, so the same
#   weights then serve whole photos. The parts that take means over a whole map do notice a little.

# %% tags=["remove-input"]
report.source(training.varied, training.fit)

# %% tags=["remove-cell"]
ours = {"size": f"{megabytes['YOLO-BLBE']:.2f} MB", "saving": f"{saving:.1%}"}
report.record(
    figures=[figure_beside("B3", key, bushes.name, text) for key, text in ours.items()],
    weights=weights,
)

# %% [markdown]
# ## Recap
#
# - One builder with switches keeps a comparison fair.
# - Most of the saving in size comes from the Ghost backbone.
# - Fewer weights need not mean less time: many small layers are slow on a CPU.
