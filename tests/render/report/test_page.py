from pathlib import Path

import pytest
from helpers import FIXTURES, arcface, arcface_run, repeats, steady, submission, write
from pages import listed, names, right_edge, summary


@pytest.mark.parametrize("width", [390, 1280])
def test_the_answer_comes_first(opened, width):
    page = opened(FIXTURES, width=width)
    assert page.title() == "r50 training on 1 to 16 GPUs"
    answer = page.locator(".answer")
    assert all(
        words in answer.inner_text() for words in ("17,645 images/s, by 2n8g", "Out of memory", "1 of 4 configs")
    )
    assert answer.bounding_box()["y"] + answer.bounding_box()["height"] < page.locator("nav").bounding_box()["y"] < 800
    assert all(term in page.locator(".terms").inner_text() for term in ("1n8g", "±", "median"))
    assert "<" not in page.locator("body").inner_text()


def test_each_row_opens_its_runs_timeline_and_notes(opened):
    page = opened(FIXTURES)
    page.locator(".answer").get_by_role("link", name="1 run").click()
    detail = page.locator(".detail:visible")
    assert (detail.locator("polyline").count(), detail.locator(".runs tr").count()) == (3, 4)
    assert "ran out of memory" in detail.inner_text()


def test_a_joined_config_stands_in_its_series(opened):
    write("logs/bert_base_1gpu.log", arcface(steady()))
    write("logs/bert_base_8gpu.log", arcface(steady(7000), 8))
    write("logs/bert_gpu32.log", arcface(steady(25000), 32))
    write("logs/alex_gpu32.log", arcface(steady(25000), 32))
    assert names(opened()) == ["alex · 32g", "bert_base · 1n1g", "bert_base · 8g", "bert_base · 32g"]


def test_the_title_the_settings_and_the_dark_theme(opened):
    write("benchlog.toml", "warmup = 7  # <b>\n")
    page = opened(FIXTURES, "--title", "Q3 <i>", color_scheme="dark")
    assert (page.title(), page.locator("#method pre").last.inner_text()) == ("Q3 <i>", "warmup = 7  # <b>")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 24, 27)"
    assert page.evaluate("getComputedStyle(document.querySelector('svg text')).fill") == "rgb(232, 232, 232)"


def test_a_keyboard_can_skip_a_table(opened):
    page = opened(FIXTURES)
    page.get_by_role("link", name="Skip this table").focus()
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == "table-1-end"
    assert [page.get_by_role(role).count() for role in ("banner", "navigation", "main", "search")] == [1] * 4


@pytest.mark.parametrize(
    ("command", "sides"), [("report", ["logs"]), ("compare", ["logs"] * 2), ("trend", ["logs"] * 2)]
)
def test_labels_stay_text(opened, command, sides):
    for name in ("<img src=x onerror=alert(1)>", "#ffffff"):
        write(f"logs/{name}/train.log", arcface([1000] * 20 + [10] + [1000] * 20))
    page = opened(*sides, "--layout", "{model}/train.log", command=command)
    assert (page.locator("img").count(), names(page)) == (0, ["#ffffff", "<img src=x onerror=alert(1)>"])
    assert "--stat" in page.locator("#warnings code").all_inner_texts()


@pytest.mark.parametrize("command", ["compare", "trend"])
def test_a_page_of_verdicts(opened, command):
    page = opened(repeats("old"), repeats("new", times=(1250, 1251)), command=command, status=1, width=390)
    assert page.title().endswith(": failed")
    assert page.locator(".main tbody td:visible").all_inner_texts()[-3:-1] == ["-20.0%", "regressed"]


def test_five_hundred_configs(opened):
    for index in range(500):
        arcface_run(steady(1000 * (1 + index % 2 * 6), 150), ("1n1g", "1n8g")[index % 2], model=f"m{index // 2}x")
    page = opened()
    assert Path("report.html").stat().st_size < 5e6
    page.get_by_label("Filter rows").fill("m249x 1n8g")
    assert page.locator("#count").inner_text() == "1 of 500 rows"


