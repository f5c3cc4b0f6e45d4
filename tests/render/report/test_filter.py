import pytest
from helpers import FIXTURES, megatron, write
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
        "ttft_p99_ms<1000": [],
    }
    assert {text: found(page, text) for text in limits} == limits
    assert "no figure is named ttft_p99_ms" in page.locator(".status").inner_text()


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


def test_warnings_follow_the_filter_and_pictures_say_that_they_do_not(opened):
    page = opened(FIXTURES)
    warnings, remark = page.locator("#warnings"), page.get_by_text("These pictures do not follow the filter").first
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
