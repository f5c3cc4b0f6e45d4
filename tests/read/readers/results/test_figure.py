import pytest
from helpers import codes, error_of, rates_of, results_of, write, write_json
from pytest import approx

import benchlog


@pytest.mark.parametrize(
    ("table", "rate", "unit"),
    [
        pytest.param("img/s/gpu,img/s / 50.5,200.5", 200.5, "images/s", id="the job's rate over one GPU's"),
        pytest.param("img/s,total img/s / 50.5,200.5", 200.5, "images/s", id="a total over a plain rate"),
        pytest.param("img/s/gpu,total_time / 50.5,9.5", 202, "images/s", id="one GPU's rate over a time"),
        pytest.param("throughput,img/s / 9.5,200.5", 200.5, "images/s", id="a rate with a unit"),
        pytest.param("cached_tok/s,tok/s / 9.5,200.5", 200.5, "tokens/s", id="a plain name"),
        pytest.param("throughput / 9.5", 9.5, "items/s", id="no unit"),
        pytest.param("total_tokens,time_s,step_ms / 1000,2.5,1.5", 400, "tokens/s", id="a count over a step time"),
        pytest.param("samples_per_epoch,sec_per_epoch / 1000,2.5", 400, "samples/s", id="an epoch's count"),
        pytest.param("epochs,num_samples,train_time / 5,1000,2.5", 0.4, "runs/s", id="a count that may be an epoch's"),
        pytest.param("epochs,samples_seen,train_time / 5,1000,2.5", 400, "samples/s", id="a count of all epochs"),
        pytest.param("steps,gbs,total_time / 100,64,2.5", 2560, "samples/s", id="a fixed number of steps"),
        pytest.param("steps_per_sec,gbs / 2.5,64", 160, "samples/s", id="steps a second"),
        pytest.param("step_ms,epoch_time,micro_batch_size / 500.0,9.5,8", 64, "samples/s", id="a step over an epoch"),
        pytest.param("step_ms,batch_size / 500.0,8", 2, "steps/s", id="a batch that may be the job's"),
        pytest.param("epoch_time,total_time / 2.5,9.5", 0.4, "epochs/s", id="an epoch over the run"),
        pytest.param("total_time,train_time / 9.5,2.5", 0.4, "runs/s", id="training over the total"),
        pytest.param("train_time_min / 2.5", 1 / 150, "runs/s", id="minutes"),
        pytest.param("time_min,time,time_max / 1.5,2.5,3.5", 0.4, "runs/s", id="a minimum"),
    ],
)
def test_the_figure_on_four_gpus(table, rate, unit):
    header, row = table.split(" / ")
    (run,) = results_of(f"gpus,{header} / 4,{row}").runs
    assert (run.figure("sustained"), run.unit, run.kind, codes(run)) == (approx(rate), unit, "result", set())


def test_a_shallow_name_wins():
    write_json("logs/a.json", summary={"tok/s": {"mean": 9.5}}, tokens_per_sec=200.5)
    assert rates_of(benchlog.parse()) == [200.5]


def test_the_unit_that_is_asked_for_chooses_among_rates():
    assert rates_of(results_of("samples/s,tok/s / 2.5,200.5", unit="tokens")) == [200.5]


@pytest.mark.parametrize(
    "table",
    [
        pytest.param("requests_per_sec,avg_tokens_per_sec / 2.5,50.5", id="other work"),
        pytest.param("ddp_tok/s,fsdp_tok/s / 100.0,111.0", id="names that say nothing"),
    ],
)
def test_rivals_give_no_figure(table):
    assert "several fields" in error_of("table", write("a.csv", table.replace(" / ", "\n") + "\n"))


def test_rivals_that_agree_are_one_figure():
    assert rates_of(results_of("ddp_tok/s,fsdp_tok/s / 100.0,109.0")) == [100]


