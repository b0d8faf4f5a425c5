# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab 5: Taking the light out of a photo
#
# A ripe blueberry in the sun can be brighter than an unripe one in the shade. The blueberry paper
# evens out the light with *multi-scale Retinex with colour restoration* (MSRCR), and says that its
# own proportions of red, green and blue set the maturities further apart. You will write the
# method, and test that claim.
#
# **Aims:** build a Gaussian blur; cancel slowly changing light; turn "looks better" into a number.
#
# **Prerequisites:** NumPy broadcasting; logarithms; variance; the chapter
# [The blueberry paper](../blueberry/01_paper.ipynb). This lab needs no TensorFlow.
#
# **Read afterwards:** [Retinex: taking out the light](../blueberry/02_retinex.ipynb) and
# [Tuning the gain: I-MSRCR](../blueberry/03_gain.ipynb).
#
# **Time:** 75 minutes. **Data:** simulated blueberry bushes.

# %% tags=["parameters"]
seed = 0  # your own number, of up to nine digits

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage
from skimage.color import rgb2lab

from fruitbook.labs import Lab
from fruitlib import report
from fruitlib.simulate.blueberry import CLASSES, photograph

report.start_page()
lab, rng = Lab("retinex", seed), np.random.default_rng(seed)
LIGHTS, SCALES = ["plain", "overexposed", "backlit"], [4, 16, 48]
scenes = [photograph(light, rng, 160, difficulty=1) for light in LIGHTS * 6]
photo = scenes[0].image
report.pictures([scene.image for scene in scenes[:3]], LIGHTS)
report.show("Three of your eighteen bushes.", "The same three maturities grow under each light.")

# %% [markdown]
# ## Task 1: The surround (3 marks)
#
# A pixel's value is the light that falls on a surface, times the share that the surface reflects.
# If light changes slowly, a blurred photo is a fair picture of it. That blur is the *surround*.
#
# The blur's width is $\sigma$ pixels. For each whole number $x$ from $-4\sigma$ to $4\sigma$, give
# the pixel $x$ places away the weight $e^{-x^2 / 2\sigma^2}$, and scale the weights to add up to 1.
# A Gaussian blur can be done down the columns and then along the rows. Use `ndimage.convolve1d` for
# each pass, but no ready-made blur.
#
# Beyond its borders, mirror the image. SciPy's mode `"reflect"` repeats the edge pixel and
# `"mirror"` does not; either is right.


# %% tags=["solution"]
@lab.task
def surround(image: np.ndarray, sigma: int) -> np.ndarray:
    """Each channel of an image (H, W, 3) blurred by itself, as floats. Borders are mirrored."""
    weights = np.exp(-(np.arange(-4 * sigma, 4 * sigma + 1) ** 2) / (2 * sigma**2))
    weights /= weights.sum()
    down = ndimage.convolve1d(image.astype(float), weights, axis=0)
    return ndimage.convolve1d(down, weights, axis=1)


# %%
lab.check(surround)

# %%
if lab.ready(surround):
    surrounds = [[surround(scene.image, sigma) for sigma in SCALES] for scene in scenes]
    blurs = [blur.astype(np.uint8) for blur in surrounds[0]]
    report.pictures([photo, *blurs], ["photo", *(f"σ = {sigma}" for sigma in SCALES)])
    report.show("Three surrounds.", "A berry's radius is about ten pixels.")

# %% [markdown]
# ## Task 2: Retinex (3 marks)
#
# Retinex compares each value $I$ with its surround $S$. The multi-scale form averages over $N$
# surrounds. We add 1 because zero has no logarithm, and the logarithm is the natural one.
#
# $$R = \frac{1}{N} \sum_{n=1}^{N} \log \frac{I + 1}{S_n + 1}$$


# %% tags=["solution"]
@lab.task
def retinex(image: np.ndarray, surrounds: list[np.ndarray]) -> np.ndarray:
    """The Retinex (H, W, 3) of a uint8 image, given a list of its surrounds."""
    return np.mean([np.log((image + 1.0) / (blur + 1)) for blur in surrounds], axis=0)


# %%
lab.check(retinex)

# %% [markdown]
# To try it, we cast two shadows on the photo. One fades in gently, and the other has a hard edge.

# %% tags=["hide-input"]
if lab.ready(surround, retinex):
    across = np.linspace(0, 1, 160)[:, None]
    hard = np.where(across > 0.5, 0.25, 1)
    shades = {"no shadow": 1, "gentle shadow": 0.25**across, "hard shadow": hard}
    shaded = [(photo * shade).astype(np.uint8) for shade in shades.values()]
    results = [retinex(image, [surround(image, s) for s in SCALES]) for image in shaded]
    visible = [0.5 + result.clip(-1.5, 1.5) / 3 for result in results]
    report.pictures(shaded + visible, list(shades), columns=3)
    report.show("One bush under three lights, above its Retinex.", "Mid-grey stands for zero.")

