"""Every format on synthetic lines, whose right figures follow from the numbers in them."""

import json

import pytest
from helpers import arcface, codes, error_of, one_run, seg, steady, write
from pytest import approx

import benchlog
from benchlog.formats.registry import Formats
from benchlog.settings import Settings

MEGATRON = (
    " iteration {n:8}/     100 | elapsed time per iteration (ms): 500.0 | global batch size:    64 | lm loss: 1 |"
)
TITAN_HEADER = (
    "Trainer is initialized with local batch size 2, global batch size 16, sequence length 1000, total steps 99\n"
)
TITAN = (
    "[rank0]:\x1b[31mstep: {n:2}  \x1b[32mloss:  2.5  \x1b[34mtps: 4,000  \x1b[36mtflops: 300.00  mfu: 30.00%\x1b[39m"
)
DLL = "DLL 2023-01-01 00:00:00.000000 - "

# name: header, line, format, unit, throughput, latency in ms, GPUs
CASES = {
    "arcface 2021": (
        " - world_size: 8\n - batch_size: 100\n",
        "loss 1, lr: 0.1, epoch: 0, step: {n}, eta: 9.40 hours, throughput: 4000.00 imgs/sec",
        *("paddle", "images/s", 4000, 200, 8),
    ),
    "arcface torch": (
        "",
        "Speed 600.00 samples/sec   Loss 4.1   Epoch: 0   Global Step: {n}   Required: 3 hours",
        *("arcface-torch", "samples/s", 600, None, None),
    ),
    "bert": (
        "PADDLE_TRAINERS_NUM   4\nips: 127.0.0.1\n",
        "tobal step: {n}, epoch: 0, avg_batch_cost: 0.50000 sec, avg_samples: 96.00000, ips: 192.00000 sequences/sec",
        *("paddle", "sequences/s", 768, 500, 4),
    ),
    "bert's shape with a global rate": (
        "PADDLE_TRAINERS_NUM   4\n",
        "step: {n}, avg_batch_cost: 0.50000 sec, avg_samples: 96.00000, ips: 768.00000 sequences/sec",
        *("paddle", "sequences/s", 768, 500, 4),
    ),
    "transformer": (
        "PADDLE_TRAINERS_NUM   2\n 'batch_size': 5000,\n",
        "step_idx: {n}, epoch: 0, batch: 3, avg_speed: 2.00 step/sec, batch_cost: 0.5 sec, ips: 8800.0 words/sec",
        *("paddle", "words/s", 17600, 500, 2),
    ),
    "reordered": (
        "world_size: 2\n",
        "ips: 8.0 samples/sec, batch_cost: 0.5, iter: {n}/999",
        *("paddle", "samples/s", 16, 500, 2),
    ),
    "paddleclas": (
        "num_shards: 8\n",
        "ppcls INFO: [Train][Epoch 1/9][Iter: {n}0/999]lr: 0.1, batch_cost: 0.25s, reader_cost: "
        "0.0, ips: 400.0 images/sec",
        *("paddleclas", "images/s", 3200, 250, 8),
    ),
    "bare": ("ips: None\n", "ips: 123.5", "paddle", "samples/s", 123.5, None, None),
    "megatron": ("using world size: 16,\n", MEGATRON, "megatron", "samples/s", 128, 500, 16),
    "primus": ("", MEGATRON.replace("500.0", "500.0/900.0"), "megatron", "samples/s", 128, 500, None),
    "megatron in seconds": ("", MEGATRON.replace("(ms): 500.0", "(s): 0.5"), "megatron", "samples/s", 128, 500, None),
    "bridge": ("", "Step Time : 9.00s\n" + MEGATRON, "megatron", "samples/s", 128, 500, None),
    "bridge alone": (" global_batch_size: 90\n", "Step Time : 9.00s", "megatron", "samples/s", 10, 9000, None),
    "megatron over deepspeed": (
        "global_step=0, CurrSamplesPerSec=999.0\n" + "noise\n" * 30_000,
        MEGATRON,
        *("megatron", "samples/s", 128, 500, None),
    ),
    "torchtitan": (
        "device mesh with parallelism: pp=1, dp_replicate=2, dp_shard=2, cp=1, tp=2, ep=4\n" + TITAN_HEADER,
        TITAN + "\nvalidate step: {n}  loss: 2.0  tps: 99,000",
        *("torchtitan", "tokens/s", 32000, 500, 8),
    ),
    "torchtitan's older mesh": (
        "Building 2-D device mesh with ['dp_shard', 'tp'], [4, 2]\n" + TITAN_HEADER,
        TITAN,
        *("torchtitan", "tokens/s", 32000, 500, 8),
    ),
    "nemo 2": (
        "Starting with 16 processes\nworld size 8\n",
        "Training epoch 0, iteration {n}/99 | global_batch_size: 32 | global_step: {n} | train_step_timing in s: 2.0 |",
        *("nemo", "samples/s", 16, 2000, 16),
    ),
    "nemo 1": (
        DLL + "PARAMETER cfg/global_batch_size : 100 \n",
        "1/20 [global_step={n}.000, train_step_timing in s=3.990]"
        + DLL
        + "{n} global_step : {n}.0  train_step_timing in s : 4.0  epoch : 0 ",
        *("nemo", "samples/s", 25, 4000, None),
    ),
    "nemo's bar": (
        " global_batch_size: 100\n",
        "1/20 [global_step={n}.000, train_step_timing in s=4.000]\r2/20 [global_step={n}.000, "
        "train_step_timing in s=4.000]",
        *("nemo", "samples/s", 25, 4000, None),
    ),
    "deepspeed": (
        "dist_world_size=4\n",
        "epoch=0/micro_step={n}/global_step={n}, RunningAvgSamplesPerSec=-inf, CurrSamplesPerSec=50.0, Mem=1GB",
        *("deepspeed", "samples/s", 50, None, 4),
    ),
    "maxtext": (
        "Num_devices: 4, shape\n",
        "completed step: {n}, seconds: 0.500, TFLOP/s/device: 100.0, Tokens/s/device: 2000.0, loss: 3.0",
        *("maxtext", "tokens/s", 8000, 500, 4),
    ),
    "nanogpt": (
        "tokens per iteration will be: 491,520\n",
        "iter {n}: loss 3.0, time 1000.00ms, mfu -100.00%",
        *("nanogpt", "tokens/s", 491520, 1000, None),
    ),
    "timm": (
        "Process 0, total 8, device cuda:0.\n",
        "Train: 0 [{n:4}/625 (  1%)]  Loss: 6.9 (6.9)  Time: 0.400s, 5120.00/s  (0.400s, 5120.00/s)  Data: 0.001 (0.1)"
        "\nTest: [   0/2]  Time: 1.707 (1.707)  Loss: 1",
        *("timm", "images/s", 5120, 400, 8),
    ),
    "mmcv": (
        "    samples_per_gpu=8,\ngpu_ids = range(0, 4)\n",
        "Epoch [1][{n}/500]\tlr: 1e-2, eta: 0:09:03, time: 0.500, data_time: 0.010, loss: 2.1",
        *("mmcv", "images/s", 64, 500, 4),
    ),
    "mmengine": (
        "GPU number: 2\nval_dataloader = dict(\n    batch_size=1)\ntrain_dataloader = dict(\n    "
        "a=1,\n    batch_size=8,\n",
        "Iter(train) [{n:4}/1000]  eta: 0:10:17  time: 0.1000  data_time: 0.0006\nIter(val) [5/9]  "
        "time: 9.0  data_time: 1",
        *("mmengine", "images/s", 160, 100, 2),
    ),
    "torchvision": (
        "Namespace(batch_size=32, world_size=8)\n",
        "Epoch: [0]  [{n:4}/4572]  eta: 0:09:10  img/s: 999.0  time: 0.2000  data: 0.0010\nTest:  [ "
        "0/9]  eta: 0:00:01  "
        "time: 9.0  data: 1.0",
        *("torchvision", "images/s", 1280, 200, 8),
    ),
    "tf_cnn": (
        "Batch size:  512 global\n 256 per device\nDevices:  ['/gpu:0', '/gpu:1']\n",
        "{n}\timages/sec: 1024.0 +/- 1.0 (jitter = 2.0)\t7.8",
        *("tf-cnn", "images/s", 1024, 500, 2),
    ),
    "dllogger": (
        DLL + "PARAMETER batch_size : 50  world_size : 4 \n",
        DLL + "Epoch: 0 Iteration: {n}  train.loss : 7.0 None train.compute_ips : 401.0 img/s "
        "train.total_ips : 400.0 img/s",
        *("dllogger", "images/s", 400, 500, 4),
    ),
    "mxnet": (
        DLL + "PARAMETER kv_store : horovod  batch_size : 200 \n",
        DLL + "(0, {n}) train.ips : 400.0 ",
        *("dllogger", "samples/s", 400, 500, None),
    ),
    "dllogger json": (
        'DLLL {"type": "METADATA", "metric": "train_throughput", "metadata": {"unit": "tokens/s"}}\n',
        'DLLL {{"type": "LOG", "step": [{n}], "data": {{"train_throughput": 400.0, "val.total_ips": null}}}}',
        *("dllogger", "tokens/s", 400, None, None),
    ),
}


