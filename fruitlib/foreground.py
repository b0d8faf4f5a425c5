"""Finding each fruit on a plain background of any colour, and parting those that touch."""

from collections.abc import Sequence

import cv2
import numpy as np

from fruitlib.imaging import frame, shrink

# A change of lightness may be only a shadow, so it counts for less than a change of hue.
LAB_WEIGHTS = np.array([0.5, 2, 2], np.float32)
# Less contrast (in weighted Lab units) or a smaller share of the photo is lighting, or dust.
MIN_CONTRAST, MIN_SHARE = 12, 0.001
MAX_AT_EDGE = 0.25  # of the frame; a tightly cropped fruit touches less
SMALLEST = 0.04  # of the largest fruit's area; anything less is a crumb
STALK = 4  # times as long as it is wide
WAIST = 0.7  # of the smaller fruit's width; where two touch, they are joined by less
SIDE = 320
Outline = np.ndarray  # OpenCV's contour, (points, 1, 2)


def foreground(image: np.ndarray) -> tuple[np.ndarray, bool]:
    """A uint8 mask of what differs in colour from an image's frame, and whether that is plain."""
    lab = cv2.cvtColor(cv2.GaussianBlur(image, (3, 3), 0), cv2.COLOR_RGB2LAB).astype(np.float32)
    away = (lab - np.median(frame(lab), axis=0)) * LAB_WEIGHTS
    distance = cv2.convertScaleAbs(np.sqrt(np.einsum("ijk,ijk->ij", away, away)))
    otsu, _ = cv2.threshold(distance, 0, 1, cv2.THRESH_OTSU)
    # Otsu's cut lies halfway to the fruit's mean colour, which would lose its shaded side.
    differs = (distance > max(0.6 * otsu, MIN_CONTRAST)).view(np.uint8)
    plain = bool(np.median(frame(distance)) < 2 * MIN_CONTRAST)
    return cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)), plain


def outlines(mask: np.ndarray) -> Sequence[Outline]:
    """The outer edge of each piece of a uint8 mask."""
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def filled(shapes: Sequence[Outline], shape: tuple[int, ...]) -> np.ndarray:
    """A uint8 mask of what lies within some outlines."""
    mask = np.zeros(shape[:2], np.uint8)
    for outline in shapes:  # drawn together, two that overlap would cancel
        cv2.drawContours(mask, [outline], 0, 1, cv2.FILLED)
    return mask


def large_pieces(mask: np.ndarray, least: float) -> list[Outline]:
    """The outlines of a uint8 mask's pieces that have an area of `least`, and are no crumbs."""
    pieces = outlines(mask)
    if areas := list(map(cv2.contourArea, pieces)):
        # The largest piece may be many fruit that touch, so its inner circle bounds a fruit's size.
        depth = cv2.distanceTransform(np.pad(filled(pieces, mask.shape), 1), cv2.DIST_L2, 3).max()
        least = max(least, SMALLEST * min(max(areas), 1.5 * np.pi * float(depth) ** 2))
    return [piece for piece, area in zip(pieces, areas, strict=True) if area >= least]


def solidity(outline: Outline) -> float:
    return cv2.contourArea(outline) / max(cv2.contourArea(cv2.convexHull(outline)), 1)


def is_rectangle(outline: Outline) -> bool:
    """Whether a piece fills its tightest rectangle, as a tile does. An ellipse fills 0.79."""
    return cv2.contourArea(outline) > 0.92 * np.prod(cv2.minAreaRect(outline)[1])


def part_touching(outline: Outline, mask: np.ndarray) -> list[Outline]:
    """The round things that make up one piece of a `mask`, or else the piece itself.

    Each has a centre from which the way to any deeper one leads through a narrow waist.
    """
    if solidity(outline) > 0.95:
        return [outline]
    x, y, width, height = cv2.boundingRect(outline)
    corner = np.array([x - 1, y - 1], np.int32)
    piece = filled([outline - corner], (height + 2, width + 2))
    depth = _depth(piece, np.pad(mask[y : y + height, x : x + width], 1))
    centres = set[int]()
    for level in np.geomspace(depth.max() * SMALLEST**0.5 * WAIST, depth.max() * WAIST, 10):
        count, cores = cv2.connectedComponents((depth > level).view(np.uint8))
        deepest = (int(np.argmax(depth * (cores == core))) for core in range(1, count))
        centres |= {centre for centre in deepest if WAIST * depth.flat[centre] >= level}
    # A pixel goes to the circle that it lies nearest to, or deepest in.
    rows, columns = np.indices(piece.shape)
    powers = [
        (rows - rows.flat[centre]) ** 2 + (columns - columns.flat[centre]) ** 2
        - depth.flat[centre] ** 2
        for centre in sorted(centres)
    ]  # fmt: skip
    owner = np.where(depth > 0, np.argmin(powers, axis=0), -1) if centres else piece - 1
    parts = [outlines((owner == number).view(np.uint8)) for number in range(len(centres))]
    largest = [max(found, key=cv2.contourArea) + corner for found in parts if found]
    return largest if largest and np.median(list(map(solidity, largest))) > 0.85 else [outline]


