import pytest
from helpers import CRASH, EXAMPLES, codes, inspected, megatron, note_of, one_run, write
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from samples.reading import damaged, edits
from simulator.collectives import HARMLESS, LATENCY_US, SIZES, TABLES, failed_test, failure_on, nccl_test, without_ranks

import benchlog

TEST = nccl_test()
LAST_ROW = next(line for line in TEST.splitlines(keepends=True) if line.split()[0] == str(SIZES[-1]))
OLD = nccl_test(table="old")
NO_RANKS = TEST.partition("#  Rank")[0]
LOST_GPU = " .. gpu-b pid 7: Test failure common.cu:600\n"


def runs_of(*texts, name="a.log", **options):
    return benchlog.parse(write(name, "".join(texts)), **options).runs


def by_collective(*texts, **options):
    return {run.labels.get("collective"): (run.status, run.figure("sustained")) for run in runs_of(*texts, **options)}


@pytest.mark.parametrize("disturbance", HARMLESS)
@pytest.mark.parametrize("table", TABLES)
def test_each_table_gives_its_peak_out_of_place(table, disturbance):
    run = one_run(HARMLESS[disturbance](nccl_test(240, table=table)), "a.log")
    assert (run.kind, run.status, run.unit, run.throughput["sustained"]) == ("collective", "ok", "GB/s", 240)
    assert (run.labels["topology"], run.labels["device"], run.facts["hosts"]) == ("2n2g", "H100", "gpu-a,gpu-b")
    assert run.metrics.get("smallest_message_us") == (None if table == "cpu time" else LATENCY_US)
    assert [size for size, _ in run.curve] == list(SIZES)
    assert run.notes == ()


def test_the_peak_need_not_be_last_and_the_average_is_the_printed_one():
    slow_end = LAST_ROW.replace("100.00", " 90.00")
    run = one_run(TEST.replace(LAST_ROW, slow_end), "a.log")
    assert (run.throughput["sustained"], run.curve[-1]) == (approx(98.17), (SIZES[-1], 90))
    assert f": {run.metrics['avg_busbw_gb_per_s']:g} " in TEST


def test_an_empty_message_is_not_the_smallest():
    run = one_run(nccl_test(sizes=(0, 1 << 20, 1 << 30)), "a.log")
    assert (run.curve[0][0], run.metrics["smallest_message_us"]) == (1 << 20, approx(35.71))


def test_of_several_cycles_each_size_has_its_best():
    run = one_run(TEST.replace(LAST_ROW, LAST_ROW + LAST_ROW.replace("100.00", " 99.00")), "a.log")
    assert run.curve[-2:] == ((SIZES[-2], 98.17), (SIZES[-1], 100))


def test_each_type_of_a_test_is_a_run():
    runs = runs_of(nccl_test(dtypes=("half", "float")))
    assert [(run.labels["dtype"], run.figure("sustained"), run.notes) for run in runs] == [
        ("float", 100, ()),
        ("half", 100, ()),
    ]
    assert all("avg_busbw_gb_per_s" not in run.metrics for run in runs)


