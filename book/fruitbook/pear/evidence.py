"""The evidence for P3 to P5, from the trials' records."""

from collections import Counter
from functools import cache

import numpy as np

from fruitbook.classifiers import Graded
from fruitbook.evidence import Findings
from fruitbook.pear.trials import ARMS, MODELS, READINGS
from fruitbook.trials import mean_of
from fruitbook.verdicts import effect, figure_beside
from fruitlib.simulate.pear import STAGES

DATA = "simulated-pear"
SOUND, MISSED = 0.83, 0.09  # the rates that no error in 16 and in 32 images rules out


@cache
def graded(model: str, reading: str) -> Graded:
    return Graded(ARMS[f"{model}, {reading}"])


def missed(model: Graded) -> np.ndarray:
    """The share of bruised pears that are called sound."""
    sound = model.classes.index("sound")
    return model.mean(model.stacked("predicted") == sound, model.truth != sound)


def lowest(*draws: np.ndarray) -> np.ndarray:
    """The draws whose value on the data itself is least, without a row of seeds if it has none."""
    least = min(draws, key=lambda rows: rows[:, 0].mean())
    return least if len(least) > 1 else least[0]


def commonest(model: Graded) -> list[str]:
    """The settings that the grid search chose in most folds."""
    return list(Counter(map(tuple, model.stacked("chosen")[0].tolist())).most_common(1)[0][0])


def checks(reading: str) -> dict[tuple[str, str], np.ndarray]:
    resnet, knn, svm = (graded(model, reading) for model in MODELS)
    (of_knn,), (of_svm,) = knn.balanced_accuracy(), svm.balanced_accuracy()
    return {
        ("P3", "over knn"): resnet.balanced_accuracy() - of_knn,
        ("P3", "over svm"): resnet.balanced_accuracy() - of_svm,
        ("P3", "knn"): of_knn - of_svm,
        ("P4", "sound"): lowest(*(model.recall("sound") for model in (resnet, knn, svm))) - SOUND,
        ("P4", "misses"): lowest(missed(knn), missed(svm)) - missed(resnet),
        ("P4", "never"): MISSED - missed(resnet),
        ("P5", "svm"): svm.balanced_accuracy(tested=False)[0] - of_svm,
        ("P5", "knn"): knn.balanced_accuracy(tested=False)[0] - of_knn,
    }


def derive(findings: Findings, pages: dict[str, dict]) -> None:
    def beside(claim: str, figure: str, text: str, reading: str) -> None:
        findings.figures.append(figure_beside(claim, figure, DATA, f"{text}, with {reading},"))

    for reading in READINGS:
        if not findings.ready("P3 P4 P5", *(ARMS[f"{model}, {reading}"] for model in MODELS)):
            continue
        pears = graded("SVM", reading).fruit
        for key, draws in checks(reading).items():
            findings.effects.append(effect(*key, DATA, pears, draws, reading))
        for name, figure in MODELS.items():
            model = graded(name, reading)
            recalls = ", ".join(f"{model.recall(stage)[:, 0].mean():.0%}" for stage in STAGES)
            beside("P3", figure, f"{mean_of(model.balanced_accuracy(), score=True):.1%}", reading)
            beside("P4", figure, recalls, reading)
        (C,), (k, weights, metric) = (commonest(graded(name, reading)) for name in ("SVM", "k-NN"))
        beside("P3", "settings", f"C = {float(C):g}; k = {k}, {weights} weights, {metric}", reading)
    if ARMS["ResNet50, random 9:1"].ready:
        score = mean_of(graded("ResNet50", "random 9:1").balanced_accuracy(), score=True)
        beside("P3", "random", f"{score:.1%}", "our three components")
