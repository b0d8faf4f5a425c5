"""The same random boxes, saved in each format by hand, must all read alike."""

import json

import numpy as np
import pytest
from PIL import Image

from fruitlib import InputError
from fruitlib.data import load
from fruitlib.data.boxes import read_labels

CLASSES, SIZE = ["NA", "ripe", "熟"], (60, 40)


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))


def voc(boxes, size=SIZE):
    corner = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format
    objects = [
        f"<object><name>{CLASSES[kind]}</name><bndbox>{corner(*box)}</bndbox></object>"
        for *box, kind in boxes
    ]
    sides = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return f"<annotation>{sides}{''.join(objects)}</annotation>"


def coco(photos):
    notes = [(n, box) for n, boxes in enumerate(photos.values()) for box in boxes]
    return json.dumps({
        "images": [
            {"id": n, "file_name": name, "width": 60, "height": 40} for n, name in enumerate(photos)
        ][::-1],
        "categories": [{"id": 5 * n, "name": name} for n, name in enumerate(["all", *CLASSES])],
        "annotations": [
            {"id": n, "image_id": photo, "category_id": 5 * k + 5, "bbox": [x, y, x1 - x, y1 - y]}
            for n, (photo, (x, y, x1, y1, k)) in enumerate(notes)
        ],
    })  # fmt: skip


def as_yolo(root, split, photos):
    write(root / "classes.txt", "\n".join(CLASSES))
    for name, boxes in photos.items():
        lines = [
            f"{k} {(x + x1) / 120} {(y + y1) / 80} {(x1 - x) / 60} {(y1 - y) / 40}"
            for x, y, x1, y1, k in boxes * 2  # tools repeat lines
        ]
        write((root / split / "labels" / name).with_suffix(".txt"), "\n".join(lines))


def as_voc(root, split, photos):
    for name, boxes in photos.items():
        text = '<?xml version="1.0" encoding="GBK"?>' + voc(boxes)
        write((root / split / "Annotations" / name).with_suffix(".xml"), text, "gbk")


def as_sizeless_voc(root, split, photos):
    for name, boxes in photos.items():
        write((root / split / "images" / name).with_suffix(".xml"), voc(boxes, (0, 0)))


def as_labelme(root, split, photos):
    for name, boxes in photos.items():  # drawn from the far corner, on a picture twice the size
        shapes = [
            {"label": CLASSES[k], "points": [[2 * x1, 2 * y1], [2 * x, 2 * y]]}
            for x, y, x1, y1, k in boxes
        ]
        text = json.dumps({"shapes": shapes, "imageWidth": 120, "imageHeight": 80})
        write((root / split / "images" / name).with_suffix(".json"), text, "utf-8-sig")


def as_coco_beside(root, split, photos):
    write(root / split / "images/_annotations.coco.json", coco(photos))


def as_coco_apart(root, split, photos):
    listed = {f"C:\\photos\\{name}": boxes for name, boxes in photos.items()}
    write(root / f"annotations/instances_{split}2017.json", coco(listed))


def photo(save, path, rng):
    return save(path, rng.integers(256, size=(40, 60, 3), dtype="u1"))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "export", [as_yolo, as_voc, as_sizeless_voc, as_labelme, as_coco_beside, as_coco_apart]
)
def test_every_format_gives_the_drawn_boxes(tmp_path, save, export, seed):
    rng, drawn = np.random.default_rng(seed), {}
    for split in ("train", "val"):  # both hold 0.png, 1.png and so on
        photos = {}
        for number in range(4):
            low = rng.integers(0, 25, (number, 2))
            boxes = np.c_[low, low + rng.integers(2, 15, (number, 2)), np.arange(number)]
            photos[f"{number}.png"] = drawn[f"{split}/images/{number}.png"] = boxes.tolist()
            photo(save, tmp_path / f"{split}/images/{number}.png", rng)
        export(tmp_path, split, photos | {"lost.png": []})
    data = load(tmp_path, boxes=True)
    boxes, classes, _ = read_labels(data.table)
    read = [(own * [*SIZE, *SIZE, 1]).round().tolist() for own in boxes]
    assert classes == CLASSES
    assert dict(zip(data.table.name, read, strict=True)) == {n: sorted(b) for n, b in drawn.items()}
    assert list(data.table.split) == ["train"] * 4 + ["val"] * 4
    assert "The labels of 2 photo(s) have no photo" in data.notes[0]


def test_pascal_vocs_own_layout(tmp_path, save):
    for name, split in {"a": "train", "b": "Test"}.items():
        photo(save, tmp_path / f"JPEGImages/{name}.png", np.random.default_rng(ord(name)))
        write(tmp_path / f"Annotations/{name}.xml", voc([[30, 20, 63, 41, 0]]))
        write(tmp_path / f"ImageSets/Main/{split}.txt", f"{name}\r\n")
    table = load(tmp_path, boxes=True).table
    assert list(table.split) == ["train", "test"]
    assert read_labels(table)[0][0].tolist() == [[0.5, 0.5, 1, 1, 0]]


def test_boxes_refer_to_the_upright_photo(tmp_path, save):
    (exif := Image.Exif())[0x0112] = 6
    save(tmp_path / "a.jpg", np.zeros((60, 40, 3), "u1"), exif=exif)
    write(tmp_path / "a.xml", voc([[0, 0, 30, 10, 0]], (0, 0)))
    assert read_labels(load(tmp_path, boxes=True).table)[0][0].tolist() == [[0, 0, 0.5, 0.25, 0]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xml", voc([[1, 1, 9, 9, 0]], (40, 60)), "Box the upright"),
        ("a.xml", voc([[70, 1, 90, 9, 0]]), "box 1 of a.png"),
        ("a.xml", voc([[1, 1, 9, "x", 0]]), "a.xml: not a whole"),
        ("a.xml", voc([[1, 1, 9, 9, 0]])[:-5], "a.xml: not a whole"),
        ("a.json", '{"shapes": [{}]}', "a.json: not a whole"),
        ("all.json", coco({"a.png": [[1, 1, 9, 9, 0]]})[:-5], "not a whole COCO"),
        ("all.json", coco({"a.png": [[1, 1, 9, 9, 7]]}), "all.json: not a whole"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, save, name, text, message):
    photo(save, tmp_path / "a.png", np.random.default_rng(0))
    write(tmp_path / name, text)
    with pytest.raises(InputError, match=message):
        read_labels(load(tmp_path, boxes=True).table)


def test_a_coco_name_that_fits_two_photos_is_refused(tmp_path, save):
    for seed, folder in enumerate(["monday", "tuesday"]):
        photo(save, tmp_path / folder / "a.png", np.random.default_rng(seed))
    write(tmp_path / "all.json", coco({"a.png": []}))
    with pytest.raises(InputError, match="could be several photos"):
        load(tmp_path, boxes=True)


def test_labels_in_a_folder_of_any_name_and_a_stray_one_beside_coco(tmp_path, save):
    for seed, name in enumerate("abc"):
        photo(save, tmp_path / f"photos/{name}.png", np.random.default_rng(seed))
        write(tmp_path / f"xml/{name}.xml", voc([[1, 1, 9, 9, seed]]))
    assert read_labels(load(tmp_path, boxes=True).table)[1] == CLASSES
    (tmp_path / "xml/a.xml").rename(tmp_path / "photos/a.xml")
    write(tmp_path / "all.json", coco({f"{name}.png": [[1, 1, 9, 9, 1]] for name in "abc"}))
    assert read_labels(load(tmp_path, boxes=True).table)[1] == ["ripe"]
