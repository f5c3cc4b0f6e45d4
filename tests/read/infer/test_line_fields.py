import pytest
from helpers import codes, one_run

from benchlog.formats.patterns import builtin_pattern
from benchlog.read.infer.counting import UNNAMED_PRIORITY
from benchlog.read.infer.line_fields import places_in
from benchlog.read.infer.line_patterns import pattern_of


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        ("step 5/20 | loss: 2.5, 900 tok/s", [("step", "5", "step"), ("loss", "2.5", "loss"), ("", "900", "rate")]),
        ("loss 2.5 tok/s 900", [("loss", "2.5", "loss"), ("tok/s", "900", "rate")]),
        ("speed 2.5 tok/s 900", [("speed", "2.5", "rate"), ("", "900", "none")]),
        ("loss 2.5tok/s 900", [("loss", "2.5", "rate"), ("", "900", "none")]),
        ("x 2.5 tok/s: 900", [("x", "2.5", "none"), ("tok/s", "900", "rate")]),
        ("loss 2.5 tok/s (avg): 900", [("loss", "2.5", "loss"), ("tok/s (avg)", "900", "rate")]),
        ("step_time 0.1 samples/s 2560 of all", [("step_time", "0.1", "time"), ("samples/s", "2560", "rate")]),
        ("time 0.1 s/it 900 tok/s", [("time", "0.1", "time"), ("", "900", "rate")]),
        ("time 3.5 it/s 900 tok/s", [("time", "3.5", "rate"), ("", "900", "rate")]),
        ("time 2 it/s 0.5 tok/s 900", [("time", "2", "time"), ("it/s", "0.5", "rate"), ("tok/s", "900", "rate")]),
        ("x 2.5 tok/s 900", [("x", "2.5", "none"), ("tok/s", "900", "rate")]),
        ("train 900 tok/s 12 GB lr 1", [("train", "900", "rate"), ("", "12", "none"), ("lr", "1", "training")]),
        ("tok/s 900 ms/step 100", [("tok/s", "900", "rate"), ("ms/step", "100", "time")]),
        ("step 5 s", [("step", "5", "step")]),
        ("step 5 ms/step", [("step", "5", "time")]),
        ("Data 0.01 Iter 3.0", [("Data", "0.01", "data_time"), ("Iter", "3.0", "step")]),
        ("After 200 steps, time per 100 steps: 2.5", [("", "200", "step"), ("time per 100 steps", "2.5", "time")]),
        ("saved for 3 days", [("saved for", "3", "none")]),
        ("loss 2 steps", [("loss", "2", "loss")]),
        ("x 2.5 steps", [("x", "2.5", "none")]),
        ("a b c d e f g h: 1", [("c d e f g h", "1", "none")]),
        ("INFO - trainer - loss -  3, name; 4", [("loss -", "3", "loss"), ("", "4", "none")]),
        ("1h 2m elapsed, eta 0:01:00", [("", "1h 2m", "time"), ("eta", "0:01:00", "none")]),
        ("1700000000.5 x 1700000000.5", [("", "1700000000.5", "time"), ("x", "1700000000.5", "none")]),
        ("[3] x [4.5] y [6 z", [("", "3", "step"), ("x", "4.5", "none"), ("y", "6", "none")]),
        ("time 1/2", [("time", "1", "time"), ("", "2", "none")]),
        ("Train Epoch: 1 [640/60000 (1%)]", [("Train Epoch", "1", "epoch"), ("", "640", "work"), ("", "1", "none")]),
        ("Pass: 1 [640/60000 (1%)]", [("Pass", "1", "none"), ("", "640", "step"), ("", "1", "none")]),
        ("epoch time30.5s", [("epoch time", "30.5", "epoch_time")]),
        ("time used 45% | used 3 GiB", [("time used", "45", "none"), ("used", "3", "none")]),
        ("loss 2.5 tok/s (all)=900", [("loss", "2.5", "loss"), ("tok/s (all)", "900", "rate")]),
        ("up 0h08 tflops 45 | tok/s (%): 38", [("tflops", "45", "none"), ("tok/s (%)", "38", "none")]),
        ("step 5 min tok/s: 900", [("step", "5", "step"), ("min tok/s", "900", "other_rate")]),
        ("bs 64 iter time (ms): 9.5", [("bs", "64", "none"), ("iter time (ms)", "9.5", "time")]),
        ("dt 0.4 time/step 9ms", [("dt", "0.4", "time"), ("time/step", "9", "time")]),
        ("time1: 0.5", [("time1", "0.5", "time")]),
        ("Train=0.4 Val=0.5", [("Train", "0.4", "training"), ("Val", "0.5", "evaluation")]),
        ("elapsed 1h05 | tok/s 12_30 | v 1.2.3 | loss 2.5", [("loss", "2.5", "loss")]),
        ("elapsed 44s50ms", [("elapsed", "44s50ms", "time")]),
        ("the average of all epoch time so far is 9", [("average of all epoch time so far is", "9", "epoch_time")]),
        ("03/04 05:06:07 x", [("", "03/04 05:06:07", "time")]),
    ],
)
def test_each_number_is_named_and_can_be_found_again(line, numbers):
    places = places_in(line)
    assert [(one.name, line[one.start : one.stop], one.quantity.role) for one in places] == numbers
    for place in (place for place in places if not place.is_stamp):
        match = builtin_pattern(pattern_of(line, place, places, "x")).search(line)
        assert match.span("x") == (place.start, place.stop)


