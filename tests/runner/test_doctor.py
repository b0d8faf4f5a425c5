from fruitlib.runner import doctor
from fruitlib.runner.cli import main


def test_names_what_fails_and_what_is_still_to_fetch(tmp_path, monkeypatch, capsys):
    def _notebooks():
        raise ImportError("no kernel")

    monkeypatch.setattr(doctor, "_notebooks", _notebooks)
    monkeypatch.setenv("FRUITLIB_CACHE", str(tmp_path))
    assert main(["doctor"]) == 1
    said = capsys.readouterr()
    assert "notebooks: FAILED, ImportError: no kernel" in said.out
    assert "hazelnut chestnut plum blueberry maize`" in said.out
    assert said.err.endswith("see notebooks.\n")
