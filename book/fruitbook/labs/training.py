"""The checks of lab 4."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator, default_rng
from sklearn.metrics import confusion_matrix

from fruitbook.labs.checking import Slips, expect, require

OWN_GENERATOR = "Draw from the `rng` that you are given, and make no other."


def split_by_fruit(f: Callable, rng: Generator) -> None:
    """Draw from the distinct fruit, which `np.unique` gives. `np.isin` then finds their photos."""
    fruit = rng.permutation(np.repeat(np.arange(100, 300, 5), rng.integers(2, 7, 40)))
    first, again, other = (np.asarray(f(fruit, 0.25, default_rng(n))) for n in (1, 1, 2))
    require(isinstance(f(fruit, 0.25, rng), np.ndarray), "The answer is not a NumPy array.")
    require(
        first.dtype == bool and first.shape == fruit.shape,
        f"The answer is {first.dtype} of shape {first.shape}.",
        "Return True or False for each photo.",
    )
    for test in (first, other):
        shared = np.intersect1d(fruit[test], fruit[~test])
        cause = "You drew photos. Draw fruit, and let their photos follow."
        require(not shared.size, f"{shared.size} fruit have photos on both sides.", cause)
        count = len({*fruit[test]})
        slips = {"True marks the test side.": 30, "Draw without replacement.": min(count, 9) or 9}
        expect(count, 10, "the number of test fruit, with a quarter of 40", slips)
    require((first != other).any(), "Every generator gives the same split.", OWN_GENERATOR)
    require((first == again).all(), "One seed gives two different splits.", OWN_GENERATOR)


def augment(f: Callable, rng: Generator) -> None:
    """`np.rot90` turns an image by a given number of quarters. Then toss a coin for the mirror."""
    image = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)
    views = [np.asarray(f(image, rng)) for _ in range(300)]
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
        "Every call gives the same. " + OWN_GENERATOR: 1,
        "Use both the turns and the mirror, and draw them separately.": 4,
        "`rng.integers` leaves out its upper end, so one turn is missing.": 6,
    }
    expect(len(seen), 8, "the number of different answers in 300 calls", slips)
    first, again = ([f(image, own) for _ in range(9)] for own in (default_rng(1), default_rng(1)))
    require(np.array_equal(first, again), "One seed gives different images.", OWN_GENERATOR)


def build_network(f: Callable, rng: Generator) -> None:
    """Give `keras.Sequential` a list that starts with `keras.Input`, and then holds a layer from
    `keras.layers` for each row of the table."""
    network = f(20, 5)
    require(hasattr(network, "layers"), "The answer is not a Keras model.")
    require(network.built, "The network does not know its input.", "Start with `keras.Input`.")
    expect(network.input_shape[1:], [20, 20, 3], "the input of a network with side 20")
    settings = [layer.get_config() for layer in network.layers]
    bends = [layer["activation"] for layer in settings if "activation" in layer]
    require(
        bends == ["relu"] * 4 + ["softmax"],
        f"The activations are {bends}.",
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
    rates = [layer["rate"] for layer in settings if "rate" in layer]
    require(rates == [0.25], f"The rates of dropout are {rates}.", "Use one layer, with 0.25.")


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
