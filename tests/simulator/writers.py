"""A writer for each family of formats, and for each kind of log that is inferred. `m` is a moment and `j` a job."""

import json
from dataclasses import replace
from datetime import timedelta

from simulator import statements
from simulator.job import EPOCHS
from simulator.printing import STAMP, EventWriter, Writer

SAMPLES, TOKENS, STEPS, TIMESTEPS = "samples/s", "tokens/s", "steps/s", "timesteps/s"
RUNS = "runs/s"
NO_RATE = None
WITH_GPUS = "net_{job.gpus}gpu.log"
WITH_BATCH = "net_gbs{job.samples}.log"


def clock(seconds):
    """As tqdm prints it."""
    hours, rest = divmod(int(seconds), 3600)
    return f"{hours}:" * bool(hours) + "{:02}:{:02}".format(*divmod(rest, 60))


def bar(done, total, elapsed_s, step_s):
    pace = f"{1 / step_s:5.2f}it/s" if step_s < 1 else f"{step_s:5.2f}s/it"
    return f"{done / total:4.0%}|###   | {done}/{total} [{clock(elapsed_s)}<{clock((total - done) * step_s)}, {pace}"


def arcface_header(j):
    return f"Training: {STAMP} - world_size: {j.gpus}\nTraining: {STAMP} - batch_size: {j.batch}"


def trainer_header(j):
    return (
        f"  Instantaneous batch size per device = {j.batch}\n"
        f"  Total train batch size (w. parallel, distributed & accumulation) = {j.samples:,}\n"
        f"  Gradient Accumulation steps = {j.accumulation}\n  Total optimization steps = {j.steps:,}"
    )


def trainer_closing(m):
    return (
        f"{{'train_runtime': {m.clock_s:.4f}, 'train_samples_per_second': {m.job.samples * m.step / m.clock_s:.3f}, "
        f"'train_steps_per_second': {m.step / m.clock_s:.3f}, 'train_loss': {m.loss}, 'epoch': 3.0}}"
    )


def deepspeed_header(j):
    return (
        f"[launch.py:9:main] dist_world_size={j.gpus}\n  gradient_accumulation_steps .. {j.accumulation}\n"
        f"  train_batch_size ..... {j.samples}\n  train_micro_batch_size_per_gpu  {j.batch}"
    )


def dllogger_json(step, data):
    return f'DLLL {{"datetime": "{STAMP}", "type": "LOG", "step": {json.dumps(step)}, "data": {json.dumps(data)}}}'


def rounded(count):
    return f"{count / 1000:.0f}K" if count >= 1000 else count


def keras(m, j):
    start = f"Epoch {m.epoch + 1}/{EPOCHS}\n" * (m.epoch_step == j.log_every)
    seconds = (j.epoch_steps - m.epoch_step or j.epoch_steps) * m.epoch_mean_s()
    return f"{start}{m.epoch_step}/{j.epoch_steps} ━━━━━━━━ {seconds:.0f}s {m.epoch_mean_s() * 1000:.0f}ms/step - loss: {m.loss}"


def no_line(m, j):
    return ""


def result(log_format, unit, closing, name="net.log"):
    return Writer(log_format, unit, no_line, closing=closing, name=name, is_log=False, has_steps=False, evaluation="")


