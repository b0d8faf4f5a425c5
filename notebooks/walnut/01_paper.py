# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The walnut paper and its nuts
#
# A walnut with a cracked shell lets in air and dirty water, and one with black husk on it sells
# for less. In 2015, {cite:t}`liu2015walnut` described a machine that finds both faults with a
# camera, two cuts in brightness (*thresholds*) and a small rule that is learnt from examples (a
# *classifier*). It uses no deep learning, and every step can be
# drawn. That makes it a good first paper to take apart.
#
# **Aims:** know what the paper does and claims; meet the nuts on which we test it; spot a flaw in
# an experiment before any code has run. **Time:** 15 minutes.

# %% tags=["parameters"]
data = ""  # your own photos: a folder, an index table or one file; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # also use the public photos, which are downloaded

# %% tags=["hide-input"]
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fruitbook import quote, read_claims
from fruitbook.reader import example, open_data
from fruitlib import report
from fruitlib.data import draw_outlines, load, outline_kinds, read_image
from fruitlib.imaging import mark
from fruitlib.simulate.walnut import BRANCHES, KINDS, VARIETIES, VIEWS, best_view, grow, photograph
from fruitlib.walnut import find_nut, segment
from fruitlib.walnut.shell import crop

report.start_page()
rng = np.random.default_rng(seed)
walnuts = open_data(data or "simulated-walnut", budget, seed)
stand_ins = [load("hazelnut"), load("chestnut")] if real else []
report.banner(walnuts, *stand_ins)
if data:
    report.say("the nuts that this page grows.", "Simulated specimens:", "banner simulated")

# %% [markdown]
# ## The method in one picture
#
# The authors photographed 600 nuts on white card, six times each. A photo is sharpened and turned
# grey. One threshold, T2, parts the nut from the card, and a second, T1, picks out what is darker
# than shell. This is called *segmentation*. Each dark region is then described by nine numbers, its
# *features*, and a classifier names it.

# %%
image = example(walnuts) if data else best_view(grow(rng, ["T-crack"], "rough")).image
found = segment(image)
stages = [image, found.luma, found.nut, found.defects]

# %% tags=["hide-input"]
report.pictures(stages, ["photo", "sharpened, grey", "at or below T2", "at or below T1"])
report.show(
    "A nut at each stage of the paper's segmentation.",
    "In the last two, white marks the chosen pixels. The thresholds only find what is dark. "
    "Telling a crack from a wrinkle is left to the classifier.",
)

# %% [markdown]
# ## Seven claims
#
# A paper is easier to test as a list of statements that could be false. These are the walnut
# paper's, in our words. The rule for judging each is fixed in `book/claims.yml`, and the
# [last chapter](verdicts.ipynb) applies it. The coming chapters explain the terms.

# %% tags=["hide-input"]
report.table({name: {"claim": claim["says"]} for name, claim in read_claims("walnut").items()})

# %% [markdown]
# The headline is a recognition rate of 90.21% {cite:p}`liu2015walnut`. We cannot check that number,
# because the photos are not public. We can check whether the steps work for the reasons given.
#
# Our copy of the paper has its text but not its figures, tables or equations. It leaves gaps: the
# sharpening kernels, two conditions in the search for T1, eleven of twenty features, and the
# classifiers' settings. Where we fill a gap, we call it *our reading*, make it a setting, and for
# the main ones show whether it matters.
#
# ## Simulated walnuts know their own defects
#
# We grow our own nuts. Wrinkles, damage and the suture (the ridge where the halves meet) each have
# a fixed place on a three-dimensional shell, so one nut can be turned and photographed again, as in
# the paper.

# %%
nut = grow(rng, ["I-crack", "tail spot"], "long")
views = [photograph(nut, view, rng) for view in VIEWS]

# %% tags=["hide-input"]
report.pictures([view.image for view in views], list(VIEWS), columns=3)
report.show(
    "Six views of one nut with a crack and a spot on its tail.",
    "A defect shows in some views and not in others. These are six photos, but only one nut.",
)

# %% [markdown]
# The paper has seven kinds of defect in three families: cracks, breakage, and black spots of dried
# husk. The simulator gives each an exact *mask*: a yes or no for every pixel.

# %%
damaged = [best_view(grow(rng, [kind])) for kind in KINDS]
sound = best_view(grow(rng))

# %% tags=["hide-input"]
outlined = [mark(p.image, None, p.kinds)[30:-30, 80:-80] for p in [*damaged, sound]]
report.pictures(outlined, [*KINDS, "sound"], columns=4)
report.show(
    "The seven kinds of defect, with their true masks in yellow, and a sound nut.",
    "Three things make the job hard. Wrinkles and pits are dark too. Breakage bares a kernel that "
    "has the colour of shell. Spots fall apart into patches.",
)

# %% [markdown]
# The paper counts every crack with a branch as a T-crack, whether it is a T, an L or a cross.

