"""The progress bar that trains. Its elapsed time is the clock, since the rate that it shows is smoothed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchlog import stats, units
from benchlog.model.notes import note
from benchlog.model.readings import Claim, Reading
from benchlog.model.records import Records
from benchlog.read.columns import sifted
from benchlog.read.ending import is_source_or_prose
from benchlog.read.infer.names import EVALUATION
from benchlog.read.reader import Reader, Request
from benchlog.read.readers.bar_draws import Bars, Draws, Identity, bars_in
from benchlog.stats import Flags, Floats

OTHER_WORK = (
    rf"{EVALUATION}|load|\bmap|fetch|token|predict|sanity|sav|writ|generat|sampling|extract|cach|scan|process|convert"
    r"|filter|infer|captur|compil|pars|resolv|read|index|embed|encod|decod|comput|build|creat|prepar|copy|find|search"
    r"|calibrat|quantiz|render|class images|warm|request"
)
_TRAINING = r"train|epoch|\bep\b|\bsteps?\b|\biter|fine ?tun|fit"
_LEAST_CLOCKED_S = 10
_ADVICE = "If it is not the training loop's, read the right line with --pattern."


class Choice(NamedTuple):
    identities: list[Identity]
    why: str
    """Empty where nothing shows that the bar trains."""


def _counts_epochs(identity: Identity, bars: Bars) -> bool:
    draws = bars.draws(identity)
    if identity.noun.startswith("epoch"):
        return True
    if not np.isnan(draws.epoch).all():
        return bool(len(np.unique(draws.done)) > 2 and np.mean(np.abs(draws.epoch - draws.done) <= 1) > 0.9)
    printed = bars.printed[identity]
    reports_epochs = printed and all(re.match(r"(?i)\W*epoch(?!.*(?:step|iter|batch))", line) for line in printed)
    is_one_pass = not np.any(np.diff(draws.done) < 0)
    return "epoch" in identity.words or bool(reports_epochs and is_one_pass and len(printed) > 1)


def _evidence(identity: Identity, bars: Bars) -> str:
    if bars.draws(identity).has_loss.any():
        return "it shows a loss"
    if re.search(_TRAINING, identity.words):
        return f"it is called '{identity.words}'"
    return "losses are printed while it runs" if len(bars.printed[identity]) > 1 else ""


def _is_outer(identity: Identity, others: Sequence[Identity], bars: Bars) -> bool:
    """Another training bar starts over about once for each of its counts."""
    counts = len(np.unique(bars.draws(identity).done))
    restarts = (np.count_nonzero(np.diff(bars.draws(other).done) < 0) for other in others if other != identity)
    return any(count >= max(1, counts - 2) for count in restarts)


def _steps_shown(identity: Identity, bars: Bars) -> float:
    done = bars.draws(identity).done
    return float(np.abs(np.diff(done, prepend=0)).sum())


def choose(bars: Bars) -> Choice | None:
    """The bars with the words of the longest one that trains, or else the longest that has no words."""
    possible = [one for one in bars if not re.search(OTHER_WORK, one.words)]
    possible = sorted(possible, key=lambda one: -_steps_shown(one, bars))[:50]
    possible = [one for one in possible if not _counts_epochs(one, bars)]
    evidence = {one: why for one in possible if (why := _evidence(one, bars))}
    training = [one for one in evidence if not _is_outer(one, list(evidence), bars)]
    if training:
        best = min(training, key=lambda one: not bars.draws(one).has_loss.any())
        return Choice([one for one in training if one.words == best.words], evidence[best])
    unnamed = [one for one in possible if not one.words and one.noun in ("it", "batch", "step")]
    return Choice(unnamed[:1], "") if unnamed else None


def _selected(draws: Draws, which: Flags) -> Draws:
    return Draws(*(column[which] for column in draws))


def _passes(draws: Draws) -> Floats:
    """The number of each draw's pass. Ranks that share a file are a few counts apart, which begins no new one."""
    done, elapsed_s = draws.done, draws.elapsed_s
    starts_over = (done[1:] < done[:-1]) & ((done[1:] <= done[:-1] / 2) | (elapsed_s[1:] < elapsed_s[:-1] - 5))
    is_other_epoch = np.abs(np.diff(draws.epoch)) > 0
    is_finished_again = (done[1:] == done[:-1]) & (elapsed_s[1:] < elapsed_s[:-1])
    is_only_finished = np.all(done == done[0]) & (np.abs(np.diff(draws.shown_s)) > 0)
    begins = starts_over | is_other_epoch | is_finished_again | is_only_finished
    return np.cumsum(np.append(False, begins), dtype=np.float64)


def _advancing(draws: Draws, passes: Floats) -> Flags:
    """A bar is drawn again with the same count, in Lightning also after validation. The first draw counts."""
    order = passes * (draws.done.max() + 1) + draws.done
    is_new: Flags = np.diff(np.maximum.accumulate(order), prepend=-1) > 0
    return is_new


class _Timed(NamedTuple):
    records: Records
    how: str
    doubt: str


