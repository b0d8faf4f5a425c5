"""``fruitlib run``: a study's experiment on one data set."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbconvert import HTMLExporter
from nbformat import NotebookNode

from fruitlib import parameters
from fruitlib.data import PUBLIC, load
from fruitlib.errors import InputError, UsageError
from fruitlib.files import SOURCES, read_json, remove, write_json
from fruitlib.report.results import RESULTS_FORMAT, take_results
from fruitlib.runner.notebook import NOTEBOOKS, declared, execute, fingerprint
from fruitlib.runner.workspace import claim
from fruitlib.studies import SIMULATED, STUDIES

# results.json is last: a folder that has it is whole.
PRODUCTS = ("model", "experiment.ipynb", "report.html", "results.json")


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
    dataset = load(
        data, values["budget"], values["seed"], STUDIES[study].cubes, STUDIES[study].detects
    )
    values |= {"data": data if built_in else str(Path(data).expanduser().resolve())}
    key = fingerprint(script, values | {"content": dataset.digest()})

    with claim(out, "run") as work:
        done = out / "results.json"
        if all((out / name).exists() for name in PRODUCTS) and read_json(done).get("key") == key:
            return read_json(done)
        try:
            notebook = execute(script, values | {"model_folder": "model"}, work)
        except InputError as refusal:  # what was left out may be why too little remains
            raise type(refusal)("\n".join([str(refusal), *dataset.notes])) from None
        results = {"format": RESULTS_FORMAT, "study": study, "key": key, **take_results(notebook)}
        nbformat.write(notebook, work / "experiment.ipynb")
        (work / "report.html").write_text(report(notebook), encoding="utf-8")
        write_json(work / "results.json", results)
        for name in reversed(PRODUCTS):
            remove(out / name)
        for name in PRODUCTS:
            (work / name).replace(out / name)
    return results


def report(notebook: NotebookNode) -> str:
    """One self-contained page: the cells tagged "answer" first, and no code."""
    title, *cells = notebook.cells
    cells = [cell for cell in cells if "book-only" not in cell.metadata.get("tags", [])]
    cells.sort(key=lambda cell: "answer" not in cell.metadata.get("tags", []))
    exporter = HTMLExporter(
        template_name="basic", exclude_input=True, exclude_output_prompt=True,
        exclude_input_prompt=True, exclude_anchor_links=True,
    )  # fmt: skip
    body, _ = exporter.from_notebook_node(nbformat.v4.new_notebook(cells=[title, *cells]))
    style = (SOURCES / "book" / "_static" / "fruit.css").read_text(encoding="utf-8")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Inspection report</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<style>{style}</style><body class="report">{body}</body></html>'
    )
