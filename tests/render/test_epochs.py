import pytest
from helpers import cli, drawn, flowing, write


def study(folder, slowness=1):
    for gpus, seconds in ((1, 140), (4, 40)):
        text = "".join(f"Epoch {n}/9 loss 0.5 took {seconds * slowness:.1f}s\n" for n in range(1, 10))
        write(f"{folder}/net_{gpus}gpu.log", text)
    return folder


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["table"], "4g 0.025000 40.00"),
        (["parse", "--format", "text"], "0.025000 40.00"),
        (["speedup"], "4g 0.025000 40.00 3.50× 88%"),
        (["speedup", "--pivot", "topology"], "140.0 1.00× 40.00 3.50×"),
        (["explain"], "Throughput of epochs 1 to 9."),
    ],
)
def test_tables_show_seconds_an_epoch(args, words):
    shown = flowing(cli(*args, study("logs")).stdout)
    assert words in shown
    assert "p50 ms" not in shown


def test_the_gates_show_seconds_an_epoch():
    assert "40.00 → 50.00 -20.0% regressed" in flowing(
        cli("compare", study("old"), study("new", 1.25), status=1).stdout
    )
    assert "50.00 -20.0% regressed" in flowing(cli("trend", "old", study("mid"), "new", status=1).stdout)
    assert "+25.0% regressed" in flowing(cli("compare", "old", "new", "--metric", "epoch_time_s", status=1).stdout)


@pytest.mark.parametrize(
    ("kind", "axis"),
    [("scaling", "epoch time s"), ("ranking", "epoch time s"), ("latency", "epoch time"), ("timeline", "epoch")],
)
def test_plots_speak_of_epochs(kind, axis):
    panel = drawn(kind, study("logs")).axes[0]
    assert (panel.get_ylabel() if kind == "scaling" else panel.get_xlabel()).startswith(axis)


def test_the_report_leads_with_the_time_of_an_epoch(tmp_path):
    cli("report", study("logs"), "-o", "r.html")
    page = (tmp_path / "r.html").read_text()
    assert all(words in page for words in ("epoch time 40.00 s", "Epoch times", "from epoch 1 to 9"))
