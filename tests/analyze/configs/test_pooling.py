from helpers import OOM, SHORT_LOG, arcface_run, cli, codes, error_of, runs_at, speedups, steady, write

import benchlog


def test_grouping_and_filtering():
    runs_at([100], precision="fp32")
    runs_at([200])
    for options in ({"by": "model"}, {"ignore": ["precision"]}):
        (config,) = benchlog.parse("logs", **options).configs
        assert (config.runs, codes(config)) == (2, {"merged", "noisy-repeats"})
    assert [run.figure("mean") for run in benchlog.parse("logs", where={"precision": "fp32"}).runs] == [100]
    assert len(benchlog.parse("logs", where=["precision=fp32", "precision=fp16"]).runs) == 2
    assert "Found fp16 and fp32" in error_of("table", "--where", "precision=bf16")
    assert "'precision'" in error_of("table", "--by", "precison")


def test_a_config_without_an_ok_run():
    arcface_run(steady(), tail=OOM)
    arcface_run([], "1n8g", tail=OOM)
    assert [(config.runs, codes(config)) for config in speedups()] == [(1, {"failed", "no-baseline"}), (0, {"failed"})]
    assert "out of memory before its first step" in " ".join(cli("table").stdout.split())


def test_a_crash_before_the_header_joins_its_config():
    write("logs/net_run1/workerlog.0", "x - world_size: 1\nx - batch_size: 100\n" + SHORT_LOG)
    write("logs/net_run2/workerlog.0", OOM)
    (config,) = benchlog.parse("logs").configs
    assert (config.runs, codes(config)) == (1, {"left-out"})
