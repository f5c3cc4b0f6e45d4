"""Standard output and error, output files, the progress bar and the exit status."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

import click

from benchlog import api
from benchlog.errors import BenchlogError, counted, listing, printable
from benchlog.files import reason, replace_file, uncompressed
from benchlog.model import Skipped
from benchlog.notes import seen_in
from benchlog.pipeline.pool import POOL_PAYS_BYTES, Progress
from benchlog.render import footnotes
from benchlog.results import Results, warnings_of
from benchlog.settings import Options

if TYPE_CHECKING:
    from rich.text import Text

    from benchlog.render.views import View

_SUFFIXES = {".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex", ".txt": "text"}
_FILE_WIDTH = 100


def width(output: str | None = None) -> int:
    import shutil

    return _FILE_WIDTH if output else shutil.get_terminal_size((_FILE_WIDTH, 24)).columns


def format_for(form: str | None, output: str | None, default: str = "text") -> str:
    return form or _SUFFIXES.get(os.path.splitext(uncompressed(output or ""))[1].lower(), default)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """On a terminal only, and only once the work proves long."""
    with ExitStack() as stack:
        updates: list[Callable[..., None]] = []

        def report(done: int, total: int) -> None:
            if total < POOL_PAYS_BYTES:
                return
            if not updates:
                import rich.console
                import rich.progress

                bar = rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True)
                updates.append(partial(stack.enter_context(bar).update, bar.add_task("Reading logs")))
            updates[0](completed=done, total=total)

        yield report if sys.stderr.isatty() else None


def protect(output: str | None, *sides: Results) -> None:
    """Refuses to write over a log that was just read."""
    if output and os.path.isfile(output):
        files = (file for results in sides for run in results.runs for file in run.files)
        if any(os.path.exists(file) and os.path.samefile(file, output) for file in files):
            raise BenchlogError(f"{output} is one of the logs. Give -o another name.")


def require_figures(results: Results) -> None:
    if not any(config.runs for config in results.configs):
        cause = next((note for run in results.runs for note in run.notes if note.code == "failed"), None)
        told = f" {footnotes.place(cause)}: {seen_in(cause)}" if cause else ""
        raise BenchlogError(f"no run has a figure.{told} `benchlog parse` shows each run.")


def read(paths: Sequence[str], options: Options, output: str | None, speedups: bool = False) -> Results:
    with progress_bar() as progress:
        results = api.read(paths, options, speedups, progress=progress)
    protect(output, results)
    return results


def emit(content: "str | bytes | Text", output: str | None) -> None:
    if not isinstance(content, str | bytes):
        if not output and sys.stdout.isatty():
            from rich.console import Console

            Console().print(content, end="", soft_wrap=True)
            return
        content = content.plain
    data = content if isinstance(content, bytes) else content.encode("utf-8", "backslashreplace")
    if output and output != "-":
        replace_file(output, data)
        return
    try:
        click.echo(data, nl=False)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would complain
        if not isinstance(error, BrokenPipeError):  # `| head` has seen enough
            raise BenchlogError(f"cannot write to standard output: {reason(error)}. Try -o FILE.") from None


def tell(lines: Sequence[str]) -> None:
    try:
        for line in lines:
            click.echo(line, err=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def warn(notes: footnotes.Notes) -> None:
    """For output that has no footnotes."""
    found, _ = footnotes.gathered(notes)
    tell([line for one in found if one.is_warning for line in footnotes.as_lines(one, width(), "Warning: ")])


def emit_view(view: "View", form: str, output: str | None) -> None:
    from benchlog.render import markup

    if form == "csv":
        emit(markup.as_csv(view.flat), output)
    elif form == "text":
        from benchlog.render import text

        emit(text.write(view.table, width(output)), output)
    else:
        emit((markup.markdown if form == "markdown" else markup.latex)(view.table), output)
    if form == "csv" or output:
        warn(view.notes)


def name_skipped(skipped: Sequence[Skipped]) -> None:
    by_reason: dict[str, list[str]] = {}
    for entry in skipped:
        by_reason.setdefault(entry.reason, []).append(entry.path)
    told = []
    for why, paths in by_reason.items():
        counts = Counter(map(os.path.basename, paths))
        names = [name + f" ({count:,} times)" * (count > 1) for name, count in counts.items()]
        told.append(f"Skipped {listing(paths if len(paths) <= 3 else names)}: {why}.")
    told[10:] = [f"Skipped {counted(len(skipped), 'file')} in all, which --format json lists."] * (len(told) > 10)
    tell([printable(line) for line in told])


def finish(*sides: Results, doubtful: bool = False) -> None:
    """Names the files that were skipped, and applies `--strict`."""
    name_skipped([entry for results in sides for entry in results.skipped])
    if sides[0].settings.strict and (doubtful or any(any(warnings_of(results)) for results in sides)):
        tell(["Failing because of --strict: there are warnings."])
        sys.exit(1)
