"""Formats as data: the built-in files, users' tables in the same schema, and `--pattern`."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from benchlog.errors import BenchlogError, listing, unknown
from benchlog.read.patterns import Pattern, UserPattern, builtin_pattern
from benchlog.settings import CHOICES, Settings

BASES = ("step", "interval", "sliding", "running", "summary")
GROUPS = (
    *("throughput", "step_time", "step_time_ms", "step", "epoch", "unit"),
    *("data_time", "samples", "global_batch", "tflops", "mfu_percent", "median"),
)
_FOLDER = os.path.join(os.path.dirname(__file__), "formats")


class Format(NamedTuple):
    """docs/formats.md describes the keys. `name`, `reader` and `origin` are not for users to set."""

    name: str
    title: str = ""
    example: str = ""
    pattern: str = ""
    fields: tuple[str, ...] = ()
    marker: tuple[str, ...] = ()
    require: str = ""
    eval: str = ""
    damaged: str = ""
    pause: str = ""
    finished: str = ""
    unit: str = "samples/s"
    scope: str = "global"
    check_scope: bool = False
    basis: str = "interval"
    running_skips: int = 0
    accumulates: bool = False
    header: Mapping[str, tuple[str, ...]] = {}
    reported: Mapping[str, tuple[str, ...]] = {}
    reader: str = "pattern"
    origin: str = ""

    def compiled(self, source: str) -> Pattern:
        return UserPattern(source, self.origin) if self.origin else builtin_pattern(source)


def _texts(value: object) -> tuple[str, ...] | None:
    items: list[Any] = value if isinstance(value, list) else [value]
    return tuple(items) if all(isinstance(item, str) for item in items) else None


def _build(name: str, table: Mapping[str, Any], origin: str = "") -> Format:
    values: dict[str, Any] = {}
    defaults = {key: value for key, value in Format._field_defaults.items() if key != "origin"}
    if origin:
        del defaults["reader"]
    for key, value in table.items():
        if key not in defaults:
            raise BenchlogError(f"{origin}: {unknown('key', key, defaults)}")
        default = defaults[key]
        choices = {"scope": CHOICES["scope"], "basis": BASES}.get(key)
        if isinstance(default, tuple):
            value, wanted = _texts(value), "text or a list of texts"
        elif isinstance(default, dict):
            value = {fact: _texts(one) for fact, one in value.items()} if isinstance(value, dict) else None
            value, wanted = (value if value is not None and all(value.values()) else None), "a table of patterns"
        elif choices:
            value, wanted = (value if value in choices else None), f"one of {listing(choices)}"
        else:
            wanted = {str: "text", bool: "true or false", int: "a whole number"}[type(default)]
        if type(value) is not type(default):
            raise BenchlogError(f"{origin}: {key} must be {wanted}.")
        values[key] = value
    return Format(name, origin=origin, **values)


def _own(name: str, table: Mapping[str, Any], origin: str) -> Format:
    """A user's format, with every pattern checked before any log is read."""
    form = _build(name, table, origin)
    groups = {group for source in (form.pattern, *form.fields) for group in form.compiled(source).groupindex}
    for group in sorted(groups - set(GROUPS)):
        raise BenchlogError(f"{origin}: {unknown('group', group, GROUPS)}")
    if not form.pattern or not groups & {"throughput", "step_time", "step_time_ms"}:
        raise BenchlogError(
            f"{origin} needs a pattern with a group named throughput, step_time or step_time_ms, "
            r"such as 'speed: (?P<throughput>[\d,.]+)'."
        )
    facts = [source for sources in (*form.header.values(), *form.reported.values()) for source in sources]
    for source in (form.require, form.eval, form.damaged, form.pause, form.finished, *facts):
        form.compiled(source)
    return form


@cache
def _files() -> list[str]:
    """`NN-name.toml` or `NN-name.variant.toml`. The number is the order of trust."""
    return sorted(name for name in os.listdir(_FOLDER) if name.endswith(".toml"))


def _name_of(file: str) -> str:
    return file.partition("-")[2].partition(".")[0]


@cache
def _builtin(file: str) -> Format:
    with open(os.path.join(_FOLDER, file), "rb") as stream:
        return _build(_name_of(file), tomllib.load(stream))


class Formats:
    """The formats to try, most trusted first. A built-in one is loaded only when its turn comes."""

    def __init__(self, settings: Settings) -> None:
        self._own = [_own(name, table, f"[formats.{name}]") for name, table in settings.formats.items()]
        self._files = [file for file in _files() if _name_of(file) not in settings.formats]
        if settings.pattern:
            self._own, self._files = [_own("pattern", {"pattern": settings.pattern}, "--pattern")], []
        elif wanted := settings.log_format:
            names = [*settings.formats, *map(_name_of, self._files)]
            if wanted not in names:
                raise BenchlogError(f"--log-format: {unknown('format', wanted, names)}")
            self._own = [form for form in self._own if form.name == wanted]
            self._files = [file for file in self._files if _name_of(file) == wanted]

    def __iter__(self) -> Iterator[Format]:
        yield from self._own
        yield from map(_builtin, self._files)