FORMATS = {
    "arcface": Writer(
        "paddle",
        SAMPLES,
        lambda m, j: (
            f"Training: {STAMP} - loss {m.loss}, lr: 0.1, epoch: {m.epoch}, step: {m.step}, eta: 1.00 hours, "
            f"avg_reader_cost: 0.00010 sec, avg_batch_cost: {m.interval_s:.5f} sec, avg_samples: {j.batch:.5f}, "
            f"ips: {j.samples / m.interval_s:.5f} images/sec"
        ),
        arcface_header,
    ),
    "arcface 2021": Writer(
        "paddle",
        SAMPLES,
        lambda m, j: (
            f"Training: {STAMP} - loss {m.loss}, lr: 0.1, epoch: {m.epoch}, step: {m.step}, eta: 1.00 hours, "
            f"throughput: {j.samples / m.interval_s:.2f} imgs/sec"
        ),
        arcface_header,
    ),
    "arcface torch": Writer(
        "arcface-torch",
        SAMPLES,
        lambda m, j: (
            f"Training: {STAMP}-Speed {j.samples / m.interval_s:.2f} samples/sec   Loss {m.loss}   "
            f"Epoch: {m.epoch}   Global Step: {m.step}   Required: 3 hours"
        ),
        lambda j: f"Training: batch_size       {j.batch}\nTraining: total_batch_size {j.samples}",
    ),
    "neox": Writer(
        "neox",
        SAMPLES,
        lambda m, j: (
            f" samples/sec: {j.samples / m.interval_s:.3f} | iteration {m.step:8}/{j.steps:8} | "
            f"elapsed time per iteration (ms): {m.interval_s * 1000:.1f} | lm_loss: {m.loss} |"
        ),
        lambda j: f"  global_num_gpus ..... {j.gpus}\n{deepspeed_header(j)}",
        accumulates=True,
    ),
    "megatron": Writer(
        "megatron",
        SAMPLES,
        lambda m, j: (
            f" [{STAMP}] iteration {m.step:8}/{j.steps:8} | consumed samples: {m.step * j.samples:12} | "
            f"elapsed time per iteration (ms): {m.interval_s * 1000:.1f} | global batch size: {j.samples:5} | lm loss: {m.loss} |"
        ),
        lambda j: f"using world size: {j.gpus}, data-parallel size: {j.gpus}\n  micro_batch_size ..... {j.batch}",
        evaluation=" validation loss at iteration 100 | lm loss value: 2.2E+00 |",
        accumulates=True,
    ),
    "torchtitan": Writer(
        "torchtitan",
        TOKENS,
        lambda m, j: (
            f"[titan] {STAMP} - root - INFO - \x1b[31mstep: {m.step:2}  \x1b[32mloss:  {m.loss}  "
            f"\x1b[34mtps: {j.tokens / j.gpus / m.interval_s:,.0f}  \x1b[35mmfu: 30.00%\x1b[39m"
        ),
        lambda j: (
            f"Building 1-D device mesh with ['dp_shard'], [{j.gpus}]\nTrainer is initialized with local batch size {j.batch}, "
            f"global batch size {j.samples}, sequence length {j.seq_len}, total steps {j.steps}"
        ),
        evaluation="validate step: 100  loss:  2.2000  tps: 99,000",
        accumulates=True,
    ),
    "maxtext": Writer(
        "maxtext",
        TOKENS,
        lambda m, j: (
            f"completed step: {m.step - 1}, seconds: {m.last_s:.3f}, TFLOP/s/device: 300.000, "
            f"Tokens/s/device: {j.tokens / j.gpus / m.last_s:.3f}, loss: {m.loss}"
        ),
        lambda j: f"Num_devices: {j.gpus}, shape (1, {j.gpus})",
        accumulates=True,
    ),
    "nemo": Writer(
        "nemo",
        SAMPLES,
        lambda m, j: (
            f"Training epoch 0, iteration {m.step - 1}/{j.steps - 1} | global_batch_size: {j.samples} | "
            f"global_step: {m.step - 1} | reduced_train_loss: {m.loss} | train_step_timing in s: {m.last_s:.4g}"
        ),
        lambda j: f"All distributed processes registered. Starting with {j.gpus} processes",
        accumulates=True,
    ),
    "gnmt": Writer(
        "gnmt",
        TOKENS,
        lambda m, j: (
            f"0: Performance: Epoch: {m.epoch}\tTraining: {j.tokens / m.epoch_mean_s():.0f} Tok/s" * m.ends_epoch
        ),
        has_steps=False,
    ),
    "transformer-xl": Writer(
        "transformer-xl",
        TOKENS,
        lambda m, j: (
            f"| epoch {m.epoch + 1:3} step {m.step:8} | lr 1.0e-02 | ms/batch {m.interval_s * 1000:5.1f} | "
            f"tok/s {j.tokens / m.interval_s:7.0f} | loss {m.loss}"
        ),
        lambda j: f"world size: {j.gpus}\n    - batch_size : {j.samples}\n    - tgt_len : {j.seq_len}",
        lambda m: f"End of training\nTraining throughput: {m.job.tokens / m.mean_s():.2f} tok/s",
        accumulates=True,
    ),
    "dllogger text": Writer(
        "dllogger",
        SAMPLES,
        lambda m, j: (
            f"DLL 2025-03-04 10:00:00.000000 - Epoch: {m.epoch} Iteration: {m.epoch_step}  train.loss : {m.loss}  "
            f"train.total_ips : {j.samples / m.interval_s:.2f} images/s"
        ),
        lambda j: f"DLL 2025-03-04 10:00:00.000000 - PARAMETER batch_size : {j.batch}  world_size : {j.gpus}",
    ),
    "dllogger json": Writer(
        "dllogger",
        SAMPLES,
        lambda m, j: dllogger_json([m.epoch, m.epoch_step], {"train.total_ips": j.samples / m.interval_s}),
        lambda j: dllogger_json(
            "PARAMETER", {"batch_size": j.batch, "world_size": j.gpus, "gradient_accumulation_steps": j.accumulation}
        ),
        accumulates=True,
    ),
    "paddleclas": Writer(
        "paddleclas",
        SAMPLES,
        lambda m, j: (
            f"[{STAMP}] ppcls INFO: [Train][Epoch {m.epoch + 1}/{EPOCHS}][Iter: {m.epoch_step - 1}/{j.epoch_steps}]"
            f"lr: 0.1, loss: {m.loss}, batch_cost: {m.epoch_mean_s(5 * (m.epoch_step > 5)):.5f}s, reader_cost: 0.00010, "
            f"ips: {j.batch / m.epoch_mean_s(5 * (m.epoch_step > 5)):.5f} images/sec"
        ),
        lambda j: f"PADDLE_TRAINERS_NUM  {j.gpus}",
    ),
    "paddleseg": Writer(
        "paddle",
        SAMPLES,
        lambda m, j: (
            f"{STAMP} [INFO]\t[TRAIN] epoch: {m.epoch + 1}, iter: {m.step}/{j.steps}, loss: {m.loss}, "
            f"batch_cost: {m.interval_s:.4f}, reader_cost: 0.00010, ips: {j.batch / m.interval_s:.4f} samples/sec | ETA 01:02:03"
        ),
        lambda j: f"batch_size: {j.batch}",
        name=WITH_GPUS,
    ),
    "paddlenlp": Writer(
        "paddlenlp-trainer",
        SAMPLES,
        lambda m, j: (
            f"[{STAMP}] [    INFO] - loss: {m.loss}, global_step: {m.step}, "
            f"interval_samples_per_second: {j.samples / m.interval_s:.4f}, interval_steps_per_second: {1 / m.interval_s:.4f}"
        ),
        trainer_header,
        accumulates=True,
    ),
    "timm": Writer(
        "timm",
        SAMPLES,
        lambda m, j: (
            f"Train: {m.epoch} [{m.epoch_step - 1:4}/{j.epoch_steps} (  8%)]  Loss: {m.loss} (6.9)  "
            f"Time: {m.last_s:.3f}s, {j.samples / m.last_s:7.2f}/s  ({m.epoch_mean_s():.3f}s, {j.samples / m.epoch_mean_s():7.2f}/s)"
        ),
        lambda j: f"Process 0, total {j.gpus}, device cuda:0.",
        evaluation="Test: [   0/48]  Time: 0.125 (0.125)  Loss:  0.4000 (0.4000)",
        accumulates=True,
    ),
    "mmengine": Writer(
        "mmengine",
        SAMPLES,
        lambda m, j: (
            f"{STAMP} - mmengine - INFO - Epoch(train)  [{m.epoch + 1}][{m.epoch_step:4}/{j.epoch_steps}]  lr: 1.0e-01  "
            f"eta: 0:10:17  time: {m.interval_s:.4f}  data_time: 0.0005  loss: {m.loss}"
        ),
        lambda j: f"    GPU number: {j.gpus}\ntrain_dataloader = dict(\n    batch_size={j.batch},",
        evaluation="mmengine - INFO - Epoch(val) [1][50/50]  time: 0.1000  data_time: 0.0005",
    ),
    "mmcv": Writer(
        "mmcv",
        SAMPLES,
        lambda m, j: (
            f"{STAMP} - mmdet - INFO - Epoch [{m.epoch + 1}][{m.epoch_step}/{j.epoch_steps}]\tlr: 1.0e-02, "
            f"eta: 0:09:03, time: {m.interval_s:.3f}, data_time: 0.005, loss: {m.loss}"
        ),
        lambda j: f"data = dict(\n    samples_per_gpu={j.batch},\ngpu_ids = range(0, {j.gpus})",
    ),
    "torchvision": Writer(
        "torchvision",
        SAMPLES,
        lambda m, j: (
            f"Epoch: [{m.epoch}]  [{m.epoch_step - 1:4}/{j.epoch_steps}]  eta: 0:09:10  img/s: {j.batch / m.last_s:.1f}  "
            f"loss: {m.loss} (7.0)  time: {m.interval_s:.4f}  data: 0.0010  max mem: 9216"
        ),
        lambda j: f"Namespace(batch_size={j.batch}, world_size={j.gpus})",
        evaluation="Test:  [ 0/49]  eta: 0:00:01  time: 0.0500  data: 0.0010",
    ),
    "nanogpt": Writer(
        "nanogpt",
        TOKENS,
        lambda m, j: f"iter {m.step - 1}: loss {m.loss}, time {m.last_s * 1000:.2f}ms, mfu 30.00%",
        lambda j: f"tokens per iteration will be: {j.tokens:,}",
        evaluation="step 100: train loss 2.1000, val loss 2.2000",
        accumulates=True,
    ),
    "tf-cnn": Writer(
        "tf-cnn",
        SAMPLES,
        lambda m, j: f"{m.step}\timages/sec: {j.samples / m.mean_s():.1f} +/- 0.4 (jitter = 1.2)\t{m.loss}",
        lambda j: f"Batch size:  {j.samples} global\n             {j.batch} per device",
        lambda m: f"total images/sec: {m.job.samples / m.mean_s():.2f}",
        has_steps=False,
    ),
    "imagenet": Writer(
        "imagenet",
        SAMPLES,
        lambda m, j: (
            f"Epoch: [{m.epoch}][{m.epoch_step:4}/{j.epoch_steps}]\tTime {m.last_s:6.3f} ({m.epoch_mean_s():6.3f})\t"
            f"Data  0.001 ( 0.001)\tLoss {m.loss} (6.3e+00)"
        ),
        evaluation="Test: [ 1/49]\tTime  0.050 ( 0.050)\tLoss 2.2 (2.2)",
        name=WITH_BATCH,
    ),
    "detectron2": Writer(
        "detectron2",
        SAMPLES,
        lambda m, j: (
            f"[{STAMP} d2.utils.events]:  eta: 1:00:00  iter: {m.step - 1}  total_loss: {m.loss}  "
            + f"time: {m.mean_s(3):.4f}  " * (m.step > 3)
            + "data_time: 0.0010  lr: 0.001"
        ),
        lambda j: f"Rank of current process: 0. World size: {j.gpus}\n  IMS_PER_BATCH: {j.samples}",
        evaluation="Start inference on 500 batches",
    ),
    "mxnet": Writer(
        "mxnet",
        SAMPLES,
        lambda m, j: (
            f"INFO:root:Epoch[{m.epoch}] Batch [{m.epoch_step}]\tSpeed: {j.samples / m.interval_s:.2f} samples/sec"
        ),
    ),
    "olmo": Writer(
        "olmo",
        TOKENS,
        lambda m, j: (
            f"{STAMP}\tINFO\t[step={m.step}/{j.steps},epoch={m.epoch}]\n    train/CrossEntropyLoss={m.loss}\n"
            f"    throughput/device/tokens_per_second={j.tokens / j.gpus / m.interval_s:,.0f}\n"
            f"    throughput/device/batches_per_second={1 / m.interval_s:.4f}"
        ),
        lambda j: (
            f"TrainConfig(max_sequence_length={j.seq_len}, global_train_batch_size={j.samples}, "
            f"device_train_batch_size={j.batch * j.accumulation})"
        ),
        accumulates=True,
    ),
    "olmo-core": Writer(
        "olmo",
        TOKENS,
        lambda m, j: (
            f"INFO\t[step={m.step - 1}/{j.steps},epoch=1]\n" * (j.log_every > 1)
            + f"INFO\t[step={m.step}/{j.steps},epoch=1]\n    train/CE loss={m.loss}\n"
            + f"    throughput/device/TPS={j.tokens / j.gpus / m.interval_s:,.0f}"
        ),
        name=WITH_GPUS,
        accumulates=True,
    ),
    "deepspeed": Writer(
        "deepspeed",
        SAMPLES,
        lambda m, j: (
            f"[{STAMP}] [INFO] [timer.py:9:stop] epoch={m.epoch}/micro_step={m.epoch_step * j.accumulation}/global_step={m.step}, "
            f"RunningAvgSamplesPerSec={j.samples / m.mean_s(2)}, CurrSamplesPerSec={j.samples / m.last_s}, MemAllocated=4GB"
        ),
        deepspeed_header,
        accumulates=True,
    ),
    "deepspeed 0.6": Writer(
        "deepspeed",
        SAMPLES,
        lambda m, j: (
            f"[{STAMP}] [INFO] [timer.py:9:stop] 0/{m.step * j.accumulation}, "
            f"SamplesPerSec={j.samples / m.mean_s(2 // j.accumulation)}"
        ),
        deepspeed_header,
        accumulates=True,
    ),
    "deepspeed pipeline": Writer(
        "deepspeed",
        SAMPLES,
        lambda m, j: (
            f"steps: {m.step} loss: {m.loss} iter time (s): {m.interval_s:.3f} samples/sec: {j.samples / m.interval_s:.3f}"
        ),
        deepspeed_header,
        accumulates=True,
    ),
    "speedrun": Writer(
        "speedrun",
        TOKENS,
        lambda m, j: (
            f"step:{m.step}/{j.steps} train_loss:{m.loss} train_time:{m.training_s * 1000:.0f}ms step_avg:{m.mean_s() * 1000:.2f}ms"
        ),
        lambda j: f"train_batch_tokens:{j.tokens}",
        accumulates=True,
    ),
    "tf-timehistory": Writer(
        "tf-timehistory",
        SAMPLES,
        lambda m, j: (
            f"{STAMP} keras_utils.py:133] TimeHistory: {m.interval_s * j.log_every:.2f} seconds, "
            f"{j.samples / m.interval_s:.2f} examples/second between steps {m.step - j.log_every} and {m.step}"
        ),
    ),
    "tf-estimator": Writer(
        "tf-estimator",
        STEPS,
        lambda m, j: (
            f"INFO:tensorflow:global_step/sec: {1 / m.interval_s:.6g}\nINFO:tensorflow:loss = {m.loss}, step = {m.step}"
        ),
    ),
    "composer": Writer(
        "composer",
        TOKENS,
        lambda m, j: (
            f"[batch={m.step}/{j.steps}]:\n\t Train time/batch: {m.step - 1}\n\t Train loss/train/total: {m.loss}\n"
            f"\t Train throughput/batches_per_sec: {1 / m.interval_s:.4f}\n"
            f"\t Train throughput/tokens_per_sec: {j.tokens / m.interval_s:.4f}\n"
            f"\t Train throughput/device/tokens_per_sec: {j.tokens / j.gpus / m.interval_s:.4f}"
        ),
        lambda j: f"global_train_batch_size: {j.samples}\nn_gpus: {j.gpus}",
        accumulates=True,
    ),
    "verl": Writer(
        "verl",
        TOKENS,
        lambda m, j: (
            f"(TaskRunner pid=7) step:{m.step} - actor/pg_loss:{m.loss} - timing_s/gen:{0.6 * m.last_s:.3f} - "
            f"timing_s/step:{m.last_s:.3f} - perf/total_num_tokens:{j.tokens} - perf/throughput:{j.tokens / j.gpus / m.last_s:.3f}"
        ),
        accumulates=True,
    ),
    "verl 2024": Writer(
        "verl",
        STEPS,
        lambda m, j: (
            f"step:{m.step - 1} - timing/gen:{0.6 * m.last_s:.3f} - timing/update_actor:{0.4 * m.last_s:.3f} - "
            f"actor/pg_loss:{m.loss}"
        ),
        accumulates=True,
    ),
    "verl's file": Writer(
        "verl",
        TOKENS,
        lambda m, j: json.dumps(
            {"step": m.step, "data": {"timing_s/step": m.last_s, "perf/total_num_tokens": j.tokens}}
        ),
        evaluation='{"step": 0, "data": {"val-core/reward": 0.5}}',
        name="net.jsonl",
        is_log=False,
    ),
    "nemo-rl": Writer(
        "nemo-rl",
        TOKENS,
        lambda m, j: (
            f"======= Step {m.step}/{j.steps} =======\n  • Loss: {m.loss}\n  • Total step time: {m.last_s:.2f}s\n"
            f"  • generation: {0.6 * m.last_s:.2f}s (60.0%)\n    - E2E (Tokens/sec/gpu): {j.tokens / j.gpus / m.last_s:.2f}\n"
            f"    - E2E (Tokens/sec): {j.tokens / m.last_s:.2f}"
        ),
        accumulates=True,
    ),
    "trainer bar": Writer(
        "hf-bar",
        SAMPLES,
        lambda m, j: bar(m.step, j.steps, m.clock_s, m.last_s) + f"]\n{{'loss': {m.loss}, 'epoch': 0.5}}",
        trainer_header,
        trainer_closing,
        evaluation="{'eval_loss': 2.2, 'eval_runtime': 90.0, 'epoch': 1.0}",
        accumulates=True,
    ),
    "keras": Writer("keras", STEPS, keras, evaluation="", has_steps=False),
    "bare rate": Writer(
        "paddle",
        SAMPLES,
        lambda m, j: f"step: {m.step}, loss: {m.loss}, ips: {j.samples / m.interval_s:.2f} images/sec",
    ),
}

