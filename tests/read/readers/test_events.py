import struct
from pathlib import Path

import pytest
from helpers import codes, error_of, write
from pytest import approx
from samples.inferred import events, lines

import benchlog


@pytest.mark.parametrize(
    ("first_point", "away_s", "files", "warnings"),
    [
        pytest.param(50, 60, 2, set(), id="a new file at once"),
        pytest.param(50, 5000, 1, {"restart"}, id="a resume after a long gap"),
        pytest.param(40, 60, 1, {"restart"}, id="a resume from an earlier step"),
    ],
)
def test_events_go_on_in_a_second_file(first_point, away_s, files, warnings):
    points = list(lines())
    events("logs/tb", points[:50])
    events("logs/tb", [line._replace(elapsed=line.elapsed + away_s) for line in points[first_point:]], "2")
    (run,) = benchlog.parse().runs
    assert (run.throughput["sustained"], len(run.files), codes(run)) == (approx(4, rel=0.01), files, warnings)


def test_events_of_a_rerun_replace_the_first():
    events("logs/tb", lines(step_s=1))
    events("logs/tb", [line._replace(elapsed=line.elapsed + 5000) for line in lines()], "2")
    (run,) = benchlog.parse().runs
    assert (run.throughput["sustained"], codes(run)) == (approx(4, rel=0.01), {"restart"})


def test_an_event_file_that_is_cut_off():
    events("logs/tb", lines())
    (path,) = Path("logs/tb").iterdir()
    write(path, path.read_bytes()[:-9])
    assert benchlog.parse().runs[0].throughput["sustained"] == approx(4, rel=0.01)


def points_of(tags, count=12):
    """A point each 40 s for each tag. A tag's value is its function of the step."""
    from tensorboardX import FileWriter
    from tensorboardX.summary import scalar

    writer = FileWriter("logs/tb")
    for step in range(count):
        for tag, value in tags.items():
            writer.add_summary(scalar(tag, value(step)), step, 1.7e9 + 40 * step)
    writer.close()


@pytest.mark.parametrize(
    ("tags", "unit", "warnings"),
    [
        ({"epoch_loss": float}, "epochs/s", set()),
        ({"Loss/train": float, "Loss/val": float}, "epochs/s", set()),
        ({"Loss/train": float, "epoch": float}, "epochs/s", set()),
        ({"Loss/train": float}, "steps/s", {"unconfirmed"}),
        ({"Loss/train": float, "Loss/val": float, "epoch": lambda step: step // 6}, "steps/s", {"unconfirmed"}),
    ],
)
def test_the_steps_of_events_may_count_epochs(tags, unit, warnings):
    points_of(tags)
    (run,) = benchlog.parse().runs
    assert (run.unit, run.latency_ms["p50"], codes(run)) == (unit, approx(40_000), warnings)


def test_keras_validation_events_are_no_run():
    points_of({"epoch_loss": float, "evaluation_loss_vs_iterations": float})
    assert "its event file has no scalars but those of validation" in error_of("table")


@pytest.mark.parametrize("stored", [{"double_val": [1.25]}, {"tensor_content": struct.pack("<d", 1.25)}])
def test_scalars_may_be_doubles(stored):
    from tensorboardX import FileWriter
    from tensorboardX.proto.summary_pb2 import Summary

    writer = FileWriter("logs/tb")
    for step in range(12):
        writer.add_summary(Summary(value=[{"tag": "loss", "tensor": {"dtype": 2, **stored}}]), step, 1.7e9 + step)
    writer.close()
    assert benchlog.parse().runs[0].metrics["loss"] == 1.25


def test_a_tensor_with_a_shape_is_no_scalar():
    from tensorboardX import FileWriter
    from tensorboardX.proto.summary_pb2 import Summary

    writer = FileWriter("logs/tb")
    tensor = {"dtype": 1, "tensor_shape": {"dim": [{"size": 2}]}, "float_val": [1.25, 2.5]}
    for step in range(12):
        writer.add_summary(Summary(value=[{"tag": "loss", "tensor": tensor}]), step, 1.7e9 + step)
    writer.close()
    assert "its event file has no loss or rate" in error_of("table")
