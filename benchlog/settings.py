"""Flags, API arguments and `benchlog.toml`, checked and merged into one `Settings`."""

import os
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from benchlog.errors import BenchlogError, listing, unknown
from benchlog.files import reason
from benchlog.labels import Labels, Value, typed

DEFAULT_FILE = "benchlog.toml"
WINDOW_KEYS = ("warmup", "until", "steps")
CHOICES = {
    "phase": ("train", "eval"),
    "stat": ("sustained", "mean", "median", "trimmed"),
    "unit": ("samples", "tokens"),
    "scope": ("device", "global"),
}
METRICS = ("throughput", "latency_p50", "latency_p90", "latency_p95", "latency_p99")

Options = dict[str, Any]
"""The settings that were asked for, checked. Whatever is absent has its default."""


class Cut(NamedTuple):
    """The window that was asked for."""

    warmup: int | str = "auto"
    until: int | None = None
    steps: str | None = None

    def step_range(self) -> tuple[int | None, int | None]:
        first, _, last = (self.steps or "").partition(":")
        return int(first) if first else None, int(last) if last else None

    def __str__(self) -> str:
        start = f"--steps {self.steps}" if self.steps else f"--warmup {self.warmup}"
        return start if self.until is None else f"{start} --until {self.until}"


class Settings(NamedTuple):
    paths: tuple[str, ...] = ()
    warmup: int | str = "auto"
    until: int | None = None
    steps: str | None = None
    phase: str | None = None
    stat: str = "sustained"
    as_logged: bool = False
    unit: str | None = None
    layout: str | None = None
    set: Mapping[str, Value] = {}
    where: Mapping[str, list[Value]] = {}
    by: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    baseline: str | None = None
    log_format: str | None = None
    pattern: str | None = None
    scope: str | None = None
    encoding: str | None = None
    strict: bool = False
    jobs: int | None = None
    records: bool = False
    runs: tuple[Options, ...] = ()
    formats: Mapping[str, Options] = {}

    def rules_for(self, *paths: str) -> list[Options]:
        """The `[[runs]]` rules that fit a run. A later rule wins over an earlier one."""
        return [rule for rule in self.runs if any(_fits(path, rule["match"]) for path in paths)]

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


def _integer(value: object, least: int | None = None) -> int:
    if not str(value).removeprefix("-").isdecimal() or (least is not None and int(str(value)) < least):
        raise ValueError("a whole number" if least is None else f"a whole number of {least} or more")
    return int(str(value))


def _warmup(value: object) -> int | str:
    if value != "auto" and not str(value).isdecimal():
        raise ValueError("auto or a count of records")
    return "auto" if value == "auto" else int(str(value))


def _steps(value: object) -> str:
    parts = [str(part) for part in value] if isinstance(value, list | tuple) else str(value).split(":")
    whole = len(parts) == 2 and any(parts) and all(part.isdecimal() for part in parts if part)
    if not whole or (all(parts) and int(parts[0]) > int(parts[1])):
        raise ValueError("FIRST:LAST, such as 35:44")
    return ":".join(parts)


def _text(value: object) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError("text")
    return value


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _encoding(value: object) -> str:
    try:
        " ".encode(_text(value))
    except (LookupError, UnicodeError):
        raise ValueError("the name of a text encoding, such as utf-16") from None
    return str(value)


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list | tuple) else [value]))


def _names(value: object) -> tuple[str, ...]:
    return tuple(name.strip() for text in _texts(value) for name in text.split(",") if name.strip())


def _pairs(value: object) -> list[tuple[str, Value]]:
    """From a table, or from `LABEL=VALUE` texts."""
    if isinstance(value, Mapping):
        pairs = [(name, one) for name, v in value.items() for one in (v if isinstance(v, list | tuple) else [v])]
    else:
        pairs = [text.partition("=")[::2] for text in _texts(value)]
    if any(not name or one in ("", None) or isinstance(one, Mapping) for name, one in pairs):
        raise ValueError("LABEL=VALUE")
    return [(str(name), typed(name, one)) for name, one in pairs]


def _where(value: object) -> dict[str, list[Value]]:
    pairs = _pairs(value)
    return {name: [one for other, one in pairs if other == name] for name, _ in pairs}


def _baseline(value: object) -> str:
    text = _text(value)
    if text == "auto":
        return text
    ((name, one),) = _pairs(text if "=" in text else f"topology={text}")
    return str(one) if name == "topology" else f"{name}={one}"


def _rules(value: object) -> tuple[Options, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(rule, dict) and "match" in rule for rule in value):
        raise ValueError("[[runs]] tables that each have a `match`")
    return tuple(checked(rule, "[[runs]]", _RULE_CHECKS) for rule in value)