HOME_MADE = {
    "a row with the job's rate": result(
        "result",
        TOKENS,
        lambda m: f"gpus,loss,tokens_per_sec\n{m.job.gpus},{m.loss},{m.job.tokens / m.mean_s():.2f}",
        "results.csv",
    ),
    "a row with one rank's rate": result(
        "result",
        SAMPLES,
        lambda m: (
            "world_size,micro_batch_size,samples_per_s,step_ms,loss\n"
            f"{m.job.gpus},{m.job.batch},{m.job.batch / m.mean_s():.3f},{m.mean_s() * 1000:.2f},{m.loss}"
        ),
        "results.csv",
    ),
    "a row with a count and a time": result(
        "result",
        SAMPLES,
        lambda m: (
            f"gpus,total_samples,train_time_s,loss\n{m.job.gpus},{m.job.samples * m.step},{m.clock_s:.2f},{m.loss}"
        ),
        "results.csv",
    ),
    "printed columns": result(
        "result",
        SAMPLES,
        lambda m: f"model   GPUs   images/s   loss\nnet     {m.job.gpus}   {m.job.samples / m.mean_s():.2f}   {m.loss}",
    ),
    "json with each GPU's rate": result(
        "result",
        SAMPLES,
        lambda m: json.dumps(
            {
                "environment": {"gpu_count": 8, "WORLD_SIZE": str(m.job.gpus)},
                "summary": {"images_per_sec_per_gpu": {"max": 1e6, "mean": m.job.batch / m.mean_s()}},
            },
            indent=2,
        ),
        "net.json",
    ),
    "json with a step time": result(
        "result",
        SAMPLES,
        lambda m: json.dumps(
            {"config": {"global_batch_size": m.job.samples}, "forward_ms": 1.5, "mean_step_sec": m.mean_s()}
        ),
        "net.json",
    ),
    "a closing time": result(
        "result", RUNS, lambda m: f"Epoch {EPOCHS}\nloss: {m.loss}\nTraining completed in {m.clock_s:.2f} seconds."
    ),
    "a closing rate": result(
        "result", SAMPLES, lambda m: f"Total time: 1.5 s\nThroughput: {m.job.samples / m.mean_s():.2f} images/s"
    ),
}

