import numpy as np
import pytest

from fruitlib.report import dice
from fruitlib.walnut import find_nut, shell
from fruitlib.walnut.views import METHODS, PixelView


@pytest.mark.parametrize("colour", [(255, 255, 255), (45, 45, 45), (0, 0, 0), (40, 90, 200)])
def test_finds_the_nut_on_any_plain_background(nut, colour):
    photo = nut(1, "breakage")
    image = np.where(photo.nut[..., None], photo.image, colour).astype(np.uint8)
    assert dice(find_nut(image), photo.nut) > 0.97


def test_noise_and_uneven_light_are_no_nut():
    card = np.linspace(225, 245, 300)[:, None] + np.random.default_rng(0).normal(
        0, 3, (200, 300, 3)
    )
    assert not find_nut(card.clip(0, 255).astype(np.uint8)).any()


def test_a_gradient_and_pure_noise_are_no_nut():
    gradient = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None], (200, 256, 3)).copy()
    assert not find_nut(gradient).any()
    assert not find_nut(np.random.default_rng(0).integers(0, 256, (200, 256, 3), np.uint8)).any()


def test_a_tightly_cropped_nut_is_found(nut):
    photo = nut(2)
    box = np.ix_(photo.nut.any(axis=1), photo.nut.any(axis=0))
    assert dice(find_nut(photo.image[box]), photo.nut[box]) > 0.95


@pytest.mark.parametrize("seed", range(10))
def test_pasting_undoes_cropping_even_at_the_edge(seed):
    rng = np.random.default_rng(seed)
    mask = np.zeros(rng.integers(200, 900, 2), bool)
    top, left = rng.integers(0, 100, 2) * (seed % 2)
    mask[top : top + rng.integers(60, 700), left : left + rng.integers(60, 700)] = True
    crop = shell.crop(np.zeros((*mask.shape, 3), np.uint8), mask)
    assert dice(crop.paste(crop.nut, mask.shape), mask) > 0.97


def test_flattening_removes_a_known_shading():
    albedo = np.ones((256, 256))
    albedo[126:130, 40:216] = 0.3
    image = np.repeat((albedo * np.linspace(60, 220, 256))[..., None], 3, 2).astype(np.uint8)
    flat = shell.flatten(shell.Crop(image, np.ones((256, 256), bool), (0, 0, 256)))
    assert flat[30:-30, 30:-30] == pytest.approx(albedo[30:-30, 30:-30], abs=0.03)
    assert shell.mark_features(flat)[1] == pytest.approx([704**0.5, 704**0.5, np.hypot(4, 176)])


def test_the_longest_mark_does_not_depend_on_image_size(nut):
    images = [nut(2, "I-crack", height=height).image for height in (360, 720, 1200)]
    lengths = [PixelView(image, find_nut(image)).summary[5] for image in images]
    assert np.ptp(lengths) < 0.1 * min(lengths)


def test_weak_pieces_are_dropped():
    chance = np.zeros((64, 64), np.float32)
    chance[10:30, 10:30], chance[50:53, 50:53] = 1, 1
    found = shell.outline_defects(chance, np.ones((64, 64), bool), 0.5, 0.3)
    assert (found[10:30, 10:30].all(), found.sum()) == (True, 400)
    assert not shell.outline_defects(0 * chance, np.ones((64, 64), bool), 0.5, 1).any()


@pytest.mark.parametrize("method", METHODS)
def test_a_views_parts_paint_onto_the_crack(nut, method):
    photo = nut(3, "T-crack", height=480)
    view = METHODS[method](photo.image, find_nut(photo.image))
    assert len(view.features()) == len(view.sizes)
    assert np.isfinite(view.features()).all()
    assert dice(view.paint(view.suspects), photo.kinds) > 0.5
