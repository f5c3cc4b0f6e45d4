"""The HTML report in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from helpers import FIXTURES, arcface, arcface_run, cli, need, steady, write
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(path, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def opened(browser, *args, width=1280):
    cli("report", *args, "-o", "report.html")
    page, events = browser.new_page(viewport={"width": width, "height": 900}, offline=True), []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", events.append)
    page.goto(url := Path("report.html").resolve().as_uri())
    assert events == [url]
    return page


@pytest.mark.parametrize("width", [390, 1280])
def test_warnings_come_first_and_the_page_fits(browser, width):
    page = opened(browser, FIXTURES, width=width)
    assert page.locator("h2").first.inner_text() == "Warnings"
    assert "ran out of memory" in page.locator(".warnings").inner_text()
    assert "<" not in page.locator("body").inner_text()
    assert page.locator("svg").count() == 3
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_sorting_is_by_value(browser):
    table = opened(browser, FIXTURES).locator("table").first
    for title, order in (
        ("per GPU", ["2n8g", "1n8g", "1n4g", "1n1g"]),
        ("throughput", ["1n1g", "1n4g", "1n8g", "2n8g"]),
    ):
        table.get_by_role("button", name=title).click()
        assert table.locator("td:first-child").all_inner_texts() == order


def test_labels_stay_text(browser):
    for name in ("<img src=x onerror=alert(1)>", "b"):
        write(f"logs/{name}/train.log", arcface([1000] * 20 + [10] + [1000] * 20))
    page = opened(browser, "--layout", "{model}/train.log")
    assert page.locator("img").count() == 0
    assert "--stat" in page.locator(".warnings code").all_inner_texts()
    assert "<img src=x onerror=alert(1)>" in page.locator("table").first.inner_text()


def test_a_thousand_runs(browser):
    for index in range(1000):
        arcface_run(
            steady(1000 * (1 + index % 2 * 6), 12), ("1n1g", "1n8g")[index % 2], index % 4, model=f"m{index // 4}x"
        )
    page = opened(browser)
    assert Path("report.html").stat().st_size < 3e6
    page.get_by_label("Filter Runs").fill("m249x 1n8g")
    assert page.locator("table").last.locator("tbody tr:visible").count() == 2
