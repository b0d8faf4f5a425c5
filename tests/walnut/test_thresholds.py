import numpy as np
import pytest
from scipy import ndimage
from skimage.filters import threshold_otsu

from fruitlib import InputError
from fruitlib.report import dice
from fruitlib.walnut import Search, find_t1, laplacian_kernel, preprocess, segment

LITERAL = Search(smoothing=0, skip=0, rescale=False)


def histogram(z):
    """Counts whose difference is 50, but for the levels given."""
    slope = np.full(255, 50.0)
    slope[list(z)] = list(z.values())
    return np.concatenate([[1000], 1000 + slope.cumsum()])


@pytest.mark.parametrize("shape", ["cross", "box"])
@pytest.mark.parametrize("centre", [-4, -8, -12, -16])
def test_kernels_ignore_flat_patches(centre, shape):
    kernel = laplacian_kernel(centre, shape)
    assert (kernel[1, 1], kernel.sum()) == (centre, 0)


def test_preprocessing_agrees_with_scipy(nut):
    image = nut(0, "I-crack").image
    kernel = np.array([[-1, -1, -1], [-1, 9, -1], [-1, -1, -1]])[..., None]
    sharp = ndimage.convolve(image.astype(float), kernel, mode="nearest").clip(0, 255)
    expected = ndimage.median_filter(sharp @ [0.299, 0.587, 0.114], 3, mode="nearest")
    assert np.abs(preprocess(image) - expected).max() < 0.6


def test_a_worked_search():
    # 100–96 are steep. 95–91 hold only two gentle values in a row. 90–86 hold three, from 89.
    steep = {100: 900, 99: 500, 98: 400, 97: 300, 96: 200, 93: 90, 90: 85}
    # The first step, 89–80, has too few flat values. The second, 79–70, has five.
    flat = {85: 0, 78: 9, 77: -30, 75: 4, 73: -2, 71: 10}
    walk = find_t1(histogram(steep | flat), 1, LITERAL)
    assert (walk.peak, walk.start, len(walk.steps), walk.t1) == (100, 89, 2, 73)


def test_without_a_shelf_the_last_step_decides():
    walk = find_t1(histogram({100: 900, 95: 12, 72: 20}), 1, LITERAL)
    assert (walk.start, len(walk.steps), walk.t1) == (99, 3, 72)


def test_scaled_counts_give_the_same_threshold(nut):
    found = segment(nut(0, "T-crack").image)
    assert find_t1(found.counts * 16, found.luma.size * 16).t1 == found.t1


@pytest.mark.parametrize("seed", range(30))
def test_any_histogram_gives_a_level_below_the_peak(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 5000, 256) * (rng.random(256) < rng.random() ** 4)
    walk = find_t1(counts, 10**5, rng.choice([LITERAL, Search()]))
    assert 0 <= walk.t1 <= walk.start <= walk.peak <= 254


@pytest.mark.parametrize("background", [None, 30])
def test_finds_nut_and_crack_on_either_background(nut, background):
    photo = nut(3, "T-crack", height=480)
    image = photo.image if background is None else np.where(photo.nut[..., None], photo.image, 30)
    found = segment(image)
    assert found.t2 == threshold_otsu(found.luma)
    assert found.nut.dtype == found.defects.dtype == bool
    assert dice(found.nut, photo.nut) > 0.97
    assert dice(found.defects, photo.kinds) > 0.5
    assert not (found.defects & ~found.nut).any()


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("size", [(1, 1), (50, 70)])
def test_a_blank_image_has_no_nut(level, size):
    found = segment(np.full((*size, 3), level, np.uint8))
    assert not found.nut.any()
    assert not found.defects.any()


def test_a_float_image_is_refused():
    with pytest.raises(InputError, match="RGB uint8"):
        segment(np.zeros((9, 9, 3)))
