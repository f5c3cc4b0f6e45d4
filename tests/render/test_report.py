import shutil
from pathlib import Path

import pytest
from helpers import FIXTURES, arcface, arcface_run, cli, megatron, need, repeats, steady, write
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(path, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def opened(browser, *args, width=1280, command="report", status=0, **options):
    cli(command, *args, "-o", "report.html", status=status)
    page, events = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options), []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", events.append)
    page.goto(url := Path("report.html").resolve().as_uri())
    assert events == [url]
    return page


def names(page):
    return page.locator(".main > tbody:visible > tr > th").all_inner_texts()


def right_edge(page, selector):
    return page.evaluate(
        f"Math.max(...[...document.querySelectorAll('{selector}')].map(e => e.getBoundingClientRect().right))"
    )


@pytest.mark.parametrize("width", [390, 1280])
def test_the_answer_comes_first(browser, width):
    page = opened(browser, FIXTURES, width=width)
    assert page.title() == "r50 training on 1 to 16 GPUs"
    answer = page.locator(".answer")
    assert all(
        words in answer.inner_text() for words in ("17,645 images/s, by 2n8g", "Out of memory", "1 of 4 configs")
    )
    assert answer.bounding_box()["y"] + answer.bounding_box()["height"] < page.locator("nav").bounding_box()["y"] < 800
    assert all(term in page.locator(".terms").inner_text() for term in ("1n8g", "±", "median"))
    assert "<" not in page.locator("body").inner_text()


@pytest.fixture
def _wide():
    for index in range(3):
        fields = "throughput per GPU (TFLOP/s/GPU): 123.4 |"
        write(f"logs/{f'model{index}_' * 15}seq1024_tp2pp2dp2.log", megatron(123456 + index, fields=fields))


@pytest.mark.usefixtures("_wide")
@pytest.mark.parametrize("width", [390, 1280])
def test_a_long_name_and_its_figure_are_in_view_together(browser, width):
    page = opened(browser, width=width)
    page.locator("tbody th button").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".main tbody td:visible").first.inner_text() == "0.5185"


@pytest.mark.usefixtures("_wide")
def test_print_clips_nothing(browser):
    page = opened(browser, width=700)  # A4 between its margins
    page.emulate_media(media="print")
    assert page.get_by_role("columnheader", name="TFLOP/s").is_visible()
    assert right_edge(page, ".main td, .pictures svg") <= 700
    assert page.pdf().startswith(b"%PDF")


def test_each_row_opens_its_runs_timeline_and_notes(browser):
    page = opened(browser, FIXTURES)
    page.locator(".answer").get_by_role("link", name="1 run").click()
    detail = page.locator(".detail:visible")
    assert (detail.locator("polyline").count(), detail.locator(".runs tr").count()) == (3, 4)
    assert "ran out of memory" in detail.inner_text()


def test_sorting_is_by_value_and_units_stay_apart(browser):
    for name, rate in (("a", "900 images/s"), ("b", "10000 images/s"), ("c", "5000 tokens/s"), ("d", "80 samples/s")):
        write(f"logs/{name}.log", f"ips: {rate}\n")
    page = opened(browser)
    page.get_by_role("button", name="throughput").first.click()
    assert (names(page)[:3], page.locator(".main").count()) == (["d", "a", "b"], 2)


def test_the_filter_matches_what_is_shown_and_lives_in_the_address(browser):
    page = opened(browser, FIXTURES, width=390)
    page.get_by_label("Filter rows").fill("workerlog")
    assert page.locator("#count").inner_text() == "0 of 4 rows"
    page.get_by_label("Filter rows").fill("96%")  # the efficiency, which a phone does not show
    assert names(page) == []
    page.get_by_label("Filter rows").fill("8g")
    page.goto("about:blank")
    page.go_back()
    assert (names(page), page.get_by_label("Filter rows").input_value()) == (["1n8g", "2n8g"], "8g")
    assert page.url.endswith("?filter=8g")


def test_a_joined_config_stands_in_its_series(browser):
    write("logs/bert_base_1gpu.log", arcface(steady()))
    write("logs/bert_base_8gpu.log", arcface(steady(7000), 8))
    write("logs/bert_gpu32.log", arcface(steady(25000), 32))
    write("logs/alex_gpu32.log", arcface(steady(25000), 32))
    assert names(opened(browser)) == ["alex · 32g", "bert_base · 1n1g", "bert_base · 8g", "bert_base · 32g"]


def test_the_title_the_settings_and_the_dark_theme(browser):
    write("benchlog.toml", "warmup = 7  # <b>\n")
    page = opened(browser, FIXTURES, "--title", "Q3 <i>", color_scheme="dark")
    assert (page.title(), page.locator("#method pre").last.inner_text()) == ("Q3 <i>", "warmup = 7  # <b>")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 24, 27)"
    assert page.evaluate("getComputedStyle(document.querySelector('svg text')).fill") == "rgb(232, 232, 232)"


def test_a_keyboard_can_skip_a_table(browser):
    page = opened(browser, FIXTURES)
    page.get_by_role("link", name="Skip this table").focus()
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == "table-1-end"
    assert [page.get_by_role(role).count() for role in ("banner", "navigation", "main", "search")] == [1] * 4


@pytest.mark.parametrize(
    ("command", "sides"), [("report", ["logs"]), ("compare", ["logs"] * 2), ("trend", ["logs"] * 2)]
)
def test_labels_stay_text(browser, command, sides):
    for name in ("<img src=x onerror=alert(1)>", "#ffffff"):
        write(f"logs/{name}/train.log", arcface([1000] * 20 + [10] + [1000] * 20))
    page = opened(browser, *sides, "--layout", "{model}/train.log", command=command)
    assert (page.locator("img").count(), names(page)) == (0, ["#ffffff", "<img src=x onerror=alert(1)>"])
    assert "--stat" in page.locator("#warnings code").all_inner_texts()


@pytest.mark.parametrize("command", ["compare", "trend"])
def test_a_page_of_verdicts(browser, command):
    page = opened(browser, repeats("old"), repeats("new", times=(1250, 1251)), command=command, status=1, width=390)
    assert page.title().endswith(": failed")
    assert page.locator(".main tbody td:visible").all_inner_texts()[:2] == ["-20.0%", "regressed"]


def test_five_hundred_configs(browser):
    for index in range(500):
        arcface_run(steady(1000 * (1 + index % 2 * 6), 150), ("1n1g", "1n8g")[index % 2], model=f"m{index // 2}x")
    page = opened(browser)
    assert Path("report.html").stat().st_size < 5e6
    page.get_by_label("Filter rows").fill("m249x 1n8g")
    assert page.locator("#count").inner_text() == "1 of 500 rows"


@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_of_outliers_names_the_slow_node(browser, width):
    page = opened(browser, FIXTURES.parent / "cluster", width=width, command="outliers", status=1)
    assert page.locator(".answer dd").first.inner_text() == "node-04."
    assert (names(page)[0], len(names(page))) == ("node-04", 6)
    assert right_edge(page, ".main td") <= width
    page.locator(".main > tbody th button").first.click()
    assert page.locator(".runs:visible tr").nth(1).inner_text().split()[0] == "all_reduce"
    assert "Each pair: alltoall" in page.locator(".pictures").inner_text()
