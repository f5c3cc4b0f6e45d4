"""What every command does around its own work: reading under a progress bar, and the last words."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from benchlog import api, stats
from benchlog.cli import streams
from benchlog.cli.output import Output
from benchlog.errors import BenchlogError
from benchlog.masking import masked, masked_arguments
from benchlog.model.skipping import FOREIGN, NO_STEPS, Skipped, most_telling_first
from benchlog.pipeline.pool import POOL_PAYS_BYTES, Workers
from benchlog.render.tables import footnotes
from benchlog.render.tables.invocation import NO_CACHE
from benchlog.results import Results, warnings_of
from benchlog.settings import Options, gather_options
from benchlog.settings.options import settings_file, settings_text
from benchlog.wording import counted, listing, printable, shell_words

if TYPE_CHECKING:
    from benchlog.render.report.page import Recipe

FAILS_STRICT = "Failing because of --strict: there are warnings."
_MOST_REASONS = 5
_LOG_NAME = r"\.(?:log|out)(?:\.\w+)?$"


def options_of(flags: Mapping[str, Any], output: Output) -> Options:
    """The flags that were typed, over the settings file."""
    typed = {name: value for name, value in flags.items() if value not in (None, False, ())}
    if typed.pop("no_cache", False):
        typed["cache"] = False
    output.protect(filter(None, [settings_file(typed)]))
    return gather_options(typed)


@contextmanager
def workers() -> Iterator[Workers]:
    """Gives workers that show a progress bar on a terminal, once the work proves long."""
    with ExitStack() as stack:
        update: Callable[..., None] | None = None

        def report(done: int, total: int) -> None:
            nonlocal update
            if total < POOL_PAYS_BYTES:
                return
            if not update:
                import rich.console
                import rich.progress

                bar = rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True)
                update = partial(stack.enter_context(bar).update, bar.add_task("Reading logs"))
            update(completed=done, total=total)

        yield Workers(progress=report if streams.is_terminal(sys.stderr) else None)


def protect_inputs(output: Output, paths: Sequence[str], *sides: Results) -> None:
    output.protect([*paths, *(path for results in sides for path in results.settings.paths)])
    output.protect(file for results in sides for run in results.runs for file in run.files)


def read(paths: Sequence[str], options: Options, output: Output, *, speedups: bool = False) -> Results:
    with workers() as pool:
        results = api.read(paths, options, pool, speedups=speedups)
    protect_inputs(output, paths, results)
    return results


def require_figures(results: Results) -> None:
    if any(config.runs for config in results.configs):
        return
    failure = next((note for run in results.runs for note in run.notes if note.code == "failed"), None)
    example = f" {footnotes.place(failure)}: {failure.finding}" if failure else ""
    raise BenchlogError(f"no run has a figure.{example} `benchlog parse` shows each run.")


def _names(paths: Sequence[str]) -> Sequence[str]:
    if len(paths) <= 3:
        return paths
    counts = Counter(map(os.path.basename, paths))
    return [f"{name} ({count:,} times)" if count > 1 else name for name, count in counts.items()]


def _may_matter(entry: Skipped) -> bool:
    """Whether a skipped file could not be read, came close, or is named as a log and has no steps."""
    reason = entry.why.summary
    return reason not in FOREIGN or (reason == NO_STEPS and bool(re.search(_LOG_NAME, entry.path)))


def name_skipped(skipped: Sequence[Skipped]) -> None:
    by_reason = stats.grouped((entry.why.summary, entry) for entry in skipped if _may_matter(entry))
    named = [most_telling_first(entries) for entries in list(by_reason.values())[:_MOST_REASONS]]
    lines = [f"Skipped {listing(_names([one.path for one in own]), 4)}: {own[0].reason}." for own in named]
    if others := len(skipped) - sum(map(len, named)):
        noun = "other file" if named else "file"
        what = "" if len(named) < len(by_reason) else " with no sign of a run"
        lines.append(f"Skipped {counted(others, noun)}{what}, which --format json lists.")
    streams.tell(map(printable, lines))


def recipe(flags: Mapping[str, Any], title: str | None, results: Results) -> "Recipe":
    """Gathers all that it takes to make a page again: the command and the settings."""
    from benchlog.render.report.page import Recipe

    path = settings_file(flags)
    text = settings_text(path) if path else ""
    command = shell_words(["benchlog", *masked_arguments([word for word in sys.argv[1:] if word != NO_CACHE])])
    return Recipe(title, command, path, masked(text), results.settings)


def apply_strict(*sides: Results, has_warnings: bool = False) -> None:
    """Exits with 1 under `--strict` if there is a warning. `has_warnings` is for any beyond the sides' own."""
    if sides[0].settings.strict and (has_warnings or any(any(warnings_of(results)) for results in sides)):
        streams.tell([FAILS_STRICT])
        sys.exit(1)


def finish(*sides: Results, has_warnings: bool = False) -> None:
    """Names the files that were skipped, and applies `--strict`."""
    name_skipped([entry for results in sides for entry in results.skipped])
    apply_strict(*sides, has_warnings=has_warnings)
