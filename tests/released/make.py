"""Makes small run folders of format 1 with the released code, and records the grades that it gives.

It runs on the fruitlib of commit 6889ec3, and on no other::

    git archive --prefix=released/ 6889ec3 fruitlib | tar -x -C SCRATCH
    PYTHONPATH=SCRATCH/released python tests/released/make.py own SCRATCH/own

``own`` makes the inputs and the methods that hold only our own weights, and packs them into
``SCRATCH/own.zip``, which is committed as ``format1.zip``. ``pretrained`` adds the other methods to
a folder into which that is unpacked. The tests do so, as outside weights are never committed.
"""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fruitlib
from fruitlib.blueberry import training
from fruitlib.blueberry.inspector import Detector
from fruitlib.blueberry.light import Light
from fruitlib.blueberry.photos import read_orchard
from fruitlib.cherry import network as cherry_network
from fruitlib.cherry.borrowed import Borrowed
from fruitlib.cherry.head import fit_heads
from fruitlib.cherry.inspector import Grader
from fruitlib.cherry.photos import SIDE, prepare
from fruitlib.data import read_image
from fruitlib.data.cubes import write_cube
from fruitlib.imaging import jpeg
from fruitlib.model import MODEL_FORMAT, Classifier, save_model
from fruitlib.pear import inspector as pear_inspector
from fruitlib.pear.bruise import BruiseMap
from fruitlib.pear.correction import Corrected
from fruitlib.pear.fruit import Bands, cut_out, overview
from fruitlib.pear.network import train_head
from fruitlib.pear.stack import Stack, enlarged, flat
from fruitlib.pretrained import resnet
from fruitlib.pretrained.backend import NetworkClassifier, keras
from fruitlib.simulate import blueberry, cherry, pear, walnut
from fruitlib.svm import OneAgainstRest
from fruitlib.walnut.inspector import Inspector, grading_features
from fruitlib.walnut.tables import overlaps
from fruitlib.walnut.views import METHODS, read_nut

NUTS, CHERRIES, STAGES = ["crack", "sound"], ["rot", "sound", "twin"], sorted(pear.STAGES)
BERRIES = list(blueberry.CLASSES)


def coarse(values, steps):
    """Values in `steps` to a unit, which pack far smaller."""
    return np.round(values * steps) / steps


def write_photos(folder, images):
    folder.mkdir(parents=True)
    for number, image in enumerate(images):
        (folder / f"{number}.jpg").write_bytes(jpeg(image))


def cherries(count, seed):
    """Photos that take the CHERRIES in turn."""
    rng = np.random.default_rng(seed)
    fruit = [cherry.grow(rng, CHERRIES[number % 3], 0) for number in range(count)]
    return [cherry.best_view(one, number, 96).image for number, one in enumerate(fruit)]


def write_tray(header):
    """A scan of eight bands, with two pears at each of the STAGES from top to bottom."""
    scans = [pear.scan(1, stage, contrast=2, pears=2, cell=(36, 28)) for stage in STAGES]
    cubes = {
        "": np.concatenate([scan.raw.data[:36] for scan in scans]),
        "WHITEREF_": scans[0].white.data[:4],
        "DARKREF_": scans[0].dark.data[:4],
    }
    bands = slice(40, 200, 20)
    for prefix, values in cubes.items():
        write_cube(
            header.with_name(prefix + header.name), values[..., bands], pear.WAVELENGTHS[bands]
        )


