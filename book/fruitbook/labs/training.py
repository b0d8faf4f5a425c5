"""The checks of lab 4."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.metrics import confusion_matrix

from fruitbook.labs.checking import (
    Slips,
    booleans,
    expect,
    integers,
    numbers,
    require,
    require_seeded,
    returns,
)


@returns(booleans)
def split_by_fruit(f: Callable, rng: Generator) -> None:
    """Draw from the distinct fruit, which `np.unique` gives. `np.isin` then finds their photos."""
    fruit = rng.permutation(np.repeat(np.arange(100, 300, 5), rng.integers(2, 7, 40)))
    for share, wanted in {0.25: 10, 0.6: 24}.items():
        test = f(fruit, share, rng)
        require(
            test.dtype == bool and test.shape == fruit.shape,
            f"For {len(fruit)} photos, the answer is {test.dtype} of shape {test.shape}.",
            "Return True or False for each photo.",
        )
        shared = np.intersect1d(fruit[test], fruit[~test])
        cause = "You drew photos. Draw fruit, and let their photos follow."
        require(not shared.size, f"{shared.size} fruit have photos on both sides.", cause)
        count = len(np.unique(fruit[test]))
        slips = {
            "True marks the test side.": 40 - wanted,
            "Draw exactly that share of the fruit, without replacement.": count,
        }
        expect(count, wanted, f"the number of test fruit, with a share of {share} of 40", slips)
    require_seeded(lambda own: f(fruit, 0.25, own))


@returns(numbers)
def augment(f: Callable, rng: Generator) -> None:
    """`np.rot90` turns an image by a given number of quarters. Then toss a coin for the mirror."""
    image = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)
    views = [f(image, rng) for _ in range(300)]
    pixels = sorted(image.reshape(-1, 3).tolist())
    for view in views:
        require(
            view.shape == image.shape and sorted(view.reshape(-1, 3).tolist()) == pixels,
            "The pixels' colours, or the image's shape, have changed.",
            "Turn and mirror the first two axes only. The last one holds the colours.",
        )
    # Transposing and reversing reach the square's eight symmetries by another road.
    eight = [a[::y, ::x] for a in (image, image.swapaxes(0, 1)) for y in (1, -1) for x in (1, -1)]
    seen = {view.astype(np.uint8).tobytes() for view in views}
    require(seen <= {a.tobytes() for a in eight}, "An answer is no turn or mirror of the image.")
    slips = {
        "Every call gives the same. Draw from the `rng` that you are given.": 1,
        "Use both the turns and the mirror, and draw them separately.": 4,
        "`rng.integers` leaves out its upper end, so one turn is missing.": 6,
    }
    expect(len(seen), 8, "the number of different answers in 300 calls", slips)
    require_seeded(lambda own: [f(image, own) for _ in range(9)])


def _model(answer: Any) -> Any:
    is_model = hasattr(answer, "layers") and hasattr(answer, "built")
    require(is_model, f"The answer, of type {type(answer).__name__}, is not a Keras model.")
    return answer


def _activation(layer: Any) -> str:
    """The name of a layer's activation, which may be a function, a layer, or the layer itself."""
    applied = getattr(layer, "activation", layer)
    return getattr(applied, "__name__", type(applied).__name__).lower()


@returns(_model)
def build_network(f: Callable, rng: Generator) -> None:
    """Give `keras.Sequential` a list that starts with `keras.Input`, and then holds a layer from
    `keras.layers` for each row of the table."""
    network = f(20, 5)
    shape = getattr(network, "input_shape", None)
    require(shape, "The network does not know its input.", "Start with `keras.Input`.")
    seen = f"With side 20, the input should have shape (None, 20, 20, 3), but has {shape}."
    require(shape == (None, 20, 20, 3), seen, "`keras.Input` takes the shape of one image.")
    activations = [name for name in map(_activation, network.layers) if name in ("relu", "softmax")]
    require(
        activations == ["relu"] * 4 + ["softmax"],
        f"Of ReLU and softmax, the network has {activations}.",
        "A layer has no activation unless you name one. The table has four ReLUs and a softmax.",
    )
    shapes = [layer.output.shape[1:] for layer in network.layers if "Conv" in type(layer).__name__]
    wanted = [[20, 20, 16], [10, 10, 32], [5, 5, 32]]
    slips: Slips = {
        'Keras does not pad unless you ask for "same".': [[18, 18, 16], [7, 7, 32], [1, 1, 32]]
    }
    expect(shapes, wanted, "the convolutions' outputs, with side 20", slips)
    expect(network.output_shape[1:], [5], "the output of a network with five classes")
    weights = 448 + 4640 + 9248 + 2112 + 325
    slips = {"You flattened the last maps. Keep only each one's maximum.": weights + 24 * 32 * 64}
    expect(network.count_params(), weights, "the number of weights", slips)
    kinds = [type(layer).__name__ for layer in network.layers]
    require(not any("Average" in kind for kind in kinds), "A layer averages.", "Pool by maximum.")
    dropouts = [layer for layer in network.layers if hasattr(layer, "rate")]
    rates = [layer.rate for layer in dropouts]
    require(rates == [0.25], f"The rates of dropout are {rates}.", "Use one layer, with 0.25.")
    cause = "Put it between the two `Dense` layers."
    require(dropouts[0].output.shape[1:] == (64,), "The dropout is in the wrong place.", cause)


@returns(integers)
def confusion(f: Callable, rng: Generator) -> None:
    """Start from a square of zeros, and add 1 for each pair of a truth and a decision."""
    truth, decided = np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 1])
    wanted = np.array([[2, 1, 0], [0, 2, 0], [0, 0, 0]])
    slips = {
        "Rows are the truth, and columns the decisions.": wanted.T,
        "`+=` with arrays as indices counts a repeated pair once. Loop instead.": wanted > 0,
        "A class that never occurs still has its row and column.": wanted[:2, :2],
    }
    case = f"truth {truth.tolist()}, decisions {decided.tolist()} and three classes"
    expect(f(truth, decided, 3), wanted, case, slips)
    truth, decided = rng.integers(4, size=(2, 400))
    expect(f(truth, decided, 4), confusion_matrix(truth, decided), "400 random decisions")


@returns(integers)
def least_sound(f: Callable, rng: Generator) -> None:
    """There are two steps: `argmin` down one column picks the view, and `argmax` along that view's
    row picks the class."""
    scores = np.array([[0.9, 0.05, 0.05], [0.3, 0.1, 0.6], [0.4, 0.35, 0.25], [0.95, 0.05, 0]])
    slips = {
        "The sound views outvoted the defect. Believe only the least sound one.": 0,
        "That is the number of the view. Return its class.": 1,
    }
    expect(f(scores, 0), 2, f"the scores {scores.tolist()}, where class 0 is sound", slips)
    slips = {"Even the least sound view may say sound.": 1}
    expect(f(scores[[0, 3, 2]], 0), 0, "the same without its second view", slips)
    slips = {"Sound is not always class 0. Use the argument.": 2}
    expect(f(scores[:, ::-1], 2), 0, "the same with the classes reversed", slips)


ALL = (split_by_fruit, augment, build_network, confusion, least_sound)
