"""What each kind of run, and each unit of throughput, can do.

Other code asks for a trait and never for a kind's name, so a new kind or unit is a new row here.
"""

from typing import Literal

from msgspec import Struct

from benchlog import units
from benchlog.model.labels import SERVERS_SIZE
from benchlog.model.metrics import EPOCH_TIME, LATENCIES, MLPERF_LATENCY, RUN_TIME, Metric

ResultKind = Literal["training", "serving", "inference", "mlperf", "mlperf-inference", "collective", "result"]


class KindTraits(Struct, frozen=True, kw_only=True):
    """What a kind of run can do. The defaults are those of training."""

    noun: str = "training"
    """What a page's title calls such runs."""
    caption: str = ""
    """What its throughput is, where that is not a window's. `{work}` stands for what is counted."""
    is_finished_result: bool = False
    """Whether a benchmark states it whole. Other runs are measured from their steps, or from a closing line."""
    is_taken_as_printed: bool = False
    """Whether it never has steps, so that all its figures are the log's own. One file may hold many such results."""
    precedence: Literal["first", "by trust", "last", "fallback"] = "by trust"
    """Whether it wins over the training in the same file, competes with it, or counts only without any.

    A `fallback` counts only where the file holds nothing else.
    """
    is_home_made: bool = False
    """Whether no format describes it, so that only the names of its fields say what they are.

    It may then repeat a log beside it, and the rows of one file that differ in no setting are repeats.
    """
    is_scored: bool = False
    """Whether its figure is a time to train, which repeats turn into a score. Its throughput is a side figure."""
    stand_in: Metric | None = None
    """The time that speedups and gates go by, in a result that has no throughput."""
    has_scenarios: bool = False
    """Whether each model and scenario is a contest of its own, whose figures never stand in one table."""
    has_load: bool = False
    """Whether clients set its load. Its throughput then follows the load, and its latency is a request's."""
    size_labels: tuple[str, ...] = ()
    """The labels that together say its size, where the topology alone does not."""
    n_may_count_nodes: bool = True
    """Whether the `n` of `n8` in a name may count nodes. In a benchmark of inference it counts requests or tokens."""
    runs_a_model: bool = True
    """Without a model, it has no batch, and the words of its name are no workload."""
    has_phases: bool = True
    """Whether it may train or evaluate. If not, its phase is stored as `eval`, and is not worth showing."""
    grows_with_gpus: bool = True
    """Whether twice the GPUs should give twice the throughput. If not, it has no efficiency and no rate per GPU."""
    tests_hosts: bool = False
    """Whether it is a test of the hosts that it lists. Only its rank 0 prints, and one that is cut off has failed."""
    has_curve: bool = False
    """Whether it has a figure for each message size."""
    facts_of_the_work: tuple[str, ...] = ()
    """The facts that peers must share, although they are no labels."""
    may_be_localized: bool = True
    """Whether its numbers may have decimal commas."""


_KINDS: dict[ResultKind, KindTraits] = {
    "training": KindTraits(),
    "mlperf": KindTraits(is_finished_result=True, is_scored=True, may_be_localized=False),
    "serving": KindTraits(
        noun="serving",
        caption="Throughput is {work} a second, as each result reports it",
        is_finished_result=True,
        is_taken_as_printed=True,
        precedence="first",
        has_load=True,
        has_phases=False,
        size_labels=SERVERS_SIZE,
        n_may_count_nodes=False,
    ),
    "inference": KindTraits(
        noun="inference",
        is_finished_result=True,
        is_taken_as_printed=True,
        precedence="first",
        stand_in=LATENCIES["mean"],
        has_phases=False,
        size_labels=SERVERS_SIZE,
        n_may_count_nodes=False,
    ),
    "mlperf-inference": KindTraits(
        noun="inference",
        caption="Figures are those by which MLPerf judges each scenario",
        is_finished_result=True,
        is_taken_as_printed=True,
        precedence="first",
        stand_in=MLPERF_LATENCY,
        has_scenarios=True,
        has_phases=False,
        n_may_count_nodes=False,
    ),
    "collective": KindTraits(
        noun="collectives",
        caption="Throughput is the highest bus bandwidth of any message size",
        is_finished_result=True,
        is_taken_as_printed=True,
        precedence="last",  # a job may run nccl-tests first, to check its nodes
        runs_a_model=False,
        has_phases=False,
        grows_with_gpus=False,  # bus bandwidth is meant to stay level
        tests_hosts=True,
        has_curve=True,
        facts_of_the_work=("max_bytes", "dtype", "op", "root"),
        may_be_localized=False,
    ),
    "result": KindTraits(
        noun="benchmarks",
        caption="Figures are as each result states them",
        is_finished_result=True,
        is_taken_as_printed=True,
        precedence="fallback",
        is_home_made=True,
    ),
}


def of_kind(kind: ResultKind | None) -> KindTraits:
    """Looks up a kind. A run that died before it showed its kind is treated as training."""
    return _KINDS[kind or "training"]


def is_evaluation(phase: str | None, kind: ResultKind | None) -> bool:
    """Whether a run evaluated a model that others of its kind train, so that its phase tells it from them."""
    return phase == "eval" and of_kind(kind).has_phases


class UnitTraits(Struct, frozen=True, kw_only=True):
    """What a unit of throughput says. The defaults are those of a rate of work, such as `tokens/s`."""

    noun: str = "step"
    """What the run's counter counts, and what its `latency_ms` is the time of."""
    counts_work: bool = True
    """Whether it says how much is done. If not, there is no rate per GPU, and no work of a step."""
    may_differ_in_work: bool = False
    """Whether one of it may be more work on more GPUs, or in another run. Such figures cannot be compared."""
    assumes_equal_work: bool = False
    """Whether its figures are compared although nothing shows that one of it is the same work in each run."""
    times_steps: bool = True
    """Whether its times are those of single steps. Longer ones may include validation, and have no telling tail."""
    shown_as: Metric | None = None
    """The time that people think in, which tables show beside the rate or in its place."""


_UNITS: dict[str | None, UnitTraits] = {
    units.STEPS: UnitTraits(counts_work=False, may_differ_in_work=True),
    units.EPOCHS: UnitTraits(noun="epoch", counts_work=False, times_steps=False, shown_as=EPOCH_TIME),
    units.RUNS: UnitTraits(
        noun="run", counts_work=False, assumes_equal_work=True, times_steps=False, shown_as=RUN_TIME
    ),
}
_RATE_OF_WORK = UnitTraits()
TIMES_SHOWN = tuple(unit.shown_as for unit in _UNITS.values() if unit.shown_as)


def of_unit(unit: str | None) -> UnitTraits:
    return _UNITS.get(unit, _RATE_OF_WORK)