BROKEN = {
    "error": (failed_test(), "failed", None, "hit an NCCL error"),
    "CUDA": (
        TEST.replace(LAST_ROW, LAST_ROW[:44] + " " + failure_on("gpu-a", "CUDA failure")),
        "failed",
        98.17,
        "CUDA",
    ),
    "timeout": (TEST.partition(LAST_ROW)[0] + failure_on("gpu-b", "timeout (60s)"), "failed", 98.17, "timed out"),
    "no row": (TEST.partition("#\n")[0], "failed", None, "printed no row"),
    "only a name": (TEST.partition("# nThread")[0], "failed", None, "printed no row"),
    "wrong": (TEST.replace(LAST_ROW, LAST_ROW.replace("100.00       0", "100.00   1e+06")), "failed", 100, "wrong"),
    "wrong in place": (TEST.replace(LAST_ROW, LAST_ROW[:-2] + "1\n"), "failed", 100, "wrong values"),
    "out of bounds": (TEST.replace(": 0 OK", ": 3 FAILED"), "failed", 100, "wrong values"),
    "too slow": (TEST.replace(" \n#\n", " FAILED\n#\n"), "failed", 100, "missed its least bandwidth"),
    "bare": (NO_RANKS + LOST_GPU, "failed", None, "stopped with an error"),
    "lost a GPU": (f"{NO_RANKS}Invalid number of GPUs: 2 requested\n{LOST_GPU}", "failed", None, "too few GPUs"),
    "crash": (TEST.partition(LAST_ROW)[0] + "Segmentation fault\n", "failed", 98.17, "crashed"),
    "cut": (TEST.partition(LAST_ROW)[0], "short", 98.17, "cut off after 3 message sizes"),
    "cut in a row": (TEST.partition(LAST_ROW)[0] + LAST_ROW[:66] + "\n", "short", 98.17, "cut off"),
    "stopped": (TEST.partition(LAST_ROW)[0] + "CANCELLED AT 10:00 DUE TO TIME LIMIT\n", "short", 98.17, "cut off"),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_test_has_that_status_and_costs_no_other_its_result(case):
    text, status, peak, words = BROKEN[case]
    before, after = nccl_test(50, collective="alltoall"), nccl_test(70, collective="sendrecv")
    found = by_collective(before, text, after)
    assert found == {"alltoall": ("ok", 50), "all_reduce": (status, peak), "sendrecv": ("ok", 70)}
    assert words in note_of(one_run(text, "a.log"), status).seen


def test_a_failure_has_its_line_and_cause():
    run = one_run(failed_test(), "a.log")
    assert (run.cause, note_of(run, "failed").line) == (failure_on("gpu-a").splitlines()[0], 8)


def test_a_test_that_dies_before_any_line_of_its_own():
    text = TEST + "+ mpirun alltoall_perf -b 8\n" + failure_on("gpu-b", "CUDA failure")
    assert by_collective(text) == {"all_reduce": ("ok", 100), "alltoall": ("failed", None)}
    assert [run.facts["hosts"] for run in runs_of(text) if run.status == "failed"] == ["gpu-b"]
    assert one_run(failure_on("gpu-b", "CUDA failure"), "a.log").status == "failed"


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        pytest.param(NO_RANKS + LOST_GPU + failure_on("gpu-a"), "gpu-b", id="its partner fails next"),
        pytest.param(LOST_GPU, "gpu-b", id="rank 0 printed nothing"),
        pytest.param(NO_RANKS + "srun: error: gpu-b: tasks 2-3: Exited with exit code 5\n", "gpu-b", id="srun"),
        pytest.param(NO_RANKS + "srun: error: io_init: reading failed\n", None, id="srun's own error"),
        pytest.param(without_ranks(TEST).partition(LAST_ROW)[0] + LOST_GPU, None, id="inside the table"),
        pytest.param(failed_test(), "gpu-a,gpu-b", id="it lists its hosts"),
    ],
)
def test_a_test_without_rank_lines_counts_for_the_first_host_to_fail(text, hosts):
    run = one_run(text, "a.log")
    assert (run.status, run.facts.get("hosts")) == ("failed", hosts)


def test_each_root_is_a_run():
    rows = [line for line in TEST.splitlines(keepends=True) if " float " in line]
    of_roots = "".join(row.replace(" -1", f"  {root}") for root in (0, 1) for row in rows)
    text = TEST.replace("".join(rows), of_roots.replace("100.00", " 99.00", 1))
    assert [(run.labels["root"], run.figure("sustained")) for run in runs_of(text)] == [("0", 99), ("1", 100)]


def test_what_follows_the_end_and_a_minimum_that_was_met_are_no_failure():
    assert by_collective(TEST, "Segmentation fault\n") == {"all_reduce": ("ok", 100)}
    assert by_collective(TEST.replace(" \n#\n", " OK\n#\n")) == {"all_reduce": ("ok", 100)}


@pytest.mark.parametrize("row", [LAST_ROW[:60] + "\n", LAST_ROW[:-1] + " 7\n", LAST_ROW.replace("100.00", "nan")])
def test_a_row_that_does_not_fit_is_left_out_with_a_note(row):
    run = one_run(TEST.replace(LAST_ROW, row), "a.log")
    assert (run.figure("sustained"), codes(run), note_of(run, "bad-lines").line) == (98.17, {"bad-lines"}, 15)


