import pytest

from fruitlib.data.text import read_text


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
