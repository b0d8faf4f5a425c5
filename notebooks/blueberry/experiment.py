# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The blueberry experiment
#
# Two detectors learn from the same boxed photos.
#
# - **paper**: YOLO-BLBE, trained from nothing.
# - **better**: MobileNetV3, a network trained on everyday photos, under a small head without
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
size = 0  # the side that whole photos are reduced to; 0: tiles, by the size of the fruit
steps = 0  # of the better way; 0: by the budget
paper_steps = 0  # of YOLO-BLBE; 0: by the budget
thorough = False  # give YOLO-BLBE 3,200 steps, as the book does, and not 150
learning_curve = False  # train the better way again, to say whether more photos would help
width = 0.25  # of YOLO-BLBE; the paper's is 1
model_folder = ""  # where to save the trained detectors; empty: nowhere

# %% tags=["hide-input"]
import cv2
import matplotlib.pyplot as plt
import numpy as np
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import fruitlib
from fruitlib import report
from fruitlib.blueberry import Detector, PaperDetector, needs, photos, training
from fruitlib.blueberry import report as detection
from fruitlib.blueberry.anchor_free import AnchorFreeDetector
from fruitlib.blueberry.colours import berry_pixels
from fruitlib.blueberry.performance import Performance
from fruitlib.blueberry.scale import Scale
from fruitlib.blueberry.scoring import score_photos
from fruitlib.blueberry.tables import as_arrays
from fruitlib.evaluation import cross_validate
from fruitlib.imaging import label_boxes
from fruitlib.prediction import Prediction

report.start_page()

# %% [markdown]
# ## The photos

# %% tags=["banner"]
dataset = fruitlib.data.load(data, budget, seed, boxes=True)
report.banner(dataset)

# %%
samples = needs.samples(dataset)  # the photos, and a table of boxes for each
classes = dataset.box_classes
sides = dataset.table[["width", "height"]].max(axis=1).to_numpy()
fruit = photos.fruit_widths(as_arrays(samples.y, classes))  # each photo's median, in its pixels
rows = dataset.rows("train")
zoom = size / np.median(sides[rows]) or Scale.of(sides[rows], fruit[rows]).zoom

# %% tags=["hide-input"]
report.table(dataset.box_counts())
notes = list(samples.notes)
if (pixels := zoom * np.nanmedian(fruit[rows])) < 16:
    advice = "Leave out -p size." if size else "Go closer."
    notes.append(f"The detectors see the median fruit only {pixels:.0f} pixels wide. {advice}")
for note in notes:
    report.say(note)