def test_a_host_that_starts_with_a_digit_is_no_count_of_wrong_values():
    text = nccl_test(hosts=("9a41", "9a42")).replace("100.00       0", "100.00       09a42:1:1 [0] NCCL INFO x\n")
    assert by_collective(text) == {"all_reduce": ("ok", 100)}


def test_a_lost_row_shows_in_the_average():
    assert codes(one_run(TEST.replace(LAST_ROW, ""), "a.log")) == {"witness-mismatch"}


@pytest.mark.parametrize(
    ("factor", "warnings"),
    [
        pytest.param(1.019, set(), id="1.9% off its rows"),
        pytest.param(1.022, {"witness-mismatch"}, id="2.2% off its rows"),
    ],
)
def test_how_far_the_average_may_be_off(factor, warnings):
    average = one_run(TEST, "a.log").metrics["avg_busbw_gb_per_s"]
    assert codes(one_run(TEST.replace(f"{average:g} ", f"{average * factor:g} "), "a.log")) == warnings


def test_one_gpu_has_no_bus_bandwidth():
    text = nccl_test(0.001, hosts=("a1",), each=1)
    run = one_run(text, "a.log")
    assert (run.status, run.figure("sustained"), codes(run, "info")) == ("ok", None, {"no-throughput"})


def test_nodes_that_test_themselves_side_by_side():
    """As under pdsh, whose lines take turns."""
    logs = [[f"n{n}: {line}\n" for line in nccl_test(10 * n, hosts=(f"n{n}",)).splitlines()] for n in (1, 2, 3)]
    runs = runs_of(*(line for lines in zip(*logs, strict=True) for line in lines))
    assert [(run.labels["hosts"], run.figure("sustained"), run.notes) for run in runs] == [
        ("n1", 10, ()),
        ("n2", 20, ()),
        ("n3", 30, ()),
    ]


def test_copies_without_mpi_are_one_doubtful_run():
    lines = nccl_test(hosts=("a1",), table="unnamed").splitlines(keepends=True)
    earlier = failed_test(collective="alltoall")
    failed, run = sorted(runs_of(earlier, *(line * 2 for line in lines)), key=lambda run: run.status)
    assert (failed.status, run.status, run.labels["gpus"], codes(run)) == ("failed", "ok", 2, {"several-runs"})


def test_each_rank_file_with_a_test_is_a_run():
    for rank in (0, 1):
        write(f"logs/rank{rank}.log", nccl_test(10 + rank, hosts=(f"n{rank}",)))
    assert [run.figure("sustained") for run in benchlog.parse("logs").runs] == [10, 11]


@pytest.mark.parametrize(
    ("echo", "name", "collective"),
    [
        ("+ mpirun -np 4 ./build/all_gather_perf -b 8\n", "allreduce.log", "all_gather"),
        ("Running reduce_scatter_perf_mpi\n", "a.log", "reduce_scatter"),
        ("tests: all_gather_perf alltoall_perf\n", "a.log", None),
        ("Linking ../build/scatter_perf\n", "a.log", None),
        ("./alltoall_perf[0x4071]\n", "a.log", None),
        ("", "AllToAll_4.log", "alltoall"),
        ("", "reduce.log", "reduce"),
        ("", "sendrecv/a.log", "sendrecv"),
        ("", "sendrecv/allreduce_and_allgather.log", "sendrecv"),
        ("", "allreduce_and_allgather.log", None),
        ("", "reduced.log", None),
    ],
)
def test_the_collective_of_an_older_log(echo, name, collective):
    assert one_run(echo + OLD, name).labels.get("collective") == collective


def test_an_echoed_command_names_only_the_next_test():
    assert by_collective("$ all_gather_perf\n", OLD, nccl_test(50, table="old")) == {
        "all_gather": ("ok", 100),
        None: ("ok", 50),
    }


def test_a_program_of_a_fork_keeps_its_name():
    assert list(by_collective(nccl_test(collective="all_reduce_bias"))) == ["all_reduce_bias"]


