import pytest
from builders import config

from benchlog.analyze.configs.joining import joins
from benchlog.analyze.configs.speedup import with_speedups
from benchlog.settings import Settings


def joins_of(lone, *series, baseline=None):
    configs = [lone, *(config(gpus, gpus=gpus, **labels) for labels in series for gpus in (1, 2))]
    found = joins(with_speedups(configs, Settings(), in_full=False), Settings(baseline=baseline))
    return {index: (join.labels, join.nearest.labels["gpus"]) for index, join in found.items()}


@pytest.mark.parametrize(
    ("lone", "series", "join"),
    [
        (config(8, gpus=8, model="bert-x"), [{"model": "bert"}], ({"model": "bert"}, 2)),
        (config(8, gpus=2, model="bert-x"), [{"model": "bert"}], ({"model": "bert"}, 1)),
        (config(8, gpus=8, model="bert"), [{"model": "bert", "tag": "a"}], ({"tag": "a"}, 2)),
        (config(8, gpus=8, model="bert-big-x"), [{"model": "bert"}, {"model": "bert-big"}], ({"model": "bert-big"}, 2)),
        (config(8, gpus=8, model="bert-x"), [{"model": "bert", "tag": "a"}, {"model": "bert"}], ({"model": "bert"}, 2)),
        (config(8, gpus=8, model="bert", tag="b"), [{"model": "bert", "tag": "a"}], None),
        (config(8, gpus=8, model="bert", tag="b"), [{"model": "bert"}], None),
        (config(8, gpus=8, model="bert"), [{"model": "bert", "seq_len": 8}], None),
        (config(8, gpus=8, model="gpt"), [{"model": "bert"}], None),
        (config(None, gpus=8, model="bert-x"), [{"model": "bert"}], None),
        (config(8, model="bert-x"), [{"model": "bert"}], None),
    ],
)
def test_the_labels_that_would_join_a_series(lone, series, join):
    assert joins_of(lone, *series) == ({0: join} if join else {})


def test_only_a_series_of_gpu_counts_is_joined():
    assert not joins_of(config(8, gpus=8, model="bert-x"), {"model": "bert"}, baseline="tag=a")
