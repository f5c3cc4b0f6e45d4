import pytest
from builders import context, floats
from helpers import codes, error_of, one_run, rates_of, results_of, seg
from pytest import approx
from samples.formats import log_of

from benchlog.analyze.measure.scale import ScopeChoice, checked_scope, scale_of, stated_scope
from benchlog.analyze.measure.work import work_of_step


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


DEVICE, GLOBAL = ScopeChoice("device", "why"), ScopeChoice("global", "why")


@pytest.mark.parametrize(
    ("labels", "facts", "unit", "work"),
    [
        (
            {"global_batch": 100, "batch_size": 4, "gpus": 8},
            {"samples_per_update": 7},
            "images/s",
            (100, "global batch 100", True),
        ),
        ({"batch_size": 4, "gpus": 8}, {"samples_per_update": 7}, "samples/s", (7, "7 samples a step", True)),
        ({"batch_size": 4, "gpus": 8}, {}, "samples/s", (32, "batch 4 × 8 data-parallel ranks", False)),
        (
            {"batch_size": 4, "gpus": 8},
            {"accumulation": 2},
            "samples/s",
            (64, "batch 4 × 8 data-parallel ranks × 2 accumulated", False),
        ),
        (
            {"batch_size": 4, "gpus": 48, "tp": "2", "pp": "3", "cp": "4"},
            {},
            "samples/s",
            (8, "batch 4 × 2 data-parallel ranks", False),
        ),
        ({"batch_size": 4, "gpus": 8, "dp": "2"}, {}, "samples/s", (8, "batch 4 × 2 data-parallel ranks", False)),
        ({"batch_size": 4}, {}, "samples/s", None),
        ({"gpus": 4}, {}, "samples/s", None),
        ({"global_batch": 3, "seq_len": 10}, {}, "tokens/s", (30, "global batch 3 × sequence length 10", True)),
        ({"global_batch": 3, "seq_len": 10}, {"tokens_per_step": 25}, "words/s", (25, "25 tokens a step", True)),
        ({"global_batch": 3}, {}, "tokens/s", None),
        ({"seq_len": 3}, {}, "tokens/s", None),
        ({"global_batch": 3, "seq_len": 10}, {}, "frames/s", None),
    ],
)
def test_the_work_of_a_step(labels, facts, unit, work):
    assert work_of_step(context(labels, facts), unit) == work


def test_a_framework_that_accumulates_needs_its_global_batch():
    assert work_of_step(context({"batch_size": 4, "gpus": 8}, accumulates=True), "samples/s") is None


def scope_of(rate, step_s, *args, **options):
    choice = checked_scope(floats([rate]), step_s and floats([step_s]), context(*args, **options))
    return None if choice == stated_scope(context(*args, **options)) else choice.scope


@pytest.mark.parametrize(
    ("rate", "scope"),
    [
        pytest.param(29.5, None, id="too little for one GPU"),
        pytest.param(30, "device", id="one GPU with batches 60% full"),
        pytest.param(60, "device", id="one GPU that leaves out loading"),
        pytest.param(60.5, None, id="too much for one GPU"),
        pytest.param(239, None, id="too little for the job"),
        pytest.param(240, "global", id="the job with batches 60% full"),
        pytest.param(480, "global", id="the job that leaves out loading"),
        pytest.param(481, None, id="too much for the job"),
    ],
)
def test_rate_times_step_time_shows_the_scope(rate, scope):
    assert scope_of(rate, 2, {"batch_size": 100, "gpus": 8}, check_scope=True) == scope


@pytest.mark.parametrize(
    ("rate", "labels", "facts", "unit", "scope"),
    [
        pytest.param(151, {}, {"samples_per_step": 100}, "images/s", "global", id="nearer to two GPUs than to one"),
        pytest.param(150, {}, {"samples_per_step": 100}, "images/s", None, id="midway between one GPU and two"),
        pytest.param(151, {}, {"samples_per_step": 100}, "tokens/s", None, id="tokens against a batch of samples"),
        pytest.param(151, {"batch_size": 100}, {}, "images/s", None, id="a batch that only the name gives"),
        pytest.param(
            151, {"gpus": 8}, {"samples_per_step": 100}, "images/s", None, id="eight GPUs that it does not fit"
        ),
        pytest.param(100, {"gpus": 8}, {}, "images/s", None, id="no batch"),
        pytest.param(
            100,
            {"gpus": 2, "batch_size": 7},
            {"samples_per_step": 100},
            "images/s",
            "device",
            id="a logged batch beside a named one",
        ),
        pytest.param(100, {"gpus": 1, "batch_size": 100}, {}, "images/s", None, id="a single GPU"),
    ],
)
def test_the_scope_with_less_to_go_by(rate, labels, facts, unit, scope):
    assert scope_of(rate, 1, labels, facts, unit=unit, check_scope=True) == scope


