"""The evidence for C1 to C6, from the trials' records."""

from functools import cache

import numpy as np
import pandas as pd

from fruitbook.cherry.trials import ARMS, FOLDS
from fruitbook.classifiers import Graded
from fruitbook.evidence import Findings
from fruitbook.trials import difference, mean_of
from fruitbook.verdicts import effect, figure_beside

SIMULATED, TOLERANCE = "simulated-cherry", 0.03
RIVALS = {"C4": "128×128 input", "C5": "no dropout", "C6": "hand-made features"}


@cache
def graded(name: str, data: str) -> Graded:
    return Graded(ARMS[f"{name}, on {data}"])


def leaks(data: str) -> dict[str, np.ndarray]:
    """What each recorded reading of the paper's test adds to the score on new fruit."""
    base = graded("base run", data)
    added = {"originals": base.balanced_accuracy(tested=False) - base.balanced_accuracy()}
    if ARMS[f"split by photo, on {data}"].ready:
        by_photo = graded("split by photo", data).balanced_accuracy()
        added["split by photo"] = difference(by_photo, base.balanced_accuracy())
    return added


def papers_test() -> dict[tuple[str, str], str]:
    """Our figures for C1 and C2, on 120 new simulated images of each class."""
    base = graded("base run", SIMULATED)
    truth, sound = base.truth, base.classes.index("sound")
    unseen = pd.Series(truth)[base.stacked("tested")[0, 0]].sample(frac=1, random_state=0)
    test = np.isin(range(len(truth)), unseen.groupby(unseen).head(120).index)
    predicted, score = base.stacked("predicted"), base.stacked("sound score") / 255

    def share(values: np.ndarray, rows: np.ndarray) -> str:
        return f"{mean_of(base.mean(values, test & rows), score=True):.1%}"

    right = predicted == truth
    crack, spur = (truth == base.classes.index(name) for name in ("crack", "spur"))
    return {
        ("C1", "right"): f"{right[:, 0, test].sum(axis=1).mean():.0f} of {test.sum()}",
        ("C1", "crack"): share(right, crack),
        ("C1", "spur"): share(right, spur),
        ("C1", "rest"): share(right, ~crack & ~spur),
        ("C2", "sound"): share(predicted == sound, truth == sound),
        ("C2", "defective"): share(predicted != sound, truth != sound),
        ("C2", "sound confidence"): share(score, truth == sound),
        ("C2", "defective confidence"): share(1 - score, truth != sound),
    }


def derive(findings: Findings, pages: dict[str, dict]) -> None:
    def beside(claim: str, figure: str, data: str, text: str, model: Graded) -> None:
        seeds = len(model.records) if len(model.records) > 1 else 0
        findings.figures.append(figure_beside(claim, figure, data, text, seeds))

    for data in FOLDS:
        for claim, name in RIVALS.items():
            if not findings.ready(claim, ARMS[f"base run, on {data}"], ARMS[f"{name}, on {data}"]):
                continue
            base, rival = graded("base run", data), graded(name, data)
            lead = difference(base.balanced_accuracy(), rival.balanced_accuracy())
            if claim == "C4":
                check, draws = "size", lead + TOLERANCE
            elif claim == "C5":
                fit = difference(rival.balanced_accuracy(False), base.balanced_accuracy(False))
                check, draws = "gap", fit + lead
                beside(claim, "time", data, f"{base.seconds / rival.seconds:.1f}", base)
            else:
                check, draws = "features", lead
                beside(claim, check, data, f"{mean_of(rival.balanced_accuracy()):.1%}", rival)
            findings.effects.append(effect(claim, check, data, base.fruit, draws))

    if findings.ready("C1 C2", ARMS[f"base run, on {SIMULATED}"]):
        for key, text in papers_test().items():
            beside(*key, SIMULATED, text, graded("base run", SIMULATED))
    if findings.ready("C3", ARMS[f"2,300 steps, on {SIMULATED}"]):
        short = graded("2,300 steps", SIMULATED)
        training = mean_of(short.balanced_accuracy(tested=False), score=True)
        beside("C3", "training", SIMULATED, f"{training:.1%}", short)
