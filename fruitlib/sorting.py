"""What a sorting line needs around a method: each fruit by itself, a gate, and probabilities."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from fruitlib.calibration import Calibration
from fruitlib.data.images import Pixels, Source, decode, read_shrunk
from fruitlib.errors import NoFruit
from fruitlib.foreground import Outline, background, box_of, filled, find_fruit
from fruitlib.imaging import resize
from fruitlib.novelty import Gate, appearance
from fruitlib.prediction import Method, Prediction

TRAY = 4000  # the longer side at which a photo of several fruit is cut up


class Reading(NamedTuple):
    """How a method reads a photo: as `decode` does, and whether it `finds` the fruit in it."""

    side: int = 320
    longer: bool = False
    finds: bool = True


class Glance(NamedTuple):
    """A photo's `appearance`; its `fruit`, and its `pieces` before any were parted; its `frame`."""

    appearance: np.ndarray
    fruit: int
    pieces: int
    frame: tuple[float, float]  # its width and height, in lengths of the largest fruit; or NaN


def glance(photo: Source, reading: Reading) -> Glance:
    image = decode(photo, reading.side, reading.longer)[0]
    fruit = find_fruit(image)[0] if reading.finds else []
    pieces = len(find_fruit(image, touching=False)[0]) if fruit[1:] else len(fruit)
    largest = max(fruit, key=cv2.contourArea, default=None)
    length = np.nan if largest is None else max(cv2.boundingRect(largest)[2:])
    frame = image.shape[1] / length, len(image) / length
    return Glance(_appearance(image, largest), len(fruit), pieces, frame)


def framing(glances: Sequence[Glance], y: np.ndarray) -> tuple[str, Sequence[float]]:
    """A Sorter's `parts` and `frame`, from its training photos and their classes."""
    _, fruit, pieces, frames = map(np.array, zip(*glances, strict=True))

    def usual(several: np.ndarray) -> bool:
        return any(several[y == kind].mean() > 0.3 for kind in np.unique(y))

    parts = "none" if usual(pieces > 1) else "apart" if usual(fruit > pieces) else "touching"
    alone = frames[fruit == 1]
    return parts, np.median(alone, axis=0).clip(1, 8).tolist() if len(alone) else Sorter.frame


def _appearance(image: np.ndarray, fruit: Outline | None) -> np.ndarray:
    x0, y0, x1, y1 = (0, 0, *image.shape[1::-1]) if fruit is None else box_of(fruit)
    return appearance(image[max(y0, 0) : y1, max(x0, 0) : x1])


