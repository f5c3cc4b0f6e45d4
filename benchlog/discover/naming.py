"""The labels that a job's path gives it."""

import os
import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from benchlog import stats
from benchlog.discover import layouts
from benchlog.discover.stated import guess_beside, stated_in
from benchlog.discover.tokens import read_name, with_total_gpus
from benchlog.files import uncompressed
from benchlog.model.facts import Facts, Source
from benchlog.model.jobs import Job
from benchlog.model.labels import Labels, additions, count, expanded, only, without
from benchlog.model.naming import Guess, NamePart, Naming, without_cuts
from benchlog.model.readings import Reading

# `prefill_heavy` alone names a load.
_SPLIT_SERVER = r"(?i)\dp\dd|disagg|prefill.*decode|decode.*prefill"


class _Layout(Struct, frozen=True):
    """The template that fits a path, if any does, and the parts of the path that it leaves."""

    source: str | None
    fit: layouts.Fit | None
    above: str
    below: list[str]
    """The names below those that the template covers."""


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
                return _Layout(source, fit, fit.above, below)
    return _Layout(None, None, location, [])


def _gpus_of_server(labels: Labels, names: list[str]) -> int | None:
    """A server's GPUs as tp × pp × dp.

    Unknown if it is split into prefill and decode, or if dp may share the GPUs of tp.
    """
    tp, pp, dp = (count(labels, name) for name in ("tp", "pp", "dp"))
    is_split = any(re.search(_SPLIT_SERVER, name) for name in names)
    if "gpus" in labels or not tp or is_split or tp == dp != 1:
        return None
    return tp * (pp or 1) * (dp or 1)


def _add_tokens(facts: Facts, stated: Labels, origins: dict[str, str]) -> None:
    """Adds the labels of a path's tokens as facts, each with the name that it stands in, for `explain`."""
    by_origin = stats.grouped((origins.get(label) or origins["gpus_per_node"], label) for label in stated)
    for origin, own in by_origin.items():
        facts.add(Source.PATH, only(stated, own), origin)


def _without_model(words: str, model: str) -> str:
    """Takes a result's own model out of a name's words: `weak_resnet50` leaves `weak`."""
    rest = re.sub(rf"(?i)[-_. ]*(?<![^\W_]){re.escape(model.rpartition('/')[2])}(?![^\W_])", "", words)
    return read_name(rest.strip("-_. ")).words


def _add_words(facts: Facts, names: list[tuple[str, str]], lead: Reading | None, *, is_serving: bool) -> None:
    """Makes the model of the words left in the innermost name that has any, and the variant of those in the others.

    Each of `names` is a pair: the name as it is written, and without the parts that a guess has explained.
    """
    own_model = lead.own_model if lead else ""
    may_repeat_it = lead and own_model and not lead.is_one_of_several  # a sweep's name may list all its models
    model = facts.of(Source.PATH).get("model") or own_model
    leftovers = []
    for name, text in names:
        tokens = read_name(text, is_serving)
        if tokens.words and tokens.can_be_model and not model:
            model = tokens.words
            facts.add(Source.WORDS, {"model": model}, f"the words left of {name}")
        elif (words := _without_model(tokens.words, own_model) if may_repeat_it else tokens.words) and words != model:
            leftovers.append(words)
    if leftovers and "variant" not in facts.of(Source.PATH):
        facts.add(Source.WORDS, {"variant": "/".join(reversed(leftovers))})


def _names_below(parent: str, path: str) -> list[str] | None:
    """The names between a folder and a path, the outermost first. None where the path is not in the folder."""
    parent = _posix(parent).rstrip("/")
    return path.removeprefix(parent).split("/")[1:] if f"{path}/".startswith(f"{parent}/") else None


def open_names(job: Job, parent: str, users_layout: str | None) -> tuple[str, ...]:
    """Gives the names of a path that its siblings may help to read, the outermost first.

    One that fits a layout has none.
    """
    layout = _first_fit(job, users_layout)
    return () if layout.source else tuple(_names_below(parent, layout.above) or ())


