import numpy as np
import pytest
from builders import config, pooled, run
from helpers import OOM, cli, codes, error_of, megatron, note_of, runs_at, served, speedups, write
from pytest import approx
from scipy import stats

import benchlog
from benchlog import BenchlogError
from benchlog.analyze.configs.speedup import with_speedups
from benchlog.model.notes import note
from benchlog.settings import Settings


def test_speedup_efficiency_and_interval():
    runs_at([98, 100, 102])
    runs_at([740, 750, 751], "1n8g")
    base, eight = speedups()
    assert (base.speedup, eight.speedup, eight.efficiency, eight.throughput_per_gpu) == approx((1, 7.5, 0.9375, 93.75))
    welch = stats.ttest_ind(np.log([740, 750, 751]), np.log([98, 100, 102]), equal_var=False)
    assert eight.speedup_ci95 == approx(np.exp(welch.confidence_interval()))


def test_strong_and_weak_scaling_and_neither():
    for name in ("8gpus_gbs64", "16gpus_gbs64", "32gpus_gbs256", "64gpus_gbs100"):
        write(f"logs/x_{name}.log", f"ips: {name.partition('g')[0]}0.0 images/sec\n" * 3)
    found = speedups()
    assert [(config.speedup, config.scaling) for config in found] == [
        (1, None),
        (2, "strong"),
        (4, "weak"),
        (None, None),
    ]
    assert "global_batch" in note_of(found[-1], "no-baseline").message


def test_steps_per_second_give_no_speedup_across_gpus():
    for gpus in (1, 8):
        write(f"logs/x_gpu{gpus}.log", "Step Time : 1.0s\n" * 3)
    assert [(config.speedup, codes(config)) for config in speedups()] == [(None, {"no-baseline"})] * 2


def test_baselines():
    runs_at([100], "1n8g", precision="fp32")
    runs_at([250], "1n8g")
    runs_at([450], "2n8g")
    assert [config.speedup for config in speedups(baseline="8g")] == [1, 1.8, None]
    assert [config.speedup for config in speedups(baseline="precision=FP32")] == approx([2.5, None, 1])
    assert "Found 1n8g and 2n8g; try --baseline 1n8g" in error_of("speedup", "--baseline", "1n1g")
    assert note_of(speedups()[-1], "no-baseline").message == "The nearest series differs in precision."
    assert not any(codes(config) for config in benchlog.parse("logs").configs)


@pytest.mark.parametrize(
    ("rate", "doubted"),
    [
        pytest.param(101, True, id="the rate of one GPU taken for all"),
        pytest.param(500, False, id="poor scaling"),
        pytest.param(900, False, id="a little over linear"),
        pytest.param(6400, True, id="a rate that was multiplied twice"),
    ],
)
def test_implausible_speedup(rate, doubted):
    write("logs/net_1n1g.log", "ips: 100.0 images/sec\n" * 12)
    write("logs/net_1n8g.log", f"ips: {rate}.0 images/sec\n" * 12)
    assert ("implausible-speedup" in codes(speedups()[1])) == doubted


@pytest.mark.parametrize(
    ("fields", "doubted"),
    [
        pytest.param("elapsed {0}s", True, id="a clock"),
        pytest.param("elapsed {0}s | tokens_seen {0}00", False, id="a count of the work"),
    ],
)
def test_what_confirms_a_speedup_of_one(fields, doubted):
    for name in ("net_1n1g", "net_1n8g"):
        write(
            f"logs/{name}.log", "".join(f"step {n} loss 2.5 | 100 tok/s | {fields.format(n)}\n" for n in range(1, 40))
        )
    assert ("implausible-speedup" in codes(speedups()[1])) == doubted


def test_a_logged_batch_confirms_it_also_in_saved_results():
    runs_at([100])
    runs_at([101], "1n8g")
    cli("parse", "-o", "saved.json")
    assert not codes(benchlog.parse("saved.json", baseline="auto").configs[1])


SERVED = {"kind": "serving"}
IN_STEPS = {"unit": "steps/s"}


def against(*configs, **options):
    return with_speedups(configs, Settings(**options), in_full=True)


