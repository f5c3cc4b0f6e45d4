import json

from helpers import cli, codes, flowing, one_run, write
from pytest import approx


def test_lines_in_other_units_are_not_averaged():
    text = "step: 1, ips: 100.0 images/sec\nstep: 1, ips: 9000.0 tokens/sec\nstep: 2, ips: 100.0 images/sec\n"
    assert one_run(text).throughput["max"] == 100


def test_a_number_that_other_output_cuts_into_is_no_record():
    lines = [f"step: {n:2}  loss: 2.5  tps: 9,000  mfu: 30%\n" for n in range(1, 30)]
    lines[9] = "step: 10  loss: 2.5  tps: 9,0NCCL INFO\n"
    run = one_run(lines)
    assert (run.throughput["min"], codes(run)) == (9000, {"bad-lines"})


USERS_METRIC = """
[formats.mine]
pattern = 'round (?P<step>\\d+) rate (?P<throughput>{number}) power (?P<power_w>{number})'
metrics.power_w = { better = "lower", title = "power", unit = "W" }
"""


def test_a_users_own_metric_works_everywhere():
    write("benchlog.toml", USERS_METRIC)
    for side, watts in (("old", 300), ("new", 400)):
        write(f"{side}/a.log", "".join(f"round {n} rate 50.0 power {watts}\n" for n in range(1, 20)))
    cli("parse", "old", "-o", "old.json")
    assert json.loads(cli("parse", "old.json").stdout)["configs"][0]["metrics"] == approx({"power_w": 300})
    assert cli("table", "old", "--format", "csv").stdout.splitlines()[0].endswith(",power_w")
    assert "power W" in cli("table", "old.json", "--columns", "power_w").stdout
    assert "+33.3% regressed" in flowing(cli("compare", "old.json", "new", "--metric", "power_w", status=1).stdout)


def test_a_pattern_stays_within_a_line():
    log = "".join(f"round {n}\nround {n} took 1,250.0 ms\n" for n in range(5))
    run = one_run(log, pattern=r"round (?P<step>\d+)[^t]*took (?P<step_time_ms>[\d,.]+)")
    assert (run.window.records, run.latency_ms["max"]) == (5, 1250)


def test_a_decimal_comma_is_not_read_as_thousands():
    run = one_run("v=12,5;\nv=12.5;\n", pattern=r"v=(?P<throughput>[\d,.]+)", warmup=0)
    assert (run.throughput["max"], codes(run)) == (12.5, {"bad-lines"})


def test_olmo_cores_bare_lines_are_no_damage():
    lines = (
        f"[step={step}/90,epoch=1]\n" + "    throughput/device/TPS=1,000\n" * (step % 10 == 0) for step in range(1, 91)
    )
    run = one_run(lines, "net_8gpu.log")
    assert (run.throughput["sustained"], run.window.records, run.window.steps, codes(run)) == (8000, 9, 90, set())
