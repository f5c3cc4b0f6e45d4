"""The progress bar that trains. Its elapsed time is the clock, since the rate that it shows is smoothed."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchlog import restarts, stats, units
from benchlog.agreement import TOLERANCE
from benchlog.model.facts import Source
from benchlog.model.notes import note
from benchlog.model.readings import Claim, Reading
from benchlog.model.records import Records
from benchlog.model.skipping import SkipReason
from benchlog.read.context.ending import is_source_or_prose
from benchlog.read.patterns.columns import usable_records
from benchlog.read.readers.bars.choice import BarChoice, choose, pauses_of
from benchlog.read.readers.bars.draws import BarId, Bars, Draws, bars_in
from benchlog.read.readers.base import Reader, Request
from benchlog.stats import Flags, Floats

_LEAST_CLOCKED_S = 10  # the clock has whole seconds. At 5, its rounding makes a public run look unsteady
_MOST_COUNTS_APART = 5  # a judgement: ranks wait for each other at every step, and only their output lags
_MOST_SECONDS_APART = 5  # likewise
_UNNAMED = "its progress bar does not say what it counts; give the file as a PATH to read it anyway"
_ADVICE = "If it is not the training loop's, read the right line with --pattern."
_NEARLY_ALL = 0.9  # a judgement: under a tenth of the draws do not speak for the run
_MOST_SHARE_OF_JUMPS = 0.1  # a judgement: two jobs that take turns jump back at every second draw


def _passes(draws: Draws) -> Floats:
    """Numbers each draw's pass, such as its epoch. A bar has more signs of a new start than a counter has.

    Ranks that share a file are a few counts apart, so a count that goes back must go far, or take the time with it.
    """
    done, elapsed_s = draws.done, draws.elapsed_s
    returns = restarts.returns_to_start(done) & (done[:-1] >= min(done.max(), _MOST_COUNTS_APART))
    goes_back = restarts.goes_back(done) & (np.diff(elapsed_s) < -_MOST_SECONDS_APART)
    is_other_epoch = np.abs(np.diff(draws.epoch)) > 0
    is_finished_again = (done[1:] == done[:-1]) & (elapsed_s[1:] < elapsed_s[:-1]) & (np.mean(done == done.max()) > 0.5)
    begins = returns | goes_back | is_other_epoch | is_finished_again
    return np.cumsum(np.append(False, begins), dtype=np.float64)


def _advancing(draws: Draws, passes: Floats) -> Flags:
    """Tells which draws are the first to show their count. Lightning draws a count again after validation."""
    order = passes * (draws.done.max() + 1) + draws.done
    is_new: Flags = stats.changes(np.maximum.accumulate(order), -1) > 0
    return is_new


def _takes_turns(draws: Draws) -> bool:
    """Whether the count keeps jumping back while the time goes on, as where two jobs draw into one file."""
    jumps_back = (np.diff(draws.done) < -_MOST_COUNTS_APART) & (np.diff(draws.elapsed_s) >= 0)
    return bool(np.count_nonzero(jumps_back) > max(2, _MOST_SHARE_OF_JUMPS * len(jumps_back)))


def _has_passes(draws: Draws) -> bool:
    return not np.isnan(draws.epoch).all() or bool(np.any(np.diff(draws.done) < 0))


def _counts_all_steps(bar: BarId, draws: Draws) -> bool:
    """Whether a bar has all the run's steps, as diffusers' `Steps` has. It starts over only where it was cut off."""
    ends = draws.done[:-1][restarts.returns_to_start(draws.done)]
    return "step" in bar.words and bool(np.isnan(draws.epoch).all() and np.all(ends < _NEARLY_ALL * bar.total))


class _TimedDraws(NamedTuple):
    records: Records
    how: str
    doubt: str


def _timed(draws: Draws, passes: Floats, pauses: Floats) -> _TimedDraws:
    """Makes records of a bar's draws: by its elapsed time if its passes are long, and else by each pass's last draw."""
    is_last = np.append(np.diff(passes) > 0, True)
    is_first = np.roll(is_last, 1)
    columns = {"step": draws.done, "epoch": passes}
    if stats.median(draws.elapsed_s[is_last] - draws.elapsed_s[is_first]) >= _LEAST_CLOCKED_S:
        after_pause = stats.changes(np.searchsorted(pauses, draws.position), 0) > 0
        always_pauses = bool(np.mean(after_pause[~is_first]) > _NEARLY_ALL)
        columns["clock_s"] = draws.elapsed_s
        if not always_pauses:
            columns["after_pause"] = after_pause.astype(np.float64)
        doubt = "It evaluates or saves between all its draws, so the times include that." if always_pauses else ""
        return _TimedDraws(usable_records(draws.position, columns, {}).records, "its elapsed time as the clock", doubt)
    last = draws.select(is_last)
    is_long = last.elapsed_s >= 2 * _LEAST_CLOCKED_S
    counted_s = (last.elapsed_s + 0.5) / last.done
    # A bar that began at `initial` counts steps that it did not time. Any earlier draw shows where it began.
    began_later = is_last.all() & (last.shown_s > (1 + TOLERANCE) * counted_s)
    step_time_s = np.where(is_long & ~began_later, counted_s, last.shown_s)
    columns = {"step": last.done, "epoch": passes[is_last], "steps": last.done, "step_time_s": step_time_s}
    records = usable_records(last.position, columns, {}).records
    pauses_within = np.searchsorted(pauses, last.position) - np.searchsorted(pauses, draws.position[is_first])
    may_validate = last.has_validation.any() or np.any(pauses_within[is_long])
    doubt = "Only the last draw of each pass can be used, and it may include validation." if may_validate else ""
    return _TimedDraws(records, "the last draw of each pass", doubt)


class FileReader(Reader):
    may_give_a_rate = False
    has_epochs = True
    """Whether a bar that starts over begins an epoch, and not a new attempt."""

    def training_draws(self, draws: Draws) -> Flags:
        """Tells which draws train. After a resume, a bar may race through skipped batches with no loss beside it."""
        wanted: Flags = draws.done > 0
        if draws.has_loss.any():
            wanted[: int(draws.has_loss.argmax())] = False
        return wanted

    def reading_of_bar(self, request: Request, bars: Bars, choice: BarChoice) -> Reading | None:
        draws = bars.draws(*choice.bar_ids)
        draws = draws.select(self.training_draws(draws))
        if not len(draws.done):
            return None
        passes, is_of_two_jobs = _passes(draws), _takes_turns(draws)
        advancing = _advancing(draws, passes)
        draws, passes = draws.select(advancing), passes[advancing]
        timed = _timed(draws, passes, pauses_of(bars, choice))
        records = timed.records
        if not len(records):
            return None
        has_all_steps = _counts_all_steps(choice.bar_ids[0], draws)
        if not self.has_epochs or choice.counts_epochs or has_all_steps:
            records = replace(records, epoch=None)
        elif np.any(np.diff(draws.epoch) < 0):  # a second training begins with a low epoch again
            records = replace(records, epoch=np.nan_to_num(draws.epoch[np.isin(draws.position, records.position)]))
        reading = self.reading_of_records(request, records)
        self._describe(reading, choice, timed, draws)
        if has_all_steps:  # a bar of each epoch runs over the loader
            reading.meaning = replace(reading.meaning, counts_updates=True)
        if total := choice.bar_ids[0].total:
            name = "epoch_steps" if self.has_epochs and _has_passes(draws) and not has_all_steps else "total_steps"
            reading.facts.fill(Source.HEADER, {"total_epochs" if choice.counts_epochs else name: total})
        if is_of_two_jobs:
            reading.notes.append(note("several-runs", "Bars at different counts take turns.", self.log.path))
        return reading

    def _describe(self, reading: Reading, choice: BarChoice, timed: _TimedDraws, draws: Draws) -> None:
        path, bar = self.log.path, choice.bar_ids[0]
        reading.meaning = replace(reading.meaning, clock_resolution_s=1.0)
        if choice.counts_epochs:
            reading.meaning = replace(reading.meaning, unit=units.EPOCHS)
        if choice.counts_epochs or not choice.why:
            reading.meaning = replace(reading.meaning, may_count_epochs=True)
        if (unit := units.of_noun(bar.noun)) and unit != units.STEPS:
            reading.meaning = replace(reading.meaning, unit=unit, counts_work=True, scope_is_guess=True)
        elif timed.records.clock_s is not None and not np.isnan(draws.shown_s).all():
            reading.claims += [Claim("rate", "the rate that the bar shows", float(np.nanmedian(draws.shown_s)))]
        reading.reasons = [f"the bar: {choice.why or 'the longest, since the file was given by name'}"]
        reading.notes.append(note("inferred", f"It was read from a progress bar, with {timed.how}.", path))
        if choice.doubt:
            reading.notes.append(note("unconfirmed", choice.doubt, path, advice=_ADVICE))
        if choice.counts_epochs and (timed.doubt or draws.has_validation.any()):
            seen = "Each epoch also validates or saves, which its time includes."
            reading.notes.append(note("with-validation", seen, path))
        elif timed.doubt:
            reading.notes.append(note("unconfirmed", timed.doubt, path, advice="Time the steps with benchlog.record."))

    def readings(self, request: Request) -> list[Reading]:
        if request.phase != "train" or is_source_or_prose(self.log):
            return []
        bars = bars_in(self.log)
        choice = choose(bars)
        if not choice:
            return []
        if not choice.why and not self.log.is_named:
            self.skip_reason = SkipReason(_UNNAMED)
            return []
        return list(filter(None, [self.reading_of_bar(request, bars, choice)]))
