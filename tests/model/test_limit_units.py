import pytest

from benchlog.model.limit_units import limit_units


@pytest.mark.parametrize(
    ("name", "unit", "number", "suffix", "amount"),
    [
        ("throughput", "tokens/s", 10, "k", 10_000),
        ("throughput", "tokens/s", 1.5, "M tokens/s", 1_500_000),
        ("throughput", "GB/s", 300, "GB/s", 300),
        ("throughput", "tokens/s", 10, "images/s", None),
        ("throughput", "tokens/s", 10, "%", None),
        ("ttft_p99_ms", "ms", 1, "s", 1000),
        ("time_to_train_min", "min", 90, "s", 1.5),
        ("smallest_message_us", "µs", 0.03, "ms", 30),
        pytest.param("run_time_s", "s", 5, "m", None, id="minutes or a million"),
        ("peak_memory_gib", "GiB", 512, "MiB", 0.5),
        ("peak_memory_gib", "GiB", 1.073741824, "GB", 1),
        ("spread", "", 7, "%", 0.07),
        pytest.param("efficiency", "", 2, "", 2, id="a share that may be meant"),
        pytest.param("efficiency", "", 2.1, "", None, id="a percentage without its sign"),
        ("change", "", -5, "", None),
        ("speedup", "", 3, "×", 3),
        ("params", "", 7, "B", 7e9),
    ],
)
def test_a_limit_in_the_figures_own_unit(name, unit, number, suffix, amount):
    assert limit_units(name, unit).amount(number, suffix) == amount
