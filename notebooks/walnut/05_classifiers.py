# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Fifteen classifiers
#
# The paper gives its nine features to two Bayes rules, four support vector machines (SVMs), and one
# neural network trained in nine ways. It finds that the RBF SVM and the network trained by Rprop
# lead. We build all fifteen and run the race again.
#
# **Aims:** know how the three sorts of classifier decide; read nine training rules; compare
# classifiers over repeated splits, and ask what a headline score leaves out. This tests W5 and W6.
# **Time:** 45 minutes.

# %% tags=["parameters"]
data = ""  # your own photos, with outlines; empty: the book's
budget = "quick"  # quick or full
seed = 0

# %% tags=["hide-input"]
import time
from itertools import cycle, islice

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from matplotlib.colors import ListedColormap
from scipy.optimize import check_grad
from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import StandardScaler

from fruitbook import effect, figure_beside, quote
from fruitbook.reader import open_data
from fruitbook.walnut.kinds import families
from fruitlib import report
from fruitlib.data import Dataset, halves
from fruitlib.simulate.walnut import specimens
from fruitlib.svm import KERNELS, OneAgainstRest
from fruitlib.walnut import NINE, classifiers, training_rules
from fruitlib.walnut.classifiers import GaussianBayes, Network
from fruitlib.walnut.tables import region_table, thin
from fruitlib.walnut.training_rules import RULES

report.start_page()
nuts, pilots, repeats = {"quick": (36, 18, 2), "full": (270, 270, 10)}[budget]
iterations = {"quick": 300, "full": 20_000}[budget]
walnuts = open_data(data) if data else specimens(nuts, seed)
report.banner(walnuts)
KINDS, FAMILIES, family_of = families(walnuts)
outlines, DEFECTS = bool(KINDS), range(1, len(FAMILIES))

# %% [markdown]
# The regions are those of the last chapter. As in the paper, there are eight classes (seven kinds
# of defect, and "other"), but the classifiers are scored on the families: calling a T-crack an
# I-crack is no error.


