import math

import numpy as np
import pytest
from builders import records
from helpers import codes, one_run, write

import benchlog

NAN = math.nan


@pytest.mark.parametrize("column", ["step_time_s", "data_time_s", "samples", "clock_s", "epoch"])
def test_a_column_that_no_selected_line_has_is_none(column):
    whole = records(step=[1, 2, 3], **{column: [NAN, NAN, 4]})
    assert getattr(whole.select(slice(2)).without_empty_columns(), column) is None
    np.testing.assert_equal(getattr(whole.select(slice(1, 3)).without_empty_columns(), column), [NAN, 4])


def test_an_empty_selection_keeps_its_columns():
    assert records(step=[1, 2]).select(slice(0)).without_empty_columns().step.tolist() == []


def test_rates_are_measured_where_only_a_dropped_line_has_a_time():
    text = "1, avg_batch_cost: 0.50000 sec, avg_samples: 96.00000, ips: 768.00000 sequences/sec\n"
    for step in range(2, 6):
        text += f"step: {step}, avg_batch_cost: ?, avg_samples: 96.00000, ips: 768.00000 sequences/sec\n"
    (run,) = benchlog.parse(write("bert.log", text)).to_dict()["runs"]
    assert run["throughput"]["mean"] == pytest.approx(768)


def test_a_value_that_one_rank_alone_prints_is_kept():
    timed = "avg_batch_cost: 0.50000 sec, ips: 768.00000 sequences/sec\n"
    steps = (
        f"[rank0]: step: {step}, avg_reader_cost: 0.20000 sec, {timed}[rank1]: step: {step}, {timed}"
        for step in range(1, 41)
    )
    assert "input-bound" in codes(one_run("".join(steps)))
