import csv
import re
import shlex
from functools import partial, reduce
from operator import getitem

import numpy as np

from fruitbook import all_evidence, estimate, recorded
from fruitlib.commands.cli import main
from fruitlib.files import SOURCES, read_json
from fruitlib.simulate.cherry import best_view, grow

README = (SOURCES / "README.md").read_text(encoding="utf-8")


FINDINGS = " ".join(README.partition("## Findings")[2].partition("## Limits")[0].split())
GRADE = "balanced_accuracy"
HEADLINES = [
    *(("walnut", "experiment_hazelnut", GRADE, name) for name in ("baseline", "paper", "better")),
    *(("walnut", "experiment_chestnut", "dice", n) for n in ("the whole nut", "paper", "better")),
    *(("cherry", "experiment_plum", GRADE, name) for name in ("baseline", "paper", "better")),
    *(
        ("blueberry", "experiment_blueberry", "map50", n)
        for n in ("colour alone", "paper", "better")
    ),
    *(("pear", "experiment", GRADE, name) for name in ("baseline", "resnet", "better")),
    ("pear", "05_leaks", "drift_alone", "ResNet50, frozen"),
    *(("pear", "06_better_way", "drift_alone", d) for d in ("the same everywhere", "on a strip")),
]


def result(study, *keys):
    found = reduce(getitem, keys, recorded(study)["pages"])
    return estimate(found) if isinstance(found, dict) else found


def test_the_findings_quote_the_record_in_order_and_no_other_score():
    wanted = [result(*keys) for keys in HEADLINES]
    wanted[:15:3] = [getattr(baseline, "value", baseline) for baseline in wanted[:15:3]]
    quoted = re.findall(r"\d\.\d\d(?: \(\d\.\d\d to \d\.\d\d\))?", FINDINGS)
    assert quoted == [f"{score:.2f}" for score in wanted]


def test_the_findings_in_words_are_the_records():
    def above(score, other):
        return score.low > getattr(other, "high", other)

    dice = partial(result, "walnut", "experiment_chestnut", "dice")
    drift = partial(result, "pear", "06_better_way", "drift_alone")
    sentences = {
        "cannot see a pale crack": above(dice("the whole nut"), dice("paper")),
        "lets its network date bruises that do not exist": above(
            result("pear", "05_leaks", "drift_alone", "ResNet50, frozen"), 1 / 3
        ),
        "cancels an even drift": not above(drift("the same everywhere"), 1 / 3),
        "but not an uneven one": above(drift("on a strip"), 1 / 3),
    }
    assert [words for words, true in sentences.items() if not true or words not in FINDINGS] == []


def test_the_table_of_verdicts_is_the_scoreboards():
    claims = {}
    for evidence in all_evidence().values():
        for name, verdict in evidence.verdicts.items():
            claims.setdefault(verdict.overall, set()).add(name)
    rows = re.findall(r"(?m)^\| ([\w ]+) \| ((?:[A-Z]\d,? )+)\|$", README)
    assert {verdict: set(names.strip().split(", ")) for verdict, names in rows} == claims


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
