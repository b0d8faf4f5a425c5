"""Reading users' tables and label files, in the encoding that they were saved in."""

import json
from pathlib import Path
from typing import Any

# What editors and spreadsheets write. Left to choose among all, the decoder misreads short files.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030"]


def decode_file(path: Path) -> tuple[str, str]:
    """The text of a user's file, and the name of its encoding if that had to be guessed, or ""."""
    from chardet import detect

    content = path.read_bytes()
    found = detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)["encoding"]
    encoding = found or "utf-8"
    return content.decode(encoding, "replace"), "" if encoding.startswith("utf") else encoding


def read_text(path: Path) -> str:
    """The text of a user's file, in whichever encoding it was saved."""
    return decode_file(path)[0]


def read_users_json(path: Path) -> Any:
    """The content of a JSON file that a labelling tool saved, in whichever encoding."""
    return json.loads(read_text(path))
