"""From measured effects to verdicts, by the rules in ``book/claims.yml``."""

from collections.abc import Iterable, Sequence

import numpy as np
import yaml

from fruitlib.data.dataset import Dataset
from fruitlib.files import SOURCES
from fruitlib.report.intervals import Bootstrap, Estimate

# For each check of B5, the experiment's name for it on real photos and on simulated bushes.
CONDITIONS = {
    "overexposed": ("overexposed", "overexposed"),
    "backlit": ("darkened", "backlit"),
    "far": ("twice as far", "far"),
    "occluded": ("overlapped, in recall", "heavily occluded"),
}


def read_claims(study: str) -> dict[str, dict]:
    """A study's claims by id, each with its `says` and `at`, and `checks` or `figures` or both."""
    return yaml.safe_load((SOURCES / "book" / "claims.yml").read_bytes())[study]


def effect(claim: str, check: str, data: Dataset, boot: Bootstrap, draws: np.ndarray) -> dict:
    """The evidence for one check: draws from `boot`, positive where the paper is right."""
    about = {"data": data.name, "origin": data.origin, "n": boot.n}
    return {"claim": claim, "check": check, **about, **Estimate.of(draws)._asdict()}


def figure_beside(claim: str, figure: str, data: Dataset, ours: str) -> dict:
    """Our counterpart of a figure that the authors measured on their own data or machine."""
    return {"claim": claim, "figure": figure, "data": data.name, "ours": ours}


def blueberry_evidence(pages: dict[str, dict]) -> dict[str, dict]:
    """The effects and figures for B4 to B6, by the page that measured them.

    The experiment is also a user's report, so it records measurements and knows no claims.
    """
    derived: dict[str, dict] = {}
    tables = {"experiment_blueberry": "changes", "experiment": "from_plain"}
    for side, (name, table) in enumerate(tables.items()):
        page = pages[name]
        assert page["validation"]["paper"] > 0.3, "an untrained detector has nothing to lose"
        data, changes = page["data"], page[table]["paper"]
        about = {"data": data["name"], "origin": data["origin"], "n": page["test"]["groups"]}
        effects = [
            {"claim": "B5", "check": check, **about}
            | {key: value + 0.1 for key, value in changes[names[side]].items()}
            for check, names in CONDITIONS.items()
        ]
        derived[name] = {"effects": effects}

    real = pages["experiment_blueberry"]
    counting = {name: real["at_cut"]["paper"][name] for name in ("precision", "recall", "F1")}
    scores = real["by_class"]["paper"] | counting
    ours = {("B4", name): f"{Estimate(**score):.1%}" for name, score in scores.items()}
    ours["B6", "speed"] = f"{real['paper_milliseconds']:.0f} ms, from the file, in Keras"
    derived["experiment_blueberry"]["figures"] = [
        {"claim": claim, "figure": figure, "data": real["data"]["name"], "ours": text}
        for (claim, figure), text in ours.items()
    ]
    return derived


def verdict(checks: Iterable[str], effects: Sequence[dict]) -> str:
    """Judge a claim on one data set: one refuted check refutes it, and it needs all to hold."""
    holds, fails = (
        ("seen in simulation", "not seen in simulation")
        if effects[0]["origin"] == "simulated"
        else ("holds", "does not hold")
    )
    measured = [found for found in effects if found["low"] is not None]
    if any(found["high"] < 0 for found in measured):
        return fails
    supported = {found["check"] for found in measured if found["low"] > 0}
    return holds if supported >= set(checks) else "inconclusive"


def judge(claims: dict[str, dict], effects: Sequence[dict]) -> dict[str, dict[str, str]]:
    """Each claim's verdict on each data set that tried it, with real data first."""
    verdicts = {}
    for name, claim in claims.items():
        by_data: dict[str, list[dict]] = {}
        for found in sorted(effects, key=lambda found: found["origin"] == "simulated"):
            if found["claim"] == name:
                by_data.setdefault(found["data"], []).append(found)
        verdicts[name] = {data: verdict(claim["checks"], own) for data, own in by_data.items()}
        if "figures" in claim:
            verdicts[name]["the authors' data and machine"] = "not comparable"
    return verdicts
