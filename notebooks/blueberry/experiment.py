# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The experiment
#
# Two detectors learn from the same boxed photos.
#
# - **paper**: YOLO-BLBE, trained from nothing.
# - **better**: MobileNetV3, a network trained on everyday photos, under a light head without
#   anchors.
#
# Validation photos choose between them, and set the least score that counts as a fruit. Test
# photos score them.

# %% [markdown] tags=["book-only"]
# This notebook takes any boxed photos, and `fruitlib run blueberry` turns it into a report.
#
# **Aims:** train a detector; choose its least score; read precision and recall; find out when it
# fails. **Time:** 35 minutes.

# %% tags=["parameters"]
data = "simulated-blueberry"  # a built-in set, a folder with boxes or an index table
budget = "quick"  # quick or full
seed = 0
size = 0  # the side that photos are reduced to; 0: by the size of the fruit
steps = 0  # of the better way; 0: by the budget
paper_steps = 0  # of YOLO-BLBE; 0: by the budget
width = 0.25  # of YOLO-BLBE; the paper's is 1
model_folder = ""  # where to save the trained detectors; empty: nowhere

# %% tags=["hide-input"]
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter

import cv2
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from fruitlib import report
from fruitlib.blueberry import training
from fruitlib.blueberry.augment import Boxed, move, shrunk
from fruitlib.blueberry.colours import berry_pixels
from fruitlib.blueberry.inspector import FLOOR
from fruitlib.blueberry.light import Light
from fruitlib.blueberry.overlap import iou
from fruitlib.blueberry.photos import IGNORED, boxed_photos, fruit_sides, input_size, scoring_photos
from fruitlib.blueberry.scoring import CORNERS, RECALLS, Scored, score
from fruitlib.data import load
from fruitlib.data.splits import thinned
from fruitlib.errors import UsageError
from fruitlib.imaging import label_boxes, shrink
from fruitlib.model import Prediction, open_model, save_model

report.start_page()
if size % 32 or size == 32 or size > 1280 or not 0 < width <= 2:
    raise UsageError(
        "The size is a multiple of 32 from 64 to 1280, and the width lies from 0 to 2."
    )

# %% [markdown]
# ## The photos

# %% tags=["banner"]
dataset = load(data, budget, seed, boxes=True)
report.banner(dataset)
gallery = partial(report.gallery, credit=dataset.credit)

