# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab 4: Training a cherry grader
#
# A sorter photographs each cherry from six sides. You will build a small version of the cherry
# paper's network in Keras, train it with and without augmentation, and turn its six answers into
# one decision.
#
# **Aims:** split by fruit; augment photos; build a network in Keras; read a confusion matrix; join
# the views of one fruit.
#
# **Prerequisites:** lab 3, or the chapter
# [From one convolution to a network](../cherry/02_layers.ipynb); NumPy's random generators. This
# lab needs TensorFlow, but no graphics card.
#
# **Read afterwards:** [Training, and what it depends on](../cherry/03_training.ipynb) and
# [How good is the network?](../cherry/04_evaluation.ipynb).
#
# **Time:** 80 minutes. **Data:** simulated cherries.

# %% tags=["parameters"]
seed = 0  # your own number, of up to nine digits

# %%
import matplotlib.pyplot as plt
import numpy as np

from fruitbook.labs import Lab
from fruitlib import report
from fruitlib.cherry.photos import prepare
from fruitlib.pretrained.backend import keras
from fruitlib.simulate.cherry import grow, photograph

report.start_page()
lab, rng = Lab("training", seed), np.random.default_rng(seed)
CLASSES, SOUND, SIDE = ["crack", "rot", "sound", "twin"], 2, 32
kinds = np.arange(160) % 4  # of the cherries
cherries = [grow(rng, CLASSES[kind], difficulty=0) for kind in kinds]
photos = [photograph(cherry, view, rng, 64) for cherry in cherries for view in range(6)]
images = np.array([prepare(photo.image[6:-6, 6:-6], SIDE) for photo in photos])
shows = [photo.defect.sum() > 0.04 * photo.fruit.sum() for photo in photos]  # more than a sliver
y, fruit = np.where(shows, kinds.repeat(6), SOUND), np.repeat(range(160), 6)
report.pictures(images[:12], [CLASSES[label] for label in y[:12]], columns=6)
report.show(
    "Two of your 160 cherries, a row each.",
    "A view that shows no more than a sliver of damage counts as sound.",
)

# %% [markdown]
# ## Task 1: Hold out whole cherries (3 marks)
#
# `fruit` gives the number of the cherry in each photo. Choose the given share of the *cherries* at
# random, rounding to the nearest whole number, and mark all their photos for testing. The cherries
# may have any numbers, and unequally many photos.
#
# Draw from `rng`, so that the same seed gives the same split.


