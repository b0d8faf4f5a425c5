# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Leakage and small test sets
#
# A test score is a forecast of how a method will do on new fruit. It can mislead in two ways. The
# test may hold something that gives the answer away, and that new fruit will lack: this is
# *leakage*. Or the test may be so small that the score is mostly luck. The four studies met both.
# This chapter sets their measurements side by side, including the leaks that came to nothing.
#
# **Aims:** make a leak and remove it; know four routes by which an answer leaks; say how many
# fruit a test needs. **Time:** 35 minutes.

# %% tags=["parameters"]
results = ""  # a build's folder of results; empty: use the recorded full edition
seed = 0

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from fruitbook import all_evidence, difference, estimate, joint_banner, mean_of, on_record, quote
from fruitbook.blueberry.evidence import detected
from fruitbook.blueberry.trials import ARMS as DETECTORS
from fruitbook.cards import data_name
from fruitbook.cherry.evidence import leaks
from fruitbook.cherry.trials import ARMS as NETWORKS
from fruitbook.cherry.trials import FOLDS
from fruitlib import report
from fruitlib.cherry.photos import alter
from fruitlib.report import Bootstrap, Estimate
from fruitlib.simulate.cherry import grow, photograph

report.start_page()
studies = all_evidence(results)
walnut, pear = studies["walnut"].pages, studies["pear"].pages
joint_banner(studies, "public nuts, plums and blueberries, and simulated specimens.")
report.say("the four demonstrations, which run on this page.", "Simulated:", "banner simulated")
rng = np.random.default_rng(seed)

# %% [markdown]
# ## A leak from nothing
#
# Grow some sound cherries, and deal each a label at random. There is nothing to learn, so an
# honest test scores one half, give or take luck. Then make four turned copies of each photo, as
# [augmentation](../cherry/01_paper.ipynb) does.

# %%
labels = rng.permutation(np.arange(100) % 2)
photos = [photograph(grow(rng), 0, rng, side=96).image for _ in labels]
copies = [alter(photo, turn=rng.uniform(0, 360)) for photo in photos for _ in range(4)]
fruit = np.repeat(np.arange(len(photos)), 4)

# %% [markdown]
# Describe each image by the colours of its middle, and give it the label of the most similar
# training image. Test this twice, changing only what is kept together when the images are split.

# %%
X = np.array([np.percentile(c[28:68, 28:68], [25, 50, 75], axis=(0, 1)).ravel() for c in copies])
y, scores = labels[fruit], {}
for name, groups in {"split by image": np.arange(len(y)), "split by fruit": fruit}.items():
    folds = GroupKFold(5, shuffle=True, random_state=seed)
    decided = cross_val_predict(KNeighborsClassifier(1), X, y, groups=groups, cv=folds)
    scores[name] = report.balanced_accuracy(Bootstrap(fruit), y, decided)

# %% tags=["hide-input"]
_, axes = plt.subplot_mosaic("01234567;ssssssss", figsize=(8, 2.5))
for number in range(8):
    axes[str(number)].imshow(copies[number])
    axes[str(number)].set_title(f"cherry {fruit[number] + 1}")
    axes[str(number)].set_axis_off()
report.dots({"": scores}, "balanced accuracy", axes["s"]).axvline(0.5, color="grey")
axes["s"].set_xlim(0, 1.02)
report.show(
    f"Copies of two of the {len(photos)} cherries, and the score on labels that mean nothing.",
    f"Split by image, the classifier scores {scores['split by image']:.2f}: it recognises the "
    f"cherry. Split by fruit, it scores {scores['split by fruit']:.2f}. The grey line is chance.",
)

# %% [markdown]
# ## Route 1: one fruit on both sides
#
# That classifier does nothing but remember, so it is the worst case. Each paper's split lets a
# fruit stand on both sides, or does not say otherwise. So each study trained its models both ways,
# and measured what the careless split adds. The pears were scanned on three days and then
# flipped, so their days can cross the split, and their flips too.
#
# Each row has its own study's score: balanced accuracy for plums and cherries, mean recall for
# walnuts, {term}`mAP50` for blueberries and accuracy for pears.

# %% tags=["hide-input"]
added = {}
for data in FOLDS:
    if on_record(NETWORKS, f"base run, on {data}"):
        added |= {f"{data_name(data)}: {n}": mean_of(draws) for n, draws in leaks(data).items()}
by_region = estimate(walnut["05_classifiers"]["split_by_region_adds"])
added["simulated walnuts: split by region"] = by_region
if len(copied := on_record(DETECTORS, "copies of test photos", "copies of other photos")) == 2:
    scores = [detected(name).map50("test/plain") for name in copied]
    added["real blueberries: augmented first"] = mean_of(difference(*scores))
