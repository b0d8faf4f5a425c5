# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Lab 7: Seeing a bruise in 224 bands
#
# A day-old bruise on a pear is hard to see. A hyperspectral camera records 224 bands in place of
# three, and the pear paper finds the bruise among their principal components. You will go from the
# camera's raw numbers to a picture of the bruise.
#
# **Aims:** read a cube's layout; correct it with white and dark references; compute principal
# components; measure which one shows the bruise.
#
# **Prerequisites:** NumPy axes and broadcasting; covariance and eigenvectors; the chapter
# [The pear paper and its cubes](../pear/01_cubes.ipynb). This lab needs no TensorFlow.
#
# **Read afterwards:** [Black and white correction](../pear/02_correction.ipynb) and
# [Principal components](../pear/03_components.ipynb).
#
# **Time:** 75 minutes. **Data:** two simulated trays of pears.

# %% tags=["parameters"]
seed = 0  # your own number, of up to nine digits

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.ndimage import binary_dilation

from fruitbook.labs import Lab
from fruitlib import report
from fruitlib.simulate.pear import WAVELENGTHS, scan

report.start_page()
lab = Lab("cubes", seed)
tray, second = (scan(number, "24 h", seed) for number in (0, 1))
stream = np.concatenate([line.T.ravel() for line in tray.raw.data])  # as in the camera's file
SAMPLES, BANDS = 112, 224
report.pictures(
    [(1.5 * tray.true[..., [85, 56, 24]]).clip(0, 1), tray.pears > 0, tray.bruise],
    ["as the eye sees it", "pears", "bruises"],
)
plt.gcf().set_figheight(3.2)
report.show("Your first tray, and the simulator's truth.", "Every pear was squeezed a day ago.")

# %% [markdown]
# ## Task 1: From a file to a cube (3 marks)
#
# The camera sees one *line* across the tray at a time, as the tray moves under it. A line has
# `samples` pixels. The file is *band interleaved by line*: it holds all the samples of the first
# line's first band, then those of its second band, and so on. The next line follows.
#
# Turn that stream into a cube. The number of lines follows from its length. Write every task with
# NumPy alone.


# %% tags=["solution"]
@lab.task
def unpack(stream: np.ndarray, samples: int, bands: int) -> np.ndarray:
    """A cube (lines, samples, bands), from a flat array that is band interleaved by line."""
    return stream.reshape(-1, bands, samples).transpose(0, 2, 1)


# %%
lab.check(unpack)


# %% tags=["hide-input"]
def draw(cube: np.ndarray, unit: str) -> None:
    _, axes = plt.subplots(1, 3, width_ratios=[1, 1, 3.4])
    for ax, band in zip(axes, (56, 205), strict=False):
        ax.imshow(cube[..., band])
        ax.set(title=f"{WAVELENGTHS[band]:.0f} nm", xticks=[], yticks=[])
    places = {
        "bruise": tray.bruise,
        "sound skin": (tray.pears > 0) & ~tray.bruise,
        "tray": tray.pears == 0,
    }
    for (name, mask), style in zip(places.items(), ["-", "--", ":"], strict=True):
        axes[2].plot(WAVELENGTHS, np.nanmean(cube[mask], axis=0), style, label=name)
    axes[2].set(xlabel="wavelength (nm)", ylabel=unit, ylim=0)
    axes[2].legend()


if lab.ready(unpack):
    raw = unpack(stream, SAMPLES, BANDS)
    draw(raw, "counts")
    report.show(
        "Two bands of the raw cube, and three mean spectra.", "These are the sensor's counts."
    )

# %% [markdown]
# ## Task 2: Black and white correction (3 marks)
#
# A count mixes the fruit with the lamp and the sensor. So the camera also scans a white tile, and
# scans with its shutter closed. Each sample and band has its own white and dark level:
#
# $$\text{reflectance} = \frac{\text{count} - \text{dark}}{\text{white} - \text{dark}}$$
#
# Each reference has several lines, not always as many as the scan; average them first. A count of
# 4095 is the most that the sensor can report, so its true value is unknown: return `np.nan` there.
# Do not clip anything else.


# %% tags=["solution"]
@lab.task
def reflectance(raw: np.ndarray, white: np.ndarray, dark: np.ndarray) -> np.ndarray:
    """Floats in the shape of `raw`. All three are cubes of uint16 (lines, samples, bands)."""
    top, floor = white.mean(axis=0), dark.mean(axis=0)
    return np.where(raw == 4095, np.nan, (raw - floor) / (top - floor))


# %%
lab.check(reflectance)

# %%
if lab.ready(unpack, reflectance):
    cube = reflectance(raw, tray.white.data, tray.dark.data)
    readable = np.isfinite(cube).all(axis=2)
    draw(cube, "reflectance")
    report.show("The same, corrected.", f"{np.sum(~readable)} pixels are saturated in some band.")

