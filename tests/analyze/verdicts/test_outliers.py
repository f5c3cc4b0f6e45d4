"""The rules of `outliers`, on runs that are built and not read."""

import runpy
from itertools import combinations, pairwise

import builders
import pytest
from helpers import ROOT, codes
from pytest import approx
from scipy.stats import fisher_exact

from benchlog import BenchlogError
from benchlog.analyze.configs.pooling import configs_of
from benchlog.analyze.verdicts.outliers.failures import chance_of
from benchlog.analyze.verdicts.outliers.members import fleet_of, metric_of_runs
from benchlog.analyze.verdicts.outliers.noise import far_below
from benchlog.model.metrics import MFU, THROUGHPUT
from benchlog.model.notes import note
from benchlog.settings import Settings

HOSTS = [f"n{number}" for number in range(8)]
QUIET = [100.01, 100.02, 99.99, 99.98, 100.0, 100.03, 99.97]


def alone(rates, model="gpt", **fields):
    """A run on each host, in turn. None is a crash."""
    return [builders.run(rate, {"model": model, "host": f"n{n}"}, **fields) for n, rate in enumerate(rates)]


def together(hosts, rate=100.0, model="ib", facts=None, **fields):
    listed = ",".join(hosts)
    labels = {"model": model, "collective": "alltoall", "hosts": listed, "nodes": len(hosts), "gpus": 8 * len(hosts)}
    usual = {"path": f"{listed}.log", "kind": "collective", "facts": {"hosts": listed} | (facts or {})}
    return builders.run(rate, labels, **usual | fields)


def pairs(hosts_of_tests, slow=(), dead=()):
    def rate(index, hosts):
        return None if set(hosts) & set(dead) else (70 if set(hosts) & set(slow) else 100) + index % 7 / 100

    return [together(hosts, rate(index, hosts)) for index, hosts in enumerate(hosts_of_tests)]


def every_pair(slow_links, model="ib"):
    """`slow_links` has the rates of the pairs that are not at about 100."""
    numbered = enumerate(combinations(HOSTS, 2))
    return [together(hosts, slow_links.get(hosts, 100 + index % 7 / 100), model) for index, hosts in numbered]


def fleet(runs, across="host", metric="throughput", threshold=0.05, **settings):
    configs = configs_of(runs, Settings(**settings))
    named = metric_of_runs(metric, configs)
    return fleet_of(configs, across, named, builders.terms(named, 100 * threshold))


def blamed(runs, **options):
    return {member.name: member.verdict for member in fleet(runs, **options).members if member.verdict != "ok"}


@pytest.mark.parametrize(
    ("rate", "threshold", "is_slow"),
    [
        pytest.param(94.9, 0.05, True, id="5.1% slower"),
        pytest.param(95.1, 0.05, False, id="4.9% slower"),
        pytest.param(97.9, 0.02, True, id="2.1% slower at a threshold of 2%"),
    ],
)
def test_the_threshold(rate, threshold, is_slow):
    assert blamed(alone([rate, *QUIET]), threshold=threshold) == ({"n0": "slow"} if is_slow else {})


@pytest.mark.parametrize(
    ("rate", "is_slow"),
    [pytest.param(92.1, True, id="just below what its peers allow"), pytest.param(92.2, False, id="just within it")],
)
def test_the_prediction_interval_of_the_peers(rate, is_slow):
    """Seven peers with a deviation of 1.880: t(6, 0.03 ÷ 8) = 3.954, and 3.954 × 1.880 × √(8 ÷ 7) = 7.95 below 100.07."""
    member = fleet(alone([rate, 97, 99, 99.5, 100, 101, 101, 103])).members[0]
    assert (member.verdict, codes(member, "info")) == (("slow", set()) if is_slow else ("ok", {"within-noise"}))


def test_more_workloads_need_a_clearer_gap():
    runs = alone([92, 97, 99, 99.5, 100, 101, 101, 103])
    assert (blamed(runs), blamed(runs + alone([100, *QUIET], "bert"))) == ({"n0": "slow"}, {})