@pytest.mark.parametrize(
    ("total", "scope"),
    [
        pytest.param(79, None, id="21% under the rate"),
        pytest.param(81, "global", id="19% under the rate"),
        pytest.param(119, "global", id="19% over the rate"),
        pytest.param(121, None, id="21% over the rate"),
        pytest.param(316, None, id="21% under all GPUs"),
        pytest.param(324, "device", id="19% under all GPUs"),
        pytest.param(476, "device", id="19% over all GPUs"),
        pytest.param(484, None, id="21% over all GPUs"),
    ],
)
def test_a_total_shows_the_scope(total, scope):
    assert scope_of(100, None, {"gpus": 8}, {"gpus_per_worker": 2}, total, check_scope=True) == scope


@pytest.mark.parametrize(
    ("rate", "labels", "scope"),
    [
        pytest.param(4000, {"global_batch": 8000, "gpus": 8}, "global", id="a rate that fits the job"),
        pytest.param(500, {"global_batch": 8000, "gpus": 8}, "device", id="a rate that fits one GPU"),
        pytest.param(1500, {"global_batch": 8000, "gpus": 8}, None, id="a rate that fits neither"),
        pytest.param(500, {"batch_size": 1000, "gpus": 8}, None, id="no global batch"),
        pytest.param(500, {"global_batch": 8000}, None, id="no GPU count"),
        pytest.param(500, {"gpus": 8}, None, id="no batch at all"),
    ],
)
def test_a_stated_batch_settles_a_guessed_scope(rate, labels, scope):
    assert scope_of(rate, 2, labels, scope_is_guess=True) == scope


@pytest.mark.parametrize(
    "options", [{"check_scope": True, "given_scope": "global"}, {"scope_is_guess": True, "given_scope": "global"}, {}]
)
def test_a_scope_that_is_given_or_certain_is_not_checked(options):
    assert scope_of(1000, 1, {"batch_size": 1000, "global_batch": 8000, "gpus": 8}, **options) is None


def test_a_devices_rate_is_multiplied_by_the_gpus():
    scale = scale_of(context({"gpus": 8}), "images/s", DEVICE)
    assert (scale.factor, scale.scope, scale.notes) == (8, "global", [])
    assert scale.reasons["scope"].endswith("by 8 GPUs.")
    assert (
        scale_of(context({"gpus": 8}, {"gpus_per_worker": 4}), "images/s", DEVICE)
        .reasons["scope"]
        .endswith("by 2 workers.")
    )
    assert scale_of(context({"gpus": 8}), "images/s", GLOBAL).factor == 1


def test_without_a_gpu_count_it_stays_a_devices():
    scale = scale_of(context(), "images/s", DEVICE)
    assert (scale.factor, scale.scope, codes(scale)) == (1, "device", {"unknown-gpus"})


@pytest.mark.parametrize(
    ("labels", "warnings"),
    [
        pytest.param({}, set(), id="an unknown size"),
        pytest.param({"gpus": 1}, set(), id="one GPU"),
        pytest.param({"gpus": 2}, {"unconfirmed"}, id="two GPUs"),
    ],
)
def test_a_guessed_scope_matters_from_two_gpus(labels, warnings):
    guessing = context(labels, scope_is_guess=True)
    assert codes(scale_of(guessing, "images/s", stated_scope(guessing))) == warnings


