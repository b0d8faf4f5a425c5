"""``fruitlib run``: a study's experiment on one data set."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

from fruitlib import parameters
from fruitlib.data import PUBLIC, Dataset, load
from fruitlib.errors import InputError, UsageError
from fruitlib.files import read_json, remove, write_json
from fruitlib.outputs import WORK, Output, claim_folder
from fruitlib.report.html import document
from fruitlib.report.results import RESULTS_FORMAT, take_results
from fruitlib.runner.notebook import NOTEBOOKS, declared, execute, fingerprint
from fruitlib.studies import SIMULATED, STUDIES

# results.json is last: a folder that has it is whole.
PRODUCTS = ("model/model.json", "experiment.ipynb", "report.html", "results.json")


def run(study: str, data: str, out: Path, settings: Mapping[str, Any]) -> dict:
    """Write the PRODUCTS into `out`, unless they are up to date, and return the results."""
    script = NOTEBOOKS / study / "experiment.py"
    free = {k: v for k, v in declared(script).items() if k not in ("data", "model_folder")}
    values = free | parameters.check(settings, free)
    built_in = data in PUBLIC or data in SIMULATED
    if built_in and Path(data).exists():
        raise UsageError(
            f"'{data}' is both a built-in set and a path here. Write ./{data} for the path, "
            "or run from another folder for the built-in set."
        )
    source = Path(data).expanduser().resolve()
    if not built_in and out.resolve().is_relative_to(source):
        raise InputError(f"{out} is within the data. Give --out a folder outside {data}.")
    dataset = load(
        data, values["budget"], values["seed"], STUDIES[study].cubes, STUDIES[study].detects
    )
    with _explained(dataset):
        STUDIES[study].vet(dataset, values["seed"])
    values |= {"data": data if built_in else str(source)}
    key = fingerprint(script, values | {"content": dataset.digest()}, [Path(__file__)])

    with claim_folder(out, "run", PRODUCTS) as work:
        output = Output(out, PRODUCTS, work / "hashes.json")
        output.check()
        if output.whole and (earlier := read_json(out / "results.json"))["key"] == key:
            return earlier
        model, draft = work / "model", work / "draft"
        remove(model)  # what an interrupted run left
        remove(draft)
        with _explained(dataset):
            notebook = execute(script, values | {"model_folder": model.name}, work)
        results = {"format": RESULTS_FORMAT, "study": study, "key": key, **take_results(notebook)}
        remove(model / f"{WORK}model")  # the run's own hashes cover the model
        draft.mkdir()
        model.rename(draft / "model")
        nbformat.write(notebook, draft / "experiment.ipynb")
        (draft / "report.html").write_text(report(notebook, study, out), encoding="utf-8")
        write_json(draft / "results.json", results)
        output.publish(draft)
        remove(draft)
    return results


@contextmanager
def _explained(dataset: Dataset) -> Iterator[None]:
    """Add a data set's notes to a refusal, as what was left out may be why too little remains."""
    try:
        yield
    except InputError as refusal:
        raise type(refusal)("\n".join([str(refusal), *dataset.notes])) from None


def report(notebook: NotebookNode, study: str, out: Path) -> str:
    """One self-contained page without code. It starts at the cell tagged "answer"."""
    title, *cells = [c for c in notebook.cells if "book-only" not in c.metadata.get("tags", [])]
    tags = [cell.metadata.get("tags", []) for cell in cells]
    banner, answer = (
        next(n for n, own in enumerate(tags) if t in own) for t in ("banner", "answer")
    )
    methods = new_markdown_cell("## The methods\n" + title.source.partition("\n")[2])
    title = new_markdown_cell(
        f"# Report of the {study} study\n\nThis compares the method of a published paper on "
        f"{study} inspection with our own, called “better”. The methods are described below."
    )
    before = cells[:banner] + cells[banner + 1 : answer]
    cells = [title, cells[banner], *cells[answer:], methods, *before]
    exporter = HTMLExporter(
        template_name="basic", exclude_input=True, exclude_output_prompt=True,
        exclude_input_prompt=True, exclude_anchor_links=True,
    )  # fmt: skip
    body, _ = exporter.from_notebook_node(new_notebook(cells=cells))
    command = f"fruitlib predict {escape(shlex.quote(str(out)))} "
    return document("Inspection report", body.replace("fruitlib predict DIR ", command))
