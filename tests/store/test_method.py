from helpers import FIXTURES, cli, error_of


def test_saved_results_can_be_regrouped_but_not_remeasured():
    cli("parse", FIXTURES, "--warmup", 5, "--stat", "mean", "-o", "saved.json")
    for flags in ([], ["--stat", "median", "--baseline", "1n4g", "--by", "model"], ["--where", "nodes=1"]):
        direct = cli("speedup", FIXTURES, "--warmup", 5, "--stat", "mean", *flags, "--format", "json").stdout
        assert cli("speedup", "saved.json", *flags, "--format", "json").stdout == direct
    assert "was read with --warmup 5, not --warmup 6" in error_of("table", "saved.json", "--warmup", 6)
    assert "--phase" in error_of("table", "saved.json", "--phase", "eval")
    assert "gpus" in error_of("table", "saved.json", "--set", "gpus=3")
    assert "--records" in error_of("plot", "saved.json", "--kind", "timeline", "-o", "x.png")
    assert "team a" in cli("table", "saved.json", "--set", "team=a").stdout
    assert "saved results" in cli("explain", "saved.json").stdout
