"""The book's Sphinx extension: formulas that need no network, and buttons that open notebooks."""

from typing import Any
from xml.etree.ElementTree import tostring

import ziamath
from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.writers.html5 import HTML5Translator

LOGOS = {"Binder": "logo_binder.svg", "Colab": "logo_colab.png"}  # the theme's own


def visit_formula(writer: HTML5Translator, node: nodes.math | nodes.math_block) -> None:
    """Draw a formula as SVG, with MathML for screen readers.

    MathML alone needs a font that not every device has, and Chromium clips its long braces.
    """
    inline = isinstance(node, nodes.math)
    mathml = convert(node.astext(), display="inline" if inline else "block")
    if "\\" in mathml:  # the converter passes on a command that it does not know
        logging.getLogger(__name__).warning("Unknown LaTeX in %s", node.astext(), location=node)
    svg = ziamath.Latex(node.astext(), size=18, inline=inline, color="currentColor").svgxml()
    _, top, _, height = map(float, svg.attrib["viewBox"].split())  # the baseline is at 0
    svg.attrib |= {"aria-hidden": "true", "style": f"vertical-align: {-top - height:.1f}px"}
    tag = "span" if inline else "div"
    writer.body.append(
        f"{writer.starttag(node, tag, '', CLASS='math')}{tostring(svg, 'unicode')}"
        f'<span class="visually-hidden">{mathml}</span></{tag}>'
    )
    raise nodes.SkipNode


def add_launchers(app: Sphinx, page: str, _template: str, context: dict, _tree: Any) -> None:
    """Add a page's `launchers`. The theme's own assume that a page lies where its notebook does."""
    buttons = [
        {"type": "link", "text": name, "tooltip": f"Open in {name}", "url": url}
        | {"icon": f"_static/images/{LOGOS[name]}"}
        for name, url in app.config.launchers.get(page, {}).items()
    ]
    if buttons:
        group = {"type": "group", "label": "launch-buttons", "icon": "fas fa-rocket"}
        context["header_buttons"].insert(0, group | {"tooltip": "Run", "buttons": buttons})


def setup(app: Sphinx) -> None:
    """Register the extension with Sphinx."""
    ziamath.config.svg2 = False  # its shared glyphs would repeat their ids on a page
    ziamath.config.precision = 2
    app.add_html_math_renderer("svg", (visit_formula, None), (visit_formula, None))
    app.add_config_value("launchers", {}, "html")
    app.connect("html-page-context", add_launchers, priority=600)  # after the theme's buttons
