# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Which change matters?
#
# An *ablation* tries a method's parts one at a time. This one takes hours of training on the real
# photos, so `make ablation` runs it apart from the book. Each training, or *trial*, leaves a record
# of the boxes that it found, and this page scores those.
#
# **Aims:** read mAP50; compare detectors over several seeds; measure what a leak adds. This tests
# B2, B3 and B5, and gives our figures for B4. **Time:** 35 minutes.

# %% tags=["parameters", "hide-input"]
data = ""  # this page has only the book's records; the experiment trains on your own photos

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from fruitbook import difference, mean_of, on_record, quote, trials_banner
from fruitbook.blueberry import trials
from fruitbook.blueberry.evidence import CONDITIONS, ENHANCEMENTS, GHOSTS, TOLERANCE, detected
from fruitbook.blueberry.trials import ARMS
from fruitbook.reader import open_data
from fruitlib import report
from fruitlib.data import PUBLIC

report.start_page()
recorded_trials = not data
if data:
    report.banner(open_data(data, boxes=True))
trials_banner(
    "blueberry",
    f"{PUBLIC['blueberry'].credit}: public photos, and not the paper's. The boxes are the "
    "publishers'; the grouping is model-labelled.",
    "public",
)
quote(steps=trials.STEPS, images=trials.IMAGES)

# %% [markdown]
# ## How a detector is scored
#
# A box is a *hit* if it has the right class and an IoU of at least 0.5 with a berry that no surer
# box has claimed. *Precision* is the share of boxes that are hits, and *recall* the share of
# berries that are hit. Lowering the least score that we accept raises recall and lowers precision.
#
# *Average precision* (AP) is the mean precision over all levels of recall. Its mean over the
# classes is *mAP50*, named for that IoU of 50%. A score of 1 is perfect, and a detector that has
# learnt nothing scores 0.
#
# ## The paper's best case
#
# The paper trains on natural photos, on synthetic images, and on photos in hard light and from
# afar. So does every trial, unless its name says otherwise.

# %% tags=["remove-input"]
report.source(trials.training_set)

# %% [markdown]
# That gives {glue:text}`images` images. The paper's curve levels off after 150 passes, so each
# trial takes {glue:text}`steps` steps of 16 *views*, randomly altered windows of the images. Each
# comparison has three seeds or more, and an interval includes the spread between them.
#
# Two things stay smaller than the paper's: the detectors have a quarter of the width, and see
# photos of 192 pixels. All share one optimiser and learning rate, which we did not tune for each.
#
# The paper gives no α for its loss, so the validation photos choose it, over two seeds. With
# α = 1 the loss is plain EIoU.


# %% tags=["hide-input"]
# %%needs recorded_trials
def plot_curves(names: list[str], subject: str) -> None:
    _, ax = plt.subplots()
    gains = []
    for name, marker in zip(names, "os^", strict=False):
        curves, passes = detected(name).curve(), detected(name).steps * 16 / trials.IMAGES
        ax.fill_between(passes, curves.min(axis=0), curves.max(axis=0), alpha=0.2, linewidth=0)
        ax.plot(passes, curves.mean(axis=0), marker=marker, markersize=4, label=name)
        gains.append(f"{name} by {np.mean(curves[:, -1] - curves[:, -3]):+.3f}".replace(" -", " −"))
    ax.set(xlabel="passes over the training images", ylabel="validation mAP50", xlim=(0, 155))
    ax.legend(loc="lower right")
    report.show(
        f"{subject} during training: the mean over the seeds, and their range.",
        f"In the last 30 passes, the scores move: {'; '.join(gains)}. They are lower than the "
        "test scores, as the validation photos hold more tiny berries.",
    )


if alphas := on_record(ARMS, *(f"α = {alpha}" for alpha in trials.ALPHAS)):
    plot_curves(alphas, "YOLO-BLBE with each α")
    ends = ", ".join(f"{detected(name).values('val/plain').mean():.3f}" for name in alphas)
    report.say(f"They end at {ends}. The other trials take α = {trials.ALPHA}.")

# %% [markdown]
# ## The four changes
#
# Each change is added to YOLOv5s by itself, and then all four together. The paper's text can be
# read as giving its Ghost modules [a 3×3 convolution](06_models.ipynb), so that is tried too.


# %% tags=["hide-input"]
# %%needs recorded_trials
def tested(name: str) -> np.ndarray:
    return detected(name).map50(detected(name).tested())


def compare(names: list[str], subject: str) -> None:
    """Plot some arms' test scores, and their paired differences from the first."""
    base, *others = names
    changes = {name: mean_of(difference(tested(name), tested(base))) for name in others}
    _, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(8, 0.9 + 0.28 * len(names)))
    report.dots(
        {"": {name: mean_of(tested(name), score=True) for name in names}}, "test mAP50", left
    )
    none = {base: report.Estimate(0, 0, 0)}
    report.dots({"": none | changes}, "change from the first row, paired", right)
    right.axvline(0, color="grey")
    above, below = (
        ", ".join(name for name, change in changes.items() if clear(change)) or "none"
        for clear in (lambda change: change.low > 0, lambda change: change.high < 0)
    )
    report.show(subject, f"Clearly above “{base}”: {above}. Clearly below: {below}.")


variants = on_record(ARMS, "YOLOv5s", *trials.SINGLE_CHANGES, *GHOSTS.values())
if len(variants) > 1:
    compare(variants, "YOLOv5s, and YOLOv5s with some or all of the paper's changes.")

