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
# This page reads what the earlier chapters and the ablation measured, and applies rules that were
# fixed before the run. The photos are real blueberries, but not the authors', and our detectors
# are narrower than theirs.
#
# **Aims:** go from an interval to a verdict; know what a small test set can settle. **Time:** 10
# minutes.

# %% tags=["parameters", "hide-input"]
results = ""  # the results of a build; empty: judge the recorded full edition

# %% tags=["hide-input"]
from fruitbook import Evidence, estimate, judge
from fruitlib import report

report.start_page()
evidence = Evidence("blueberry", results)
evidence.banner("public photos of blueberries, and simulated bushes.", "public")
real, simulated = evidence.pages["experiment_blueberry"], evidence.pages["experiment"]

# %% [markdown]
# ## The verdicts
#
# Each claim has *checks*: differences that are positive if the paper is right. A claim **holds**
# if the interval of every check lies above zero, and **does not hold** if that of any check lies
# below. Otherwise it is **inconclusive**. On simulated bushes the words are **seen** and **not
# seen**. A score on the authors' own photos is **not comparable**.

# %%
verdicts = judge(evidence.claims, evidence.gather("effects"))
evidence.show_verdicts(verdicts)

# %% [markdown]
# In words:
#
# - **B1.** As we read it, I-MSRCR mixes the maturities' colours more than it parts them, and
#   35/30/35 is a little worse than equal shares. Retinex on lightness alone, the other reading,
#   does raise the separation, though not a classifier's accuracy.
# - **B2.** Synthetic images do not help on natural photos, and lower the confidence a little. They
#   raise the score when they are also in the test set.
# - **B3.** YOLO-BLBE ends about level with YOLOv5s, and gets there more slowly. It is smaller, as
#   claimed.
# - **B5.** On the real photos, each of the four conditions costs our narrow YOLO-BLBE more than the
#   0.1 that we allow, in mAP50 or in recall.
# - **B4 and B6.** These depend on the authors' photos and machine, so we only set our figures
#   beside theirs.
#
# ## The evidence
#
# In the table, n counts groups of photos. The real photos have few, so their intervals are rough.

# %% tags=["hide-input"]
evidence.show_checks()

# %% [markdown]
# The paper's figures {cite:p}`wang2024blbe` stand beside ours below. Its test set holds synthetic
# images, and may hold altered copies of its training photos. Ours holds neither, and some of its
# berries have no box.

# %% tags=["hide-input"]
evidence.show_figures()

# %% [markdown]
# ## YOLO-BLBE against the better way

# %% tags=["hide-input"]
pages = {"real photos": real, "simulated bushes": simulated}
scores = {}
for data, page in pages.items():
    own = {name: estimate(score) for name, score in page["map50"].items() if name != "gain"}
    scores[data] = {name: own[name] for name in sorted(own, key=own.get, reverse=True)}
report.dots(scores, "test mAP50").set_xlim(0, 1)
minutes = {name: own["seconds"] / 60 for name, own in real["training"].items()}
report.show(
    "The experiment's methods, on real and simulated photos.",
    f"On the real photos, the better way scores {estimate(real['map50']['better']):.3f} after "
    f"{minutes['better']:.1f} minutes "
    f"of training, and YOLO-BLBE {estimate(real['map50']['paper']):.3f} after "
    f"{minutes['paper']:.1f}. The paired difference "
    f"is {estimate(real['map50']['gain']):+.3f}. Training shared two cores with other notebooks.",
)
report.record(verdicts=verdicts)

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
