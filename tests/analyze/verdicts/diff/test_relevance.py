import pytest

from benchlog.analyze.verdicts.diff.relevance import Relevance, is_measured_in_prose, is_noise, relevance_of


@pytest.mark.parametrize(
    ("name", "a", "b"),
    [
        ("save", "/ckpt/a", "/ckpt/b"),
        ("load", None, "runs/a/ckpt"),
        ("output", "run_a", "run_b"),
        ("data_path", "['/data/a', '/data/b']", "['/data/c', '/data/d']"),
        ("save_model_path", "a", "b"),
        ("MASTER_ADDR", "node1", "node2"),
        ("master_port", "29500", "29501"),
        ("store", "tcp://10.0.0.1:1234", "tcp://10.0.0.2:4321"),
        ("peer", "10.0.0.1:80", "10.0.0.2:80"),
        ("SLURM_JOB_ID", "4711", "4712"),
        ("seed", "1", "2"),
        ("local_rank", "0", "3"),
        ("run_name", "a", "b"),
        ("trainer.experiment_name", "a", "b"),
        ("wandb.name", "a", "b"),
        ("exp_manager.version", "gpt-1749766102-tghh", "gpt-1749767422-rm4y"),
        ("began", "2025-03-04 10:00:07", "2025-03-05 11:00:07"),
        ("hook", "<Hook object at 0x1501bcb9a780>", "<Hook object at 0x149cf32e64b0>"),
        ("CUDA_VISIBLE_DEVICES", "0,1", "2,3"),
        ("median_ttft_ms", "51.2", "60.3"),
        ("amp", "True", "true"),
        ("epochs", "3", "3.0"),
    ],
)
def test_noise(name, a, b):
    assert is_noise(name, a, b)


@pytest.mark.parametrize(
    ("name", "a", "b"),
    [
        ("model_name_or_path", "/models/org/small", "/models/org/large"),
        ("model_id", "org/small", "org/large"),
        ("config_file", "configs/a/r50.py", "configs/a/r100.py"),
        ("dataset", "org/small", "org/large"),
        ("Arch.name", "ResNet50", "ResNet101"),
        ("lora.rank", "8", "64"),
        ("lora_rank", "8", "64"),
        ("drop_path", "0.1", "0.2"),
        ("use_wandb", "True", "False"),
        ("log_throughput", "True", "False"),
        ("hook", "<Fast object at 0x1501bcb9a780>", "<Slow object at 0x149cf32e64b0>"),
        ("CUDA_VISIBLE_DEVICES", "0,1", "0,1,2,3"),
        ("cudnn version", "9.1.0.70", "9.5.1.17"),
        ("PyTorch", "2.7.0.dev20250101", "2.7.0.dev20250201"),
        ("bucket_size", "1500000000", "1600000000"),
        ("compile", None, "true"),
        ("fsdp", None, "[]"),
    ],
)
def test_no_noise(name, a, b):
    assert not is_noise(name, a, b)


def test_relevance():
    names = ["Train.loader.numWorkers", "data_parallel_size", "zero_config.window", "colour", "eval_batch_size"]
    expected = [Relevance.LIKELY, Relevance.FOLLOWS, Relevance.FOLLOWS, Relevance.UNKNOWN, Relevance.UNLIKELY]
    assert list(map(relevance_of, names)) == expected


@pytest.mark.parametrize(
    ("name", "value", "is_measured"),
    [("Compilation time", "3", True), ("t", "0.44s", True), ("CUDA", "12.1", False), ("NCCL version", "2.29", False)],
)
def test_what_prose_measures(name, value, is_measured):
    assert is_measured_in_prose(name, value, value) == is_measured
