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
# This page reads what the earlier chapters and the trials measured. Its checks were fixed before
# the trials ran, with knowledge of shorter runs on the same data.
#
# **All of it rests on simulation**, so it can neither confirm nor refute a claim for real pears.
#
# **Aims:** go from an interval to a verdict; know how far a simulator can take you. **Time:** 10
# minutes.

# %% tags=["parameters", "hide-input"]
results = ""  # the results of a build; empty: judge the recorded full edition

# %% tags=["hide-input"]
from fruitbook import Evidence, estimate, section_cards, show_cards, show_figures
from fruitlib import report

report.start_page()
evidence = Evidence("pear", results)
evidence.banner("simulated pears.", "simulated")

# %% [markdown]
# ## The verdicts
#
# Each claim has *checks*: differences that are positive if the paper is right. Each check is judged
# by its 95% interval, in brackets, and the claim by its checks. [The
# scoreboard](../across/scoreboard.ipynb) has the rule. Here n counts pears.

# %%
show_cards(evidence)

# %% tags=["remove-cell"]
report.record(endings=section_cards(evidence))  # for the chapters that measured them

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
    "The network here is frozen and sees 128 pixels; the trials have it fine-tuned at 224. "
    f"As tested here, the better way leads it by {estimate(scores['gain']):.2f}. The "
    "grey line is chance.",
)

# %% [markdown]
# ## Every figure of the paper
#
# Our scores follow from a bruise contrast that we chose, so the gap to the paper's
# {cite:p}`wangpear` means nothing. Like the paper, we have 80 pears, 224 bands, and 160 images a
# class. Its training accuracies are in a table that our copy lacks.

# %% tags=["hide-input"]
show_figures(evidence)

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
