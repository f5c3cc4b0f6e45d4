import numpy as np
import pytest
from helpers import arcface, cli, codes, error_of, flowing, note_of, runs_at, speedups, steady, write
from pytest import approx
from scipy import stats

import benchlog


def test_the_hint_for_by_keeps_the_model():
    write("logs/one/net_1gpu.log", arcface(steady()))
    write("logs/two/net_2gpu.log", arcface(steady(1900), 2))
    assert "try --by model" in flowing(cli("speedup").stdout)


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
    assert "--by model,mode" in note_of(speedups()[-1], "no-baseline").message
    assert not any(codes(config) for config in benchlog.parse("logs").configs)


@pytest.mark.parametrize(("rate", "doubted"), [(101, True), (500, False), (900, False), (6400, True)])
def test_implausible_speedup(rate, doubted):
    runs_at([100])
    runs_at([rate], "1n8g")
    assert ("implausible-speedup" in codes(speedups()[1])) == doubted
