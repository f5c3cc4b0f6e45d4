"""The settings in effect, and what they mean for one run."""

import os
import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple

from benchlog.errors import BenchlogError
from benchlog.model.fields import ROLES, Choice
from benchlog.model.labels import DESCRIPTIVE, INTEGERS, TOPOLOGY_PATTERN, Labels, Value

WINDOW_KEYS = ("warmup", "until", "steps")
ANY_METRIC = "*"
"""The key of a threshold that names no metric."""
# Options that do the same job in two ways.
_RIVALS = {
    "warmup": "steps",
    "steps": "warmup",
    "by": "ignore",
    "ignore": "by",
    "pattern": "log_format",
    "log_format": "pattern",
}
# Settings that regroup or present runs, or say how the work is done.
_AFTER_JOBS = (
    *("stat", "where", "by", "ignore", "baseline", "metric", "sort", "top", "per", "shown"),
    *("paths", "strict", "jobs", "cache"),
)

Options = dict[str, Any]
"""The settings that were asked for, checked. Whatever is absent has its default."""


class Cut(NamedTuple):
    """The window that was asked for."""

    warmup: int | str = "auto"
    until: int | None = None
    steps: str | None = None

    @property
    def is_automatic(self) -> bool:
        return self.warmup == "auto" and not self.steps

    def step_range(self) -> tuple[int | None, int | None]:
        first, _, last = (self.steps or "").partition(":")
        return int(first) if first else None, int(last) if last else None

    def __str__(self) -> str:
        start = f"--steps {self.steps}" if self.steps else f"--warmup {self.warmup}"
        return start if self.until is None else f"{start} --until {self.until}"


_NUMBER = r"[-+]?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+|(?=\.[0-9]))(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?"
BOUND = rf"([<>]=?) *({_NUMBER}) *([^0-9<>=,.]*)"
"""A limit without its name: a relation, a number and a unit, as in `<= 1.5 s`."""


def baseline_terms(text: str | None) -> list[tuple[str, str]]:
    """Splits a `--baseline` into labels and values: `1n1g`, or `strategy=single,topology=1n1g`.

    A value may hold a comma, as a list of hosts does.
    """
    if not text or text == "auto":
        return []
    terms = (term.partition("=") for term in re.split(rf",(?=[\w.]+=|(?:{TOPOLOGY_PATTERN})(?:,|$))", text))
    return [(name, value) if equals else ("topology", name) for name, equals, value in terms]


class Bound(NamedTuple):
    name: str
    relation: str
    digits: str
    suffix: str

    @property
    def number(self) -> float:
        return float(self.digits.replace(",", ""))

    def __str__(self) -> str:
        return f"{self.name}{self.relation}{self.digits}{self.suffix}"


