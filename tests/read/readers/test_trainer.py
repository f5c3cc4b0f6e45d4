from helpers import one_run


def test_trainer_summary():
    log = "{'eval_samples_per_second': 90.0}\n{'train_runtime': 10.0, 'train_samples_per_second': 30.5}\n"
    run = one_run(log + "  train_samples_per_second =     30.5\n")
    assert (run.figure("median"), run.reported["train_runtime"]) == (30.5, 10)
    assert one_run(log, phase="eval").figure("sustained") == 90
