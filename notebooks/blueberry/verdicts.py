# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Verdicts on the blueberry paper
#
# This page reads what the earlier chapters and the trials measured. Its checks were fixed before
# the trials ran, with knowledge of shorter runs on the same data.
#
# The photos are real blueberries, but not the authors', and we worked from a summary of the paper.
#
# **Aims:** go from an interval to a verdict; know what a small test set can settle. **Time:** 10
# minutes.

# %% tags=["parameters", "hide-input"]
results = ""  # the results of a build; empty: judge the recorded full edition

# %% tags=["hide-input"]
from fruitbook import Evidence, estimate, section_cards, show_cards, show_figures
from fruitlib import report

report.start_page()
evidence = Evidence("blueberry", results)
evidence.banner("public photos of blueberries, and simulated bushes.", "public")
real, simulated = evidence.pages["experiment_blueberry"], evidence.pages["experiment"]

# %% [markdown]
# ## The verdicts
#
# Each claim has *checks*: differences that are positive if the paper is right. Each check is judged
# by its 95% interval, in brackets, and the claim by its checks. [The
# scoreboard](../across/scoreboard.ipynb) has the rule. Here n counts groups of photos.

# %%
show_cards(evidence)

# %% tags=["remove-cell"]
report.record(endings=section_cards(evidence))  # for the chapters that measured them

# %% [markdown]
# (blueberry-scores)=
# ## YOLO-BLBE against the better way
#
# No verdict rests on this comparison. Here YOLO-BLBE learns from the natural photos alone, for half
# as many steps as in the trials.

# %% tags=["hide-input"]
pages = {"real photos": real, "simulated bushes": simulated}
scores = {}
for data, page in pages.items():
    own = {name: estimate(score) for name, score in page["map50"].items() if name != "gain"}
    scores[data] = {name: own[name] for name in sorted(own, key=own.get, reverse=True)}
report.dots(scores, "test mAP50").set_xlim(0, 1)
minutes = {name: own["seconds"] / 60 for name, own in real["training"].items()}
report.show(
    "The experiment's methods, on real and simulated photos, with one seed.",
    f"On the real photos, the better way scores {estimate(real['map50']['better']):.2f} after "
    f"{minutes['better']:.1f} minutes "
    f"of training, and YOLO-BLBE {estimate(real['map50']['paper']):.2f} after "
    f"{minutes['paper']:.1f}. The paired difference "
    f"is {estimate(real['map50']['gain']):.2f}. Training shared two cores with other notebooks.",
)

# %% [markdown]
# ## Every figure of the paper
#
# The paper's test set {cite:p}`wang2024blbe` holds synthetic images, and may hold altered copies of
# its training photos. Ours holds neither, and some of its berries have no box. The paper's other
# numbers describe its data: 1,452 images, split 70:15:15. We have 503 photos, split 69:14:17.

# %% tags=["hide-input"]
show_figures(evidence)

# %% [markdown]
# ## Readings and obstacles
#
# These verdicts rest on {ref}`our readings of the paper <blueberry-readings>`, and are limited by
# {ref}`the obstacles that we met <blueberry-obstacles>`. The
# [scoreboard](../across/scoreboard.ipynb) sets them beside those on the other papers.
#
# ## Recap
#
# - An enhancement should be judged by what a detector does with it, on photos that were prepared
#   without their labels.
# - With few groups of test photos, only large differences between models can be seen.