@pytest.mark.parametrize(
    ("rate", "is_slow"),
    [
        pytest.param(86.69, True, id="just beyond the spread of a large fleet"),
        pytest.param(86.71, False, id="just within it"),
    ],
)
def test_the_gap_must_also_be_three_deviations(rate, is_slow):
    """The median is 100 and the median deviation 2.99, so the limit is 3 × 1.4826 × 2.99 = 13.30 below."""
    assert bool(blamed(alone([rate, *[97.01, 103] * 12, 100, 100]))) == is_slow


def test_a_difference_in_the_last_digit_is_no_gap():
    assert blamed(alone([0.04, *[0.05] * 7])) == {}
    assert blamed(alone([0.02, *[0.05] * 7])) == {"n0": "slow"}


def test_several_slow_members_and_a_far_faster_one_hide_none():
    assert blamed(alone([80, 80.5, 90, 200, *QUIET])) == dict.fromkeys(HOSTS[:3], "slow")


def test_a_member_has_the_workload_that_makes_it_slow_though_another_is_lower():
    noisy = alone([80, 70, 130, 90, 110, 100, 120, 105], "ncf")
    runs = [*alone([90, *QUIET]), *alone([93, *QUIET], "bert"), *noisy]
    slow, lowest_ok, *_ = fleet(runs).members
    assert (slow.name, slow.worst, slow.value, slow.median) == ("n0", {"model": "gpt"}, 90, 99.995)
    assert (slow.relative, slow.unit, slow.runs, slow.failed) == (approx(90 / 99.995), "samples/s", 3, 0)
    assert (lowest_ok.name, lowest_ok.worst, lowest_ok.relative) == ("n1", {"model": "ncf"}, approx(70 / 102.5))


def test_a_member_stands_by_the_median_of_its_ok_runs():
    runs = [*alone([100, *QUIET]), *alone([100, *QUIET]), *alone([50]), *alone([50] * 1, status="short")]
    member = next(member for member in fleet(runs).members if member.name == "n0")
    assert (member.verdict, member.value, member.runs, member.failed) == ("ok", 100, 4, 1)


def test_a_metric_that_is_better_when_lower():
    times = enumerate([106, 80, *QUIET])
    runs = [builders.run(100, {"host": f"n{n}"}, step_ms=ms) for n, ms in times]
    slow, *others = fleet(runs, metric="latency_p99_ms").members
    assert (slow.name, slow.verdict, slow.relative, slow.unit) == ("n0", "slow", approx(1.06), "ms")
    assert ({member.verdict for member in others}, others[-1].name) == ({"ok"}, "n1")


def test_each_warning_of_a_run_goes_with_its_member():
    notes = (note("clock-mismatch", "Off."), note("drift", "Up."))
    assert codes(fleet([*alone([90], notes=notes), *alone([100, *QUIET])[1:]]).members[0]) == {
        "clock-mismatch",
        "drift",
    }


@pytest.mark.parametrize(
    "tests",
    [list(combinations(HOSTS, 2)), list(combinations(HOSTS[:4], 2)), list(pairwise([*HOSTS, "n0"]))],
    ids=["all pairs", "four hosts", "ring"],
)
def test_pairs_blame_the_slow_host_and_not_its_partners(tests):
    assert blamed(pairs(tests, slow=["n2"])) == {"n2": "slow"}
    assert fleet(pairs(tests, slow=["n2"])).notes == ()


def test_hosts_that_only_ran_together_share_the_blame():
    members = fleet(pairs(list(pairwise(HOSTS))[::2], slow=["n2"])).members
    assert [(one.name, one.verdict, codes(one)) for one in members[:3]] == [
        ("n2", "slow", {"inseparable"}),
        ("n3", "slow", {"inseparable"}),
        ("n0", "ok", set()),
    ]


@pytest.mark.parametrize(
    ("rate", "count"), [pytest.param(94, 1, id="a link 6% slower"), pytest.param(96, 0, id="a link 4% slower")]
)
def test_one_slow_pair_blames_no_host_and_is_named(rate, count):
    runs = [together(["n0", "n1"], rate), *pairs(list(combinations(HOSTS, 2))[1:])]
    assert blamed(runs) == {}
    assert [one.seen for one in fleet(runs).notes] == ["n0,n1 is at 94% of the median."] * count


