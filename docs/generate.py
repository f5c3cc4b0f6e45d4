"""Rewrites the tables that the docs take from the code, between `<!-- name -->` and `<!-- end -->`, and the schema."""

import json
import re
from pathlib import Path

import click

from benchlog.cli import cli
from benchlog.formats.registry import Formats
from benchlog.settings import Settings
from benchlog.store.document import json_schema


def table(titles: list[str], rows: list[list[str]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def formats() -> str:
    overviews = [log_format.overview() for log_format in Formats(Settings())]
    rows = [list((overview | {"name": f"`{overview['name']}`"}).values()) for overview in overviews]
    return table(list(overviews[0]), rows)


def options() -> str:
    """Those that all the commands that read logs have."""
    command = cli.commands["explain"]
    records = (param.get_help_record(click.Context(command)) for param in command.params[1:])
    rows = [[f"`{name}`", text.replace("'{", "`{").replace(".log'", ".log`")] for name, text in filter(None, records)]
    return table(["option", "meaning"], rows)


def refreshed(text: str) -> str:
    for make in (formats, options):
        block = rf"(?s)(?<=<!-- {make.__name__} -->\n).*?(?=<!-- end -->)"
        text = re.sub(block, lambda _, make=make: make(), text)
    return text


if __name__ == "__main__":
    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(refreshed(page.read_text(encoding="utf-8")), encoding="utf-8")
    schema = Path(__file__).parent.parent / "benchlog" / "results.schema.json"
    schema.write_text(json.dumps(json_schema(), indent=1) + "\n", encoding="utf-8")
