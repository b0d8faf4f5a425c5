"""What a report says of a comparison of classifiers. Each part displays and returns results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fruitlib.data.names import format_names
from fruitlib.data.shortcuts import shortcuts
from fruitlib.evaluation import Comparison
from fruitlib.report import advice
from fruitlib.report.intervals import Bootstrap, Estimate, balanced_accuracy
from fruitlib.report.page import gallery, say, table
from fruitlib.samples import Samples

Results = dict[str, Any]


def overview(samples: Samples) -> Results:
    """Display the counts by class, the notes, and a few samples."""
    data, rows = samples.data, samples.table
    counts = {"photos": ("name", "size"), "fruit": ("group", "nunique")}
    if data.cubes:
        counts = {
            "scans": ("name", "nunique"),
            "fruit": ("name", "size"),
            "groups": counts["fruit"],
        }
    table(rows.groupby("label").agg(**counts))
    for note in samples.notes:
        say(note)
    examples = rows.groupby("label").head(max(1, 4 // len(samples.classes)))
    gallery(list(map(samples.picture, examples.index)), list(examples.label), credit=data.credit)
    about = {"name": data.name, "origin": data.origin, "classes": samples.classes}
    return {"data": about | {"notes": list(samples.notes)}}


def answer(comparison: Comparison, rivals: Sequence[str] = ()) -> Results:
    """Display each method's score. "better" is paired with the best validated of the `rivals`."""
    tested, outcomes, best = comparison.tested, comparison.outcomes, comparison.best
    boot, classes = Bootstrap(tested.group, seed=comparison.seed), np.unique(tested.label)
    scores = {
        name: balanced_accuracy(boot, tested.label, found.predicted)
        for name, found in outcomes.items()
    }
    chosen = balanced_accuracy(boot, tested.label, comparison.chosen.predicted)
    validation = comparison.validation.iloc[-1].to_dict() if len(comparison.validation) else {}
    rows: dict[str, dict] = {name: {"balanced accuracy": score} for name, score in scores.items()}
    for name, score in validation.items():
        rows[name]["validation score"] = score
    if set(comparison.choices) != {best}:
        rows["each fold's own choice"] = {"balanced accuracy": chosen}
    if rivals:
        rival = next(name for name in comparison.ranked if name in rivals)
        ours, theirs = (
            boot.mean_recall(tested.label, outcomes[name].predicted, classes)
            for name in ("better", rival)
        )
        scores["gain"] = Estimate.of(ours - theirs)
        rows[f"better minus {rival}, paired"] = {"balanced accuracy": scores["gain"]}

    data = comparison.samples.data
    unit = f"fruit in {boot.n} groups" if data.cubes else f"photos of {boot.n} fruit"
    size = f"{len(tested)} test {unit}"
    summary = " ".join([*shortcuts(data), _summary(comparison, chosen, size)])
    say("", summary)
    table(rows)
    return {
        "summary": summary,
        "best": best,
        "validation": validation,
        "test": {"items": len(tested), "groups": boot.n, "grouped": data.grouped, "size": size},
        "balanced_accuracy": {**scores, "baseline": 1 / len(classes)},
        "selection": {"choices": comparison.choices, "balanced_accuracy": chosen},
        "folds": len(comparison.splits),
    }


def _summary(comparison: Comparison, score: Estimate, size: str) -> str:
    best, samples, classes = comparison.best, comparison.samples, set(comparison.tested.label)
    if comparison.validation.empty:
        start = f"The method “{best}” has a balanced accuracy of"
    else:
        start = f"The method that did best on validation data is “{best}”. " + (
            "Its balanced accuracy is"
            if set(comparison.choices) == {best}
            else "Some folds chose another. With each fold's own choice, the balanced accuracy is"
        )
    sentences = [
        f"{start} {score:.2f} on {size}.",
        f"Always giving one answer scores {1 / len(classes):.2f}.",
    ]
    file = "scan" if samples.data.cubes else "photo"
    known = set(map(str, comparison.models[best].classes_))
    if untested := sorted({*samples.classes, *known} - classes):
        names = format_names(untested)
        sentences.append(
            f"No test {file} is of the class(es) {names}, so the score leaves them out."
        )
    if unknown := sorted(classes - known):
        sentences.append(f"The model never learnt {format_names(unknown)}, and gets those wrong.")
    if not samples.data.grouped:
        sentences.append(f"Where no group was given, each {file} counts as a different fruit.")
        if not comparison.validation.empty:
            sentences.append("If several show the same fruit, this score is too high.")
    return " ".join(sentences)