# %% tags=["recorded"]
# %%needs outlines
def regions(nuts: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    table = region_table(nuts, KINDS).query("not fragment")
    return np.arcsinh(table[list(NINE)].to_numpy()), table.kind.to_numpy(), table.group.to_numpy()


X, kind, nut = regions(walnuts)
if data:  # a third of the nuts are kept for the tuning, below
    kept = np.isin(nut, np.unique(nut)[::3])
    pilot_X, pilot_kind, pilot_nut = X[kept], kind[kept], nut[kept]
    X, kind, nut = X[~kept], kind[~kept], nut[~kept]
else:
    pilot_X, pilot_kind, pilot_nut = regions(specimens(pilots, seed + 1000))
quote(nuts=len(set(nut)), repeats=repeats)

# %% [markdown]
# ## Two Bayes rules
#
# Fit a *Gaussian*, a bell curve, to each class. Bayes' theorem then gives the probability of each
# class for a new region. The *minimum-error* rule takes the most probable class. The
# *minimum-risk* rule weighs each possible mistake by its cost, and takes the decision with the
# least expected cost.

# %% tags=["remove-input"]
report.source(GaussianBayes.predict_proba, GaussianBayes.predict)

# %% [markdown]
# The text gives no costs. In our reading, a wrong family costs 1 and passing a defect as "other"
# costs 5.


# %%
def risk(miss: float) -> np.ndarray:
    costs = (family_of[:, None] != family_of).astype(float)
    costs[1:, 0] = miss
    return costs


models = {"Bayes, minimum error": GaussianBayes(), "Bayes, minimum risk": GaussianBayes(risk(5))}

# %% [markdown]
# ## Four SVMs
#
# An SVM draws the boundary between two classes that leaves the widest *margin*, or gap to the
# nearest examples. Its *kernel* (no relation of a nut's or a filter's) says how the boundary may
# bend: not at all, as a quadratic, as a cubic ("polynomial"), or freely around the examples (the
# radial basis function, RBF). For eight classes the paper trains eight machines, each one class
# against the rest. We *standardise* the features to mean 0 and spread 1. The text gives neither C,
# the price of a training error, nor γ, which says how sharply the boundary may bend.

# %%
report.source(OneAgainstRest.fit)
models |= {f"SVM, {kernel}": OneAgainstRest(kernel) for kernel in KERNELS}

# %% [markdown]
# ## One network
#
# The network has 9 inputs and 4 outputs, with a *hidden layer* of 25 units between them. Each
# *unit* takes a weighted sum of the inputs, and bends it with an S-shaped curve, tanh. The paper
# does not say how four outputs stand for eight classes. In our reading there is one for each
# family, and one for "other".
#
# Training looks for the weights with the least squared error, or *loss*. Here the *gradient* says
# how the loss changes with each weight. *Back-propagation* finds it, by passing each output's miss
# back through the layers by the chain rule.

# %%
report.source(classifiers.forward, classifiers.loss_and_gradient)
codes = np.eye(len(FAMILIES))[family_of]
models |= {f"network, {rule}": Network(codes, rule, 300, seed=seed) for rule in RULES}

# %% [markdown]
# A wrong gradient often still trains, badly. So check it by nudging each weight in turn.

# %%
# %%needs outlines
weights = np.random.default_rng(seed).normal(0, 0.3, 10 * 25 + 26 * len(FAMILIES))
problem = (X[:50], codes[kind[:50]], 25)
assert (
    check_grad(
        lambda w: classifiers.loss_and_gradient(w, *problem)[0],
        lambda w: classifiers.loss_and_gradient(w, *problem)[1],
        weights,
    )
    < 1e-5
)

# %% tags=["hide-input"]
# %%needs outlines
rows = thin(kind, np.arange(len(kind)), 2, seed)[:600]
plane = StandardScaler().fit_transform(X[rows][:, [1, 5]])
grid = np.stack(np.meshgrid(*np.linspace(plane.min(0) - 0.2, plane.max(0) + 0.2, 110).T), axis=-1)
palette = ["#999999", *(f"C{n - 1}" for n in DEFECTS)]
_, axes = plt.subplots(2, 3, sharex=True, sharey=True, figsize=(8, 4.8))
shown = [
    "Bayes, minimum error",
    "Bayes, minimum risk",
    "network, Rprop",
    "SVM, linear",
    "SVM, quadratic",
    "SVM, RBF",
]
for ax, name in zip(axes.flat, shown, strict=True):
    decided = family_of[clone(models[name]).fit(plane, kind[rows]).predict(grid.reshape(-1, 2))]
    ax.pcolormesh(
        *grid.T,
        decided.reshape(grid.shape[:2]).T,
        cmap=ListedColormap(palette),
        clim=(0, len(DEFECTS)),
        alpha=0.25,
    )
    for n, marker in enumerate(islice(cycle(".^soD"), len(FAMILIES))):
        ax.plot(
            *plane[family_of[kind[rows]] == n].T,
            marker,
            color=palette[n],
            markersize=2.2,
            label=FAMILIES[n],
        )
    ax.set_title(name)
axes[1, 1].set_xlabel("dispersion (standard deviations)")
plt.gcf().supylabel("solidity (standard deviations)", size=9)
plt.gcf().legend(
    *ax.get_legend_handles_labels(), loc="outside upper center", ncols=4, markerscale=2.5
)
report.show(
    "How six of the classifiers divide the plane of two features.",
    "Minimum risk takes ground from “other”. The linear SVM can only draw straight borders.",
)

# %% [markdown]
# ## Nine ways downhill
#
# The nine training rules share that one loss and gradient, and differ only in the step that they
# take. The first four are *gradient descent*: they step against the gradient, by an amount that the
# *rate* sets. They do so with or without *momentum* (a memory of the last step) and an *adaptive
# rate* (one that grows while the loss falls).

# %% tags=["remove-input"]
report.source(training_rules.gradient_descent, training_rules.adaptive_rate)

# %% [markdown]
# Rprop {cite:p}`riedmiller1993rprop` ignores the gradient's size, which is tiny wherever a unit's
# output has flattened, and keeps a step size for each weight.

# %% tags=["remove-input"]
report.source(training_rules.rprop)

# %% [markdown]
# *Conjugate gradient* methods go to the lowest point along a line (a *line search*), and then
# choose a direction that does not undo that progress. Three of them differ in how much of the old
# direction they keep. (We read Powell–Beale as its restart test alone, without Beale's third term.)
# The fourth, *scaled* conjugate gradient {cite:p}`moller1993scaled`, estimates the curvature to
# save searching along each direction.

# %% tags=["remove-input"]
report.source(
    training_rules.fletcher_reeves, training_rules.polak_ribiere, training_rules.powell_beale
)

# %% tags=["hide-cell"]
report.source(training_rules.conjugate_gradient, training_rules.scaled_conjugate_gradient)

# %% [markdown]
# Before trusting them with a network, give them a problem whose answer we know: a narrow, tilted
# valley with its lowest point at (1, 1).

# %%
CURVATURE = np.array([[4.6, -3.9], [-3.9, 3.7]])


def valley(w: np.ndarray) -> tuple[float, np.ndarray]:
    return (w - 1) @ CURVATURE @ (w - 1) / 2, CURVATURE @ (w - 1)


origin = np.array([-1.5, -0.3])
paths = {
    name: np.array([origin, *(w for w, _ in islice(rule(valley, origin), 400))])
    for name, rule in RULES.items()
}
assert all(np.allclose(path[-1], 1, atol=1e-3) for path in paths.values())

# %% tags=["hide-input"]
_, axes = plt.subplots(3, 3, sharex=True, sharey=True, figsize=(8, 6))
axis = np.linspace(-1.8, 2, 60)
height = [[valley(np.array([a, b]))[0] for a in axis] for b in axis]
for ax, (name, path) in zip(axes.flat, paths.items(), strict=True):
    needed = 1 + np.flatnonzero(np.abs(path - 1).max(axis=1) > 0.01)[-1]
    ax.contour(axis, axis, height, [0.05, 0.3, 1, 3, 8], colors="0.85", linewidths=0.8)
    ax.plot(*path[: needed + 1].T, ".-", linewidth=0.8, markersize=3)
    ax.plot(1, 1, "*", color="C1")
    ax.set_title(f"{name}\n{needed} steps")
axes[2, 1].set_xlabel("first weight")
axes[1, 0].set_ylabel("second weight")
report.show(
    "Each rule's path down the valley, and the steps that it needs to stay within 0.01 of the "
    "star.",
    "Gradient descent zigzags, then creeps along the floor. With an exact line search, conjugate "
    "gradients would need two steps here; a cheap, inexact one costs a few more.",
)

# %% [markdown]
# ## Tuning all fifteen alike
#
# A race between guesses says little, so each classifier first gets the best of twelve settings.
# Six are its own: a Bayes rule's *ridge*, which widens its Gaussians; an SVM's C and γ; or the
# *iteration*, or step downhill, at which a network stops. Each of the six is tried on the training
# regions as they are, with two "other" for each defect, and with every class *balanced* to one
# size.


# %%
def training_rows(kind: np.ndarray, rows: np.ndarray, balanced: bool) -> np.ndarray:
    rows = np.random.default_rng(seed).permutation(thin(kind, rows, 2, seed))
    each = len(rows) // len(family_of)
    by_class = [np.resize(rows[kind[rows] == k], each) for k in np.unique(kind[rows])]
    return np.concatenate(by_class) if balanced else rows


STOPS = np.geomspace(20, iterations, 6).round().astype(int).tolist()
SETTINGS = {
    GaussianBayes: [{"ridge": ridge} for ridge in (0.003, 0.01, 0.03, 0.1, 0.3, 1)],
    OneAgainstRest: [{"C": C, "gamma": gamma} for C in (1, 10, 100) for gamma in (0.15, 0.6)],
    Network: [{"iterations": stop} for stop in STOPS],
}


def settings(model: BaseEstimator) -> list[dict]:
    if getattr(model, "kernel", "") == "linear":  # it has no γ, and its solver stalls at a large C
        return [{"C": C} for C in (0.01, 0.03, 0.1, 0.3, 1, 3)]
    return SETTINGS[type(model)]


# %% [markdown]
# The choice is made on other nuts, half to train and half to *validate*, so it owes
# nothing to the nuts of the race. The score is the balanced accuracy of the last chapter, which
# counts "other" too. By the recall of defects alone, a network that cries "defect" at everything
# would be chosen.

# %%
# %%needs outlines
((pilot_learn, pilot_check),) = halves(pilot_nut, 1, seed)


def validate(model: BaseEstimator, balanced: bool) -> list[float]:
    """The validation score with each of a classifier's own settings."""
    learn = training_rows(pilot_kind, pilot_learn, balanced)
    Z, truth = StandardScaler().fit(pilot_X[learn]).transform(pilot_X), family_of[pilot_kind]

    def score(fitted: BaseEstimator) -> float:
        decided = family_of[fitted.predict(Z[pilot_check])]
        right = pd.Series(decided == truth[pilot_check])
        return right.groupby(truth[pilot_check]).mean().mean()

    if not isinstance(model, Network):
        candidates = (clone(model).set_params(**setting) for setting in settings(model))
        return [score(candidate.fit(Z[learn], pilot_kind[learn])) for candidate in candidates]
    network = clone(model).set_params(iterations=iterations)  # one training passes every stop
    scores = [score(network) for n in network.staged_fit(Z[learn], pilot_kind[learn]) if n in STOPS]
    return scores + [score(network)] * (len(STOPS) - len(scores))  # a rule may converge early


# %%
# %%needs outlines
parallel = Parallel(-1 if budget == "full" else 1)
scores = parallel(delayed(validate)(m, balanced) for m in models.values() for balanced in (0, 1))
validation = dict(zip(models, np.reshape(scores, (len(models), 2, 6)), strict=True))
tuned = {}
for name, model in models.items():
    balanced, best = divmod(validation[name].argmax(), 6)
    tuned[name] = clone(model).set_params(**settings(model)[best]), bool(balanced)

# %% tags=["hide-input", "recorded"]
# %%needs outlines
_, axes = plt.subplots(3, 3, sharex=True, sharey=True, figsize=(8, 4.6))
for ax, rule in zip(axes.flat, RULES, strict=True):
    curves = validation[f"network, {rule}"]
    ax.semilogx(STOPS, curves[0], ".-", label="as they are")
    ax.semilogx(STOPS, curves[1], "s--", markersize=3, label="balanced")
    ax.set_title(rule)
axes[2, 1].set_xlabel("iterations")
plt.gcf().supylabel("balanced accuracy on validation nuts", size=9)
plt.gcf().legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=2)
report.show(
    f"Each training rule up to {iterations:,} iterations; the paper allows 20,000.",
    "More iterations fit the training regions more closely, which need not help on other nuts. "
    "Each network stops where its score is highest.",
)

