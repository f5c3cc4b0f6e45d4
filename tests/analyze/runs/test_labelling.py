import pytest
from helpers import arcface, codes, megatron, one_run, steady, write

import benchlog
from benchlog.analyze.runs.labelling import conflicts, label_run, overruled_words, with_labels
from benchlog.model.facts import Fact, Facts, Source


def test_labels_keep_their_spelling():
    write("logs/net_bf16_bf16.log", megatron())
    labels = benchlog.parse(set={"mode": "Eager"}).configs[0].labels
    assert (labels["mode"], labels["precision"]) == ("Eager", "bf16")


def test_the_header_fills_in_and_conflicts_are_noted():
    log = "x - world_size: 8\nx - batch_size: 100\n" + arcface(steady(), gpus=8)
    assert one_run(log, "net.log").labels == {"model": "net", "batch_size": 100, "topology": "8g", "gpus": 8}
    assert codes(one_run(log, "net_bs64.log")) == {"label-conflict"}
    assert codes(one_run(log, "net_bs64.log", set={"batch_size": 64})) == set()


def facts_of(**by_source):
    return Facts({Source[name.upper()]: values for name, values in by_source.items()})


@pytest.mark.parametrize(
    ("others", "warnings"),
    [
        ({"header": {"gpus": 4}}, 1),
        ({"header": {"gpus": 2}}, 0),
        ({"file": {"gpus": 4}}, 1),
        ({"file": {"model": "b"}}, 0),
        ({"header": {"gpus": 4}, "set": {"gpus": 2}}, 0),
        ({"header": {"gpus": 4}, "rule": {"gpus": 2}}, 0),
    ],
)
def test_the_path_against_the_log(others, warnings):
    facts = facts_of(path={"gpus": 2, "model": "a"}, **others)
    assert len(list(conflicts(facts, label_run(facts, None), "a.log"))) == warnings


def test_overruled_words_are_remembered():
    facts = facts_of(set={"model": "m", "tag": "t"}, path={"tag": "u", "tp": 2}, words={"model": "a"})
    assert overruled_words(facts, label_run(facts, None)) == "u/a"


@pytest.mark.parametrize(("given", "mark", "repeat"), [({"repeat": 3}, "1", "3"), ({}, "1", "1"), ({}, None, None)])
def test_a_repeat_is_no_label(given, mark, repeat):
    labelled = label_run(facts_of(set=given), mark)
    assert (labelled.repeat, labelled.labels) == (repeat, {})


def test_a_label_that_is_added_later_joins_the_sources_of_the_others():
    before = one_run(megatron(), records=True)
    after = with_labels(before, {"rack": Fact("r7", Source.SETTING)})
    assert after.trace.label_sources.keys() == {*before.trace.label_sources, "rack"}


@pytest.mark.parametrize(("named", "warnings"), [(512, set()), (48, {"label-conflict"})])
def test_beside_steps_a_second_a_multiple_of_the_logs_batch_may_be_the_jobs(named, warnings):
    steps = "".join(f"step {step} loss 2.5 dt 0.5s\n" for step in range(1, 20))
    assert codes(one_run("micro_batch_size: 64\n" + steps, f"net_bs{named}.log")) == warnings
