"""Run folders of format 1 keep the grades that the released code gave. `make.py` makes them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fruitlib

HERE, COMMIT = Path(__file__).parent, "6889ec3"
OWN = {
    "walnut": ["better", "paper"],
    "cherry": ["paper"],
    "pear": ["better", "four_bands", "spectrum", "svm", "knn"],
    "blueberry": ["paper"],
}
PRETRAINED = {"cherry": ["better", "fast"], "pear": ["resnet"], "blueberry": ["better"]}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The committed inputs and run folders."""
    folder = tmp_path_factory.mktemp("format1")
    shutil.unpack_archive(HERE / "format1.zip", folder)
    return folder


@pytest.fixture(scope="module")
def pretrained(own, tmp_path_factory):
    """The same, and the run folders with outside weights, which the released code makes now."""
    code = tmp_path_factory.mktemp("released")
    git = ["git", "-C", HERE.parents[1]]
    if not shutil.which("git") or subprocess.run([*git, "cat-file", "-e", COMMIT]).returncode:
        pytest.skip(f"git does not have the commit {COMMIT}")
    subprocess.run([*git, "archive", "-o", code / "code.zip", COMMIT, "fruitlib"], check=True)
    shutil.unpack_archive(code / "code.zip", code)
    environment = os.environ | {"PYTHONPATH": str(code), "ORT_DISABLE_TELEMETRY": "1"}
    subprocess.run(
        [sys.executable, HERE / "make.py", "pretrained", own], env=environment, check=True
    )
    return own


def require_same_grades(folder, kind, study, method):
    run = folder / f"{kind}-{study}"
    released = json.loads((run / "grades.json").read_text(encoding="utf-8"))[method]
    # A model that always gives one answer must fail.
    assert len({label for _, label, *_ in released}) > 1
    assert not any(error for _, _, _, error, *_ in released)

    def in_order(grades):
        return sorted(grades, key=lambda grade: (grade[0], grade[2:6]))

    expected = [(file, label, *box, score) for file, label, score, _, *box in released]
    found = [
        (row.file.name, row.label, row.x0, row.y0, row.x1, row.y1, row.score)
        for row in fruitlib.predict(run, folder / "inputs" / study, method=method)
    ]
    assert in_order(found) == [pytest.approx(grade, abs=0.005) for grade in in_order(expected)]


@pytest.mark.parametrize(("study", "method"), [(s, m) for s in OWN for m in OWN[s]])
def test_a_committed_run_keeps_its_grades(own, study, method):
    require_same_grades(own, "own", study, method)


def test_runs_with_pretrained_weights_keep_their_grades(pretrained):
    """One test, so that parallel workers do not each make the folders."""
    for study, methods in PRETRAINED.items():
        for method in methods:
            require_same_grades(pretrained, "pretrained", study, method)
