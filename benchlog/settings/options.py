"""Checking what users ask for: flags, API arguments and `benchlog.toml`.

A check returns the value in its one form, or raises ValueError with what the value must be.
"""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from benchlog.errors import BenchlogError
from benchlog.files import reason
from benchlog.model.fields import Choice
from benchlog.model.labels import Value, as_given, is_glob
from benchlog.settings.effective import ANY_METRIC, BOUND, Options, baseline_terms, overlay
from benchlog.wording import flag_of, listing, unknown

DEFAULT_FILE = "benchlog.toml"
CHOICES = {
    "phase": ("train", "eval"),
    "stat": ("sustained", "mean", "median", "trimmed"),
    "unit": ("samples", "tokens"),
    "scope": ("device", "global"),
}


def _integer(value: object) -> int:
    if not str(value).removeprefix("-").isdecimal():
        raise ValueError("a whole number")
    return int(str(value))


def _positive(value: object) -> int:
    if not str(value).isdecimal() or not int(str(value)):
        raise ValueError("a whole number of 1 or more")
    return int(str(value))


def _warmup(value: object) -> int | str:
    if value == "auto":
        return "auto"
    if not str(value).isdecimal():
        raise ValueError("auto or a count of records")
    return int(str(value))


def _steps(value: object) -> str:
    ends = [str(end) for end in value] if isinstance(value, list | tuple) else str(value).split(":")
    given = [end for end in ends if end]
    is_range = len(ends) == 2 and given and all(end.isdecimal() for end in given)
    if not is_range or int(given[0]) > int(given[-1]):
        raise ValueError("FIRST:LAST, such as 35:44")
    return ":".join(ends)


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


def _items(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(_text, _items(value)))


def _names(value: object) -> tuple[str, ...]:
    return tuple(name.strip() for text in _texts(value) for name in text.split(",") if name.strip())


def _raw_pairs(value: object) -> list[tuple[str, object]]:
    """Reads names and values from a table, or from `LABEL=VALUE` texts."""
    pairs: list[tuple[str, object]] = []
    if isinstance(value, Mapping):
        pairs += [(str(name), item) for name, items in value.items() for item in _items(items)]
    else:
        for text in _texts(value):
            name, _, item = text.partition("=")
            pairs.append((name, item))
    if any(not name or item in ("", None) or isinstance(item, Mapping) for name, item in pairs):
        raise ValueError("LABEL=VALUE")
    return pairs


def _labels(value: object) -> dict[str, Value]:
    return {name: as_given(name, item) for name, item in _raw_pairs(value)}


def _fields(value: object) -> dict[str, str]:
    try:
        fields = {role.strip(): _text(text) for role, text in _raw_pairs(value)}
    except ValueError:
        raise ValueError("ROLE=NAME or ROLE=NAME:UNIT, such as throughput=speed") from None
    for choice in (Choice.parsed(role, text) for role, text in fields.items()):
        if not choice.name or (
            choice.unit and not (choice.rate_unit if choice.role == "throughput" else choice.seconds)
        ):
            examples = "tokens/s or tokens/s/gpu" if choice.role == "throughput" else "ms, s, min or h"
            raise ValueError(f"{choice.role}=NAME, or NAME:UNIT with a unit such as {examples}")
    return fields


def _where(value: object) -> dict[str, list[Value]]:
    wanted: dict[str, list[Value]] = {}
    if not isinstance(value, Mapping):
        value = [re.sub(rf"^([^=<>]*?) *(?={BOUND}$)", r"\1=", text) for text in _texts(value)]
    try:
        pairs = _raw_pairs(value)
    except ValueError:
        raise ValueError("LABEL=VALUE, NAME<NUMBER or NAME>NUMBER, such as ttft_p99_ms<1.5s") from None
    for name, item in pairs:
        is_a_test = re.fullmatch(BOUND, str(item)) or is_glob(item)
        wanted.setdefault(name, []).append(str(item) if is_a_test else as_given(name, item))
    return wanted


def _baseline(value: object) -> str:
    text = _text(value)
    if text == "auto":
        return text
    pairs = [next(iter(_labels(f"{name}={item}").items())) for name, item in baseline_terms(text)]
    if len(pairs) == 1 and pairs[0][0] == "topology":
        return str(pairs[0][1])
    return ",".join(f"{name}={item}" for name, item in pairs)


