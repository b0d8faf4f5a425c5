"""Time `fruitlib.walnut.segment` beside the same steps in scikit-image and SciPy."""

import os
import platform
from collections.abc import Callable
from timeit import repeat

import cv2
import numpy as np
from scipy import ndimage
from skimage import filters, measure

from fruitlib.simulate.walnut import KINDS, best_view, grow
from fruitlib.walnut import find_t1, segment

TARGET = 25
SHARPEN = np.array([[-1, -1, -1], [-1, 9, -1], [-1, -1, -1]])


def peer(image: np.ndarray) -> tuple[int, int, np.ndarray]:
    """T1, T2 and the defects. The search over 256 counts has no peer, so both sides share it."""
    sharp = ndimage.convolve(image, SHARPEN[..., None], np.int16, mode="nearest").clip(0, 255)
    luma = (sharp @ [0.299, 0.587, 0.114]).round().astype(np.uint8)
    luma = filters.median(luma, np.ones((3, 3)))
    t2 = filters.threshold_otsu(luma)
    pieces = measure.label(luma <= t2)
    nut = ndimage.binary_fill_holes(pieces == 1 + np.bincount(pieces.ravel())[1:].argmax())
    shell = ndimage.minimum_filter(nut, 7)
    t1 = find_t1(np.bincount(luma[shell], minlength=256), luma.size).t1
    return t1, t2, shell & (luma <= t1)


def milliseconds(function: Callable, images: list[np.ndarray]) -> float:
    """The mean over the images of the median of five calls."""
    times = [np.median(repeat(lambda i=i: function(i), number=1, repeat=5)) for i in images]
    return 1000 * float(np.mean(times))


def main() -> None:
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    for height, kinds in {480: KINDS, 1200: KINDS, 3000: KINDS[:2]}.items():
        nuts = [grow(np.random.default_rng([99, n]), [kind]) for n, kind in enumerate(kinds)]
        images = [best_view(nut, height=height).image for nut in nuts]
        for image in images:
            (t1, t2, defects), found = peer(image), segment(image)
            assert max(abs(t1 - found.t1), abs(t2 - found.t2)) <= 1, "the thresholds differ"
            assert np.sum(found.defects != defects) <= 0.01 * defects.sum(), "the masks differ"
        theirs, ours = milliseconds(peer, images), milliseconds(segment, images)
        cv2.setNumThreads(1)
        alone = milliseconds(segment, images)
        cv2.setNumThreads(-1)
        print(
            f"segment, {height * 4 // 3}×{height}: scikit-image {theirs:.0f} ms, "
            f"fruitlib {ours:.1f} ms, {theirs / ours:.0f}× ({theirs / alone:.0f}× on one thread)"
            + (f"; the target is {TARGET}×" if height == 1200 else "")
        )


if __name__ == "__main__":
    main()
