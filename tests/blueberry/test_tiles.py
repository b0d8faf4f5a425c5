"""Tiles and zooms, with a stand-in for the network that boxes every red blob of a usable size."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from fruitlib.blueberry import photos
from fruitlib.blueberry.inspector import Finder
from fruitlib.blueberry.overlap import iou
from fruitlib.blueberry.scale import Scale
from fruitlib.blueberry.tiles import tiles
from fruitlib.data import read_image
from fruitlib.imaging import jpeg
from fruitlib.inputs import as_photos


def blobs(square):
    red = np.uint8((square[0, ..., 0] > 127) & (square[0, ..., 1] < 60))
    stats = cv2.connectedComponentsWithStats(red)[2][1:]
    rows = [[x, y, x + w, y + h, 0.9] for x, y, w, h, _ in stats if 14 <= max(w, h) <= 90]
    return np.float32(rows).reshape(1, -1, 5)


FINDER = Finder("", blobs, 256, "iou", 0.5, scale=Scale(640, 0.4, 32, 0.6, 32))


def orchard(width, height, middles, radius):
    image = np.zeros((height, width, 3), "u1")
    for middle in middles:
        cv2.circle(image, tuple(map(int, middle)), radius, (255, 0, 0), cv2.FILLED)
    return image, np.c_[np.subtract(middles, radius), np.add(middles, radius + 1)]


def assert_found_once(found, truth):
    assert len(found.boxes) == len(truth)
    assert iou(truth[:, None], found.boxes).max(axis=1).min() > 0.75


@pytest.mark.parametrize("seed", range(20))
def test_every_point_is_in_a_core_and_far_from_that_tiles_cut_edges(seed):
    rng = np.random.default_rng(seed)
    sides, zoom = rng.integers(1, 3000, 2), rng.uniform(0.2, 2)
    points = rng.uniform(0, sides, (500, 2))
    owned = np.zeros(len(points), bool)
    for tile in tiles(*sides, round(256 / zoom), zoom):
        owned |= tile.owns(np.tile(points, 2))
        cut = tile.corners != [0, 0, *sides]
        assert (np.abs(tile.core - tile.corners)[cut] * zoom > 26).all()
    assert owned.all()


@pytest.mark.parametrize("shift", range(-100, 101, 10))
@pytest.mark.parametrize("by", ["iou", "alpha-eiou"])
def test_fruit_on_a_seam_counts_once(shift, by):
    seams = {tile.core[2] - 10 for tile in tiles(1600, 1600, 640, 0.4)} - {1590}
    image, truth = orchard(1600, 1600, [(x + shift, y + shift) for x in seams for y in seams], 60)
    assert_found_once(replace(FINDER, filter=by).detect(image), truth)


@pytest.mark.parametrize("scaled", [True, False])
@pytest.mark.parametrize(("side", "loss"), [(640, 0), (1100, 0.12), (2200, 0.12)])
def test_the_network_sees_a_jpeg_nearly_as_sharply_as_its_pixels(side, loss, scaled, tmp_path):
    """The finest grain is the worst case. Decoding at the least size would lose a third of it."""
    grain = np.random.default_rng(0).integers(256, size=(256, 256, 1), dtype="u1").repeat(3, 2)
    (file := tmp_path / "a.jpg").write_bytes(jpeg(cv2.resize(grain, (side, side))))
    seen = []

    def watch(square):
        seen.append(square)
        return blobs(square)

    finder = replace(FINDER, proposes=watch, scale=Scale(side, 256 / side, 32) if scaled else None)
    finder.examine(file)
    finder.detect(read_image(file))
    from_file, from_pixels = (np.diff(square, axis=1).std() for square in seen)
    assert from_file == pytest.approx(from_pixels, rel=loss)


@pytest.mark.parametrize("radius", [25, 35, 45, 60])
def test_smaller_fruit_is_seen_at_the_width_that_the_validation_photos_had(radius):
    usual, _ = orchard(640, 640, [(150, 150), (450, 450)], 62)
    looks = [replace(FINDER, scale=Scale(640, 0.4, 32)).detect(each) for each in (usual, 0 * usual)]
    scale = FINDER.scale.validated(looks, 0.6)
    assert scale.sure_width == pytest.approx(0.4 * 125, abs=1.5)

    def wide_blobs(square):  # it misses fruit that it sees smaller, unless that is pure red
        found = blobs(square)
        return found[:, (found[0, :, 2] - found[0, :, 0] >= 36) | pure(square, found[0])]

    def pure(square, found):
        x, y = ((found[:, :2] + found[:, 2:4]) / 2).astype(int).T
        return square[0, y, x, 0] > 240

    image, truth = orchard(
        1600, 1600, np.mgrid[100:1600:200, 100:1600:200].reshape(2, -1).T, radius
    )
    image[800:, :, 0] = image[800:, :, 0].clip(0, 220)
    assert_found_once(replace(FINDER, proposes=wide_blobs, scale=scale).detect(image), truth)


def test_three_thousand_fruit_in_twelve_megapixels():
    middles = np.mgrid[40:4000:66, 30:3000:60].reshape(2, -1).T
    image, truth = orchard(4000, 3000, middles, 24)
    assert len(truth) == 3000
    assert_found_once(FINDER.detect(image), truth)


@pytest.mark.parametrize("side", [60, 640, 3000])
def test_fruit_that_fills_the_frame(side):
    image, truth = orchard(side, side, [(side // 2, side // 2)], side // 2 - 1)
    assert_found_once(FINDER.detect(image), truth)


@pytest.mark.parametrize("min_score", [0.01, 0.5])
def test_a_fruit_that_is_nearly_sure_is_not_given_up_for_its_parts(min_score):
    def doubtful_or_part(square):
        whole = blobs(square) * np.float32([1, 1, 1, 1, 0.55 / 0.9])
        return whole if whole.size else np.float32([[[0, 0, 20, 20, 0.61]]])

    image, truth = orchard(640, 640, [(320, 320)], 319)
    finder = Finder("", doubtful_or_part, 256, "iou", min_score, scale=Scale(640, 0.1, 32, 0.6, 32))
    assert_found_once(finder.detect(image), truth)


def test_far_fruit_in_a_photo_of_the_usual_size():
    image, truth = orchard(640, 640, [(100, 100), (400, 320)], 10)
    assert_found_once(FINDER.detect(image), truth)


def test_a_photo_like_those_of_the_training_takes_one_look():
    looks = []
    finder = replace(FINDER, proposes=lambda square: looks.append(square) or blobs(square))
    image, truth = orchard(640, 480, [(100, 100), (400, 320)], 50)
    assert_found_once(finder.detect(image), truth)
    assert len(looks) == 1


@pytest.mark.parametrize(
    ("side", "width", "zoom", "tile"),
    [(640, 120, 0.4, 256), (640, 43, 0.75, 480), (4000, 64, 0.5, 512), (640, 600, 0.08, 256)],
)
def test_the_scale_follows_the_fruit(side, width, zoom, tile):
    scale = Scale.of(np.full(3, side), np.array([width, width, np.nan]))
    assert (scale.zoom, scale.tile) == pytest.approx((zoom, tile))
    assert scale.reduced(0.75).tile == 32 * np.ceil(0.75 * tile / 32)


def test_large_photos_are_held_as_crops_with_their_boxes(monkeypatch):
    monkeypatch.setattr(photos, "PIXELS", 1e6)
    image, truth = orchard(4000, 3000, np.mgrid[200:4000:400, 200:3000:400].reshape(2, -1).T, 30)
    boxes = [np.c_[truth, np.zeros(len(truth))]] * 2
    crops = photos.training_photos(as_photos([image] * 2), boxes, np.array([2000, 2000]), seed=0)
    assert sum(crop.image[..., 0].size for crop in crops) <= 1e6
    for crop in crops:
        whole = [box for box in blobs(crop.image[None])[0] if min(box[2:4] - box[:2]) > 30]
        assert whole
        assert all(iou(box, crop.boxes).max() > 0.85 for box in whole)
