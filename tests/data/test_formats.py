"""The same random boxes, saved in each format by hand, must all read alike."""

import json

import numpy as np
import pytest
from PIL import Image

from fruitlib import InputError
from fruitlib.data import load

CLASSES, SIZE = ["NA", "ripe", "熟"], (60, 40)


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))


def voc(boxes, size=SIZE):
    box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>".format
    objects = [
        f"<object><name>{CLASSES[kind]}</name>{box(x + 1, y + 1, x1, y1)}</object>"
        for x, y, x1, y1, kind in boxes  # VOC counts from 1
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


def as_cvats_voc(root, split, photos):
    for name, boxes in photos.items():  # in fractions, from 0
        text = voc([[x - 1.0, y - 1.0, x1 + 0.0, y1 + 0.0, k] for x, y, x1, y1, k in boxes])
        write((root / split / "Annotations" / name).with_suffix(".xml"), text)


def as_grouped_labelme(root, split, photos):
    for name, boxes in photos.items():  # each fruit in two pieces, as behind a twig
        shapes = [
            {"label": CLASSES[k], "group_id": number, "shape_type": "polygon", "points": points}
            for number, (x, y, x1, y1, k) in enumerate(boxes)
            for points in ([[x, y], [x + 1, y], [x, y + 1]], [[x1, y1], [x1 - 1, y1], [x1, y1 - 1]])
        ]
        text = json.dumps({"shapes": shapes}, ensure_ascii=False)
        write((root / split / "images" / name).with_suffix(".json"), text, "utf-16")


def as_coco_in_shares(root, split, photos):
    content = json.loads(coco(photos))
    for annotation in content["annotations"]:
        annotation["bbox"] = np.divide(annotation["bbox"], SIZE * 2).tolist()
        annotation |= {"id": 0, "image_id": str(annotation["image_id"]), "iscrowd": "0"}
    write(root / split / "all.json", json.dumps(content))


def as_cvats_masks(root, split, photos):
    content = json.loads(coco(photos))
    for annotation in content["annotations"]:
        x, y, width, height = annotation.pop("bbox")
        mask = np.zeros(SIZE, int)  # COCO's runs go down the columns
        mask[x : x + width, y : y + height] = 1
        changes = np.flatnonzero(np.diff(mask.ravel(), prepend=0))
        runs = {"size": SIZE[::-1], "counts": np.diff([0, *changes, mask.size]).tolist()}
        annotation |= {"segmentation": runs, "iscrowd": 1, "attributes": {"occluded": False}}
    write(root / split / "all.json", json.dumps(content))


def as_all_at_once(root, split, photos):
    for export in (as_yolo, as_voc, as_labelme, as_coco_apart):
        export(root, split, photos)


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
@pytest.mark.parametrize("export", [own for name, own in globals().items() if name[:3] == "as_"])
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
    read = {name: [] for name in data.table.name}
    for box in data.boxes.round(6).itertuples():
        read[box.name].append([box.x0, box.y0, box.x1, box.y1, CLASSES.index(box.label)])
    assert (read, list(data.box_classes)) == (drawn, CLASSES)
    assert list(data.given.split) == ["train"] * 4 + ["val"] * 4
    assert "lost" in data.notes[0]


def test_pascal_vocs_own_layout(tmp_path, put, boxes):
    for name, split in {"a": "train", "b": "Test"}.items():
        put(f"JPEGImages/{name}.png"), put(f"ImageSets/Main/{split}.txt", f"{name}\r\n")
        put(f"Annotations/{name}.xml", voc([[30, 20, 63, 41, 0], [8, 5, 9, 9, 0]]))  # and a sliver
    assert list(load(tmp_path, boxes=True).table.split) == ["train", "test"]
    assert boxes() == [["NA", 30, 20, 60, 40]] * 2


def test_boxes_refer_to_the_upright_photo(tmp_path, save, put, boxes):
    (exif := Image.Exif())[0x0112] = 6
    save(tmp_path / "a.jpg", np.zeros((60, 40, 3), "u1"), exif=exif)
    put("a.txt", "0 0.25 0.125 0.5 0.25")
    assert boxes() == [["0", 0, 0, 30, 10]]


ONE = coco({"a.png": [[1, 1, 9, 9, 0]]})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xml", voc([[1, 1, 9, 9, 0]], (40, 60)), "Label the upright"),
        ("a.xml", voc([[70, 1, 90, 9, 0]]), "shape 1 of a.png"),
        ("a.xml", voc([[1, 1, 9, "x", 0]]), "a.xml: not a whole"),
        ("a.xml", voc([[1, 1, 9, 9, 0]])[:-5], "a.xml: not a whole"),
        ("a.json", '{"shapes": [{}]}', "a.json: not a whole"),
        ("all.json", ONE[:-5], "not a whole COCO"),
        ("all.json", coco({"a.png": [[1, 1, 9, 9, 7]]}), "all.json: not a whole"),
        ("all.json", coco({"a.png": [], "b.png": []}).replace('"id": 1,', '"id": 0,'), "the id 0"),
        ("all.json", ONE.replace('"id": 10,', '"id": 5,'), "'NA' and 'ripe' both have the id 5"),
        ("annotations.xml", "<annotations><image/></annotations>", "CVAT's own format"),
    ],
)
def test_a_wrong_file_is_named(put, boxes, name, text, message):
    put("a.png"), put(name, text)
    with pytest.raises(InputError, match=message):
        boxes()