for short, split in {
    "days": "pears cross the split",
    "days and flips": "pears and flips cross, as in the paper",
}.items():
    for model in ("ResNet50, frozen", "SVM", "k-NN"):
        found = pear["05_leaks"]["split_adds"][model][split]
        added[f"simulated pears: {short} cross, {model}"] = estimate(found)

report.dots({"": added}, "change in score from a split by fruit").axvline(0, color="grey")
raised, lowered = sum(e.low > 0 for e in added.values()), sum(e.high < 0 for e in added.values())
report.show(
    "What a careless split adds in each study. The pears' network has one seed.",
    f"Intervals above zero: {raised}. Below it: {lowered}. "
    f"Holding it: {len(added) - raised - lowered}.",
)
largest = max(added, key=added.get)
days = added["simulated pears: days cross, SVM"]
quote(largest=largest, adds=f"{added[largest]:+.2f}", days=f"{days:+.2f}")

# %% [markdown]
# **A leak can raise a score**, as it did for the labels that meant nothing. The largest gain in the
# studies is for "{glue:text}`largest`": {glue:text}`adds`.
#
# **It can be small, or nothing.** A leak helps only a model that can recognise what it has met, and
# most of ours are small. An interval that holds zero does not show that a leak is harmless: its
# upper end says how much it might still add.
#
# **A leak can even lower a score.** [The same pear on another day](../pear/05_leaks.ipynb) has
# another label, so a model that knows the pear is misled. The SVM's score changes by
# {glue:text}`days`.
#
# So a leaky score cannot be mended by subtracting a usual amount. Split by fruit, and make the
# copies afterwards. Check a published split too: two of our [public sets](../datasets.md) came
# full of copies.
#
# ## Route 2: the answer is drawn on the image
#
# The blueberry paper's [synthetic images](../blueberry/04_synthetic.ipynb) have their berries
# enhanced, and nothing else. Making one takes the true boxes, so its pixels carry its labels.

# %% tags=["hide-input"]
tests = {"tested on natural photos": "test/plain", "tested on synthetic images": "test/synthetic"}
if "YOLO-BLBE" in (learnt := on_record(DETECTORS, "YOLO-BLBE", "no synthetic images")):
    marked = {n: {row: detected(n).map50(images) for row, images in tests.items()} for n in learnt}
    series = {
        n: {row: mean_of(draws, score=True) for row, draws in marked[n].items()} for n in learnt
    }
    report.dots(series, "mAP50 (1 is perfect)").set_xlim(0, 1)
    natural, synthetic = marked["YOLO-BLBE"].values()
    report.show(
        "The paper's detector, tested on real photos and on synthetic images made from them.",
        "The upper row is what an orchard supplies. For the detector that learnt from synthetic "
        f"images, testing on such images adds {mean_of(synthetic - natural):+.2f}.",
    )

# %% [markdown]
# No photo stands on both sides here, so a split by fruit does not help. Ask of every step before
# the model: could I do this to a photo whose answer I do not know?
#
# ## Route 3: something else goes with the label
#
# The pear paper scanned each class on its own day. Whatever changes from day to day is then a
# *confounder*: it goes with the label, and has nothing to do with bruises. The test is a control
# with the effect taken out, which is [pears that were never bruised](../pear/05_leaks.ipynb).

# %% tags=["hide-input"]
MODELS = {"k-NN": "knn", "SVM": "svm", "ResNet50, frozen": "resnet", "the better way": "better"}
drifting = pear["05_leaks"]["drift_alone"] | {
    "the better way": pear["06_better_way"]["drift_alone"]["the same everywhere"]
}
steady = pear["06_better_way"]["contrast"]["0"]
lamps = {
    "steady lamp": {name: estimate(steady[key]) for name, key in MODELS.items()},
    "drifting lamp": {name: estimate(drifting[name]) for name in (*MODELS, "whole spectrum")},
}
ax = report.dots(lamps, "accuracy on the age of bruises that do not exist")
ax.axvline(1 / 3, color="grey")
ax.set_xlim(0, 1.02)
report.show(
    "Simulated sound pears on three days, split by tray. The grey line is chance.",
    "An interval wholly to its right is a model that has learnt the lamp. A classifier of the "
    f"whole spectrum scores {lamps['drifting lamp']['whole spectrum']:.2f}. The marks come from "
    "two chapters with different numbers of pears, so they are not paired.",
)

# %% [markdown]
# This shows that the design *could* mislead, and not that it did: we chose the drift, and made it
# a bad one. The walnut paper has the same flaw, for its damaged and sound nuts were of
# [different varieties](../walnut/01_paper.ipynb). No split can cure a confounder, since it is on
# both sides. Mix the classes over days, lamps and varieties when you collect the fruit.
#
# ## Route 4: the designer has seen the test
#
# This one is our own. We tuned [the walnut part's better way](../walnut/06_better_way.ipynb) on two
# thirds of the public nuts. Its models never train on a test nut, but our choices did. So score
# the two portions apart.

