from helpers import arcface, codes, megatron, one_run, steady, write

import benchlog


def test_labels_keep_their_spelling():
    write("logs/net_bf16_bf16.log", megatron())
    labels = benchlog.parse(set={"mode": "Eager"}).configs[0].labels
    assert (labels["mode"], labels["precision"]) == ("Eager", "bf16")


def test_the_header_fills_in_and_conflicts_are_noted():
    log = "x - world_size: 8\nx - batch_size: 100\n" + arcface(steady(), gpus=8)
    assert one_run(log, "net.log").labels == {"model": "net", "batch_size": 100, "topology": "8g", "gpus": 8}
    assert codes(one_run(log, "net_bs64.log")) == {"label-conflict"}
    assert codes(one_run(log, "net_bs64.log", set={"batch_size": 64})) == set()