rows = rows[fruit[rows] > 0]
shown = photos.boxed_photos(dataset, rows[:: 1 + len(rows) // 4], 352)
report.gallery(
    [label_boxes(image, boxes, boxes[:, 4]) for image, boxes in shown],
    [f"{len(boxes)} boxes" for _, boxes in shown],
    credit=dataset.credit,
)
about = {"name": dataset.name, "origin": dataset.origin, "classes": classes, "notes": notes}

# %% [markdown] tags=["book-only"]
# ## A better way
#
# A few hundred photos are too few to learn vision from. So we start from MobileNetV3
# {cite:p}`howard2019mobilenet`, and train it further with small steps. We drop its last stages,
# which describe things far larger than a berry.
#
# Berries are all of one shape, so anchors add little. Each cell of a single grid proposes one box.
# Its target score is highest around the middle of the nearest berry, and falls off from there.
#
# The network trains first on small, much altered views, which is quick. Then it is *polished* on
# large views at full size. There it sees enough detail to learn which berries people leave
# unboxed, such as blurred ones.
#
# Both detectors see a photo at a zoom that suits its fruit, and a large one in tiles.
# [From boxes to a count](../line/05_counting.ipynb) shows how.

# %% tags=["book-only", "remove-input"]
report.source(AnchorFreeDetector.targets, AnchorFreeDetector.loss, training.train)

# %% [markdown]
# ## Training
#
# A box is a *hit* if it has the right class, and overlaps a true box by at least half of the area
# that the two cover. *Precision* is the share of boxes that are hits, and *recall* the share of
# the fruit that is hit. A class's *average precision* (AP) is its mean precision over all levels
# of recall. *mAP50* is the mean of that over the classes.

# %%
usual = {"quick": (200, 50), "full": (1300, 3200 if thorough else 150)}[budget]
if dataset.origin == "simulated":  # these bushes are soon learnt, and a demonstration needs less
    usual = {"quick": (100, 10), "full": (400, 1300 if thorough else 150)}[budget]
paper_size = 32 * round(PaperDetector.reduction * size / 32)
methods = {
    "better": Detector(size, steps or usual[0], random_state=seed),
    "paper": PaperDetector(paper_size, paper_steps or usual[1], width, seed),
}

# %% [markdown] tags=["book-only"]
# A detector is slow to train, so there is one split, and no folds. Each detector is given the
# training and the validation photos. It learns from the first, and checks itself on the second.
# The curves below keep to one zoom. The finished detector chooses a zoom for each photo, so its
# validation score can differ from the end of its curve.

# %%
split = dataset.rows("train", "val"), dataset.rows("test")
comparison = cross_validate(methods, samples, [split], seed, model_folder)
test = Performance(comparison)

# %% tags=["hide-input", "recorded"]
_, ax = plt.subplots(figsize=(8, 2.6))
trainings = {}
for name, style in {"better": "o-", "paper": "s--"}.items():
    stops, scores = zip(*comparison.models[name].curve_, strict=True)
    trainings[name] = {"steps": stops[-1], "seconds": comparison.seconds[name]}
    ax.plot(stops, scores, style, label=name)
ax.set(xlabel="training step", ylabel="validation mAP50")
ax.set(xlim=(0, None), ylim=(0, 1))
plt.gcf().legend(loc="outside right center")
undertrained = comparison.validation.min(axis=None) < 0.3
report.show(
    f"Learning. The better way sees the median fruit {pixels:.0f} pixels wide, and YOLO-BLBE at "
    "three quarters of that.",
    f"The better way took {comparison.seconds['better']:.0f} s, and YOLO-BLBE at {width:g} of its "
    f"width {comparison.seconds['paper']:.0f} s."
    + (" A score this low means too little training to compare them." if undertrained else ""),
)

# %% [markdown] tags=["book-only"]
# The baseline uses no network. It classes each pixel by its colour, and boxes every blob.

# %%
rows, side = dataset.rows("train"), round(0.4 * zoom * np.median(sides))
learnt = photos.boxed_photos(dataset, rows[:: 1 + len(rows) // 100], side)
inside = np.concatenate([berry_pixels(image, boxes) for image, boxes in learnt]).reshape(-1, 3)
kinds = np.concatenate([np.repeat(boxes[:, 4], 25) for _, boxes in learnt]).astype(int)
anywhere = np.concatenate([image[::3, ::3].reshape(-1, 3) for image, _ in learnt])
colours = np.vstack([anywhere, inside])
colours = colours + np.random.default_rng(seed).normal(0, 2, colours.shape)
palette = QuadraticDiscriminantAnalysis().fit(colours, np.append(np.full(len(anywhere), -1), kinds))


def by_colour(image: np.ndarray) -> Prediction:
    coarse = cv2.blur(image, (3, 3))
    classed = palette.predict(coarse.reshape(-1, 3)).reshape(coarse.shape[:2])
    scores, boxes = [], []
    for kind in set(kinds):
        for x, y, w, h, area in cv2.connectedComponentsWithStats(np.uint8(classed == kind))[2][1:]:
            if area > 8:
                scores.append(np.eye(len(classes))[kind] * area / (area + 50))
                boxes.append([x - 1, y - 1, x + w + 1, y + h + 1])
    return Prediction(np.array(scores), boxes=np.array(boxes))


baseline = score_photos(by_colour, test.photos(side))

# %% [markdown] tags=["answer"]
# ## The result
#
# *mAP50* runs from 0 to 1. It is 1 if every fruit gets a well-placed box of the right class, and
# those boxes score higher than all false ones. Brackets hold 95% intervals, found by resampling
# whole groups of photos.

# %% tags=["recorded"]
results = detection.answer(test, {"colour alone": baseline})
report.say(
    f"Trained with one seed ({seed}) and the {budget} budget."
    + (" One detector has barely learnt, so their difference means little." if undertrained else "")
)
if trainings["paper"]["steps"] < 1300:
    report.say(
        f"YOLO-BLBE had {trainings['paper']['steps']} steps, which is too few to judge it by. "
        "With the full budget, “-p thorough true” gives it as many as the book does."
    )

# %% [markdown]
# ## Class by class

# %% tags=["recorded"]
results |= detection.by_class(test)

# %% [markdown]
# ## Counting fruit
#
# To count, a detector needs a least score. Each takes the one at which it counts as much fruit in
# the validation photos as is boxed there. *F1* is twice the product of precision and recall over
# their sum, so it is high only if both are.

# %% tags=["recorded"]
results |= detection.counting(test)

# %% [markdown]
# ## Under harder conditions
#
# We alter up to 60 test photos, and see how far mAP50 moves. The last row compares the recall of
# fruit whose box overlaps another's with that of the rest. A detector that scores far below the
# best on validation photos is left out.

# %% tags=["recorded"]
results |= detection.harder_conditions(test)
results |= detection.by_condition(test)

# %% [markdown]
# ## Where the best detector goes wrong
#
# These photos have the most errors. Blue boxes are hits, pink ones are false, and yellow ones are
# fruit that was missed. Pink on yellow is usually a wrong class. A pink box alone on real fruit is
# a label that is missing.

# %%
detection.mistakes(test)

# %% [markdown]
# ## Labels that look wrong
#
# A label is doubted where the best detector is confident of another class, or of a fruit that has
# no box. Boxes are in the photo's own pixels.

# %% tags=["recorded"]
results |= detection.doubtful_labels(test)

# %% [markdown]
# ## Would more photos help?
#
# On request, the better way is trained again on half of the groups of photos, for as many steps,
# and tested as before.

# %% tags=["recorded"]
results["learning"] = {}
if learning_curve:
    curve = comparison.learning_curve("better", shares=[0.5])
    draws = {count: test.resampled(outcomes) for count, outcomes in curve.items()}
    results["learning"] = report.more_data({"better": draws}, "mAP50", "photos")
else:
    report.say("That was not measured. “-p learning_curve true” asks for it.")

# %% [markdown]
# ## Finding fruit in new photos
#
# `fruitlib run` saves both detectors in the folder of its report. The command
#
# ```
# fruitlib predict DIR PHOTOS --out berries.csv --counts counts.csv --draw pictures
# ```
#
# writes a row for each fruit, with its box in the photo's own pixels, and a table with each photo's
# counts. `--min-score` sets another least score.

# %% tags=["recorded"]
results |= report.costs(comparison, test.X[:20])

# %% tags=["remove-cell"]
report.record(
    **results,
    training=trainings,
    paper_milliseconds=results["cost"]["paper"]["milliseconds a file"],
    data=about,
    size=comparison.models["better"].method_.size,
    budget=budget,
    seed=seed,
)

# %% [markdown] tags=["book-only"]
# ## Recap
#
# - A pretrained backbone learns sooner from few photos than a new one does.
# - mAP needs no least score, but counting does. Choose it on validation photos.
# - Look at the errors before improving the model. Some of them belong to the labels.