@pytest.mark.parametrize(
    ("gpus", "rate", "warned"),
    [
        pytest.param(2, 79, False, id="clearly slower on twice the GPUs"),
        pytest.param(2, 80, True, id="0.8x on twice the GPUs"),
        pytest.param(2, 120, True, id="1.2x on twice the GPUs"),
        pytest.param(2, 121, False, id="a small gain"),
        pytest.param(2, 300, False, id="an efficiency of 150%"),
        pytest.param(2, 301, True, id="an efficiency over 150%"),
        pytest.param(3, 450, False, id="150% on three times the GPUs"),
        pytest.param(3, 451, True, id="over 150% on three times"),
        pytest.param(1.5, 100, False, id="no gain from half as many more"),
    ],
)
def test_an_implausible_speedup(gpus, rate, warned):
    small, large = config(100, gpus=2), config(rate, gpus=int(2 * gpus))
    upward, downward = against(small, large)[1], against(small, large, baseline=large.labels["topology"])[0]
    assert (upward.speedup, upward.efficiency) == approx((rate / 100, rate / 100 / gpus))
    assert (downward.speedup, downward.efficiency) == approx((100 / rate, 100 / rate * gpus))
    assert codes(upward) == codes(downward) == ({"implausible-speedup"} if warned else set())


def test_a_server_may_gain_nothing_and_its_parallelism_follows_its_gpus():
    _, served = against(config(100, fields=SERVED, gpus=1, tp=1), config(100, fields=SERVED, gpus=2, tp=2))
    assert (served.speedup, codes(served)) == (1, set())
    assert against(config(100, gpus=2, tp=1), config(200, gpus=8, tp=2))[1].speedup is None


@pytest.mark.parametrize(
    ("base_batch", "batch", "speedup", "scaling"),
    [(8, 8, 3, "strong"), (8, 32, 3, "weak"), (8, 16, None, None), (None, 8, 3, None), (8, None, 3, None)],
)
def test_how_the_global_batch_follows_the_gpus(base_batch, batch, speedup, scaling):
    batches = [{"global_batch": size} if size else {} for size in (base_batch, batch)]
    base, large = against(config(100, gpus=2, **batches[0]), config(300, gpus=8, **batches[1]))
    assert (large.speedup, large.scaling, base.scaling) == (speedup, scaling, None)


def test_a_baseline_of_another_label():
    small, large = config(0.1, gpus=2, batch_size=1, global_batch=2), config(0.3, gpus=2, batch_size=4, global_batch=8)
    _, found = against(small, large, baseline="batch_size=1")
    assert (found.speedup, found.baseline, found.efficiency) == (approx(3), "batch_size=1", None)
    in_steps = [config(rate, fields=IN_STEPS, precision=name) for rate, name in ((2, "fp32"), (5, "fp16"))]
    assert against(*in_steps, baseline="precision=fp32")[1].speedup == 2.5


def test_the_fewest_nodes_are_the_baseline_among_equal_gpus():
    assert against(config(80, topology="2n4g"), config(100, topology="1n8g"))[0].speedup == 0.8


def test_less_time_is_a_speedup():
    configs = [pooled(*(run(1, {"gpus": gpus}, time) for time in (ms, ms))) for gpus, ms in ((1, 60), (4, 20))]
    _, large = against(*configs, metric="latency_p50_ms")
    assert (large.speedup, *large.speedup_ci95) == approx((3, 3, 3))


def test_the_interval_is_welchs():
    from scipy.stats import ttest_ind

    old, new = [0.9, 1.0, 1.3], [3.0, 3.1]
    base, large = against(config(*old, gpus=1), config(*new, gpus=4))
    expected = ttest_ind(np.log(new), np.log(old), equal_var=False).confidence_interval()
    assert (large.speedup_ci95, base.speedup_ci95) == (approx(tuple(np.exp(expected))), None)
    assert against(config(1, gpus=1), config(*new, gpus=4))[1].speedup_ci95 is None


@pytest.mark.parametrize(
    ("baseline", "way_out"),
    [("1n1g", "try --baseline 2g."), ("tag=c", "try --baseline tag=a."), ("site=c", "No run has the label site")],
)
def test_a_baseline_that_no_run_has(baseline, way_out):
    with pytest.raises(BenchlogError, match=way_out):
        against(config(1, gpus=4, tag="b"), config(1, gpus=2, tag="a"), baseline=baseline)


