"""Crowds and the like are neither fruit nor background, in training and in scoring."""

import json

import numpy as np
import pytest
from faster_coco_eval import COCO, COCOeval_faster

from fruitlib.blueberry.augment import GREY
from fruitlib.blueberry.photos import boxed_photos, scoring_photos
from fruitlib.blueberry.scoring import score
from fruitlib.blueberry.tables import IGNORED, as_arrays, as_tables
from fruitlib.data import load
from fruitlib.prediction import Prediction


def test_training_sees_nothing_of_an_ignored_region_but_its_boxed_fruit(tmp_path, save):
    save(tmp_path / "a.png", np.full((40, 60, 3), 200, "u1"))
    drawn = {"ripe": [[30, 10], [40, 20]], "__ignore__": [[20, 0], [60, 40]]}
    shapes = [{"label": k, "shape_type": "rectangle", "points": v} for k, v in drawn.items()]
    (tmp_path / "a.json").write_text(json.dumps({"shapes": shapes}))
    data = load(tmp_path, boxes=True)
    [(image, boxes)], [(whole, truth)] = boxed_photos(data, [0], 60), scoring_photos(data, [0], 60)
    assert boxes.round().tolist() == [[30, 10, 40, 20, 0]]
    assert np.all(image == GREY, axis=2).sum() == 40 * 40 - 10 * 10
    assert (image[10:20, 30:40] == 200).all()
    assert (whole.min(), sorted(truth[:, 4])) == (200, [IGNORED, 0])
    for given in (data, data.boxes, data.boxes.query("label == 'ripe'")):
        [table] = as_tables(given, data.table.path)
        assert table.ignore.tolist() == [False, True]
    [given] = as_arrays(as_tables(data, data.table.photo), ["ripe"])
    assert given.tolist() == [[30, 10, 40, 20, 0], [20, 0, 60, 40, IGNORED]]


@pytest.mark.parametrize("seed", range(5))
def test_the_score_is_cocos_with_crowds(seed):
    rng = np.random.default_rng(seed)
    low = rng.uniform(0, 90, (12, 2))
    fruit, crowd = np.c_[low, low + 10], np.array([0, 0, 55, 100.0])
    low = np.vstack([low + rng.normal(0, 1.5, low.shape), rng.uniform(0, 90, (15, 2))])
    found, scores = np.c_[low, low + 10], rng.random(len(low))

    def coco(boxes, **columns):
        rows = [
            {"id": n + 1, "image_id": 1, "category_id": 1, "area": 1, "iscrowd": 0}
            | {"bbox": [*box[:2], *(box[2:] - box[:2])]}
            | {name: values[n] for name, values in columns.items()}
            for n, box in enumerate(boxes)
        ]
        return COCO({"images": [{"id": 1}], "categories": [{"id": 1}], "annotations": rows})

    truth = coco([*fruit, crowd], iscrowd=[0] * 12 + [1])
    judge = COCOeval_faster(truth, coco(found, score=scores), "bbox")
    judge.evaluate(), judge.accumulate()
    true = np.c_[[*fruit, crowd], [0] * 12 + [IGNORED]]
    ours, without = (
        score([Prediction(scores[:, None], boxes=found)], [t]) for t in (true, true[:-1])
    )
    assert ours.map50 == pytest.approx(judge.eval["precision"][0, :, 0, 0, -1].mean())
    assert ours.map50 > without.map50
