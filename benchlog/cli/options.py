"""The options that commands share, declared once. Their values are checked in `benchlog.settings`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from benchlog.settings import CHOICES

Command = TypeVar("Command", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]

TABLE_FORMATS = ("text", "markdown", "md", "csv", "json", "latex")


def _stacked(*decorators: Decorator) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _choice(name: str, text: str) -> Decorator:
    return click.option(f"--{name}", type=click.Choice(CHOICES[name]), help=text)


paths = click.argument("paths", nargs=-1, type=click.Path(allow_dash=True, readable=False), metavar="[PATH]...")
settings = click.option("--settings", type=click.Path(), metavar="FILE", help="Use this instead of ./benchlog.toml.")
no_cache = click.option("--no-cache", is_flag=True, help="Read every log anew, and keep nothing for the next command.")
baseline = click.option(
    "--baseline", metavar="BASE", help="1n1g, 8g or LABEL=VALUE,…. Default: the fewest GPUs in each series."
)
columns = click.option("--columns", metavar="NAME,...", default="", help="Show these columns, named as in the CSV.")
notes = click.option(
    "--notes",
    type=click.Choice(("brief", "all", "none")),
    default="brief",
    help="Each kind once (the default), every note, or only warnings on stderr.",
)
pivot = click.option("--pivot", metavar="LABEL", help="Turn this label's values into columns.")
metric = click.option("--metric", metavar="NAME", help="Such as latency_p99_ms. Default: throughput.")
ranking = _stacked(
    click.option("--sort", metavar="NAME", help="Best first, by a metric such as throughput or latency_p99_ms."),
    click.option("--top", metavar="N", help="Keep the best N configs of each unit."),
)
title = click.option("--title", metavar="TEXT", help="Of an HTML page. Default: from the data.")


def gate(threshold_help: str) -> Callable[[Command], Command]:
    metric_help = "Such as latency_p99_ms. Repeatable. Default: throughput, and losses that it cannot show."
    return _stacked(
        click.option("--metric", "metrics", metavar="NAME", multiple=True, help=metric_help),
        click.option("--threshold", metavar="[NAME=]PERCENT", multiple=True, help=f"{threshold_help} Repeatable."),
    )


shared = _stacked(
    click.option("--warmup", metavar="auto|N", help="Leave out the first N records. Default: auto."),
    click.option("--until", metavar="N", help="Keep records [warmup:N]. Negative counts from the end."),
    click.option("--steps", metavar="A:B", help="Keep logged steps A to B, both included. Replaces --warmup."),
    _choice("phase", "Which lines to read. Default: train, or eval in a log that has only that."),
    _choice("stat", "Which figure stands for a run. Default: sustained."),
    click.option("--as-logged", is_flag=True, help="Do not undo running averages."),
    _choice("unit", "Convert with the sequence length. Default: as logged."),
    click.option("--layout", metavar="TEMPLATE", help="Labels from the end of the path: '{model}_N{gpus}_*.log'."),
    click.option("--set", metavar="LABEL=VALUE", multiple=True, help="Give every run this label. Repeatable."),
    click.option("--label", metavar="NAME", multiple=True, help="Make a label of a logged argument. Repeatable."),
    click.option(
        "--field",
        metavar="ROLE=NAME[:UNIT]",
        multiple=True,
        help="Say which field is the throughput, step_time, epoch_time, run_time, clock, step, epoch or a label.",
    ),
    click.option(
        "--where",
        metavar="TEST",
        multiple=True,
        help="Keep the rows with LABEL=GLOB, or within a limit such as 'ttft_p99_ms<1s'. Repeatable.",
    ),
    click.option("--per", metavar="LABEL", multiple=True, help="Add throughput per this label, such as watts."),
    click.option("--by", metavar="LABEL,...", multiple=True, help="Tell configs apart by these and topology alone."),
    click.option("--ignore", metavar="LABEL,...", multiple=True, help="Tell configs apart by all labels but these."),
    click.option("--log-format", metavar="NAME", help="Skip detection. See `benchlog formats`."),
    click.option(
        "--pattern", metavar="REGEX", help="Read any log, with groups throughput, step_time, step_time_ms, clock, step."
    ),
    _choice("scope", "Whether the logged rate is one device's or the whole job's."),
    click.option("--encoding", metavar="NAME", help="For logs that are not UTF-8 and have no byte order mark."),
    click.option("--strict", is_flag=True, help="Exit with 1 if there is a warning."),
    click.option("--jobs", metavar="N", help="Processes to use. Default: all cores, where that pays."),
    no_cache,
    settings,
)


def output(*formats: str) -> Callable[[Command], Command]:
    return _stacked(
        click.option(
            "--format", "output_format", type=click.Choice(formats), help="Default: by the suffix of -o, else text."
        ),
        click.option("-o", "--output", type=click.Path(), metavar="FILE", help="Write here instead of to stdout."),
    )


verdicts = _stacked(output(*TABLE_FORMATS), notes, title, shared)
"""What `compare`, `trend` and `outliers` take alike."""
