import pytest
from builders import pooled, run

from benchlog.analyze.configs.likeness import unlike_work
from benchlog.model.metrics import MEAN_LENGTHS


@pytest.mark.parametrize(
    ("amount", "warnings"),
    [
        pytest.param(89, 1, id="11% less"),
        pytest.param(91, 0, id="9% less"),
        pytest.param(109, 0, id="9% more"),
        pytest.param(111, 1, id="11% more"),
        pytest.param(None, 0, id="not stated"),
    ],
)
@pytest.mark.parametrize(("fact", "unit"), [("epoch_steps", "steps/s"), (MEAN_LENGTHS["output"], "tokens/s")])
def test_work_that_differs_by_a_tenth(fact, unit, amount, warnings):
    base, other = (pooled(run(path="own.log", unit=unit, facts={fact: one} if one else {})) for one in (100, amount))
    assert [one.file for one in unlike_work(base, other, "OLD's")] == ["own.log"] * warnings


def test_work_that_the_unit_or_the_labels_account_for():
    def served(length):
        return pooled(run(1, {"input_len": length}, facts={MEAN_LENGTHS["input"]: length, "epoch_steps": length}))

    assert not list(unlike_work(served(100), served(200), "OLD's"))
