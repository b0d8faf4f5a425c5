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
# This page reads what the earlier chapters measured, and applies rules that were fixed before the
# run. No real cherry was tested: plums stand in where a claim can be tried on other fruit.
#
# **Aims:** go from an interval to a verdict; tell a claim that can be tested from a score that
# cannot. **Time:** 10 minutes.

# %% tags=["parameters", "hide-input"]
results = ""  # the results of a build; empty: judge the recorded full edition

# %% tags=["hide-input"]

from fruitbook import Evidence, estimate, judge
from fruitlib import report

report.start_page()
evidence = Evidence("cherry", results)
evidence.banner("simulated cherries, and real plums as a public stand-in.", "public")

# %% [markdown]
# ## The verdicts
#
# A *check* is a difference that is positive if the paper is right. A claim **holds** if the
# interval of its check lies above zero, and **does not hold** if it lies below. Otherwise it is
# **inconclusive**. On simulated cherries, the first two become **seen** and **not seen**. A score
# on the authors' own cherries is **not comparable**.

# %%
verdicts = judge(evidence.claims, evidence.gather("effects"))
evidence.show_verdicts(verdicts)

# %% [markdown]
# In words:
#
# - **C1 to C3.** On simulated cherries, our reading of the network comes close to the paper's
#   scores. On real plums it is right about half of the time.
# - **C4.** Photos of 128 pixels score higher than those of 64, on both sets. These are short runs,
#   though, and augmenting blurs the smaller image more. With 3,000 steps, 64 pixels serve the
#   simulated cherries well.
# - **C5.** With augmentation, dropout does not measurably narrow the gap between training and test
#   scores. It costs little time.
# - **C6.** At 64 pixels the network barely leads hand-made features measured at 128, by less than
#   the luck of training. With 128 pixels for both, it leads clearly; the chart below shows this.
# - **C7.** Our machine is several times quicker, but reads much smaller files.
#
# ## The evidence
#
# In the table, n counts the fruit that took part; of the simulated ones, half were tested. Each
# control was trained with one seed.

# %% tags=["hide-input"]
evidence.show_checks()

# %% tags=["hide-input"]
controls = evidence.pages["03_training"]["controls"]
report.dots(
    {
        data: {name: estimate(score) for name, score in own.items()}
        for data, own in reversed(controls.items())
    },
    "balanced accuracy on new fruit",
)
report.show(
    "The controls behind C4 to C6.", "The plums had only the four runs that the claims need."
)

# %% [markdown]
# The paper's figures {cite:p}`peicherry` stand beside ours below. Ours come from simulated
# cherries whose difficulty we chose, so the gap between the scores means nothing.

# %% tags=["hide-input"]
evidence.show_figures()

# %% [markdown]
# ## What the paper's split could add
#
# The table gives the gain in balanced accuracy over a split by fruit, under the two other readings
# of the paper's test.

# %% tags=["hide-input"]
report.table(
    {
        data: {name: estimate(gain) for name, gain in own.items()}
        for data, own in evidence.pages["04_evaluation"]["leak"].items()
    },
    "+.2f",
)

# %% [markdown]
# ## The paper's network against the better way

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
report.record(verdicts=verdicts)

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
