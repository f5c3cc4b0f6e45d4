"""One file to its readings: which format it has is found while reading it once."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import chain
from typing import TypeVar

from msgspec.structs import replace

from benchlog import limits
from benchlog.errors import UnreadableError, working_on
from benchlog.files import uncompressed
from benchlog.formats.registry import Formats, all_markers, taking_fields
from benchlog.formats.schema import Format
from benchlog.limits import check_count
from benchlog.model.facts import Source
from benchlog.model.fields import ROLES
from benchlog.model.readings import Phase, Reading, UnmeasuredFile
from benchlog.model.skipping import DATA_SET, EMPTY, NO_STEPS, QUOTES, TOO_LARGE, UNDECODED, SkipReason
from benchlog.read.choosing import LogFile, best_file, finished_results, first_readings, witness_of
from benchlog.read.context.ending import ending_of_tail, is_a_log, is_code_or_guide
from benchlog.read.context.statements import add_stated, wanted_by
from benchlog.read.dumps.labels import arguments
from benchlog.read.infer.respelling import respelling_for
from benchlog.read.readers.base import Reader, Request, header_span, reader_for
from benchlog.read.sampling import last_lines, lines_with_figures
from benchlog.read.sweeps import as_several_runs
from benchlog.read.text.datasets import starts_like_data
from benchlog.read.text.log import BLOCK_CHARS, Block, LogText
from benchlog.read.text.outlines import finder_of
from benchlog.read.text.remembering import remembered
from benchlog.settings import Settings
from benchlog.store.load import opens_like_results

# More trusted formats are looked for until the best so far has this many records.
_DECIDED_AT = 1000
_CHARS_FOR_A_REASON = 1 << 15  # a few hundred lines, in which a step line recurs
_MOST_STRAY_SHARE = 0.1  # text in UTF-16 is half NUL, while a damaged log has a few stray bytes
_SHARE_OF_LIMIT_TO_CHECK_AT = 0.04  # a judgement: usual logs stay under it, and so never pay for the check
_ARCHIVE_START = r"PK\x03\x04|(?s:.{0,257})\0ustar[\0 ]"  # of a zip and of a tar, whose members may be plain text
_NO_FIGURE_AS_CHOSEN = "the fields that --field names give no figure; `benchlog explain` lists them"

Found = TypeVar("Found")
_possible_markers = remembered(finder_of(all_markers()))


def _has_marker(log_format: Format, text: str) -> bool:
    return not log_format.marker or any(marker in text for marker in log_format.marker)


def _markers_in(block: Block, seen: Collection[str]) -> set[str]:
    """The built-in markers of a block. One with a digit is looked for in the text itself, until it was `seen`."""
    possible = set(chain.from_iterable(map(_possible_markers, block.outlines)))
    return {marker for marker in possible if marker in seen or not re.search(r"\d", marker) or marker in block.text}


class _Search:
    """Finds the format of one file while reading it once.

    Each block goes to the readers whose marker it holds, from the most trusted down to the first that has a record.
    """

    def __init__(self, log: LogText, formats: Formats, settings: Settings) -> None:
        self.log = log
        self._formats = formats
        self._asked = settings
        self._settings = settings.without_choices()
        """Those by which a file without the names of `--field` is read."""
        self._chosen_roles: set[str] = set()
        self._phase: Phase = settings.phase or "train"
        self._readers: dict[int, Reader] = {}
        self._leader: Reader | None = None
        self._markers: set[str] = set()
        """Those of the blocks so far."""
        self.is_data_set = False

    def readers(self) -> list[Reader]:
        """The readers that were fed, most trusted first."""
        return [self._readers[trust] for trust in sorted(self._readers)]

    def _is_for(self, log_format: Format, block: Block, markers: set[str]) -> bool:
        """Whether a block may be of this format. Bare numbers, as a GPU monitor writes them, are of no built-in one."""
        if log_format.file_name and not re.match(log_format.file_name, os.path.basename(self.log.path)):
            return False
        if log_format.origin:
            return _has_marker(log_format, block.text)
        if log_format.marker:
            is_marked = not markers.isdisjoint(log_format.marker)
        else:
            is_marked = block.has_words or bool(self.log.overlong)
        return is_marked or log_format.result.is_path_of_byproduct(self.log.location)

    def _offer(self, block: Block) -> None:
        if self._leader and self._leader.counts[self._phase] >= _DECIDED_AT:
            for reader in self._readers.values():
                if (reader is self._leader or reader.format.file_name) and _has_marker(reader.format, block.text):
                    reader.feed(block)
            return
        leader = None
        markers = _markers_in(block, self._markers)
        self._markers |= markers
        for trust, log_format in self._formats.possible_with(self._markers):
            if leader and not log_format.is_inferred:
                continue
            if self._is_for(log_format, block, markers):
                if trust not in self._readers:
                    self._readers[trust] = reader_for(self.log, log_format, trust, self._settings)
                self._readers[trust].feed(block)
            if trust in self._readers and self._readers[trust].counts[self._phase]:
                self._leader = leader = self._readers[trust]
                if log_format.basis != "summary":  # a summary may have witnesses that no format describes
                    return

    def _is_data_set(self) -> bool:
        if self._settings.pattern or self._settings.log_format:
            return False
        if any(any(reader.counts.values()) for reader in self._readers.values()):
            return False
        return starts_like_data(self.log.head(limits.DATA_SET_CHARS), uncompressed(self.log.path))

    def _check_size(self, leader: Reader) -> None:
        """Refuses a run over the limit early, by counting markers, which is far quicker than reading lines."""
        markers = leader.format.marker or ("\n",)
        so_far = in_all = 0
        for block in self.log.read_again():
            count = max(map(block.text.count, markers))
            in_all += count
            so_far += count if block.start < self.log.size else 0
        check_count(leader.counts[self._phase] * in_all // max(so_far, 1))

    def run(self) -> None:
        is_kind_checked = is_size_checked = False
        for block in self.log.blocks():
            if block.start == 0 and opens_like_results(block.text):
                raise UnreadableError("saved results; give the file as a PATH to read it")
            if block.start == 0 and re.match(_ARCHIVE_START, block.text):
                raise UnreadableError("an archive; give it as a PATH, under a name that ends in .zip, .tar or .tar.gz")
            self._offer(block)
            if not is_kind_checked and self.log.size >= limits.DATA_SET_CHARS:
                is_kind_checked = True
                if self._is_data_set():
                    self.is_data_set = True
                    return
            count = self._leader.counts[self._phase] if self._leader else 0
            if self._leader and not is_size_checked and count > _SHARE_OF_LIMIT_TO_CHECK_AT * limits.RUN_RECORDS:
                is_size_checked = True
                self._check_size(self._leader)

    def _witnesses(self) -> list[Reader]:
        """Gives the readers that work out a log without a format, to check a closing figure against its other lines."""
        self.log.restore()
        if fed := [reader for reader in self.readers() if reader.format.is_inferred]:
            return fed
        ends = self.log.blocks_at_ends(BLOCK_CHARS)
        markers = {marker for block in ends for marker in _markers_in(block, self._markers)}
        inferring = [one for _, one in self._formats.possible_with(markers) if one.is_inferred and one.marker]
        tail = self.log.tail(BLOCK_CHARS) if inferring else ""
        return [reader_for(self.log, one, 0, self._settings) for one in inferring if _has_marker(one, tail)]

    def _home_made(self) -> LogFile | None:
        """Reads results that no format describes, unless the file is a format's or has steps of the other phase."""
        has_other_phase = self._settings.phase and any(any(reader.counts.values()) for reader in self.readers())
        if has_other_phase or any(reader.owns_the_file() for reader in self.readers()):
            return None
        return finished_results(self.readers(), "fallback")[0]

    def _as_chosen(self, usual: LogFile) -> LogFile:
        """Reads the file by the fields that the user names, if it has any of them.

        It keeps what the `usual` reading knows of the run, such as the header of a known format.
        """
        readers = [reader_for(self.log, one, 0, self._asked) for one in taking_fields()]
        if any(choice.role == "run_time" for choice in self._asked.choices):  # steps have no such time
            readers.sort(key=lambda reader: not reader.format.traits.is_finished_result)
        file = next(first_readings(readers, Request("train")), None)
        self._chosen_roles = {role for reader in readers for role in reader.chosen_roles}
        if file:
            is_of_a_format = usual.format and not usual.format.takes_fields
            for own, known in zip(file.readings, usual.readings, strict=False):
                if is_of_a_format and len(file.readings) == len(usual.readings):
                    own.facts, own.path_style = own.facts | known.facts, known.path_style
            return file
        if self._chosen_roles.isdisjoint(ROLES):
            return usual
        reasons = [reader.skip_reason for reader in readers if reader.skip_reason]
        reason = reasons[-1] if reasons else SkipReason(_NO_FIGURE_AS_CHOSEN)
        ending = usual.parts[0].ending
        return LogFile(log=self.log, unmeasured=UnmeasuredFile(source=self.log, reason=reason, ending=ending))

    def _as_spelled(self) -> LogFile:
        usual = self._as_usual()
        if usual.is_byproduct and not self.log.is_named:
            return usual
        return self._as_chosen(usual) if self._asked.choices and self.log.size else usual

    def _as_usual(self) -> LogFile:
        best = best_file(self.readers(), self._settings.phase)
        if best and best.format and not best.format.origin and is_code_or_guide(self.log):
            return LogFile(
                log=self.log, unmeasured=UnmeasuredFile(source=self.log, reason=SkipReason(QUOTES), is_log=False)
            )
        if not best or best.readings[0].meaning.is_coarse:
            best = self._home_made() or best
        lead = best.readings[0] if best else None
        if lead and lead.summary and lead.phase == "train" and not lead.traits.is_finished_result:
            lead.find_witness = partial(witness_of, lead.meaning.unit, self._witnesses)
        return best or LogFile(log=self.log, unmeasured=_unmeasured(self.log, self, self._settings))

    def _in_any_spelling(self) -> LogFile:
        """Makes the file's readings.

        A log whose numbers turn out to be spelled as `0,5` or `12 341` is read once more.
        """
        file = self._as_spelled()
        if not (respell := respelling_for(_sample_of(file))):
            return file
        again = _Search(self.log.respelled(respell), self._formats, self._asked)
        again.run()
        respelled = again._as_spelled()
        is_of_a_format = file.format and not file.format.is_inferred  # else the first reading guessed at broken numbers
        return file if is_of_a_format and not respelled.readings else respelled

    def _as_one_run(self) -> LogFile:
        file = self._in_any_spelling()
        for reading in file.readings:
            _add_statements(file.log, reading)
        if self._settings.clues:
            from benchlog.read.evidence.gathering import add_evidence  # few commands ask for it

            add_evidence(file, file.log, file.format, self._settings)
        return file

    def _of_part(self, part: LogText) -> LogFile:
        search = _Search(part, self._formats, self._asked)
        search.run()
        file = search._as_one_run()
        self._chosen_roles |= search._chosen_roles
        return file

    def content(self) -> LogFile:
        file = as_several_runs(self._as_one_run(), self._of_part)
        if self._asked.field:
            by_readers = self._chosen_roles.union(*(reader.chosen_roles for reader in self.readers()))
            labels = file.parts[0].facts.of(Source.ARGUMENTS)
            file = replace(file, chosen_roles=frozenset(by_readers | labels.keys()))
        if self._settings.lists_fields and self.log.size and not file.is_byproduct:
            from benchlog.read.listing import fields_of  # few commands ask for it

            roles = file.readings[0].roles if file.readings else {}
            file = replace(file, fields=fields_of(file.log, file.format, roles))
        return file


