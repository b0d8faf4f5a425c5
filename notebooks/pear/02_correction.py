# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Black and white correction
#
# A raw count mixes the fruit with the lamp, the lens and the sensor. Two extra scans take them out
# again: one of a white tile, and one with the shutter closed. The simulator knows each pixel's true
# reflectance, so we can check exactly what each reference removes.
#
# **Aims:** derive the correction; measure four shortcuts against the truth; find the pixels that no
# correction can save; cut the pears out. **Time:** 20 minutes.

# %% tags=["parameters"]
data = ""  # your own ENVI scans: a folder, an index table or one header; empty: the book's
seed = 0
real = False  # also use the public scan, which is downloaded

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.patches import Rectangle

from fruitbook import quote
from fruitbook.reader import damaged, open_data
from fruitlib import report
from fruitlib.data import PUBLIC, fetch, read_cube
from fruitlib.imaging import frame
from fruitlib.pear import reflectance
from fruitlib.pear.correction import Corrected
from fruitlib.pear.fruit import Bands, cut_out, find_fruit, overview
from fruitlib.simulate.pear import scan

report.start_page()
if data:
    report.banner(scans := open_data(data, cubes=True))
    row = damaged(scans).iloc[0]
    cubes = [read_cube(path) if path else None for path in (row.path, row.white, row.dark)]
else:
    report.say("one tray of six pears.", "Simulated specimens:", "banner simulated")
    made = scan(tray=0, stage="24 h", seed=seed)
    cubes = [made.raw, made.white, made.dark]
references, true_reflectance = all(cubes), not data
nm = np.arange(cubes[0].shape[2]) if cubes[0].wavelengths is None else cubes[0].wavelengths
if real:
    report.say(f"one scan of a maize kernel. {PUBLIC['maize'].credit}.", "Public:", "banner public")

# %% [markdown]
# ## Two references give the two unknowns
#
# Each cell of the sensor, one for each sample and band, reports
#
# $$\text{count} = \text{dark} + \text{gain} \times \text{reflectance}.$$
#
# The *dark* level is what it reads without light. The *gain* holds the lamp's spectrum, the lens
# and the cell's own sensitivity. With the shutter closed the reflectance is 0, and on the tile it
# is 1.

# %%
# %%needs references
raw = cubes[0].data[:].astype(np.float32)
white, dark = (cube.data[:].mean(axis=0) for cube in cubes[1:])  # (samples, bands)

# %% tags=["hide-input"]
# %%needs references
figure, axes = plt.subplots(1, 2, sharey=True, figsize=(8, 2.7))
for ax, (name, values) in zip(axes, {"white": white, "dark": dark}.items(), strict=True):
    figure.colorbar(ax.pcolormesh(nm, range(len(values)), values, cmap="viridis"), label="counts")
    ax.set(title=name, xlabel="wavelength (nm)")
axes[0].set_ylabel("sample")
report.show(
    "The two references, averaged over their lines.",
    "White shows the lamp's spectrum and dimmer edges. Dark is far from zero, and differs a "
    "little from sample to sample.",
)

# %% [markdown]
# Solving for the reflectance gives the paper's formula:
#
# $$\text{reflectance} = \frac{\text{count} - \text{dark}}{\text{white} - \text{dark}}$$

# %%
# %%needs references
corrected = (raw - dark) / np.where(white > dark, white - dark, np.nan)

# %% [markdown]
# It assumes one exposure for all three. If the headers give the white another, `reflectance`
# multiplies the divisor by the scan's exposure over the white's.
#
# ## What each part removes
#
# Take four shortcuts, and compare each with the truth. The first uses no reference, and the second
# no dark one. The third uses one white spectrum for all the samples. The fourth takes a single line
# of each reference, in place of their mean.

# %%
# %%needs true_reflectance
first_white, first_dark = (reference.data[0].astype(float) for reference in (made.white, made.dark))
attempts = {
    "no references": raw / 4095,
    "no dark": raw / white,
    "one white spectrum": (raw - dark) / (white - dark).mean(axis=0),
    "references of one line": (raw - first_dark) / (first_white - first_dark),
    "in full": corrected,
}
readable = (made.pears > 0) & (raw < 4095).all(axis=2)
errors = {name: attempt - made.true for name, attempt in attempts.items()}

# %% tags=["hide-input"]
# %%needs true_reflectance
_, ax = plt.subplots(figsize=(8, 3.2))
for (name, error), style in zip(errors.items(), ["-", "--", "-.", ":", "-"], strict=True):
    ax.semilogy(nm, np.sqrt(np.mean(error[readable] ** 2, axis=0)), style, label=name)
ax.set(xlabel="wavelength (nm)", ylabel="error in reflectance (root mean square)")
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
report.show(
    "The error of five corrections, over the pears' pixels.",
    "The dark reference matters most at the ends, where the lamp is weak. The full correction "
    "leaves only the sensor's noise.",
)

