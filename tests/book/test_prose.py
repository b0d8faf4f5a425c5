"""Each fixed sentence that interprets a result, with what the record must say for it to be true."""

import re
from functools import reduce
from itertools import pairwise
from operator import getitem

import pytest

from fruitbook import estimate, recorded
from fruitlib.files import SOURCES


def results(page):
    """A function from some keys to what a page recorded under them."""
    study, name = page.split("/")

    def result(*keys):
        found = reduce(getitem, keys, recorded(study)["pages"][name])
        return estimate(found) if isinstance(found, dict) and "low" in found else found

    return result


def values(scores):
    return {name: score["value"] for name, score in scores.items()}


def best(scores):
    return max(scores, key=values(scores).get)


def seconds(r, figure):
    (text,) = (own["ours"] for own in r("figures") if own["figure"] == figure)
    number, unit = text.split()
    return float(number) / {"s": 1, "ms": 1000}[unit]


def of_check(r, check, data):
    (found,) = (own for own in r("effects") if (own["check"], own["data"]) == (check, data))
    return estimate(found)


CROSS, BOTH = "pears cross the split", "pears and flips cross, as in the paper"
PASSED, REJECTED = "defective, but passed", "sound, but rejected"
SENTENCES = {
    "walnut/02_sharpening": {
        "It raises edges, and it raises noise more": lambda r: (
            1 < r("at_eight", "simulated-walnut", "edge contrast")
            < r("at_eight", "simulated-walnut", "grain")
        ),
        "I has two reasons to beat Y": lambda r: all(
            of_check(r, check, "simulated-walnut").high < 0 for check in ("cleanest", "separation")
        ),
    },
    "walnut/03_thresholds": {
        "P1 and P2 hardly matters, and neither do α and β": lambda r: (
            max(r("dice_spans", name) for name in ("p1", "p2", "alpha", "beta")) < 0.05
        ),
        "Smoothing matters a great deal": lambda r: r("dice_spans", "smoothing") > 0.15,
        "In the literal reading, T1 is close to a random number": lambda r: (
            r("t1_moves", "literal") > 3 * r("t1_moves", "our reading")
        ),
        "scaling alone does not help": lambda r: (
            r("t1_moves", "scaled only") > 0.9 * r("t1_moves", "literal")
        ),
        "scaling then removes over a third of the drift that is left": lambda r: (
            r("t1_moves", "our reading") < r("t1_moves", "smoothed only") * 2 / 3
        ),
    },
    "walnut/04_features": {"it discards evidence": lambda r: r("twenty_add").low > 0},
    "walnut/05_classifiers": {
        "times *longer* than our network": lambda r: (
            seconds(r, "svm decides") > seconds(r, "rprop decides")
        ),
        "A defect has a different shape from each side, which limits the harm": lambda r: (
            r("split_by_region_adds").value < 0.03
        ),
    },
    "cherry/01_paper": {"Colour alone must not give": lambda r: r("by_colour").high < 0.5},
    "cherry/04_evaluation": {
        "It pays in false alarms": lambda r: (
            r("joined", "least sound view", REJECTED).value > r("joined", "vote", REJECTED).value
        ),
        "Views are not votes": lambda r: (
            r("joined", "least sound view", PASSED).high < r("joined", "vote", PASSED).low
        ),
    },
    "blueberry/03_gain": {
        "the best gain in CIELab is 0": lambda r: (
            r("tuned", "in CIELab")[0] == r("tuned", "on lightness alone")[0] == 0
        ),
        "the usual gain of 80 also separates those berries better": lambda r: (
            r("separation", "I-MSRCR in CIELab, gain 80").value
            > r("separation", "no enhancement").high
        ),
        "tells a classifier nothing new": lambda r: all(
            score < r("accuracy", "no enhancement").high
            for score in values(r("accuracy")).values()
        ),
    },
    "blueberry/04_synthetic": {
        "a plain ellipse does about as well as GrabCut": lambda r: (
            abs(r("masks", "ellipse").value - r("masks", "GrabCut").value) < 0.02
        ),
    },
    "pear/04_models": {
        "Distance between pixels is a poor measure here": lambda r: (
            best(r("accuracy")).startswith("ResNet50")
        ),
    },
    "pear/05_leaks": {
        "Two leaks pull in opposite directions": lambda r: all(
            r("split_adds", model, CROSS).value < min(0, r("split_adds", model, BOTH).value)
            for model in r("split_adds")
        ),
        "so the drift survives": lambda r: r("drift_alone", "ResNet50, frozen").low > 1 / 3,
        "No split can catch this": lambda r: r("drift_alone", "whole spectrum").low > 1 / 3,
    },
    "pear/06_better_way": {
        "A drift that is the same at every pixel cancels": lambda r: (
            r("drift_alone", "the same everywhere").low < 1 / 3
        ),
        "A strip that darkens day by day looks much like a bruise": lambda r: (
            r("drift_alone", "on a strip").low > 0.5
        ),
    },
    "line/01_decision": {
        "makes scores into probabilities": lambda r: r("gaps", "calibrated") < 0.06,
        "The plain share breaks its promise far more often": lambda r: all(
            plain > 2 * margin
            for (_, plain), (rule, margin) in pairwise(sorted(r("broken").items()))
            if rule.endswith("with the margin")
        ),
    },
    "line/02_belt": {
        "These strangers are easy": lambda r: all(
            away[thing] > 0.95
            for away in r("turned_away").values()
            for thing in ("a failed lamp", "an empty belt", "a stone")
        ),
    },
    "line/03_sound_only": {
        "It works best where sound fruit is all alike": lambda r: (
            r("scores", "hazelnut", "AUROC, sound fruit alone").low
            > r("scores", "plum", "AUROC, sound fruit alone").high
        ),
        "many defects stay under it": lambda r: (
            r("scores", "plum", "defects found at the limit").value < 0.75
        ),
    },
    "line/04_shortcuts": {
        "A perfect score for nothing": lambda r: r("scores", "as photographed").value > 0.97,
        "Success is the alarm": lambda r: (
            r("picked", "with the planted cloth") and not r("picked", "the photos as they were")
        ),
    },
}  # fmt: skip


@pytest.mark.parametrize(
    ("page", "words"), [(page, words) for page in SENTENCES for words in SENTENCES[page]]
)
def test_the_page_says_it_and_the_record_agrees(page, words):
    script = (SOURCES / f"notebooks/{page}.py").read_text(encoding="utf-8")
    assert words in re.sub(r"\n# *", " ", script)
    assert SENTENCES[page][words](results(page))
