"""``fruitlib labs``: derive the students' copies, prove both copies, and pack the hand-outs.

In a lab's script, a cell tagged ``solution`` holds a task's function, whose body the student
writes. A cell tagged ``model-answer`` is for the teacher alone. The figure of the cell tagged
``goal`` shows the student what to aim for.
"""

import ast
import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import yaml
from nbformat import NotebookNode

from fruitbook.commands.pages import Page, execute_all
from fruitlib.commands.notebook import NOTEBOOKS
from fruitlib.errors import BuildError
from fruitlib.files import SOURCES, replacing
from fruitlib.outputs import Output, claim_folder

BLANK = "    raise NotImplementedError  # replace this line with your code"
INSTRUCTIONS = """\
**To install.** With Python 3.14, run `pip install --constraint requirements.txt ".[lab]"`
in a copy of the book's repository. Then run `jupyter lab` in the folder of this notebook.
There are other ways in [Building the book](../building.md).

**How to work.** Set `seed` to the number that your teacher gives you, so that your specimens are
your own. Run the cells in order. In each task, write the function's body, run its cell, and run the
check below it. Keep the line `@lab.task`, which hands your answer to the later cells as an array
even if you return a list. A check that fails gives a hint, and a picture waits until its tasks
pass. Answer the questions from your own results. At the end, restart the kernel and run every cell.

**Marks:** 3 for each of five tasks, 2 for each of four questions, and 7 for the challenge. Of those
7, 1 is for a prediction with its reason, even if it proves wrong; 2 for working code; 2 for a fair
comparison; and 2 for a conclusion that says what the evidence shows, and how the prediction fared.\
"""
GOAL = "**What to aim for.** Your functions will draw a figure like this, from your own specimens."
PAGE_LINK = re.compile(r"\[([^\]]+)\]\(\.\./([\w/-]+)\.(?:ipynb|md)\)")
SOURCE_TAGS = ("solution", "model-answer", "goal")
# Anything shorter, such as `else:` or "the mean of the", turns up by chance.
TELLING_CHARACTERS, TELLING_WORDS = 14, 8


def scripts() -> list[Path]:
    """The labs' solutions, in order."""
    return sorted(NOTEBOOKS.glob("labs/[0-9]*.py"))


def solve(stage: Path) -> dict[Path, NotebookNode]:
    """Each lab's executed solution, by its script. Only those that have changed are run."""
    pages = [Page(script, script.stem, {}) for script in scripts()]
    stage.mkdir(parents=True, exist_ok=True)
    execute_all(pages, stage)
    return {page.script: nbformat.read(page.executed(stage), 4) for page in pages}


def student_copy(script: Path, solution: NotebookNode | None = None) -> NotebookNode:
    """A lab, unexecuted, with empty functions and without its model answers.

    Given the executed `solution`, it opens with the figure to aim for.
    """
    notebook = jupytext.read(script)
    for cell in notebook.cells:
        if _tagged(cell, "solution"):
            cell.source = f"{_cut(cell.source, script)[0]}\n{BLANK}"
        elif _tagged(cell, "model-answer"):
            cell.source = "*Your answer:*" if cell.cell_type == "markdown" else "# Your code."
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(INSTRUCTIONS))
    if solution and (figure := _goal(solution)):
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(f"{GOAL}\n\n{figure}"))
    return _tidy(notebook)


def hand_out(notebook: NotebookNode, address: str) -> NotebookNode:
    """Fit a lab's links for use outside the book: to its web `address`, or else as plain words."""

    def outside(link: re.Match) -> str:
        title, page = link[1], f"{link[2]}.html"
        if address:
            return f"[{title}]({address.rstrip('/')}/{page})"
        return f"“{title}” (`{page}` in the book)"

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = PAGE_LINK.sub(outside, cell.source)
    return notebook


def leaks(script: Path, copy: NotebookNode) -> list[str]:
    """The lines of a lab's solutions, and the phrases of its answers, that show in a `copy`.

    Its outputs and metadata are searched too. Solutions are found by the checks that name them, and
    answers by their heading as well as their tag, so that a forgotten tag is caught.
    """
    shown = "\n".join(_strings(copy))
    code, prose = _squeezed(shown), " ".join(_words(shown))
    cells, found = jupytext.read(script).cells, []
    tasks = re.findall(r"lab\.check\((\w+)\)", "\n".join(cell.source for cell in cells))
    for cell in cells:
        answer, lines = _tagged(cell, "model-answer"), []
        if cell.cell_type == "code":
            if _tagged(cell, "solution") or any(f"def {task}(" in cell.source for task in tasks):
                lines = _cut(cell.source, script)[1].splitlines()
            elif answer:
                lines = cell.source.splitlines()
        elif answer or "Model answer" in cell.source:
            words = _words(cell.source)
            starts = range(max(1, len(words) - TELLING_WORDS + 1))
            phrases = (" ".join(words[n : n + TELLING_WORDS]) for n in starts)
            found += [phrase for phrase in phrases if phrase in prose][:1]
        for line in map(str.strip, lines):
            bare = _squeezed(line.partition("  # ")[0].removeprefix("return "))
            if len(bare) >= TELLING_CHARACTERS and bare in code:
                found.append(line)
    return found


