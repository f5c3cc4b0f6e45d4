import re
from itertools import combinations

import pytest
from helpers import FIXTURES, megatron, repeats, write
from pages import boxes, listed, right_edge, served, sweep


@pytest.fixture
def _wide():
    for index in range(3):
        fields = "throughput per GPU (TFLOP/s/GPU): 123.4 |"
        write(f"logs/{f'model{index}_' * 15}seq1024_tp2pp2dp2.log", megatron(123456 + index, fields=fields))


@pytest.mark.usefixtures("_wide")
@pytest.mark.parametrize("width", [390, 1280])
def test_a_long_name_and_its_figure_are_in_view_together(opened, width):
    page = opened(width=width)
    page.locator("tbody th button").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".main tbody td:visible").first.inner_text() == "0.5185"


@pytest.mark.usefixtures("_wide")
def test_print_clips_nothing(opened):
    page = opened(width=700)  # A4 between its margins
    page.emulate_media(media="print")
    assert page.get_by_role("columnheader", name="TFLOP/s").is_visible()
    assert right_edge(page, ".main td, .pictures svg") <= 700
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.usefixtures("_wide")
def test_a_name_keeps_its_room_at_any_width(opened):
    for gpus in (1, 8):
        write(f"logs/{'some_long_name_' * 4}{gpus}gpus.log", f"ips: {gpus}12345.6 sequences/sec\n")
    page = opened()
    counts = []
    for width in range(340, 1281, 20):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert min(box["width"] for box in boxes(page, ".main > tbody th[scope=row]")) >= min(220, 0.28 * width)
        counts.append(page.locator(".main > thead th:visible").count())
    assert counts == sorted(counts)
    assert (counts[0], counts[-1]) == (3, page.locator(".main > thead th").count())


def test_an_opened_row_lists_every_figure_with_its_unit(opened):
    page = opened(FIXTURES, width=390)
    expected = {"throughput": "17,645 images/s", "± between runs": "0.2%", "speedup": "13.90×", "efficiency": "87%"}
    expected |= {"speedup, 95% interval": "13.66–14.20", "throughput per GPU": "1,102.8 images/s", "runs": "3"}
    figures = listed(page, 3)
    assert figures.items() >= expected.items()
    assert figures["latency p99"].endswith(" ms")
    assert page.locator("#row-4 .runs td:visible").count() == page.locator("#row-4 .runs td").count()
    assert right_edge(page, ".list dd, .runs td") <= 390


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("compare", {"old": "64.00 samples/s", "p": "<0.001"}),
        ("trend", {"latest": "51.18 samples/s", "main shift": "-20.0% at new"}),
    ],
)
def test_so_does_a_row_of_verdicts(opened, command, expected):
    page = opened(repeats("old"), repeats("new", times=(1250, 1251)), command=command, status=1, width=390)
    figures = listed(page)
    assert figures.items() >= expected.items()
    assert command == "trend" or re.fullmatch(r"-20\.\d% to -19\.\d%", figures["95% interval"])


def test_what_the_command_sorted_and_limited_by_is_in_view(opened):
    sweep()
    page = opened("--sort", "ttft_p50_ms", "--where", "itl_p99_ms<10", "--where", "tpot_p50_ms<50", width=390)
    assert page.locator("#row-1 > tr:first-child > td:visible").all_inner_texts()[:2] == ["2,156.0", "40.50"]
    assert page.locator("#row-1 .asked div").all_inner_texts() == ["ITL p99 8.100 ms", "TPOT p50 21.56 ms"]
    page.set_viewport_size({"width": 1280, "height": 800})
    page.wait_for_selector("#row-1 .asked div", state="detached")


def test_so_is_what_the_reader_sorts_and_limits_by(opened):
    page = opened(FIXTURES, width=390)
    page.get_by_label("sorted by").select_option("efficiency")
    page.get_by_label("Filter rows").fill("runs>2")
    assert page.locator(".asked:visible").first.locator("div").all_inner_texts() == ["efficiency 87%", "runs 3"]


@pytest.mark.parametrize("study", ["logs", "serving", "cluster"])
def test_a_phone_shows_each_panel_whole_and_legible(opened, study):
    page = opened(FIXTURES.parent / study, width=390)
    pictures = page.locator(".pictures svg").all()
    assert len(pictures) >= 2
    for picture in pictures:
        assert picture.locator("[id^=axes_]").count() == 1
        frame = picture.bounding_box()
        assert (frame["x"], frame["width"]) == (16, 358)
    texts = boxes(page, ".pictures svg text")
    assert all(
        box["left"] >= 15 and box["right"] <= 375 and min(box["height"], box["width"] * 3) >= 10 for box in texts
    )


def test_the_numbers_of_a_tradeoff_do_not_overprint(opened):
    for load in (1, 2, 4, 8, 16, 32, 64):
        served(f"c{load}", 5000 if load == 64 else 1000 + load)
    page = opened(width=390)
    texts = boxes(page, "#pictures-1 svg text")
    apart = [
        a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] - 2 <= b["top"] or b["bottom"] - 2 <= a["top"]
        for a, b in combinations(texts, 2)
    ]
    assert all(apart)
    assert {"1", "2", "64"} <= set(page.locator("#pictures-1 [id=caption] text").all_text_contents())


def test_print_has_headings_that_repeat_and_names_the_filter(opened):
    page = opened(FIXTURES)
    page.get_by_label("Filter rows").fill("speedup>2")
    page.get_by_label("rows", exact=True).select_option("sound")
    page.emulate_media(media="print")
    assert page.locator(".status").inner_text().strip() == "2 of 4 rows (filter: speedup>2; rows: not doubtful)"
    # A browser repeats no button, and no heading that is sticky or may break.
    assert page.locator(".main > thead button:visible").count() == 0
    assert page.locator(".main > thead th").all_inner_texts()[:2] == ["config", "throughput"]
    assert page.evaluate("getComputedStyle(document.querySelector('.main th')).position") == "static"
    assert page.evaluate("getComputedStyle(document.querySelector('.main thead')).breakInside") == "avoid"


def test_many_long_names_are_legible_in_print_and_each_picture_fits_a_sheet(opened):
    for index in range(30):
        write(f"logs/gpt/{f'trial{index}x_' * 9}fp16.log", megatron(1000 + 10 * index))
    page = opened("logs", "--layout", "{model}/{variant}_fp16.log", width=700)  # A4 between its margins
    page.emulate_media(media="print")
    assert page.locator(".pictures h2").all_inner_texts() == ["Ranking", "Step times"]
    sizes = "all => all.map(text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a * 72 / 96)"
    assert min(page.eval_on_selector_all(".pictures svg text", sizes)) > 6.5
    assert max(box["height"] for box in boxes(page, ".pictures figure")) < 900
    for pictures in page.locator(".pictures").all():
        axes = {tuple(svg.locator("[id^=xtick] text").all_text_contents()) for svg in pictures.locator("svg").all()}
        assert (len(axes), pictures.locator("svg").count() > 1) == (1, True)
