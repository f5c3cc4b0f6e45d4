import pytest
from builders import candidate, run
from helpers import labels_of, megatron, write
from msgspec.structs import replace

import benchlog
from benchlog.analyze.runs.disambiguate import disambiguate_labels, with_facts_as_labels
from benchlog.analyze.runs.repeats import broken_repeats
from benchlog.model.facts import Facts, Source
from benchlog.model.labels import SHAPING_FACTS


@pytest.mark.parametrize(
    "paths",
    [
        ("x/train.log", "x/run.log"),
        ("x/1", "x/2"),
        ("x_1.log", "x_2.log"),
        ("fp16/x_fp32.log", "bf16/x_fp32.log"),
        ("x_lora_rank8.log", "x_lora_rank16.log"),
        ("2024-01-01/x.log", "2024-02-01/x.log"),
    ],
)
def test_runs_without_a_mark_are_no_repeats(paths):
    assert labels_of(*paths)[1] == [1, 1]


@pytest.mark.parametrize("marks", [("run1", "run2"), ("seed_1", "seed_2"), ("20240101_120000", "01-02-2024_10-00-00")])
def test_a_mark_makes_repeats(marks):
    assert labels_of(*(f"x_{mark}.log" for mark in marks)) == ([{"model": "x"}] * 2, [2])


def test_setting_a_label_does_not_pool_different_experiments():
    labels, runs = labels_of("vgg_run1.log", "resnet_run2.log", set={"model": "cnn"})
    assert (runs, [own["variant"] for own in labels]) == ([1, 1], ["resnet", "vgg"])


def test_repeats_that_differ_in_a_fact_get_it_as_a_label():
    for repeat, size in enumerate((1, 1, 4), 1):
        write(f"logs/gpt_run{repeat}.log", megatron(header=f"tensor-model-parallel size: {size}\n"))
    assert [(config.labels["tp"], config.runs) for config in benchlog.parse().configs] == [("1", 2), ("4", 1)]


def marked(path, mark, words="", **fields):
    return replace(candidate(path=path, **fields), marks=(mark,) if mark else (), overruled_words=words)


@pytest.mark.parametrize(
    ("candidates", "variants"),
    [
        ([marked("a", "1"), marked("b", "2")], [None, None]),
        ([marked("x/a", "1"), marked("x/b", "1")], ["a", "b"]),
        ([marked("x/a", ""), marked("x/b/a", "")], ["x/a", "b"]),
        ([marked("a", "1", "u"), marked("b", "2", "u")], [None, None]),
        (
            [marked("a", "1", "u"), marked("b", "2", ""), marked("c", "3", "w", labels={"model": "z"})],
            ["u", None, None],
        ),
    ],
)
def test_a_variant_tells_runs_apart(candidates, variants):
    assert [one.labels.get("variant") for one in disambiguate_labels(candidates)] == variants


@pytest.mark.parametrize(
    ("settings", "labels"),
    [
        ([{"x": 1, "y": 1}, {"x": 2, "y": 2}], [{"x": 1}, {"x": 2}]),
        ([{"x": 1, "y": 1}, {"x": 1, "y": 2}], [{"y": 1}, {"y": 2}]),
        ([{"x": 1}, {"x": 1}], [{"result": "1"}, {"result": "2"}]),
    ],
)
def test_the_first_setting_that_differs_becomes_a_label(settings, labels):
    results = [candidate(facts=Facts.stating(Source.SETTING, own), kind="serving") for own in settings]
    assert [one.labels for one in disambiguate_labels(results)] == labels


@pytest.mark.parametrize(("second", "labelled"), [("a", [False] * 4), ("b", [True, True, True, False])])
def test_a_fact_that_differs_between_repeats_labels_the_whole_model(second, labelled):
    name = sorted(SHAPING_FACTS)[0]
    runs = [({"model": "m"}, "a"), ({"model": "m"}, second), ({"model": "m", "tag": "t"}, "a"), ({"model": "n"}, "a")]
    found = with_facts_as_labels([run(1, labels, facts={name: value}) for labels, value in runs], [])
    assert [name in one.labels for one in found] == labelled


@pytest.mark.parametrize(
    ("path", "mark", "count"), [("run2.log.gz", "2", 1), ("run1.log", "1", 0), ("run2.err", "2", 0)]
)
def test_a_file_without_steps_that_is_named_as_a_repeat(path, mark, count):
    assert len(broken_repeats([marked(path, mark)], [marked("run1.log", "1")])) == count


def test_results_that_differ_already_get_no_label_of_their_settings():
    results = [candidate(labels={"model": name}, facts=Facts.stating(Source.SETTING, {"x": name})) for name in "ab"]
    assert [one.labels for one in disambiguate_labels(results)] == [{"model": "a"}, {"model": "b"}]


def test_a_column_named_like_a_label_of_the_path_is_added_to_it():
    write("logs/old/bert.csv", "variant,tok/s\nfast,10.5\nslow,5.5\n")
    write("logs/new/gpt.csv", "variant,tok/s\nfast,20.5\nslow,7.5\n")
    found = {run.labels["variant"]: run.figure("sustained") for run in benchlog.parse().runs}
    assert found == {"old/fast": 10.5, "old/slow": 5.5, "new/fast": 20.5, "new/slow": 7.5}
