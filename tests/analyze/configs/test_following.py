import re

import pytest
from builders import config
from helpers import cli, rows_of, write

from benchlog.analyze.configs.speedup import with_speedups
from benchlog.settings import Settings


def speedups_of(*rows):
    """Each row has a topology and labels. The rate is the GPU count."""
    configs = [config(1, topology=topology, **labels) for topology, labels in rows]
    configs = [config(one.labels["gpus"], **one.labels) for one in configs]
    return [one.speedup for one in with_speedups(configs, Settings(), in_full=False)]


@pytest.mark.parametrize(
    ("batches", "speedups"),
    [
        ([(1, 256), (2, 128), (4, 64)], [1, 2, 4]),
        ([(1, 32), (4, 128)], [1, 4]),
        ([(1, 32), (4, 64)], [None, None]),
        ([(1, 32), (1, 64), (2, 32), (2, 64)], [1, 1, 2, 2]),
        ([(1, 32), (2, 32), (4, 32), (2, 64)], [1, 2, 4, None]),
        ([(1, 256), (2, 128), (4, 64), (1, 512), (2, 256), (4, 128)], [1, 2, 4, 1, 2, 4]),
        ([(1, 256), (2, 256), (2, 128), (4, 64)], [1, 2, 2, 4]),
        ([(1, 32), (1, 64), (2, 128)], [None, None, None]),
        ([(1, 512), (1, 256), (2, 128), (4, 64)], [None, 1, 2, 4]),
        ([(1, 64), (2, 32), (4, 1024), (8, 2048)], [1, 2, 1, 2]),
    ],
)
def test_a_batch_that_follows_the_gpus(batches, speedups):
    assert speedups_of(*((f"{gpus}g", {"batch_size": batch}) for gpus, batch in batches)) == speedups


def test_the_nodes_or_the_gpus_of_a_node_may_lead():
    assert speedups_of(("1n1g", {"ranks": 4}), ("2n4g", {"ranks": 8})) == [1, 8]
    assert speedups_of(("1n1g", {"tp": 1}), ("1n4g", {"tp": 4}), ("4n4g", {"tp": 4})) == [1, 4, 16]


def test_which_label_follows_keeps_series_apart():
    rows = [
        ("2g", {"tp": 2, "pp": 1}),
        ("4g", {"tp": 4, "pp": 1}),
        ("8g", {"tp": 1, "pp": 8}),
        ("32g", {"tp": 1, "pp": 32}),
    ]
    assert speedups_of(*rows) == [1, 2, 1, 4]
    assert speedups_of(("2g", {"tp": 2}), ("4g", {"pp": 4})) == [None, None]


def test_two_labels_may_follow_at_once():
    assert speedups_of(("2g", {"tp": 2, "batch_size": 4}), ("4g", {"tp": 4, "batch_size": 8})) == [1, 2]


def test_a_sequence_length_never_follows():
    assert speedups_of(("8g", {"seq_len": 2048}), ("16g", {"seq_len": 4096})) == [None, None]


def test_a_series_is_shown_in_order_of_size_and_as_one_row():
    for gpus in (1, 2, 4):
        write(f"logs/net_{gpus}gpus_bs{256 // gpus}.log", f"ips: {gpus}.0 images/sec\n" * 12)
    assert re.findall(r"(\d)\.00×", cli("speedup").stdout) == ["1", "2", "4"]
    assert [row["batch_size"] for row in rows_of("speedup")] == ["64", "128", "256"]
    assert [row["batch_size"] for row in rows_of("speedup", "--pivot", "topology")] == ["256 ÷ GPUs"]
