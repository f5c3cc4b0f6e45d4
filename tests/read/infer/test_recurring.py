import pytest
from helpers import one_run, write

from benchlog.read.infer.recurring import Sample
from benchlog.read.text.log import LogText


def sample_of(text, **options):
    path = str(write("a.log", text))
    log = LogText(path, path)
    list(log.blocks())
    return Sample(log, **options)


def companions(every, count=20):
    """Of a step's line, where a line with a time follows each so many."""
    text = "".join(f"step {step}\n" + "train loss 0.5 time 1.5\n" * (step % every < 1) for step in range(count))
    sample = sample_of(text)
    return [companion.recurring.line for companion in sample.companions(sample.leads("step")[0], "step")]


@pytest.mark.parametrize(
    ("every", "expected"),
    [
        pytest.param(1, ["train loss 0.5 time 1.5"], id="with each step"),
        pytest.param(2, [], id="with every second step"),
    ],
)
def test_a_companion_comes_with_most_steps(every, expected):
    assert companions(every) == expected


@pytest.mark.parametrize(
    ("likely", "other"),
    [
        ("step {n} loss 1.5", "step {n} copied in 1.5 s"),
        ("step {n} loss 1.5 time 1.5 s", "step {n} loss 1.5"),
        ("step {n} loss 1.5", "epoch {n} loss 1.5"),
        ("tokens_seen {n} loss 1.5", "epoch {n} loss 1.5"),
    ],
    ids=["it trains", "it has a time", "it counts steps", "it counts work"],
)
def test_the_likeliest_lead_wins_over_a_more_frequent_line(likely, other):
    lines = [likely.format(n=n) for n in range(10)] + [other.format(n=n) for n in range(20)]
    assert sample_of("\n".join(lines) + "\n").leads("step", "work", "epoch")[0].line in lines[:10]


def test_among_equals_the_most_frequent_line_leads():
    text = "".join(f"step {n} loss 1.5\n" + f"rare step {n} loss 1.5 again\n" * (n % 2) for n in range(20))
    assert sample_of(text).leads("step")[0].line.startswith("step")


def test_two_lines_that_now_and_then_run_together_are_read_as_two():
    def printed(step):
        return f"iter {step} || Loss: 2.5 || " + ("timer: 0.1 sec.\n" if step % 8 == 0 else "\ntimer: 0.8 sec.\n")

    assert one_run(map(printed, range(1, 60))).latency_ms["p50"] == pytest.approx(800)


@pytest.mark.parametrize(
    ("lines", "must_move", "has_lines"),
    [
        pytest.param(["epoch 1 loss 2.5", "epoch 2 loss 2.5"], False, True, id="two lines with a counter"),
        pytest.param(["epoch 1 loss 2.5", "loss 2.5", "loss 2.5"], False, False, id="one line with a counter"),
        pytest.param(["step 5 loss 2.5", "step 5 loss 2.4"], False, True, id="a refusal says that it stands still"),
        pytest.param(["step 5 loss 2.5", "step 5 loss 2.4"], True, False, id="ranks that print one closing line"),
        pytest.param(
            [f"step {step} loss 2.5" for step in (5, 10, 5)], True, True, id="a restart that ends as it began"
        ),
        pytest.param([f"{step}/90 10:00:05 loss 2.5" for step in (45, 46)], True, True, id="a count before a time"),
    ],
)
def test_a_log_needs_a_counter_before_its_lines_are_read(lines, must_move, has_lines):
    assert bool(sample_of("\n".join([*lines, ""]), must_move=must_move).recurring_lines) == has_lines
