"""A training loop on a GPU, with and without the recorder. A step of 10 ms or more must stay within 3%."""

import statistics
import sys
import tempfile
import time
from contextlib import nullcontext
from importlib.util import find_spec

from benchlog.record import Recorder

STEPS, ROUNDS, WIDTH, BATCH = 100, 5, 4096, 4096
HOST_WORK_S = (0, 0.01)


def mean_step_ms(host_work_s: float, recorder: Recorder | None) -> float:
    import torch

    layers = [layer for _ in range(4) for layer in (torch.nn.Linear(WIDTH, WIDTH), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    batch = torch.randn(BATCH, WIDTH, device="cuda")
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(STEPS):
        with recorder.step() if recorder else nullcontext():
            time.sleep(host_work_s)
            optimizer.zero_grad()
            loss = model(batch).square().mean()
            loss.backward()
            optimizer.step()
            if recorder:
                recorder.log(loss=loss)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / STEPS * 1000


def recorded_step_ms(host_work_s: float) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        Recorder(folder, model="mlp", batch_size=BATCH, log_interval=0) as one,
    ):
        return mean_step_ms(host_work_s, one)


def has_gpu() -> bool:
    if not find_spec("torch"):
        return False
    import torch

    return torch.cuda.is_available()


if __name__ == "__main__":
    if not has_gpu():
        print("recorder on a GPU: not measured, since torch finds none")
        sys.exit()
    missed = False
    for host_work_s in HOST_WORK_S:
        rounds = [(mean_step_ms(host_work_s, None), recorded_step_ms(host_work_s)) for _ in range(ROUNDS)]
        plain_ms, recorded_ms = map(statistics.median, zip(*rounds, strict=True))
        print(f"{host_work_s * 1000:g} ms of host work: {plain_ms:.2f} ms unrecorded, {recorded_ms:.2f} ms recorded")
        missed |= plain_ms >= 10 and recorded_ms > 1.03 * plain_ms
    sys.exit(missed)
