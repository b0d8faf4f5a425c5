import json
import shutil

import pytest

import fruitlib
from fruitlib.commands.cli import main


@pytest.fixture(scope="module")
def days(tmp_path_factory, nut, save):
    """Nuts of two days, and a model of Monday's. Tuesday spells a class otherwise."""
    root = tmp_path_factory.mktemp("days")
    for seed in range(6):
        for day, good, start in [("monday", "good", 0), ("tuesday", "Good", 20)]:
            save(root / day / good / f"{seed}.jpg", nut(start + seed).image)
            save(root / day / f"crack/{seed}.jpg", nut(50 + start + seed, "T-crack").image)
    monday = fruitlib.data.load(root / "monday").table
    fruitlib.walnut.Classifier().fit(monday.path, monday.label).save(root / "model")
    return root


def test_a_model_is_scored_on_new_fruit_and_what_it_learnt_from_is_named(days, tmp_path, capsys):
    new = shutil.copytree(days / "tuesday", tmp_path / "new")
    shutil.copy(days / "monday/crack/0.jpg", new / "crack/again.jpg")
    (new / "Good/0.jpg").rename(new / "crack/mislabelled.jpg")
    before = sorted((days / "model").rglob("*"))
    words = ["evaluate", days / "model", "--data", new, "--out", tmp_path / "out"]
    assert main(list(map(str, words))) == 0
    results = json.loads((tmp_path / "out/results.json").read_bytes())
    assert results["trained_on"] == ["crack/again.jpg"]
    assert results["test"]["items"] == 12
    assert results["balanced_accuracy"]["better"]["value"] == pytest.approx((6 / 7 + 1) / 2, 1e-4)
    assert "crack/again.jpg" in capsys.readouterr().out
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "mislabelled.jpg\nlabelled crack, graded good" in report
    assert sorted((days / "model").rglob("*")) == before


def test_an_estimator_on_its_own_training_data_is_told_so(days):
    results = fruitlib.evaluate(
        fruitlib.load_model(days / "model"), fruitlib.data.load(days / "monday")
    )
    assert len(results["trained_on"]) == 12
    assert "trained on all of this" in str(results)
    assert "&lt;h2" in results._repr_html_()


def test_a_corrected_table_of_grades_joins_the_first_days_data(days, tmp_path):
    table = tmp_path / "grades.csv"
    assert main(list(map(str, ["predict", days / "model", days / "tuesday", "--out", table]))) == 0
    words = ["run", "walnut", "--data", days / "monday", "--data", table, "--out", tmp_path / "out"]
    assert main([*map(str, words), "--budget", "quick"]) == 0
    assert json.loads((tmp_path / "out/results.json").read_bytes())["test"]["items"] == 24


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda days: fruitlib.run("apple", days / "monday", days / "x"), "one of walnut, cherry"),
        (lambda days: fruitlib.run("walnut", days / "monday", None), "out must be a folder"),
        (lambda days: fruitlib.run("walnut", days / "monday", days / "x", sed=1), "Use budget, se"),
        (lambda days: fruitlib.evaluate(3, days / "monday"), "a folder or a fitted estimator"),
        (lambda days: fruitlib.evaluate(days / "model", days / "monday/good"), "No labels found"),
        (lambda days: fruitlib.predict(days / "model", 3), "input 0 must be a path"),
    ],
)
def test_a_wrong_argument_says_what_was_expected(days, call, message):
    with pytest.raises(fruitlib.InputError, match=message):
        call(days)
