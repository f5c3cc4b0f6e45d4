"""Rewrites what the docs take from the code, and the schema.

That is the tables between `<!-- name -->` and `<!-- end -->`, the output in `console` blocks, and the labels in `tree`
blocks. A page's commands run in turn, in a folder of their own that holds the fixtures.
"""

import contextlib
import glob
import json
import re
import shlex
import tempfile
import textwrap
from pathlib import Path

import click
from click.testing import CliRunner

import benchlog
from benchlog.cli import cli
from benchlog.cli.help import GROUPS
from benchlog.formats.clues import known_clues
from benchlog.formats.registry import Formats
from benchlog.settings import Settings
from benchlog.store.document import json_schema

ROOT = Path(__file__).resolve().parent.parent


def table(titles: list[str], rows: list[list[str]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def formats() -> str:
    names = dict.fromkeys(f"`{log_format.overview()['name']}`" for log_format in Formats(Settings()))
    return textwrap.fill(", ".join(names), 120, break_on_hyphens=False) + "\n"


def options() -> str:
    """Those that all the commands that read logs have, in the order of `--help`."""
    command = cli.commands["explain"]
    by_flag = {param.opts[0]: param.get_help_record(click.Context(command)) for param in command.params[1:]}
    records = [by_flag[flag] for flags in GROUPS.values() for flag in flags if flag in by_flag]
    rows = [[f"`{name}`", re.sub(r"(?<= )'([^' ]+)'", r"`\1`", text)] for name, text in filter(None, records)]
    return table(["option", "meaning"], rows)


def clues() -> str:
    """The first meaning of each code."""
    meanings = {clue.code: clue.means for clue in reversed(known_clues())}
    return table(
        ["code", "means"], [[f"`{code}`", meanings[code]] for code in dict.fromkeys(one.code for one in known_clues())]
    )


def console(block: str) -> str:
    lines, status = [], 0
    for command in re.findall(r"(?m)^\$ (.*)", block):
        lines.append(f"$ {command}\n")
        if command == "echo $?":
            lines.append(f"{status}\n")
            continue
        words = shlex.split(command)[1:]
        arguments = [path for word in words for path in (sorted(glob.glob(word)) or [word])]
        result = CliRunner().invoke(cli, arguments, env={"COLUMNS": "100"}, catch_exceptions=False)
        status = result.exit_code
        lines.append(result.stdout + result.stderr)
    return "".join(lines)


def tree(block: str) -> str:
    """A line that is indented by two more spaces is inside the folder above it. The first line is the PATH."""
    names = [re.split(r"(?<=\S)  ", line)[0] for line in block.splitlines()]
    paths, folders = [], []
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in names:
            folders[(len(name) - len(name.lstrip())) // 2 :] = [name.strip()]
            paths.append(path := Path(*folders))
            if name.endswith("/"):
                path.mkdir()
            else:
                path.write_text("ips: 100.0\n")
        runs = {Path(run.path): run for run in benchlog.parse(paths[0]).runs}
    lines = []
    for name, path in zip(names, paths, strict=True):
        labels = runs[path].labels | {"repeat": runs[path].repeat} if path in runs else {}
        shown = [f"{label}={value}" for label, value in labels.items() if value and label not in ("nodes", "gpus")]
        lines.append(f"{name:{max(map(len, names))}}   {' '.join(shown)}".rstrip() + "\n")
    return "".join(lines)


def refreshed(text: str) -> str:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("fixtures").symlink_to(ROOT / "fixtures")
        for rewrite in (console, tree):
            block = rf"(?s)(?<=```{rewrite.__name__}\n).*?(?=```)"
            text = re.sub(block, lambda match, rewrite=rewrite: rewrite(match[0]), text)
    for make in (formats, options, clues):
        block = rf"(?s)(?<=<!-- {make.__name__} -->\n).*?(?=<!-- end -->)"
        text = re.sub(block, lambda _, make=make: make(), text)
    return text


if __name__ == "__main__":
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        page.write_text(refreshed(page.read_text(encoding="utf-8")), encoding="utf-8")
    schema = ROOT / "benchlog" / "results.schema.json"
    schema.write_text(json.dumps(json_schema(), indent=1) + "\n", encoding="utf-8")