# %% tags=["hide-input"]
# %%needs true_reflectance
figure, axes = plt.subplots(1, 4, figsize=(8, 3.4))
for ax, name in zip(axes, list(errors)[1:], strict=True):
    picture = ax.imshow(errors[name][..., 205], cmap="RdBu_r", clim=(-0.06, 0.06))
    ax.set_title(name)
    ax.set_axis_off()
figure.colorbar(picture, ax=axes, label="error in reflectance", shrink=0.8)
report.show(
    f"Where the errors lie, at {nm[205]:.0f} nm.",
    "Without dark, the error is off the scale everywhere. One white spectrum leaves the middle of "
    "the tray too bright. A single line of reference prints its own noise down the scan as faint "
    "stripes, which is why references are averaged.",
)

# %% [markdown]
# The correction does not remove shading or glints. They belong to the pear's shape, and a flat tile
# knows nothing of that.
#
# ## Some values cannot be saved
#
# A 12-bit sensor stops at 4,095, so a glint brighter than that is recorded wrongly: it is
# *saturated*. And where white is within noise of dark, the formula divides noise by noise.
# `reflectance` gives NaN in both cases, and otherwise agrees with our line of NumPy.

# %%
safe = reflectance(*cubes)
if not data:  # your headers may also give exposures, gains and offsets
    assert np.array_equal(np.isnan(safe), raw == 4095)
    assert np.allclose(safe[raw < 4095], corrected[raw < 4095], atol=1e-5)
quote(saturated=np.isnan(safe).any(axis=2).sum())

# %% [markdown]
# In this scan, {glue:text}`saturated` pixels are lost in at least one band.

# %% tags=["hide-input", "real-only"]
if real:
    folder = fetch("maize") / "img"
    tile, shutter = (read_cube(folder / f"{n}_reference_crop.hdr").data for n in ("white", "dark"))
    maize, nm = reflectance(folder), read_cube(folder).wavelengths
    _, (left, right) = plt.subplots(1, 2, sharex=True, figsize=(8, 2.6))
    left.plot(nm, 100 * np.mean(tile <= shutter, axis=(0, 1)), linewidth=0.8)
    left.set(xlabel="wavelength (nm)", ylabel="cells with white ≤ dark (%)")
    right.plot(nm, maize[15, 21], linewidth=0.8)
    right.set(xlabel="wavelength (nm)", ylabel="reflectance of one pixel")
    report.show(
        "The same on the real maize scan.",
        f"Pixel by pixel, white is no brighter than dark in {np.mean(tile <= shutter):.1%} of the "
        f"cells. After averaging over lines, {np.isnan(maize).sum()} values are lost. "
        f"Data: {PUBLIC['maize'].credit}.",
    )

# %% [markdown]
# ## Cutting out the pears
#
# The paper crops each pear and masks the background, without saying how. We average the bands into
# three, and measure each pixel's distance in colour from the scan's *frame*: its outermost pixels,
# which show the bare tray.

# %%
lazy = Corrected(*cubes)  # corrects only the lines that are asked for
picture = overview(lazy)
distance = np.linalg.norm(picture - np.median(frame(picture), axis=0), axis=2)

# %% [markdown]
# `cut_out` thresholds that distance and takes each large piece. It resizes every pear to 64×64
# pixels, and averages the bands in fours, which halves their noise.

# %%
pears = cut_out(lazy, picture, Bands.of(lazy), background=bool(find_fruit(picture)))
if not data:
    assert len(pears) == 6
    quote(overlap=min(report.dice(p.mask, p.cut(made.pears > 0)) for p in pears))

# %% tags=["hide-input"]
_, axes = plt.subplot_mosaic("od012;od345", figsize=(8, 3.1))
axes["o"].imshow(picture.clip(0, 1))
axes["d"].imshow(distance)
red_green_blue = [np.abs(np.subtract(Bands.of(lazy).centres, n)).argmin() for n in (620, 555, 470)]
for number, pear in enumerate(pears[:6]):
    x0, y0, x1, y1 = pear.box
    axes["d"].add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, color="C4"))
    axes[str(number)].imshow(
        (1.4 * pear.spectra[..., red_green_blue] * pear.mask[..., None]).clip(0, 1)
    )
for ax in axes.values():
    ax.set_axis_off()
report.show(
    "The three averages as false colour, the distance from the frame, and up to six fruit in true "
    "colour.",
    "Resizing to a square squashes the pears, as it does in the paper.",
)

# %% [markdown]
# The worst mask has a Dice score (twice the overlap, over the total area) of {glue:text}`overlap`
# against the truth.

# %% [markdown]
# ## Recap
#
# - Subtract dark, divide by white minus dark, for each sample and band.
# - Average the references over their lines first.
# - Mask what is saturated. A wrong number does more harm than a missing one.