# %% tags=["hide-input", "recorded"]
# %%needs outlines
report.table({
    name: {
        "setting": ", ".join(f"{k} = {getattr(model, k):g}" for k in settings(model)[0]),
        "classes": "balanced" if balanced else "as they are",
    }
    for name, (model, balanced) in tuned.items()
})  # fmt: skip

# %% [markdown]
# ## The race
#
# The paper uses 600 nuts, and ten random *splits* into a training half and a test half. We
# have {glue:text}`nuts` nuts and {glue:text}`repeats` splits, by nut. A network has a new seed in
# each split. Times are those of one processor core.


# %%
# %%needs outlines
def trial(model: BaseEstimator, learn: np.ndarray, test: np.ndarray, number: int) -> dict:
    model = clone(model).set_params(**{"seed": number} if isinstance(model, Network) else {})
    Z, (decided, fitted) = StandardScaler().fit(X[learn]).transform(X), np.full((2, len(X)), -1)
    began = time.thread_time()
    model.fit(Z[learn], kind[learn])
    trained = time.thread_time()
    for row in test[:20]:  # one at a time, as on a sorting line
        model.predict(Z[[row]])
    times = {"training": trained - began, "deciding": (time.thread_time() - trained) / 20}
    decided[test], fitted[learn] = (family_of[model.predict(Z[rows])] for rows in (test, learn))
    return {"decided": decided, "fitted": fitted, **times}


