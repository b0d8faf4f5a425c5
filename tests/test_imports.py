"""The one-way flow of imports, and that importing leaves other libraries as they were."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import fruitbook
import fruitlib
from fruitlib.studies import STUDIES

# Data may import only these. Anything new in fruitlib is above it, until it is named here.
BELOW_DATA = {"data", "errors", "files", "imaging", "parallel", "studies", "versions"}
REGISTRY = {"fruitlib/studies.py", "fruitlib/__init__.pyi"}
DATA_SETS = "fruitlib/data/public.py"  # one is named after its fruit, as a study is

WATCHED_IMPORTS = """
import importlib, pkgutil, sys, warnings

import numpy, sklearn
from matplotlib import rcParams
from PIL import Image, ImageFile

def settings():
    return {
        "Pillow's limit": Image.MAX_IMAGE_PIXELS,
        "Pillow's truncated files": ImageFile.LOAD_TRUNCATED_IMAGES,
        "rcParams": {name: rcParams[name] for name in rcParams if name != "backend"},
        "NumPy's errors": numpy.geterr(),
        "NumPy's printing": numpy.get_printoptions(),
        "scikit-learn's configuration": sklearn.get_config(),
    }

def watched(change):
    # Other libraries add filters as they load, so only the package's own calls count.
    def call(*arguments, **options):
        caller = sys._getframe(1).f_globals["__name__"]
        if caller.partition(".")[0] == sys.argv[1]:
            print("warnings filters")
        return change(*arguments, **options)
    return call

before = settings()
for name in ("filterwarnings", "simplefilter", "resetwarnings"):
    setattr(warnings, name, watched(getattr(warnings, name)))
package = importlib.import_module(sys.argv[1])
for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
for name, value in settings().items():
    if value != before[name]:
        print(name)
"""


def imported(tree, file):
    """The full name of everything that a module imports, as a list of its parts."""
    package = ".".join(Path(file).parent.parts)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}".split(".") for alias in node.names)


def words(tree):
    """The words of a module's names and keys. A docstring or a message may recommend a study."""
    fields = [value for node in ast.walk(tree) for _, value in ast.iter_fields(node)]
    texts = [value for value in fields if isinstance(value, str) and " " not in value]
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", " ".join(texts))}


def breaches(file, source):
    """How a module, given by a path such as fruitlib/data/text.py, goes against the flow."""
    tree = ast.parse(source)
    package, area, *below = Path(file).with_suffix("").parts
    imports = [parts for parts in imported(tree, file) if parts[0] in ("fruitlib", "fruitbook")]
    found = set()

    for target, *inside in imports:
        if package == "fruitlib" and target == "fruitbook" and Path(file).name != "cli.py":
            found.add("imports fruitbook")
        if area == "data" and target == "fruitlib" and not BELOW_DATA & {*inside[:1]}:
            found.add(f"data imports {'.'.join([target, *inside[:1]])}")

    if file in REGISTRY or (package, area) == ("fruitbook", "labs"):  # labs teach the studies
        return found
    own = below[0] if area == "simulate" else area
    named = {part for parts in imports for part in parts}
    if file != DATA_SETS:
        named |= words(tree)
    return found | {f"names {study}" for study in named & set(STUDIES) - {own}}


def modules(package):
    folder = Path(package.__file__).parent
    files = [*folder.rglob("*.py"), *folder.rglob("*.pyi")]
    return {file.relative_to(folder.parent).as_posix(): file for file in files}


def changed_settings(package, folder):
    command = [sys.executable, "-c", WATCHED_IMPORTS, package]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("package", [fruitlib, fruitbook], ids=lambda package: package.__name__)
def test_imports_flow_one_way(package):
    found = {name: breaches(name, file.read_bytes()) for name, file in modules(package).items()}
    assert len(found) > 10
    assert {name: faults for name, faults in found.items() if faults} == {}


@pytest.mark.parametrize(
    ("file", "source", "expected"),
    [
        ("fruitlib/data/a.py", "from fruitlib.report import say", {"data imports fruitlib.report"}),
        ("fruitlib/data/a.py", "def f():\n from .. import model", {"data imports fruitlib.model"}),
        ("fruitlib/data/a.py", "import fruitlib", {"data imports fruitlib"}),
        ("fruitlib/data/a.py", "from . import text\nfrom ..errors import InputError", set()),
        ("fruitlib/pear/a.py", "import fruitlib.walnut.shell", {"names walnut"}),
        ("fruitlib/pear/a.py", "from ..simulate import cherry, pear", {"names cherry"}),
        ("fruitlib/simulate/pear.py", "from fruitlib.pear import fruit", set()),
        ("fruitlib/simulate/kit.py", "from fruitlib.pear import fruit", {"names pear"}),
        ("fruitlib/report/a.py", "special = study == 'blueberry'", {"names blueberry"}),
        (
            "fruitlib/report/a.py",
            "class PearSheet: walnut_size = 1",
            {"names pear", "names walnut"},
        ),
        ("fruitlib/report/a.py", '"""Such as a pear."""\nappear = 1', set()),
        ("fruitlib/report/a.py", "from fruitbook import quote", {"imports fruitbook"}),
        ("fruitlib/commands/cli.py", "from fruitbook.commands import book", set()),
        ("fruitbook/evidence.py", "from .blueberry import evidence", {"names blueberry"}),
    ],
)
def test_each_kind_of_breach_is_found(file, source, expected):
    assert breaches(file, source) == expected


def test_importing_changes_no_other_librarys_settings(tmp_path):
    assert changed_settings("fruitlib", tmp_path) == []


def test_a_changed_setting_is_found(tmp_path):
    (tmp_path / "careless").mkdir()
    (tmp_path / "careless/__init__.py").touch()
    (tmp_path / "careless/deep.py").write_text(
        "import warnings, matplotlib, PIL.Image\n"
        "warnings.simplefilter('ignore')\n"
        "PIL.Image.MAX_IMAGE_PIXELS = None\n"
        "matplotlib.rcParams['font.size'] = 3\n"
    )
    found = changed_settings("careless", tmp_path)
    assert found == ["warnings filters", "Pillow's limit", "rcParams"]