@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_of_outliers_names_the_slow_node(opened, width):
    page = opened(FIXTURES.parent / "cluster", width=width, command="outliers", status=1)
    assert page.locator(".answer dd").first.inner_text() == "node-04."
    assert (names(page)[0], len(names(page))) == ("node-04", 6)
    assert right_edge(page, ".main td") <= width
    page.locator(".main > tbody th button").first.click()
    assert page.locator(".runs:visible tr").nth(1).inner_text().split()[0] == "all_reduce"
    assert "Each pair: alltoall" in page.locator(".pictures").inner_text()


def test_a_timeline_has_a_key_to_its_colours(opened):
    page = opened(FIXTURES)
    page.get_by_role("button", name="1n8g").click()
    lines = page.eval_on_selector_all("#row-3 polyline", "all => all.map(one => getComputedStyle(one).stroke)")
    swatches = page.eval_on_selector_all("#row-3 .key span", "all => all.map(one => getComputedStyle(one).color)")
    assert (len(set(lines)), swatches[:3]) == (3, lines)
    texts = [text[1:] for text in page.locator("#row-3 .key li").all_inner_texts()]
    assert texts == ["repeat 1", "repeat 2", "repeat 3 (failed)", "warm-up"]


@pytest.mark.parametrize(
    ("flags", "limit"), [((), "2%, or 5% where a side has a single run"), (("--threshold", 7.5), "7.5%")]
)
@pytest.mark.parametrize(("command", "leads"), [("compare", ["Old", "New"]), ("trend", ["First", "Latest"])])
def test_a_gate_states_its_sides_and_its_threshold_at_the_top(opened, command, leads, flags, limit):
    found = summary(opened(repeats("main"), repeats("branch"), *flags, "--where", "model=gpt", command=command))
    assert [found[lead] for lead in leads] == [["main."], ["branch."]]
    assert found["Threshold"] == [f"A change in throughput counts beyond {limit}."]
    assert found["Judged"] == ["Only what meets --where model=gpt."]


def test_a_comparisons_headline_has_its_doubt_and_leads_to_diff(opened):
    stalling = [[1250] * 25 + [9000] + [1250] * 14] * 3
    page = opened(repeats("old"), repeats("new", times=stalling), command="compare", status=1)
    assert summary(page)["Worst"][0].endswith("% (doubtful: stalls).")
    assert page.locator("pre").first.inner_text().startswith("benchlog diff old new")


def nightlies():
    losses = {"a": 1090, "b": 1250, "c": 900, "d": 1000}
    paths = [f"ci/nightly-2025-03-0{day}-h100-cluster/artifacts/build/benchmark-logs" for day in range(1, 7)]
    for day, path in enumerate(paths):
        for name, step_ms in losses.items():
            repeats(path, name, [step_ms if day > 2 else 1000] * 2, steps=12)
    return paths


def test_a_trends_ticks_show_what_differs_and_its_shifts_sort_by_size(opened):
    page = opened(*nightlies(), command="trend", status=1)
    ticks = [text for text in page.locator(".pictures svg").first.locator("text").all_text_contents() if "-" in text]
    assert ticks == ["2025-03-01", "2025-03-03", "2025-03-04", "2025-03-06"]
    page.get_by_role("button", name="main shift").click()
    assert names(page) == [f"{name} · 8g" for name in "bacd"]


def test_an_mlperf_row_has_its_system_and_scaling_factor(opened):
    submission("air_n2", 2, [9, 10, 50], factor=1.5)
    submission("liquid_n8", 8, [3, 4, 5], factor=1.25)
    page = opened()
    assert names(page) == ["system air_n2 · 2n8g", "system liquid_n8 · 8n8g"]
    assert page.locator("#row-1 > tr:first-child > td").all_inner_texts()[:3] == ["15.000", "10.000", "1.5000"]
    assert listed(page, 1).items() >= {"score": "5.000 min", "scaling factor": "1.2500"}.items()
    assert summary(page)["Scaling"] == ["by the score: Efficiency is 75% for system liquid_n8 · 8n8g."]