def _depth(piece: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the background, which may also show between four fruit."""
    holes = piece & ~mask
    radius = cv2.distanceTransform(piece & mask, cv2.DIST_L2, 5).max()
    gaps = [hole for hole in outlines(holes) if cv2.contourArea(hole) > radius**2 / 2]
    return cv2.distanceTransform(piece & ~filled(gaps, piece.shape), cv2.DIST_L2, 5)


def in_rows(boxes: Sequence[Sequence[float]]) -> list[int]:
    """The order of some boxes. Each is in the row of the highest that reaches its middle."""
    rows = [min(y0 for _, y0, _, y1 in boxes if y1 > (box[1] + box[3]) / 2) for box in boxes]
    return sorted(range(len(boxes)), key=lambda number: (rows[number], boxes[number][0]))


def box_of(outline: Outline) -> tuple[int, int, int, int]:
    """The x0, y0, x1 and y1 around an outline."""
    x, y, width, height = cv2.boundingRect(outline)
    return x, y, x + width, y + height


def ellipse_in(box: np.ndarray) -> Outline:
    """The ellipse that fills a box."""
    centre, radii = (
        np.round([(box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2]).astype(int).tolist()
    )
    return np.array(cv2.ellipse2Poly(centre, radii, 0, 0, 360, 10), np.int32)[:, None]


def find_fruit(image: np.ndarray, touching: bool = True) -> tuple[list[Outline], list[Outline]]:
    """The convex outlines of a photo's fruit, row by row, and those of any white tiles.

    There are none unless the background is plain. Fruit that touch are parted if `touching`.
    """
    small = shrink(image, SIDE)
    mask, plain = foreground(small)
    pieces = large_pieces(mask, MIN_SHARE * mask.size)
    if tiles := [piece for piece in pieces if is_rectangle(piece) and _is_white(piece, small)]:
        hidden = cv2.dilate(filled(tiles, mask.shape), np.ones((5, 5), np.uint8)) > 0
        mask, plain = foreground(np.where(hidden[..., None], background(small), small))
        pieces = large_pieces(mask, MIN_SHARE * mask.size)  # dark fruit now stands out
    if not (plain and pieces and frame(filled(pieces, mask.shape)).mean() < MAX_AT_EDGE):
        return [], []
    if touching:
        pieces = [part for piece in pieces for part in part_touching(piece, mask)]
    hulls = _joined([cv2.convexHull(piece) for piece in pieces])
    scale = len(image) / len(small)
    fruit, tiles = (
        [((outline + 0.5) * scale - 0.5).round().astype(np.int32) for outline in found]
        for found in (hulls, tiles)
    )
    return [fruit[number] for number in in_rows(list(map(box_of, fruit)))], tiles


def background(image: np.ndarray) -> np.ndarray:
    """The colour of a plain background."""
    return np.median(frame(image), axis=0).astype(np.uint8)


def _is_white(outline: Outline, image: np.ndarray) -> bool:
    colour = np.array(cv2.mean(image, filled([outline], image.shape))[:3])
    return bool(colour.min() > 180 and np.ptp(colour) < 30)


def _joined(hulls: list[Outline]) -> list[Outline]:
    """The hulls, with any that a crack or a glint has cut off a larger one joined to it again."""
    whole: list[Outline] = []
    for hull in sorted(hulls, key=cv2.contourArea, reverse=True):
        for number, other in enumerate(whole):
            both = cv2.convexHull(np.vstack([other, hull]))
            added = cv2.contourArea(both) - cv2.contourArea(other)
            # Two fruit side by side leave more room between them, and are longer together.
            if added < (1.2 if _aspect(both) < 1.5 else 0.7) * cv2.contourArea(hull):
                whole[number] = both
                break
        else:
            whole.append(hull)
    return [whole[0], *(hull for hull in whole[1:] if _aspect(hull) < STALK)]


def _aspect(outline: Outline) -> float:
    width, length = sorted(cv2.minAreaRect(outline)[1])
    return length / max(width, 1)
