import json
import random

import pytest

from fruitlib import InputError
from fruitlib.data.text import decode_file, read_text

CLASSES = [
    *[(name, "cp1252") for name in ("fêlé", "gâté", "Müll", "beschädigt", "dañado", "qualità")],
    ("äpple päron blåbär", "cp1252"),
    ("zdrowy pęknięty zgniły pleśń", "cp1250"),
    ("hruška třešeň švestka", "cp1250"),
    ("здоровый трещина гниль", "cp1251"),
    ("υγιές ρωγμή σάπιο", "cp1253"),
    ("fındık kayısı şeftali", "cp1254"),
    ("תקין סדוק רקוב", "cp1255"),
    ("سليم متشقق فاسد", "cp1256"),
    ("sveikas įtrūkęs supuvęs", "cp1257"),
    ("tô\u0301t nư\u0301t thô\u0301i", "cp1258"),
    ("ปกติ แตก เน่า", "cp874"),
    ("正常 割れ 腐敗 カビ", "cp932"),
    ("正常 裂纹 黑斑 破损", "gbk"),
    ("정상 균열 부패", "cp949"),
    ("正常 裂紋 黑斑 破損", "big5"),
]


def table(names, rows):
    lines = [f"{name}/{row}.jpg;{name}\r\n" for row in range(rows) for name in names.split()]
    return "path;label\r\n" + "".join(lines)


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize(("names", "encoding"), CLASSES)
def test_a_table_in_a_code_page_reads_as_typed_and_the_guess_is_named(
    tmp_path, names, encoding, rows
):
    content = table(names, rows).encode(encoding)
    (tmp_path / "a.csv").write_bytes(content)
    text, guess = decode_file(tmp_path / "a.csv")
    assert text == table(names, rows)
    assert content.decode(guess) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("names", ["sound", "fêlé", "åäö", "熟", "裂纹", "黑斑果", "трещина"])
def test_unicode_needs_no_guess(tmp_path, names, encoding):
    (tmp_path / "a.csv").write_bytes(table(names, 1).encode(encoding))
    assert decode_file(tmp_path / "a.csv") == (table(names, 1), "")


def test_valid_utf_8_is_never_misread(tmp_path):
    rng = random.Random(0)
    for length in [0, *range(1, 6)] * 50:
        text = "".join(
            chr(rng.randrange(1, rng.choice([128, 2048, 0xD800]))) for _ in range(length)
        )
        (tmp_path / "a.txt").write_bytes(text.encode())
        assert decode_file(tmp_path / "a.txt") == (text, "")


def test_one_word_at_the_end_of_a_long_label_file_decides(tmp_path):
    labels = {"annotations": [{"id": n} for n in range(30_000)], "categories": ["трещина"]}
    (tmp_path / "a.json").write_bytes(json.dumps(labels, ensure_ascii=False).encode("cp1251"))
    assert json.loads(read_text(tmp_path / "a.json")) == labels


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfg\xe2t\xe9",
        "sound".encode("utf-16")[:-1],
        bytes(64),
        bytes(range(255, -1, -1)),
    ],
    ids=["not what its BOM says", "cut UTF-16", "zeros", "binary"],
)
def test_what_is_not_text_is_named(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.csv: .* Save it as UTF-8"):
        read_text(tmp_path / "a.csv")
