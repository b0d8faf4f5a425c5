"""Time `fruitlib.blueberry.msrcr` beside the same formula with exact blurs."""

from collections.abc import Callable
from functools import partial
from timeit import repeat

import cv2
import numpy as np
from scipy.fft import dctn, idctn
from skimage.metrics import peak_signal_noise_ratio

from fruitlib.blueberry import msrcr
from fruitlib.blueberry.retinex import ALPHA, GAIN, OFFSET, PROPORTIONS, SCALES
from fruitlib.simulate.blueberry import photograph


def direct(light: np.ndarray) -> list[np.ndarray]:
    return [
        cv2.GaussianBlur(light, (0, 0), sigma, borderType=cv2.BORDER_REFLECT) for sigma in SCALES
    ]


def by_dct(light: np.ndarray) -> list[np.ndarray]:
    waves, blurred = dctn(light, axes=(0, 1), workers=-1), []
    for sigma in SCALES:
        down, across = (
            np.exp(-((np.pi * sigma * np.arange(n) / n) ** 2) / 2) for n in light.shape[:2]
        )
        damping = np.outer(down, across).astype("f4")[..., None]
        blurred.append(idctn(waves * damping, axes=(0, 1), workers=-1))
    return blurred


def peer(blurs: Callable, image: np.ndarray) -> np.ndarray:
    light = image + np.float32(1)
    retinex = np.log(light) - sum(map(np.log, blurs(light))) / len(SCALES)
    colour = np.log1p(ALPHA * light / (light @ np.ones(3, "f4"))[..., None])
    gains = np.float32(GAIN * 3 * np.array(PROPORTIONS) / np.log1p(ALPHA / 3))
    return np.clip(OFFSET + 0.5 + gains * colour * retinex, 0, 255).astype(np.uint8)


def milliseconds(call: Callable, times: int) -> float:
    return 1000 * float(np.median(repeat(call, number=1, repeat=times)))


def main() -> None:
    for side, condition in [(640, "near"), (640, "backlit"), (2000, "far")]:
        image = photograph(condition, np.random.default_rng(99), side).image
        ours, line = milliseconds(partial(msrcr, image), 21), ""
        for name, blurs, target in [("direct", direct, 100), ("DCT", by_dct, 5)]:
            agreement = peak_signal_noise_ratio(peer(blurs, image), msrcr(image))
            assert agreement >= 45, f"only {agreement:.0f} dB"
            theirs = milliseconds(partial(peer, blurs, image), 1 if blurs is direct else 7)
            line += f"; {name} {theirs:.0f} ms, {theirs / ours:.1f}× (target {target}×)"
            line += f", {agreement:.0f} dB"
        print(f"msrcr, {side}×{side}, {condition}: {ours:.1f} ms{line}")


if __name__ == "__main__":
    main()
