import shutil

import pytest

from fruitbook.commands import pages
from fruitlib.commands.notebook import NOTEBOOKS

SCRIPTS = (
    "cherry/03_training",
    "cherry/experiment",
    "pear/verdicts",
    "across/index",
    "labs/6_boxes",
)


@pytest.mark.parametrize(
    ("changed", "rerun"),
    [
        ("prose.py", ["cherry/03_training", "pear/verdicts", "across/index", "labs/6_boxes"]),
        ("cherry/replica.py", ["cherry/03_training", "across/index", "labs/6_boxes"]),
        ("labs/checking.py", ["labs/6_boxes"]),
        ("commands/render.py", []),
    ],
)
def test_a_change_to_fruitbook_reruns_the_pages_that_use_it(tmp_path, monkeypatch, changed, rerun):
    copy = shutil.copytree(pages.FRUITBOOK, tmp_path / "fruitbook")
    monkeypatch.setattr(pages, "FRUITBOOK", copy)
    book = {name: pages.Page.of(NOTEBOOKS / f"{name}.py", {}) for name in SCRIPTS}
    before = {name: page.key() for name, page in book.items()}
    (copy / changed).write_text("changed = True")
    assert [name for name, page in book.items() if page.key() != before[name]] == rerun
