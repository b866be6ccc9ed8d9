"""`ensembra show --html`, in Chromium."""

from pathlib import Path

import pytest

from tests.scribe import sample
from tests.scribe.browser import Browser
from tests.support.projects import cli_json, git

OVERFLOWING = """[document.documentElement, ...document.querySelectorAll('section, .scroll, .line')]
    .filter(e => e.scrollWidth > e.clientWidth + 1).length"""
# The least contrast between any text and what is behind it, as WCAG defines it.
CONTRAST = """(() => {
  const light = css => css.match(/[\\d.]+/g).slice(0, 3).map(v => v / 255)
    .map(v => v <= .04045 ? v / 12.92 : ((v + .055) / 1.055) ** 2.4)
    .reduce((sum, v, i) => sum + v * [.2126, .7152, .0722][i], .05);
  const behind = e => {
    const colour = getComputedStyle(e).backgroundColor;
    return colour == 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : colour;
  };
  return Math.min(...[...document.body.querySelectorAll('*')]
    .filter(e => e.firstChild?.data?.trim())
    .map(e => light(getComputedStyle(e).color) / light(behind(e)))
    .map(r => Math.max(r, 1 / r)));
})()"""


@pytest.fixture
def browser(component, tmp_path):
    with Browser(component("chromium"), tmp_path / "profile") as browser:
        yield browser


def page(project):
    return Path(cli_json(project, "show", "--html")["path"])


def texts(browser, selector):
    return browser.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")


def test_the_page_tells_the_run_from_verdict_to_cost(browser, project):
    sample.make(project)
    browser.open(page(project))
    assert browser.value("document.body.innerText").startswith("Passed; 1 check ran")
    assert {"Timeline", "Votes", "Decision", "Dissent", "Changes and findings", "Cost"} <= set(
        texts(browser, "h2")
    )
    assert len(texts(browser, ".bar.broken")) == 1
    assert texts(browser, "td .bad").count("disagree") == 1
    assert texts(browser, ".line:has(+ .note) span") == ["def discounted(items, percent):"]
    assert "run.html" not in git(project, "status", "--porcelain", "-uall")


def test_the_page_is_readable_in_light_and_dark_and_on_a_phone(browser, project):
    sample.make(project)
    backgrounds = set()
    for width, scheme in ((1200, "light"), (1200, "dark"), (360, "light")):
        browser.open(page(project), width, scheme)
        backgrounds.add(browser.value("getComputedStyle(document.body).backgroundColor"))
        assert (browser.value("innerWidth"), browser.value(OVERFLOWING)) == (width, 0)
        assert browser.value(CONTRAST) >= 4.5
    assert len(backgrounds) == 2


def test_hostile_text_stays_text_and_the_page_asks_for_nothing(browser, hostile, project):
    path = page(project)
    browser.open(path)
    assert [sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")] == [
        path.as_uri()
    ]
    assert not browser.seen("Log.entryAdded")
    assert not texts(browser, "img, script, a, link, iframe")
    assert browser.value("document.title").startswith("</title></pre><img src=x>")
    assert any("<script>" in line for line in texts(browser, ".added span"))
    assert "[a](b) | 한글.txt" in texts(browser, "details:has(.added) summary code")
