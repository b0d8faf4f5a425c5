"""What each method does, in four simulated pictures. As a script, it draws the README's."""

import sys

import numpy as np
from matplotlib import colormaps
from PIL import Image

from fruitlib.imaging import label_boxes, mark, resize
from fruitlib.pear.bruise import BruiseMap
from fruitlib.pear.crops import gather
from fruitlib.simulate import blueberry, cherry, pear, walnut
from fruitlib.walnut import segment, shell

SIDE = 320


def overview() -> dict[str, np.ndarray]:
    """A square picture for each study."""
    nut = walnut.best_view(walnut.grow(np.random.default_rng(3), ["T-crack"], "rough"))
    twin = cherry.grow(np.random.default_rng(0), "twin")
    bush = blueberry.photograph("near", np.random.default_rng(2), SIDE)
    pilot = gather(*pear.trays(12, 1000))
    bruised = gather(*pear.trays(6)).fruit[6]
    score = BruiseMap.fit(pilot.fruit, pilot.table.label.to_numpy() == "sound").inspect(bruised)[0]
    heat = resize(colormaps["magma"](score / 10, bytes=True)[..., :3], 220, 290)
    heat[resize(bruised.mask.astype(np.float32), 220, 290) < 0.6] = 50
    pictures = {
        "walnut": shell.crop(mark(nut.image, segment(nut.image).defects), nut.nut).image,
        "cherry": cherry.best_view(twin, side=SIDE).image,
        "blueberry": label_boxes(bush.image, bush.boxes, bush.boxes[:, 4]),
        "pear": np.pad(heat, [(15, 15), (50, 50), (0, 0)], constant_values=50),
    }
    return {study: resize(picture, SIDE, SIDE) for study, picture in pictures.items()}


if __name__ == "__main__":
    Image.fromarray(np.hstack(list(overview().values()))).save(sys.argv[1], quality=88)
