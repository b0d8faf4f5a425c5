# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab 3: A network from nothing but NumPy
#
# The cherry paper's network is made of a few small operations. You will write each of them, pass
# cherries through them, and teach the last layer to tell sound fruit from rotten, cracked and twin
# ones.
#
# **Aims:** work out a layer's size; compute a convolution, a pooling and a softmax; train a layer
# by gradient descent.
#
# **Prerequisites:** NumPy slices and broadcasting; the product of two matrices; what a derivative
# is; the chapter [The cherry paper](../cherry/01_paper.ipynb). This lab needs no TensorFlow.
#
# **Read afterwards:** [From one convolution to a network](../cherry/02_layers.ipynb).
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
from fruitlib.simulate.cherry import best_view, grow

report.start_page()
lab, rng = Lab("layers", seed), np.random.default_rng(seed)
CLASSES = ["crack", "rot", "sound", "twin"]
y = np.arange(200) % 4
images = np.array(
    [prepare(best_view(grow(rng, CLASSES[k]), n, 64).image, 32) for n, k in enumerate(y)]
)
inputs = images / 64 - 1  # small numbers on both sides of zero
report.pictures(images[:16], CLASSES * 2, columns=8)
report.show(
    "Sixteen of your 200 cherries, at 32×32 pixels.", "Each is seen once, from its worst side."
)

# %% [markdown]
# ## Task 1: The size of a layer (3 marks)
#
# A network is a chain of steps, its *layers*. A layer's input is a stack of square arrays, or
# *maps*; a photo is a stack of three. A *filter* is a block of weights, `size` × `size` on every
# input map, with one more weight called its *bias*. The maps get a border of zeros, `padding` wide.
# The filter starts in a corner and moves `stride` pixels at a time, as long as it fits. Each place
# gives one value, and each filter one output map. Such a layer is a *convolution*.
#
# Sketch a row of ten pixels with a filter of five and a stride of two. Then find the general rule
# for an input of `maps` maps, each `side` × `side`, and a layer of `filters` filters.


# %% tags=["solution"]
@lab.task
def layer_size(
    side: int, maps: int, filters: int, size: int, padding: int, stride: int
) -> tuple[int, int]:
    """The side of a convolution's output maps, and its number of weights, biases included."""
    return (side + 2 * padding - size) // stride + 1, filters * (size * size * maps + 1)


# %%
lab.check(layer_size)

# %% tags=["hide-input"]
if lab.ready(layer_size):
    sides = [16, 32, 64, 128, 256]
    sizes = np.array([layer_size(side, 3, 16, 3, 1, 1) for side in sides])
    dense = (3 * np.square(sides) + 1) * 16 * sizes[:, 0] ** 2
    plt.loglog(sides, dense, "s--", label="every output joined to every input")
    plt.loglog(sides, sizes[:, 1], "o-", label="convolution")
    plt.gca().set(xlabel="side of the photo (pixels)", ylabel="weights")
    plt.xticks(sides, sides)
    plt.xticks([], minor=True)
    plt.legend()
    report.show("Two ways to make 16 maps from a photo.", "Both axes are logarithmic.")

# %% [markdown]
# **Question 1 (2 marks).** Why is the convolution's line level? The paper shrinks its photos to
# 64×64. If that saves the convolutions no weights, what does it save, and what does it risk?

# %% [markdown] tags=["model-answer"]
# **Model answer.** The same filter is reused at every place, so its weights do not depend on how
# many places there are (1 mark). Shrinking saves arithmetic and memory, which grow with the pixels.
# It risks averaging away a fine crack (1 mark).

# %% [markdown]
# ## Task 2: Convolution (3 marks)
#
# Centre a filter on a pixel, multiply each weight by the value under it, and add up over its rows,
# its columns and all the input maps. Do that for every pixel and every filter. Pad with zeros so
# that the maps keep their size. The filters' side is odd, the stride is 1, and we leave out the
# bias.
#
# Use NumPy alone. Loop over the pixels or over the filter's places, but not both, or the later
# cells will be slow.


