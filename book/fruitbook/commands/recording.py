"""The full edition's recorded results: writing them, and saying how a rerun differs."""

import os
import platform
import subprocess
from collections.abc import Iterator
from datetime import date
from typing import Any

from joblib import cpu_count

from fruitbook.records import recorded, recorded_file
from fruitlib.files import SOURCES, write_json
from fruitlib.report.results import RESULTS_FORMAT

TOLERANCE = 0.005  # smaller differences do not show in the book's two decimals


def wanted() -> bool:
    """Whether ``RECORD`` is 1, without which nothing is recorded."""
    return os.environ.get("RECORD") == "1"


def settle(study: str, pages: dict, seed: int) -> None:
    """Say how new results differ from the record, and replace it if ``RECORD`` is 1."""
    print(*differences(study, pages), sep="\n")
    if wanted():
        write(study, pages, seed)


def provenance() -> dict[str, str]:
    """The commit, the date and the machine."""

    def git(*words: str) -> str:
        return subprocess.run(["git", *words], cwd=SOURCES, capture_output=True, text=True).stdout

    changed = git("status", "--porcelain", "--", ".", ":!book/recorded")
    commit = git("rev-parse", "--short", "HEAD").strip() + ("-dirty" if changed else "")
    cores = "1 core" if cpu_count() == 1 else f"{cpu_count()} cores"
    machine = f"{platform.system()} {platform.machine()}, {cores}"
    return {
        "commit": commit or "unknown",
        "date": date.today().isoformat(),
        "machine": f"{machine}, Python {platform.python_version()}",
    }


def write(study: str, pages: dict, seed: int) -> None:
    """Record a study's results with what is needed to repeat them."""
    about = {"format": RESULTS_FORMAT, "edition": "full", "seed": seed, **provenance()}
    write_json(recorded_file(study), about | {"pages": pages})


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Every plain value inside nested results, with its path."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}/{key}")
    else:
        yield path, value


def differences(study: str, pages: dict) -> list[str]:
    """Lines that say where a study's results differ from the recorded ones."""
    if not recorded_file(study).exists():
        return [f"{study}: nothing is recorded yet."]
    old, new = dict(leaves(recorded(study)["pages"])), dict(leaves(pages))

    def same(a: Any, b: Any) -> bool:
        return abs(a - b) <= TOLERANCE if isinstance(a, float) and isinstance(b, float) else a == b

    lines = [
        f"  {path[1:]}: recorded {old.get(path, 'nothing')}, now {new.get(path, 'nothing')}"
        for path in old | new
        if not same(old.get(path), new.get(path))
    ]
    return [
        f"{study}: {len(lines)} of {len(old | new)} results differ from the recorded ones.",
        *lines,
    ]
