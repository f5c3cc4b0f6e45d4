import shlex

import pytest
from helpers import CRASH, FIXTURES, NAMED, cli, flowing, megatron, write


def many(count):
    for index in range(count):
        write(f"logs/net{index % 7}x_bs{index + 1}.log", "ips: 5.0 images/sec\n")


def suggested(text):
    return [shlex.split(line)[1:] for line in text.splitlines() if line.startswith("  benchlog ")]


def test_what_it_counts():
    write("logs/gpt_fp16_run1.log", megatron([1000] * 25 + [9000] + [1000] * 14))
    write("logs/gpt_fp16_run2.log", CRASH)
    write("logs/gpt_fp8.log", megatron())
    write("logs/notes.txt", "nothing\n")
    text = flowing(cli("overview").stdout)
    assert text.startswith("3 runs in 2 configs status ok (2), failed (1) formats megatron (2) units samples/s (2)")
    assert "warnings failed (1), incomplete (1), stalls (1) skipped no known step lines (1) all runs gpt" in text
    assert "precision fp16 (2), fp8 (1)" in text
    assert ["parse", "--where", "status=failed"] in suggested(cli("overview").stdout)
    cli("overview", "--strict", status=1)


def test_any_study_fits_one_screen():
    many(150)
    write("logs/broken_g1.log", CRASH)
    write("logs/notes.txt", "nothing\n")
    write(
        "benchlog.toml",
        "".join(f'[[runs]]\nmatch = "*bs{n}.log"\nlabels = {{ tag{n} = "{"x" * 200}" }}\n' for n in range(40)),
    )
    lines = cli("overview", "logs").stdout.splitlines()
    assert (len(lines) <= 24, max(map(len, lines)) <= 100) == (True, True)


@pytest.mark.parametrize("arguments", [[FIXTURES], ["logs", "--set", "tag=a b", "--as-logged", "--warmup", "0"]])
def test_the_commands_that_it_suggests_work(arguments):
    many(101)
    commands = suggested(cli("overview", *arguments).stdout)
    assert 2 <= len(commands) <= 3
    assert all(set(map(str, arguments)) <= set(command) for command in commands)
    assert len(cli(*commands[0]).stdout.splitlines()) < 50
    for command in commands[1:]:
        cli(*command)


@pytest.mark.usefixtures("hostile")
def test_labels_stay_text():
    assert "\x1b" not in cli("overview", *NAMED).stdout


@pytest.mark.parametrize(("rows", "is_named"), [(100, False), (101, True)])
def test_a_long_table_ends_by_naming_it(rows, is_named):
    many(rows)
    assert ("benchlog overview" in cli("table").stdout.splitlines()[-1]) == is_named


def test_a_config_does_not_repeat_the_warning_of_its_run():
    write("logs/net.log", CRASH)
    assert "warnings failed (1) " in flowing(cli("overview").stdout)