def test_nodes_are_the_axis_where_only_they_are_known():
    base, large, counted = against(config(100, nodes=2), config(360, nodes=8), config(900, nodes=16, gpus=128))
    assert (large.labels["topology"], large.baseline, large.throughput_per_gpu) == ("8n", "2n", None)
    assert (large.speedup, large.efficiency, counted.speedup) == (approx(3.6), approx(0.9), None)
    assert against(base, large, baseline="8n")[0].speedup == approx(1 / 3.6)


def test_one_devices_rate_gives_no_speedup_across_nodes():
    of_a_device = {"scope": "device"}
    assert against(config(9, fields=of_a_device, nodes=1), config(8, fields=of_a_device, nodes=2))[1].speedup is None


@pytest.mark.parametrize(
    ("rate", "warned"),
    [pytest.param(150, False, id="1.5x on two nodes"), pytest.param(151, True, id="over 1.5x on two nodes")],
)
def test_the_same_gpus_are_no_faster_on_more_nodes(rate, warned):
    _, spread_out = against(config(100, nodes=1, gpus=8), config(rate, nodes=2, gpus=8))
    assert ("implausible-speedup" in codes(spread_out)) == warned


@pytest.mark.parametrize(
    ("base", "own", "seen"),
    [
        ({}, {}, None),
        ({"status": "failed"}, {}, "The baseline has no ok run."),
        ({"status": "short"}, {"status": "short"}, "The baseline has no ok run."),
        ({"notes": (note("clock-mismatch", ""),)}, {}, "The baseline is warned of: clock mismatch."),
        ({"notes": (note("unconfirmed", ""),)}, {"notes": (note("unconfirmed", ""),)}, None),
        ({"notes": (note("restart", ""),)}, {}, None),
    ],
)
def test_a_speedup_carries_the_doubts_of_its_baseline(base, own, seen):
    configs = [config(100, gpus=1, fields=base), config(190, gpus=2, fields=own)]
    rows = with_speedups(configs, Settings(), in_full=True)
    found = [[one.seen for one in row.notes if one.code == "doubtful-baseline"] for row in rows]
    assert found == [[], [seen] if seen else []]


def test_only_a_table_with_speedups_shows_the_baselines_doubts():
    write("logs/gpt_1n8g.log", megatron(1300, steps=7, planned=40) + OOM)
    write("logs/gpt_2n8g.log", megatron(520).replace("size: 8", "size: 16"))
    assert "Doubtful baseline" in cli("speedup").stdout
    assert "Doubtful baseline" not in cli("table").stdout


@pytest.mark.parametrize("noun", ["GPUs", "nodes"])
def test_an_implausible_speedup_names_what_grew(noun):
    configs = [config(100, **{noun.lower(): count}) for count in (1, 4)]
    _, larger = with_speedups(configs, Settings(baseline="auto"), in_full=True)
    assert note_of(larger, "implausible-speedup").seen == f"4× the {noun} give 1.00× the throughput."


@pytest.mark.parametrize("baseline", ["model=eager,topology=1n1g", "model=eager,1n1g", "gpus=1,model=eager"])
def test_a_baseline_of_several_labels(baseline):
    for name, rate in {"eager_1gpu": 100, "fused_1gpu": 120, "fused_4gpu": 400, "fused_4gpu_fp8": 900}.items():
        write(f"logs/{name}.log", f"ips: {rate}.0 images/sec\n" * 12)
    configs = benchlog.parse("logs", baseline=baseline).configs
    assert [(one.speedup, one.efficiency) for one in configs] == [(1, 1), (1.2, 1.2), (4, 1), (None, None)]
    assert "model=eager" in configs[2].baseline
    assert "Found eager,1n1g, fused,1n1g and fused,4g; try --baseline model=eager,topology=1n1g." in error_of(
        "speedup", "--baseline", "model=eager,topology=4g"
    )


@pytest.mark.parametrize(
    ("shares", "is_warned"), [((0.5, 0.99), True), ((0.99, 0.5), True), ((0.99, 0.99), True), ((0.5, 0.6), False)]
)
def test_one_server_that_keeps_up_makes_a_speedup_load_bound(shares, is_warned):
    for gpus, share in zip((1, 2), shares, strict=True):
        served(f"logs/tiny_{gpus}gpu.json", share=share)
    assert ("load-bound" in codes(speedups()[1])) == is_warned
