"""A trained method: it finds the fruit in a scan, and grades each."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np

from fruitlib.data.images import Source
from fruitlib.inputs import as_scan
from fruitlib.model import Predictor
from fruitlib.pear.bruise import BruiseMap, whole_spectrum
from fruitlib.pear.correction import Corrected
from fruitlib.pear.fruit import Bands, Fruit, cut_out, overview
from fruitlib.pear.stack import Stack, enlarged, flat
from fruitlib.prediction import Prediction

Describer = Stack | BruiseMap | None
SUSPECT = 3.5  # deviations of sound skin, from which a pixel is drawn as damaged


def describe(describer: Describer, fruit: Sequence[Fruit]) -> np.ndarray:
    """What a method learns from: component images, bruise spectra, or whole-fruit spectra."""
    if isinstance(describer, Stack):
        return np.array([describer.image(one) for one in fruit])
    return np.array(
        [describer.inspect(one)[1] if describer else whole_spectrum(one) for one in fruit]
    )


def spectra(fruit: Sequence[Fruit]) -> np.ndarray:
    """What a gate compares: whole-fruit spectra, which 30% more or less light moves by 1."""
    logs = np.array(list(map(whole_spectrum, fruit)))
    return logs / (0.3 * np.sqrt(logs.shape[1]))


@dataclass(frozen=True)
class Inspector:
    """A method's `grader`, and all that it needs to prepare a scan as in training."""

    name: str
    bands: Bands
    background: bool
    describer: Describer
    grader: Predictor

    def grade(self, fruit: Sequence[Fruit]) -> np.ndarray:
        """The scores (fruit, classes)."""
        X = describe(self.describer, fruit)
        return self.grader(enlarged(X, self.grader.width) if self.name == "resnet" else flat(X))

    def examine(self, path: Source) -> Prediction:
        """Grade the fruit of the scan in a file, with the references that lie beside it."""
        scan = Corrected(as_scan(path, "The scan"), None, None)
        picture = overview(scan)
        fruit = cut_out(scan, picture, self.bands, self.background)
        defects, shares = np.zeros(scan.shape[:2], bool), np.full(len(fruit), np.nan)
        if isinstance(self.describer, BruiseMap):
            for place, one in enumerate(fruit):
                (x0, y0, x1, y1), score = one.box, self.describer.inspect(one)[0]
                defects[y0:y1, x0:x1] |= cv2.resize(score, (x1 - x0, y1 - y0)) > SUSPECT
                shares[place] = np.mean(score[one.mask] > SUSPECT)
        boxes = np.array([one.box for one in fruit])
        areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) * [one.mask.mean() for one in fruit]
        return Prediction(
            self.grade(fruit), cv2.convertScaleAbs(picture.clip(0), alpha=255), defects, boxes,
            descriptions=(spectra(fruit),), diameters=np.sqrt(4 * areas / np.pi), shares=shares,
        )  # fmt: skip

    def save(self, folder: Path) -> dict:
        """Write the grader as ONNX, and return the settings that `load` needs."""
        return {
            "bands": asdict(self.bands),
            "background": self.background,
            "describer": self.describer and asdict(self.describer),
            "grader": self.grader.save(folder / f"{self.name}.onnx"),
        }


def load(folder: Path, method: str, settings: dict) -> Inspector:
    """The inspector that `Inspector.save` wrote."""
    describer: Describer = None
    if fields := settings["describer"]:
        arrays = {
            name: values and np.array(values, int if name in ("bands", "numbers") else np.float32)
            for name, values in fields.items()
        }
        describer = BruiseMap(**arrays) if "whitening" in arrays else Stack(**arrays)
    grader = Predictor.load(folder / f"{method}.onnx", settings["grader"])
    return Inspector(method, Bands(**settings["bands"]), settings["background"], describer, grader)
