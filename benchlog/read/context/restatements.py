"""Where a log states its size, its batch or its model again with another value, so that another run may begin."""

from collections.abc import Sequence
from typing import NamedTuple

from benchlog import stats
from benchlog.formats.wordings import known_wordings
from benchlog.model.facts import STATED_BATCHES
from benchlog.read.context.statements import Statement, statements_in, wordings_in
from benchlog.read.text.log import LogText
from benchlog.read.text.remembering import remembered

_OF_A_RUN = ("gpus", "stated_samples", *STATED_BATCHES, "model")  # another value of one may begin another run
_MOST_LINES = 20_000  # bounds the work. A log that states a batch more often does so for each step
_MOST_RUNS = 500  # likewise, since each run is read by itself


class _Placed(NamedTuple):
    position: int
    statement: Statement


@remembered
def _may_begin_a_run(outline: str) -> bool:
    return any(known_wordings().wordings[order].fact in _OF_A_RUN for order, _ in wordings_in(outline))


def _statements(log: LogText) -> list[_Placed]:
    """Finds all statements, in a log whose first block has one."""
    lines: list[tuple[int, str]] = []
    for block in log.each_block():
        lines += block.lines_where(_may_begin_a_run)
        if not 0 < len(lines) <= _MOST_LINES:
            return []
    return [_Placed(position, one) for position, line in lines for one in statements_in(line, _OF_A_RUN) if one.value]


def _telling(statements: Sequence[_Placed], step_line: str) -> list[_Placed]:
    """Keeps the statements whose words recur, but for those that a step line has or one line has twice."""
    of_steps = {one.words for one in statements_in(step_line, _OF_A_RUN)}
    distinct = {(position, one.words, one.value) for position, one in statements}
    positions = stats.grouped((words, position) for position, words, _ in distinct)
    kept = {words for words, own in positions.items() if len(own) == len(set(own)) > 1} - of_steps
    return [one for one in statements if one.statement.words in kept]


def starts_of_runs(log: LogText, step_line: str = "") -> list[int]:
    """Finds the positions at which runs after the first begin: at the first statement of each one's header."""
    statements = _telling(_statements(log), step_line)
    starts: list[int] = []
    in_force: dict[str, int | str] = {}
    first = opening = 0  # the indices of the run's first statement, and of the latest one that opens a header
    for index, (_, statement) in enumerate(statements):
        if statement.words == statements[0].statement.words:
            opening = index
        if in_force.setdefault(statement.words, statement.value) != statement.value:
            first = opening if opening > first else index
            starts.append(statements[first].position)
            in_force = {one.words: one.value for _, one in statements[first : index + 1]}
    return sorted(set(starts) - {0}) if len(starts) < _MOST_RUNS else []