def log_of(case, count=12):
    header, line, *_ = CASES[case]
    return header + "".join(line.format(n=n) + "\n" for n in range(1, count + 1))


@pytest.mark.parametrize("prefix", ["", "9: [default3]:", "[1,0]<stdout>:"])
@pytest.mark.parametrize("case", CASES)
def test_step_lines(case, prefix):
    header, _, name, unit, rate, latency, gpus = CASES[case]
    steps = log_of(case).removeprefix(header)
    run = one_run(header + "".join(prefix + line + "\n" for line in steps.split("\n")[:-1]), "a.log")
    assert (run.format, run.unit, run.scope, run.labels.get("gpus")) == (name, unit, "global", gpus)
    assert (run.window.records, run.throughput["sustained"], run.latency_ms["p50"]) == approx((12, rate, latency))
    assert codes(run) == set()


@pytest.mark.parametrize("log_format", list(Formats(Settings())), ids=lambda log_format: log_format.title)
def test_each_format_reads_its_samples_and_no_other_claims_them(log_format):
    assert log_format.samples or log_format.name == "events"  # which are binary, and have tests of their own
    for sample in log_format.samples:
        results = benchlog.parse(write(sample.name, sample.text), records=True, warmup=0)
        run, row = results.runs[-1], results.to_frame("runs").iloc[-1]
        assert log_format.title in run.trace.reasons["format"]
        for name, value in sample.gives.items():
            assert row[name] == (value if isinstance(value, str) else approx(value, rel=1e-4)), name