def race(entrants: dict, splits: list) -> dict[str, pd.DataFrame]:
    """`balanced` is None for an entrant that learns from every region."""
    jobs = (
        delayed(trial)(
            model, learn if balanced is None else training_rows(kind, learn, balanced), test, number
        )
        for model, balanced in entrants.values()
        for number, (learn, test) in enumerate(splits)
    )
    done = iter(parallel(jobs))
    return {name: pd.DataFrame(islice(done, len(splits))) for name in entrants}


by_nut = list(halves(nut, repeats, seed))
results = race(tuned, by_nut)

# %% [markdown]
# The paper's "total" of 90.21% is the mean of its recalls for crack, breakage and spot
# {cite:p}`liu2015walnut`. We compute the same, and also what it leaves out: *false alarms*, the
# share of "other" regions that are called a defect.

# %%
# %%needs outlines
boot, truth = report.Bootstrap(nut), family_of[kind]


def recalls(trials: pd.DataFrame, counted: range = DEFECTS) -> np.ndarray:
    """The mean recall of some families: a row for each split, a column for each draw of nuts."""
    return np.array(
        [boot.mean_recall(np.where(d < 0, -1, truth), d, counted) for d in trials.decided]
    )


def false_alarms(trials: pd.DataFrame) -> np.ndarray:
    return np.mean([boot.mean(d > 0, (truth == 0) & (d >= 0)) for d in trials.decided], axis=0)


