"""Synthetic logs that no format describes. A step takes 250 ms."""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

STEP_S, BATCH = 0.25, 64


class Line(NamedTuple):
    epoch: int
    step: int
    total_step: int
    elapsed: float
    """It includes a slow start and an evaluation of 30 s after each epoch."""
    interval: float
    dt: float

    @property
    def now(self):
        return datetime(2025, 3, 4, 23, 58) + timedelta(seconds=self.elapsed)

    @property
    def rate(self):
        return BATCH / self.dt

    @property
    def mean_rate(self):
        return BATCH * self.total_step / self.elapsed

    @property
    def clock(self):
        return timedelta(seconds=int(self.elapsed))

    @property
    def spelled(self):
        minutes, seconds = divmod(int(self.elapsed), 60)
        return f"{minutes}m {seconds}s" if minutes else f"{seconds}s"

    @property
    def loss(self):
        return 9 / (1 + self.total_step / 100)


def lines(every=10, epochs=3, steps=300, step_s=STEP_S):
    rng = np.random.default_rng(0)
    elapsed = 3.0
    for epoch in range(epochs):
        for step in range(every, steps + 1, every):
            interval = every * step_s * rng.normal(1, 0.004)
            elapsed += interval
            yield Line(epoch, step, epoch * steps + step, elapsed, interval, interval / every)
        elapsed += 30


def log(template, evaluation="Validation accuracy 0.5\n", **options):
    return "".join(
        template.format(line, ms=line.dt * 1000, tokens=line.total_step * 4096, minutes=line.elapsed / 60)
        + "\n"
        + (evaluation if line.step == 300 else "")
        for line in lines(**options)
    )


STEPS = {
    "stamp": "{0.now} - INFO - Epoch [{0.epoch}/3], Step [{0.step}/300], Loss: {0.loss:.4f}",
    "whole seconds": "[{0.now:%m/%d %H:%M:%S}] train.py:88 iter {0.total_step} loss {0.loss:.3f}",
    "glog": "I{0.now:%m%d %H:%M:%S.%f} 4711 train.py:9] step={0.total_step} loss={0.loss}",
    "iso": "{0.now:%Y-%m-%dT%H:%M:%S.%f}Z global_step: {0.total_step}, train_loss: {0.loss:.2e}",
    "asctime": "{0.now:%a %b %d %H:%M:%S %Y}: it {0.total_step}/900 | lr 0.1",
    "twelve hours": "{0.now:%m/%d/%Y %I:%M:%S %p} - INFO - batch {0.step} loss {0.loss:.3f}",
    "time of day": "[{0.now:%H:%M:%S}] Step {0.total_step:,} | Loss {0.loss:.3f}",
    "unnamed counters": "{0.now} Train: [{0.epoch}/3][{0.step:3}/300] Loss {0.loss:.3f}",
    "tutorial": "{0.now} [{0.epoch}, {0.step:5}] loss: {0.loss:.3f}",
    "seconds since the start": "Epoch: [{0.epoch}] Iter [{0.step}/300] || Time: {0.elapsed:.4f} sec || Loss: 1.5",
    "clock with an eta": "step {0.total_step} loss 1.5 elapsed {0.clock} eta 9:59:59",
    "spelled": "step {0.total_step} | loss 1.5 | elapsed: {0.spelled}",
    "minutes": "step {0.total_step} | loss 1.5 | total time: {minutes:.3f}m",
    "clock without a name": "step {0.total_step} | loss 1.5 | {0.elapsed:.1f}s",
    "interval": "{0.now} step {0.total_step} loss 1.5 time {0.interval:.2f}",
    "milliseconds without a unit": "{0.now} step {0.total_step} loss 1.5 time {ms:.1f}",
    "explicit": "| epoch {0.epoch} | {0.step}/ 300 batches | lr 5.00 | ms/batch {ms:5.2f} | loss 5.5 | ppl 244.69",
    "seconds a step": "step {0.total_step}, loss = 1.5 ({0.dt:.3f} sec/batch)",
    "total beside the step time": "Iter {0.total_step}: loss 1.5, step time {0.dt:.3f}s, total time {0.elapsed:.0f}s",
    "counter before its name": "{0.now} After {0.total_step} training steps, loss is 1.5",
    "glued to its name": "{0.now} INFO: {0.epoch}epoch:train:1-{0.step}batch: loss=1.5, train_time={0.dt:.3f}",
    "cost": "{0.now} Pass 1, Batch {0.total_step}, Cost 1.5",
    "unix time": "17000{0.elapsed:09.3f} step {0.total_step} loss 1.5",
    "an epoch to a line": "{0.now} [epoch: {0.total_step}, iter: {0.total_step:,}, lr: 1e-4]",
    "time of several steps": "step {0.total_step} loss 1.5 time per 10 steps: {0.interval:.2f}s",
    "unit of several steps": "step {0.total_step} loss 1.5 ({0.interval:.2f} sec/10 iters)",
    "tabs": "Train: [{0.epoch}][{0.step}/300]\tBT {0.dt:.3f} (0.251)\tDT 0.001 (0.002)\tloss 1.5 (1.6)",
    "words behind": "step {0.total_step} | loss 1.5 | {0.clock} elapsed | 0:10:00 remaining",
    "sentences": "Step: {0.total_step}. Time Elapsed: {0.elapsed:.3f} s. Loss: 1.5.",
    "dots": "{0.now} Step: {0.total_step}... Loss: 1.5...",
    "dict": "{{'step': {0.total_step}, 'loss': {0.loss}, 'step_time_ms': {ms}}}",
}


