import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage.metrics import peak_signal_noise_ratio

from fruitlib import InputError
from fruitlib.blueberry import msrcr
from fruitlib.blueberry.augment import Boxed
from fruitlib.blueberry.synthetic import fruit_mask, synthesise
from fruitlib.report import dice
from fruitlib.simulate.blueberry import photograph


def exact(image, scales):
    light = image + 1.0
    retinex = np.mean([np.log(light / gaussian_filter(light, (s, s, 0))) for s in scales], axis=0)
    colour = np.log1p(125 * light / light.sum(axis=2, keepdims=True)) / np.log1p(125 / 3)
    return np.clip(128.5 + 80 * np.array([1.05, 0.9, 1.05]) * colour * retinex, 0, 255).astype("u1")


@pytest.mark.parametrize("scales", [(15, 80, 250), (2, 30), (40,)])
@pytest.mark.parametrize(
    ("condition", "rows", "columns"), [("backlit", 160, 160), ("near", 97, 151), ("far", 3, 160)]
)
def test_agrees_with_scipys_blurs(condition, rows, columns, scales):
    image = photograph(condition, np.random.default_rng(0), 160).image[:rows, :columns]
    assert peak_signal_noise_ratio(exact(image, scales), msrcr(image, scales=scales)) >= 45


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (200, 0, 30)])
@pytest.mark.parametrize("shape", [(1, 1), (50, 70)])
def test_one_colour_gives_the_offset(colour, shape):
    assert (msrcr(np.full((*shape, 3), colour, np.uint8), offset=90) == 90).all()


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (np.zeros((4, 4, 3)), {}),
        (np.zeros((4, 4), "u1"), {}),
        (np.zeros((4, 4, 3), "u1"), {"scales": [0]}),
        (np.zeros((4, 4, 3), "u1"), {"proportions": (1, 1)}),
    ],
)
def test_refuses_what_it_cannot_use(image, options):
    with pytest.raises(InputError):
        msrcr(image, **options)


def test_a_synthetic_image_changes_the_fruit_and_nothing_else():
    scene = photograph("near", np.random.default_rng(3))
    photo = Boxed(scene.image, scene.boxes)
    mask, changed = fruit_mask(photo), (synthesise(photo).image != scene.image).any(axis=2)
    assert dice(mask > 0.5, scene.berries) > 0.9
    assert changed[mask == 1].mean() > 0.99
    assert not changed[mask == 0].any()
