"""Sliders over pictures that are drawn beforehand, so that they work in a page with no kernel."""

import base64
from collections.abc import Callable, Mapping, Sequence
from html import escape
from itertools import product
from typing import Any

import numpy as np
from IPython.display import HTML, display

from fruitlib.imaging import jpeg, shrink

# A handler on the element needs no ids, so a page may hold any number of sliders.
TURN = """
let chosen = 0;
for (const input of this.querySelectorAll('input')) {
  const text = input.dataset['value' + input.value];
  input.setAttribute('aria-valuetext', input.nextElementSibling.textContent = text);
  chosen = chosen * (Number(input.max) + 1) + Number(input.value);
}
this.querySelectorAll('.frame').forEach((frame, n) => frame.hidden = n !== chosen);
"""


def slider(
    draw: Callable[..., tuple[np.ndarray, str]],
    settings: Mapping[str, Sequence],
    start: Sequence,
    subject: str,
    point: str,
    side: int = 440,
) -> None:
    """Display a picture with a slider for each of its settings.

    Parameters
    ----------
    draw : callable
        Takes a value of each setting, and returns an RGB or grey uint8 image and a line about it.
        It is called for every combination, and every picture is stored in the page.
    settings : mapping
        The label of each slider, and the values that it passes through.
    start : sequence
        The value at which each slider starts.
    subject, point : str
        What the picture is, and what to see in it.
    side : int
        The picture's longer side on the page, in pixels.
    """
    controls = [_control(*one, first) for one, first in zip(settings.items(), start, strict=True)]
    frames = []
    for values in product(*settings.values()):
        image, line = draw(*values)
        state = ", ".join(f"{name}: {value}" for name, value in zip(settings, values, strict=True))
        width = round(side * image.shape[1] / max(image.shape[:2]))
        # The browser enlarges a small picture, which costs no bytes.
        small = shrink(image if image.ndim == 3 else np.dstack([image] * 3), side)
        frames.append(
            f'<div class="frame"{"" if values == tuple(start) else " hidden"}>'
            f'<img width="{width}" style="max-width: 100%" alt="{escape(f"{subject} {state}.")}" '
            f'src="data:image/jpeg;base64,{base64.b64encode(jpeg(small)).decode()}">'
            f"<div>{escape(line)}</div></div>"
        )
    display(
        HTML(
            f'<div class="slider" role="group" aria-label="{escape(subject)}" '
            f'oninput="{escape(" ".join(TURN.split()))}">{"".join(controls)}'
            f'<div aria-live="polite">{"".join(frames)}</div></div>'
            f'<p class="figure-note"><b>{escape(subject)}</b> {escape(point)}</p>'
        )
    )


def _control(label: str, values: Sequence, first: Any) -> str:
    texts = [escape(str(value)) for value in values]
    at = list(values).index(first)
    stops = "".join(f' data-value{number}="{text}"' for number, text in enumerate(texts))
    return (
        '<label style="display: flex; align-items: center; gap: 0.6em; max-width: 440px">'
        f'<span style="flex: 0 0 38%">{escape(label)}</span>'
        # Without autocomplete="off", a reloaded page keeps the knob's place but not its picture.
        f'<input type="range" max="{len(texts) - 1}" value="{at}" autocomplete="off" '
        f'aria-valuetext="{texts[at]}"{stops} style="flex: 1; min-width: 0; height: 2em">'
        f'<span aria-hidden="true" style="flex: 0 0 2.5em">{texts[at]}</span></label>'
    )
