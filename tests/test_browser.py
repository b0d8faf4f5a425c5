"""The built book in a headless browser that has no network."""

import shutil
from collections import defaultdict
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright

from fruitlib.files import SOURCES

HTML = SOURCES / "_build" / "html"
NAMES = [path.relative_to(HTML).as_posix() for path in sorted(HTML.rglob("*.html"))]
PAGES = [name for name in NAMES if not name.startswith("_")]
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
PHONE = {"width": 360, "height": 740}
SURVEY = """async () => {
  document.querySelectorAll('article details').forEach(folded => folded.open = true);
  for (const frame of [1, 2, 3]) await new Promise(requestAnimationFrame);
  const all = selector => [...document.querySelectorAll(selector)];
  const article = document.querySelector('article') ?? document.body;
  const tooWide = element => element.scrollWidth > element.clientWidth + 1;
  return {
    links: all('a[href]').map(link => link.href),
    'missing image': all('img').filter(image => !image.naturalWidth).map(image => image.alt),
    'unset formula': all('.math')
      .filter(f => !f.querySelector('svg')?.getBBox().height)
      .map(f => f.textContent),
    'blown-up formula': all('.math svg')
      .filter(svg => svg.height.baseVal.value > 300)
      .map(svg => svg.parentNode.textContent),
    'wide table': all('table').filter(t => t.getBoundingClientRect().right > innerWidth)
      .map(table => table.textContent.slice(0, 80)),
    'fixed figure': all('article img:not(a img)').filter(i => !i.onclick).map(image => image.alt),
    'sideways scrolling': [document.documentElement, article].filter(tooWide).map(e => e.tagName),
  };
}"""

pytestmark = [
    pytest.mark.skipif(not BROWSER, reason="neither Chromium nor Chrome is on PATH"),
    pytest.mark.skipif(not PAGES, reason="run `make book` first"),
]


@pytest.fixture(scope="module")
def phone():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        context = browser.new_context(viewport=PHONE, offline=True)
        context.set_default_timeout(20_000)
        yield context.new_page()
        browser.close()


@cache
def anchors(path):
    soup = BeautifulSoup(path.read_bytes(), "html.parser")
    return {element["id"] for element in soup.select("[id]")}


def leads_nowhere(link):
    url = urlsplit(link)
    if url.scheme != "file":
        return False
    path = Path(url2pathname(url.path))
    return not path.is_file() or bool(url.fragment and unquote(url.fragment) not in anchors(path))


def faults(page, path):
    """Open a page, and say what is wrong with it."""
    found = defaultdict(list)
    listeners = {
        "console": lambda said: said.type == "error" and found["console error"].append(said.text),
        "pageerror": lambda error: found["script error"].append(error.message),
        "requestfailed": lambda request: found["failed request"].append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    try:
        page.goto(path.as_uri())
        found.update(page.evaluate(SURVEY))
    finally:
        for event, listener in listeners.items():
            page.remove_listener(event, listener)
    found["broken link"] = sorted(filter(leads_nowhere, set(found.pop("links"))))
    return {kind: cases for kind, cases in found.items() if cases}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_on_a_phone(phone, name):
    assert faults(phone, HTML / name) == {}


def test_each_kind_of_fault_is_seen(phone, tmp_path):
    (tmp_path / "bad.html").write_text(
        '<!doctype html><article><table width="400"><td>a</table>'
        '<p id="here" style="width: 400px"><a href="#here">a</a>'
        '<a href="#gone">b</a><a href="gone.html">c</a>'
        '<img src="gone.png"><span class="math">\\(x\\)</span>'
        '<p class="math"><svg height="2000"></svg></p>'
        "<script>gone()</script>"
    )
    found = faults(phone, tmp_path / "bad.html")
    assert [link.rpartition("/")[2] for link in found.pop("broken link")] == [
        "bad.html#gone", "gone.html",
    ]  # fmt: skip
    assert set(found) == {
        "console error", "script error", "failed request", "missing image", "unset formula",
        "blown-up formula", "sideways scrolling", "wide table", "fixed figure",
    }  # fmt: skip


def visit(page, name):
    if name not in PAGES:
        pytest.skip(f"this build has no {name}")
    page.goto((HTML / name).as_uri())


def test_a_fraction_is_drawn_on_two_lines_and_can_be_read_aloud(phone):
    visit(phone, "pear/02_correction.html")
    line, fraction = phone.locator("div.math").all()[:2]
    heights = [formula.locator("svg").bounding_box()["height"] for formula in (line, fraction)]
    assert heights[1] > 1.5 * heights[0]
    assert fraction.locator("math mfrac").count() == 1


@pytest.mark.parametrize("picture", [".cell_output > img", ".slider img:visible"])
def test_a_figure_opens_at_full_size_and_closes(phone, picture):
    visit(phone, "walnut/03_thresholds.html")
    phone.locator(picture).first.click()
    enlarged = phone.locator("dialog.enlarged img")
    assert enlarged.bounding_box()["width"] == enlarged.evaluate("image => image.naturalWidth") > 0
    phone.get_by_role("button", name="Close").click()
    expect(enlarged).to_have_count(0)


def test_the_menu_opens_on_a_phone(phone):
    visit(phone, "index.html")
    phone.locator(".primary-toggle:visible").click()
    expect(phone.locator(".bd-docs-nav a").first).to_be_in_viewport()


def test_search_finds_otsu(phone):
    visit(phone, "walnut/03_thresholds.html")
    phone.keyboard.press("Control+k")
    phone.keyboard.type("Otsu\n")
    expect(phone.locator("#search-results a", has_text="Two thresholds").first).to_be_visible()


@pytest.mark.parametrize("name", ["walnut/03_thresholds", "blueberry/03_gain", "pear/01_cubes"])
def test_every_step_of_a_slider_changes_its_picture_from_the_keyboard(phone, name):
    visit(phone, f"{name}.html")
    sliders = phone.locator(".slider").all()
    assert sliders
    for slider in sliders:
        knob, picture, seen = slider.get_by_role("slider"), slider.locator("img:visible"), set()
        keys = ["Home", *["ArrowRight"] * int(knob.get_attribute("max"))]
        for key in keys:
            knob.press(key)
            seen.add(picture.get_attribute("src"))
            label, value = knob.locator("xpath=../span").all_inner_texts()
            assert f"{label}: {value}" in picture.get_attribute("alt")
        assert len(seen) == len(keys)
