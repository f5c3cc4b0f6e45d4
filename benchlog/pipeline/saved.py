"""Saved results as input: what may change afterwards, and what was fixed when the logs were read."""

from collections.abc import Sequence
from dataclasses import replace

from benchlog import labels
from benchlog.errors import BenchlogError
from benchlog.model import Run
from benchlog.read.document import Saved
from benchlog.settings import WINDOW_KEYS, Options, Settings, overlay

_READING = ("phase", "as_logged", "unit", "scope", "layout", "log_format", "pattern")
_GROUPING = ("stat", "by", "ignore", "baseline")
_WAY_OUT = "Read the logs again for that."


def inherited(saved: Sequence[Saved], options: Options) -> Options:
    """The options asked for, over those that the documents were made with."""
    if not saved:
        return options
    first, *rest = saved
    windows = [Settings(**one.options).cut_for() for one in saved]
    for other, window in zip(rest, windows[1:], strict=True):
        if window != windows[0]:
            raise BenchlogError(
                f"{first.path} was read with {windows[0]} but {other.path} with {window}. Parse both with one window."
            )
    keys = (*WINDOW_KEYS, *_READING, *_GROUPING, "runs", "set", "where")
    return overlay({key: first.options[key] for key in keys if key in first.options}, options)


def runs_of(saved: Saved, options: Options) -> list[Run]:
    """Its runs with any new labels. `options` are only those that were asked for."""
    then = Settings(**saved.options)
    asked = Settings(**options)
    now = Settings(**overlay(saved.options, options))._replace(runs=then.runs + asked.runs)
    for key in _READING:
        if getattr(now, key) != getattr(then, key):
            flag = "--" + key.replace("_", "-")
            raise BenchlogError(f"{saved.path} holds finished figures, which {flag} cannot change. {_WAY_OUT}")
    for paths in [(), *((run.path, *run.files) for run in saved.runs)]:
        if (window := now.cut_for(*paths)) != then.cut_for(*paths):
            raise BenchlogError(f"{saved.path} was read with {then.cut_for(*paths)}, not {window}. {_WAY_OUT}")
    runs = []
    for run in saved.runs:
        if given := labels.expanded(asked.rule_labels(run.path, *run.files) | dict(asked.set)):
            for name in labels.FROM_HEADER:
                if given.get(name, run.labels.get(name)) != run.labels.get(name):
                    raise BenchlogError(
                        f"{saved.path} holds finished figures, and {name} would change them. {_WAY_OUT}"
                    )
            repeat = given.pop("repeat", run.repeat)
            relabelled = labels.completed(given | labels.additions(given, run.labels))
            run = replace(run, labels=relabelled, repeat=None if repeat is None else str(repeat))
        runs.append(run)
    return runs
