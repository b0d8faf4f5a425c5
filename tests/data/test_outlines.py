import json

import numpy as np
import pytest

from fruitlib import InputError
from fruitlib.data import outline_kinds, read_outlines
from fruitlib.data.outlines import write_outlines


def labelme(path, *shapes):
    shapes = [dict(zip(["label", "shape_type", "points"], s, strict=True)) for s in shapes]
    path.write_text(json.dumps({"imageHeight": 40, "imageWidth": 60, "shapes": shapes}))
    return path


def test_shapes_land_where_they_were_drawn(tmp_path):
    path = labelme(
        tmp_path / "a.json",
        ("crack", "polygon", [[10, 2], [19, 2], [19, 6], [10, 6]]),
        ("Crack ", "rectangle", [[5, 30], [2, 20]]),
        ("spot", "circle", [[45, 25], [45, 35]]),
    )
    kinds = outline_kinds([path, ""])
    assert kinds == ["crack", "spot"]
    drawn = read_outlines(path, kinds, (40, 60))
    assert (drawn[2:7, 10:20] == 1).all()
    assert np.sum(drawn == 1) == 10 * 5 + 4 * 11
    assert np.sum(drawn == 2) == pytest.approx(np.pi * 100, rel=0.03)
    assert np.sum(read_outlines(path, kinds, (20, 30)) == 2) == pytest.approx(np.pi * 25, rel=0.05)


def test_masks_come_back_exactly(tmp_path):
    drawn = np.pad(np.random.default_rng(0).integers(0, 3, (20, 30), np.uint8), ((3, 7), (9, 1)))
    path = write_outlines(tmp_path / "a.png", drawn, ["a", "b"])
    assert np.array_equal(read_outlines(path, ["a", "b"], drawn.shape), drawn)


def test_faults_are_named(tmp_path):
    path = labelme(tmp_path / "a.json", ("crack", "line", [[0, 0], [5, 5]]))
    with pytest.raises(InputError, match="not the photo's shape"):
        read_outlines(path, ["crack"], (60, 40))
    with pytest.raises(InputError, match="a line has no area"):
        read_outlines(path, ["crack"], (40, 60))
    path.write_text("{")
    with pytest.raises(InputError, match=r"a\.json: not a whole Labelme"):
        outline_kinds([path])
