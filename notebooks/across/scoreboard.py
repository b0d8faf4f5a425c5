# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The scoreboard
#
# Every claim of the papers, with what we measured and the verdict that follows. Nothing here
# is typed in: the page applies the rules in `book/claims.yml` to the results. Beside it stand
# [the readings that we had to choose, and the obstacles that we met](../readings.md).

# %% tags=["parameters", "remove-cell"]
results = ""  # a build's folder of results; empty: use the recorded full edition

# %% tags=["remove-input"]
from collections import Counter
from html import escape

import matplotlib.pyplot as plt
from IPython.display import HTML, display

from fruitbook import all_evidence, joint_banner, show_cards, show_rules
from fruitbook.cards import LOOKS
from fruitlib import report

report.start_page()
studies = all_evidence(results)
joint_banner(studies, "public stand-ins and simulated specimens, never the authors' own fruit.")

# %% [markdown]
# ## At a glance

# %% tags=["remove-input"]
figure, ax = plt.subplots(figsize=(8, 0.8 + 0.45 * len(studies)))
drawn, tally = {}, Counter()
for row, evidence in enumerate(studies.values()):
    for column, (name, verdict) in enumerate(evidence.verdicts.items()):
        colour, marker = LOOKS[verdict.overall]
        style = {"color": report.COLOURS[colour], "markersize": 10, "markeredgewidth": 1.5}
        (drawn[verdict.overall],) = ax.plot(column, row, marker, **style)
        ax.text(column + 0.2, row, name, va="center")
        tally[verdict.overall] += 1
ax.set(xticks=[], yticks=range(len(studies)), yticklabels=[name.capitalize() for name in studies])
ax.set(xlim=(-0.4, ax.get_xlim()[1] + 0.4), ylim=(len(studies) - 0.5, -0.5), facecolor="0.96")
ax.tick_params(length=0)
ax.spines[:].set_visible(False)
shown = [verdict for verdict in LOOKS if verdict in drawn]
figure.legend([drawn[verdict] for verdict in shown], shown, loc="outside upper center", ncols=4)
report.show(
    f"The verdicts on the {tally.total()} claims.",
    "; ".join(f"{verdict}: {tally[verdict]}" for verdict in shown) + ".",
)

# %% [markdown]
# ## The rule
#
# A claim has *checks*: differences that are positive if the paper is right, and that ask no more
# than it states. Each check gets a verdict from its 95% intervals, and the claim one from all of
# its checks. We wrote the checks with knowledge of shorter runs on the same data, and fixed them
# before the trials ran.

# %% tags=["remove-input"]
show_rules()

# %% [markdown]
# The paper gets its best case: its whole pipeline and its stated budget, with any setting that it
# omits tuned on validation data. Even so, "not supported" means only that our reading of a method,
# on our data, did not do what the paper says. The authors may have seen just that on theirs.
#
# Below, each check has its difference, with the 95% interval in brackets. That covers the luck of
# the test fruit and, where a card names seeds, the luck of training. n counts the fruit, or for
# blueberries the groups of photos. Each of our numbers links to the section that measures it.

# %% tags=["remove-cell"]
shown_studies = set()


def board(study: str) -> None:
    shown_studies.add(study)
    show_cards(studies[study], figures=True)


# %% [markdown]
# ## Walnut defects
#
# The claims of {cite:t}`liu2015walnut`.
# See also [the part's verdicts](../walnut/verdicts.ipynb),
# {ref}`our readings <walnut-readings>` and {ref}`the obstacles <walnut-obstacles>`.

# %% tags=["remove-input"]
board("walnut")

# %% [markdown]
# ## Cherry defects
#
# The claims of {cite:t}`peicherry`.
# See also [the part's verdicts](../cherry/verdicts.ipynb),
# {ref}`our readings <cherry-readings>` and {ref}`the obstacles <cherry-obstacles>`.

# %% tags=["remove-input"]
board("cherry")

# %% [markdown]
# ## Blueberry maturity
#
# The claims of {cite:t}`wang2024blbe`.
# See also [the part's verdicts](../blueberry/verdicts.ipynb),
# {ref}`our readings <blueberry-readings>` and {ref}`the obstacles <blueberry-obstacles>`.

# %% tags=["remove-input"]
board("blueberry")

# %% [markdown]
# ## Pear bruises
#
# The claims of {cite:t}`wangpear`.
# See also [the part's verdicts](../pear/verdicts.ipynb),
# {ref}`our readings <pear-readings>` and {ref}`the obstacles <pear-obstacles>`.

# %% tags=["remove-input"]
board("pear")

# %% tags=["remove-input"]
for study in studies:
    if study not in shown_studies:  # it has no section above
        display(HTML(f"<h2>{escape(study.capitalize())}</h2>"))
        board(study)
