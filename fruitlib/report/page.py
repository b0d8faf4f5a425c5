"""What a notebook says to its reader."""

import inspect
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import HTML, Markdown, display

from fruitlib.data.dataset import Dataset
from fruitlib.parameters import check_injected
from fruitlib.report import html
from fruitlib.report.figures import use_style

ORIGINS = {
    "simulated": "Simulated specimens",
    "public": "Public stand-in, not the paper's fruit",
    "own": "Your own data",
}


def start_page() -> None:
    """Set the figure style, and check the parameters that papermill gave this notebook."""
    use_style()
    if shell := get_ipython():
        shell.user_ns.update(check_injected(shell.user_ns["In"]))


def say(text: str, lead: str = "", style: str = "") -> None:
    """Display a computed paragraph, after a bold `lead`."""
    display(HTML(f'<p class="{style}"><b>{escape(lead)}</b> {escape(text)}</p>'))


def banner(*sets: Dataset) -> None:
    """Name the data behind a page."""
    for data in sets:
        count, groups = len(data.table), data.table.group.nunique()
        size = f"{count:,} {'scan' if data.cubes else 'photo'}{'s' * (count != 1)}"
        if data.grouped:
            several = data.cubes or (data.table.boxes != "").any()  # fruit in a file
            size += f" in {groups} groups" if several else f" of {groups} fruit"
        credit = (
            data.credit
            and f" {data.credit}. Its grouping by fruit is model-labelled: "
            "an AI model judged which photos show one fruit."
        )
        text = f"{data.name}, {size}.{credit}"
        say(text, f"{ORIGINS[data.origin]}:", f"banner {data.origin}")


def table(rows: Any, spec: str = ".2f") -> None:
    """Display a DataFrame, or a dictionary of rows. `spec` formats floats and Estimates."""
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame.from_dict(rows, orient="index")
    if len(frame):
        display(HTML(html.facts(frame, spec)))


def gallery(
    images: Sequence[np.ndarray], captions: Sequence[str], width: int = 176, credit: str = ""
) -> None:
    """Display photos whose captions may be in any script, which a figure's font would lack."""
    display(HTML(html.cards(images, captions, width)))
    if credit:
        say(f"Photos: {credit}.", style="figure-note")


def source(*functions: Callable) -> None:
    """Display the real source of library functions."""
    code = "\n\n".join(inspect.cleandoc("\n" + inspect.getsource(f)) + "\n" for f in functions)
    display(Markdown(f"```python\n{code}```"))
