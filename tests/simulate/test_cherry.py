import numpy as np
import pytest

from fruitlib.simulate.cherry import CLASSES, grow, photograph


def views(kind, seed):
    rng = np.random.default_rng(seed)
    cherry = grow(rng, kind)
    return [photograph(cherry, view, rng, 96) for view in range(6)]


@pytest.mark.parametrize("kind", CLASSES)
def test_some_view_shows_the_class_and_no_view_another(kind):
    for seed in range(8):
        photos = views(kind, seed)
        assert {photo.label for photo in photos} - {"sound"} == {kind} - {"sound"}
        assert not any((photo.defect & ~photo.fruit).any() for photo in photos)


@pytest.mark.parametrize("kind", ["crack", "nose crack", "rot"])
def test_a_surface_defect_is_hidden_in_some_view(kind):
    assert all("sound" in {photo.label for photo in views(kind, seed)} for seed in range(8))


def test_one_seed_gives_one_picture():
    assert np.array_equal(views("rot", 3)[2].image, views("rot", 3)[2].image)