# %% [markdown]
# **Question 1 (2 marks).** Show from the formula why halving the light everywhere changes almost
# nothing. Then describe what happens on each side of the hard shadow's edge, and explain it.

# %% [markdown] tags=["model-answer"]
# **Model answer.** A blur is a weighted mean, so the pixel and its surround are both halved and
# their ratio stays, apart from the added 1 (1 mark). Near the edge a surround mixes both lights. It
# is too dark for the lit side and too bright for the shaded side, which leaves a bright halo beside
# a dark one (1 mark).

# %% [markdown]
# ## Task 3: Colour restoration (3 marks)
#
# Retinex treats each channel alone, so a green bush turns grey. *Colour restoration* multiplies
# channel $c$ by a factor that grows with its share $s_c$ of the original pixel. The paper's change,
# as we read it, is to give each channel a proportion $p_c$ as well. Return the factors $C_c$, where
# $j$ runs over a pixel's three channels:
#
# $$s_c = \frac{I_c + 1}{\sum_j (I_j + 1)}$$
#
# $$C_c = 3\,p_c\,\frac{\log(1 + 125\,s_c)}{\log(1 + 125 / 3)}$$
#
# What should a grey pixel get, with equal proportions? Use that to test your code.


# %% tags=["solution"]
@lab.task
def restoration(image: np.ndarray, proportions: np.ndarray) -> np.ndarray:
    """The factors (H, W, 3) for a uint8 image, given three proportions that add up to 1."""
    shares = (image + 1.0) / (image + 1.0).sum(axis=2, keepdims=True)
    return 3 * proportions * np.log1p(125 * shares) / np.log1p(125 / 3)


# %%
lab.check(restoration)

# %% tags=["hide-input"]
EQUAL, PAPER = np.full(3, 1 / 3), np.array([0.35, 0.30, 0.35])
if lab.ready(restoration):
    factors = restoration(photo, EQUAL).transpose(2, 0, 1)
    axes = report.pictures([photo, *factors], ["photo", "red", "green", "blue"])
    for ax in axes[1:]:
        ax.images[0].set(cmap="RdBu_r", clim=(0.8, 1.2))
    plt.colorbar(ax.images[0], ax=axes, label="factor", shrink=0.8)
    report.show("Each channel's factor, with equal proportions.", "Compare berries with leaves.")

# %% [markdown]
# **Question 2 (2 marks).** Imagine a photo that is one even green. What is its Retinex, and what is
# that times the restoration? So what can this restoration not restore?

# %% [markdown] tags=["model-answer"]
# **Model answer.** Every pixel equals its surround, so the Retinex is zero in all three channels,
# and so is any multiple of it (1 mark). The photo comes out grey. A factor only scales the
# differences that remain, and cannot bring back a colour that fills the surround (1 mark).

# %% [markdown]
# ## Task 4: Back to grey levels (3 marks)
#
# The result is a small number on either side of zero. Multiply it by a *gain*, and add an *offset*.
# Return the nearest value that a uint8 can hold.


# %% tags=["solution"]
@lab.task
def to_levels(values: np.ndarray, gain: float, offset: float) -> np.ndarray:
    """Floats as uint8 grey levels, in the same shape."""
    return np.clip(offset + gain * values, 0, 255).round().astype(np.uint8)


# %%
lab.check(to_levels)


# %% tags=["goal"]
def enhance(n: int, proportions: np.ndarray = EQUAL, gain: float = 80) -> np.ndarray:
    """The whole of MSRCR, for scene number `n`."""
    image = scenes[n].image
    return to_levels(retinex(image, surrounds[n]) * restoration(image, proportions), gain, 128)


if lab.ready(surround, retinex, restoration, to_levels):
    gains, shown = [20, 80, 400], []
    for n in (1, 2):
        shown += [scenes[n].image, *(enhance(n, gain=gain) for gain in gains)]
    report.pictures(shown, ["photo", *(f"gain {gain}" for gain in gains)], columns=4)
    report.show("An overexposed and a backlit bush at three gains.", "Look inside the berries.")

# %% [markdown]
# **Question 3 (2 marks).** What is lost at a very low gain, and what at a very high one? Can any
# gain recover the parts of the overexposed photo that were pure white?

# %% [markdown] tags=["model-answer"]
# **Model answer.** A low gain squeezes the result into a few levels, where rounding merges them. A
# high gain clips to black and white, which destroys colour, and it magnifies noise (1 mark). No:
# the camera stored one value for all those pixels, and no later step can know how they differed (1
# mark).

