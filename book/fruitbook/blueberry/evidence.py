"""The evidence for B2 to B6, from the trials' records and the experiment's time."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from fruitbook.blueberry.trials import ARMS, IMAGES, unpacked
from fruitbook.evidence import Findings
from fruitbook.trials import difference, mean_of
from fruitbook.verdicts import effect, figure_beside
from fruitlib.report.intervals import Bootstrap

DATA, CLASSES, TOLERANCE = "blueberry", ("ripe", "semi-ripe", "unripe"), 0.1
CONDITIONS = {"overexposed": "overexposed", "backlit": "darkened", "far": "twice as far"}
ENHANCEMENTS = {"I-MSRCR in CIELab": "YOLO-BLBE", "I-MSRCR in RGB": "I-MSRCR in RGB"}
GHOSTS = {"1×1 Ghost modules": "YOLO-BLBE", "3×3 Ghost modules": "3×3 Ghost modules"}


class Detected:
    """An arm's recorded boxes. Scores come as draws, (seeds, draws), that all arms share."""

    def __init__(self, name: str) -> None:
        self.seeds = [record.outcomes for (record,) in ARMS[name].recorded()]
        self.steps = self.seeds[0]["steps"]
        self.boots = {side: Bootstrap(self.seeds[0][f"{side}/group"]) for side in ("val", "test")}
        self.true = unpacked(self.seeds[0], "test/plain").true

    def weights(self, split: str = "test") -> np.ndarray:
        return self.boots[split].weights[:, self.boots[split].fruit]

    def map50(self, images: str, kinds: Sequence[int] = ()) -> np.ndarray:
        """The score on some `images`, such as "val/plain" or "test/darkened, enhanced"."""
        weights = self.weights(images.split("/")[0])
        return np.array([unpacked(s, images).average_precision(weights, kinds) for s in self.seeds])

    def values(self, images: str) -> np.ndarray:
        """The same without draws: one score for each seed."""
        whole = self.weights(images.split("/")[0])[:1]
        return np.array([unpacked(s, images).average_precision(whole)[0] for s in self.seeds])

    def tested(self, condition: str = "plain") -> str:
        """The test photos in a condition. They are enhanced if that helped on validation photos."""
        helps = self.values("val/plain, enhanced").mean() > self.values("val/plain").mean()
        return f"test/{condition}" + (", enhanced" if helps else "")

    def curve(self) -> np.ndarray:
        """The validation score at each of the `steps`, (seeds, steps)."""
        return np.column_stack([self.values(f"val/{step}") for step in self.steps])

    def mean_of_curve(self) -> np.ndarray:
        return np.mean([self.map50(f"val/{step}") for step in self.steps], axis=0)

    @property
    def scores(self) -> np.ndarray:
        """Each true test berry's score, (seeds, berries); 0 where no box hit it."""
        name = f"{self.tested()}/true"
        return np.array([outcomes[name] for outcomes in self.seeds], float)

    @property
    def found(self) -> np.ndarray:
        """Whether each of those reached the least score that the validation photos set."""
        return self.scores >= [[outcomes["min_score"]] for outcomes in self.seeds]

    def mean(self, values: np.ndarray, where: np.ndarray | bool = True) -> np.ndarray:
        """The mean of `values` (seeds, berries) over the test berries `where`."""
        boot = Bootstrap(self.boots["test"].fruit[self.true.photo])
        rows = zip(values, np.broadcast_to(where, values.shape), strict=True)
        return np.array([boot.mean(*row) for row in rows])

    def precision(self) -> np.ndarray:
        draws = []
        for outcomes in self.seeds:
            boxes = unpacked(outcomes, self.tested()).found.query("reported == 1")
            weights = self.weights()[:, boxes.photo]
            draws.append(weights @ boxes.hit.to_numpy() / weights.sum(axis=1))
        return np.array(draws)

    @property
    def distances(self) -> dict[str, np.ndarray]:
        """The largest third of the test berries, and the smallest."""
        small, large = np.quantile(self.true.side, [1 / 3, 2 / 3])
        return {"near": self.true.side.to_numpy() > large, "far": self.true.side.to_numpy() < small}

    def by_class(self) -> dict[str, np.ndarray]:
        """Each class's average precision, their mean, and precision, recall and F1."""
        scores = {name: self.map50(self.tested(), [kind]) for kind, name in enumerate(CLASSES)}
        precision, recall = self.precision(), self.mean(self.found)
        scores |= {"mean": self.map50(self.tested()), "precision": precision, "recall": recall}
        return scores | {"F1": 2 * precision * recall / (precision + recall)}

    def changes(self) -> dict[str, np.ndarray]:
        """What each hard condition costs in mAP50, and what overlapping costs in recall."""
        plain, crowded = self.map50(self.tested()), self.true.overlapped.to_numpy()
        changes = {key: self.map50(self.tested(name)) - plain for key, name in CONDITIONS.items()}
        return changes | {
            "occluded": self.mean(self.found, crowded) - self.mean(self.found, ~crowded)
        }


detected = cache(Detected)


def derive(findings: Findings, pages: dict[str, dict]) -> None:
    def add(claim: str, reading: str, groups: int, **checks: np.ndarray) -> None:
        findings.effects += [effect(claim, k, DATA, groups, v, reading) for k, v in checks.items()]

    for reading, name in ENHANCEMENTS.items():
        if findings.ready("B2", ARMS[name], ARMS["no synthetic images"]):
            mixed, natural = detected(name), detected("no synthetic images")
            add(
                "B2", reading, mixed.boots["test"].n,
                detection=difference(mixed.map50(mixed.tested()), natural.map50(natural.tested())),
                confidence=difference(mixed.mean(mixed.scores), natural.mean(natural.scores)),
            )  # fmt: skip
    for reading, name in GHOSTS.items():
        if findings.ready("B3", ARMS[name], ARMS["YOLOv5s"]):
            blbe, rival = detected(name), detected("YOLOv5s")
            higher = difference(blbe.map50(blbe.tested()), rival.map50(rival.tested()))
            faster = difference(blbe.mean_of_curve(), rival.mean_of_curve())
            add("B3", reading, blbe.boots["test"].n, higher=higher)
            add("B3", reading, blbe.boots["val"].n, faster=faster)
        if findings.ready("B5", ARMS[name]):
            changes = {key: draws + TOLERANCE for key, draws in detected(name).changes().items()}
            add("B5", reading, detected(name).boots["test"].n, **changes)

    if findings.ready("B4", ARMS["YOLO-BLBE"]):
        model = detected("YOLO-BLBE")
        ours = {("B4", key): f"{mean_of(v, score=True):.1%}" for key, v in model.by_class().items()}
        for key, berries in model.distances.items():
            ours["B5", key] = (
                f"{mean_of(model.mean(model.scores, berries & model.found), score=True)}"
            )
        curve = model.curve().mean(axis=0)
        level = model.steps[np.argmax(curve >= curve[-1] - 0.01)]
        ours["B3", "plateau"] = f"{level * 16 / IMAGES:.0f} of {model.steps[-1] * 16 / IMAGES:.0f}"
        seeds = len(model.seeds)
        findings.figures += [figure_beside(*key, DATA, text, seeds) for key, text in ours.items()]
    time = f"{pages['experiment_blueberry']['paper_milliseconds']:.0f} ms from file to boxes,"
    findings.figures.append(figure_beside("B6", "speed", DATA, time))
