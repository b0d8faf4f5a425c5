import pytest

from fruitbook.commands import doctor
from fruitlib.commands.cli import main
from fruitlib.errors import BuildError


def test_names_what_fails_and_what_is_still_to_fetch(tmp_path, monkeypatch, capsys):
    def _notebooks():
        raise ImportError("no kernel")

    monkeypatch.setattr(doctor, "_notebooks", _notebooks)
    monkeypatch.setenv("FRUITLIB_CACHE", str(tmp_path))
    assert main(["doctor"]) == 1
    said = capsys.readouterr()
    assert "notebooks: FAILED, ImportError: no kernel" in said.out
    assert "hazelnut chestnut plum blueberry orchard-pear maize`" in said.out
    assert said.err.endswith("see notebooks.\n")


def test_two_builds_of_tensorflow_in_one_environment_are_named(tmp_path, monkeypatch):
    for name in ("tensorflow", "tensorflow_cpu"):
        (folder := tmp_path / f"{name}-2.0.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 2.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(BuildError, match="pip uninstall tensorflow tensorflow-cpu"):
        doctor._tensorflow()
