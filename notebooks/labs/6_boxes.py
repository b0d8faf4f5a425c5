# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab 6: From a heap of boxes to a score
#
# A detector does not report berries. It reports many overlapping boxes, each with a score. You will
# write what comes after the network: the filter that keeps one box for each berry, and the *average
# precision* by which the blueberry paper judges its detector.
#
# **Aims:** convert and compare boxes; suppress duplicates; match boxes to the truth; compute
# average precision, and know what it hides.
#
# **Prerequisites:** NumPy sorting and broadcasting; the chapter
# [The blueberry paper](../blueberry/01_paper.ipynb). This lab needs no TensorFlow.
#
# **Read afterwards:** [The parts of a detector](../blueberry/05_parts.ipynb) and
# [Which change matters?](../blueberry/07_ablation.ipynb).
#
# **Time:** 85 minutes. **Data:** simulated blueberry bushes. A stand-in for a detector makes the
# boxes, by disturbing the true ones.

# %% tags=["parameters"]
seed = 0  # your own number, of up to nine digits

# %%
import matplotlib.pyplot as plt
import numpy as np

from fruitbook.labs import Lab
from fruitlib import report
from fruitlib.imaging import label_boxes
from fruitlib.simulate.blueberry import photograph

report.start_page()
lab, rng = Lab("boxes", seed), np.random.default_rng(seed)
SHAPE = (320, 320)
scenes = [photograph(kind, rng) for kind in ["plain", "lightly occluded", "far"] * 8]


