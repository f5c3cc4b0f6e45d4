import pytest
from helpers import codes, one_run, write
from samples.formats import DLL

import benchlog


def test_ssd_ranks_are_averaged():
    ranks = [DLL + f"() avg_img/sec : {rate} images/s med_img/sec : {rate + 1} images/s" for rate in (100, 102)]
    run = one_run("".join(ranks) + "\nTraining performance = 202 FPS\n")
    assert (run.basis, run.throughput["sustained"], run.figure("median"), run.figure("mean")) == (
        "summary",
        101,
        102,
        101,
    )


def test_unet_summaries_by_phase():
    log = DLL + "() throughput_train : 30.0  latency_train_90 : 55.0  Latency_99%: : 1.0 \n"
    log += DLL + "() throughput_predict : 90.0  latency_predict_mean : 11.0 \n"
    train, evaluation = one_run(log), one_run(log, phase="eval")
    assert (train.throughput["mean"], train.latency_ms["p90"], train.latency_ms["p99"]) == (30, 55, None)
    assert (evaluation.throughput["mean"], evaluation.latency_ms["mean"]) == (90, 11)


def test_an_appended_summary_replaces_the_one_before():
    attempt = DLL + "PARAMETER batch size : 8 \n" + DLL + "() avg_img/sec : {} \n"
    run = one_run(attempt.format(100) + attempt.format(200))
    assert (run.throughput["sustained"], run.reported["avg_img/sec"], codes(run)) == (200, 200, {"restart"})


@pytest.mark.parametrize(("logged", "rate"), [(3000, 900), (920, 900), (917, 917), (300, 300)])
def test_squad_counts_only_the_steps_that_its_epochs_had(logged, rate):
    entries = [
        "PARAMETER Config : [\"Namespace(bert_model='a', do_train=True, num_train_epochs=2.0, max_steps=100.0)\"] ",
        "PARAMETER training_features : 9000 ",
        f" e2e_train_time : 20.0  training_sequences_per_second : {logged}  final_loss : 2.5 ",
    ]
    run = one_run(f"DLL 2025-03-04 10:00:00.000000 - {entry}\n" for entry in entries)
    assert (run.throughput["sustained"], "corrected" in codes(run, "info")) == (rate, rate != logged)
    assert run.reported["training_sequences_per_second"] == logged


def test_repeated_lines_without_a_rate_give_their_steps_a_time_and_a_loss():
    lines = [
        f"DLL 2025-01-01 12:00:{step}.000000 - (0, {step}) {entry} \n"
        for step in range(10, 40)
        for entry in (
            f"glob_iter : {step}",
            f"train_loss : {step / 10:.1f}",
            "train_items_per_sec : 400.0",
            f"train_iter_time : 0.{step + 50}",
        )
    ]
    run = one_run(lines, warmup=0, records=True)
    assert run.window.records == 30
    assert (run.latency_ms["mean"], run.metrics["loss"]) == pytest.approx((745, 3.9))


@pytest.mark.parametrize("count", [4, 12])
def test_alike_lines_belong_to_the_mode_that_stands_before_them(count):
    def part(mode, rate):
        steps = (
            f"DLL 2025-03-04 10:00:00.000000 - (0, {step}) total_ips : {rate}\n" for step in range(rate, rate + count)
        )
        return f"DLL 2025-03-04 10:00:00.000000 - PARAMETER mode : {mode}\n" + "".join(steps)

    write("logs/a.log", part("training", 100) + part("inference", 300))
    for phase, rate in (("train", 100), ("eval", 300)):
        (run,) = benchlog.parse("logs", phase=phase, warmup=0).runs
        assert (run.window.records, run.figure("sustained")) == (count, pytest.approx(rate))
