"""A small model on synthetic data, recorded under torchrun with gloo.

for n in 1 2; do
    torchrun --nproc-per-node $n --master-addr 127.0.0.1 examples/train_ddp.py logs/mlp_1n${n}g
done
benchlog speedup logs
"""

import argparse

import torch
import torch.distributed as dist

# DDP would import this after the group exists, and its default arguments would keep the group's threads running until
# Python exits, which can abort the process.
import torch.distributed.nn
from torch import nn

from benchlog.record import AverageMeter, Recorder

FEATURES, CLASSES = 256, 10


def make_batch(size: int, teacher: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    inputs = torch.randn(size, FEATURES)
    return inputs, (inputs @ teacher).argmax(1)


def train(args: argparse.Namespace) -> None:
    torch.manual_seed(0)
    teacher = torch.randn(FEATURES, CLASSES)
    layers = nn.Sequential(nn.Linear(FEATURES, 512), nn.ReLU(), nn.Linear(512, CLASSES))
    model = nn.parallel.DistributedDataParallel(layers)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    torch.manual_seed(1 + dist.get_rank())

    with Recorder(args.folder, model="mlp", batch_size=args.batch_size, precision="fp32", warmup=5) as recorder:
        recorder.log_params(vars(args))
        for _ in range(args.epochs):
            for _ in range(args.steps):
                with recorder.step():
                    inputs, targets = make_batch(args.batch_size, teacher)
                    loss = nn.functional.cross_entropy(model(inputs), targets)
                    optimizer.zero_grad()
                    loss.backward()
                    optimizer.step()
                    recorder.log(loss=loss)

            # Ranks validate on different numbers of samples, which gather() weighs by.
            top1, size = AverageMeter(), 100 * (1 + dist.get_rank())
            with torch.no_grad(), recorder.step(samples=size, phase="eval"):
                inputs, targets = make_batch(size, teacher)
                top1.update((layers(inputs).argmax(1) == targets).float().mean(), n=size)
            top1.gather()
            recorder.end_epoch()
            recorder.end_epoch("eval", top1=top1.avg, validated=top1.count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--batch-size", type=int, default=256)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--steps", type=int, default=50)
    args = parser.parse_args()
    torch.set_num_threads(1)
    dist.init_process_group("gloo")
    try:
        train(args)
        dist.barrier()
    finally:
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
