"""Nine ways to walk downhill.

Each rule takes an `objective`, which maps weights to their loss and its gradient, and yields the
weights and their loss after every iteration. A rule stops only when it can go no lower.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.optimize import line_search

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
Descent = Iterator[tuple[np.ndarray, float]]


def gradient_descent(
    objective: Objective, w: np.ndarray, rate: float = 0.2, momentum: float = 0
) -> Descent:
    """Step against the gradient, keeping the share `momentum` of the last step."""
    step, (loss, gradient) = np.zeros_like(w), objective(w)
    while np.isfinite(loss):
        step = momentum * step - (1 - momentum) * rate * gradient
        w = w + step
        loss, gradient = objective(w)
        yield w, loss


def adaptive_rate(
    objective: Objective, w: np.ndarray, rate: float = 0.2, momentum: float = 0
) -> Descent:
    """Speed up while the loss falls. If it rises by over 4%, undo the step and slow down."""
    step, (loss, gradient) = np.zeros_like(w), objective(w)
    while True:
        step = momentum * step - (1 - momentum) * rate * gradient
        new_loss, new_gradient = objective(w + step)
        if new_loss > 1.04 * loss:
            rate, step = 0.7 * rate, 0 * step
        else:
            rate *= 1.05 if new_loss < loss else 1
            w, loss, gradient = w + step, new_loss, new_gradient
        yield w, loss


def rprop(objective: Objective, w: np.ndarray) -> Descent:
    """Use only the gradient's signs. A weight's step grows until its sign flips, then halves."""
    size, last, (loss, gradient) = np.full_like(w, 0.07), np.zeros_like(w), objective(w)
    while True:
        agreement = np.sign(gradient) * last
        size = np.minimum(size * np.select([agreement > 0, agreement < 0], [1.2, 0.5], 1), 50)
        last = np.sign(gradient) * (agreement >= 0)  # after a flip, rest for one step
        w = w - size * last
        loss, gradient = objective(w)
        yield w, loss


def fletcher_reeves(new: np.ndarray, old: np.ndarray) -> float:
    """How much of the last direction to keep, from the new and the old gradient."""
    return (new @ new) / (old @ old)


def polak_ribiere(new: np.ndarray, old: np.ndarray) -> float:
    """As Fletcher–Reeves on a quadratic, but it forgets the direction when progress stalls."""
    return max(0, new @ (new - old) / (old @ old))


def powell_beale(new: np.ndarray, old: np.ndarray) -> float:
    """Polak–Ribière with Powell and Beale's restart, once gradients are far from orthogonal."""
    return 0 if abs(new @ old) >= 0.2 * (new @ new) else polak_ribiere(new, old)


def conjugate_gradient(
    objective: Objective, w: np.ndarray, keep: Callable[[np.ndarray, np.ndarray], float]
) -> Descent:
    """Search along a line, then turn to the new gradient plus `keep` of the last direction."""
    seen: dict[bytes, tuple[float, np.ndarray]] = {}

    def at(point: np.ndarray) -> tuple[float, np.ndarray]:  # SciPy asks for each half separately
        if (key := point.tobytes()) not in seen:
            seen[key] = objective(point)
        return seen[key]

    loss, gradient = objective(w)
    direction, before, age = -gradient, None, 0
    while gradient.any():
        seen.clear()
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # see `None` below
            length = line_search(
                lambda x: at(x)[0], lambda x: at(x)[1], w, direction, gradient, loss, before, c2=0.1
            )[0]
        if length is None:  # no lower point on this line: go straight downhill, or give up
            if age == 0:
                return
            direction, before, age = -gradient, None, 0
            continue
        w, before, old = w + length * direction, loss, gradient
        loss, gradient = at(w)
        age = (age + 1) % len(w)  # there are only as many conjugate directions as weights
        direction = -gradient + (keep(gradient, old) if age else 0) * direction
        yield w, loss


def scaled_conjugate_gradient(objective: Objective, w: np.ndarray) -> Descent:
    """Møller's rule: in place of a line search, fit a parabola, and damp it when it misleads."""
    loss, gradient = objective(w)
    direction, damping = -gradient, 1e-6
    while (slope := gradient @ direction) and damping < 1e20:
        squared = direction @ direction
        nudge = 1e-5 / np.sqrt(squared)
        curvature = direction @ (objective(w + nudge * direction)[1] - gradient) / nudge
        if curvature + damping * squared <= 0:
            damping = -2 * curvature / squared
        length = -slope / (curvature + damping * squared)
        new_loss, new = objective(w + length * direction)
        trust = (new_loss - loss) / (length * slope / 2)  # the real fall over the promised one
        damping = max(damping / 4, 1e-15) if trust > 0.75 else damping * (1 if trust > 0.25 else 4)
        if trust > 0:
            w, loss = w + length * direction, new_loss
            direction, gradient = -new + polak_ribiere(new, gradient) * direction, new
        yield w, loss


RULES: dict[str, Callable[[Objective, np.ndarray], Descent]] = {
    "gradient descent": gradient_descent,
    "momentum": partial(gradient_descent, momentum=0.9),
    "adaptive rate": adaptive_rate,
    "momentum and adaptive rate": partial(adaptive_rate, momentum=0.9),
    "Rprop": rprop,
    "Fletcher–Reeves": partial(conjugate_gradient, keep=fletcher_reeves),
    "Polak–Ribière": partial(conjugate_gradient, keep=polak_ribiere),
    "Powell–Beale": partial(conjugate_gradient, keep=powell_beale),
    "scaled conjugate gradient": scaled_conjugate_gradient,
}