per_split = {name: recalls(trials) for name, trials in results.items()}
recall = {name: draws.mean(axis=0) for name, draws in per_split.items()}


# %% tags=["hide-input", "recorded"]
# %%needs outlines
def plot_race(series: dict[str, dict[str, pd.DataFrame]]) -> None:
    lines = max(map(len, series.values()))
    _, axes = plt.subplots(1, 3, sharey=True, figsize=(8, 1 + lines * (0.15 + 0.07 * len(series))))
    measures = {
        "mean recall\nof defects": lambda t: recalls(t).mean(axis=0),
        "false alarms\n(share of “other”)": false_alarms,
        "mean recall,\n“other” counted": lambda t: recalls(t, range(len(FAMILIES))).mean(axis=0),
    }
    for ax, (label, measure) in zip(axes, measures.items(), strict=True):
        report.dots(
            {
                s: {n: report.Estimate.of(measure(t)) for n, t in r.items()}
                for s, r in series.items()
            },
            label,
            ax,
        )
    axes[1].set_xlim(left=0)


ranked = sorted(recall, key=lambda name: -recall[name][0])
plot_race({"": {name: results[name] for name in ranked}})
report.show(
    "The fifteen classifiers, by the paper's score.",
    "Read the panels together: recall can be bought with false alarms. Always naming one "
    f"defect would score {1 / len(DEFECTS):.2f} on the left and 1 in the middle.",
)
SVM, RPROP = "SVM, RBF", "network, Rprop"
decided = np.concatenate(results[SVM].decided)
wrong = np.mean(np.tile(truth, repeats)[decided > 0] == 0)
quote(
    first=ranked[0], svm_place=ranked.index(SVM) + 1, rprop_place=ranked.index(RPROP) + 1,
    alarms=f"{false_alarms(results[SVM])[0]:.1%}", wrong=f"{wrong:.0%}",
)  # fmt: skip

