# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From one convolution to a network
#
# A CNN is made of four small operations. We write each in NumPy and try it on one cherry. Then we
# stack them in Keras, a library for building and training networks, and check that Keras computes
# what we did.
#
# **Aims:** compute a convolution, a ReLU, a pooling and a softmax; work out a layer's size and its
# number of weights. **Time:** 35 minutes.

# %% tags=["parameters"]
data = ""  # your own photos: a folder, an index table or one file; empty: the book's
seed = 0

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fruitbook import quote
from fruitbook.reader import example, open_data
from fruitlib import report
from fruitlib.cherry.network import build
from fruitlib.cherry.photos import prepare
from fruitlib.simulate.cherry import CLASSES, best_view, grow

report.start_page()
if data:
    report.banner(photos := open_data(data))
    image = prepare(example(photos))
else:
    report.say("one cracked cherry.", "Simulated specimens:", "banner simulated")
    image = prepare(best_view(grow(np.random.default_rng(seed), "crack")).image)
x = image / 64 - 1  # networks learn best from small numbers on both sides of zero

# %% [markdown]
# ## A convolution looks for one pattern everywhere
#
# A *filter* is a small block of weights: here 3×3 pixels by three colours. Lay it on the image,
# multiply each weight by the value under it, and add up. The sum is high where the image looks like
# the filter. Doing so at every place is a *convolution*, and gives a *feature map*.
#
# A border of zeros, the *padding*, lets the filter sit on the edge pixels too. In the code,
# `einsum` does the multiplying and adding: over a window's rows `i`, columns `j` and colours `c`,
# for each place `y`, `x` and filter `f`.


# %%
def convolve(
    maps: np.ndarray, filters: np.ndarray, padding: int = 1, stride: int = 1
) -> np.ndarray:
    """From maps (H, W, in) and filters (3, 3, in, out) to new maps (H', W', out)."""
    padded = np.pad(maps, [(padding, padding), (padding, padding), (0, 0)])
    windows = sliding_window_view(padded, filters.shape[:2], axis=(0, 1))[::stride, ::stride]
    return np.einsum("yxcij,ijcf->yxf", windows, filters)


# %% [markdown]
# Let us make three filters ourselves. Two compare the red on one side with that on the other. The
# third compares the green in the middle with that around it.

# %%
filters = np.zeros((3, 3, 3, 3))
filters[:, :, 0, 0] = [[-1, 0, 1]] * 3
filters[:, :, 0, 1] = filters[:, :, 0, 0].T
filters[:, :, 1, 2] = [[-1, -1, -1], [-1, 8, -1], [-1, -1, -1]]
maps = convolve(x, filters)


# %% tags=["hide-input"]
def draw(maps: np.ndarray) -> None:
    titles = ["the fruit", "redder to the right", "redder below", "a pale spot"]
    for ax in report.pictures([image, *maps.transpose(2, 0, 1)], titles)[1:]:
        ax.images[0].set(cmap="RdBu_r", clim=(-4, 4))


draw(maps)
report.show(
    "Three feature maps. Red is positive, blue negative and white zero.",
    "Two filters find edges. The third finds the crack, and also the glint. The lines "
    "along the borders come from the padding.",
)

# %% [markdown]
# A filter of side $k$, moved $s$ pixels at a time (its *stride*) over an image of side $n$ with
# padding $p$, gives a map of side
#
# $$\left\lfloor \frac{n - k + 2p}{s} \right\rfloor + 1.$$

# %%
report.table(
    {
        f"padding {p}, stride {s}": {
            "by the formula": (64 - 3 + 2 * p) // s + 1,
            "measured": len(convolve(x, filters, p, s)),
        }
        for p, s in [(1, 1), (0, 1), (1, 2), (0, 2)]
    }
)

# %% [markdown]
# ## ReLU keeps the matches
#
# A network is a stack of *layers*, each working on the maps of the one before. But two convolutions
# in a row are only one larger convolution, unless something bends the values between them. The
# *ReLU* (rectified linear unit) does the least that will serve: it sets negative values to zero. A
# *bias*, a number that is added first, sets how good a match must be to survive.


