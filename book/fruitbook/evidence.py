"""The full edition's evidence, for the verdicts and for the pages that span the studies."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path

from fruitbook.records import recorded, recorded_file
from fruitbook.trials import Arm
from fruitbook.verdicts import Verdict, judge, read_claims
from fruitlib.files import read_json
from fruitlib.report.intervals import Estimate
from fruitlib.report.page import say
from fruitlib.studies import STUDIES


def estimate(found: dict) -> Estimate:
    """An Estimate, from its form in results."""
    return Estimate(*(float("nan") if found[k] is None else found[k] for k in Estimate._fields))


@dataclass
class Findings:
    """Effects and figures, and the claims whose trials are still `pending`."""

    effects: list[dict] = field(default_factory=list)
    figures: list[dict] = field(default_factory=list)
    pending: set[str] = field(default_factory=set)

    def ready(self, claims: str, *arms: Arm) -> bool:
        """Whether some arms are recorded. If not, the `claims`, as in "B2 B3", are pending."""
        if not all(arm.ready for arm in arms):
            self.pending |= set(claims.split())
            return False
        return True


class Evidence:
    """A study's claims, its trials, and the full edition's results: a build's or the record's."""

    def __init__(self, study: str, results: str = "") -> None:
        self.study, self.claims = study, read_claims(study)
        this_run = read_json(Path(results)) if results else {}
        self.full: dict = this_run if this_run.get("edition") == "full" else recorded(study)
        self.pages = self.full["pages"]

    @cached_property
    def findings(self) -> Findings:
        """The pages' findings, and those that `derive` in the study's ``evidence.py`` adds."""
        findings = Findings()
        for page in self.pages.values():
            findings.effects += page.get("effects", [])
            findings.figures += page.get("figures", [])
        if (Path(__file__).parent / self.study / "evidence.py").exists():
            import_module(f"fruitbook.{self.study}.evidence").derive(findings, self.pages)
        return findings

    def effects(self, claim: str) -> list[dict]:
        return [found for found in self.findings.effects if found["claim"] == claim]

    def figures(self, claim: str) -> list[dict]:
        return [found for found in self.findings.figures if found["claim"] == claim]

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return {
            name: judge(claim, self.effects(name), name in self.findings.pending)
            for name, claim in self.claims.items()
        }

    def banner(self, data: str, origin: str) -> None:
        """Say which `data` the results come from, and when they were measured."""
        if "commit" in self.full:
            when = "Recorded on {date} at commit {commit}, with seed {seed}, on {machine}."
        else:
            when = "Measured in this build, with seed {seed}."
        say(f"{data} {when.format(**self.full)}", "The full edition's results:", f"banner {origin}")


def all_evidence(results: str = "") -> dict[str, Evidence]:
    """The evidence of every study that has claims, and results from a full edition.

    The record stands in for a study that the folder `results` lacks.
    """
    built = {path.stem: str(path) for path in Path(results).iterdir()} if results else {}
    measured = {name for name, file in built.items() if read_json(Path(file))["edition"] == "full"}
    measured |= {study for study in STUDIES if recorded_file(study).exists()}
    return {
        study: Evidence(study, built.get(study, ""))
        for study in STUDIES
        if study in measured and read_claims(study)
    }


def joint_banner(studies: Mapping[str, Evidence], data: str) -> None:
    """Say which `data` a page about several studies draws on, and when each was measured."""
    runs: dict[str, list[str]] = {}
    for study, evidence in studies.items():
        if commit := evidence.full.get("commit"):
            when, name = "Recorded on {date}, with seed {seed}, on {machine}", f"{study} ({commit})"
        else:
            when, name = "Measured in this build, with seed {seed}", study
        runs.setdefault(when.format(**evidence.full), []).append(name)
    told = " ".join(f"{when}: {', '.join(names)}." for when, names in runs.items())
    say(f"{data} {told}", "The full edition's results:", "banner public")