# %% [markdown]
# ## Task 5: Are the classes further apart? (3 marks)
#
# Give each berry its mean colour $x_i$. Say that all the berries have the mean $m$, and that class
# $k$ has $n_k$ berries with mean $m_k$. Write $d$ for the Euclidean distance between two colours.
# The *separation* is the share of the variance that lies between the classes:
#
# $$\frac{\sum_k n_k\,d(m_k, m)^2}{\sum_i d(x_i, m)^2}$$
#
# It is 0 if the classes' means coincide, and 1 if each class is a single colour.


# %% tags=["solution"]
@lab.task
def separation(colours: np.ndarray, kinds: np.ndarray) -> float:
    """The separation of colours (berries, channels), given each berry's class number."""
    centred = colours - colours.mean(axis=0)
    groups = [centred[kinds == kind] for kind in np.unique(kinds)]
    return sum(len(own) * np.sum(own.mean(axis=0) ** 2) for own in groups) / np.sum(centred**2)


# %%
lab.check(separation)

# %% [markdown]
# We measure colour in *CIELab*, where distance is roughly how different two colours look. Its *L*
# is lightness, *a* runs from green to red, and *b* from blue to yellow.


# %%
def berry_colours(images: list[np.ndarray]) -> np.ndarray:
    """Each berry's mean colour in CIELab, from one image for each scene."""
    pairs = zip(map(rgb2lab, images), scenes, strict=True)
    return np.array(
        [im[s.berries == n + 1].mean(0) for im, s in pairs for n in range(len(s.boxes))]
    )


kinds = np.concatenate([scene.boxes[:, 4] for scene in scenes]).astype(int)
backlit = np.repeat(np.array(LIGHTS * 6) == "backlit", [len(scene.boxes) for scene in scenes])
if lab.ready(surround, retinex, restoration, to_levels, separation):
    colours = {
        "photo": berry_colours([scene.image for scene in scenes]),
        "MSRCR": berry_colours([enhance(n) for n in range(len(scenes))]),
        "the paper's proportions": berry_colours([enhance(n, PAPER) for n in range(len(scenes))]),
    }

# %% tags=["hide-input"]
if lab.ready(surround, retinex, restoration, to_levels, separation):
    figure, axes = plt.subplots(2, 3, sharex=True, sharey=True, figsize=(8, 5))
    sets = {"lit from the front": ~backlit, "with the backlit too": np.ones_like(backlit)}
    for row, (light, own) in zip(axes, sets.items(), strict=True):
        for ax, (name, values) in zip(row, colours.items(), strict=True):
            for kind, label in enumerate(CLASSES):
                b, lightness = values[own & (kinds == kind)][:, [2, 0]].T
                ax.scatter(b, lightness, 10, marker="os^"[kind], label=label)
            ax.set_title(f"{name}: {separation(values[own], kinds[own]):.2f}")
        row[0].set_ylabel(f"{light}\nL (lightness)")
    axes[1, 1].set_xlabel("b (blue to yellow)")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    report.show(
        f"The colours of {len(kinds)} berries, and their separation.",
        "It uses all three of L, a and b.",
    )

# %% [markdown]
# **Question 4 (2 marks).** What does MSRCR do to the separation in each row of the figure? Explain
# why the rows differ, by thinking of what lies around a backlit berry. Do the paper's proportions
# help here, and what would you need before saying the same of an orchard?

# %% [markdown] tags=["model-answer"]
# **Model answer.** Among front-lit bushes MSRCR raises it, by removing most of the spread in
# lightness. A backlit berry's surround is bright sky, which is not the light that falls on it, so
# those berries stay dark and form a second cloud that lowers the separation (1 mark). Accept either
# sign for the proportions, if quoted. A claim needs an interval from resampling whole photos, and
# real photos, since the simulator's colours are an assumption (1 mark).

# %% [markdown]
# ## Challenge (7 marks)
#
# Find the proportions, gain and scales that separate your berries best. Choose them on these
# eighteen bushes, and judge them on eighteen new ones.
#
# Include a cheap rival: divide each channel by its mean over the photo. Predict which of the two
# will win on the new bushes. Then look at the images that your best settings give. Does a higher
# separation always mean a more useful photo?

# %% [markdown]
# *Your prediction, and your reason for it:*

# %%
# Your experiment goes here.

# %% [markdown] tags=["model-answer"]
# **Model answer.** Good work reports the score on new bushes beside the tuned one, with the paper's
# proportions and the rival on the same berries. The rival removes overall exposure but not dappled
# shade or backlight. A search may favour extreme settings that silence a noisy direction or clip
# the berries: separation rises, although no information has been added and the photo looks worse.

# %% [markdown]
# ## Before you hand in

# %%
lab.summary(surround, retinex, restoration, to_levels, separation)
