import runpy

import pytest

from fruitlib.report import judge, read_claims
from fruitlib.runner.notebook import NOTEBOOKS
from fruitlib.studies import STUDIES

ABOVE, ACROSS, BELOW, UNMEASURED = (0.1, 0.3), (-0.1, 0.3), (-0.3, -0.1), (None, None)


@pytest.mark.parametrize(
    ("origin", "intervals", "expected"),
    [
        ("public", [ABOVE, ABOVE], "holds"),
        ("public", [ABOVE, ACROSS], "inconclusive"),
        ("public", [ABOVE], "inconclusive"),
        ("public", [ABOVE, UNMEASURED], "inconclusive"),
        ("public", [ABOVE, BELOW], "does not hold"),
        ("simulated", [ABOVE, ABOVE], "seen in simulation"),
        ("simulated", [ACROSS, BELOW], "not seen in simulation"),
    ],
)
def test_the_rule(origin, intervals, expected):
    effects = [
        {"claim": "X", "check": check, "data": "d", "origin": origin, "low": low, "high": high}
        for check, (low, high) in zip("ab", intervals, strict=False)
    ]
    assert judge({"X": {"checks": ["a", "b"]}}, effects) == {"X": {"d": expected}}


@pytest.mark.parametrize("study", STUDIES)
def test_the_record_measures_every_check_and_figure(study):
    # A verdicts page may derive evidence from the record, so ask the page.
    pages = runpy.run_path(str(NOTEBOOKS / study / "verdicts.py"))["evidence"].pages.values()
    for declared, measured, key in [
        ("checks", "effects", "check"),
        ("figures", "figures", "figure"),
    ]:
        claims = read_claims(study).items()
        wanted = {(name, item) for name, claim in claims for item in claim.get(declared, [])}
        assert {(e["claim"], e[key]) for page in pages for e in page.get(measured, [])} == wanted
