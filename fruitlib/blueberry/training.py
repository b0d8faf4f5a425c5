"""Training either kind of detector, on views of the photos that are made as they are needed."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from fruitlib.blueberry import checkpoints
from fruitlib.blueberry.anchor_free import AnchorFreeDetector
from fruitlib.blueberry.anchors import fit_anchors
from fruitlib.blueberry.augment import Boxed, flip, mosaic, vary
from fruitlib.blueberry.inspector import Finder
from fruitlib.blueberry.photos import HELD, fruit_sides
from fruitlib.blueberry.yolo import YOLO_BLBE, Changes, Yolo
from fruitlib.pretrained.backend import JAX, apply, initialise, keras

WEIGHT_DECAY = 0.05
WINDOW = 128  # the side of a training view, unless the fruit needs more room
Architecture = Yolo | AnchorFreeDetector
Design = Callable[[int], Architecture]  # from the side of its input to an untrained detector
Batch = Callable[[np.random.Generator, float], list[Boxed]]  # given the share of training done


def yolo_for(
    photos: Sequence[Boxed], classes: int, changes: Changes = YOLO_BLBE, width: float = 0.25
) -> Design:
    """A YOLO whose anchors fit the fruit of some training photos."""
    anchors = fit_anchors(fruit_sides(photos) / HELD)
    return partial(Yolo, classes, anchors, changes=changes, width=width)


def window(photos: Sequence[Boxed], zoom: float, least: int, most: int) -> int:
    """The side of a view with room for nearly every fruit twice over."""
    roomy = 32 * int(np.ceil(2 * zoom * np.percentile(fruit_sides(photos), 95) / 32))
    return min(most, max(least, roomy))


def varied(
    photos: Sequence[Boxed],
    zoom: float,
    side: int,
    count: int,
    rng: np.random.Generator,
    progress: float,
) -> list[Boxed]:
    """A batch of mosaics, or toward the end of training of single views, which have no seams."""
    fours = [[photos[row] for row in rows] for rows in rng.integers(len(photos), size=(count, 4))]
    if progress < 0.85:
        return [mosaic(four, zoom, rng, side) for four in fours]
    return [vary(four[0], zoom, rng, side, side) for four in fours]


def flipped(
    photos: Sequence[Boxed],
    zoom: float,
    side: int,
    count: int,
    rng: np.random.Generator,
    progress: float,
) -> list[Boxed]:
    """A batch of photos that are only flipped, so that their fruit is as it was boxed."""
    return [flip(photos[row], zoom, rng, side) for row in rng.integers(len(photos), size=count)]


class FusedAdamW(keras.optimizers.Adam):
    """AdamW by TensorFlow's own kernel. Keras's takes thirty small operations for a variable."""

    def _backend_update_step(self, gradients: Sequence, variables: Sequence, rate: Any) -> None:
        import tensorflow as tf

        step, decay = keras.ops.cast(self.iterations + 1, "float32"), WEIGHT_DECAY * rate
        beta1, beta2, epsilon = map(tf.constant, (self.beta_1, self.beta_2, self.epsilon))
        update = partial(
            tf.raw_ops.ResourceApplyAdam, lr=rate, beta1=beta1, beta2=beta2, epsilon=epsilon,
            beta1_power=beta1**step, beta2_power=beta2**step,
        )  # fmt: skip
        for gradient, variable in zip(gradients, variables, strict=True):
            index = self._get_variable_index(variable)
            m, v = self._momentums[index], self._velocities[index]
            variable.assign_sub(variable * decay)
            update(var=variable.handle, m=m.handle, v=v.handle, grad=gradient)


def adam(rate: float, steps: int) -> keras.Optimizer:
    """Adam with a rate that climbs at first, and then falls smoothly to almost nothing."""
    climb = steps // 15 + 1
    rates = keras.optimizers.schedules.CosineDecay(
        0.0, max(steps - climb, 1), 0.01, warmup_target=rate, warmup_steps=climb
    )
    if JAX:
        return keras.optimizers.AdamW(rates, WEIGHT_DECAY, beta_2=0.99)
    return FusedAdamW(rates, beta_2=0.99)


@contextmanager
def graph_as_written() -> Iterator[None]:
    """Keep TensorFlow from rewriting a step.

    To save memory on MobileNetV3 it would add up gradients in whatever order they arrive, and the
    rounding would make two runs with one seed drift apart.
    """
    import tensorflow as tf

    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


def compile_model(model: Architecture, steps: int, rate: float) -> list[keras.Variable]:
    """Give a model its optimiser, and return all the variables that training changes."""
    bold, gentle = adam(rate, steps), adam(rate / 3, steps)
    pretrained = set(map(id, model.pretrained))  # large steps would undo what these already know
    both = keras.optimizers.MultiOptimizer(lambda v: gentle if id(v) in pretrained else bold)
    optimizer = both if pretrained else bold
    model.network.compile(optimizer, model.loss, jit_compile=JAX)
    optimizer.build(model.network.trainable_variables)
    return [*model.network.variables, *optimizer.variables]


def take_steps(network: keras.Model, batches: Iterator, count: int) -> None:
    if JAX:  # its `train_on_batch` would hand over every variable at every step
        network.fit(batches, steps_per_epoch=count, shuffle=False, verbose=0)
        return
    with ThreadPoolExecutor(1) as maker:  # this loop is a quarter quicker than TensorFlow's `fit`
        coming = maker.submit(next, batches, None)
        while batch := coming.result():
            coming = maker.submit(next, batches, None)
            network.train_on_batch(*batch)


def fit(
    model: Architecture,
    batch: Batch,
    steps: int,
    rate: float,
    seed: int,
    stops: int = 1,
    checkpoint: Path | None = None,
) -> Iterator[int]:
    """Train a model, and yield the step at each of its `stops`. It resumes at a `checkpoint`."""
    variables = compile_model(model, steps, rate)
    rng, done = np.random.default_rng(seed), 0
    if checkpoint and checkpoint.exists():
        done = checkpoints.restore(checkpoint, variables, rng)
        yield done

    def batches(start: int, stop: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for step in range(start + 1, stop + 1):
            views = batch(rng, step / steps)
            images = np.array([view.image for view in views], np.float32)
            yield images, np.array([model.targets(view.boxes) for view in views], np.float32)

    ends = np.unique(np.linspace(0, steps, stops + 1).round().astype(int))
    for start, stop in pairwise([done, *ends[ends > done].tolist()]):
        with graph_as_written() if model.pretrained else nullcontext():
            take_steps(model.network, batches(start, stop), stop - start)
        if checkpoint:
            checkpoints.save(checkpoint, stop, variables, rng)
        yield stop


def train(
    method: str,
    design: Design,
    photos: Sequence[Boxed],
    size: int,
    steps: int,
    seed: int,
    stops: int = 1,
    polish: int = 0,
    checkpoint: Path | None = None,
) -> Iterator[tuple[int, Finder]]:
    """Train a design. At each of its `stops`, yield the step and the detector, for tiles of `size`.

    With `polish`, the `steps` see the photos a quarter smaller, which is quicker. That many gentle
    steps on flipped photos at the full size then follow. The folder `checkpoint` keeps the state.
    """
    keras.utils.set_random_seed(int(seed))
    rough = (0.75 if polish else 1) / HELD
    learner = design(window(photos, rough, WINDOW, size))
    if not learner.pretrained:
        initialise(learner.network, seed)
    whole = design(size)
    network = keras.Model(whole.network.input, whole.decode(whole.network.output))
    finder = Finder(method, partial(apply, network), size, whole.filter, network=network)

    batch = partial(varied, photos, rough, learner.size, learner.batch)
    file = checkpoint and checkpoint / "training.npz"
    for step in fit(learner, batch, steps, learner.rate, seed, stops, file):
        whole.network.set_weights(learner.network.get_weights())
        yield step, finder if polish or step < steps else finder.exported()
    if polish:
        last = design(window(photos, 1 / HELD, 2 * WINDOW, size))
        last.network.set_weights(learner.network.get_weights())
        batch = partial(flipped, photos, 1 / HELD, last.size, last.batch // 2)
        file = checkpoint and checkpoint / "polishing.npz"
        for step in fit(last, batch, polish, last.rate / 3, seed, stops, file):
            whole.network.set_weights(last.network.get_weights())
            yield steps + step, finder if step < polish else finder.exported()
