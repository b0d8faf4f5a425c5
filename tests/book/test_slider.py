import base64

import cv2
import numpy as np
import pytest
from bs4 import BeautifulSoup

from fruitbook import slider as module

SETTINGS = {"tens": [0, 100], "units": [0, 20, 40]}


@pytest.fixture
def shown(monkeypatch):
    def show(*arguments, **options):
        outputs = []
        monkeypatch.setattr(module, "display", outputs.append)
        module.slider(*arguments, **options)
        return BeautifulSoup(outputs[0].data, "html.parser")

    return show


def grey(tens, units):
    return np.full((400, 200), tens + units, np.uint8), f"level {tens + units}"


def test_holds_a_small_frame_for_every_combination_and_shows_the_start(shown):
    page = shown(grey, SETTINGS, (100, 20), "A grey card.", "It brightens.", side=100)
    files = [base64.b64decode(image["src"].partition(",")[2]) for image in page.select("img")]
    frames = [cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR) for file in files]
    assert [frame.mean() for frame in frames] == [0, 20, 40, 100, 120, 140]
    assert frames[0].shape == (100, 50, 3)
    (visible,) = page.select(".frame:not([hidden])")
    assert (visible.text, visible.img["alt"]) == ("level 120", "A grey card. tens: 100, units: 20.")
    knobs = [(k["max"], k["value"], k["aria-valuetext"]) for k in page.select("label input")]
    assert knobs == [("1", "1", "100"), ("2", "1", "20")]


def test_text_stays_text(shown):
    text = '"><i>'
    page = shown(lambda _: (grey(0, 0)[0], text), {text: [text]}, [text], text, text)
    assert not page.select("i")
    assert page.text.count(text) == 5


@pytest.mark.parametrize("start", [(100, 30), (100,)])
def test_refuses_a_start_that_has_no_frame(shown, start):
    with pytest.raises(ValueError):
        shown(grey, SETTINGS, start, "A grey card.", "It brightens.")
