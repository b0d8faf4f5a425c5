"""Executing one notebook under papermill, and knowing when that is not needed."""

import os
import pickle
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

import jupytext
import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec
from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from fruitlib import parameters
from fruitlib.errors import BuildError, InputError, UsageError
from fruitlib.files import PACKAGE, SOURCES, cache_folder, digest
from fruitlib.studies import STUDIES
from fruitlib.versions import library_versions

# Without AVX-512, TensorFlow leaves out oneDNN, and takes up to twice as long.
ONEDNN = {"TF_ENABLE_ONEDNN_OPTS": os.environ.get("TF_ENABLE_ONEDNN_OPTS", "1")}
NOTEBOOKS = SOURCES / "notebooks"
HANDOVER = "handover"  # the tag of a cell that is executed, and then removed


def tagged(cells: Sequence[NotebookNode], tag: str) -> int:
    """The place of the first cell with a tag."""
    for place, cell in enumerate(cells):
        if tag in cell.metadata.get("tags", []):
            return place
    raise BuildError(f"The notebook needs a cell tagged “{tag}”.")


def declared(script: Path) -> dict[str, Any]:
    """A notebook's parameters, with their defaults."""
    cells = jupytext.read(script).cells
    return parameters.assignments(cells[tagged(cells, "parameters")].source)


def fingerprint(script: Path, values: Mapping[str, Any], reads: Iterable[Path] = ()) -> str:
    """A hash of all that decides a notebook's outputs, which its prose does not.

    The other studies' code is no part of it, nor is the commands', apart from this file.
    """
    part = script.parent.name
    unused = {"_sources", "commands", *(set(STUDIES) - {part} if part in STUDIES else ())}
    library = [Path(__file__)] + [
        path
        for path in PACKAGE.rglob("*")
        if path.suffix in (".py", ".pyi", ".csv")
        and not {*path.relative_to(PACKAGE).with_suffix("").parts} & unused
    ]
    code = [cell.source for cell in jupytext.read(script).cells if cell.cell_type == "code"]
    return digest([code, values, library_versions()], [*library, *reads])


def execute(
    script: Path,
    values: Mapping[str, Any],
    folder: Path,
    *,
    alone: bool = True,
    dataset: Any = None,
    scheduler: str | None = None,
) -> NotebookNode:
    """Run a notebook's script, from `folder`, and return the executed notebook.

    A notebook that runs `alone` shows its progress. A failure names its cell. A `dataset` that
    is loaded already takes the place of its parameter `data`.
    """
    # The notebooks spread their own work over threads, and their matrices are small.
    environment = {"FRUITLIB_CACHE": str(cache_folder()), "OMP_NUM_THREADS": "1", **ONEDNN}

    class OwnKernel(AsyncKernelManager):
        """This interpreter, whatever kernel the user has named python3."""

        @property
        def kernel_spec(self) -> KernelSpec:
            launch = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
            launch.append("--IPKernelApp.capture_fd_output=False")  # TensorFlow logs from C++
            return KernelSpec(argv=launch, language="python", env=environment)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options, stderr=DEVNULL)  # errors come back as messages

    name = f"{script.parent.name}/{script.name}"
    notebook = jupytext.read(script)
    try:
        with _handing_over(notebook, dataset, scheduler):
            executed = papermill.execute_notebook(
                notebook,
                None,
                parameters.check(values, declared(script)),
                progress_bar=alone and {"desc": name, "leave": False, "disable": None},
                kernel_name="python3",
                language="python",
                kernel_manager_class=OwnKernel,
                resources={"metadata": {"path": str(folder)}},
            )
        executed.cells = [c for c in executed.cells if HANDOVER not in c.metadata.get("tags", [])]
        return executed
    except papermill.PapermillExecutionError as error:
        for refusal in (UsageError, InputError):
            if error.ename == refusal.__name__:
                raise refusal(error.evalue) from None
        trace = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(error.traceback))
        first = error.source.strip().partition("\n")[0]
        raise BuildError(
            f"{trace}\n\n{name} failed in cell In [{error.exec_count}], which starts `{first}`: "
            f"{error.ename}: {error.evalue}"
        ) from None
    except DeadKernelError:
        raise BuildError(f"{name}: the kernel died, perhaps for lack of memory.") from None
    finally:
        ensure_event_loop().close()  # the kernel's client leaves one open in each thread


@contextmanager
def _handing_over(notebook: NotebookNode, dataset: Any, scheduler: str | None) -> Iterator[None]:
    """Add a cell that gives the kernel a data set, so that its files are read and checked once."""
    if dataset is None:
        yield
        return
    with TemporaryDirectory() as folder:
        (file := Path(folder, "dataset")).write_bytes(pickle.dumps(dataset))
        source = (
            "import pathlib, pickle, fruitlib.parallel\n"
            f"data = pickle.loads(pathlib.Path({str(file)!r}).read_bytes())\n"
            f"fruitlib.parallel.config['scheduler'] = {scheduler or ''!r}"
        )
        place = 1 + tagged(notebook.cells, "parameters")
        notebook.cells.insert(place, new_code_cell(source, metadata={"tags": [HANDOVER]}))
        yield
