"""What any log states of its size and its batch, in the wordings of `formats/builtin/wordings.toml`."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from benchlog.formats.wordings import Wording, compiled, known_wordings
from benchlog.masking import masked
from benchlog.model.facts import STATED_BATCHES, Facts, HeaderFacts, Source, numeric_fact
from benchlog.model.readings import Reading
from benchlog.read.text.outlines import with_zeros
from benchlog.read.text.words import TRACEBACK

# A judgement: a script states its settings as it starts, or just before its first step. The speedruns print 60 KB of
# source first.
_CHARS_AT_EACH_END = 1 << 17
_SHORT_HEADER_CHARS = 2000  # a judgement: longer ones hold paths and ids, and so differ in more than their digits
_LEAD_CHARS = 30  # a few words, as in `Validation loader with batch size 64`
_LAST_CLAUSE = re.compile(r"[a-z ./-]*$")
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")
_MAKES_NEEDLESS = {"batch_size": STATED_BATCHES, "global_batch": ("stated_samples", "bare_batch")}


class Statement(NamedTuple):
    wording: Wording
    value: int | str
    """It is 0 in a line's outline."""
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


def _lines_with(marker: str, lowered: str) -> Iterator[tuple[int, int]]:
    stop = 0
    while (found := lowered.find(marker, stop)) >= 0:
        stop = lowered.find("\n", found)
        stop = len(lowered) if stop < 0 else stop
        yield lowered.rfind("\n", 0, found) + 1, stop


def statements_in(text: str, facts: Collection[str]) -> Iterator[tuple[str, Statement]]:
    """Finds the statements of these facts, each with its line. A line that recurs is read once."""
    lowered = _lowered(text)

    @cache
    def lines_with(marker: str) -> dict[str, str]:
        return {text[start:stop]: lowered[start:stop] for start, stop in _lines_with(marker, lowered)}

    for wording in (one for one in known_wordings().wordings if one.fact in facts):
        lines = {line: lower for marker in wording.marker for line, lower in lines_with(marker).items()}
        for line, lower in lines.items():
            if wording.unless and re.search(wording.unless, lower):
                continue
            for match in filter(_stands_alone, compiled(wording.pattern).finditer(lower)):
                words = re.sub(r"[\d,]+| ", "", lower[match.start() : match.start(match.lastgroup or 0)])
                if match.lastgroup == "text":
                    yield line, Statement(wording, masked(line[slice(*match.span("text"))]), words)
                elif (count := int(match["count"].replace(",", ""))) < (wording.below or count + 1):
                    yield line, Statement(wording, count, words)


def undisputed(statements: Iterable[Statement]) -> dict[str, Statement]:
    """Takes each fact from the first wording that gives just one value, and a guess last.

    A training and a test loader give two values.
    """
    by_wording: dict[str, dict[int | str, Statement]] = {}
    for statement in statements:
        if statement.value:
            by_wording.setdefault(statement.wording.pattern, {})[statement.value] = statement
    single = [one for own in by_wording.values() if len(own) == 1 for one in own.values()]
    single.sort(key=lambda one: one.is_guess)
    return {one.wording.fact: one for one in reversed(single)}


@lru_cache(maxsize=256)
def _has_a_statement(outline: str) -> bool:
    """A quick test, since the short headers of a study have few outlines between them."""
    return any(statements_in(outline, _all_facts()))


def _stated(header: str, facts: Collection[str]) -> dict[str, Statement]:
    """Reads the two ends of a header. What follows a traceback there is a new attempt's, and wins."""
    if len(header) > 2 * _CHARS_AT_EACH_END:
        start, end = header[:_CHARS_AT_EACH_END].rpartition("\n")[0], header[-_CHARS_AT_EACH_END:].partition("\n")[2]
        header = f"{start}\n{end}"
    _, crashed, after = header.rpartition(TRACEBACK)
    stated: dict[str, Statement] = {}
    for text in [header, after] if crashed else [header]:
        stated |= undisputed(statement for _, statement in statements_in(text, facts))
    return stated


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


def add_stated(facts: Facts, header: str, wanted: Collection[str]) -> None:
    """Adds the `wanted` facts that a header states, and that are still lacking."""
    lacking = _lacking(facts, wanted)
    states_nothing = len(header) < _SHORT_HEADER_CHARS and not _has_a_statement(with_zeros(header))
    stated = {} if states_nothing else _stated(header, lacking)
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
