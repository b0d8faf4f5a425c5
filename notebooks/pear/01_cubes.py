# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The pear paper and its cubes
#
# A pear that was squeezed yesterday can look nearly sound, and be rotten in a week.
# {cite:t}`wangpear` scanned pears with a *hyperspectral* camera, which records 224 narrow colours,
# or *bands*, where an ordinary one records three. From the scans, a neural network said whether a
# pear was sound, or had been bruised 24 or 48 hours before.
#
# **Aims:** know the paper's method and claims; read an ENVI file with nothing but NumPy; look at a
# scan as images and as spectra. **Time:** 20 minutes.

# %% tags=["parameters"]
data = ""  # your own ENVI scans: a folder, an index table or one header; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # also use the public scan, which is downloaded

# %% tags=["hide-input"]
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage
from spectral import envi

from fruitbook import read_claims
from fruitbook.reader import damaged, open_data
from fruitbook.slider import slider
from fruitlib import report
from fruitlib.data import PUBLIC, draw_outlines, fetch, outline_kinds, read_cube
from fruitlib.data.envi_files import data_file
from fruitlib.pear import reflectance

report.start_page()
pears = open_data(data or "simulated-pear", budget, seed, cubes=True)
report.banner(pears)
if real:
    report.say(f"one scan of a maize kernel. {PUBLIC['maize'].credit}.", "Public:", "banner public")

# %% [markdown]
# ## The method, and five claims
#
# The authors scanned 80 pears, six at a time, before a 5 mm squeeze and on the two days after it.
# They corrected each scan with a white and a dark reference, and reduced its 224 bands to a few by
# principal component analysis (PCA). Three components, stacked like red, green and blue, went to
# three classifiers: a support vector machine (SVM), k nearest neighbours (k-NN) and the network
# ResNet50. Each of these steps has a chapter here. In the claims, PC4 is the fourth component.

# %% tags=["hide-input"]
report.table({name: {"claim": claim["says"]} for name, claim in read_claims("pear").items()})

# %% [markdown]
# The paper's scans are not public, and we found no other labelled scans of bruised fruit. **Every
# verdict in this part rests on simulation.** Our pears absorb light where real ones do, and a
# bruise first scatters less light and then browns. How fast it does so is our own estimate. Our
# scans are also smaller: 216×112 pixels, against the paper's 1198×512. And our copy of the paper
# has its text but no figures or tables.
#
# ## A header, and a file of bare numbers
#
# The camera sees one line of the tray at a time, and spreads each of its pixels into a *spectrum*:
# its brightness in every band. As the tray moves, the lines pile up into a *cube* with three axes:
# lines, samples (places along the line) and bands. The usual file format, ENVI, keeps the numbers
# in one file, and says what they mean in another, the *header*.

# %%
row = damaged(pears).iloc[0]
header = Path(row.path)
print(header.read_text(errors="replace")[:240], "...")

# %% [markdown]
# Data type 12 is an unsigned 16-bit integer, and byte order 0 puts its low byte first. The
# *interleave* says in which order the three axes are laid out in the file.

# %% tags=["hide-input"]
line, sample, band = np.indices((2, 4, 3))
ORDERS = {
    "BIL: line, band, sample": (0, 2, 1),
    "BIP: line, sample, band": (0, 1, 2),
    "BSQ: band, line, sample": (2, 0, 1),
}
_, axes = plt.subplots(3, 1, figsize=(8, 2.3))
for ax, (name, order) in zip(axes, ORDERS.items(), strict=True):
    for place, (a, b, c) in enumerate(
        zip(*(x.transpose(order).ravel() for x in (line, sample, band)), strict=True)
    ):
        ax.bar(place, 1, 0.94, color=["#9fd0f0", "#f5c9a0", "#a5dcc8"][c])
        ax.text(place, 0.5, f"{a},{b}", ha="center", va="center", size=8)
    ax.set_title(name, loc="left")
    ax.set_axis_off()
report.show(
    "A cube of two lines, four samples and three bands, in the three interleaves.",
    "Each box is one number in the file. Its colour is the band, and its text the line and "
    "sample. A line-scan camera writes BIL, because it finishes one line before it sees the next.",
)

# %% [markdown]
# So reading a cube is one reshape and one transpose. With the wrong interleave the reshape still
# succeeds, and gives nonsense without any error.

# %%
keys = envi.read_envi_header(header)
shape = np.array([int(keys[axis]) for axis in ("lines", "samples", "bands")])
kind = "<>"[int(keys.get("byte order", 0))] + envi.envi_to_dtype[keys["data type"]]
numbers = np.fromfile(
    data_file(header), kind, shape.prod(), offset=int(keys.get("header offset", 0))
)


def read_as(interleave: str) -> np.ndarray:
    order = {"bil": [0, 2, 1], "bip": [0, 1, 2], "bsq": [2, 0, 1]}[interleave.lower()]
    return numbers.reshape(shape[order]).transpose(np.argsort(order))


mistaken = "BIL" if keys["interleave"].lower() == "bsq" else "BSQ"
right, wrong = read_as(keys["interleave"]), read_as(mistaken)

# %% [markdown]
# `read_cube` follows the header, refuses what it cannot be sure of, and reads from disk only the
# part that you index. That matters for real scans, which run to gigabytes.

