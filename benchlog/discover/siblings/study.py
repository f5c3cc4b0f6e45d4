"""One pass over the paths of all inputs, before any log is read."""

import re
from collections.abc import Collection, Sequence

from benchlog import stats
from benchlog.discover.siblings.bare_devices import guess_bare_devices
from benchlog.discover.siblings.batches import guess_batches
from benchlog.discover.siblings.logged import guess_logged_sizes
from benchlog.discover.siblings.paths import SplitPath, split_path
from benchlog.discover.siblings.repeats import guess_job_ids, guess_repeat_indices
from benchlog.discover.siblings.sizes import guess_sizes
from benchlog.discover.siblings.template import template_of
from benchlog.discover.tokens import TASK
from benchlog.model.naming import GAP, Guess, NamePart, Refutation, StudyPath

_SINGLE = re.compile(r"(?i)single[_-]?(?:gpu|node)")
_MULTI = re.compile(r"(?i)(?<![^\W_])multi[_-]?(?:gpu|node)s?(?![^\W_])")


def _drop_tasks(paths: Sequence[SplitPath]) -> None:
    """Takes a file name such as `sft.log` out of the words, unless it tells runs apart, as it does beside `dpo.log`."""
    if not any(TASK.search(path.names[-1]) for path in paths):
        return
    names = [path.remainders()[-1] for path in paths]
    if len({name.words for name in names if name.is_task or not name.words}) > 1:
        return
    for path, name in zip(paths, names, strict=True):
        if name.is_task:
            path.cuts += [
                NamePart(len(path.names) - 1, match.span()) for match in re.finditer(rf"[^{GAP}]+", name.rest)
            ]


def _drop_multi(paths: Sequence[SplitPath]) -> None:
    """Takes `multi_gpu` out of the words of a path with a size, so that it forms a series with `single_gpu`."""
    if not any(_SINGLE.search(name) for path in paths for name in path.names):
        return
    for path in paths:
        if path.labels.keys() & {"gpus", "nodes"} or any(count.is_explicit for _, count in path.counts):
            for depth, name in enumerate(path.names):
                path.cuts += [NamePart(depth, match.span()) for match in _MULTI.finditer(name)]


def _guess(path: SplitPath, family: str) -> Guess | None:
    is_guessed = bool(path.labels or path.marks or any(path.is_taken(*place) for place in path.places))
    if not is_guessed and not path.cuts:
        return None
    layout = template_of(path) if is_guessed else ""
    marks, cuts = tuple(path.marks), tuple(path.cuts)
    return Guess(family, path.labels, marks, cuts, layout, path.is_product, path.is_doubtful, path.rests_on_np)


def guesses_of(given: Sequence[StudyPath], refuted: Collection[Refutation] = ()) -> list[Guess | None]:
    """Guesses each path's size, batch and repeat from the names beside it.

    `refuted` has the guesses that logs contradict.
    """
    paths = [split_path(*path) for path in given]
    families = stats.grouped((path.shape, path) for path in paths)
    names = {shape: str(shape) for shape in families}
    sized = [family for shape, family in families.items() if Refutation(names[shape], "size") not in refuted]
    guess_sizes(sized)
    for family in sized:
        guess_logged_sizes(family)
    guess_bare_devices([path for family in sized for path in family])
    for shape, family in families.items():
        if Refutation(names[shape], "batch") not in refuted:
            guess_batches(family)
    guess_job_ids(paths)
    guess_repeat_indices(paths)
    _drop_multi(paths)
    _drop_tasks(paths)
    return [_guess(path, names[path.shape]) for path in paths]