class Settings(NamedTuple):
    paths: tuple[str, ...] = ()
    warmup: int | str = "auto"
    until: int | None = None
    steps: str | None = None
    phase: Literal["train", "eval"] | None = None
    stat: str = "sustained"
    as_logged: bool = False
    unit: str | None = None
    layout: str | None = None
    set: Mapping[str, Value] = {}
    label: tuple[str, ...] = ()
    field: Mapping[str, str] = {}
    """The `NAME[:UNIT]` of each role."""
    where: Mapping[str, list[Value]] = {}
    by: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    baseline: str | None = None
    metric: str = "throughput"
    sort: str | None = None
    top: int | None = None
    per: tuple[str, ...] = ()
    log_format: str | None = None
    pattern: str | None = None
    scope: Literal["global", "device"] | None = None
    encoding: str | None = None
    strict: bool = False
    jobs: int | None = None
    cache: bool | None = None
    """By default it is used where that pays."""
    records: bool = False
    clues: bool = False
    """Whether runs get their clues and timers."""
    dumps: bool = False
    """Whether they also get the settings that their logs print."""
    lists_fields: bool = False
    """Whether each file's fields are listed."""
    shown: tuple[str, ...] = ()
    """The names in `--pivot` and `--columns`, of which those that are facts become labels."""
    runs: tuple[Options, ...] = ()
    formats: Mapping[str, Options] = {}

    def of_a_job(self) -> "Settings":
        """Keeps the settings that one job's runs may depend on.

        A new setting is kept unless it is listed in `_AFTER_JOBS`.
        """
        return self._replace(**{name: self._field_defaults[name] for name in _AFTER_JOBS})

    def for_paths(self, *paths: str) -> "Settings":
        """Adds the fields that `[[runs]]` rules name for the run with these paths."""
        of_rules = {role: text for rule in self.rules_for(*paths) for role, text in rule.get("field", {}).items()}
        return self._replace(field={**self.field, **of_rules}) if of_rules else self

    def without_choices(self) -> "Settings":
        """Keeps of `field` only the labels."""
        return self._replace(field={role: text for role, text in self.field.items() if role not in ROLES})

    @property
    def choices(self) -> list[Choice]:
        """The fields that the user names as the figure, the clock or the counter."""
        return [Choice.parsed(role, text) for role, text in self.field.items() if role in ROLES]

    @property
    def wanted_labels(self) -> list[Choice]:
        """The settings of a log, or fields of a result, that `--label` and `--field` make labels of."""
        renamed = (Choice(role, name) for role, name in self.field.items() if role not in ROLES)
        return [*(Choice(name, name) for name in self.label), *renamed]

    @property
    def ranks_by(self) -> str | None:
        return self.sort or (self.metric if self.top else None)

    @property
    def descriptive_labels(self) -> tuple[str, ...]:
        return (*DESCRIPTIVE, *(name for name in self.per if name not in INTEGERS))

    def named_labels(self) -> Collection[str]:
        """The names that the options use as labels. Those that are facts become labels."""
        baseline = (name for name, _ in baseline_terms(self.baseline))
        return {*self.by, *self.shown, *self.per, *(bound.name for bound in self.bounds()), *baseline}

    def bounds(self) -> list[Bound]:
        """The limits of `--where`, which holds them as values such as `<500`."""
        matches = ((name, re.fullmatch(BOUND, str(value))) for name, values in self.where.items() for value in values)
        return [Bound(name, *match.groups()) for name, match in matches if match]

    def wanted_values(self) -> dict[str, list[Value]]:
        """The tests of `--where` that ask for a value, and are no limits."""
        values = {name: [one for one in own if not re.fullmatch(BOUND, str(one))] for name, own in self.where.items()}
        return {name: own for name, own in values.items() if own}

    def where_as_typed(self) -> list[str]:
        """Each test of `where`: `topology=1n8g`, `ttft_p99_ms<500`."""
        tests = [f"{name}={value}" for name, values in self.wanted_values().items() for value in values]
        return [*tests, *map(str, self.bounds())]

    def rules_for(self, *paths: str) -> list[Options]:
        """The `[[runs]]` rules that fit a run. A later rule wins over an earlier one."""
        return [rule for rule in self.runs if any(_fits(path, rule["match"]) for path in paths)]

    def rules_of_reading(self) -> tuple[Options, ...]:
        """The `[[runs]]` rules without their thresholds, which are a gate's and must not outlive it in a baseline."""
        rules = ({key: value for key, value in rule.items() if key != "threshold"} for rule in self.runs)
        return tuple(rule for rule, whole in zip(rules, self.runs, strict=True) if len(rule) > 1 or rule == whole)

    def cut_for(self, *paths: str) -> Cut:
        window: Options = {"warmup": self.warmup, "until": self.until, "steps": self.steps}
        for rule in self.rules_for(*paths):
            window = overlay(window, {key: rule[key] for key in WINDOW_KEYS if key in rule})
        cut = Cut(**window)
        return cut._replace(warmup="auto") if cut.steps else cut

    def rule_labels(self, *paths: str) -> Labels:
        return {name: value for rule in self.rules_for(*paths) for name, value in rule.get("labels", {}).items()}


def _fits(path: str, glob: str) -> bool:
    path = path.replace(os.sep, "/")
    return fnmatchcase(path, glob) or fnmatchcase(path, f"*/{glob}")


def overlay(under: Options, over: Options) -> Options:
    """Merges options. `over` wins, also against those that do the same job another way."""
    beaten = {_RIVALS.get(key) for key in over}
    merged = {key: value for key, value in under.items() if key not in beaten} | over
    for key in ("set", "where", "field"):
        if key in under and key in over:
            merged[key] = under[key] | over[key]
    return merged


def settings_from(options: Options) -> Settings:
    settings = Settings(**options)
    cut = settings.cut_for()
    start = cut.warmup if isinstance(cut.warmup, int) else 0
    if cut.until is not None and 0 <= cut.until <= start:
        raise BenchlogError(f"the window {cut} is empty. --until is where it ends, so make it greater than {start}.")
    if settings.pattern and settings.log_format:
        raise BenchlogError("--pattern and --log-format both say how to read the logs. Give one of them.")
    return settings
