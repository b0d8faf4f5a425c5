"""Tables, galleries and whole pages as HTML. Users' text is escaped here, so it stays text."""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fruitlib.imaging import jpeg, shrink
from fruitlib.report.intervals import Estimate

STYLE = Path(__file__).with_name("report.css")


def text(value: Any, spec: str) -> str:
    """A value as a reader should see it. `spec` formats floats and Estimates."""
    if isinstance(value, Estimate):
        return format(value, spec)
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else format(value, spec).replace("-", "−")
    return f"{value:,}" if isinstance(value, int | np.integer) else str(value)


def facts(frame: pd.DataFrame, spec: str = ".2f") -> str:
    """A table, which scrolls by itself if it is too wide."""
    named = not isinstance(frame.index, pd.RangeIndex)
    frame = frame.rename_axis([None] * frame.index.nlevels).map(lambda value: text(value, spec))
    html = frame.to_html(border=0, index=named, classes="facts")
    return f'<div style="overflow-x: auto">{html}</div>'


def cards(images: Sequence[np.ndarray], captions: Sequence[str], width: int) -> str:
    """Photos in rows, each above its caption."""
    figures = [
        f'<figure style="width: {width}px; margin: 0; font-size: 80%; overflow-wrap: anywhere">'
        f'<img width="{width}" alt="Photo: {escape(caption)}" src="data:image/jpeg;base64,'
        f'{base64.b64encode(jpeg(shrink(image, 2 * width))).decode()}">'
        f'<figcaption style="white-space: pre-line; color: inherit; font: inherit">'
        f"{escape(caption).replace('/', '/<wbr>')}</figcaption></figure>"
        for image, caption in zip(images, captions, strict=True)
    ]
    return f'<div style="display: flex; flex-wrap: wrap; gap: 8px">{"".join(figures)}</div>'


def embedded(page: str) -> str:
    """A whole page within a notebook's output, where its style touches nothing else."""
    return f'<iframe srcdoc="{escape(page)}" sandbox width="100%" height="600"></iframe>'


def document(title: str, body: str) -> str:
    """One self-contained page."""
    style = STYLE.read_text(encoding="utf-8")
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<style>{style}</style><body class="report">{body}</body></html>'
    )
