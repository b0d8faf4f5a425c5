"""What a report says of detectors. Each part displays and returns results."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from fruitlib.blueberry.conditions import ALTERATIONS, overlapped
from fruitlib.blueberry.inspector import FLOOR
from fruitlib.blueberry.overlap import iou
from fruitlib.blueberry.performance import Performance
from fruitlib.blueberry.scoring import RECALLS, Scored, score
from fruitlib.blueberry.tables import IGNORED
from fruitlib.data.boxes import CORNERS
from fruitlib.data.images import read_shrunk
from fruitlib.data.names import format_names
from fruitlib.imaging import drawable, label_boxes
from fruitlib.prediction import Prediction
from fruitlib.report import Bootstrap, Estimate, dots, gallery, say, show, show_doubts, table

Results = dict[str, Any]


def answer(test: Performance, baselines: Mapping[str, Scored] | None = None) -> Results:
    """Display each method's mAP50, and that of some `baselines` on the same photos."""
    baselines, trained = baselines or {}, test.comparison.validation
    validation = trained.iloc[-1].to_dict() if len(trained) else {}
    map50 = {
        name: Estimate.of(scored.average_precision(test.weights))._replace(value=scored.map50)
        for name, scored in {**test.scored, **baselines}.items()
    }
    rows: dict[str, dict] = {name: {"test mAP50": estimate} for name, estimate in map50.items()}
    for name, value in validation.items():
        rows[name]["validation mAP50"] = value
    every_class = {}
    for name, predictions in test.predictions.items():
        scored = score(list(map(_every_class, predictions)), test.truths)
        every_class[name] = Estimate.of(scored.average_precision(test.weights))
        rows[name]["test, with every class's score"] = every_class[name]
    if {"better", "paper"} <= set(test.draws):
        map50["gain"] = Estimate.of(test.draws["better"] - test.draws["paper"])
        rows["better minus paper, paired"] = {"test mAP50": map50["gain"]}

    photos, groups = len(test.table), test.boot.n
    size = f"{test.true_counts.sum():,} fruit in {photos} test photos of {groups} groups"
    sentences = [
        f"The method that did best on validation data is “{test.best}”. Its mAP50 is"
        if validation
        else f"The method “{test.best}” has an mAP50 of",
        f"{map50[test.best]:.2f} on {size}.",
        *(f"{name.capitalize()} scores {map50[name].value:.2f}." for name in baselines),
        *_caveats(test, bool(validation)),
    ]
    say("", summary := " ".join(sentences))
    table(rows)
    say(
        "Each box has one class, as “fruitlib predict” writes it. The last column lets a box count "
        "for every class with that class's score, as YOLO's own tools do."
    )
    return {
        "summary": summary,
        "best": test.best,
        "validation": validation,
        "test": {"items": photos, "groups": groups, "grouped": test.data.grouped, "size": size},
        "map50": map50,
        "map50_every_class": every_class,
    }


def _caveats(test: Performance, trained: bool) -> list[str]:
    caveats, known = [], len(test.models[test.best].classes_)
    if unknown := [test.classes[kind] for kind in test.present if kind >= known]:
        caveats.append(f"The model never learnt {format_names(unknown)}, and scores 0 on those.")
    if not test.data.grouped:
        caveats.append("Where no group was given, each photo was taken to show other fruit.")
        if trained:
            caveats.append("If several show the same, this score is too high.")
    return caveats


def _every_class(found: Prediction) -> Prediction:
    """A prediction with each box repeated for every class that scores above the FLOOR."""
    box, kind = np.nonzero(found.scores >= FLOOR)
    scores = found.scores[box] * np.eye(found.scores.shape[1])[kind]
    return Prediction(scores, boxes=np.asarray(found.boxes)[box])


def _legible(classes: list[str]) -> list[str]:
    """Class names for a figure, which would take a pair of $ for a formula."""
    return [name.replace("$", r"\$").lstrip("_") for name in drawable(classes)]