# %% tags=["hide-input"]
nut = grow(np.random.default_rng(3), ["T-crack"], "pale")
branched = [replace(nut, defects=(replace(nut.defects[0], branch=b),)) for b in BRANCHES]
report.pictures([best_view(one).image[30:-30, 20:-20] for one in branched], BRANCHES)
report.show("One nut with each shape of T-crack.", "The simulator picks among them at random.")

# %% [markdown]
# The later chapters work on a batch of such nuts. It lies on disk as photos, outlines and an index
# table, and is read by the same code as [your own data](../own-data.md). A photo's label is the
# family that shows most in it, or *sound* if no damage shows. So even a damaged nut has sound
# views.

# %% tags=["hide-input"]
report.table(walnuts.table.groupby("label").agg(photos=("name", "size"), nuts=("group", "nunique")))

# %% [markdown]
# ## A variety is not a defect
#
# In the paper, all 300 damaged nuts were of one variety, and the 300 sound nuts of two others
# {cite:p}`liu2015walnut`. Anything that recognises the variety therefore seems to recognise damage.
#
# To see how far that can go, grow nuts with *no damage at all*, and call one variety "damaged".
# Describe each nut by its mean colour and by how oblong it is, and ask a classifier for the label.


# %%
def oblong(mask: np.ndarray) -> float:
    short, long = np.linalg.eigvalsh(np.cov(np.nonzero(mask)))
    return np.sqrt(long / short)


varieties = np.tile(["long", "pale", "long", "rough"], 20)
lot = [photograph(grow(rng, [], variety), "cheek", rng, height=120) for variety in varieties]
X = np.array([[*p.image[p.nut].mean(axis=0), oblong(p.nut)] for p in lot])

# %%
model = make_pipeline(StandardScaler(), LogisticRegression(alpha=0.01))
by_variety, boot = varieties == "long", report.Bootstrap(np.arange(len(lot)))


def score(y: np.ndarray) -> report.Estimate:
    return report.balanced_accuracy(boot, y, cross_val_predict(model, X, y))


shuffled = [score(rng.permutation(by_variety)).value for _ in range(40)]
scores = {
    "label follows variety": score(by_variety),
    "labels shuffled": report.Estimate(*np.percentile(shuffled, [50, 2.5, 97.5])),
}

# %% tags=["hide-input"]
_, axes = plt.subplot_mosaic(
    [list(VARIETIES), ["scores"] * 3], figsize=(8, 3.6), height_ratios=[3, 1]
)
for variety in VARIETIES:
    axes[variety].imshow(photograph(grow(rng, [], variety), "cheek", rng).image)
    axes[variety].set_title(variety)
    axes[variety].set_axis_off()
report.dots({"": scores}, "balanced accuracy (0.5 is chance)", axes["scores"]).set_xlim(0, 1.02)
report.show(
    "Three varieties, and how well colour and shape find a “defect” that is not there.",
    "Balanced accuracy is the share of each class that is named correctly, averaged over the "
    "classes. Each nut is graded by a model that learnt from other nuts. Shuffled labels show "
    "what luck alone can score; their bar spans 95% of forty shuffles.",
)
quote(confounded=scores["label follows variety"], lot=len(lot))

# %% [markdown]
# The classifier scores {glue:text}`confounded` on {glue:text}`lot` flawless nuts. (Brackets in this
# book hold 95% *intervals*: the range of scores that the luck of the test fruit allows.) The paper
# classifies regions, not nuts, so it is less exposed than this, but the shapes of wrinkles differ
# between varieties too. In our simulated batch, variety and damage are independent.
#
# ## Real nuts keep the simulator honest
#
# A simulator holds only what its makers thought of. The full edition therefore also uses two
# public sets of real photos, which stand in for walnuts. The **hazelnuts** lie on a dark
# background and are labelled good or cracked. The **chestnuts** lie on white, and their defects
# were outlined by the set's publisher.

# %% tags=["hide-input"]
for nuts in stand_ins:
    kinds, shown = (
        outline_kinds(nuts.table.annotation),
        nuts.table.iloc[2 :: len(nuts.table) // 9][:5],
    )
    squares = []
    for row in shown.itertuples():
        image = read_image(row.path)
        marked = mark(image, None, draw_outlines(row.annotation, kinds, image.shape))
        squares.append(crop(marked, find_nut(image)).image)
    report.pictures(squares, list(shown.label))
    report.show(
        f"Five of the {nuts.name}s, cropped.",
        f"{'Yellow is the given outline. ' * bool(kinds)}Photos: {nuts.credit}.",
    )
if not real:
    report.say("The full edition shows them here.")

# %% [markdown]
# ## Recap
#
# - The method is sharpening, two thresholds, nine features and a classifier.
# - Simulated nuts give exact truth, and real stand-ins give surprises. Every page says which it
#   uses.
# - A label that goes with something else, such as variety, can be learnt without looking at the
#   defect.
