"""`extract`: the drop-in for insightface's script, with its flags and defaults."""

import json
import os

import click

from benchlog.cli import options, streams
from benchlog.errors import BenchlogError


@click.command()
@click.option("--log_dir", type=click.Path(), required=True, help="The folder of arcface_paddle_* runs.")
@click.option("--output_dir", type=click.Path(), default="./logs/", show_default=True, help="Where the JSON goes.")
@click.option("--warmup_batches", type=click.IntRange(0), default=50, show_default=True, help="First record to use.")
@click.option("--train_batches", type=int, default=150, show_default=True, help="The record to stop before.")
@options.no_cache
def extract(log_dir: str, output_dir: str, warmup_batches: int, train_batches: int, no_cache: bool) -> None:
    """Replace ArcFace's extract_perf_logs.py.

    \b
    Example:
      benchlog extract --log_dir logs/ --output_dir out/
    """
    from benchlog.cli import session
    from benchlog.cli.output import Output, warn
    from benchlog.compat import arcface
    from benchlog.render.tables.footnotes import RowNotes

    if 0 <= train_batches <= warmup_batches:
        raise BenchlogError(
            f"the window is empty. Make --train_batches greater than --warmup_batches {warmup_batches}."
        )
    with session.workers() as workers:
        result = arcface.extract(log_dir, warmup_batches, train_batches, workers, cache=False if no_cache else None)
    content = json.dumps(result.tree, indent=1) + "\n"
    path = os.path.join(output_dir, "arcface_paddle_result.json")
    Output(path).write(content)
    Output().write(content)
    warn([RowNotes(name, notes) for name, notes in result.notes.items()])
    session.name_skipped(result.skipped)
    streams.tell([f"Saved the result to {path}"])
