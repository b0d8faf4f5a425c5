"""Learning from sound fruit alone."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import fruitlib
from fruitlib import InputError
from fruitlib.cherry import AnomalyDetector
from fruitlib.simulate.cherry import best_view, grow


def cherry(kind, seed):
    return best_view(grow(np.random.default_rng(seed), kind, 0), seed, 128)


@pytest.fixture(scope="module")
def root(tmp_path_factory, save):
    """MVTec's layout."""
    root = tmp_path_factory.mktemp("sound")
    for seed in range(22):
        part = "train" if seed < 16 else "test"
        save(root / f"mvtec/{part}/good/{seed:03}.png", cherry("sound", seed).image)
    for seed in range(30, 36):
        photo = cherry("rot", seed)
        save(root / f"mvtec/test/rot/{seed:03}.png", photo.image)
        save(root / f"mvtec/ground_truth/rot/{seed:03}_mask.png", 255 * photo.defect.view("u1"))
    return root


def test_mvtecs_layout_scores_photos_and_pixels_as_predict_does(root):
    results = fruitlib.run("cherry", root / "mvtec", root / "finder", budget="quick")
    assert results["test"]["items"] == 12
    assert results["auroc"]["value"] > 0.9
    assert results["pixel_auroc"] > 0.9

    rows = list(fruitlib.predict(root / "finder", root / "mvtec/test", draw=root / "drawn"))
    rotten, scores = zip(
        *((r.file.parent.name == "rot", r.defect_score) for r in rows), strict=True
    )
    assert roc_auc_score(rotten, scores) == pytest.approx(results["auroc"]["value"], abs=0.01)
    assert len(list((root / "drawn").glob("*.jpg"))) == 12

    evaluated = fruitlib.evaluate(root / "finder", root / "mvtec")
    assert evaluated["test"]["items"] == 12  # without those that it learnt from
    assert evaluated["auroc"]["value"] == pytest.approx(results["auroc"]["value"], abs=0.01)


def test_one_folder_of_sound_fruit_claims_no_score(root):
    results = fruitlib.run("cherry", root / "mvtec/train/good", root / "plain", budget="quick")
    assert "auroc" not in results
    assert "how many it finds is not known" in results["summary"]
    with pytest.raises(InputError, match="no scores of unseen defects"):
        fruitlib.predict(root / "plain", root / "mvtec/test", miss=0.5)


def test_one_class_that_is_not_the_sound_one_is_refused(root):
    with pytest.raises(InputError, match=r"sound NAME|No labels"):
        fruitlib.run("cherry", root / "mvtec/test/rot", root / "refused", budget="quick")


def test_defects_change_no_score_and_the_heat_lies_on_them(root):
    sound, rotten = (sorted(root.glob(f"mvtec/{at}/*")) for at in ("train/good", "test/rot"))
    alone = AnomalyDetector(168).fit(sound)
    beside = AnomalyDetector(168).fit(sound + rotten, ["good"] * 16 + ["rot"] * 6)
    assert np.array_equal(alone.predict_proba(rotten), beside.predict_proba(rotten))
    heat = alone.method_.examine(rotten[0]).heat()
    row, column = (np.array(np.unravel_index(heat.argmax(), heat.shape)) + 0.5) * 128 / len(heat)
    assert np.hypot(*(np.argwhere(cherry("rot", 30).defect) - [row, column]).T).min() < 6
