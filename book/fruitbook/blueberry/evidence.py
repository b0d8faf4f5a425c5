"""The evidence for the blueberry claims that only the experiment measures."""

from fruitlib.report.intervals import Estimate

# For each check of B5, the experiment's name for it on real photos and on simulated bushes.
CONDITIONS = {
    "overexposed": ("overexposed", "overexposed"),
    "backlit": ("darkened", "backlit"),
    "far": ("twice as far", "far"),
    "occluded": ("overlapped, in recall", "heavily occluded"),
}


def derive(pages: dict[str, dict]) -> dict[str, dict]:
    """The effects and figures for B4 to B6, by the page that measured them.

    The experiment is also a user's report, so it records measurements and knows no claims.
    """
    derived: dict[str, dict] = {}
    tables = {"experiment_blueberry": "changes", "experiment": "from_plain"}
    for side, (name, table) in enumerate(tables.items()):
        page = pages[name]
        assert page["validation"]["paper"] > 0.3, "an untrained detector has nothing to lose"
        data, changes = page["data"], page[table]["paper"]
        about = {"data": data["name"], "origin": data["origin"], "n": page["test"]["groups"]}
        effects = [
            {"claim": "B5", "check": check, **about}
            | {key: value + 0.1 for key, value in changes[names[side]].items()}
            for check, names in CONDITIONS.items()
        ]
        derived[name] = {"effects": effects}

    real = pages["experiment_blueberry"]
    counting = {name: real["at_cut"]["paper"][name] for name in ("precision", "recall", "F1")}
    scores = real["by_class"]["paper"] | counting
    ours = {("B4", name): f"{Estimate(**score):.1%}" for name, score in scores.items()}
    ours["B6", "speed"] = f"{real['paper_milliseconds']:.0f} ms, from the file, in Keras"
    derived["experiment_blueberry"]["figures"] = [
        {"claim": claim, "figure": figure, "data": real["data"]["name"], "ours": text}
        for (claim, figure), text in ours.items()
    ]
    return derived
