import re

import jupytext
import pytest
from bs4 import BeautifulSoup
from docutils.nodes import make_id

from fruitbook import Evidence, read_claims, recorded
from fruitbook.cards import card
from fruitbook.evidence import all_evidence
from fruitbook.verdicts import (
    AGAINST,
    DEPENDS,
    INCONCLUSIVE,
    PARTLY,
    REPORTED,
    SUPPORTED,
    UNTESTED,
    judge,
)
from fruitlib.commands.notebook import NOTEBOOKS
from fruitlib.files import write_json
from fruitlib.studies import STUDIES, Study

ABOVE, ACROSS, BELOW, UNMEASURED = (0.1, 0.3), (-0.1, 0.3), (-0.3, -0.1), (None, None)
ON_NETWORKS = "W5 W6 C1 C2 C3 C4 C5 C6 B2 B3 B4 B5 P3 P4"


CLAIM = {"judged_on": ["real"], "checks": ["a", "b"]}


def found(check, interval, reading="", data="real"):
    low, high = interval
    return {"check": check, "data": data, "reading": reading, "low": low, "high": high}


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (ABOVE, ABOVE, SUPPORTED),
        (ABOVE, ACROSS, PARTLY),
        (ABOVE, BELOW, PARTLY),
        (ABOVE, UNMEASURED, PARTLY),
        (ACROSS, BELOW, AGAINST),
        (ACROSS, ACROSS, INCONCLUSIVE),
        (UNMEASURED, UNMEASURED, INCONCLUSIVE),
    ],
)
def test_the_rule(a, b, expected):
    verdict = judge(CLAIM, [found("a", a), found("b", b)])
    alone = {ABOVE: SUPPORTED, BELOW: AGAINST, ACROSS: INCONCLUSIVE, UNMEASURED: INCONCLUSIVE}
    assert (verdict.overall, verdict.checks) == (expected, {"a": alone[a], "b": alone[b]})


def test_a_claim_fails_only_under_every_reading():
    common = [found("a", ACROSS), found("b", BELOW, "one")]
    assert judge(CLAIM, [*common, found("b", BELOW, "two")]).overall == AGAINST
    verdict = judge(CLAIM, [*common, found("b", ABOVE, "two")])
    assert (verdict.overall, verdict.readings) == (DEPENDS, {"one": AGAINST, "two": PARTLY})
    assert verdict.checks == {"a": INCONCLUSIVE, "b": DEPENDS}


def test_data_outside_the_claim_decides_nothing():
    outside = [found(check, BELOW, data="other") for check in "ab"]
    assert judge(CLAIM, outside).overall == UNTESTED
    assert judge(CLAIM, [*outside, found("a", ABOVE), found("b", ABOVE)]).overall == SUPPORTED


def test_no_verdict_is_given_on_part_of_the_evidence():
    assert judge(CLAIM, [found("a", BELOW)]).overall == UNTESTED
    assert judge(CLAIM, [found("a", BELOW), found("b", BELOW)], pending=True).overall == UNTESTED
    assert judge({"figures": {}}, []).overall == REPORTED
    assert judge({"figures": {}}, [], pending=True).overall == UNTESTED


@pytest.mark.parametrize("study", all_evidence())
def test_the_record_measures_every_check_and_figure_once(study):
    evidence = Evidence(study)
    for name, claim in evidence.claims.items():
        checks = [(e["check"], e["data"], e["reading"]) for e in evidence.effects(name)]
        figures = {figure["figure"] for figure in evidence.figures(name)}
        assert len(checks) == len(set(checks))
        assert figures <= set(claim.get("figures", []))
        if name not in evidence.findings.pending:
            assert {check for check, *_ in checks} == set(claim.get("checks", []))
            assert set(claim.get("judged_on", [])) <= {data for _, data, _ in checks}
            assert figures == set(claim.get("figures", []))


@pytest.mark.parametrize("study", all_evidence())
def test_a_card_on_a_trained_network_names_three_seeds_or_is_not_tested(study):
    evidence = Evidence(study)
    for name in set(evidence.claims) & set(ON_NETWORKS.split()):
        text = BeautifulSoup(card(evidence, name, figures=False), "html.parser").p.text
        seeds = re.search(r"(\d+) seeds", text)
        assert text.startswith(UNTESTED) or (seeds and int(seeds[1]) >= 3), name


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
    assert studies["blueberry"].effects("B1") == all_evidence()["blueberry"].effects("B1")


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
