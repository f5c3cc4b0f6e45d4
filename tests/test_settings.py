"""benchlog.toml, and saved results as input."""

import json
from pathlib import Path

import jsonschema
import pytest
from helpers import FIXTURES, ROOT, arcface_run, cli, error_of, steady, strict_json, write
from test_formats import CASES, log_of

import benchlog
from benchlog.store.document import json_schema

FROZEN = ROOT / "tests" / "frozen"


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_results_as_other_programs_save_them(encoding):
    document = strict_json(cli("speedup", FIXTURES, "--format", "json").stdout)
    write("saved.json", json.dumps(document, indent=4, sort_keys=True).encode(encoding))
    assert benchlog.load("saved.json").to_dict() == document
    assert cli("table", "saved.json").stdout == cli("table", FIXTURES).stdout


def test_whole_numbers_written_with_a_point():
    document = json.loads(cli("parse", FIXTURES).stdout, parse_int=float)
    assert cli("table", write("saved.json", json.dumps(document))).stdout == cli("table", FIXTURES).stdout


def test_compressed_results():
    cli("parse", FIXTURES, "-o", "saved.json.gz")
    assert cli("table", "saved.json.gz").stdout == cli("table", FIXTURES).stdout


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"schema_version": 2}', "newer benchlog"),
        ('{"schema_version": 1, "runs": [{"labels": 3}]}', "damaged results document: Expected `object`"),
        ('{"schema_version": 1, "runs": [', "damaged"),
        ('{"schema_version": 1, "runs": ' + "[" * 99_999, "nested too deeply"),
        ('{"schema_version": 1, "comparisons": []}', "holds a comparison"),
    ],
    ids=["newer", "wrong", "cut", "deep", "comparison"],
)
def test_results_that_cannot_be_read(content, words):
    line = error_of("table", write("saved.json", content))
    assert "saved.json" in line
    assert words in line


def test_the_schema_describes_every_field():
    for index, case in enumerate(CASES):
        write(f"logs/case{index}x.log", log_of(case))
    write("logs/dead/workerlog.0", "")
    document = benchlog.parse(["logs", FIXTURES], records=True, baseline="auto").to_dict()
    schema = json.loads((ROOT / "benchlog/results.schema.json").read_text())
    assert schema == json.loads(json.dumps(json_schema())), "run `make docs`"
    for part in (schema["$defs"]["Document"], schema["$defs"]["StoredRun"], schema["$defs"]["ConfigFields"]):
        part["additionalProperties"] = False
    jsonschema.validate(document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document | {"runs": [{}]}, schema)


def holds(new, old):
    """Whether `new` has everything that `old` has. It may have more fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == pytest.approx(old)


@pytest.mark.parametrize("sample", ["v1", "release-2"])
def test_frozen_results_open_whole_and_pair_with_their_logs(sample, monkeypatch):
    monkeypatch.chdir(FROZEN / sample)
    saved = json.loads(Path("results.json").read_text())
    assert holds(benchlog.load("results.json").to_dict(), saved)
    rows = strict_json(cli("compare", "results.json", "logs", "--format", "json").stdout)["comparisons"]
    unchanged = ("unchanged", pytest.approx(0, abs=1e-9))
    assert [(row["verdict"], row["change"]) for row in rows] == [unchanged] * len(saved["configs"])


@pytest.mark.parametrize("sample", ["v1", "release-2"])
def test_frozen_settings_and_logs_give_the_frozen_runs(sample, monkeypatch):
    monkeypatch.chdir(FROZEN / sample)
    assert holds(benchlog.parse(records=True).to_dict()["runs"], json.loads(Path("results.json").read_text())["runs"])


def test_a_frozen_serving_result_is_still_a_servers():
    saved = FROZEN / "release-2" / "results.json"
    assert [config.is_serving for config in benchlog.load(saved).configs] == [False, True]
    assert "output tokens a second" in cli("table", saved, "--where", "model=tiny").stdout
