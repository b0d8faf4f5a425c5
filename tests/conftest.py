import numpy as np
import pytest
from PIL import Image

from fruitlib.simulate.walnut import best_view, grow


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FRUITLIB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def nut():
    """Makes a small simulated photo from a seed and some kinds of defect."""
    return lambda seed, *kinds, height=240: best_view(
        grow(np.random.default_rng(seed), kinds), seed, height
    )


@pytest.fixture(scope="session")
def save():
    def write(path, image, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path, **options)
        return path

    return write
