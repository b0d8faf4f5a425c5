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
# The model grades labelled fruit, and learns nothing from it.

# %% tags=["parameters"]
model = ""  # the folder that `fruitlib run` or an estimator's `save` wrote
method = ""  # one of its methods; empty: the best on validation data
data = ""  # a built-in set, a folder or an index table

# %%
import fruitlib
from fruitlib import report
from fruitlib.evaluation import score_model
from fruitlib.studies import STUDIES

report.start_page()
estimator = fruitlib.load_model(model, method)
study = STUDIES[estimator.study]
dataset = fruitlib.data.load(data, cubes=study.cubes)
report.banner(dataset)

# %%
dataset, results = report.unseen(estimator, dataset)
samples = study.module("needs").samples(dataset, estimator)
comparison = score_model(estimator, samples.spelt_as(estimator.classes_))

# %% [markdown]
# ## The result
#
# *Balanced accuracy* is the mean, over the classes, of the share of fruit graded correctly.
# Brackets hold 95% intervals, found by resampling whole fruit.

# %%
answer = report.answer(comparison)
results |= answer | {"summary": f"{answer['summary']} {results['summary']}".strip()}

# %% [markdown]
# ## Passing and rejecting
#
# A line must pass or reject each fruit, and one mistake can be traded for the other.

# %%
results |= report.decisions(comparison)

# %% [markdown]
# ## Where the model goes wrong
#
# Each row is a true class, and counts the grades that it was given. Below is the fruit on which the
# model was least sure of the true class.

# %%
results |= report.confusion(comparison)
report.mistakes(comparison)

# %% [markdown]
# ## Labels that look wrong
#
# A label is doubted where the model makes it more likely wrong than right.

# %%
results |= report.doubtful_labels(comparison)

# %% [markdown]
# ## The data

# %%
results |= report.overview(comparison.samples)
report.record(**results)
