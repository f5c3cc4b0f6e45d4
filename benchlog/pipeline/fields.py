"""The errors that name a file's fields: a `--field` that no file has, and a refusal with a command to try."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice

from benchlog.analyze.runs.jobs import Outcomes
from benchlog.discover.walk import walk
from benchlog.errors import BenchlogError, RefusalError
from benchlog.model.fields import Choice, FileFields
from benchlog.model.jobs import File, Job
from benchlog.pipeline.inputs import Inputs
from benchlog.pipeline.job import Task, run_task
from benchlog.render.tables.invocation import Invocation
from benchlog.settings import Settings
from benchlog.wording import listing

# Of the few files that are read again, those that match the first come first, and then those that match the second.
_LIKELY_NAMES = (r"\.(?:[ct]sv|jsonl?|log|out|txt)\b", r"result|bench|summary|perf|scal|metric")
_MOST_FILES = 10  # bounds the work, since each is read again
_LARGEST_FURTHER_FILE = 1 << 17  # likewise. The file that comes closest is read at any size
_MOST_TRIALS = 8  # likewise
_MOST_COMMANDS = 4  # more would bury the message


def _likeliest_first(files: Iterable[File]) -> list[File]:
    return sorted(files, key=lambda file: [not re.search(name, file.path, re.IGNORECASE) for name in _LIKELY_NAMES])


def _files(inputs: Inputs, closest_first: Sequence[str] = ()) -> list[File]:
    """Picks the files to read again: the one that came closest, and small ones that are named like results or logs."""
    order = {path: number for number, path in enumerate(closest_first)}
    found, _ = walk(inputs.logs, inputs.archives)
    files = sorted([*found, *inputs.streams], key=lambda file: order.get(file.path, len(order)))
    small = [file for file in files[1:] if file.size <= _LARGEST_FURTHER_FILE]
    return [*files[:1], *_likeliest_first(small)][:_MOST_FILES]


def _read(files: Iterable[File], settings: Settings) -> Outcomes:
    outcomes = Outcomes()
    for file in files:
        outcomes.extend(*run_task(Task([Job.of_file(file)], os.path.dirname(file.location), settings)))
    return outcomes


def _fields_of(files: Iterable[File], settings: Settings) -> dict[str, FileFields]:
    """Reads some files again, for their fields."""
    return _read(files, Settings(encoding=settings.encoding, lists_fields=True)).fields


def check_found(chosen_names: Iterable[tuple[str, str, bool]], given: Sequence[tuple[Inputs, Settings]]) -> None:
    """Refuses a name of `--field` that no file has, unless saved results were read by it."""
    asked = set(chosen_names)
    found = {(role, text) for role, text, is_found in asked if is_found}
    for options in (document.options for inputs, _ in given for document in inputs.saved):
        found |= {pair for own in (options, *options.get("runs", ())) for pair in own.get("field", {}).items()}
    for role, text, _ in sorted(asked):
        if (role, text) not in found:
            listed = (file for inputs, settings in given for file in _fields_of(_files(inputs), settings).values())
            names = {field.name for file in listed for field in file.fields}
            raise BenchlogError(f"--field {role}: {_no_such_field(Choice.parsed(role, text), sorted(names))}")


def _no_such_field(choice: Choice, names: Sequence[str]) -> str:
    import difflib

    if len(ending := [name for name in names if choice.among([name])]) > 1:
        return f"several fields end in {choice.name!r}. Give one of {listing(map(repr, ending), conjunction='or')}."
    by_spelling = {name.lower(): name for name in names}
    if nearest := difflib.get_close_matches(choice.name.lower(), by_spelling):
        way_out = f"Did you mean {listing((repr(by_spelling[name]) for name in nearest), conjunction='or')}?"
    else:
        way_out = f"They have {listing(map(repr, names), 12)}." if names else "`benchlog explain` shows what they hold."
    return f"no file has the field {choice.name!r}. {way_out}"


def _command(paths: Sequence[str], settings: Settings) -> str:
    fields = tuple(f"{role}={text}" for role, text in settings.field.items())
    return Invocation(paths, {"field": fields, "encoding": settings.encoding}).command("table")


def _gives_a_figure(file: File, settings: Settings) -> bool:
    return any(one.run.figure("sustained") for one in _read([file], settings).candidates)


def _working_choices(file: File, ways_out: Sequence[Mapping[str, str]], settings: Settings) -> Iterator[Settings]:
    for way in ways_out[:_MOST_TRIALS]:
        tried = Settings(encoding=settings.encoding, field={**settings.without_choices().field, **way})
        if _gives_a_figure(file, tried):
            yield tried


def _commands(inputs: Inputs, settings: Settings, files: Sequence[File], fields: Mapping[str, FileFields]) -> list[str]:
    """Finds the commands that give a figure for the file that comes closest. Each was tried on that file."""
    files = [file for file in files if file.path in fields and fields[file.path].ways_out]
    for file in sorted(files, key=lambda file: not fields[file.path].names_a_speed)[:_MOST_TRIALS]:
        if working := list(islice(_working_choices(file, fields[file.path].ways_out, settings), _MOST_COMMANDS)):
            return [_command(inputs.given, tried) for tried in working]
    return []


def _commands_for_markdown(inputs: Inputs, settings: Settings) -> list[str]:
    """Finds the Markdown files that give a figure once they are given by name."""
    found, _ = walk(inputs.logs, inputs.archives)
    pages = [file for file in found if file.path.lower().endswith(".md") and file.size <= _LARGEST_FURTHER_FILE]
    named = (file._replace(is_named=True) for file in _likeliest_first(pages)[:_MOST_FILES])
    plain = Settings(encoding=settings.encoding)
    working = islice((file for file in named if _gives_a_figure(file, plain)), _MOST_COMMANDS)
    return [_command([file.path], plain) for file in working]


def _offer(lead: str, commands: Sequence[str]) -> list[str]:
    return [lead, *(f"  {command}" for command in commands)] if commands else []


@contextmanager
def offering_fields(inputs: Inputs, settings: Settings) -> Iterator[None]:
    """Adds the commands to try to a refusal."""
    try:
        yield
    except RefusalError as refusal:
        files = _files(inputs, refusal.files)
        fields = _fields_of(files, settings)
        offers = [
            *_offer("If one of its fields is the speed, name it:", _commands(inputs, settings, files, fields)),
            *_offer("Results in Markdown are read only by name:", _commands_for_markdown(inputs, settings)),
        ]
        why, last = refusal.lines
        lines = [why, *offers, last] if offers else [f"{why} {last}"]
        raise RefusalError(*lines, files=refusal.files, fields=fields) from None
