"""The one test of whether two candidates are the same run."""

from typing import Literal

from benchlog import agreement, units
from benchlog.analyze.runs.assembly import Candidate
from benchlog.model.facts import Source
from benchlog.model.results import Run, figure_kind
from benchlog.model.traits import of_unit

Link = Literal["copy", "name", "folder"]
"""Why they may be: one is a saved copy of the other, their names differ only in suffix, or they share a folder."""

_READ_ALIKE = 0.002  # a judgement: the same records in the same format differ only by rounding
_SAME_SPEED = 0.05  # a judgement: half the tolerance, since only a folder links the two
_SAME_SPEED_AND_NAME = 0.1  # Detectron2's log.txt and its metrics.json are over 5% apart
_SAME_LENGTH = 0.1  # a judgement: each file misses the steps after its last line
_LEAST_SHARE_OF_EPOCHS = 0.7  # a judgement: stricter, since only a folder links the two


def summary_share(host: Candidate, side: Run) -> float | None:
    """The share of a closing figure's time that a side file's steps account for. The rest is evaluation and saving."""
    samples, step_ms, rate = host.length.samples_of_step, side.latency_ms["mean"], host.run.figure("sustained")
    if not samples or not step_ms or not rate or host.run.unit != units.SAMPLES:
        return None
    return step_ms / 1000 * rate / samples


def _speed_gap(one: Run, other: Run, steps_ratio: float) -> float | None:
    """How far apart two runs' speeds are, as a share.

    Across formats, step times count, since the work of a step may differ.
    """
    rate, other_rate = one.figure("median"), other.figure("median")
    if not rate and not other_rate and one.metrics.keys() == other.metrics.keys():  # such as a time to train
        gaps = [abs(value - other.metrics[name]) / (abs(value) or 1) for name, value in one.metrics.items()]
        return max(gaps, default=0)
    rate_gap = abs(rate / other_rate - 1) if rate and other_rate and figure_kind(one) == figure_kind(other) else None
    if rate_gap is not None and one.format == other.format:
        return rate_gap
    times = [(one.latency_ms[name], other.latency_ms[name]) for name in ("p50", "mean")]
    return min((abs(own * steps_ratio / others - 1) for own, others in times if own and others), default=rate_gap)


def _tolerance(one: Candidate, other: Candidate, link: Link) -> float:
    """The widest gap in speed at which two accounts are of one run. Two formats time a run a little differently."""
    if link == "copy":
        return 0
    if (one.run.format, one.run.window.records) == (other.run.format, other.run.window.records):
        return _READ_ALIKE
    have_one_name = link == "name" or one.facts.of(Source.WORDS) == other.facts.of(Source.WORDS)
    return _SAME_SPEED_AND_NAME if have_one_name else _SAME_SPEED


def _steps_ratio(host: Candidate, side: Candidate) -> float | None:
    """How many of the log's steps make one of the side file's, as either may count micro-batches.

    None if no whole number fits.
    """
    if not side.length.last_step:
        return None
    length = (host.length.last_step or side.length.last_step) / side.length.last_step
    ratio = round(length) if length > 1 else 1 / round(1 / length)
    return ratio if abs(length / ratio - 1) <= _SAME_LENGTH else None


def _could_share_a_folder(host: Candidate, side: Candidate) -> bool:
    """Whether they are of two formats, and their paths do not contradict each other."""
    in_hosts_path = host.facts.of_path()
    paths_agree = all(in_hosts_path.get(name, value) == value for name, value in side.facts.of_path().items())
    return paths_agree and host.run.format != side.run.format


def times_steps(candidate: Candidate) -> bool:
    return of_unit(candidate.run.unit).times_steps


def _training_ms(one: Candidate) -> float:
    return one.length.last_step * (one.run.latency_ms["mean"] or 0)


def _gap_to_epochs(steps: Candidate, epochs: Candidate, link: Link) -> float | None:
    """Holds the time of all the steps against that of all the epochs, which may include validation."""
    if not _training_ms(steps) or not _training_ms(epochs):
        return 1 if link == "name" else None
    share = _training_ms(steps) / _training_ms(epochs)
    least = agreement.LEAST_SHARE_IN_STEPS if link == "name" else _LEAST_SHARE_OF_EPOCHS
    return abs(share - 1) if least <= share <= 1 + _SAME_LENGTH else None


def distance(one: Candidate, other: Candidate, link: Link) -> float | None:
    """Says how far apart in speed two accounts of one run are, or gives None if they are of different runs.

    `link` is why they may be the same. A shared folder says the least, so there `other`, the side file, must also have
    as many steps as `one`.
    """
    if one.run.phase != other.run.phase or (link == "folder" and not _could_share_a_folder(one, other)):
        return None
    if link != "copy" and times_steps(one) != times_steps(other):
        epochs, steps = sorted((one, other), key=times_steps)
        return _gap_to_epochs(steps, epochs, link)
    steps_ratio = _steps_ratio(one, other) if link == "folder" else 1
    if not steps_ratio:
        return None
    if link == "folder" and (share := summary_share(one, other.run)):
        is_plausible = steps_ratio == 1 and agreement.LEAST_SHARE_IN_STEPS <= share <= 1 + _SAME_SPEED
        return abs(share - 1) if is_plausible else None
    gap = _speed_gap(one.run, other.run, steps_ratio)
    return gap if gap is not None and gap <= _tolerance(one, other, link) else None