def test_numbers_that_only_say_which_hosts_ran_keep_no_peers_apart():
    runs = [
        together(
            hosts, (70 if "n2" in hosts else 100) * channels + index / 100, f"ch{channels}_pair{index}_{hosts[0][1]}"
        )
        for index, hosts in enumerate(combinations(HOSTS, 2))
        for channels in (4, 8)
    ]
    assert [one.labels["model"] for one in fleet(runs).workloads] == ["ch4_pair*_*", "ch8_pair*_*"]
    assert blamed(runs) == {"n2": "slow"}


def test_a_test_with_smaller_messages_is_no_peer():
    runs = [together([host], rate, f"t{host}", {"max_bytes": 1024}) for host, rate in zip(HOSTS, QUIET, strict=False)]
    found = fleet([*runs, together(["n7"], 50, "tn7", {"max_bytes": 8})])
    assert (found.members[0].name, found.members[0].verdict, codes(found.members[0])) == (
        "n7",
        "inconclusive",
        {"no-peers"},
    )
    assert (found.workloads[0].labels["max_bytes"], [one.code for one in found.notes]) == ("1024", ["not-judged"])


def test_what_follows_from_the_label_keeps_no_peers_apart():
    rates = enumerate([80, *QUIET], 1)
    runs = [builders.run(rate, {"gpus": 8 * n, "nodes": n, "gpu_hour_price": str(n)}) for n, rate in rates]
    assert blamed(runs, across="nodes") == {"1": "slow"}


def test_a_fact_can_be_the_label_and_pooled_runs_keep_their_hosts():
    runs = [builders.run(rate, facts={"rack": n}) for n, rate in enumerate([80, *QUIET])]
    assert blamed(runs, across="rack") == {"0": "slow"}
    assert blamed(pairs(combinations(HOSTS, 2), slow=["n2"]), ignore=("hosts",)) == {"n2": "slow"}


def crashing(count, of=16):
    """n0 crashes in so many of the workloads."""
    return [run for model in range(of) for run in alone([None if model < count else 100, *QUIET], f"m{model}x")]


@pytest.mark.parametrize(
    ("crashes", "is_failing"),
    [pytest.param(2, False, id="two crashes may be bad luck"), pytest.param(3, True, id="three on one node are not")],
)
def test_clearly_more_failures(crashes, is_failing):
    """Two crashes fall on one member's 16 of 128 runs with a chance of 1.5%, and three with 0.16%. The limit is 5% ÷ 8."""
    assert blamed(crashing(crashes)) == ({"n0": "failing"} if is_failing else {})


def test_fishers_test():
    assert chance_of(3, 16, 7, 128) == approx(fisher_exact([[3, 13], [4, 108]], "greater").pvalue)


def test_a_workload_that_fails_everywhere_blames_none():
    assert blamed([*crashing(0, of=2), *alone([None] * 8, "big"), *alone([None] * 8, "huge")]) == {}


def test_a_member_that_never_ran_is_failing_if_a_peer_did():
    assert blamed(alone([None, *QUIET])) == {"n0": "failing"}
    assert blamed(alone([None, *QUIET[:3]])) == {"n0": "failing"} | dict.fromkeys(HOSTS[1:4], "inconclusive")
    assert blamed(alone([None] * 4 + QUIET[:4])) == dict.fromkeys(HOSTS[:4], "failing")


def test_a_dead_host_blames_no_partner_and_hides_no_flaky_one():
    hosts = [f"n{number}" for number in range(12)]
    flaky = [("n1", other) for other in hosts[2:6]]
    runs = [
        *pairs((one for one in combinations(hosts, 2) if one not in flaky), dead=["n0"]),
        *pairs(flaky, dead=["n1"]),
    ]
    assert [(one.name, one.verdict, one.failed) for one in fleet(runs).members[:2]] == [
        ("n0", "failing", 11),
        ("n1", "failing", 5),
    ]
    assert len(blamed(runs)) == 2


def test_the_tests_of_one_launch_fail_once_and_a_cut_one_has_failed():
    healthy = [one for hosts in list(combinations(HOSTS, 2))[1:] for one in [together(hosts)] * 5]
    found = fleet([*healthy, *[together(["n0", "n1"], status="short")] * 5])
    assert {(one.verdict, one.failed) for one in found.members} == {("ok", 5), ("ok", 0)}


