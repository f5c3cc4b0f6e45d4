import re

from helpers import cli, seg, write


def test_explain_gives_the_arithmetic():
    write("seg_1n4g.log", "".join(seg([1] + [10] * 20)))
    text = " ".join(cli("explain", "seg_1n4g.log").stdout.split())
    for words in ("gpus = 4, from the name seg_1n4g.log", "multiplied by 4 GPUs", "320 samples in 20 steps ÷ 8 s = 40"):
        assert words in text
    assert re.search("└w+─+", text)
