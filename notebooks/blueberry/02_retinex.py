# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Retinex: taking out the light
#
# A pixel's value is the light that falls on a surface, times the share that the surface reflects.
# We want only the second. *Retinex* assumes that light changes slowly across a photo, so that a
# blurred photo is a fair picture of the light. We build its usual form {cite:p}`jobson1997retinex`
# in four steps.
#
# **Aims:** write single- and multi-scale Retinex, colour restoration, gain and offset; recognise
# halos, greying and noise. **Time:** 30 minutes.

# %% tags=["parameters"]
data = ""  # your own photos: a folder, an index table or one file; empty: the book's
seed = 0
real = False  # use a public photo in place of a simulated one

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
from scipy.fft import dctn, idctn
from skimage.metrics import peak_signal_noise_ratio

from fruitbook.reader import example, open_data
from fruitlib import report
from fruitlib.blueberry import msrcr
from fruitlib.data import load, read_image
from fruitlib.simulate.blueberry import photograph

report.start_page()
rng, credit = np.random.default_rng(seed), ""
photo, backlit = (photograph(name, rng, 640, difficulty=1).image for name in ("near", "backlit"))
report.say("blueberry bushes.", "Simulated specimens:", "banner simulated")
if data:
    report.banner(bushes := open_data(data))
    photo = example(bushes)
elif real:
    report.banner(bushes := load("blueberry"))
    photo = read_image(bushes.table.path[bushes.table.split == "train"].iloc[250])
    credit = f" Photo: {bushes.credit}."

# %% [markdown]
# ## One scale
#
# The *surround* of a pixel is a Gaussian blur of width σ. Retinex is the logarithm of the pixel
# over its surround: zero where they are equal, and unchanged if the light doubles. We add 1 to
# every value, since zero has no logarithm.
#
# These blurs are very wide. The cosine transform, which rewrites an image as waves, gives them
# exactly, in a time that does not depend on σ: blurring only weakens the short waves. `to_levels`
# turns a result into a picture, with zero as mid-grey.


# %%
def blur(values: np.ndarray, sigma: float) -> np.ndarray:
    down, across = (
        np.exp(-((np.pi * sigma * np.arange(n) / n) ** 2) / 2) for n in values.shape[:2]
    )
    return idctn(dctn(values, axes=(0, 1)) * np.outer(down, across)[..., None], axes=(0, 1))


def retinex(image: np.ndarray, sigma: float) -> np.ndarray:
    return np.log(image + 1.0) - np.log(blur(image + 1.0, sigma))


def to_levels(values: np.ndarray, gain: float = 80, offset: float = 128) -> np.ndarray:
    return np.clip(offset + gain * values, 0, 255).round().astype(np.uint8)


# %%
SCALES = (15, 80, 250)
single = [retinex(photo, sigma) for sigma in SCALES]
surrounds = [blur(photo + 0.0, sigma).astype("u1") for sigma in SCALES]
several = np.mean(single, axis=0)
report.pictures(
    [photo, *surrounds, to_levels(several), *map(to_levels, single)],
    [
        "photo",
        *(f"surround, σ = {s}" for s in SCALES),
        "mean of the three",
        *(f"Retinex, σ = {s}" for s in SCALES),
    ],
    columns=4,
)
report.show(
    "Three surrounds, the Retinex of each, and their mean.",
    f"A small σ leaves only edges in the Retinex. A large one keeps more colour and shade.{credit}",
)

# %% [markdown]
# ## Several scales, and colour restoration
#
# No one σ suits both edges and colour, so *multi-scale* Retinex takes the mean of three. It still
# treats each channel alone, and pulls each toward its own surround. A scene that is mostly green
# therefore turns grey.
#
# *Colour restoration* multiplies each channel by a factor that grows with its share of the original
# pixel. With α = 125, and scaled to be 1 for a grey pixel, the factor for channel $i$ of a pixel
# $I$ is
#
# $$C_i = \frac{\log(1 + \alpha\, I_i / (I_R + I_G + I_B))}{\log(1 + \alpha / 3)}.$$


