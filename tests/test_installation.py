"""The declared dependencies, their pins, and what the installed libraries may not send."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = [line for extra in PROJECT["optional-dependencies"].values() for line in extra]
LINES = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
PINS = [Requirement(line) for line in LINES if not line.startswith("#")]
SYSTEMS = [("linux", "posix", "x86_64"), ("darwin", "posix", "arm64"), ("win32", "nt", "AMD64")]

# Stops each library at the moment of its import, so that it cannot send anything if this fails.
WATCHED_IMPORT = """
import os, sys

def watch(event, arguments):
    if event == "import" and arguments[0] == "{library}":
        print(os.environ.get("{variable}"), flush=True)
        os._exit(0)

sys.addaudithook(watch)
{code}
"""


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_dependency_has_one_fitting_pin_on_each_system(system):
    machine = dict(zip(["sys_platform", "os_name", "platform_machine"], system, strict=True))

    def applying(requirements):
        return [r for r in requirements if not r.marker or r.marker.evaluate(machine)]

    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in applying(PINS)}
    assert len(versions) == len(applying(PINS))
    assert "tensorflow-cpu" not in versions
    for needed in applying(map(Requirement, PROJECT["dependencies"] + EXTRAS)):
        assert versions[canonicalize_name(needed.name)] in needed.specifier


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
@pytest.mark.parametrize("minor", [13, 14, 15])
def test_make_refuses_in_one_line_the_pythons_that_pip_refuses(tmp_path, minor):
    python = tmp_path / "python"  # claims another version, and stops at `-m venv`
    python.write_text(
        f"#!{sys.executable}\nimport sys\nsys.version_info = (3, {minor}, 0)\n"
        "exec(sys.argv[2]) if sys.argv[1] == '-c' else sys.exit('accepted')\n"
    )
    python.chmod(0o755)
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy(ROOT / name, tmp_path)
    command = ["make", "doctor", f"PYTHON={python}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    supported = f"3.{minor}" in SpecifierSet(PROJECT["requires-python"])
    refusal = f"fruitlib needs Python 3.14, not 3.{minor}. Name it: make PYTHON=PATH"
    assert ("accepted" if supported else refusal) in done.stderr.splitlines()


@pytest.mark.parametrize(
    ("library", "variable", "code"),
    [
        ("onnxruntime", "ORT_DISABLE_TELEMETRY", "import fruitlib.model as m; m.open_onnx(None)"),
        (
            "huggingface_hub",
            "HF_HUB_DISABLE_TELEMETRY",
            "from fruitlib.commands.cli import main; main(['fetch', 'resnet50'])",
        ),
    ],
)
def test_telemetry_is_off_before_a_library_loads(monkeypatch, library, variable, code):
    monkeypatch.delenv(variable)
    program = WATCHED_IMPORT.format(library=library, variable=variable, code=code)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "1\n", done.stderr


def test_onnx_runtime_keeps_no_identifier_or_events_in_the_home_folder(tmp_path):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_"))}
    program = (
        "import fruitlib, os; assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'; "
        "import onnxruntime as ort, onnxruntime.datasets as examples; "
        "ort.InferenceSession(examples.get_example('sigmoid.onnx'))"
    )
    subprocess.run(
        [sys.executable, "-c", program], env=inherited | {"HOME": str(tmp_path)}, check=True
    )
    assert not list(tmp_path.iterdir())
