# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Training, and what it depends on
#
# We train the network as the paper does. Then we change one thing at a time, to learn which of the
# paper's choices matter.
#
# **Aims:** read a training curve; recognise overfitting; compare runs that differ in one thing.
# This tests C3 to C6. **Time:** 35 minutes.

# %% tags=["parameters"]
data = ""  # your own photos: a folder or an index table; empty: the book's
budget = "quick"  # quick or full
seed = 0

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np

from fruitbook import difference, mean_of, on_record, trials_banner
from fruitbook.cherry import features, replica
from fruitbook.cherry.evidence import graded
from fruitbook.cherry.trials import ARMS
from fruitlib import report
from fruitlib.cherry.network import fit
from fruitlib.pretrained.backend import keras

report.start_page()
split = replica.cherries(budget, seed, data)
CLASSES, recorded_trials = split.classes, not data
report.banner(split.data)

# %% [markdown]
# ## Learning is going downhill
#
# The *loss* of an image is $-\log$ of the score that the network gives its true class. It is 0 for
# a sure, right answer, and $\log 6 = 1.79$ for an even guess among six classes.
#
# One *step* takes a *batch* of 50 images. It computes how their mean loss would change with each
# weight, the *gradient*, and moves every weight a little the other way. *Adam* is a rule for the
# size of each move, which is at most about the *learning rate*, 0.001.

# %% tags=["remove-input"]
report.source(fit)

# %% [markdown]
# Half of the cherries train the network. From the other half we take equally many test images of
# each class. We watch the test score, but choose nothing by it.

# %% tags=["remove-input"]
report.source(replica.trained)

# %%
network, curves = replica.trained(split, budget, seed)

# %% tags=["hide-input", "recorded"]
_, (left, right) = plt.subplots(1, 2)
left.plot(curves.loss, ".-", color="black")
left.axhline(np.log(len(CLASSES)), color="grey", linestyle=":")
left.set(xlabel="step", ylabel="mean loss of 100 steps", ylim=(0, None))
right.plot(curves.training, ".-", label="training fruit")
right.plot(curves.test, "s--", markersize=3, label="test fruit")
right.axhline(1 / len(CLASSES), color="grey", linestyle=":")
right.set(xlabel="step", ylabel="balanced accuracy", ylim=(0, 1.02))
plt.gcf().legend(loc="outside upper right", ncols=2)
report.show(
    f"Training for {curves.index[-1]:,} steps; the paper takes 3,000. Dotted lines mark guessing.",
    ("This is a demonstration, too short to judge the network by. " if budget == "quick" else "")
    + f"At the end it scores {curves.training.iloc[-1]:.2f} on fruit that it learnt from, and "
    f"{curves.test.iloc[-1]:.2f} on new fruit. A gap between the two is called overfitting.",
)

# %% [markdown]
# ## What the filters became
#
# Nobody told the filters what to look for. These are the most active maps of each convolution.

# %%
layers = [network.get_layer(f"conv{number}").output for number in (1, 2, 3)]
label = "rot" if "rot" in CLASSES else CLASSES[split.y[split.test[0]]]
image = split.X[split.test[split.y[split.test] == CLASSES.index(label)][0]]
shown = []
for maps in keras.Model(network.input, layers)(image[None].astype("float32")):
    maps = np.asarray(maps)[0].transpose(2, 0, 1)
    shown += [image, *maps[np.argsort(-maps.max(axis=(1, 2)))[:6]]]

# %% tags=["hide-input", "recorded"]
report.pictures(shown, [f"conv{n}" * (column == 0) for n in (1, 2, 3) for column in range(7)], 7)
report.show(
    f"Learnt feature maps of a view labelled {label}. White is a strong match.",
    "Early maps follow colours and edges. Later ones are coarser, and answer to fewer things.",
)

# %% [markdown]
# ## The rival: hand-made features
#
# The paper says that its network beats earlier image processing, but compares with scores that
# others got on other photos. We build that rival and give it the same photos, but larger than
# 64×64, as such methods do not need them shrunk.
#
# It measures the fruit's colours. It counts *local binary patterns*, the ways in which a pixel's
# neighbours are darker or lighter than it. It takes *Hu's moments*, which describe an outline. A
# [support vector machine](../walnut/05_classifiers.ipynb) (SVM) grades the measurements. Its two
# settings are chosen on the training fruit.

# %% tags=["remove-input"]
report.source(features.measure, features.tuned_svm)

# %% [markdown]
# ## Five controls
#
# A *control* is a run that differs from the base run in one thing. The paper blames half of its
# errors on wrong labels, so one control gives a tenth of the training photos another class at
# random.
#
# A short run shows how *fast* a variant learns, and one seed may be lucky. So every network here
# has the paper's 3,000 steps, three times over. As in the paper, the photos are augmented while
# still large, and shrunk afterwards. That takes hours, so `make ablation` runs these *trials* apart
# from the book, and this section scores their recorded decisions.

# %% tags=["hide-input"]
# %%needs recorded_trials
trials_banner("cherry", "simulated cherries, and real plums as a public stand-in.", "public")


def draw(fruit: str, controls: list[str], subject: str) -> None:
    ready = on_record(ARMS, *(f"{name}, on {fruit}" for name in ["base run", *controls]))
    runs = {name: graded(name, fruit) for name in (arm.split(", on")[0] for arm in ready)}
    if "base run" not in runs or len(runs) < 2:
        return
    estimates = {
        side: {
            name: mean_of(run.balanced_accuracy(tested), score=True) for name, run in runs.items()
        }
        for side, tested in {"training fruit": False, "test fruit": True}.items()
    }
    ax = report.dots(estimates, "balanced accuracy")
    ax.axvline(1 / 6, color="grey", linestyle=":")
    ax.set_xlim(0, 1.02)
    base = runs.pop("base run").balanced_accuracy()
    changes = (
        f"{n} {mean_of(difference(r.balanced_accuracy(), base)):+.2f}" for n, r in runs.items()
    )
    report.show(
        f"{subject} The dotted line marks guessing.",
        f"Paired changes in the test score, from the base run: {'; '.join(changes)}.",
    )


CLAIMED = ["no dropout", "128×128 input", "hand-made features"]
draw(
    "simulated-cherry",
    [*CLAIMED, "no augmentation", "10% wrong labels"],
    "The controls on simulated cherries, of which half were tested.",
)

# %% [markdown]
# The gap between a run's training and test scores is its overfitting. Without augmentation the
# network meets the same images again and again, and can learn them by heart. The intervals allow
# for the luck of the test fruit, and for the luck of training.
#
# ## The same on real plums
#
# The controls behind the paper's claims are repeated on the plums' five folds.

# %% tags=["hide-input"]
# %%needs recorded_trials
draw("plum", CLAIMED, "The controls on real plums.")

# %% tags=["remove-cell"]
report.record(curves=curves.reset_index().to_dict("list"))

# %% [markdown]
# ## Recap
#
# - Training accuracy, which the paper plots, says how well the network remembers. Only new fruit
#   says how well it grades.
# - A claim that a choice "costs nothing" needs the run without that choice. The paper has none.
# - Compare methods on the same photos, with the same effort, and by their paired difference.