def test_totals_ranks_and_units():
    counter, elapsed, rate = places_in("[5 of 1,200] time 0:01:00 elapsed | 9 img/s")
    assert (counter.total, counter.quantity.priority) == (1200, UNNAMED_PRIORITY)
    assert (elapsed.quantity.seconds, elapsed.unit, rate.unit) == (1, " elapsed", " img/s")
    assert [one.quantity.seconds for line in ("1700000000.5 x", "05:06:07 x") for one in places_in(line)] == [1, 1]


@pytest.mark.parametrize(
    ("sample", "index", "line", "found"),
    [
        ("step 5 | loss 2.5", 1, "other | loss   31", "31"),
        ("step 5 | loss 2.5", 1, "val_loss 3 loss 4", "4"),
        ("a 1 t 2 b 3 t 4", 3, "b 10.5 t 7", "7"),
        ("x 1, 9 img/s", 1, "y, 12 img/s", "12"),
        ("t 9 s", 0, "t 3 samples, t 4 s", "4"),
        ("[1][5] x", 1, "[ 2][ 70] x", "70"),
        ("time 1m 2s", 0, "time 59s", "59s"),
        ("x 1, 9", 1, "y 3, x 2, 7z", "7"),
    ],
)
def test_a_pattern_finds_its_number_in_other_lines(sample, index, line, found):
    places = places_in(sample)
    assert builtin_pattern(pattern_of(sample, places[index], places, "x")).search(line)["x"] == found


@pytest.mark.parametrize(
    ("line", "role"), [("elapsed 0:01:05", "time"), ("loss 0:01:05", "none"), ("eta 0:01:05", "none")]
)
def test_a_duration_counts_only_under_the_name_of_a_time(line, role):
    assert [place.quantity.role for place in places_in(line)] == [role]


def test_a_number_that_runs_on_in_a_later_line_is_not_read_in_part():
    (place,) = places = places_in("elapsed 59.5")
    pattern = builtin_pattern(pattern_of("elapsed 59.5", place, places, "x"))
    assert [bool(pattern.search(f"elapsed {text}")) for text in ("65", "1h05", "1_05")] == [True, False, False]


@pytest.mark.parametrize(
    ("line", "throughput"),
    [("step {} loss 2.5 tok/s 12_300", 12_300), ("it {}, 20 ms/it, loss 2.5", 50), ("it {}, 50it/s, loss 2.5", 50)],
)
def test_spellings_that_look_like_something_else(line, throughput):
    assert one_run(line.format(step) + "\n" for step in range(1, 20)).figure("sustained") == pytest.approx(throughput)


