import pytest
from helpers import EXAMPLES, HOSTILE, arcface, steady, write
from hypothesis import HealthCheck, settings

from benchlog.discover.siblings.fields import fields_of
from benchlog.masking import _names_a_key
from benchlog.read.infer.metrics import metric_field
from benchlog.read.infer.names import quantity_of, words_of
from benchlog.read.readers.results.vocabulary import label_of, latency_of, speed_of, telling_words
from benchlog.read.text.remembering import forget

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=EXAMPLES,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHLOG_CACHE", f"{tmp_path}-cache")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    for name in ("RANK", "WORLD_SIZE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def _without_remembered_names():
    """mutmut forks after a clean run, whose cached answers would hide a mutant."""
    of_results = (speed_of, label_of, latency_of, telling_words)
    for remembering in (quantity_of, words_of, fields_of, metric_field, _names_a_key, *of_results):
        remembering.cache_clear()
    forget()


@pytest.fixture
def hostile():
    for name in HOSTILE:
        write(f"logs/{name}/train.log", arcface(steady()))