# %% tags=["hide-input"]
portions = {"nuts that we tuned on": {}, "nuts kept out of the tuning": {}}
for data in ("hazelnut", "chestnut"):
    table = pd.DataFrame(walnut[f"experiment_{data}"]["photos"])
    kept_out = table.group.isin(np.unique(table.group)[2::3])
    for own, rows in zip(portions.values(), (table[~kept_out], table[kept_out]), strict=True):
        boot = Bootstrap(rows.group)
        own[f"{data}s, balanced accuracy"] = report.balanced_accuracy(boot, rows.label, rows.better)
        if data == "chestnut":
            own["chestnuts, Dice score"] = Estimate.of(boot.mean(rows["better dice"]))
report.dots(portions, "score of the better way").set_xlim(0, 1.02)
tuned, fresh = portions.values()
report.show(
    "The better way on the nuts that shaped it, and on the rest.",
    f"The nuts kept out score lower in {sum(fresh[n].value < tuned[n].value for n in tuned)} of "
    f"the {len(tuned)} rows, and the intervals overlap in "
    f"{sum(fresh[n].high > tuned[n].low and tuned[n].high > fresh[n].low for n in tuned)}. "
    f"Only {boot.n} chestnuts were kept out.",
)

# %% [markdown]
# Even the nuts kept out are not quite fresh: we had looked at their photos, and added one step
# after a first score on all the chestnuts. Is a gap here flattery, or luck? With so few nuts it is
# hard to say, which brings us to the second subject.
#
# ## A small test gives a wide interval
#
# Imagine a grader that is right on nine fruit in ten. Test it on $n$ fruit, find the score's 95%
# interval, and repeat.


# %%
def interval(right: np.ndarray, groups: np.ndarray) -> Estimate:
    return Estimate.of(Bootstrap(groups, draws=400).mean(right))


sizes = [25, 50, 100, 200, 400, 800]
trials = {n: [interval(rng.random(n) < 0.9, np.arange(n)) for _ in range(20)] for n in sizes}
widths = {n: np.mean([own.high - own.low for own in trials[n]]) for n in sizes}

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, width_ratios=[3, 2])
for place, n in enumerate(sizes):
    value, low, high = np.array(trials[n][:8]).T
    places = place + np.linspace(-0.3, 0.3, len(value))
    left.vlines(places, low, high, color="C0", linewidth=1)
    left.plot(places, value, ".", color="C0")
left.axhline(0.9, color="grey", zorder=0)
left.set(xticks=range(len(sizes)), xticklabels=sizes, xlabel="test fruit", ylabel="accuracy")
smooth = np.arange(20, 820)
right.plot(smooth, 2 * 1.96 * np.sqrt(0.9 * 0.1 / smooth), color="grey", label="the formula below")
right.plot(sizes, list(widths.values()), "o", label="measured")
right.set(xlabel="test fruit", ylabel="width of the interval", ylim=(0, None))
right.legend()
report.show(
    "Left: eight tests of one grader at each size. Right: the mean width of twenty.",
    f"The interval is {widths[50]:.2f} wide with 50 fruit, {widths[200]:.2f} with 200 and "
    f"{widths[800]:.2f} with 800. Halving it takes four times the fruit.",
)
quote(needed=round(1.96**2 * 0.9 * 0.1 / 0.02**2))

# %% [markdown]
# For an accuracy $p$ on $n$ fruit, the interval reaches about $1.96\sqrt{p(1-p)/n}$ to either
# side. To know this grader's accuracy within 0.02, you need about {glue:text}`needed` fruit.
#
# The pear paper's three accuracies are 45, 41 and 40 of 48 images {cite:p}`wangpear`. The cherry
# paper's is 714 of 720 {cite:p}`peicherry`. Close to 100%, both the formula and resampling give
# too narrow an interval. *Wilson's interval* is made for such counts.

# %%
counts = {"ResNet50": (45, 48), "k-NN": (41, 48), "SVM": (40, 48), "cherry network": (714, 720)}
papers = {
    f"{name}, {right} of {n}": Estimate(
        right / n, *binomtest(right, n).proportion_ci(0.95, "wilson")
    )
    for name, (right, n) in counts.items()
}

# %% tags=["hide-input"]
report.dots({"": papers}, "accuracy, as published").set_xlim(0.6, 1.005)
report.show(
    "The papers' own scores, with the intervals that their counts allow.",
    "The three pear models overlap widely. Every interval here takes each image for another "
    "fruit, which is the best case.",
)