@pytest.mark.parametrize("line", ["step {step} | loss 2.5 | {rates}\n", "{rates} | loss 2.5 | step {step}\n"])
@pytest.mark.parametrize(
    "rates",
    [
        "990 img/s/gpu (peak) | 900 img/s/gpu",
        "900 img/s/gpu | 990 img/s/gpu (peak)",
        "1990 img/s/gpu (data) | 900 img/s/gpu",
        "900 img/s (per GPU)",
        "speed 900 img/s (per device)",
        "per GPU: 900 img/s (train)",
        "900 img/s per GPU",
        "900 img/s (per-GPU)",
        "900 img/s(each GPU)",
        "900 img/s [per GPU]",
        "900 img/s (per GPU).",
        "900 img/s (per GPU) lr 0.1",
        "990 img/s/gpu (peak) 900 img/s/gpu",
        "acc 2.5 img/s (per GPU): 900",
        "loss 2.5 img/s (per GPU) 900",
    ],
)
def test_the_words_behind_a_rate_count_for_one_gpus_rate_and_anywhere_in_the_line(line, rates):
    run = one_run((line.format(step=step, rates=rates) for step in range(1, 20)), "net_8gpu.log")
    assert (run.figure("sustained"), codes(run)) == (pytest.approx(8 * 900), set())


@pytest.mark.parametrize(
    "rates",
    [
        "900 img/s (per GPU) 7000 img/s (total)",
        "7000 img/s (total) 900 img/s (per GPU)",
        "ips 7000 (GPU): 95%",
        "7000 img/s [GPU] 95%",
    ],
)
def test_words_between_two_numbers_belong_to_one_of_them(rates):
    run = one_run((f"step {step} | loss 2.5 | {rates}\n" for step in range(1, 20)), "net_8gpu.log")
    assert run.figure("sustained") == pytest.approx(7000)


def test_a_number_in_brackets_behind_a_rate_is_no_word_of_it():
    line = "900 img/s (850) loss 2.5"
    assert [line[place.start : place.stop] for place in places_in(line)] == ["900", "850", "2.5"]


@pytest.mark.parametrize("unit", ["img/s (per GPU)", "img/s [each GPU]", "img/s/chip", "(per-GPU)"])
@pytest.mark.parametrize("name", ["speed", "useful"])
def test_a_named_field_keeps_the_words_that_make_it_one_gpus(name, unit):
    lines = (f"step {step} | loss 2.5 | {name} 900 {unit}\n" for step in range(1, 20))
    assert one_run(lines, "net_8gpu.log", field={"throughput": name}).figure("sustained") == pytest.approx(8 * 900)


@pytest.mark.parametrize("field", [{}, {"throughput": "Throughput"}])
@pytest.mark.parametrize(
    "closing",
    [
        "Throughput: 900.5 img/s (per GPU)",
        "Throughput: 900.5 img/s [each GPU]",
        "Throughput: 900.5 (per-GPU)",
        "Throughput: 7204 img/s (total)",
        "Throughput: 7204 img/s (GPU)",
        "Throughput: 7204 img/s (per step)",
    ],
)
def test_a_closing_line_keeps_the_words_behind_its_rate(closing, field):
    run = one_run(f"Training done\n{closing}\n", "net_8gpu.log", field=field)
    assert run.figure("sustained") == pytest.approx(8 * 900.5)


def test_a_closing_peak_is_not_the_figure():
    run = one_run("Training done\nThroughput: 900.5 img/s (avg)\nThroughput: 990.5 img/s (peak)\n", "net_8gpu.log")
    assert run.figure("sustained") == pytest.approx(900.5)


def test_a_closing_field_of_any_name_keeps_the_words_behind_it():
    run = one_run("Training done\nuseful: 900.5 (per GPU)\n", "net_8gpu.log", field={"throughput": "useful"})
    assert run.figure("sustained") == pytest.approx(8 * 900.5)


@pytest.mark.parametrize("words", ["(per GPU)", "[each GPU]", "(per-device)"])
def test_a_bare_throughput_is_not_the_jobs_if_its_words_say_otherwise(words):
    lines = (f"step: {step}, loss: 2.5, throughput: 900 img/s {words}\n" for step in range(1, 20))
    assert one_run(lines, "net_8gpu.log").figure("sustained") == pytest.approx(8 * 900)


@pytest.mark.parametrize(
    "best",
    [
        "Peak throughput: 990.5 img/s",
        "max throughput: 990.5 img/s",
        "Maximum throughput: 990.5 img/s",
        "throughput: 990.5 img/s (peak)",
    ],
)
def test_a_best_rate_is_no_bare_throughput(best):
    assert one_run(f"Training done\nThroughput: 900.5 img/s\n{best}\n").figure("sustained") == pytest.approx(900.5)
