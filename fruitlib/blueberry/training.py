"""Training either kind of detector, on views of the photos that are made as they are needed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial

import numpy as np

from fruitlib.blueberry.anchors import fit_anchors
from fruitlib.blueberry.augment import Boxed, flip, mosaic, vary
from fruitlib.blueberry.inspector import Detector
from fruitlib.blueberry.light import Light
from fruitlib.blueberry.photos import fruit_sides
from fruitlib.blueberry.yolo import YOLO_BLBE, Changes, Yolo
from fruitlib.pretrained.backend import keras

BATCH = 16
WINDOW = 128  # the side of a training view, unless the fruit needs more room
Design = Callable[[int], Yolo | Light]  # from the side of its input to an untrained detector
Batches = Iterator[list[Boxed]]


def yolo_for(
    photos: Sequence[Boxed],
    classes: int,
    size: int,
    changes: Changes = YOLO_BLBE,
    width: float = 0.25,
) -> Design:
    """A YOLO whose anchors fit the fruit of some photos, once those are reduced to `size`."""
    anchors = fit_anchors(fruit_sides(photos, size))
    return partial(Yolo, classes, anchors, changes=changes, width=width)


def window(photos: Sequence[Boxed], size: int, least: int) -> int:
    """The side of a view with room for nearly every fruit twice over."""
    roomy = 32 * int(np.ceil(2 * np.percentile(fruit_sides(photos, size), 95) / 32))
    return min(32 * -(-size // 32), max(least, roomy))


def varied(photos: Sequence[Boxed], size: int, side: int, steps: int, seed: int) -> Batches:
    """Batches of mosaics, and toward the end of single views, which have no seams."""
    rng = np.random.default_rng(seed)
    for step in range(1, steps + 1):
        fours = [
            [photos[row] for row in rows] for rows in rng.integers(len(photos), size=(BATCH, 4))
        ]
        if step < 0.85 * steps:
            yield [mosaic(four, size, rng, side) for four in fours]
        else:
            yield [vary(four[0], size, rng, side, side) for four in fours]


def flipped(photos: Sequence[Boxed], size: int, side: int, steps: int, seed: int) -> Batches:
    """Batches of photos that are only flipped, so that their fruit is as it was boxed."""
    rng = np.random.default_rng(seed)
    for rows in rng.integers(len(photos), size=(steps, BATCH)):
        yield [flip(photos[row], size, rng, side) for row in rows]


def adam(rate: float, steps: int) -> keras.Optimizer:
    """Adam with a rate that climbs at first, and then falls smoothly to almost nothing."""
    climb = steps // 15 + 1
    rates = keras.optimizers.schedules.CosineDecay(
        0.0, max(steps - climb, 1), 0.01, warmup_target=rate, warmup_steps=climb
    )
    return keras.optimizers.AdamW(rates, weight_decay=0.05, beta_2=0.99)


@contextmanager
def graph_as_written() -> Iterator[None]:
    """Keep TensorFlow from rewriting a step.

    To save memory on MobileNetV3 it would add up gradients in whatever order they arrive, and the
    rounding would make two runs with one seed drift apart.
    """
    import tensorflow as tf  # after the backend, which silences it

    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


def fit(model: Yolo | Light, batches: Batches, steps: int, rate: float) -> Iterator[int]:
    """Take a step on each batch, and yield its number."""
    bold, gentle = adam(rate, steps), adam(rate / 6, steps)
    borrowed = set(map(id, model.pretrained))  # large steps would undo what these already know
    optimizer = keras.optimizers.MultiOptimizer(lambda own: gentle if id(own) in borrowed else bold)
    model.network.compile(optimizer if borrowed else bold, model.loss, jit_compile=False)
    for step, views in enumerate(batches, 1):
        images = np.array([view.image for view in views], np.float32)
        targets = np.array([model.targets(view.boxes) for view in views], np.float32)
        with graph_as_written() if borrowed else nullcontext():
            model.network.train_on_batch(images, targets)
        yield step


def train(
    method: str,
    design: Design,
    photos: Sequence[Boxed],
    size: int,
    steps: int,
    seed: int,
    stops: int = 1,
    polish: int = 0,
) -> Iterator[tuple[int, Detector]]:
    """Train a design. At each of its `stops`, yield the step and the detector for whole photos.

    With `polish`, the `steps` see the photos a quarter smaller, which is quicker. That many gentle
    steps on flipped photos at the full size then follow.
    """
    keras.utils.set_random_seed(seed)
    rough = size * 3 // 4 if polish else size
    learner, whole = design(window(photos, rough, WINDOW)), design(size)
    network = keras.Model(whole.network.input, whole.decode(whole.network.output))
    network.jit_compile = False
    detector = Detector(method, network.predict_on_batch, size, whole.filter, network=network)
    for step in fit(learner, varied(photos, rough, learner.size, steps, seed), steps, learner.rate):
        if step in np.linspace(0, steps, stops + 1).round():
            whole.network.set_weights(learner.network.get_weights())
            yield step, detector
    if polish:
        last = design(window(photos, size, 2 * WINDOW))
        last.network.set_weights(learner.network.get_weights())
        list(fit(last, flipped(photos, size, last.size, polish, seed), polish, last.rate / 5))
        whole.network.set_weights(last.network.get_weights())
        yield steps + polish, detector
