# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Finding defects from sound fruit alone
#
# DINOv2, a pretrained network, describes each patch of a photo. The model keeps some patches of
# sound fruit, and scores a new photo by its patches that are least like any of those.

# %% tags=["parameters"]
data = "simulated-cherry"  # photos of sound fruit, with any defects only in a test split
budget = "quick"  # quick or full
seed = 0
sound = ""  # the class without defects, if it is not called good, sound, ok or the like
model_folder = ""  # where to save the trained method; empty: nowhere

# %% tags=["hide-input"]
from dataclasses import replace

import numpy as np

import fruitlib
from fruitlib import report
from fruitlib.cherry import AnomalyDetector, needs
from fruitlib.cherry import report as anomalies
from fruitlib.data.dataset import only_sound
from fruitlib.data.splits import held_out
from fruitlib.evaluation import score_model

report.start_page()

# %% [markdown]
# ## The photos

# %% tags=["banner"]
dataset = fruitlib.data.load(data, budget, seed)
report.banner(dataset)

# %%
sound = only_sound(dataset, sound) or sound
table = dataset.table.assign(label=dataset.table.label.replace("", sound))
samples = needs.samples(replace(dataset, table=table))
results = report.overview(samples)

# %% [markdown]
# ## Training
#
# Each sound photo is also scored against the other fruit alone. That sets the limit above which a
# photo counts as a defect. Any test photos of defects change neither the memory nor that limit.

# %%
model, table = AnomalyDetector({"quick": 168, "full": 224}[budget], sound=sound), samples.table
is_sound = table.label == fruitlib.data.sound_class(samples.classes, sound)
tested = np.flatnonzero((table.split == held_out(table)) | ~is_sound)
given = np.setdiff1d(table.index, tested[is_sound[tested]])
model.set_params(random_state=seed).fit(*samples.take(given)[:2], table.group[given])
if model_folder:
    model.save(model_folder)

# %% [markdown] tags=["answer"]
# ## The result
#
# The *AUROC* is the chance that a defective photo scores above a sound one. Brackets hold 95%
# intervals, found by resampling whole fruit.

# %%
if len(tested):
    samples = samples.only(tested)
    results |= anomalies.answer(comparison := score_model(model, samples))
    results |= report.decisions(comparison) | anomalies.against_masks(model, samples)
else:
    results |= anomalies.untested(model, samples)

# %% [markdown]
# ## What it finds unusual
#
# These photos score highest. If a photo that is labelled sound shows a defect, take it out and run
# again.

# %%
anomalies.heat_maps(model, samples, np.argsort(-model.predict_proba(samples.X)[:, 0])[:8])

# %% [markdown]
# ## Grading new photos
#
# ```
# fruitlib predict DIR PHOTOS --out grades.csv --draw pictures
# ```
#
# gives each fruit a `defect_score` to rank it by, and draws its heat map. Take the photos with the
# same camera, light and background.

# %% tags=["remove-cell"]
report.record(**results, budget=budget, seed=seed)