def _percent(value: object) -> float:
    is_number = re.fullmatch(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?", str(value))
    if not is_number:
        raise ValueError("a percentage of 0 or more, such as 2, or one for a metric, such as ttft_p99_ms=10")
    return float(str(value))


def _thresholds(value: object) -> dict[str, float]:
    """Reads percentages by the names of their metrics, from a table or from `10` and `ttft_p99_ms=10`."""
    if isinstance(value, Mapping):
        return {str(name): _percent(item) for name, item in value.items()}
    parts = (str(item).rpartition("=") for item in _items(value))
    return {name.strip() or ANY_METRIC: _percent(number.strip()) for name, _, number in parts}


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
_RULE_CHECKS: Checks = {"match": _text, "labels": _labels, "field": _fields, "threshold": _thresholds, **_WINDOW_CHECKS}
GATE_CHECKS: Checks = {"metric": _texts, "threshold": _thresholds}
"""For the options of `compare`, `trend` and `outliers`, which may be repeated."""
_CHECKS: Checks = {
    **_WINDOW_CHECKS,
    **{key: _choice(key) for key in CHOICES},
    **dict.fromkeys(("as_logged", "strict", "records", "cache"), _switch),
    **dict.fromkeys(("layout", "log_format", "pattern", "metric", "sort"), _text),
    **dict.fromkeys(("by", "ignore", "label", "per"), _names),
    "paths": _texts,
    "set": _labels,
    "field": _fields,
    "where": _where,
    "baseline": _baseline,
    "encoding": _encoding,
    "jobs": _positive,
    "top": _positive,
    "runs": _rules,
    "formats": _formats,
}

# `records` would change what every `parse` in the folder prints, and `cache` is no part of a study's method.
_ONLY_FLAGS = ("records", "cache")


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
            name = spelled if source else flag_of(key)
            is_repeated_flag = isinstance(value, tuple) and len(value) > 0
            shown = ", ".join(map(repr, _items(value))) if is_repeated_flag else repr(value)
            raise BenchlogError(f"{prefix}{name} must be {error}, not {shown}.") from None
        except BenchlogError as error:
            raise BenchlogError(f"{prefix}{error}") from None
    return options


def _no_toml(path: str, error: Exception) -> BenchlogError:
    way_out = "Correct it and save it as UTF-8."
    if re.search("hex value|Unescaped", str(error)):
        way_out = "Put a text with backslashes, such as a Windows path or a pattern, in single quotes."
    return BenchlogError(f"{path} is not valid TOML in UTF-8: {error}. {way_out}")


def settings_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except OSError as error:
        raise BenchlogError(f"cannot read {path}: {reason(error)}. Check --settings.") from None
    except ValueError as error:
        raise _no_toml(path, error) from None


def _from_file(path: str) -> Options:
    import tomllib

    try:
        table = tomllib.loads(settings_text(path))
    except (ValueError, RecursionError) as error:
        raise _no_toml(path, error) from None
    options = checked(table, path, {key: check for key, check in _CHECKS.items() if key not in _ONLY_FLAGS})
    if "paths" in options:
        options["paths"] = tuple(os.path.join(os.path.dirname(path), entry) for entry in options["paths"])
    return options


def _without_window(rules: tuple[Options, ...], flags: Options) -> tuple[Options, ...]:
    """Takes out of the rules the parts of the window that a flag gives, since the flag wins."""
    beaten = {"until"} & flags.keys()
    if "warmup" in flags or "steps" in flags:
        beaten |= {"warmup", "steps"}
    return tuple({key: value for key, value in rule.items() if key not in beaten} for rule in rules)


def _without_fields(rule: Options, flags: Options) -> Options:
    """Takes out of a rule the roles that `--field` gives."""
    kept = {role: text for role, text in rule.get("field", {}).items() if role not in flags.get("field", {})}
    return rule | {"field": kept} if "field" in rule else rule


def settings_file(flags: Mapping[str, Any]) -> str | None:
    if flags.get("settings"):
        return str(os.fspath(flags["settings"]))
    return DEFAULT_FILE if os.path.exists(DEFAULT_FILE) else None


def gather_options(flags: Mapping[str, Any]) -> Options:
    """The flags, over the settings file that they name or `./benchlog.toml`."""
    path = settings_file(flags)
    stored = _from_file(path) if path else {}
    given = checked({key: value for key, value in flags.items() if key != "settings"})
    if "runs" in stored:
        stored["runs"] = _without_window(tuple(_without_fields(rule, given) for rule in stored["runs"]), given)
    return overlay(stored, given)
