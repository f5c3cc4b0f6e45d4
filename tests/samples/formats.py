"""Synthetic step lines of each format, with the figures that follow from them."""

MEGATRON = (
    " iteration {n:8}/     100 | elapsed time per iteration (ms): 500.0 | global batch size:    64 | lm loss: 1 |"
)


TITAN_HEADER = (
    "Trainer is initialized with local batch size 2, global batch size 16, sequence length 1000, total steps 99\n"
)


TITAN = (
    "[rank0]:\x1b[31mstep: {n:2}  \x1b[32mloss:  2.5  \x1b[34mtps: 4,000  \x1b[36mtflops: 300.00  mfu: 30.00%\x1b[39m"
)


DLL = "DLL 2023-01-01 00:00:00.000000 - "


# name: header, line, format, unit, throughput, latency in ms, GPUs
CASES = {
    "arcface 2021": (
        " - world_size: 8\n - batch_size: 100\n",
        "loss 1, lr: 0.1, epoch: 0, step: {n}, eta: 9.40 hours, throughput: 4000.00 imgs/sec",
        *("paddle", "images/s", 4000, 200, 8),
    ),
    "arcface torch": (
        "",
        "Speed 600.00 samples/sec   Loss 4.1   Epoch: 0   Global Step: {n}   Required: 3 hours",
        *("arcface-torch", "samples/s", 600, None, None),
    ),
    "bert": (
        "PADDLE_TRAINERS_NUM   4\nips: 127.0.0.1\n",
        "tobal step: {n}, epoch: 0, avg_batch_cost: 0.50000 sec, avg_samples: 96.00000, ips: 192.00000 sequences/sec",
        *("paddle", "sequences/s", 768, 500, 4),
    ),
    "bert's shape with a global rate": (
        "PADDLE_TRAINERS_NUM   4\n",
        "step: {n}, avg_batch_cost: 0.50000 sec, avg_samples: 96.00000, ips: 768.00000 sequences/sec",
        *("paddle", "sequences/s", 768, 500, 4),
    ),
    "transformer": (
        "PADDLE_TRAINERS_NUM   2\n 'batch_size': 5000,\n",
        "step_idx: {n}, epoch: 0, batch: 3, avg_speed: 2.00 step/sec, batch_cost: 0.5 sec, ips: 8800.0 words/sec",
        *("paddle", "words/s", 17600, 500, 2),
    ),
    "reordered": (
        "world_size: 2\n",
        "ips: 8.0 samples/sec, batch_cost: 0.5, iter: {n}/999",
        *("paddle", "samples/s", 16, 500, 2),
    ),
    "paddleclas": (
        "num_shards: 8\n",
        "ppcls INFO: [Train][Epoch 1/9][Iter: {n}0/999]lr: 0.1, batch_cost: 0.25s, reader_cost: "
        "0.0, ips: 400.0 images/sec",
        *("paddleclas", "images/s", 3200, 250, 8),
    ),
    "bare": ("ips: None\n", "ips: 123.5", "paddle", "samples/s", 123.5, None, None),
    "megatron": ("using world size: 16,\n", MEGATRON, "megatron", "samples/s", 128, 500, 16),
    "primus": ("", MEGATRON.replace("500.0", "500.0/900.0"), "megatron", "samples/s", 128, 500, None),
    "megatron in seconds": ("", MEGATRON.replace("(ms): 500.0", "(s): 0.5"), "megatron", "samples/s", 128, 500, None),
    "bridge": ("", "Step Time : 9.00s\n" + MEGATRON, "megatron", "samples/s", 128, 500, None),
    "bridge alone": (" global_batch_size: 90\n", "Step Time : 9.00s", "megatron", "samples/s", 10, 9000, None),
    "megatron over deepspeed": (
        "global_step=0, CurrSamplesPerSec=999.0\n" + "noise\n" * 30_000,
        MEGATRON,
        *("megatron", "samples/s", 128, 500, None),
    ),
    "torchtitan": (
        "device mesh with parallelism: pp=1, dp_replicate=2, dp_shard=2, cp=1, tp=2, ep=4\n" + TITAN_HEADER,
        TITAN + "\nvalidate step: {n}  loss: 2.0  tps: 99,000",
        *("torchtitan", "tokens/s", 32000, 500, 8),
    ),
    "torchtitan's older mesh": (
        "Building 2-D device mesh with ['dp_shard', 'tp'], [4, 2]\n" + TITAN_HEADER,
        TITAN,
        *("torchtitan", "tokens/s", 32000, 500, 8),
    ),
    "nemo 2": (
        "Starting with 16 processes\nworld size 8\n",
        "Training epoch 0, iteration {n}/99 | global_batch_size: 32 | global_step: {n} | train_step_timing in s: 2.0 |",
        *("nemo", "samples/s", 16, 2000, 16),
    ),
    "nemo 1": (
        DLL + "PARAMETER cfg/global_batch_size : 100 \n",
        "1/20 [global_step={n}.000, train_step_timing in s=3.990]"
        + DLL
        + "{n} global_step : {n}.0  train_step_timing in s : 4.0  epoch : 0 ",
        *("nemo", "samples/s", 25, 4000, None),
    ),
    "nemo's bar": (
        " global_batch_size: 100\n",
        "1/20 [global_step={n}.000, train_step_timing in s=4.000]\r2/20 [global_step={n}.000, "
        "train_step_timing in s=4.000]",
        *("nemo", "samples/s", 25, 4000, None),
    ),
    "deepspeed": (
        "dist_world_size=4\n",
        "epoch=0/micro_step={n}/global_step={n}, RunningAvgSamplesPerSec=-inf, CurrSamplesPerSec=50.0, Mem=1GB",
        *("deepspeed", "samples/s", 50, None, 4),
    ),
    "maxtext": (
        "Num_devices: 4, shape\n",
        "completed step: {n}, seconds: 0.500, TFLOP/s/device: 100.0, Tokens/s/device: 2000.0, loss: 3.0",
        *("maxtext", "tokens/s", 8000, 500, 4),
    ),
    "nanogpt": (
        "tokens per iteration will be: 491,520\n",
        "iter {n}: loss 3.0, time 1000.00ms, mfu -100.00%",
        *("nanogpt", "tokens/s", 491520, 1000, None),
    ),
    "timm": (
        "Process 0, total 8, device cuda:0.\n",
        "Train: 0 [{n:4}/625 (  1%)]  Loss: 6.9 (6.9)  Time: 0.400s, 5120.00/s  (0.400s, 5120.00/s)  Data: 0.001 (0.1)"
        "\nTest: [   0/2]  Time: 1.707 (1.707)  Loss: 1",
        *("timm", "images/s", 5120, 400, 8),
    ),
    "mmcv": (
        "    samples_per_gpu=8,\ngpu_ids = range(0, 4)\n",
        "Epoch [1][{n}/500]\tlr: 1e-2, eta: 0:09:03, time: 0.500, data_time: 0.010, loss: 2.1",
        *("mmcv", "images/s", 64, 500, 4),
    ),
    "mmengine": (
        "GPU number: 2\nval_dataloader = dict(\n    batch_size=1)\ntrain_dataloader = dict(\n    "
        "a=1,\n    batch_size=8,\n",
        "Iter(train) [{n:4}/1000]  eta: 0:10:17  time: 0.1000  data_time: 0.0006\nIter(val) [5/9]  "
        "time: 9.0  data_time: 1",
        *("mmengine", "images/s", 160, 100, 2),
    ),
    "torchvision": (
        "Namespace(batch_size=32, world_size=8)\n",
        "Epoch: [0]  [{n:4}/4572]  eta: 0:09:10  img/s: 999.0  time: 0.2000  data: 0.0010\nTest:  [ "
        "0/9]  eta: 0:00:01  "
        "time: 9.0  data: 1.0",
        *("torchvision", "images/s", 1280, 200, 8),
    ),
    "tf_cnn": (
        "Batch size:  512 global\n 256 per device\nDevices:  ['/gpu:0', '/gpu:1']\n",
        "{n}\timages/sec: 1024.0 +/- 1.0 (jitter = 2.0)\t7.8",
        *("tf-cnn", "images/s", 1024, 500, 2),
    ),
    "dllogger": (
        DLL + "PARAMETER batch_size : 50  world_size : 4 \n",
        DLL + "Epoch: 0 Iteration: {n}  train.loss : 7.0 None train.compute_ips : 401.0 img/s "
        "train.total_ips : 400.0 img/s",
        *("dllogger", "images/s", 400, 500, 4),
    ),
    "mxnet": (
        DLL + "PARAMETER kv_store : horovod  batch_size : 200 \n",
        DLL + "(0, {n}) train.ips : 400.0 ",
        *("dllogger", "samples/s", 400, 500, None),
    ),
    "dllogger json": (
        'DLLL {"type": "METADATA", "metric": "train_throughput", "metadata": {"unit": "tokens/s"}}\n',
        'DLLL {{"type": "LOG", "step": [{n}], "data": {{"train_throughput": 400.0, "val.total_ips": null}}}}',
        *("dllogger", "tokens/s", 400, None, None),
    ),
}


def log_of(case, count=12):
    header, line, *_ = CASES[case]
    return header + "".join(line.format(n=n) + "\n" for n in range(1, count + 1))
