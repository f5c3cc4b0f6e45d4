import io
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest
from helpers import cli, document, error_of, megatron, repeats, submission, write

import benchlog
from benchlog import limits


@pytest.fixture(autouse=True)
def _leaves_nothing_behind(tmp_path_factory, monkeypatch):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("TMPDIR", str(scratch))
    yield
    assert list(scratch.iterdir()) == []


def packed(folder, kind="zip", name=None, with_top=True):
    where = (".", folder) if with_top else (folder, ".")
    return os.path.relpath(shutil.make_archive(name or folder, kind, *where))


def zipped(*members):
    with zipfile.ZipFile("a.zip", "w") as archive:
        for member in members:
            archive.writestr(member, megatron())
    return "a.zip"


def tarred(name, kind=tarfile.REGTYPE):
    member, text = tarfile.TarInfo(name), megatron().encode()
    member.type, member.linkname, member.size = kind, "other.log", len(text) * (kind == tarfile.REGTYPE)
    with tarfile.open("a.tgz", "w:gz") as archive:
        archive.addfile(member, io.BytesIO(text))
    return "a.tgz"


def figures(*paths):
    return [(run.labels, run.repeat, run.throughput, run.metrics) for run in benchlog.parse(paths).runs]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
@pytest.mark.parametrize("with_top", [True, False])
def test_an_archive_reads_as_its_folder(kind, with_top):
    repeats(repeats("gpt_bf16", "a"), "b", times=(500,))
    archive = packed("gpt_bf16", kind, with_top=with_top)
    assert figures(archive) == figures("gpt_bf16")
    assert benchlog.parse(archive).runs[0].path == f"{archive}/a_run1.log"


def test_a_loss_in_one_member_fails_the_gate():
    repeats(repeats("old", "a"), "z")
    repeats(repeats("new", "a", times=(1500, 1502, 1498)), "z")
    cli("parse", packed("old"), "-o", "old.json")
    for old in ("old", "old.zip", "old.json"):
        rows = document("compare", old, packed("new", "gztar"), status=1)["comparisons"]
        assert [row["verdict"] for row in rows] == ["regressed", "unchanged"]


def test_the_names_of_several_archives_and_folders_give_labels():
    for name, step_ms in (("fp16", 500), ("fp32", 1000), ("bf16", 600)):
        write(f"{name}/train.log", megatron(step_ms))
    assert figures(packed("fp16"), packed("fp32", "tar", with_top=False), "bf16") == figures("fp16", "fp32", "bf16")


def test_archives_with_the_same_top_folder_stay_apart():
    for name, step_ms in (("fp16", 500), ("fp32", 1000)):
        write("logs/workerlog.0", megatron(step_ms))
        packed("logs", name=name)
    assert [labels["precision"] for labels, *_ in figures("fp16.zip", "fp32.zip")] == ["fp16", "fp32"]


def test_a_path_that_is_shown_can_be_given():
    cli("parse", repeats("logs", times=(1000, 2000)), "-o", "logs/saved.json")
    archive = packed("logs")
    change = document("diff", f"{archive}/gpt_run1.log", f"{archive}/gpt_run2.log")["change"]
    assert change == pytest.approx(-0.5, abs=0.01)
    assert figures(f"{archive}/saved.json") == figures("logs/saved.json")
    assert "logs.zip/other.log does not exist" in error_of("table", f"{archive}/other.log")


def test_the_files_beside_a_result_are_found_in_the_archive():
    submission("dgx", 2, [10, 11, 12])
    results = benchlog.parse(packed("logs"))
    assert (results.runs[0].labels["gpus"], results.skipped) == (16, ())


@pytest.mark.parametrize(
    "members",
    [
        pytest.param(["logs\\a.log"], id="from PowerShell"),
        pytest.param(["logs/a.log", "__MACOSX/logs/._a.log"], id="from macOS"),
    ],
)
def test_what_a_packer_adds_changes_nothing(members):
    assert [run.path for run in benchlog.parse(zipped(*members)).runs] == ["a.zip/a.log"]


def _link():
    member = zipfile.ZipInfo("latest")
    member.external_attr = 0o120777 << 16
    return member


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: zipped("a.log", "../b.log"), "outside its folder, '../b.log'"),
        (lambda: zipped("..\\b.log"), "outside its folder"),
        (lambda: tarred(os.path.abspath("b.log")), "outside its folder"),
        (lambda: tarred("logs/../../b.log"), "outside its folder"),
        (lambda: zipped(_link()), "a link or a device, 'latest'"),
        (lambda: tarred("latest", tarfile.SYMTYPE), "a link"),
        (lambda: tarred("latest", tarfile.LNKTYPE), "a link"),
        (lambda: tarred("pipe", tarfile.FIFOTYPE), "a device"),
        (lambda: str(write("a.zip", megatron())), "cannot be read"),
        (lambda: str(write("b.tgz", Path(tarred("a.log")).read_bytes()[:200])), "cannot be read"),
    ],
)
def test_an_unsafe_or_broken_archive_is_refused(make, says):
    message = error_of("table", archive := make())
    assert message.startswith(f"Error: {archive} ")
    assert says in message
    assert not os.path.exists("b.log")


@pytest.mark.parametrize(("limit", "enough"), [("ARCHIVE_FILES", 2), ("ARCHIVE_BYTES", 2 * len(megatron()))])
def test_the_limits(monkeypatch, limit, enough):
    monkeypatch.setattr(limits, limit, enough)
    assert len(figures(zipped("a.log", "b.log"))) == 2
    monkeypatch.setattr(limits, limit, enough - 1)
    assert "over the limit" in error_of("table", "a.zip")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_under_another_name_is_not_read_as_one_log(kind):
    archive = Path(packed(repeats("logs"), kind)).read_bytes()
    assert "an archive; give it as a PATH" in cli("table", "-", stdin=archive, status=2).stderr


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_a_stopped_command_removes_what_it_unpacked(number, status):
    stop = f"import os, zipfile; zipfile.ZipFile.close = lambda self: self.fp and os.kill(os.getpid(), {int(number)})"
    program = f"{stop}; zipfile.ZipFile.__del__ = lambda self: None; from benchlog.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "table", zipped("a.log")], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (status, b"")
