"""Two PATHs to what differs between them."""

import os
from collections.abc import Sequence
from contextlib import ExitStack

from msgspec.structs import asdict, replace

from benchlog.analyze.verdicts.diff.difference import difference
from benchlog.discover.jobs import error_files_beside
from benchlog.errors import BenchlogError
from benchlog.pipeline.gather import check_usable, gather_sides
from benchlog.pipeline.inputs import Inputs
from benchlog.pipeline.pool import Workers
from benchlog.pipeline.sides import opened_sides, without_ranking
from benchlog.results import Diff, Results, side_of
from benchlog.settings import Options


def _named_together(sides: Sequence[Inputs]) -> list[Inputs]:
    """Lets the folders above each PATH give labels, as `8gpu/` does for `8gpu/run1/log` beside `1gpu/run1/log`."""
    folders = [folder for inputs in sides for folder in inputs.locations()]
    return [replace(inputs, parent=os.path.commonpath(folders)) if folders else inputs for inputs in sides]


def _with_error_files(inputs: Inputs, given: Sequence[str]) -> Inputs:
    """Adds `job.err` to `job.out`, since settings and clues often go there.

    A file that is the other side is not added.
    """
    taken = set(map(os.path.abspath, given))
    beside = (
        os.path.join(os.path.dirname(path), os.path.basename(file))
        for path in inputs.logs
        for file in error_files_beside(inputs.archives.stored_at(path))
    )
    return replace(inputs, logs=[*inputs.logs, *(file for file in beside if os.path.abspath(file) not in taken)])


def read_two_sides(a: str, b: str, options: Options, workers: Workers) -> list[Results]:
    """Reads the logs with their evidence. Under `--where`, each side has the labels that `compare` gives it."""
    options = without_ranking(options) | {"clues": True, "dumps": True}
    with ExitStack() as stack:
        all_inputs = [_with_error_files(inputs, [a, b]) for inputs in opened_sides([a, b], options, stack)]
        if saved := [document for inputs in all_inputs for document in inputs.saved]:
            raise BenchlogError(f"{saved[0].path} is saved results, which hold no settings or timers. Give the logs.")
        sides = gather_sides(all_inputs if options.get("where") else _named_together(all_inputs), options, workers)
        for inputs, results in zip(all_inputs, sides, strict=True):
            check_usable(inputs, results)
        return sides


def diff_of(sides: Sequence[Results], *, in_full: bool) -> Diff:
    return Diff(**asdict(difference(*map(side_of, sides), in_full=in_full)))
