import numpy as np
import pytest
from PIL import Image

from fruitlib.blueberry import anchors, augment, layers, overlap, training, yolo
from fruitlib.blueberry.anchor_free import AnchorFreeDetector
from fruitlib.blueberry.augment import Boxed
from fruitlib.blueberry.inspector import Finder, keep
from fruitlib.blueberry.overlap import suppress
from fruitlib.blueberry.scoring import score
from fruitlib.prediction import Prediction
from fruitlib.pretrained.backend import keras

NINE = np.float32([[[10, 10], [14, 14], [18, 18]]]) * np.float32([1, 2, 4])[:, None, None]


def random_boxes(rng, count):
    low = rng.integers(0, 40, (count, 2))
    return np.column_stack(
        [low, low + rng.integers(6, 24, (count, 2)), rng.integers(0, 3, count)]
    ).astype("f4")


def finding(*rows):
    rows = np.array(rows, float).reshape(-1, 6)
    return Prediction(np.eye(3)[rows[:, 4].astype(int)] * rows[:, 5:], boxes=rows[:, :4])


def test_iou_counts_pixels():
    boxes, masks = random_boxes(np.random.default_rng(0), 30), np.zeros((30, 64, 64), bool)
    for mask, (x0, y0, x1, y1, _) in zip(masks, boxes.astype(int), strict=True):
        mask[y0:y1, x0:x1] = True
    counted = (masks[:, None] & masks).sum(axis=(2, 3)) / (masks[:, None] | masks).sum(axis=(2, 3))
    assert overlap.iou(boxes[:, None], boxes) == pytest.approx(counted, abs=1e-5)


@pytest.mark.parametrize("ops", [np, keras.ops])
def test_the_measures_on_a_worked_case(ops):
    a, b = np.float32([0, 0, 4, 4]), np.float32([2, 1, 6, 3])
    shape = (2 / np.pi * (np.arctan(2) - np.pi / 4)) ** 2
    assert float(overlap.alpha_eiou(a, b, ops)) == pytest.approx(
        0.008 - 1 / 2197 - 1 / 64, abs=1e-6
    )
    assert float(overlap.ciou(a, b, ops)) == pytest.approx(
        0.2 - 1 / 13 - shape**2 / (0.8 + shape), abs=1e-6
    )


