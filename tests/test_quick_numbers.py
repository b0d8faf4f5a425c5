"""The quick edition's scores against the committed ones.

On one machine a rebuild gives the very same numbers. Another processor rounds differently, and
training magnifies that, so each study has a tolerance. After a change that is meant to move the
scores, ``make book`` and then ``RECORD=1 make test`` renew them.
"""

import os
from pathlib import Path

import pandas as pd
import pytest

from fruitbook.commands.recording import leaves
from fruitlib.files import SOURCES, read_json

# A score may move by this much, or by half the width of its own interval if that is more.
# That must hold for each experiment's headline scores, and for all but a twentieth of the rest.
TOLERANCES = {"walnut": 0.02, "pear": 0.05, "cherry": 0.1, "blueberry": 0.1}


def scores(pages):
    """Every result that has an interval. No timing has one."""
    found = dict(leaves(pages))
    names = [path.removesuffix("/low") for path in found if path.endswith("/low")]
    rows = {name: [found[f"{name}/{key}"] for key in ("value", "low", "high")] for name in names}
    return pd.DataFrame(rows, ["value", "low", "high"], dtype=float).T.dropna(subset="value")


@pytest.mark.parametrize("study", TOLERANCES)
def test_the_quick_edition_gives_the_committed_scores(study):
    built = SOURCES / f"_build/quick/results/{study}.json"
    if not built.exists():
        pytest.skip("run `make book` first")
    new, committed = scores(read_json(built)["pages"]), Path(__file__).parent / f"quick/{study}.csv"
    if os.environ.get("RECORD") == "1":
        committed.parent.mkdir(exist_ok=True)
        new.to_csv(committed)
    old = pd.read_csv(committed, index_col=0)
    assert len(old) > 10
    assert set(new.index) == set(old.index)
    allowed = ((old.high - old.low) / 2).fillna(0).clip(lower=TOLERANCES[study])
    moved = new.value.reindex(old.index) - old.value
    strays = moved[moved.abs() > allowed]
    assert strays.filter(regex="^/experiment/(balanced_accuracy|dice|map50)/better").empty, strays
    assert len(strays) <= len(old) / 20, strays
