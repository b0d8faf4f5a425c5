import numpy as np
import pytest
from skimage.measure import regionprops

from fruitlib.blueberry.photos import boxed_photos
from fruitlib.simulate.blueberry import BARE, CLASSES, CONDITIONS, photograph, specimens


@pytest.mark.parametrize("condition", [*CONDITIONS, *BARE])
def test_boxes_fit_the_masks(condition):
    scene = photograph(condition, np.random.default_rng(1))
    boxes = [np.take(region.bbox, [1, 0, 3, 2]).tolist() for region in regionprops(scene.berries)]
    assert boxes == scene.boxes[:, :4].tolist()
    assert bool(boxes) == (condition not in BARE)


def test_the_stored_labels_are_the_true_boxes():
    data = specimens(64, seed=2)
    stored = boxed_photos(data, [0], 320)[0].boxes
    true = photograph("near", np.random.default_rng([2, 0])).boxes
    assert np.unique(stored.round(), axis=0).tolist() == np.unique(true, axis=0).tolist()
    assert data.box_classes == CLASSES
