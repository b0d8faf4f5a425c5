"""Training either kind of detector, on views of the photos that are made as they are needed."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from fruitlib.blueberry.anchors import fit_anchors
from fruitlib.blueberry.augment import Boxed, mosaic, vary
from fruitlib.blueberry.inspector import Detector
from fruitlib.blueberry.light import Light
from fruitlib.blueberry.photos import fruit_sides
from fruitlib.blueberry.yolo import YOLO_BLBE, Changes, Yolo
from fruitlib.pretrained.backend import keras

BATCH = 16
WINDOW = 128  # the side of a training view, unless the fruit needs more room
Design = Callable[[int], Yolo | Light]  # from the side of its input to an untrained detector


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


def adam(rate: float, steps: int) -> keras.Optimizer:
    """Adam with a rate that climbs at first, and then falls smoothly to almost nothing."""
    climb = steps // 15 + 1
    rates = keras.optimizers.schedules.CosineDecay(
        0.0, max(steps - climb, 1), 0.01, warmup_target=rate, warmup_steps=climb
    )
    return keras.optimizers.AdamW(rates, weight_decay=0.05, beta_2=0.99)


def descend(
    model: Yolo | Light, photos: Sequence[Boxed], size: int, steps: int, seed: int
) -> Iterator[int]:
    """Train on windows of photos whose longer side counts as `size`, and yield each step."""
    bold, gentle = adam(model.rate, steps), adam(model.rate / 6, steps)
    borrowed = set(map(id, model.pretrained))  # large steps would undo what these already know
    optimizer = keras.optimizers.MultiOptimizer(lambda own: gentle if id(own) in borrowed else bold)
    model.network.compile(optimizer if borrowed else bold, model.loss, jit_compile=False)
    rng, side = np.random.default_rng(seed), model.size
    for step in range(1, steps + 1):
        views = []
        for rows in rng.integers(len(photos), size=(BATCH, 4)):
            four = [photos[row] for row in rows]
            tiled = step < 0.85 * steps  # end on views without seams
            views.append(
                mosaic(four, size, rng, side) if tiled else vary(four[0], size, rng, side, side)
            )
        images = np.array([view.image for view in views], np.float32)
        targets = np.array([model.targets(view.boxes) for view in views], np.float32)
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
) -> Iterator[tuple[int, Detector]]:
    """Train a design. At each of its `stops`, yield the step and the detector for whole photos."""
    keras.utils.set_random_seed(seed)
    roomy = 32 * int(np.ceil(2 * np.percentile(fruit_sides(photos, size), 95) / 32))
    learner, whole = design(min(size, max(WINDOW, roomy))), design(size)
    network = keras.Model(whole.network.input, whole.decode(whole.network.output))
    network.jit_compile = False
    detector = Detector(method, network.predict_on_batch, size, whole.filter, network=network)
    for step in descend(learner, photos, size, steps, seed):
        if step in np.linspace(0, steps, stops + 1).round():
            whole.network.set_weights(learner.network.get_weights())
            yield step, detector
