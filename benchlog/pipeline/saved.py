"""Saved results as input: what may change afterwards, and what was fixed when the logs were read."""

from collections.abc import Sequence

from msgspec.structs import replace

from benchlog.analyze.runs.labelling import given_facts, label_run
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.facts import Facts, Source
from benchlog.model.results import Run
from benchlog.pipeline.inputs import Inputs
from benchlog.settings import WINDOW_KEYS, Options, Settings, overlay
from benchlog.store.load import Saved

_READING = ("phase", "as_logged", "unit", "scope", "layout", "log_format", "pattern", "label")
_GROUPING = ("stat", "by", "ignore", "baseline", "per")
_OF_ITS_OWN_RUNS = ("runs", "set", "where", "metric", "sort", "top")
_WAY_OUT = "Read the logs again for that."


def flag_of(key: str) -> str:
    return "--" + key.replace("_", "-")


def _check_windows(documents: Sequence[Saved]) -> None:
    first, *rest = documents
    window = Settings(**first.options).cut_for()
    for other in rest:
        if (other_window := Settings(**other.options).cut_for()) != window:
            raise BenchlogError(
                f"{first.path} was read with {window} but {other.path} with {other_window}. Parse both with one window."
            )


def _window_rules(document: Saved) -> tuple[Options, ...]:
    """A rule's window says how logs of that path are measured. Its labels say what the saved runs were."""
    rules = (
        {key: value for key, value in rule.items() if key != "labels"} for rule in document.options.get("runs", ())
    )
    return tuple(rule for rule in rules if len(rule) > 1)


def inherited(inputs: Inputs, beside: Sequence[Saved], options: Options) -> Options:
    """The options asked for, over the method of the documents that are among the inputs or `beside` them."""
    documents = [*inputs.saved, *beside]
    if not documents:
        return options
    _check_windows(documents)
    first = documents[0]
    keys = [*WINDOW_KEYS, *_READING, *_GROUPING]
    if inputs.saved and len(inputs.given) == 1:
        keys += _OF_ITS_OWN_RUNS
    method = {key: first.options[key] for key in keys if key in first.options}
    if not inputs.saved and (rules := _window_rules(first)):
        method["runs"] = rules
    return overlay(method, options)


def _check_unchanged(document: Saved, options: Options) -> None:
    then = Settings(**document.options)
    now = Settings(**overlay(document.options, options))._replace(runs=then.runs + options.get("runs", ()))
    for key in _READING:
        if getattr(now, key) != getattr(then, key):
            raise BenchlogError(
                f"{document.path} holds finished figures, which {flag_of(key)} cannot change. {_WAY_OUT}"
            )
    each_runs_paths = [(run.path, *run.files) for run in document.runs] if now.runs else []
    for paths in [(), *each_runs_paths]:
        if (window := now.cut_for(*paths)) != then.cut_for(*paths):
            raise BenchlogError(f"{document.path} was read with {then.cut_for(*paths)}, not {window}. {_WAY_OUT}")


def _relabelled(run: Run, asked: Settings, document: Saved) -> Run:
    labelled = label_run(
        given_facts(asked, [run.path, *run.files]) | Facts.stating(Source.FILE, run.labels), run.repeat
    )
    for name in labels.FROM_HEADER:
        if labelled.labels.get(name) != run.labels.get(name):
            raise BenchlogError(f"{document.path} holds finished figures, and {name} would change them. {_WAY_OUT}")
    return replace(run, labels=labelled.labels, repeat=labelled.repeat)


def runs_of(document: Saved, options: Options) -> list[Run]:
    """Its runs with any new labels. `options` are only those that were asked for."""
    _check_unchanged(document, options)
    asked = Settings(**options)
    return [_relabelled(run, asked, document) for run in document.runs]
