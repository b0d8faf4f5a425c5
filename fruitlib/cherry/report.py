"""What a report says of a model that learnt from sound fruit alone."""

from dataclasses import replace

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from fruitlib.cherry.one_class import DEFECT, AnomalyDetector
from fruitlib.data import draw_outlines, outline_kinds
from fruitlib.data.shortcuts import shortcuts
from fruitlib.evaluation import Comparison
from fruitlib.imaging import resize, with_heat
from fruitlib.parallel import read_each
from fruitlib.report import Bootstrap, Estimate, gallery, say, table
from fruitlib.samples import Samples

SIDE = 64  # at which a heat map is compared with a mask


def answer(comparison: Comparison) -> dict:
    """Display how well the defect score ranks the photos, and what it finds of each class."""
    (model,), (outcomes,) = comparison.models.values(), comparison.outcomes.values()
    tested, boot = comparison.tested, Bootstrap(comparison.tested.group)
    sound, score = tested.label == model.sound_, comparison.scores("better")[DEFECT]
    called = {
        label: Estimate.of(boot.mean(outcomes.predicted == DEFECT, tested.label == label))
        for label in comparison.samples.classes
    }
    size = f"{len(tested)} test photos of {boot.n} fruit"
    results: dict = {"best": "better", "called_defective": called}
    results["test"] = {"items": len(tested), "groups": boot.n, "size": size}
    sentences = shortcuts(replace(comparison.samples.data, table=tested))
    if 0 < sound.mean() < 1:
        results["auroc"] = Estimate.of(boot.auroc(~sound, score))
        sentences.append(
            f"Learning from sound fruit alone, it has an AUROC of {results['auroc']:.3f} on "
            f"{size}. Guessing scores 0.5."
        )
    else:
        rate = Estimate.of(boot.mean(outcomes.predicted == DEFECT))
        sentences.append(f"It calls {rate:.0%} of {size} defective.")
    say("", summary := " ".join(sentences))
    table({label: {"called defective": share} for label, share in called.items()}, ".0%")
    return results | {"summary": summary}


def untested(model: AnomalyDetector, samples: Samples) -> dict:
    """Display that a model has met no defect."""
    summary = (
        f"It learnt from {len(samples.X)} photos of sound fruit, and is set to reject "
        f"{model.false_alarms:.0%} of such fruit. No defect was given, so how many it finds is not "
        "known: try “fruitlib evaluate” on some."
    )
    say("", summary)
    return {"best": "better", "summary": summary}


def heat_maps(model: AnomalyDetector, samples: Samples, rows: np.ndarray) -> None:
    """Display some photos under their heat maps."""
    pictures, captions = [], []
    for row in rows:
        found, photo = model.method_.examine(samples.X[row]), samples.picture(row)
        assert found.heat
        pictures.append(with_heat(photo, resize(found.heat().astype("f4"), *photo.shape[1::-1])))
        captions.append(f"{samples.titles[row]}\ndefect score {found.scores[0, 0]:.2f}")
    gallery(pictures, captions, credit=samples.data.credit)


def against_masks(model: AnomalyDetector, samples: Samples) -> dict:
    """Display how well the heat maps rank pixels, on the sound photos and those with outlines."""
    rows = samples.table[samples.table.annotation.notna() | (samples.table.label == model.sound_)]
    if not (kinds := outline_kinds(rows.annotation)):
        return {}

    def compare(row: dict) -> np.ndarray:
        found = model.method_.examine(row["photo"])
        assert found.heat
        mask = draw_outlines(row["annotation"], kinds, (4 * SIDE, 4 * SIDE)) > 0
        truth = resize(mask.astype(np.float32), SIDE, SIDE) > 0.25
        return np.column_stack([truth.ravel(), cv2.resize(found.heat(), (SIDE, SIDE)).ravel()])

    truth, heat = np.vstack(read_each(compare, rows.to_dict("records"), "")).T
    if not truth.any():
        return {}
    auroc = roc_auc_score(truth, heat)
    say(f"On {len(rows)} photos, the maps rank the masks' pixels with an AUROC of {auroc:.3f}.")
    return {"pixel_auroc": auroc}
