import os
from pathlib import Path

from helpers import arcface_run, cli, error_of, repeats, steady


def test_no_output_replaces_an_input_or_lies_about_its_kind():
    cli("parse", repeats("logs"), "-o", "base.json")
    before = Path("base.json").read_text()
    assert "one of the inputs" in error_of("compare", "base.json", "logs", "-o", "base.json")
    assert "one of the inputs" in error_of("trend", "base.json", "logs", "-o", "./base.json")
    assert Path("base.json").read_text() == before
    assert "cannot write .xlsx" in error_of("table", "-o", "a.xlsx")
    assert "topology" in cli("table", "-o", "/dev/stdout").stdout


def test_output_files():
    log = arcface_run(steady())
    cli("table", "-o", "out/a.md")
    before = Path("out/a.md").read_text()
    assert "| topology" in before
    assert "typo does not exist" in error_of("table", "typo", "-o", "out/a.md")
    assert "cannot write" in error_of("table", "-o", "out/a.md/b")
    assert "one of the inputs" in error_of("table", "-o", log)
    assert (os.listdir("out"), Path("out/a.md").read_text()) == (["a.md"], before)
