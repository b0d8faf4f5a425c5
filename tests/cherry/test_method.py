import numpy as np
import pytest
from PIL import Image
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import compute_sample_weight

from fruitlib import InputError
from fruitlib.cherry import format1, head, inspector, network
from fruitlib.cherry.photos import alter, read_prepared
from fruitlib.model import open_onnx
from fruitlib.pretrained.graph import Graph


def picture(seed, height=300, width=420):
    coarse = np.random.default_rng(seed).integers(0, 256, (5, 7, 3), np.uint8)
    return np.array(Image.fromarray(coarse).resize((width, height), Image.BICUBIC))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "turned.jpg"])
def test_training_and_predict_prepare_an_image_identically(tmp_path, save, name):
    exif = Image.Exif()
    exif[0x0112] = 6 if "turned" in name else 1
    path = save(tmp_path / name, picture(0, 900, 1300), exif=exif)
    fed = inspector.NetworkGrader(lambda X: X, 64).examine(path).scores
    assert np.array_equal(fed, read_prepared([path]))
    upright = Image.fromarray(np.rot90(picture(0, 900, 1300), -("turned" in name)))
    assert np.abs(fed[0] - np.array(upright.resize((64, 64), Image.BOX))).mean() < 2


@pytest.mark.parametrize("level", [0, 90, 255])
def test_a_photo_of_one_colour_gets_no_grade(tmp_path, save, level):
    path = save(tmp_path / "a.png", np.full((80, 80, 3), level, np.uint8))
    with pytest.raises(InputError, match="no fruit found"):
        inspector.NetworkGrader(lambda X: X, 64).examine(path)


def test_augmentations_match_numpys():
    image = picture(1, 64, 64)
    assert np.array_equal(alter(image, turn=90), np.rot90(image))
    assert np.array_equal(alter(image, mirror=True), np.fliplr(image))
    assert np.array_equal(alter(image, shift=(0.25, 0))[:, 16:], image[:, :-16])


def test_one_seed_gives_one_network_and_its_export_gives_its_answers(tmp_path):
    X, y = np.array([picture(n, 64, 64) for n in range(12)]), np.arange(12) % 3
    first, again, other = (network.train(X, y, 3, 5, seed) for seed in (4, 4, 5))
    assert all(map(np.array_equal, first.get_weights(), again.get_weights(), strict=True))
    assert not np.array_equal(first.get_weights()[0], other.get_weights()[0])
    settings = inspector.NetworkGrader(None, 64, first).save(tmp_path)
    exported = inspector.load(tmp_path, "paper", settings).run(X.astype("f4"))
    assert exported == pytest.approx(first.predict(X, verbose=0), abs=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_locates_the_patches_that_differ(seed):
    rng = np.random.default_rng(seed)
    background, fruit = rng.normal(size=(2, 30))
    patches = background + rng.normal(0, 0.1, (10, 10, 30))
    patches[2:6, 4:9] += fruit - background
    assert format1.locate(patches.reshape(100, 30)) == pytest.approx([0.4, 0.2, 0.9, 0.6], abs=0.02)


def test_crops_of_a_tiny_photo_are_whole():
    crops = format1.crops(picture(0, 2, 3), np.array([0.9, 0.9, 1, 1]), 28, (0.9, 0.7))
    assert crops.shape == (2, 28, 28, 3)


def test_the_head_is_a_balanced_kernel_ridge():
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], [40, 12, 5])
    X, new = np.split(rng.normal(np.tile(y, 2)[:, None], 1, (114, 8)) * np.linspace(40, 60, 8), 2)
    spread = X.std(axis=0)
    ours = head.KernelRidge(X, spread).head(np.eye(3)[y], 0.5)

    def kernel(rows):  # a large constant frees the bias from the penalty
        return rbf_kernel(rows / spread, X / spread, gamma=1 / 32) + 1e4

    peer = KernelRidge(0.5, kernel="precomputed").fit(
        kernel(X), np.eye(3)[y], compute_sample_weight("balanced", y)
    )
    assert ours.logits(new) == pytest.approx(peer.predict(kernel(new)), abs=2e-3)


def test_the_head_in_onnx_is_the_head_in_numpy():
    rng, g = np.random.default_rng(0), Graph()
    photos = rng.integers(100, 110, (3, 2, 2, 3), np.uint8)
    ours = head.Head(rng.normal(21, 1, (9, 12)), np.full(12, 5.0), rng.normal(size=(10, 4)))
    features = g.Cast(g.Reshape("photo", [1, -1]), to=1)
    run = open_onnx(g.serialise({"logits": ours.in_graph(g, features)}))
    assert run(photos)[0] == pytest.approx(ours.logits(photos.reshape(3, -1)), abs=1e-4)


def test_each_block_gets_its_share_of_the_variance():
    X = np.random.default_rng(0).normal(0, [1] * 6 + [1000] * 2, (50, 8))
    variances = (X / head.block_scale(X, [6, 2], [0.25, 0.75])).var(axis=0)
    assert [variances[:6].sum(), variances[6:].sum()] == pytest.approx([2, 6])


def test_looks_keep_the_meaning_of_model_format_1():
    """A saved head expects these crops and turns. Changing them needs a new MODEL_FORMAT."""
    image = np.arange(100 * 100, dtype="f4").reshape(100, 100, 1).repeat(3, axis=2)
    seen = format1.crops(image, np.array([0.25, 0.25, 0.75, 0.75]), 51, (1, 1, 1, 1))
    assert seen[:, 0, ::50, 0].tolist() == [[2525, 2575], [2525, 7525], [7575, 7525], [7575, 2575]]
