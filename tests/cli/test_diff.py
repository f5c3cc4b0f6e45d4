"""The logs in here are synthetic."""

import gzip
import json
import random
from pathlib import Path

import pytest
from helpers import CRASH, EXAMPLES, HOSTILE, OOM, cli, document, error_of, flowing, megatron, repeats, seg, write
from pytest import approx

import benchlog


def table(**values):
    return "".join(f"  {name} ........ {value}\n" for name, value in values.items())


def timed(forward_ms, backward_ms, **settings):
    timers = f"lm loss: 2.5 |\ntime (ms) | forward-compute: {forward_ms} | backward-compute: {backward_ms}"
    return megatron(forward_ms + backward_ms + 100, header=table(**settings), fields=timers)


def answer(a, b, *flags):
    return flowing(cli("diff", write("a.log", a), write("b.log", b), *flags).stdout.split("\n\n")[0])


def test_the_document_and_the_api():
    a = write("a_2n4g.log", timed(300, 600, overlap="True", seed=1))
    b = write("b_2n4g.log", "NCCL INFO Using network Socket\n" + timed(300, 1600, overlap="False", seed=2))
    found = document("diff", a, b)
    assert (found["schema_version"], found["unit"], found["change"]) == (1, "samples/s", approx(-0.5, abs=0.002))
    assert [found["b"][key] for key in ("path", "throughput", "step_ms", "gpus")] == [
        str(b),
        approx(32, 0.002),
        approx(2000, 0.002),
        8,
    ]
    assert [(one["name"], one["a_ms"], one["b_ms"]) for one in found["phases"]] == [
        ("backward-compute", 600, 1600),
        ("forward-compute", 300, 300),
        ("other", approx(100, abs=2), approx(100, abs=2)),
    ]
    assert (found["settings"], found["hidden"]) == ([{"name": "overlap", "a": "True", "b": "False"}], 1)
    assert [(one["code"], one["side"], one["file"], one["line"]) for one in found["clues"]] == [
        ("nccl-sockets", "b", str(b), 1)
    ]
    assert " ".join(found) == "schema_version unit change a b phases timers_overlap sizes settings hidden clues"
    assert (
        " ".join(found["a"])
        == "path throughput step_ms gpus unit scope throughput_per_gpu work_per_step runs status labels notes"
    )
    assert benchlog.diff(a, b).to_dict() == found
    assert len(benchlog.diff(a, b, all=True).settings) == 2


def test_the_answer_leads():
    assert answer(timed(300, 600), timed(300, 850)) == (
        "B's throughput is 20.0% below A's: a step takes 25.0% longer for the same work. "
        "The largest change is in backward-compute: +250.0 ms, where the step's is +250.0 ms."
    )


@pytest.mark.parametrize(
    ("step_ms", "batch", "gpus", "words"),
    [
        (1009, 64, 8, "is within 1% of A's: a step takes as long for the same work."),
        (1011, 64, 8, "is 1.1% below A's: a step takes 1.1% longer for the same work."),
        (400, 16, 8, "is 37.5% below A's: a step takes 60.0% less time, but does 75.0% less work."),
        (500, 128, 8, "is 4.00× A's: a step takes 50.0% less time, and does 2.00× the work."),
        (1250, 128, 16, "is 60.0% above A's on 16 GPUs against 8, which is 20.0% less per GPU: a step takes 25.0% longer, but does 2.00× the work."),
    ],
)  # fmt: skip
def test_it_says_which_moved(step_ms, batch, gpus, words):
    b = megatron(step_ms).replace("size:    64", f"size: {batch}").replace("world size: 8", f"world size: {gpus}")
    assert answer(megatron(), b, "--warmup", 0) == f"B's throughput {words}"


def test_throughputs_of_different_units_give_no_change():
    in_steps = "".join(f"step {step} loss 2.5 step time 2.0s\n" for step in range(1, 30))
    assert "other work, so the throughputs cannot be compared" in answer(megatron(), in_steps)
    in_tokens = "".join(f"step {step} loss 1.5 tokens/s 900\n" for step in range(20))
    assert "cannot be compared, since A's is in samples/s and B's in tokens/s" in answer(megatron(), in_tokens)
    found = document("diff", "a.log", "b.log")
    assert (found["change"], found["unit"]) == (None, None)