# %% [markdown]
# The paired intervals are the narrower, since a hard photo is hard for every model. Training on
# windows may hinder the parts that average over the whole map: the Ghost backbone and coordinate
# attention.

# %% tags=["hide-input"]
# %%needs recorded_trials
if main := on_record(ARMS, "YOLOv5s", *GHOSTS.values()):
    plot_curves(main, "YOLOv5s and YOLO-BLBE")

# %% [markdown]
# Does the order depend on our narrow networks? YOLOv5s and YOLO-BLBE each get one trial at the
# full width. With one seed, that is a look and no test.

# %% tags=["hide-input"]
# %%needs recorded_trials
if wide := on_record(ARMS, "YOLOv5s, full width", "YOLO-BLBE, full width"):
    report.table({name: {"test mAP50, one seed": mean_of(tested(name))} for name in wide}, ".3f")

# %% [markdown]
# ## Synthetic images
#
# The control has the same number of images, but where the others have a synthetic image, it has the
# natural photo again. The berries are enhanced under either [reading](03_gain.ipynb) of I-MSRCR;
# “YOLO-BLBE” has the one in CIELab.

# %% tags=["hide-input"]
# %%needs recorded_trials
learnt = on_record(ARMS, "no synthetic images", *ENHANCEMENTS.values())
if len(learnt) > 1:
    compare(learnt, "YOLO-BLBE without synthetic images, and with them.")

# %% [markdown]
# The paper does not say whether photos are also enhanced before prediction. Each detector gets
# whichever is better on the validation photos, and here are both. The last row tests on synthetic
# images, whose berries were enhanced with the help of the true boxes. The paper's test set holds
# such images, but no orchard supplies them.

# %% tags=["hide-input"]
# %%needs recorded_trials
SHOWN = {
    "natural photos": "test/plain",
    "whole photos enhanced": "test/plain, enhanced",
    "synthetic images": "test/synthetic",
}
if learnt:
    scores = {n: {row: detected(n).map50(images) for row, images in SHOWN.items()} for n in learnt}
    series = {
        n: {row: mean_of(draws, score=True) for row, draws in scores[n].items()} for n in learnt
    }
    report.dots(series, "test mAP50")
    flattery = {n: mean_of(s["synthetic images"] - s["natural photos"]) for n, s in scores.items()}
    report.show(
        "Each training, tested three ways.",
        "Testing on synthetic images changes the score by "
        + "; ".join(f"{change:+.2f} for “{name}”" for name, change in flattery.items())
        + ".",
    )

# %% [markdown]
# ## Near and far
#
# The paper shows a near and a far photo, in which synthetic images raise five berries' scores. We
# take the largest and the smallest third of all test berries. The table gives the share that is
# found, and the mean score of those.

# %% tags=["hide-input"]
# %%needs recorded_trials
rows = {}
for name in learnt:
    model = detected(name)
    for distance, berries in model.distances.items():
        rows[name, distance] = {
            "found": mean_of(model.mean(model.found, berries), score=True),
            "mean score": mean_of(model.mean(model.scores, berries & model.found), score=True),
        }
report.table(rows)

# %% [markdown]
# Our scores cannot reach the paper's 0.98, since a score here is trained toward the box's IoU, and
# few boxes fit a berry of 20 pixels that well.
#
# ## Hard conditions
#
# The public photos name no conditions, so we alter them as for training: brighter by 1.9, darker by
# 0.38, or half the size. That is a kinder test than real backlight, which we did not have. But
# halving is harsh at 192 pixels, where it leaves many berries under 8 pixels wide.

# %% tags=["hide-input"]
# %%needs recorded_trials
if hardened := on_record(ARMS, *GHOSTS.values()):
    rows = CONDITIONS | {"occluded": "overlapped, in recall"}
    changes = {n: {rows[k]: mean_of(v) for k, v in detected(n).changes().items()} for n in hardened}
    ax = report.dots(changes, "change in mAP50 from the photos as they are")
    ax.axvline(0, color="grey")
    ax.axvline(-TOLERANCE, color="grey", linestyle=":")
    report.show(
        "What hard conditions cost a detector that was trained on them.",
        f"We take “holds” to mean a loss of less than {TOLERANCE}, the dotted line. The last row "
        "compares the recall of berries whose box overlaps another's with that of the rest.",
    )

# %% [markdown]
# ## Class by class
#
# Precision and recall are at the least score that counted the validation photos right. Some
# berries in these photos have no box, and finding one counts as an error.

# %% tags=["hide-input"]
# %%needs recorded_trials
for name in on_record(ARMS, "YOLO-BLBE"):
    scores = detected(name).by_class()
    report.table({row: {name: mean_of(draws, score=True)} for row, draws in scores.items()})

# %% [markdown]
# ## Augmenting before splitting
#
# The paper augments its images and splits them afterwards, so a detector can meet altered copies of
# its test photos. We add such copies to the training set. More images help by themselves, so the
# control gets equally many, made from as many validation photos.

# %% tags=["hide-input"]
# %%needs recorded_trials
if len(copied := on_record(ARMS, "copies of other photos", "copies of test photos")) == 2:
    compare(copied, "Training with and without the leak, on equally many images.")

# %% [markdown]
# ## Recap
#
# - Give a method its whole pipeline and its stated budget before you judge it.
# - Compare models over several seeds. The luck of training can exceed a change's effect.
# - How the test set was made can matter as much as the model.
