"""Pairs of photos that are worth comparing. Comparing all pairs would take quadratic time."""

from collections.abc import Iterator, Sequence
from itertools import product

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from fruitlib.data.sketches import MIRRORED, SIDE, Sketch
from fruitlib.imaging import resize

# Two photos, and the 2×3 matrix that would lay the first one's sketch on the second's.
Aligned = tuple[tuple[int, int], np.ndarray]

THUMBNAIL = 32
# The most by which two thumbnails of one photo differ anywhere, in standard deviations. On the
# public sets, re-saved and resized copies stay under 0.5, and different fruit lie above 1.
COPY = 0.6
SQUARE = np.arange(THUMBNAIL**2).reshape(THUMBNAIL, THUMBNAIL)
TURNS = np.array([np.rot90(square, n).ravel() for square in (SQUARE, SQUARE.T) for n in range(4)])

DIMENSIONS, TREES, LEAF = 32, 3, 256  # of the index of descriptors
CROWD = 12  # a descriptor with more look-alikes than this shows the scene, and not one fruit
RARE = 45  # the distance within which descriptors look alike
PARTNERS = 3  # the most photos that each one proposes by its keypoints
MIN_VOTES = 1  # a keypoint that has an exact match gives a half in each tree, and gets as much

STRIP = 3  # the rows of a tile's edge that are looked for, in a sketch of half the size
REACH = 16  # the fewest photos on each side, by name, in which they are looked for


def by_thumbnails(sketches: Sequence[Sketch]) -> Iterator[Aligned]:
    """Pairs that look alike as a whole, though stretched, mirrored or turned by right angles.

    A tree finds each photo's neighbours by the strength of its coarsest waves, which no mirror or
    quarter turn changes. This needs no keypoints, so it also serves smooth fruit.
    """
    thumbnails = [_thumbnail(sketch.picture()) for sketch in sketches]
    waves = dct(np.eye(THUMBNAIL, dtype="f4"), norm="ortho", axis=0)[:6]
    pictures = (_standardised(pixels).T.reshape(3, *SQUARE.shape) for pixels in thumbnails)
    strengths = np.abs([waves @ picture @ waves.T for picture in pictures])
    points = (strengths + strengths.swapaxes(2, 3)).reshape(len(sketches), -1)
    points = points @ _principal_axes(points, 12)
    reach = 0.25 * np.sqrt(3) * THUMBNAIL  # copies differ by under an eighth of a deviation
    _, nearest = KDTree(points).query(points, 4, eps=0.5, distance_upper_bound=reach, workers=-1)
    proposed = {(min(a, b), max(a, b)) for a, row in enumerate(nearest.tolist()) for b in row}
    for a, b in sorted(proposed):
        if a < b < len(sketches):
            turned = _standardised(thumbnails[a]).take(TURNS, axis=0)
            gaps = np.abs(turned - _standardised(thumbnails[b])).reshape(len(TURNS), -1).max(axis=1)
            if gaps.min() < COPY:
                corners = SQUARE[[0, 0, -1], [0, -1, 0]]
                source = _corners(TURNS[gaps.argmin(), corners], sketches[a])
                yield (a, b), cv2.getAffineTransform(source, _corners(corners, sketches[b]))


def _thumbnail(picture: np.ndarray) -> np.ndarray:
    smooth = cv2.GaussianBlur(resize(picture, 2 * THUMBNAIL, 2 * THUMBNAIL), (0, 0), 1)
    return resize(smooth, THUMBNAIL, THUMBNAIL)


def _standardised(thumbnail: np.ndarray) -> np.ndarray:
    """The pixels, (THUMBNAIL², 3), without their brightness and contrast."""
    pixels = thumbnail.reshape(-1, 3).astype(np.float32)
    pixels -= pixels.mean()
    return pixels / (np.sqrt(np.vdot(pixels, pixels) / pixels.size) + 1e-3)


def _corners(cells: np.ndarray, sketch: Sketch) -> np.ndarray:
    """The x and y in a sketch of the outer corners of some corner cells of its thumbnail."""
    rows, columns = np.divmod(cells, THUMBNAIL)
    return (np.column_stack([columns > 0, rows > 0]) * sketch.size - 0.5).astype("f4")


def _principal_axes(points: np.ndarray, count: int) -> np.ndarray:
    return np.linalg.eigh(np.cov(points.T))[1][:, -count:].astype("f4")


def by_keypoints(sketches: Sequence[Sketch]) -> tuple[set[tuple[int, int]], list[np.ndarray]]:
    """Pairs that share rare keypoints, and for each photo which of its keypoints are rare.

    Each keypoint votes for the photos that hold its nearest neighbours, by how much nearer they
    are than the crowd. So a scene that is in every photo casts next to no votes.
    """
    counts = [len(sketch.points) for sketch in sketches]
    owners = np.repeat(np.arange(len(sketches), dtype="i4"), counts)
    if len(owners) <= CROWD:
        return set(), [sketch.rare for sketch in sketches]
    points, rng = _embedded(sketches), np.random.default_rng(0)
    votes = csr_array((len(sketches),) * 2, dtype="f4")
    rare = np.ones(len(points), bool)
    for _ in range(TREES):
        ballots = []
        for leaf in _leaves(points, np.arange(len(points)), rng):
            distances = _squared_distances(points[leaf].astype("f4"))
            crowd = np.partition(distances, CROWD)[:, CROWD]
            rare[leaf] &= crowd > RARE**2
            voters, chosen = np.nonzero(distances < crowd[:, None] / 2)
            weights = 0.5 - distances[voters, chosen] / crowd[voters]
            ballots.append((weights, owners[leaf[voters]], owners[leaf[chosen]]))
        weights, a, b = map(np.concatenate, zip(*ballots, strict=True))
        votes += csr_array((weights * (a != b), (a, b)), votes.shape)
    return set(_winners(votes + votes.T)), np.split(rare, np.cumsum(counts)[:-1])


