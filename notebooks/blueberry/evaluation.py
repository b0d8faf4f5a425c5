# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Evaluation of a saved detector
#
# The detector finds the fruit in boxed photos, and learns nothing from them. Every photo counts,
# whatever its split.

# %% tags=["parameters"]
model = ""  # the folder that `fruitlib run` or an estimator's `save` wrote
method = ""  # one of its methods; empty: the best on validation data
data = ""  # a built-in set, a folder with boxes or an index table

# %%
import pandas as pd

import fruitlib
from fruitlib import report
from fruitlib.blueberry import needs
from fruitlib.blueberry import report as detection
from fruitlib.blueberry.performance import Performance
from fruitlib.evaluation import score_model

report.start_page()
estimator = fruitlib.load_model(model, method)
dataset = fruitlib.data.load(data, boxes=True)
report.banner(dataset)

# %%
dataset, results = report.unseen(estimator, dataset)
samples = needs.samples(dataset, estimator)
test = Performance(score_model(estimator, samples))

# %% [markdown]
# ## The result
#
# *mAP50* runs from 0 to 1. It is 1 if every fruit gets a well-placed box of the right class, and
# those boxes score higher than all false ones. Brackets hold 95% intervals, found by resampling
# whole groups of photos.

# %%
answer = detection.answer(test)
results |= answer | {"summary": f"{answer['summary']} {results['summary']}".strip()}

# %% [markdown]
# ## Class by class
#
# A box is a *hit* if it has the right class, and overlaps a true box by at least half of the area
# that the two cover. *Precision* is the share of boxes that are hits, and *recall* the share of
# the fruit that is hit. A class's *average precision* (AP) is its mean precision over all levels
# of recall.

# %%
results |= detection.by_class(test)

# %% [markdown]
# ## Counting fruit
#
# The least score is the one that the detector was saved with. *F1* is twice the product of
# precision and recall over their sum, so it is high only if both are.

# %%
results |= detection.counting(test)

# %% [markdown]
# ## Under harder conditions
#
# We alter up to 60 test photos, and see how far mAP50 moves. The last row compares the recall of
# fruit whose box overlaps another's with that of the rest.

# %%
results |= detection.harder_conditions(test)
results |= detection.by_condition(test)

# %% [markdown]
# ## Where the detector goes wrong
#
# These photos have the most errors. Blue boxes are hits, pink ones are false, and yellow ones are
# fruit that was missed. Pink on yellow is usually a wrong class. A pink box alone on real fruit is
# a label that is missing.

# %%
detection.mistakes(test)

# %% [markdown]
# ## Labels that look wrong
#
# A label is doubted where the detector is confident of another class, or of a fruit that has
# no box. Boxes are in the photo's own pixels.

# %%
results |= detection.doubtful_labels(test)

# %% [markdown]
# ## The data

# %%
report.table(pd.DataFrame({"boxes": test.true_counts.sum(axis=0)}, test.classes))
for note in samples.notes:
    report.say(note)
about = {"name": dataset.name, "origin": dataset.origin, "classes": test.classes}
report.record(**results, data=about | {"notes": list(samples.notes)})
