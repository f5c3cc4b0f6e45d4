"""Synthetic logs, and ways to damage them."""

import json

from helpers import arcface, steady
from hypothesis import strategies as st
from samples.formats import CASES, log_of

LOG = arcface(steady(count=30))


SAMPLES = {case: log_of(case) for case in CASES if len(log_of(case)) < 10_000} | {"arcface": LOG}


SAMPLES["report"] = json.dumps(
    {"model": "m", "ngpus": 2, "metrics": {"train.total_ips": [5.0, 6.0], "train.time": [1, 2]}}
)


SAMPLES["summary"] = "DLL 2023-01-01 00:00:00.0 - () throughput_train : 30.0  latency_train_90 : 55.0 \n"


JUNK = [
    b"",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"nan",
    b"-",
    b"0",
    b"1e999",
    b"e-320",
    b"9" * 400,
    b'"',
    b"[",
    b" : ",
    b"null",
]


edits = st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 3, 40, 900]), st.sampled_from(JUNK)), max_size=8)


def damaged(content, changes):
    """Edits begin at digits, where they do the most harm."""
    for where, length, junk in changes:
        digits = [index for index, byte in enumerate(content) if 48 <= byte <= 57] or [0]
        at = digits[int(where * (len(digits) - 1))]
        content = content[:at] + junk + content[at + length :]
    return content
