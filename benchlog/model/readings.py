"""What a reader gives back. Everything that later stages know of a file is here."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

import numpy as np
from msgspec import Struct, field

from benchlog.model.collectives import Curve
from benchlog.model.evidence import LoggedEvidence
from benchlog.model.facts import Facts, Source
from benchlog.model.fields import FileFields
from benchlog.model.metrics import Metric
from benchlog.model.notes import Note
from benchlog.model.records import Records
from benchlog.model.skipping import SkipReason
from benchlog.model.traits import KindTraits, ResultKind, of_kind, of_unit
from benchlog.stats import Floats

DAY_S = 86400  # seconds
_MOST_SETBACK_S = 3600  # a time of day that goes back by up to the hour of daylight saving has not passed midnight

Phase = Literal["train", "eval"]
Scope = Literal["global", "device"]
Basis = Literal["step", "interval", "sliding", "running", "summary"]
Witness = Literal["rate", "step_time", "clock", "total"]
PathStyle = Literal["plain", "serving", "collective", "folder", "none"]
"""How a run's path is read. `serving` knows more tokens. The others leave out a part of it: `collective` what the log
states, `folder` the file's name, and `none` everything."""


class Stamp(Struct, frozen=True):
    """The time at which a line was logged, or NaN. Only the time between two stamps of one file means anything."""

    seconds: float
    resolution_s: float
    is_day_known: bool = True

    def since(self, earlier: "Stamp") -> float:
        """The seconds between two stamps. Without their days, they are taken to be less than a day apart."""
        elapsed_s = self.seconds - earlier.seconds
        if self.is_day_known and earlier.is_day_known:
            return elapsed_s
        return (elapsed_s + _MOST_SETBACK_S) % DAY_S - _MOST_SETBACK_S


def gaps_s(stamps: Sequence[Stamp]) -> Floats:
    return np.array([later.since(earlier) for earlier, later in pairwise(stamps)])


class Locator(Protocol):
    """Looks up the line number, the text or the timestamp at a position of a file, so that analysis needs no text."""

    path: str

    def line_number(self, position: int) -> int | None: ...
    def excerpt(self, position: int) -> str: ...
    def stamps(self, positions: Sequence[int]) -> list[Stamp]: ...
    def pauses(self) -> list[int]: ...


class Meaning(Struct, frozen=True, kw_only=True):
    """What a reading's numbers stand for, as far as the format can say.

    A field without a word of its own is a key of `formats.schema.Format`, which describes it.
    """

    unit: str = "samples/s"
    """The unit of its rate. It is empty for a result that has no throughput by its nature."""
    scope: Scope = "global"
    check_scope: bool = False
    scope_is_guess: bool = False
    """Whether nothing says whose the rate is, so that `scope` is only the likelier."""
    is_per_node: bool = False
    """Whether the rate's name says that it is one node's, as `img/s/node` does."""
    basis: Basis = "interval"
    check_basis: bool = False
    running_skips: int = 0
    accumulates: bool = False
    counts_updates: bool | None = True
    """Whether a step is a whole update where gradients are accumulated, or one micro-batch. None if that is unknown."""
    may_count_epochs: bool = False
    """Whether a step of its counter may be an epoch."""
    clock_resolution_s: float = 0.0
    """The worth of its clock's last digit."""
    batch_is_per_device: bool = False
    """Whether the name of its `batch_size` says that it is one device's, as `micro_batch_size` does."""
    is_chosen: bool = False
    """Whether the user named the field of its figure. It then wins over the job's other files, and is not doubted."""
    is_coarse: bool = False
    """Whether its epochs mostly read `0s` or `1s`, so that a closing line times it better."""
    has_count_so_far: bool = False
    """Whether the work of its steps is from a running count. That may be one rank's, so a stated batch wins."""
    is_counted: bool = False
    """Whether a running count of the work grows at its rate."""
    counter_has_no_name: bool = False
    """Whether its counter is a bare `[64/60000]`, which may count samples."""
    may_count_samples: bool = False
    """Whether that counter may as well count samples as steps, so that it must not be multiplied by a batch."""
    counts_work: bool = False
    """Whether the counter counts samples or tokens, and not steps."""


class Summary(Struct, frozen=True):
    """The figures of a log that prints no steps, averaged over the ranks that print them."""

    throughput: dict[str, float]
    latency_ms: dict[str, float]
    position: int
    ranks: int = 1
    includes_pauses: bool = False
    is_cut_off: bool = False
    step_time_s: float | None = None
    """A result's step time, which shows whose rate it has."""


class StatedFigure(NamedTuple):
    is_time: bool
    value: float
    """A rate, or a time in seconds."""
    last_digit: float = 0.0
    """The worth of the last digit that it is written with."""


class Stated(Struct, frozen=True):
    """What a home-made result states, by which its copies in other files are known."""

    figures: tuple[StatedFigure, ...]
    shape: int
    """A digest of its fields' names. It is the same for all files that one script writes."""
    is_chosen: bool


class Claim(Struct, frozen=True):
    """A second statement of a run's speed, such as a closing total, which can confirm or doubt the measured figure."""

    witness: Witness
    source: str
    step_time_s: float | None = None
    rate: float | None = None
    is_closing: bool = False
    """Whether it is the whole job's rate: printed at the end, or shown by a count of all the work."""
    includes_pauses: bool = False

    @classmethod
    def closing(cls, rate: float, *, includes_pauses: bool) -> "Claim":
        return cls("total", "the log's total", rate=rate, is_closing=True, includes_pauses=includes_pauses)


