"""The labels that a job's path gives it."""

import os
from typing import NamedTuple

from benchlog.discover import layouts
from benchlog.discover.jobs import Job
from benchlog.discover.tokens import read_name
from benchlog.files import uncompressed
from benchlog.labels import Labels, additions, expanded


class Naming(NamedTuple):
    labels: Labels
    """From a layout or from tokens."""
    words: Labels
    """`model` and `variant`, made of what is left."""
    sources: dict[str, str]
    marks: tuple[str, ...]
    """The repeat marks, innermost first."""
    is_run: bool
    """Whether the path alone shows that this is a run, even if it has no steps."""


def _posix(path: str) -> str:
    return path.replace(os.sep, "/")


def _first_fit(job: Job, own: str | None) -> tuple[str | None, layouts.Fit, list[str]]:
    """The layout that fits, what it found, and the names below what it covers."""
    location, first = _posix(job.location), _posix(job.files[0].file.location)
    ends: dict[str, list[str]] = {uncompressed(location): [], uncompressed(first): [], first: []}
    if not job.is_folder:
        folder, _, name = uncompressed(location).rpartition("/")
        ends[folder] = [name]
    templates = {"--layout": own, **layouts.KNOWN} if own else layouts.KNOWN
    for source, template in templates.items():
        for path, below in ends.items():
            if found := layouts.fit(template, path):
                return source, found, below
    return None, layouts.Fit({}, uncompressed(location)), []


def name_job(job: Job, parent: str, own_layout: str | None) -> Naming:
    """An inner name wins over an outer one. `parent` gives tokens but no words, and names above it give nothing."""
    layout, (labels, above), below = _first_fit(job, own_layout)
    labels = expanded(labels)
    marks = [str(labels.pop("repeat"))] if "repeat" in labels else []
    sources = dict.fromkeys(labels, layout or "")
    parent = _posix(parent).rstrip("/")
    inside = f"{above}/".startswith(f"{parent}/")
    names = [*below, *reversed(above[len(parent) :].split("/")[1:])] if inside else below
    words: Labels = {}
    leftovers = []
    for depth, name in enumerate([*names, parent.rpartition("/")[2]] if inside or not layout else names):
        found = read_name(name)
        marks += found.marks
        for key, value in additions(labels, found.labels).items():
            labels[key], sources[key] = value, f"the name {name}"
        if not found.words or depth == len(names):
            continue
        if found.can_be_model and "model" not in labels and "model" not in words:
            words["model"], sources["model"] = found.words, f"the words left of {name}"
        elif found.words != labels.get("model", words.get("model")):
            leftovers.append(found.words)
    if leftovers and "variant" not in labels:
        words["variant"], sources["variant"] = "/".join(reversed(leftovers)), "the other words of the path"
    is_run = any(member.rank is not None for member in job.files) or bool(layout and not below)
    return Naming(labels, words, sources, tuple(marks), is_run)
