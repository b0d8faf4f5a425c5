import csv
import re
import shlex

import numpy as np
import pytest

from fruitbook import estimate, recorded
from fruitlib.commands.cli import main
from fruitlib.files import SOURCES, read_json
from fruitlib.simulate.cherry import best_view, grow

README = (SOURCES / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("method", ["paper", "better"])
@pytest.mark.parametrize(
    ("study", "data", "measure"),
    [
        ("walnut", "hazelnut", "balanced_accuracy"),
        ("walnut", "chestnut", "dice"),
        ("cherry", "plum", "balanced_accuracy"),
        ("blueberry", "blueberry", "map50"),
    ],
)
def test_a_headline_is_the_recorded_score(study, data, measure, method):
    score = estimate(recorded(study)["pages"][f"experiment_{data}"][measure][method])
    assert f"{score:.2f}" in " ".join(README.split())


def test_every_make_target_exists():
    named = set(re.findall(r"(?m)(?:^|`)make ([\w-]+)", README))
    makefile = (SOURCES / "Makefile").read_text(encoding="utf-8")
    assert {"book", "test"} <= named <= set(re.findall(r"(?m)^([\w-]+):", makefile))


def test_the_commands_run_as_they_stand(tmp_path, monkeypatch, save):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for label, kind in {"good": "sound", "cracked": "twin"}.items():
        folders = {f"plums/{label}": 4, f"other-plums/{label}": 2, "new-photos": 1}
        for folder, count in folders.items():
            for number in range(count):
                photo = best_view(grow(rng, kind), number, 96)
                save(tmp_path / folder / f"{label} {number}.jpg", photo.image)

    lines = re.findall(r"(?m)^fruitlib (.*)", README)
    commands = [shlex.split(line, comments=True) for line in lines]
    assert {words[0] for words in commands} == {"check", "run", "evaluate", "predict"}
    for words in commands:
        quick = ["--budget", "quick", "-p", "steps", "5"] if words[0] == "run" else []
        assert main(words + quick) == 0, words

    assert (tmp_path / "grader/report.html").is_file()
    assert read_json(tmp_path / "evaluation/results.json")["test"]["items"] == 4
    with (tmp_path / "grades.csv").open(encoding="utf-8") as file:
        labels = [row["label"] for row in csv.DictReader(file)]
    assert len(labels) == 2
    assert set(labels) <= {"cracked", "good"}  # so few photos promise no accuracy
