"""What every experiment reports about grading: the answer first, then the confusion."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fruitlib.data.checks import some
from fruitlib.data.dataset import Dataset
from fruitlib.report.intervals import Bootstrap, Estimate, balanced_accuracy
from fruitlib.report.page import say, table


def answer(
    data: Dataset,
    tested: pd.DataFrame,
    decided: Mapping[str, Any],
    validation: Mapping[str, float],
    rival: str,
    seed: int,
) -> dict[str, Any]:
    """Display each method's score, and return the same as results.

    `tested` has the `label` and `group` of each tested fruit, and `decided` each method's
    labels. The best method is the first with the highest `validation` score. The method "better" is
    also compared with its `rival`.
    """
    best, boot = max(validation, key=validation.__getitem__), Bootstrap(tested.group, seed=seed)
    classes = np.unique(tested.label)
    scores = {
        name: balanced_accuracy(boot, tested.label, labels) for name, labels in decided.items()
    }
    ours, theirs = (boot.mean_recall(tested.label, decided[n], classes) for n in ("better", rival))
    gain, baseline = Estimate.of(ours - theirs), 1 / len(classes)

    file = "scan" if data.cubes else "photo"
    size = f"{len(tested)} test " + (
        f"fruit in {boot.n} groups" if data.cubes else f"photos of {boot.n} fruit"
    )
    summary = (
        f"The method that did best on validation data is “{best}”. Its balanced accuracy is "
        f"{scores[best]:.2f} on {size}. Always giving one answer scores {baseline:.2f}."
    )
    if untested := sorted(set(data.table.label) - {"", *classes}):
        summary += (
            f" No test {file} is of the class(es) {some(untested)}, so the score leaves them out."
        )
    if not data.grouped:
        summary += (
            f" Where no group was given, each {file} counts as a different fruit. If several show "
            "the same fruit, this score is too high."
        )
    say("", summary)
    table({
        **{n: {"balanced accuracy": scores[n], "validation score": validation[n]} for n in decided},
        f"better minus {rival}, paired": {"balanced accuracy": gain},
    })  # fmt: skip
    return {
        "summary": summary,
        "best": best,
        "validation": dict(validation),
        "test": {"items": len(tested), "groups": boot.n, "grouped": data.grouped, "size": size},
        "balanced_accuracy": {**scores, "gain": gain, "baseline": baseline},
    }


def protocol(folds: int, seed: int, budget: str) -> str:
    """A sentence on how the methods were tested."""
    where = "on the given split" if folds == 1 else f"in {folds} grouped folds"
    return f"Tested {where}, with one seed ({seed}) and the {budget} budget."


def confusion(truth: Any, decided: Mapping[str, Any], classes: Sequence[str]) -> None:
    """Display, for each method, how often each true class was given each grade."""
    counts = {
        name: pd.crosstab(np.asarray(truth), np.asarray(labels)).reindex(
            columns=classes, fill_value=0
        )
        for name, labels in decided.items()
    }
    joined = pd.concat(counts).rename(index="truly {}".format, level=1)
    table(joined.rename(columns="graded {}".format).rename_axis(columns=None))