@pytest.mark.parametrize(
    "line", ["ips: 127.0.0.1", "ips: None", "chips: 8", "throughput: 364.8 TFLOP/s/GPU", "throughput: 9 tokens/s/GPU"]
)
def test_lines_that_are_no_steps(line):
    assert "no log recognised" in error_of("parse", write("a.log", line + "\n"))


def test_flops_and_utilisation():
    run = one_run(log_of("torchtitan"), "a.log")
    assert (run.tflops_per_gpu, run.mfu) == approx((300, 0.3))
    assert one_run(log_of("nanogpt")).mfu is None


@pytest.mark.parametrize(("case", "latency"), [("timm", 1707), ("mmengine", 9000), ("torchvision", 9000)])
def test_evaluation_does_not_borrow_the_training_batch(case, latency):
    run = one_run(log_of(case), "a.log", phase="eval")
    assert (run.phase, run.unit, run.latency_ms["p50"]) == ("eval", "steps/s", approx(latency))


def test_each_evaluation_pass_counts():
    passes = "Test: [   0/2]  Time: 2.0 (2.0)\nTest: [   2/2]  Time: 1.0 (1.5)\n" * 3
    run = one_run(CASES["timm"][1].format(n=0).partition("\n")[0] + "\n" + passes, phase="eval", warmup=0)
    assert (run.window.records, codes(run) - {"stalls"}) == (6, set())


def test_running_averages_are_undone_in_each_epoch():
    own = [0.1] * 16 + [0.3] * 20  # the times of steps 5 to 40
    lines = [
        f"ppcls INFO: epoch:{epoch}   train step:{step}  batch_cost: {mean:.5f} s, ips: {100 / mean:.5f} samples/sec.\n"
        for epoch in (0, 1)
        for step in (10, 20, 30, 40)
        for mean in [sum(own[: step - 4]) / (step - 4)]
    ]
    run = one_run(lines, warmup=0, records=True)
    assert run.records.throughput == approx([1000, 1000, 1000 / 3, 1000 / 3] * 2, rel=1e-4)
    assert run.records.step.tolist() == [10, 20, 30, 40, 50, 60, 70, 80]
    assert run.throughput["sustained"] == approx(100 * 36 / sum(own), rel=1e-4)
    assert one_run(lines, warmup=0, as_logged=True).throughput["min"] == approx(100 * 36 / sum(own))


def test_the_record_after_an_evaluation_stands_for_one_step():
    times = {0: 1, 10: 1, 20: 31, 30: 1}
    lines = [f"{'step 20: train loss 1.0' * (n == 20)}\niter {n}: loss 3, time {s}000.00ms\n" for n, s in times.items()]
    assert one_run(lines, warmup=0).throughput["sustained"] == approx(22 / 52)


def test_a_step_repeated_seconds_later_is_a_new_record():
    lines = [
        f"DLL 2023-01-01 00:00:{5 * n:02}.0 - Iteration: {max(1, n - 3)}  throughput_train : 9.0 \n" for n in range(8)
    ]
    assert one_run(lines).window.records == 8
    assert one_run([line * 3 for line in lines]).window.records == 8


