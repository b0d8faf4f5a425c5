# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From a score to a decision
#
# The papers end at an accuracy. A sorting line cannot: for each fruit, it must open a gate or leave
# it shut. This part builds what lies between, for the graders of the book. First we turn scores
# into probabilities, and those into a promise.
#
# **Aims:** calibrate scores; trade missed defects against sound fruit rejected; set a threshold
# that keeps its promise on new fruit. **Time:** 30 minutes.

# %% tags=["parameters"]
data = ""  # your own labelled photos: a folder or an index table; empty: the book's
budget = "quick"  # quick or full
seed = 0
real = False  # use the public photos in place of simulated ones

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.model_selection import GroupShuffleSplit

from fruitbook import quote
from fruitbook.reader import open_data, require_labels
from fruitlib import report
from fruitlib.calibration import Calibration, fit_temperature, softmax
from fruitlib.cherry import Classifier
from fruitlib.data import evaluation_folds, sound_class
from fruitlib.errors import InputError

report.start_page()
size, cv, repeats = {"quick": (70, 2, 2), "full": (224, 5, 60)}[budget]
dataset = require_labels(open_data(data or ("plum" if real else "simulated-cherry"), budget, seed))
report.banner(dataset)
photos = dataset.table
y, classes = pd.factorize(photos.label, sort=True)
a_sound_class = sound_class(list(classes))
defective = (photos.label != a_sound_class).to_numpy()

# %% [markdown]
# ## Scores that mean what they say
#
# The grader is the cherry part's [better way](../cherry/experiment.ipynb). Its head gives each
# class a number near 1 or near 0, a *logit*. The *softmax* turns those into shares that add up to
# one, but nothing makes the shares true. Dividing the logits by a *temperature* first makes them
# surer or less sure, and never changes which class is first.
#
# The right temperature is the one under which the true classes are most likely. It must be fitted
# on fruit that the head had not seen, so `fit` takes it from its inner folds.

# %% tags=["remove-input"]
report.source(softmax, fit_temperature)

# %%
model = Classifier(size, cv=cv, random_state=seed)
probabilities = np.full((len(y), len(classes)), np.nan)
for train, test in evaluation_folds(photos, cv, seed):
    model.fit(photos.photo[train], photos.label[train], photos.group[train])
    probabilities[test] = model.predict_proba(photos.photo[test])
tested = np.isfinite(probabilities[:, 0])

# %% [markdown]
# To check, group the test photos by how sure the grader was, and count how often it was right. For
# comparison, undo the temperature.

# %% tags=["hide-input", "recorded"]
boot, right = report.Bootstrap(photos.group[tested]), (probabilities.argmax(axis=1) == y)[tested]
plain = softmax(np.log(probabilities[tested]) * model.temperature_)
_, ax = plt.subplots(figsize=(8, 3))
gaps = {}
for name, scores in {"calibrated": probabilities[tested], "without a temperature": plain}.items():
    sure = scores.max(axis=1)
    band = pd.qcut(sure, 5, labels=False, duplicates="drop")
    said = [sure[band == number].mean() for number in set(band)]
    value, low, high = np.transpose(
        [report.Estimate.of(boot.mean(right, band == n)) for n in set(band)]
    )
    (line,) = ax.plot(said, value, "os"[len(gaps)] + "-", markersize=4, label=name)
    ax.vlines(said, low, high, color=line.get_color(), linewidth=1)
    gaps[name] = np.abs(said - value).mean()
ax.axline((0, 0), slope=1, color="grey", linestyle=":")
ax.set(
    xlabel="score of the chosen class", ylabel="share that is right", xlim=(0, 1), ylim=(0, 1.02)
)
ax.legend()
report.show(
    f"Fifths of {tested.sum()} test photos, by score. On the dotted line, it is a probability.",
    f"The mean gap is {gaps['calibrated']:.2f} with the temperature, and "
    f"{gaps['without a temperature']:.2f} without.",
)

