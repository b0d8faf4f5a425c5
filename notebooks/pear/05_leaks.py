# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What the paper's design gives away
#
# A test score is honest only if the test images are new in every way but the one that matters. The
# paper's design lets three other things bear on the answer: a flipped copy, the same pear on
# another day, and the day itself. We measure each.
#
# **Aims:** compare three ways to split one data set; build a control that *must* score at chance,
# and see what it means when it does not. **Time:** 20 minutes.

# %% tags=["parameters"]
data = ""  # your own labelled ENVI scans: a folder or an index table; empty: the book's
budget = "quick"  # quick or full
seed = 0

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict

from fruitbook import quote
from fruitbook.pear import paper
from fruitbook.reader import open_data
from fruitlib import report
from fruitlib.data import grouped_folds
from fruitlib.pear.bruise import whole_spectrum
from fruitlib.pear.crops import gather
from fruitlib.pear.inspector import describe
from fruitlib.pear.stack import Stack, with_flips
from fruitlib.pretrained import resnet
from fruitlib.simulate.pear import STAGES, trays

report.start_page()
folds, size, controls = {"quick": (3, 64, 18), "full": (10, 128, 60)}[budget]
backbone = resnet.backbone(size)
pears = open_data(data or "simulated-pear", budget, seed, cubes=True)
report.banner(pears)
MODELS = {"svm": "SVM", "knn": "k-NN", "resnet": "ResNet50, frozen"}

# %% tags=["hide-input", "recorded"]
quote(folds=folds, size=size, controls=controls)

# %% [markdown]
# ## Flip first, split later
#
# The paper flips its images to get 160 a class, and *then* splits them 9:1 at random
# {cite:p}`wangpear`. So nine test images in ten have their own mirror image in the training set.

# %%
pilot, lot, CLASSES = paper.pilot_and_lot(pears, seed)
stack = Stack.fit(pilot.fruit, pilot.table.label.to_numpy())
images, count = with_flips(describe(stack, lot.fruit), seed), len(lot.fruit)
y, tray = np.tile(lot.table.label.map(CLASSES.index), 2), np.tile(lot.table.group, 2)
pear = np.tile(lot.table.group + lot.table.place.astype(str), 2)

# %% tags=["hide-input"]
rows = np.flatnonzero(pear == pear[0])[:8]
report.pictures(images[rows], [CLASSES[y[row]] + ", flipped" * int(row >= count) for row in rows])
report.show("The images of one pear.", "A random split deals them out to both sides.")

# %% [markdown]
# Split the same images in three ways, by changing only what is kept together: a whole tray, an
# image and its flip, or nothing. In the last two, one pear can lie on both sides of the split. Each
# way has {glue:text}`folds` folds, and ten folds match the paper's 9:1. The network is frozen, and
# its images are {glue:text}`size` pixels a side.

# %%
kept_together = {
    "split by tray": tray,
    "pears cross the split": np.tile(np.arange(count), 2),
    "pears and flips cross, as in the paper": np.arange(2 * count),
}
rows, boot, accuracy = paper.inputs(images, backbone), report.Bootstrap(pear), {}
for name, groups in kept_together.items():
    decided = paper.cross_validate(rows, y, groups, grouped_folds(y, groups, folds, seed), seed)
    accuracy[name] = {MODELS[model]: boot.mean(labels == y) for model, labels in decided.items()}


# %% tags=["hide-input", "recorded"]
def plot(estimates: dict) -> None:
    ax = report.dots(estimates, "accuracy")
    ax.axvline(1 / len(CLASSES), color="grey")
    ax.set_xlim(0, 1.02)


plot({s: {m: report.Estimate.of(d) for m, d in by.items()} for s, by in accuracy.items()})
report.show("Accuracy under three splits.", "The grey line is chance.")
honest, *careless = accuracy
added = {
    m: {s: report.Estimate.of(accuracy[s][m] - accuracy[honest][m]) for s in careless}
    for m in accuracy[honest]
}
report.say("What each split adds to the score of the split by tray:")
report.table(added, "+.2f")

