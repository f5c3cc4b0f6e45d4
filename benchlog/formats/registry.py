"""The formats to try, in the order of trust."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import msgspec

from benchlog.errors import BenchlogError
from benchlog.formats.schema import Format, MetricKeys, TimerKeys, as_list, converted, users_format
from benchlog.model.metrics import WITH_A_FIELD, Metric
from benchlog.settings import Settings
from benchlog.wording import unknown

_FOLDER = os.path.join(os.path.dirname(__file__), "builtin")


def builtin_table(file: str) -> dict[str, Any]:
    with open(os.path.join(_FOLDER, file), "rb") as stream:
        return tomllib.load(stream)


@cache
def _shared() -> dict[str, Any]:
    return builtin_table("shared.toml")


@cache
def shared_metrics() -> dict[str, Metric]:
    """The metrics that any format may use without declaring them."""
    declared = msgspec.convert(_shared()["metrics"], dict[str, MetricKeys])
    return {metric.name: metric for metric in WITH_A_FIELD} | {
        name: keys.named(name) for name, keys in declared.items()
    }


def metrics_of(log_format: Format) -> dict[str, Metric]:
    return shared_metrics() | {name: keys.named(name) for name, keys in log_format.metrics.items()}


@cache
def _files() -> list[str]:
    """The built-in files in the order of trust, named `NN-name.toml` or `NN-name.variant.toml`."""
    return sorted(name for name in os.listdir(_FOLDER) if name[0].isdigit() and name.endswith(".toml"))


def _name_of(file: str) -> str:
    return file.partition("-")[2].partition(".")[0]


class _Signs(NamedTuple):
    markers: frozenset[str]
    needs_one: bool
    """Whether it is only tried on a file with one. A benchmark's format also claims its by-products, by their paths."""


@cache
def _signs(file: str) -> _Signs:
    """Reads only a file's markers, since parsing all the files takes a tenth of the time of a small table."""
    with open(os.path.join(_FOLDER, file), encoding="utf-8") as stream:
        text = stream.read()
    line = re.search(r"\nmarker = .*", text)
    markers = tomllib.loads(line[0])["marker"] if line else []
    needs_one = bool(line) and "byproducts_at" not in text
    return _Signs(frozenset([markers] if isinstance(markers, str) else markers), needs_one)


def all_markers() -> set[str]:
    return {marker for file in _files() for marker in _signs(file).markers}


@lru_cache(maxsize=256)
def _files_to_try(markers: frozenset[str]) -> list[str]:
    return [file for file in _files() if not _signs(file).needs_one or _signs(file).markers & markers]


@cache
def _shared_timers(name: str) -> TimerKeys:
    return msgspec.convert(_shared()["timers"][name], TimerKeys)


@cache
def _builtin(file: str) -> Format:
    log_format = converted(builtin_table(file), _name_of(file))
    header = dict(log_format.header)
    for shared_name in log_format.shares:
        for fact, sources in _shared()["headers"][shared_name].items():
            header[fact] = (*header.get(fact, ()), *msgspec.convert(as_list(sources), tuple[str, ...]))
    shared_timers = (_shared_timers(name) for name in log_format.shares if name in _shared()["timers"])
    return msgspec.structs.replace(log_format, header=header, timers=log_format.timers or next(shared_timers, None))


def timers_under_any_format() -> Format:
    """DeepSpeed's engine prints its timers among the lines of whatever framework uses it."""
    return Format(name="deepspeed", timers=_shared_timers("deepspeed"))


@cache
def taking_fields() -> list[Format]:
    """The formats that read a file by the fields that the user names, whatever its own format is."""
    return [log_format for log_format in map(_builtin, _files()) if log_format.takes_fields]


class Formats:
    """The formats to try, most trusted first. A built-in one is loaded only when its turn comes."""

    def __init__(self, settings: Settings) -> None:
        self._users = [
            users_format(table, name, f"[formats.{name}]", shared_metrics()) for name, table in settings.formats.items()
        ]
        self._files = [file for file in _files() if _name_of(file) not in settings.formats]
        if settings.pattern:
            self._users = [users_format({"pattern": settings.pattern}, "pattern", "--pattern", shared_metrics())]
            self._files = []
        elif settings.log_format:
            self._keep_only(settings.log_format)
        self._trust = {file: trust for trust, file in enumerate(self._files, len(self._users))}

    def _keep_only(self, name: str) -> None:
        names = [log_format.name for log_format in self._users] + [_name_of(file) for file in self._files]
        if name not in names:
            raise BenchlogError(f"--log-format: {unknown('format', name, names)}")
        self._users = [log_format for log_format in self._users if log_format.name == name]
        self._files = [file for file in self._files if _name_of(file) == name]

    def __iter__(self) -> Iterator[Format]:
        yield from self._users
        yield from map(_builtin, self._files)

    def possible_with(self, markers: Iterable[str]) -> Iterator[tuple[int, Format]]:
        """The formats that a file with these built-in markers may have, each with its place in the order of trust."""
        yield from enumerate(self._users)
        for file in _files_to_try(frozenset(markers)):
            if file in self._trust:
                yield self._trust[file], _builtin(file)