def test_a_slow_member_is_not_also_failing():
    assert blamed([*crashing(8), *alone([80, *QUIET])]) == {"n0": "slow"}


@pytest.mark.parametrize(
    ("runs", "options", "words"),
    [
        (alone(QUIET[:3]), {}, "too few peers across host: a workload needs 4 members, and at most 3 share"),
        ([together(HOSTS)], {}, "these always ran together"),
        (pairs([HOSTS[:2], HOSTS[2:4]]), {}, "these always ran together"),
        (alone([None] * 4), {}, "no ok run has a throughput"),
        (alone(QUIET), {"across": "hots"}, "Did you mean 'host'"),
        (alone(QUIET), {"metric": "speedup"}, "no single run has a speedup"),
        ([builders.run(100, {"variant": host}) for host in HOSTS], {}, r"no run has a host.* Try --across variant\. "),
        ([builders.run(100, {"host": host, "rack": host}) for host in HOSTS], {}, "differ in rack; --ignore"),
    ],
)
def test_without_peers_it_names_the_way_out(runs, options, words):
    with pytest.raises(BenchlogError, match=words):
        fleet(runs, **options)


def test_four_members_are_enough():
    assert blamed(alone([80, *QUIET[:3]])) == {"n0": "slow"}


def test_the_error_rates_of_a_small_simulation():
    shares = runpy.run_path(str(ROOT / "benchmarks/outliers.py"))["shares"](8, fleets=100)
    assert (shares.healthy_failing <= 0.05, shares.found) == (True, 1)


def test_the_error_rates_among_slow_links():
    shares = runpy.run_path(str(ROOT / "benchmarks/outliers.py"))["shares_of_pairs"](10, fleets=30)
    assert (shares.found, shares.found_by_largest) == (1, 1)
    assert (shares.healthy_failing <= 0.15, shares.many_found >= 0.8) == (True, True)


def test_a_long_time_is_judged_as_a_speed():
    """As a time, 150 would lie 4.8 deviations from its peers. As a speed it lies 3.2, and the limit is 4.2."""
    runs = [
        builders.run(100, {"host": f"n{n}"}, step_ms=ms) for n, ms in enumerate([150, 85, 90, 98, 100, 102, 110, 115])
    ]
    assert blamed(runs, metric="latency_p99_ms") == {}


def test_failures_beside_a_slow_host_blame_no_partner():
    retries = [together(["n1", "n2"], None, path=f"retry{number}.log") for number in range(9)]
    assert blamed([*pairs(combinations(HOSTS, 2), slow=["n2"]), *retries]) == {"n2": "slow"}


def test_a_launch_has_failed_if_one_of_its_tests_has():
    broken = [together(hosts, None, "other") for hosts in combinations(HOSTS, 2) if "n2" in hosts]
    assert blamed([*pairs(combinations(HOSTS, 2)), *broken]) == {"n2": "failing"}


def test_the_member_that_fails_most_comes_first():
    runs = [run for n in range(16) for run in alone([None if n < 6 else 100, None, *QUIET], f"m{n}x")]
    assert list(blamed(runs)) == ["n1", "n0"]


def test_a_pair_within_the_noise_of_pairs_is_no_slow_link():
    runs = [together(hosts, 100 + 4 * (index % 5 - 2)) for index, hosts in enumerate(combinations(HOSTS, 2))]
    assert fleet(runs).notes == ()


def test_groups_that_never_mix_are_judged_from_three_on():
    assert blamed(pairs([HOSTS[:2], HOSTS[2:4], HOSTS[4:6]], slow=["n0"])).keys() == {"n0", "n1"}
    with pytest.raises(BenchlogError):
        fleet(pairs([HOSTS[:3], HOSTS[3:6]], slow=["n0"]))


def test_a_member_within_the_noise_above_the_rest_counts_as_noise():
    rates = [100, 97, 103, 98, 102, 112, 113, 85]
    assert blamed(alone(rates)) == {}