# %% tags=["solution"]
@lab.task
def convolve(maps: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """From maps (H, W, in) and filters (size, size, in, out) to new maps (H, W, out)."""
    (height, width, _), reach = maps.shape, len(filters) // 2
    padded = np.pad(maps, [(reach, reach), (reach, reach), (0, 0)])
    places = np.ndindex(filters.shape[:2])
    return sum(padded[i : i + height, j : j + width] @ filters[i, j] for i, j in places)


# %%
lab.check(convolve)

# %% [markdown]
# Here are three filters set by hand. Predict what each will find before you run the cell. A *ReLU*
# then sets negative values to zero.

# %%
hand = np.zeros((3, 3, 3, 3))
hand[:, :, 0, 0] = [[-1, 0, 1]] * 3  # on red
hand[:, :, 0, 1] = hand[:, :, 0, 0].T
hand[:, :, 1, 2] = [[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]]  # on green

if lab.ready(convolve):
    active = [np.maximum(convolve(inputs[n], hand), 0) for n in (0, 2)]
    shown = [images[0], *active[0].transpose(2, 0, 1), images[2], *active[1].transpose(2, 0, 1)]
    report.pictures(shown, ["cherry", "filter 0", "filter 1", "filter 2"], columns=4)
    report.show(
        "A cracked and a sound cherry through three filters and a ReLU.", "White is a match."
    )

# %% [markdown]
# **Question 2 (2 marks).** Say what each filter responds to. Could the largest value of filter 2
# serve as a crack detector by itself?

# %% [markdown] tags=["model-answer"]
# **Model answer.** Filter 0 finds edges that grow redder to the right, filter 1 those that grow
# redder downward, and filter 2 small patches with more green than their neighbours (1 mark). It
# would be a poor detector: pale flesh excites it, but so do the glint and the stem of a sound
# cherry (1 mark).

# %% [markdown]
# ## Task 3: Max pooling (3 marks)
#
# Cut each map into squares of `block` × `block` that do not overlap, and keep the largest value in
# each. Drop any rows at the bottom, and columns at the right, that fill no square.


# %% tags=["solution"]
@lab.task
def max_pool(maps: np.ndarray, block: int) -> np.ndarray:
    """From maps (H, W, count) to (H // block, W // block, count)."""
    rows, columns = maps.shape[0] // block, maps.shape[1] // block
    whole = maps[: rows * block, : columns * block]
    return whole.reshape(rows, block, columns, block, -1).max(axis=(1, 3))


# %%
lab.check(max_pool)

# %%
if lab.ready(convolve, max_pool):
    blocks = [1, 2, 4, 8]
    pooled = [max_pool(active[0], block)[..., 2] for block in blocks]
    report.pictures(pooled, [f"blocks of {block}" for block in blocks])
    report.show("One map, pooled ever more coarsely.", "See what survives, and what is forgotten.")

# %% [markdown]
# ## Task 4: Softmax (3 marks)
#
# The last layer gives each class a number $z_k$, its *logit*. The *softmax* turns a row of logits
# into *scores* that are positive and add up to 1:
#
# $$p_k = \frac{e^{z_k}}{\sum_j e^{z_j}}$$
#
# A float cannot hold $e^{1000}$. Show on paper that adding one number to a whole row leaves its
# scores unchanged, and make use of that.


# %% tags=["solution"]
@lab.task
def softmax(logits: np.ndarray) -> np.ndarray:
    """The scores (rows, classes) of logits (rows, classes), however large they are."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


# %%
lab.check(softmax)

# %% tags=["hide-input"]
if lab.ready(softmax):
    factors = np.linspace(0, 5, 50)
    plt.plot(factors, softmax(np.outer(factors, [2, 1, 0, -1])), label=["2", "1", "0", "−1"])
    plt.gca().set(xlabel="factor by which all four logits are multiplied", ylabel="score")
    plt.legend(title="logit")
    report.show("Four logits, scaled up together.", "Their order never changes.")

# %% [markdown]
# **Question 3 (2 marks).** As the factor grows, what happens to the decision, and what to its
# score? Does a score of 0.99 mean that the network is right 99 times in 100? How would you find
# out?

# %% [markdown] tags=["model-answer"]
# **Model answer.** The decision stays the same while its score rises toward 1, so large weights
# alone make a network look sure (1 mark). A score is therefore no promise. Collect the answers
# scored near 0.99 on new fruit, and count how many are right (1 mark).

# %% [markdown]
# ## Task 5: The gradient (3 marks)
#
# The last layer computes its logits as $XW$, where $X$ has a row of features for each of $n$
# cherries. The *loss* $L$ is the mean of $-\log p$, with $p$ the score of each cherry's true class.
# Its slope with respect to the weight that joins feature $f$ to class $k$ is
#
# $$\frac{\partial L}{\partial W_{fk}} = \frac{1}{n} \sum_i X_{if}\,(p_{ik} - t_{ik}),$$
#
# where $t_{ik}$ is 1 if cherry $i$ is of class $k$, and otherwise 0. Together these slopes are the
# *gradient*. In the code, $X$ is `rows`, $p$ is `scores`, and `truth` holds each cherry's class
# number. The check compares your answer with what really happens to the loss when each weight is
# nudged.


# %% tags=["solution"]
@lab.task
def gradient(rows: np.ndarray, scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Slopes (features, classes), from rows (n, features), scores (n, classes), truth (n,)."""
    targets = np.eye(scores.shape[1])[truth]
    return rows.T @ (scores - targets) / len(rows)


# %%
lab.check(gradient)

# %% [markdown]
# Now stack your layers. We leave the filters random, and train only the last layer, on 120 of the
# cherries. Each step moves the weights a little against the gradient. As a control, the same layer
# learns from the raw pixels. We test on the other 80, as they are and moved by four pixels.

# %%
first, second = rng.normal(0, 0.3, (3, 3, 3, 16)), rng.normal(0, 0.1, (3, 3, 16, 96))


def describe(image: np.ndarray) -> np.ndarray:
    """Two convolutions, each with a ReLU and a pooling. The last pooling spans the whole map."""
    maps = max_pool(np.maximum(convolve(image, first), 0), 2)
    return max_pool(np.maximum(convolve(maps, second), 0), 16).ravel()


moved = np.pad(inputs[120:], [(0, 0), (4, 0), (4, 0), (0, 0)], mode="edge")[:, :32, :32]


def learn(features: np.ndarray, steps: int = 100) -> np.ndarray:
    """The accuracy on training, new and moved cherries, at each step."""
    scaled = (features - features[:120].mean(0)) / (features[:120].std(0) + 0.01)
    rows = np.column_stack([scaled, np.ones(len(scaled))])  # the column of ones gives a bias
    weights, history = np.zeros((rows.shape[1], 4)), []
    for _ in range(steps):
        weights -= 30 / rows.shape[1] * gradient(rows[:120], softmax(rows[:120] @ weights), y[:120])
        right = (rows @ weights).argmax(axis=1) == np.append(y, y[120:])
        history.append([right[:120].mean(), right[120:200].mean(), right[200:].mean()])
    return np.array(history)


# %% tags=["hide-input", "goal"]
if lab.ready(convolve, max_pool, softmax, gradient):
    every = np.concatenate([inputs, moved])
    tables = {"pixels": every.reshape(280, -1), "filters": np.array([*map(describe, every)])}
    _, axes = plt.subplots(1, 2, sharey=True, figsize=(8, 3.6))
    for ax, (name, features) in zip(axes, tables.items(), strict=True):
        history = learn(features)
        ax.plot(history[:, 0], "--", label=f"120 training cherries: {history[-1, 0]:.2f}")
        ax.plot(history[:, 1], label=f"80 new cherries: {history[-1, 1]:.2f}")
        ax.plot(history[:, 2], "-.", label=f"the same, moved: {history[-1, 2]:.2f}")
        ax.axhline(0.25, color="grey", linestyle=":")
        ax.set(title=f"{features.shape[1]} features from {name}", xlabel="step", ylim=(0, 1.03))
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2))
    axes[0].set_ylabel("accuracy")
    report.show("One layer, trained on two kinds of feature.", "The dotted line is chance.")