def protocol(comparison: Comparison, budget: str) -> str:
    """Some words on how the methods were tested."""
    folds = len(comparison.splits)
    where = "on the given split" if folds == 1 else f"in {folds} grouped folds"
    sentence = f"Tested {where}, with one seed ({comparison.seed}) and the {budget} budget."
    if folds > 1:
        sentence += (
            " The validation scores choose the model that is saved. They come from all the fruit, "
            "so the test repeats that choice in each fold, without its test fruit."
        )
    return sentence


def confusion(comparison: Comparison, names: Sequence[str] = ()) -> Results:
    """Display, for some methods or all, how often each true class was given each grade."""
    tested, classes = comparison.tested, list(comparison.scores(comparison.best))
    counts = {
        name: pd.crosstab(tested.label, comparison.outcomes[name].predicted)
        for name in names or comparison.outcomes
    }
    joined = pd.concat(counts).reindex(columns=classes).fillna(0).astype(int)
    joined = joined.rename(index="truly {}".format, level=1).rename(columns="graded {}".format)
    table(joined.rename_axis(columns=None))
    if comparison.samples.data.origin == "simulated":  # nobody will look these up
        return {"photos": {}}
    each = {
        column: tested[column] for column in ("name", "place", "group", "label") if column in tested
    }
    each |= {name: found.predicted for name, found in comparison.outcomes.items()}
    return {"fruit" if comparison.samples.data.cubes else "photos": each}


def least_sure(comparison: Comparison, name: str, count: int) -> dict[int, str]:
    """The rows on which a method was least sure of the true class, each with a caption."""
    found, samples = comparison.outcomes[name], comparison.samples
    labels = comparison.tested.label
    truth = [scores.get(label, 0) for scores, label in zip(found.scores, labels, strict=True)]
    return {
        row: f"{samples.titles[row]}\nlabelled {labels[row]}, graded {found.predicted[row]}"
        for row in pd.Series(truth, found.index, float).nsmallest(count).index
    }


def mistakes(comparison: Comparison, count: int = 8) -> None:
    """Display the samples on which the best method was least sure of the true class."""
    captions, samples = least_sure(comparison, comparison.best, count), comparison.samples
    gallery(
        list(map(samples.picture, captions)), list(captions.values()), credit=samples.data.credit
    )


def doubtful_labels(comparison: Comparison) -> Results:
    """Display the tested samples whose labels look wrong to the best method."""
    scores, tested = comparison.scores(comparison.best), comparison.tested
    rows = tested.index[advice.doubted(scores.to_numpy(), scores.columns.get_indexer(tested.label))]
    found = [
        {"file": comparison.samples.titles[row], "labelled": tested.label[row]}
        | {"looks like": scores.loc[row].idxmax(), "score": scores.loc[row].max()}
        for row in rows
    ]
    return advice.show_doubts(found, len(tested), comparison.samples.data)


def learning_curves(comparison: Comparison, names: Sequence[str], unit: str) -> Results:
    """Train some methods again on less, and display their scores. The advice is about the first."""
    tested = comparison.tested
    boot, classes = Bootstrap(tested.group, seed=comparison.seed), np.unique(tested.label)
    curves = {
        name: {
            count: boot.mean_recall(tested.label, found.predicted, classes)
            for count, found in comparison.learning_curve(name).items()
        }
        for name in comparison.ranked
        if name in names
    }
    return {"learning": advice.more_data(curves, "balanced accuracy", unit)}