# %% [markdown]
# **Question 1 (2 marks).** The raw spectra fall away at both ends. Is that the pear's doing? Name
# one dip that does belong to the pear. Why are the pears still darker at their rims after the
# correction?

# %% [markdown] tags=["model-answer"]
# **Model answer.** The fall is mostly the lamp's spectrum and the sensor's response, since the
# correction lifts it. The dip near 675 nm (chlorophyll) or near 975 nm (water) remains, and so is
# the fruit's (1 mark). The tile is flat, so it cannot correct for a curved surface that turns away
# from the light (1 mark).

# %% [markdown]
# **Question 2 (2 marks).** On average, is the bruise brighter or darker than sound skin in your
# plot? A bruise reflects less than the same skin did before. Explain how both can be true, and why
# a threshold on one band will not find it.

# %% [markdown] tags=["model-answer"]
# **Model answer.** The bruise comes out brighter in most bands, because it lies near the well-lit
# middle, while the sound skin includes the dim rim (1 mark). Shading changes a band far more than a
# bruise does, so a cut for dark pixels selects rims. One must compare bands with each other (1
# mark).

# %% [markdown]
# ## Task 3: Principal components (3 marks)
#
# Treat each pixel as a point with 224 coordinates. The eigenvectors of the bands' covariance
# matrix, the *loadings*, are the directions in which the points spread. Each eigenvalue is the
# variance along its direction. These directions are the *principal components*, named PC1, PC2 and
# so on from the largest variance down.
#
# Return the `count` loadings with the most variance, largest first, and the share of the *total*
# variance that each explains. Either sign of a loading is right. You may use `np.cov` and
# `np.linalg.eigh`.


