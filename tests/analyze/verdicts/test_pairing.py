import json
from pathlib import Path

import pytest
from builders import config, pooled, run, side
from helpers import cli, document, repeats, seg, write

import benchlog
from benchlog.analyze.verdicts.pairing import pairs, root_depths
from benchlog.model.notes import note
from benchlog.model.skipping import REPEATS_OTHERS, Skipped, SkipReason


def test_saved_results_pair_by_path_after_their_labels_change():
    cli("parse", repeats("logs"), "-o", "old.json")
    saved = json.loads(Path("old.json").read_text())
    for one in saved["runs"]:
        one["labels"]["model"], one["repeat"] = f"gpt_run{one['repeat']}", None
    write("old.json", json.dumps(saved))
    (row,) = document("compare", "old.json", repeats("elsewhere", times=(1100, 1102, 1098)), status=1)["comparisons"]
    assert (row["old_runs"], row["verdict"]) == (3, "regressed")


def at(path, rate=1, fields=None, **labels):
    return pooled(run(rate, labels, path=path, **fields or {}))


def paired(old, new, **options):
    """The rates of the old and the new runs in each pair."""
    found = pairs(side(*old, **options), side(*new))
    return [tuple(one and [member.figure("mean") for member in one.members] for one in pair) for pair in found]


PAIRED = [([1], [2])]
APART = [(None, [2]), ([1], None)]
TOKENS = {"unit": "tokens/s"}


def test_labels_pair_before_paths():
    old, new = [at("a", 1, model="x"), at("b", 3, model="y")], [at("b", 2, model="x"), at("a", 4, model="y")]
    assert paired(old, new) == [([1], [2]), ([3], [4])]


@pytest.mark.parametrize(
    ("fields", "is_one_log", "result"), [({}, True, PAIRED), ({}, False, APART), (TOKENS, True, APART)]
)
def test_single_logs_pair_whatever_their_names(fields, is_one_log, result):
    assert paired([at("a", model="x")], [at("b", 2, fields, model="y")], is_one_log=is_one_log) == result


def test_a_single_log_is_not_one_of_several():
    assert paired([at("a", model="x")], [config(2, 2, fields={"path": "b"}, model="y")], is_one_log=True)[0][0] is None


@pytest.mark.parametrize(("fields", "result"), [({}, PAIRED), (TOKENS, APART)])
def test_paths_pair_where_labels_changed(fields, result):
    assert paired([at("old/a", model="x")], [at("a", 2, fields, model="y")], root="old") == result


def test_a_lost_repeat_follows_the_others():
    old = pooled(run(1, {"model": "x"}, path="a"), run(3, {"model": "x"}, path="lost"))
    assert paired([old], [at("a", 2, model="y")]) == [([1, 3], [2])]
    split = pooled(*old.members, run(5, {"model": "x"}, path="b"))
    assert paired([split], [at("a", 2, model="y"), at("b", 4, model="z")]) == [([1], [2]), ([5], [4])]


@pytest.mark.parametrize(
    ("name", "is_known", "pools"), [("model", True, True), ("tag", False, True), ("tag", True, False)]
)
def test_old_configs_pool_into_one_new_config(name, is_known, pools):
    labels = {name: "z"} if is_known else {}
    new = pooled(run(2, labels, path="a"), run(4, labels, path="b"))
    found = paired([at("a", 1, **{name: "x"}), at("b", 3, **{name: "y"})], [new])
    assert found == ([([1, 3], [2, 4])] if pools else [([1], [2, 4]), ([3], None)])


@pytest.mark.parametrize(("gpus", "pair_count"), [(8, 2), (4, 3)])
def test_a_run_that_died_before_its_header_pairs(gpus, pair_count):
    dead = [at("a", None, model="x", gpus=gpus), at("c", model="x", tag="t", gpus=1, global_batch=4)]
    alive = [at("b", 2, model="x", gpus=8, global_batch=64), dead[1]]
    assert len(paired(dead, alive)) == len(paired(alive, dead)) == pair_count


def test_a_label_that_one_side_lacks_does_not_part_them():
    assert paired([at("a", model="x", gpus=1)], [at("b", 2, model="x", gpus=1, tag="t")]) == PAIRED
    assert paired([at("a", model="x", gpus=1)], [at("b", 2, model="x", gpus=2, tag="t")]) == APART


