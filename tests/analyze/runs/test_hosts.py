import pytest
from helpers import CRASH, cli, megatron, write
from simulator.collectives import failure_on, nccl_test, without_ranks

import benchlog


def run_beside_two_tests(name, text):
    for pair in (("cn1", "cn2"), ("cn2", "cn3")):
        write(f"logs/ib_{pair[0]}_{pair[1]}.log", nccl_test(hosts=pair))
    write(f"logs/{name}", text)
    results = benchlog.parse("logs")
    run = next((run for run in results.runs if run.path == f"logs/{name}"), None)
    assert bool(run) != bool(results.skipped)
    return run


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("", "empty"),
        ("ssh: connect to host cn14 port 22: No route to host\n", "empty"),
        ("srun: error: cn14: task 2: Exited with exit code 1\n", "failed"),
        (failure_on("cn14", "CUDA failure"), "failed"),
        ("# nThread 1 nGpus 1\n# Using devices\n" + failure_on("cn14", "CUDA failure"), "failed"),
    ],
)
def test_a_test_that_lists_no_hosts_has_those_of_its_name(text, status):
    run = run_beside_two_tests("ib_cn1_cn14.log", text)
    assert (run.status, run.labels["hosts"], run.labels["model"], run.labels["topology"]) == (
        status,
        "cn1,cn14",
        "ib",
        "2n2g",
    )


@pytest.mark.parametrize("name", ["ping_cn1_cn4.log", "ib_cn1.log", "ib_cn1_login.log", "ib_cn1_cn4.txt"])
def test_a_file_that_is_named_otherwise_stays_skipped(name):
    assert run_beside_two_tests(name, "") is None


def test_names_without_hosts_tell_of_none():
    write("logs/test_108261.log", nccl_test())
    write("logs/other_108262.log", "")
    assert len(benchlog.parse("logs").runs) == 1


def test_hosts_are_a_label_only_where_one_test_at_one_size_ran_on_several():
    write("logs/ib_1.log", nccl_test(hosts=("cn1",)))
    write("logs/ib_2.log", nccl_test(hosts=("cn2", "cn1")))
    assert [(run.facts["hosts"], run.labels.get("hosts")) for run in benchlog.parse("logs").runs] == [
        ("cn1", None),
        ("cn1,cn2", None),
    ]
    write("logs/ib_3.log", nccl_test(hosts=("cn10", "cn2")))
    assert [run.labels.get("hosts") for run in benchlog.parse("logs").runs] == [None, "cn1,cn2", "cn2,cn10"]


def test_saved_results_of_different_hosts_are_no_repeats():
    for peak, host in enumerate(("cn1", "cn2"), 50):
        cli("parse", write(f"ib_{host}.log", nccl_test(peak, hosts=(host,))), "-o", f"{host}.json")
    assert [config.labels["hosts"] for config in benchlog.parse(["cn1.json", "cn2.json"]).configs] == ["cn1", "cn2"]


def test_a_test_that_did_not_start_may_have_its_own_job_id():
    write("logs/ib_cn1_108261.log", nccl_test(hosts=("cn1",)))
    write("logs/ib_cn2_108274.log", "")
    assert [(run.facts["hosts"], run.status) for run in benchlog.parse("logs").runs if not run.kind] == [
        ("cn2", "empty")
    ]


def test_training_that_crashed_is_no_test_of_the_hosts_in_its_name():
    run = run_beside_two_tests("ib_cn1_cn14.log", megatron(steps=9, planned=40) + CRASH)
    assert (run.status, run.facts.get("hosts")) == ("failed", None)


def test_a_test_with_figures_does_not_take_its_hosts_from_its_name():
    run = run_beside_two_tests("ib_cn1_cn14.log", without_ranks(nccl_test()))
    assert (run.status, run.facts.get("hosts")) == ("ok", None)


def test_a_test_that_printed_nothing_has_the_host_that_srun_names_first():
    text = "srun: error: cn14: task 2: Exited with exit code 1\nsrun: error: cn1: task 0: Exited with exit code 1\n"
    assert run_beside_two_tests("pair_7.log", text).facts["hosts"] == "cn14"
