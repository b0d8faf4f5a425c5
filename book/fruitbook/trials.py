"""Trials: the long trainings that verdicts rest on. Each has a small record of its own."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from fruitbook import records
from fruitlib.files import digest, replacing
from fruitlib.report.intervals import Estimate, over_seeds
from fruitlib.report.page import say

FRUITBOOK = Path(__file__).parent
SEEDS = 3  # the fewest on which a trained network is judged
Outcomes = dict[str, np.ndarray]


class Record(NamedTuple):
    """What a trial found, and `about` it: its settings, pins, seconds, commit, date and machine."""

    about: dict
    outcomes: Outcomes

    @classmethod
    def read(cls, file: Path) -> Record:
        with np.load(file, allow_pickle=False) as arrays:
            outcomes = dict(arrays)
        return cls(json.loads(outcomes.pop("about").item()), outcomes)

    def write(self, file: Path) -> None:
        arrays: dict[str, Any] = {"about": json.dumps(self.about).encode(), **self.outcomes}
        with replacing(file) as draft, draft.open("wb") as stream:
            np.savez_compressed(stream, **arrays)


@dataclass(frozen=True)
class Trial:
    """One estimator with its `settings`, trained on one `fold` of some `data` with one `seed`.

    `options` say how its training set is made. A study's ``trials.py`` has a subclass.
    """

    rounding: ClassVar = 0.001  # the share by which other arithmetic may move `pin_training`
    data: str
    settings: Mapping[str, Any]
    options: Mapping[str, Any] = field(default_factory=dict)
    fold: int = 0
    seed: int = 0

    def pin_data(self) -> str:
        """A hash of the samples and of the fold's split."""
        raise NotImplementedError

    def pin_training(self) -> np.ndarray:
        """A few numbers that come out of a few steps of the training."""
        raise NotImplementedError

    def run(self) -> Outcomes:
        """Train, and return what is needed to score the result."""
        raise NotImplementedError

    def score(self, outcomes: Outcomes) -> float:
        """The one number by which a rerun is compared with the record."""
        raise NotImplementedError

    @property
    def key(self) -> str:
        """A hash of the settings alone, so that code can be moved and renamed."""
        return digest([sorted(self.settings.items()), sorted(self.options.items())])[:8]

    def file(self, folder: Path | None = None) -> Path:
        """Where its record is in a folder of trials, by default the book's."""
        name = f"{self.key}-fold{self.fold}-seed{self.seed}.npz"
        return (folder or records.RECORDED / "trials") / self.data / name


@dataclass(frozen=True)
class Arm:
    """The trials that differ from a `trial` only in their fold and seed."""

    trial: Trial
    seeds: int = SEEDS
    folds: int = 1

    def of_seed(self, seed: int) -> list[Trial]:
        return [replace(self.trial, fold=fold, seed=seed) for fold in range(self.folds)]

    @property
    def trials(self) -> list[Trial]:
        return [trial for seed in range(self.seeds) for trial in self.of_seed(seed)]

    def files(self) -> list[list[Path]]:
        """Each fold's record for each seed, up to the first seed that lacks one."""
        by_seed = ([trial.file() for trial in self.of_seed(seed)] for seed in range(self.seeds))
        return list(takewhile(lambda files: all(map(Path.exists, files)), by_seed))

    def recorded(self) -> list[list[Record]]:
        return [list(map(Record.read, files)) for files in self.files()]

    @property
    def ready(self) -> bool:
        """Whether enough of it is recorded to judge by."""
        return len(self.files()) >= min(self.seeds, SEEDS)


def arms(study: str) -> dict[str, Arm]:
    """A study's arms by name, those that matter most first."""
    if not (FRUITBOOK / study / "trials.py").exists():
        return {}
    return import_module(f"fruitbook.{study}.trials").ARMS


def planned_files(study: str) -> set[Path]:
    """Where a study's records belong. Arms may share a trial."""
    return {trial.file() for arm in arms(study).values() for trial in arm.trials}


def recorded_files(studies: Sequence[str]) -> list[Path]:
    """The records of some studies' trials."""
    return sorted(file for study in studies for file in planned_files(study) if file.exists())


def difference(draws: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The difference of two arms' draws, (seeds, draws), over the seeds that both have.

    A method with one row has no luck of training, and is set against every seed.
    """
    if 1 in (len(draws), len(others)):
        return draws - others
    return draws[: len(others)] - others[: len(draws)]


def mean_of(draws: np.ndarray, *, score: bool = False) -> Estimate:
    """The mean over an arm's seeds, with its interval. That of a `score` stays within 0 and 1."""
    found = Estimate.of(over_seeds(draws) if len(draws) > 1 else draws[0])
    return Estimate(*np.clip(found, 0, 1).tolist()) if score else found


def on_record(arms: Mapping[str, Arm], *names: str) -> list[str]:
    """Those of some arms' names that can be shown. The page says which cannot."""
    if absent := [name for name in names if not arms[name].ready]:
        say(f"Not yet recorded, and so not shown: {'; '.join(absent)}.")
    return [name for name in names if name not in absent]


def trials_banner(study: str, data: str, origin: str) -> None:
    """Say which `data` a study's trials ran on, how many are recorded, and when."""
    abouts = [Record.read(file).about for file in recorded_files([study])]
    text = f"{data} {len(abouts)} of the {len(planned_files(study))} trainings are recorded."
    if abouts:
        hours = sum(about["seconds"] for about in abouts) / 3600
        last = max(abouts, key=lambda about: about["date"])
        text += " They took {hours:.1f} hours of one core, the last on {date} on {machine}.".format(
            hours=hours, **last
        )
    say(text, "Recorded trials:", f"banner {origin}")