@pytest.mark.parametrize(
    ("table", "rate", "warnings"),
    [
        pytest.param("micro_batch_size,step_ms,img/s / 8,100.0,80.0", 320, set(), id="one rank's"),
        pytest.param("micro_batch_size,step_ms,img/s / 8,100.0,320.0", 320, set(), id="the job's"),
        pytest.param("gbs,seq_len,step_ms,tok/s / 32,10,100.0,800.0", 3200, set(), id="one rank's tokens"),
        pytest.param("gbs,seq_len,step_ms,throughput / 32,10,100.0,800.0", 3200, set(), id="without a unit"),
        pytest.param("mbs,grad_accum,step_ms,img/s / 8,4,400.0,320.0", 320, set(), id="with accumulation"),
        pytest.param(
            "batch_size,step_ms,img/s / 8,100.0,80.0", 80, {"unconfirmed"}, id="a batch that may be the job's"
        ),
        pytest.param("mbs,mode,step_ms,img/s / 8,megatron_tp,100.0,80.0", 80, {"unconfirmed"}, id="a split model"),
        pytest.param("mbs,tp,step_ms,img/s / 8,4,100.0,80.0", 80, set(), id="a stated tensor parallelism"),
        pytest.param("mbs,img/s / 8,80.0", 80, set(), id="no witness"),
    ],
)
def test_whose_rate_it_is_on_four_gpus(table, rate, warnings):
    header, row = table.split(" / ")
    (run,) = results_of(f"gpus,{header} / 4,{row}").runs
    assert (run.figure("sustained"), codes(run)) == (approx(rate), warnings)


def test_scope_overrules_the_result():
    assert rates_of(results_of("gpus,img/s / 4,80.5", scope="device")) == [322]


def rows(header, row, count):
    return "\n".join([header, *(row.format(n=n, wobble=100.5 + n % 3) for n in range(count))])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.json", '{"num_gpus": 8, "max_time": 3600, "duration": 60, "target_tokens_per_sec": 5000}'),
        ("video.json", '{"fps": 30, "lr": 0.001, "num_gpus": 8}'),
        ("job.json", '{"num_gpus": 8, "time": 1741082400.5}'),
        ("state.json", '{"status": "error", "message": "not found"}'),
        ("trips.csv", "city,duration,speed\nOslo,41.5,12.5\nRome,38.5,14.5"),
        ("graphs.csv", "nodes,edges,time\n10,45,0.5\n20,190,1.5"),
        ("queue.csv", "gpus,time\n1,10:01:05\n2,11:02:06"),
        ("first_step.csv", "step,loss,tok/s\n1,2.5,10.5"),
        ("first_step.jsonl", '{"step": 1, "loss": 2.5, "tok/s": 10.5}'),
        ("ranks.csv", "rank,world_size,tok/s\n0,2,10.5\n1,2,10.6"),
        ("rank_1_summary.json", '{"rank": 1, "tok/s": 10.5}'),
        ("requests.csv", rows("request_id,prompt_len,tok/s", "{n},1{n},{wobble}", 3)),
        ("monitor.csv", rows("timestamp,tok/s", "10:00:{n:02},{wobble}", 21)),
        ("curve.csv", rows("time,loss", "{n}.5,{wobble}", 4)),
    ],
)
def test_what_is_no_result(name, text):
    assert "no log recognised" in error_of("table", write(name, text + "\n"))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        pytest.param(rows("timestamp,tok/s", "10:00:{n:02},{wobble}", 20), 20, id="twenty repeats"),
        pytest.param(rows("trial,tok/s", "{n},{wobble}", 21), 21, id="more that are numbered"),
        pytest.param(rows("time,loss", "{n}.5,{wobble}", 3), 3, id="three repeats that happen to rise"),
        pytest.param("rank,tok/s / 8,10.5 / 16,9.5", 2, id="LoRA's rank"),
        pytest.param("rank,gpus,tok/s / 0,1,10.5 / 0,2,19.5", 2, id="only the first rank reports"),
        pytest.param("batch,img/s / 8,10.5 / 16,19.5 / 32,30.5", 3, id="a sweep of the batch"),
        pytest.param("gpus,samples,loss,time / 1,100,2.5,9.5 / 2,200,2.4,9.6 / 3,300,2.3,9.7", 3, id="weak scaling"),
        pytest.param("gpus,epoch,train_time / 1,5,9.5 / 2,5,5.5", 2, id="the last epoch of each run"),
    ],
)
def test_what_only_looks_like_steps(text, count):
    assert [run.kind for run in results_of(text).runs] == ["result"] * count


def test_steps_at_several_sizes_are_several_runs():
    lines = (f"{gpus},{step},2.5,{100 * gpus}.5" for gpus in (1, 2) for step in (1, 2, 3))
    runs = results_of("\n".join(["num_gpus,step,loss,global tok/s", *lines])).runs
    assert [(run.format, run.labels["gpus"], run.figure("median")) for run in runs] == [
        ("table", 1, 100.5),
        ("table", 2, 200.5),
    ]


@pytest.mark.parametrize(("time", "warnings"), [(20.0, set()), (20.5, {"unconfirmed"})])
def test_a_long_step_time_without_a_unit_may_be_in_ms(time, warnings):
    assert codes(results_of(f"gbs,step_time / 8,{time}").runs[0]) == warnings