class FindWitness(Protocol):
    def __call__(self, *, with_times: bool) -> Claim | None: ...


class Ending(Struct, frozen=True):
    """The crash or the signal that ended a log."""

    position: int
    failure: str | None
    """What the run did, such as `ran out of memory`. None if it was stopped."""
    cause: str = ""
    """The line that states the error, masked and cut short."""
    may_be_secondary: bool = False
    """Whether it may be a mere effect: a rank that loses its peers fails this way even when they were only stopped."""


class Attempts(Struct, frozen=True):
    """How often the job was started in one file, and where the last attempt's header, first and last step stand."""

    number: int = 1
    header: int = 0
    first_step: int = 0
    last_step: int = 0


class Preference(NamedTuple):
    """A sort key for the readings of one job's files. The one that sorts first gives the figures."""

    is_unchosen: bool
    is_fallback: bool
    is_eval: bool
    lacks_steps: bool
    trust: int
    is_summary: bool


class Reading(Struct, kw_only=True):
    """All that one file says of one result: its last attempt's records or closing figures, facts and ending."""

    source: Locator
    format: str
    title: str
    trust: int
    """The place of its format in the order of trust. Lower is more trusted."""
    kind: ResultKind
    phase: Phase
    meaning: Meaning
    ranks: list[Records] = []
    file_rank: int | None = None
    """The rank that the file is named for."""
    summary: Summary | None = None
    claims: list[Claim] = []
    reasons: list[str] = []
    """Why its numbers were read as they were, where no format says."""
    roles: Mapping[str, str] = {}
    """What each of those fields was taken for, by its name."""
    find_witness: FindWitness | None = None
    """For a summary, reads the log's step lines or bar. That takes long, and their time is often of no use."""
    is_grouped: bool = False
    """Whether each record was put together from several lines."""
    may_be_quoted: bool = True
    """Whether its lines may be shown. A table's may not: the names that tell a key stand apart from its values."""
    has_header: bool = False
    """Whether the text before its first step is a log's header."""
    is_side_file: bool = False
    """Whether it is a metrics table or an event file, which may belong to another file's run."""
    metrics: dict[Metric, float] = {}
    """The metrics that need no window, such as a time to train."""
    curve: Curve = ()
    path_style: PathStyle = "plain"
    name: str = ""
    """What one of a file's several results calls itself. It is read as the last part of the path."""
    stated: Stated | None = None
    facts: Facts = field(default_factory=Facts)
    evidence: LoggedEvidence = field(default_factory=LoggedEvidence)
    reported: dict[str, float] = {}
    notes: list[Note] = []
    attempts: Attempts = Attempts()
    bad_lines: list[int] = []
    """The positions of step lines that could not be read."""
    ending: Ending | None = None
    later_crash: Ending | None = None
    """The crash of a later start of the job, which took no step."""
    fault: Ending | None = None
    """A failure that shows in the figures, such as a NaN loss. It counts even where the run finished."""
    finished: bool = False
    """Whether it said that it was done, before any error."""
    beside_training: bool = False
    """Whether this is the evaluation of a log that also trains."""
    files_beside: list[str] = []
    """The absolute paths of the other files that it took facts from."""
    steps: "Reading | None" = None
    """For an MLPerf result, the reading that another format makes of the step lines in the same file."""

    @property
    def traits(self) -> KindTraits:
        return of_kind(self.kind)

    @property
    def own_model(self) -> str:
        """The model that a home-made result, or one of a log's runs, states. The path's words are then its variant."""
        of_result = self.facts.of(Source.RESULT) if self.traits.is_home_made else {}
        return str((self.facts.of(Source.ATTEMPT) | of_result).get("model", ""))

    @property
    def is_one_of_several(self) -> bool:
        """Whether its log holds other runs too."""
        return "attempt" in self.facts.of(Source.HEADER)

    @property
    def closing_rate(self) -> float | None:
        return next((claim.rate for claim in self.claims if claim.is_closing), None)

    @property
    def times_steps(self) -> bool:
        return of_unit(self.meaning.unit).times_steps

    def drop_closing_claim(self) -> None:
        self.claims = [claim for claim in self.claims if not claim.is_closing]

    def preference(self) -> Preference:
        return Preference(
            is_unchosen=not self.meaning.is_chosen,
            is_fallback=self.traits.precedence == "fallback",
            is_eval=self.phase == "eval",
            lacks_steps=not self.times_steps,
            trust=self.trust,
            is_summary=not self.ranks,
        )


class UnmeasuredFile(Struct, kw_only=True):
    """A file without a result, and why. It may still show a crash, and a recorder's file has labels even then."""

    source: Locator
    reason: SkipReason
    has_other_phase: bool = False
    is_unreadable: bool = False
    is_log: bool = True
    """False for source code, prose and data."""
    facts: Facts = field(default_factory=Facts)
    evidence: LoggedEvidence = field(default_factory=LoggedEvidence)
    ending: Ending | None = None


class FileContent(Struct, frozen=True, kw_only=True):
    """What was read of one file: its readings, or else why it has none."""

    readings: list[Reading] = []
    unmeasured: UnmeasuredFile | None = None
    stepless: list[UnmeasuredFile] = []
    """Of a log with several runs, those that took no step."""
    chosen_roles: frozenset[str] = frozenset()
    """The roles of `--field` whose names the file has."""
    fields: FileFields | None = None

    @property
    def parts(self) -> Sequence[Reading | UnmeasuredFile]:
        return [self.unmeasured] if self.unmeasured else self.readings
