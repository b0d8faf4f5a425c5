import io
import json
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fruitlib import InputError
from fruitlib.commands.cli import main
from fruitlib.imaging import jpeg
from fruitlib.outputs import Output, claim_file, claim_folder, write_drawing, write_new

OLD = {"index": "old", "a/page": "old", "a/obsolete": "old"}
NEW = {"index": "new", "a/page": "new", "b/added": "new"}


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def publish(root, files):
    shutil.rmtree(root / "draft", ignore_errors=True)
    Output(root / "out", ["index"]).publish(lay_out(root / "draft", files))


@pytest.mark.parametrize("hashes", [True, False])
def test_a_stop_at_any_step_never_passes_for_whole_and_is_finished(tmp_path, hashes):
    old = OLD if hashes else {"index": "old", "a/page": "old"}
    for stop in count():
        root, steps = tmp_path / str(stop), count()
        publish(root, old) if hashes else lay_out(root / "out", old)
        mine = {"a/mine": "mine"}
        lay_out(root / "out", mine)

        def stopping(step, steps=steps, stop=stop):
            def attempt(*arguments, **options):
                if next(steps) >= stop:  # as after a kill, no clean-up works either
                    raise KeyboardInterrupt
                return step(*arguments, **options)

            return attempt

        with pytest.MonkeyPatch.context() as patch:
            for name in ("replace", "rename", "unlink"):
                patch.setattr(Path, name, stopping(getattr(Path, name)))
            try:
                publish(root, NEW)
                break
            except KeyboardInterrupt:
                pass
        found = contents(root / "out")
        assert "index" not in found or found in (old | mine, NEW | mine)
        publish(root, NEW)
        assert contents(root / "out") == NEW | mine
        kept = [file.read_text() for file in root.glob(".out*.earlier/**/*") if file.is_file()]
        assert kept == ([] if hashes else ["old", "old"])
    assert stop > 8


@pytest.mark.parametrize("seed", range(20))
def test_nothing_that_a_user_wrote_is_lost_or_moved(tmp_path, seed):
    rng, names, mine = np.random.default_rng(seed), ["a/page", "b/c", "b/d", "e/f/g"], {}
    publish(tmp_path, OLD)
    for turn in range(8):
        name = str(rng.choice(names))
        if rng.random() < 0.3:
            mine[name] = f"mine {turn}"
            lay_out(tmp_path / "out", mine)
            continue
        new = {"index": f"new {turn}", name: f"new {turn}"}
        try:
            publish(tmp_path, new)
            place = tmp_path / "out"
        except InputError as refusal:
            assert mine
            place = Path(str(refusal).partition("new result is at ")[2])
        assert new.items() <= contents(place).items()
        assert mine.items() <= contents(tmp_path / "out").items()


def test_a_link_or_a_foreign_record_never_leads_out_of_the_folder(tmp_path):
    publish(tmp_path, OLD)
    elsewhere = (tmp_path / "out/a").rename(tmp_path / "deployed")
    (tmp_path / "out/a").symlink_to(elsewhere)
    with pytest.raises(InputError, match="linked to another place"):
        publish(tmp_path, NEW)

    (tmp_path / "out/a").unlink()
    record = tmp_path / ".out.fruitlib"
    hashes = json.loads(record.read_text())
    for name in ("../deployed/page", str(elsewhere / "page")):
        record.write_text(json.dumps(hashes | {name: hashes["a/page"]}))
        with pytest.raises(InputError, match="linked to another place"):
            publish(tmp_path, NEW)
    assert contents(elsewhere) == {"page": "old", "obsolete": "old"}


def test_a_file_that_is_changed_meanwhile_stays_and_so_does_the_new_one(tmp_path):
    with claim_file(tmp_path / "a.csv") as output:
        (tmp_path / "a.csv").write_text("mine")
        with pytest.raises(InputError, match=r"new result is at .*a \(2\).csv"):
            output.write(b"new")
    assert contents(tmp_path) == {"a.csv": "mine", "a (2).csv": "new"}


def test_an_empty_file_is_filled_and_a_link_to_it_stays(tmp_path):
    (tmp_path / "a").touch()
    (tmp_path / "latest").symlink_to("a")
    with claim_file(tmp_path / "latest") as output:
        output.write(b"new")
    assert ((tmp_path / "latest").is_symlink(), (tmp_path / "a").read_text()) == (True, "new")


def test_a_new_file_leaves_nothing_beside_it_and_replaces_nothing(tmp_path):
    write_new(tmp_path / "a", b"first")
    with pytest.raises(InputError, match="never replaced"):
        write_new(tmp_path / "a", b"second")
    assert contents(tmp_path) == {"a": "first"}


def test_a_lock_holds_against_another_process_and_ends_with_it(tmp_path):
    code = (
        "import sys, pathlib, fruitlib.outputs\n"
        "with fruitlib.outputs.claim_folder(pathlib.Path(sys.argv[1]), 'run'): input('!')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], **pipes) as process:
        assert process.stdout.read(1) == b"!"
        with pytest.raises(InputError, match="Another command"), claim_folder(tmp_path, "run"):
            pass
        process.kill()
    with claim_folder(tmp_path, "run") as work:
        assert work.is_dir()


def test_a_drawing_is_a_plain_jpeg_that_is_replaced_until_someone_changes_it(tmp_path):
    dark, light = (jpeg(np.full((9, 9, 3), level, np.uint8)) for level in (50, 200))
    for content in (dark, light):
        write_drawing(tmp_path / "a.jpg", content, "nut")
    [drawing] = tmp_path.iterdir()
    content = drawing.read_bytes()
    assert np.asarray(Image.open(io.BytesIO(content))).mean() == 200

    drawing.write_bytes(changed := content.replace(b"JFIF", b"jfif"))
    write_drawing(drawing, dark, "nut")
    assert drawing.read_bytes() == changed
    assert (tmp_path / "a (2).jpg").exists()


def test_a_contact_sheet_with_the_users_notes_stays(tmp_path, nut, save):
    for seed in range(6):
        save(tmp_path / f"in/{seed % 2}/{seed}.jpg", nut(seed, height=120).image)
    words = ["check", str(tmp_path / "in"), "--out", str(sheet := tmp_path / "a.html")]
    assert main(words) == main(words) == 0
    sheet.write_bytes(noted := sheet.read_bytes() + b"<p>Ask about nut 3.</p>")
    assert (main(words), sheet.read_bytes()) == (1, noted)
