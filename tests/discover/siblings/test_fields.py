import pytest

from benchlog.discover.siblings.fields import fields_of, scheme_of


def counts(name):
    return [(count.label, count.key, count.value, count.is_explicit) for count in fields_of(name).counts]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("net_8gpus", [("gpus", "#gpu", 8, True)]),
        ("net_gpu8", [("gpus", "gpu#", 8, True)]),
        ("net_2nodes_4gpus_per_node", [("nodes", "#node", 2, True), ("gpus", "#gpn", 4, True)]),
        ("net_tp2_ep4", [("tp", "tp#", 2, True), ("sharded", "ep#", 4, True)]),
        ("net_8xH100", [("gpus", "#x", 8, True)]),
        ("net_H100x8", [("gpus", "x#", 8, True)]),
        ("net_8ranks", [("gpus", "#ranks", 8, False)]),
        ("net_N2_n8", [("nodes", "N#", 2, False), ("nodes", "n#", 8, False)]),
        ("net_n2g4", [("nodes", "n#", 2, False), ("gpus", "g#", 4, False)]),
        ("net_2x8", [("nodes", "#x#", 2, False), ("gpus", "#x#", 8, False)]),
        ("net_1_card", [("gpus", "#gpu", 1, False)]),
        ("net_4xA5500", [("gpus", "#x", 4, False)]),
        ("net_fsdp4", [("sharded", "fsdp#", 4, False)]),
        ("net_lr0.5", []),
    ],
)
def test_the_counts_of_a_name(name, expected):
    assert counts(name) == expected


@pytest.mark.parametrize(("name", "rival"), [("net_50_gpus_4", 4), ("net_50gpus_4", None), ("net_gpus_4_8", None)])
def test_a_key_between_two_numbers_may_belong_to_either(name, rival):
    (count,) = fields_of(name).counts
    assert (count.rival and count.rival.value) == rival


def test_other_numbers_keep_their_key():
    numbers = [(number.key, number.digits, number.is_glued) for number in fields_of("Step_100_b64_7").numbers]
    assert numbers == [("step", "100", False), ("b", "64", True), ("", "7", False)]


def test_a_scheme_is_the_clear_counts_where_there_are_any():
    assert [scheme_of(name) for name in ("a_gpu8_w4", "a_w4", "a_tp2")] == [{"gpu#"}, {"w#"}, set()]
