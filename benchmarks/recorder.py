"""What the recorder adds to a step, with its writing to disk."""

import contextlib
import io
import statistics
import tempfile
import time

from benchlog.record import Recorder

STEPS, ROUNDS = 20_000, 15


def step_cost_us() -> float:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        with Recorder(folder, model="empty", batch_size=64) as recorder:
            for step in range(STEPS):
                with recorder.step():
                    recorder.log(loss=1 / (step + 3))
        return (time.perf_counter() - start) / STEPS * 1e6


if __name__ == "__main__":
    costs = [step_cost_us() for _ in range(ROUNDS)]
    print(f"recorder: {statistics.median(costs):.1f} µs a step (median of {ROUNDS}; least {min(costs):.1f}; target 20)")
