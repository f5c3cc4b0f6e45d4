"""What a format holds: the `Keys` of a user's `[formats.NAME]` table, and the further ones of a built-in file."""

import re
from collections.abc import Mapping
from typing import Any, get_args

import msgspec
from msgspec import Struct

from benchlog.errors import BenchlogError
from benchlog.formats import groups
from benchlog.formats.patterns import Pattern, UserPattern, builtin_matches, builtin_pattern
from benchlog.formats.result_keys import ResultKeys
from benchlog.model.metrics import ALWAYS_KNOWN, FIRST_STEP, Better, Metric, Reduction
from benchlog.model.readings import Basis, Meaning, Scope
from benchlog.model.traits import KindTraits, ResultKind, of_kind
from benchlog.wording import listing, unknown

Patterns = tuple[str, ...]
PatternTable = dict[str, Patterns]


class MetricKeys(Struct, frozen=True):
    better: Better
    over: Reduction = "mean"
    title: str = ""
    unit: str = ""
    column: int = 0

    def named(self, name: str) -> Metric:
        return Metric(name, self.title or name, self.unit, self.better, self.over, self.column)


class UsersTimerKeys(Struct, frozen=True, kw_only=True):
    """The keys that users may write. docs/formats.md describes them."""

    pattern: Patterns
    require: str = ""
    ignore: str = ""
    data: str = ""
    holds: dict[str, tuple[str, ...]] = {}
    precede: bool = False


class TimerKeys(UsersTimerKeys, frozen=True, kw_only=True):
    """A format's timers, with the keys that only the built-in files have."""

    may_hold: dict[str, str] = {}
    """For a timer, one that is taken out of it where all together exceed the step."""
    may_add_up: bool = False
    """They may be sums over the steps since they were last printed."""


class SampleLog(Struct, frozen=True, forbid_unknown_fields=True):
    """A synthetic log, and what it must give by the names of the CSV columns."""

    text: str
    gives: dict[str, Any]
    name: str = "sample.log"
    timers: dict[str, float] = {}
    """The phases that `explain` must show, in ms."""


class Keys(Struct, frozen=True, kw_only=True):
    """The keys that users may write. docs/formats.md describes them."""

    title: str = ""
    example: str = ""
    pattern: str = ""
    fields: Patterns = ()
    before: Patterns = ()
    after: Patterns = ()
    marker: Patterns = ()
    require: str = ""
    ignore: str = ""
    eval: str = ""
    damaged: str = ""
    pause: str = ""
    finished: str = ""
    total: str = ""
    unit: str = "samples/s"
    scope: Scope = "global"
    check_scope: bool = False
    basis: Basis = "interval"
    running_skips: int = 0
    accumulates: bool = False
    header: PatternTable = {}
    reported: PatternTable = {}
    metrics: dict[str, MetricKeys] = {}
    timers: TimerKeys | None = None