# %% tags=["solution"]
@lab.task
def split_by_fruit(fruit: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A boolean for each photo, which is True if it is for testing."""
    distinct = np.unique(fruit)
    return np.isin(fruit, rng.choice(distinct, round(share * len(distinct)), replace=False))


# %%
lab.check(split_by_fruit)

# %% tags=["hide-input"]
if lab.ready(split_by_fruit):
    test = split_by_fruit(fruit, 0.5, np.random.default_rng(seed))
    splits = {
        "yours": test,
        "photos drawn at random": np.random.default_rng(seed).permutation(test),
    }
    _, axes = plt.subplots(2, sharex=True, figsize=(8, 2.2))
    for ax, (name, held) in zip(axes, splits.items(), strict=True):
        ax.imshow(held.reshape(-1, 6).T, "Blues", aspect="auto")
        both = len(np.intersect1d(fruit[held], fruit[~held]))
        ax.set(title=f"{name}: {both} cherries on both sides", ylabel="view")
    ax.set_xlabel("cherry")
    report.show("Two ways to hold out half of the photos.", "Test photos are dark.")

# %% [markdown]
# **Question 1 (2 marks).** What do two views of one cherry share, that two cherries do not? Say
# what question a test score answers under each split, and which one a packing house asks.

# %% [markdown] tags=["model-answer"]
# **Model answer.** They share the fruit's colour, size and markings, and often the very same defect
# (1 mark). Drawing photos asks how well the network grades another side of fruit that it has met.
# Drawing cherries asks how well it grades fruit that it has never met, which is all that a packing
# house has (1 mark).

# %% [markdown]
# ## Task 2: Augment (3 marks)
#
# A cherry lands under the camera at any angle, but the network does not know that. *Augmentation*
# teaches it, by altering each training photo every time it is used. Turn the image by a random
# number of quarter turns, and mirror it half of the time. Draw both choices from `rng`. How many
# different images can that give?


# %% tags=["solution"]
@lab.task
def augment(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A square image (side, side, 3), turned and perhaps mirrored at random."""
    turned = np.rot90(image, rng.integers(4))
    return turned[:, ::-1] if rng.random() < 0.5 else turned


# %%
lab.check(augment)

# %%
if lab.ready(augment):
    cracked = images[np.argmax([photo.defect.sum() for photo in photos[:6]])]
    report.pictures([augment(cracked, rng).astype(np.uint8) for _ in range(8)])
    report.show("One photo, augmented eight times.", "Some draws may repeat.")

# %% [markdown]
# ## Task 3: Build the network (3 marks)
#
# `keras.Sequential` takes a list of layers. The first entry, `keras.Input`, gives the shape of one
# image. A `Dense` layer is a row of *units*, each a weighted sum of all its inputs. A layer's ReLU
# or softmax is its `activation`. Look up the layers in `keras.layers`; `help(keras.layers.Conv2D)`
# shows the arguments.
#
# | Layer | Settings |
# |---|---|
# | `Conv2D` | 16 filters of 3×3, padded to keep the size, ReLU |
# | `MaxPooling2D` | blocks of 2×2 |
# | `Conv2D` | 32 filters, otherwise as above |
# | `MaxPooling2D` | blocks of 2×2 |
# | `Conv2D` | 32 filters, otherwise as above |
# | `GlobalMaxPooling2D` | keeps the largest value of each map |
# | `Dense` | 64 units, ReLU |
# | `Dropout` | silences a quarter of the units during training |
# | `Dense` | a unit for each class, softmax |


# %% tags=["solution"]
@lab.task
def build_network(side: int, classes: int) -> keras.Model:
    """An untrained network from images (side, side, 3) to a score for each class."""
    layers = [keras.Input((side, side, 3))]
    for filters, pool in [(16, True), (32, True), (32, False)]:
        layers.append(keras.layers.Conv2D(filters, 3, padding="same", activation="relu"))
        layers.append(keras.layers.MaxPooling2D(2) if pool else keras.layers.GlobalMaxPooling2D())
    layers += [keras.layers.Dense(64, "relu"), keras.layers.Dropout(0.25)]
    return keras.Sequential([*layers, keras.layers.Dense(classes, "softmax")])


# %%
lab.check(build_network)

# %% [markdown]
# Each step of training draws a batch of 32 training photos. The *loss* is low when the true class
# gets a high score. We watch it on the test photos too, but choose nothing by it. We train twice,
# without and with augmentation. The two runs start from the same weights, and take some seconds
# each.


# %%
def train(vary: bool, steps: int = 900) -> tuple[np.ndarray, np.ndarray]:
    """Each photo's final scores, and the step and the two losses along the way."""
    keras.utils.set_random_seed(seed)
    network, draws = build_network(SIDE, len(CLASSES)), np.random.default_rng(seed)
    rate = keras.optimizers.schedules.CosineDecay(0.002, steps)  # ever smaller steps, to settle
    network.compile(
        keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", jit_compile=False
    )
    inputs, history = images.astype("float32") / 64 - 1, []
    for step, rows in enumerate(draws.choice(np.flatnonzero(~test), (steps, 32)), 1):
        batch = np.array([augment(image, draws) if vary else image for image in inputs[rows]])
        network.train_on_batch(batch, y[rows])
        if step % 100 == 0 or step == steps:
            scores = network.predict_on_batch(inputs)
            losses = -np.log(scores[range(len(y)), y] + 1e-7)
            history.append([step, losses[~test].mean(), losses[test].mean()])
    return scores, np.array(history)


if lab.ready(split_by_fruit, augment, build_network):
    runs = {"not augmented": train(vary=False), "augmented": train(vary=True)}

# %% tags=["hide-input"]
if lab.ready(split_by_fruit, augment, build_network):
    _, axes = plt.subplots(1, 2, sharey=True)
    for ax, (name, (_, history)) in zip(axes, runs.items(), strict=True):
        ax.plot(*history[:, [0, 1]].T, "s--", label=f"training cherries: {history[-1, 1]:.2f}")
        ax.plot(*history[:, [0, 2]].T, "o-", label=f"new cherries: {history[-1, 2]:.2f}")
        ax.set(title=name, xlabel="step")
        ax.legend()
    axes[0].set(ylabel="loss", ylim=0)
    report.show("Two runs that differ in one thing.", "The legends give the final losses.")

# %% [markdown]
# **Question 2 (2 marks).** Quote the final gap between the two losses in each run. What does such a
# gap mean, and did augmentation narrow it? Name something that no amount of turning and mirroring
# can teach.

# %% [markdown] tags=["model-answer"]
# **Model answer.** A lower loss on training fruit than on new fruit means that the network has
# learnt particulars of its photos. Augmentation usually narrows the gap, but one short run can go
# either way; mark the student's reading of their own curves (1 mark). It adds no new cherries, so
# it cannot teach other shapes of crack, other varieties or other lighting (1 mark).

# %% [markdown]
# ## Task 4: The confusion matrix (3 marks)
#
# One score hides which mistakes are made. In a *confusion matrix*, the entry in row `i` and column
# `j` counts the photos of true class `i` that were called `j`. `classes` is the number of classes,
# some of which may never occur. Write it with NumPy alone.


# %% tags=["solution"]
@lab.task
def confusion(truth: np.ndarray, decided: np.ndarray, classes: int) -> np.ndarray:
    """Integer counts (classes, classes), from two arrays of class numbers."""
    counts = np.zeros((classes, classes), int)
    np.add.at(counts, (truth, decided), 1)
    return counts


# %%
lab.check(confusion)


# %% tags=["hide-input"]
def draw(matrices: dict[str, np.ndarray]) -> None:
    _, axes = plt.subplots(1, len(matrices), figsize=(8, 3.2))
    for ax, (name, counts) in zip(axes, matrices.items(), strict=True):
        ax.imshow(counts / counts.sum(axis=1, keepdims=True).clip(1), "Blues", clim=(0, 1.7))
        for (row, column), count in np.ndenumerate(counts):
            ax.text(column, row, count, ha="center", va="center")
        ax.set(title=name, xlabel="decided", xticks=range(4), xticklabels=CLASSES)
        ax.set(ylabel="true", yticks=range(4), yticklabels=CLASSES)


if lab.ready(split_by_fruit, augment, build_network, confusion):
    draw({name: confusion(y[test], run[0][test].argmax(axis=1), 4) for name, run in runs.items()})
    report.show("The views of the new cherries.", "The shade is the share of each row.")

# %% [markdown]
# **Question 3 (2 marks).** For the augmented run, compute the accuracy, and that of a grader which
# always says "sound". Which cells of the matrix put bad fruit on sale, and which waste good fruit?

# %% [markdown] tags=["model-answer"]
# **Model answer.** Accuracy is the diagonal over the total. Always saying sound scores the sound
# row over the total, which is about a half, because many views hide their cherry's defect (1 mark).
# The sound column, off the diagonal, sells bad fruit; the sound row, off the diagonal, wastes good
# fruit (1 mark).

# %% [markdown]
# ## Task 5: Six views, one decision (3 marks)
#
# A sorter throws out cherries, not views. One rule is to let the views vote. Another is to believe
# the worst: find the view with the lowest score for "sound", and take the class that this view
# scores highest, which may still be "sound". Write the second.


# %% tags=["solution"]
@lab.task
def least_sound(scores: np.ndarray, sound: int) -> int:
    """One cherry's class, from its scores (views, classes). `sound` is that class's number."""
    return int(scores[scores[:, sound].argmin()].argmax())


# %%
lab.check(least_sound)

# %% tags=["goal"]
if lab.ready(split_by_fruit, augment, build_network, confusion, least_sound):
    views, true = runs["augmented"][0][test].reshape(-1, 6, 4), kinds[fruit[test][::6]]
    rules = {
        "vote": np.array([np.bincount(six.argmax(axis=1)).argmax() for six in views]),
        "least sound view": np.array([least_sound(six, SOUND) for six in views]),
    }
    draw({name: confusion(true, decided, 4) for name, decided in rules.items()})
    report.show("The 80 new cherries under two rules.", "Compare the sound rows and columns.")

# %% [markdown]
# **Question 4 (2 marks).** How many damaged cherries does each rule pass as sound? Why could a vote
# fail even with a perfect network? Suppose that each sound view is wrongly condemned 5% of the
# time, independently. What share of sound cherries does your rule then throw out?

# %% [markdown] tags=["model-answer"]
# **Model answer.** A crack or a patch of rot may show in only two or three views. The others
# rightly say sound, and can outvote it (1 mark, with the student's counts). A sound cherry must
# pass six times, so about $1 - 0.95^6$, or 26%, are lost (1 mark).

# %% [markdown]
# ## Challenge (7 marks)
#
# Selling a damaged cherry costs ten times as much as throwing out a sound one. Design a rule that
# makes the total cost low, for example with a cut on the lowest score for "sound". Predict how it
# will fare against the two rules above.
#
# You may not choose the cut on the test cherries, and the network is too sure of its training
# cherries. So grow a third batch for the purpose, as the first cell does, and make a copy of
# `train` that also returns its network. Report the test cost of your rule, of the two rules above,
# and of throwing out everything. How would your cut change if only one cherry in twenty were
# damaged?

# %% [markdown]
# *Your prediction, and your reason for it:*

# %%
# Your experiment goes here.

# %% [markdown] tags=["model-answer"]
# **Model answer.** The student must keep the trained network, or extend `images`, to score a
# validation batch. Three cherries in four are damaged here, so throwing out everything is cheap and
# hard to beat; noticing that deserves credit. With rare damage, false alarms make up more of the
# cost, and the rule should condemn less readily. Reweighting the two kinds of error shows this
# without new data.

# %% [markdown]
# ## Before you hand in

# %%
lab.summary(split_by_fruit, augment, build_network, confusion, least_sound)