def test_a_suspect_within_the_noise_does_not_hide_one_beyond_it():
    assert blamed(alone([100, 99, 101, 99.5, 100.5, 100, 94.9, 60])) == {"n7": "slow"}


def test_a_figure_under_0_is_none():
    assert blamed(alone([*QUIET, -5])) == {"n7": "inconclusive"}


def test_four_members_that_always_ran_together_are_to_be_parted():
    with pytest.raises(BenchlogError, match=r"always ran together\. Run the test on each alone"):
        fleet([together(HOSTS[:4])])


def test_a_slow_link_names_its_workload_among_several():
    (link,) = fleet([*every_pair({}, "ib"), *every_pair({("n0", "n1"): 50}, "roce")]).notes
    assert link.seen.endswith("is at 50% of the median in roce.")


@pytest.mark.parametrize(("last_ms", "expected"), [(103, {}), (120, {"n7": "slow"})])
def test_a_time_is_slow_where_it_is_longer(last_ms, expected):
    runs = [builders.run(1, {"host": host}, ms) for host, ms in zip(HOSTS, [*QUIET, last_ms], strict=True)]
    assert blamed(runs, metric="latency_p50_ms") == expected


def test_the_slowest_link_comes_first():
    runs = every_pair({("n0", "n1"): 70, ("n2", "n3"): 50})
    assert [link.seen[:2] for link in fleet(runs).notes] == ["n2", "n0"]


def test_a_larger_share_of_failures_comes_before_a_larger_count():
    healthy = [run for _ in range(12) for run in alone(QUIET[:6])]
    failing = [builders.run(None, {"model": "gpt", "host": host}) for host in ["n6"] * 6 + ["n7"] * 8]
    survived = [builders.run(100, {"model": "gpt", "host": "n7"})] * 2
    assert list(blamed([*healthy, *failing, *survived])) == ["n6", "n7"]


def test_a_member_that_hung_after_a_few_steps_is_failing():
    runs = [*alone(QUIET), builders.run(50, {"model": "gpt", "host": "n7"}, status="short")]
    assert blamed(runs) == {"n7": "failing"}


def test_only_collectives_are_split_by_their_facts():
    runs = [builders.run(rate, {"host": f"n{n}"}, facts={"dtype": str(n)}) for n, rate in enumerate([*QUIET, 70])]
    assert blamed(runs) == {"n7": "slow"}


def test_too_few_runs_of_one_workload_get_no_advice_to_ignore_a_label():
    with pytest.raises(BenchlogError, match=r"at most 3 share their other labels\.$"):
        fleet(alone(QUIET[:3]))


@pytest.mark.parametrize(("hosts", "slow"), [(5, 2), (6, 2), (8, 3), (10, 4)])
def test_tests_with_a_slow_partner_do_not_drag_the_median_down(hosts, slow):
    names = [f"n{number}" for number in range(hosts)]
    found = fleet(pairs(combinations(names, 2), slow=names[:slow]))
    assert {one.name for one in found.members if one.verdict == "slow"} == set(names[:slow])
    assert [one.value for one in found.members[slow:]] == approx([100] * (hosts - slow), abs=0.1)
    assert (found.members[0].median, found.members[0].notes, found.notes) == (approx(100, abs=0.1), (), ())


def test_a_host_between_two_slow_ones_of_a_ring_cannot_be_cleared():
    found = fleet(pairs(pairwise([*HOSTS, "n0"]), slow=["n1", "n3"]))
    slow = {one.name: codes(one) for one in found.members if one.verdict == "slow"}
    assert slow == {"n1": set(), "n2": {"inseparable"}, "n3": set()}


@pytest.mark.parametrize(
    ("runs", "ahead"),
    [
        pytest.param(alone([*QUIET[:4], 150, 150.1, 149.9, 150]), HOSTS[4:], id="half are slow"),
        pytest.param(pairs(combinations(HOSTS, 2), slow=HOSTS[:6]), HOSTS[6:], id="six of eight, in pairs"),
        pytest.param(alone([*QUIET, 105.1]), ["n7"], id="5.1% above"),
        pytest.param(alone([*QUIET, 104.9]), [], id="4.9% above"),
        pytest.param(alone([80, 90, 95, 100, 100, 105, 110, 120]), [], id="within the noise"),
    ],
)
def test_members_far_above_the_median_are_a_warning(runs, ahead):
    assert sorted(one.name for one in fleet(runs).members if "far-above" in codes(one)) == ahead


