"""Reading an open page, and studies to make one of."""

import json

from helpers import flowing, write


def names(page):
    return page.locator(".main > tbody:visible > tr > th > button").all_inner_texts()


def summary(page):
    """The lines under each lead."""
    groups = page.locator(".answer > div").all()
    return {one.locator("dt").inner_text(): list(map(flowing, one.locator("dd").all_inner_texts())) for one in groups}


def listed(page, row=0):
    """Opens a row, and gives its figures."""
    page.locator(".main > tbody:visible > tr > th > button").nth(row).click()
    entries = page.locator(".main > tbody:visible").nth(row).locator(".list > div").all()
    return {entry.locator("dt").inner_text(): entry.locator("dd").inner_text() for entry in entries}


def boxes(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(one => one.getBoundingClientRect().toJSON())")


def right_edge(page, selector):
    return max(box["right"] for box in boxes(page, selector))


def served(name, rate, ttft_ms=90.0, failed=0):
    """A result of vLLM's benchmark."""
    result = {"model_id": "tiny", "num_prompts": 100, "completed": 100 - failed, "failed": failed, "duration": 20.0}
    result |= {"total_output_tokens": 20 * rate, "output_throughput": rate, "median_tpot_ms": rate / 100}
    result |= {"median_ttft_ms": ttft_ms / 2, "p99_ttft_ms": ttft_ms, "p99_itl_ms": ttft_ms / 10}
    write(f"logs/{name}.json", json.dumps(result))


def sweep():
    """Three pairs of lengths at three loads. The digits of each also stand in the others' names and figures."""
    for order, (prompt, answer) in enumerate([(128, 2048), (2048, 128), (2048, 2048)], 1):
        for load in (8, 32, 128):
            served(f"in{prompt}_out{answer}_c{load}", 2048 + 100 * order + load, ttft_ms=10 * load + order)
