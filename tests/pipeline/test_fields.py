import re
import shlex

import pytest
from helpers import cli, document, error_of, write, write_json
from pytest import approx


def offered(*args):
    """The figure that each command of a refusal gives."""
    commands = re.findall(r"(?m)^  benchlog (.*)", error_of("table", *args))
    return [document(*shlex.split(command))["configs"][0]["throughput"]["median"] for command in commands]


@pytest.mark.parametrize(
    ("name", "text", "figures"),
    [
        pytest.param("a.csv", "variant,lr,size,loss,my score\nx,0.1,256,1.5,812.5\n", [812.5], id="an unknown number"),
        pytest.param("a.csv", "score,fwd_ms\n812.5,2.5\n", [400, 812.5], id="a time first"),
        pytest.param("a.csv", "score,req/s,tok/s\n7.5,2.5,50.5\n", [2.5, 50.5], id="only the rivals"),
        pytest.param(
            "a.log", "".join(f"round {n} spent {n / 4}\n" for n in range(1, 32)), [4], id="a counter and a clock"
        ),
        pytest.param("a.log", "".join(f"step {n} loss 1.5 pace 5.5\n" for n in range(9)), [5.5], id="a known counter"),
        pytest.param("RESULTS.md", "| GPUs | Img/sec |\n|---|---|\n| 2 | 812.5 |\n", [812.5], id="a table in Markdown"),
        pytest.param("README.md", "| GPUs | memory |\n|---|---|\n| 2 | 12.5 |\n", [], id="one with no speed"),
        pytest.param("requirements.txt", "numpy==2.1\nnvidia-cuda-runtime==12.1\n", [], id="versions"),
        pytest.param("a.csv", "dropout,width\n0.1,256\n0.2,512\n", [], id="settings"),
    ],
)
def test_a_refusal_offers_the_commands_that_give_a_figure(name, text, figures):
    write(f"my logs/{name}", text)
    assert offered("my logs") == approx(figures)


def test_the_command_keeps_the_flags_that_the_figure_needs():
    write("logs/a.csv", "n,score\n2,812.5\n".encode("utf-16"))
    message = error_of("table", "logs", "--encoding", "utf-16", "--field", "gpus=n")
    assert message.splitlines()[-2:] == [
        "  benchlog table logs --field gpus=n --field throughput=score --encoding utf-16",
        "For another format give --pattern.",
    ]


def test_a_file_with_known_speeds_comes_before_one_with_any_numbers():
    write("logs/a.csv", "height\n1.85\n")
    write("logs/b.csv", "req/s,tok/s\n2.5,50.5\n")
    assert offered("logs") == [2.5, 50.5]


def fields_in(*args, status=0):
    text = cli("explain", *args, status=status).stdout
    return [re.split(r"  +", line[12:]) for line in re.search(r"(?m)^fields.*(\n {12}.*)*", text)[0].splitlines()]


def test_explain_lists_the_fields_of_results_once():
    write("logs/a.csv", "note,gpus,tok/s\nx,1,100.123456789\ny,2,190.5\n")
    assert fields_in("logs") == [
        ["tok/s", "100.123, 190.5", "the rate, for the figure"],
        ["gpus", "1, 2", "the label gpus"],
        ["note", "x, y"],
    ]
    assert cli("explain").stdout.count("\nfields") == 1


def test_explain_lists_a_printed_table_by_its_header_alone():
    write("logs/a.txt", "model     gpus  tok/s\nresnet50  1     100.5\nresnet50  2     190.5\nvit       1     50.5\n")
    assert [field[0] for field in fields_in("logs")] == ["tok/s", "gpus", "model"]


def test_long_values_leave_room_for_the_roles(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    write("logs/a.csv", "model,tokens_per_second\n" + "".join(f"{name * 20},1.5\n" for name in "abc"))
    assert [field[-1] for field in fields_in("logs")] == ["the rate, for the figure", "the label model"]


def test_explain_lists_the_fields_of_step_lines():
    write("logs/a.log", "".join(f"step {n} loss 1.5 elapsed {n}.5 s\n" for n in range(1, 10)))
    assert fields_in("logs")[:2] == [["elapsed", "7.5, 8.5, 9.5 s", "the clock"], ["step", "7, 8, 9", "the counter"]]


def test_explain_lists_what_a_format_takes():
    write("logs/a.log", "".join(f"step: {n}, ips: 80.5 images/sec\n" for n in range(1, 10)))
    assert ["ips", "80.5 images/sec", "the format's throughput"] in fields_in("logs")


def test_explain_lists_a_file_that_gave_no_run():
    write_json("logs/a.json", score=812.5, api_key="hunter")
    assert fields_in("logs", status=2) == [["score", "812.5"], ["api_key", "***"]]
    write("logs/b.csv", "tok/s\n1.5\n")
    assert "logs/a.json gave no run." in cli("explain").stdout
