"""Every file is used, or counted in a note that says why not."""

import re

import numpy as np
import pytest

from fruitlib import InputError
from fruitlib.data import load
from fruitlib.files import walk

STRAYS = [
    "README.md", "notes.txt", "a/clip.mp4", "a/camera.json", "b/side.xml", "b/9.CR3", "Makefile",
    "config.yaml", "runs/labels/other.txt",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("layout", ["classes", "boxes", "table"])
def test_every_file_is_used_or_counted(tmp_path, put, layout, seed):
    rng = np.random.default_rng(seed)
    photos = [put(f"{'ab'[number % 2]}/{number}.png") for number in range(12)]
    chosen = [photo for photo in photos if rng.random() < 0.6]
    needed = []
    if layout == "boxes":
        needed = [put(photo.with_suffix(".txt"), "0 .5 .5 .2 .2") for photo in chosen]
    if layout == "table":
        needed = [put("index.csv", "path\n" + "".join(f"{photo}\n" for photo in chosen))]
    for name in rng.choice(STRAYS, 4, replace=False):
        put(name, "{}")
    data = load(tmp_path, boxes=layout == "boxes")
    files = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert files - {*map(type(tmp_path), data.table.path), *needed} == set(data.left_out)
    counts = re.findall(r"(\d+) left out because", " ".join(data.notes))
    assert sum(map(int, counts)) == len(data.left_out)


@pytest.mark.parametrize("name", ["set/index.csv", "set/labels.csv", "nuts.csv"])
def test_photos_newer_than_the_table_are_named(tmp_path, put, name):
    photos = [put(f"set/{label}/1.png") for label in ("good", "crack")]
    index = put(name, "path,label\n" + "".join(f"{p},{p.parent.name}\n" for p in photos))
    put("set/mould/1.png"), put("set/good/1_mask.png"), put("unrelated/1.png")
    data = load(index)
    assert re.fullmatch(r"1 left out because .* does not list them: .*mould/1.png.", data.notes[0])
    assert tmp_path / "unrelated/1.png" not in data.left_out


def test_a_guessed_encoding_is_named_with_the_classes(put):
    put("a.png"), put("b.png")
    [note] = load(put("t.csv", "path,label\na.png,fêlée\nb.png,gâté", "cp1252")).notes
    assert re.fullmatch(r"t.csv is not UTF-8, .* fêlée, gâté\. .* save it as UTF-8\.", note)
    with pytest.raises(InputError, match=r"(?s)no such file.*save it as UTF-8"):
        load(put("t.csv", "path,label\nfêlée.png,gâté", "cp1252"))


def test_links_give_each_file_once(tmp_path, put):
    for name in ("set/good/1.png", "set/.store/2.png", "outside/deep/3.png"):
        put(name)
    links = {
        "set/latest": ".", "set/good/up": "..", "set/top": "..", "set/again": "good",
        "set/kept": ".store", "set/far": "../outside", "set/far2": "../outside/deep",
        "outside/back": "../set", "outside/loop": ".",
    }  # fmt: skip
    for link, target in links.items():
        (tmp_path / link).symlink_to(target)
    assert sorted(file.name for file in walk(tmp_path / "set")) == ["1.png", "2.png", "3.png"]


@pytest.mark.parametrize(
    "folder", ["$RECYCLE.BIN", "System Volume Information", "@eaDir", "#recycle", ".Trash-1000"]
)
def test_bins_and_thumbnails_are_no_class(tmp_path, put, folder):
    put("good/1.png"), put(f"{folder}/2.png"), put("good/desktop.ini", "")
    data = load(tmp_path)
    assert (list(data.table.name), data.notes) == (["good/1.png"], ())