# %% tags=["solution"]
@lab.task
def principal_axes(pixels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Unit loadings (count, bands) and their shares (count,), from pixels (n, bands)."""
    variances, vectors = np.linalg.eigh(np.cov(pixels, rowvar=False))
    order = np.argsort(variances)[::-1][:count]
    return vectors[:, order].T, variances[order] / variances.sum()


# %%
lab.check(principal_axes)

# %%
if lab.ready(unpack, reflectance, principal_axes):
    mean = cube[readable].mean(axis=0)
    loadings, explained = principal_axes(cube[readable], 8)

# %% tags=["hide-input"]
if lab.ready(unpack, reflectance, principal_axes):
    _, (left, right) = plt.subplots(1, 2, width_ratios=[2, 3])
    left.bar_label(
        left.bar(range(1, 9), 100 * explained, log=True),
        fmt=lambda share: f"{share:.3g}" if share > 0.1 else "",
    )
    left.set(xlabel="component", ylabel="variance (%)", xticks=range(1, 9))
    for n, style in enumerate(["-", "--", "-.", ":"]):
        right.plot(WAVELENGTHS, loadings[n], style, label=f"PC{n + 1}")
    right.set(xlabel="wavelength (nm)", ylabel="loading")
    right.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1))
    report.show(
        "The variance of eight components, and the first four loadings.",
        "The bars' axis is logarithmic.",
    )

# %% [markdown]
# ## Task 4: Component images (3 marks)
#
# A pixel's *score* on a component is its spectrum, less the mean spectrum, multiplied band by band
# with the loading and summed. The scores of all the pixels make an image.
#
# Use the mean and the loadings that are passed in, because we shall apply those of the first tray
# to the second.


# %% tags=["solution"]
@lab.task
def score_images(cube: np.ndarray, mean: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """Scores (lines, samples, count), from a cube, a mean (bands,) and loadings (count, bands)."""
    return (cube - mean) @ loadings.T


# %%
lab.check(score_images)

# %% tags=["hide-input", "goal"]
NAMES = [f"PC{n}" for n in range(1, 9)]
if lab.ready(unpack, reflectance, principal_axes, score_images):
    scores = score_images(cube, mean, loadings)
    shown = [pc.clip(*np.nanpercentile(pc, [0.5, 99.5])) for pc in scores[:144].transpose(2, 0, 1)]
    report.pictures(shown, NAMES, columns=4)
    report.show("Four of the pears in eight components.", "Each image has its own grey scale.")

# %% [markdown]
# **Question 3 (2 marks).** The paper reports that eight components hold 99% of the variance. How
# much does your first hold alone, and what does its image show? Would keeping just enough
# components for 99% keep the bruise?

# %% [markdown] tags=["model-answer"]
# **Model answer.** The first holds about 99% by itself, and shows overall brightness: pear against
# tray, and middle against rim (1 mark). The rule would keep only one or two components, and drop
# the later ones in which the bruise stands out. Variance ranks what is large, which need not be
# what is wanted (1 mark).

# %% [markdown]
# ## Task 5: Which component shows the bruise? (3 marks)
#
# Let the bruised pixels of an image have mean $m_b$ and variance $v_b$, and the sound skin $m_s$
# and $v_s$. Their *contrast* is the gap in units of their spread. From about 1, a patch is plain to
# see.
#
# $$\frac{\lvert m_b - m_s \rvert}{\sqrt{(v_b + v_s) / 2}}$$
#
# Use `np.var` with its defaults. Pixels in neither mask play no part.


# %% tags=["solution"]
@lab.task
def contrast(image: np.ndarray, bruise: np.ndarray, skin: np.ndarray) -> float:
    """The contrast in an image (H, W) between two boolean masks."""
    hurt, sound = image[bruise], image[skin]
    return float(abs(hurt.mean() - sound.mean()) / np.sqrt((hurt.var() + sound.var()) / 2))


# %%
lab.check(contrast)

# %% [markdown]
# Bruises lie near a pear's middle, so mere brightness would seem to find them. To be fair, we
# compare them only with the ring of skin around them. Then we repeat the measurement on the second
# tray, with the first tray's loadings and with its own.


# %%
def contrasts(scores: np.ndarray, bruise: np.ndarray) -> list[float]:
    usable = np.isfinite(scores[..., 0])
    ring = binary_dilation(bruise, iterations=4) & ~bruise
    return [contrast(pc, bruise & usable, ring & usable) for pc in scores.transpose(2, 0, 1)]


if lab.ready(unpack, reflectance, principal_axes, score_images, contrast):
    new = reflectance(second.raw.data, second.white.data, second.dark.data)
    pixels = new[np.isfinite(new).all(axis=2)]
    own = principal_axes(pixels, 8)[0]
    results = {
        "first tray": contrasts(scores, tray.bruise),
        "second, with the first's loadings": contrasts(
            score_images(new, mean, loadings), second.bruise
        ),
        "second, with its own": contrasts(score_images(new, pixels.mean(0), own), second.bruise),
    }

# %% tags=["hide-input"]
if lab.ready(unpack, reflectance, principal_axes, score_images, contrast):
    figure, (left, right) = plt.subplots(1, 2, width_ratios=[3, 2], figsize=(8, 3.2))
    for n, (name, values) in enumerate(results.items()):
        left.bar(np.arange(1, 9) + 0.27 * (n - 1), values, 0.27, label=name)
    left.set(xlabel="component", ylabel="contrast", xticks=range(1, 9))
    picture = right.imshow(loadings @ own.T, "RdBu_r", clim=(-1, 1), extent=(0.5, 8.5, 8.5, 0.5))
    right.set(xlabel="second tray's component", ylabel="first tray's component")
    figure.colorbar(picture, label="product of the loadings")
    figure.legend(loc="outside upper center", ncols=3)
    report.show(
        "The bruise's contrast, and how the two trays' loadings agree.",
        "A product of 1 means the same direction, and −1 its opposite.",
    )

# %% [markdown]
# **Question 4 (2 marks).** Which component shows your bruises best? The paper names the fourth to
# the sixth. Use the right-hand picture to say whether "PC4" means the same thing on both trays, and
# how you would prepare images for a classifier.

# %% [markdown] tags=["model-answer"]
# **Model answer.** The number varies with the seed, and is seldom the first. A blue diagonal cell
# is a flipped sign, and colour off the diagonal shows components that mix or swap. Even where these
# two trays agree, nothing guarantees it, so a component's number cannot be carried between data
# sets (1 mark). Fit one mean and one set of loadings on training fruit, and apply them to every
# scan (1 mark).

# %% [markdown]
# ## Challenge (7 marks)
#
# A camera with two or three bands costs far less than one with 224. Choose the bands, and a formula
# such as their ratio, that give the bruise the highest contrast on the first tray. Why might a
# ratio cancel the shading?
#
# Judge your choice on trays that you have not used (`scan(2, "24 h", seed)`), against the best
# component. Predict which of the two will win. Does your formula still work at `"48 h"`, and what
# does it show on `"sound"` pears?

# %% [markdown]
# *Your prediction, and your reason for it:*

# %%
# Your experiment goes here.

# %% [markdown] tags=["model-answer"]
# **Model answer.** Shading multiplies all bands nearly alike, so it cancels in a ratio, whereas
# glints add and do not. Useful pairs tend to set a band that browning or water darkens against one
# that they spare. A search over thousands of pairs flatters the winner on its own tray, so look for
# the score on fresh trays. Russet at the ends of sound pears is a likely false alarm.

# %% [markdown]
# ## Before you hand in

# %%
lab.summary(unpack, reflectance, principal_axes, score_images, contrast)
