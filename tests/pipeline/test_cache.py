import errno
import gzip
import json
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner
from helpers import CRASH, EXAMPLES, FIXTURES, ROOT, arcface_run, cli, megatron, repeats, seg, steady, write

import benchlog
from benchlog.analyze.runs.jobs import Outcomes
from benchlog.cli import cli as commands
from benchlog.files import FileState, open_text
from benchlog.model.jobs import File, Job
from benchlog.pipeline import cache, logs
from benchlog.read.text import log as log_text
from benchlog.settings import Settings
from benchlog.store import cache as store

SETTLED_S = 0.03  # longer than a tick of the clock that stamps files


@pytest.fixture
def at_any_size(monkeypatch):
    monkeypatch.setattr(cache, "_PAYS_FILES", 1)
    monkeypatch.setattr(cache, "_SETTLED_NS", int(SETTLED_S * 1e9))


@pytest.fixture
def read_anew(monkeypatch, at_any_size):
    """Gives a function that lets the files settle, runs a command, and returns the names of the jobs that it read."""
    names = []
    run_jobs = logs.run_jobs

    def noting(jobs, *rest):
        names.extend(os.path.basename(job.path) for job in jobs)
        return run_jobs(jobs, *rest)

    def run(*args):
        settle()
        names.clear()
        args[0]() if callable(args[0]) else cli(*args)
        return sorted(names)

    monkeypatch.setattr(logs, "run_jobs", noting)
    return run


def settle():
    time.sleep(1.5 * SETTLED_S)


def output_of(*args):
    result = CliRunner().invoke(commands, list(map(str, args)), catch_exceptions=False)
    return result.exit_code, result.stdout_bytes, result.stderr_bytes


def agrees(*args):
    return output_of(*args) == output_of(*args, "--no-cache")


def stored_values():
    return [store.load(file.stem) for file in store.folder().glob("*")]


def mlperf_result(minutes):
    events = [("run_start", 0, None), ("run_stop", 60_000 * minutes, "success")]
    entries = ({"time_ms": ms, "key": key, "metadata": {"status": status}} for key, ms, status in events)
    return "".join(f":::MLLOG {json.dumps(entry)}\n" for entry in entries)


BERT = "logs/org/results/box/bert"
SYSTEM = "logs/org/systems/box.json"
RATES = "".join(f"ips: {rate} images/sec\n" for rate in steady(100, 30))
CONTENTS = {
    "logs/gpt_run1.log": megatron(header="  seed ...... 11\n"),
    "logs/gpt_run2.log": megatron(1010, header="  seed ...... 12\n"),
    "logs/gpt_run2.err": CRASH,
    "logs/net_g1_10826.log": RATES,
    "logs/net_g2_10827.log": RATES.replace(": 1", ": 2"),
    "logs/net_g4_10828.log": megatron(),  # its header contradicts the guess at g4
    "logs/a_1n2g/workerlog.0": "".join(seg(steady(20, 30))),
    "logs/a_1n2g/workerlog.1": "".join(seg(steady(21, 30))),
    "logs/b_1n2g/workerlog.0": "".join(seg(steady(30, 30))),
    "logs/notes.txt": "Nothing but 12 words.\n",
    **{f"{BERT}/result_{index}.txt": mlperf_result(10 + index) for index in range(3)},
    f"{BERT}/scaling.json": '{"scaling_factor": 1.25}',
    SYSTEM: '{"number_of_nodes": 2, "accelerators_per_node": 8}',
}
COMMANDS = [
    *[["parse", "logs"]] * 4,
    *(["parse", path] for path in (BERT, "logs/a_1n2g", "logs/gpt_run1.log", "./logs/../logs")),
    *([name, "logs"] for name in ("table", "speedup", "overview")),
    ["parse", "logs/a_1n2g", "logs/b_1n2g"],
    ["compare", "logs/a_1n2g", "logs/b_1n2g"],
]
FLAGS = [
    *[[]] * 20,
    *(["--warmup", "3"], ["--until", "20"], ["--steps", "5:25"], ["--phase", "eval"], ["--as-logged"]),
    *(["--set", "gpus=4"], ["--set", "seq_len=8", "--unit", "tokens"], ["--label", "seed"], ["--scope", "global"]),
    *(
        ["--layout", "{model}_g{batch_size}_*.log"],
        ["--pattern", r"ips: (?P<throughput>\d+)"],
        ["--encoding", "utf-16"],
    ),
    *(["--log-format", "megatron"], ["--by", "model"], ["--stat", "median"], ["--where", "gpus=8"], ["--strict"]),
]
SETTINGS_FILES = [
    "",
    "warmup = 7",
    "[[runs]]\nmatch = 'gpt_*'\nlabels = { owner = 'a' }",
    "[[runs]]\nmatch = 'gpt_*'\nwarmup = 9",
    *(f"[formats.mine]\npattern = 'ips: (?P<throughput>{digits})'" for digits in (r"\d+", r"\d\d")),
]


