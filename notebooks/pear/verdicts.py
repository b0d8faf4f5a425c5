# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Verdicts on the pear paper
#
# This page reads what the earlier chapters measured, and applies rules that were fixed before the
# run. **All of it rests on simulation**, so a claim can be *seen* or *not seen*, but neither
# confirmed nor refuted for real pears.
#
# **Aims:** go from an interval to a verdict; know how far a simulator can take you. **Time:** 10
# minutes.

# %% tags=["parameters", "hide-input"]
results = ""  # the results of a build; empty: judge the recorded full edition

# %% tags=["hide-input"]
from fruitbook import Evidence, estimate, judge
from fruitlib import report

report.start_page()
evidence = Evidence("pear", results)
evidence.banner("simulated pears.", "simulated")

# %% [markdown]
# ## The verdicts
#
# Each claim has *checks*: differences that are positive if the paper is right. A claim is **seen**
# if the interval of every check lies above zero, and **not seen** if that of any check lies below.
# Otherwise it is **inconclusive**. A score on the authors' own pears is **not comparable**.

# %%
verdicts = judge(evidence.claims, evidence.gather("effects"))
evidence.show_verdicts(verdicts)

# %% [markdown]
# In words, for the full edition:
#
# - **P1.** Easily met, and it says little: one component does it alone.
# - **P2.** The bruise does show among PC4 to PC6, which is all that the paper says outright. Our
#   rule also asks that it show better there than elsewhere, and on each pear's own basis that
#   stays open. On a shared basis, PC5 and PC6 are among the clearest.
# - **P3.** ResNet50 wins by a wide margin. The claim fails only on second place, which goes to the
#   SVM.
# - **P4.** ResNet50 seldom calls a bruised pear sound, and the others often do. But not all three
#   recognise every sound pear.
# - **P5.** The SVM and k-NN fit their training images far better than new ones, though for k-NN
#   that is largely built in.
#
# ## The evidence
#
# A claim can fail on one check and pass the others; n counts pears.

# %% tags=["hide-input"]
evidence.show_checks()

# %% [markdown]
# The paper's accuracies {cite:p}`wangpear` stand beside ours below. Ours follow from a bruise
# contrast that we chose, so the gap between the columns means nothing.

# %% tags=["hide-input"]
evidence.show_figures()

# %% [markdown]
# ## The paper's models against the better way

# %% tags=["hide-input"]
experiment = evidence.pages["experiment"]
scores = experiment["balanced_accuracy"]
ranked = sorted(experiment["validation"], key=lambda name: -scores[name]["value"])
ax = report.dots({"": {name: estimate(scores[name]) for name in ranked}}, "balanced accuracy")
ax.axvline(scores["baseline"], color="grey")
ax.set_xlim(0.2, 1)
report.show(
    "The experiment's six methods, on every pear at each of its three stages.",
    "The network here is frozen and sees 128 pixels; the table above has it fine-tuned at 224. "
    f"As tested here, the better way leads it by {estimate(scores['gain']):.2f}. The "
    "grey line is chance.",
)
report.record(verdicts=verdicts)

# %% [markdown]
# ## Readings and obstacles
#
# These verdicts rest on {ref}`our readings of the paper <pear-readings>`, and are limited by
# {ref}`the obstacles that we met <pear-obstacles>`. The
# [scoreboard](../across/scoreboard.ipynb) sets them beside those on the other papers.
#
# ## Recap
#
# - A simulator can show that a design *could* mislead, as with the drifting lamp. It cannot show
#   that it did.
# - Claims about which component or which model is best depend on the data. Test them on yours.
