"""What every experiment advises: which labels to look at again, and whether to take more photos."""

from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from fruitlib.data.splits import Split, thinned
from fruitlib.model import Method
from fruitlib.report.figures import show
from fruitlib.report.intervals import Bootstrap, Estimate
from fruitlib.report.page import say, table

SHARES = (0.25, 0.5)
ENOUGH = 150  # with fewer, a flat curve may only mean that the hard cases have not turned up yet
Curve = dict[int, np.ndarray]  # a Bootstrap's draws of the score, by the number of training files


def doubted(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The rows whose label looks wrong, most doubtful first, given `scores` of unseen fruit.

    Such a row scores higher for another class than a tenth of that class's own, rightly graded
    fruit do. So the rule needs no calibrated scores.
    """
    decided, top = scores.argmax(axis=1), scores.max(axis=1)
    typical = pd.Series(top[decided == y]).groupby(y[decided == y]).quantile(0.1)
    rows = np.flatnonzero((decided != y) & (top >= typical.reindex(decided).to_numpy()))
    return rows[np.argsort(scores[rows, y[rows]] - top[rows], kind="stable")]


def doubtful_labels(
    names: Sequence[str], y: np.ndarray, scores: np.ndarray, classes: Sequence[str]
) -> list[dict]:
    """Display the tested files whose labels look wrong, and return them all as results."""
    found = [
        {"file": names[row], "labelled": classes[y[row]], "looks like": classes[own.argmax()]}
        | {"score": float(own.max())}
        for row in doubted(scores, y)
        for own in [scores[row]]
    ]
    show_doubts(found, len(y))
    return found


def show_doubts(found: Sequence[dict], tested: int) -> None:
    """Display the first of some doubtful labels."""
    if not found:
        return say(
            f"Nothing stands out among the {tested:,} labels tested. Some may still be wrong."
        )
    say(
        f"Doubts among the {tested:,} labels that were tested: {len(found)}. "
        "The model can be wrong too, so look at each fruit "
        "before you change its label. Deleting hard cases would only flatter the score, and some "
        "wrong labels will not be on this list."
        + " The first 20 are below, and results.json lists them all."
        * (len(found) > 20)
    )
    table(pd.DataFrame(found[:20]).set_index("file"))


def learning_curve(
    fruit: pd.DataFrame, splits: Sequence[Split], decide: Callable, decided: Any, seed: int
) -> Curve:
    """Balanced accuracy after learning from some SHARES of each fold's fruit, and from them all.

    `decide(learn, test)` trains on some rows, and numbers the classes of others. `decided` has
    those numbers for all the tested rows, in their order, from the whole of each fold.
    """
    y, tested = pd.factorize(fruit.label, sort=True)[0], np.concatenate([t for _, t in splits])
    boot, curve = Bootstrap(fruit.group.iloc[np.sort(tested)], seed=seed), {}
    for share in (*SHARES, 1):
        learns = [thinned(learn, y, fruit.group, share, seed) for learn, _ in splits]
        labels = decided
        if share < 1:
            jobs = zip(learns, (test for _, test in splits), strict=True)
            folds = Parallel(-1, prefer="threads")(delayed(decide)(*job) for job in jobs)
            labels = np.concatenate(folds)[np.argsort(tested)]
        count = round(np.mean(list(map(len, learns))))
        curve[count] = boot.mean_recall(y[np.sort(tested)], labels, np.unique(y[tested]))
    return curve


def more_data(curves: Mapping[str, Curve], measure: str, unit: str) -> dict[str, list[dict]]:
    """Display how scores grow with the training `unit`s, and return the same as results.

    The advice is about the first method.
    """
    points = {
        name: [{"count": count, **Estimate.of(own)._asdict()} for count, own in curve.items()]
        for name, curve in curves.items()
    }
    _, ax = plt.subplots(figsize=(8, 2.6))
    for (name, own), style in zip(points.items(), ("o-", "s--", "D:"), strict=False):
        line = pd.DataFrame(own)
        ax.plot(line["count"], line.value, style, markersize=4, label=name)
        ax.fill_between(line["count"], line.low, line.high, alpha=0.12)
    ax.set(xlabel=f"training {unit}", ylabel=measure, xlim=(0, None), ylim=(0, 1.03))
    ax.locator_params("x", integer=True)
    ax.figure.legend(loc="outside right center")

    name, curve = next(iter(curves.items()))
    *fewer, most = curve
    if not fewer:
        point = "There are too few to train on a part of them. Collect more."
    else:
        gain = Estimate.of(curve[most] - curve[fewer[-1]])
        level = gain.high < 0.03 and most >= ENOUGH
        point = f"From {fewer[-1]:,} to {most:,} {unit}, “{name}” changes by {gain:+.2f}. " + (
            "It is still rising, so more would probably help." if gain.low > 0
            else "It has levelled off, so more of the same would add little." if level
            else "That is too uncertain to tell. More would at least narrow the intervals."
        )  # fmt: skip
    show(f"The test score after training on fewer {unit}, with 95% intervals.", point)
    return points


def costs(methods: Mapping[str, Method], files: Sequence, seconds: Mapping[str, float]) -> dict:
    """Display how long each method took to train and takes for a file, and return the same."""
    rows = {}
    for name, method in methods.items():
        method.examine(files[0])  # the first call may compile a network
        start = perf_counter()
        for file in files:
            method.examine(file)
        each = 1000 * (perf_counter() - start) / len(files)
        rows[name] = {"seconds to train": seconds[name], "milliseconds a file": each}
    table(rows, ".1f")
    say("These times are this notebook's. “fruitlib predict” is usually faster, on ONNX Runtime.")
    return rows
