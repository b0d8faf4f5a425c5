"""``fruitlib run`` and ``fruitlib evaluate``: a notebook on one data set, made into a report."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat

from fruitlib import parameters as parameter_checks
from fruitlib.commands.notebook import NOTEBOOKS, declared, execute, fingerprint
from fruitlib.commands.reports import Results, evaluation_report, experiment_report
from fruitlib.data import Dataset, load
from fruitlib.data.dataset import only_sound
from fruitlib.data.public import PUBLIC
from fruitlib.errors import InputError, UsageError
from fruitlib.files import digest, read_json, remove, write_json
from fruitlib.model import open_model, saved
from fruitlib.outputs import WORK, Output, claim_folder
from fruitlib.report.results import RESULTS_FORMAT, take_results
from fruitlib.studies import SIMULATED, STUDIES, Study

Data = str | Path | Dataset | Sequence[str | Path]
# results.json is last: a folder that has it is whole.
PRODUCTS = {
    "run": ("model/model.json", "experiment.ipynb", "report.html", "results.json"),
    "evaluate": ("evaluation.ipynb", "report.html", "results.json"),
}


def run(
    study: str, data: Data, out: str | Path, *, scheduler: str | None = None, **parameters: Any
) -> Results:
    """Train and test a study's methods, and write a report and a model.

    An unchanged run is not repeated, and an interrupted one goes on where it was.

    Parameters
    ----------
    study : "walnut", "cherry", "blueberry" or "pear"
    data : str, path, Dataset, or a list of paths
        What `fruitlib.data.load` takes or gives.
    out : path
        A new or empty folder, or that of an earlier run.
    scheduler : str, optional
        The address of a Dask scheduler.
    **parameters
        Those of the study's experiment, such as `budget` ("full" or "quick"), `seed` and `sound`.

    Returns
    -------
    Results
        The content of ``results.json``, as a dictionary that shows the report in a notebook.

    Examples
    --------
    >>> results = fruitlib.run("walnut", "nuts", "grader", budget="quick")
    >>> results["balanced_accuracy"]["baseline"]
    0.5
    """
    if not isinstance(study, str) or study not in STUDIES:
        raise UsageError(f"The study is one of {', '.join(STUDIES)}, not {study!r}.")
    script, out = NOTEBOOKS / study / "experiment.py", _as_folder(out)
    free = {k: v for k, v in declared(script).items() if k not in ("data", "model_folder")}
    values = free | parameter_checks.check({"budget": "full"} | parameters, free)
    dataset = _load(data, STUDIES[study], out, values["budget"], values["seed"])
    with _explained(dataset):
        if STUDIES[study].one_class and only_sound(dataset, values["sound"]):
            script = script.with_name("one_class.py")
            values = {name: value for name, value in values.items() if name in declared(script)}
        else:
            STUDIES[study].validate(dataset)
    values |= {"data": _named(data), "model_folder": "model"}
    return _report("run", script, values, dataset, out, {"study": study}, scheduler)


def evaluate(
    model: Any, data: Data, out: str | Path | None = None, *, method: str | None = None
) -> Results:
    """Score a trained model on other labelled data, without any training.

    Fruit that the model learnt from is named, and left out of the score.

    Parameters
    ----------
    model : path or fitted estimator
        What ``fruitlib run`` or an estimator's `save` wrote, or the estimator itself.
    data : str, path, Dataset, or a list of paths
        What `fruitlib.data.load` takes or gives.
    out : path, optional
        A folder for the report: new, empty, or that of an earlier evaluation.
    method : str, optional
        One of a run's methods; by default, the best on validation data.

    Returns
    -------
    Results
        As for `fruitlib.run`.

    Examples
    --------
    >>> results = fruitlib.evaluate("grader", "tuesday")
    >>> results["trained_on"]
    []
    """
    with saved(model) as folder, TemporaryDirectory() as spare:
        opened, out = open_model(folder, method), _as_folder(out or spare)
        study, dataset = opened.study, _load(data, opened.study, out, "quick", 0)
        if not (study.detects or any(dataset.table.label) or any(dataset.table.outlines)):
            raise InputError("No labels found. Give each class a folder, or head a column 'label'.")
        script = NOTEBOOKS / study.name / "evaluation.py"
        if opened.one_class:
            script = script.with_name("one_class_evaluation.py")
        elif not script.exists():
            script = NOTEBOOKS / "shared" / "evaluation.py"
        values = {
            "data": _named(data),
            "model": str(folder.resolve()),
            "method": opened.method.name,
        }
        about = {"study": study.name, "model": digest("", filter(Path.is_file, folder.iterdir()))}
        return _report("evaluate", script, values, dataset, out, about)


def _as_folder(out: Any) -> Path:
    if not isinstance(out, str | os.PathLike):
        raise UsageError(f"out must be a folder's path, not a {type(out).__name__}.")
    return Path(out).expanduser()


def _is_built_in(data: Any) -> bool:
    return isinstance(data, str) and (data in PUBLIC or data in SIMULATED)


def _named(data: Any) -> Any:
    """The data as a notebook's parameter, which holds wherever that is run again."""
    if isinstance(data, Dataset):
        return data.name
    if isinstance(data, str | os.PathLike):
        return data if _is_built_in(data) else str(Path(data).expanduser().resolve())
    return list(map(_named, data))


