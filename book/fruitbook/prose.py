"""Computed numbers in a chapter's prose."""

from typing import Any

from myst_nb import glue

from fruitlib.report import html


def quote(**values: Any) -> None:
    """Offer values to the prose, which cites one as {glue:text}`name`. Numbers get two decimals."""
    for name, value in values.items():
        glue(name, html.text(value, ".2f"), display=False)
