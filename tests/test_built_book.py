from pathlib import Path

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