@pytest.mark.parametrize(
    ("device", "label"),
    [
        ("NVIDIA A100-SXM4-80GB", "A100"),
        ("Tesla V100-SXM2-16GB", "V100"),
        ("NVIDIA GeForce RTX 4090", "RTX4090"),
        ("GeForce RTX 2080 Ti", "RTX2080TI"),
        ("NVIDIA RTX A6000", "RTXA6000"),
        ("AMD Instinct MI300X", "MI300X"),
        ("", None),
    ],
)
def test_devices(device, label):
    assert one_run(nccl_test(device=device), "a.log").labels.get("device") == label


def test_mixed_devices_groups_and_containers_of_one_name():
    assert one_run(TEST.replace("H100", "H200", 1), "a.log").labels["device"] == "H100+H200"
    split = TEST.replace("Rank  2 Group  0", "Rank  2 Group  1").replace("Rank  3 Group  0", "Rank  3 Group  1")
    assert one_run(split, "a.log").labels.items() >= {"groups": "2", "topology": "2n2g"}.items()
    assert one_run(nccl_test(hosts=("localhost", "localhost")), "a.log").labels["topology"] == "4g"


@pytest.mark.parametrize(("hosts", "topology"), [(("a1",), "1n8g"), (("a1", "a2"), None)])
def test_without_rank_lines_the_gpus_of_one_process_count_only_if_the_bandwidths_agree(hosts, topology):
    text = nccl_test(hosts=hosts, each=8).replace("nGpus 1", "nGpus 8")
    assert one_run(without_ranks(text), "a.log").labels.get("topology") == topology


def test_a_table_with_only_in_place_figures_says_so():
    assert one_run(TEST.replace("out-of-place", ""), "a.log").labels["placement"] == "in-place"


def test_tests_that_differ_in_their_largest_message_are_labelled_by_it():
    runs = runs_of(TEST, nccl_test(sizes=SIZES[:-1]))
    assert [run.labels["max_bytes"] for run in runs] == [str(SIZES[-2]), str(SIZES[-1])]


def test_a_setting_as_a_label():
    runs = runs_of(
        "+ export NCCL_PROTO=LL\n+ export NCCL_ALGO=Ring\n",
        TEST,
        "+ export NCCL_ALGO=Tree\n",
        TEST,
        label=["NCCL_ALGO", "NCCL_PROTO"],
    )
    assert [(run.labels["NCCL_ALGO"], run.labels["NCCL_PROTO"]) for run in runs] == [("Ring", "LL"), ("Tree", "LL")]


def test_a_job_that_checks_its_nodes_first_is_still_that_job():
    inferred = "".join(f"step {step} loss 2.5 time 0.500s\n" for step in range(1, 30))
    assert [one_run(TEST + steps, "a.log").kind for steps in (megatron(), inferred)] == ["training"] * 2
    assert (one_run(TEST + CRASH, "a.log").status, one_run(TEST + CRASH, "a.log").kind) == ("failed", None)
    assert one_run(TEST + CRASH + megatron(), "a.log", log_format="nccl-tests").figure("sustained") == 100


def test_a_guide_that_quotes_a_test_is_no_run():
    write("logs/README.md", TEST)
    write("logs/a.log", nccl_test(50))
    assert [run.path for run in benchlog.parse("logs").runs] == ["logs/a.log"]


def test_a_file_that_gathers_the_logs_beside_it_counts_once():
    tests = [nccl_test(hosts=(host,)) for host in ("a1", "a2")]
    for name, text in (("a1", tests[0]), ("a2", tests[1]), ("all", "".join(tests))):
        write(f"logs/{name}.log", text)
    assert [run.path for run in benchlog.parse("logs").runs] == ["logs/a1.log", "logs/a2.log"]


@settings(max_examples=EXAMPLES, derandomize=True, deadline=None)
@given(st.sampled_from(list(TABLES)), st.floats(0.2, 1))
def test_a_log_that_is_cut_anywhere_is_right_or_not_ok(table, share):
    text = nccl_test(table=table)
    run = one_run(text[: int(share * len(text))], "a.log")
    assert run.figure("sustained") == 100 or run.status != "ok"


