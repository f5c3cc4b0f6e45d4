import pytest
from helpers import FIXTURES, flowing, megatron, results_of, write
from pages import boxes, names, sweep


def study(**rates):
    for name, rate in rates.items():
        write(f"logs/{name}.log", f"ips: {rate}.0 images/sec\n" * 12)


def bars_of(page, row):
    """Opens a row, and gives the caption and the lines of its series' plot."""
    page.locator(f"#row-{row} > tr > th > button").click()
    plot = page.locator(f"#row-{row} .bars")
    return plot.locator("figcaption").inner_text(), list(map(flowing, plot.locator("div").all_inner_texts()))


@pytest.mark.parametrize("width", [390, 1280])
def test_a_row_opens_its_own_series_drawn_to_scale(opened, width):
    study(bert_1gpu=50, bert_8gpus=200, gpt_1gpu=100, gpt_2gpus=150, gpt_4gpus=200)
    page = opened(width=width)
    assert bars_of(page, 4) == (
        "Its series: throughput images/s. An outline is ideal scaling.",
        ["1n1g 100.0 · 1.00×", "2g 150.0 · 1.50×", "4g 200.0 · 2.00×"],
    )
    assert flowing(page.locator("#row-4 [aria-current]").inner_text()).startswith("2g ")
    (full,) = {box["width"] for box in boxes(page, "#row-4 .bars svg")}
    lengths = [box["width"] / full for box in boxes(page, "#row-4 .bars rect")]
    assert lengths == pytest.approx([0.25, 0.375, 0.5, 0.5, 1], abs=0.01)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_every_row_has_a_plot_however_many_the_pictures_leave_out(opened):
    study(**{f"net{index}x_{gpus}gpus": 100 * gpus + index for index in range(40) for gpus in (1, 2)}, lone=7)
    page = opened()
    assert page.locator(".main > tbody .bars [aria-current]").count() == len(names(page)) == 81


def test_series_that_share_a_baseline_stay_apart(opened):
    study(gpt_single_1gpu=100, gpt_ddp_2gpus=180, gpt_ddp_4gpus=300, gpt_fsdp_2gpus=120)
    assert bars_of(opened(), 3)[1] == ["gpt_single · 1n1g 100.0 · 1.00×", "gpt_fsdp · 2g 120.0 · 1.20×"]


def test_strong_and_weak_scaling_from_one_baseline_stay_apart(opened):
    study(gpt_gbs64_1gpu=100, gpt_gbs64_2gpus=150, gpt_gbs128_2gpus=190)
    page = opened()
    assert [[line.rpartition(" ")[2] for line in bars_of(page, row)[1]] for row in (2, 3)] == [
        ["1.00×", "1.50×"],
        ["1.00×", "1.90×"],
    ]


def test_a_time_is_ideal_where_it_halves(opened):
    results_of("gpus,train_time_s / 1,80 / 2,50")
    page = opened()
    assert bars_of(page, 2)[1] == ["1n1g 80.00 · 1.00×", "2g 50.00 · 1.60×"]
    assert page.locator("#row-2 .ideal").last.get_attribute("width") == "50.0%"


def test_a_row_of_no_series_stands_among_its_workload_and_a_long_one_is_cut(opened):
    sweep()
    assert bars_of(opened(), 4) == (
        "Its workload, the best first: throughput tokens/s.",
        ["concurrency 128 2,376.0", "concurrency 32 2,280.0", "concurrency 8 2,256.0"],
    )
    for batch in range(1, 31):
        write(f"many/gpt_bs{batch}.log", f"ips: {100 - batch}.0 images/sec\n")
    caption, lines = bars_of(opened("many"), 20)
    assert (caption.split(":")[0], lines[6]) == ("Its workload, the best first, 14 to 25 of 30", "batch 20 80.00")


def test_a_bar_leads_to_its_row_past_the_filter(opened):
    page = opened(FIXTURES)
    page.get_by_label("Filter rows").fill("2n8g")
    bars_of(page, 4)
    page.locator("#row-4 .bars").get_by_role("link", name="1n4g").click()
    assert page.locator("#row-2 .detail").is_visible()


def test_a_collective_opens_its_curve(opened):
    page = opened(FIXTURES.parent / "cluster")
    bars_of(page, 1)
    assert "Bus bandwidth of messages from " in page.locator("#row-1 .detail").inner_text()


def test_pictures_follow_the_filter(opened):
    for name in ("bert_fp16", "bert_fp32", "gpt_fp16", "gpt_fp32"):
        write(f"logs/{name}.log", megatron(steps=12))
    page = opened()
    ranking, times = page.locator(".pictures").all()
    page.get_by_label("Filter rows").fill("gpt fp16")
    assert ranking.locator("figcaption:visible").all_inner_texts() == ["gpt"]
    assert times.locator("[data-of]:not(.faint) text").all_text_contents() == ["gpt · fp16"]
    page.get_by_label("Filter rows").fill("nothing")
    assert page.locator(".pictures:visible").count() == 0
    page.get_by_role("button", name="Clear").click()
    assert (page.locator(".faint").count(), page.locator(".panels > figure:visible").count()) == (0, 3)


@pytest.mark.parametrize(
    ("command", "paths", "text", "status"),
    [
        ("report", ["serving"], "variant after", 0),
        ("report", ["cluster"], "node-01", 0),
        ("trend", ["nightly/2025-03-01", "nightly/2025-03-06"], "1n8g", 1),
    ],
)
def test_so_does_every_kind_of_plot(opened, command, paths, text, status):
    page = opened(*(FIXTURES.parent / path for path in paths), command=command, status=status)
    page.get_by_label("Filter rows").fill(text)
    for plot in page.locator(".pictures").all():
        assert 0 < plot.locator("svg .faint").count() < plot.locator("svg [data-of]").count()