def by_class(test: Performance) -> Results:
    """Display each class's average precision, and its precision against its recall."""
    results: dict[str, dict] = {name: {} for name in test.scored}
    rows: dict[str, dict] = {}
    names = _legible(test.classes)
    _, axes = plt.subplots(1, len(results), sharey=True, squeeze=False)
    for ax, (name, scored) in zip(axes[0], test.scored.items(), strict=True):
        for kind in test.present:
            label = test.classes[kind]
            results[name][label] = Estimate.of(scored.average_precision(test.weights, [kind]))
            rows.setdefault(
                label if drawable([label]) == [label] else f"{names[kind]}: {label}", {}
            )[f"AP, {name}"] = results[name][label]
        for kind, style in zip(test.present, ["-", "--", ":"] * 2, strict=False):
            ax.plot(RECALLS, scored.curve(kind, test.weights[:1])[0], style, label=names[kind])
        ax.set(title=name, xlabel="recall", ylim=(0, 1.02))
    axes[0, 0].set_ylabel("precision")
    plt.gcf().legend(*ax.get_legend_handles_labels(), loc="outside right center")
    table(rows)
    show(
        "Precision against recall as the least score falls, for up to six classes.",
        "The area under a curve is that class's AP. Where a curve drops to zero, the rest of the "
        "fruit is never found.",
    )
    return {"by_class": results}


def counting(test: Performance) -> Results:
    """Display precision and recall at each method's least score, and the best method's counts."""
    at_cut, fruit = {}, test.weights @ test.true_counts.sum(axis=1)
    for name, model in test.models.items():
        reported = test.reported(name)
        boxes = test.weights @ test.counts(reported).sum(axis=1)
        hits = test.weights @ test.counts(reported[reported.hit]).sum(axis=1)
        at_cut[name] = {
            "least score": model.min_score_,
            "precision": Estimate.of(hits / np.maximum(boxes, 1)),
            "recall": Estimate.of(hits / np.maximum(fruit, 1)),
            "F1": Estimate.of(2 * hits / np.maximum(boxes + fruit, 1)),
        }
    table(at_cut)
    errors = _count_errors(test)
    say(
        f"The counts of “{test.best}”. The bias is how far their sum is off, as a share of the "
        "true sum. The error in a photo takes no account of the sign."
    )
    table(errors)

    true, counted, shown = test.true_counts, test.counts(test.reported(test.best)), test.present[:4]
    _, axes = plt.subplots(1, len(shown), figsize=(8, 2.8), sharex=True, sharey=True, squeeze=False)
    for ax, kind in zip(axes[0], shown, strict=True):
        pairs = np.column_stack([true[:, kind], counted[:, kind]])
        pairs, photos = np.unique(pairs, axis=0, return_counts=True)
        ax.axline((0, 0), slope=1, color="grey", linestyle=":")
        ax.scatter(*pairs.T, s=14 * photos, alpha=0.7)
        ax.set(title=_legible(test.classes)[kind], xlabel="boxes in the photo's labels")
        ax.locator_params(integer=True)
    axes[0, 0].set_ylabel("counted")
    miscount = Estimate.of(test.boot.mean(np.abs(counted - true).sum(axis=1)))
    show(
        f"The counts of “{test.best}” in each test photo, for up to four classes. Larger marks are "
        "more photos.",
        f"A photo has {true.sum(axis=1).mean():.1f} fruit on average, and its counts by class are "
        f"off by {miscount:.1f} in all.",
    )
    return {"at_cut": at_cut, "counts": errors}


def _count_errors(test: Performance) -> dict[str, dict]:
    """For all fruit and for each class, how far the best method's counts are off."""
    errors = test.count_errors(test.best)
    columns = {"all fruit": (test.true_counts.sum(axis=1), errors.sum(axis=1))}
    if len(test.classes) > 1:
        columns |= {test.classes[k]: (test.true_counts[:, k], errors[:, k]) for k in test.present}
    return {
        name: {
            "labelled": true.sum(),
            "counted": (true + error).sum(),
            "bias": Estimate.of(test.boot.mean(error) / _or_nan(test.boot.mean(true))),
            "error in a photo": Estimate.of(test.boot.mean(np.abs(error))),
        }
        for name, (true, error) in columns.items()
    }


def _or_nan(divisors: np.ndarray) -> np.ndarray:
    return np.where(divisors > 0, divisors, np.nan)


