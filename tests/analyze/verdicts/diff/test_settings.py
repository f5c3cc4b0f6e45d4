import pytest

from benchlog.analyze.verdicts.diff.settings import setting_changes
from benchlog.model.evidence import Dump

SHARED = {f"same_{number}": "1" for number in range(30)}


def table(**values):
    return Dump("the table", "table", SHARED | values)


def changes(a, b, in_full=False):
    """Of one run on each side."""
    return setting_changes([a], [b], in_full=in_full)


def listed(a, b, **options):
    return [(one.name, one.a, one.b) for one in changes(a, b, **options).listed]


def numbered(count, value="1"):
    return {f"key_{number}": value for number in range(count)}


def test_the_likeliest_first_and_noise_counted():
    a, b = (
        table(lr="1", seed="1", colour="red", amp="True"),
        table(lr="2", seed="2", colour="blue", amp="False", new="None"),
    )
    found = changes([a], [b])
    assert [one.name for one in found.listed] == ["amp", "colour", "lr", "new"]
    assert (found.hidden, found.noise, found.compared) == (1, 1, 34)
    assert [name for name, *_ in listed([a], [b], in_full=True)] == ["amp", "colour", "lr", "new", "seed"]


@pytest.mark.parametrize(("count", "hidden"), [(10, 0), (11, 1)])
def test_at_most_ten(count, hidden):
    found = changes([table(**numbered(count))], [table(**numbered(count, "2"))])
    assert (len(found.listed), found.hidden, found.noise) == (10, hidden, 0)


def test_a_key_that_only_one_side_has_counts():
    assert listed([table()], [table(compile="true")]) == [("compile", None, "true")]


def test_a_section_that_was_none_shows_as_its_keys():
    assert listed([table(offload="None")], [table(**{"offload.device": "cpu"})]) == [("offload.device", None, "cpu")]


def test_a_section_that_only_one_side_has_leaves_room_for_other_changes():
    section = {f"offload.{name}": "1" for name in numbered(9)}
    names = [name for name, *_ in listed([table(lr="1")], [table(**section, lr="2")])]
    assert names.index("lr") == 3


@pytest.mark.parametrize(("count", "lines"), [(3, 3), (4, 1)])
def test_a_whole_dump_that_only_one_side_has_is_one_line(count, lines):
    assert len(listed([table()], [table(), Dump("the environment", "environment", numbered(count))])) == lines


def test_that_line_names_the_likeliest_and_all_lists_them_all():
    b = [table(), Dump("the environment", "environment", numbered(5) | {"NCCL_ALGO": "Tree"})]
    assert listed([table()], b) == [("the environment", None, "6 settings, such as NCCL_ALGO=Tree")]
    assert len(listed([table()], b, in_full=True)) == changes([table()], b).hidden == 6


@pytest.mark.parametrize(("count", "first"), [(9, "key_0"), (10, "the end of the table")])
def test_a_dump_that_is_cut_off_on_one_side(count, first):
    assert listed([table(**numbered(count))], [table()])[0][0] == first


def test_one_change_in_several_dumps_is_listed_once():
    def side(size):
        prose = Dump("", "prose", {"tensor-model-parallel size": size})
        command = Dump("", "command", {"tensor-model-parallel-size": size})
        return [prose, command, table(tensor_model_parallel_size=size, pipeline_model_parallel_size=size)]

    assert [name for name, *_ in listed(side("1"), side("2"))] == [
        "tensor-model-parallel-size",
        "pipeline_model_parallel_size",
    ]


def test_a_flag_that_one_command_lacks_has_the_value_of_the_table():
    a = [Dump("", "command", {"lr": "1"}), table(use_flash="False")]
    b = [Dump("", "command", {"lr": "1", "use-flash": "true"}), table(use_flash="True")]
    assert listed(a, b) == [("use-flash", "False", "true")]


def test_prose_counts_where_both_sides_have_it_and_beside_a_full_dump_only_if_it_is_likely():
    a = Dump("", "prose", {"colour": "red", "NCCL version": "2.1", "only here": "1", "Load time": "3"})
    b = Dump("", "prose", {"colour": "blue", "NCCL version": "2.2", "Load time": "4"})
    assert [name for name, *_ in listed([a], [b])] == ["NCCL version", "colour"]
    assert [name for name, *_ in listed([a, table()], [b, table()])] == ["NCCL version"]