# %%
def restoration(image: np.ndarray, alpha: float = 125) -> np.ndarray:
    shares = (image + 1.0) / (image + 1.0).sum(axis=2, keepdims=True)
    return np.log1p(alpha * shares) / np.log1p(alpha / 3)


restored = several * restoration(photo)

# %% tags=["hide-input"]
axes = report.pictures(
    [photo, to_levels(several), to_levels(restored)],
    ["photo", "multi-scale", "with colour restoration"],
)
colourful = [
    np.ptp(image, axis=2).mean() for image in (photo, to_levels(several), to_levels(restored))
]
report.show(
    "Greying, which the restoration does not undo.",
    "A pixel's largest channel exceeds its smallest by {:.0f} grey levels in the photo, {:.0f} "
    "after Retinex and {:.0f} after restoration. Where Retinex is zero, no factor can change "
    "it.{}".format(*colourful, credit),
)

# %% [markdown]
# ## Gain and offset
#
# The result is a small number on either side of zero. The *offset* is the grey level given to zero,
# and the *gain* sets the contrast. Besides α, the original restoration has a constant β, which only
# multiplies the gain, so we fold it in. The four steps together are MSRCR: multi-scale Retinex with
# colour restoration.

# %%
settings = [(30, 128), (80, 128), (200, 128), (80, 70)]
report.pictures(
    [to_levels(restored, *s) for s in settings], [f"gain {g}, offset {o}" for g, o in settings]
)
report.show(
    "Four ways to display one result.",
    f"Too much gain clips to black and white, and loses the colour there.{credit}",
)

# %% [markdown]
# ## Where it fails
#
# Against the sky, light does not change slowly. The surround of a dark berry holds bright sky, so
# the berry comes out too dark, and the sky beside it too bright. That glow is a *halo*. And a
# logarithm stretches dark values, along with their noise.

# %%
enhanced = to_levels(np.mean([retinex(backlit, s) for s in SCALES], axis=0) * restoration(backlit))
row = backlit.sum(axis=(1, 2), dtype=int).argmin()
dusk = np.clip(photo * 0.03 + rng.normal(0, 1.5, photo.shape), 0, 255).round().astype("u1")

# %% tags=["hide-input"]
top, left = np.maximum(np.array(dusk.shape[:2]) // 2 - 100, 0)
_, axes = plt.subplot_mosaic("abc;ddd", figsize=(8, 4.6), height_ratios=[3, 2])
panels = {
    "backlit, simulated": backlit,
    "its MSRCR": enhanced,
    "MSRCR at 3% of the light": msrcr(dusk)[top : top + 200, left : left + 200],
}
for name, (title, image) in zip("abc", panels.items(), strict=True):
    axes[name].imshow(image)
    axes[name].set(title=title, xticks=[], yticks=[])
axes["b"].axhline(row, color=report.COLOURS["red"], linewidth=1)
axes["d"].plot(backlit[row, :, 1], "--", label="photo")
axes["d"].plot(enhanced[row, :, 1], label="MSRCR")
axes["d"].set(xlabel="pixels along the marked row", ylabel="green (grey levels)")
axes["d"].legend(loc="center left", bbox_to_anchor=(1, 0.5))
report.show(
    "Halos and noise.",
    "The even sky now glows beside the bush, and parts of the bush turn black. In the dim "
    f"photo, sensor noise has become coloured speckle.{credit.replace('Photo', 'Dim photo')}",
)

# %% [markdown]
# ## The library's version
#
# `fruitlib.blueberry.msrcr` blurs small copies of the photo, and is [much faster](../speed.md). We
# check it by the *peak signal-to-noise ratio*: at 45 dB, the typical error is under one and a half
# grey levels.

# %%
agreement = peak_signal_noise_ratio(to_levels(restored), msrcr(photo, proportions=(1, 1, 1)))
assert agreement > 45
report.say(f"The two agree at {agreement:.0f} dB.")

# %% [markdown]
# ## Recap
#
# - Retinex compares each pixel with its surround, which cancels light that changes slowly.
# - It also cancels any colour that fills the surround, and this restoration, which only scales
#   what is left, cannot give it back.
# - At hard edges it makes halos, and in the dark it makes noise.
