"""What any log states of its size and its batch, in the wordings of `formats/builtin/wordings.toml`."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from benchlog.formats.wordings import Wording, compiled, known_wordings
from benchlog.masking import masked
from benchlog.model.facts import STATED_BATCHES, Facts, HeaderFacts, Source, numeric_fact
from benchlog.model.readings import Reading
from benchlog.read.text.log import LogText, ends_of
from benchlog.read.text.outlines import finder_of, with_zeros
from benchlog.read.text.remembering import remembered
from benchlog.read.text.words import TRACEBACK

# A judgement: a script states its settings as it starts, or just before its first step. The speedruns print 60 KB of
# source first.
_CHARS_AT_EACH_END = 1 << 17
_LEAD_CHARS = 30  # a few words, as in `Validation loader with batch size 64`
_LAST_CLAUSE = re.compile(r"[a-z ./-]*$")
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")
_MAKES_NEEDLESS = {"batch_size": STATED_BATCHES, "global_batch": ("stated_samples", "bare_batch")}


class Statement(NamedTuple):
    order: int
    """The place of its wording among all."""
    wording: Wording
    value: int | str
    words: str
    """How this log spells it, without numbers."""

    @property
    def is_guess(self) -> bool:
        return self.wording.is_guess == "always" or (self.wording.is_guess == "if 1" and self.value == 1)


def _lowered(text: str) -> str:
    """Makes a text lower case, and keeps each character at its offset."""
    lowered = text.lower()
    return lowered if len(lowered) == len(text) else text.translate(_ASCII_LOWER)


@cache
def _all_facts() -> frozenset[str]:
    return frozenset(wording.fact for wording in known_wordings().wordings)


@cache
def _unless_after() -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(known_wordings().unless_after)})\b|\w-?$")


def _stands_alone(match: re.Match[str]) -> bool:
    """Whether a match is no part of a longer name, and no word before it makes it of something else."""
    clause = _LAST_CLAUSE.search(match.string[max(0, match.start() - _LEAD_CHARS) : match.start()].replace("_", "x"))
    return not clause or not _unless_after().search(clause[0])


@cache
def _marker_finder() -> Callable[[str], list[str]]:
    return finder_of({marker for wording in known_wordings().wordings for marker in wording.marker})


@remembered
def wordings_in(outline: str) -> list[tuple[int, int]]:
    """Finds where the lines of an outline may state something: each wording's place among all, and its column."""
    lower = _lowered(outline)
    if not (markers := set(_marker_finder()(lower))):
        return []
    found = []
    for order, wording in enumerate(known_wordings().wordings):
        if not markers.isdisjoint(wording.marker) and not (wording.unless and re.search(wording.unless, lower)):
            found += [(order, one.start()) for one in compiled(wording.pattern).finditer(lower) if _stands_alone(one)]
    return found


def statements_in(line: str, facts: Collection[str]) -> Iterator[Statement]:
    lower = _lowered(line)
    for order, column in wordings_in(with_zeros(line)):
        wording = known_wordings().wordings[order]
        if wording.fact not in facts or not (match := compiled(wording.pattern).match(lower, column)):
            continue
        words = re.sub(r"[\d,]+| ", "", lower[column : match.start(match.lastgroup or 0)])
        if match.lastgroup == "text":
            yield Statement(order, wording, masked(line[slice(*match.span("text"))]), words)
        elif (count := int(match["count"].replace(",", ""))) < (wording.below or count + 1):
            yield Statement(order, wording, count, words)


def undisputed(statements: Iterable[Statement]) -> dict[str, Statement]:
    """Takes each fact from the first wording that gives just one value, and a guess last.

    A training and a test loader give two values.
    """
    by_wording: dict[int, dict[int | str, Statement]] = {}
    for statement in statements:
        if statement.value:
            by_wording.setdefault(statement.order, {})[statement.value] = statement
    single = [one for own in by_wording.values() if len(own) == 1 for one in own.values()]
    single.sort(key=lambda one: (one.is_guess, one.order))
    return {one.wording.fact: one for one in reversed(single)}


def stated_in(log: LogText, header: tuple[int, int], facts: Collection[str]) -> dict[str, Statement]:
    """Reads the whole lines at a header's ends. What follows a traceback there is a new attempt's, and wins."""
    ends = ends_of(*header, _CHARS_AT_EACH_END)
    found: list[tuple[int, Statement]] = []
    for start, stop in ends:
        for position, line in log.lines_where(wordings_in, start, stop):
            if start <= position <= stop - len(line):
                found += ((position, one) for one in statements_in(line, facts))
    stated = undisputed(one for _, one in found)
    if found and (crashes := [position for end in ends for position, _ in log.lines_where(_is_traceback, *end)]):
        stated |= undisputed(one for position, one in found if position > crashes[-1])
    return stated


def _is_traceback(line: str) -> bool:
    return TRACEBACK in line


def _lacking(known: Facts, wanted: Collection[str]) -> set[str]:
    have = {*known.of(Source.HEADER), *known.of(Source.GUESS)}
    needless = {name for label in have & _MAKES_NEEDLESS.keys() for name in _MAKES_NEEDLESS[label]}
    return set(wanted) - have - needless


def _with_labels(stated: HeaderFacts) -> HeaderFacts:
    """Adds the labels `batch_size` and `global_batch`. The facts beside them keep how each was worded."""
    if stated.get("stated_samples") == stated.get("stated_tokens"):  # nanochat's `total_batch_size` counts tokens
        stated.pop("stated_samples", None)
    if batches := [name for name in STATED_BATCHES if name in stated]:
        stated = {name: value for name, value in stated.items() if name not in batches[1:]}
        stated["batch_size"] = stated[batches[0]]
    return stated | ({"global_batch": stated["stated_samples"]} if "stated_samples" in stated else {})


def _gpus_by_batches(header: HeaderFacts) -> int | None:
    """Counts the GPUs as the job's batch over one device's. A micro-batch needs its accumulation for that."""
    is_per_device = "device_batch" in header or ("accumulation" in header and "bare_batch" not in header)
    total, batch = numeric_fact(header, "global_batch"), numeric_fact(header, "batch_size")
    if not is_per_device or not total or not batch:
        return None
    ranks, rest = divmod(total, batch * (numeric_fact(header, "accumulation") or 1))
    return None if rest else int(ranks * (numeric_fact(header, "tp") or 1) * (numeric_fact(header, "pp") or 1))


def add_stated(facts: Facts, log: LogText, header: tuple[int, int], wanted: Collection[str]) -> None:
    """Adds the `wanted` facts that a header states, and that are still lacking."""
    lacking = _lacking(facts, wanted)
    stated = stated_in(log, header, lacking)
    if "gpus" in stated and stated["gpus"].is_guess:
        facts.add(Source.GUESS, {"gpus": stated.pop("gpus").value})
    facts.fill(Source.HEADER, _with_labels({name: one.value for name, one in stated.items()}))
    if "gpus" in lacking - facts.of(Source.HEADER).keys() and (count := _gpus_by_batches(facts.of(Source.HEADER))):
        facts.add(Source.GUESS, {"gpus": count}, "the job's batch over one device's")


def wanted_by(reading: Reading) -> Collection[str]:
    """Names the facts that a header may give a reading.

    An evaluation has another batch than the header's. A framework that accumulates has many a bare `batch_size`.
    """
    if reading.phase == "eval" and not reading.traits.is_home_made:
        return {"gpus"}
    unwanted = {"model", "bare_batch"} if reading.meaning.accumulates else {"model"}
    return _all_facts() - unwanted
