# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Learning from sound fruit alone
#
# A packing house has sound fruit by the tonne, and hardly any photos of each defect. *Anomaly
# detection* needs only the first: it learns what sound looks like, and flags whatever does not.
#
# **Aims:** build a memory of sound patches; read a heat map; set a limit without a defect; see what
# labels would add. **Time:** 25 minutes.

# %% tags=["parameters"]
data = ""  # your own labelled photos: a folder or an index table; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # use the public photos in place of simulated ones

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
from sklearn.base import clone

from fruitbook.reader import open_data, require_labels
from fruitlib import report
from fruitlib.cherry import AnomalyDetector, Classifier, backbone, patches
from fruitlib.data import evaluation_folds, load, sound_class
from fruitlib.data.images import read_shrunk
from fruitlib.errors import InputError
from fruitlib.imaging import resize, with_heat

report.start_page()
size, folds = {"quick": (70, 2), "full": (224, 5)}[budget]
sets = [load("hazelnut"), load("plum")] if real and not data else []
sets = sets or [require_labels(open_data(data or "simulated-cherry", budget, seed))]
report.banner(*sets)
photos, credit = sets[0].table, sets[0].credit and f" Photos: {sets[0].credit}."
if not (sound := sound_class(sorted(set(photos.label)))):
    raise InputError("This chapter takes a class that is called sound, good, ok or the like.")

# %% [markdown]
# ## A memory of patches
#
# DINOv2 gives 384 features for each patch of 14×14 pixels. Keep the patches of some sound fruit,
# scaled to length 1. For each patch of a new photo, find the most similar one in that memory. One
# minus their *cosine* is the patch's distance from anything sound. This is the idea of PatchCore
# {cite:p}`roth2022patchcore`, with another network.

# %%
damaged = photos[photos.label != sound].iloc[1]
learnt = photos[(photos.label == sound) & (photos.group != damaged.group)][:20]
memory = patches.unit(np.vstack([backbone.read_tokens(photo, 224)[1:] for photo in learnt.photo]))
new = backbone.read_tokens(damaged.photo, 224)[1:]
distances = 1 - (patches.unit(new) @ memory.T).max(axis=1).reshape(16, 16)

# %% [markdown]
# A new background would stand out too. But the patches can find the fruit for us: the direction in
# which they differ most, their first *principal component*, nearly always runs from background to
# fruit. Patches beside the fruit then count for less.

# %%
weights = patches.on_fruit(new)
assert np.allclose(weights * distances.clip(0), patches.anomaly_map(new, memory), atol=1e-5)

# %% tags=["hide-input"]
photo, weighted = resize(read_shrunk(damaged.photo, 448), 224, 224), weights * distances
heat = resize((weighted - np.median(weighted)) / np.ptp(weighted) * 1.5, 224, 224)
report.pictures(
    [photo, distances, weights, with_heat(photo, heat)],
    ["a damaged fruit", "distance", "weight", "their product"],
)
report.show(
    "From patches to a heat map.",
    f"No defect was ever shown. Its score is the mean of the eight hottest patches.{credit}",
)

# %% [markdown]
# ## A limit without a defect
#
# Sound fruit also tells how high a sound fruit can score. Score each against a memory of the
# *other* fruit, and put the limit where one in twenty lies above it. That fixes the false alarms.
# How many defects it finds, only defects can tell.
#
# We test on folds: the model learns from the sound fruit of the others. Beside it runs the labelled
# better way, which also learns from their defects. An unripe plum has no defect, so those are left
# out.


# %%
def defect_scores(model: object, photos: object, only_sound: bool) -> np.ndarray:
    scores, sound = np.full(len(photos), np.nan), sound_class(sorted(set(photos.label)))
    for train, test in evaluation_folds(photos, folds, seed):
        rows = photos.iloc[train]
        rows = rows[rows.label == sound] if only_sound else rows
        fitted = clone(model).fit(rows.photo, rows.label, rows.group)
        scores[test] = (
            1 - fitted.predict_proba(photos.photo[test])[:, list(fitted.classes_).index(sound)]
        )
    return scores


# %%
tried = {}
for dataset in sets:
    rows = dataset.table[(dataset.table.label != "unripe") | bool(data)].reset_index(drop=True)
    tried[dataset.name] = rows.assign(
        defective=rows.label != sound_class(sorted(set(rows.label))),
        one_class=defect_scores(AnomalyDetector(size, random_state=seed), rows, only_sound=True),
        labelled=defect_scores(
            Classifier(size, cv=folds, random_state=seed), rows, only_sound=False
        ),
    ).dropna(subset="one_class")

# %% tags=["hide-input", "recorded"]
_, axes = plt.subplots(1, len(tried), figsize=(8, 2.6), squeeze=False)
for ax, (name, rows) in zip(axes[0], tried.items(), strict=True):
    for kind, own in {"sound": ~rows.defective, "defective": rows.defective}.items():
        ax.hist(
            rows.one_class[own], np.linspace(0, 1, 26), histtype="step", linewidth=1.5, label=kind
        )
    ax.axvline(0.5, color="grey", linestyle=":")
    ax.set(title=name, xlabel="defect score")
axes[0, 0].set_ylabel("test photos")
axes[0, 0].legend()
report.show(
    "The scores of unseen fruit.", "The dotted line is the limit, which sound fruit alone set."
)

# %% tags=["hide-input", "recorded"]
results = {}
for name, rows in tried.items():
    boot, flagged = report.Bootstrap(rows.group, seed=seed), rows.one_class > 0.5
    one_class, labelled = (boot.auroc(rows.defective, rows[m]) for m in ("one_class", "labelled"))
    draws = {
        "AUROC, sound fruit alone": one_class,
        "AUROC, with labelled defects": labelled,
        "what the labels add, paired": labelled - one_class,
        "defects found at the limit": boot.mean(flagged, rows.defective),
        "sound fruit rejected at it": boot.mean(flagged, ~rows.defective),
    }
    results[f"{name}, {boot.n} fruit"] = {k: report.Estimate.of(d) for k, d in draws.items()}
report.table({row: {name: own[row] for name, own in results.items()} for row in draws}, ".3f")
report.record(scores=dict(zip(tried, results.values(), strict=True)))

# %% [markdown]
# The method was designed while looking at half of each public set's fruit, so expect a little less
# on others.
#
# It works best where sound fruit is all alike, in one light. Where sound fruit varies, the limit
# rises, and many defects stay under it. It also flags what is merely new, such as another variety.
# So start a line with it, keep what it rejects, and label that: those are the photos from which a
# classifier learns most.
#
# `fruitlib run cherry` trains it whenever all the fruit to train on is sound.
#
# ## Recap
#
# - A defect is a patch that is far from every sound one.
# - Sound fruit can set the rate of false alarms, but says nothing of the misses.
# - It tells that something is wrong, and where, but not what.