class Format(Keys, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A format, with the keys that only the built-in files have."""

    name: str
    origin: str = ""
    """Where a user wrote it. Empty for a built-in one."""
    reader: str = "patterns"
    """A module of `benchlog.read.readers`."""
    shares: Patterns = ()
    """Tables of shared.toml: headers, whose patterns are tried after the format's own, and timers."""
    timers_follow: bool = False
    """The timers that it shares come after its step's line, and before that of a framework above it."""
    eval_header: PatternTable = {}
    """Replaces facts of `header` in a log that only evaluates."""
    guessed_header: PatternTable = {}
    """Facts that are only likely. Using one raises a warning."""
    gpus_from_batch: bool = False
    """The GPU count is the global batch over the batch."""
    device_if: Patterns = ()
    """The rate is per device where the header matches one of these."""
    unsure_if: str = ""
    """The rate's scope is unknown where the header matches this."""
    is_inferred: bool = False
    """Its reader works out what the numbers mean. It is asked only where no other format has training steps."""
    is_side_file: bool = False
    takes_fields: bool = False
    """Its reader follows `--field`, in a file of any format."""
    owns_its_files: bool = False
    """Its marker proves who wrote a file. Where it finds no figure, the file is not read as a home-made result."""
    kind: ResultKind = "training"
    file_name: str = ""
    """It applies only to files whose name matches this."""
    check_basis: bool = False
    """Some versions print running averages, and others each interval's own."""
    diverged: str = ""
    """The run failed if its last step line matches this."""
    total_includes_pauses: bool = False
    result: ResultKeys = ResultKeys()
    """For the readers in `tools`."""
    samples: tuple[SampleLog, ...] = ()

    def __hash__(self) -> int:
        return hash((self.name, self.pattern))

    def compiled(self, source: str) -> Pattern:
        return UserPattern(source, self.origin) if self.origin else builtin_pattern(source)

    def matches(self, source: str, text: str) -> list[re.Match[str]]:
        """Searches a long text with one of its patterns."""
        return list(self.compiled(source).finditer(text)) if self.origin else builtin_matches(source, text)

    def overview(self) -> dict[str, str]:
        if self.is_inferred:
            return {"name": self.name, "reads": self.title, "scope": "inferred", "basis": "inferred"}
        scope = f"{self.scope}, checked" if self.check_scope else self.scope
        return {"name": self.name, "reads": self.title, "scope": scope, "basis": self.basis}

    @property
    def traits(self) -> KindTraits:
        return of_kind(self.kind)

    def _counts_updates(self) -> bool | None:
        """Tells what its steps are. Built-in formats that know of no accumulation count the loader's batches."""
        if self.accumulates or "accumulation" in self.header:
            return True
        return None if self.origin or self.is_inferred else False

    def meaning(self) -> Meaning:
        return Meaning(
            unit=self.unit,
            scope=self.scope,
            check_scope=self.check_scope,
            basis=self.basis,
            check_basis=self.check_basis,
            running_skips=self.running_skips,
            accumulates=self.accumulates,
            counts_updates=self._counts_updates(),
        )


_LISTS = ("fields", "before", "after", "marker", "shares")
_PATTERN_TABLES = ("header", "eval_header", "guessed_header", "reported")
_CHOICES = {"scope": get_args(Scope), "basis": get_args(Basis), "better": get_args(Better), "over": get_args(Reduction)}


def as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def converted(table: Mapping[str, Any], name: str, origin: str = "") -> Format:
    """Makes a format of a table, in which a single pattern may stand where a list is expected."""
    keys: dict[str, Any] = dict(table, name=name, origin=origin)
    for key in keys.keys() & _LISTS:
        keys[key] = as_list(keys[key])
    for key in keys.keys() & _PATTERN_TABLES:
        if isinstance(keys[key], dict):
            keys[key] = {fact: as_list(sources) for fact, sources in keys[key].items()}
    if isinstance(timers := keys.get("timers"), dict) and "pattern" in timers:
        keys["timers"] = timers | {"pattern": as_list(timers["pattern"])}
    return msgspec.convert(keys, Format)


def _check_keys(table: Mapping[str, Any], kind: type[Struct], origin: str) -> None:
    for key, value in table.items():
        if key not in kind.__struct_fields__:
            raise BenchlogError(f"{origin}: {unknown('key', key, kind.__struct_fields__)}")
        if key in _CHOICES and value not in _CHOICES[key]:
            raise BenchlogError(f"{origin}: {key} must be one of {listing(_CHOICES[key])}.")


def _check_metrics(metrics: object, origin: str) -> None:
    if not isinstance(metrics, dict):
        return
    for name, table in metrics.items():
        if name in (*groups.FIXED, *ALWAYS_KNOWN, FIRST_STEP.name) or not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
            raise BenchlogError(f"{origin}: a metric cannot be called {name!r}. Give it a new name, such as power_w.")
        if isinstance(table, dict):
            _check_keys(table, MetricKeys, f"{origin}, metric {name}")


def _check_patterns(log_format: Format, metrics: Mapping[str, Metric]) -> None:
    origin = log_format.origin
    sources = (log_format.pattern, *log_format.fields, *log_format.before, *log_format.after)
    named = {group for source in sources for group in log_format.compiled(source).groupindex}
    known = {*groups.FIXED, *metrics, *log_format.metrics}
    if unknown_groups := named - known:
        raise BenchlogError(f"{origin}: {unknown('group', min(unknown_groups), known)}")
    if not log_format.pattern or not named.intersection(groups.MEASURES):
        raise BenchlogError(
            f"{origin} needs a pattern with a group named throughput, step_time, step_time_ms or clock, "
            r"such as 'speed: (?P<throughput>[\d,.]+)'."
        )
    if unused := log_format.metrics.keys() - named:
        raise BenchlogError(f"{origin}: no pattern has the metric {min(unused)}. Add (?P<{min(unused)}>{{number}}).")
    tests = (log_format.require, log_format.ignore, log_format.eval, log_format.damaged, log_format.pause)
    facts = [source for table in (log_format.header, log_format.reported) for one in table.values() for source in one]
    for source in (*tests, log_format.finished, log_format.total, *facts):
        log_format.compiled(source)


def _check_timers(log_format: Format) -> None:
    if not (timers := log_format.timers):
        return
    for source in timers.pattern:
        if set(log_format.compiled(source).groupindex) not in ({"name", "ms"}, {"name", "seconds"}):
            raise BenchlogError(
                f"{log_format.origin}: a pattern of timers needs the groups name, and ms or seconds, "
                r"such as '(?P<name>\w+)_ms=(?P<ms>{number})'."
            )
    for source in (timers.require, timers.ignore, timers.data):
        log_format.compiled(source)


def users_format(table: Mapping[str, Any], name: str, origin: str, metrics: Mapping[str, Metric]) -> Format:
    """Makes a user's format, and checks every key and pattern. `metrics` are the built-in ones."""
    _check_keys(table, Keys, origin)
    _check_metrics(table.get("metrics"), origin)
    if isinstance(timers := table.get("timers"), dict):
        _check_keys(timers, UsersTimerKeys, f"{origin}, timers")
    try:
        log_format = converted(table, name, origin)
    except msgspec.ValidationError as error:
        raise BenchlogError(f"{origin}: {error}. Correct that key.") from None
    _check_patterns(log_format, metrics)
    _check_timers(log_format)
    return log_format
