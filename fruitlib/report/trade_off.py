"""What a report says of passing and rejecting fruit."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import roc_curve

from fruitlib.calibration import Calibration
from fruitlib.errors import InputError
from fruitlib.evaluation import Comparison
from fruitlib.report.figures import show
from fruitlib.report.intervals import Bootstrap, Estimate
from fruitlib.report.page import say, table

PROMISES = (0.2, 0.1, 0.05, 0.02, 0.01)


def decisions(comparison: Comparison) -> dict:
    """Display what the best method turns away, and how it trades missed defects for sound fruit."""
    model, tested = comparison.models[comparison.best], comparison.tested
    outcomes, results = comparison.outcomes[comparison.best], dict[str, Any]()
    if model.sorter_:
        results["turned_away"] = int(np.sum(~outcomes.known))
        say(
            f"“{comparison.best}” calls {results['turned_away']:,} of the {len(tested):,} tested "
            "samples unknown: unlike any that it learnt from. The scores here count their grades."
        )
    defective = (tested.label != model.sound_).to_numpy()
    if model.sound_ is None or len(set(defective)) < 2:
        say("To pass and reject fruit, it takes a sound class and defects. See “-p sound NAME”.")
        return {"decisions": results}

    score = 1 - comparison.scores(comparison.best)[model.sound_].to_numpy()
    boot, rejected = (
        Bootstrap(tested.group, seed=comparison.seed),
        outcomes.predicted != model.sound_,
    )
    results |= {
        "auroc": Estimate.of(boot.auroc(defective, score)),
        "missed": Estimate.of(boot.mean(~rejected, defective)),
        "rejected": Estimate.of(boot.mean(rejected, ~defective)),
    }
    ax = plot_trade_off(defective, score)
    ax.plot(100 * results["rejected"].value, 100 * results["missed"].value, "o", color="C1")
    show(
        "Defects missed against sound fruit rejected, as the threshold on the defect score moves.",
        f"The dot is the default, which follows the label: it misses {results['missed']:.0%} of "
        f"the defects, and rejects {results['rejected']:.0%} of the sound fruit. The AUROC, the "
        f"chance that a defect scores above a sound fruit, is {results['auroc']:.3f}.",
    )
    if model.sorter_ and len(model.sorter_.calibration.ranks):
        promises(model.sorter_.calibration)
    return {"decisions": results}


def plot_trade_off(defective: np.ndarray, score: np.ndarray) -> plt.Axes:
    rejected, found, _ = roc_curve(defective, score)
    _, ax = plt.subplots(figsize=(8, 2.8))
    ax.plot(100 * rejected, 100 * (1 - found))
    ax.set(xlabel="sound fruit rejected (%)", ylabel="defects missed (%)")
    ax.grid(alpha=0.25)
    return ax


def promises(calibration: Calibration) -> None:
    """Display what each share of missed defects would cost, if it can be promised."""
    rows = {}
    for miss in PROMISES:
        try:
            cost = f"{calibration.rejected(calibration.threshold(miss)):.0%}"
        except InputError:
            cost = "too few defective fruit to promise it"
        rows[f"--miss {miss:g}"] = {"sound fruit rejected": cost}
    say(
        "To choose another point, give “fruitlib predict” the share of defects that may pass. It "
        "leaves a margin for luck, so it rejects more than the curve suggests."
    )
    table(rows)
