"""What the recorder needs of torch and of launchers, without importing torch."""

import os
import sys
from collections.abc import Callable
from typing import Any

# Under srun, SLURM_STEP_NUM_TASKS counts this step's processes; SLURM_NTASKS is set for a lone batch script too.
_LAUNCHERS = (
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("PADDLE_TRAINER_ID", "PADDLE_TRAINERS_NUM"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
)


def _group() -> Any:
    """`torch.distributed`, inside a process group."""
    module = sys.modules.get("torch.distributed")
    return module if module and module.is_available() and module.is_initialized() else None


def rank_and_size() -> tuple[int, int]:
    if group := _group():
        return group.get_rank(), group.get_world_size()
    for names in _LAUNCHERS:
        rank, size = (os.environ.get(name, "") for name in names)
        if rank.isdecimal() and size.isdecimal() and int(rank) < int(size):
            return int(rank), int(size)
    return 0, 1


def summed_over_ranks(values: list[float], device: object) -> list[float] | None:
    """Sums values over the ranks, in float64. None outside a process group."""
    if not (group := _group()):
        return None
    torch = sys.modules["torch"]
    device = device or ("cuda" if group.get_backend() == "nccl" else "cpu")
    tensor = torch.tensor(values, dtype=torch.float64, device=device)
    group.all_reduce(tensor)
    return [float(value) for value in tensor.tolist()]


def as_float(value: Any) -> float:
    """Converts a number, a numpy scalar or a tensor with one element, also one that requires a gradient."""
    item: Callable[[], Any] | None = getattr(value, "item", None)
    return float(item() if item else value)