def harder_conditions(test: Performance) -> Results:
    """Display what ALTERATIONS of the photos cost in mAP50, and overlapping boxes in recall."""
    fruit = [boxes[boxes[:, 4] != IGNORED] for boxes in test.truths]
    crowded = np.concatenate(list(map(overlapped, fruit)))
    changes: dict[str, dict] = {}
    best = test.models[test.best]
    for name, model in test.models.items():
        if name != test.best and model.validation_score_ < 0.7 * best.validation_score_:
            continue  # nobody would use it
        changes[name] = {
            how: Estimate.of(test.change(name, alter)) for how, alter in ALTERATIONS.items()
        }
        if 0 < crowded.mean() < 1:
            true = test.scored[name].true
            boot = Bootstrap(test.boot.fruit[true.photo], seed=test.comparison.seed)
            hit = true.score >= model.min_score_
            change = boot.mean(hit, crowded) - boot.mean(hit, ~crowded)
            changes[name]["overlapped, in recall"] = Estimate.of(change)
    dots(changes, "change from the photos as they are").axvline(0, color="grey")
    show(
        f"What harder conditions cost {' and '.join(f'“{name}”' for name in changes)}.",
        "Marks left of the line are losses. To cope with a condition, train on photos of it.",
    )
    return {"changes": changes}


def by_condition(test: Performance) -> Results:
    """Display the mAP50 under each condition that the photos' own labels name."""
    conditions, rows = test.table.condition.to_numpy(), dict[str, dict]()
    plain, from_plain = conditions == "plain", dict[str, dict]()
    for condition in sorted(set(conditions) - {""}):
        photos = conditions == condition
        rows[condition] = {"photos": photos.sum()}
        for name, scored in test.scored.items():
            if not test.true_counts[photos].any():
                false_boxes = test.counts(test.reported(name))[photos].sum()
                rows[condition][f"mAP50, {name}"] = f"no fruit; {false_boxes} false boxes"
                continue
            draws = scored.average_precision(test.weights * photos)
            rows[condition][f"mAP50, {name}"] = Estimate.of(draws)
            if test.true_counts[plain].any():
                change = draws - scored.average_precision(test.weights * plain)
                from_plain.setdefault(name, {})[condition] = Estimate.of(change)
    if rows:
        say("The photos' own labels name their conditions:")
        table(rows)
    return {"from_plain": from_plain}


def mistakes(test: Performance, count: int = 6) -> None:
    """Display the photos on which the best method made the most errors."""
    found, true = test.reported(test.best), test.scored[test.best].true
    missed = true[true.score < test.models[test.best].min_score_]
    marks = pd.concat([missed.assign(mark=2), found.assign(mark=np.where(found.hit, 0, 1))])
    errors = (marks.mark > 0).groupby(marks.photo).sum().nlargest(count)
    pictures, captions = [], []
    for photo in errors.index:
        image, shown = read_shrunk(test.X[photo], 480), marks[marks.photo == photo]
        corners = shown[CORNERS].to_numpy() * len(image) / test.table.height[photo]
        pictures.append(label_boxes(image, corners, shown.mark))
        captions.append(f"{test.table.name[photo]}\n{errors[photo]} errors")
    gallery(pictures, captions, width=236, credit=test.data.credit)


def doubtful_labels(test: Performance) -> Results:
    """Display the sure boxes of the best method that have another label under them, or none."""
    found, doubts = test.reported(test.best), []
    typical = found.score[found.hit].quantile(0.25)
    suspects = found[~found.hit & (found.score >= typical)].sort_values("score", ascending=False)
    for box in suspects.itertuples():
        corners, truth = np.array([box.x0, box.y0, box.x1, box.y1]), test.truths[box.photo]
        fruit = truth[truth[:, 4] != IGNORED]
        shared, labelled = iou(corners, fruit), "nothing"
        if shared.max(initial=0) > 0.2:
            labelled = test.classes[int(fruit[shared.argmax(), 4])]
        if labelled != test.classes[box.kind]:  # or else it is only badly placed
            place = ", ".join(f"{corner:.0f}" for corner in corners)
            doubts.append(
                {"file": test.table.name[box.photo], "box": place, "labelled": labelled}
                | {"looks like": test.classes[box.kind], "score": box.score}
            )
    return show_doubts(doubts, int(test.true_counts.sum()), test.data)
