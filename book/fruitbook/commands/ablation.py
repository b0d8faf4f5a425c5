"""``fruitlib ablation``: run the trials that have no record, or a stale one."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from time import monotonic, process_time

import numpy as np
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from fruitbook import records
from fruitbook.commands import recording
from fruitbook.trials import FRUITBOOK, SEEDS, Record, Trial, arms
from fruitlib.commands.notebook import ONEDNN
from fruitlib.errors import BuildError, UsageError
from fruitlib.files import cached, digest, read_json, write_json
from fruitlib.outputs import claim_folder
from fruitlib.parallel import workers
from fruitlib.versions import code_version

# Small networks train faster side by side, on a core each, than one after another on all.
WORKER = dict.fromkeys(
    ["TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS",
     "OPENCV_FOR_THREADS_NUM"], "1",
) | ONEDNN  # fmt: skip


def pinned_training(trial: Trial) -> list[float]:
    """`pin_training`, which is worked out once for an arm until the code changes."""
    first = replace(trial, fold=0, seed=0)
    key = digest([first.data, first.key, code_version()], FRUITBOOK.glob("*/trials.py"))
    folder = cached(f"pin-{key}", lambda at: write_json(at / "pin.json", first.pin_training()))
    return read_json(folder / "pin.json")


def is_current(trial: Trial, about: dict) -> bool:
    """Whether the data and the training are still those that a record is `about`."""
    if about["data"] != trial.pin_data():
        return False
    then, now = about["training"], pinned_training(trial)
    return len(then) == len(now) and np.allclose(then, now, rtol=trial.rounding)


def update(trial: Trial, about: dict | None) -> Record | None:
    """A new record of a trial, or None if the one that it has is current."""
    if about and is_current(trial, about):
        return None
    pins = {"data": trial.pin_data(), "training": pinned_training(trial)}
    start = process_time()
    outcomes = trial.run()
    seconds = process_time() - start
    about = {"settings": trial.settings, "options": trial.options, "seconds": seconds}
    if keras := sys.modules.get("keras"):
        keras.backend.clear_session()
    return Record(about | pins, outcomes)


def plan(studies: Sequence[str]) -> list[tuple[str, Trial]]:
    """Every trial with its title. The studies take turns, and further seeds come last."""
    ranked = [
        ((trial.seed >= SEEDS, rank), f"{study}, {name}", trial)
        for study in studies
        for rank, (name, arm) in enumerate(arms(study).items())
        for trial in arm.trials
    ]
    by_file: dict[Path, tuple[str, Trial]] = {}
    for _, name, trial in sorted(ranked, key=lambda entry: entry[0]):  # arms may share trials
        by_file.setdefault(trial.file(), (f"{name}, fold {trial.fold}, seed {trial.seed}", trial))
    return list(by_file.values())


@contextmanager
def executor(scheduler: str) -> Iterator[tuple[Executor, int]]:
    """Dask's workers or this machine's cores, and how many trials they run at once."""
    if scheduler:
        with workers(scheduler) as (pool, slots, _):
            yield pool, slots
        return
    slots = min(cpu_count(), 8)
    local = ProcessPoolExecutor(slots, env=WORKER)
    try:
        with warnings.catch_warnings():  # loky renews a worker that has grown, between two trials
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            yield local, slots
    finally:
        local.shutdown(kill_workers=True)


def write_record(title: str, trial: Trial, record: Record, folder: Path) -> None:
    """Write a new record, and say how its score compares with the book's."""
    old = trial.file()
    beside = f" (recorded: {trial.score(Record.read(old).outcomes):.3f})" if old.exists() else ""
    record._replace(about=record.about | recording.provenance()).write(trial.file(folder))
    minutes = record.about["seconds"] / 60
    print(f"{title}: {trial.score(record.outcomes):.3f}{beside} in {minutes:.1f} min", flush=True)


def run(trials: list[tuple[str, Trial]], folder: Path, minutes: float, scheduler: str) -> int:
    """Bring the records in a folder up to date, and return how many trials are left."""
    deadline, waiting = monotonic() + 60 * minutes, trials[::-1]
    running: dict[Future, tuple[str, Trial]] = {}
    with executor(scheduler) as (pool, slots):
        while True:
            while waiting and len(running) < slots and monotonic() < deadline:
                title, trial = waiting.pop()
                file = trial.file(folder)
                about = Record.read(file).about if file.exists() else None
                running[pool.submit(update, trial, about)] = title, trial
            if not running:
                return len(waiting)
            for done in wait(running, return_when=FIRST_COMPLETED).done:
                title, trial = running.pop(done)
                if isinstance(done.exception(), BrokenProcessPool):
                    raise BuildError(f"{title} was killed, perhaps for lack of memory.")
                if record := done.result():
                    write_record(title, trial, record, folder)


def ablate(studies: Sequence[str], out: Path, minutes: float, scheduler: str) -> None:
    """Run some studies' trials into ``trials/`` of `out` or, if ``RECORD`` is 1, of the record."""
    if not minutes > 0:
        raise UsageError(f"--minutes must be above 0, not {minutes:g}.")
    folder, trials = (records.RECORDED if recording.wanted() else out) / "trials", plan(studies)
    done = sum(trial.file(folder).exists() for _, trial in trials)
    print(f"{done} of {len(trials)} trials have a record in {folder}", flush=True)
    if not (out / "trials").exists():
        with claim_folder(out, "book"):  # the book shares the folder, and may be built meanwhile
            (out / "trials").mkdir()
    with claim_folder(out / "trials", "ablation"):
        left = run(trials, folder, minutes, scheduler)
    if left:
        print(f"{left} trials are still to be run or checked. Next: the same command goes on.")
    else:
        print("Every trial has a current record. Next: `fruitlib book --edition full`")