def test_what_differs_between_a_sides_own_repeats_is_noise():
    a = [[table(shuffle="1", amp="True")], [table(shuffle="2", amp="True")], []]
    found = setting_changes(a, [[table(shuffle="3", amp="False")]], in_full=False)
    assert ([one.name for one in found.listed], found.noise) == (["amp"], 1)


@pytest.mark.parametrize("name", ["hf_token", "api_keys.openai", "env.API_KEY", "HF_TOKEN_READ"])
def test_keys_are_compared_and_then_masked(name):
    assert listed([table(**{name: "hunter2"})], [table(**{name: "hunter3"})]) == [(name, "***", "***")]
    assert listed([table(**{name: "hunter2"})], [table(**{name: "hunter2"})]) == []


@pytest.mark.parametrize(("name", "is_listed"), [("global batch", True), ("colour", False)])
def test_beside_full_dumps_a_lone_line_counts_only_if_it_may_matter(name, is_listed):
    a, b = ([table(), Dump("the other lines", "prose", {name: value})] for value in ("8", "16"))
    assert listed(a, b) == [(name, "8", "16")] * is_listed


def test_the_full_list_hides_nothing():
    found = changes([table(seed="1", **numbered(12))], [table(seed="2", **numbered(12, "2"))], in_full=True)
    assert (len(found.listed), found.hidden, found.noise, found.compared) == (13, 0, 0, 43)


@pytest.mark.parametrize(
    ("flag", "key", "count"),
    [("batch", "batch_size", 1), ("batch-size", "batch", 1), ("batch", "workers", 2), ("use", "workers", 2)],
)
def test_an_equal_change_is_an_echo_only_if_one_name_holds_the_other(flag, key, count):
    a, b = ([Dump("", "command", {flag: value}), table(**{key: value})] for value in "48")
    assert len(listed(a, b)) == count


@pytest.mark.parametrize(("more", "title"), [(0, "the end of the list"), (1, "the list")])
def test_a_dump_is_lone_where_over_four_fifths_of_it_are(more, title):
    shared = {f"both_{number}": "1" for number in range(4)}
    a, b = ([Dump("the list", "table", shared | numbered(count))] for count in (16 + more, 0))
    assert listed(a, b) == [(title, f"{16 + more} settings, such as key_0=1", None)]


@pytest.mark.parametrize(("others", "count"), [(19, 1), (20, 0)])
def test_dumps_are_full_from_twenty_settings_on(others, count):
    a, b = ([Dump("", "table", numbered(others)), Dump("", "prose", {"flavour": value})] for value in "xy")
    assert len(listed(a, b)) == count


def test_names_of_the_same_words_are_echoes():
    a, b = ([Dump("", "command", {"size-batch": value}), table(batch_size=value)] for value in "48")
    assert len(listed(a, b)) == 1


@pytest.mark.parametrize(("name", "count"), [("micro batch", 1), ("workers", 2)])
def test_a_line_of_prose_echoes_a_change_that_shares_a_word(name, count):
    a, b = ([table(batch_size=value), Dump("", "prose", {name: value})] for value in "48")
    assert len(listed(a, b)) == count


def test_a_section_that_became_none_shows_as_its_keys():
    assert listed([table(**{"offload.device": "cpu"})], [table(offload="None")]) == [("offload.device", "cpu", None)]


@pytest.mark.parametrize(
    ("name", "a", "b", "is_shown"),
    [
        ("data_dir", "/ssd/c4", "/nfs/c4", True),
        ("container", "/images/pt-20260101.sqsh", "/images/pt-20260201.sqsh", True),
        ("output_dir", "/out/a", "/out/b", False),
        ("dist_url", "tcp://node1:1234", "tcp://node2:4321", False),
        ("run_name", "gpt-20260101", "gpt-20260201", False),
    ],
)
def test_an_input_is_shown_where_nothing_else_differs(name, a, b, is_shown):
    sides = [table(**{name: a})], [table(**{name: b})]
    assert (listed(*sides), changes(*sides).names_of_noise) == (([(name, a, b)], ()) if is_shown else ([], (name,)))
    assert listed([table(amp="1", **{name: a})], [table(amp="2", **{name: b})]) == [("amp", "1", "2")]


def test_a_folder_that_differs_between_repeats_stays_hidden():
    a, b = ([[table(data_dir=f"/tmp/job{job}/c4")] for job in jobs] for jobs in ((1, 2), (3, 4)))
    assert setting_changes(a, b, in_full=False).listed == []