@pytest.mark.parametrize(
    ("unit", "wanted", "facts", "result"),
    [
        ("images/s", "tokens", {}, ("tokens/s", 20, "images/s × sequence length 10 = tokens/s")),
        ("images/s", "tokens", {"tokens_per_sample": 4}, ("tokens/s", 8, "images/s × sequence length 4 = tokens/s")),
        ("words/s", "samples", {}, ("samples/s", 0.2, "words/s ÷ sequence length 10 = samples/s")),
        ("words/s", "tokens", {}, ("words/s", 2, None)),
        ("steps/s", "tokens", {}, ("steps/s", 2, None)),
    ],
)
def test_units_are_converted_by_the_sequence_length(unit, wanted, facts, result):
    scale = scale_of(context({"seq_len": 10, "gpus": 2}, facts, wanted_unit=wanted), unit, DEVICE)
    assert (scale.unit, scale.factor, scale.reasons.get("unit")) == result
    assert codes(scale) == ({"unknown-seq-len"} if unit == "steps/s" else set())


@pytest.mark.parametrize(
    ("rates", "options", "figure", "warnings"),
    [
        pytest.param((99, 101), {}, 100, {"unconfirmed"}, id="each rank's own"),
        pytest.param((100, 100), {}, 100, set(), id="one that the ranks agree on"),
        pytest.param((99, 101), {"scope": "device", "set": {"gpus": 2}}, 200, set(), id="settled as the note says"),
    ],
)
def test_several_rates_for_each_step(rates, options, figure, warnings):
    lines = (f"[rank{rank}] step {n} loss 2.5 {rate} tok/s\n" for n in range(1, 30) for rank, rate in enumerate(rates))
    run = one_run(lines, "a.log", **options)
    assert (run.figure("sustained"), codes(run)) == (approx(figure), warnings)


@pytest.mark.parametrize("rate", ["900 img/s/node", "900 img/s (per node)", "img/s per node: 900"])
@pytest.mark.parametrize(
    ("name", "scope", "throughput"),
    [("a_1n4g.log", None, 900), ("a_3n4g.log", None, 2700), ("a_3n4g.log", "global", 900)],
)
def test_one_nodes_rate_is_multiplied_by_the_nodes(rate, name, scope, throughput):
    run = one_run((f"step {step} | loss 2.5 | {rate}\n" for step in range(1, 20)), name, scope=scope)
    assert (run.figure("sustained"), codes(run)) == (approx(throughput), set())


@pytest.mark.parametrize("rate", [100, 400, 800])
def test_a_stated_batch_shows_what_a_node_means(rate):
    steps = "".join(f"step {step} | loss 2.5 | step_time 0.5s | {rate} img/s/node\n" for step in range(1, 20))
    run = one_run(f"global_batch_size: 400\n{steps}", "a_2n4g.log")
    assert (run.figure("sustained"), codes(run)) == (approx(400 / 0.5), set())


@pytest.mark.parametrize(("unit", "rates"), [("", [1000.5, 1901]), (":tokens/s", [1000.5, 950.5])])
def test_a_named_field_of_one_node_is_multiplied_unless_a_unit_is_given(unit, rates):
    text = "nodes,gpus,tokens_per_sec_per_node / 1,4,1000.5 / 2,8,950.5"
    assert rates_of(results_of(text, field={"throughput": f"tokens_per_sec_per_node{unit}"})) == rates


def test_one_nodes_rate_in_a_result_is_multiplied():
    assert rates_of(results_of("nodes,gpus,tok/s/node / 1,4,1000.5 / 2,8,950.5")) == [1000.5, 1901]


@pytest.mark.parametrize("name", ["a_2n4g.log", "a_gbs400_2n4g.log"])
@pytest.mark.parametrize("rate", ["avg {mean:.4f} img/s/node", "samples {count} | 400 img/s/node"])
def test_the_nodes_count_once_beside_a_clock(name, rate):
    line = "step {step} | loss 2.5 | elapsed {s}s | " + rate + "\n"
    steps = (line.format(step=n, s=10 + n / 2, count=400 * n, mean=200 * n / (10 + n / 2)) for n in range(1, 100))
    assert one_run(steps, name).figure("sustained") == approx(400 / 0.5, rel=0.01)


def test_the_steps_of_nodes_do_not_add_up():
    results = results_of("nodes,gpus,global_batch,steps/s/node / 1,4,100,2.5 / 2,8,200,2.0")
    assert rates_of(results) == approx([250, 400])


@pytest.mark.parametrize("field", [{}, {"throughput": "speed"}])
def test_a_rate_per_node_is_unconfirmed_without_a_count_of_nodes(field):
    lines = (f"step {step} | loss 2.5 | speed 900 img/s/node\n" for step in range(1, 20))
    assert codes(one_run(lines, "a_16gpu.log", field=field)) == {"unconfirmed"}