def test_ssd_ranks_are_averaged():
    ranks = [DLL + f"() avg_img/sec : {rate} images/s med_img/sec : {rate + 1} images/s" for rate in (100, 102)]
    run = one_run("".join(ranks) + "\nTraining performance = 202 FPS\n")
    assert (run.basis, run.throughput["sustained"], run.figure("median"), run.figure("mean")) == (
        "summary",
        101,
        102,
        101,
    )


def test_unet_summaries_by_phase():
    log = DLL + "() throughput_train : 30.0  latency_train_90 : 55.0  Latency_99%: : 1.0 \n"
    log += DLL + "() throughput_predict : 90.0  latency_predict_mean : 11.0 \n"
    train, evaluation = one_run(log), one_run(log, phase="eval")
    assert (train.throughput["mean"], train.latency_ms["p90"], train.latency_ms["p99"]) == (30, 55, None)
    assert (evaluation.throughput["mean"], evaluation.latency_ms["mean"]) == (90, 11)


def test_an_appended_summary_replaces_the_one_before():
    attempt = DLL + "PARAMETER batch size : 8 \n" + DLL + "() avg_img/sec : {} \n"
    run = one_run(attempt.format(100) + attempt.format(200))
    assert (run.throughput["sustained"], run.reported["avg_img/sec"], codes(run)) == (200, 200, {"restart"})


def test_trainer_summary():
    log = "{'eval_samples_per_second': 90.0}\n{'train_runtime': 10.0, 'train_samples_per_second': 30.5}\n"
    run = one_run(log + "  train_samples_per_second =     30.5\n")
    assert (run.figure("median"), run.reported["train_runtime"]) == (30.5, 10)
    assert one_run(log, phase="eval").figure("sustained") == 90


def test_nvidia_report():
    metrics = {
        "train.total_ips": [5.0, 800.0, 800.0],
        "train.latency_avg": [9, 0.25, 0.25],
        "train.latency_99": [9, 0.4, 0.6],
    }
    report = {"model": "r50", "ngpus": 2, "cmd": ["x.py", "--batch-size", "200"], "metrics": metrics}
    for name in ("report.json", "report.json-1"):
        write(f"logs/exp/{name}", json.dumps(report, sort_keys=True))
    (run,) = benchlog.parse("logs", warmup=1).runs
    assert run.labels == {"model": "r50", "global_batch": 200, "topology": "2g", "gpus": 2}
    assert (run.throughput["sustained"], run.latency_ms["mean"], run.latency_ms["p99"]) == approx((800, 250, 500))


def test_scope_and_unit_flags():
    lines = seg([10] * 9)
    assert (one_run(lines, "a.log").scope, codes(one_run(lines, "a.log"))) == ("device", {"unknown-gpus"})
    assert one_run(lines, "a_8gpus.log").throughput["mean"] == 80
    assert one_run(lines, "a_8gpus.log", scope="global").throughput["mean"] == 10
    assert one_run(lines, "a_8gpus_seq100.log", unit="tokens").throughput["mean"] == 8000
    assert "seq_len" in error_of("table", "a.log", "--unit", "tokens")


def test_a_step_time_alone_needs_the_data_parallel_batch():
    log = log_of("torchvision").partition("\n")[2]
    assert one_run(log, "a_bs4_8gpus_tp2.log").throughput["mean"] == approx(4 * 4 / 0.2)
    assert one_run(log_of("bridge alone").partition("\n")[2], "a_bs4_8gpus.log").unit == "steps/s"


def test_a_pattern_stays_within_a_line():
    log = "".join(f"round {n}\nround {n} took 1,250.0 ms\n" for n in range(5))
    run = one_run(log, pattern=r"round (?P<step>\d+)[^t]*took (?P<step_time_ms>[\d,.]+)")
    assert (run.window.records, run.latency_ms["max"]) == (5, 1250)


def test_a_decimal_comma_is_not_read_as_thousands():
    run = one_run("v=12,5;\nv=12.5;\n", pattern=r"v=(?P<throughput>[\d,.]+)", warmup=0)
    assert (run.throughput["max"], codes(run)) == (12.5, {"bad-lines"})


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--pattern", "(?P<thruput>x)"], "'throughput'"),
        (["--pattern", r"speed (\d+)"], "group named throughput"),
        (["--pattern", "("], "not a valid regular expression"),
        (["--log-format", "megatorn"], "'megatron'"),
        (["--log-format", "timm"], "no log recognised"),
    ],
)
def test_wrong_formats(flags, words):
    assert words in error_of("table", write("a.log", arcface(steady())), *flags)