# %%
def relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0)


active = relu(maps - 0.5)
draw(active)
report.show("The maps after a bias of −0.5 and a ReLU.", "Only clear matches are left.")

# %% [markdown]
# ## Pooling forgets exactly where
#
# *Max pooling* keeps the largest value in each 2×2 block. The next layer has a quarter of the work,
# and its 3×3 filters span twice as much of the cherry.


# %%
def pool(maps: np.ndarray, block: int = 2) -> np.ndarray:
    height, width, count = maps.shape
    return maps.reshape(height // block, block, width // block, block, count).max(axis=(1, 3))


draw(pool(pool(active)))
report.show(
    "The maps after two poolings, 16 cells a side.", "The matches survive, roughly in place."
)

# %% [markdown]
# ## Softmax turns evidence into shares
#
# At the end, the maps are laid out as one long row. A *dense* layer takes weighted sums of the
# whole row, each called a *unit*. The last dense layer gives a sum for each class, called a
# *logit*. The *softmax* makes the logits positive and scales them to add up to one. We call the
# results *scores*.


# %%
def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max())  # subtracting changes nothing, but avoids overflow
    return powers / powers.sum()


logits = np.array([3.0, 2, -1, 1, -2, -2])

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 2, sharey=True, figsize=(8, 2))
for ax, (name, values) in zip(
    axes, {"logit": logits, "score": softmax(logits)}.items(), strict=True
):
    ax.bar_label(ax.barh(CLASSES, values), fmt="%.2f", padding=2)
    ax.set_xlabel(name)
    ax.margins(x=0.15)
ax.invert_yaxis()
report.show(
    "Six made-up logits and their scores.",
    "A lead of 1 in the logits is a factor of 2.7 in the scores.",
)

# %% [markdown]
# ## The six layers
#
# The paper speaks of six layers, 3×3 filters and two dense layers, but our copy lacks its table.
# Our reading counts the layers that have weights. The numbers of filters and units are ours too.
# So is the last pooling, which takes in the whole map: it asks whether a pattern is there, and not
# where.
#
# *Dropout* {cite:p}`srivastava2014dropout` sets a random half of its inputs to zero during
# training, so that no answer can rest on a few units. Afterwards it does nothing.

# %% tags=["remove-input"]
report.source(build)

# %%
network = build(len(CLASSES), seed=seed)
report.table(
    {
        layer.name: {
            "output": "×".join(map(str, layer.output.shape[1:])),
            "weights": layer.count_params(),
        }
        for layer in network.layers[2:]
    }
)
quote(weights=network.count_params())

# %% [markdown]
# Check a row: `conv2` has 32 filters of 3×3×16 weights and a bias each, which makes 4,640. A
# filter is reused at every place, so convolutions need few weights. The whole network has
# {glue:text}`weights`.
#
# Keras does nothing that we have not done. Here is the whole network, from our four functions and
# its weights.

# %%
values = x
for name, block in {"conv1": 2, "conv2": 2, "conv3": 16}.items():
    kernel, bias = network.get_layer(name).get_weights()
    values = pool(relu(convolve(values, kernel) + bias), block)
for name, bend in {"dense1": relu, "dense2": relu, "softmax": softmax}.items():
    kernel, bias = network.get_layer(name).get_weights()
    values = bend(values.ravel() @ kernel + bias)

# %%
from_keras = np.asarray(network(image[None].astype("float32")))[0]
assert np.allclose(values, from_keras, atol=1e-5)
report.table(
    {
        "NumPy": dict(zip(CLASSES, values, strict=True)),
        "Keras": dict(zip(CLASSES, from_keras, strict=True)),
    },
    ".4f",
)

# %% [markdown]
# The two agree, and both are guessing: the weights are still random.
#
# ## Recap
#
# - A convolution finds a pattern wherever it lies. ReLU keeps the matches, and pooling coarsens
#   them.
# - Dense layers weigh the evidence, and the softmax shares it among the classes.
# - We chose three filters ourselves. The network has 112 of them, and must learn them all.
