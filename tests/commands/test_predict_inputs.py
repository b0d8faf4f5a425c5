"""`predict` on awkward input, with small models that are made without a run."""

import json
import shutil
import socket
import subprocess
import sys

import cv2
import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from fruitlib import InputError, parallel, predict
from fruitlib.commands import grades
from fruitlib.commands.cli import main
from fruitlib.data import load, read_image
from fruitlib.model import Predictor
from fruitlib.walnut.inspector import Inspector
from fruitlib.walnut.views import PixelView, read_nut


def disc(level, shape=(90, 120), dtype="u1"):
    image = np.zeros((*shape, 3), dtype)
    return cv2.circle(image, (shape[1] // 2, shape[0] // 2), shape[0] // 3, [level] * 3, -1)


@pytest.fixture
def learn(save_method):
    """Makes a model that knows each of a data set's photos by heart."""

    def make(data, out, sound=None):
        X = np.array([PixelView(*read_nut(photo)).summary for photo in data.table.photo])
        classes, y = np.unique(data.table.label, return_inverse=True)
        grader = Predictor.fit(KNeighborsClassifier(1), X, y, len(classes))
        save_method(out, Inspector("better", grader), classes, sound, data.bits)
        return out

    return make


NAMES = {"10": 70, "0": 110, "NA": 150, "1": 190, "None": 230}


@pytest.fixture
def model(learn, tmp_path, save):
    for name, level in NAMES.items():
        save(tmp_path / f"in/{name}/a.png", disc(level))
    return learn(load(tmp_path / "in"), tmp_path / "model")


def test_classes_that_look_like_numbers_keep_their_names(model, tmp_path):
    rows = list(predict(model, tmp_path / "in"))
    assert [row.label for row in rows] == [row.file.parent.name for row in rows] == sorted(NAMES)


@pytest.mark.parametrize("shape", [(6000, 8400), (300, 3000)])
def test_fifty_megapixels_and_long_photos_are_graded_alike(model, tmp_path, save, shape):
    [row] = predict(model, save(tmp_path / "new.jpg", disc(NAMES["NA"], shape)))
    assert row.label == "NA"


def test_a_model_keeps_its_scale_for_deep_files(learn, tmp_path):
    for name, level in {"dark": 1000, "bright": 4000}.items():
        (tmp_path / "in" / name).mkdir(parents=True)
        cv2.imwrite(tmp_path / f"in/{name}/a.png", disc(level, dtype="u2"))
    model = learn(load(tmp_path / "in"), tmp_path / "model")
    assert next(predict(model, tmp_path / "in/dark")).label == "dark"

    manifest = json.loads((model / "model.json").read_text())
    del manifest["bits"]  # such a model learnt from files that were each scaled by themselves
    manifest |= {"format": 1, "methods": {"better": manifest["methods"]["better"]["settings"]}}
    (model / "model.json").write_text(json.dumps(manifest))
    assert next(predict(model, tmp_path / "in/dark")).label == "bright"


def test_a_full_disk_leaves_whole_rows_and_the_same_command_finishes(model, tmp_path):
    pytest.importorskip("resource")
    words = ["predict", str(model), str(tmp_path / "in"), "--out"]
    room = 3 * len(str(tmp_path)) + 60  # for the header and two rows, but not a third
    code = (
        f"from resource import *; setrlimit(RLIMIT_FSIZE, ({room}, {room})); "
        "from fruitlib.commands.cli import main; assert main() == 1"
    )
    subprocess.run([sys.executable, "-B", "-c", code, *words, tmp_path / "a.csv"], check=True)
    [partial] = tmp_path.glob("a.csv*")
    assert partial.suffix == ".partial"
    assert [line.endswith(b"\r\n") for line in partial.read_bytes().splitlines(True)] == [True] * 3
    assert main([*words, str(tmp_path / "a.csv")]) == main([*words, str(tmp_path / "b.csv")]) == 0
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()


def fruitlib(*words):
    return main(["predict", *map(str, words)])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize(("old", "new"), [(",NA,", ",10,"), ("\r\n", ",checked\r\n")])
def test_a_corrected_or_extended_table_is_never_replaced(model, tmp_path, capsys, old, new):
    table = tmp_path / "out/a.csv"
    assert fruitlib(model, tmp_path / "in/0", "--out", table) == 0
    assert fruitlib(model, tmp_path / "in", "--out", table) == 0
    table.write_bytes(table.read_bytes().replace(old.encode(), new.encode()))
    before = contents(table.parent)
    assert fruitlib(model, tmp_path / "in", "--out", table, "--draw", tmp_path / "drawn") == 1
    assert "a.csv has been changed" in capsys.readouterr().err
    assert contents(table.parent) == before
    assert not (tmp_path / "drawn").exists()


def test_a_drawing_gives_way_only_to_a_new_one_of_the_same_photo(model, tmp_path, save):
    photo, drawn = save(tmp_path / "card/IMG_1.png", disc(70)), tmp_path / "drawn"
    list(predict(model, photo, draw=drawn))
    monday = contents(drawn)
    save(photo, disc(230))
    for _ in range(2):
        list(predict(model, photo, draw=drawn))
        assert contents(drawn).keys() - monday.keys() == {"1 IMG_1 (2).jpg"}
    assert contents(drawn)["1 IMG_1.jpg"] == monday["1 IMG_1.jpg"]
    assert read_image(drawn / "1 IMG_1 (2).jpg").max() > 200


def test_a_second_writer_of_a_table_or_of_drawings_is_refused(model, tmp_path, monkeypatch):
    words, cells, second = [model, tmp_path / "in", "--out"], grades._cells, []

    def meanwhile(*row):
        monkeypatch.setattr(grades, "_cells", cells)
        second.append(fruitlib(*words, tmp_path / "a.csv"))
        second.append(fruitlib(*words, tmp_path / "b.csv", "--draw", tmp_path / "drawn"))
        return cells(*row)

    monkeypatch.setattr(grades, "_cells", meanwhile)
    assert fruitlib(*words, tmp_path / "a.csv", "--draw", tmp_path / "drawn") == 0
    assert second == [1, 1]
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1 + len(NAMES)


def test_views_are_refused_without_a_sound_class(model, tmp_path, capsys):
    assert fruitlib(model, tmp_path / "in", "--by-folder", "--out", tmp_path / "a.csv") == 2
    assert "-p sound NAME" in capsys.readouterr().err


def test_a_view_that_is_linked_into_two_folders_counts_in_both(learn, model, tmp_path):
    model = learn(load(tmp_path / "in"), model, sound="0")
    for fruit in ("a", "b"):
        shutil.copytree(tmp_path / "in/0", tmp_path / "new" / fruit)
        (tmp_path / "new" / fruit / "z.png").symlink_to(tmp_path / "in/NA/a.png")
    assert [row.label for row in predict(model, tmp_path / "new", by_folder=True)] == ["NA", "NA"]


def test_each_file_is_graded_once_or_counted(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(photos := tmp_path / "in")
    (photos / "NA/link.png").symlink_to(photos / "0/a.png")
    shutil.copy(photos / "0/a.png", photos / "0/a_mask.png")
    for name in ("0/b.CR2", "notes.txt"):
        (photos / name).write_text("something else")
    for _ in range(2):  # the table itself is not counted
        assert fruitlib(model, "0", photos, "1/a.png", "--out", "a.csv") == 0
        said = capsys.readouterr().err
        assert said == "Passed over 3 file(s) that are no photos: a_mask.png, b.CR2, notes.txt.\n"
    assert len((photos / "a.csv").read_text().splitlines()) == 1 + len(NAMES)


@pytest.mark.parametrize("part", ["head", "memory"])
def test_a_pickle_in_a_model_is_not_run(tmp_path, model, part):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    (model / "better-grader.onnx").rename(model / "fast.onnx")
    np.savez(model / f"fast-{part}.npz", patches=np.array([Trap()]))
    settings = {"side": 56} | ({"zooms": [], "looks": [0]} if part == "head" else {})
    manifest = json.loads((model / "model.json").read_text())
    manifest |= {"study": "cherry", "best": "fast", "methods": {"fast": {"settings": settings}}}
    (model / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="damaged") as refusal:
        predict(model, tmp_path / "in")
    assert "allow_pickle" in str(refusal.value.__cause__)
    assert not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("ignore")
def test_a_scheduler_that_does_not_answer_is_named(model, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "PATIENCE", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*ours.getsockname())
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            list(predict(model, tmp_path / "in", scheduler=address))
