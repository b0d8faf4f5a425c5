"""The trials of the paper's detector, on the public photos."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from fruitbook.trials import Arm, Outcomes, Trial
from fruitlib.blueberry import PaperDetector
from fruitlib.blueberry.augment import Boxed, vary
from fruitlib.blueberry.conditions import ALTERATIONS, overlapped
from fruitlib.blueberry.photos import boxed_photos
from fruitlib.blueberry.scoring import Scored, score_photos
from fruitlib.blueberry.synthetic import enhance, synthesise
from fruitlib.data import Dataset, load
from fruitlib.data.boxes import CORNERS
from fruitlib.files import digest

SIDE = 240  # at which the photos are held
ALPHAS, ALPHA = (1, 2, 3), 1  # a test holds ALPHA to the one that is best on validation photos
FOUND = ["photo", "kind", "hit", "reported"]  # each fits a byte, as a split has under 256 photos
IMAGES, STEPS = 694, 6500  # of a `training_set`, and 150 passes over them, 16 at a time


@cache
def dataset(name: str) -> Dataset:
    return load(name, boxes=True)


def training_set(photos: Sequence[Boxed], space: str, rng: np.random.Generator) -> list[Boxed]:
    """Each photo, and a second image of it: for half a synthetic one, for half a harder one.

    Without a `space` to enhance in, the first half are repeated as they are.
    """
    easy, hard = np.array_split(rng.permutation(len(photos)), 2)
    alterations = list(ALTERATIONS.values())
    return [
        *photos,
        *(synthesise(photos[row], space) if space else photos[row] for row in easy),
        *(alterations[n % len(alterations)](photos[row]) for n, row in enumerate(hard)),
    ]


def packed(name: str, scored: Scored, min_score: float = 1) -> Outcomes:
    """Scored boxes in little room. False ones below a class's last hit change no AP."""
    found = scored.found.assign(reported=scored.found.score >= min_score)
    last_hit = found.score.where(found.hit).groupby(found.kind).transform("min")
    found = found[found.reported | (found.score >= last_hit)]
    found = found.sort_values(["kind", "score"], ascending=False, kind="stable")[FOUND]
    return {
        f"{name}/found": found.to_numpy(np.uint8).T.copy(),
        f"{name}/true": scored.true.score.to_numpy(np.float16),
    }


def unpacked(outcomes: Outcomes, name: str) -> Scored:
    """The boxes of `packed`. In place of its score, a found box has its rank."""
    found = pd.DataFrame(outcomes[f"{name}/found"].T.astype(int), columns=FOUND)
    split = name.split("/")[0]
    true = pd.DataFrame({key: outcomes[f"{split}/{key}"] for key in ("photo", "kind", "side")})
    true["overlapped"], true["score"] = outcomes[f"{split}/overlapped"], outcomes[f"{name}/true"]
    return Scored(found.assign(score=-found.index), true.astype({"score": float}), np.nan)