# %% [markdown]
# ## Count fruit, not photos
#
# A cherry that is hard to grade is hard in many of its views. Give each of 40 fruit its own chance
# of being graded correctly, nine in ten on average, and photograph it six times. A 95% interval
# should hold the true 0.9 in 95 tests of 100. Does it?

# %%
units = {"photos resampled": np.arange(240), "fruit resampled": np.repeat(np.arange(40), 6)}
found = {name: [] for name in units}
for _ in range(300):
    right = rng.random(240) < np.repeat(rng.beta(0.9, 0.1, 40), 6)  # most are easy, a few hard
    for name, groups in units.items():
        found[name].append(interval(right, groups))

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 2, sharey=True, figsize=(8, 2.6))
held = {}
for ax, (name, own) in zip(axes, found.items(), strict=True):
    _, low, high = np.array(own).T
    holds = (low <= 0.9) & (high >= 0.9)
    ax.vlines(range(1, 51), low[:50], high[:50], np.where(holds[:50], "0.7", "C1"), linewidth=2)
    ax.axhline(0.9, color="black", linewidth=0.8)
    ax.set(title=name, xlabel="test")
    held[name] = holds.mean()
axes[0].set_ylabel("accuracy")
report.show(
    f"The intervals of the first 50 of {len(holds)} tests. Red ones miss the truth.",
    f"Resampling photos holds it in {held['photos resampled']:.0%} of the tests, and resampling "
    f"fruit in {held['fruit resampled']:.0%}.",
)

# %% [markdown]
# This is why the book resamples fruit.
#
# ## Seven groups and three seeds
#
# Resampling needs enough fruit to draw from, and the blueberry test photos fall into only seven
# groups. Drawing seven of seven then gives too narrow an interval, since so few understate how
# groups differ. So `Bootstrap` draws fewer, here four, which makes the interval as wide as
# *Student's t* says that it should be.
#
# A trained network has a second kind of luck: another seed gives another model. `over_seeds` adds
# the spread between the seeds. Check both on a made-up difference whose true value is 0.


# %%
def coverage(groups: float, seeds: float) -> dict[str, str]:
    """How often each interval holds the truth, given the spread of the groups and of the seeds."""
    boot, plain = Bootstrap(range(7), 1000), rng.multinomial(7, [1 / 7] * 7, 1000) / 7
    holds = []
    for _ in range(500):
        gaps = rng.normal(0, groups, 7) + rng.normal(0, seeds, (3, 1)) + rng.normal(0, 0.2, (3, 7))
        low, high = np.percentile(plain @ gaps[0], [2.5, 97.5])
        ours = Estimate.of(report.over_seeds([boot.mean(of_seed) for of_seed in gaps]))
        holds.append([low < 0 < high, ours.low < 0 < ours.high])
    names = ["seven of seven, one seed", "the book's, three seeds"]
    return {name: f"{share:.0%}" for name, share in zip(names, np.mean(holds, 0), strict=True)}


report.table({
    "the groups differ": coverage(1, 0),
    "both differ": coverage(1, 0.5),
    "the seeds differ": coverage(0, 1),
})  # fmt: skip

# %% [markdown]
# The price of holding the truth is a wide interval. With fewer than five groups, even this one is
# too narrow, since no draw can lie outside the groups at hand.
#
# ## Compare on the same fruit
#
# A small test says more about a difference than about a score. A hard photo is hard for both
# methods, so much of the luck cancels if both are scored on the same draws. This is a *paired*
# difference.

# %% tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, figsize=(8, 2))
scores = studies["blueberry"].pages["experiment_blueberry"]["map50"]
two = {"YOLO-BLBE": estimate(scores["paper"]), "the better way": estimate(scores["better"])}
change = estimate(scores["gain"])
report.dots({"": two}, "mAP50", left).set_xlim(two["YOLO-BLBE"].value + np.array([-0.2, 0.2]))
report.dots({"": {"difference": change}}, "paired change in mAP50", right).set_xlim(-0.2, 0.2)
right.axvline(0, color="grey")
report.show(
    "Two blueberry detectors on the same real photos, and their difference on the same scale.",
    f"YOLO-BLBE's own interval is {np.ptp(two['YOLO-BLBE']):.2f} wide, and that of the difference "
    f"{np.ptp(change):.2f}. The difference is {change:+.3f}.",
)

# %% [markdown]
# These two detectors had one seed each, so their intervals leave out the luck of training. And no
# interval covers another orchard, which would supply other fruit.
#
# ## Recap
#
# - Split by fruit first. Copy, enhance and tune on the training side only.
# - A leak may add much, nothing that you can measure, or less than nothing. Remove it; do not
#   guess its size.
# - Run a control with the effect taken out. It finds what no split can.
# - Count the test in fruit, give an interval, and compare methods on the same fruit.
