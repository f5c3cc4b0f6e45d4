import json
from pathlib import Path

import pytest
from helpers import ROOT, cli, strict_json

import benchlog

FROZEN = ROOT / "tests" / "frozen"
SAMPLES = ["v1", "release-2", "release-3"]


def holds(new, old):
    """Whether `new` has everything that `old` has. It may have more fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == pytest.approx(old)


@pytest.mark.parametrize("sample", SAMPLES)
def test_frozen_results_open_whole_and_pair_with_their_logs(sample, monkeypatch):
    monkeypatch.chdir(FROZEN / sample)
    saved = json.loads(Path("results.json").read_text())
    assert holds(benchlog.load("results.json").to_dict(), saved)
    rows = strict_json(cli("compare", "results.json", "logs", "--format", "json").stdout)["comparisons"]
    unchanged = ("unchanged", pytest.approx(0, abs=1e-9))
    assert [(row["verdict"], row["change"]) for row in rows] == [unchanged] * len(saved["configs"])


@pytest.mark.parametrize("sample", SAMPLES)
def test_frozen_settings_and_logs_give_the_frozen_runs(sample, monkeypatch):
    monkeypatch.chdir(FROZEN / sample)
    assert holds(benchlog.parse(records=True).to_dict()["runs"], json.loads(Path("results.json").read_text())["runs"])


def test_a_frozen_serving_result_is_still_a_servers():
    saved = FROZEN / "release-2" / "results.json"
    assert [config.kind for config in benchlog.load(saved).configs] == ["training", "serving"]
    assert "output tokens a second" in cli("table", saved, "--where", "model=tiny").stdout


def test_a_frozen_collective_keeps_its_curve_and_epochs_their_time():
    runs = {run.format: run for run in benchlog.load(FROZEN / "release-3" / "results.json").runs}
    assert runs["nccl-tests"].curve == ((1 << 20, 17.48), (1 << 24, 83.89), (1 << 28, 111.85))
    assert (runs["lines"].unit, runs["lines"].metrics["epoch_time_s"]) == ("epochs/s", pytest.approx(40))


def test_frozen_timers_still_divide_the_step(monkeypatch):
    monkeypatch.chdir(FROZEN / "release-3")
    phases = {phase.name: phase.b_ms for phase in benchlog.diff("logs/video.log", "logs/video.log").phases}
    assert phases == pytest.approx({"data": 10, "forward": 60, "backward": 110, "other": 20})
