"""The quick edition's scores against the committed ones, and against floors.

On one machine a rebuild gives the very same numbers. Another processor rounds differently, and
training magnifies that, so each score has a tolerance. After a change that is meant to move the
scores, ``make book`` and then ``RECORD=1 make test`` renew them. The floors hold even then.
"""

import os
from pathlib import Path

import pandas as pd
import pytest

from fruitbook.commands.recording import leaves
from fruitlib.files import SOURCES, read_json

HEADLINES = r"^/experiment/(balanced_accuracy|dice|map50)/(?!gain$)"
# How far a headline may move: a few samples that change sides, or a network's other path.
TOLERANCES = {"walnut": 0.02, "pear": 0.035, "cherry": 0.05, "blueberry": 0.05}
# YOLO-BLBE takes ten steps here, and its scores are noise. Its own tests see that it learns.
UNSTEADY = r"/experiment/(map50/gain|\w+/paper)"
# The other scores rest on fewer samples, or are differences. A twentieth may move by more.
OTHER_TOLERANCES = {"walnut": 0.02, "pear": 0.05, "cherry": 0.1, "blueberry": 0.1}

# About halfway from the baseline to the score. The cherry and blueberry papers' networks have no
# floor, since their quick training leaves them near chance.
FLOORS = {
    "walnut": {
        "balanced_accuracy": {"better": 0.6, "paper": 0.37},
        "dice": {"better": 0.5, "paper": 0.35},
    },
    "cherry": {"balanced_accuracy": {"better": 0.6, "fast": 0.45}},
    "blueberry": {"map50": {"better": 0.7}},
    "pear": {
        "balanced_accuracy": {"better": 0.6, "four_bands": 0.55, "spectrum": 0.43}
        | {"resnet": 0.45, "svm": 0.45, "knn": 0.43}
    },
}
# One in the number of classes; calling the whole nut defective; boxing blobs of colour.
BASELINES = {
    "walnut": {"balanced_accuracy": 1 / 4, "dice": 0.09},
    "cherry": {"balanced_accuracy": 1 / 6},
    "blueberry": {"map50": 0.2},
    "pear": {"balanced_accuracy": 1 / 3},
}
FLOORED = [
    (study, measure, method)
    for study, measures in FLOORS.items()
    for measure, methods in measures.items()
    for method in methods
]


def scores(pages):
    """Every result that has an interval. No timing has one."""
    found = dict(leaves(pages))
    names = [path.removesuffix("/low") for path in found if path.endswith("/low")]
    rows = {name: [found[f"{name}/{key}"] for key in ("value", "low", "high")] for name in names}
    return pd.DataFrame(rows, ["value", "low", "high"], dtype=float).T.dropna(subset="value")


def committed_file(study):
    return Path(__file__).parent / f"quick/{study}.csv"


def committed(study):
    return pd.read_csv(committed_file(study), index_col=0).value


def steady(study, scores):
    return scores[~scores.index.str.match(UNSTEADY)] if study == "blueberry" else scores


def under_floor(study, new):
    floors = {
        f"/experiment/{measure}/{method}": floor
        for measure, methods in FLOORS[study].items()
        for method, floor in methods.items()
    }
    return {name: new[name] for name, floor in floors.items() if new[name] < floor}


def strays(study, new, old):
    """The headlines that moved too far and, if too many did, the other scores."""
    old = steady(study, old)
    headlines = old.filter(regex=HEADLINES).index
    allowed = pd.Series(OTHER_TOLERANCES[study], old.index)
    allowed[headlines] = TOLERANCES[study]
    moved = new.reindex(old.index) - old
    far = moved[moved.abs() > allowed]
    return (far if len(far) > len(old) / 20 else far.filter(headlines)).to_dict()


@pytest.mark.parametrize("study", TOLERANCES)
def test_the_quick_edition_gives_the_committed_scores(study):
    built = SOURCES / f"_build/quick/results/{study}.json"
    if not built.exists():
        pytest.skip("run `make book` first")
    new = scores(read_json(built)["pages"])
    assert under_floor(study, new.value) == {}
    if os.environ.get("RECORD") == "1":
        new.to_csv(committed_file(study))
    old = committed(study)
    assert len(old) > 10
    assert set(new.index) == set(old.index)
    assert strays(study, new.value, old) == {}


@pytest.mark.parametrize(("study", "measure", "method"), FLOORED)
def test_a_method_at_its_baseline_is_caught_even_if_recorded(study, measure, method):
    name, broken = f"/experiment/{measure}/{method}", committed(study)
    broken[name] = BASELINES[study][measure] + 0.05  # with some luck
    assert list(under_floor(study, broken)) == [name]


@pytest.mark.parametrize("study", TOLERANCES)
def test_rounding_passes_but_a_tenth_off_any_headline_does_not(study):
    old = steady(study, committed(study))
    assert strays(study, old - 0.01, old) == {}
    assert len(strays(study, old - 0.11, old)) == len(old)
    for name in old.filter(regex=HEADLINES).index:
        assert list(strays(study, old.mask(old.index == name, old - 0.1), old)) == [name]
