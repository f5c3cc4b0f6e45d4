from helpers import cli, megatron, write


def test_foreign_files_are_counted_and_possible_logs_named():
    write("logs/a.log", megatron())
    for name in ("b.log", "config.yaml", "notes.txt", "run.sh"):
        write(f"logs/{name}", "nothing here\n")
    assert cli("table").stderr.splitlines() == [
        "Skipped logs/b.log: no known step lines: no line with a number comes three times.",
        "Skipped 3 other files with no sign of a run, which --format json lists.",
    ]
