import pytest
from helpers import named
from hypothesis import given
from hypothesis import strategies as st

from benchlog.discover.layouts import fit
from benchlog.discover.siblings.study import guesses_of
from benchlog.model.naming import StudyPath

PIECES = st.sampled_from([*"gnNwxbr_-./0124", "8", "16", "gpu", "gpus", "nodes", "tp", "dp", "A100", "12345", "net"])
NUMBERS = st.sampled_from(["0", "1", "2", "4", "8", "108260", "108261"])


@pytest.mark.parametrize(
    ("paths", "labels"),
    [
        ("llama/sft.log gpt/sft.log", [("llama", None), ("gpt", None)]),
        ("llama/trainer_log.jsonl", [("llama", None)]),
        ("llama/sft.log llama/dpo.log", [("llama", "sft"), ("llama", "dpo")]),
        ("8gpus/sft.log 16gpus/train.log", [(None, "sft"), (None, None)]),
        ("single_gpu/net.log multi_gpu/net_4gpus.log", [("net", None), ("net", None)]),
        ("single_gpu/net.log multi_gpu/net.log", [("net", None), ("net", "multi_gpu")]),
    ],
)
def test_words_that_say_nothing(paths, labels):
    assert [(run.labels.get("model"), run.labels.get("variant")) for run in named(*paths.split())] == labels


@given(st.lists(PIECES | st.just("{}"), min_size=1, max_size=9), st.lists(NUMBERS, min_size=2, max_size=4))
def test_any_family_has_a_guess_that_fits_it_and_ignores_the_order(pieces, numbers):
    texts = ["".join(pieces).replace("{}", number) + ".log" for number in numbers]
    paths = [StudyPath(0, "logs", tuple(filter(None, text.split("/")))) for text in texts]
    guesses = guesses_of(paths)
    for path, guess, same in zip(paths, guesses, reversed(guesses_of(paths[::-1])), strict=True):
        assert (guess and (guess.labels, guess.marks)) == (same and (same.labels, same.marks))
        if guess and guess.layout:
            assert fit(guess.layout, "/".join(("", "logs", *path.names)))
