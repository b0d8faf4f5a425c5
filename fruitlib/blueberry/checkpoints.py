"""The state of a training in one file of arrays, from which it goes on to the same result."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fruitlib.files import replacing


def save(file: Path, step: int, variables: Sequence[Any], rng: np.random.Generator) -> None:
    """Write some Keras `variables` and the state of `rng`, whole or not at all."""
    values = [variable.numpy() for variable in variables]
    with replacing(file) as draft, draft.open("wb") as stream:
        np.savez(stream, *values, step=step, rng=json.dumps(rng.bit_generator.state))


def restore(file: Path, variables: Sequence[Any], rng: np.random.Generator) -> int:
    """Set the `variables` and `rng` to what `save` wrote, and return its step."""
    with np.load(file, allow_pickle=False) as state:
        for number, variable in enumerate(variables):
            variable.assign(state[f"arr_{number}"])
        rng.bit_generator.state = json.loads(state["rng"].item())
        return int(state["step"])
