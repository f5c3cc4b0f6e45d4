"""Step lines as people write them: a true counter, clock and rate among distractors, in any order and spelling."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from simulator.job import Moment, moments_of

LOADER_GAIN = 7.3
"""How much quicker the loader, the validation and the like are than the training."""


@dataclass(frozen=True)
class Part:
    """One number of the line. A name and its unit are spelled apart: `speed: 9 tok/s`, or else `tok/s: 9`."""

    name: str
    value: Callable[[Moment], str]
    unit: str = ""


def _plain(value):
    return f"{value:.2f}"


RATE_SPELLINGS = [
    _plain,
    _plain,
    lambda value: f"{value:,.1f}",
    lambda value: f"{value:_.1f}",
    lambda value: f"{value:.3e}",
    lambda value: f"{value / 1000:.2f}k" if value > 1000 else _plain(value),
]
DURATION_SPELLINGS = [
    lambda seconds: str(timedelta(seconds=round(seconds))),
    lambda seconds: f"{seconds:.1f}s",
    lambda seconds: f"{seconds // 60:.0f}m {seconds % 60:.1f}s",
    lambda seconds: f"{seconds / 60:.3f} min",
]
COUNTERS = ["step", "Step", "iter", "iteration", "global_step", "it", "batch", "update"]
UNITS = {"tokens": ["tok/s", "tokens/s", "tokens/sec"], "samples": ["img/s", "samples/s", "images/sec"]}
OF_THE_TRAINING = ["", "", "", "train", "throughput", "speed", "global"]
OF_OTHER_WORK = ["data", "loader", "dataloader", "io", "val", "eval", "inference", "gen", "decode", "disk", "prefetch"]
OF_ANOTHER_MOMENT = ["best", "peak", "max", "minimum", "target", "worst"]
UNKNOWN_WORDS = ["alpha", "omega", "raw", "padded", "aux"]


def _rate(choose, work, word, value):
    unit, spell = choose.choice(UNITS[work]), choose.choice(RATE_SPELLINGS)
    names = [f"{word} {unit}", f"{unit} ({word})", f"{word}_{unit.replace('/', '_per_')}"] if word else [unit]
    if choose.random() < 0.5:
        return Part(word, lambda moment: spell(value(moment)), f" {unit}")
    return Part(choose.choice(names), lambda moment: spell(value(moment)))


def _time(choose, names, value):
    name = choose.choice(names)
    return choose.choice(
        [
            Part(name, lambda moment: f"{value(moment):.4f}", "s"),
            Part(name, lambda moment: f"{1000 * value(moment):.1f}", choose.choice(["ms", " ms"])),
            Part(f"{name}_ms" if " " not in name else f"{name} (ms)", lambda moment: f"{1000 * value(moment):.1f}"),
            Part(name, lambda moment: f"{value(moment):.4f}"),
        ]
    )


def _duration(choose, names, value):
    spell = choose.choice(DURATION_SPELLINGS)
    return Part(choose.choice(names), lambda moment: spell(value(moment)))


def _truths(choose, job, work):
    """The fields that show the speed, by what each is."""
    amount = getattr(job, work)
    return {
        "rate": _rate(choose, work, choose.choice(OF_THE_TRAINING), lambda moment: amount / moment.interval_s),
        "time": _time(choose, ["step_time", "iter time", "dt", "time/step"], lambda moment: moment.interval_s),
        "clock": _duration(choose, ["elapsed", "runtime", "total time", "time"], lambda moment: moment.clock_s),
    }


def _distractors(choose, job, work, shown):
    amount, step_s = getattr(job, work), job.step_s

    def wobbling(level):
        return lambda moment: level * moment.interval_s / step_s

    def rate(words, factor):
        return _rate(choose, work, choose.choice(words), wobbling(factor * amount / step_s))

    def number(names, value, unit=""):
        return Part(choose.choice(names), lambda moment: _plain(value(moment)), unit)

    def progress(moment):
        return moment.step / job.steps

    always = [
        rate(OF_OTHER_WORK, LOADER_GAIN),
        rate(OF_ANOTHER_MOMENT, 1.4),
        _time(choose, ["data_time", "load time", "fwd_time", "comm time"], wobbling(0.03 * step_s)),
        _time(choose, ["val_time", "save time", "best step time", "min_step_time", "max dt"], wobbling(0.6 * step_s)),
        _duration(choose, ["eta", "ETA", "remaining", "time left"], lambda one: step_s * (job.steps - one.step)),
        number(
            ["mem used", "used", "gpu_mem", "memory"],
            lambda one: 20 + 50 * progress(one),
            choose.choice(["GB", " GiB"]),
        ),
        number(["used_memory_percent", "disk_used_gb", "cache_used", "cost_usd"], lambda one: 1 + 80 * progress(one)),
        number(["progress", "time used", "util", "data time share"], lambda one: 100 * progress(one), "%"),
        number(["sm_clock_mhz", "power", "temp", "grad_norm", "scale"], wobbling(1400)),
        number(["disk", "net", "read"], wobbling(350), " MB/s"),
        number(["tflops", "mfu", "acc"], wobbling(45)),
        Part(choose.choice(["bs", "batch_size", "seq_len", "workers", "max_steps"]), lambda _: "64"),
        Part("lr", lambda moment: f"{3e-4 * (1 - progress(moment) / 2):.2e}"),
        Part(
            choose.choice(["uptime", "elapsed"]),
            lambda one: f"{one.clock_s // 3600:.0f}h{one.clock_s // 60 % 60:02.0f}",
        ),
    ]
    # These are no speed beside a true one. Alone, no reader could know that.
    beside = {
        "rate": [
            rate(UNKNOWN_WORDS, choose.choice([0.4, 2.7])),
            rate(["per_gpu", "local", "rank"], 1 / 8),
            _rate(choose, work, choose.choice(["avg", "mean"]), lambda moment: amount / moment.mean_s()),
        ],
        "time": [
            _time(choose, ["avg step time", "mean_dt"], lambda moment: moment.mean_s()),
            _time(choose, ["batch time", "it_time"], wobbling(0.25 * step_s)),
        ],
        "clock": [_duration(choose, ["idle time", "gc time", "stall_time"], lambda moment: 0.2 * moment.clock_s)],
    }
    return always + [part for kind in shown for part in beside.get(kind, beside["clock"])]


def home_made_log(job):
    choose = random.Random(job.seed)
    work = choose.choice(list(UNITS))
    shown = choose.sample(["rate", "time", "clock", "stamp"], choose.choice([1, 1, 2, 3]))
    parts = [part for kind, part in _truths(choose, job, work).items() if kind in shown]
    parts += choose.sample(_distractors(choose, job, work, shown), choose.randint(1, 5))
    parts.append(Part(choose.choice(["loss", "Loss", "train_loss"]), lambda moment: moment.loss))
    choose.shuffle(parts)
    total = choose.choice(["", f"/{job.steps}"])
    parts.insert(choose.choice([0, 0, 0, 1]), Part(choose.choice(COUNTERS), lambda moment: f"{moment.step}{total}"))
    sign, separator = choose.choice([" ", ": ", "=", ":"]), choose.choice([" | ", ", ", " ", "  ", "\t", " - "])

    def line(moment):
        stamp = (job.start + timedelta(seconds=moment.clock_s)).isoformat(" ", "milliseconds")
        fields = (f"{part.name}{sign if part.name else ''}{part.value(moment)}{part.unit}" for part in parts)
        return f"{stamp + ' ' if 'stamp' in shown else ''}{separator.join(fields)}\n"

    return "".join(map(line, moments_of(job)))