def read_tray(header):
    """The bands, fruit and classes of a scan that `write_tray` wrote."""
    scan = Corrected(header, None, None)
    bands = Bands.of(scan)
    fruit = cut_out(scan, overview(scan), bands)
    return bands, fruit, np.array([(one.box[1] + one.box[3]) // 72 for one in fruit])


def own_walnut(inputs, scratch):
    rng, y = np.random.default_rng(0), np.arange(16) % 2
    nuts = [walnut.grow(rng, [] if sound else ["T-crack"], difficulty=0) for sound in y]
    photos = [walnut.best_view(nut, number, 240) for number, nut in enumerate(nuts)]
    write_photos(inputs, [photo.image for photo in photos[:4]])
    write_photos(scratch, [photo.image for photo in photos])

    def svm():
        return make_pipeline(StandardScaler(), OneAgainstRest("RBF", balanced=True))

    def forest():
        return ExtraTreesClassifier(8, min_samples_leaf=2, max_leaf_nodes=30, random_state=0)

    methods = {}
    for name, estimator, sigma in [("better", forest, 0.7), ("paper", svm, 0)]:
        views, kinds = [], []
        for number, photo in enumerate(photos):
            view = METHODS[name](*read_nut(scratch / f"{number}.jpg"))
            count, truth = len(view.sizes), (photo.kinds > 0).astype("u1")
            views.append(view)
            kinds.append(overlaps(view.paint(np.arange(1, count + 1)), count, truth, 1).argmax(1))
        parts = np.concatenate([view.features() for view in views])
        locator = Classifier.fit(estimator(), parts, np.concatenate(kinds), 2)
        assert locator.known == [0, 1]
        X = np.array([grading_features(view, locator(view.features())) for view in views])
        methods[name] = Inspector(name, Classifier.fit(estimator(), X, y, 2), locator, 0.4, sigma)
    return methods, NUTS, "sound"


def own_cherry(inputs, _scratch):
    write_photos(inputs, cherries(6, 1))
    X = np.array([prepare(image, SIDE) for image in cherries(45, 0)])
    network = cherry_network.train(X, np.arange(45) % 3, 3, 120, 0)
    network.set_weights([coarse(weights, 32) for weights in network.get_weights()])
    return {"paper": Grader("paper", network, SIDE, network=network)}, CHERRIES, "sound"


def own_pear(inputs, _scratch):
    write_tray(inputs / "tray.hdr")
    bands, fruit, y = read_tray(inputs / "tray.hdr")
    sound, stack = y == STAGES.index("sound"), Stack.fit(fruit, y)
    recipes = {
        "better": (BruiseMap.fit(fruit, sound), LogisticRegression(C=0.3)),
        "four_bands": (BruiseMap.fit(fruit, sound, [0, 2, 4, 7]), LogisticRegression(C=0.3)),
        "spectrum": (None, make_pipeline(StandardScaler(), LogisticRegression(C=30))),
        "svm": (stack, OneAgainstRest("RBF", C=64)),
        "knn": (stack, KNeighborsClassifier(3, weights="distance", metric="manhattan")),
    }
    methods = {}
    for name, (describer, estimator) in recipes.items():
        X = flat(pear_inspector.describe(describer, fruit))
        grader = Classifier.fit(estimator, coarse(X, 4) if describer is stack else X, y, 3)
        methods[name] = pear_inspector.Inspector(name, bands, True, describer, grader)
    return methods, STAGES, "sound"


def own_blueberry(inputs, _scratch):
    rng, condition = np.random.default_rng(1), next(iter(blueberry.CONDITIONS))
    bushes = [blueberry.photograph(condition, rng, 160).image for _ in range(2)]
    write_photos(inputs, [bushes[0], bushes[1][:130]])
    photos = read_orchard(blueberry.specimens(24)).photos(np.arange(24), 160)
    design = training.yolo_for(photos, 3, 128, width=1 / 24)
    [(_, detector)] = training.train("paper", design, photos, 128, 300, 0)
    return {"paper": with_clear_cut(detector, inputs)}, BERRIES, None


def with_clear_cut(detector, inputs):
    """The detector with a `min_score` that keeps 8 to 20 boxes, and is far from any box's score."""
    found = [detector.detect(read_image(photo)).scores.max(axis=1) for photo in inputs.iterdir()]
    scores = np.sort(np.concatenate(found))[::-1][7:21]
    widest = np.diff(scores).argmin()
    return replace(detector, min_score=float(scores[widest : widest + 2].mean()))


def pretrained_cherry(inputs, _scratch):
    methods, photos = {}, sorted(inputs.iterdir())
    for name, zooms, looks in [("better", (0.9, 0.7), (1, 2)), ("fast", (), (0,))]:
        borrowed = Borrowed(name, 56)
        grader = Grader(name, borrowed.network, 56, zooms, looks, network=borrowed.network)
        grader = replace(grader, run=borrowed)
        X = np.array([grader.see(photo)[list(looks)].mean(axis=0) for photo in photos])
        [head] = fit_heads(X, np.arange(len(X)) % 3, 3, [0.1])
        methods[name] = replace(grader, head=head._replace(weights=3 * head.weights))
    return methods, CHERRIES, "sound"


def pretrained_pear(inputs, _scratch):
    bands, fruit, y = read_tray(inputs / "tray.hdr")
    stack, backbone = Stack.fit(fruit, y), resnet.backbone(64)
    images = enlarged(pear_inspector.describe(stack, fruit), 64)
    head = train_head(np.array(backbone(images)), y, 3, 0, steps=8)
    grader = NetworkClassifier.of(backbone, head)
    return (
        {"resnet": pear_inspector.Inspector("resnet", bands, True, stack, grader)},
        STAGES,
        "sound",
    )


def pretrained_blueberry(inputs, _scratch):
    """A random last layer stands in for training: its boxes depend on the photo just as much."""
    keras.utils.set_random_seed(0)
    light = Light(3, 96)
    last = light.network.layers[-2]
    kernel = np.random.default_rng(0).normal(size=last.kernel.shape)
    last.set_weights([kernel, np.zeros(7)])
    raw = np.array(light.network(read_image(inputs / "0.jpg")[None, :96, :96].astype("f4")))[0]
    gain = np.array([0.3] * 4 + [1.5] * 3) / raw.std(axis=0)
    last.set_weights([kernel * gain, [0, 0, 0, 0, -3, -3, -3] - raw.mean(axis=0) * gain])
    network = keras.Model(light.network.input, light.decode(light.network.output))
    detector = Detector("better", lambda X: np.array(network(X)), 96, "iou", network=network)
    return {"better": with_clear_cut(detector, inputs)}, BERRIES, None


MAKERS = {
    "own": [own_walnut, own_cherry, own_pear, own_blueberry],
    "pretrained": [pretrained_cherry, pretrained_pear, pretrained_blueberry],
}


def main(kind, folder):
    assert MODEL_FORMAT == 1
    for make in MAKERS[kind]:
        study = make.__name__.partition("_")[2]
        inputs, run = folder / "inputs" / study, folder / f"{kind}-{study}"
        methods, classes, sound = make(inputs, folder.with_name("scratch") / study)
        save_model(run / "model", study, methods, next(iter(methods)), classes, sound)
        grades = {
            name: [[row.file.name, *row[1:]] for row in fruitlib.predict(run, inputs, method=name)]
            for name in methods
        }
        (run / "grades.json").write_text(json.dumps(grades), encoding="utf-8")
    if kind == "own":
        shutil.make_archive(str(folder), "zip", folder)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
