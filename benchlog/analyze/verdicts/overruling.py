"""What decides a verdict before the statistics do: a missing config, a crash, lost requests, or a limit."""

from collections.abc import Callable
from typing import NamedTuple

from benchlog import stats
from benchlog.analyze.configs.likeness import have_unlike_steps
from benchlog.analyze.verdicts.gate import Samples
from benchlog.analyze.verdicts.pairing import Pair, below_root, root_depths
from benchlog.analyze.verdicts.sides import Side
from benchlog.model.metrics import THROUGHPUT, Metric
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, Run
from benchlog.model.verdicts import FAILING_VERDICTS, Verdict
from benchlog.wording import listing

_MOST_RISE_IN_FAILED_SHARE = 0.01  # a judgement: a stray failed request in some hundreds does not fail the gate
_NOISY = "The change is beyond the threshold but within the noise."


class Ruling(NamedTuple):
    verdict: Verdict
    note: Note | None = None

    def or_else(self, hidden_loss: Note | None) -> "Ruling":
        """Fails a row that would pass, if it has a loss that its figure cannot show."""
        return Ruling("regressed", hidden_loss) if hidden_loss and self.verdict not in FAILING_VERDICTS else self


def _known_before(old: Side, new: Side) -> Callable[[Run], bool]:
    """Makes a test for new runs whose files the old side had too, but skipped. Their failure is nothing new."""
    if not old.skipped:
        return lambda _: False
    depths = root_depths(old, new)
    skipped = {below_root(entry.path, depths.old) for entry in old.skipped}

    def was_skipped(run: Run) -> bool:
        if run.is_stepless:
            return all(below_root(file, depths.new) in skipped for file in run.files)
        failed_files = [one.file for one in run.notes if one.code == "failed" and one.file]
        return any(below_root(file, depths.new) in skipped for file in failed_files)

    return was_skipped


def _is_broken(run: Run) -> bool:
    """Whether a run crashed or printed nothing. A collective's test that is cut off hung, so it counts too."""
    has_hung = run.status == "short" and run.traits.tests_hosts
    return run.status in ("failed", "empty") or has_hung or run.has_crashed_restart


def broken_runs(config: Config | None) -> list[Run]:
    return list(filter(_is_broken, config.members if config else ()))


def _mean_count(config: Config, name: str) -> float | None:
    counts = config.values_of_runs(name)
    return stats.mean(counts) if counts else None


def _more_failed_requests(old: Config, new: Config) -> Note | None:
    """Warns where the share of failed requests rose.

    If OLD counts no failures, it is taken to have sent as many as NEW.
    """
    failed, old_completed = _mean_count(new, "failed"), _mean_count(old, "completed")
    if not failed or not old_completed:
        return None
    sent = failed + (_mean_count(new, "completed") or 0)
    old_failed = _mean_count(old, "failed")
    if old_failed is None:
        old_failed = max(0, sent - old_completed)
    before, after = old_failed / (old_failed + old_completed), failed / sent
    if after - before <= _MOST_RISE_IN_FAILED_SHARE + 1e-12:
        return None
    return note("failed-requests", f"Their share rose from {before:.1%} to {after:.1%}.")


def is_other_work(pair: Pair, metric: Metric) -> bool:
    is_of_a_step = metric.name.startswith((THROUGHPUT.name, "latency_"))
    return bool(is_of_a_step and pair.old and pair.new and have_unlike_steps(pair.old, pair.new))


def is_comparable(pair: Pair, metric: Metric) -> bool:
    """Whether the change means anything: both sides have an ok run, and their steps are the same work."""
    return all(config and config.has_ok_run for config in pair) and not is_other_work(pair, metric)


class Rules:
    """Decides the verdict on a pair of configs, where something overrules the statistics."""

    def __init__(self, old: Side, new: Side, metric: Metric) -> None:
        self._old, self._new, self._metric = old, new, metric
        self._was_skipped = _known_before(old, new)

    def _by_presence(self, pair: Pair, samples: Samples) -> Ruling | None:
        if pair.new is None:
            return Ruling("missing")
        newly_broken = [run for run in broken_runs(pair.new) if not self._was_skipped(run)]
        if len(newly_broken) > len(broken_runs(pair.old)) or (samples.old and not samples.new):
            return Ruling("failed")
        if pair.old is None or (samples.new and not samples.old):
            return Ruling("added")
        if lost := _more_failed_requests(pair.old, pair.new):
            return Ruling("failed", lost)
        if not samples.old:
            return Ruling("inconclusive", note("inconclusive", f"Neither side has a {self._metric.name}."))
        return None

    def _by_figures(self, pair: Pair, by_statistics: Verdict) -> Ruling:
        """Accepts the statistics' verdict if the figures can be compared.

        A loss counts even between runs that crashed.
        """
        if is_other_work(pair, self._metric):
            advice = "Throughput in samples or tokens would settle it."
            return Ruling("inconclusive", note("inconclusive", "The steps may not be the same work.", advice=advice))
        if not is_comparable(pair, self._metric) and by_statistics != "regressed":
            return Ruling("inconclusive", note("inconclusive", "A side has no ok run.", advice="Run that side again."))
        return Ruling(by_statistics, note("inconclusive", _NOISY) if by_statistics == "inconclusive" else None)

    def ruling(self, pair: Pair, samples: Samples, by_statistics: Verdict) -> Ruling:
        ruling = self._by_presence(pair, samples) or self._by_figures(pair, by_statistics)
        if ruling.verdict not in FAILING_VERDICTS and self._old.meets(pair.old) and not self._new.meets(pair.new):
            bounds = listing(self._new.settings.bounds())
            return Ruling("missing", note("beyond-limit", f"It had {bounds}, and no longer has."))
        return ruling