def _timed(draws: Draws, passes: Floats, pauses: Floats) -> _Timed:
    is_last = np.append(np.diff(passes) > 0, True)
    is_first = np.roll(is_last, 1)
    columns = {"step": draws.done, "epoch": passes}
    if stats.median(draws.elapsed_s[is_last] - draws.elapsed_s[is_first]) >= _LEAST_CLOCKED_S:
        after_pause = np.diff(np.searchsorted(pauses, draws.position), prepend=0) > 0
        always_pauses = bool(np.mean(after_pause[~is_first]) > 0.9)
        columns["clock_s"] = draws.elapsed_s
        if not always_pauses:
            columns["after_pause"] = after_pause.astype(np.float64)
        doubt = "It evaluates or saves between all its draws, so the times include that." if always_pauses else ""
        return _Timed(sifted(draws.position, columns, {}).records, "its elapsed time as the clock", doubt)
    last = _selected(draws, is_last)
    is_long = last.elapsed_s >= 2 * _LEAST_CLOCKED_S
    step_time_s = np.where(is_long, (last.elapsed_s + 0.5) / last.done, last.shown_s)
    columns = {"step": last.done, "epoch": passes[is_last], "steps": last.done, "step_time_s": step_time_s}
    records = sifted(last.position, columns, {}).records
    pauses_within = np.searchsorted(pauses, last.position) - np.searchsorted(pauses, draws.position[is_first])
    may_validate = last.has_validation.any() or np.any(pauses_within[is_long])
    doubt = "Only the last draw of each pass can be used, and it may include validation." if may_validate else ""
    return _Timed(records, "the last draw of each pass", doubt)


class FileReader(Reader):
    has_epochs = True
    """Whether a bar that starts over begins an epoch, and not a new attempt."""

    def training_draws(self, draws: Draws) -> Flags:
        """After a resume a bar may race through the batches that it skips, with no loss beside them."""
        wanted: Flags = draws.done > 0
        if draws.has_loss.any():
            wanted[: int(draws.has_loss.argmax())] = False
        return wanted

    def _pauses(self, bars: Bars, choice: Choice) -> Floats:
        others = [one for one in bars if one not in choice.identities and not _counts_epochs(one, bars)]
        others = [one for one in others if re.search(OTHER_WORK, one.words) or not _evidence(one, bars)]
        return np.sort(np.concatenate([bars.pauses, *(bars.draws(other).position for other in others)]))

    def reading_of_bar(self, request: Request, bars: Bars, choice: Choice) -> Reading | None:
        draws = bars.draws(*choice.identities)
        draws = _selected(draws, self.training_draws(draws))
        if not len(draws.done):
            return None
        passes = _passes(draws)
        advancing = _advancing(draws, passes)
        draws, passes = _selected(draws, advancing), passes[advancing]
        timed = _timed(draws, passes, self._pauses(bars, choice))
        records = timed.records
        if not len(records):
            return None
        if not self.has_epochs:
            records = replace(records, epoch=None)
        elif np.any(np.diff(draws.epoch) < 0):  # a second training begins with a low epoch again
            records = replace(records, epoch=np.nan_to_num(draws.epoch[np.isin(draws.position, records.position)]))
        reading = self.reading_of_records(request, records)
        self._describe(reading, choice, timed, draws)
        return reading

    def _describe(self, reading: Reading, choice: Choice, timed: _Timed, draws: Draws) -> None:
        path, identity = self.log.path, choice.identities[0]
        reading.meaning = replace(reading.meaning, clock_resolution_s=1.0)
        if (unit := units.of_noun(identity.noun)) and unit != units.STEPS:
            reading.meaning = replace(reading.meaning, unit=unit, counts_work=True, scope_is_guess=True)
        elif timed.records.clock_s is not None and not np.isnan(draws.shown_s).all():
            reading.claims = [Claim("rate", "the rate that the bar shows", float(np.nanmedian(draws.shown_s)))]
        has_passes = not np.isnan(draws.epoch).all() or np.any(np.diff(draws.done) < 0)
        if identity.total:
            reading.facts.setdefault("epoch_steps" if self.has_epochs and has_passes else "total_steps", identity.total)
        reading.reasons = [f"the bar: {choice.why or 'the longest, since the file was given by name'}"]
        reading.notes.append(note("inferred", f"It was read from a progress bar, with {timed.how}.", path))
        if not choice.why:
            reading.notes.append(note("unconfirmed", "The bar does not say what it counts.", path, advice=_ADVICE))
        if timed.doubt:
            reading.notes.append(note("unconfirmed", timed.doubt, path, advice="Time the steps with benchlog.record."))

    def readings(self, request: Request) -> list[Reading]:
        if request.phase != "train" or is_source_or_prose(self.log):
            return []
        bars = bars_in(self.log)
        choice = choose(bars)
        if not choice:
            return []
        if not choice.why and not self.log.is_named:
            self.lack = "its progress bar does not say what it counts; give the file as a PATH to read it anyway"
            return []
        return list(filter(None, [self.reading_of_bar(request, bars, choice)]))
