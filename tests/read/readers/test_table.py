import json
import tracemalloc

import pytest
from helpers import codes, error_of, note_of, one_run, write
from pytest import approx
from samples.inferred import ROWS, as_csv, log, rows

import benchlog
from benchlog.read.readers.table import cells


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


def table(header, row, count=40):
    """`n` counts from 1, and `m` is 0, 1 or 2."""
    return header + "\n" + "".join(row.format(n=n, m=n % 3) + "\n" for n in range(1, count + 1))


@pytest.mark.parametrize(
    ("header", "row", "rate"),
    [
        ("step\tloss\tstep_time_s", "{n}\t2\t0,500", 2),
        ("step\tloss\tstep_time_s", "{n}\t2,5\t1,250", 0.8),
        ("step;loss;step_time_s", "{n};2;1,250", 0.8),
        ("step;loss;step_time_s", "{n};2.5;1.250", 0.8),
        ("step;loss;step_time_s", "{n};2;1.250", 0.8),
        ("step\tloss\tstep_time_s", "{n}\t2,345\t1,250", 0.8),
        ("step,loss,step_time", '{n},"2,5","0,5 s"', 2),
        ("step,loss,tokens/s", '{n},2.5,"12,34{m}"', 12341),
        ("step;loss;tokens/s", "{n};2,5;12.34{m}", 12341),
        ("step;loss;tokens/s", "{n};2,5;12\u202f34{m},5", 12341.5),
        ("step\tloss\ttokens/s", "{n}\t2.5\t12 34{m}", 12341),
        ("step;loss;tokens/s", "{n};2.5;1'012'34{m}.5", 1012341.5),
        ("step,loss,elapsed_s", '"{n},000",2,{n}00', 10),
        ("STEP,LOSS,STEP_TIME_NS", "{n},2.5,2000000000", 0.5),
        ("Step,Loss,Timestamp,,", "{n},2.5,17400000{n:02}000000000,,", 1),
        ("step,loss,timestamp", "{n},2.5,202503041000{n:02}", 1),
        ("step,loss,timestamp", "{n}00,2.5,03/04/2025 10:{n:02}", 100 / 60),
        ("step,loss,timestamp", "{n}00,2.5,45720.4{n:02}125", 100 / 86.4),
        ("step,loss,timestamp", "{n},2.5,457{n:02}.125", 1),
        ("step,loss,time", "{n},2.5,0:{n:02}", 1),
        ("step,loss,time", "{n}00,2.5,1:{n:02} PM", 100 / 60),
        ("step,loss,elapsed", "{n},2.5,10:{n:02}", 1),
        ("step,loss,@timestamp,time", "{n},2.5,2025-03-04T11:00:00.{n:02}1Z,2025-03-04 10:00:{n:02}", 1),
    ],
)
def test_a_column_has_one_spelling(header, row, rate):
    run = one_run(table(header, row), "m.csv")
    assert (run.throughput["sustained"], codes(run)) == (approx(rate, rel=1e-4), set())


@pytest.mark.parametrize(
    ("header", "row", "words"),
    [
        ("step\tloss\tstep_time_s", "{n}\t2\t1,250", "may be 1250 or 1.250"),
        ("step,loss,timestamp", "{n}00,2.5,10:{n:02}", "may be hours and minutes, or minutes and seconds"),
        ("step,loss,step_time_s", "{n},2,5,0,5", "has no row that fits them"),
        ("step,loss,time", "{n},2.5,5000000000{n:02}000", "has no timestamp"),
    ],
)
def test_two_readings_are_refused_and_named(header, row, words):
    assert words in error_of("table", write("m.csv", table(header, row)))


HEADER = "step,loss,samples_per_sec"


@pytest.mark.parametrize(
    ("more", "records", "lost"),
    [
        ("41,2.5,0.7,100\n42,2.5,0.7,100\n", 40, "2 lines"),
        ("41,100\n", 40, "1 line"),
        ("41,2.5,#DIV/0!\n", 40, "1 line"),
        ("41,2.5,10", 40, "1 line"),
        ("Total,100,4000\n", 40, None),
        ("41,2.5,100", 41, None),
        ("41,2.5,\n,,\n# 3,4\nSource: a lab\n", 40, None),
        ("step,loss,lr,samples_per_sec\n41,2.5,0.7,100\n", 41, None),
    ],
)
def test_a_row_that_does_not_fit_is_left_out_with_a_note(more, records, lost):
    run = one_run(table(HEADER, "{n},2.5,100") + more, "m.csv", warmup=0)
    assert (run.throughput["min"], run.window.records) == (100, records)
    assert [(one.seen, one.line) for one in run.notes if one.is_warning] == [(f"Left out: {lost}.", 42)] * bool(lost)


