import json

import pytest
from helpers import write

import benchlog

TESTS = [(512, 0, 0, 0, 3000.5), (512, 0, 0, 1, 3500.5), (0, 128, 4096, 1, 100.5)]


BENCH = [
    {
        "model_type": "tiny Q4",
        "n_threads": 8,
        "flash_attn": fa,
        "n_prompt": pp,
        "n_gen": tg,
        "n_depth": depth,
        "avg_ts": rate,
    }
    for pp, tg, depth, fa, rate in TESTS
]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(BENCH, indent=2),
        json.dumps(BENCH, indent=2)[:-1],
        "".join(json.dumps(row) + "\n" for row in BENCH),
        "\n".join([",".join(BENCH[0]), *(",".join(f'"{value}"' for value in row.values()) for row in BENCH)]),
        "| model | threads | fa | test | t/s |\n| --- | --: | --: | --: | --: |\n| tiny Q4 | 8 | 0 | pp512 | 3000.50 ± 1.00 |\n"
        "| tiny Q4 | 8 | 1 | pp 512 | 3500.50 ± 1.00 |\n| tiny Q4 | 8 | 1 | tg128 @ d4096 | 100.50 ± 0.10 |\n",
    ],
    ids=["json", "unclosed", "json lines", "csv", "markdown"],
)
def test_llama_bench(text):
    configs = benchlog.parse(write("a.md" if text[0] == "|" else "a.txt", text)).configs
    assert [(config.labels, config.throughput["median"]) for config in configs] == [
        ({"model": "tiny Q4", "fa": "0", "test": "pp512"}, 3000.5),
        ({"model": "tiny Q4", "fa": "1", "test": "pp512"}, 3500.5),
        ({"model": "tiny Q4", "fa": "1", "test": "tg128 @ d4096"}, 100.5),
    ]
