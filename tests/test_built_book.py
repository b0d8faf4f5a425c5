import re
from collections import Counter
from functools import cache
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

from fruitbook import recorded
from fruitlib.files import SOURCES, cache_folder, read_json
from fruitlib.studies import STUDIES

PAGES = sorted(page for study in STUDIES for page in SOURCES.glob(f"_build/html/{study}/*.html"))
NOT_BUILT = pytest.param(None, marks=pytest.mark.skip(reason="run `make book` first"))


@pytest.mark.parametrize("page", PAGES or [NOT_BUILT], ids=lambda page: page and page.stem)
def test_a_page_names_its_data_and_shows_its_figures(page):
    article = BeautifulSoup(page.read_bytes(), "html.parser").select_one("article.bd-article")
    assert article.select(".banner")
    assert article.select("img")
    for image in article.select("img"):
        assert " " in image["alt"]
        assert image["src"].startswith("data:") or (page.parent / image["src"]).is_file()
    for noise in (f"{SOURCES}/", f"{Path.home()}/", str(cache_folder()), "Warning:", "{glue"):
        assert noise not in article.text


@pytest.mark.skipif(not PAGES, reason="run `make book` first")
def test_no_two_pages_share_a_title():
    pages = [page for page in SOURCES.glob("_build/html/**/*.html") if "_static" not in page.parts]
    titles = Counter(re.search("<title>(.*)</title>", p.read_text("utf-8"))[1] for p in pages)
    assert [title for title, count in titles.items() if count > 1] == []


@pytest.mark.skipif(not PAGES, reason="run `make book` first")
def test_a_downloaded_notebook_has_no_markup_that_jupyterlab_shows_raw():
    for file in SOURCES.glob("_build/html/_sources/**/*.ipynb"):
        cells = nbformat.read(file, 4).cells
        prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
        assert re.findall(r"(?m)\{[a-z:]+\}`.*|^:::.*|^\(.*\)=$", prose) == [], file.name


def article(path):
    return BeautifulSoup(path.read_bytes(), "html.parser").select_one("article.bd-article")


@pytest.mark.skipif(not PAGES, reason="run `make book` first")
@pytest.mark.parametrize(("name", "least"), [("index.html", 19), ("across/scoreboard.html", 50)])
def test_each_number_links_to_a_section_that_shows_it(name, least):
    page = SOURCES / "_build/html" / name
    links = [a for a in article(page).select("a[href]") if re.match(r"[+−]?\d", a.text)]
    links = [link for link in links if "references.html" not in link["href"]]  # a citation's year
    assert len(links) >= least
    read = cache(article)
    for link in links:
        file, _, anchor = link["href"].partition("#")
        target = read(page.parent / file).find(id=anchor)
        section = target if target.name != "span" else target.parent
        assert link.text in section.text, link


@pytest.mark.skipif(not PAGES, reason="run `make book` first")
def test_every_score_in_the_first_pages_prose_is_such_a_link():
    values = article(SOURCES / "_build/html/index.html").select("span.pasted-text")
    assert [
        value.text for value in values if "." in value.text and not value.find_parent("a")
    ] == []


@pytest.mark.parametrize("study", STUDIES)
def test_the_quick_experiment_concludes_only_from_the_record(study):
    page = SOURCES / f"_build/html/{study}/experiment.html"
    if not page.exists() or "the quick edition" not in page.read_text("utf-8"):
        pytest.skip("run `make book` first")
    text, own = article(page).text, read_json(SOURCES / f"_build/quick/results/{study}.json")
    runs = [f"experiment_{name}" for name in STUDIES[study].stand_ins] or ["experiment"]
    assert own["pages"]["experiment"]["summary"] not in text
    assert all(recorded(study)["pages"][run]["summary"] in text for run in runs)
