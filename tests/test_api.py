import json

import pytest
from helpers import CRASH, FIXTURES, cli, rows_of, write

import benchlog


def test_the_api_is_silent_and_matches_the_commands(capsys):
    results = benchlog.parse(FIXTURES, warmup=5, records=True)
    assert capsys.readouterr() == ("", "")
    assert results.to_dict() == json.loads(cli("parse", FIXTURES, "--warmup", 5, "--records").stdout)
    assert list(results.to_frame().columns) == list(rows_of("table", FIXTURES)[0])
    assert [len(results.to_frame(level)) for level in ("configs", "runs", "records")] == [4, 12, 11 * 160 + 61]
    comparison = benchlog.compare(results, results)
    assert (comparison.passed, set(comparison.to_frame()["verdict"])) == (True, {"unchanged"})


@pytest.mark.parametrize("options", [{"warmpu": 1}, {"warmup": -1}, {"strict": True}, {"set": "gpus"}, {"layout": "{"}])
def test_the_api_raises_its_own_error(options):
    with pytest.raises(benchlog.BenchlogError):
        benchlog.parse(FIXTURES, **options)


def test_the_public_names():
    import benchlog.record

    assert benchlog.__all__ == [
        "BenchlogError",
        "Comparison",
        "Diff",
        "Outliers",
        "Results",
        "Trend",
        "compare",
        "diff",
        "load",
        "outliers",
        "parse",
        "trend",
    ]
    assert benchlog.record.__all__ == ["AverageMeter", "LogMetric", "Recorder"]


@pytest.mark.parametrize("level", ["configs", "runs"])
def test_an_empty_column_of_a_frame_is_of_floats_unless_it_is_for_text(level):
    write("logs/net.log", CRASH)
    frame, full = (benchlog.parse(path).to_frame(level) for path in ("logs", FIXTURES))
    shared = [name for name in frame if name in full and full[name].notna().any()]
    assert frame["mfu"].dtype == frame["throughput_median"].dtype == float
    assert [name for name in shared if frame[name].dtype == float and full[name].dtype.kind not in "fi"] == []