def test_a_member_that_is_in_every_test_is_not_judged():
    found = fleet(pairs([("n0", other) for other in HOSTS[1:]], slow=["n3"]))
    assert [(one.name, one.verdict) for one in found.members[:3]] == [
        ("n3", "slow"),
        ("n0", "inconclusive"),
        ("n1", "ok"),
    ]
    assert "in every test" in found.members[1].notes[0].seen


@pytest.mark.parametrize(
    ("other_links", "expected"),
    [pytest.param(3, {"n0": "slow"}, id="3 of 21 others are slow"), pytest.param(4, {}, id="4 of 21 are")],
)
def test_slow_links_that_fall_on_one_host_may_be_bad_luck(other_links, expected):
    """For 4 of its 7 tests, Fisher's chance is 7.7% against 4 of the other 21 and 4.3% against 3."""
    others = [("n1", "n2"), ("n3", "n4"), ("n5", "n6"), ("n7", "n1")][:other_links]
    links = [("n0", other) for other in HOSTS[4:]] + [tuple(sorted(pair)) for pair in others]
    assert blamed(every_pair(dict.fromkeys(links, 70))) == expected


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        pytest.param([7], {"n7": "failing"}, id="it lost one"),
        pytest.param([1, 7], {"n7": "failing"}, id="it still has peers on one GPU"),
        pytest.param([1], {}, id="it has not run on all eight yet"),
        pytest.param([16], {"n7": "inconclusive"}, id="it is larger"),
    ],
)
def test_a_member_with_fewer_gpus_than_its_peers(sizes, expected):
    def on(host, gpus):
        return builders.run(100 * gpus, {"host": host, "gpus": gpus, "global_batch": 8 * gpus})

    assert (
        blamed([*(on(host, gpus) for host in HOSTS[:7] for gpus in (1, 8)), *(on("n7", gpus) for gpus in sizes)])
        == expected
    )


def test_runs_of_no_member_are_counted_and_their_warnings_shown():
    crashed = builders.run(None, {"model": "gpt"}, notes=(note("failed", "It crashed."),))
    found = fleet([*alone(QUIET), crashed])
    assert (found.tally, [one.code for one in found.notes]) == ((1, 0, 1), ["failed", "not-judged"])


def test_one_slow_link_of_a_ring_blames_neither_end():
    ring = list(pairwise([*HOSTS, "n0"]))
    assert blamed([together(ring[0], 50), *pairs(ring[1:])]) == {}


def test_a_host_that_is_slow_in_its_only_two_tests_is_no_bad_luck():
    """By Fisher's test alone, 2 of 2 against 1 of 6 would have a chance of 11%."""
    ring = list(pairwise([*HOSTS, "n0"]))
    links = [together(hosts, 94 if hosts == ("n5", "n6") else 100) for hosts in ring if "n2" not in hosts]
    assert blamed([*links, *pairs([hosts for hosts in ring if "n2" in hosts], slow=["n2"])]) == {"n2": "slow"}


def test_more_metrics_need_a_clearer_gap():
    configs = configs_of(alone([92, 97, 99, 99.5, 100, 101, 101, 103]), Settings())
    two = builders.terms()._replace(metrics={"throughput": THROUGHPUT, "mfu": MFU})
    verdicts = [fleet_of(configs, "host", THROUGHPUT, terms).members[0].verdict for terms in (builders.terms(), two)]
    assert verdicts == ["slow", "ok"]


def test_fewer_gpus_are_a_fault_only_where_most_members_agree_on_more():
    sizes = enumerate([8, 8, 8, 8, 4, 4, 2, 2])
    assert set(blamed([builders.run(100, {"host": f"n{n}", "gpus": gpus}) for n, gpus in sizes]).values()) == {
        "inconclusive"
    }


def test_any_loss_stands_out_among_peers_with_no_noise():
    assert far_below({"a": 1.0, "b": 1.0, "c": 1.0, "slow": 0.9}, ["slow"], 0, 0.01) == {"slow"}