@pytest.mark.parametrize("seed", range(4))
def test_suppression_agrees_with_tensorflows(seed):
    import tensorflow as tf

    rng = np.random.default_rng(seed)
    boxes, scores = random_boxes(rng, 80)[:, :4] + rng.random((80, 4), "f4"), rng.random(80, "f4")
    assert overlap.suppress(boxes, scores) == list(
        tf.image.non_max_suppression(boxes, scores, 99, 0.45)
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_box_follows_its_fruit(seed):
    y, x = np.mgrid[:150, :200] + 0.5
    disc = np.hypot((x - 120) / 30, (y - 60) / 20) < 1
    photo = Boxed(
        np.dstack([255 * disc, 0 * disc, 0 * disc]).astype("u1"), np.float32([[90, 40, 150, 80, 2]])
    )
    image, boxes = augment.vary(photo, 0.8, np.random.default_rng(seed), 300, 260)
    rows, columns = np.nonzero((image[..., 0] > image[..., 0].max() / 2) & (image[..., 1] == 0))
    assert boxes[0] == pytest.approx(
        [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1, 2], abs=1
    )


def test_anchors_find_nine_planted_sizes():
    sides = np.repeat(np.geomspace(8, 200, 9), 20)[:, None] * np.random.default_rng(0).lognormal(
        0, 0.02, (180, 2)
    )
    assert anchors.fit_anchors(sides)[..., 0].ravel() == pytest.approx(
        np.geomspace(8, 200, 9), rel=0.03
    )


def test_fewer_fruit_than_anchors_give_anchors_of_their_sizes():
    found = anchors.fit_anchors(np.float32([[10, 12], [30, 20], [30, 20]]))
    assert np.unique(found.reshape(9, 2).round(3), axis=0).tolist() == [[10, 12], [30, 20]]


@pytest.mark.parametrize("seed", range(5))
def test_a_slot_is_only_given_a_box_that_it_can_reach(seed):
    boxes, slots = random_boxes(np.random.default_rng(seed), 3), anchors.slots(NINE, 64)
    owner = anchors.assign(boxes, NINE, 64)
    own, slots = boxes[owner[owner >= 0]], slots[owner >= 0]
    assert len(own) >= 9
    assert (np.abs((own[:, :2] + own[:, 2:4]) / 2 - slots[:, :2]) <= slots[:, 4:]).all()
    assert (own[:, 2:4] - own[:, :2] < 4 * slots[:, 2:4]).all()


def test_yolov5s_has_its_published_number_of_weights():
    network = yolo.Yolo(80, NINE, 64, yolo.YOLOV5S).network
    assert sum(np.prod(weights.shape) for weights in network.trainable_weights) == 7_235_389


@pytest.mark.parametrize(
    "design", [lambda: AnchorFreeDetector(3, 64), lambda: yolo.Yolo(3, NINE, 64, width=0.1)]
)
def test_lowering_the_loss_makes_the_outputs_decode_to_the_truth(design):
    import tensorflow as tf

    model, truth = design(), np.float32([[4, 6, 26, 24, 2], [34, 30, 60, 62, 0]])
    targets = np.float32([model.targets(truth), model.targets(truth[:0])])
    raw, adam = (
        tf.Variable(tf.zeros((2, *model.network.output_shape[1:]))),
        keras.optimizers.Adam(0.1),
    )

    @tf.function
    def step():
        with tf.GradientTape() as tape:
            loss = model.loss(targets, raw)
        adam.apply([tape.gradient(loss, raw)], [raw])

    for _ in range(300):
        step()
    proposed, blank = np.asarray(model.decode(raw)), np.zeros((64, 64, 3), "u1")
    full, empty = (
        Finder("", lambda _, own=own: own[None], 64, model.filter, 0.5).detect(blank)
        for own in proposed
    )
    order = full.boxes[:, 0].argsort()
    assert full.boxes[order] == pytest.approx(truth[:, :4], abs=2)
    assert (full.scores[order].argmax(axis=1).tolist(), len(empty.boxes)) == ([2, 0], 0)


@pytest.mark.parametrize(
    ("name", "turn", "sides"),
    [("a.jpg", 1, (1600, 800)), ("a.jpg", 6, (800, 1600)), ("a.png", 1, (1600, 800))],
)
def test_boxes_come_in_the_pixels_of_the_upright_photo(tmp_path, save, name, turn, sides):
    exif = Image.Exif()
    exif[0x0112] = turn
    path = save(tmp_path / name, np.zeros((800, 1600, 3), "u1"), exif=exif)
    proposed = np.float32([[[8, 4, 16, 24, 0.9], [-5, -5, 70, 70, 0.8], [40, 40, 60, 60, 0.7]]])
    found = Finder("", lambda _: proposed, 64, "iou").examine(path)
    assert found.boxes.tolist() == [
        [200, 100, 400, 600],
        [0, 0, *sides],
    ]  # the third is in the padding


def test_average_precision_on_a_worked_case():
    a, b, elsewhere = [0, 0, 10, 10], [20, 0, 30, 10], [50, 50, 60, 60]
    found = [finding([*a, 0, 0.9], [*elsewhere, 0, 0.8], [*b, 0, 0.7], [*a, 2, 0.95]), finding()]
    scored = score(found, [np.array([[*a, 0], [*b, 0]]), np.array([[*a, 1]])])
    assert scored.map50 == pytest.approx((51 + 50 * 2 / 3) / 101 / 2)  # class 1 is never found
    assert (scored.found.hit.tolist(), scored.true.score.tolist()) == (
        [True, False, True, False],
        [0.9, 0.7, 0],
    )
    assert scored.unbiased_cut() == pytest.approx(0.75)  # three boxes, for three fruit


@pytest.mark.parametrize("seed", range(4))
def test_a_resampled_map_is_cocos_on_the_repeated_photos(seed):
    rng = np.random.default_rng(seed)
    truths = [random_boxes(rng, 6) for _ in range(5)]
    noise = [[*rng.normal(0, 2, 4), 0] for _ in range(6)]
    found = [finding(*np.column_stack([boxes + noise, rng.random(6)])) for boxes in truths]
    times = np.array([2, 0, 1, 3, 1])
    rows = np.repeat(range(5), times)
    repeated = score([found[row] for row in rows], [truths[row] for row in rows]).map50
    assert score(found, truths).average_precision(times[None])[0] == pytest.approx(repeated)


def test_no_boxes_score_zero():
    scored = score([finding()], [np.array([[0, 0, 5, 5, 1]])])
    assert (scored.map50, scored.average_precision(np.ones((1, 1)))[0]) == (0, 0)


def test_one_group_of_photos_gives_no_interval():
    scored = score([finding([0, 0, 5, 5, 1, 0.9])] * 2, [np.array([[0, 0, 5, 5, 1]])] * 2)
    assert np.isnan(scored.average_precision(np.array([[1, 1], [2, 2]]))[1])
    assert scored.average_precision(np.array([[1, 1], [2, 0]]))[1] == 1


@pytest.mark.parametrize("seed", range(8))
def test_a_flipped_photo_keeps_its_box_on_its_fruit(seed):
    image = np.zeros((90, 120, 3), np.uint8)
    image[20:40, 70:100, 0] = 200
    moved, boxes = augment.flip(
        Boxed(image, np.float32([[70, 20, 100, 40, 1]])), 0.8, np.random.default_rng(seed), 96
    )
    rows, columns = np.nonzero((moved[..., 0] > 70) & (moved[..., 1] == 0))
    assert boxes[0] == pytest.approx(
        [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1, 1], abs=1
    )


@pytest.mark.parametrize("count", [0, 1, 300])
def test_opencvs_filter_keeps_the_same_boxes(count):
    rng = np.random.default_rng(count)
    low, scores = rng.uniform(0, 99, (count, 2)), rng.uniform(0.01, 1, count).astype("f4")
    boxes = np.c_[low, low + rng.uniform(5, 30, (count, 2))].astype("f4")
    assert keep(boxes, scores, "iou") == suppress(boxes, scores)


def test_our_adamw_takes_the_steps_of_kerass():
    gradients = np.random.default_rng(0).normal(size=(5, 3)).astype("f4")
    ours, weights = training.adam(0.5, 5), [keras.Variable([1.0, -2, 3]) for _ in range(2)]
    theirs = keras.optimizers.AdamW.from_config(ours.get_config() | {"weight_decay": 0.05})
    for gradient in gradients:
        for optimizer, variable in zip((ours, theirs), weights, strict=True):
            optimizer.apply([keras.ops.convert_to_tensor(gradient)], [variable])
    assert weights[0].numpy() == pytest.approx(weights[1].numpy(), abs=1e-6)


@pytest.mark.parametrize("maps", [4, 8, 12])
def test_batch_normalisation_trains_as_that_of_keras(maps):
    import tensorflow as tf

    rng = np.random.default_rng(maps)
    x, upstream = tf.constant(rng.normal(2, 3, (2, 6, 10, 14, maps)), "float32")
    weights, results = [*rng.uniform(0.5, 2, (4, maps))], []
    for kind in (layers.BatchNormalization, keras.layers.BatchNormalization):
        (layer := kind(momentum=0.5)).build(x.shape)
        layer.set_weights(weights)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = layer(x, training=True)
        gradients = tape.gradient(y, [x, *layer.trainable_variables], upstream)
        results.append([y, *gradients, *layer.get_weights()])
    for ours, theirs in zip(*results, strict=True):  # the fused kernel's variance divides by n − 1
        np.testing.assert_allclose(ours, theirs, rtol=2e-3, atol=1e-4)