CLOSING = (
    "{'train_runtime': 140.0, 'train_samples_per_second': 182.857, 'train_steps_per_second': 2.857, 'train_loss': 1}\n"
)


def as_csv(rows, delimiter=","):
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [names, *([str(row.get(name, "")) for name in names] for row in rows)]
    return "".join(delimiter.join(row) + "\n" for row in cells)


ROWS = {
    "unix": lambda line: {"step": line.total_step, "loss": line.loss, "timestamp": line.now.timestamp()},
    "dates": lambda line: {"Step": line.total_step, "Loss": line.loss, "Time": line.now.isoformat()},
    "dates with a zone": lambda line: {"info/step": line.total_step, "loss": 1, "ts": f"{line.now.isoformat()}+01:00"},
    "a vague name": lambda line: {"step": line.total_step, "loss": 1, "t": line.now.timestamp()},
    "hours": lambda line: {"step": line.total_step, "loss": 1, "hours": line.elapsed / 3600},
    "it_s": lambda line: {"step": line.total_step, "loss": 1, "it_s": 1 / line.dt},
    "durations": lambda line: {
        "current_steps": line.total_step,
        "loss": 1,
        "elapsed_time": str(line.clock),
        "throughput": "0.00",
    },
    "of a total": lambda line: {
        "global_step/max_steps": f"{line.total_step}/900",
        "loss": 1,
        "elapsed_time": line.spelled,
    },
    "beside the loader": lambda line: {
        "epoch": line.epoch,
        "iter": line.step,
        "loss": 1,
        "data_time": 0.001,
        "time": line.dt,
    },
    "cumulative": lambda line: {"step": line.total_step, "train/loss": 1, "cumulative_time_ms": line.elapsed * 1000},
}


def rows(row=ROWS["unix"], **options):
    result = []
    for line in lines(**options):
        result += [row(line), {"val_loss": 1.5}] if line.step == 300 else [row(line)]
    return result


def events(folder, points, name="1"):
    from tensorboardX import FileWriter
    from tensorboardX.summary import scalar

    writer = FileWriter(str(folder), filename_suffix=name)
    for line in points:
        writer.add_summary(scalar("train/loss", line.loss), line.total_step, line.now.timestamp())
        if line.step == 300:
            writer.add_summary(scalar("eval/loss", 1), line.total_step, line.now.timestamp() + 30)
    writer.close()
