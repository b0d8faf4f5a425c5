import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from itertools import islice
from pathlib import Path

import nbformat
import numpy as np
import pytest

from fruitlib import predict
from fruitlib.commands import run as runner
from fruitlib.commands.cli import main
from fruitlib.commands.predict import Job
from fruitlib.commands.rows import rows_of, worst
from fruitlib.data import read_image
from fruitlib.data.formats.labelme import write_outlines
from fruitlib.files import SOURCES, as_text, read_json, remove
from fruitlib.model import Model
from fruitlib.outputs import claim_folder
from fruitlib.prediction import Prediction
from fruitlib.report.results import MIME
from fruitlib.simulate.walnut import KINDS

CRACK = "=裂缝<b>"


def fruitlib(*words):
    return main([str(word) for word in words])


def run(data, out, *more):
    return fruitlib("run", "walnut", "--data", data, "--out", out, "--budget", "quick", *more)


def grades(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def photos(tmp_path_factory, nut, save):
    root = tmp_path_factory.mktemp("my nuts {1}")
    for seed in range(8):
        save(root / "good" / f"{seed}.jpg", nut(seed).image)
        save(root / CRACK / f"{seed}.jpg", nut(50 + seed, "T-crack").image)
    save(root / "good" / "blank.jpg", np.full((50, 50, 3), 255, np.uint8))
    return root


@pytest.fixture(scope="module")
def trained(tmp_path_factory, photos):
    out = tmp_path_factory.mktemp("run")
    assert run(photos, out) == 0
    return out


def test_run_writes_a_whole_result(trained):
    names = {path.name for path in trained.iterdir() if not path.name.startswith(".")}
    assert names == {"report.html", "experiment.ipynb", "results.json", "model"}
    results = json.loads((trained / "results.json").read_bytes())
    assert (results["format"], results["test"]["items"]) == (1, 16)
    assert results["balanced_accuracy"]["better"]["value"] > 0.8  # 13 of the 16 photos


def test_the_report_is_self_contained_and_keeps_text_as_text(trained):
    report = (trained / "report.html").read_text(encoding="utf-8")
    assert "=裂缝&lt;b&gt;" in report
    assert CRACK not in report
    assert "each photo counts as a different fruit" in report
    assert "no fruit was found: good/blank.jpg" in report
    assert report.count('src="') == report.count('src="data:') > 0
    assert "<script" not in report


def test_an_unchanged_run_is_reused(trained, photos):
    before = (trained / "report.html").stat().st_mtime_ns
    assert run(photos, trained) == 0
    assert (trained / "report.html").stat().st_mtime_ns == before


@pytest.mark.parametrize("method", ["better", "paper"])
def test_predict_grades_new_nuts_and_marks_bad_files(trained, tmp_path, nut, save, method):
    new = tmp_path / "new"
    save(new / "a.png", nut(101, "T-crack").image)
    save(new / "b.png", nut(102).image)
    save(new / "c.png", np.zeros((40, 40, 3), np.uint8))
    (new / "d.jpg").touch()
    out, drawn = tmp_path / "grades.csv", tmp_path / "drawn"
    assert fruitlib("predict", trained, new, "--out", out, "--method", method, "--draw", drawn) == 1
    rows = grades(out)
    assert [row["label"] for row in rows] == ["'" + CRACK, "good", "", ""]
    assert [row["decision"] for row in rows] == ["reject", "pass", "unknown", ""]
    assert "d.jpg" in rows[3]["error"]
    assert [path.name for path in sorted(drawn.iterdir())] == ["1 a.jpg", "2 b.jpg", "3 c.jpg"]


def test_predict_imports_nothing_that_training_needs(trained, photos, tmp_path):
    code = (
        "import sys; from fruitlib.commands.cli import main; assert main(sys.argv[1:]) == 0; "
        "assert not {'tensorflow', 'sklearn', 'pandas', 'scipy', 'matplotlib'} & set(sys.modules)"
    )
    words = ["predict", trained, photos / CRACK, "--by-folder", "--out", tmp_path / "a.csv"]
    subprocess.run([sys.executable, "-c", code, *words], check=True)
    assert [row["label"] for row in grades(tmp_path / "a.csv")] == ["'" + CRACK]


def test_predict_keeps_away_from_the_users_files(trained, photos, tmp_path):
    index = tmp_path / "index.csv"
    index.write_text("path,label\n")
    assert fruitlib("predict", trained, photos, "--out", index) == 1
    assert index.read_text() == "path,label\n"
    assert (
        fruitlib("predict", trained, photos, "--out", tmp_path / "a", "--draw", photos / "d") == 1
    )
    assert not (photos / "d").exists()


def test_learns_from_outlines_alone(tmp_path, nut, save):
    for seed in range(12):
        photo = nut(seed, *["breakage"] * (seed % 2))
        write_outlines(save(tmp_path / "in" / f"{seed}.png", photo.image), photo.kinds, KINDS)
    assert run(tmp_path / "in", tmp_path / "out") == 0
    results = json.loads((tmp_path / "out/results.json").read_bytes())
    assert results["data"]["classes"] == ["breakage", "sound"]
    assert results["dice"]["better"]["value"] > 0.7

    new = nut(77, "breakage")
    words = [save(tmp_path / "new.png", new.image), "--out", tmp_path / "a.csv"]
    assert fruitlib("predict", tmp_path / "out", *words, "--draw", tmp_path / "drawn") == 0
    assert grades(tmp_path / "a.csv")[0]["label"] == "breakage"
    drawn = read_image(tmp_path / "drawn/1 new.jpg").astype(int)
    assert np.mean((drawn[..., 2] > drawn[..., 0])[new.kinds > 0]) > 0.7


def test_a_broken_photo_stops_a_rerun_and_the_old_result_stays(trained, photos, tmp_path, capsys):
    data, out = shutil.copytree(photos, tmp_path / "in"), shutil.copytree(trained, tmp_path / "out")
    (data / "good/cut.jpg").write_bytes((data / "good/0.jpg").read_bytes()[:2000])
    assert run(data, out) == 1
    message = capsys.readouterr().err
    assert "cut.jpg" in message
    assert "Traceback" not in message
    assert (out / "results.json").read_bytes() == (trained / "results.json").read_bytes()


def test_wrong_usage_and_a_full_folder(photos, trained, tmp_path, capsys):
    assert run(photos, tmp_path / "out", "-p", "fold", "3") == 2
    assert "Use budget, seed, folds, sound" in capsys.readouterr().err
    assert fruitlib("predict", trained, photos, "--out", tmp_path / "a", "--method", "x") == 2
    assert fruitlib("fetch", "apples") == 2
    (tmp_path / "results.json").write_text("mine")
    assert run(photos, tmp_path) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_one_damaged_view_decides_a_folder():
    model = Model(None, None, ["crack", "good"], "good", 0, None, {}, None)
    views = Prediction(np.array([[bad, 1 - bad] for bad in (0.1, 0.7, 0.1)]))
    row = worst(rows_of(views, model, None), views.scores, model)
    assert (row.label, row.score) == ("crack", 0.7)


def test_formulas_become_text_and_numbers_stay():
    cells = ["=1+1", "@a", "-1+1", "-1", "10", "NA"]
    assert list(map(as_text, cells)) == ["'=1+1", "'@a", "'-1+1", "-1", "10", "NA"]


def test_the_report_answers_first_and_gives_the_command(trained):
    report = (trained / "report.html").read_text(encoding="utf-8")
    parts = ["did best on validation", "go wrong", "look wrong", "more photos help"]
    places = [report.index(part) for part in [*parts, f"predict {trained} ", "The methods</h2>"]]
    assert places == sorted(places)


def test_python_gives_the_commands_rows(trained, photos, tmp_path):
    fruitlib("predict", trained, photos, "--out", tmp_path / "a.csv")
    rows = [[str(r.file), as_text(r.label or ""), r.error] for r in predict(trained, photos)]
    assert rows == [[r["file"], r["label"], r["error"]] for r in grades(tmp_path / "a.csv")]
    assert len(rows) == 17


@pytest.mark.parametrize(("touched", "graded"), [(False, 5), (True, 8)])
def test_a_stopped_predict_resumes_unless_a_photo_changed(
    trained, photos, tmp_path, monkeypatch, touched, graded
):
    new = shutil.copytree(photos / CRACK, tmp_path / "new")
    words, results, seen = ["predict", trained, new, "--out"], Job.results, []
    assert fruitlib(*words, tmp_path / "whole.csv") == 0

    def stopping(*arguments):
        for rows in results(*arguments):
            seen.append(rows)
            if len(seen) == 4:
                raise KeyboardInterrupt
            yield rows

    monkeypatch.setattr(Job, "results", stopping)
    assert fruitlib(*words, new / "a.csv") == 1
    assert [len(grades(file)) for file in new.glob("a.csv*")] == [3]
    assert not (new / "a.csv").exists()
    if touched:
        os.utime(new / "0.jpg", (0, 0))
    assert fruitlib(*words, new / "a.csv") == 0
    assert len(seen) - 4 == graded
    assert [grades(file) for file in new.glob("a.csv*")] == [grades(tmp_path / "whole.csv")]


def test_a_killed_run_leaves_no_result_and_the_same_command_finishes(photos, tmp_path):
    words = ["run", "walnut", "--data", photos, "--out", tmp_path, "--budget", "quick"]
    with subprocess.Popen([sys.executable, "-m", "fruitlib", *words]) as process:
        while process.poll() is None and not any(tmp_path.glob(".fruitlib-run/*/model")):
            time.sleep(0.01)
        process.kill()
    assert [path.name for path in tmp_path.iterdir()] == [".fruitlib-run"]
    assert fruitlib("predict", tmp_path, photos, "--out", tmp_path.parent / "none.csv") == 1
    assert run(photos, tmp_path) == 0
    assert next(predict(tmp_path, photos / "good/0.jpg")).label == "good"


@pytest.fixture
def copied(trained, tmp_path, monkeypatch):
    """A copy of the run, in which training only fetches the first run's notebook and model."""

    def execute(script, values, folder, **_):
        shutil.copytree(trained / "model", folder / "model")
        notebook = nbformat.read(trained / "experiment.ipynb", 4)
        shown = nbformat.v4.new_output("display_data", {MIME: {"summary": str(values["seed"])}})
        notebook.cells.append(nbformat.v4.new_code_cell(outputs=[shown]))
        return notebook

    monkeypatch.setattr(runner, "execute", execute)
    return shutil.copytree(trained, tmp_path / "out")


def seed_of(out):
    return read_json(out / "results.json")["summary"]


def test_a_rerun_keeps_added_files_and_needs_no_cache(copied, photos, tmp_path, monkeypatch):
    monkeypatch.setenv("FRUITLIB_CACHE", str(tmp_path / "new cache"))
    added = [copied / "notes.txt", copied / "model/camera.txt"]
    for file in added:
        file.write_text("mine")
    assert (run(photos, copied, "--seed", 1), seed_of(copied)) == (0, "1")
    assert [file.read_text() for file in added] == ["mine", "mine"]


@pytest.mark.parametrize("name", [*runner.PRODUCTS["run"], "model/better-grader.onnx"])
def test_a_changed_file_is_refused_before_training(copied, photos, monkeypatch, capsys, name):
    monkeypatch.delattr(runner, "execute")
    (copied / name).write_text("mine")
    assert run(photos, copied, "--seed", 1) == 1
    assert f"{copied / name} has been changed" in capsys.readouterr().err
    assert (copied / name).read_text() == "mine"


def test_a_change_during_training_loses_neither_side(copied, photos, monkeypatch, capsys):
    execute = runner.execute

    def editing(*arguments, **options):
        (copied / "report.html").write_text("mine")
        return execute(*arguments, **options)

    monkeypatch.setattr(runner, "execute", editing)
    assert run(photos, copied, "--seed", 1) == 1
    assert str(copied / "new result") in capsys.readouterr().err
    assert (copied / "report.html").read_text() == "mine"
    assert seed_of(copied / "new result") == "1"
    assert next(predict(copied / "new result", photos / "good/0.jpg")).label == "good"


@pytest.mark.parametrize("absent", [".fruitlib-run/hashes.json", ".fruitlib-run"])
def test_a_run_without_hashes_is_replaced_and_kept(copied, photos, capsys, absent):
    remove(copied / absent)
    for name in ("report.html", "model/camera.txt"):
        (copied / name).write_text("mine")
    for seed in "12":
        assert (run(photos, copied, "--seed", seed), seed_of(copied)) == (0, seed)
    [kept] = re.findall("it is kept in (.*)", capsys.readouterr().err)
    assert Path(kept, "report.html").read_text() == "mine"
    assert (copied / "model/camera.txt").read_text() == "mine"


def test_a_run_that_lacks_a_file_is_made_again(copied, photos):
    (copied / "model/better-grader.onnx").unlink()
    assert run(photos, copied) == 0
    assert next(predict(copied, photos / "good/0.jpg")).label == "good"


def test_changed_data_or_a_new_library_is_never_answered_from_before(copied, photos, tmp_path):
    data, keys = shutil.copytree(photos, tmp_path / "in"), []

    def rerun():
        assert run(data, copied) == 0
        keys.append(read_json(copied / "results.json")["key"])

    rerun()
    (data / "good/7.jpg").unlink()
    rerun()
    with pytest.MonkeyPatch.context() as patch:
        for name in ("tensorflow", "tensorflow_cpu", "keras", "opencv_python", "onnxruntime"):
            (found := tmp_path / name / f"{name}-99.dist-info").mkdir(parents=True)
            (found / "METADATA").write_text(f"Name: {name}\nVersion: 99\n")
            patch.syspath_prepend(found.parent)
            rerun()
    assert len(set(keys)) == 7


def test_a_second_run_into_one_folder_is_refused(copied, photos, capsys):
    with claim_folder(copied, "run"):
        assert run(photos, copied, "--seed", 1) == 1
    assert "Another command is writing" in capsys.readouterr().err


def test_a_folder_within_the_data_is_refused(photos, capsys):
    assert run(photos, photos / "out") == 1
    assert "within the data" in capsys.readouterr().err
    assert not (photos / "out").exists()


@pytest.mark.filterwarnings("ignore")  # Dask warns of the worker that it loses
def test_a_cluster_gives_the_local_rows_though_a_worker_is_killed(trained, photos, tmp_path):
    distributed = pytest.importorskip("distributed")
    for number in range(12):
        shutil.copytree(photos, tmp_path / str(number))
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "dask", "worker", address, "--host", "127.0.0.1"]
        options = ["--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen([*command, *options]) for _ in range(2)]
        try:
            cluster.wait_for_workers(2, 60)
            rows = predict(trained, tmp_path, scheduler=address)
            first = list(islice(rows, 40))
            workers[0].kill()
            assert [*first, *rows] == list(predict(trained, tmp_path))
            tasks = cluster.scheduler.n_tasks
            assert tasks >= 12 * 17 / 16

            assert run(photos, tmp_path / "out", "--scheduler", address) == 0
            assert cluster.scheduler.n_tasks >= tasks + 4  # the descriptions
            ours, local = (read_json(own / "results.json") for own in (tmp_path / "out", trained))
            assert ours["photos"] == local["photos"]
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_the_manuals_walnut_example_and_its_python(photos, tmp_path, manual, capsys):
    shutil.copytree(photos, tmp_path / "nuts")
    shutil.copytree(photos / CRACK, tmp_path / "new-nuts")
    manual("walnut", tmp_path)
    assert {row["label"] for row in grades(tmp_path / "grades.csv")} == {"'" + CRACK}
    shutil.copytree(photos, tmp_path / "tuesday", ignore=shutil.ignore_patterns("[0-3].jpg"))
    for name in [*(tmp_path / "nuts").glob("*/[4-7].jpg"), *tmp_path.glob("*/good/blank.jpg")]:
        name.unlink()
    blocks = re.findall(r"(?s)```python\n(.*?)```", (SOURCES / "book/python.md").read_text("utf-8"))
    assert len(blocks[0].splitlines()) < 20
    with chdir(tmp_path):
        exec("".join(blocks), {})
    said = capsys.readouterr().out
    assert float(re.search(r"balanced accuracy of (\S+) .* on 8 test photos", said)[1]) > 0.7
    assert f"7.jpg {CRACK} " in said