def _winners(votes: csr_array) -> Iterator[tuple[int, int]]:
    """Each photo with the few others that have most of its votes."""
    for a, row in enumerate(map(slice, votes.indptr[:-1], votes.indptr[1:], strict=True)):
        best = np.argsort(-votes.data[row], kind="stable")[:PARTNERS]
        for b in votes.indices[row][best[votes.data[row][best] >= MIN_VOTES]].tolist():
            yield min(a, b), max(a, b)


def _embedded(sketches: Sequence[Sketch]) -> np.ndarray:
    """All descriptors, (N, DIMENSIONS), on their principal axes."""
    described = [sketch.descriptors for sketch in sketches if len(sketch.descriptors) > 0]
    sample = np.vstack(described[:: 1 + len(described) // 500])
    axes = _principal_axes(_unhanded(sample), DIMENSIONS)
    return np.vstack([(_unhanded(rows) @ axes).astype("f2") for rows in described])


def _unhanded(descriptors: np.ndarray) -> np.ndarray:
    """Descriptors in a form that a mirror does not change."""
    first = np.flatnonzero(np.arange(128) < MIRRORED)
    these, those = descriptors[:, first], descriptors[:, MIRRORED[first]]
    return np.hstack([np.maximum(these, those), np.minimum(these, those)]).astype("f4")


def _leaves(points: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The leaves of a random projection tree: small sets of rows whose points lie together."""
    if len(rows) <= LEAF:
        yield rows
        return
    sample = points[rng.choice(rows, 16)].astype("f4")
    sample -= sample.mean(axis=0)
    direction = sample.T @ (sample @ sample[0])  # leans to where the points spread most
    order = np.argpartition(points[rows] @ direction, len(rows) // 2)
    for half in np.array_split(rows[order], 2):
        yield from _leaves(points, half, rng)


def _squared_distances(points: np.ndarray) -> np.ndarray:
    squares = np.square(points).sum(axis=1)
    return np.maximum(squares[:, None] + squares - 2 * points @ points.T, 1)


def by_edges(sketches: Sequence[Sketch], order: np.ndarray) -> Iterator[Aligned]:
    """Tiles: pairs, near each other in `order`, where an edge of one recurs in the other.

    This finds overlaps too narrow to hold keypoints. An edge that recurs in many places is part of
    a fixed scene or of a pattern, and says nothing.
    """
    for start in range(0, len(order), 2 * REACH):
        rows = order[max(0, start - REACH) : start + 2 * REACH].tolist()
        squares = [resize(sketches[row].picture()[..., 1], SIDE // 2, SIDE // 2) for row in rows]
        for axis, way in product((0, 1), (1, -1)):  # any one edge may show only sky
            facing = np.array(squares, "f4").swapaxes(1, 2 - axis)[:, ::way]
            for a, b, share in _recurring_edges(facing):
                first, second = sorted([rows[a], rows[b]])
                if (size := sketches[first].size) == sketches[second].size:
                    shift = np.eye(2, 3)
                    shift[axis, 2] = share * size[axis] * (way if first == rows[a] else -way)
                    yield (first, second), shift


def _recurring_edges(squares: np.ndarray) -> Iterator[tuple[int, int, float]]:
    """Pairs where the first rows of one recur in the other, and at which share of its height."""
    count, side, _ = squares.shape
    # Slopes are capped and a strip needs many, so that one sharp line alone matches nothing.
    slopes = np.tanh(np.diff(squares, axis=2) / 6)
    strips = sliding_window_view(slopes, (STRIP, side - 1), axis=(1, 2))
    strips = strips.reshape(count, -1, STRIP * (side - 1))
    strips = strips / np.linalg.norm(strips, axis=2, keepdims=True).clip(6)
    scores = np.tensordot(strips[:, 0], strips, (1, 2))  # whose edge, in whom, where
    for a, found in enumerate(scores):
        found[a, :3] = 0  # the edge itself
        b, place = np.unravel_index(found.argmax(), found.shape)
        best = found[b, place]
        rivals = np.sum(found.max(axis=1) > best - 0.15)
        if place > 2 and a != b and best > 0.6 and rivals <= 3:
            # The top of a parabola through the peak gives the place to a part of a pixel.
            before, _, after = np.pad(found[b], 1, "reflect")[place : place + 3]
            between = (before - after) / (2 * (before - 2 * best + after) - 1e-6)
            yield a, int(b), (place + between) / side
