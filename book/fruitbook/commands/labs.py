"""``fruitlib labs``: derive the students' copies, prove both copies, and pack the hand-outs.

In a lab's script, a cell tagged ``solution`` holds a task's function, whose body the student
writes. A cell tagged ``model-answer`` is for the teacher alone.
"""

import ast
import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode

from fruitbook.commands.pages import Page, execute_all
from fruitlib.commands.notebook import NOTEBOOKS
from fruitlib.errors import BuildError
from fruitlib.files import SOURCES, replacing
from fruitlib.outputs import Output, claim_folder

BLANK = "    raise NotImplementedError  # replace this line with your code"
INSTRUCTIONS = """\
**How to work.** Set `seed` to the number that your teacher gives you, so that your specimens are
your own. Run the cells in order. In each task, write the function's body, run its cell, and run the
check below it. A check that fails gives a hint, and a picture waits until its tasks pass. Answer
the questions from your own results. At the end, restart the kernel and run every cell.

**Marks:** 3 for each of five tasks, 2 for each of four questions, and 7 for the challenge."""
# Anything shorter, such as `else:` or "the mean of the", turns up by chance.
TELLING_CHARACTERS, TELLING_WORDS = 14, 8


def scripts() -> list[Path]:
    """The labs' solutions, in order."""
    return sorted(NOTEBOOKS.glob("labs/[0-9]*.py"))


def student_copy(script: Path) -> NotebookNode:
    """A lab, unexecuted, with empty functions and without its model answers."""
    notebook = jupytext.read(script)
    for cell in notebook.cells:
        if _tagged(cell, "solution"):
            cell.source = f"{_cut(cell.source, script)[0]}\n{BLANK}"
        elif _tagged(cell, "model-answer"):
            cell.source = "*Your answer:*" if cell.cell_type == "markdown" else "# Your code."
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(INSTRUCTIONS))
    return _tidy(notebook)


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
    if summaries[0]["tensorflow"] and "no TensorFlow" in " ".join(solution.cells[0].source.split()):
        found.append("it promises to need no TensorFlow, but imports it")
    return found


def build(out: Path) -> Path:
    """Prove every lab, and return the folder of hand-outs. On failure the last good ones stay."""
    with claim_folder(out, "book") as work:
        output = Output(out / "labs", ["student.zip", "teacher.zip"])
        output.check()
        stage = work / "labs"
        solutions = [Page(script, script.stem, {}) for script in scripts()]
        # What is executed is the very file that is handed out.
        students = [
            Page(stage / "student" / f"{page.name}.ipynb", page.name, {}) for page in solutions
        ]
        for solution, student in zip(solutions, students, strict=True):
            with replacing(student.script) as draft:
                nbformat.write(student_copy(solution.script), draft)
        print("Running the labs that have changed", flush=True)
        execute_all(solutions + students, stage)

        problems, blank, solved = [], {}, {}
        for solution, student in zip(solutions, students, strict=True):
            ran, tried = (nbformat.read(page.executed(stage), 4) for page in (solution, student))
            problems += [f"{solution.name}: {f}" for f in faults(solution.script, ran, tried)]
            blank[student.script.name] = student.script.read_text(encoding="utf-8")
            solved[f"{solution.name}_solution.ipynb"] = nbformat.writes(_tidy(ran))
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
        tags = [t for t in cell.metadata.get("tags", []) if t not in ("solution", "model-answer")]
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
