"""The versions that belong in the key of any cached result."""

import platform
from functools import cache
from importlib.metadata import distributions

from fruitlib.files import PACKAGE, digest

# The libraries whose version can change a result.
NUMERICAL = (
    "numpy", "scipy", "pandas", "scikit-learn", "scikit-image", "matplotlib", "faster-coco-eval",
    "pillow", "pillow-heif", "tifffile", "imagecodecs", "spectral", "chardet", "openpyxl",
    "opencv-python", "opencv-python-headless",
    "opencv-contrib-python", "opencv-contrib-python-headless",
    "tensorflow", "tensorflow-cpu", "tensorflow-metal", "keras",
    "onnx", "onnxruntime", "onnxruntime-gpu", "skl2onnx", "tf2onnx",
)  # fmt: skip


def library_versions() -> dict[str, list[str]]:
    """The version of Python, and of each library that computes; none for one that is absent."""
    versions = {name: [found.version for found in distributions(name=name)] for name in NUMERICAL}
    return versions | {"python": [*platform.python_version_tuple()[:2]]}


@cache
def code_version() -> str:
    """A hash of those versions and of fruitlib's own source."""
    return digest(library_versions(), PACKAGE.rglob("*.py"))
