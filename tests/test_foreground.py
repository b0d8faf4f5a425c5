import cv2
import numpy as np
import pytest

from fruitlib.foreground import box_of, find_fruit
from fruitlib.novelty import Gate

BACKGROUNDS = [(30, 30, 35), (235, 235, 230), (40, 70, 170)]


def tray(circles, background=BACKGROUNDS[0], seed=0):
    image = np.random.default_rng(seed).normal(background, 3, (480, 640, 3)).clip(0, 255)
    image = image.astype(np.uint8)
    for x, y, radius in circles:
        cv2.circle(image, (x, y), radius, (150, 85, 40), cv2.FILLED)
    return image


def boxes(outlines):
    return np.array([box_of(outline) for outline in outlines])


def around(circles):
    return np.array([[x - r, y - r, x + r, y + r] for x, y, r in circles])


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_fruit_of_unequal_size_are_found_row_by_row(background):
    circles = [(110, 130, 80), (320, 110, 22), (500, 140, 60), (200, 360, 50), (420, 350, 70)]
    fruit, tiles = find_fruit(tray(circles, background))
    assert boxes(fruit) == pytest.approx(around(circles), abs=5)
    assert not tiles


@pytest.mark.parametrize("seed", range(10))
def test_two_that_touch_are_parted(seed):
    rng = np.random.default_rng(seed)
    (first, second), turn = rng.integers(45, 80, 2).tolist(), rng.uniform(-0.25, 0.25)
    x, y = ((first + second - 3) * np.array([np.cos(turn), np.sin(turn)])).astype(int).tolist()
    circles = [(200, 240, first), (200 + x, 240 + y, second)]
    assert boxes(find_fruit(tray(circles))[0]) == pytest.approx(around(circles), abs=8)
    assert len(find_fruit(tray(circles), touching=False)[0]) == 1


def test_a_fruit_beside_a_long_row_of_touching_ones_is_no_crumb():
    circles = [(60 + 57 * n, 100, 30) for n in range(10)] + [(300, 300, 13)]
    assert boxes(find_fruit(tray(circles))[0]) == pytest.approx(around(circles), abs=6)


def test_a_white_tile_is_no_fruit():
    image = cv2.rectangle(tray([(150, 240, 70)]), (400, 150), (560, 330), (250,) * 3, cv2.FILLED)
    fruit, tiles = find_fruit(image)
    assert boxes(fruit) == pytest.approx(around([(150, 240, 70)]), abs=5)
    assert boxes(tiles) == pytest.approx(np.array([[400, 150, 560, 330]]), abs=5)


def test_a_fruit_that_a_crack_halves_is_one():
    image = cv2.line(tray([(320, 240, 120)]), (300, 100), (350, 380), BACKGROUNDS[0], 12)
    assert boxes(find_fruit(image)[0]) == pytest.approx(around([(320, 240, 120)]), abs=6)


def test_an_empty_or_a_cluttered_background_has_none():
    clutter = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    assert find_fruit(tray([])) == find_fruit(cv2.resize(clutter, (640, 480))) == ([], [])


@pytest.mark.parametrize("fruit", [6, 30, 600])
def test_a_gate_passes_its_own_kind_and_stops_another(fruit):
    rng, own, other = np.random.default_rng(0), [], []
    for _ in range(20):
        groups = np.repeat(np.arange(fruit), 2)  # near copies must not narrow the limit
        gate = Gate.fit(rng.normal(size=(fruit, 8))[groups], groups, 1.2)
        own.extend(gate.novelty(rng.normal(size=(200, 8))) > 1)
        other.extend(gate.novelty(rng.normal(4, 1, (200, 8))) > 1)
    assert np.mean(own) < 0.01
    assert np.mean(other) > 0.99
