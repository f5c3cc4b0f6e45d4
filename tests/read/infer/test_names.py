import pytest

from benchlog.read.infer.names import Quantity, quantity_of


@pytest.mark.parametrize(
    ("name", "unit", "quantity"),
    [
        ("train/tokensPerSec", "", Quantity("rate", 0, "tokens/s")),
        ("", "img/s", Quantity("rate", 0, "images/s")),
        ("avg ips", "", Quantity("rate", 1, "images/s", is_mean=True)),
        ("tgs", "", Quantity("rate", 2, "tokens/s", is_per_device=True)),
        ("mean tok/s/gpu", "", Quantity("rate", 3, "tokens/s", is_mean=True, is_per_device=True)),
        ("", "it/s", Quantity("rate", 0, "steps/s")),
        ("throughput", "", Quantity("rate")),
        ("step time", "ms", Quantity("time", 0, seconds=0.001, covers="step")),
        ("dt", "", Quantity("time", covers="step")),
        ("avg_batch_time_s", "", Quantity("time", 1, seconds=1, covers="step", is_mean=True)),
        ("elapsed min", "", Quantity("time", 2, seconds=60, covers="interval")),
        ("min time", "", Quantity("none")),
        ("best step time", "ms", Quantity("none")),
        ("memory/used_memory_sys_percent", "", Quantity("none")),
        ("data_time_ratio", "", Quantity("none")),
        ("cache_used", "", Quantity("none")),
        ("batch_cost", "", Quantity("time", covers="step")),
        ("loader", "img/s", Quantity("other_rate", unit="images/s")),
        ("Inference speed", "img/s", Quantity("other_rate", unit="images/s")),
        ("peak_tok_per_s", "", Quantity("other_rate", unit="tokens/s")),
        ("total tok/s", "", Quantity("rate", -1, "tokens/s")),
        ("local tok/s", "", Quantity("rate", 2, "tokens/s")),
        ("hours", "", Quantity("time", 2, seconds=3600)),
        ("ms", "", Quantity("time", 2, seconds=0.001)),
        ("wall_time", "", Quantity("time", 2, covers="run")),
        ("created_at", "", Quantity("time", 2, covers="date")),
        ("time per 100 steps", "", Quantity("time", 0, seconds=0.01, covers="step")),
        ("time", "ms/20 steps", Quantity("time", 0, seconds=0.001 / 20, covers="step")),
        ("data", "", Quantity("data_time")),
        ("reader_cost", "s", Quantity("data_time", seconds=1)),
        ("global_step", "", Quantity("step", 0)),
        ("total updates", "", Quantity("step", 0)),
        ("step", "", Quantity("step", 1)),
        ("iter", "", Quantity("step", 2)),
        ("batch_idx", "", Quantity("step", 3)),
        ("epoch", "", Quantity("epoch")),
        ("tokens_seen", "", Quantity("work", unit="tokens/s")),
        ("lm loss", "", Quantity("loss", 7)),
        ("loss per 10 steps", "", Quantity("loss", 14)),
        ("lr", "", Quantity("training")),
        ("train cost", "", Quantity("training")),
        ("val_loss", "", Quantity("evaluation")),
        ("validate", "", Quantity("evaluation")),
    ],
)
def test_what_a_name_suggests(name, unit, quantity):
    assert quantity_of(name, unit) == quantity


@pytest.mark.parametrize(
    "name",
    [
        "eta",
        "k tokens/s",
        "save time",
        "max time",
        "ms per token",
        "max_epochs",
        "warmup_steps",
        "loss scale",
        "memory",
        "m",
    ],
)
def test_names_that_say_nothing_of_the_speed(name):
    assert quantity_of(name).role == "none"


@pytest.mark.parametrize(
    ("name", "role"),
    [("time/iterations", "step"), ("time/total_timesteps", "work"), ("time/episodes", "none"), ("time/step", "time")],
)
def test_counts_in_a_group_called_time(name, role):
    assert quantity_of(name).role == role
