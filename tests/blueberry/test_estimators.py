"""The detectors as estimators. tests/commands/test_blueberry.py holds a trained one to a floor."""

import pickle

import cv2
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.utils import estimator_checks

import fruitlib
from fruitlib.blueberry import Detector, PaperDetector, checkpoints, needs, report
from fruitlib.blueberry.augment import GREY
from fruitlib.blueberry.inspector import Finder
from fruitlib.blueberry.performance import Performance
from fruitlib.blueberry.tables import as_tables
from fruitlib.blueberry.validation import validation_mask
from fruitlib.errors import InputError, UsageError
from fruitlib.evaluation import cross_validate
from fruitlib.imaging import shrink
from fruitlib.inputs import as_photos

COLUMNS = ["name", "label", "x0", "y0", "x1", "y1"]
PHOTOS = list(np.random.default_rng(0).integers(256, size=(8, 128, 128, 3), dtype="u1"))
BOXES = pd.DataFrame([[n, "ripe", 16, 16, 48, 48] for n in range(8)], columns=COLUMNS)
EACH = [BOXES[n : n + 1] for n in range(8)]


class Fixed(Detector):
    """In place of a network: a false box, and then the one of BOXES if it has two steps or more."""

    def __init__(self, size=64, steps=2, random_state=0):
        super().__init__(size, steps, random_state)

    def _train(self, photos, size, checkpoint):
        self.learnt_ = photos
        proposed = np.float32([[[40, 40, 60, 60, 0.9], [8, 8, 24, 24, 0.4]]])[:, : self.steps]
        proposed = np.pad(proposed, [(0, 0), (0, 0), (0, len(self.classes_) - 1)])
        yield self.steps, Finder("better", lambda _: proposed, 64, "iou")


def named(*names):
    return pd.DataFrame([[name, name, 1, 1, 9, 9] for name in names], columns=COLUMNS)


def test_the_papers_detector_learns_from_nothing():
    rng, photos, rows = np.random.default_rng(0), [], []
    for number in range(40):
        photos.append(rng.integers(60, 120, (64, 64, 3), np.uint8))
        for left, (label, colour) in enumerate({"a": (230, 40, 40), "b": (40, 40, 230)}.items()):
            x, y, r = 16 + 32 * ((left + number) % 2), *rng.integers([14, 7], [50, 13]).tolist()
            cv2.circle(photos[-1], (x, y), r, colour, cv2.FILLED)
            rows.append([number, label, x - r, y - r, x + r + 1, y + r + 1])
    model = PaperDetector(64, 200, 0.1, changes=("bifpn", "alpha_eiou"), alpha=1)
    assert model.fit(photos, pd.DataFrame(rows, columns=COLUMNS)).validation_score_ > 0.7


def test_a_worked_case():
    model = Fixed().fit(PHOTOS, BOXES)
    assert (model.validation_score_, model.min_score_) == pytest.approx((0.5, 0.65))
    found = model.predict(PHOTOS[:1]).drop(columns="score")
    assert found.to_numpy().tolist() == [[0, "ripe", 80, 80, 120, 120]]
    assert model.score(PHOTOS, BOXES.assign(label="RIPE")) == pytest.approx(0.5)
    assert model.score(PHOTOS, pd.concat([BOXES, BOXES.assign(label="new")])) == pytest.approx(0.25)
    assert model.score(PHOTOS[:1], [pd.DataFrame()]) == 0


def test_an_ignored_region_is_neither_learnt_nor_scored():
    regions = BOXES.assign(label=None, x0=80, y0=80, x1=128, y1=128, ignore=True)
    boxes = pd.concat([BOXES, regions])
    model = Fixed().fit(PHOTOS, boxes)
    assert model.validation_score_ == model.score(PHOTOS, boxes) == 1
    assert model.classes_.tolist() == ["ripe"]
    assert all((image[50:, 50:] == GREY).all() and len(b) == 1 for image, b in model.learnt_)