class DetectorTrial(Trial):
    """Its options are the `space` of its synthetic images, and a split to `copy` into training."""

    def photos(self, split: str) -> list[Boxed]:
        return boxed_photos(dataset(self.data), dataset(self.data).rows(split), SIDE)

    def pin_data(self) -> str:
        data = dataset(self.data)
        boxes = data.boxes[["name", "label", *CORNERS]].round(1).to_numpy().tolist()
        return digest([data.table[["digest", "group", "split"]].to_numpy().tolist(), sorted(boxes)])

    def fit(self, **settings: Any) -> PaperDetector:
        rng, val = np.random.default_rng(self.seed), self.photos("val")
        train = training_set(self.photos("train"), self.options["space"], rng)
        if split := self.options.get("copy"):  # equally many, from either split
            copied = self.photos(split)[: len(val)]
            train += [vary(photo, 1, rng, SIDE, SIDE) for photo in copied * 2]
        names = np.array(dataset(self.data).box_classes)
        tables = [
            pd.DataFrame(boxes[:, :4], columns=CORNERS).assign(label=names[boxes[:, 4].astype(int)])
            for _, boxes in train + val
        ]
        model = PaperDetector(**{**self.settings, **settings}, random_state=self.seed)
        held = [False] * len(train) + [True] * len(val)
        return model.fit([image for image, _ in train + val], tables, validation=held)

    def pin_training(self) -> np.ndarray:
        finder = self.fit(steps=3).method_
        image = self.photos("val")[0].image[None, : finder.size, : finder.size]
        proposed = finder.proposes(image.astype(np.float32))[0]
        return np.append((proposed[:, 2:4] - proposed[:, :2]).mean(0), proposed[:, 4:].mean(0))

    def run(self) -> Outcomes:
        model, data = self.fit(), dataset(self.data)
        outcomes = {"min_score": np.array(model.min_score_), "steps": np.array([*model.history_])}
        for step, scored in model.history_.items():
            outcomes |= packed(f"val/{step}", scored)
        for split in ("val", "test"):
            photos = self.photos(split)
            for name, images in self.conditions(photos, split).items():
                scored = score_photos(model.method_.unfiltered.detect, images)
                outcomes |= packed(f"{split}/{name}", scored, model.min_score_)
            boxes = np.concatenate([photo.boxes for photo in photos])
            facts = {
                "group": pd.factorize(data.table.group[data.rows(split)])[0],
                "photo": np.repeat(range(len(photos)), [len(photo.boxes) for photo in photos]),
                "kind": boxes[:, 4].astype(int),
                "side": (boxes[:, 2:4] - boxes[:, :2]).mean(axis=1).astype(np.float16) / SIDE,
                "overlapped": np.concatenate([overlapped(photo.boxes) for photo in photos]),
            }
            outcomes |= {f"{split}/{name}": values for name, values in facts.items()}
        return outcomes

    def conditions(self, photos: list[Boxed], split: str) -> dict[str, list[Boxed]]:
        """The photos in each condition, as they are and wholly enhanced, and synthetic images."""
        space, natural = self.options["space"] or "CIELab", {"plain": photos}
        if split == "test":
            natural |= {name: list(map(alter, photos)) for name, alter in ALTERATIONS.items()}
        enhanced = {
            f"{name}, enhanced": [Boxed(enhance(image, space), boxes) for image, boxes in images]
            for name, images in natural.items()
        }
        return natural | enhanced | {"synthetic": [synthesise(photo, space) for photo in photos]}

    def score(self, outcomes: Outcomes) -> float:
        everyone = np.ones((1, len(outcomes["test/group"])))
        return float(unpacked(outcomes, "test/plain").average_precision(everyone)[0])


def arm(seeds: int = 3, space: str = "CIELab", copy: str = "", **settings: Any) -> Arm:
    settings = {"size": 192, "width": 0.25, "steps": STEPS} | settings
    return Arm(DetectorTrial("blueberry", settings, {"space": space, "copy": copy}), seeds)


SINGLE_CHANGES: dict[str, dict] = {
    "Ghost backbone": {"changes": ("ghost",)},
    "coordinate attention": {"changes": ("attention",)},
    "BiFPN": {"changes": ("bifpn",)},
    "Alpha-EIoU": {"changes": ("alpha_eiou",), "alpha": ALPHA},
}
ARMS = {
    **{f"α = {alpha}": arm(2, alpha=alpha) for alpha in ALPHAS},
    "YOLOv5s": arm(changes=()),
    "YOLO-BLBE": arm(alpha=ALPHA),
    "no synthetic images": arm(space="", alpha=ALPHA),
    "3×3 Ghost modules": arm(alpha=ALPHA, ghost_kernel=3),
    "I-MSRCR in RGB": arm(space="RGB", alpha=ALPHA),
    "YOLOv5s, full width": arm(1, changes=(), width=1),
    "YOLO-BLBE, full width": arm(1, alpha=ALPHA, width=1),
    "copies of test photos": arm(copy="test", alpha=ALPHA),
    "copies of other photos": arm(copy="val", alpha=ALPHA),
    **{name: arm(**settings) for name, settings in SINGLE_CHANGES.items()},
}