def test_a_choice_of_two_pairs_neither():
    one, two = [at("a", model="x")], [at("b", model="x", tag="t"), at("c", model="x", tag="u")]
    assert len(paired(one, two)) == len(paired(two, one)) == 3


@pytest.mark.parametrize(
    ("old", "root", "depth"),
    [("x/y/run/a", None, 2), ("run/a", None, 0), ("x\\run\\a", None, 1), ("x/y/run/a", "x", 1)],
)
def test_an_unknown_root_is_where_the_paths_meet(old, root, depth):
    assert root_depths(side(at(old), root=root), side(at("new/run/a"), root="new")) == (depth, 1)
    assert root_depths(side(at(old), root=None), side(at("a"))).old == old.replace("\\", "/").count("/")


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        (lambda slowness: "".join(seg([10 / slowness] * 20)), ("samples/s", "device")),
        (lambda slowness: f"Step Time : {slowness}s\n" * 20, ("steps/s", "global")),
    ],
    ids=["per device", "in steps"],
)
def test_saved_results_pair_after_their_names_give_a_count(log, kind):
    for folder, slowness in (("logs", 1), ("later", 1.25)):
        write(f"{folder}/net.N1.G2.B4.out", log(1))
        write(f"{folder}/net.N2.G2.B4.out", log(slowness))
    cli("parse", "logs", "--layout", "{model}.out", "-o", "old.json")
    saved = json.loads(Path("old.json").read_text())
    assert {(one["unit"], one["scope"]) for one in saved["runs"]} == {kind}
    del saved["settings"]["layout"]
    write("old.json", json.dumps(saved))
    rows = document("compare", "old.json", "later", status=1)["comparisons"]
    assert [(row["verdict"], row["change"]) for row in rows] == [
        ("unchanged", pytest.approx(0)),
        ("regressed", pytest.approx(-0.2)),
    ]


@pytest.mark.parametrize("rate", [400, 100])
def test_an_rate_is_multiplied_unless_it_proves_to_be_the_jobs(rate):
    old, new = run(100, {"model": "net_g4"}, 50, scope="device"), run(rate, {"model": "net", "gpus": 4}, 50)
    ((before, _),) = pairs(side(pooled(old)), side(pooled(new)))
    assert (before.throughput["median"], before.scope) == (rate, "global")


@pytest.mark.parametrize(("measured_by", "converted"), [("clock", [1600]), ("rate", [])])
def test_samples_become_tokens_only_where_both_sides_just_time_their_steps(measured_by, converted):
    old = run(400, {"gpus": 4}, 250, measured_by=measured_by)
    new = run(800, {"gpus": 4}, 500, unit="tokens/s", measured_by="clock")
    found = pairs(side(pooled(old)), side(pooled(new)))
    assert [before.throughput["median"] for before, after in found if before and after] == converted


@pytest.mark.parametrize(
    ("rate", "step_ms", "unit", "converted"),
    [
        pytest.param(0.02, 50_000, "steps/s", 0.02, id="saved as steps"),
        pytest.param(5.12, 50_000, "samples/s", 0.02, id="saved as samples"),
        pytest.param(0.08, 12_500, "steps/s", 0.08, id="under four times as fast"),
        pytest.param(0.1, 10_000, "steps/s", None, id="four times as fast"),
    ],
)
def test_saved_rows_that_took_epochs_for_steps_still_pair(rate, step_ms, unit, converted):
    old, new = run(rate, {"gpus": 4}, step_ms, unit=unit), run(0.025, {"gpus": 4}, 40_000, unit="epochs/s")
    paired = [
        before.throughput["median"] for before, after in pairs(side(pooled(old)), side(pooled(new))) if before and after
    ]
    assert paired == ([pytest.approx(converted)] if converted else [])


def test_inferred_steps_pair_with_the_rate_that_their_log_now_gives():
    old = run(2.5, {"gpus": 4}, 400, unit="steps/s", notes=(note("inferred", ""),))
    ((before, _),) = pairs(side(pooled(old)), side(pooled(run(400, {"gpus": 4}, 500))))
    assert before.throughput["median"] == 500


