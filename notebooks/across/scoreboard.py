# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The scoreboard
#
# Every claim of the papers, with what we measured and the verdict that follows. Nothing here
# is typed in: the page applies the rules in `book/claims.yml` to the results. Beside it stand
# [the readings that we had to choose, and the obstacles that we met](../readings.md).

# %% tags=["parameters", "remove-cell"]
results = ""  # a build's folder of results; empty: use the recorded full edition
real = False  # whether the book has the experiments on public data, to link to

# %% tags=["remove-input"]
import math
from html import escape

import matplotlib.pyplot as plt
from IPython.display import HTML, display

from fruitbook import all_evidence, estimate, joint_banner, judge
from fruitlib import report
from fruitlib.data import PUBLIC

report.start_page()
studies = all_evidence(results)
joint_banner(studies, "public stand-ins and simulated specimens, never the authors' own fruit.")
verdicts = {
    study: judge(evidence.claims, evidence.gather("effects")) for study, evidence in studies.items()
}

# %% [markdown]
# ## At a glance
#
# A claim has *checks*: differences that are positive if the paper is right. It is judged on each
# data set that could try it.
#
# | If the 95% interval | On real data | In simulation |
# |---|---|---|
# | of every check lies above zero | holds | seen |
# | of any check lies below zero | does not hold | not seen |
# | does neither | inconclusive | inconclusive |
#
# A score or a time from the authors' own fruit or machine is *not comparable*. Ours stands beside
# it.

# %% tags=["remove-input"]
LOOKS = {  # a verdict's colour and marker
    "holds": ("green", "o"),
    "does not hold": ("red", "X"),
    "seen in simulation": ("green", "o"),
    "not seen in simulation": ("red", "X"),
    "inconclusive": ("orange", "D"),
    "not comparable": ("grey", "s"),
}


def kind(data: str) -> int:
    """0 for a public set, 1 for a simulated one, and 2 for the authors' own."""
    return 0 if data in PUBLIC else 1 if data.startswith("simulated") else 2


def tally(origin: int) -> str:
    said = [
        verdict
        for claims in verdicts.values()
        for by_data in claims.values()
        for data, verdict in by_data.items()
        if kind(data) == origin
    ]
    return ", ".join(f"{said.count(verdict)} “{verdict}”" for verdict in LOOKS if verdict in said)


panel_rows = math.ceil(len(verdicts) / 2)
most_claims = max(map(len, verdicts.values()))
figure = plt.figure(figsize=(8, 2.1 * panel_rows))
drawn = {}
for panel, (study, claims) in enumerate(verdicts.items(), 1):
    ax = figure.add_subplot(panel_rows, 2, panel)
    sets = sorted({data for own in claims.values() for data in own}, key=lambda d: (kind(d), d))
    for column, by_data in enumerate(claims.values()):
        for data, verdict in by_data.items():
            colour, marker = LOOKS[verdict]
            style = {"color": report.COLOURS[colour], "markersize": 8 if marker in "sD" else 11}
            hollow = "white" if "simulation" in verdict else None
            (drawn[verdict],) = ax.plot(
                column, sets.index(data), marker, mfc=hollow, mew=1.3, **style
            )
    rows = [(f"real {data}", "simulated", "the authors' own")[kind(data)] for data in sets]
    ax.set(xticks=range(len(claims)), xticklabels=list(claims), xlim=(-0.6, most_claims - 0.4))
    ax.set(yticks=range(len(sets)), yticklabels=rows, ylim=(len(sets) - 0.4, -0.6))
    ax.set_title(study.capitalize(), loc="left", weight="bold")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_facecolor("0.96")
shown = [verdict for verdict in LOOKS if verdict in drawn]
figure.legend([drawn[verdict] for verdict in shown], shown, loc="outside upper center", ncols=3)
report.show(
    f"The {sum(map(len, verdicts.values()))} claims, with a mark for each data set that tried one.",
    f"On real data the verdicts are {tally(0)}. On simulated data they are {tally(1)}.",
)

# %% [markdown]
# "Does not hold" means that our reading of a method, on our data, did not do what the paper says.
# It does not mean that the authors saw something else on theirs. One failed check is enough, so
# read the checks: a claim may fail on a detail and be right in the main.
#
# Below, each check has its difference, with the 95% interval in brackets. n counts the fruit, or
# for blueberries the groups of photos; of the simulated cherries, half were tested. Each of our
# numbers links to the section that measures it. In the quick edition most of those sections show a
# smaller run, with other numbers.


