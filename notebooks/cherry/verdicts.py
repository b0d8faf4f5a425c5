# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Verdicts on the cherry paper
#
# This page reads what the earlier chapters and the trials measured. Its checks were fixed before
# the trials ran, with knowledge of shorter runs on the same data.
#
# No real cherry was tested: plums stand in where a claim can be tried on other fruit.
#
# **Aims:** go from an interval to a verdict; tell a claim that can be tested from a score that
# cannot. **Time:** 10 minutes.

# %% tags=["parameters", "hide-input"]
results = ""  # the results of a build; empty: judge the recorded full edition

# %% tags=["hide-input"]

from fruitbook import Evidence, estimate, section_cards, show_cards, show_figures
from fruitlib import report

report.start_page()
evidence = Evidence("cherry", results)
evidence.banner("simulated cherries, and real plums as a public stand-in.", "public")

# %% [markdown]
# ## The verdicts
#
# Each claim has *checks*: differences that are positive if the paper is right. Each check is judged
# by its 95% interval, in brackets, and the claim by its checks. [The
# scoreboard](../across/scoreboard.ipynb) has the rule. Here n counts the tested fruit.

# %%
show_cards(evidence)

# %% tags=["remove-cell"]
report.record(endings=section_cards(evidence))  # for the chapters that measured them

# %% [markdown]
# ## The paper's network against the better way
#
# No verdict rests on this comparison. Here the paper's network has one seed, and 1,000 steps.

# %% tags=["hide-input"]
pages = {"simulated cherries": "experiment", "real plums": "experiment_plum"}
scores = {data: evidence.pages[page]["balanced_accuracy"] for data, page in pages.items()}
methods = ("better", "fast", "paper")
ax = report.dots(
    {data: {name: estimate(own[name]) for name in methods} for data, own in scores.items()},
    "balanced accuracy",
)
ax.axvline(1 / 6, color="grey")
ax.set_xlim(0.1, 1)
report.show(
    "The three methods in five grouped folds. The grey line is chance.",
    f"On the plums, the better way scores {estimate(scores['real plums']['better']):.3f}, and "
    "leads "
    f"the paper's network by {estimate(scores['real plums']['gain']):.2f}. It was designed while "
    "looking at these plums, so expect a little less on others.",
)

# %% [markdown]
# ## Every figure of the paper
#
# Ours come from simulated cherries whose difficulty we chose, so the gap to the paper's scores
# {cite:p}`peicherry` means nothing. Its other numbers are settings, which we share: six views,
# 64×64 pixels, a learning rate of 0.001, and 3,000 steps of 50, or 150,000 augmented images.

# %% tags=["hide-input"]
show_figures(evidence)

# %% [markdown]
# ## Readings and obstacles
#
# These verdicts rest on {ref}`our readings of the paper <cherry-readings>`, and are limited by
# {ref}`the obstacles that we met <cherry-obstacles>`. The
# [scoreboard](../across/scoreboard.ipynb) sets them beside those on the other papers.
#
# ## Recap
#
# - Four of the seven claims are scores or a speed, from photos and a machine that nobody else has.
#   They can be reported, but not checked.
# - The other three compare two ways of doing something, and can be tried on any fruit.
