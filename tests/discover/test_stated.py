from itertools import pairwise

import pytest
from helpers import codes, write
from simulator.collectives import nccl_test

import benchlog


def runs_named(template, hosts, **options):
    for pair in pairwise(hosts):
        write("logs/" + template.format(*pair), nccl_test(hosts=pair))
    return benchlog.parse("logs", **options).runs


@pytest.mark.parametrize(
    "hosts",
    [
        ("cn-01", "cn-02", "cn-03"),
        ("node1", "node10", "node100"),
        ("node2", "node4", "node8", "node16"),
        ("gpu12", "gpu13", "gpu14"),
        ("a100-2", "a100-4", "a100-8"),
        ("dgx-10234", "dgx-10871", "dgx-10999"),
        ("ip-10-0-1-7", "ip-10-0-1-23", "ip-10-0-2-23"),
    ],
)
@pytest.mark.parametrize("template", ["ib_{}_{}.log", "ib-{1}-{0}.log", "{}/{}/ib.log", "ib_allreduce_N2_G2_{}_{}.out"])
def test_hosts_and_all_else_that_the_log_states_leave_the_name(template, hosts):
    runs = runs_named(template, hosts)
    shared = {"model": "ib", "device": "H100", "collective": "all_reduce", "topology": "2n2g", "nodes": 2, "gpus": 4}
    assert [run.labels for run in runs] == [shared | {"hosts": ",".join(hosts[n : n + 2])} for n in range(len(runs))]
    assert [(run.repeat, run.notes) for run in runs] == [(None, ())] * (len(hosts) - 1)


def test_a_host_may_be_spelled_otherwise_but_must_stand_alone():
    write("logs/ib_CN_1.log", nccl_test(hosts=("cn-1",)))
    write("logs/ib_cn-12.log", nccl_test(hosts=("cn-1",)))
    write("logs/ib_xcn-1.log", nccl_test(hosts=("cn-1",)))
    assert [run.labels["model"] for run in benchlog.parse("logs").runs] == ["ib", "ib_cn-12", "ib_xcn-1"]


def test_a_count_that_the_log_does_not_state_stays():
    assert runs_named("ib_g7_{}_{}.log", ("a1", "a2"))[0].labels["model"] == "ib_g7"


def test_job_ids_beside_the_hosts_still_mark_repeats():
    for job in (108261, 108274):
        write(f"logs/ib_a1_{job}.log", nccl_test(hosts=("a1",)))
    (config,) = benchlog.parse("logs").configs
    assert (config.runs, codes(config.members[0], "info")) == (2, {"guessed"})


def test_a_layout_wins_over_the_collective_in_the_name():
    write("logs/allreduce.log", nccl_test(table="old"))
    (run,) = benchlog.parse("logs", layout="{collective}.log").runs
    assert (run.labels["collective"], run.notes) == ("allreduce", ())
