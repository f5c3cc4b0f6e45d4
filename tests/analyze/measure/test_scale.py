from helpers import codes, error_of, one_run, seg
from pytest import approx
from samples.formats import log_of


def test_scope_and_unit_flags():
    lines = seg([10] * 9)
    assert (one_run(lines, "a.log").scope, codes(one_run(lines, "a.log"))) == ("device", {"unknown-gpus"})
    assert one_run(lines, "a_8gpus.log").throughput["mean"] == 80
    assert one_run(lines, "a_8gpus.log", scope="global").throughput["mean"] == 10
    assert one_run(lines, "a_8gpus_seq100.log", unit="tokens").throughput["mean"] == 8000
    assert "seq_len" in error_of("table", "a.log", "--unit", "tokens")


def test_a_step_time_alone_needs_the_data_parallel_batch():
    log = log_of("torchvision").partition("\n")[2]
    assert one_run(log, "a_bs4_8gpus_tp2.log").throughput["mean"] == approx(4 * 4 / 0.2)
    assert one_run(log_of("bridge alone").partition("\n")[2], "a_bs4_8gpus.log").unit == "steps/s"