# %% [markdown]
# First comes "{glue:text}`first`". The paper's two leaders, the RBF SVM and Rprop, are in places
# {glue:text}`svm_place` and {glue:text}`rprop_place`. Many intervals overlap, so a place or
# two means little. The *baseline* is the score of always giving one answer.
#
# This score rewards whichever classifier is quickest to cry "defect". Minimum-risk Bayes is as
# quick as we make it, and its costs are our guess, so W5 is not judged against it. Nor do the
# others raise equally many alarms. The paper ranks them in a figure of errors that our copy lacks,
# so W5 is judged twice: by the recall of defects, and with "other" counted as a fourth class.
#
# The RBF SVM raises an alarm for {glue:text}`alarms` of the harmless regions. They
# are so many that {glue:text}`wrong` of all its alarms are false. A score without false
# alarms cannot tell you whether a sorting machine would work.
#
# The paper also gives its SVM's recall of each defect, on the training half and on the test half.


# %% tags=["hide-input", "recorded"]
# %%needs outlines
def by_defect(trials: pd.DataFrame, column: str) -> dict[str, report.Estimate]:
    return {
        FAMILIES[n]: report.Estimate.of(
            np.mean([boot.mean(d == n, (truth == n) & (d >= 0)) for d in trials[column]], axis=0)
        )
        for n in DEFECTS
    }


halved = {
    (name, half): by_defect(results[name], column)
    for name in (SVM, RPROP)
    for half, column in {"training": "fitted", "test": "decided"}.items()
}
report.table(halved)

# %% [markdown]
# ## Steadiness and speed
#
# We take "steady" to mean that the score varies little from split to split. Its interval resamples
# the splits as well as the nuts.


# %%
# %%needs outlines
def redrawn(draws: np.ndarray, number: int = 0) -> np.ndarray:
    splits = np.random.default_rng([seed, number]).integers(repeats, size=draws.shape)
    splits[:, 0] = range(repeats)  # the first draw is always the data itself
    return np.take_along_axis(draws, splits, axis=0)


spread = {name: redrawn(draws).std(axis=0, ddof=1) for name, draws in per_split.items()}

# %% tags=["hide-input", "recorded"]
# %%needs outlines
training = {name: trials.training.median() for name, trials in results.items()}
deciding = {name: 1000 * trials.deciding.median() for name, trials in results.items()}
report.table(
    {
        name: {
            "deviation over splits": report.Estimate.of(spread[name]),
            "training (ms)": round(1000 * training[name]),
            "one decision (ms)": deciding[name],
        }
        for name in models
    },
    ".3f",
)
quote(slower=f"{deciding[SVM] / deciding[RPROP]:.0f}")

# %% [markdown]
# The paper's SVM decides a hundred times faster than its network. Our SVM takes about
# {glue:text}`slower` times *longer* than our network. A decision by this network is a few hundred
# multiplications, so both timings measure mostly the software around the arithmetic: a Matlab
# toolbox there, eight calls to scikit-learn here.
#
# ## The paper's split
#
# The paper splits *regions* at random, so one crack seen from two sides can be both learnt and
# tested. Such a path from the training data to the test is a *leak*. Does it flatter the score?

# %%
# %%needs outlines
by_region = list(halves(np.arange(len(kind)), repeats, seed))
leaders = {name: tuned[name] for name in (SVM, RPROP)}
leaky = {name: recalls(trials) for name, trials in race(leaders, by_region).items()}
gaps = [redrawn(leaky[name], 1) - redrawn(per_split[name]) for name in leaders]
flattery = report.Estimate.of(np.mean(gaps, axis=(0, 1)))

