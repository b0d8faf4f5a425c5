"""The trials' machinery on a toy study, and the real studies' plans against their records."""

import os
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from fruitbook import records, trials
from fruitbook.blueberry import trials as detectors
from fruitbook.blueberry.evidence import detected
from fruitbook.classifiers import Graded
from fruitbook.commands import ablation
from fruitbook.trials import Arm, Record, Trial, difference, mean_of
from fruitlib.blueberry.augment import Boxed
from fruitlib.blueberry.scoring import score
from fruitlib.commands.cli import main
from fruitlib.prediction import Prediction
from fruitlib.report import Bootstrap
from fruitlib.studies import STUDIES

FACTS = ("photo", "kind", "side", "overlapped")


class Toy(Trial):
    """Files in the folder `data` stand for its data and its training, and count its runs."""

    def file(self, folder=None):
        return Trial.file(replace(self, data="toy"), folder)

    def pin_data(self):
        return Path(self.data, "data").read_text()

    def pin_training(self):
        return np.loadtxt(Path(self.data, "training"), ndmin=1)

    def run(self):
        if Path(self.data, f"kill {self.seed}").exists():
            os.kill(os.getpid(), signal.SIGTERM)
        with Path(self.data, "runs").open("a") as runs:
            runs.write(f"{self.seed}\n")
        return {"score": np.array(self.settings["x"] + self.seed)}

    def score(self, outcomes):
        return float(outcomes["score"])


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """A function that runs the toy study, and returns the seeds that it trained."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECORD", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    monkeypatch.setattr(records, "RECORDED", tmp_path / "recorded")
    monkeypatch.setattr(ablation, "cpu_count", lambda: 1)
    (tmp_path / "data").write_text("photos")
    (tmp_path / "training").write_text("1.0")

    def run(*options, x=1, status=0):
        arms = {"arm": Arm(Toy(str(tmp_path), {"x": x}))}
        monkeypatch.setattr(ablation, "arms", lambda study: arms)
        monkeypatch.setenv("FRUITLIB_CACHE", str(tmp_path / f"cache{os.urandom(4).hex()}"))
        (tmp_path / "runs").write_text("")
        assert main(["ablation", "--only", "pear", *options]) == status
        return sorted(map(int, (tmp_path / "runs").read_text().split()))

    return run


def test_only_other_settings_data_or_training_make_a_trial_stale(toy, tmp_path):
    assert toy() == [0, 1, 2]
    (tmp_path / "training").write_text("1.0001")  # another processor's rounding
    assert toy() == []
    for name, content in {"training": "1.01", "data": "other photos"}.items():
        (tmp_path / name).write_text(content)
        assert toy() == [0, 1, 2]
    assert toy(x=2) == [0, 1, 2]


def test_a_killed_trial_is_all_that_is_lost(toy, tmp_path, capsys):
    (tmp_path / "kill 1").touch()
    assert toy(status=1) == [0]
    assert "pear, arm, fold 0, seed 1" in capsys.readouterr().err
    (tmp_path / "kill 1").unlink()
    assert toy() == [1, 2]


def test_only_record_writes_the_record_and_a_rerun_is_set_beside_it(toy, monkeypatch, capsys):
    toy()
    assert not records.RECORDED.exists()
    monkeypatch.setenv("RECORD", "1")
    assert toy() == [0, 1, 2]
    monkeypatch.delenv("RECORD")
    toy("--out", "again")
    assert "seed 2: 3.000 (recorded: 3.000)" in capsys.readouterr().out


def test_no_trial_starts_after_the_minutes(toy, capsys):
    assert toy("--minutes", "0.002") == [0]
    assert "2 trials are still to be run" in capsys.readouterr().out
    assert toy("--minutes", "0", status=2) == []


def test_trials_run_on_dask(toy):
    distributed = pytest.importorskip("distributed")
    options = {"processes": False, "dashboard_address": None, "host": "127.0.0.1"}
    options["protocol"] = "tcp://"
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        assert toy("--scheduler", cluster.scheduler_address) == [0, 1, 2]


def test_an_arm_is_judged_on_whole_seeds_and_three_of_them(toy):
    arm = Arm(Toy("", {"x": 1}), seeds=5, folds=2)
    for count, trial in enumerate(arm.trials, 1):
        Record({}, {"score": np.array(count)}).write(trial.file())
        assert (len(arm.recorded()), arm.ready) == (count // 2, count >= 6)


def test_folds_are_pooled_as_scikit_learn_scores_them(toy):
    rng, arm = np.random.default_rng(0), Arm(Toy("", {"x": 1}), folds=2)
    truth, fold = rng.choice(3, 60, p=[0.6, 0.3, 0.1]), np.arange(60) // 30
    said = rng.integers(3, size=(3, 60))
    for trial in arm.trials:
        tested = fold == trial.fold
        outcomes = {"classes": np.array(list("abc")), "fruit": np.arange(60) // 2, "truth": truth}
        outcomes |= {"tested": tested, "predicted": np.where(tested, said[trial.seed], truth)}
        Record({}, outcomes).write(trial.file())
    graded = Graded(arm)
    wanted = [balanced_accuracy_score(truth, of_seed) for of_seed in said]
    assert graded.balanced_accuracy()[:, 0] == pytest.approx(wanted)
    assert mean_of(graded.balanced_accuracy(tested=False)) == (1, 1, 1)


def test_arms_are_paired_by_seed():
    five, three, fixed = np.arange(5.0)[:, None], np.arange(3.0)[:, None], np.ones((1, 1))
    assert difference(five, three).tolist() == difference(three, five).tolist() == [[0]] * 3
    assert difference(three, fixed).tolist() == [[-1], [0], [1]]


def test_packed_boxes_score_as_the_boxes_did():
    rng, truths, predictions = np.random.default_rng(0), [], []
    for _ in range(14):
        corners = rng.uniform(0, 200, (6, 2))
        truths.append(np.column_stack([corners, corners + 20, rng.integers(3, size=6)]))
        boxes = np.tile(truths[-1][:, :4], (4, 1)) + rng.normal(0, 3, (24, 4))
        predictions.append(Prediction(rng.random((24, 3)), boxes=boxes))
    scored = score(predictions, truths)
    facts = {key: scored.true.get(key, scored.true.kind) for key in FACTS}
    outcomes = {f"test/{key}": value for key, value in facts.items()}
    outcomes |= detectors.packed("test/plain", scored)
    boot = Bootstrap(np.arange(14) // 2, 50)
    weights, unpacked = boot.weights[:, boot.fruit], detectors.unpacked(outcomes, "test/plain")
    assert len(unpacked.found) < len(scored.found)
    assert unpacked.average_precision(weights)[0] == pytest.approx(scored.map50)
    assert unpacked.average_precision(weights) == pytest.approx(scored.average_precision(weights))


def test_the_control_differs_only_in_its_enhanced_fruit():
    images = np.random.default_rng(0).integers(256, size=(12, 64, 64, 3), dtype=np.uint8)
    photos = [Boxed(image, np.array([[8, 8, 24, 24, 0]], "f4")) for image in images]
    mixed, control = (
        detectors.training_set(photos, space, np.random.default_rng(1)) for space in ("CIELab", "")
    )
    changed = np.array([a.image != b.image for a, b in zip(mixed, control, strict=True)])
    assert changed.any(axis=(1, 2, 3)).sum() == len(mixed) / 4
    assert changed[:, 8:24, 8:24].sum() == changed.sum()


def test_every_record_belongs_to_a_trial():
    assert sorted((records.RECORDED / "trials").rglob("*.*")) == trials.recorded_files(STUDIES)


def test_alpha_is_the_best_on_validation_photos():
    tried = [alpha for alpha in detectors.ALPHAS if detectors.ARMS[f"α = {alpha}"].ready]
    scores = {alpha: detected(f"α = {alpha}").values("val/plain").mean() for alpha in tried}
    assert max(scores, key=scores.get) == detectors.ALPHA
