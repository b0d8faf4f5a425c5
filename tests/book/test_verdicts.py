import re

import jupytext
import pytest
from docutils.nodes import make_id

from fruitbook import Evidence, judge, read_claims, recorded
from fruitbook.evidence import all_evidence
from fruitlib.commands.notebook import NOTEBOOKS
from fruitlib.files import write_json
from fruitlib.studies import STUDIES, Study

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


@pytest.mark.parametrize("study", all_evidence())
def test_the_record_measures_every_check_and_figure_once(study):
    evidence = Evidence(study)
    for declared, measured, key in [
        ("checks", "effects", "check"),
        ("figures", "figures", "figure"),
    ]:
        claims = evidence.claims.items()
        wanted = {(name, item) for name, claim in claims for item in claim.get(declared, [])}
        found = [(e["claim"], e[key], e["data"]) for e in evidence.gather(measured)]
        assert {(name, item) for name, item, _ in found} == wanted
        assert len(found) == len(set(found))


@pytest.mark.parametrize("study", all_evidence())
def test_the_recorded_verdicts_follow_from_the_recorded_evidence(study):
    evidence = Evidence(study)
    verdicts = judge(evidence.claims, evidence.gather("effects"))
    assert verdicts == evidence.pages["verdicts"]["verdicts"]


@pytest.mark.parametrize("study", STUDIES)
def test_every_claim_points_to_a_section_of_both_editions(study):
    for claim in read_claims(study).values():
        elsewhere = claim.get("elsewhere", {})
        assert set(elsewhere) <= {*claim.get("checks", []), *claim.get("figures", [])}
        for place in (claim["at"], *elsewhere.values()):
            page, anchor = place.split("#")
            prose = "\n".join(
                cell.source
                for cell in jupytext.read(NOTEBOOKS / study / f"{page}.py").cells
                if cell.cell_type == "markdown" and "real-only" not in cell.metadata.get("tags", [])
            )
            assert anchor in map(make_id, re.findall(r"(?m)^#+ (.+)", prose))


def test_only_a_full_build_takes_the_place_of_the_record(tmp_path):
    for study, edition in {"blueberry": "full", "cherry": "quick"}.items():
        run = {"edition": edition, "seed": 7, "pages": recorded(study)["pages"]}
        write_json(tmp_path / f"{study}.json", run)
    studies = all_evidence(str(tmp_path))
    assert list(studies) == list(all_evidence())
    assert [name for name, own in studies.items() if "commit" not in own.full] == ["blueberry"]
    assert len(studies["blueberry"].gather("effects")) == len(
        all_evidence()["blueberry"].gather("effects")
    )


def test_a_study_has_evidence_only_with_claims_and_full_results(tmp_path, monkeypatch):
    studies = list(all_evidence())
    assert studies[:4] == ["walnut", "cherry", "blueberry", "pear"]
    monkeypatch.setitem(STUDIES, "quince", Study("quince"))
    (built := tmp_path / "built").mkdir()
    write_json(built / "quince.json", {"edition": "full", "seed": 0, "pages": {}})
    assert list(all_evidence(str(built))) == studies

    (claims := tmp_path / "claims.yml").write_text("quince: {Q1: {says: It works.}}")
    monkeypatch.setattr("fruitbook.verdicts.CLAIMS", claims)
    assert list(all_evidence(str(built))) == ["quince"]
    write_json(built / "quince.json", {"edition": "quick", "seed": 0, "pages": {}})
    assert list(all_evidence(str(built))) == []


def test_a_misspelt_folder_of_results_is_not_taken_for_the_record(tmp_path):
    with pytest.raises(FileNotFoundError):
        all_evidence(str(tmp_path / "absent"))