def faults(script: Path, solution: NotebookNode, student: NotebookNode) -> list[str]:
    """What is wrong with a lab, judged from its two executed copies."""
    found = [f"the student's copy gives away: {leak}" for leak in leaks(script, student)]
    summaries = _reported(solution, "summary")
    if not summaries:
        return [*found, "it does not end with lab.summary"]
    for name, notebook in {"solution": solution, "student's copy": student}.items():
        checked = [check["task"] for check in _reported(notebook, "check")]
        if checked != summaries[0]["tasks"]:
            found.append(f"the {name} checks {checked}, not {summaries[0]['tasks']}")
    for check in _reported(solution, "check"):
        if check["state"] != "passed":
            found.append(f"the solution fails {check['task']}. {check['seen']}")
    for check in _reported(student, "check"):
        if check["state"] != "unwritten" or not check["hint"]:
            found.append(f"the student's copy should fail {check['task']} with a hint")
    if _reported(solution, "waiting"):
        found.append("the solution skips a cell")
    if not _goal(solution):
        found.append("no cell tagged goal draws a figure")
    if summaries[0]["tensorflow"] and "no TensorFlow" in " ".join(solution.cells[0].source.split()):
        found.append("it promises to need no TensorFlow, but imports it")
    return found


def build(out: Path) -> Path:
    """Prove every lab, and return the folder of hand-outs. On failure the last good ones stay."""
    with claim_folder(out, "book") as work:
        output = Output(out / "labs", ["student.zip", "teacher.zip"])
        output.check()
        stage = work / "labs"
        config = yaml.safe_load((SOURCES / "_config.yml").read_bytes())
        address = config["html"].get("baseurl", "")
        print("Running the labs that have changed", flush=True)
        solutions = solve(stage)
        # What is executed is the very file that is handed out.
        students = {
            script: Page(stage / "student" / f"{script.stem}.ipynb", script.stem, {})
            for script in solutions
        }
        for script, student in students.items():
            with replacing(student.script) as draft:
                nbformat.write(hand_out(student_copy(script, solutions[script]), address), draft)
        execute_all(list(students.values()), stage)

        problems, blank, solved = [], {}, {}
        for script, student in students.items():
            ran, tried = solutions[script], nbformat.read(student.executed(stage), 4)
            problems += [f"{script.stem}: {fault}" for fault in faults(script, ran, tried)]
            blank[student.script.name] = student.script.read_text(encoding="utf-8")
            solved[f"{script.stem}_solution.ipynb"] = nbformat.writes(hand_out(_tidy(ran), address))
        if problems:
            raise BuildError("\n".join(problems))
        print(
            f"In all {len(solutions)} labs the solution passes its checks, the student's copy "
            "fails each with a hint, and nothing leaks."
        )
        guide = (SOURCES / "book" / "teaching.md").read_text(encoding="utf-8")
        (draft := work / "hand-outs").mkdir(exist_ok=True)
        _pack(draft / "student.zip", blank)
        _pack(draft / "teacher.zip", solved | {"teaching.md": guide})
        output.publish(draft)
    return out / "labs"


def _tagged(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def _goal(solution: NotebookNode) -> str:
    """The figure and caption of the cell tagged `goal`, as Markdown; empty if it drew none.

    The image is a data URI, which the book and JupyterLab both show without a file beside it.
    """
    parts = []
    for cell in solution.cells:
        for output in cell.outputs if _tagged(cell, "goal") else ():
            data = output.get("data", {})
            if "image/png" in data:
                alt = output.metadata["image/png"]["alt"]
                parts.append(f"![{alt}](data:image/png;base64,{_squeezed(data['image/png'])})")
            elif parts and "text/html" in data:
                parts.append(data["text/html"])
    return "\n\n".join(parts)


def _cut(source: str, script: Path) -> tuple[str, str]:
    """A task's cell, cut after its function's docstring."""
    first, lines = next(iter(ast.parse(source).body), None), source.splitlines()
    if not isinstance(first, ast.FunctionDef) or not ast.get_docstring(first):
        raise BuildError(f"{script.name}: a solution must start with a function and its docstring.")
    end = first.body[0].end_lineno
    return "\n".join(lines[:end]), "\n".join(lines[end:])


def _tidy(notebook: NotebookNode) -> NotebookNode:
    """Drop random ids, timings, and the pairing that would make Jupytext look for a script."""
    language = {"name": "python", "pygments_lexer": "ipython3", "file_extension": ".py"}
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": language}
    for number, cell in enumerate(notebook.cells):
        tags = [t for t in cell.metadata.get("tags", []) if t not in SOURCE_TAGS]
        cell.id, cell.metadata = f"cell-{number}", {"tags": tags}
    return notebook


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _reported(notebook: NotebookNode, fact: str) -> list:
    """What a notebook's Lab put into its outputs' metadata under the name `fact`."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    said = [output.get("metadata", {}).get("lab", {}) for output in outputs]
    return [facts[fact] for facts in said if fact in facts]


def _pack(path: Path, files: Mapping[str, str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
