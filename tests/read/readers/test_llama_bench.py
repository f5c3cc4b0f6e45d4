import json

import pytest
from helpers import codes, write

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


CSV = [[*BENCH[0], "stddev_ts"], *([*map(str, row.values()), "0.5"] for row in BENCH)]


def saved(delimiter=",", mark=".", header=str, end="\r\n", padding=0):
    rows = [list(map(header, CSV[0])), *([cell.replace(".", mark) for cell in row] for row in CSV[1:])]
    return "\ufeff" + "\r\n".join(delimiter.join(row) + delimiter * padding for row in rows) + end


@pytest.mark.parametrize(
    "text",
    [
        saved(end=""),
        saved(";", ","),
        saved("\t", ","),
        saved(header=str.upper),
        saved() + "Total,24,2,1024,128,4096,6601.5,1.5\n",
        saved(padding=2, end="\n,,,\n"),
    ],
)
def test_a_csv_as_spreadsheets_save_it(text):
    runs = benchlog.parse(write("a.csv", text)).runs
    assert [(run.throughput["sustained"], codes(run)) for run in runs] == [(test[-1], set()) for test in TESTS]


@pytest.mark.parametrize("bar", ["|", r"\|"])
def test_a_bar_in_an_override_pattern(bar):
    rows = [
        "model | ot | test | t/s",
        "tiny | none | tg128 | 120.00 ± 0.30",
        f"tiny | ffn_(up{bar}down).* | tg128 | 40.00 ± 0.30",
    ]
    runs = benchlog.parse(write("a.md", "".join(f"| {row} |\n" for row in rows))).runs
    assert {run.labels["ot"]: run.throughput["sustained"] for run in runs} == {"none": 120, "ffn_(up|down).*": 40}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", saved() + "tiny Q4,8,1,9,0,128,0,50.5,0.5\n"),
        ("a.md", "| model | test | t/s |\n| a | tg128 | 9.00 |\n| a | 7 | tg128 | 8.00 |\n"),
    ],
)
def test_a_row_that_does_not_fit_is_noted(name, text):
    assert codes(benchlog.parse(write(name, text)).runs[0]) == {"bad-lines"}


@pytest.mark.parametrize(
    ("key", "label"), [("no_op_offload", "nopo"), ("tensor_buft_overrides", "ot"), ("embeddings", "embd")]
)
def test_json_gives_the_labels_of_markdown(key, label):
    runs = benchlog.parse(write("a.json", json.dumps([BENCH[0] | {key: value} for value in (0, 1)]))).runs
    assert [run.labels[label] for run in runs] == ["0", "1"]
