import pytest
from helpers import named, note_of


@pytest.mark.parametrize(
    ("paths", "template"),
    [
        ("net.N1.G2.108260.out net.N2.G2.108270.out", "{model}.N{nodes}.G{gpus_per_node}.{repeat}.out"),
        ("net_fp16_n1_g4.log net_fp16_n2_g8.log", "{model}_{precision}_n{nodes}_g{gpus}.log"),
        ("a/net_g1/train.log a/net_g2/train.log", "{model}_g{gpus}/train.log"),
        ("flash_2x4/net.log flash_2x8/net.log", "{variant}_{nodes}x{gpus_per_node}/{model}.log"),
        ("8xH200_n64/net.log 8xH200_n128/net.log", "{gpus_per_node}x{device}_n{nodes}/{model}.log"),
        ("pro6000_x_1_net.log pro6000_x_2_net.log", "{device}_x_{gpus}_{model}.log"),
        ("g2/net_g2.log g4/net_g4.log", "g{gpus}/{model}_g{gpus}.log"),
    ],
)
def test_the_template_gives_the_labels_that_were_guessed(paths, template):
    guessed = named(*paths.split())
    assert all(f" {template} " in note_of(run, "guessed").message for run in guessed)
    stated = named(*paths.split(), layout=template)
    assert [(run.labels, run.repeat) for run in stated] == [(run.labels, run.repeat) for run in guessed]
    assert not any(note.code == "guessed" for run in stated for note in run.notes)


def test_names_that_need_no_sibling_are_no_guess():
    runs = named("net_1n1g.log", "net_2nodes_16gpus.log", "net_2xH100.log", "net_tp2_4gpus.log", "net_tp4_8gpus.log")
    assert not any(note.code == "guessed" for run in runs for note in run.notes)


def test_a_label_stands_for_one_text():
    runs = named("single_node/amp_fp16_run1_g1_10826.log", "single_node/amp_fp16_run1_g2_10827.log")
    assert " single_node/{precision}_fp16_run*_g{gpus}_{repeat}.log " in note_of(runs[0], "guessed").message
