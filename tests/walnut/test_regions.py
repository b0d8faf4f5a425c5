from dataclasses import replace

import numpy as np
import pytest
from skimage import measure

from fruitlib.walnut import FEATURES, label_regions, region_features, segment
from fruitlib.walnut.tables import overlaps, thin


def described(found):
    regions = label_regions(found)
    return regions, [dict(zip(FEATURES, r, strict=True)) for r in region_features(found, regions)]


def test_a_bar_with_a_hole_worked_by_hand():
    bar = np.zeros((100, 100), bool)
    bar[45:55, 30:70], bar[49:51, 49:51] = True, False
    blank = segment(np.full((100, 100, 3), 80, np.uint8))
    _, [row] = described(replace(blank, nut=np.ones_like(bar), defects=bar))
    expected = {
        "aspect ratio": 4, "Euler number": 0, "vertices": 4, "solidity": 0.99, "extent": 0.99,
        "area": 3.96, "mean grey": 80, "entropy": 0, "gradient": 0, "off centre": 0, "moment xy": 0,
    }  # fmt: skip
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert row["dispersion"] == pytest.approx(100**2 / 396, rel=0.02)
    assert row["length"] == pytest.approx(100 * 40 / np.sqrt(10_000 / np.pi))


@pytest.mark.parametrize("kind", ["T-crack", "breakage", "side spot"])
def test_agrees_with_scikit_image(nut, kind):
    found = segment(nut(4, kind, height=480).image)
    regions, rows = described(found)
    assert rows
    for row, region in zip(rows, measure.regionprops(regions, found.luma), strict=True):
        assert row["Euler number"] == region.euler_number
        assert row["eccentricity"] == pytest.approx(region.eccentricity)
        assert row["moment xx"] == pytest.approx(region.moments_normalized[0, 2])
        assert row["mean grey"] == pytest.approx(region.intensity_mean)
        if region.area > 100:  # the two libraries draw a hull half a pixel apart
            assert row["solidity"] == pytest.approx(region.solidity, abs=0.05)


def test_overlaps_worked_by_hand():
    shared = overlaps(np.array([0, 1, 1, 2, 2]), 3, np.array([1, 0, 2, 2, 2]), 2)
    assert shared.tolist() == [[1, 0, 1], [0, 0, 2], [0, 0, 0]]


def test_thinning_keeps_every_defect_and_only_the_given_rows():
    kind = np.array([0] * 20 + [1, 2, 3])
    kept = thin(kind, np.arange(5, 22), 2, seed=0)
    assert (kind[kept].tolist(), kept.min() >= 5) == ([0, 0, 0, 0, 1, 2], True)
