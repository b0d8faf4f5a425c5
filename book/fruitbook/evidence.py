"""The full edition's evidence, for the verdicts and for the pages that span the studies."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from fruitbook.records import recorded, recorded_file
from fruitbook.verdicts import read_claims
from fruitlib.files import read_json
from fruitlib.report.intervals import Estimate
from fruitlib.report.page import say, table
from fruitlib.studies import STUDIES


def estimate(found: dict) -> Estimate:
    """An Estimate, from its form in results."""
    return Estimate(*(float("nan") if found[k] is None else found[k] for k in Estimate._fields))


def _derive(study: str, pages: dict[str, dict]) -> dict[str, dict]:
    """More results by page, from `derive` in the study's own ``evidence.py``, if it has one."""
    if not (Path(__file__).parent / study / "evidence.py").exists():
        return {}
    return import_module(f"fruitbook.{study}.evidence").derive(pages)


class Evidence:
    """A study's claims, and the full edition's results: a build's own, or the recorded ones."""

    def __init__(self, study: str, results: str = "") -> None:
        self.claims = read_claims(study)
        this_run = read_json(Path(results)) if results else {}
        fresh = this_run.get("edition") == "full"
        self.full: dict = this_run if fresh else recorded(study)
        self.quick = {} if fresh else this_run
        self.pages = self.full["pages"]
        # Derived on every reading and never recorded, so counted once.
        for page, derived in _derive(study, self.pages).items():
            self.pages[page] |= derived

    def gather(self, what: str, run: dict | None = None) -> list[dict]:
        """The "effects" or "figures" of all pages."""
        return [
            item for page in (run or self.full)["pages"].values() for item in page.get(what, [])
        ]

    def banner(self, data: str, origin: str) -> None:
        """Say which `data` the results come from, and when they were measured."""
        if "commit" in self.full:
            when = "Recorded on {date} at commit {commit}, with seed {seed}, on {machine}."
        else:
            when = "Measured in this build, with seed {seed}."
        say(f"{data} {when.format(**self.full)}", "The full edition's results:", f"banner {origin}")

    def show_verdicts(self, verdicts: dict[str, dict[str, str]]) -> None:
        """Display each claim's verdict on each data set."""
        table({
            (f"{name}. {self.claims[name]['says']}", data): {"verdict": verdict}
            for name, by_data in verdicts.items()
            for data, verdict in by_data.items()
        })  # fmt: skip

    def show_checks(self) -> None:
        """Display every check's difference, and this build's beside it if that is a quick one."""
        rows: dict[tuple[str, str], dict[str, str]] = {}
        runs = {"full edition": self.full} | ({"this quick run": self.quick} if self.quick else {})
        for name, claim in self.claims.items():
            for check, text in claim.get("checks", {}).items():
                for column, run in runs.items():
                    for found in self.gather("effects", run):
                        if (found["claim"], found["check"]) == (name, check):
                            row = rows.setdefault((f"{name}. {text}", found["data"]), {})
                            row[column] = f"{estimate(found):+.2f}, n = {found['n']}"
        table(rows)

    def show_figures(self) -> None:
        """Display the paper's own figures beside ours."""
        ours = {
            (found["claim"], found["figure"]): found["ours"] for found in self.gather("figures")
        }
        table({
            f"{name}. {figure['what']}": {"the paper": figure["paper"], "ours": ours[name, key]}
            for name, claim in self.claims.items()
            for key, figure in claim.get("figures", {}).items()
        })  # fmt: skip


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
