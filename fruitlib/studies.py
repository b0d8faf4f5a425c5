"""The registry of studies. Each has a folder of its name in notebooks/ and in fruitlib/."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from fruitlib.files import PACKAGE

if TYPE_CHECKING:
    from fruitlib.data import Dataset


@dataclass(frozen=True)
class Study:
    """A paper's method.

    Its experiment suits the public `stand_ins`, and its notebooks also use the sets `shown` and the
    pretrained `weights`. It reads `cubes`, or photos.
    One that `detects` learns from boxes, and finds every fruit in a photo. With `one_class`,
    its notebook ``one_class.py`` learns from sound fruit alone.
    """

    name: str
    stand_ins: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()
    weights: tuple[str, ...] = ()
    cubes: bool = False
    detects: bool = False
    one_class: bool = False

    def module(self, name: str) -> ModuleType:
        """One of the modules that every study has: `estimators`, `inspector` or `needs`."""
        return import_module(f"fruitlib.{self.name}.{name}")

    def validate(self, data: Dataset) -> list[str]:
        """Refuse data that the study could not learn from, and return notes on the rest."""
        return self.module("needs").validate(data)

    def specimens(self, budget: str, seed: int) -> Dataset:
        """The study's simulated data set."""
        maker = import_module(f"fruitlib.simulate.{self.name}")
        return maker.specimens(maker.SPECIMENS[budget], seed)


STUDIES = {
    "walnut": Study("walnut", stand_ins=("hazelnut", "chestnut")),
    "cherry": Study("cherry", stand_ins=("plum",), weights=("dinov2", "convnext"), one_class=True),
    "blueberry": Study(
        "blueberry", ("blueberry",), ("orchard-pear",), weights=("mobilenetv3",), detects=True
    ),
    "pear": Study("pear", shown=("maize",), weights=("resnet50",), cubes=True),
}
SIMULATED = {
    f"simulated-{name}": study
    for name, study in STUDIES.items()
    if (PACKAGE / "simulate" / f"{name}.py").exists()
}
