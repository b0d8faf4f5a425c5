"""The one figure style, and the plots that recur."""

import io
from collections.abc import Mapping, Sequence
from html import escape
from itertools import zip_longest

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import HTML, Image, display
from matplotlib.axes import Axes

from fruitlib.report.intervals import Estimate

WIDTH = 8  # inches; every figure fills the page's column, so text has one size throughout
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {
    "blue": "#0072B2",
    "red": "#D55E00",
    "green": "#009E73",
    "pink": "#CC79A7",
    "orange": "#E69F00",
    "sky": "#56B4E9",
    "grey": "#777777",
}


def use_style() -> None:
    """Apply our style to every later figure."""
    plt.rcParams.update({
        "figure.figsize": (WIDTH, 3),
        "figure.constrained_layout.use": True,
        "font.size": 9,
        "axes.titlesize": 9.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": plt.cycler(color=COLOURS.values()),
        "legend.frameon": False,
        "image.cmap": "gray",
    })  # fmt: skip


def show(subject: str, point: str) -> None:
    """Display the current figure. Its `subject` is the alt text; its `point` says what to see."""
    png = io.BytesIO()
    plt.savefig(png, format="png", dpi=150, facecolor="white", pil_kwargs={"compress_level": 3})
    plt.close()
    display(Image(png.getvalue(), metadata={"alt": subject}))
    display(HTML(f'<p class="figure-note"><b>{escape(subject)}</b> {escape(point)}</p>'))


def pictures(
    images: Sequence[np.ndarray], titles: Sequence[str] = (), columns: int = 0
) -> list[Axes]:
    """Draw images in a grid. Grey ones run from 0 to 255 if uint8, else over their own range."""
    columns = columns or len(images)
    rows = -(-len(images) // columns)
    tall = max(image.shape[0] / image.shape[1] for image in images)
    heading = 0.17 * max((title.count("\n") + 1.4 for title in titles), default=0)
    _, axes = plt.subplots(
        rows, columns, figsize=(WIDTH, rows * (tall * WIDTH / columns + heading)), squeeze=False
    )
    for ax, image, title in zip_longest(axes.flat, images, titles):
        ax.set_axis_off()
        if image is not None:
            ax.imshow(image, clim=(0, 255) if image.dtype == np.uint8 else None)
            ax.set_title(title or "")
    return list(axes.flat)


def dots(series: Mapping[str, Mapping[str, Estimate]], label: str, ax: Axes | None = None) -> Axes:
    """Plot estimates with their intervals: a colour for each series, a line for each inner name."""
    names = list(dict.fromkeys(name for estimates in series.values() for name in estimates))
    ax = ax or plt.subplots(figsize=(WIDTH, 0.9 + len(names) * (0.17 + 0.07 * len(series))))[1]
    for number, (title, estimates) in enumerate(series.items()):
        value, low, high = np.array(list(estimates.values())).T
        places = np.array([names.index(name) for name in estimates], float)
        places += 0.22 * (number - (len(series) - 1) / 2)
        ax.hlines(places, low, high, color=f"C{number}", linewidth=1.2)
        ax.plot(value, places, "osD^v"[number], color=f"C{number}", markersize=4.5, label=title)
    ax.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5), xlabel=label)
    ax.grid(axis="x", alpha=0.25)
    if len(series) > 1:
        for place in range(0, len(names), 2):
            ax.axhspan(place - 0.5, place + 0.5, color="0.95", zorder=0)
        if not ax.figure.legends:
            ax.figure.legend(loc="outside upper center", ncols=len(series))
    return ax
