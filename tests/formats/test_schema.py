import pytest
from helpers import arcface, error_of, steady, write


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--pattern", "(?P<thruput>x)"], "'throughput'"),
        (["--pattern", r"speed (\d+)"], "group named throughput"),
        (["--pattern", "("], "not a valid regular expression"),
        (["--log-format", "megatorn"], "'megatron'"),
        (["--log-format", "timm"], "no log recognised"),
    ],
)
def test_wrong_formats(flags, words):
    assert words in error_of("table", write("a.log", arcface(steady())), *flags)