# %% tags=["hide-input", "recorded"]
# %%needs outlines
both = {
    "split by nut": recall,
    "split by region, as in the paper": {n: d.mean(axis=0) for n, d in leaky.items()},
}
report.dots(
    {s: {n: report.Estimate.of(r[n]) for n in leaders} for s, r in both.items()},
    "mean recall of defects",
)
report.show(
    "The paper's two leaders under both splits.",
    "A leak tends to move each square to the right of its dot.",
)
quote(flattery=f"{flattery:+.3f}")

# %% [markdown]
# Averaged over the two, the paper's split changes the score by {glue:text}`flattery`. A defect has
# a different shape from each side, which limits the harm. Splitting by nut costs nothing, and
# settles the doubt.
#
# ## Do our readings matter?
#
# Three guesses are left: the costs, the output code, and the share of "other" in training. Change
# each.

# %%
# %%needs outlines
bits = np.arange(len(family_of).bit_length())[::-1]
binary = np.arange(1, 1 + len(family_of))[:, None] >> bits & 1


def varied(name: str, **setting: object) -> tuple:
    model, balanced = tuned[name]
    return clone(model).set_params(**setting), balanced


variants = {
    "minimum risk, a miss costs 2": varied("Bayes, minimum risk", risk=risk(2)),
    "minimum risk, a miss costs 20": varied("Bayes, minimum risk", risk=risk(20)),
    "Rprop, class number in binary": varied(RPROP, codes=binary),
    "RBF SVM, all of “other”": (tuned[SVM][0], None),
}
tried = race(variants, by_nut)

# %% tags=["hide-input", "recorded"]
# %%needs outlines
used = {"minimum risk": "Bayes, minimum risk", "RBF SVM": SVM, "Rprop": RPROP}
tried |= {f"{short}, as above": results[name] for short, name in used.items()}
plot_race({"": dict(sorted(tried.items()))})
report.show(
    "Other readings of the paper.",
    "Where a guess moves a classifier further than it lies from its rivals, its rank is fragile.",
)

# %% tags=["remove-cell"]
# %%needs outlines
rivals, effects = sorted(set(models) - {SVM, RPROP, "Bayes, minimum risk"}), []
for reading, counted in {"defects alone": DEFECTS, "“other” counted": range(len(FAMILIES))}.items():
    scores = {name: recalls(trials, counted) for name, trials in results.items()}
    runner_up = max((scores[name] for name in rivals), key=lambda draws: draws[:, 0].mean())
    of_svm, of_rprop = (redrawn(scores[name]).std(axis=0, ddof=1) for name in (SVM, RPROP))
    checks = {"svm": scores[SVM] - runner_up, "rprop": scores[RPROP] - runner_up}
    for check, draws in (checks | {"steadier": of_rprop - of_svm}).items():
        effects.append(effect("W5", check, walnuts.name, boot.n, draws, reading))
ours = {}
for short, name in {"svm": SVM, "rprop": RPROP}.items():
    ours["W5", short] = f"{report.Estimate.of(recall[name]):.1%}"
    ours["W6", f"{short} decides"] = f"{deciding[name]:.2g} ms"
    ours["W6", f"{short} trains"] = f"{training[name]:.2g} s"
for half in ("training", "test"):
    ours["W5", half] = ", ".join(f"{score.value:.1%}" for score in halved[SVM, half].values())
report.record(
    effects=effects,
    figures=[figure_beside(*key, walnuts.name, text, repeats) for key, text in ours.items()],
    recall={name: report.Estimate.of(recall[name]) for name in ranked},
    false_alarms={name: report.Estimate.of(false_alarms(results[name])) for name in ranked},
    split_by_region_adds=flattery,
)

# %% [markdown]
# ## Recap
#
# - Bayes rules model each class, SVMs model the borders, and a network fits a function.
# - Training rules change how fast a network learns, far more than what it can learn.
# - Recall without false alarms is half a result.
# - No classifier makes up for what its features leave out.
