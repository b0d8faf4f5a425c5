import numpy as np
import pytest

from fruitlib.data import draw_outlines, read_image
from fruitlib.simulate.walnut import FAMILY, KINDS, VIEWS, best_view, grow, photograph, specimens


def test_a_seed_gives_one_photo(nut):
    assert np.array_equal(nut(1, "breakage").image, nut(1, "breakage").image)
    assert not np.array_equal(nut(1).image, nut(2).image)


@pytest.mark.parametrize("kind", KINDS)
def test_the_true_mask_is_where_the_damage_is(kind):
    shots = [
        photograph(grow(np.random.default_rng(5), kinds), view, np.random.default_rng(0))
        for view in VIEWS
        for kinds in ([kind], [])
    ]
    damaged, sound = max(zip(shots[::2], shots[1::2], strict=True), key=lambda p: p[0].kinds.sum())
    change = np.abs(damaged.image.astype(int) - sound.image).mean(axis=2)
    assert set(np.unique(damaged.kinds)) == {0, 1 + KINDS.index(kind)}
    assert (damaged.label, sound.label) == (FAMILY[kind], "sound")
    assert change[damaged.kinds > 0].mean() > 30
    assert change[damaged.kinds == 0].mean() < 1


def test_a_tail_spot_shows_from_the_tail_only():
    rng = np.random.default_rng(0)
    nut = grow(rng, ["tail spot"])
    assert [photograph(nut, view, rng, 120).label for view in ("tail", "tip")] == ["spot", "sound"]


def test_image_size_does_not_change_the_nut(nut):
    small, large = (nut(3, "breakage", height=height) for height in (150, 600))
    assert small.nut.mean() == pytest.approx(large.nut.mean(), rel=0.02)
    assert small.kinds.mean() == pytest.approx(large.kinds.mean(), rel=0.05)


def test_difficulty_narrows_cracks():
    easy, hard = (best_view(grow(np.random.default_rng(0), ["I-crack"], None, d)) for d in (0, 1))
    assert easy.kinds.sum() > 3 * hard.kinds.sum() > 0


def test_specimens_are_an_ordinary_data_set():
    data = specimens(2)
    assert (data.origin, list(data.table.group.value_counts())) == ("simulated", [6, 6])
    row = data.table[data.table.label == "crack"].iloc[0]
    image = read_image(row.path)
    assert image[draw_outlines(row.annotation, KINDS, image.shape) == 1].mean() < 60
