"""Which of a log's progress bars trains."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchlog import stats
from benchlog.read.readers.bars.draws import BYTES, BarId, Bars
from benchlog.read.text.words import EVALUATION, NOT_TRAINING_DESPITE_A_LOSS, OTHER_WORK, PAUSE
from benchlog.stats import Floats

_PRINTED_EPOCH = r"(?i)\bepoch\W{0,4}(\d{1,9})"
_MOST_USUAL_EPOCHS = 300  # ImageNet recipes run for up to 300. More only raises a doubt
_TRAINING = r"train|epoch|\bep\b|\bsteps?\b|\biter|fine ?tun|fit"
_NEARLY_ALL = 0.9  # a judgement: some draws are cut into by other output
_SAME_LENGTH = 0.1  # a judgement: epochs may differ by a few batches, and an evaluation is far shorter
_MOST_BARS_TRIED = 50  # bounds the work, since each is held against all the others


class BarChoice(NamedTuple):
    bar_ids: list[BarId]
    why: str
    """What shows that the bar trains, for `explain`. It is empty where nothing does."""
    doubt: str = ""
    counts_epochs: bool = False


def is_named_for_other_work(bar: BarId) -> bool:
    return bool(re.search(PAUSE, bar.words) or re.search(OTHER_WORK, bar.words))


def _does_other_work(bar: BarId, bars: Bars) -> bool:
    """Whether a bar loads, validates or the like. `Train autoencoder` with a loss does not encode."""
    if re.fullmatch(BYTES, bar.noun):
        return True
    if not bars.draws(bar).has_loss.any():
        return is_named_for_other_work(bar)
    words = bar.words
    if "train" in words:
        words = re.sub(r"\w+ (?:loss|acc)", "", words)
    return bool(re.search(NOT_TRAINING_DESPITE_A_LOSS, words))


def _is_one_pass(bar: BarId, bars: Bars) -> bool:
    """Whether a bar never starts over.

    Its last draw comes up to twice, so more equal draws are the ends of several passes.
    """
    done = bars.draws(bar).done
    return not np.any(np.diff(done) < 0) and bool(len(done) <= 2 or np.ptp(done))


def _follows_epochs(bar: BarId, bars: Bars) -> bool:
    """Whether a bar's count is the epoch that its description shows, or that the lines between its draws report."""
    draws = bars.draws(bar)
    if not np.isnan(draws.epoch).all():
        return bool(len(np.unique(draws.done)) > 2 and np.mean(np.abs(draws.epoch - draws.done) <= 1) > _NEARLY_ALL)
    printed = [(position, re.search(_PRINTED_EPOCH, line)) for position, line in bars.printed[bar]]
    epochs = [(position, int(epoch[1])) for position, epoch in printed if epoch]
    counts = [draws.done[max(0, int(np.searchsorted(draws.position, position)) - 1)] for position, _ in epochs]
    are_alike = all(abs(epoch - count) <= 1 for (_, epoch), count in zip(epochs, counts, strict=True))
    return are_alike and len({epoch for _, epoch in epochs}) > 1


def _counts_epochs(bar: BarId, bars: Bars) -> bool:
    is_named_so = "epoch" in bar.words and np.isnan(bars.draws(bar).epoch).all() and "step" not in bar.words
    return bar.noun.startswith("epoch") or bool(is_named_so) or _follows_epochs(bar, bars)


def _is_cut_from(bar: BarId, wholes: Sequence[BarId], bars: Bars) -> bool:
    """Whether a few draws are another bar's, whose description other output has cut into."""
    return any(one.total == bar.total and len(bars.draws(one).done) > len(bars.draws(bar).done) for one in wholes)


def _of_epochs(bar_ids: Sequence[BarId], bars: Bars) -> BarChoice | None:
    """Chooses the longest bar that counts epochs.

    One that is only called `Epoch`, and starts over, counts an epoch's steps.
    """
    for bar in bar_ids:
        if bar.noun.startswith("epoch") or _follows_epochs(bar, bars):
            return BarChoice([bar], "it counts epochs, and no other trains", counts_epochs=True)
        if "epochs" in bar.words or _is_one_pass(bar, bars):
            doubt = ""
            if bar.total > _MOST_USUAL_EPOCHS and "epochs" not in bar.words:
                doubt = f"The bar was taken to count epochs, but its {bar.total:,} may be the steps of one."
            return BarChoice([bar], f"it is called '{bar.words}', and no other trains", doubt, counts_epochs=True)
    return None


