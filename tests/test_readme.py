import pytest

from fruitbook import estimate, recorded
from fruitlib.files import SOURCES


@pytest.mark.parametrize("method", ["paper", "better"])
@pytest.mark.parametrize(
    ("study", "data", "measure"),
    [
        ("walnut", "hazelnut", "balanced_accuracy"),
        ("walnut", "chestnut", "dice"),
        ("cherry", "plum", "balanced_accuracy"),
        ("blueberry", "blueberry", "map50"),
    ],
)
def test_a_headline_is_the_recorded_score(study, data, measure, method):
    score = estimate(recorded(study)["pages"][f"experiment_{data}"][measure][method])
    assert f"{score:.2f}" in " ".join((SOURCES / "README.md").read_text(encoding="utf-8").split())