def _guess_for(guess: Guess | None, stated: Labels, *, is_serving: bool) -> Guess | None:
    """Adapts a guess of GPUs = tp × pp × dp to a server, which has no unnamed replicas, and with `tp` needs none."""
    if not guess or not guess.is_product or not is_serving:
        return guess
    guess = replace(guess, is_doubtful=False)
    if "tp" not in stated:
        return guess
    layout = guess.layout if guess.marks else ""
    return replace(guess, labels=without(guess.labels, ["gpus"]), layout=layout, is_product=False)


def _replaced_by(guess: Guess | None) -> list[str]:
    """Names the labels of tokens that a guess overrules, as it does the GPUs of `8xH100` beside a count of nodes."""
    names = list(guess.labels) if guess else []
    return [*names, "gpus_per_node"] if "gpus" in names else names


def _with_name(job: Job, name: str) -> Job:
    """Adds what a result calls itself to its path. `DDP (4 GPUs)` is spelled as a path would, `DDP 4GPUs`."""
    unbracketed = " ".join(re.sub(r"[()]", " ", name).split())
    part = re.sub(r"(?i)(?<=\d) (?=gpu|node)", "", unbracketed).replace("/", "_")
    return job._replace(location=f"{uncompressed(job.location)}/{part}")


def name_job(
    job: Job, parent: str, users_layout: str | None, readings: Sequence[Reading] = (), guess: Guess | None = None
) -> Naming:
    """Reads a job's labels from its path, inner names first.

    Of the name of the PATH itself, `parent`, only tokens count: `monday_A100` gives the device and no model. Names
    above it give nothing. `readings` are those of the job's first file that has any.
    """
    path_style = readings[0].path_style if readings else "plain"
    if readings and readings[0].name:
        job = _with_name(job, readings[0].name)
    layout = _first_fit(job, users_layout)
    if path_style == "none" and not layout.source:
        return Naming(Facts(), (), is_run=True)
    if path_style == "folder" and not layout.source:
        layout = replace(layout, above=layout.above.rpartition("/")[0])
    is_serving = path_style == "serving"
    labels = with_total_gpus(expanded(layout.fit.labels if layout.fit else {}))
    marks = [str(labels.pop("repeat"))] if "repeat" in labels else []
    origins = dict.fromkeys(labels, layout.source or "")

    above = _names_below(parent, layout.above)
    names = [*layout.below, *reversed(above or [])]
    parent_name = [_posix(parent).rstrip("/").rpartition("/")[2]] if above is not None or not layout.source else []
    facts = Facts()
    cuts: list[NamePart] = []
    if path_style == "collective":
        stated = stated_in(above or [], readings)
        guess, cuts = guess_beside(guess, stated.hosts), [*stated.hosts, *stated.others]
        if collective := stated.collective or stated_in(parent_name, []).collective:
            facts.add(Source.WORDS, {"collective": collective}, "the path")
    cuts += guess.cuts if guess else ()
    remainders = [*layout.below, *reversed(without_cuts(above or [], cuts))]
    for name, text in zip([*names, *parent_name], [*remainders, *parent_name], strict=True):
        tokens = read_name(text, is_serving)
        marks += tokens.marks
        added = additions(labels, tokens.labels)
        labels |= added
        origins |= dict.fromkeys(added, f"the name {name}")

    if guess := _guess_for(guess, labels, is_serving=is_serving):
        facts.add(Source.SIBLINGS, guess.labels, f"a guess from the names beside it, {guess.layout}")
        marks += guess.marks
    _add_tokens(facts, without(with_total_gpus(labels), _replaced_by(guess)), origins)
    if is_serving and (gpus := _gpus_of_server(facts.of_path(), names)):
        facts.add(Source.PATH, {"gpus": gpus}, "tp × pp × dp")
    _add_words(facts, list(zip(names, remainders, strict=True)), next(iter(readings), None), is_serving=is_serving)

    has_ranks = any(member.rank is not None for member in job.files)
    fits_layout = bool(layout.source) and not layout.below
    return Naming(facts, tuple(marks), has_ranks or fits_layout, guess)