RESULTS = HOME_MADE | {
    "trainer summary": result("hf-trainer", SAMPLES, trainer_closing),
    "resumed trainer": result(
        "hf-trainer",
        SAMPLES,
        lambda m: (
            f"  Total optimization steps = {2 * m.step}\n"
            f"  Resuming training from checkpoint with epoch 3 and global step {m.step}\n"
            + trainer_closing(replace(m, step=2 * m.step))
        ),
    ),
    "squad": result(
        "dllogger",
        SAMPLES,
        lambda m: (
            f"DLL 2025-03-04 10:00:00.000000 - PARAMETER Config : ['Namespace(num_train_epochs={EPOCHS})'] \n"
            f"DLL 2025-03-04 10:00:00.000000 - PARAMETER training_features : {m.job.samples * m.job.epoch_steps} \n"
            f"DLL 2025-03-04 10:00:00.000000 -  e2e_train_time : {m.clock_s}  "
            f"training_sequences_per_second : {3 * m.job.samples / m.mean_s()} "
        ),
    ),
    "last draw of a resumed bar": result(
        "bar", STEPS, lambda m: f"Train: {bar(2 * m.step, 2 * m.step, m.clock_s, m.mean_s())}, loss={m.loss}]"
    ),
    "ssd": result(
        "ssd",
        SAMPLES,
        lambda m: (
            f"Done benchmarking. Total images: 6400\ttotal time: 8.000\tAverage images/sec: {m.job.batch / m.mean_s():.3f}\t"
            f"Median images/sec: {m.job.batch / m.last_s:.3f}\nTraining performance = {m.job.samples / m.mean_s()} FPS"
        ),
    ),
    "report.json": result(
        "nvidia-report",
        SAMPLES,
        lambda m: json.dumps(
            {"model": "net", "ngpus": m.job.gpus, "metrics": {"train.total_ips": [m.job.samples / m.mean_s()]}}
        ),
        "report.json",
    ),
    "serving json": result(
        "serving",
        TOKENS,
        lambda m: json.dumps(
            {"duration": m.clock_s, "completed": m.step, "output_throughput": m.job.tokens / m.mean_s()}
        ),
        "net.json",
    ),
    "serving text": result(
        "serving",
        TOKENS,
        lambda m: (
            f"====== Serving Benchmark Result ======\nSuccessful requests:   {m.step}\n"
            f"Output token throughput (tok/s):   {m.job.tokens / m.mean_s():.2f}\n{'=' * 40}"
        ),
    ),
    "aiperf": result(
        "aiperf",
        TOKENS,
        lambda m: json.dumps({"output_token_throughput": {"avg": m.job.tokens / m.mean_s()}, "input_config": {}}),
        "net.json",
    ),
    "guidellm": result(
        "guidellm",
        TOKENS,
        lambda m: json.dumps(
            {
                "type_": "generative_benchmark",
                "metrics": {"output_tokens_per_second": {"successful": {"mean": m.job.tokens / m.mean_s()}}},
            }
        ),
        "net.json",
    ),
    "trtllm-bench": result(
        "trtllm-bench",
        TOKENS,
        lambda m: (
            f"= PERFORMANCE OVERVIEW\n{'=' * 40}\nTotal Output Throughput (tokens/sec):   {m.job.tokens / m.mean_s():.4f}\n{'=' * 40}"
        ),
    ),
    "vllm-latency": result(
        "vllm-latency",
        NO_RATE,
        lambda m: "\n".join(
            f"{name} latency: {m.mean_s()} seconds" for name in ("Avg", "10% percentile", "99% percentile")
        ),
    ),
    "loadgen": result(
        "loadgen",
        SAMPLES,
        lambda m: (
            f"MLPerf Results Summary\nSamples per second: {m.job.samples / m.mean_s():.6g}\nResult is : VALID\nmax_async_queries : 1"
        ),
    ),
    "llama-bench": result(
        "llama-bench",
        TOKENS,
        lambda m: (
            f"| model | test | t/s |\n| --- | --: | --: |\n| net | pp512 | {m.job.tokens / m.mean_s():.2f} ± 0.30 |"
        ),
    ),
    "trtexec": result(
        "trtexec",
        SAMPLES,
        lambda m: (
            f"[I] Input binding for x with dimensions {m.job.samples}x3x224x224\n[I] Throughput: {1 / m.mean_s():.6g} qps"
        ),
    ),
    "mlperf": result(
        "mlperf",
        NO_RATE,
        lambda m: (
            ':::MLLOG {"time_ms": 5000, "key": "run_start"}\n'
            f':::MLLOG {{"time_ms": {5000 + m.clock_s * 1000:.0f}, "key": "run_stop", "metadata": {{"status": "success"}}}}'
        ),
    ),
}


