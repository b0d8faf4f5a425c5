"""Finding the photos that repeat each other: near duplicates, bursts and overlapping tiles.

Cheap searches propose pairs. Each pair is then aligned, and its overlap compared pixel by pixel.
The overlap must agree everywhere, so a scene that two different fruit share does not join them.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from fruitlib.data import candidates, overlaps
from fruitlib.data.sketches import Sketch
from fruitlib.parallel import attempts

# The most `mismatch` anywhere in an overlap. Copies mostly stay under 0.3, and different fruit
# lie above 1 unless they are very small.
AGREES = 0.5
WHOLE = 0.8  # the `coverage` from which two photos are one picture, and not two parts of one
PAUSE = 10  # the most seconds between two shots of a burst
STILL = 2  # the most pixels by which the sketches of a fixed camera move
SHAKE = 0.25  # the most that a hand turns (as a sine) or zooms a camera within a burst
MIN_RARE = 4  # of the keypoints that align two photos, where only a part of them is compared


def find_links(
    sketches: Sequence[Sketch], paths: Sequence[str]
) -> dict[str, list[tuple[int, int]]]:
    """The pairs of photos that show one `picture`, one `burst`, or tiles of one `mosaic`."""
    links = defaultdict[str, list[tuple[int, int]]](list)
    if len(sketches) < 2:
        return links
    order = name_order(paths)
    successive = _successive(np.array([sketch.taken for sketch in sketches]), order)
    with threadpool_limits(1):  # the matrices are small, and more threads would only wait
        alike, rare = candidates.by_keypoints(sketches)
        wholes = dict(candidates.by_thumbnails(sketches))
        tiles = dict(candidates.by_edges(sketches, order))
    sketches = [replace(sketch, rare=flags) for sketch, flags in zip(sketches, rare, strict=True)]

    def compare(pair: tuple[int, int]) -> str:
        a, b = sketches[pair[0]], sketches[pair[1]]
        if pair in wholes and _agree(a, b, wholes[pair]):
            return _kind(a, b, wholes[pair])
        # Frames of a moving belt overlap as tiles do, but were shot at different times.
        if pair in tiles and not _shot_apart(a, b) and _agree(a, b, tiles[pair]):
            return _kind(a, b, tiles[pair])
        return _by_keypoints(a, b, pair in successive)

    pairs = sorted({*alike, *successive, *wholes, *tiles})
    kinds = attempts(compare, pairs, scheduler="")
    kinds = tqdm(kinds, "comparing", len(pairs), leave=False, unit="pair", delay=1, disable=None)
    for pair, kind in zip(pairs, kinds, strict=True):
        if kind:
            links[kind].append(pair)
    return links


def name_order(paths: Sequence[str]) -> np.ndarray:
    """The rows in the order of their names, in which 9 comes before 10.

    A split or a class may have parted successive photos, so folders count only if names repeat.
    """
    names = [Path(path).name for path in paths]
    names = names if len(set(names)) == len(names) else list(paths)
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) for name in names]
    return np.array(sorted(range(len(padded)), key=padded.__getitem__))


def _successive(times: np.ndarray, order: np.ndarray) -> set[tuple[int, int]]:
    """The pairs that were shot one after the other: by their times, or else by their names."""
    rows = order[np.argsort(times[order], kind="stable")].tolist()
    pairs = {(min(pair), max(pair)) for pair in pairwise(rows)}
    return {(a, b) for a, b in pairs if not abs(times[a] - times[b]) > PAUSE}


def _by_keypoints(a: Sketch, b: Sketch, successive: bool) -> str:
    """The kind of link that two photos have once their keypoints align them, or ""."""
    if (alignment := overlaps.align(a, b)) is None:
        return ""
    matrix, inliers = alignment
    # An overlap that leaves much out may hold only the belt, and neither fruit.
    telling = a.rare[inliers].sum() >= MIN_RARE and overlaps.holds_centre(a, b, matrix)
    if not telling and overlaps.coverage(a, b, matrix) < WHOLE:
        return ""
    if _agree(a, b, matrix):
        return _kind(a, b, matrix)
    steady = np.abs(matrix[:, :2] - np.eye(2)).max() < SHAKE
    if not (successive and telling and steady and overlaps.movement(a, matrix) > STILL):
        return ""
    # A hand-held camera keeps the fruit in the middle, while what lies around it shifts and sways.
    these, those, mask = overlaps.overlaid(a, b, matrix)
    gaps = overlaps.mismatch(overlaps.bent(these, those), those, mask)
    top, left = np.array(gaps.shape) // 4
    return "burst" if gaps[top:-top, left:-left].max() < AGREES else ""


def _agree(a: Sketch, b: Sketch, matrix: np.ndarray) -> bool:
    gaps = overlaps.mismatch(*overlaps.overlaid(a, b, matrix))
    fixed_scene = a.rare.sum() < len(a.rare) / 2 and overlaps.movement(a, matrix) <= STILL
    # There the fruit may be tiny, so no spot may stand out from the noise of the rest.
    limit = min(AGREES, 0.02 + 10 * np.median(gaps)) if fixed_scene else AGREES
    return bool(gaps.max() < limit)


def _kind(a: Sketch, b: Sketch, matrix: np.ndarray) -> str:
    if _shot_apart(a, b):
        return "burst"
    whole = overlaps.is_turned(matrix) or overlaps.coverage(a, b, matrix) >= WHOLE
    return "picture" if whole else "mosaic"


def _shot_apart(a: Sketch, b: Sketch) -> bool:
    return abs(a.taken - b.taken) > 0
