import pytest
from helpers import FIXTURES, OOM, cli, flowing, megatron, repeats, seg, submission, write
from pages import names, served, summary, sweep


@pytest.mark.parametrize(
    ("flags", "cut"),
    [
        (["--top", 1], "--top 1 by throughput cut 3 configs"),
        (["--where", "topology=2n8g"], "--where topology=2n8g cut 9 runs"),
        (["--where", "throughput>10000"], "--where throughput>10000 cut 9 runs"),
        (["--where", "gpus>1", "--top", 1], "failed or doubtful; --top 1 by throughput cut 2 configs"),
    ],
)
def test_the_summary_covers_all_that_was_read_and_says_what_was_cut(opened, flags, cut):
    page = opened(FIXTURES, *flags)
    found = summary(page)
    assert names(page) == ["2n8g"]
    assert found["Measured"][0].startswith("12 runs in 4 configs")
    assert found["Shown"][0].startswith("The tables and pictures have 3 of the 12 runs, in 1 config. ")
    assert cut in found["Shown"][0]
    assert found["Failed"][0].startswith("1 run, in 1n8g: ")
    assert found["Doubtful"] == ["1 of 4 configs: incomplete (1)."]


@pytest.mark.parametrize("flags", [["--top", 1], ["--where", "topology=2n8g"], ["--where", "repeat=1"]])
def test_every_warning_that_is_counted_can_be_read(opened, flags):
    page = opened(FIXTURES, *flags)
    page.get_by_role("link", name="1 of 4 configs").click()
    text = flowing(page.locator("#warnings").inner_text())
    assert "None for the rows above. Of what the tables leave out Incomplete." in text
    assert "workerlog.0:65: 1n8g: 1 of 3 runs left out: repeat 3 (it ran out of memory" in text


def test_the_count_of_warnings_leads_past_the_filter(opened):
    page = opened(FIXTURES)
    page.get_by_label("Filter rows").fill("2n8g")
    page.get_by_role("link", name="1 of 4 configs").click()
    assert "Incomplete" in page.locator("#warnings").inner_text()


@pytest.mark.parametrize("where", ["model=lab_bert_base", "gpus=8", "model=gpt", "efficiency<90%"])
def test_the_counts_do_not_depend_on_where(opened, where):
    rates = {"lab_bert_base_N1C1": 10, "lab_bert_base_N1C8": 78, "base_gpu32": 240, "gpt_N1C1": 5, "gpt_N1C8": 5}
    for name, rate in rates.items():
        write(f"logs/{name}.log", f"ips: {rate}.0 images/sec\n" * 12)
    whole, chosen = summary(opened()), summary(opened("--where", where))
    assert whole["Doubtful"] == ["2 of 5 configs: implausible speedup (1) and joined (1)."]
    assert all(chosen[lead] == whole[lead] for lead in ("Measured", "Failed", "Doubtful"))


def test_where_keeps_a_joined_row_and_its_efficiency(opened):
    for name, rate in {"lab_bert_base_N1C1": 10, "lab_bert_base_N1C8": 78, "base_gpu32": 240, "gpt_N1C1": 5}.items():
        write(f"logs/{name}.log", f"ips: {rate}.0 images/sec\n" * 12)
    page = opened("--where", "model=lab_bert_base")
    assert (names(page), summary(page)["Scaling"][1][:25]) == (["1n1g", "1n8g", "32g"], "At worst, it is 75% for 3")


def test_an_efficiency_by_another_figure_says_which(opened):
    found = summary(opened(FIXTURES, "--metric", "latency_p99_ms"))
    assert found["Scaling"][0] == "by the p99: At best, efficiency is 24% for 1n4g."


def test_top_cuts_no_headline_and_links_to_no_row_that_is_gone(opened):
    page = opened(FIXTURES, "--top", 1)
    assert summary(page)["Scaling"] == ["At best, efficiency is 96% for 1n4g.", "At worst, it is 87% for 2n8g."]
    assert summary(page)["Worst"] == ["1,269.5 images/s, by 1n1g."]
    assert page.eval_on_selector_all("header a", "all => all.every(one => document.querySelector(one.hash))")


def test_the_best_meets_the_limit(opened):
    found = summary(opened(FIXTURES, "--where", "gpus<8"))
    assert found["Best"] == ["4,865.4 images/s, by 1n4g."]
    assert "Shown" not in summary(opened(FIXTURES, "--top", 4))


def test_a_config_whose_runs_all_crashed_is_neither_best_nor_worst(opened):
    for name, step_ms, tail in [("a", 100, OOM), ("b", 500, ""), ("c", 1000, ""), ("d", 9000, OOM)]:
        write(f"logs/{name}.log", megatron(step_ms, planned=99) + tail)
    found = summary(opened())
    assert (found["Best"], found["Worst"]) == (
        ["across models: 128.0 samples/s, by b."],
        ["across models: 64.01 samples/s, by c."],
    )
    assert summary(opened("logs/a.log"))["Best"] == ["None, since no figure rests on ok runs."]


def test_a_best_that_lost_requests_says_so_and_the_next_is_named(opened):
    served("c8", 500, failed=5)
    served("c32", 700)
    served("c128", 900, failed=40)
    found = summary(opened())
    assert found["Best"] == [
        "900.0 tokens/s, by concurrency 128 (doubtful: failed requests).",
        "Without that doubt, 700.0 tokens/s, by concurrency 32.",
    ]
    assert found["Worst"] == ["500.0 tokens/s, by concurrency 8 (doubtful: failed requests)."]