def test_scikit_learn_can_search_and_cross_validate():
    assert clone(PaperDetector(width=1)).get_params()["width"] == 1
    groups = np.arange(8) // 2
    scores = cross_val_score(Fixed(), PHOTOS, EACH, groups=groups, cv=GroupKFold(2))
    assert scores == pytest.approx([0.5, 0.5])
    search = GridSearchCV(Fixed(), {"steps": [1, 2]}, cv=2).fit(np.array(PHOTOS), EACH)
    assert search.best_params_ == {"steps": 2}


def test_a_name_is_the_end_of_a_path():
    paths = ["/o/a.jpg", "/o/sub/a.jpg", "/o/bare/a.jpg", "/o/ba.jpg", "/p/c.jpg"]
    tables = as_tables(named("a.jpg", "sub\\a.jpg", "../p/c.jpg", "absent.jpg"), as_photos(paths))
    labels = [list(table.label) for table in tables]
    assert labels == [["a.jpg"], ["sub\\a.jpg"], [], [], ["../p/c.jpg"]]
    with pytest.raises(InputError, match="matches several photos"):
        as_tables(named("a.jpg"), as_photos(["/monday/a.jpg", "/tuesday/a.jpg"]))


def test_validation_photos_are_not_learnt_from():
    def learnt(boxes, **options):
        held = [shrink(photo, 80) for photo in PHOTOS]
        images = [image for image, _ in Fixed().fit(PHOTOS, boxes, **options).learnt_]
        return [n for n, photo in enumerate(held) if any((photo == i).all() for i in images)]

    split = BOXES.assign(split=["val", *["train"] * 7])
    assert learnt(split) == [1, 2, 3, 4, 5, 6, 7]
    assert learnt(split, groups=list("aabbccdd")) == [2, 3, 4, 5, 6, 7]
    assert learnt(split, validation=np.arange(8) > 2) == [0, 1, 2]


@pytest.mark.parametrize("seed", range(5))
def test_drawn_validation_takes_whole_groups_and_leaves_a_rare_class(seed):
    tables = as_tables([named("rare"), *[named("common")] * 9, *[named()] * 30], range(40))
    groups = np.arange(40) // 2
    mask = validation_mask(tables, groups, None, seed)
    assert (mask.sum(), len(set(groups[mask]))) == (6, 3)
    assert (mask[0], mask[:10].any()) == (False, True)


def test_a_learning_curve_thins_only_the_photos_that_are_learnt_from(monkeypatch):
    data, sizes = fruitlib.data.load("simulated-blueberry", boxes=True), []

    def spy(*arguments):
        mask = validation_mask(*arguments)
        sizes.append((np.sum(~mask), mask.sum()))
        return mask

    monkeypatch.setattr("fruitlib.blueberry.estimators.validation_mask", spy)
    split = data.rows("train", "val"), data.rows("test")[:4]
    comparison = cross_validate({"better": Fixed(64)}, needs.samples(data), [split])
    assert list(comparison.learning_curve("better", [0.5])) == [48, 96]
    assert sizes == [(96, 32), (48, 32)]