def test_a_coco_name_that_fits_two_photos_is_refused(put, boxes):
    put("monday/a.png"), put("tuesday/a.png"), put("all.json", coco({"a.png": []}))
    with pytest.raises(InputError, match="could be several photos"):
        boxes()


def test_a_photo_that_coco_omits_is_not_labelled_yet(tmp_path, put):
    for number in range(20):
        put(f"{number}.png")
    put("all.json", coco({f"{number}.png": [[1, 1, 9, 9, 0]] for number in range(19)}))
    assert load(tmp_path, boxes=True).left_out == {tmp_path / "19.png": "they are not labelled yet"}


@pytest.mark.parametrize("other", [[1, 1, 9, 9, 1], [1, 1, 19, 9, 0]])
def test_label_files_that_disagree_are_both_named(put, boxes, other):
    put("a.png"), put("all.json", ONE), put("a.xml", voc([other]))
    with pytest.raises(InputError, match=r"all\.json and .*a\.xml label a\.png differently"):
        boxes()


def edited(*changes):
    """A COCO file for a.png, with an annotation for each set of changes to a small box."""
    content = json.loads(ONE)
    return content | {"annotations": [content["annotations"][0] | change for change in changes]}


def test_rotated_boxes_are_turned_about_their_centres(put, boxes):
    turned = {"bbox": [20, 15, 20, 10], "attributes": {"rotation": 30.0}}
    put("a.png"), put("all.json", edited(turned))
    across, down = 10 * 0.75**0.5 + 2.5, 5 + 5 * 0.75**0.5
    assert boxes()[0][1:] == pytest.approx(
        [30 - across, 20 - down, 30 + across, 20 + down], abs=1e-3
    )
    angle = "<attributes><attribute><name>rotation</name><value>30</value></attribute></attributes>"
    put("a.xml", voc([[19.0, 14.0, 40.0, 25.0, 0]]).replace("</object>", angle + "</object>"))
    assert len(boxes()) == 1  # the two files agree


def test_a_true_crowd_is_ignored_though_cvat_marks_fruit_alike(put, boxes):
    brushed = {"iscrowd": 1, "segmentation": {"size": [40, 60], "counts": [2400]}}
    cvat = brushed | {"attributes": {}}
    put("a.png")
    put("all.json", edited(
        {}, cvat | {"bbox": [10, 1, 9, 9]},
        cvat | {"bbox": [20, 0, 40, 40]}, brushed | {"bbox": [1, 20, 8, 8]},
    ))  # fmt: skip
    assert boxes() == [["NA", 1, 1, 9, 9], ["NA", 10, 1, 19, 10]]
    assert boxes(view="ignored") == [["NA", 20, 0, 60, 40], ["NA", 1, 20, 9, 28]]


def test_vocs_difficult_fruit_is_ignored(put, boxes):
    text = voc([[1, 1, 9, 9, 0], [11, 1, 19, 9, 1]])
    put("a.png"), put("a.xml", text.replace("</object>", "<difficult>1</difficult></object>", 1))
    assert (boxes(view="ignored"), boxes()) == ([["NA", 1, 1, 9, 9]], [["ripe", 11, 1, 19, 9]])


def test_labelmes_other_shapes(tmp_path, put, boxes):
    def labelme(*shapes):
        keys = ["label", "shape_type", "points"]
        return {"shapes": [dict(zip(keys, shape, strict=True)) for shape in shapes]}

    put("a.png"), put("b.png"), put("b.json", labelme(("ripe", "point", [[5, 5]])))
    put("a.json", labelme(
        ("ripe", "oriented_rectangle", [[10, 10], [30, 20], [25, 30], [5, 20]]),
        ("ripe", "circle", [[40, 20], [43, 24]]),
        ("__ignore__", "rectangle", [[50, 10], [60, 30]]),
        ("stem", "point", [[22, 10]]),
        ("twig", "linestrip", [[2, 1], [9, 9]]),
    ))  # fmt: skip
    data = load(tmp_path, boxes=True)
    assert boxes() == [["ripe", 5, 10, 30, 30], ["ripe", 35, 15, 45, 25]]
    assert boxes(view="ignored") == [["__ignore__", 50, 10, 60, 30]]
    assert (list(data.table.name), data.box_classes) == (["a.png"], ("ripe",))
    assert "2 point(s) or line(s)" in " ".join(data.notes)


def test_a_guessed_encoding_is_named_with_the_classes(tmp_path, put):
    text = voc([[1, 1, 9, 9, 1]]).replace("ripe", "beschädigt")
    put("a.png"), put("a.xml", text, "cp1252")
    [note] = load(tmp_path, boxes=True).notes
    assert "a.xml is not UTF-8" in note
    assert "beschädigt" in note
