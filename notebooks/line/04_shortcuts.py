# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Shortcuts
#
# A grader learns whatever tells the classes apart in its photos. If the bad fruit was photographed
# on another cloth, the cloth will do. The test photos share that *shortcut*, so the score is
# superb, until the grader meets a line.
#
# **Aims:** plant a shortcut, and see it fool an honest test; detect it without looking at the
# fruit; take a grader to the line as one file. **Time:** 20 minutes.

# %% tags=["parameters"]
data = ""  # your own labelled photos: a folder or an index table; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # use the public photos in place of simulated ones

# %% tags=["hide-input"]
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime

import fruitlib
from fruitbook.reader import open_data
from fruitlib import report
from fruitlib.data import grouped_folds
from fruitlib.data.images import read_shrunk
from fruitlib.data.shortcuts import corners, given_away, shortcuts
from fruitlib.foreground import foreground

report.start_page()
dataset = open_data(data or ("hazelnut" if real else "simulated-cherry"), budget, seed)
report.banner(dataset)
size = {"quick": 56, "full": 224}[budget]
photos = dataset.table.drop_duplicates("group")[:100]
images = [read_shrunk(photo, 240) for photo in photos.photo]

# %% [markdown]
# ## A perfect score for nothing
#
# Deal the fruit two labels at random, so that there is nothing to learn. Then lay one class on a
# slightly bluer background.


# %%
def bluer(image: np.ndarray) -> np.ndarray:
    beside = foreground(image)[0][..., None] == 0
    return (image + beside * np.array([-10, 0, 20])).clip(0, 255).astype(np.uint8)


labels = np.random.default_rng(seed).permutation(np.resize(["A", "B"], len(images)))
planted = [
    bluer(image) if label == "B" else image for image, label in zip(images, labels, strict=True)
]
swapped = [
    bluer(image) if label == "A" else image for image, label in zip(images, labels, strict=True)
]

# %% tags=["hide-input"]
report.gallery(planted[:4], list(labels[:4]), credit=dataset.credit)

# %% [markdown]
# Train the better way, and test it on unseen fruit twice: as photographed, and with the backgrounds
# swapped.

# %%
model, decided = fruitlib.cherry.Classifier(size, cv=3, random_state=seed), {}
for train, test in grouped_folds(labels, photos.group, 2, seed):
    model.fit([planted[row] for row in train], labels[train])
    for name, shown in {"as photographed": planted, "backgrounds swapped": swapped}.items():
        decided.setdefault(name, labels.copy())[test] = model.predict([shown[row] for row in test])

# %% tags=["hide-input", "recorded"]
boot = report.Bootstrap(photos.group, seed=seed)
scores = {name: report.balanced_accuracy(boot, labels, said) for name, said in decided.items()}
report.table({name: {f"balanced accuracy, {boot.n} fruit": s} for name, s in scores.items()})

# %% [markdown]
# Guessing scores 0.5. The split was honest, and no split could have helped: the shortcut is on both
# sides of it.
#
# ## Ask what should not know
#
# So try to predict the class from things that must not tell it. Take only a photo's four corners,
# and cross-validate a small forest on their colour.

# %% tags=["remove-input"]
report.source(given_away)

# %% tags=["recorded"]
picked = {}
for name, shown in {"the photos as they were": images, "with the planted cloth": planted}.items():
    backgrounds = np.array([corners(image)[:4] for image in shown])
    picked[name] = given_away(backgrounds, labels, photos.group.to_numpy())
report.table({name: {"classes given away": ", ".join(c) or "none"} for name, c in picked.items()})
report.record(scores=scores, picked=picked)

# %% [markdown]
# `fruitlib check` and `run` do this with the background, the photo's size, the camera and the day,
# and name any shortcut before the score. Here is what they say of this page's photos, with their
# true labels.

# %% tags=["recorded"]
report.say(" ".join(shortcuts(dataset)) or "No shortcut was found.")

# %% [markdown]
# Silence proves little: a shortcut may also be the variety, the focus, or a hand that holds only
# the rotten fruit. The cure is in the photography. Mix the classes over cloths, cameras and days,
# and then `fruitlib evaluate` the model on a day that it has never seen.
#
# ## One file for the line
#
# A line's computer seldom has Python's libraries. A saved better way holds one ONNX file that does
# everything from the resizing to the probabilities, and any ONNX Runtime can run it.

# %%
with TemporaryDirectory() as folder:
    model.save(folder)
    session = onnxruntime.InferenceSession(Path(folder, "better.onnx"))
classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
(scores,) = session.run(["scores"], {"image": planted[0][None]})
assert np.allclose(scores, model.predict_proba(planted[:1]), atol=1e-3)
assert classes == ["A", "B"]

# %% [markdown]
# The file grades one fruit a photo. The [gate and the parting of fruit](02_belt.ipynb) stay in
# `fruitlib predict`. [Speed](../speed.md) has the times.
#
# ## Recap
#
# - A test cannot reveal what it shares with the training photos.
# - Try to predict the class from what should not tell. Success is the alarm.
# - Prove a grader on another day's fruit before it goes on a line.
