import subprocess
import sys

import pytest

from fruitlib.files import cached, replacing


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "a") as draft:
        draft.write_text("half")
        raise OSError("disk full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_half_made_cache_entry_is_made_again():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("entry", interrupted)
    cached("entry", lambda folder: (folder / "whole").touch())
    assert [path.name for path in cached("entry", interrupted).iterdir()] == ["whole"]


def test_importing_fruitlib_loads_no_heavy_library():
    code = "import sys, fruitlib; assert 'numpy' not in sys.modules; fruitlib.walnut.segment"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
