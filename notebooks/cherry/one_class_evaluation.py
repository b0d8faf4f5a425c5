# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Evaluation of a saved model
#
# The model learnt from sound fruit alone. Here every other class counts as a defect.

# %% tags=["parameters"]
model = ""  # the folder that `fruitlib run` or an estimator's `save` wrote
method = ""  # it has only one
data = ""  # a built-in set, a folder or an index table

# %%
import fruitlib
from fruitlib import report
from fruitlib.cherry import needs
from fruitlib.cherry import report as anomalies
from fruitlib.evaluation import score_model

report.start_page()
estimator, dataset = fruitlib.load_model(model, method), fruitlib.data.load(data)
report.banner(dataset)

# %%
dataset, results = report.unseen(estimator, dataset)
samples = needs.samples(dataset).spelt_as(estimator.classes_)
if (
    sound := fruitlib.data.sound_class(samples.classes)
) and estimator.sound_ not in samples.classes:
    samples = samples.relabelled({sound: estimator.sound_})
comparison = score_model(estimator, samples)

# %% [markdown]
# ## The result
#
# The *AUROC* is the chance that a defective photo scores above a sound one. Brackets hold 95%
# intervals, found by resampling whole fruit.

# %%
answer = anomalies.answer(comparison)
results |= answer | {"summary": f"{answer['summary']} {results['summary']}".strip()}
results |= report.decisions(comparison) | anomalies.against_masks(estimator, samples)

# %% [markdown]
# ## What it finds most unusual

# %%
anomalies.heat_maps(estimator, samples, comparison.scores("better").defect.nlargest(8).index)

# %% [markdown]
# ## The data

# %%
results |= report.overview(samples)
report.record(**results)
