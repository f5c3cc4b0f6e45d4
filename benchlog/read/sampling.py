"""The lines that show how a log spells its numbers."""

import re

import numpy as np

from benchlog.files import uncompressed
from benchlog.formats.schema import Format
from benchlog.model.readings import Reading
from benchlog.read.text.datasets import starts_like_data
from benchlog.read.text.log import LogText

_SAMPLED_LINES = 30  # a judgement: enough that one of them proves the decimal mark
_SAMPLED_GROUPS = 3  # likewise, for records of several lines
_PRINTOUT_CHARS = 2000  # room for a record of several lines, or for a closing printout
_LINES_OF_A_SUMMARY = 3  # a judgement: what follows later may be another program's
_DECIMAL_POINT = r"\.(?<=\d\.)(?<!:\d\d\.)\d(?!\d\d(?!\d)|\d*\.\d)"  # of no timestamp, date or thousands


def last_lines(log: LogText) -> list[str]:
    return log.tail(_PRINTOUT_CHARS).split("\n")


def _lines_from(log: LogText, position: int) -> list[str]:
    start = position - min(log.line_at(position).column, _PRINTOUT_CHARS)
    return log.between(start, min(position + _PRINTOUT_CHARS, log.size)).split("\n")


def lines_with_figures(log: LogText, reading: Reading, log_format: Format) -> list[str]:
    """Samples the lines that a reading's figures come from, to see whether they have decimal commas.

    It gives none where the spelling is known: for tables, JSON, events and nccl-tests, and for a built-in format whose
    last line has a decimal point.
    """
    if reading.is_side_file or reading.source is not log or not reading.traits.may_be_localized:
        return []
    if reading.summary and not reading.traits.is_finished_result:
        return _lines_from(log, reading.summary.position)[:_LINES_OF_A_SUMMARY]
    if reading.summary:
        is_data = starts_like_data(log.head(_PRINTOUT_CHARS), uncompressed(log.path))
        return [] if is_data else _lines_from(log, reading.summary.position)
    is_built_in = not log_format.origin and not log_format.is_inferred
    if is_built_in and re.search(_DECIMAL_POINT, log.line(reading.attempts.last_step)):
        return []
    if log_format.after:
        return _lines_from(log, reading.attempts.last_step)
    positions = np.sort(reading.ranks[0].position)[-_SAMPLED_LINES:].astype(int).tolist()
    if reading.is_grouped:
        return _lines_from(log, positions[-_SAMPLED_GROUPS:][0])
    lines = [line.text[:_PRINTOUT_CHARS] for line in log.lines(positions)]
    if log_format.is_inferred:  # the lines that follow may be left out for their very spelling
        lines += _lines_from(log, positions[-1])[1:2]
    return lines
