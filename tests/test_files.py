import subprocess
import sys

import pytest

from fruitlib.files import cached, read_text, replacing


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


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        *[(name, "cp1252") for name in ("fêlé", "gâté", "Müll", "åäö", "beschädigt", "dañado")],
        *[(name, "utf-8") for name in ("fêlé", "åäö", "熟", "裂纹", "黑斑果", "трещина")],
        ("裂纹", "utf-8-sig"),
        ("裂纹", "utf-16"),
        ("正常 裂纹 黑斑 破损", "gbk"),
    ],
)
def test_a_table_reads_as_it_was_typed(tmp_path, names, encoding, rows):
    lines = [f"{name}/{row}.jpg;{name}\r\n" for row in range(rows) for name in names.split()]
    text = "path;label\r\n" + "".join(lines)
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.csv") == text
