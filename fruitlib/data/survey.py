"""One look at every photo: its size and depth, whether it is whole, and which others it repeats."""

from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from fruitlib.data import images
from fruitlib.data.copies import find_links
from fruitlib.data.groups import KINDS, joined
from fruitlib.data.shortcuts import corners
from fruitlib.data.sketches import SIDE, Sketch, read_exif, sketch
from fruitlib.errors import InputError
from fruitlib.files import cached, digest, read_json, write_json
from fruitlib.imaging import is_blank
from fruitlib.parallel import attempts

FACTS = ["width", "height", "bits", "corners", "camera", "day", "blank", "error"]


def glance(path: str) -> tuple[Sketch | None, list]:
    """A photo's sketch unless it is blank, and its FACTS."""
    image, (width, height), bits = images.decode(path, SIDE)
    taken, camera = read_exif(path)
    picture = (found := sketch(image, taken)).picture()
    blank, day = is_blank(picture), f"{taken // 86400:.0f}"
    return None if blank else found, [width, height, bits, corners(picture), camera, day, blank, ""]


def survey(table: pd.DataFrame) -> pd.DataFrame:
    """Add each photo's FACTS, of which `corners`, `camera` and `day` may be shortcuts.

    Near duplicates get one number in `picture`, the shots of a burst one in `burst`, and
    overlapping tiles one in `mosaic`. The answer is cached by the photos' `digest`.
    """

    def make(folder: Path) -> None:
        rows, sketches = [], {}
        looks = attempts(glance, table.path)
        for row, look in enumerate(
            tqdm(looks, "reading", len(table), leave=False, unit="photo", delay=1, disable=None)
        ):
            if isinstance(look, InputError):
                rows.append([0, 0, 0, [], "", "", False, str(look)])
                continue
            rows.append(look[1])
            if look[0] is not None:
                sketches[row] = look[0]
        sketched = np.array(list(sketches), int)
        links = find_links(list(sketches.values()), list(table.path.iloc[sketched]))
        pairs = {kind: np.array(links[kind], int).reshape(-1, 2) for kind in KINDS}
        numbers = {kind: joined(len(rows), *sketched[pairs[kind].T]) for kind in KINDS}
        write_json(folder / "survey.json", {"rows": rows, "numbers": numbers})

    code = Path(__file__).parent.glob("*.py")
    key = digest([list(table.path), list(table.digest)], code)
    found = read_json(cached(f"surveys/{key}", make) / "survey.json")
    facts = pd.DataFrame(found["rows"], table.index, FACTS)
    return table.join(facts).assign(**found["numbers"])
