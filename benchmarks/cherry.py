"""Time the exported cherry network beside Keras: on one image, and on a folder of JPEGs."""

import csv
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import numpy as np

from fruitlib.cherry import PaperClassifier
from fruitlib.cherry.network import train
from fruitlib.cherry.photos import SIDE, read_prepared
from fruitlib.commands.grades import write_grades
from fruitlib.commands.predict import Job
from fruitlib.imaging import jpeg
from fruitlib.model import open_model
from fruitlib.simulate.cherry import CLASSES, grow, photograph

PHOTOS = {640: 1200, 2046: 240}  # of each side; the paper's photos are 2046 wide


def seconds(call: Callable, times: int) -> float:
    call()
    return float(np.median(repeat(call, number=1, repeat=times)))


def write_photos(folder: Path, side: int) -> list[Path]:
    rng = np.random.default_rng(99)
    files = [jpeg(photograph(grow(rng, kind), 0, rng, side).image) for kind in CLASSES * 2]
    folder.mkdir()
    for number in range(PHOTOS[side]):
        (folder / f"{number:04}.jpg").write_bytes(files[number % len(files)])
    return sorted(folder.iterdir())


def with_tf_data(network: object, paths: list[Path]) -> np.ndarray:
    import tensorflow as tf

    def read(path: tf.Tensor) -> tf.Tensor:
        return tf.image.resize(tf.io.decode_jpeg(tf.io.read_file(path), 3), (SIDE, SIDE), "area")

    files = tf.data.Dataset.from_tensor_slices(list(map(str, paths)))
    return network.predict(files.map(read, tf.data.AUTOTUNE).batch(32).prefetch(2), verbose=0)


def predict(run: Path, folder: Path) -> None:
    write_grades(Job.of(run, [folder], None, None, False, None), run / "grades.csv")


def main(root: Path) -> None:
    folders = {side: write_photos(root / str(side), side) for side in PHOTOS}
    paths = [path for paths in folders.values() for path in paths[:12]]
    X, y = read_prepared(paths), np.arange(len(paths)) % 6
    model = PaperClassifier(steps=1).fit(paths, y)
    network = model.method_.network
    # Without augmentation it grows sure of its grades, so that two decoders give the same ones.
    network.set_weights(train(X, y, 6, 300, seed=0, vary=False).get_weights())
    model.save(root / "model")
    exported, image = open_model(root).method.run, X[:1].astype(np.float32)

    assert np.allclose(exported(X.astype(np.float32)), network.predict(X, verbose=0), atol=1e-5)
    theirs, ours = (
        seconds(lambda: network.predict(image, verbose=0), 31),
        seconds(lambda: exported(image), 301),
    )
    print(
        f"cherry network, one image: Keras {1000 * theirs:.1f} ms, ONNX {1000 * ours:.2f} ms, "
        f"{theirs / ours:.0f}× (target 20×)"
    )

    for side, paths in folders.items():
        theirs = seconds(lambda paths=paths: with_tf_data(network, paths), 3)
        ours = seconds(lambda side=side: predict(root, root / str(side)), 3)
        with (root / "grades.csv").open() as file:
            labels = [int(row["label"]) for row in csv.DictReader(file)]
        assert labels == list(with_tf_data(network, paths).argmax(axis=1))
        print(
            f"cherry network, JPEGs of {side}×{side}: tf.data {len(paths) / theirs:.0f} files/s, "
            f"predict {len(paths) / ours:.0f} files/s, {theirs / ours:.1f}× (target 2×)"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
