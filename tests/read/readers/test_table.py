import json

import pytest
from helpers import codes, error_of, one_run, write
from pytest import approx
from samples.inferred import ROWS, as_csv, log, rows


def as_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
@pytest.mark.parametrize(("name", "saved"), [("m.csv", as_csv), ("m.jsonl", as_json_lines)])
def test_tables(row, name, saved):
    run = one_run(saved(rows(row)), name)
    assert (run.throughput["sustained"], codes(run)) == (approx(4, rel=0.02), set())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + as_csv(rows()).replace("\n", "\r\n"),
        as_csv(rows(), ";").replace(".", ","),
        as_csv(rows(), "\t"),
        as_csv(rows(), ", ") + ",,,\n\n",
        as_csv([row | {"note": '"a, ""b""\nc"'} for row in rows()]),
        as_csv(rows())[:-40],
        "sep=,\nA title\n\n" + as_csv(rows()),
        "step;loss;steps/s;elapsed_ms\n" + "".join(f"{4 * n};1,5;4;{n}.000,5\n" for n in range(1, 30)),
        json.dumps(rows(), indent=2),
    ],
    ids=[
        "excel",
        "decimal commas",
        "tabs",
        "padding",
        "quotes",
        "cut off",
        "a title",
        "thousands points",
        "a JSON list",
    ],
)
def test_tables_as_people_save_them(text):
    assert one_run(text, "m.json" if text[0] == "[" else "m.csv").throughput["sustained"] == approx(4, rel=0.01)


def test_a_table_without_a_clock_says_so():
    assert "columns step and loss" in error_of("table", write("m.csv", "step,loss\n1,0.5\n2,0.4\n3,0.3\n"))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("#Iters Seconds Loss", "{0.total_step} {0.elapsed:.3f} 1.5"),
        ("epoch   iteration   train loss   elapsed time", "{0.epoch}  {0.total_step:8}  1.5  {0.elapsed:.3f}"),
        ("| step | loss | time (s) |\n|---|---|---|", "| {0.total_step} | 1.5 | {0.elapsed:.3f} |"),
    ],
)
def test_printed_columns(header, row):
    run = one_run(f"Starting\n{header}\n{log(row)}")
    assert (run.throughput["sustained"], codes(run)) == (approx(4, rel=0.02), set())