def lines(unit, step, **options):
    return Writer("lines", unit, step, accumulates=True, **options)


def table(name, header, step, evaluation):
    return Writer("table", STEPS, step, lambda j: header, evaluation=evaluation, name=name, is_log=False)


INFERRED = {
    "timestamps": lines(STEPS, lambda m, j: f"{STAMP} INFO step {m.step} loss {m.loss}"),
    "timestamps in epochs": lines(
        SAMPLES,
        lambda m, j: f"[{STAMP}] Epoch [{m.epoch + 1}/{EPOCHS}], Step [{m.epoch_step}/{j.epoch_steps}], Loss: {m.loss}",
        name=WITH_BATCH,
    ),
    "elapsed time": lines(STEPS, lambda m, j: f"iter {m.step} | loss {m.loss} | elapsed {m.clock_s:.1f}s"),
    "step time": lines(STEPS, lambda m, j: f"step {m.step} | loss {m.loss} | dt {m.last_s * 1000:.1f}ms"),
    "interval's time": lines(
        STEPS, lambda m, j: f"{STAMP} step={m.step} loss={m.loss} time={m.interval_s * j.log_every:.3f}"
    ),
    "rate": lines(TOKENS, lambda m, j: f"step {m.step} | loss {m.loss} | {j.tokens / m.interval_s:,.0f} tok/s"),
    "rate of a device": lines(
        TOKENS,
        lambda m, j: f"step {m.step} | loss {m.loss} | tokens/s/gpu {j.tokens / j.gpus / m.interval_s:.1f}",
        name=WITH_GPUS,
    ),
    "running rate": lines(
        SAMPLES, lambda m, j: f"step {m.step} | loss {m.loss} | avg {j.samples / m.mean_s():.4f} img/s"
    ),
    "parts of a step": lines(
        STEPS,
        lambda m, j: (
            f"step {m.step} | loss {m.loss} | data {m.last_s / 20:.4f}s | fwd {0.3 * m.last_s:.4f}s | bwd {0.65 * m.last_s:.4f}s"
        ),
    ),
    "a part that rises": lines(
        STEPS,
        lambda m, j: (
            f"step:{m.step} - actor/loss:{m.loss} - time_s/update_actor:{j.step_s * (0.2 + 0.6 * m.step / j.steps):.4f} - "
            f"time_s/step:{m.last_s:.4f}"
        ),
    ),
    "rounded counter": lines(
        STEPS,
        lambda m, j: (
            f"{STAMP} step:{rounded(m.step)} loss:{m.loss} updt_s:{0.95 * m.interval_s:.4f} data_s:{m.interval_s / 20:.4f}"
        ),
    ),
    "time of a micro-step": lines(
        STEPS,
        lambda m, j: (
            f"{STAMP} iter {m.step * j.accumulation} step {m.step} | loss {m.loss} | "
            f"iter time: {m.interval_s / j.accumulation * 1000:.2f} ms"
        ),
    ),
    "rate of a micro-batch": lines(
        TOKENS,
        lambda m, j: (
            f"step {m.step} | loss: {m.loss} | dt: {m.last_s * 1000:.2f}ms | tok/sec: {j.tokens / j.accumulation / m.last_s:,.0f}"
        ),
        header=lambda j: f"Total batch size {j.tokens:,} => gradient accumulation steps: {j.accumulation}",
    ),
    "count of tokens": lines(TOKENS, lambda m, j: f"{STAMP} tokens {m.step * j.tokens} loss {m.loss}"),
    "a fraction of epochs": Writer(
        "hf-lines",
        SAMPLES,
        lambda m, j: f"[INFO|{STAMP}] logging.py:157 >> {{'loss': {m.loss}, 'epoch': {m.step / j.epoch_steps:.2f}}}",
        lambda j: f"  Num Epochs = {EPOCHS}\n{trainer_header(j)}",
        evaluation="{'eval_loss': 2.2, 'eval_runtime': 90.0, 'epoch': 1.0}",
        accumulates=True,
        has_ranks=False,
    ),
    "bar": Writer(
        "bar",
        STEPS,
        lambda m, j: (
            f"Epoch {m.epoch}: {bar(m.epoch_step, j.epoch_steps, m.epoch_mean_s() * m.epoch_step, m.last_s)}, loss={m.loss}]"
        ),
        evaluation="Validation: 100%|######| 50/50 [01:30<00:00,  1.80s/it]",
    ),
    "csv": table(
        "metrics.csv",
        "timestamp,step,loss,val_loss",
        lambda m, j: f'"{STAMP}",{m.step},{m.loss},',
        f'"{STAMP}",,,2.2',
    ),
    "json lines": table(
        "metrics.jsonl",
        "",
        lambda m, j: f'{{"step": {m.step}, "loss": {m.loss}, "elapsed_s": {m.clock_s:.3f}}}',
        '{"eval_loss": 2.2}',
    ),
    "printed columns": table(
        "net.log", "  step    loss  step_time_s", lambda m, j: f"{m.step:6}  {m.loss}  {m.last_s:11.4f}", "Validating"
    ),
    "events": EventWriter(
        "events",
        STEPS,
        lambda m, j: f"train/loss {m.step} {m.loss}",
        evaluation="eval/loss 0 2.2",
        name="net",
        is_log=False,
    ),
    "torchtitan's events": EventWriter(
        "events",
        TOKENS,
        lambda m, j: (
            f"loss {m.step} {m.loss}\nthroughput(tps) {m.step} {j.tokens / j.gpus / m.interval_s}\n"
            f"n_tokens_seen {m.step} {m.step * j.tokens}"
        ),
        evaluation="eval/loss 0 2.2",
        name="net_{job.gpus}gpu",
        is_log=False,
    ),
}