@settings(max_examples=EXAMPLES, derandomize=True, deadline=None)
@given(st.sampled_from(list(TABLES)), edits)
def test_damage_costs_no_other_test_its_result(table, changes):
    broken = damaged(nccl_test(table=table).encode(), changes)
    write("a.log", broken + b"\n" + nccl_test(70, collective="sendrecv").encode())
    saved = benchlog.parse("a.log").to_dict()
    (run,) = [run for run in saved["runs"] if run["labels"].get("collective") == "sendrecv"]
    assert (run["status"], run["throughput"]["sustained"]) == ("ok", 70)


def test_copies_do_not_swallow_the_test_before_them():
    copies = (line * 2 for line in nccl_test(hosts=("a1",), table="unnamed").splitlines(keepends=True))
    assert by_collective(TEST.partition(LAST_ROW)[0], *copies) == {"all_reduce": ("short", 98.17), None: ("ok", 100)}


def test_a_wrapper_that_raises_for_wrong_values_keeps_the_test():
    assert by_collective(TEST.replace(": 0 OK", ": 3 FAILED"), CRASH) == {"all_reduce": ("failed", 100)}


def test_wrong_values_of_one_type_fail_only_that():
    text = nccl_test(dtypes=("half", "float")).replace(LAST_ROW, LAST_ROW[:-2] + "1\n").replace(": 0 OK", ": 1 FAILED")
    assert [(run.labels["dtype"], run.status) for run in runs_of(text)] == [("float", "failed"), ("half", "ok")]


def test_a_guessed_count_is_no_doubt_of_a_bandwidth():
    for gpus in (2, 4):
        write(f"logs/ib_ws{gpus}.log", without_ranks(TEST))
    assert [(run.labels["gpus"], codes(run)) for run in benchlog.parse("logs").runs] == [(2, set()), (4, set())]


def test_equal_figures_on_other_hosts_are_no_copies():
    write("logs/a.log", nccl_test(hosts=("a1",)))
    write("logs/more.log", nccl_test(hosts=("a2",)) + nccl_test(hosts=("a3",)))
    assert len(benchlog.parse("logs").runs) == 3


def test_a_test_that_crashed_is_not_also_called_short():
    run = one_run(TEST[: TEST.index(LAST_ROW)] + failure_on("gpu-a", "CUDA failure"), "a.log")
    assert (run.status, codes(run)) == ("failed", {"failed"})


def test_an_unknown_hosts_line_inside_the_last_row_spares_its_figures():
    run = one_run(TEST.replace(LAST_ROW, LAST_ROW.rstrip() + " other:7:7 [0] NCCL INFO done\n"), "a.log")
    assert (run.status, run.figure("sustained")) == ("ok", approx(100))


@pytest.mark.parametrize(("each", "stated", "gpus"), [(4, 4, 4), (4, 8, None), (4, 2, None), (3, 3, 3)])
def test_the_gpus_of_one_process_count_where_the_bandwidths_fit_them(each, stated, gpus):
    text = without_ranks(nccl_test(hosts=("a1",), each=each)).replace("nGpus 1", f"nGpus {stated}")
    assert one_run(text, "a.log").labels.get("gpus") == gpus


def test_two_gpus_of_one_process_show_in_half_the_bandwidth():
    row = "  1073741824  268435456  float  none  -1  10737  100.00  50.00  0  10737  100.00  50.00  0\n"
    head = without_ranks(TEST).partition(f"{SIZES[0]:12}")[0].replace("nGpus 1", "nGpus 2")
    assert one_run(head + row + "# Avg bus bandwidth    : 50\n", "a.log").labels.get("gpus") == 2


def test_a_test_that_failed_before_its_rows_has_its_settings():
    run = inspected(write("a.log", "NCCL_ALGO=Tree\n" + failed_test()))
    assert any(dump.values.get("NCCL_ALGO") == "Tree" for dump in run.evidence.dumps)


def test_a_later_test_has_the_settings_at_the_top_of_the_file():
    runs = runs_of("NCCL_ALGO=Tree\n", TEST, nccl_test(70, collective="sendrecv"), label=["NCCL_ALGO"])
    assert [list(run.labels.values()).count("Tree") for run in runs] == [1, 1]


def test_a_program_is_named_by_its_collective():
    assert one_run(nccl_test(collective="allreduce"), "a.log").labels["collective"] == "all_reduce"
