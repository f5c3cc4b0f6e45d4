import json

import pytest
from helpers import OOM, cli, codes, flowing, megatron, named, note_of, seg, write

import benchlog


def on_gpus(gpus):
    return megatron().replace("world size: 8", f"world size: {gpus}")


def parsed(logs, **options):
    for name, text in logs.items():
        write(f"logs/{name}.log", text)
    return benchlog.parse("logs", **options).runs


def test_one_header_that_contradicts_a_guess_drops_it_for_the_family_alone():
    plain = "ips: 100.0 images/sec\n" * 12
    runs = parsed({"gpt_w2": on_gpus(8), "gpt_w4": plain, "net_g2": plain, "net_g4": plain})
    found = [(run.labels["model"], run.labels.get("gpus")) for run in runs]
    assert found == [("gpt_w2", 8), ("gpt_w4", None), ("net", 2), ("net", 4)]
    assert not any(map(codes, runs))


def test_a_job_id_outlives_a_wrong_count():
    runs = parsed({"gpt_w2_108260": on_gpus(8), "gpt_w4_108261": on_gpus(8)})
    assert [(run.labels["model"], run.repeat) for run in runs] == [("gpt_w2", "108260"), ("gpt_w4", "108261")]


def test_a_wrong_batch_leaves_the_counts():
    logs = {f"gpt_g{gpus}_b{gpus}": on_gpus(gpus) for gpus in (2, 4)}
    assert [(run.labels["model"], run.labels["global_batch"]) for run in parsed(logs)] == [
        ("gpt_b2", 64),
        ("gpt_b4", 64),
    ]


@pytest.mark.parametrize(
    ("gpus", "expected"),
    [
        ((16, 32), [("gpt", "2n8g"), ("gpt", "4n8g")]),
        ((2, 4), [("gpt", "2g"), ("gpt", "4g")]),
        ((8, 8), [("gpt_n2", "8g"), ("gpt_n4", "8g")]),
        ((2, 6), [("gpt_n2", "2g"), ("gpt_n4", "6g")]),
    ],
)
def test_guessed_nodes_and_the_headers_gpus(gpus, expected):
    runs = parsed({"gpt_n2": on_gpus(gpus[0]), "gpt_n4": on_gpus(gpus[1])})
    assert [(run.labels["model"], run.labels["topology"]) for run in runs] == expected


def test_what_the_user_sets_drops_a_guess():
    runs = named("net_w2.log", "net_w4.log", set={"gpus": 8})
    assert [(run.labels["model"], run.labels["gpus"]) for run in runs] == [("net_w2", 8), ("net_w4", 8)]


def test_a_rate_that_a_guessed_count_multiplies_is_unconfirmed():
    runs = parsed({f"net_g{gpus}": "".join(seg([10] * 20)) for gpus in (2, 4)})
    assert [run.throughput["median"] for run in runs] == pytest.approx([20, 40])
    assert "a count of 4 GPUs, which the names only suggest" in note_of(runs[1], "unconfirmed").seen
    assert "gpus = 4, from a guess from the names beside it" in flowing(cli("explain", "logs").stdout)


def test_a_figure_that_a_guessed_batch_multiplies_is_unconfirmed():
    runs = parsed({f"net_{gpus}gpus_b{8 * gpus}": "Step Time : 0.5s\n" * 20 for gpus in (2, 4)})
    assert [run.throughput["median"] for run in runs] == [32, 64]
    assert "a global batch of 32" in note_of(runs[1], "unconfirmed").seen


@pytest.mark.parametrize(("degree", "warnings"), [("dp", set()), ("tp", {"unconfirmed"})])
def test_a_product_of_parallelisms_is_doubted_unless_dp_varies(degree, warnings):
    assert codes(named(f"net_{degree}2.log", f"net_{degree}4.log")[1]) == warnings


@pytest.mark.parametrize(
    ("names", "topologies"),
    [
        (["m_n4", "m_n8"], [None, None]),
        (["m_tp2", "m_tp4"], ["2g", "4g"]),
        (["1p1d_tp2", "1p1d_tp4"], [None, None]),
        (["m_np4", "m_np8"], [None, None]),
        (["8xH100/m_np4", "8xH100/m_np16"], ["8g", "8g"]),
        (["prefill_heavy_tp2", "prefill_heavy_tp4"], ["2g", "4g"]),
        (["prefill_decode_tp2", "prefill_decode_tp4"], [None, None]),
    ],
)
def test_a_server_keeps_its_own_rules(names, topologies):
    result = {"backend": "vllm", "duration": 10, "completed": 5, "output_throughput": 100, "mean_ttft_ms": 5}
    runs = parsed(dict.fromkeys(names, json.dumps(result | {"request_throughput": 0.5})))
    assert [(run.kind, run.labels.get("topology")) for run in runs] == [("serving", one) for one in topologies]
    assert not any(note.code in ("guessed", "unconfirmed") for run in runs for note in run.notes)


def test_a_guessed_node_count_stands_where_one_log_allows_it():
    write("logs/gpt_n2.log", megatron())
    write("logs/gpt_n4.log", megatron().replace("using world size: 8\n", ""))
    assert {run.labels.get("nodes") for run in benchlog.parse("logs").runs} == {2, 4}


@pytest.mark.parametrize(
    ("stated", "models"),
    [
        pytest.param({1: 1, 2: 2, 4: 4}, {"net"}, id="each log states its number"),
        pytest.param({1: 1, 2: 2, 4: 2}, {"net_1", "net_2", "net_4"}, id="one states another"),
        pytest.param({1: None, 2: 2, 4: 4}, {"net_1", "net_2", "net_4"}, id="one states none"),
        pytest.param({4: 4}, {"net_4"}, id="it has no sibling"),
    ],
)
def test_a_bare_number_is_the_size_where_the_logs_say_so(stated, models):
    steps = "ips: 100.0 images/sec\n" * 12
    runs = parsed({f"net_{number}": f"I am rank 0 of {gpus}\n{steps}" for number, gpus in stated.items()})
    assert {run.labels["model"] for run in runs} == models
    assert [run.labels.get("gpus") for run in runs] == list(stated.values())


def test_a_sibling_that_died_at_once_has_its_size_too():
    logs = {f"net_{gpus}": f"World Size: {gpus}\n" + "ips: 100.0 images/sec\n" * 12 for gpus in (1, 2)}
    assert [(run.labels["model"], run.labels["gpus"]) for run in parsed(logs | {"net_8": OOM})][-1] == ("net", 8)


def test_a_bare_number_is_the_size_where_the_results_say_so():
    runs = parsed({f"net_{gpus}": json.dumps({"world_size": gpus, "tokens_per_sec": 90 * gpus}) for gpus in (1, 2)})
    assert {run.labels["model"] for run in runs} == {"net"}
