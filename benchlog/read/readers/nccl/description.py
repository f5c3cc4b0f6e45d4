"""What a test says of itself: its labels, its hosts, and the settings that may tell it from another."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from benchlog.model.collectives import listed
from benchlog.model.facts import Facts, Source
from benchlog.model.labels import HOSTS, Labels
from benchlog.read.readers.nccl.rows import SizeRow
from benchlog.read.readers.nccl.splitting import CollectiveTest, Device

_MAKER = r"(?i)\b(?:NVIDIA|Tesla|GeForce|Quadro|AMD|Instinct|Radeon)\b"
_PART = r"(?i)(?:[GR]TX (?:PRO )?)?[a-z]*\d\w*(?: Ti\b)?"
_SETTINGS = {"maxBytes": "max_bytes", "minBytes": "min_bytes", "agg iters": "agg_iters", "graph": "graph"}
_ROUNDING = 0.005  # bandwidths have two decimals, and so are off by up to this share of 1 GB/s


@lru_cache(maxsize=64)
def _short_name(device: str) -> str:
    """Spells a device as a path does: `NVIDIA A100-SXM4-80GB` is `A100`."""
    plain = re.sub(_MAKER, "", device).strip()
    part = re.search(_PART, plain)
    return (part[0].replace(" ", "") if part else plain).upper()


def _of_devices(devices: Sequence[Device]) -> Labels:
    groups = {device.group for device in devices}
    labels: Labels = {"gpus": max(device.rank for device in devices) + 1}  # ranks run through all the groups
    if len({(device.host, device.slot) for device in devices}) == labels["gpus"]:  # containers may share one name
        labels["nodes"] = len({device.host for device in devices})
    if len(groups) > 1:
        labels["groups"] = str(len(groups))
    if kinds := sorted({_short_name(name) for name in {device.name for device in devices}} - {""}):
        labels["device"] = "+".join(kinds)
    return labels


def _of_one_process(test: CollectiveTest, peak: SizeRow | None) -> Labels:
    """Labels a test that lists no ranks with the GPUs of one process, if its bandwidths show that there was no other.

    On n GPUs, busbw ÷ algbw is (n − 1) ÷ n for most collectives, and twice that for all_reduce.
    """
    gpus = test.options.get("nThread", 0) * test.options.get("nGpus", 0)
    if gpus < 2 or not peak or peak.busbws[0] == peak.algbw:
        return {}
    expected = [factor * peak.algbw * (gpus - 1) / gpus for factor in (1, 2)]
    fits = any(math.isclose(peak.busbws[0], busbw, rel_tol=_ROUNDING) for busbw in expected)
    return {"gpus": gpus, "nodes": 1} if fits else {}


def add_facts(facts: Facts, test: CollectiveTest, peak: SizeRow | None) -> None:
    """Adds a test's labels, settings and hosts. `peak` is the row that gives its figure, if it has any."""
    labels = _of_devices(test.devices) if test.devices else _of_one_process(test, peak)
    if test.collective:
        labels["collective"] = test.collective
    if test.is_only_in_place:
        labels["placement"] = "in-place"
    facts.add(Source.RESULT, labels)

    settings: Labels = {name: test.options[key] for key, name in _SETTINGS.items() if key in test.options}
    if peak:
        settings |= {"dtype": peak.dtype, "op": peak.op} | ({"root": peak.root} if peak.root else {})
    facts.add(Source.HEADER, settings)
    facts.add(Source.SETTING, {name: str(value) for name, value in settings.items()})

    if hosts := listed(test.hosts) or test.first_to_fail:
        facts.add(Source.HEADER, {HOSTS: hosts})