# %% [markdown]
# **Question 4 (2 marks).** Why do both kinds of feature do better on training cherries than on new
# ones? Quote what moving the cherries costs each kind, and explain the difference.

# %% [markdown] tags=["model-answer"]
# **Model answer.** Either layer has more weights than there are cherries, so it can memorise them
# (1 mark). A weight on a pixel is tied to one place, so moving the fruit costs that model dearly. A
# filter followed by a maximum over the map reports whether a pattern occurs anywhere, so it usually
# loses less (1 mark).

# %% [markdown]
# ## Challenge (7 marks)
#
# Which part of `describe` matters most? Remove the ReLUs, pool by the mean, pool over smaller
# blocks, or change the number of filters. Predict the effect of at least two such changes, and then
# try them one at a time.
#
# The filters are random, so repeat each run with several draws of them. Is the difference that you
# found larger than the difference between draws?

# %% [markdown]
# *Your prediction, and your reason for it:*

# %%
# Your experiment goes here.

# %% [markdown] tags=["model-answer"]
# **Model answer.** Pooling over smaller blocks keeps position and gives more to memorise. Removing
# the ReLUs may cost less than predicted, because a maximum is not linear either. With 80 new
# cherries an accuracy has a standard error near 0.05, so good work pairs the runs by draw and does
# not rank variants that differ by less.

# %% [markdown]
# ## Before you hand in

# %%
lab.summary(layer_size, convolve, max_pool, softmax, gradient)
