"""Reading users' tables and label files, in the encoding that they were saved in."""

import json
import re
from pathlib import Path

from fruitlib.errors import InputError

# What Windows programs save text in. Among all encodings, a short file fits too many.
CODE_PAGES = [*(f"cp{n}" for n in range(1250, 1259)), "cp874", "cp932", "gb18030", "cp949", "big5"]
# A few accented words fit several code pages about as well, and this one is the most common.
PRIORS = {"cp1252": 2}
# A word with a byte beyond ASCII. In Asian code pages, any byte from "@" on may end a character.
FOREIGN_WORD = re.compile(rb"(?<![@-\xff])[@-\x7f]*+[\x80-\xff][@-\xff]*")


def decode_file(path: Path) -> tuple[str, str]:
    """The text of a user's file, and the name of its encoding if that had to be guessed, or ""."""
    content = path.read_bytes()
    encoding = json.detect_encoding(content)  # which UTF, by the BOM or the zero bytes of any text
    text, guess = _strictly(content, encoding), ""
    if text is None and encoding == "utf-8":
        guess = _guess_code_page(content)
        text = _strictly(content, guess)
    if text is None or "\0" in text:
        raise InputError(f"{path}: damaged, or not text in a known encoding. Save it as UTF-8.")
    return text, guess


def _strictly(content: bytes, encoding: str) -> str | None:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        return None


def _guess_code_page(content: bytes) -> str:
    from chardet import detect_all

    # A table's paths and numbers, and a label file's keys, would drown the few words that tell.
    words = b" ".join(dict.fromkeys(FOREIGN_WORD.findall(content))) + b" "
    guesses = detect_all(
        words, ignore_threshold=True, include_encodings=CODE_PAGES, compat_names=False
    )
    confidences = {guess["encoding"] or "ascii": guess["confidence"] for guess in guesses}
    return max(confidences, key=lambda name: confidences[name] * PRIORS.get(name, 1))


def read_text(path: Path) -> str:
    """The text of a user's file, in whichever encoding it was saved."""
    return decode_file(path)[0]
