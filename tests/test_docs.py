"""The examples in the README and the docs, run as they stand."""

import filecmp
import re
import runpy
import shutil
from pathlib import Path

import pytest
from helpers import FIXTURES, ROOT, arcface_run, cli, document, steady, write

import benchlog
from benchlog.model.notes import CATALOGUE

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))


def leads_somewhere(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not anchor:
        return target.exists()
    headings = re.findall(r"(?m)^#+ (.+)", target.read_text(encoding="utf-8"))
    return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.fixture(autouse=True)
def _with_the_fixtures(_in_an_empty_folder):
    shutil.copytree(FIXTURES, "fixtures/logs")


@pytest.mark.parametrize(
    ("page", "words"), [("README.md", "2n8g"), ("docs/results.md", "1n8g"), ("docs/recording.md", "train summary")]
)
def test_python_examples(page, words, capsys):
    (example,) = blocks(page, "python")
    runpy.run_path(str(write("example.py", example)))
    assert words in capsys.readouterr().out


def test_the_notebooks_example():
    (example,) = blocks("docs/pages.md", "python")
    assert runpy.run_path(str(write("example.py", example)))["figure"].axes
    assert 'class="chart"' in Path("report.html").read_text(encoding="utf-8")


def test_the_worked_format():
    write("logs/video.log", *blocks("docs/formats.md", "text"))
    write("benchlog.toml", *blocks("docs/formats.md", "toml"))
    (run,) = benchlog.parse().runs
    assert (run.format, run.labels["gpus"], run.labels["batch_size"], run.window.start) == ("video", 4, 16, 1)
    assert (run.unit, run.throughput["sustained"]) == ("frames/s", pytest.approx(5000))
    assert run.metrics["power_w"] == pytest.approx(350)
    assert benchlog.parse(phase="eval").runs[0].throughput["mean"] == 16000
    assert "video" in cli("formats").stdout


@pytest.mark.parametrize(
    ("text", "flags", "rate"),
    [
        ("step {n} tok/s 1000 useful 700", "--field throughput=useful:tokens/s", 700),
        ("step {n} own 50", "--field throughput=own:images/s/gpu", 100),
        ("step {n} lap 250", "--field step_time=lap:ms", 4),
        ("round {n} spent {n}.75", "--field step=round --field clock=spent:min", 1 / 60),
        ("pass {n} cost 40.5", "--field epoch=pass --field epoch_time=cost", 1 / 40.5),
        ('{{"timing": {{"fit": 5.5}}}}', "--field run_time=timing.fit:min", 1 / 330),
    ],
)
def test_the_examples_of_naming_a_field(text, flags, rate):
    assert f"`{flags}`" in (ROOT / "docs/finished.md").read_text(encoding="utf-8")
    write("logs/a_2gpus.log", "".join(dict.fromkeys(text.format(n=n) + "\n" for n in range(1, 30))))
    (run,) = document("parse", *flags.split())["runs"]
    assert run["throughput"]["sustained"] == pytest.approx(rate)


def test_the_settings_example():
    arcface_run(steady())
    write("benchlog.toml", *blocks("docs/commands.md", "toml"))
    (run,) = benchlog.parse().runs
    assert (run.window.start, run.labels["device"]) == (50, "A100")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_generated_tables_and_links(page):
    text = page.read_text(encoding="utf-8")
    assert runpy.run_path(str(ROOT / "docs/generate.py"))["refreshed"](text) == text, "run `make docs`"
    unmeant = r"(?m)^Error: .*\n(?:(?!\$ ).*\n)*+(?!\$ echo \$\?)"  # an example of an error shows its exit status
    assert not re.search(unmeant, "".join(blocks(page, "console")))
    assert [link for link in re.findall(r"\]\(([^)]+)\)", text) if not leads_somewhere(link, page)] == []


def test_every_note_is_documented():
    method = (ROOT / "docs/method.md").read_text(encoding="utf-8")
    assert [code for code in CATALOGUE if f"`{code}`" not in method] == []


def test_the_fixtures_come_from_their_script():
    runpy.run_path(str(ROOT / "fixtures/generate.py"))["generate"](Path("fresh"))
    logs = [str(path.relative_to("fresh")) for path in Path("fresh").rglob("*") if path.is_file()]
    assert len(logs) > 50
    assert filecmp.cmpfiles(FIXTURES.parent, "fresh", logs, shallow=False)[0] == logs
