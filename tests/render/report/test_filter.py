import pytest
from helpers import FIXTURES, document, megatron, write
from pages import names, sweep


def test_sorting_is_by_value_and_units_stay_apart(opened):
    for name, rate in (("a", "900 images/s"), ("b", "10000 images/s"), ("c", "5000 tokens/s"), ("d", "80 samples/s")):
        write(f"logs/{name}.log", f"ips: {rate}\n")
    page = opened()
    page.get_by_role("button", name="throughput").first.click()
    assert (names(page)[:3], page.locator(".main").count()) == (["d", "a", "b"], 2)


def found(page, text):
    page.get_by_label("Filter rows").fill(text)
    return names(page)


def test_a_label_is_matched_with_its_value_and_no_figure_is(opened):
    sweep()
    page = opened()
    of_one_workload = [f"in 2048 · out 128 · concurrency {load}" for load in (8, 32, 128)]
    for text in ("in 2048 out 128", "input_len=2048 OUT 128", "in 2048 · out 128"):
        assert found(page, text) == of_one_workload
    assert [len(found(page, text)) for text in ("concurrency 8", "8", "204", "2,156", "tin", "")] == [3, 3, 0, 0, 9, 9]


def test_a_value_is_matched_whole_where_a_row_has_it_whole(opened):
    for name in ("net_fp16_bs8_gbs128", "net_pure_fp16_bs128_gbs8", "net_fp32_bs80_gbs80"):
        write(f"logs/{name}.log", "ips: 8.0 images/sec\n")
    page = opened()
    first, second = "fp16 · batch 8 · global batch 128", "pure_fp16 · batch 128 · global batch 8"
    assert [found(page, text) for text in ("batch 8", "global batch 8", "precision fp16", "precision pure")] == [
        [first],
        [second],
        [first],
        [second],
    ]


def test_limits(opened):
    page = opened(FIXTURES)
    limits = {
        "throughput<4,866": ["1n1g", "1n4g"],
        "efficiency <= 90%": ["2n8g"],
        "speedup>1 gpus<16": ["1n4g", "1n8g"],
        "speedup>=1 8g": ["1n8g", "2n8g"],
        "throughput>9.5k": ["2n8g"],
        "throughput > 9k images/s 1n": ["1n8g"],
        "latency_p50<0.107 s": ["1n1g", "1n4g"],
        "Speedup>=7x gpus <9": ["1n8g"],
    }
    assert {text: found(page, text) for text in limits} == limits
    assert not page.locator("#fault").is_visible()


@pytest.mark.parametrize(
    "limit",
    ["ttft_p99_ms<1s", "ttft_p99_ms<=81ms", "itl_p99_ms>9000us", "throughput>2.3k", "throughput<2,300 tokens/s"],
)
def test_the_filter_keeps_the_rows_that_where_does(opened, limit):
    sweep()
    kept = document("table", "--where", limit)["configs"]
    assert 0 < len(kept) < 9
    said = ["in {input_len} · out {output_len} · concurrency {concurrency}".format(**one["labels"]) for one in kept]
    assert found(opened(), limit) == said


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("throughput>10s", "throughput>10s cannot be read: throughput is in images/s, such as 1500, 1.5k or 2M."),
        ("latency_p99_ms<1m", "latency_p99_ms is in ms, and takes a unit such as us, ms, s, min or h."),
        ("efficiency<80", "efficiency is a share, such as 80% or 0.8."),
        ("speedup>1,5", "speedup is a ratio, such as 2 or 2x."),
        ("speedup>", "speedup is a ratio"),
        ("<5", "A limit starts with a name, such as throughput."),
        ("watts<5", "No figure is named watts. There are throughput, spread, "),
    ],
)
def test_a_limit_that_cannot_be_read_keeps_no_row_and_the_field_says_why(opened, text, fault):
    page = opened(FIXTURES, width=390)
    assert found(page, text) == []
    assert fault in page.get_by_role("alert").inner_text()
    assert page.get_by_label("Filter rows").get_attribute("aria-invalid") == "true"


def test_the_nearest_name_is_offered_and_a_click_puts_it_in(opened):
    sweep()
    page = opened()
    assert found(page, "out 128 ttft_p99<1s") == []
    assert page.get_by_role("alert").inner_text() == "No figure is named ttft_p99. Did you mean ttft_p99_ms?"
    page.get_by_role("alert").get_by_role("button").click()
    assert (page.get_by_label("Filter rows").input_value(), len(names(page))) == ("out 128 ttft_p99_ms<1s", 2)


def test_in_a_gate_on_two_metrics_a_unit_chooses_its_rows(opened):
    serving = FIXTURES.parent / "serving"
    flags = ["--metric", "throughput", "--metric", "ttft_p99_ms"]
    page = opened(serving / "before", serving / "after", *flags, command="compare", status=1)
    assert [len(found(page, text)) for text in ("new>1s", "new>1k", "new>1000", "change>10%")] == [1, 5, 6, 4]


def test_a_menu_for_each_label_that_varies(opened):
    for name in ("gpt_fp16", "gpt_bf16", "gpt"):
        write(f"logs/{name}.log", megatron(steps=12))
    page = opened()
    assert page.locator("form label span").all_inner_texts() == ["precision", "rows", "sorted by"]
    page.get_by_label("precision").select_option("fp16")
    assert names(page) == ["fp16 · 8g"]
    page.get_by_label("precision").select_option(label="(none)")
    assert page.locator("#count").inner_text() == "1 of 3 rows"
    page.get_by_role("button", name="Clear").click()
    assert (len(names(page)), page.url.endswith(".html")) == (3, True)


def test_warnings_follow_the_filter(opened):
    page = opened(FIXTURES)
    warnings, remark = page.locator("#warnings"), page.get_by_text("Only those of the rows that the filter keeps").first
    assert not remark.is_visible()
    page.get_by_label("rows", exact=True).select_option("doubtful")
    assert (names(page), "Incomplete" in warnings.inner_text(), remark.is_visible()) == (["1n8g"], True, True)
    page.get_by_label("rows", exact=True).select_option("sound")
    assert (len(names(page)), "Incomplete" in warnings.inner_text()) == (3, False)
    assert warnings.inner_text().endswith("None.")


@pytest.mark.parametrize("way", ["another page", "a link to a hidden row"])
def test_back_keeps_the_filter_and_the_sort(opened, way):
    page = opened(FIXTURES)
    found(page, "8g")
    page.get_by_role("button", name="efficiency").click()
    if way == "another page":
        page.goto("about:blank")
    else:
        page.get_by_role("link", name="by 1n1g").click()
        assert (names(page)[-1], page.locator("#row-1 .detail").is_visible()) == ("1n1g", True)
    page.go_back()
    page.wait_for_selector("#row-1", state="hidden")
    assert (names(page), page.get_by_label("Filter rows").input_value()) == (["2n8g", "1n8g"], "8g")
    assert page.locator("[aria-sort=ascending]").inner_text().strip() == "efficiency"
    assert page.url.endswith("?filter=8g&sort=efficiency")