def box(m, j):
    rows = {
        "ep_rew_mean": 22.4,
        "fps": int(m.step * j.samples / m.clock_s),
        "iterations": m.step,
        "time_elapsed": int(m.clock_s),
        "total_timesteps": m.step * j.samples,
        "loss": m.loss,
    }
    return "\n".join(["-" * 36, *(f"|    {name:16} | {value:<10} |" for name, value in rows.items()), "-" * 36])


def inference_after(m):
    return "\n".join(f"{STAMP} batch_id: {step}, avg_batch_cost: 0.00100 sec, ips: 9000.0 ins/s" for step in range(3))


GROUPED = {
    "values on the next lines": lines(STEPS, lambda m, j: f"{STAMP} Step {m.step}\n  loss: {m.loss}\n  lr: 0.001"),
    "a block for each step": lines(
        STEPS,
        lambda m, j: f"== Iteration {m.step} ==\n  Loss: {m.loss}\n  Iteration time: {m.last_s:.3f}s\n  ETA: 50.0s",
    ),
    "a box for each iteration": lines(TIMESTEPS, box, evaluation="Eval num_timesteps=100, episode_reward=20.00"),
    "frames on a second line": lines(
        TIMESTEPS,
        lambda m, j: (
            f"{STAMP} update: {m.step}\tfps: {m.step * j.samples / m.clock_s:.3f}\n"
            f"{STAMP} update: {m.step}\tenv-time: {0.6 * m.training_s:.3f}s\tframes: {m.step * j.samples}"
        ),
    ),
    "seconds in prose": Writer(
        "lines",
        SAMPLES,
        lambda m, j: (
            f"Loaded: 0.000041 seconds\n {m.step}: {m.loss}, {m.loss} avg loss, 0.001000 rate, "
            f"{m.last_s:.6f} seconds, {m.step * j.samples} images, {(j.steps - m.step) * j.step_s / 3600:.6f} hours left"
        ),
        logs_each_step=True,
    ),
    "two rates": lines(
        TOKENS,
        lambda m, j: (
            f"[{STAMP} INFO] Step {m.step}/{j.steps}; xent: {m.loss}; "
            f"{0.9 * j.tokens / m.interval_s:.0f}/{j.tokens / m.interval_s:.0f} tok/s; {m.clock_s:6.0f} sec"
        ),
    ),
    "no loss": table(
        "trainer_log.jsonl",
        "",
        lambda m, j: json.dumps({"current_steps": m.step, "elapsed_time": str(timedelta(seconds=int(m.clock_s)))}),
        '{"eval_loss": 2.2}',
    ),
    "inference after training": Writer(
        "paddle",
        SAMPLES,
        lambda m, j: (
            f"{STAMP} batch_id: {m.step}, loss:{m.loss}, avg_batch_cost: {m.interval_s:.5f} sec, "
            f"ips: {j.batch / m.interval_s:.5f} ins/s"
        ),
        closing=inference_after,
        has_ranks=False,
        name=WITH_GPUS,
    ),
    "a bar with no total": Writer(
        "bar",
        STEPS,
        lambda m, j: (
            f"Epoch {m.epoch}: {m.epoch_step}batch [{clock(m.epoch_s)}, {m.last_s:5.2f}s/batch, loss={m.loss}]"
        ),
    ),
}


