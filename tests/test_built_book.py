import re
from collections import Counter
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup

from fruitlib.files import SOURCES, cache_folder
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