def test_rates_of_unlike_scope_give_no_change():
    steps = "".join(f"step: {step}  loss: 2.75  tps: 500\n" for step in range(1, 20))
    found = document("diff", write("a.log", steps), write("b_4gpu.log", steps))
    assert (found["change"], found["a"]["scope"], found["b"]["scope"]) == (None, "device", "global")


def test_a_servers_result_has_settings_and_no_step():
    for name, (concurrency, rate) in {"a": (8, 500.0), "b": (32, 400.0)}.items():
        result = {"max_concurrency": concurrency, "completed": 9, "output_throughput": rate, "mean_e2el_ms": rate}
        write(f"{name}.json", json.dumps(result | {"mean_ttft_ms": rate}))
    found = document("diff", "a.json", "b.json")
    assert (found["change"], found["b"]["step_ms"]) == (approx(-0.2), None)
    assert found["settings"] == [{"name": "max_concurrency", "a": "8", "b": "32"}]


def test_the_timers_of_repeats_are_their_medians():
    for repeat, forward_ms in enumerate((300, 320, 305), 1):
        write(f"logs/gpt_run{repeat}.log", timed(forward_ms, 600))
    assert {one["name"]: one["a_ms"] for one in document("diff", "logs", "logs")["phases"]}["forward-compute"] == 305


@pytest.mark.parametrize(("forward_ms", "overlaps"), [(1090, False), (1110, True)])
def test_small_timers_share_a_row_and_an_overlap_is_told(forward_ms, overlaps):
    text = megatron(fields=f"lm loss: 2.5 |\ntime (ms) | forward-compute: {forward_ms} | send: 1.0 | receive: 2.0")
    shown = flowing(cli("diff", write("a.log", text), "a.log").stdout)
    assert "2 more timers 3.0 3.0 +0.0 ms" in shown
    assert ("The timers overlap: they add up to 111% and 111% of the step." in shown) == overlaps


@pytest.mark.parametrize(("beside_ms", "overlaps"), [(0, False), (900, True)])
def test_timers_that_overlap_name_no_culprit(beside_ms, overlaps):
    a, b = (timed(forward_ms, 600).replace(": 600", f": 600 | generate: {beside_ms}") for forward_ms in (300, 400))
    assert ("largest change" in answer(a, b), benchlog.diff("a.log", "b.log").timers_overlap) == (
        not overlaps,
        overlaps,
    )


def test_where_nothing_differs_it_says_so():
    shown = cli("diff", write("a.log", timed(300, 600, amp=1)), "a.log").stdout
    assert "No setting differs" in shown
    assert "No known line signals a cause." in shown


def test_a_clue_on_both_sides_explains_nothing():
    text = megatron(header="Profiling active\n")
    assert (
        "Both, so it explains nothing: The profiler" in cli("diff", write("a.log", text), write("b.log", text)).stdout
    )
    assert [clue["side"] for clue in document("diff", "a.log", "b.log")["clues"]] == ["both"]


def test_timers_that_only_one_side_prints():
    assert "Only B prints timers" in cli("diff", write("a.log", megatron()), write("b.log", timed(300, 600))).stdout


@pytest.mark.parametrize("steps", [0, 12])
def test_a_crashed_side_is_compared_as_far_as_it_got(steps):
    crashed = megatron(2000, steps=steps, planned=40, header=table(batch=8, amp=1, depth=2)) + OOM
    assert "B failed, and is compared as far as it got. It ran out of memory" in answer(
        timed(300, 600, batch=4, amp=1, depth=2), crashed
    )
    found = document("diff", "a.log", "b.log")
    assert (found["b"]["status"], found["settings"][0]["name"]) == ("failed", "batch")
    assert found["change"] == (approx(-0.5, abs=0.003) if steps else None)


