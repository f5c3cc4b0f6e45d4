import json
from pathlib import Path

from helpers import OOM, arcface_run, cli, error_of


def test_extract():
    arcface_run([1.0] * 50 + [100.0, 102.0] * 50 + [1.0])
    arcface_run([1.0] * 50 + [104.0] * 10, repeat=2, tail=OOM)
    arcface_run([1.0] * 40, repeat=3)
    arcface_run([700.0] * 150, "1n8g")
    arcface_run([50.0] * 150, "1n8g", model="r100")
    result = cli("extract", "--log_dir", "logs")
    tree = json.loads(Path("logs/arcface_paddle_result.json").read_text())
    assert json.loads(result.stdout) == tree
    found = {
        (model, size): own["fp16"]["bz100"] for model, sizes in tree["static"].items() for size, own in sizes.items()
    }
    assert found == {
        ("r50", "1n1g"): {"average_speed": 102.5, "median_speed": 102.5, "speedup": 1.0},
        ("r50", "1n8g"): {"average_speed": 700, "median_speed": 700, "speedup": 6.83},
        ("r100", "1n8g"): {"average_speed": 50, "median_speed": 50, "speedup": None},
    }
    assert all(word in result.stderr for word in ("Failed", "Short", "No baseline"))
    arcface_run([1.0] * 150, ratio="1.0")
    assert "sample ratios" in error_of("extract", "--log_dir", "logs")
