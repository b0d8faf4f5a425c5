import json

import numpy as np
import pytest

from fruitlib.data import load


@pytest.fixture
def put(tmp_path, save):
    """Makes files under tmp_path: text or JSON if given, else a 60×40 photo like no other."""

    def make(name, content=None, encoding="utf-8"):
        path = tmp_path / name
        if content is None:
            rng = np.random.default_rng(list(str(name).encode()))
            return save(path, rng.integers(256, size=(40, 60, 3), dtype="u1"), format="PNG")
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        path.write_bytes(text.encode(encoding))
        return path

    return make


@pytest.fixture
def boxes(tmp_path):
    """Reads the label and rounded corners of each fruit, or of each region to ignore."""

    def read(path=tmp_path, view="boxes"):
        found = getattr(load(path, boxes=True), view)
        return found[["label", "x0", "y0", "x1", "y1"]].round(3).to_numpy().tolist()

    return read
