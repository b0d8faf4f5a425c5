# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # How good is the network?
#
# One number hides which mistakes a grader makes, and mistakes differ in price. We question the
# network of the last chapter as a packing house would.
#
# **Aims:** read a confusion matrix; check whether a score can be believed; join six views; see
# where the network looks; measure a leak. This gives our figures for C1, C2 and C7. **Time:** 40
# minutes.

# %% tags=["parameters"]
data = ""  # your own photos: a folder or an index table; empty: the book's
budget = "quick"  # quick or full
seed = 0

# %% tags=["hide-input"]
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import ConfusionMatrixDisplay, confusion_matrix

from fruitbook import figure_beside, mean_of, on_record, quote, read_claims, trials_banner
from fruitbook.cards import data_name
from fruitbook.cherry import replica
from fruitbook.cherry.evidence import leaks, papers_test
from fruitbook.cherry.trials import ARMS, FOLDS
from fruitlib import report
from fruitlib.cherry.photos import prepare, read_prepared
from fruitlib.data import read_image, sound_class
from fruitlib.imaging import resize
from fruitlib.prediction import least_sound
from fruitlib.pretrained.backend import apply, keras

report.start_page()
split = replica.cherries(budget, seed, data)
report.banner(split.data)
network, _ = replica.trained(split, budget, seed)
CLASSES, recorded_trials = split.classes, not data
a_sound_class = sound_class(CLASSES)
SOUND = CLASSES.index(a_sound_class) if a_sound_class else None

# %% [markdown]
# ## Which classes are confused
#
# The paper tests on 120 images of each class. We have {glue:text}`each`, all of fruit that the
# network never met. (With the quick budget the network has hardly been trained, and its results
# only demonstrate the steps.)

