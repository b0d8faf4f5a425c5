import numpy as np
import pytest
from PIL import Image

import fruitlib
from fruitlib.data import load
from fruitlib.data.shortcuts import given_away, shortcuts


def exif(camera="A", day=1, hour=0):
    tags = Image.Exif()
    tags[272] = camera
    tags.get_ifd(0x8769)[36867] = f"2024:05:{day:02} {hour:02}:00:00"
    return tags


@pytest.fixture(scope="module")
def nuts(nut):
    return [nut(seed, height=120) for seed in range(24)]


@pytest.mark.parametrize("cue", ["background", "photo's size", "camera", "day", ""])
def test_only_the_cue_that_differs_is_named(tmp_path, save, nuts, cue):
    for number, photo in enumerate(nuts):
        marked = number % 2
        image = photo.image
        if marked and cue == "background":
            image = np.where(photo.nut[..., None], image, image // 2 + np.uint8([0, 20, 60]))
        if marked and cue == "photo's size":
            image = image.repeat(2, 0).repeat(2, 1)
        tags = exif("AB"[marked and cue == "camera"], 1 + (marked and cue == "day"), number)
        save(tmp_path / f"{('good', 'bad')[marked]}/{number}.jpg", image, exif=tags)
    checked = fruitlib.check(tmp_path)
    named = [sentence.partition(" is a shortcut")[0] for sentence in checked.shortcuts]
    assert named == [f"The {cue}"] * bool(cue)
    assert repr(checked).startswith(f"The {cue}" if cue else "Found 24 photos")


def test_luck_seldom_raises_the_alarm_though_a_fruits_views_are_alike():
    alarms = []
    for rng in map(np.random.default_rng, range(15)):
        groups = np.repeat(np.arange(16), 4)
        labels = rng.permutation(np.resize(["a", "b"], 16))[groups]
        alarms += given_away(rng.normal(size=(16, 4))[groups], labels, groups)[:1]
    assert len(alarms) <= 1


def test_the_hazelnuts_raise_no_alarm(mirror):
    assert shortcuts(load("hazelnut")) == []
