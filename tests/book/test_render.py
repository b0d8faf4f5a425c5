"""Rendering, on a book of empty notebooks that are named as the real ones are."""

import shutil
from dataclasses import replace

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from fruitbook import records
from fruitbook.commands import render
from fruitbook.commands.downloads import plain
from fruitbook.commands.pages import Page
from fruitlib.errors import BuildError, InputError
from fruitlib.files import SOURCES

TOC = "{format: jb-book, root: index, parts: [{chapters: [{glob: walnut/*}, {glob: labs/*}]}]}"
DEFAULTS = 'data = "simulated-walnut"\nresults = ""'
KERNEL = {
    "kernelspec": {"name": "python3", "display_name": "Python", "language": "python"},
    "language_info": {"name": "python"},
}


def executed(text="# A page"):
    tags = {"parameters": DEFAULTS, "real-only": "photos"}
    cells = [new_code_cell(code, metadata={"tags": [tag]}) for tag, code in tags.items()]
    return new_notebook(cells=[new_markdown_cell(text), *cells], metadata=KERNEL)


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Renders the small book with some prose on each page, and returns the folder of HTML."""
    for folder in ("book", "package"):
        (tmp_path / folder).mkdir()
    (tmp_path / "book/_toc.yml").write_text(TOC)
    (tmp_path / "book/references.bib").touch()
    shutil.copy(SOURCES / "_config.yml", tmp_path)
    monkeypatch.setattr(records, "RECORDED", tmp_path / "recorded")
    monkeypatch.setattr(render, "SOURCES", tmp_path)
    monkeypatch.setattr(render, "NOTEBOOKS", tmp_path)
    monkeypatch.setattr(render, "PACKAGE", tmp_path / "package")
    monkeypatch.delenv("FRUITLIB_REPOSITORY", raising=False)
    monkeypatch.setattr(render.labs, "scripts", lambda: [tmp_path / "01_lab.py"])
    lab = executed()
    monkeypatch.setattr(render.labs, "student_copy", lambda _: lab)
    pages = []
    for name in ("across/index.py", "walnut/experiment.py"):
        (script := tmp_path / name).parent.mkdir()
        script.write_text(f'# %% tags=["parameters"]\n{DEFAULTS}\n')
        pages.append(Page.of(script, {}))
    pages.append(replace(pages[-1], name="experiment_hazelnut", values={"data": "hazelnut"}))

    def run(prose=""):
        for page in pages:
            page.executed(tmp_path).parent.mkdir(parents=True, exist_ok=True)
            nbformat.write(executed(f"# A page\n{prose}"), page.executed(tmp_path))
        render.render(pages, "quick", tmp_path, tmp_path / "html", {})
        return tmp_path / "html"

    return run


def read(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def outside(path):
    return [link["href"] for link in read(path).select(".article-header-buttons a[href^=http]")]


def test_buttons_open_the_notebook_behind_a_page_but_never_a_solution(build, monkeypatch):
    monkeypatch.setenv("FRUITLIB_REPOSITORY", "https://github.com/OWNER/NAME.git")
    monkeypatch.setenv("FRUITLIB_REVISION", "v1")
    html, home = build(), "https://github.com/OWNER/NAME"
    behind = {"index": "across/index", "walnut/experiment_hazelnut": "walnut/experiment"}
    for page, notebook in behind.items():
        assert outside(html / f"{page}.html") == [
            f"https://mybinder.org/v2/gh/OWNER/NAME/v1?urlpath=lab/tree/notebooks/{notebook}.ipynb",
            f"https://colab.research.google.com/github/OWNER/NAME/blob/v1/notebooks/{notebook}.ipynb",
            home,
        ]
    note = read(html / "walnut/experiment_hazelnut.html").select_one("article details").text
    assert f"%pip install git+{home}@v1" in note
    assert 'data = "hazelnut"' in note
    assert outside(html / "labs/01_lab.html") == [home]


def test_no_address_gives_no_buttons_and_a_new_docstring_renders_again(build, tmp_path, capsys):
    assert outside(build() / "index.html") == []
    build()
    assert capsys.readouterr().out.count("Rendering") == 1
    (tmp_path / "package/module.py").write_text('"""New."""')
    build()
    assert "Rendering" in capsys.readouterr().out


def test_refuses_an_address_that_colab_cannot_open(build, monkeypatch):
    monkeypatch.setenv("FRUITLIB_REPOSITORY", "OWNER/NAME")
    with pytest.raises(InputError, match="not OWNER/NAME"):
        build()


def test_a_download_says_what_the_page_says():
    prose = (
        "(here)=\n{cite:t}`otsu1979threshold` scores {glue:text}`score` {cite:p}`liu2015walnut`, "
        "as {term}`mAP50` and {ref}`our\nreadings <walnut-readings>` say."
    )
    assert plain(prose, {"score": "0.9"}) == (
        "Otsu (1979) scores 0.9 (Liu et al., 2015), as mAP50 and our\nreadings say."
    )


def test_unknown_latex_stops_the_build(build):
    with pytest.raises(BuildError, match=r"Unknown LaTeX in \\sigmma"):
        build(r"$\sigmma$")


@pytest.mark.parametrize(("budget", "rest"), [("quick", []), ("full", ["photos"])])
def test_a_download_has_its_pages_values_but_no_path_into_the_build(tmp_path, budget, rest):
    values = {"data": str(tmp_path / "plum"), "budget": budget, "results": "results/walnut.json"}
    notebook = render.publishable(executed(), Page(tmp_path, "page", values))
    assert [cell.source for cell in notebook.cells[1:]] == ['data = "plum"\nresults = ""', *rest]