def _load(data: Any, study: Study, out: Path, budget: str, seed: int) -> Dataset:
    for source in data if isinstance(data, list | tuple) else [data]:
        if _is_built_in(source) and Path(source).exists():
            raise UsageError(
                f"'{source}' is both a built-in set and a path here. Write ./{source} for the "
                "path, or run from another folder for the built-in set."
            )
        if isinstance(source, str | os.PathLike) and out.resolve().is_relative_to(_named(source)):
            raise InputError(f"{out} is within the data. Give --out a folder outside {source}.")
    return load(data, budget, seed, study.cubes, study.detects)


def _report(
    command: str,
    script: Path,
    values: Mapping[str, Any],
    dataset: Dataset,
    out: Path,
    about: Mapping[str, str],
    scheduler: str | None = None,
) -> Results:
    """Write a command's PRODUCTS into `out`, unless they are up to date."""
    *_, notebook_name, page_name, results_name = products = PRODUCTS[command]
    content = {**values, **about, "content": dataset.digest()}
    key = fingerprint(script, content, [script, *Path(__file__).parent.glob("r*.py")])
    with claim_folder(out, command, products) as work:
        output = Output(out, products, work / "hashes.json")
        output.check()
        if not (output.whole and read_json(out / results_name)["key"] == key):
            # The notebook keeps its checkpoints here. Those of other data or code are of no use.
            home, draft = work / f"job-{key}", work / "draft"
            for stale in {draft, *work.glob("job-*")} - {home}:
                remove(stale)
            home.mkdir(exist_ok=True)
            with _explained(dataset):
                notebook = execute(script, values, home, dataset=dataset, scheduler=scheduler)
            results = {"format": RESULTS_FORMAT, **about, "key": key, **take_results(notebook)}
            draft.mkdir()
            if command == "run":
                page = experiment_report(notebook, about["study"], dataset.name, out)
                remove(home / "model" / f"{WORK}model")  # the run's own hashes cover the model
                (home / "model").rename(draft / "model")
            else:
                page = evaluation_report(notebook)
            nbformat.write(notebook, draft / notebook_name)
            (draft / page_name).write_text(page, encoding="utf-8")
            write_json(draft / results_name, results)
            output.publish(draft)
            remove(draft)
            remove(home)
        return Results(read_json(out / results_name), (out / page_name).read_text(encoding="utf-8"))


@contextmanager
def _explained(dataset: Dataset) -> Iterator[None]:
    """Add a data set's notes to a refusal, as what was left out may be why too little remains."""
    try:
        yield
    except InputError as refusal:
        raise type(refusal)("\n".join([str(refusal), *dataset.notes])) from None
