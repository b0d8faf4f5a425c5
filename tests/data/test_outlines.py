import numpy as np
import pytest
from PIL import Image, ImageDraw

from fruitlib import InputError
from fruitlib.data import draw_outlines, find_images, load, outline_kinds
from fruitlib.data.formats.labelme import write_outlines
from fruitlib.data.outlines import draw_ignored


def labelme(*shapes, width=60):
    shapes = [dict(zip(["label", "shape_type", "points"], s, strict=True)) for s in shapes]
    return {"imageHeight": 40, "imageWidth": width, "shapes": shapes}


def drawn(folder, size=(40, 60)):
    annotations = load(folder).table.annotation
    return draw_outlines(annotations[0], outline_kinds(annotations), size)


def test_shapes_land_where_they_were_drawn(tmp_path, put):
    put("a.png")
    put("a.json", labelme(
        ("crack", "polygon", [[10, 2], [19, 2], [19, 6], [10, 6]]),
        ("crack", "point", [[30, 2]]),
        ("Crack ", "rectangle", [[5, 30], [2, 20]]),
        ("_background_", "rectangle", [[2, 20], [3, 21]]),
        ("spot", "circle", [[45, 25], [45, 35]]),
        ("__ignore__", "rectangle", [[20, 30], [29, 34]]),
    ))  # fmt: skip
    [annotation], kinds = load(tmp_path).table.annotation, drawn(tmp_path)
    assert outline_kinds([annotation, None]) == ["crack", "spot"]
    assert (kinds[2:7, 10:20] == 1).all()
    assert np.sum(kinds == 1) == 10 * 5 + 4 * 11 - 4
    assert np.sum(kinds == 2) == pytest.approx(np.pi * 100, rel=0.03)
    assert np.sum(drawn(tmp_path, (20, 30)) == 2) == pytest.approx(np.pi * 25, rel=0.05)
    assert draw_ignored(annotation, (40, 60)).sum() == 50


def test_a_line_is_as_wide_as_labelme_makes_it(tmp_path, put):
    put("a.png"), put("a.json", labelme(("crack", "linestrip", [[0, 20], [59, 20]])))
    assert drawn(tmp_path)[:, 30].sum() in (10, 11)


@pytest.mark.parametrize("seed", range(3))
def test_masks_come_back_exactly(tmp_path, put, seed):
    kinds = np.pad(np.random.default_rng(seed).integers(0, 3, (30, 50), "u1"), ((3, 7), (9, 1)))
    write_outlines(put("a.png"), kinds, ["a", "b"])
    assert np.array_equal(drawn(tmp_path), kinds)
    assert np.array_equal(drawn(tmp_path, (80, 120)), kinds.repeat(2, 0).repeat(2, 1))
    assert load(tmp_path, boxes=True).boxes.iloc[0, 3:].tolist() == [9, 3, 59, 33]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["labelme", "yolo", "coco", "coco's runs", "mask", "masks/"])
def test_every_format_gives_the_drawn_outline(tmp_path, put, form, seed):
    rng, turn = np.random.default_rng(seed), np.linspace(0, 5.5, 9)
    points = ([30, 20] + rng.uniform(9, 19, (9, 1)) * np.c_[np.cos(turn), np.sin(turn)]).round()
    ImageDraw.Draw(picture := Image.new("L", (60, 40))).polygon(points.ravel().tolist(), 1)
    true = np.asarray(picture)
    changes = np.flatnonzero(np.diff(true.T.ravel(), prepend=0))
    outline = {
        "coco": [points.ravel().tolist()],
        "coco's runs": {"size": [40, 60], "counts": np.diff([0, *changes, 2400]).tolist()},
    }
    put("images/a.png")
    if form in outline:
        put("all.json", {
            "images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "rot"}],
            "annotations": [{"image_id": 1, "category_id": 1, "segmentation": outline[form]}],
        })  # fmt: skip
    elif form == "labelme":
        put("images/a.json", labelme(("rot", "polygon", points.tolist())))
    elif form == "yolo":
        put("labels/a.txt", " ".join(map(str, [0, *(points / [60, 40]).ravel()])))
    else:
        picture.save(put("images/a_mask.png" if form == "mask" else "masks/a.png"))
    assert list(load(tmp_path).table.name) == ["images/a.png"]
    assert np.sum(drawn(tmp_path) != true) <= 0.04 * true.sum()  # libraries differ at the edge


def test_only_an_empty_file_says_that_a_photo_is_sound(tmp_path, put):
    for name in "abcde":
        put(f"{name}.png")
    put("a.json", labelme(("rot", "rectangle", [[1, 1], [9, 9]]))), put("b.json", labelme())
    put("c.json", labelme(("rot", "point", [[1, 1]])))
    put("d.json", labelme(("__ignore__", "rectangle", [[1, 1], [9, 9]])))
    data = load(tmp_path)
    assert list(data.table.name) == ["a.png", "b.png"]
    assert data.notes == ("3 left out because they are not outlined yet: c.png, d.png, e.png.",)


def test_photos_that_are_only_named_like_masks_stay_photos(tmp_path, put):
    put("good/1_mask.png"), put("mask/2.png")
    assert list(load(tmp_path).table.label) == ["good", "mask"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (labelme(("crack", "polygon", [[0, 0], [5, 5], [0, 5]]), width=30), "upright, uncropped"),
        (labelme(("crack", "cuboid", [[0, 0], [5, 5]])), "not one of Labelme's shapes"),
        ('{"shapes"', r"a\.json: not a whole Labelme"),
    ],
)
def test_faults_are_named(tmp_path, put, content, message):
    put("a.png"), put("a.json", content)
    with pytest.raises(InputError, match=message):
        load(tmp_path)


def test_a_mask_is_not_graded_as_a_photo(tmp_path, put):
    put("a.jpg"), put("a_mask.png"), put("b_mask.png")
    assert [photo.name for photo in find_images(tmp_path)] == ["a.jpg", "b_mask.png"]
