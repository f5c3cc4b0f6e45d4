import shutil
from pathlib import Path

import pytest
from helpers import cli, need
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(path, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def opened(browser):
    """Makes a page and opens it. It must ask for nothing else, and its script must raise nothing."""
    pages, errors = [], []

    def open_page(*args, width=1280, command="report", status=0, **options):
        cli(command, *args, "-o", "report.html", status=status)
        page, requests = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options), []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url := Path("report.html").resolve().as_uri())
        assert requests == [url]
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert errors == []
