# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Which method for which job
#
# A method costs three things: labels to learn from, time to train, and time for each fruit. This
# chapter sets those beside the scores of the four experiments. The jobs differ, so compare methods
# within a panel, and never across panels.
#
# **Aims:** pick a study for a job; judge how many labels it needs; check that it keeps up with a
# belt. **Time:** 15 minutes.

# %% tags=["parameters", "hide-input"]
results = ""  # a build's folder of results; empty: use the recorded full edition

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, NullFormatter

from fruitbook import all_evidence, estimate, joint_banner
from fruitlib import report

report.start_page()
studies = all_evidence(results)
joint_banner(studies, "public hazelnuts, plums and blueberries, and simulated pears.")
jobs = {
    "real hazelnuts, 2 classes": studies["walnut"].pages["experiment_hazelnut"],
    "real plums, 6 classes": studies["cherry"].pages["experiment_plum"],
    "real blueberries, boxes": studies["blueberry"].pages["experiment_blueberry"],
    "simulated pears, 3 classes": studies["pear"].pages["experiment"],
}
nuts, plums, berries, pears = jobs.values()


def measure(page: dict) -> str:
    return "mAP50" if "map50" in page else "balanced accuracy"


def score(page: dict, method: str) -> report.Estimate:
    return estimate(page.get("map50", page.get("balanced_accuracy"))[method])


# %% [markdown]
# ## Start from the job
#
# | You need | Study | You must label | The better way |
# |---|---|---|---|
# | A grade, on any background | `cherry` | A class for each photo | Borrows a frozen network |
# | Any defect, from sound fruit | `cherry` | Nothing | Remembers sound patches |
# | A fast grade, on a plain background | `walnut` | A class for each photo | Measures marks |
# | The defect's place | `walnut` | An outline for each defect | Trees judge each pixel |
# | A count, among leaves | `blueberry` | A box for each fruit | Trains a borrowed network further |
# | Damage under the skin | `pear` | A class for each scan | Compares pixels with their own fruit |
#
# A class is the cheapest label, and an outline the dearest. If a person cannot see the defect in
# your photos, change the light or the camera before you change the method.
#
# ## How many labels
#
# Each experiment trained again on a part of its fruit, and tested on the same fruit as before. The
# result is a *learning curve*.

# %% tags=["hide-input"]
STYLES = {"better": "oC0", "paper": "sC1", "fast": "DC2"}
figure, axes = plt.subplots(2, 2, figsize=(8, 4.8))
for ax, (job, page) in zip(axes.flat, jobs.items(), strict=True):
    for method, points in page["learning"].items():
        curve, (marker, *colour) = pd.DataFrame(points), STYLES.get(method, "^C3")
        line = {"color": "".join(colour), "label": method}
        ax.plot(curve["count"], curve.value, marker=marker, markersize=4, **line)
        ax.fill_between(curve["count"], curve.low, curve.high, color=line["color"], alpha=0.12)
    unit = "fruit" if page is pears else "photos"
    ax.set(title=job, xlabel=f"labelled {unit}", ylabel=measure(page))
    ax.set(xlim=(0, None), ylim=(0, 1.03))
    ax.legend(loc="lower right")


def last_doubling(page: dict) -> float:
    *_, half, whole = page["learning"].get("better") or next(iter(page["learning"].values()))
    return whole["value"] - half["value"]


report.show(
    "Test scores against the number of labels, with 95% intervals.",
    "The last doubling of the labels changes our method's score by "
    + "; ".join(
        f"{last_doubling(page):+.2f} on the {job.split(',')[0]}" for job, page in jobs.items()
    )
    + ". Each point is one random choice of fruit, so small steps mean little.",
)

# %% [markdown]
# A curve that is flat and high needs no more labels for training, though the *test* may still need
# [more fruit](leakage.ipynb) to narrow its interval. A curve that is flat and low needs something
# else: clearer classes, better light, or another method. Only a rising curve repays more photos.
#
# ## Time to train, and time for a fruit

# %% tags=["hide-input"]
figure, axes = plt.subplots(
    4, 3, figsize=(8, 5), sharex="col", sharey="row", height_ratios=[2, 3, 2, 6]
)
for row, (job, page) in zip(axes, jobs.items(), strict=True):
    methods = sorted(page["cost"], key=lambda method: -score(page, method).value)
    report.dots({"": {method: score(page, method) for method in methods}}, "", row[0])
    row[0].set_title(job, loc="left", weight="bold")
    for ax, cost in zip(row[1:], ("seconds to train", "milliseconds a file"), strict=True):
        ax.semilogx([page["cost"][method][cost] for method in methods], range(len(methods)), "sC1")
        ax.xaxis.set(
            major_formatter="{x:g}", major_locator=LogLocator(), minor_formatter=NullFormatter()
        )
        ax.grid(axis="x", alpha=0.25)
labels = ("test score", "seconds to train", "milliseconds a photo or scan")
for ax, label in zip(axes[-1], labels, strict=True):
    ax.set_xlabel(label)
slower = np.divide(*(plums["cost"][method]["milliseconds a file"] for method in ("better", "fast")))
report.show(
    "Each method's score, and its two costs on scales of ten.",
    f"On the plums, “better” scores {score(plums, 'better').value:.2f} and “fast” "
    f"{score(plums, 'fast').value:.2f}, but the first takes {slower:.0f} times as long for a "
    "photo. "
    "The times are rough: they were taken in notebooks that shared two cores. A scan holds six "
    "pears.",
)

# %% [markdown]
# Training is paid for once, and every method here trains in minutes. The time for a fruit is paid
# for all season. A belt that carries 5 fruit a second, with 3 views of each, leaves 67 ms for a
# view. `fruitlib predict` runs the networks faster than a notebook does, so take the times from
# [Speed](../speed.md#commands) or, better, from your own machine.
#
# ## Recap
#
# - The job picks the study, and the labels that you can afford narrow the choice.
# - Draw a learning curve before you take more photos. `fruitlib run` draws one; for a detector,
#   add `-p learning_curve true`.
# - Take the fastest method whose interval is good enough, not the one with the highest score.
