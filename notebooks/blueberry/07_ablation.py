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
# An *ablation* tries a method's parts one at a time. This one takes eight trainings on the real
# photos, so `make ablation` runs it apart from the book, and this page shows what was recorded.
#
# **Aims:** read mAP50; compare detectors at one budget; measure what a leak adds. This tests B2
# and B3. **Time:** 25 minutes.

# %% tags=["parameters", "hide-input"]
budget = "quick"  # quick or full

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from fruitbook import estimate, quote, recorded
from fruitlib import report
from fruitlib.data import PUBLIC

report.start_page()
record = recorded("ablation")
found = record["pages"]["ablation"]
runs, photos = found["runs"], found["photos"]
report.say(
    f"{PUBLIC['blueberry'].credit}. {photos['train']} training photos, and {photos['test']} "
    "test photos in "
    f"{photos['groups']} groups. The boxes are the publishers'; the grouping is model-labelled. "
    + "Recorded on {date} at commit {commit}, with seed {seed}, on {machine}.".format(**record),
    "Public photos, not the paper's:",
    "banner public",
)
quote(
    steps=found["steps"],
    passes=round(found["steps"] * 16 / photos["train"]),
    groups=photos["groups"],
)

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
# ## The four changes
#
# Every run has a quarter of the full width, and trains for {glue:text}`steps` steps on the same
# *views*: randomly altered windows of the photos. That is about {glue:text}`passes` views of each
# photo.

# %% tags=["hide-input"]
names = ("YOLOv5s", "Ghost backbone", "coordinate attention", "BiFPN", "Alpha-EIoU", "YOLO-BLBE")
variants = {name: runs[name] for name in names}
_, (left, right) = plt.subplots(1, 2, sharey=True, figsize=(8, 2.5))
report.dots(
    {"": {name: estimate(run["map50"]) for name, run in variants.items()}}, "test mAP50", left
)
report.dots(
    {"": {name: estimate(run["change"]) for name, run in variants.items()}},
    "change from YOLOv5s, paired",
    right,
)
right.axvline(0, color="grey")
report.show(
    "YOLOv5s, each change by itself, and all four together.",
    f"YOLO-BLBE differs from YOLOv5s by {estimate(runs['YOLO-BLBE']['change']):+.3f}. The "
    "paired intervals are the narrower, since a hard photo is hard for every model. Those that "
    "lie wholly above zero: "
    f"{', '.join(n for n, run in variants.items() if run['change']['low'] > 0) or 'none'}.",
)

# %% [markdown]
# The intervals resample only {glue:text}`groups` groups of photos, and each model was trained with
# one seed. They leave out the luck of training, so do not rank changes that differ by a hundredth
# or two. Training on windows may also hinder the parts that average over the whole map: the Ghost
# backbone and coordinate attention.

# %% tags=["hide-input"]
_, ax = plt.subplots()
for (name, run), marker in zip(variants.items(), "os^vDP", strict=True):
    stops = np.linspace(0, found["steps"], len(run["curve"]) + 1)[1:]
    ax.plot(
        stops,
        run["curve"],
        marker=marker,
        markersize=4,
        label=name,
        linewidth=2 if "YOLO" in name else 0.7,
        linestyle="--" if name == "YOLO-BLBE" else "-",
    )
ax.set(xlabel="step", ylabel="validation mAP50", ylim=(0, None))
plt.gcf().legend(loc="outside right center")
report.show(
    "Validation scores during training.",
    f"The weakest ends at {min(run['curve'][-1] for run in variants.values()):.2f}, well above "
    "the 0.3 that we require before comparing models. These scores are lower than the test "
    "scores; the validation photos hold more tiny berries.",
)

# %% [markdown]
# ## Synthetic images
#
# One YOLO-BLBE learns from the natural photos, and another from those and a synthetic copy of each.
# The paper does not say whether photos are also enhanced before prediction, so we test on natural
# photos and on wholly enhanced ones. The last row tests on synthetic images, whose berries were
# enhanced with the help of the true boxes.

# %% tags=["hide-input"]
learnt = {
    "trained on natural photos": "YOLO-BLBE",
    "trained on both kinds": "with synthetic images",
}
shown = {
    "natural": "natural photos",
    "enhanced": "whole photos enhanced",
    "synthetic": "synthetic images",
}
report.dots(
    {
        title: {row: estimate(found["tested_on"][name][kind]) for kind, row in shown.items()}
        for title, name in learnt.items()
    },
    "test mAP50",
)
report.show(
    "Two trainings, each tested three ways.",
    "On natural photos, adding synthetic images changes mAP50 by "
    f"{estimate(runs['with synthetic images']['change']):+.3f}. "
    "Testing on synthetic images flatters the model that learnt from them, and no orchard "
    "supplies those.",
)

# %% [markdown]
# ## Augmenting before splitting
#
# The last run follows the paper's order. Every photo becomes three images, and 70% of all images
# are trained on. It is tested on the same test photos, which it never saw, though it has seen
# altered copies of most.

# %% tags=["hide-input"]
leaky = runs["augmented before splitting"]
report.table(
    {
        "split first": {"test mAP50": estimate(runs["YOLO-BLBE"]["map50"])},
        "augmented first": {"test mAP50": estimate(leaky["map50"])},
        "the difference, paired": {"test mAP50": estimate(leaky["change"])},
    },
    ".3f",
)
report.record(effects=found["effects"] if budget == "full" else [])

# %% [markdown]
# Here the leak adds nothing that we can measure. A narrow network that trains briefly hardly
# remembers single photos, and altering them twice may cost a little. A wide one that trains for
# long could still gain.
#
# ## Recap
#
# - Compare models at one budget, and only once they have all learnt.
# - These results are for narrow models and short training. They do not rule out other results at
#   full size.
# - How the test set was made can matter as much as the model.
