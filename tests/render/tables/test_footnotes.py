import pytest
from helpers import cli, flowing, megatron, write

from benchlog.model.notes import note
from benchlog.render.tables.footnotes import RowNotes, gathered


@pytest.fixture
def _stalling():
    for index in range(5):
        write(f"logs/net{index}.log", megatron([1000] * 25 + [9000] + [1000] * 14))


@pytest.mark.usefixtures("_stalling")
@pytest.mark.parametrize("command", [["table"], ["speedup"], ["parse", "--format", "text"]])
def test_how_many_notes_are_printed(command):
    brief, full = (flowing(cli(*command, *flags).stdout) for flags in ([], ["--notes", "all"]))
    assert (brief.count("Stalls."), brief.count(".log:"), "and 2 more" in brief) == (1, 3, True)
    assert (full.count("Stalls."), full.count(".log:"), " more" in full) == (1, 5, False)


@pytest.mark.usefixtures("_stalling")
@pytest.mark.parametrize("command", [["table"], ["compare", "logs", "logs"]])
def test_with_no_notes_the_warnings_go_to_stderr(command):
    write("logs/broken.log", megatron(fields="lm loss: nan |"))
    result = cli(*command, "--format", "md", "--notes", "none", status=0)
    assert not {"notes", "¹"} & set(result.stdout.split())
    assert result.stderr.startswith("Warning: ")


def test_rows_with_one_finding_and_no_place_share_a_line():
    rows = [RowNotes(name, [note("no-baseline", seen)]) for name, seen in (("a", "X."), ("b", "Y."), ("c", "X."))]
    (footnote,) = gathered(rows).footnotes
    assert (footnote.cases, footnote.in_full().cases) == (["a and 1 more: X.", "b: Y."], ["a: X.", "b: Y.", "c: X."])


@pytest.mark.usefixtures("_stalling")
def test_only_a_command_that_has_the_flag_names_it():
    assert "and 2 more, which --notes all lists" in cli("table", "--format", "csv").stderr
    assert cli("plot", "-o", "a.svg").stderr.endswith("- and 2 more\n")
