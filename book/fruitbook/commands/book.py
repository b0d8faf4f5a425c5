"""``fruitlib book``: execute the notebooks that changed, then render the book."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fruitbook.commands import recording
from fruitbook.commands.findings import record_outputs
from fruitbook.commands.pages import LINE, Page, execute_all
from fruitbook.commands.render import render
from fruitbook.records import recorded_file
from fruitbook.trials import recorded_files
from fruitbook.verdicts import CLAIMS
from fruitlib.commands.notebook import NOTEBOOKS, declared
from fruitlib.data import fetch, load
from fruitlib.files import remove, write_json
from fruitlib.outputs import Output, claim_folder
from fruitlib.pretrained.weights import fetch_weights
from fruitlib.studies import SIMULATED, STUDIES

SEED = 0


def settings(edition: str) -> dict:
    """What an edition sets in every notebook that declares it."""
    full = dict.fromkeys(["real", "thorough", "learning_curve"], True)
    more: dict = full if edition == "full" else {"folds": 2}
    return {"budget": edition, "seed": SEED, **more}


def plan(study: str, edition: str) -> list[Page]:
    """A study's numbered chapters, and its experiment on each of the edition's data sets."""
    folder = NOTEBOOKS / study
    pages = [Page.of(script, settings(edition)) for script in sorted(folder.glob("[0-9]*.py"))]
    for script in folder.glob("experiment.py"):
        experiment = Page.of(script, settings(edition))
        if declared(script)["data"] in SIMULATED:  # a study need not have a simulator
            pages.append(experiment)
        for data in STUDIES[study].stand_ins if edition == "full" else ():
            values = experiment.values | {"data": data}
            pages.append(replace(experiment, name=f"experiment_{data}", values=values))
    return pages


def can_judge(study: str, edition: str) -> bool:
    """Whether a study has a page of verdicts, and a full edition's results for it to judge."""
    measured = edition == "full" or recorded_file(study).exists()
    return measured and (NOTEBOOKS / study / "verdicts.py").exists()


def build(edition: str, only: str | None, out: Path) -> Path:
    """Build an edition or one part, and return its HTML. On failure the last good book stays."""
    studies = [only] if only else [*STUDIES, LINE]
    with claim_folder(out, "book"):
        Output(out / "html", ["index.html"]).check()
        stage = out.resolve() / edition
        stage.mkdir(exist_ok=True)
        # A missing download stops the build early.
        for needs in [STUDIES[only]] if only in STUDIES else STUDIES.values():
            for name in needs.weights:
                fetch_weights(name)
            for name in (*needs.stand_ins, *needs.shown) if edition == "full" else ():
                fetch(name)
        print("Running the notebooks that have changed", flush=True)
        pages = [page for study in studies for page in plan(study, edition)]
        parts: dict[str, dict] = {study: {} for study in studies}
        for page, results in zip(pages, execute_all(pages, stage), strict=True):
            parts[page.part][page.name] = results
        remove(stage / "results")
        for study, part in parts.items():
            run = {"edition": edition, "seed": SEED, "pages": part}
            write_json(stage / "results" / f"{study}.json", run)
            if edition == "full":
                recording.settle(study, part, SEED)
            if edition == "full" and recording.wanted():
                record_outputs(study, pages, stage)

        def reader(script: Path, results: str, about: Sequence[str]) -> Page:
            own = [stage / "results" / f"{study}.json" for study in about]
            # A full edition judges its own results, so writing its record changes no page.
            old = [recorded_file(s) for s in about if edition == "quick" or s not in studies]
            reads = [*own, *old, *recorded_files(about), CLAIMS]
            return Page.of(script, settings(edition) | {"results": results}, reads)

        readers = [
            reader(NOTEBOOKS / study / "verdicts.py", f"results/{study}.json", [study])
            for study in studies
            if can_judge(study, edition)
        ]
        readers += [
            reader(s, "results", list(STUDIES)) for s in sorted(NOTEBOOKS.glob("across/*.py"))
        ]
        endings = {
            f"{page.part}/{name}": sections
            for page, results in zip(readers, execute_all(readers, stage), strict=True)
            for name, sections in results.get("endings", {}).items()
        }
        render(pages + readers, edition, stage, out / "html", endings)
    return out / "html"


def build_own(edition: str, study: str, data: str, out: Path) -> Path:
    """Build a study's chapters and experiment on the reader's data, with no verdict."""
    needs, path = STUDIES[study], Path(data).expanduser()
    dataset = load(data, cubes=needs.cubes, boxes=needs.detects)
    needs.validate(dataset)
    source = str(path.resolve()) if dataset.origin == "own" else data
    values = {"budget": edition, "seed": SEED, "data": source}
    scripts = [*sorted((NOTEBOOKS / study).glob("[0-9]*.py")), NOTEBOOKS / study / "experiment.py"]
    with claim_folder(out, "book"):
        Output(out / "html", ["index.html"]).check()
        stage = out.resolve() / "own"
        write_json(stage / "data.json", dataset.digest())  # so that other files run the pages again
        pages = [Page.of(script, values, [stage / "data.json"]) for script in scripts]
        print("Running the notebooks that have changed", flush=True)
        execute_all(pages, stage)
        render(pages, edition, stage, out / "html", {}, own=True)
    return out / "html"