@pytest.mark.parametrize(("rival", "shown"), [(0.4, ["better"]), (0.7, ["better", "paper"])])
def test_validation_scores_say_which_detectors_meet_harder_conditions(rival, shown):
    data = fruitlib.data.load("simulated-blueberry", boxes=True)
    split = data.rows("train", "val"), data.rows("test")[:4]
    methods = {"better": Fixed(), "paper": Fixed()}  # so their test scores are equal
    test = Performance(cross_validate(methods, needs.samples(data), [split]))
    test.models["better"].validation_score_, test.models["paper"].validation_score_ = 0.8, rival
    assert list(report.harder_conditions(test)["changes"]) == shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"boxes": None}, "sequence of DataFrames"),
        ({"boxes": ["ripe"] * 8}, r"boxes\[0\] must be a DataFrame"),
        ({"boxes": EACH[:3]}, "3 items, but X has 8"),
        ({"boxes": BOXES.drop(columns="x1")}, "lacks x1"),
        ({"boxes": BOXES.assign(name="a.jpg")}, "No name in boxes matches"),
        ({"boxes": BOXES[:0]}, "No name in boxes matches"),
        ({"boxes": BOXES.assign(x1=3)}, "x0 < x1"),
        ({"boxes": BOXES.assign(x1="wide")}, "numbers"),
        ({"boxes": BOXES.assign(label=None)}, "must have a label"),
        ({"boxes": BOXES.assign(x0=0, y0=0, x1=0.5, y1=0.5)}, "in pixels"),
        ({"boxes": BOXES.assign(x0=200, x1=300)}, "outside its 128×128"),
        ({"boxes": BOXES[:1]}, "two or more photos"),
        ({"groups": ["bush"] * 8}, "different groups"),
        ({"validation": range(8)}, "True or False"),
        ({"validation": [True] * 8}, "leave some"),
        ({"checkpoint": True}, "folder's path"),
    ],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        Fixed().fit(PHOTOS, **{"boxes": BOXES} | arguments)


@pytest.mark.parametrize("params", [{"size": 100}, {"size": 32}, {"steps": 0}, {"width": 0}])
def test_wrong_parameters(params):
    with pytest.raises(UsageError, match=f"{next(iter(params))} must be"):
        PaperDetector(**params).fit(PHOTOS, BOXES)


@pytest.mark.parametrize("model", [Detector(), PaperDetector()])
def test_scikit_learns_checks_that_need_no_rows_of_numbers(model):
    for check in (
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
    ):
        check(type(model).__name__, model)
    with pytest.raises(NotFittedError):
        model.predict(PHOTOS)


@pytest.fixture(scope="module")
def fitted():
    return Detector(size=128, steps=4).fit(PHOTOS, BOXES)


def test_an_interrupted_fit_goes_on_to_the_same_result(fitted, tmp_path, monkeypatch):
    save, steps = checkpoints.save, []

    def interrupted(file, step, *state):
        save(file, step, *state)
        steps.append(step)
        if steps == [2, 4, 2]:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "save", interrupted)
    with pytest.raises(KeyboardInterrupt):
        clone(fitted).fit(PHOTOS, BOXES, checkpoint=tmp_path)
    resumed = clone(fitted).fit(PHOTOS, BOXES, checkpoint=tmp_path)
    assert steps == [2, 4, 2, 4]
    assert resumed.curve_ == fitted.curve_
    weights = (model.method_.network.get_weights() for model in (resumed, fitted))
    assert all(map(np.array_equal, *weights, strict=True))


def test_another_training_does_not_resume_from_a_checkpoint(tmp_path):
    for steps, boxes in [(1, BOXES), (1, BOXES), (2, BOXES), (1, BOXES.assign(x0=15))]:
        Fixed(steps=steps).fit(PHOTOS, boxes, checkpoint=tmp_path)
    assert len(list(tmp_path.iterdir())) == 3


def test_a_saved_or_pickled_detector_proposes_the_same(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    image = np.float32(PHOTOS[:1])
    for copy in fruitlib.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(fitted)):
        assert (copy.get_params(), copy.curve_) == (fitted.get_params(), fitted.curve_)
        assert copy.min_score_ == fitted.min_score_
        proposed, expected = copy.method_.proposes(image), fitted.method_.network(image)
        assert np.allclose(proposed, expected, rtol=1e-3, atol=1e-3)


def test_a_detector_that_was_loaded_writes_its_network_again(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    fruitlib.load_model(tmp_path / "model").method_.save(tmp_path)
    assert (tmp_path / "better.onnx").read_bytes() == (tmp_path / "model/better.onnx").read_bytes()
