"""A submitter's folder, as MLPerf Training and Inference lay it out: `<org>/results/<system>/` and `<org>/systems/`."""

import json
import os
from pathlib import Path
from typing import Any

from benchlog.errors import UnreadableError
from benchlog.model.facts import Source
from benchlog.model.labels import Labels
from benchlog.model.notes import note
from benchlog.model.readings import Reading
from benchlog.read.readers.result_base import as_settings
from benchlog.read.text.log import LogText
from benchlog.read.text.numbers import whole_numbers


def _json_file(path: Path, log: LogText) -> dict[str, Any]:
    with log.access.reading():
        content = json.loads(path.read_bytes())
    return content if isinstance(content, dict) else {}


def _system_labels(system: dict[str, Any]) -> Labels:
    counts = whole_numbers({name: system.get(name) for name in ("number_of_nodes", "accelerators_per_node")})
    device = system.get("accelerator_model_name")
    labels = as_settings({"device": device}) if device != "N/A" else {}  # as a system of CPUs says
    if len(counts) == 2:
        nodes, each = counts.values()
        labels |= {"nodes": nodes, "gpus": nodes * each}
    return labels


def json_beside(log: LogText, reading: Reading, path: Path) -> dict[str, Any]:
    """Reads a file that describes a result, if it is there."""
    try:
        if not log.access.has_beside(str(path)):
            return {}
        from_the_log = os.path.relpath(path, log.location)  # in an archive, it is shown under another path
        reading.files_beside.append(os.path.abspath(os.path.join(log.path, from_the_log)))
        return _json_file(path, log)
    except UnreadableError as error:
        reading.notes.append(note("unreadable-file", f"{path.name} {error}.", log.path))
        return {}


def add_system(log: LogText, reading: Reading, of_system: Path, model: str) -> None:
    """Labels a result by its system's folder and file, if it lies in a submission."""
    system, organization = of_system.name, of_system.parent.parent
    described = json_beside(log, reading, organization / "systems" / f"{system}.json")
    if described or of_system.parent.name == "results":
        reading.path_style = "none" if described else reading.path_style
        reading.facts.add(Source.RESULT, {"model": model, "submitter": organization.name})
        reading.facts.add(Source.RESULT, _system_labels(described))
        reading.facts.add(Source.SETTING, {"system": system})
        reading.facts.add(Source.HEADER, {"system": system})