# %% [markdown]
# Two leaks pull in opposite directions. The same pear on another day has a *different* label, so a
# model that recognises the pear is misled: that is the first column. A mirror image has the *same*
# label, so recognising it can help: compare the second column with the first. A careless split can
# therefore lower a score as well as raise it. Either way, it measures something other than how the
# model will do on new pears.
#
# ## A control with no bruise at all
#
# Every sound scan was made on the first day, every 24 h scan on the second, and every 48 h scan on
# the third. Class and day are the same thing. So suppose that the lamp is ageing badly. It dims by
# about 3% a day in the deep red, and by more in the blue. Suppose too that the references are not
# renewed. (The paper does not say how often they were.) We scan {glue:text}`controls` simulated
# pears on three such days, and **never bruise them**.

# %%
CLASSES = list(STAGES)  # from here on, every pear is simulated
pilot = gather(*trays(18, seed + 1000)) if data else pilot
DRIFTS = {"steady lamp": 0, "drifting lamp": 0.03}
lots = {name: gather(*trays(controls, seed, contrast=0, drift=d)) for name, d in DRIFTS.items()}
spectra = {name: np.array([whole_spectrum(one) for one in lot.fruit]) for name, lot in lots.items()}

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 2, sharey=True, figsize=(8, 2.6))
for ax, (name, lot) in zip(axes, lots.items(), strict=True):
    for number, day in enumerate(CLASSES):
        change = spectra[name][lot.table.label == day] - spectra[name][lot.table.label == "sound"]
        ax.plot(lot.bands.centres, 100 * np.expm1(change.mean(axis=0)), label=f"day {number + 1}")
    ax.set(title=name, xlabel="wavelength (nm)")
axes[0].set_ylabel("change in reflectance (%)")
axes[0].legend()
report.show(
    "The same sound pears on three days.",
    "Correction with old references turns the lamp's drift into a change in the fruit.",
)

# %% [markdown]
# Now ask for the "bruise's age", with an honest split by tray. Beside the paper's three models we
# try a simpler rival: a linear classifier on the fruit's whole spectrum. We also try the feature
# images without centring each pear on itself, which is another fair reading of the paper.

# %%
control = {}
for name, lot in lots.items():
    y, tray = lot.table.label.map(CLASSES.index).to_numpy(), lot.table.group.to_numpy()
    splits, decided = grouped_folds(y, tray, min(folds, 5), seed), {}
    for centred in (True, False):
        stack = Stack.fit(pilot.fruit, pilot.table.label.to_numpy(), own_centre=centred)
        found = paper.cross_validate(
            paper.inputs(describe(stack, lot.fruit), backbone), y, tray, splits, seed
        )
        decided |= {
            MODELS[m] + ", not centred" * (not centred): labels for m, labels in found.items()
        }
    linear = LinearDiscriminantAnalysis("lsqr", shrinkage=1e-4)
    decided["whole spectrum"] = cross_val_predict(linear, spectra[name], y, cv=splits)
    boot = report.Bootstrap(lot.table.group + lot.table.place.astype(str))
    control[name] = {m: report.balanced_accuracy(boot, y, labels) for m, labels in decided.items()}

# %% tags=["hide-input", "recorded"]
plot(control)
report.show(
    "Grading the age of bruises that do not exist.",
    "An interval wholly to the right of the grey line means that the model has learnt the day.",
)
drifting = control["drifting lamp"]
quote(spectrum=drifting["whole spectrum"], network=drifting[MODELS["resnet"]])
report.record(split_adds=added, drift_alone=drifting)

# %% [markdown]
# Under the drifting lamp, the whole spectrum scores {glue:text}`spectrum` on pears that were never
# bruised. No split can catch this, because the test pears were scanned on the same three days. The
# frozen network scores {glue:text}`network`, even with each pear centred on itself. Centring
# subtracts, but the lamp multiplies, so the drift survives in how the colours change from the
# pear's middle to its rim.
#
# The real cure is in the laboratory. Bruise the pears on different days, so that each day's scans
# hold every class, and renew the references often.
#
# ## Recap
#
# - Split by fruit first, and make copies afterwards.
# - If class and day coincide, anything that changes by the day can give the answer.
# - Run the experiment once with the effect removed. It should fail.