# %%
cube = read_cube(header)
assert np.array_equal(cube.data, right, equal_nan=True)
wavelengths = np.arange(shape[2]) if cube.wavelengths is None else cube.wavelengths


def band_at(nm: float) -> int:
    return np.abs(wavelengths - nm).argmin()


# %% [markdown]
# ## A cube is a stack of images
#
# A band is named by its wavelength in nanometres (nm). Blue is near 450 nm, green near 550 and red
# near 650. Beyond about 750 lies the infrared, which we cannot see. The numbers that the sensor
# reports are *counts*.

# %% tags=["hide-input"]
SHOWN = np.percentile(wavelengths, [10, 30, 50, 70, 90]) if data else [480, 550, 675, 800, 970]
images = [cube.data[..., band_at(nm)] for nm in SHOWN]
images = [image.clip(max=np.percentile(image, 98.5)) for image in images]  # cap the glints
report.pictures(
    [*images, wrong[..., shape[2] * 4 // 9]],
    [*(f"{nm:.0f} nm" for nm in SHOWN), f"read as {mistaken}"],
)
report.show(
    "Five bands of a scan, each stretched from black to white, and a misread band.",
    "Each simulated pear has two glints, which mirror the lamps. The bruise is a faint patch near "
    "them.",
)

# %% [markdown]
# Now leaf through the stack yourself. The slider shows some forty bands, with the tray turned on
# its side.


# %%
def band_image(nm: int) -> tuple[np.ndarray, str]:
    image = np.rot90(cube.data[..., band_at(nm)])
    black, white = np.percentile(image, [0, 98.5])
    levels = np.interp(image, [black, white], [0, 255]).astype(np.uint8)
    return levels, f"Band {band_at(nm)}: black is {black:,.0f} counts, and white {white:,.0f}"


# %% tags=["hide-input"]
stops = np.unique(wavelengths[:: 1 + shape[2] // 40].round().astype(int))
slider(
    band_image,
    {"wavelength (nm)": stops},
    [stops[len(stops) // 6]],
    "The same tray, band by band.",
    "Our bruises are darkest in the blue, and all but vanish beyond 750 nm. Near 400 nm there is "
    "so little light that the sensor's own stripes show.",
    side=560,
)

# %% [markdown]
# ## A cube is also a grid of spectra
#
# Take the median spectrum of one bruise, and that of the sound skin around it. The raw counts
# mostly show the lamp and the sensor. The [next chapter](02_correction.ipynb) divides those out to
# give *reflectance*, the share of the light that the pear sends back.

# %%
kinds = outline_kinds([row.annotation])
bruise = ndimage.label(draw_outlines(row.annotation, kinds, cube.shape))[0] == 1
if not kinds:  # without an outline, take a patch in the middle
    bruise[tuple(slice(max(n // 2 - 2, 0), n // 2 + 2) for n in shape[:2])] = True
around = ndimage.binary_dilation(bruise, iterations=5) & ~ndimage.binary_dilation(
    bruise, iterations=2
)
values = {
    "raw counts": cube.data,
    "reflectance": reflectance(cube, row.white or None, row.dark or None),
}

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 2, figsize=(8, 2.9))
for ax, (name, spectra) in zip(axes, values.items(), strict=True):
    for label, mask in {"around it": around, kinds[0] if kinds else "the middle": bruise}.items():
        ax.plot(wavelengths, np.ma.median(np.ma.masked_invalid(spectra[mask]), 0), label=label)
    ax.set(xlabel="wavelength (nm)", ylabel=name, ylim=(0, None))
dips = [("carotenoids", 485, 0.05), ("chlorophyll", 675, 0.22), ("water", 965, 0.38)]
for name, nm, height in [] if data else dips:
    axes[1].text(nm, height, name, ha="center")
axes[0].legend()
report.show(
    "The spectrum of a patch, and of what lies around it.",
    "The dips are where pigments and water absorb. Our bruise has no dip of its own: it is a "
    "little darker everywhere, and loses the largest share in the blue.",
)

# %% [markdown] tags=["real-only"]
# ## A real scan
#
# This maize kernel was scanned by another camera, with 580 bands. Its header gives no byte order,
# though ENVI's documentation requires one. Such gaps are common, and `read_cube` then takes the
# order of nearly every present-day computer.

# %% tags=["hide-input", "real-only"]
if real:
    maize = read_cube(fetch("maize") / "img")
    _, (left, right) = plt.subplots(1, 2, figsize=(8, 2.7), width_ratios=[2, 3])
    left.imshow(maize.data[..., 290])
    left.set(xlabel="sample", ylabel="line", title=f"{maize.wavelengths[290]:.0f} nm")
    for number, (name, (y, x)) in enumerate({"kernel": (15, 21), "background": (2, 2)}.items()):
        left.plot(x, y, "o", color=f"C{number}")
        right.plot(maize.wavelengths, maize.data[y, x], linewidth=0.8, label=name)
    right.set(xlabel="wavelength (nm)", ylabel="raw counts")
    right.legend()
    report.show("One band and two raw spectra of a real scan.", f"Data: {PUBLIC['maize'].credit}.")

# %% [markdown]
# ## Recap
#
# - A cube has lines, samples and bands. The header says how they lie in the file.
# - Fix a band and you have an image; fix a pixel and you have a spectrum.
# - Raw counts say more about the lamp than about the fruit.