def verdicts_of_files(old, new):
    for folder, rows in (("old", old), ("new", new)):
        write(
            f"{folder}/a.jsonl", "".join(json.dumps({"output_throughput": rate} | more) + "\n" for rate, more in rows)
        )
    rows = benchlog.compare(benchlog.parse("old"), benchlog.parse("new")).comparisons
    return {(row.old, row.new, row.verdict) for row in rows}


def test_results_pair_by_their_batch_and_not_by_their_place():
    old, new = ([(100 * size, {"batch_size": size}) for size in sizes] for sizes in ((1, 2), (2, 4)))
    assert verdicts_of_files(old, new) == {(100, None, "missing"), (200, 200, "unchanged"), (None, 400, "added")}
    assert verdicts_of_files(old[:1], new[1:]) == {(100, None, "missing"), (None, 400, "added")}


@pytest.mark.parametrize(
    ("old", "new", "rows"),
    [
        ((100, 900), (900, 100), {(100, 100, "unchanged"), (900, 900, "unchanged")}),
        ((100, 900), (700, 100), {(100, 100, "unchanged"), (900, 700, "regressed")}),
        ((100,), (100, 900), {(100, None, "missing"), (None, 100, "added"), (None, 900, "added")}),
        ((100, 900), (900,), {(100, None, "missing"), (900, None, "missing"), (None, 900, "added")}),
    ],
)
def test_results_that_nothing_tells_apart_pair_by_their_figures(old, new, rows):
    assert verdicts_of_files([(rate, {}) for rate in old], [(rate, {}) for rate in new]) == rows


@pytest.mark.parametrize(("reason", "count"), [(REPEATS_OTHERS, 1), ("empty", 2)])
def test_a_saved_copy_from_a_summary_file_is_not_missing(reason, count):
    original, copy = (pooled(run(1, {"model": name}, path=f"{name}.json")) for name in ("a", "summary"))
    assert (
        len(pairs(side(original, copy), side(original, skipped=[Skipped("summary.json", SkipReason(reason))]))) == count
    )


@pytest.mark.parametrize(("old", "new", "are_paired"), [("8", "8", True), ("8", "16", False), ("~8", "~16", True)])
def test_one_path_pairs_results_unless_they_state_another_load(old, new, are_paired):
    def side_with(model, length):
        fields = {"kind": "serving", "measured_labels": ("input_len",) if "~" in str(length) else ()}
        return side(config(1, fields=fields, model=model, input_len=length))

    assert (len(pairs(side_with("a", old), side_with("b", new))) == 1) == are_paired


@pytest.mark.parametrize(
    ("old_fields", "old_labels", "new_fields"),
    [({"phase": "eval"}, {}, {}), ({}, {"gpus": 4}, {}), ({"unit": "tokens/s"}, {}, {})],
    ids=["another phase", "the count was known", "another unit"],
)
def test_one_devices_rate_is_multiplied_only_for_want_of_a_count(old_fields, old_labels, new_fields):
    old = run(100, {"model": "net"} | old_labels, 50, scope="device", **old_fields)
    new = run(400, {"model": "net", "gpus": 4}, 50, **new_fields)
    assert [before.throughput["median"] for before, _ in pairs(side(pooled(old)), side(pooled(new))) if before] == [100]


def test_a_worker_of_several_gpus_is_multiplied_by_the_workers():
    old = run(100, {"model": "net_g4"}, 50, scope="device")
    new = run(200, {"model": "net", "gpus": 4}, 50, facts={"gpus_per_worker": 2})
    ((before, _),) = pairs(side(pooled(old)), side(pooled(new)))
    assert before.throughput["median"] == 200


@pytest.mark.parametrize(("old_ms", "new_ms"), [(None, 50), (50, None)])
def test_steps_become_epochs_only_where_both_sides_have_times(old_ms, new_ms):
    old, new = run(2, {"model": "net"}, old_ms, unit="steps/s"), run(2, {"model": "net"}, new_ms, unit="epochs/s")
    assert [bool(before and after) for before, after in pairs(side(pooled(old)), side(pooled(new)))] == [False, False]
