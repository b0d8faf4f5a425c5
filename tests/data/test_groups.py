"""Photos whose fruit are known, because the tests cut them from pictures of their own making."""

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fruitlib.data import load
from fruitlib.data.copies import name_order
from fruitlib.data.groups import group_copies
from fruitlib.data.sketches import read_exif
from fruitlib.simulate import cherry


def scene(seed, height=240, width=240):
    """Blotches of several sizes, which resemble no other seed's."""
    rng = np.random.default_rng(seed)
    layers = [rng.random((height // size, width // size, 3)) for size in (6, 12, 30)]
    layers = [cv2.resize(layer, (width, height), interpolation=cv2.INTER_CUBIC) for layer in layers]
    return (85 * sum(layers)).clip(0, 255).astype("u1")


def moved(image, angle, shift=(0, 0), border=cv2.BORDER_REFLECT):
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1)
    matrix[:, 2] += shift
    return cv2.warpAffine(image, matrix, (width, height), borderMode=border)


def with_fruit(ground, seed, centre, radius):
    disc = cv2.circle(np.zeros(ground.shape[:2], "u1"), centre, radius, 1, cv2.FILLED)
    return np.where(disc[..., None], scene(seed, *ground.shape[:2]), ground)


def shot_at(second):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[36867] = f"2026:05:04 10:{second // 60:02}:{second % 60:02}"
    return exif.tobytes()


def grouped(data):
    """The names of each group's files, without folders and endings."""
    stems = data.table.name.str.extract(r"([^/]+)\.\w+$")[0]
    return sorted(stems.groupby(data.table.group).agg(sorted))


def test_copies_turned_by_any_angle_or_cropped_join_their_originals(tmp_path, nut, save):
    rng = np.random.default_rng(0)
    for seed in range(8):
        image = nut(seed).image
        turned = moved(image[:, :: (-1) ** seed], rng.uniform(0, 360), border=cv2.BORDER_CONSTANT)
        save(tmp_path / f"a/n{seed}.jpg", image)
        save(tmp_path / f"a/t{seed}.jpg", turned)
        save(tmp_path / f"a/c{seed}.jpg", image[rng.integers(50) :, : -rng.integers(1, 70)])
    data = load(tmp_path)
    assert grouped(data) == [[f"c{n}", f"n{n}", f"t{n}"] for n in range(8)]
    assert data.table.set_index("name").original["a/t3.jpg"] == "a/c3.jpg"


def test_thirty_copies_of_each_photo_are_one_group(tmp_path, nut, save):
    for seed in range(3):
        image = nut(seed).image
        for turn in range(30):
            save(tmp_path / f"a/{turn}_{seed}.jpg", moved(image, 12 * turn))
    assert [len(names) for names in grouped(load(tmp_path))] == [30] * 3


@pytest.mark.parametrize("shots", [3, 20])
def test_a_burst_is_one_fruit_though_its_background_sways(tmp_path, save, shots):
    rng = np.random.default_rng(0)
    for fruit in range(4):
        for shot in range(shots):
            leaves = moved(scene(fruit), 0, rng.uniform(-25, 25, 2))
            image = with_fruit(leaves, 100 + fruit, (120, 120), 105)
            image = moved(image, rng.uniform(-4, 4), rng.uniform(-9, 9, 2))
            path = tmp_path / f"{'ab'[shot % 2]}/{shot}_{fruit}.jpg"
            save(path, image, exif=shot_at(60 * fruit + shot))
    data = load(tmp_path)
    assert grouped(data) == [sorted(f"{shot}_{n}" for shot in range(shots)) for n in range(4)]
    assert [note.split(",")[0] for note in data.notes] == [
        f"{4 * shots - 4} further shot(s) of one fruit"
    ]


@pytest.mark.parametrize("step", [100, 160, 176])
def test_overlapping_tiles_are_one_group_whatever_their_labels(tmp_path, save, step):
    for photo in range(4):
        whole = scene(photo, 600, 600)
        for tile, (top, left) in enumerate(step * np.indices((2, 3)).reshape(2, -1).T):
            path = tmp_path / f"{'ab'[tile % 2]}/DSC{photo}_{tile}.jpg"
            save(path, whole[top : top + 200, left : left + 200])
    data = load(tmp_path)
    assert grouped(data) == [[f"DSC{photo}_{n}" for n in range(6)] for photo in range(4)]
    assert [note.split(",")[0] for note in data.notes] == ["20 overlapping tile(s)"]


def test_tiles_are_joined_though_one_edge_of_their_overlap_is_sky(tmp_path, save):
    for photo in range(3):
        whole = scene(photo, 200, 340)
        whole[:, 120:160] = 255
        save(tmp_path / f"{photo}_x0.jpg", whole[:, :200])
        save(tmp_path / f"{photo}_x140.jpg", whole[:, 140:])
    assert grouped(load(tmp_path)) == [[f"{n}_x0", f"{n}_x140"] for n in range(3)]


@pytest.mark.parametrize("belt", ["fixed", "shaking", "woven", "running"])
def test_different_fruit_on_one_belt_stay_apart(tmp_path, save, belt):
    rng, ground = np.random.default_rng(0), scene(99, 300, 5100)
    if belt == "woven":
        ground = np.tile(ground[:24, :24], (13, 20, 1))
    for n in range(24):
        left = {"fixed": 0, "shaking": rng.integers(9), "woven": rng.integers(99)}.get(
            belt, 190 * n
        )
        centre = (120, 120) if n % 2 or belt == "running" else rng.integers(40, 200, 2).tolist()
        image = with_fruit(ground[:240, left : left + 240], n, centre, 20)
        save(tmp_path / f"{'ab'[n // 12]}/good_{n}.jpg", image, exif=shot_at(n))
    data = load(tmp_path)
    assert (data.table.group.nunique(), data.notes) == (24, ())


def test_smooth_fruit_of_one_shape_stay_apart(tmp_path, save):
    rng = np.random.default_rng(0)
    for n in range(30):
        image = cherry.photograph(cherry.grow(rng, cherry.CLASSES[0]), 0, rng, 128).image
        save(tmp_path / f"a/{n}.png", image)
    assert load(tmp_path).table.group.nunique() == 30


def test_a_fruit_that_fits_on_the_next_only_upside_down_is_no_burst(tmp_path, save):
    for seed, kind in enumerate(["sound", "twin"] * 10):  # 10 fits on one half of 9
        fruit = cherry.grow(np.random.default_rng(seed), kind)
        save(tmp_path / f"{'ba'[seed % 2]}/{seed}.jpg", cherry.best_view(fruit, seed, 96).image)
    assert load(tmp_path).table.group.nunique() == 20


@pytest.mark.parametrize("kind", ["picture", "burst", "mosaic"])
def test_a_chain_never_swallows_a_class(kind):
    names = [f"{n}.jpg" for n in range(40)]
    table = pd.DataFrame({"name": names, "digest": names, "group": "", "label": [*"ab"] * 20})
    table[kind] = [0 if n % 2 else n // 4 + 1 for n in range(40)]  # all of b, and pairs of a
    table, notes = group_copies(table)
    assert table.groupby("label").group.nunique().to_dict() == {"a": 10, "b": 20}
    assert notes[-1].startswith("20 photos are so alike")


def test_names_are_ordered_by_their_numbers_across_folders():
    assert list(name_order(["test/a_10.jpg", "train/a_9.jpg", "test/a_8.jpg"])) == [2, 1, 0]
    assert list(name_order(["y/1.jpg", "x/2.jpg", "x/1.jpg"])) == [2, 1, 0]


@pytest.mark.parametrize("ending", ["jpg", "png", "webp"])
def test_a_time_is_read_where_the_camera_gave_one(tmp_path, save, ending):
    unset = Image.Exif()
    unset.get_ifd(0x8769)[36867] = "0000:00:00 00:00:00"
    exifs = [shot_at(0), shot_at(61), unset, Image.Exif()]
    paths = [save(tmp_path / f"{n}.{ending}", scene(0), exif=exif) for n, exif in enumerate(exifs)]
    times = np.array([read_exif(path)[0] for path in paths])
    np.testing.assert_array_equal(times - times[0], [0, 61, np.nan, np.nan])


@pytest.mark.parametrize("shape", [(1, 2), (2, 900), (900, 3), (16, 16)])
def test_photos_of_odd_shapes_are_compared(tmp_path, save, shape):
    for name, seed in {"a.png": 0, "b.bmp": 0, "c.png": 1}.items():
        save(tmp_path / name, cv2.resize(scene(seed)[:60, :60], shape, interpolation=0))
    assert grouped(load(tmp_path)) == [["a", "b"], ["c"]]
