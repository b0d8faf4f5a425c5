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
# This page computes nothing new. It reads what the earlier chapters measured, and applies rules
# that were fixed before the run.
#
# **Aims:** go from an interval to a verdict; tell what real data showed from what only simulation
# could. **Time:** 10 minutes.

# %% tags=["parameters", "hide-input"]
results = ""  # the results of a build; empty: judge the recorded full edition

# %% tags=["hide-input"]
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from fruitlib import report
from fruitlib.files import read_json
from fruitlib.report import Estimate

report.start_page()
claims = report.read_claims("walnut")
this_run = read_json(Path(results)) if results else None
fresh = bool(this_run) and this_run["edition"] == "full"
full = this_run if fresh else report.recorded("walnut")


def gather(run: dict, what: str) -> list[dict]:
    return [item for page in run["pages"].values() for item in page.get(what, [])]


def estimate(found: dict) -> Estimate:
    return Estimate(found["value"], found["low"], found["high"])


effects = gather(full, "effects")
report.say(
    "simulated walnuts, with public hazelnuts and chestnuts as stand-ins. "
    + (
        f"Measured in this build, with seed {full['seed']}."
        if fresh
        else f"Recorded on {full['date']} at commit {full['commit']}, with seed {full['seed']}, "
        f"on {full['machine']}."
    ),
    "The full edition's results:" if fresh else "Recorded results of the full edition:",
    "banner public",
)

# %% [markdown]
# ## The rule
#
# Each claim has *checks*: differences that are positive if the paper is right. On one data set, a
# claim **holds** if the interval of every check lies above zero. It **does not hold** if the
# interval of any check lies below zero. Otherwise it is **inconclusive**. A simulator can only say
# **seen** or **not seen**. A score or time from the authors' own nuts or machine is **not
# comparable**.

# %%
verdicts = report.judge(claims, effects)

# %% tags=["hide-input"]
rows = [
    (f"{name}. {claims[name]['says']}", data, verdict)
    for name, by_data in verdicts.items()
    for data, verdict in by_data.items()
]
report.table(pd.DataFrame(rows, columns=["claim", "data", "verdict"]).set_index(["claim", "data"]))

# %% [markdown]
# In words:
#
# - **W1.** Sharpening does sharpen the edges, but it adds more noise than edge.
# - **W2.** On white, Y is a close second to the plain mean of red, green and blue. On a dark
#   background, colour beats both.
# - **W3.** Given a smoothed histogram, T1 works on dark defects, and best on cracks, as the paper
#   says. It is blind to the chestnuts' pale ones.
# - **W4.** Shape alone discards much. Grey level and size tell our simulated defects apart better.
# - **W5.** The paper's score ignores false alarms, so the rule that raises most of them wins.
#
# "Does not hold" on chestnuts means that the claim does not carry over to chestnuts. It does not
# mean that the authors saw something other than they said on their walnuts.
#
# ## The evidence
#
# A claim can fail on one check and pass the others, so read them one by one.

# %% tags=["hide-input"]
order = [(name, check) for name, claim in claims.items() for check in claim.get("checks", [])]
rows = {}
for found in sorted(effects, key=lambda found: order.index((found["claim"], found["check"]))):
    check = f"{found['claim']}. {claims[found['claim']]['checks'][found['check']]}"
    rows[check, found["data"]] = {"nuts": found["n"], "difference": f"{estimate(found):+.2f}"}
if this_run and not fresh:
    for row in rows.values():
        row["this quick run"] = ""
    for found in gather(this_run, "effects"):
        check = f"{found['claim']}. {claims[found['claim']]['checks'][found['check']]}"
        rows[check, found["data"]]["this quick run"] = f"{estimate(found):+.2f}"
report.table(rows)

# %% [markdown]
# The paper's own figures {cite:p}`liu2015walnut` stand beside ours below. Ours come from simulated
# nuts and another machine, so neither column confirms or refutes the other.

# %% tags=["hide-input"]
rows = {}
for found in sorted(gather(full, "figures"), key=lambda found: found["claim"]):
    figure = claims[found["claim"]]["figures"][found["figure"]]
    rows[f"{found['claim']}. {figure['what']}"] = {
        "the paper": figure["paper"],
        "ours": found["ours"],
    }
report.table(rows)

# %% [markdown]
# ## The paper's method against the better way

# %% tags=["hide-input"]
experiments = {
    p["data"]["name"]: p for name, p in full["pages"].items() if name.startswith("experiment")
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
        size = "{photos} photos of {fruit} nuts".format(**experiments[name]["test"])
        rows[f"{label}: {name}, {size}"] = {
            "baseline": scores.get("baseline") or scores["the whole nut"]["value"],
            **{method: estimate(scores[method]) for method in ("paper", "better", "gain")},
        }
report.show(
    "Grading photos (left) and drawing defects (right), in grouped cross-validation.",
    "The table adds the baselines and the paired gains. Chestnuts are graded as crack or "
    "other defect.",
)
report.table(rows, ".3f")

# %% [markdown]
# We designed the better way on two thirds of each public set's fruit, which may flatter these
# scores. Every third group, in the order of their names, was kept out of that tuning.


# %% tags=["hide-input"]
def kept_out(name: str) -> tuple[pd.DataFrame, report.Bootstrap]:
    photos = pd.DataFrame(experiments[name]["photos"])
    photos = photos[photos.group.isin(np.unique(photos.group)[2::3])]
    return photos, report.Bootstrap(photos.group)


photos, boot = kept_out("hazelnut")
report.quote(
    hazelnut=report.balanced_accuracy(boot, photos.label, photos.better), hazelnuts=len(photos)
)
photos, boot = kept_out("chestnut")
report.quote(chestnut=Estimate.of(boot.mean(photos["better dice"])), chestnuts=len(photos))

# %% tags=["remove-cell"]
report.record(verdicts=verdicts)

# %% [markdown]
# On those alone, its balanced accuracy is {glue:text}`hazelnut` on {glue:text}`hazelnuts` hazelnut
# photos, and its Dice score is {glue:text}`chestnut` on {glue:text}`chestnuts` chestnut photos.
#
# ## Obstacles
#
# - The authors' photos are not public, and we found no labelled walnuts. The stand-ins are smooth
#   nuts, and have too few outlined regions to test W4 and W5.
# - Our copy of the paper has no figures, tables or equations. Some of what we list as missing, such
#   as P1 and P2, may stand in them.
# - The public sets do not say which photos show the same nut. Their groups are model-labelled, and
#   a repeat that was missed would flatter both methods.
# - The paper's 0.265 mm per pixel is exactly 96 dots per inch, a default of image files. We take it
#   for that, and give sizes as shares of the nut.
#
# ## Recap
#
# - A verdict needs a rule, an interval and the name of its data.
# - What the camera and the features can see sets the limit. No classifier recovers a defect that
#   the threshold has missed.
