"""The book's studies. Each has a folder of this name in notebooks/, fruitlib/ and simulate/."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fruitlib.data import Dataset


@dataclass(frozen=True)
class Study:
    """A paper's method, and the public sets on which the full edition tries it."""

    name: str
    stand_ins: tuple[str, ...]

    def specimens(self, budget: str, seed: int) -> "Dataset":
        """The study's simulated data set."""
        maker = import_module(f"fruitlib.simulate.{self.name}")
        return maker.specimens(maker.SPECIMENS[budget], seed)


STUDIES = {study.name: study for study in [Study("walnut", ("hazelnut", "chestnut"))]}
SIMULATED = {f"simulated-{name}": study for name, study in STUDIES.items()}