def test_an_efficiency_has_its_own_doubt_and_its_baselines(opened):
    rates = {"a_1n1g": (200, 100), "a_1n8g": (960, 960), "b_1n1g": (100, 100), "b_1n8g": (600, 300)}
    for name, halves in rates.items():
        write(f"logs/{name}.log", "".join(f"ips: {rate} images/sec\n" * 40 for rate in halves))
    assert summary(opened("logs", "--warmup", 0))["Scaling"] == [
        "At best, efficiency is 90% for a · 1n8g (doubtful: doubtful baseline).",
        "At worst, it is 50% for b · 1n8g (doubtful: change of speed).",
    ]


def test_one_devices_rate_is_marked_and_is_no_rival_of_a_jobs(opened):
    for name, rate in {"seg_fp16_1n8g": 50, "seg_fp32_1n8g": 25, "seg_bf16": 20}.items():
        write(f"logs/{name}.log", "".join(seg([rate] * 20, total=20)))
    assert summary(opened())["Best"] == [
        "1n8g: 400.0 samples/s, by fp16.",
        "bf16: 20.00 samples/s per device, its only config (doubtful: unknown GPU count).",
    ]


def test_each_workload_of_a_sweep_has_a_best_and_a_ranking(opened):
    sweep()
    page = opened()
    workloads = ["in 128 · out 2048", "in 2048 · out 128", "in 2048 · out 2048"]
    rates = ["2,276.0", "2,376.0", "2,476.0"]
    bests = [f"{name}: {rate} tokens/s, by concurrency 128." for name, rate in zip(workloads, rates, strict=True)]
    assert (summary(page)["Best"], "Worst" in summary(page)) == (bests, False)
    ranking = page.locator(".pictures", has=page.get_by_role("heading", name="Ranking"))
    assert ranking.locator("figcaption").all_inner_texts() == workloads


def test_a_workload_that_never_meets_the_limit_is_said_to_have_no_best(opened):
    sweep()
    assert summary(opened("--where", "ttft_p99_ms<82"))["Best"] == [
        "in 128 · out 2048: 2,156.0 tokens/s, by concurrency 8.",
        "in 2048 · out 128: None, since no config meets the limit.",
        "in 2048 · out 2048: None, since no config meets the limit.",
    ]
    caption = flowing(cli("table", "--where", "ttft_p99_ms<82").stdout)
    assert caption.endswith("No config meets the limit for in 2048 · out 128 or in 2048 · out 2048.")


def test_each_benchmark_of_mlperf_has_a_best(opened):
    submission("small", 2, [9, 10, 11], "bert")
    submission("large", 8, [3, 4, 5], "bert")
    submission("large", 8, [1], "dlrm")
    assert summary(opened())["Best"] == [
        "bert: score 4.000 min, by system large · 8n8g.",
        "dlrm · system large · 8n8g: time to train 1.000 min, its only config (doubtful: no score).",
    ]


@pytest.mark.parametrize(("alone", "bests", "unranked"), [(4, 5, None), (5, 1, "5 configs")])
def test_among_many_workloads_those_with_one_config_are_counted(opened, alone, bests, unranked):
    for name in ["gpt_fp16", "gpt_fp32", *"abcde"[:alone]]:
        write(f"logs/{name}.log", megatron(steps=12))
    found = summary(opened())
    assert len(found["Best"]) == bests
    assert found.get("Unranked") == (unranked and [f"{unranked} with no other in the same workload."])


@pytest.mark.parametrize(
    ("logs", "title"),
    [
        (["bert_h100_1n1g", "bert_h100_1n8g"], "bert training on 1 to 8 H100 GPUs"),
        (["bert_h100_1n8g", "bert_a100_1n8g"], "bert training on 8 GPUs"),
        (["bert_h100_1n8g", "bert_1n8g"], "bert training on 8 GPUs"),
        (["bert_h100_1n8g", "bert_h100"], "bert training on H100 GPUs"),
        (["bert_h100_1n1g", "gpt"], "Training of 2 models"),
        (["bert_1n1g", "1n1g"], "Training on 1 GPU"),
    ],
)
def test_a_title_holds_for_every_row(opened, logs, title):
    for name in logs:
        write(f"logs/{name}.log", "ips: 100.0 images/sec\n")
    assert opened().title() == title


def test_a_trends_summary_names_each_night_that_brought_a_change(opened):
    histories = {
        "a": [1000] * 3 + [1250] * 3,
        "b": [1000] * 4 + [2000] * 2,
        "c": [1000] * 2 + [800] * 4,
        "d": [900] * 4,
    }
    for name, times in histories.items():
        for night, step_ms in enumerate(times, 1):
            repeats(f"night{night}", name, (step_ms, step_ms + 1))
    found = summary(opened(*(f"night{night}" for night in range(1, 7)), command="trend", status=1, width=390))
    assert found["Worst"] == ["-50.0% since night5, in b.", "-20.0% since night4, in a."]
    assert (found["Best"], found["Lost"]) == (["+25.0% since night3, in c."], ["d (missing since night5)."])


def test_paper_has_every_case_of_a_warning_though_its_rows_are_closed(opened):
    for index in range(9):
        write(f"logs/net{index}x.log", megatron(steps=12 + index, planned=99) + OOM)
    page = opened()
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert all(f"net{index}x.log" in page.locator("#warnings").inner_text() for index in range(9))


def test_metrics_with_one_threshold_share_its_line(opened):
    sides = [FIXTURES.parent / "serving" / side for side in ("before", "after")]
    flags = ["--metric", "throughput", "--metric", "ttft_p99_ms", "--threshold", 30]
    found = summary(opened(*sides, *flags, command="compare"))
    assert found["Threshold"] == ["A change in throughput or ttft_p99_ms counts beyond 30%."]
