import pytest
from builders import config, side

from benchlog import BenchlogError
from benchlog.analyze.verdicts.diff.choosing import only_config, where_for

CONFIGS = [config(1, model=model, gpus=gpus) for model in ("bert", "gpt") for gpus in (1, 8)]


def test_the_fewest_labels_choose_a_config_and_the_topology_comes_first():
    assert where_for([(CONFIGS[3], CONFIGS)]) == {"topology": "8g", "model": "gpt"}
    assert where_for([(CONFIGS[1], CONFIGS[:2])]) == {"topology": "8g"}
    assert where_for([(CONFIGS[0], CONFIGS[:1])]) == {}


def test_no_labels_choose_a_config_that_another_has_them_all():
    plain, flash = config(1, model="gpt"), config(1, model="gpt", variant="flash")
    assert where_for([(plain, [plain, flash])]) is None
    assert where_for([(flash, [plain, flash])]) == {"variant": "flash"}


def test_the_labels_must_choose_on_both_sides():
    assert where_for([(CONFIGS[3], CONFIGS[2:]), (CONFIGS[2], CONFIGS[2:])]) is None


def test_a_file_without_steps_or_a_crash_is_no_candidate():
    empty = config(None, fields={"status": "empty"}, model="notes")
    assert only_config(side(empty, CONFIGS[0]), side()) is CONFIGS[0]
    with pytest.raises(BenchlogError, match="holds no run with steps or a crash"):
        only_config(side(empty), side())


def test_the_way_out_of_several_configs_suits_the_other_side_too():
    with pytest.raises(BenchlogError, match=r"4 configs: .* Choose one with --where topology=8g --where model=gpt,"):
        only_config(side(*CONFIGS), side(CONFIGS[3]))


def test_the_phase_chooses_where_the_labels_are_equal():
    trains, evaluates = config(1, model="gpt"), config(1, model="gpt", fields={"phase": "eval"})
    assert where_for([(evaluates, [trains, evaluates])]) == {"phase": "eval"}


def test_configs_of_equal_labels_are_named_by_their_paths():
    own = side(*(config(1, fields={"path": f"{name}.log"}) for name in "abcde"))
    with pytest.raises(BenchlogError, match=r"holds 5 configs: a\.log, b\.log, c\.log, d\.log and 1 more\."):
        only_config(own, own)
