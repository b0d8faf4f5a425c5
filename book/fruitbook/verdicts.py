"""From measured effects to verdicts, for the claims in ``book/claims.yml``."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import yaml

from fruitlib.files import SOURCES
from fruitlib.report.intervals import Estimate, over_seeds

CLAIMS = SOURCES / "book" / "claims.yml"
RULES = {
    "Supported": "Every check's interval favours the paper.",
    "Partly supported": "Some do.",
    "Not supported on our data": "None does, and one goes against the paper.",
    "Inconclusive": "The intervals allow both.",
    "Depends on the reading": "Reasonable readings of what the paper omits get different verdicts.",
    "Not tested": "Our data, model or budget is outside what the claim is about.",
    "Reported": "A score or time on the authors' own data or machine. Ours stands beside it.",
}
SUPPORTED, PARTLY, AGAINST, INCONCLUSIVE, DEPENDS, UNTESTED, REPORTED = RULES


def read_claims(study: str) -> dict[str, dict]:
    """A study's claims by id, if any. The head of the file explains their keys."""
    return yaml.safe_load(CLAIMS.read_bytes()).get(study, {})


def effect(claim: str, check: str, data: str, n: int, draws: np.ndarray, reading: str = "") -> dict:
    """The evidence of `n` fruit for one check: draws that are positive where the paper is right.

    Trained networks give a row of draws for each seed. Without a `reading`, it counts under all.
    """
    seeds = len(draws) if draws.ndim == 2 else 0
    found = Estimate.of(over_seeds(draws) if seeds else draws)
    about = {"data": data, "reading": reading, "n": n, "seeds": seeds}
    return {"claim": claim, "check": check, **about, **found._asdict()}


def figure_beside(claim: str, figure: str, data: str, ours: str, seeds: int = 0) -> dict:
    """Our counterpart of a figure that the authors measured on their own data or machine."""
    return {"claim": claim, "figure": figure, "data": data, "ours": ours, "seeds": seeds}


def rule(effects: Sequence[dict]) -> str:
    """The verdict on some effects under one reading."""
    low, high = np.array([[found["low"], found["high"]] for found in effects], float).T
    if (low > 0).any():
        return SUPPORTED if (low > 0).all() else PARTLY
    return AGAINST if (high < 0).any() else INCONCLUSIVE


def by_reading(effects: Sequence[dict]) -> dict[str, str]:
    """The verdict under each reading that some effects name, or under "" if they name none."""
    readings = [found["reading"] for found in effects if found["reading"]] or [""]
    return {
        reading: rule([found for found in effects if found["reading"] in ("", reading)])
        for reading in readings
    }


def verdict(effects: Sequence[dict]) -> str:
    """The verdict on some effects, over all their readings."""
    if not effects:
        return UNTESTED
    first, *others = set(by_reading(effects).values())
    return DEPENDS if others else first


@dataclass(frozen=True)
class Verdict:
    """What was found of a claim: `overall`, for each of its `checks` and under its `readings`."""

    overall: str
    checks: dict[str, str]
    readings: dict[str, str]


def judge(claim: dict, effects: Sequence[dict], pending: bool = False) -> Verdict:
    """Judge a claim by its effects on the data that it names, unless trials are `pending`."""
    untested = dict.fromkeys(claim.get("untested", []), UNTESTED)
    if "checks" not in claim:
        return Verdict(UNTESTED if untested or pending else REPORTED, untested, {})
    counted = [found for found in effects if found["data"] in claim["judged_on"] and not pending]
    checks = {
        check: verdict([found for found in counted if found["check"] == check])
        for check in claim["checks"]
    }
    if UNTESTED in checks.values():
        return Verdict(UNTESTED, checks | untested, {})
    return Verdict(verdict(counted), checks | untested, by_reading(counted))