def cut_out(
    image: np.ndarray, fruit: Outline, others: Sequence[Outline], frame: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """A fruit as if photographed alone in a `frame`, and that picture's box in the image."""
    box = np.reshape(box_of(fruit), (2, 2))
    size = np.ceil(np.maximum(frame, 1.2) * np.ptp(box, axis=0).max()).astype(int)
    corner = (box.sum(axis=0) - size) // 2
    colour, shift = background(image), np.column_stack([np.eye(2), -corner])
    alone = cv2.warpAffine(image, shift, size, borderValue=colour.tolist())
    own, rest = (filled([o - corner for o in found], alone.shape) for found in ([fruit], others))
    rim = np.ones((3 + size.max() // 25,) * 2, np.uint8)  # a neighbour's shadow and blurred edge
    alone[cv2.dilate(rest, rim) > own] = colour
    return alone, np.append(corner, corner + size)


@dataclass(frozen=True)
class Sorter:
    """Turns a method's scores for a file into a calibrated finding for each fruit.

    Attributes
    ----------
    gates : list of Gate
        One for each of the method's `descriptions` and then, for photos, one for their appearance.
    reading : Reading or None
        None for scans, in which the method finds the fruit itself.
    parts : "touching", "apart" or "none"
        Which fruit in a photo are graded singly. A class of twins or of bunches must stay whole.
    frame : (float, float)
        A training photo's usual width and height, in lengths of its fruit.
    """

    classes: int
    calibration: Calibration
    gates: Sequence[Gate]
    reading: Reading | None = None
    parts: str = "none"
    frame: Sequence[float] = (1.4, 1.4)

    def examine(self, method: Method, source: Source) -> Prediction:
        """The findings for a file. One without fruit gets one, which is not `known`."""
        try:
            if self.reading is None:
                return self._judged(method.examine(source))
            return self._photo(method, source, self.reading)
        except NoFruit:
            return self._nothing()

    def _nothing(self) -> Prediction:
        return Prediction(np.full((1, self.classes), np.nan), known=np.array([False]))

    def knows(self, descriptions: Sequence[np.ndarray]) -> np.ndarray:
        """Which of some fruit pass every gate."""
        pairs = zip(self.gates, descriptions, strict=True)
        return np.all([gate.novelty(described) <= 1 for gate, described in pairs], axis=0)

    def _judged(self, found: Prediction, *more: np.ndarray) -> Prediction:
        known = np.broadcast_to(self.knows([*found.descriptions, *more]), len(found.scores))
        return replace(found, scores=self.calibration(found.scores), known=known, descriptions=())

    def _one(self, method: Method, image: np.ndarray, fruit: Outline | None) -> Prediction:
        """The finding for a picture of one `fruit`, whose outline may be unknown."""
        try:
            found = method.examine(Pixels(image, "the photo"))
        except NoFruit:
            return self._nothing()
        return replace(self._judged(found, _appearance(image, fruit)[None]), image=None)

    def _photo(self, method: Method, source: Source, reading: Reading) -> Prediction:
        image, (_, height), _ = decode(source, reading.side, reading.longer)
        fruit, tiles = find_fruit(image, self.parts == "touching") if reading.finds else ([], [])
        several = None
        if self.parts != "none" and len(fruit) + len(tiles) > 1:
            several = self._each(method, source, [*fruit, *tiles], len(fruit), len(image), height)
        # A shadow or a stain may pass for a second piece, but hardly for a second fruit.
        if several and _known(several) > 1:
            return several
        largest = max(fruit, key=cv2.contourArea, default=None)
        whole = self._one(method, image, largest)
        if several and _known(several) > _known(whole):
            return several
        alone = largest is not None and (self.parts != "none" or len(fruit) == 1)
        return _measured(whole, [largest], height / len(image)) if alone else whole

    def _each(
        self, method: Method, source: Source, pieces: list, count: int, rows: int, height: int
    ) -> Prediction:
        """The findings for the first `count` of the `pieces`, which were found at `rows` rows."""
        image = read_shrunk(source, TRAY)
        pieces = [(piece * (len(image) / rows)).round().astype(np.int32) for piece in pieces]
        findings, places = [], []
        for number, fruit in enumerate(pieces[:count]):
            others = pieces[:number] + pieces[number + 1 :]
            alone, place = cut_out(image, fruit, others, self.frame)
            findings.append(self._one(method, alone, fruit - place[:2]))
            places.append(place)
        joined = _joined(findings, places, image.shape[:2])
        return _measured(joined, pieces[:count], height / len(image))

    def save(self, folder: Path, method: str) -> dict:
        """Write its arrays, and return the settings that `load` needs."""
        arrays = asdict(self.calibration)
        arrays |= {f"gate{n}": gate.examples.astype("f2") for n, gate in enumerate(self.gates)}
        np.savez(folder / f"{method}-sorter.npz", **arrays)
        settings = {name: getattr(self, name) for name in ("classes", "reading", "parts", "frame")}
        return settings | {"limits": [gate.limit for gate in self.gates]}

    @classmethod
    def load(cls, folder: Path, method: str, settings: dict) -> Self:
        with np.load(folder / f"{method}-sorter.npz", allow_pickle=False) as file:
            arrays = dict(file)
        gates = [
            Gate(arrays.pop(f"gate{number}").astype(np.float32), float(limit))
            for number, limit in enumerate(settings["limits"])
        ]
        reading = settings["reading"] and Reading(*settings["reading"])
        parts, frame = str(settings["parts"]), tuple(np.clip(settings["frame"], 1, 8))
        return cls(int(settings["classes"]), Calibration(**arrays), gates, reading, parts, frame)


def _known(found: Prediction) -> int:
    return int(np.count_nonzero(np.asarray(found.known)))


def _measured(found: Prediction, fruit: list, scale: float) -> Prediction:
    """A finding with each fruit's box and diameter, from outlines `scale` times smaller."""
    boxes = scale * np.array(list(map(box_of, fruit))).clip(0)
    areas = np.array(list(map(cv2.contourArea, fruit)))
    return replace(found, boxes=boxes, diameters=scale * np.sqrt(4 * areas / np.pi))


def _joined(findings: list[Prediction], places: list, shape: tuple[int, ...]) -> Prediction:
    """One finding for the fruit that were cut out of an image of `shape` at some `places`."""

    def pasted(maps: list) -> np.ndarray:
        canvas = np.zeros(shape, np.float32)
        for values, (x0, y0, x1, y1) in zip(maps, places, strict=True):
            if values is not None:
                part = resize(values.astype(np.float32), x1 - x0, y1 - y0)[
                    -min(y0, 0) :, -min(x0, 0) :
                ]
                view = canvas[max(y0, 0) : y1, max(x0, 0) : x1]
                np.maximum(view, part[: len(view), : view.shape[1]], out=view)
        return canvas

    masks = [found.defects for found in findings]
    heated = any(found.heat for found in findings)
    return Prediction(
        np.vstack([found.scores for found in findings]),
        defects=pasted(masks) > 0.5 if any(mask is not None for mask in masks) else None,
        heat=(lambda: pasted([found.heat and found.heat() for found in findings]))
        if heated
        else None,
        known=np.concatenate([found.known for found in findings]),
        shares=np.hstack([np.nan if found.shares is None else found.shares for found in findings]),
    )
