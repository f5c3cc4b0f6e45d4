import pytest
from builders import config

from benchlog.analyze.configs.workloads import rankings, workloads
from benchlog.model.metrics import TIME_TO_TRAIN
from benchlog.settings import Settings


def rates(groups):
    return [[one.throughput["median"] for one in group] for group in groups]


def result(minutes, **labels):
    fields = {"kind": "mlperf", "metrics": {TIME_TO_TRAIN.name: minutes}, "definitions": (TIME_TO_TRAIN,)}
    return config(minutes, fields=fields, **labels)


@pytest.mark.parametrize("name", ["model", "collective", "dataset_name", "test", "input_len", "output_len", "seq_len"])
def test_a_label_of_the_work_parts_workloads_and_the_largest_leads(name):
    configs = [config(1, **{name: "a"}), config(2, gpus=1, **{name: "b"}), config(3, gpus=8, **{name: "b"})]
    assert rates(workloads(configs)) == [[2, 3], [1]]


@pytest.mark.parametrize("fields", [{"unit": "tokens/s"}, {"scope": "device"}, {"phase": "eval"}])
def test_another_kind_of_figure_is_another_workload(fields):
    assert rates(workloads([config(1), config(2, gpus=8), config(3, fields=fields)])) == [[1, 2], [3]]


def test_models_that_are_each_alone_are_what_was_tried():
    configs = [config(1, model="flash"), config(2, model="sdpa"), config(3, model="long", seq_len=4096)]
    assert rates(workloads(configs)) == [[1, 2], [3]]


def test_two_benchmarks_of_mlperf_are_never_one_workload():
    assert rates(workloads([result(1, model="bert"), result(2, model="dlrm")])) == [[1], [2]]


def test_the_name_of_a_collectives_log_is_no_model():
    tests = [(1, "ib", 8), (2, "ib", 16), (3, "eth", 8)]
    configs = [config(rate, fields={"kind": "collective"}, model=name, gpus=gpus) for rate, name, gpus in tests]
    assert rates(workloads(configs)) == [[1, 2, 3]]


def test_each_workload_is_ranked_by_its_own_kind_of_figure():
    training = [config(1, gpus=1), config(9, gpus=2, fields={"status": "failed"}), config(2, gpus=4), config(None)]
    ranked = rankings([*training, result(30, gpus=8), result(20, gpus=16)], Settings())
    assert [ranking.metric.name for ranking in ranked] == ["throughput", "time_to_train_min"]
    assert rates(ranking.configs for ranking in ranked) == [[2, 1, 9], [20, 30]]


@pytest.mark.parametrize(("sort", "order"), [("gpus", [2, 1]), ("throughput_per_gpu", [1, 2])])
def test_sort_chooses_the_figure_unless_it_names_a_label(sort, order):
    (ranking,) = rankings([config(1, gpus=1), config(2, gpus=8)], Settings(sort=sort))
    assert rates([ranking.configs]) == [order]
