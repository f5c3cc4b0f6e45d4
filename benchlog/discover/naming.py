"""The labels that a job's path gives it."""

import os
import re

from msgspec import Struct
from msgspec.structs import replace

from benchlog.discover import layouts
from benchlog.discover.tokens import read_name, with_total_gpus
from benchlog.files import uncompressed
from benchlog.model.facts import Facts, Source
from benchlog.model.jobs import Job
from benchlog.model.labels import Labels, additions, count, expanded
from benchlog.model.naming import Naming
from benchlog.model.readings import PathStyle


class _Layout(Struct, frozen=True):
    source: str | None
    labels: Labels
    above: str
    below: list[str]
    """The names below those that it covers."""


def _posix(path: str) -> str:
    return path.replace(os.sep, "/")


def _first_fit(job: Job, users_layout: str | None) -> _Layout:
    location = uncompressed(_posix(job.location))
    first_file = _posix(job.files[0].file.location)
    names_below: dict[str, list[str]] = {location: [], uncompressed(first_file): [], first_file: []}
    if not job.is_folder:
        folder, _, name = location.rpartition("/")
        names_below[folder] = [name]
    templates = {"--layout": users_layout, **layouts.KNOWN} if users_layout else layouts.KNOWN
    for source, template in templates.items():
        for path, below in names_below.items():
            if fit := layouts.fit(template, path):
                return _Layout(source, fit.labels, fit.above, below)
    return _Layout(None, {}, location, [])


def _gpus_of_server(labels: Labels, names: list[str]) -> int | None:
    """Unless it is split into prefill and decode servers, or its dp may share the GPUs of its tp."""
    tp, pp, dp = (count(labels, name) for name in ("tp", "pp", "dp"))
    is_split = any(re.search(r"(?i)\dp\dd|prefill|disagg", name) for name in names)
    if "gpus" in labels or not tp or is_split or tp == dp != 1:
        return None
    return tp * (pp or 1) * (dp or 1)


def _add_words(facts: Facts, names: list[str], *, is_serving: bool) -> None:
    """The words of the innermost name that has any are the model, and those of the others the variant."""
    model = facts.of(Source.PATH).get("model")
    leftovers = []
    for name in names:
        tokens = read_name(name, is_serving)
        if tokens.words and tokens.can_be_model and not model:
            model = tokens.words
            facts.add(Source.WORDS, {"model": model}, f"the words left of {name}")
        elif tokens.words and tokens.words != model:
            leftovers.append(tokens.words)
    if leftovers and "variant" not in facts.of(Source.PATH):
        facts.add(Source.WORDS, {"variant": "/".join(reversed(leftovers))})


def name_job(job: Job, parent: str, users_layout: str | None, path_style: PathStyle = "plain") -> Naming:
    """Reads a path, inner names first. Of `parent`, as in `monday_A100`, only `A100` counts; above it, nothing."""
    layout = _first_fit(job, users_layout)
    if path_style == "none" and not layout.source:
        return Naming(Facts(), (), is_run=True)
    if path_style == "folder" and not layout.source:
        layout = replace(layout, above=layout.above.rpartition("/")[0])
    is_serving = path_style == "serving"
    labels = expanded(layout.labels)
    marks = [str(labels.pop("repeat"))] if "repeat" in labels else []
    origins = dict.fromkeys(labels, layout.source or "")

    parent = _posix(parent).rstrip("/")
    reaches_parent = f"{layout.above}/".startswith(f"{parent}/")
    names = list(layout.below)
    if reaches_parent:
        names += reversed(layout.above.removeprefix(parent).split("/")[1:])
    parent_name = [parent.rpartition("/")[2]] if reaches_parent or not layout.source else []

    for name in (*names, *parent_name):
        tokens = read_name(name, is_serving)
        marks += tokens.marks
        added = additions(labels, tokens.labels)
        labels |= added
        origins |= dict.fromkeys(added, f"the name {name}")
    facts = Facts()
    for label, value in with_total_gpus(labels).items():
        facts.add(Source.PATH, {label: value}, origins.get(label) or origins["gpus_per_node"])
    if is_serving and (gpus := _gpus_of_server(facts.of(Source.PATH), names)):
        facts.add(Source.PATH, {"gpus": gpus}, "tp × pp × dp")
    _add_words(facts, names, is_serving=is_serving)

    has_ranks = any(member.rank is not None for member in job.files)
    fits_layout = bool(layout.source) and not layout.below
    return Naming(facts, tuple(marks), is_run=has_ranks or fits_layout)