# %% tags=["remove-cell"]
def link(study: str, claim: dict, item: str, data: str, text: str) -> str:
    page, anchor = claim.get("elsewhere", {}).get(item, claim["at"]).split("#")
    if real and page == "experiment" and data in PUBLIC:
        page = f"experiment_{data}"
    return f'<a href="../{study}/{page}.html#{anchor}">{escape(text)}</a>'


def badge(data: str, verdict: str) -> str:
    colour = report.COLOURS[LOOKS[verdict][0]]
    return (
        f'<span style="border: 1px solid {colour}; background: {colour}22; border-radius: 4px; '
        f'padding: 0.1em 0.5em"><b>{verdict}</b>: {escape(data)}</span>'
    )


def row(what: str, lines: list[str]) -> str:
    """Two columns, which become one on a narrow screen."""
    return (
        '<div style="display: flex; flex-wrap: wrap; gap: 0 1.2em; padding: 0.35em 0; '
        f'border-top: 1px solid #7775"><div style="flex: 1 1 17em">{escape(what)}</div>'
        f'<div style="flex: 1 1 22em">{"<br>".join(lines)}</div></div>'
    )


def rows_of(study: str, name: str) -> list[str]:
    evidence = studies[study]
    claim, rows = evidence.claims[name], []
    effects, figures = (
        sorted(
            (found for found in evidence.gather(what) if found["claim"] == name),
            key=lambda found: (kind(found["data"]), found["data"]),
        )
        for what in ("effects", "figures")
    )
    for check, what in claim.get("checks", {}).items():
        lines = [
            link(study, claim, check, found["data"], f"{estimate(found):+.3f}")
            + f" on {found['data']}, n&nbsp;=&nbsp;{found['n']:,}"
            for found in effects
            if found["check"] == check
        ]
        rows.append(row(what, lines))
    for key, figure in claim.get("figures", {}).items():
        lines = [
            f"Ours: {link(study, claim, key, found['data'], found['ours'])} on {found['data']}"
            for found in figures
            if found["figure"] == key
        ]
        rows.append(row(figure["what"], [f"The paper: {escape(figure['paper'])}", *lines]))
    return rows


shown_studies = set()


def board(study: str) -> None:
    shown_studies.add(study)
    cards = []
    for name, claim in studies[study].claims.items():
        by_data = sorted(verdicts[study][name].items(), key=lambda own: (kind(own[0]), own[0]))
        cards.append(
            f'<div id="claim-{name.lower()}" style="border: 1px solid #7775; border-radius: 6px; '
            'padding: 0.6em 0.8em 0.2em; margin: 0.8em 0">'
            f"<b>{name}.</b> {escape(claim['says'])}"
            '<div style="font-size: 85%; font-variant-numeric: tabular-nums">'
            '<div style="display: flex; flex-wrap: wrap; gap: 0.4em; margin: 0.6em 0">'
            f"{''.join(badge(*own) for own in by_data)}</div>"
            f"{''.join(rows_of(study, name))}</div></div>"
        )
    display(HTML("".join(cards)))


# %% [markdown]
# ## Walnut defects
#
# The claims of {cite:t}`liu2015walnut`.
# See also [the verdicts in words](../walnut/verdicts.ipynb),
# {ref}`our readings <walnut-readings>` and {ref}`the obstacles <walnut-obstacles>`.

# %% tags=["remove-input"]
board("walnut")

# %% [markdown]
# ## Cherry defects
#
# The claims of {cite:t}`peicherry`.
# See also [the verdicts in words](../cherry/verdicts.ipynb),
# {ref}`our readings <cherry-readings>` and {ref}`the obstacles <cherry-obstacles>`.

# %% tags=["remove-input"]
board("cherry")

# %% [markdown]
# ## Blueberry maturity
#
# The claims of {cite:t}`wang2024blbe`.
# See also [the verdicts in words](../blueberry/verdicts.ipynb),
# {ref}`our readings <blueberry-readings>` and {ref}`the obstacles <blueberry-obstacles>`.

# %% tags=["remove-input"]
board("blueberry")

# %% [markdown]
# ## Pear bruises
#
# The claims of {cite:t}`wangpear`.
# See also [the verdicts in words](../pear/verdicts.ipynb),
# {ref}`our readings <pear-readings>` and {ref}`the obstacles <pear-obstacles>`.

# %% tags=["remove-input"]
board("pear")

# %% tags=["remove-input"]
for study in studies:
    if study not in shown_studies:  # it has no section above
        display(HTML(f"<h2>{escape(study.capitalize())}</h2>"))
        board(study)