def _evidence(bar: BarId, bars: Bars) -> str:
    """Words what shows that a bar trains. Empty if nothing does."""
    if bars.draws(bar).has_loss.any():
        return "it shows a loss"
    if re.search(_TRAINING, bar.words):
        return f"it is called '{bar.words}'"
    return "losses are printed while it runs" if len(bars.printed[bar]) > 1 else ""


def _is_outer(bar: BarId, others: Sequence[BarId], bars: Bars) -> bool:
    """Whether a bar counts the passes of another, which starts over about once for each of its counts."""
    counts = len(np.unique(bars.draws(bar).done))
    restarts = (np.count_nonzero(np.diff(bars.draws(other).done) < 0) for other in others if other != bar)
    return any(count >= max(1, counts - 2) for count in restarts)


def _steps_shown(bar: BarId, bars: Bars) -> float:
    done = bars.draws(bar).done
    return float(np.abs(stats.changes(done, 0)).sum())


def _seconds_shown(bar: BarId, bars: Bars) -> float:
    return float(np.maximum(stats.changes(bars.draws(bar).elapsed_s, 0), 0).sum())


def _goes_between(bar: BarId, lead: BarId, bars: Bars) -> bool:
    """Whether a bar of another length takes turns with the lead, or follows it once, as an evaluation does."""
    if abs(bar.total - lead.total) <= _SAME_LENGTH * lead.total:
        return False
    draws, positions = bars.draws(bar), bars.draws(lead).position
    takes_turns = np.any((positions[0] < draws.position) & (draws.position < positions[-1]))
    return bool(takes_turns or not np.any(np.diff(draws.done) < 0))


def _among_alike(alike: Sequence[BarId], bars: Bars, why: str) -> BarChoice:
    """Chooses among bars with the same words, as evaluation may draw. Training takes longer, and comes first."""
    lead = max(alike, key=lambda one: _seconds_shown(one, bars))
    others = [one for one in alike if _goes_between(one, lead, bars)]
    doubt = ""
    if any(bars.draws(one).position[0] < bars.draws(lead).position[0] for one in others):
        doubt = f"Bars of several lengths look alike. That of {lead.total:,} counts took the longest, and was read."
    return BarChoice([lead, *(one for one in alike if one != lead and one not in others)], why, doubt)


def choose(bars: Bars) -> BarChoice | None:
    """Chooses the bars to time: the longest that trains, with those of the same words.

    Else one of epochs, or one without words.
    """
    possible = [one for one in bars if not _does_other_work(one, bars)]
    possible = sorted(possible, key=lambda one: -_steps_shown(one, bars))[:_MOST_BARS_TRIED]
    of_epochs = [one for one in possible if _counts_epochs(one, bars)]
    possible = [one for one in possible if one not in of_epochs and not _is_cut_from(one, of_epochs, bars)]
    evidence = {one: why for one in possible if (why := _evidence(one, bars))}
    training = [one for one in evidence if not _is_outer(one, list(evidence), bars)]
    if training:
        best = min(training, key=lambda one: not bars.draws(one).has_loss.any())
        return _among_alike([one for one in training if one.words == best.words], bars, evidence[best])
    if choice := _of_epochs(of_epochs, bars):
        return choice
    unnamed = [one for one in possible if not one.words and one.noun in ("it", "batch", "step")]
    return BarChoice(unnamed[:1], "", "The bar does not say what it counts.") if unnamed else None


def pauses_of(bars: Bars, choice: BarChoice) -> Floats:
    """Finds the positions of all that interrupts the chosen bar, such as an evaluation's bar or a line about saving."""
    words = choice.bar_ids[0].words

    def interrupts(one: BarId) -> bool:
        if one in choice.bar_ids or _counts_epochs(one, bars):
            return False
        if choice.counts_epochs:  # whose steps may have bars with no words
            return bool(re.search(EVALUATION, one.words))
        return one.words == words or _does_other_work(one, bars) or not _evidence(one, bars)

    return np.sort(np.concatenate([bars.pauses, *(bars.draws(one).position for one in filter(interrupts, bars))]))
