"""From measured effects to verdicts, by the rules in ``book/claims.yml``."""

from collections.abc import Iterable, Sequence

import numpy as np
import yaml

from fruitlib.data.dataset import Dataset
from fruitlib.files import SOURCES
from fruitlib.report.intervals import Bootstrap, Estimate

CLAIMS = SOURCES / "book" / "claims.yml"


def read_claims(study: str) -> dict[str, dict]:
    """A study's claims by id, if any. Each has `says`, `at`, and `checks` or `figures` or both."""
    return yaml.safe_load(CLAIMS.read_bytes()).get(study, {})


def effect(claim: str, check: str, data: Dataset, boot: Bootstrap, draws: np.ndarray) -> dict:
    """The evidence for one check: draws from `boot`, positive where the paper is right."""
    about = {"data": data.name, "origin": data.origin, "n": boot.n}
    return {"claim": claim, "check": check, **about, **Estimate.of(draws)._asdict()}


def figure_beside(claim: str, figure: str, data: Dataset, ours: str) -> dict:
    """Our counterpart of a figure that the authors measured on their own data or machine."""
    return {"claim": claim, "figure": figure, "data": data.name, "ours": ours}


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