@pytest.mark.parametrize(
    ("name", "header", "row", "bad"),
    [
        ("m.jsonl", "", '{{"step": {n}, "loss": 2.5, "img/s": 100}}', '{"step": 41, "lo'),
        ("m.log", "step loss img/s", "{n} 2.5 100", "41 2.5"),
    ],
)
def test_so_is_a_damaged_line_of_json_or_of_printed_columns(name, header, row, bad):
    assert note_of(one_run(table(header, row) + bad + "\n", name), "bad-lines").line == 42


@pytest.mark.parametrize(("name", "label"), [("run", "run"), ("Job ID", "job_id")])
@pytest.mark.parametrize("take_turns", [True, False])
def test_a_run_column_gives_separate_runs(name, label, take_turns):
    lines = [f"{run},7,{step},2.5,{rate}\n" for step in range(1, 30) for run, rate in (("a", 100), ("b", 200))]
    lines = lines if take_turns else lines[::2] + lines[1::2]
    runs = benchlog.parse(write("m.csv", f"{name},seed,{HEADER}\n" + "".join(lines))).runs
    found = [(run.labels, run.throughput["median"], codes(run)) for run in runs]
    assert found == [({"model": "m", label: "a"}, 100, set()), ({"model": "m", label: "b"}, 200, set())]


@pytest.mark.parametrize(
    ("epochs", "second_starts_at", "rates"),
    [
        pytest.param((1, 1), 1, {"flash": 100, "plain": 200}, id="a kernel for each run"),
        pytest.param((1, 1), 30, {None: 150}, id="a word that changes in the middle of a run"),
        pytest.param((1, 2), 1, {None: 150}, id="a word for each epoch"),
    ],
)
def test_a_column_that_changes_where_the_steps_start_again(epochs, second_starts_at, rates):
    lines = [f"flash,{epochs[0]},{step},2.5,100\n" for step in range(1, 30)]
    lines += [f"plain,{epochs[1]},{second_starts_at + step},2.5,200\n" for step in range(29)]
    runs = benchlog.parse(write("m.csv", f"kernel,epoch,{HEADER}\n" + "".join(lines)), warmup=0).runs
    assert {run.labels.get("kernel"): run.throughput["median"] for run in runs} == rates


def test_a_run_that_shows_no_speed_and_runs_in_columns_are_warned_of():
    assert codes(one_run(table(f"run,{HEADER}", "a,{n},2.5,100") + "b,1,2.5,100\n", "m.csv")) == {"bad-lines"}
    assert codes(one_run(table("Step,a - img/s,b - img/s", "{n},100,105"), "m.csv")) == {"unconfirmed"}


def test_a_long_table_is_read_in_blocks(monkeypatch):
    monkeypatch.setattr(cells, "_ROWS_IN_A_BLOCK", 1000)
    lines = [{"step": step, "loss": 2.5, "timestamp": 1.7e9 + step / 2} for step in range(30_000)]
    write("m.jsonl", as_json_lines([*lines, lines[-1] | {"step": 30_000, "lr": 0.1}]))
    benchlog.parse(write("first.csv", table(HEADER, "{n},2.5,100")))
    tracemalloc.start()
    (run,) = benchlog.parse("m.jsonl").runs
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (run.throughput["median"], peak / len(lines) < 350) == (2, True)


def test_hours_and_minutes_are_refused_across_midnight_too():
    rows = "".join(f"{n}00,2.5,{(23 + n // 20) % 24}:{n % 20 * 3:02}\n" for n in range(1, 40))
    assert "hours and minutes" in error_of("table", write("m.csv", f"step,loss,timestamp\n{rows}"))


def test_rates_that_cross_a_thousand_are_grouped():
    rows = "".join(f'{n},2,"{997 + n % 6:,}"\n' for n in range(1, 40))
    assert one_run(f"step,loss,img/s\n{rows}", "m.csv").throughput["max"] == 1002


def test_a_column_of_minutes_is_read_over_spans_of_twenty():
    rows = "".join(f"{200 * n},2.5,03/04/2025 10:{100 * n // 60:02}\n" for n in range(36))
    run = one_run(f"step,loss,timestamp\n{rows}", "m.csv")
    assert (run.throughput["min"], run.throughput["max"]) == approx((2, 2), rel=0.05)


def test_a_column_that_begins_in_a_later_block(monkeypatch):
    monkeypatch.setattr(cells, "_ROWS_IN_A_BLOCK", 2)
    found = cells.gathered((cells.Row(n, {"step": n} | ({"loss": 2.5} if n == 3 else {})) for n in range(5)), {})
    assert list(found.columns[1].blocks()) == [["", ""], ["", "2.5"], [""]]


def test_rows_that_say_that_they_do_not_train_are_left_out():
    text = table("epoch,is_train,loss,samples_per_sec", "{n},True,2.5,1000\n{n},False,2.5,4000")
    assert one_run(text, "m.csv").figure("sustained") == approx(1000)
