import cv2
import numpy as np
import pytest

from fruitlib import InputError
from fruitlib.data import load, read_image
from fruitlib.data.images import Photo, read_shrunk

ALTERATIONS = {
    "resaved": lambda image: image,
    "halved": lambda image: cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "darker": lambda image: cv2.convertScaleAbs(image, alpha=0.7),
    "mirrored": np.fliplr,
    "turned": np.rot90,
}


def test_altered_copies_join_their_originals_and_other_nuts_stay_apart(tmp_path, nut, save):
    for seed in range(12):
        save(tmp_path / f"train/a/{seed}.png", nut(seed).image)
    for seed, (name, alter) in enumerate(ALTERATIONS.items()):
        save(tmp_path / f"test/a/{name}.jpg", alter(nut(seed).image), quality=50)
    save(tmp_path / "test/a/own.png", nut(99).image)
    data = load(tmp_path)
    group = dict(zip(data.table.name, data.table.group, strict=True))
    assert [group[f"test/a/{name}.jpg"] for name in ALTERATIONS] == [
        group[f"train/a/{seed}.png"] for seed in range(5)
    ]
    assert len(set(group.values())) == 13
    assert list(data.table.query("split == 'test'").name) == ["test/a/own.png"]
    assert data.notes[0].startswith("5 near duplicate(s)")


@pytest.mark.parametrize("count", [4, 40])
def test_tiny_fruit_in_one_scene_do_not_become_one_group(tmp_path, save, count):
    scene = cv2.resize(np.random.default_rng(0).integers(256, size=(9, 9, 3), dtype="u1"), (99, 99))
    for number in range(count):
        save(tmp_path / f"a/{number}.png", cv2.circle(scene.copy(), (30 + number, 50), 1, 0))
    data = load(tmp_path)
    assert data.table.group.nunique() == count


def test_a_data_set_has_one_scale_for_its_deep_files(tmp_path):
    for name, value in {"bright": 4095, "dark": 819}.items():
        cv2.imwrite(tmp_path / f"{name}.png", np.full((8, 8), value, "u2"))
    data = load(tmp_path)
    assert data.bits == 12
    assert [read_image(photo).max() for photo in data.table.photo] == [255, 51]
    with pytest.raises(InputError, match="holds 12-bit values, but the model learnt from 10"):
        read_image(Photo(str(tmp_path / "bright.png"), 10))


def test_every_unreadable_photo_is_named(tmp_path, save, nut):
    whole = save(tmp_path / "a/whole.jpg", nut(0).image).read_bytes()
    (tmp_path / "a/cut.jpg").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "a/empty.png").touch()
    with pytest.raises(InputError, match=r"(?s)2 file.*cut\.jpg.*empty\.png"):
        load(tmp_path)


@pytest.mark.parametrize(("shape", "read"), [((900, 7200), (50, 400)), ((30, 20), (30, 20))])
def test_a_photo_of_any_shape_is_read_within_a_side(tmp_path, save, shape, read):
    path = save(tmp_path / "a.jpg", np.full((*shape, 3), 99, "u1"))
    assert read_shrunk(path, 400).shape == (*read, 3)


def test_one_deeper_file_never_blackens_the_rest(tmp_path):
    for name, value in {"a": 4000, "b": 3000, "odd": 60000}.items():
        cv2.imwrite(tmp_path / f"{name}.png", np.full((8, 8), value, "u2"))
    with pytest.raises(InputError, match=r"nearly black: odd\.png"):
        load(tmp_path)


def test_a_copy_under_another_label_is_named(tmp_path, nut, save):
    for name in ("a/x.png", "b/x.jpg"):
        save(tmp_path / name, nut(0).image)
    assert "different labels, to correct: a/x.png, b/x.jpg" in load(tmp_path).notes[-1]