def propose(true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Four guesses at most berries, and six at nothing. A closer guess tends to score more."""
    seen = np.repeat(true[rng.random(len(true)) < 0.92], 4, axis=0)
    sides, error = seen[:, 2:4] - seen[:, :2], rng.normal(0, 0.11, (len(seen), 4))
    near = np.hstack([seen[:, :2] + sides * (0.5 + error[:, :2]), sides * np.exp(error[:, 2:])])
    stray = np.hstack([rng.uniform(30, 290, (6, 2)), rng.uniform(20, 45, (6, 2))])
    merit = np.append(2.5 - 8 * np.linalg.norm(error, axis=1), np.full(6, -0.5))
    return np.vstack([near, stray]) / 320, 1 / (1 + np.exp(-rng.normal(merit, 0.7)))


def drawn(boxes: np.ndarray, colours: np.ndarray | int = 3) -> np.ndarray:
    """The first bush, with some boxes on it."""
    return label_boxes(scenes[0].image, boxes, np.broadcast_to(colours, len(boxes)))


truths = [scene.boxes[:, :4] for scene in scenes]
labels, scores = zip(*map(propose, truths), strict=True)
report.pictures([label_boxes(s.image, s.boxes, s.boxes[:, 4]) for s in scenes[:3]])
report.show("Three of your 24 bushes, with their true boxes.", "This lab ignores maturity.")

# %% [markdown]
# ## Task 1: From YOLO's numbers to corners (3 marks)
#
# YOLO gives a box as its centre's x and y, its width and its height, each as a share of the photo's
# width or height. We want its edges in pixels: `x0, y0, x1, y1`, which are left, top, right and
# bottom. Do not round.
#
# Write every task with NumPy alone, and remember that a photo may have no boxes.


# %% tags=["solution"]
@lab.task
def corners(labels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Boxes (n, 4) in pixels, from YOLO labels (n, 4) and the photo's (height, width)."""
    centres, halves = labels[:, :2], labels[:, 2:] / 2
    return np.hstack([centres - halves, centres + halves]) * np.tile(shape[::-1], 2)


# %%
lab.check(corners)

# %%
if lab.ready(corners):
    proposals = [corners(own, SHAPE) for own in labels]
    sure = proposals[0][scores[0] > 0.7]
    titles = [f"{len(truths[0])} berries", f"{len(proposals[0])} boxes", f"{len(sure)} above 0.7"]
    report.pictures([drawn(truths[0]), drawn(proposals[0]), drawn(sure)], titles)
    report.show("The truth, all the boxes, and the surest.", "A cut on the score is not enough.")

# %% [markdown]
# ## Task 2: Intersection over union (3 marks)
#
# The *IoU* of two boxes is the area that they share, over the area that they cover together. A
# box's width is simply `x1 - x0`. Compute the IoU of every box in one list with every box in
# another.
#
# Sketch three cases on paper first: boxes that overlap, that lie side by side, and that lie
# diagonally apart.


# %% tags=["solution"]
@lab.task
def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The IoU (n, m) of each box in `a` (n, 4) with each box in `b` (m, 4)."""
    low, high = np.maximum(a[:, None, :2], b[:, :2]), np.minimum(a[:, None, 2:], b[:, 2:])
    shared = np.clip(high - low, 0, None).prod(axis=2)
    area_a, area_b = ((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (a, b))
    return shared / (area_a[:, None] + area_b - shared)


# %%
lab.check(iou)

# %% tags=["hide-input"]
if lab.ready(iou):
    shifts = np.linspace(0, 50, 101)
    for side, style in {10: "-", 20: "--", 40: "-."}.items():
        box = np.array([[0.0, 0, side, side]])
        overlaps = iou(box, box + np.outer(shifts, [1, 0, 1, 0]))[0]
        plt.plot(shifts, overlaps, style, label=f"a berry of {side} pixels")
    plt.axhline(0.5, color="grey", linestyle=":")
    plt.gca().set(xlabel="sideways shift (pixels)", ylabel="IoU")
    plt.legend()
    report.show(
        "A box slides off its berry.", "Under the dotted line it no longer counts as a hit."
    )

# %% [markdown]
# **Question 1 (2 marks).** At what shift does a square of side $s$ fall to an IoU of 0.5, and what
# does that mean for distant berries? Training moves a box by small steps that lower a *loss*. Why
# is $1 - \mathrm{IoU}$ a poor loss for a box that misses its berry altogether?

# %% [markdown] tags=["model-answer"]
# **Model answer.** A shift $d$ gives $(s-d)/(s+d)$, which is a half at $d = s/3$. A small berry is
# thus lost by an error of a few pixels that a large one would survive (1 mark). For all boxes that
# miss, the curve is flat at zero, so its slope cannot say which way to move. The paper's EIoU adds
# the distance between centres for this reason (1 mark).

# %% [markdown]
# ## Task 3: One box for each berry (3 marks)
#
# *Non-maximum suppression* goes through the boxes from the highest score to the lowest. It keeps a
# box unless its overlap with one that is already kept exceeds a limit. You are given the table of
# overlaps between all the boxes. Return the row numbers of those that you keep, in the order that
# you kept them.


# %% tags=["solution"]
@lab.task
def suppress(overlaps: np.ndarray, scores: np.ndarray, limit: float) -> list[int]:
    """The rows to keep, surest first, from overlaps (n, n) and scores (n,)."""
    kept = []
    for row in np.argsort(-scores):
        if not np.any(overlaps[row, kept] > limit):
            kept.append(int(row))
    return kept


# %%
lab.check(suppress)


# %%
def detect(n: int, limit: float = 0.45) -> tuple[np.ndarray, np.ndarray]:
    """The boxes of bush `n` that survive, and their scores."""
    rows = suppress(iou(proposals[n], proposals[n]), scores[n], limit)
    return proposals[n][rows], scores[n][rows]


if lab.ready(corners, iou, suppress):
    left = {limit: detect(0, limit)[0] for limit in (0.02, 0.45, 0.8)}
    titles = [f"limit {limit}: {len(boxes)} boxes" for limit, boxes in left.items()]
    report.pictures([drawn(boxes) for boxes in left.values()], titles)
    report.show("Suppression at three limits.", f"This bush has {len(truths[0])} berries.")

# %% [markdown]
# **Question 2 (2 marks).** Describe the mistake that a very low limit makes, and the one that a
# very high limit makes. Why is the choice harder for blueberries than for walnuts on a belt? Which
# false boxes does no limit remove?

# %% [markdown] tags=["model-answer"]
# **Model answer.** A low limit lets a berry's box delete its neighbour's, and a high one leaves
# several boxes on one berry. Berries grow in clusters, so even their true boxes overlap (1 mark). A
# stray box on a leaf, far from any other, overlaps nothing and always survives; only its score can
# remove it (1 mark).

# %% [markdown]
# ## Task 4: Hit or false alarm? (3 marks)
#
# Now compare the kept boxes with the truth. Each row of `overlaps` is a box, surest first, and each
# column is a true berry. In turn, each box looks among the berries not yet taken for the one that
# it overlaps most. If that overlap reaches the threshold `least`, the box is a *hit* and takes the
# berry. Otherwise it is a *false alarm*.


# %% tags=["solution"]
@lab.task
def match(overlaps: np.ndarray, least: float) -> np.ndarray:
    """A boolean for each row of overlaps (boxes, berries), which is True for a hit."""
    hits, taken = np.zeros(len(overlaps), bool), np.zeros(overlaps.shape[1], bool)
    for box, row in enumerate(overlaps):
        free = np.where(taken, -1, row)
        if free.size and free.max() >= least:
            hits[box] = taken[free.argmax()] = True
    return hits


# %%
lab.check(match)

# %% tags=["goal"]
if lab.ready(corners, iou, suppress, match):
    boxes = detect(0)[0]
    judged = {least: match(iou(boxes, truths[0]), least) for least in (0.5, 0.75)}
    titles = [f"IoU of {least} or more: {sum(own)} hits" for least, own in judged.items()]
    pictures = [drawn(boxes, np.where(own, 0, 4)) for own in judged.values()]
    report.pictures([drawn(truths[0]), *pictures], ["truth", *titles])
    report.show("The same boxes under two standards.", "Hits are blue, and false alarms orange.")

# %% [markdown]
# **Question 3 (2 marks).** Why may a berry be taken only once? Describe a useless detector that
# would score well without that rule. Which standard, 0.5 or 0.75, suits counting berries, and which
# suits a robot that picks them?

# %% [markdown] tags=["model-answer"]
# **Model answer.** Otherwise a detector could repeat its one best box a thousand times, and have a
# thousand hits with no false alarm (1 mark). Counting needs only one box for each berry, so the
# loose standard serves. A gripper needs the position and size, so it calls for the strict one (1
# mark).

# %% [markdown]
# ## Task 5: Average precision (3 marks)
#
# Put the boxes of all the photos in one list, surest first. After each box, the *precision* is the
# hits so far over the boxes so far. The *recall* is the hits so far over the number of true
# berries.
#
# Replace each precision by the highest one at that place or later in the list. The *average
# precision* (AP) is the area under that curve of precision against recall. Recall rises only at a
# hit, so the area is a sum of equally wide strips. With no boxes, it is 0.


# %% tags=["solution"]
@lab.task
def average_precision(hits: np.ndarray, berries: int) -> float:
    """The AP of boolean hits (boxes,), surest first, when there are `berries` true boxes."""
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    best_to_come = np.maximum.accumulate(precision[::-1])[::-1]
    return float(best_to_come[hits].sum() / berries)


# %%
lab.check(average_precision)


# %%
def ranked(limit: float, least: float = 0.5) -> np.ndarray:
    """Whether each kept box of every bush is a hit, surest first."""
    found = [detect(n, limit) for n in range(len(scenes))]
    each = [match(iou(own[0], true), least) for own, true in zip(found, truths, strict=True)]
    return np.concatenate(each)[np.argsort(-np.concatenate([own[1] for own in found]))].astype(bool)


# %% tags=["hide-input"]
if lab.ready(corners, iou, suppress, match, average_precision):
    total, limits = sum(map(len, truths)), [0.02, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1]
    lists = {limit: ranked(limit) for limit in limits}
    _, (curves, sweep) = plt.subplots(1, 2, sharey=True)
    for limit, style in {0.02: "--", 0.45: "-", 1: "-."}.items():
        so_far = np.cumsum(lists[limit])
        label = (
            f"limit {limit}: AP {average_precision(lists[limit], total):.2f}, {len(so_far)} boxes"
        )
        curves.plot(so_far / total, so_far / (1 + np.arange(len(so_far))), style, label=label)
    curves.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.03))
    curves.legend(loc="lower left")
    sweep.plot(limits, [average_precision(lists[limit], total) for limit in limits], "o-")
    sweep.set(xlabel="limit of suppression", ylabel="AP")
    report.show(f"The detector on all {total} berries.", "A limit of 1 suppresses nothing.")

# %% [markdown]
# **Question 4 (2 marks).** Why does no curve reach a recall of 1? At the limit of 0.45, compare the
# number of boxes with the number of berries. How can the AP be high when the count is so wrong, and
# what must a grower add before counting with this detector?

# %% [markdown] tags=["model-answer"]
# **Model answer.** The stand-in proposes nothing for some berries, and suppression can only remove
# boxes (1 mark). AP judges the order of the list, so false alarms that rank below the hits cost
# nothing, however many there are. Counting needs a cut on the score, chosen on other photos than
# those that test it (1 mark).

# %% [markdown]
# ## Challenge (7 marks)
#
# The paper suppresses by *Alpha-EIoU*. Take the smallest box around both boxes. Divide the squared
# distance between their centres by its squared diagonal, the squared difference of their widths by
# its squared width, and likewise for their heights. Cube each of these three, and subtract them
# from the cube of the IoU.
#
# Write it, and pass its table to `suppress`. Predict whether it will beat plain IoU. Give each
# measure its best limit on twelve bushes, and compare them on the other twelve. Say how sure you
# are, and what a stand-in detector cannot tell you.

# %% [markdown]
# *Your prediction, and your reason for it:*

# %%
# Your experiment goes here.

# %% [markdown] tags=["model-answer"]
# **Model answer.** For boxes that overlap enough to matter, the cubed penalties are tiny, so the
# measure is nearly IoU cubed. Expect almost no difference once both limits are tuned. Keeping a
# limit of 0.45 for both is the trap: it equals a plain limit near 0.77. Good work resamples bushes
# for an interval, and notes that a real network's errors are not independent jitter.

# %% [markdown]
# ## Before you hand in

# %%
lab.summary(corners, iou, suppress, match, average_precision)
