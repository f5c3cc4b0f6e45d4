import pytest
from helpers import arcface_run, error_of, steady, write

import benchlog


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_flags_win_over_rules_and_rules_over_the_file(mark):
    arcface_run(steady(), root="project/runs")
    arcface_run(steady(), root="project/runs", repeat=2)
    rule = '[[runs]]\r\nmatch = "*_id2"\r\nwarmup = 9\r\nlabels = { device = "h100" }\r\n'
    write("project/b.toml", f'{mark}paths = ["runs"]\r\nwarmup = 5\r\nset = {{ team = "a" }}\r\n{rule}')
    runs = benchlog.parse(settings="project/b.toml").runs
    assert [(run.window.start, run.labels.get("device")) for run in runs] == [(5, None), (9, "H100")]
    runs = benchlog.parse(settings="project/b.toml", steps="3:", set="device=A100").runs
    assert {(run.window.start, run.labels["device"], run.labels["team"]) for run in runs} == {(2, "A100", "a")}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("warmpu = 5", "benchlog.toml: unknown key 'warmpu'. Did you mean 'warmup'?"),
        ("records = true", "unknown key 'records'"),
        ("warmup = true", "warmup must be auto or a count"),
        ('stat = "mode"', "stat must be one of"),
        ('[[runs]]\nmatch = "*"\nlables = {}', "Did you mean 'labels'?"),
        ("[[runs]]\nwarmup = 1", "`match`"),
        ('set = { gpus = "many" }', "positive whole number"),
        ('[formats.x]\npatern = "a"', "Did you mean 'pattern'?"),
        ('[formats.x]\npattern = "(?P<throughput>1)"\nscope = "node"', "scope must be one of"),
        ("warmup = ", "not valid TOML"),
        ("warmup = 5".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_wrong_settings(content, words):
    arcface_run(steady())
    write("benchlog.toml", content)
    assert words in error_of("table")


@pytest.mark.parametrize("path", [r"C:\Users\me", r"logs\sweep"])
def test_a_windows_path_in_double_quotes_gets_its_way_out(path):
    write("benchlog.toml", f'\ufeffpaths = ["{path}"]\r\n')
    assert "single quotes" in error_of("table")