@pytest.mark.parametrize("columns", [80, 100])
def test_the_text_fits_one_screen_however_much_differs(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    for name in "ab":
        timers = "lm loss: 2.5 |\ntime (ms) | " + " | ".join(f"part-{letter}: 50.0" for letter in "abcdefghijklmno")
        values = {f"{'deep.' * 20}key_{number}": "x" * 200 + name * 200 for number in range(300)}
        write(f"{name}.log", megatron(1000 if name == "a" else 1500, header=table(**values), fields=timers))
    lines = cli("diff", "a.log", "b.log").stdout.splitlines()
    assert len(lines) <= 33
    assert max(map(len, lines)) <= columns
    assert sum("xaaa" in line and "xbbb" in line for line in lines) == 10


def test_folders_are_pooled_and_where_chooses():
    for side, times in (("old", (1000, 1002, 998)), ("new", (1250, 1252, 1248))):
        repeats(side, "gpt_1n8g", times)
        repeats(side, "bert_1n8g")
    assert "old holds 2 configs: bert and gpt. Choose one with --where model=bert," in error_of("diff", "old", "new")
    found = document("diff", "old", "new", "--where", "model=gpt")
    assert (found["a"]["runs"], found["change"]) == (3, approx(-0.2, abs=0.002))


def test_the_folders_above_two_logs_give_labels():
    a, b = (write(f"{gpus}gpu/run1/train.log", "".join(seg([100] * 20))) for gpus in (1, 4))
    assert document("diff", a, b)["change"] == approx(3)


def test_a_logs_error_file_is_read_too_unless_it_is_the_other_side():
    for job, size in ((4711, 4), (4712, 8)):
        write(f"{job}.out", megatron())
        write(f"{job}.err", f"+ python train.py --batch {size}\n")
    assert [one["name"] for one in document("diff", "4711.out", "4712.out")["settings"]] == ["batch"]
    write("4711.err", megatron(2000))
    assert document("diff", "4711.out", "4711.err")["change"] == approx(-0.5, abs=0.002)


def test_a_compressed_log_and_standard_input():
    a = write("a.log.gz", gzip.compress(timed(300, 600, amp=1).encode()))
    assert "amp      1  0" in cli("diff", a, "-", stdin=timed(300, 900, amp=0).replace("\n", "\r\n")).stdout


def test_bad_input():
    a = write("a.log", megatron())
    cli("parse", a, "-o", "saved.json")
    assert "saved.json is saved results, which hold no settings" in error_of("diff", a, "saved.json")
    assert "no log recognised in notes.log" in error_of("diff", a, write("notes.log", "hello\n"))
    assert "gone does not exist" in error_of("diff", "gone", a)
    assert "End the name in .txt, .md or .json" in error_of("diff", a, a, "-o", "out.csv")
    assert "is one of the inputs" in error_of("diff", a, a, "-o", a)
    with pytest.raises(benchlog.BenchlogError, match="two paths"):
        benchlog.diff(benchlog.parse(a), a)


@pytest.mark.parametrize("text", HOSTILE[:-1])
def test_text_from_a_log_stays_text_in_markdown(text):
    cli("diff", write("a.log", timed(300, 600, mode="a")), write("b.log", timed(300, 600, mode=text)), "-o", "out.md")
    (row,) = [line for line in Path("out.md").read_text().splitlines() if line.startswith("| mode")]
    assert text in row.replace("\\\\", "\0").replace("\\", "").replace("\0", "\\")
    assert text not in row or text == "=cmd()"


PLACES_OF_KEYS = [
    "  hf_token ........ {key}",
    "Namespace(api_key='{key}', lr=1)",
    "Namespace(extra=['--hf_token', '{key}'], envs=[{{'name': 'a', 'password': '{key}'}}])",
    "Namespace(credentials={{'user': 'me', 'value': '{key}'}})",
    "+ export WANDB_API_KEY={key}",
    "+ export AWS_ACCESS_KEY_ID={key}",
    "+ export GITHUB_PAT={key}",
    "+ export DB_PASS={key}",
    "+ export SLACK_WEBHOOK_URL=https://example.org/services/{key}",
    "+ export ENDPOINT=https://example.org/a?sig={key}",
    "+ HF_TOKEN={key} python a.py --wandb-key {key} -p {key} --mirror=https://me:{key}@example.org auth.token={key}",
    "+ python a.py --password correct {key}",
    "secrets:\n  wandb: {key}\n  other:\n    - {key}",
    'Config {{\n  "auth": "{key}"\n}}',
    "Logging in with token: {key}, user: me",
    "Authorization: Bearer {key}",
    "PARAMETER api key : {key}  lr : 1",
    '{{"api_key":\n  "{key}"}}',
]


@pytest.mark.parametrize("place", PLACES_OF_KEYS)
@pytest.mark.parametrize("on_both", [True, False])
def test_no_key_reaches_any_output(place, on_both):
    a = write("a.log", megatron(header=place.format(key="hunter2xx") + "\n" if on_both else ""))
    b = write("b.log", megatron(header=place.format(key="hunter3xx") + "\n") + CRASH)
    texts = [
        cli("diff", a, b, "--format", kind, *flags).output
        for kind in ("text", "md", "json")
        for flags in ([], ["--all"])
    ]
    assert not [
        text for text in [*texts, repr(benchlog.diff(a, b, all=True)), cli("explain", b).output] if "hunter" in text
    ]


@pytest.mark.parametrize("tee", ["", "[default0]:"])
def test_wherever_srun_cuts_one_row_the_same_settings_differ_and_no_key_shows(tee):
    rng = random.Random(0)
    values = {f"setting_{letter}": rng.choice(["False", "None", "1024", "[1, 2]"]) for letter in "abcdefgh"}
    for _ in range(EXAMPLES):
        for name, amp in (("a", "True"), ("b", "False")):
            header = table(first=1, second=2, **values, hf_token=f"hunter{name}", amp=amp, last=1, very_last=2)
            lines = [tee + line for line in megatron(header=header, steps=6).splitlines()]
            index = rng.randrange(3, 13)
            column = rng.randrange(1, len(lines[index]))
            lines[index : index + 1] = lines[index][:column], lines[index][column:]
            write(f"{name}.log", "".join(f"0: {line}\n" for line in lines))
        found = benchlog.diff("a.log", "b.log", all=True).settings
        assert [(one.name, one.a, one.b) for one in found] == [("amp", "True", "False"), ("hf_token", "***", "***")]


def test_noise_that_is_all_that_differs_is_named():
    a, b = (write(f"{seed}.log", megatron(header=table(seed=seed, amp=True))) for seed in (1, 2))
    assert "The settings differ only in seed, taken for noise." in cli("diff", a, b).stdout
    assert "No setting differs" in cli("diff", a, a).stdout


def launch(disabled, prefix=""):
    return f"{prefix}[2026-04-10 16:25:50,343] [INFO] [launch.py:155:main] 0 NCCL_IB_DISABLE={disabled}\n"


WORKER = megatron(header=table(amp=True, layers=2))
CRASHED_WORKER = megatron(header=table(amp=True, layers=2), steps=9, planned=40) + CRASH


@pytest.mark.parametrize(
    "log_with",
    [
        pytest.param(lambda value: launch(value, "node1: ") + WORKER, id="behind a host"),
        pytest.param(lambda value: launch(value) + CRASHED_WORKER + WORKER, id="the workers were restarted"),
        pytest.param(lambda value: launch(7) + CRASHED_WORKER + launch(value) + WORKER, id="launched again"),
    ],
)
def test_a_launchers_variables_are_settings(log_with):
    found = benchlog.diff(write("a.log", log_with(0)), write("b.log", log_with(1)))
    assert [(one.name, one.a, one.b) for one in found.settings] == [("NCCL_IB_DISABLE", "0", "1")]


def test_a_variable_of_an_earlier_launch_is_not_in_effect():
    earlier = launch(1) + launch(1).replace("IB_DISABLE", "DEBUG") + launch(1).replace("IB_DISABLE", "NVLS")
    later = earlier.partition("\n")[2] + WORKER
    assert benchlog.diff(write("a.log", earlier + CRASHED_WORKER + later), write("b.log", later)).settings == []


def test_a_socket_is_no_setting_and_an_image_is_one():
    header = "connected on SocketImpl(fd={0}, remote=[::]:2950{0}).\nContainer image: nvcr.io/nvidia/pytorch:2{0}.01\n"
    a, b = (write(f"{number}.log", megatron(header=header.format(number))) for number in (4, 5))
    assert [one.name for one in benchlog.diff(a, b, all=True).settings] == ["Container image"]