def _add_statements(log: LogText, reading: Reading) -> None:
    """Adds the facts that a format lacks, and that any log may state."""
    if not reading.has_header:
        return
    wanted = wanted_by(reading)
    add_stated(reading.facts, log, header_span(log, reading), wanted)
    if reading.attempts.number > 1:  # a resume may not print its header again
        add_stated(reading.facts, log, (0, reading.attempts.header), wanted)


def _sample_of(file: LogFile) -> list[str]:
    if file.format:
        return lines_with_figures(file.log, file.readings[-1], file.format)
    return last_lines(file.log) if file.unmeasured and file.unmeasured.is_log else []


def _why_no_steps(log: LogText) -> SkipReason:
    from benchlog.read.infer.likeliest import why_no_steps  # only a file with no steps needs this

    sample = log.tail(_CHARS_FOR_A_REASON)
    undecoded = sample.count("\ufffd") + sample.count("\0")
    return SkipReason(NO_STEPS, UNDECODED) if undecoded > _MOST_STRAY_SHARE * len(sample) else why_no_steps(sample)


def _unmeasured(log: LogText, search: _Search, settings: Settings) -> UnmeasuredFile:
    if not log.size:
        return UnmeasuredFile(source=log, reason=SkipReason(EMPTY))
    readers = search.readers()
    if settings.phase and any(any(reader.counts.values()) for reader in readers):
        other_phase = SkipReason("only steps of the other phase; see --phase")
        return UnmeasuredFile(source=log, reason=other_phase, has_other_phase=True)
    of_a_reader = next((reader.skip_reason for reader in readers if reader.skip_reason), None)
    if search.is_data_set:
        return UnmeasuredFile(source=log, reason=of_a_reader or SkipReason(DATA_SET), is_log=False)
    is_log = is_a_log(log)
    ending = ending_of_tail(log) if is_log else None
    reason = of_a_reader or (_why_no_steps(log) if is_log else SkipReason(NO_STEPS))
    unmeasured = UnmeasuredFile(source=log, reason=reason, is_log=is_log, ending=ending)
    if ending and ending.failure:
        add_stated(unmeasured.facts, log, (0, ending.position), ["gpus"])
    if settings.wanted_labels:
        unmeasured.facts.add(Source.ARGUMENTS, arguments(settings.wanted_labels, log.between(0, log.size)))
    for reader in readers:
        reader.describe_unmeasured(unmeasured)
    return unmeasured


def _or_unreadable(log: LogText, stage: Callable[[], Found]) -> Found | LogFile:
    with working_on(log.path):
        try:
            return stage()
        except UnreadableError as error:
            reason = str(error)
        except MemoryError:
            reason = TOO_LARGE
            log.access.has_failed = True
    return LogFile(log=log, unmeasured=UnmeasuredFile(source=log, reason=SkipReason(reason), is_unreadable=True))


def read_files(logs: Sequence[LogText], formats: Formats, settings: Settings) -> list[LogFile]:
    """Reads files. All are searched before any is made into readings, which is a twentieth quicker for small ones."""
    searches = [_Search(log, formats, settings) for log in logs]
    refusals = {search: _or_unreadable(search.log, search.run) for search in searches}
    return [refusals[search] or _or_unreadable(search.log, search.content) for search in searches]
