import re

import pytest
from builders import config
from helpers import document, named, note_of

from benchlog.analyze.configs.speedup import with_speedups
from benchlog.settings import Settings

IN_STEPS = {"unit": "steps/s"}


def first_note(*configs, **options):
    return note_of(with_speedups(configs, Settings(**options), in_full=True)[0], "no-baseline")


@pytest.mark.parametrize(
    ("configs", "baseline", "why"),
    [
        ([config(1)], None, "Its GPU count is unknown; give it with {gpus} in --layout"),
        ([config(1, fields=IN_STEPS, gpus=1), config(1, fields=IN_STEPS, gpus=2)], None, "Steps per second cannot"),
        ([config(1, gpus=1), config(None, gpus=2)], None, "No config with figures has another topology."),
        ([config(1, gpus=1), config(1, gpus=1, model="b")], None, "No config with figures has another topology."),
        ([config(1, gpus=1), config(1, fields={"phase": "eval"}, gpus=2)], None, "No config with figures has"),
        ([config(1, fields=IN_STEPS, tag="a")], "tag=a", "No config with figures has another tag."),
        ([config(1, gpus=1), config(2, fields={"unit": "tokens/s"}, gpus=2)], None, "differs in unit."),
        ([config(1, gpus=1), config(2, nodes=2)], None, "differs in whether the GPUs are known."),
        ([config(1, gpus=1, global_batch=4), config(2, gpus=2, global_batch=6)], None, "add --ignore global_batch."),
        ([config(1, gpus=2, tag="a"), config(2, gpus=1, tag="b")], "1n1g", "add --ignore tag."),
        ([config(1, gpus=1, tag="a"), config(2, gpus=2, tag="b")], "1n1g", "add --ignore tag."),
        ([config(1, gpus=1, device="A100"), config(2, gpus=2)], None, "add --ignore device."),
        ([config(1, gpus=2), config(2, gpus=4), config(None, gpus=1)], "1n1g", "No config with figures has"),
        (
            [
                config(1, gpus=1, model="a", x=1, y=1),
                config(2, gpus=2, model="b", x=1, y=1),
                config(2, gpus=2, model="a"),
            ],
            None,
            "differs in x and y; if it is the same experiment, add --ignore x,y.",
        ),
    ],
)
def test_why_there_is_no_baseline(configs, baseline, why):
    assert why in first_note(*configs, baseline=baseline).seen


@pytest.mark.parametrize("label", ["device", "framework", "precision", "model"])
def test_no_hint_joins_different_things(label):
    lone = config(1, gpus=1, **{label: "a"})
    assert first_note(lone, config(2, gpus=2, **{label: "b"})).message == f"The nearest series differs in {label}."
    unnamed = config(1, gpus=1)
    assert "--" not in first_note(unnamed, config(2, gpus=2, **{label: "a"}), config(4, gpus=4, **{label: "b"})).message


def test_no_hint_pools_configs():
    configs = config(1, gpus=1, tag="a"), config(2, gpus=2, tag="b"), config(2, gpus=2, tag="c")
    assert first_note(*configs).message == "The nearest series differs in tag."


@pytest.mark.parametrize("flags", [[], ["--ignore", "precision"], ["--by", "model,variant"]])
def test_a_hint_gives_the_speedup(flags):
    named("one/net_fp16_1gpu.log", "two/net_bf16_2gpu.log" if flags else "two/net_fp16_2gpu.log")
    (note,) = document("speedup", *flags)["configs"][0]["notes"]
    hint = re.search(r"add (.*)\.$", note["message"])[1].split()
    assert [config["speedup"] for config in document("speedup", *hint)["configs"]] == [1, 1]


@pytest.mark.parametrize(
    ("others", "baseline", "level"),
    [
        ([], None, "info"),
        ([config(2, gpus=2, model="b")], None, "info"),
        ([], "1n1g", "warning"),
        ([config(None, gpus=2, model="a")], None, "warning"),
        ([config(2, model="a", global_batch=4)], None, "warning"),
        ([config(2, gpus=2, model="a", global_batch=6)], None, "warning"),
    ],
)
def test_a_config_that_was_tried_at_one_size_only_is_no_warning(others, baseline, level):
    assert first_note(config(1, gpus=1, model="a", global_batch=4), *others, baseline=baseline).level == level


@pytest.mark.parametrize(("by", "hint"), [(("model", "tag"), "--by model"), (("tag",), "--by topology")])
def test_a_hint_keeps_the_rest_of_by(by, hint):
    configs = config(1, gpus=1, model="m", tag="a"), config(2, gpus=2, model="m", tag="b")
    assert first_note(*configs, by=by).seen.endswith(f"add {hint}.")


def test_the_nearest_series_may_stand_before_the_config():
    configs = config(1, gpus=1, model="m", tag="a"), config(2, gpus=2, model="m", tag="b")
    second = with_speedups(configs, Settings(), in_full=True)[1]
    assert "differs in tag" in note_of(second, "no-baseline").seen


@pytest.mark.parametrize(("baseline", "name"), [("1n1g", "topology"), ("precision=fp32", "precision")])
def test_a_hint_names_the_label_that_no_other_config_varies(baseline, name):
    configs = config(2, gpus=2, precision="fp16"), config(1, gpus=1, precision="fp32", fields={"phase": "eval"})
    assert first_note(*configs, baseline=baseline).seen.endswith(f"No config with figures has another {name}.")


def test_steps_a_second_of_another_config_are_not_this_ones_obstacle():
    configs = config(2, gpus=2, model="m"), config(1, gpus=1, model="m", fields=IN_STEPS)
    assert "The nearest series differs in unit" in first_note(*configs).seen