# %% [markdown]
# The probabilities hold for a mix of classes like that of the training photos. Where defects are
# rarer than that, more of the alarms will be false.
#
# ## Two mistakes, one threshold
#
# A fruit's *defect score* is 1 minus its probability of being sound. Reject every fruit above a
# threshold. A low one lets few defects through, and throws away much good fruit.

# %%
# %%needs a_sound_class
defect_score = 1 - probabilities[tested, classes.get_loc(a_sound_class)]
auroc = report.Estimate.of(boot.auroc(defective[tested], defect_score))

# %% tags=["hide-input", "recorded"]
# %%needs a_sound_class
report.plot_trade_off(defective[tested], defect_score)
report.show(
    "Every threshold is a point on this curve.",
    f"The chance that a defect scores above a sound fruit, the AUROC, is {auroc:.2f}. Guessing "
    "scores 0.5. No threshold changes it: only a better grader moves the curve toward the corner.",
)

# %% [markdown]
# ## A promise
#
# A buyer does not ask for a threshold, but for a share: "at most one defect in ten gets through."
# The plain answer is the score below which a tenth of the unseen defects fell. But those defects
# were a sample. Another would put that score elsewhere, and about half of the time it is too high.
#
# So leave a margin. If $k$ of $n$ defects lie below a threshold, *Clopper and Pearson's bound* is
# the highest true share that could give so few, more than one time in twenty. Take the highest
# threshold whose bound is within the promise.

# %% tags=["remove-input"]
report.source(Calibration.of, Calibration.threshold)

# %% [markdown]
# Does it work? Split the fruit at random again and again, train on 70%, set both thresholds from
# the inner folds, and count the misses in the other 30%.

# %%
# %%needs a_sound_class
trials = []
splitter = GroupShuffleSplit(repeats, test_size=0.3, random_state=seed)
for train, test in splitter.split(photos, groups=photos.group):
    model.fit(photos.photo[train], photos.label[train], photos.group[train])
    score = (
        1 - model.predict_proba(photos.photo[test])[:, list(model.classes_).index(a_sound_class)]
    )
    calibration = model.sorter_.calibration
    for miss in (0.05, 0.1, 0.2):
        thresholds = {"the plain share": np.quantile(calibration.defective, miss)}
        if miss >= calibration.ranks[0]:
            thresholds["with the margin"] = calibration.threshold(miss)
        for rule, threshold in thresholds.items():
            passed = score < threshold
            outcome = passed[defective[test]].mean(), 1 - passed[~defective[test]].mean()
            trials.append((f"at most {miss:.0%}", rule, outcome[0] > miss, *outcome))

# %% tags=["hide-input", "recorded"]
# %%needs a_sound_class
columns = ["promise", "rule", "splits that break it", "defects missed", "sound fruit rejected"]
promised = pd.DataFrame(trials, columns=columns).groupby(columns[:2], sort=False).mean()
promised = promised.loc[promised.index.unique("promise")]  # each promise's rules together
report.table(promised, ".0%")
quote(repeats=repeats)
broken = promised["splits that break it"]
report.record(gaps=gaps, auroc=auroc, broken={", ".join(key): broken[key] for key in broken.index})

# %% [markdown]
# These are means over {glue:text}`repeats` splits. The plain share breaks its promise far more
# often, and the margin is paid for in sound fruit. More labelled defects make it cheaper.
#
# With too few, no threshold will do. Even if all of ten defects are caught, a grader that misses a
# quarter would do that one time in twenty.

# %%
ten = Calibration.of(np.linspace(0.6, 1, 10), np.ones(10, bool), groups=np.arange(10))
try:
    ten.threshold(0.05)
except InputError as refusal:
    print(refusal)

# %% [markdown]
# `fruitlib predict --miss 0.1` sets this threshold for any trained grader, without training again.
#
# ## Recap
#
# - A temperature, fitted on unseen fruit, makes scores into probabilities.
# - Choose the point on the curve by what each mistake costs.
# - A promise about new fruit needs a margin, and enough defects to set it by.