def epochs(log_format, line, kind=Writer, **options):
    """Prints only as each epoch ends. Its steps are not seen, so neither is their warm-up."""
    return kind(log_format, "epochs/s", lambda m, j: line(m) * m.ends_epoch, has_steps=False, **options)


OF_EPOCHS = {
    "epochs by timestamps": epochs("lines", lambda m: f"{STAMP} - INFO - epoch {m.epoch + 1} loss: {m.loss}"),
    "epochs by their duration": epochs(
        "lines", lambda m: f"Epoch {m.epoch + 1}/{m.job.epochs} -- train loss: {m.loss} ({m.epoch_s:.1f}s)"
    ),
    "epochs over two lines": epochs(
        "lines",
        lambda m: (
            f"{STAMP} Epoch: {m.epoch + 1} | Epoch Time: {m.epoch_s // 60:.0f}m {m.epoch_s % 60:.0f}s\n\tTrain Loss: {m.loss}"
        ),
    ),
    "epochs in a table": epochs(
        "table",
        lambda m: f"{m.epoch + 1},{m.loss},{m.epoch_s:.2f}",
        header=lambda j: "epoch,train_loss,epoch_time",
        evaluation="",
        name="history.csv",
        is_log=False,
    ),
    "epochs in a bar": epochs(
        "bar", lambda m: f"Epochs: {bar(m.epoch + 1, m.job.epochs, m.clock_s, m.epoch_s)}, loss={m.loss}]"
    ),
    "epochs in events": epochs(
        "events", lambda m: f"epoch_loss {m.epoch} {m.loss}", EventWriter, evaluation="", name="net", is_log=False
    ),
}

