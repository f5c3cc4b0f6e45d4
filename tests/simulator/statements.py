"""The ways in which a script states its size and its batch, and the names that people give its log."""

import random

OF_GPUS = (
    "World Size: {gpus}",
    "Namespace(lr=0.1, world_size={gpus}, eval_batch_size=7)\nUsing {gpus} GPU(s)",
    "I am rank 0 of {gpus}",
    "Training with {gpus} GPUs",
    "number of GPUs: {gpus}",
    "Num processes: {gpus}",
)
OF_THE_JOB = (
    "Total train batch size (w. parallel, distributed & accumulation) = {samples:,}",
    "Total batch size: {samples}",
    "Effective Batch Size: {samples}",
    "global batch size: {samples} ({batch} per GPU)",
)
OF_A_DEVICE = (
    "Instantaneous batch size per device = {batch}\nGradient Accumulation steps = {accumulation}",
    "Batch size per GPU: {batch}\ngradient_accumulation_steps: {accumulation}",
)
OF_SOMETHING_ELSE = ("GPUs available: 64", "Found 64 GPUs", "Test batch size: 1000", "LOCAL_WORLD_SIZE=3")


def header(job):
    """One wording of the GPUs and one of a batch, among lines that state neither. One script keeps its wordings."""
    choose = random.Random(job.epoch_steps * job.seq_len)
    lines = [choose.choice(OF_GPUS), choose.choice(OF_THE_JOB + OF_A_DEVICE), *choose.sample(OF_SOMETHING_ELSE, 2)]
    choose.shuffle(lines)
    return "\n".join(lines).format(gpus=job.gpus, samples=job.samples, batch=job.batch, accumulation=job.accumulation)


def names(job):
    """Names whose batch is the job's, or is stale. Arithmetic on any of them gives another work than the log's."""
    return [f"net_{job.gpus}gpu_bs{job.samples}.log", f"net_bs{3 * job.batch}.log", f"net_gbs{3 * job.samples}.log"]
