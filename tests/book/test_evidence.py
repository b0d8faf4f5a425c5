"""From trials' records to verdicts, on made-up records whose answers are known."""

import shutil
from itertools import product

import numpy as np
import pytest

from fruitbook import Evidence, records
from fruitbook.blueberry import evidence as blueberry
from fruitbook.cards import basis
from fruitbook.cherry import evidence as cherry
from fruitbook.pear import evidence as pear
from fruitbook.trials import Record, arms
from fruitbook.verdicts import AGAINST, DEPENDS, INCONCLUSIVE, PARTLY, REPORTED, SUPPORTED
from fruitlib.simulate.cherry import CLASSES
from fruitlib.simulate.pear import STAGES

ABOUT = {"seconds": 60, "date": "2027-01-01", "machine": "none"}
# An arm's accuracy on its training samples and on its test samples, by the start of its name.
ACCURACY = {
    "base run": (0.85, 0.8),
    "no dropout": (1, 0.8),  # it overfits, so C5 is right
    "128": (0.99, 0.97),  # it is far better, so C4 is wrong
    "hand-made": (0.6, 0.5),
    "ResNet50": (1, 0.97),
    "k-NN, our": (1, 0.7),
    "k-NN, PC4": (1, 0.35),  # under this reading the SVM is second, so P3 depends on it
    "SVM": (0.9, 0.5),
    "": (0.8, 0.8),
}


def make_up(study, classes):
    rng, rows = np.random.default_rng(0), np.arange(1800)
    truth = rows // 2 % len(classes)
    for name, arm in arms(study).items():
        training, test = next(pair for start, pair in ACCURACY.items() if name.startswith(start))
        for trial in arm.trials:
            tested = rows // 36 % max(arm.folds, 2) == trial.fold
            right = rng.random(len(rows)) < np.where(tested, test, training)
            outcomes = {
                "classes": np.array(sorted(classes)), "fruit": rows // 6, "truth": truth,
                "predicted": (truth + ~right) % len(classes), "tested": tested,
                "sound score": 255 * right, "loss": np.linspace(1, 0, 48),
                "chosen": np.array(["4"] if "SVM" in name else ["8", "distance", "manhattan"]),
            }  # fmt: skip
            Record(ABOUT, outcomes).write(trial.file())


def make_up_all(folder, patch):
    """Every detector is the same real one, so that all their differences are 0."""
    real = [Record.read(trial.file()) for trial in arms("blueberry")["α = 1"].trials]
    shutil.copytree(records.RECORDED, folder, ignore=shutil.ignore_patterns("trials"))
    patch.setattr(records, "RECORDED", folder)
    make_up("cherry", CLASSES)
    make_up("pear", STAGES)
    for trial in (trial for arm in arms("blueberry").values() for trial in arm.trials):
        real[trial.seed % 2].write(trial.file())


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        make_up_all(tmp_path_factory.mktemp("made-up") / "recorded", patch)
        caches = (blueberry.detected, cherry.graded, pear.graded)
        for cached in caches:
            cached.cache_clear()
        found = {study[0].upper(): Evidence(study) for study in ("cherry", "blueberry", "pear")}
        assert all(evidence.verdicts for evidence in found.values())
        for cached in caches:
            cached.cache_clear()
    return found


@pytest.mark.parametrize(
    ("claim", "verdict"),
    {
        "C1": REPORTED, "C4": AGAINST, "C5": SUPPORTED, "C6": SUPPORTED, "B2": INCONCLUSIVE,
        "B3": INCONCLUSIVE, "B4": REPORTED, "P3": DEPENDS, "P4": PARTLY, "P5": SUPPORTED,
    }.items(),
)  # fmt: skip
def test_a_planted_effect_gets_its_verdict(studies, claim, verdict):
    evidence = studies[claim[0]]
    assert evidence.verdicts[claim].overall == verdict
    assert claim == "P5" or "3 seeds" in basis(evidence, claim)


def test_an_effect_has_its_planted_size(studies):
    for claim, size in {"C4": 0.8 - 0.97 + 0.03, "C5": 0.15, "C6": 0.3}.items():
        values = [found["value"] for found in studies["C"].effects(claim)]
        assert values == pytest.approx([size] * 2, abs=0.04)


def test_whole_records_leave_no_check_or_figure_unmeasured(studies):
    for evidence in studies.values():
        assert not evidence.findings.pending
        for name, claim in evidence.claims.items():
            wanted = set(product(claim.get("checks", []), claim.get("judged_on", [])))
            assert {(e["check"], e["data"]) for e in evidence.effects(name)} == wanted
            assert {f["figure"] for f in evidence.figures(name)} == set(claim.get("figures", []))
