"""``fruitlib book``: execute the notebooks that changed, then render the book."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fruitbook.commands import recording
from fruitbook.commands.pages import Page, execute_all
from fruitbook.commands.render import render
from fruitbook.records import recorded_file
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
    return {"budget": edition, "seed": SEED, "real": edition == "full"}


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


def build(edition: str, studies: Sequence[str], out: Path) -> Path:
    """Build an edition, and return its folder of HTML. On failure the last good book stays."""
    with claim_folder(out, "book"):
        Output(out / "html", ["index.html"]).check()
        stage = out.resolve() / edition
        stage.mkdir(exist_ok=True)
        for needs in map(STUDIES.__getitem__, studies):  # a missing download stops the build early
            for name in needs.weights:
                fetch_weights(name)
            for name in (*needs.stand_ins, *needs.shown) if edition == "full" else ():
                fetch(name)
        parts: dict[str, dict] = {study: {} for study in studies}

        def update(pages: list[Page], folder: str) -> list[Page]:
            """Execute pages, and write all results so far into a folder, with a file a study."""
            for page, results in zip(pages, execute_all(pages, stage), strict=True):
                parts[page.part][page.name] = results
            remove(stage / folder)
            for study, part in parts.items():
                run = {"edition": edition, "seed": SEED, "pages": part}
                write_json(stage / folder / f"{study}.json", run)
            return pages

        def reader(script: Path, results: str, folder: str, about: Sequence[str]) -> Page:
            own = [stage / folder / f"{study}.json" for study in about]
            # A full edition judges its own results, so writing its record changes no page.
            old = [recorded_file(s) for s in about if edition == "quick" or s not in studies]
            reads = [*own, *old, CLAIMS]
            return Page.of(script, settings(edition) | {"results": results}, reads)

        print("Running the notebooks that have changed", flush=True)
        pages = update([page for study in studies for page in plan(study, edition)], "results")
        verdicts = [
            reader(NOTEBOOKS / study / "verdicts.py", f"results/{study}.json", "results", [study])
            for study in studies
            if can_judge(study, edition)
        ]
        pages += update(verdicts, "judged")
        if edition == "full":
            for study, part in parts.items():
                recording.settle(study, part, SEED)
        scripts = sorted(NOTEBOOKS.glob("across/*.py"))
        across = [reader(script, "judged", "judged", list(STUDIES)) for script in scripts]
        execute_all(across, stage)
        render(pages + across, edition, stage, out / "html")
    return out / "html"


def build_own(edition: str, study: str, data: str, out: Path) -> Path:
    """Build a study's chapters and experiment on the reader's data, with no verdict."""
    needs, path = STUDIES[study], Path(data).expanduser()
    dataset = load(data, cubes=needs.cubes, boxes=needs.detects)
    needs.validate(dataset)
    source = str(path.resolve()) if dataset.origin == "own" else data
    values = settings(edition) | {"data": source, "real": False}
    scripts = [*sorted((NOTEBOOKS / study).glob("[0-9]*.py")), NOTEBOOKS / study / "experiment.py"]
    with claim_folder(out, "book"):
        Output(out / "html", ["index.html"]).check()
        stage = out.resolve() / "own"
        write_json(stage / "data.json", dataset.digest())  # so that other files run the pages again
        pages = [Page.of(script, values, [stage / "data.json"]) for script in scripts]
        print("Running the notebooks that have changed", flush=True)
        execute_all(pages, stage)
        render(pages, edition, stage, out / "html", own=True)
    return out / "html"
