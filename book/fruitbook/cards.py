"""Verdicts as a reader sees them: a card for each claim, and a table of the paper's figures."""

import re
from collections import defaultdict
from collections.abc import Iterable
from html import escape

from IPython.display import HTML, display

from fruitbook.evidence import Evidence, estimate
from fruitbook.verdicts import AGAINST, DEPENDS, INCONCLUSIVE, RULES, UNTESTED
from fruitlib.data import PUBLIC
from fruitlib.report import COLOURS, table

LOOKS = dict(zip(RULES, [  # a verdict's colour and marker
    ("green", "o"), ("sky", "^"), ("red", "X"), ("orange", "D"), ("pink", "P"), ("grey", "_"),
    ("grey", "s"),
], strict=True))  # fmt: skip
PENDING = "Its trials have not all been recorded. A test takes “make ablation”."


def show_rules() -> None:
    """Display when each verdict is given."""
    table({verdict: {"when": when} for verdict, when in RULES.items()})


def data_name(data: str) -> str:
    """A data set's name in a sentence: "real plums", or "simulated cherries"."""
    name = f"real {data}" if data in PUBLIC else data.replace("-", " ")
    return name[:-1] + "ies" if name.endswith("y") else name + "s"


def badge(verdict: str) -> str:
    colour = COLOURS[LOOKS[verdict][0]]
    return (
        f'<b style="border: 1px solid {colour}; background: {colour}22; border-radius: 4px; '
        f'padding: 0.05em 0.4em; white-space: nowrap">{verdict}</b>'
    )


def row(what: str, lines: Iterable[str]) -> str:
    """Two columns, which become one on a narrow screen."""
    return (
        '<div style="display: flex; flex-wrap: wrap; gap: 0 1.2em; padding: 0.35em 0; '
        f'border-top: 1px solid #7775"><div style="flex: 1 1 17em">{escape(what)}</div>'
        f'<div style="flex: 1 1 22em">{"<br>".join(lines)}</div></div>'
    )


def place(claim: dict, item: str) -> str:
    """The PAGE#SECTION that measures one of a claim's checks or figures."""
    return claim.get("elsewhere", {}).get(item, claim["at"])


def link(evidence: Evidence, name: str, item: str, text: str) -> str:
    """A link to the card that ends the section which measures an `item`."""
    page, anchor = place(evidence.claims[name], item).split("#")
    return f'<a href="../{evidence.study}/{page}.html#{anchor}-{name.lower()}">{escape(text)}</a>'


def basis(evidence: Evidence, name: str) -> str:
    """What a verdict rests on: its data, and the seeds of any trained network."""
    claim, found = evidence.claims[name], evidence.effects(name) or evidence.figures(name)
    if evidence.verdicts[name].overall == UNTESTED:
        return PENDING if name in evidence.findings.pending else ""
    sets = claim.get("judged_on") or list(dict.fromkeys(one["data"] for one in found))
    seeds = [one["seeds"] for one in found if one["seeds"]]
    text = ("On " if "checks" in claim else "Ours is on ") + " and ".join(map(data_name, sets))
    text += f", with {min(seeds)} seeds." if seeds else "."
    return text + (" It rests on simulation." if not set(sets) & set(PUBLIC) else "")


def check_lines(evidence: Evidence, name: str, check: str) -> list[str]:
    verdict, lines = evidence.verdicts[name].checks[check], []
    judged = evidence.claims[name]["judged_on"]
    for found in sorted(evidence.effects(name), key=lambda found: found["data"] not in judged):
        if found["check"] != check:
            continue
        value = estimate(found)
        where = [data_name(found["data"]), found["reading"], f"n\u00a0=\u00a0{found['n']:,}"]
        line = f"{link(evidence, name, check, f'{value:+.3f}')} on {', '.join(filter(None, where))}"
        if found["data"] not in judged:
            line = f'<span style="opacity: 0.7">{line}; not judged</span>'
        elif verdict in (INCONCLUSIVE, AGAINST) and value.low <= 0 <= value.high:
            line += f"; rules out more than {value.high:+.3f}"
        lines.append(line)
    return [badge(verdict), *lines]