# %% tags=["hide-input"]
classes = dataset.box_classes
rows = {name: dataset.rows(name) for name in ("train", "val", "test")}
fruity = rows["train"][dataset.table.name[rows["train"]].isin(dataset.boxes.name)]
examples = boxed_photos(dataset, fruity[:: 1 + len(fruity) // 40], 352)
size = size or input_size(examples)
learn = boxed_photos(dataset, rows["train"], size * 5 // 4)
val, test = (scoring_photos(dataset, rows[name], size * 5 // 4) for name in ("val", "test"))


def counts(kinds: np.ndarray) -> np.ndarray:
    return np.bincount(np.asarray(kinds, int), minlength=len(classes))


fruit = dataset.box_counts().drop("photos")
report.table(dataset.box_counts())
notes = list(dataset.notes)
for split, consequence in {"train": "never found", "test": "not scored"}.items():
    if absent := [name for name, count in zip(classes, fruit[split], strict=True) if not count]:
        notes.append(f"Without a box in {split}, and so {consequence}: {', '.join(absent)}.")
if (pixels := np.median(fruit_sides(learn, size))) < 16:
    notes.append(f"The median fruit is only {pixels:.0f} pixels wide. Raise -p size, or go closer.")
for note in notes:
    report.say(note)
shown = examples[:: 1 + len(examples) // 4]
gallery(
    [label_boxes(image, boxes, boxes[:, 4]) for image, boxes in shown],
    [f"{len(boxes)} boxes" for _, boxes in shown],
)

# %% [markdown] tags=["book-only"]
# ## A better way
#
# A few hundred photos are too few to learn vision from. So we start from MobileNetV3
# {cite:p}`howard2019mobilenet`, and train it further with small steps. We drop its last stages,
# which describe things far larger than a berry.
#
# Berries are all of one shape, so anchors add little. Each cell of a single grid proposes one box.
# Its target score falls off smoothly from the middle of the nearest berry.
#
# The network trains first on small, much altered views, which is quick. Then it is *polished* on
# whole photos at full size. There it sees enough detail to learn which berries people leave
# unboxed, such as blurred ones.

# %% tags=["book-only", "remove-input"]
report.source(Light.targets, Light.loss, training.train)

# %% [markdown]
# ## Training
#
# A box is a *hit* if it has the right class, and overlaps a true box by at least half of the area
# that the two cover. *Precision* is the share of boxes that are hits, and *recall* the share of
# the fruit that is hit. A class's *average precision* (AP) is its mean precision over all levels
# of recall. *mAP50* is the mean of that over the classes.

# %%
usual = {"quick": (160, 300), "full": (1600, 3200)}[budget]
if dataset.origin == "simulated":  # these bushes are soon learnt
    usual = min(usual, (400, 1300))
steps, paper_steps, smaller = steps or usual[0], paper_steps or usual[1], 32 * round(size * 3 / 128)
small = [shrunk(photo, smaller * 5 // 4) for photo in learn]
blbe = training.yolo_for(small, len(classes), smaller, width=width)
train_better = partial(
    training.train, "better", partial(Light, len(classes)),
    size=size, steps=steps, seed=seed, stops=4, polish=steps // 6,
)  # fmt: skip
plans = {
    "better": train_better(learn),
    "paper": training.train("paper", blbe, small, smaller, paper_steps, seed, 5),
}


def trial(detect: object, photos: list[Boxed]) -> Scored:
    return score([detect(image) for image, _ in photos], [boxes for _, boxes in photos])


# %%
kept, curves, seconds, cuts = {}, {}, {}, {}
for name, stops in plans.items():
    start, curves[name] = perf_counter(), {}
    for step, detector in stops:
        checked = trial(detector.detect, val)
        curves[name][step] = checked.map50
    kept[name], seconds[name], cuts[name] = detector, perf_counter() - start, checked.best_cut()
validation = {name: list(curve.values())[-1] for name, curve in curves.items()}

# %% tags=["hide-input"]
_, ax = plt.subplots(figsize=(8, 2.6))
for (name, curve), style in zip(curves.items(), ("o-", "s--"), strict=True):
    ax.plot(list(curve), list(curve.values()), style, label=name)
ax.set(
    xlabel="training step (16 views each)", ylabel="validation mAP50", xlim=(0, None), ylim=(0, 1)
)
plt.gcf().legend(loc="outside right center")
report.show(
    f"Learning, on photos of {size} pixels, or {smaller} for YOLO-BLBE.",
    f"The better way took {seconds['better']:.0f} s, and YOLO-BLBE at {width:g} of its width "
    f"{seconds['paper']:.0f} s."
    + (
        " A score this low means too little training to compare them."
        if min(validation.values()) < 0.3
        else ""
    ),
)

# %% [markdown] tags=["book-only"]
# The baseline uses no network. It classes each pixel by its colour, and boxes every blob.

# %%
some = learn[:: 1 + len(learn) // 100]
inside = np.concatenate([berry_pixels(image, boxes) for image, boxes in some]).reshape(-1, 3)
kinds = np.concatenate([np.repeat(boxes[:, 4], 25) for _, boxes in some]).astype(int)
anywhere = np.concatenate([image[::9, ::9].reshape(-1, 3) for image, _ in some])
pixels = np.vstack([anywhere, inside]) + np.random.default_rng(seed).normal(
    0, 2, (len(anywhere) + len(inside), 3)
)
palette = QuadraticDiscriminantAnalysis().fit(pixels, np.append(np.full(len(anywhere), -1), kinds))


def by_colour(image: np.ndarray) -> Prediction:
    coarse = cv2.blur(shrink(image, size * 3 // 8), (3, 3))
    classed, scores, boxes = (
        palette.predict(coarse.reshape(-1, 3)).reshape(coarse.shape[:2]),
        [],
        [],
    )
    for kind in set(kinds):
        for x, y, w, h, area in cv2.connectedComponentsWithStats(np.uint8(classed == kind))[2][1:]:
            if area > 8:
                scores.append(np.eye(len(classes))[kind] * area / (area + 50))
                boxes.append(
                    np.array([x - 1, y - 1, x + w + 1, y + h + 1]) * len(image) / len(coarse)
                )
    return Prediction(np.array(scores), boxes=np.array(boxes))


# %% [markdown] tags=["answer"]
# ## The result
#
# *mAP50* runs from 0 to 1. It is 1 if every fruit gets a well-placed box of the right class, and
# those boxes score higher than all false ones. Brackets hold 95% intervals, found by resampling
# whole groups of photos.


# %% tags=["hide-input"]
def every_class(finding: Prediction) -> Prediction:
    """A finding with each box repeated for every class that scores above the detector's FLOOR."""
    box, kind = np.nonzero(finding.scores >= FLOOR)
    scores = finding.scores[box] * np.eye(finding.scores.shape[1])[kind]
    return Prediction(scores, boxes=np.asarray(finding.boxes)[box])


about = dataset.table.iloc[rows["test"]]
boot, of = report.Bootstrap(about.group, draws=1000, seed=seed), report.Estimate.of
weights = boot.weights[:, boot.fruit]
findings = {name: [own.detect(image) for image, _ in test] for name, own in kept.items()}
truths = [boxes for _, boxes in test]
tested = {name: score(own, truths) for name, own in findings.items()}
tested["colour alone"] = trial(by_colour, test)
draws = {name: own.average_precision(weights) for name, own in tested.items()}
map50 = {name: of(own)._replace(value=tested[name].map50) for name, own in draws.items()}
hedged = {name: score(list(map(every_class, own)), truths) for name, own in findings.items()}
hedged = {name: of(own.average_precision(weights)) for name, own in hedged.items()}
best, gain = max(validation, key=validation.get), of(draws["better"] - draws["paper"])

extent = f"{fruit['test'].sum():,} fruit in {len(test)} test photos of {boot.n} groups"
summary = (
    f"The method that did best on validation data is “{best}”. Its mAP50 is {map50[best]:.2f} "
    f"on {extent}. "
    f"Colour alone scores {map50['colour alone'].value:.2f}."
)
if not dataset.grouped:
    summary += (
        " Where no group was given, each photo was taken to show other fruit. If several show "
        "the same, this score is too high."
    )
report.say("", summary)
report.table(
    {
        **{
            name: {
                "test mAP50": own,
                "validation mAP50": validation.get(name, np.nan),
                "test, with every class's score": hedged.get(name, np.nan),
            }
            for name, own in map50.items()
        },
        "better minus paper, paired": {"test mAP50": gain},
    }
)
report.say(
    f"Trained with one seed ({seed}) and the {budget} budget. Each box has one class, as "
    "“fruitlib predict” writes it. "
    "The last column lets a box count for every class with that class's score, as YOLO's own "
    "tools do."
    + " One detector has barely learnt, so their difference means little."
    * bool(min(validation.values()) < 0.3)
)

# %% [markdown]
# ## Class by class

# %% tags=["hide-input"]
present = np.flatnonzero(fruit["test"]).tolist()
by_class = {
    name: {classes[kind]: of(tested[name].average_precision(weights, [kind])) for kind in present}
    for name in kept
}
report.table(
    {
        f"class {kind}: {classes[kind]}": {
            f"AP, {name}": by_class[name][classes[kind]] for name in kept
        }
        for kind in present
    }
)

# %% tags=["hide-input"]
_, axes = plt.subplots(1, 2, sharey=True)
for ax, name in zip(axes, kept, strict=True):
    for kind, style in zip(present[:6], ["-", "--", ":"] * 2, strict=False):
        ax.plot(RECALLS, tested[name].curve(kind, weights[:1])[0], style, label=f"class {kind}")
    ax.set(title=name, xlabel="recall", ylim=(0, 1.02))
axes[0].set_ylabel("precision")
plt.gcf().legend(*ax.get_legend_handles_labels(), loc="outside right center")
report.show(
    "Precision against recall as the least score falls, for up to six classes.",
    "The area under a curve is that class's AP. Where a curve drops to zero, the rest of the "
    "fruit is never found.",
)

# %% [markdown]
# ## Counting fruit
#
# To count, a detector needs a least score. Each takes the one with the best *F1* on the validation
# photos. F1 is twice the product of precision and recall over their sum, so it is high only if both
# are.


# %% tags=["hide-input"]
def per_photo(boxes: pd.DataFrame) -> np.ndarray:
    return np.array([counts(boxes.kind[boxes.photo == photo]) for photo in range(len(test))])


truly, counted, at_cut = per_photo(tested[best].true), {}, {}
for name in kept:
    sure = tested[name].found.query(f"score >= {cuts[name]}")
    counted[name] = per_photo(sure)
    hits, boxes, fruits = (
        weights @ own.sum(axis=1) for own in (per_photo(sure[sure.hit]), counted[name], truly)
    )
    at_cut[name] = {
        "least score": cuts[name],
        "precision": of(hits / np.maximum(boxes, 1)),
        "recall": of(hits / np.maximum(fruits, 1)),
        "F1": of(2 * hits / np.maximum(boxes + fruits, 1)),
    }
report.table(at_cut)

# %% tags=["hide-input"]
_, axes = plt.subplots(
    1, len(present[:4]), figsize=(8, 2.8), sharex=True, sharey=True, squeeze=False
)
for ax, kind in zip(axes[0], present, strict=False):
    pairs, photos = np.unique(
        np.column_stack([truly[:, kind], counted[best][:, kind]]), axis=0, return_counts=True
    )
    ax.axline((0, 0), slope=1, color="grey", linestyle=":")
    ax.scatter(*pairs.T, s=14 * photos, alpha=0.7)
    ax.set(title=f"class {kind}", xlabel="boxes in the photo's labels")
    ax.locator_params(integer=True)
axes[0, 0].set_ylabel("counted")
miscount = np.abs(counted[best] - truly).sum(axis=1)
report.show(
    f"The counts of “{best}” in each test photo, for up to four classes. Larger marks are more "
    "photos.",
    f"A photo has {truly.sum(axis=1).mean():.1f} fruit on average, and its counts by class are "
    f"off by {of(boot.mean(miscount)):.1f} in all.",
)

# %% [markdown]
# ## Under harder conditions
#
# We alter the test photos, and see how far mAP50 moves. The last row compares the recall of fruit
# whose box overlaps another's with that of the rest.


# %% tags=["hide-input"]
def afar(photo: Boxed) -> Boxed:
    height, wide = photo.image.shape[:2]
    return move(photo, np.array([[0.5, 0, wide / 4], [0, 0.5, height / 4]]), wide, height)


altered = {
    "overexposed": [Boxed(cv2.convertScaleAbs(image, alpha=1.9), boxes) for image, boxes in test],
    "darkened": [Boxed(cv2.convertScaleAbs(image, alpha=0.38), boxes) for image, boxes in test],
    "twice as far": [afar(photo) for photo in test],
}
test_fruit = [boxes[boxes[:, 4] != IGNORED] for boxes in truths]
crowded = np.concatenate([(iou(own[:, None], own) > 0.1).sum(axis=1) > 1 for own in test_fruit])
changes = {}
for name, detector in kept.items():
    changes[name] = {
        how: of(trial(detector.detect, own).average_precision(weights) - draws[name])
        for how, own in altered.items()
    }
    if 0 < crowded.mean() < 1:
        true = tested[name].true
        berries, hit = report.Bootstrap(boot.fruit[true.photo], seed=seed), true.score >= cuts[name]
        changes[name]["overlapped, in recall"] = of(
            berries.mean(hit, crowded) - berries.mean(hit, ~crowded)
        )
report.dots(changes, "change from the photos as they are").axvline(0, color="grey")
report.show(
    "What harder conditions cost.",
    "Marks left of the line are losses. To cope with a condition, train on photos of it.",
)

# %% tags=["hide-input"]
by_label, from_plain = {}, {}
for label in sorted(set(about.label) - {""}):
    own, plain = ((about.label == name).to_numpy() for name in (label, "plain"))
    by_label[label] = {"photos": own.sum()}
    for name in kept:
        within = tested[name].average_precision(weights * own)
        by_label[label][f"mAP50, {name}"] = (
            of(within) if truly[own].any() else f"no fruit; {counted[name][own].sum()} false boxes"
        )
        if truly[own].any() and truly[plain].any():
            from_plain.setdefault(name, {})[label] = of(
                within - tested[name].average_precision(weights * plain)
            )
if by_label:
    report.say("The photos' own labels name their conditions:")
    report.table(by_label)

# %% [markdown]
# ## Where the best detector goes wrong
#
# These photos have the most errors. Blue boxes are hits, pink ones are false, and yellow ones are
# fruit that was missed. Pink on yellow is usually a wrong class. A pink box alone on real fruit is
# a label that is missing.

# %% tags=["hide-input"]
found, true = tested[best].found.query(f"score >= {cuts[best]}"), tested[best].true
marks = pd.concat(
    [true[true.score < cuts[best]].assign(mark=2), found.assign(mark=np.where(found.hit, 0, 1))]
)
errors = (marks.mark > 0).groupby(marks.photo).sum().nlargest(6)
drawn = []
for photo, (image, _) in zip(
    errors.index, scoring_photos(dataset, rows["test"][errors.index], 480), strict=True
):
    own = marks[marks.photo == photo]
    drawn.append(
        label_boxes(image, own[CORNERS].to_numpy() * len(image) / len(test[photo].image), own.mark)
    )
gallery(
    drawn,
    [f"{about.name.iloc[photo]}\n{count} errors" for photo, count in errors.items()],
    width=236,
)

# %% [markdown]
# ## Labels that look wrong
#
# A label is doubted where the best detector is confident of another class, or of a fruit that has
# no box. Boxes are in the photo's own pixels.

# %% tags=["hide-input"]
doubtful, typical = [], found.score[found.hit].quantile(0.25)
for box in found[~found.hit & (found.score >= typical)].sort_values("score")[::-1].itertuples():
    image, boxes, photo = test[box.photo].image, test_fruit[box.photo], about.iloc[box.photo]
    corners = np.array([box.x0, box.y0, box.x1, box.y1])
    shared = iou(corners, boxes)
    under = classes[int(boxes[shared.argmax(), 4])] if shared.max(initial=0) > 0.2 else "nothing"
    if under != classes[box.kind]:  # or else it is only badly placed
        corners *= photo.height / len(image)
        doubtful.append(
            {"file": photo["name"], "box": ", ".join(f"{corner:.0f}" for corner in corners)}
            | {"labelled": under, "looks like": classes[box.kind], "score": box.score}
        )
report.show_doubts(doubtful, len(true))

# %% [markdown]
# ## Would more photos help?
#
# With the full budget, the better way is trained again on half of the groups of photos, for as
# many steps, and tested as before.

# %% tags=["hide-input"]
learning = {}
if budget == "full":
    trained_on = dataset.table.iloc[rows["train"]]
    boxed = [len(boxes) > 0 for _, boxes in learn]
    half = thinned(np.arange(len(learn)), boxed, trained_on.group, 0.5, seed)
    *_, (_, poorer) = train_better([learn[row] for row in half])
    curve = {len(half): trial(poorer.detect, test).average_precision(weights)}
    learning = report.more_data(
        {"better": curve | {len(learn): draws["better"]}}, "mAP50", "photos"
    )
else:
    report.say("This run had the quick budget, so that was not measured.")

# %% [markdown]
# ## Prediction fruit in new photos
#
# `fruitlib run` saves both detectors in the folder of its report. The command
#
# ```
# fruitlib predict DIR PHOTOS --out berries.csv --draw pictures
# ```
#
# writes a row for each fruit, with its box in the photo's own pixels. `--min-score` sets another
# least score.

# %%
kept = {name: replace(detector, min_score=cuts[name]) for name, detector in kept.items()}
cost = report.costs(kept, list(about.photo[:20]), seconds)
if model_folder:
    save_model(Path(model_folder), "blueberry", kept, best, list(classes), None, dataset.bits)
    for name, detector in kept.items():  # the saved networks must answer as the trained ones do
        image = cv2.resize(test[0].image, (detector.size,) * 2)[None].astype("float32")
        gap = open_model(model_folder, name).method.proposes(image) - detector.proposes(image)
        assert np.abs(gap[..., 4:]).max() < 1e-3

# %% tags=["remove-cell"]
report.record(
    summary=summary,
    best=best,
    validation=validation,
    test={"items": len(test), "groups": boot.n, "grouped": dataset.grouped, "size": extent},
    map50={**map50, "gain": gain},
    map50_every_class=hedged,
    by_class=by_class,
    at_cut=at_cut,
    changes=changes,
    from_plain=from_plain,
    training={name: {"steps": max(curves[name]), "seconds": seconds[name]} for name in kept},
    paper_milliseconds=cost["paper"]["milliseconds a file"],
    learning=learning,
    cost=cost,
    doubtful=doubtful if dataset.origin == "own" else len(doubtful),
    data={"name": dataset.name, "origin": dataset.origin, "classes": classes, "notes": notes},
    size=size,
    budget=budget,
    seed=seed,
)

# %% [markdown] tags=["book-only"]
# ## Recap
#
# - A pretrained backbone learns sooner from few photos than a new one does.
# - mAP needs no least score, but counting does. Choose it on validation photos.
# - Look at the errors before improving the model. Some of them belong to the labels.
