# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Verdicts on the walnut paper
#
# This page reads what the earlier chapters measured. Its checks were fixed before the recorded run,
# with knowledge of earlier runs on the same data.
#
# No real walnut was tested. "Not supported" on chestnuts does not mean that the authors saw
# something other than they said on their walnuts.
#
# **Aims:** go from an interval to a verdict; tell what real data showed from what only simulation
# could. **Time:** 10 minutes.

# %% tags=["parameters", "hide-input"]
results = ""  # the results of a build; empty: judge the recorded full edition

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from fruitbook import Evidence, estimate, quote, section_cards, show_cards, show_figures
from fruitlib import report
from fruitlib.report import Estimate

report.start_page()
evidence = Evidence("walnut", results)
evidence.banner("simulated walnuts, with public hazelnuts and chestnuts as stand-ins.", "public")

# %% [markdown]
# ## The verdicts
#
# Each claim has *checks*: differences that are positive if the paper is right. Each check is judged
# by its 95% interval, in brackets, and the claim by its checks. [The
# scoreboard](../across/scoreboard.ipynb) has the rule. Here n counts nuts.

# %%
show_cards(evidence)

# %% tags=["remove-cell"]
report.record(endings=section_cards(evidence))  # for the chapters that measured them

# %% [markdown]
# ## The paper's method against the better way

# %% tags=["hide-input"]
experiments = {
    p["data"]["name"]: p for name, p in evidence.pages.items() if name.startswith("experiment")
}
_, axes = plt.subplots(1, 2, figsize=(8, 2.3))
rows = {}
for ax, (key, label) in zip(
    axes, {"balanced_accuracy": "balanced accuracy", "dice": "mean Dice score"}.items(), strict=True
):
    tried = {name: page[key] for name, page in experiments.items() if page[key]}
    report.dots(
        {m: {name: estimate(s[m]) for name, s in tried.items()} for m in ("paper", "better")},
        label,
        ax,
    )
    ax.set_xlim(0, 1.02)
    for name, scores in tried.items():
        size = f"{scores['photos']} photos" if key == "dice" else experiments[name]["test"]["size"]
        rows[f"{label}: {name}, {size}"] = {
            "baseline": scores.get("baseline") or scores["the whole nut"]["value"],
            **{method: estimate(scores[method]) for method in ("paper", "better", "gain")},
        }
report.show(
    "Grading photos (left) and drawing defects (right), in grouped cross-validation.",
    "The table adds the baselines and the paired gains. Chestnuts are graded as crack or other "
    "defect.",
)
report.table(rows, ".3f")

# %% [markdown]
# We designed the better way on two thirds of each public set's fruit, which may flatter these
# scores. Every third nut, in the order of their names, was kept out of that tuning, although one
# step was added after we had seen a first score on all the chestnuts.


# %% tags=["hide-input"]
def kept_out(name: str) -> tuple[pd.DataFrame, report.Bootstrap]:
    photos = pd.DataFrame(experiments[name]["photos"])
    photos = photos[photos.group.isin(np.unique(photos.group)[2::3])]
    return photos, report.Bootstrap(photos.group)


photos, boot = kept_out("hazelnut")
quote(hazelnut=report.balanced_accuracy(boot, photos.label, photos.better), hazelnuts=len(photos))
photos, boot = kept_out("chestnut")
quote(graded=report.balanced_accuracy(boot, photos.label, photos.better))
quote(chestnut=Estimate.of(boot.mean(photos["better dice"])), chestnuts=len(photos))

# %% [markdown]
# On the {glue:text}`hazelnuts` hazelnut photos that were kept out, the better way's balanced
# accuracy is {glue:text}`hazelnut`. On the {glue:text}`chestnuts` chestnut photos it is
# {glue:text}`graded`, and the Dice score is {glue:text}`chestnut`.
#
# ## Every figure of the paper
#
# Ours come from simulated nuts and another machine, so they neither confirm nor refute the paper's
# {cite:p}`liu2015walnut`.

# %% tags=["hide-input"]
show_figures(evidence)

# %% [markdown]
# ## Readings and obstacles
#
# These verdicts rest on {ref}`our readings of the paper <walnut-readings>`, and are limited by
# {ref}`the obstacles that we met <walnut-obstacles>`. The
# [scoreboard](../across/scoreboard.ipynb) sets them beside those on the other papers.
#
# ## Recap
#
# - A verdict needs a rule, an interval and the name of its data.
# - What the camera and the features can see sets the limit. No classifier recovers a defect that
#   the threshold has missed.
