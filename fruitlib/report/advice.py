"""What every experiment advises: which labels to look at again, and whether to take more photos."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import softmax

from fruitlib.data.dataset import Dataset
from fruitlib.data.names import format_names
from fruitlib.estimator import Estimator
from fruitlib.evaluation import Comparison, trained_on
from fruitlib.report.figures import show
from fruitlib.report.intervals import Estimate
from fruitlib.report.page import say, table

SHOWN = 20  # doubtful labels
ENOUGH = 150  # with fewer, a flat curve may only mean that the hard cases have not turned up yet
Curve = dict[int, np.ndarray]  # a Bootstrap's draws of the score, by the number of training files


def doubted(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The rows whose label is more likely wrong than right, most doubtful first.

    A label either follows the model's `scores` of unseen fruit, once those are calibrated, or has
    slipped to any other class. The calibration and the rate of slips are fitted together, so a
    model's ordinary errors raise no doubt.
    """
    logits, rows = np.log(scores + 1e-6), np.arange(len(y))

    def chances(inverse_temperature: float, rate: float) -> tuple[np.ndarray, np.ndarray]:
        right = softmax(logits * inverse_temperature, axis=1)[rows, y]
        return (1 - rate) * right, rate * (1 - right) / max(scores.shape[1] - 1, 1)

    bounds = [(0.05, 50), (0.001, 0.3)]
    fitted = minimize(lambda x: -np.log(sum(chances(*x))).sum(), [1, 0.05], bounds=bounds).x
    kept, slipped = chances(*fitted)
    found = np.flatnonzero((slipped > kept) & (scores.argmax(axis=1) != y))
    return found[np.argsort(kept[found], kind="stable")]


def show_doubts(found: Sequence[dict], tested: int, data: Dataset) -> dict:
    """Display the first of some doubtful labels, and return them as results."""
    listed = data.origin == "own"
    if not found:
        say(f"Nothing stands out among the {tested:,} labels tested. Some may still be wrong.")
    else:
        say(
            f"Doubts among the {tested:,} labels that were tested: {len(found)}. "
            "The model can be wrong too, so look at each fruit before you change its label. "
            "Deleting hard cases would only flatter the score, and some wrong labels will not be "
            "on this list."
        )
        table(pd.DataFrame(found[:SHOWN]).set_index("file"))
    if len(found) > SHOWN:
        say(f"These are the first {SHOWN}." + (" results.json lists them all." if listed else ""))
    return {"doubtful": found if listed else len(found)}


def unseen(model: Estimator, data: Dataset) -> tuple[Dataset, dict]:
    """A data set without the fruit that a model learnt from, which is displayed, and results.

    If it learnt from all of it, all stays.
    """
    seen = trained_on(model, data)
    names = list(data.table.name[seen])
    if model.trained_on_ is None:
        warning = "This model does not record what it learnt from, so make sure that this is new."
    elif seen.all():
        warning = "The model was trained on all of this, so the score says nothing of new fruit."
    elif seen.any():
        warning = f"{len(names)} file(s) are left out, as the model was trained on their fruit:"
        data = replace(data, table=data.table[~seen].reset_index(drop=True))
    else:
        warning = ""
    if warning:
        warning = f"{warning} {format_names(names)}." if names else warning
        say(warning, "Take care.")
    return data, {"summary": warning, "trained_on": None if model.trained_on_ is None else names}


def more_data(curves: Mapping[str, Curve], measure: str, unit: str) -> dict[str, list[dict]]:
    """Display how scores grow with the training `unit`s, and return the same as results.

    The advice is about the first method.
    """
    points = {
        name: [{"count": count, **Estimate.of(draws)._asdict()} for count, draws in curve.items()]
        for name, curve in curves.items()
    }
    _, ax = plt.subplots(figsize=(8, 2.6))
    for (name, curve_points), style in zip(points.items(), ("o-", "s--", "D:"), strict=False):
        line = pd.DataFrame(curve_points)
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


def costs(comparison: Comparison, files: Sequence) -> dict:
    """Display how long each model took to train and takes for a file, and return the same."""
    rows = {}
    for name, model in comparison.models.items():
        model.method_.examine(files[0])  # the first call may compile a network
        start = perf_counter()
        for file in files:
            model.method_.examine(file)
        each = 1000 * (perf_counter() - start) / len(files)
        rows[name] = {"seconds to train": comparison.seconds[name], "milliseconds a file": each}
    table(rows, ".1f")
    say(
        "These times are this notebook's, and leave out work that was cached. “fruitlib predict” "
        "is usually faster, on ONNX Runtime."
    )
    return {"cost": rows}
