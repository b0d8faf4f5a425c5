"""Scoring detections. faster-coco-eval pairs them with the truth, and gives the mAP."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from faster_coco_eval import COCO, COCOeval_faster

from fruitlib.blueberry.augment import Boxed
from fruitlib.blueberry.tables import IGNORED
from fruitlib.data.boxes import CORNERS
from fruitlib.prediction import Prediction

RECALLS = np.linspace(0, 1, 101)  # where COCO reads a precision and recall curve


@dataclass(frozen=True)
class Scored:
    """Boxes `found` and `true`, each with its `photo` and `kind`, and their mAP at an IoU of 0.5.

    A found box has a `score`, and is a `hit` or not. A true box has the `score` of its hit, or 0.
    """

    found: pd.DataFrame
    true: pd.DataFrame
    map50: float

    def curve(self, kind: int, weights: np.ndarray) -> np.ndarray:
        """A class's precision at the RECALLS, for each row of `weights` (draws, photos)."""
        found = self.found[self.found.kind == kind].sort_values(
            "score", ascending=False, kind="stable"
        )
        # Precision peaks only at a hit, so the boxes are summed from each hit to the next.
        edges = np.append(0, np.flatnonzero(found.hit) + 1)
        photos = found.photo.to_numpy()[: edges[-1]]
        fruit = weights[:, self.true.photo[self.true.kind == kind].to_numpy()].sum(axis=1)
        curves = np.full((len(weights), len(RECALLS)), np.nan)
        first: dict[bytes, int] = {}  # with few groups, most draws repeat an earlier one
        for row in np.flatnonzero(fruit > 0).tolist():
            if (twin := first.setdefault(weights[row].tobytes(), row)) < row:
                curves[row] = curves[twin]
                continue
            counts = weights[row, photos]
            hits = np.cumsum(counts[edges[1:] - 1])
            tries = np.cumsum(np.add.reduceat(counts, edges[:-1]))
            precision = np.append(hits / np.maximum(tries, 1e-9), 0)
            best_beyond = np.maximum.accumulate(precision[::-1])[::-1]
            curves[row] = best_beyond[np.searchsorted(hits / fruit[row], RECALLS)]
        return curves

    def average_precision(self, weights: np.ndarray, kinds: Sequence[int] = ()) -> np.ndarray:
        """The mean AP of some classes, or of all, in each draw. It is mAP with resampled photos."""
        each = [self.curve(kind, weights).mean(axis=1) for kind in kinds or set(self.true.kind)]
        draws = np.ma.masked_invalid(each).mean(axis=0).filled(np.nan)
        shown = weights[:, self.true.photo[self.true.kind.isin(kinds or self.true.kind)].unique()]
        if np.unique(shown[:, shown[0] > 0], axis=1).shape[1] < 2:
            draws[1:] = np.nan  # one group says nothing of how groups differ
        return draws

    def unbiased_cut(self) -> float:
        """A least score that leaves as many boxes as there is fruit, or else all of them.

        The false boxes then make up for the fruit that is missed.
        """
        scores = np.sort(self.found.score)[::-1]
        if not self.found.hit.any():
            return 0.5
        return float(scores[min(len(self.true), len(scores)) - 1 :][:2].mean())

    def sure_score(self) -> float:
        """A score that three in four of the hits reach."""
        return float(self.found.score[self.found.hit].quantile(0.25)) if self.map50 else 0.5


def found_table(predictions: Sequence[Prediction]) -> pd.DataFrame:
    """A row for each box: its `photo`'s position, its CORNERS, its best `kind` and that `score`."""
    rows = [
        (photo, *box, scores.argmax(), scores.max())
        for photo, prediction in enumerate(predictions)
        for box, scores in zip(np.asarray(prediction.boxes), prediction.scores, strict=True)
    ]
    found = pd.DataFrame(rows, columns=["photo", *CORNERS, "kind", "score"], dtype=float)
    return found.astype({"photo": int, "kind": int})


def score_photos(detect: Callable[[np.ndarray], Prediction], photos: Iterable[Boxed]) -> Scored:
    """Score what a function finds in some photos."""
    predictions, truths = zip(*((detect(image), boxes) for image, boxes in photos), strict=True)
    return score(predictions, truths)


def score(predictions: Sequence[Prediction], truths: Sequence[np.ndarray]) -> Scored:
    """Score each photo's prediction against its true boxes, (n, 5).

    As with COCO's crowds, a box that hits no fruit is not counted if it lies mostly within a region
    of the class IGNORED.
    """
    found = found_table(predictions)
    true = pd.DataFrame(
        [(photo, *box) for photo, boxes in enumerate(truths) for box in boxes],
        columns=["photo", *CORNERS, "kind"], dtype=float,
    ).astype({"photo": int, "kind": int})  # fmt: skip
    ignored = true[true.kind == IGNORED]
    true = true[true.kind != IGNORED].reset_index(drop=True)
    found["hit"], true["score"] = False, 0.0
    if found.empty or true.empty:
        return Scored(found, true, 0.0)

    def coco(boxes: pd.DataFrame) -> COCO:
        notes = [
            {"id": row + 1, "image_id": photo, "category_id": kind, "score": score, "iscrowd": 0,
             "bbox": [x0, y0, x1 - x0, y1 - y0], "area": 1}
            for row, photo, x0, y0, x1, y1, kind, score, *_ in boxes.itertuples()
        ]  # fmt: skip
        photos, kinds = ([{"id": n} for n in ids] for ids in (range(len(truths)), set(true.kind)))
        return COCO({"images": photos, "categories": kinds, "annotations": notes})

    judge = COCOeval_faster(coco(true), coco(found), "bbox", extra_calc=True)
    judge.params.iouThrs, judge.params.maxDets = np.array([0.5]), [len(found)]
    judge.evaluate()
    judge.accumulate()
    pairs = np.array([pair.split("_") for pair in judge.eval["matched"]], int).reshape(-1, 2) - 1
    found.loc[pairs[:, 0], "hit"] = True
    true.loc[pairs[:, 1], "score"] = found.score[pairs[:, 0]].to_numpy()
    excused = ~found.hit & _within(found, ignored)
    if not excused.any():
        return Scored(found, true, float(judge.eval["precision"][0, :, :, 0, -1].mean()))
    scored = Scored(found[~excused].reset_index(drop=True), true, np.nan)
    return replace(scored, map50=float(scored.average_precision(np.ones((1, len(truths))))[0]))


def _within(boxes: pd.DataFrame, regions: pd.DataFrame) -> np.ndarray:
    """Whether half or more of each box lies in one of the `regions` of its photo."""
    pairs = boxes.reset_index().merge(regions, on="photo", suffixes=("", "_region"))
    box, region = (
        pairs[[corner + end for corner in CORNERS]].to_numpy() for end in ("", "_region")
    )
    shared = np.minimum(box[:, 2:], region[:, 2:]) - np.maximum(box[:, :2], region[:, :2])
    mostly = 2 * shared.clip(0).prod(axis=1) >= (box[:, 2:] - box[:, :2]).prod(axis=1)
    return boxes.index.isin(pairs["index"][mostly])
