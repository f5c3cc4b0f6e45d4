"""The work of a step, where the name and the log both have a say. Each step takes half a second."""

import pytest
from helpers import codes, note_of, one_run
from pytest import approx

STEPS = "".join(f"step {step} loss 1.5 step_time 0.5\n" for step in range(1, 21))
EPOCHS = "".join(f"epoch {epoch} step {step}/10 loss 1.5 step_time 0.5\n" for epoch in (1, 2) for step in range(1, 11))
LOADER = "".join(
    f"Epoch: [0]  [{step}/90]  eta: 0:00:09  lr: 0.1  loss: 1.5 (1.5)  time: 0.5000  data: 0.0001\n"
    for step in range(20)
)


def samples_of(header, name, steps=STEPS, **options):
    run = one_run(header.replace("; ", "\n") + "\n" + steps, f"{name}.log", **options)
    return (run.figure("sustained") / 2 if run.unit != "steps/s" else None), codes(run)


@pytest.mark.parametrize(
    ("header", "name", "samples", "warnings"),
    [
        ("global batch size: 256 (32 per GPU)", "a_8gpu_bs256", 256, set()),
        ("Batch size per GPU: 32", "a_8gpu_bs256", 256, set()),
        ("Batch size per GPU: 32", "a_8gpu_bs100", 256, {"label-conflict"}),
        ("Total batch size: 256", "a_8gpu_gbs512", 256, {"label-conflict"}),
        ("Batch size per GPU: 32; grad_accum: 1", "a_8gpu_gbs512", 256, {"label-conflict"}),
        ("Batch size per GPU: 32; grad_accum: 2", "a_8gpu_gbs512", 512, set()),
        ("Batch size per GPU: 32", "a_8gpu_gbs512", 512, set()),
        ("Total batch size: 256", "a", 256, set()),
        ("Batch size per GPU: 32", "a", None, set()),
        ("Batch size per GPU: 32; World Size: 8; tensor_parallel_size: 4", "a", 64, set()),
        ("gradient_accumulation_steps: 4", "a_2gpu_bs8", 64, set()),
        ("", "a_2gpu_bs8_accum4", 64, set()),
        ("batch_size: 32", "a_1gpu", 32, set()),
        ("batch_size: 32; World Size: 1", "a", 32, set()),
        ("batch_size: 32; world_size=1", "a", 32, {"unconfirmed"}),
        ("batch_size: 32", "a", None, set()),
        ("batch_size: 32", "a_8gpu", None, set()),
        ("batch_size: 32", "a_8gpu_bs32", 256, set()),
        ("batch_size: 32", "a_8gpu_bs256", 256, set()),
        ("batch_size: 256", "a_8gpu_bs32", 256, set()),
        ("batch_size: 32", "a_8gpu_bs100", None, {"label-conflict"}),
        ("batch_size = 60; mini_batch_size = 10; grad_accum = 6", "a_1gpu", None, set()),
    ],
)
def test_what_the_log_states_wins_over_arithmetic_on_the_name(header, name, samples, warnings):
    assert samples_of(header, name) == (approx(samples), warnings)


@pytest.mark.parametrize(
    ("header", "given", "samples"),
    [
        ("batch_size: 32", {"batch_size": 32}, 256),
        ("batch_size: 32", {"global_batch": 32}, 32),
        ("Batch size per GPU: 32", {"batch_size": 4}, 32),
        ("Total batch size: 64; grad_accum: 2", {"global_batch": 64}, 64),
    ],
)
def test_the_user_wins_over_the_log(header, given, samples):
    assert samples_of(header, "a_8gpu", EPOCHS, set=given) == (approx(samples), set())


@pytest.mark.parametrize(
    ("header", "steps", "samples"),
    [
        pytest.param("Effective batch size: 64; grad_accum: 4", STEPS, 64, id="a counter that runs on counts updates"),
        pytest.param("Effective batch size: 64; grad_accum: 4", EPOCHS, None, id="one that starts over may not"),
        pytest.param("Effective batch size: 64; Batch size per GPU: 8", EPOCHS, None, id="accumulation is implied"),
        pytest.param(
            "Effective batch size: 64; grad_accum: 4; Num examples = 640", EPOCHS, 64, id="an epoch of updates"
        ),
        pytest.param("Effective batch size: 64; grad_accum: 4; Num examples = 160", EPOCHS, 16, id="of micro-batches"),
        pytest.param("batch_size: 32; Num examples = 320", EPOCHS, 32, id="an epoch shows the job's batch"),
        pytest.param("batch_size: 32; Num examples = 640", EPOCHS, 64, id="an epoch shows one GPU's batch"),
        pytest.param("batch_size: 32; Num examples = 900", EPOCHS, None, id="an epoch fits neither"),
        pytest.param(
            "batch_size=8; accum_iter=4; effective batch size: 64", LOADER, 16, id="MetricLogger counts batches"
        ),
        pytest.param("batch_size=8; effective batch size: 64", LOADER, 16, id="also where accumulation is implied"),
    ],
)
def test_what_a_step_is(header, steps, samples):
    assert samples_of(header, "a_2gpu", steps) == (approx(samples), set())


def test_stated_tokens_give_tokens_a_second():
    run = one_run("tokens per step: 4,096\n" + STEPS, "a_8gpu_bs4.log")
    assert (run.unit, run.figure("sustained")) == ("tokens/s", approx(8192))


@pytest.mark.parametrize(
    ("text", "name", "said"),
    [
        (STEPS, "a_2gpu.log", "the whole job's batch with --set global_batch=N, or one GPU's with --set batch_size=N."),
        (STEPS, "a.log", "one GPU's with --set batch_size=N --set gpus=N."),
        ("batch_size: 32\n" + STEPS, "a_2gpu.log", "batch of 32 may be one GPU's or the job's"),
        ("grad_accum: 4\n" + EPOCHS, "a_2gpu_bs8.log", "one of its 4 micro-batches"),
    ],
)
def test_the_note_names_the_flags(text, name, said):
    assert said in note_of(one_run(text, name), "unknown-batch").message


@pytest.mark.parametrize(("rate", "agrees"), [(128, True), (5000, None)])
def test_a_work_that_is_only_likely_confirms_a_rate_but_does_not_refute_it(rate, agrees):
    steps = STEPS.replace("\n", f" | {rate} img/s\n")
    run = one_run(f"batch_size: 32\n{steps}", "a_2gpu.log", scope="global", records=True)
    assert (run.figure("sustained"), codes(run)) == (approx(rate), set())
    assert [check.agrees for check in run.trace.checks] == [agrees]
