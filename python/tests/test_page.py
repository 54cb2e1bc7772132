"""The HTML report in a real browser. Needs Chromium on the PATH, or its path in $CHROMIUM."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

NAMES = {"Adelie": "<script>alert(1)</script>", "Gentoo": "a&b"}


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "install Chromium, or set $CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_is_self_contained_and_names_stay_text(browser, program, penguins, tmp_path, width):
    probs, species = penguins
    table = probs.rename(columns=NAMES).assign(y=species.replace(NAMES), site=["<img src=x>", "b"] * 50)
    table.to_csv(tmp_path / "in.csv", index=False)
    program("report", tmp_path / "in.csv", "--target=y", "--by=site", "--html", tmp_path / "report.html")

    page = browser.new_page(viewport={"width": width, "height": 800})
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ["console", "pageerror", "dialog"]:
        page.on(event, lambda complaint: complaints.append(complaint))
    page.goto((tmp_path / "report.html").as_uri(), wait_until="networkidle")

    assert (requests, complaints) == ([page.url], [])
    assert page.inner_text("h1").startswith("Not calibrated")
    assert page.locator("script, img").count() == 0
    assert set(NAMES.values()) <= set(page.locator("svg text").all_text_contents())
    assert "<img src=x>" in page.locator("th").all_text_contents()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