def edit_unseen(path, choose):
    """Changes the digits of a file, and keeps its size and its mtime."""
    before = path.stat()
    path.write_bytes(path.read_bytes().translate(bytes.maketrans(b"12", b"21")))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def append(path, choose):
    with path.open("a") as file:
        file.write(choose.choice([CRASH, path.read_text()[-300:]]))


def rename(path, choose):
    target = Path(choose.choice(list(CONTENTS)))
    target.parent.mkdir(parents=True, exist_ok=True)
    path.replace(target)


def delete(path, choose):
    path.unlink()


def create(path, choose):
    write(*choose.choice(list(CONTENTS.items())))


def swap_folders(path, choose):
    for old, new in (("a_1n2g", "aside"), ("b_1n2g", "a_1n2g"), ("aside", "b_1n2g")):
        os.rename(f"logs/{old}", f"logs/{new}")


def change_settings(path, choose):
    write("benchlog.toml", choose.choice(SETTINGS_FILES))


@pytest.mark.usefixtures("at_any_size")
@pytest.mark.parametrize("seed", range(EXAMPLES // 10))
def test_any_sequence_of_changes_gives_the_same_bytes_as_no_cache(seed):
    choose = random.Random(seed)
    for path, content in CONTENTS.items():
        write(path, content)
    for _ in range(16):
        if choose.random() < 0.8:
            settle()
        command = [*choose.choice(COMMANDS), *choose.choice(FLAGS)]
        assert agrees(*command), command
        change = choose.choice(
            [edit_unseen, edit_unseen, append, rename, delete, create, swap_folders, change_settings]
        )
        change(choose.choice(sorted(path for path in Path("logs").rglob("*") if path.is_file())), choose)
        assert agrees(*command), (command, change.__name__)


@pytest.mark.parametrize("flags", [flags for flags in FLAGS if flags], ids=" ".join)
def test_no_flag_gets_the_runs_of_another(read_anew, flags):
    for path, content in CONTENTS.items():
        write(path, content)
    read_anew("parse")
    assert agrees("parse", *flags)


@pytest.mark.parametrize(
    "command",
    [
        "table --by model --stat median --sort throughput --top 1",
        "table --pivot model --where model=gpt --metric latency_p99_ms --strict",
        "table --ignore variant --columns model --per gpus --jobs 2",
        "speedup --baseline 8g --format csv",
        "overview",
    ],
)
def test_flags_that_only_regroup_or_present_read_nothing(read_anew, command):
    repeats("logs")
    assert len(read_anew("parse")) == 3
    assert read_anew(*command.split()) == []


def test_only_the_jobs_that_changed_are_read_again(read_anew):
    for name in ("net_g1_10826", "net_g2_10827", "net_g4_10828"):
        write(f"logs/{name}.log", RATES)
    read_anew("table")
    write("logs/net_g4_10828.log", RATES * 2)
    write("logs/net_g8_10829.log", RATES)
    write("logs/another_family.log", RATES)
    assert read_anew("table") == ["another_family.log", "net_g4_10828.log", "net_g8_10829.log"]
    assert read_anew("table") == []


def test_jobs_whose_guess_a_log_contradicts_are_read_only_once_more(read_anew):
    for name in ("net_g1", "net_g2"):
        write(f"logs/{name}.log", megatron())
    assert read_anew("parse") == ["net_g1.log", "net_g1.log", "net_g2.log", "net_g2.log"]
    assert read_anew("parse") == []


def test_reading_a_part_of_a_folder_keeps_the_rest_but_not_what_is_gone(read_anew):
    repeats("logs")
    read_anew("parse")
    os.remove("logs/gpt_run1.log")
    read_anew("parse", "logs/gpt_run2.log")
    assert read_anew("parse") == []
    (stored,) = stored_values()
    assert b"gpt_run1" not in stored


def test_the_other_jobs_stay_with_their_guesses(read_anew):
    for name in ("net_g1_10826", "net_g2_10827"):
        write(f"logs/{name}.log", RATES)
    read_anew("parse")
    assert read_anew("parse", write("logs/alone.log", RATES)) == ["alone.log"]
    os.remove("logs/alone.log")
    assert read_anew("parse") == []


def test_each_side_of_a_gate_is_kept(read_anew):
    assert len(read_anew("compare", repeats("old"), repeats("new"))) == 6
    assert read_anew("trend", "old", "new", "old") == read_anew("table", "new") == []


@pytest.mark.parametrize("beside", [SYSTEM, f"{BERT}/scaling.json"])
def test_a_file_beside_a_result_may_come_change_and_go(read_anew, beside):
    results = [write(path, content) for path, content in CONTENTS.items() if "result_" in path]
    for content in (None, CONTENTS[beside], CONTENTS[beside].replace("2", "4"), None):
        write(beside, content) if content else Path(beside).unlink(missing_ok=True)
        assert len(read_anew("parse", *results)) == 3
        assert read_anew("parse", *results) == []


def test_folders_that_change_places_are_seen_though_their_files_have_the_same_size_and_times(read_anew, monkeypatch):
    state_of = FileState.of
    monkeypatch.setattr(FileState, "of", lambda *given: state_of(*given)._replace(mtime_ns=0, ctime_ns=0))
    write("logs/a_1n2g/workerlog.0", RATES.replace("ips: ", "ips: 1"))
    write("logs/b_1n2g/workerlog.0", RATES.replace("ips: ", "ips: 2"))
    read_anew("parse")
    swap_folders(None, None)
    assert agrees("parse")


@pytest.mark.parametrize("stamp", ["mtime_ns", "ctime_ns"])
@pytest.mark.parametrize("is_beside", [False, True])
@pytest.mark.parametrize(("age_s", "is_kept"), [(2.01, True), (1.99, False), (-60, False)])
def test_a_file_that_changed_in_the_last_two_seconds_is_not_kept(monkeypatch, stamp, is_beside, age_s, is_kept):
    monkeypatch.setattr(cache, "_are_unchanged", lambda _: True)
    state = FileState("/a.log", **{stamp: int((100 - age_s) * 1e9)})
    job = Job.of_file(File("a.log", FileState("/a.log") if is_beside else state))
    cached = cache.CachedJobs(b"", started_ns=100 * 10**9)
    cached.outcomes([job], lambda _: [Outcomes(looked_beside=[state] * is_beside)])
    assert cached.has_grown == is_kept


def test_folders_that_changed_places_during_a_reading_leave_no_trace_once_they_are_back(read_anew, monkeypatch):
    write("logs/a_1n2g/workerlog.0", RATES)
    write("logs/b_1n2g/workerlog.0", RATES.replace("ips: ", "ips: 2"))
    with monkeypatch.context() as patch:
        run_jobs = logs.run_jobs
        patch.setattr(logs, "run_jobs", lambda *given: swap_folders(None, None) or run_jobs(*given))
        read_anew("parse")
    swap_folders(None, None)
    assert agrees("parse")


def test_a_log_that_grows_while_it_is_read_is_read_again(read_anew, monkeypatch):
    write("logs/a.log", RATES)
    with monkeypatch.context() as patch:
        run_jobs = logs.run_jobs
        patch.setattr(logs, "run_jobs", lambda *given: (run_jobs(*given), write("logs/a.log", RATES * 2))[0])
        read_anew("parse")
    assert read_anew("parse") == ["a.log"]


@pytest.mark.parametrize("error", [OSError(errno.EIO, "Input/output error"), MemoryError()])
@pytest.mark.parametrize("name", ["gpt_run1.log", "workerlog.1"])
def test_a_failure_to_read_is_not_remembered(read_anew, monkeypatch, error, name):
    for path, content in CONTENTS.items():
        write(path, content)

    def failing(location, *args, **options):
        if location.endswith(name):
            raise error
        return open_text(location, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(log_text, "open_text", failing)
        read_anew("parse")
    assert read_anew("parse") == [name.replace("workerlog.1", "a_1n2g")]


def fail(*_, **__):
    raise OSError(errno.EIO, "Input/output error")


def test_nor_is_a_failure_to_read_a_file_beside(read_anew, monkeypatch):
    write(f"{BERT}/scaling.json", "{}")
    log = write(f"{BERT}/result_0.txt", mlperf_result(10))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", fail)
        read_anew("parse", log)
    assert read_anew("parse", log) == ["result_0.txt"]


def test_nor_is_a_failure_to_read_a_log_again_for_its_decimal_commas(read_anew, monkeypatch):
    write("logs/a.log", RATES)
    write("logs/b.log", RATES.replace(".", ","))
    openers = iter([open_text, open_text, fail])
    with monkeypatch.context() as patch:
        patch.setattr(log_text, "open_text", lambda *args, **options: next(openers)(*args, **options))
        read_anew("parse")
    assert read_anew("parse") == ["b.log"]


def test_nor_is_a_lack_of_memory_in_measuring(read_anew, monkeypatch):
    write("logs/a.log", RATES)
    with monkeypatch.context() as patch:
        patch.setattr("benchlog.analyze.runs.jobs.measured_run", lambda *_: bytes(1 << 62))
        read_anew(lambda: cli("parse", status=2))
    assert read_anew("parse") == ["a.log"]


def test_files_that_were_only_just_written_are_not_kept(monkeypatch):
    monkeypatch.setattr(cache, "_SETTLED_NS", 5 * 10**9)
    benchlog.parse(repeats("logs"), cache=True)
    assert stored_values() == []


def test_jobs_that_have_no_key_are_not_taken_for_each_other(read_anew, monkeypatch):
    monkeypatch.chdir(repeats(os.fsdecode(b"caf\xe9")))
    read_anew("parse", ".")
    assert agrees("parse", ".")


def test_a_name_that_is_no_text_costs_only_its_own_job(read_anew):
    repeats("logs")
    write(os.fsdecode(b"logs/caf\xe9.log"), megatron(5))
    read_anew("parse")
    assert read_anew("parse") == [os.fsdecode(b"caf\xe9.log")]


@pytest.mark.parametrize("changed", ["read/file.py", "formats/builtin/20-megatron.toml"])
def test_other_code_reads_anew(read_anew, monkeypatch, changed):
    package = write(f"package/{changed}", "one").parents[changed.count("/")]
    monkeypatch.setattr(cache, "_PACKAGE", str(package.absolute()))
    monkeypatch.setattr(cache, "_IMPORTED_NS", 1 << 62)
    read_anew("parse", repeats("logs"))
    write("package/read/__pycache__/file.pyc", "compiled")
    assert read_anew("parse") == []
    write(package / changed, "two")
    assert len(read_anew("parse")) == 3


def test_another_python_or_library_reads_anew(read_anew, monkeypatch):
    monkeypatch.syspath_prepend(write("site/some_library.py", "one").parent.absolute())
    monkeypatch.setattr(cache, "_LIBRARIES", ("some_library",))
    monkeypatch.setattr(cache, "_IMPORTED_NS", 1 << 62)
    read_anew("parse", repeats("logs"))
    write("site/some_library.py", "another")
    assert len(read_anew("parse")) == 3
    monkeypatch.setattr("sys.version", "4.0")
    assert len(read_anew("parse")) == 3


def test_code_that_changed_under_a_running_program_keeps_nothing(read_anew, monkeypatch):
    monkeypatch.setattr(cache, "_IMPORTED_NS", 0)
    read_anew("parse", repeats("logs"))
    assert stored_values() == []


@pytest.mark.parametrize(
    ("files", "size", "is_wanted"), [(500, 1, True), (499, 1, False), (2, 12 << 20, True), (1, (24 << 20) - 1, False)]
)
def test_the_commands_use_it_from_500_files_or_24_mb(files, size, is_wanted):
    jobs = [Job.of_file(File("a.log", FileState("/a.log", size)))] * files
    assert cache.is_wanted(Settings(), jobs) == is_wanted


@pytest.mark.parametrize(
    "command",
    [
        "parse logs --no-cache",
        "parse logs --records",
        "explain logs/gpt_run1.log",
        "diff logs/gpt_run1.log logs/gpt_run2.log",
        "extract --log_dir logs --no-cache",
    ],
)
def test_these_leave_nothing_behind(read_anew, command):
    arcface_run(steady(count=200), root=repeats("logs"))
    assert read_anew(*command.split())
    assert not os.path.exists(store.folder())


def test_the_api_keeps_a_cache_only_when_asked_and_in_the_caller(read_anew, monkeypatch):
    repeats("logs")
    read_anew(benchlog.parse)
    assert not os.path.exists(store.folder())
    monkeypatch.setattr(cache, "_PAYS_FILES", 500)
    with ThreadPoolExecutor(2) as threads:
        assert len(read_anew(lambda: benchlog.parse(cache=True, executor=threads))) == 3
    assert read_anew(lambda: benchlog.parse(cache=True, executor=threads)) == []
    assert benchlog.parse(cache=True) == benchlog.parse()


def test_a_page_does_not_show_the_flag(at_any_size, monkeypatch):
    pages = []
    for flags in ([], ["--no-cache"]):
        command = ["compare", repeats("old"), repeats("new"), "-o", "page.html", *flags]
        monkeypatch.setattr("sys.argv", ["benchlog", *command])
        cli(*command)
        pages.append(Path("page.html").read_text())
    assert pages[0] == pages[1]


def test_no_key_reaches_the_cache(read_anew):
    header = "  hf_token ...... hunter2\n"
    write("logs/a.log", megatron(header=header) + CRASH.replace("bad shape", "https://me:hunter2@host/"))
    write("logs/b.log.gz", gzip.compress(b"--api_key hunter2 step 1\n" * 5))
    write("benchlog.toml", "[[runs]]\nmatch = 'none'\nlabels = { token = 'hunter2' }")
    read_anew("parse", "--label", "hf_token")
    (stored,) = stored_values()
    assert b"a.log" in stored
    assert b"hunter2" not in stored


def test_outcomes_come_back_with_their_very_types(monkeypatch):
    """A 1 that came back as 1.0 would change the bytes of the output."""
    found = []
    monkeypatch.setattr(cache.CachedJobs, "_keep", lambda _, key, job, outcomes: found.append(outcomes))
    benchlog.parse([FIXTURES.parent, ROOT / "tests" / "frozen"], cache=True)
    assert len(found) > 30
    for outcomes in found:
        assert repr(msgspec.msgpack.decode(msgspec.msgpack.encode(outcomes), type=Outcomes)) == repr(outcomes)