STATED = {
    "stated batch": lines(
        SAMPLES, lambda m, j: f"step {m.step} | loss {m.loss} | dt {m.last_s * 1000:.1f}ms", header=statements.header
    ),
    "stated batch, timestamps": lines(
        SAMPLES, lambda m, j: f"{STAMP} INFO step {m.step} loss {m.loss}", header=statements.header
    ),
    "stated batch, a rank's rate": lines(
        SAMPLES,
        lambda m, j: f"{STAMP} step {m.step} loss {m.loss} {j.samples / j.gpus / m.interval_s:.2f} samples/s",
        header=statements.header,
    ),
    "stated batch, a bar": Writer(
        "bar",
        SAMPLES,
        lambda m, j: f"Steps: {bar(m.step, j.steps, m.clock_s, m.last_s)}, loss={m.loss}]",
        statements.header,
        accumulates=True,
    ),
}
COUNTED = {
    "samples so far": lines(
        SAMPLES, lambda m, j: f"{STAMP} step {m.step} loss {m.loss} samples_seen {m.step * j.samples}"
    ),
    "tokens so far, speedrun": Writer(
        "speedrun",
        TOKENS,
        lambda m, j: (
            f"step:{m.step}/{j.steps} train_loss:{m.loss} train_time:{m.training_s * 1000:.0f}ms "
            f"step_avg:{m.mean_s() * 1000:.2f}ms tokens_seen:{m.step * j.tokens}"
        ),
        accumulates=True,
    ),
}

WRITERS = FORMATS | RESULTS | INFERRED | STATED | COUNTED | GROUPED | OF_EPOCHS
