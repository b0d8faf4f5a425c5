import csv
import json
import re
import subprocess
import sys

import numpy as np
import pytest

import fruitlib
from fruitlib.files import SOURCES
from fruitlib.simulate.cherry import best_view, grow

NAMES = {"sound": "完好", "twin": "=twin"}


def cherry(kind, seed):
    return best_view(grow(np.random.default_rng(seed), kind), seed, 96).image


@pytest.fixture(scope="module")
def trained(tmp_path_factory, save, manual):
    root = tmp_path_factory.mktemp("cherries")
    for seed in range(20):
        kind = list(NAMES)[seed % 2]
        save(root / f"cherries/{NAMES[kind]}/{seed}.jpg", cherry(kind, seed))
    save(root / "cherries/=twin/lens cap.png", np.zeros((50, 50, 3), np.uint8))
    save(root / "new-cherries/a.jpg", cherry("sound", 99))
    manual("cherry", root, "-p", "steps", "5", "-p", "sound", "完好")
    return root / "grader"


def test_run(trained):
    results = json.loads((trained / "results.json").read_bytes())
    assert results["balanced_accuracy"]["better"]["value"] > 0.9
    assert "lens cap.png" in results["data"]["notes"][0]


@pytest.mark.parametrize("method", ["better", "fast"])
def test_predict_grades_and_draws_without_the_training_libraries(trained, tmp_path, save, method):
    for seed, kind in enumerate(NAMES):  # the fast method is too weak to trust on new fruit here
        save(tmp_path / f"new/{kind}.jpg", cherry(kind, seed + 50 * (method == "better")))
    script = (
        "import sys; from fruitlib.commands.cli import main; assert main() == 0; "
        "assert not {'tensorflow', 'keras', 'sklearn', 'pandas'} & set(sys.modules)"
    )
    words = ["predict", trained, "new", "--out", "a.csv", "--draw", "drawn", "--method", method]
    subprocess.run([sys.executable, "-c", script, *words], cwd=tmp_path, check=True)
    with (tmp_path / "a.csv").open(encoding="utf-8") as file:
        assert [row["label"] for row in csv.DictReader(file)] == ["完好", "'=twin"]
    assert len(list((tmp_path / "drawn").iterdir())) == 2


def test_the_manuals_lines_grade_with_the_onnx_file_alone(trained, monkeypatch, capsys):
    page = (SOURCES / "book/own-line.md").read_text(encoding="utf-8")
    (lines,) = re.findall(r"(?s)```python\n(.*?)```", page)
    monkeypatch.chdir(trained.parent)
    for kind, name in NAMES.items():
        exec(lines, found := {"image": cherry(kind, 7)[3:-3]})
        assert capsys.readouterr().out.strip() == name
        (row,) = fruitlib.predict(trained, found["image"], method="better")
        assert found["scores"][0] == pytest.approx(list(row.probabilities.values()), abs=0.05)