def _formats(value: object) -> dict[str, Options]:
    if not isinstance(value, dict) or not all(isinstance(table, dict) for table in value.values()):
        raise ValueError("[formats.NAME] tables")
    return value


def _choice(key: str) -> Callable[[object], str]:
    def check(value: object) -> str:
        if value not in CHOICES[key]:
            raise ValueError(f"one of {listing(CHOICES[key])}")
        return str(value)

    return check


Checks = dict[str, Callable[[object], object]]
_WINDOW_CHECKS: Checks = {"warmup": _warmup, "until": _integer, "steps": _steps}
_RULE_CHECKS: Checks = {"match": _text, "labels": lambda value: dict(_pairs(value)), **_WINDOW_CHECKS}
_CHECKS: Checks = {
    **_WINDOW_CHECKS,
    **{key: _choice(key) for key in CHOICES},
    **dict.fromkeys(("as_logged", "strict", "records"), _switch),
    **dict.fromkeys(("layout", "log_format", "pattern"), _text),
    **dict.fromkeys(("by", "ignore"), _names),
    "paths": _texts,
    "set": lambda value: dict(_pairs(value)),
    "where": _where,
    "baseline": _baseline,
    "encoding": _encoding,
    "jobs": lambda value: _integer(value, 1),
    "runs": _rules,
    "formats": _formats,
}


def checked(given: Mapping[str, object], source: str | None = None, checks: Checks = _CHECKS) -> Options:
    """Options in their one form. `source` names the file or table that they stand in."""
    options = {}
    prefix = f"{source}: " if source else ""
    for spelled, value in given.items():
        key = spelled.replace("-", "_")
        if key not in checks:
            raise BenchlogError(prefix + unknown("key" if source else "option", spelled, checks))
        try:
            if value is not None:
                options[key] = checks[key](value)
        except ValueError as error:
            name = spelled if source else "--" + key.replace("_", "-")
            raise BenchlogError(f"{prefix}{name} must be {error}, not {value!r}.") from None
        except BenchlogError as error:
            raise BenchlogError(f"{prefix}{error}") from None
    return options


def overlay(under: Options, over: Options) -> Options:
    """`over` wins, also against the options that do the same job another way."""
    rivals = {"warmup": "steps", "steps": "warmup", "by": "ignore", "ignore": "by"}
    rivals |= {"pattern": "log_format", "log_format": "pattern"}
    beaten = {rivals.get(key) for key in over}
    merged = {key: value for key, value in under.items() if key not in beaten} | over
    return merged | {key: under[key] | over[key] for key in ("set", "where") if key in under and key in over}


def _from_file(path: str) -> Options:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            table = tomllib.loads(file.read())
    except OSError as error:
        raise BenchlogError(f"cannot read {path}: {reason(error)}. Check --settings.") from None
    except (ValueError, RecursionError) as error:
        raise BenchlogError(f"{path} is not valid TOML in UTF-8: {error}. Correct it and save it as UTF-8.") from None
    # `records` would change what every `parse` in the folder prints, so it is only a flag.
    options = checked(table, path, {key: check for key, check in _CHECKS.items() if key != "records"})
    if "paths" in options:
        options["paths"] = tuple(os.path.join(os.path.dirname(path), entry) for entry in options["paths"])
    return options


def gather_options(flags: Mapping[str, Any]) -> Options:
    """The flags, over the settings file that they name or `./benchlog.toml`."""
    path = flags.get("settings") or (DEFAULT_FILE if os.path.exists(DEFAULT_FILE) else None)
    stored = _from_file(os.fspath(path)) if path else {}
    given = checked({key: value for key, value in flags.items() if key != "settings"})
    if "runs" in stored:
        beaten = {"until"} & given.keys() | ({"warmup", "steps"} if {"warmup", "steps"} & given.keys() else set())
        stored["runs"] = tuple({k: v for k, v in rule.items() if k not in beaten} for rule in stored["runs"])
    return overlay(stored, given)


def settings_from(options: Options) -> Settings:
    settings = Settings(**options)
    start = settings.warmup if isinstance(settings.warmup, int) and not settings.steps else 0
    if settings.until is not None and 0 <= settings.until <= start:
        cut = Cut(settings.warmup, settings.until, settings.steps)
        raise BenchlogError(f"the window {cut} is empty. --until is where it ends, so make it greater than {start}.")
    if settings.pattern and settings.log_format:
        raise BenchlogError("--pattern and --log-format both say how to read the logs. Give one of them.")
    return settings