# %% tags=["recorded"]
X, y = split.X[split.test], split.y[split.test]
scores = apply(network, X)
decided, confidence = scores.argmax(axis=1), scores.max(axis=1)
boot = report.Bootstrap(split.data.table.group[split.test], seed=seed)
accuracy = report.balanced_accuracy(boot, y, decided)
quote(each=len(y) // len(CLASSES))

# %% tags=["hide-input", "recorded"]
_, ax = plt.subplots(figsize=(8, max(3.6, 1.5 + 0.25 * len(CLASSES))))
counts = confusion_matrix(y, decided, labels=range(len(CLASSES)))
ConfusionMatrixDisplay(counts, display_labels=CLASSES).plot(
    cmap="Blues", colorbar=False, ax=ax, xticks_rotation=90 * (len(CLASSES) > 6)
)
ax.set(xlabel="graded as", ylabel="truly", aspect="auto")
report.show(
    "The confusion matrix. Right answers lie on the diagonal.",
    f"{np.sum(decided == y)} of {len(y)} images are right, a balanced accuracy of {accuracy:.2f}. "
    f"Guessing scores {1 / len(CLASSES):.2f}.",
)

# %% [markdown]
# ## Two questions that matter more
#
# Calling a crack a nose crack costs nothing. Selling a rotten cherry costs a customer. So we merge
# the classes, and ask two questions: is it sound or defective, and is it rotten or saleable? A
# class's *recall* is the share of it that is recognised.
#
# The paper also gives figures "by similarity". We read that as the mean score for the right answer.


# %% tags=["recorded"]
# %%needs a_sound_class
def share(happens: np.ndarray, fruit: np.ndarray) -> report.Estimate:
    """How often something happens. Always and never get intervals too."""
    if not len(happens):
        return report.Estimate(np.nan, np.nan, np.nan)
    return report.balanced_accuracy(report.Bootstrap(fruit), np.ones_like(happens), happens)


answers, questions = {}, [("sound", "defective", SOUND)]
if "rot" in CLASSES:
    questions.append(("rotten", "saleable", CLASSES.index("rot")))
for one, rest, kind in questions:
    truly, right = y == kind, (decided == kind) == (y == kind)
    belief = np.where(truly, scores[:, kind], 1 - scores[:, kind])
    for name, rows in {one: truly, rest: ~truly}.items():
        answers[name] = {
            "images": rows.sum(),
            "recall": share(right[rows], boot.fruit[rows]),
            "mean score": report.Estimate.of(boot.mean(belief, rows)),
        }
report.table(answers)

# %% [markdown]
# ## Can the scores be believed?
#
# A network is *calibrated* if, of the answers that it scores 0.8, about 80% are right. Then a
# sorter can pass its doubtful fruit to a person. We group the answers by their score.

# %%
band = np.digitize(confidence, [0.5, 0.7, 0.9, 0.99])
claimed = np.array([confidence[band == n].mean() for n in set(band)])
achieved = np.array([report.Estimate.of(boot.mean(decided == y, band == n)) for n in set(band)])
surest_first = (decided == y)[np.argsort(-confidence)]

# %% tags=["hide-input", "recorded"]
_, (left, right) = plt.subplots(1, 2, sharey=True)
left.plot([0.2, 1], [0.2, 1], ":", color="grey")
left.vlines(claimed, achieved[:, 1], achieved[:, 2])
left.plot(claimed, achieved[:, 0], "o")
left.set(xlabel="mean score of the group", ylabel="share that is right")
answered = np.arange(1, len(y) + 1)
right.plot(answered / len(y), surest_first.cumsum() / answered)
right.set_xlabel("share of images answered, surest first")
report.show(
    "Left: calibration; marks below the dotted line are overconfident. Right: leaving out the "
    "doubtful.",
    f"The mean score is {confidence.mean():.2f} and the accuracy {np.mean(decided == y):.2f}. "
    "On the "
    f"surer half of the images, the accuracy is {surest_first[: len(y) // 2].mean():.2f}.",
)

# %% [markdown]
# ## Six views, one decision
#
# The paper does not say how a cherry's six answers become one. A vote seems natural. But a small
# defect shows in two or three views, and the others rightly say "sound". The alternative is to
# believe the worst view.

# %% tags=["remove-input"]
report.source(least_sound)

# %%
# %%needs a_sound_class
unseen = apply(network, split.X[split.unseen], 128)
by_fruit = split.data.table.iloc[split.unseen].groupby("group").indices.values()
views, labels = ([v[rows] for rows in by_fruit] for v in (unseen, split.y[split.unseen]))
kinds = np.array([next((kind for kind in shown if kind != SOUND), SOUND) for shown in labels])
rules = {
    "one view": np.array([fruit[0].argmax() for fruit in views]),
    "vote": np.array([np.bincount(fruit.argmax(axis=1)).argmax() for fruit in views]),
    "mean score": np.array([fruit.mean(axis=0).argmax() for fruit in views]),
    "least sound view": np.array([least_sound(fruit, SOUND).argmax() for fruit in views]),
}

# %% tags=["hide-input", "recorded"]
# %%needs a_sound_class
cherries = report.Bootstrap(np.arange(len(views)), seed=seed)
joined = {
    rule: {
        "balanced accuracy": report.balanced_accuracy(cherries, kinds, said),
        "defective, but passed": share(
            said[kinds != SOUND] == SOUND, np.flatnonzero(kinds != SOUND)
        ),
        "sound, but rejected": share(said[kinds == SOUND] != SOUND, np.flatnonzero(kinds == SOUND)),
    }
    for rule, said in rules.items()
}
report.table(joined)
quote(cherries=len(views))
report.record(joined=joined)

# %% [markdown]
# These are {glue:text}`cherries` fruit. The least sound view passes a fruit only if every view
# does. It pays in false alarms, since a sound cherry now has six chances to be misjudged, and the
# weaker the network, the higher that price. `fruitlib predict --by-folder` uses this rule.

# %% [markdown]
# ## Where the network looks
#
# *Grad-CAM* {cite:p}`selvaraju2017gradcam` weighs each map of the last convolution by how much it
# raises a class's score, and adds them up. The gradient says how much that is.

# %%
import tensorflow as tf

exposed = keras.Model(network.input, [network.get_layer("conv3").output, network.output])


def grad_cam(image: np.ndarray, kind: int) -> np.ndarray:
    with tf.GradientTape() as tape:
        maps, scores = exposed(image[None].astype("float32"))
        others = tf.reduce_sum(scores[0] * (np.arange(len(CLASSES)) != kind))
        # A score near 1 hardly moves any more, but the logarithm of its odds does.
        odds = tf.math.log(scores[0, kind] / (others + 1e-30))
    return np.maximum(np.asarray(maps[0]) @ np.mean(tape.gradient(odds, maps)[0], axis=(0, 1)), 0)


# %% tags=["hide-input", "recorded"]
def explain(rows: list[int], titles: list[str]) -> None:
    photos = read_prepared(split.data.table.photo[split.test[rows]], 192)
    axes = report.pictures([*photos, *photos.mean(axis=3).astype("u1")], titles, len(rows))
    for ax, row in zip(axes[len(rows) :], rows, strict=True):
        ax.imshow(
            resize(grad_cam(X[row], decided[row]), 192, 192).clip(0), cmap="inferno", alpha=0.6
        )


for_truth = scores[np.arange(len(y)), y]
typical = [np.flatnonzero(y == kind)[for_truth[y == kind].argmax()] for kind in np.unique(y)[:6]]
explain(typical, [CLASSES[kind] for kind in y[typical]])
report.show(
    "The surest image of up to six classes, and below it what raised the score of the answer.",
    "Bright cells should lie on the defect. Where they lie on the outline, the glint or the cloth "
    "instead, the network is going by something else.",
)

# %% tags=["hide-input", "recorded"]
worst = list(np.argsort(for_truth)[:6])
explain(worst, [f"{CLASSES[y[row]]},\ngraded {CLASSES[decided[row]]}" for row in worst])
report.show(
    "The six worst errors.",
    "Look for defects near the rim, where little of them shows and the label itself is a close "
    "call.",
)

# %% [markdown]
# ## The paper's split against a split by fruit
#
# The paper calls its test images "originals", and does not say whether their cherries also gave the
# augmented training images. If they did, that is a *leak*: the network has met part of its test.
# There are three readings, which the trials try on the same photos:
#
# - **originals**: the network trained on altered copies of the very photo;
# - **split by photo**: it never met the photo, but may have met other views of the fruit;
# - **split by fruit**: it never met the fruit.

# %% tags=["hide-input"]
# %%needs recorded_trials
trials_banner("cherry", "simulated cherries, and real plums as a public stand-in.", "public")
ready = on_record(ARMS, *(f"{n}, on {d}" for d in FOLDS for n in ("base run", "split by photo")))
added = {
    data_name(fruit): {name: mean_of(draws) for name, draws in leaks(fruit).items()}
    for fruit in FOLDS
    if f"base run, on {fruit}" in ready
}
if added:
    report.dots(added, "balanced accuracy gained over a split by fruit").axvline(0, color="grey")
    report.show(
        "What other readings of the paper's test add, after 3,000 steps and with three seeds.",
        " ".join(f"On {n}, originals add {gain['originals']:+.2f}." for n, gain in added.items()),
    )

# %% [markdown]
# We cannot know which reading is the paper's. How much a network remembers depends on the fruit
# and on the training, and the paper does not give its number of fruit.
#
# ## At the paper's full length
#
# The network above had one seed, and was augmented at 64 pixels. These are the scores of the three
# [trials](03_training.ipynb), on 120 new simulated images of each class.

# %% tags=["hide-input"]
# %%needs recorded_trials
if on_record(ARMS, "base run, on simulated-cherry"):
    claims = read_claims("cherry")
    figures = [(claims[name]["figures"][key], ours) for (name, key), ours in papers_test().items()]
    report.table({f["what"]: {"the paper": f["paper"], "ours": ours} for f, ours in figures})

# %% [markdown]
# ## Speed
#
# The paper grades 25 cherries a second. We time all the files of one fruit, from the disk to the
# scores.

# %% tags=["recorded"]
seconds = []
for _, paths in list(split.data.table.groupby("group").photo)[:20]:
    start = perf_counter()
    apply(network, [prepare(read_image(path)) for path in paths])
    seconds.append(perf_counter() - start)
report.say(f"Our network grades {1 / np.median(seconds):.0f} fruit a second.")

# %% tags=["remove-cell"]
speed = figure_beside("C7", "speed", split.data.name, f"{1 / np.median(seconds):.0f}")
report.record(figures=[speed], accuracy=accuracy)

# %% [markdown]
# ## Recap
#
# - Score the question that costs money, as well as the six classes.
# - Views are not votes. One clear defect outweighs five sound sides.
# - Say whether the network has met the test fruit. Without that, an accuracy cannot be read.
