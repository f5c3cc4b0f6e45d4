import json

import pytest
from helpers import FIXTURES, cli, error_of, strict_json, write
from hypothesis import given
from samples.reading import LOG, damaged, edits

import benchlog
from benchlog.store.load import opens_like_results


@given(edits)
def test_damaged_results_are_read_or_refused(changes):
    write("logs/good.log", LOG)
    write("saved.json", damaged(cli("parse", "logs", "--records").stdout.encode(), changes))
    try:
        outcome = strict_json(json.dumps(benchlog.load("saved.json").to_dict()))["runs"][0]["status"]
    except benchlog.BenchlogError as error:
        outcome = str(error)
    assert outcome == "ok" or "saved.json" in outcome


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


def test_saved_results_over_the_limit_are_refused_unread():
    with open("big.json", "wb") as file:
        file.write(b'{"schema_version": 1,')
        file.truncate((1 << 30) + 1)
    assert "over the limit of 1 GB" in error_of("table", "big.json")


@pytest.mark.parametrize(
    ("text", "is_ours"),
    [
        ('{\n "schema_version": "1.0",\n "aiperf_version": "0.5"}', False),
        ('{"schema_version": 1, "benchmark_id": "a"}', False),
        ('{"schema_version": 1, "settings": {}}', True),
        ('{"schema_version": 1, "metric": "throughput"}', True),
        ('{"schema_version": 2, "studies": []}', True),
        ('{"schema_version": 1, "sett', True),
    ],
)
def test_another_tools_schema_version_is_not_ours(text, is_ours):
    assert opens_like_results(text) == is_ours


def test_what_only_the_stored_text_shows_becomes_fields_again():
    for name, tokens in (("a", 100), ("b", 1000)):
        result = {"completed": 10, "output_throughput": 50 + tokens, "total_input_tokens": 10 * tokens}
        write(f"logs/{name}/m.json", json.dumps(result))
    write("logs/notes.log", "step 1 loss 2.5\n" * 3)
    read = benchlog.parse("logs", layout="*/{model}.json")
    loaded = benchlog.load(write("saved.json", json.dumps(read.to_dict())))
    assert [run.measured_labels for run in (*read.runs, *loaded.runs)] == [("input_len",)] * 4
    assert loaded.skipped == read.skipped
    ((path, reason),) = loaded.skipped
    assert (path, reason) == ("logs/notes.log", str(read.skipped[0].why))