def rows(evidence: Evidence, name: str, figures: bool) -> dict[str, str]:
    """A row for each of a claim's checks and untested parts, and for its `figures` if asked."""
    claim, found = evidence.claims[name], {}
    for check, what in claim.get("checks", {}).items():
        found[check] = row(what, check_lines(evidence, name, check))
    for part, why in claim.get("untested", {}).items():
        found[part] = row(why, [badge(UNTESTED)])
    for key, figure in claim.get("figures", {}).items() if figures else ():
        ours = (
            f"Ours: {link(evidence, name, key, one['ours'])} on {data_name(one['data'])}"
            for one in evidence.figures(name)
            if one["figure"] == key
        )
        lines = [f"The paper: {escape(figure['paper'])}", *ours]
        found[key] = found.get(key, "") + row(figure["what"], lines)
    return found


def frame(evidence: Evidence, name: str, anchor: str, href: str, content: Iterable[str]) -> str:
    """Some rows under a claim and its verdict. The claim's name links to `href`."""
    claim, verdict = evidence.claims[name], evidence.verdicts[name]
    notes = escape(f"{basis(evidence, name)} {claim.get('limits', '')}")
    if verdict.overall == DEPENDS:
        lines = (f"{badge(said)} {escape(reading)}" for reading, said in verdict.readings.items())
        content = [row("Under each reading", lines), *content]
    return (
        f'<div id="{anchor}" class="claim" style="border: 1px solid #7775; '
        'border-radius: 6px; padding: 0.6em 0.8em 0.2em; margin: 0.8em 0">'
        f'<h3 style="font-size: 1em; margin: 0; line-height: 1.5">'
        f'<a href="{href}">{name}</a>. {escape(claim["says"])}</h3>'
        '<div style="font-size: 85%; line-height: 1.7; font-variant-numeric: tabular-nums">'
        f'<p style="margin: 0.5em 0">{badge(verdict.overall)} {notes}</p>'
        f"{''.join(content)}</div></div>"
    )


def card(evidence: Evidence, name: str, figures: bool) -> str:
    anchor = f"claim-{name.lower()}"
    return frame(evidence, name, anchor, f"#{anchor}", rows(evidence, name, figures).values())


def show_cards(evidence: Evidence, figures: bool = False) -> None:
    """Display each claim with its verdict and its checks, and with its `figures` if asked."""
    display(HTML("".join(card(evidence, name, figures) for name in evidence.claims)))


def section_cards(evidence: Evidence) -> dict[str, dict[str, str]]:
    """For each page and section, cards with what the scoreboard takes from it."""
    cards: dict[str, dict[str, str]] = defaultdict(lambda: defaultdict(str))
    for name, claim in evidence.claims.items():
        by_place = defaultdict(list)
        for item, html in rows(evidence, name, figures=True).items():
            by_place[place(claim, item)].append(re.sub(r"</?a\b[^>]*>", "", html))
        for where, content in by_place.items():
            page, anchor = where.split("#")
            scoreboard = f"../across/scoreboard.html#claim-{name.lower()}"
            cards[page][anchor] += frame(
                evidence, name, f"{anchor}-{name.lower()}", scoreboard, content
            )
    return cards


def show_figures(evidence: Evidence) -> None:
    """Display every figure that the paper states, with ours beside it."""
    shown = []
    for name, claim in evidence.claims.items():
        for key, figure in claim.get("figures", {}).items():
            ours = [
                f"Ours: {escape(found['ours'])} on {data_name(found['data'])}"
                for found in evidence.figures(name)
                if found["figure"] == key
            ]
            lines = [f"The paper: {escape(figure['paper'])}", *(ours or ["Ours is not recorded."])]
            shown.append(row(f"{name}. {figure['what']}", lines))
    display(HTML(f'<div style="font-size: 85%">{"".join(shown)}</div>'))
